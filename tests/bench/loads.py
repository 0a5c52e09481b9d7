"""Loading a million trace rows against Remit 0.1, from the command's start until the load is complete."""

import json
import os
import random
import shutil
from pathlib import Path
from typing import NamedTuple

from tests.bench.bulk import peak_megabytes
from tests.bench.bulk_inputs import payments
from tests.bench.figures import Figure
from tests.bench.limits import run_capped
from tests.bench.release import against_release, by_turns
from tests.stack import running_stack
from tests.support import manifest, write

CALLS, ROUNDS = 10**6, 3
PAYMENTS = payments()


class Round(NamedTuple):
    seconds: float
    command_megabytes: float
    server_megabytes: float
    printed: str


def distinct(rng, n):
    _, arguments, _, context = PAYMENTS.call(rng, n)
    return {"tool_name": rng.choice(PAYMENTS.tools)["name"], "tool_args": arguments, "context": context}


def logged(rng, n):
    """With an id, a time and a session, of which Remit 0.1 keeps only the time."""
    moment = f"2025-01-{1 + n % 28:02}T{n % 24:02}:{n % 60:02}:{n % 59:02}Z"
    return distinct(rng, n) | {"id": f"call_{n:020x}", "timestamp": moment, "session_id": f"s{n // 7}"}


def repeated(rng, _):
    """Remit 0.1 stores 2,000 rows for these. Today each occurrence has a row too, with its line."""
    return {"tool_name": rng.choice(PAYMENTS.tools)["name"], "tool_args": {"amount": rng.randrange(40)}}


def load(folder, version):
    with running_stack(folder / "stack", version.env) as stack:
        os.environ.update(version.env, REMIT_SERVER=stack.url, REMIT_API_KEY=stack.key("bench", "admin"))
        printed, seconds, memory = run_capped(["traces", "add", "calls.jsonl", "--manifest", "tools.json"])
        found = Round(seconds, memory, max(map(peak_megabytes, stack.pids().values())), printed)
    shutil.rmtree(folder / "stack")
    return found


def measure(folder, calls=CALLS, rounds=ROUNDS):
    os.chdir(folder)
    write("tools.json", manifest(*PAYMENTS.tools))
    for shape in (distinct, logged, repeated):
        rng = random.Random(1)
        with Path("calls.jsonl").open("w") as file:
            file.writelines(json.dumps(shape(rng, n)) + "\n" for n in range(calls))
        released, current = by_turns(folder, lambda version: load(folder, version), rounds)
        # The last line has the counts and the load's id. Those before it show progress.
        results = {each.printed.rpartition("Added ")[2] for each in released + current}
        assert [result.split()[0] for result in results] == [f"{calls:,}"], results
        times = ([each.seconds for each in side] for side in (released, current))
        yield from against_release(f"loading {calls:,} {shape.__name__} calls", *times, at_most=0.7)
        yield Figure("  the command's memory", max(r.command_megabytes for r in current), "MB", at_most=300)
        yield Figure("  the most of a worker", max(r.server_megabytes for r in current), "MB", at_most=600)
