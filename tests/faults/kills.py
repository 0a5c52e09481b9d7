"""Each process killed in turn, in the middle of much mixed work."""

import pytest

from tests.mixed_work import check_kills, mixed_jobs
from tests.stack import running_stack

pytestmark = pytest.mark.slow
VICTIMS = "reporting evaluation ingest nats-server expansion reconciliation web reporting nats-server"


def test_no_kill_loses_or_repeats_anything(tmp_path):
    with running_stack(tmp_path / "stack") as stack:
        check_kills(stack, [[victim] for victim in VICTIMS.split()], list(mixed_jobs(24)))
