"""Seeded calls to re-evaluate, with two packs in which every policy differs."""

import json
import os
import random
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

import msgspec

from remit_schemas.bulk import LoadPart, RecordedCall
from tests.bench.evaluator import PROPERTIES, random_call, random_rules
from tests.support import manifest, pack, source, tool

CALLS_PER_PART = 5000
_START = datetime(2025, 1, 1, tzinfo=UTC)


class Workload(NamedTuple):
    """`call(rng, number)` gives a tool's name, the arguments, the agent and the context."""

    name: str
    tools: list[dict]
    old: dict[str, list]
    new: dict[str, list]
    call: Callable

    def packs(self):
        return [
            source("rules.json", {"policies": {n: pack(*r)["policies"]["p"] for n, r in policies.items()}})
            for policies in (self.old, self.new)
        ]

    def parts(self, count):
        rng, starts = random.Random(1), range(0, count, CALLS_PER_PART)
        for index, start in enumerate(starts):
            calls = [self._recorded(rng, n) for n in range(start, min(start + CALLS_PER_PART, count))]
            used = {call.tool_name for call in calls}
            tools = manifest(*(each for each in self.tools if each["name"] in used))
            yield LoadPart("calls", "acme/shop", index, len(starts), tools, calls)

    def _recorded(self, rng, number):
        name, arguments, agent_id, context = self.call(rng, number)
        arguments, context = (msgspec.Raw(msgspec.json.encode(value)) for value in (arguments, context))
        moment = _START + timedelta(seconds=number)
        return RecordedCall(name, arguments, agent_id, context, 1, moment, moment)


def payments(policies=50, new_limit=1100):
    """Calls of about 165 bytes, in runs of one tool. Each policy raises a limit, by default past a tenth."""
    arguments = {"amount": {"type": "number"}, "currency": {"type": "string"}, "to": {"type": "string"}}
    tools = [tool(f"tool{n}", f"policy{n}", arguments, ["amount"]) for n in range(policies)]

    def rules(limit):
        first = [(f"args.to.endsWith('@blocked{n}.example')", "denied") for n in range(4)]
        first += [(f"args.currency == 'x{n}' && args.amount > {n}", "review") for n in range(3)]
        last = [(f"args.amount <= {limit}", "approved"), ("args.amount <= 5000", "review"), (None, "denied")]
        return {f"policy{n}": first + last for n in range(policies)}

    def call(rng, n):
        note, to = f"order {n:012d}, returned unopened", f"buyer{n}@shop.example"
        values = {"amount": rng.randrange(10_000), "currency": "usd", "note": note, "to": to}
        return f"tool{n // CALLS_PER_PART % policies}", values, None, {"channel": "chat", "region": "eu-west"}

    return Workload("payments", tools, rules(100), rules(new_limit), call)


def mixed(policies=200):
    """Tools in random order, with nested arguments. Two of each policy's ten random rules are replaced."""
    rng = random.Random(1)
    tools = [tool(f"tool{n}", f"policy{n}", PROPERTIES) for n in range(policies)]
    old = {f"policy{n}": random_rules(rng) for n in range(policies)}
    new = {name: list(rules) for name, rules in old.items()}
    for rules in new.values():
        for position in rng.sample(range(9), 2):
            rules[position] = random_rules(rng)[0]

    def call(rng, n):
        drawn = random_call(rng)
        order = {"id": f"{rng.getrandbits(64):016x}", "lines": [{"sku": rng.randrange(9999), "count": 1}]}
        context = {"session": f"s{n // 20}"}
        return (
            f"tool{rng.randrange(policies)}",
            drawn["tool_args"] | {"order": order},
            drawn["agent_id"],
            context,
        )

    return Workload("mixed", tools, old, new, call)


def airline():
    """The public calls of an airline's agent in `REMIT_CORPUS`, drawn at random. None without the folder."""
    folder = Path(os.environ.get("REMIT_CORPUS", "."), "tools")
    if not (trace := folder / "tau-airline.calls.jsonl").exists():
        return None
    rows = [json.loads(line) for line in trace.read_text().splitlines()]
    listed = [
        entry["function"] for entry in json.loads((folder / "tau-airline.openai.json").read_text())["tools"]
    ]
    tools = [tool(each["name"], each["name"], args_schema=each["parameters"]) for each in listed]

    def rules(cabins, first_letters, passengers):
        shared = [
            ("has(args.user_id) && !args.user_id.matches('^[a-z_]+_[0-9]+$')", "denied"),
            (f"has(args.cabin) && !(args.cabin in {cabins})", "review"),
            ("has(args.payment_methods) && args.payment_methods.exists(p, p.amount > 1000)", "review"),
            (f"has(args.passengers) && size(args.passengers) > {passengers}", "review"),
            (f"has(args.reservation_id) && args.reservation_id.matches('^[{first_letters}]')", "review"),
            (None, "approved"),
        ]
        return {each["name"]: shared for each in listed}

    def call(rng, n):
        row = rng.choice(rows)
        return row["tool_name"], row["tool_args"], None, {"conversation": f"{rng.getrandbits(48):012x}"}

    old, new = rules(["economy"], "A-H", 1), rules(["economy", "business"], "A-D", 2)
    return Workload("airline", tools, old, new, call)
