"""A long transcript from a cold command, by turns with the release: short commands, and real ones."""

import json
import os
import random
import subprocess
import time
from functools import partial
from pathlib import Path
from statistics import median

from remit.transcripts.reading import read_transcripts
from tests.agent_runs import Task, bash, edit, transcript_lines
from tests.bench.figures import Figure
from tests.bench.release import COMMIT, against_release, by_turns, versions
from tests.support import REMIT, ROOT

BYTES_PER_CALL = 9000
ROUNDS = 7


def short_command(rng, number):
    return rng.choice(
        ["git status", "pytest -q tests/test_{}.py", "cat src/m{}.py", "rg -n name{} src"]
    ).format(number)


def real_commands():
    """The commands of the public transcripts if those are at hand, else the labelled ones in threes."""
    if corpus := os.environ.get("REMIT_CORPUS"):
        files = sorted(Path(corpus, "transcripts").glob("*/*"))
        operations = [
            op for file in files for made in read_transcripts([file]).calls for op in made.operations
        ]
        return [operation.command for operation in operations if hasattr(operation, "command")]
    rows = (ROOT / "tests/classifier/commands.jsonl").read_text().splitlines()
    commands = [json.loads(row)["command"] for row in rows]
    return ["\n".join(commands[start : start + 3]) for start in range(len(commands))]


def write_transcript(path, count, command, edited="src/a.py"):
    """Every call but the first is a command, and nearly all differ, so that no cache helps."""
    rng, output = random.Random(1), 'a line of output, with "quotes"\n' * (BYTES_PER_CALL // 35 - 14)
    calls = (bash(command(rng, number), result=output) if number else edit(edited) for number in range(count))
    with path.open("w") as file:
        file.writelines(transcript_lines(calls))


def run(command, count, version):
    """Seconds, seconds of CPU, and the most memory of one process in MB."""
    receipt, start = Path("receipt.json"), time.perf_counter()
    process = subprocess.Popen(
        [*command, "--output", receipt], stdout=subprocess.DEVNULL, env=os.environ | version.env
    )
    _, status, usage = os.wait4(process.pid, 0)
    taken, process.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
    assert process.returncode in (0, 1, 2)
    # Not parsed, since a child's peak memory starts from this process's.
    with receipt.open() as lines:
        assert any(f'"tool_calls": {count},' in line for line in lines)
    receipt.unlink()
    return taken, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def measure(folder):
    os.chdir(folder)
    task = Task(maxToolCalls=10**6, maxIdenticalToolCalls=10**6, maxObservedTokens=10**12)
    reconcile, real = [*REMIT, "reconcile", *task.options], real_commands()

    def real_command(rng, number):
        return f"{rng.choice(real)}\n# {number}"

    def compare(name, **target):
        """Yields the figures of the transcript as it is, and returns the work tree's median time."""
        released, current = (
            [*zip(*runs, strict=True)] for runs in by_turns(folder, partial(run, reconcile, 5000), ROUNDS)
        )
        size = task.transcript.stat().st_size / 1e6
        yield from against_release(f"{name}, {size:.0f} MB, cold", released[0], current[0], **target)
        yield Figure(f"  CPU time against {COMMIT}", median(current[1]) / median(released[1]), "x")
        yield Figure("  memory", max(current[2]), "MB", at_most=100)
        return median(current[0])

    for name, command, target in (("short", short_command, 1.0), ("real", real_command, 0.6)):
        write_transcript(task.transcript, 5000, command)
        taken = yield from compare(f"5,000 {name} commands", at_most=target)
        write_transcript(task.transcript, 50_000, command)
        longer, _, memory = run(reconcile, 50_000, versions(folder)[1])
        yield Figure("  50,000 of them, against 5,000", longer / taken, "x", at_most=10)
        yield Figure("  memory for those", memory, "MB", at_most=200)
    # As in most real runs, a command might then run what a file tool wrote, which takes further passes.
    write_transcript(task.transcript, 5000, real_command, edited="Makefile")
    yield from compare("5,000 real commands after an edit of a task")
