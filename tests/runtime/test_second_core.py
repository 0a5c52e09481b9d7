import json
import subprocess
import sys
from random import Random

import pytest

from remit import machine
from tests.agent_runs import Task, bash
from tests.classifier.support import DEPENDENT, LABELLED
from tests.support import REMIT

# In a process of its own, since the tests' has threads.
PREAMBLE = """
import os, signal, threading
from remit.console import working
from remit.runtime import second_core
from remit.runtime.second_core import on_second_core
"""
needs_two_cores = pytest.mark.skipif(
    sys.platform != "linux" or machine.cores() < 2, reason="nothing is forked here"
)


@pytest.mark.slow
@needs_two_cores
def test_the_items_come_from_a_child_or_end_early():
    code = """
def count(items):
    with on_second_core(items) as received:
        return sum(1 for _ in received)

parent = os.getpid()
with working("Counting"):
    assert count("x" * n for n in range(2000) if os.getpid() != parent) == 2000
    assert threading.active_count() == 2
assert count(1 / (120 - n) for n in range(200)) == 100
assert count(n < 120 or os.kill(os.getpid(), 9) for n in range(200)) == 100
assert count(n < 120 or os.kill(os.getpid(), signal.SIGINT) for n in range(200)) == 100
with on_second_core(iter(int, 1)) as endless:
    assert next(endless) == 0
second_core._SILENT_SECONDS = 0.05
assert count(os.kill(os.getpid(), signal.SIGSTOP) for _ in range(9)) == 0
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
    commands = Random(0).choices([row["command"] for row in LABELLED] + DEPENDENT * 10, k=520)
    task = Task([bash(f"{command}\n# {number}") for number, command in enumerate(commands)])
    forked = subprocess.run([*REMIT, "reconcile", *task.options, "--json"], capture_output=True, timeout=60)
    monkeypatch.setattr("remit.runtime.second_core._can_fork", lambda: False)
    assert json.loads(forked.stdout)["receipt_hash"] == task.receipt().receipt_hash
