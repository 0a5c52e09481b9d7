"""Every process killed in the middle of mixed work. tests/faults has the long form, and other faults."""

import subprocess
import sys

import pytest

from tests.mixed_work import check_kills, mixed_jobs
from tests.stack import running_stack
from tests.support import ROOT

pytestmark = pytest.mark.slow


def test_no_kill_loses_or_repeats_anything(tmp_path):
    rounds = [("reporting", "evaluation", "ingest"), ("nats-server", "expansion", "reconciliation", "web")]
    with running_stack(tmp_path / "stack") as stack:
        check_kills(stack, rounds, list(mixed_jobs(4)), calls=3000)


def test_a_full_disk_loses_nothing(tmp_path):
    test = "tests/faults/full_disk.py::test_a_job_in_hand_outlasts_a_full_disk"
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-q",
        "-p",
        "no:cacheprovider",
        f"--basetemp={tmp_path}/t",
        test,
    ]
    done = subprocess.run(
        ["sh", "tests/faults/own-mounts.sh", *command], cwd=ROOT, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    if "1 skipped" in done.stdout:
        pytest.skip("mounts are not allowed here")
