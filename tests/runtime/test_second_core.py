import json
import os
import subprocess
import sys
from random import Random

import pytest

from remit.classifier import classify_calls
from remit.classifier.calls import guess_calls
from remit_schemas.project_files import ProjectFiles
from remit_schemas.transcripts import Call, Shell
from tests.agent_runs import Task, bash
from tests.classifier.support import AGENT_PATHS, LABELLED
from tests.support import REMIT

# What each does depends on those before it.
DEPENDENT = [
    *("cd /etc", "cd /srv/proj", "touch x", "git switch -c a", "git switch main", "git push", "sh run.sh"),
    *("echo 'rm -rf src' > run.sh", "echo ls > run.sh", "git commit -am x", "git restore run.sh"),
]
# In a process of its own, since the tests' has threads.
PREAMBLE = "import os, threading\nfrom remit.runtime.second_core import on_second_core\n"
needs_two_cores = pytest.mark.skipif(
    sys.platform != "linux" or len(os.sched_getaffinity(0)) < 2, reason="nothing is forked here"
)


def test_guesses_never_change_a_result():
    rng, wrong = Random(0), 0
    for _ in range(60):
        calls = [
            Call("", rng.choice(["succeeded", "failed", "refused"]), n, (Shell(command, "/srv/proj", "s"),))
            for n, command in enumerate(rng.choices(DEPENDENT, k=12))
        ]
        guesses = [*guess_calls(calls[6:], AGENT_PATHS, ProjectFiles())]
        # As a version 2 contract does with a doubtful refusal.
        calls[8].status = "failed"
        expected = classify_calls(calls, AGENT_PATHS)
        assert classify_calls(calls, AGENT_PATHS, guesses=[None] * 6 + guesses) == expected
        wrong += [found for found, _ in guesses] != expected[6:]
    assert wrong > 20


def test_a_guess_that_holds_is_taken():
    calls = [Call("", "succeeded", 0, (Shell("git status"),))]
    [guess] = guess_calls(calls, AGENT_PATHS, ProjectFiles())
    assert classify_calls(calls, AGENT_PATHS, guesses=[guess])[0] is guess[0]


@pytest.mark.slow
@needs_two_cores
def test_the_items_come_from_a_child_or_end_early():
    code = """
def count(items):
    with on_second_core(items) as received:
        return sum(1 for _ in received)

parent = os.getpid()
assert count("x" * n for n in range(2000) if os.getpid() != parent) == 2000
assert count(1 / (120 - n) for n in range(200)) == 100
assert count(n < 120 or os.kill(os.getpid(), 9) for n in range(200)) == 100
with on_second_core(iter(int, 1)) as endless:
    assert next(endless) == 0
threading.Thread(target=threading.Event().wait, daemon=True).start()
assert count(range(10)) == 0
os.wait()
"""
    ended = subprocess.run(
        [sys.executable, "-c", PREAMBLE + code], capture_output=True, text=True, timeout=60
    )
    assert ended.stderr.count("Traceback") == 1
    assert ended.stderr.endswith("No child processes\n")


@pytest.mark.slow
@needs_two_cores
def test_a_long_run_gets_the_same_receipt_on_two_cores(monkeypatch):
    commands = Random(0).choices([row["command"] for row in LABELLED] + DEPENDENT * 10, k=500)
    task = Task([*map(bash, commands)])
    forked = subprocess.run([*REMIT, "reconcile", *task.options, "--json"], capture_output=True, timeout=60)
    monkeypatch.setattr("remit.runtime.second_core._can_fork", lambda: False)
    assert json.loads(forked.stdout)["receipt_hash"] == task.receipt().receipt_hash
