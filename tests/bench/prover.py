"""Proofs of one edit to policies of 30 to 1,000 rules, and a preview of GitHub's tool lists."""

import json
import os
import random
from functools import partial
from pathlib import Path

from remit.rules.condition_parser import parse_condition
from remit.rules.prover.logic import Budget
from remit.rules.prover.proof import prove
from remit.rules.prover.sides import Side
from remit_schemas import limits
from remit_schemas.rules import Policy, Rule
from tests.bench.baseline import against_baseline
from tests.bench.figures import Figure, percentile, seconds
from tests.support import APPROVE_ALL, manifest, pack, remit, tool, write

TEXT = {"type": "string"}
TOOL = tool(
    properties={
        "amount": {"type": "number", "minimum": 0},
        "count": {"type": "integer"},
        "currency": {"enum": ["usd", "eur", "gbp", "jpy", "chf"]},
        "path": TEXT,
        "to": TEXT,
        "urgent": {"type": "boolean"},
        "tags": {"type": "array", "items": TEXT},
    },
    required=["amount", "count", "currency", "path", "to", "tags"],
)
WORDS = ["src", "docs", "tmp", "prod", "admin", "billing", "public", "ops"]
FORMS = {
    "names": 'args.to == "team{n}@example.com" && args.amount <= {limit}',
    "prefixes": 'args.path.startsWith("/team{n}/") && args.amount <= {limit}',
    "patterns": 'args.path.matches("^/team{n}/[a-z]+$") && args.amount <= {limit}',
    "ranges": "args.amount >= {start} && args.amount < {limit}",
    "sums": 'args.to == "team{n}" && double(args.amount) + double(args.count) <= {limit}.0',
}


def random_test(rng):
    word, order = rng.choice(WORDS), rng.choice(["<", "<=", ">", ">="])
    return rng.choice(
        [
            f"args.amount {order} {rng.randrange(1, 100) * 50}",
            f"args.amount {order} {rng.randrange(1, 100) * 50}",
            f"args.count {order} {rng.randrange(20)}",
            f"args.currency in {json.dumps(rng.sample(['usd', 'eur', 'gbp', 'jpy'], 2))}",
            f'args.path.startsWith("/{word}/")',
            f'args.path.contains("{word}")',
            f'args.to.endsWith("@{word}.example.com")',
            f'args.to.matches("^[a-z]+@{word}[.]")',
            "has(args.urgent) && args.urgent",
            f'args.tags.exists(tag, tag == "{word}")',
        ]
    )


def random_rule(rng, name):
    when = " && ".join(random_test(rng) for _ in range(rng.randint(2, 3)))
    return Rule(name, rng.choice(["approved", "review", "denied"]), when)


def edited_policy(seed):
    rng = random.Random(seed)
    rules = [random_rule(rng, f"r{number}") for number in range(30)]
    edited, at = list(rules), rng.randrange(30)
    rule = edited.pop(at)
    match rng.randrange(4):
        case 0:
            edited.insert(rng.randrange(30), rule)
        case 1:
            edited.insert(at, random_rule(rng, rule.id))
        case 2:
            edited.insert(
                at, Rule(rule.id, rule.decision, f"{rule.when.rpartition(' && ')[0]} && {random_test(rng)}")
            )
    return Side(TOOL, Policy(rules)), Side(TOOL, Policy(edited))


def long_policy(count, at):
    """One rule for each team and then a review, as text, and the same with the limit of one rule raised."""
    rng = random.Random(count)
    rules = [
        (
            f'args.path.startsWith("/team{number}/")'
            if number % 2
            else f'args.to == "team{number}@example.com"',
            rng.randrange(1, 100) * 50,
            random_test(rng),
            rng.choice(["approved", "review", "denied"]),
        )
        for number in range(count - 1)
    ]
    rules[at] = (*rules[at][:2], "args.count < 10", "approved")

    def text(raised):
        limited = (
            (f"{team} && args.amount <= {limit + raised * (number == at)} && {test}", decision)
            for number, (team, limit, test, decision) in enumerate(rules)
        )
        return pack(*limited, (None, "review"))

    return text(0), text(500)


def uniform_policy(form, at):
    """1,000 rules of one form, and the same with the limit of one rule raised."""

    def text(raised):
        decisions = ("approved" if n == at else ("approved", "review", "denied")[n % 3] for n in range(999))
        rules = (
            (form.format(n=n, start=n * 10, limit=n * 10 + 5 + raised * (n == at)), decision)
            for n, decision in enumerate(decisions)
        )
        return pack(*rules, (None, "review"))

    return text(0), text(1)


def long_policies(folder):
    tools = write(folder / "manifest.json", manifest(TOOL))
    kinds = {name: partial(uniform_policy, form) for name, form in FORMS.items()}
    for name, policies in (kinds | {"overlapping tests": partial(long_policy, 1000)}).items():
        times = []
        for at in (0, 500, 998):
            packs = [write(folder / f"{side}.json", text) for side, text in enumerate(policies(at))]
            command = partial(remit, "rules", "diff", *packs, "--manifest", tools, child=True)
            assert "1 widened" in command().stdout
            times.append(percentile([seconds(command) for _ in range(3)], 0.5))
        yield from against_baseline(f"one edit among 1,000 rules on {name}, cold", max(times), at_most=15)


def measure(folder):
    results = []

    def timed(base, head):
        results.append(prove(base, head, Budget(limits.PROOF_STEPS)))

    edits = [edited_policy(seed) for seed in range(200)]
    for rule in (rule for sides in edits for side in sides for rule in side.policy.rules):
        parse_condition(rule.when)  # as loading the packs does
    times = [seconds(partial(timed, *sides)) for sides in edits]
    yield Figure("a proof at 30 rules, p50", percentile(times, 0.5) * 1000, "ms")
    yield from against_baseline("a proof at 30 rules, p95", percentile(times, 0.95), at_most=0.75)
    yield Figure("  of 200, with a witness", sum(bool(result.transitions) for result in results), "")
    yield Figure(
        "  of 200, undecided", sum(bool(result.undecided_reason) for result in results), "", at_most=1
    )
    yield from long_policies(folder)
    if corpus := os.environ.get("REMIT_CORPUS"):
        options = ["--rules", write(folder / "rules.json", APPROVE_ALL)]
        for side in ("base", "head"):
            listed = remit("import", Path(corpus, f"tools/github-mcp.{side}.json"), "--policy", "p").stdout
            options += [f"--{side}", write(folder / f"{side}.json", listed)]
        cold = [seconds(lambda: remit("preview", *options, child=True)) for _ in range(5)]
        yield from against_baseline(
            "GitHub's 80 to 117 tools, cold, p50", percentile(cold, 0.5), at_most=22.5
        )
