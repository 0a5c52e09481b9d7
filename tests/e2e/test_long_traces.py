"""A preview whose traces, scenarios and report pass through every process as files."""

import json

from remit_schemas import limits
from tests.bench.traces import COMMAND, huge, write_inputs
from tests.support import remit


def test_a_server_gives_the_same_long_report(stack, tenant, tmp_path, monkeypatch):
    def report(*options, **env):
        printed = json.loads(remit(*COMMAND, "--format", "json", *options, env=env).stdout)
        return printed | {"run_id": None, "created_at": None}

    monkeypatch.chdir(tmp_path)
    write_inputs(huge, limits.HELD_BYTES + 2 * limits.MIB)
    local = report()
    assert [len(each["tool_args"]["file"]) for each in local["scenarios"][:6]] == [1_040_000] * 6
    assert report("--server", stack.url, REMIT_API_KEY=stack.key(tenant)) == local
