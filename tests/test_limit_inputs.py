"""The inputs of the limits benchmark, in small sizes, so that a change to a command cannot outdate them."""

from pathlib import Path

import pytest

from remit_schemas import limits
from tests.agent_runs import Task
from tests.bench.limits import TRIALS
from tests.support import remit


@pytest.mark.parametrize(("name", "build", "accepted"), TRIALS)
def test_an_input_under_its_limit_is_accepted(name, build, accepted):
    Task()
    command = build(min(getattr(limits, name), 50_000 if name.endswith("_BYTES") else 50))
    done = remit(*command, stdin=Path("stdin").read_bytes() if Path("stdin").exists() else b"", status=None)
    assert accepted in done.stdout + done.stderr
