"""A named server and its key decide whose data a command uses."""

import pytest

from remit_schemas import subjects
from tests.pack_owner import TOOLS, Owner, limit_pack, refund
from tests.stack import eventually, submit
from tests.support import job, remit, remit_json, write

RUN = "a" * 32
READING = [
    *(("sql", "SELECT 1"), ("runs", "list"), ("export", "out.duckdb"), ("rules", "list")),
    *(("rules", "history"), ("rules", "activate", "abcdef", "--dry-run")),
]
ADMINISTERING = [
    *(("purge", RUN), ("runs", "cancel", RUN), ("rules", "push", "pack.json")),
    *(("reevaluate", "--rules", "pack.json"), ("traces", "add", "calls.jsonl", "--manifest", "tools.json")),
    *(("dead-letters",), ("dead-letters", "replay", "1"), ("dead-letters", "discard", "--all")),
]
SUBMITTING = [
    ("preview", "--head", "tools.json", "--save"),
    ("runs", "show", RUN),
    ("runs", "show", RUN, "--wait"),
]


@pytest.fixture(scope="module")
def tenant():
    """The tests share a database, to which only one adds a preview."""
    return "whose"


@pytest.fixture
def beside(stack):
    """On the server's own machine, which has another tenant's results."""
    write("pack.json", limit_pack(1))
    write("tools.json", TOOLS)
    write("calls.jsonl", refund(1))
    return stack.env | {"REMIT_SERVER": stack.url}


def test_the_key_decides_on_loopback_too(stack, tenant, client, beside):
    run_id = submit(client, job([], [])).json()["run_id"]
    env = beside | {"REMIT_API_KEY": stack.key(tenant, "read"), "REMIT_TENANT": "other"}
    assert remit_json("sql", "SELECT run_id FROM previews", env=env) == [{"run_id": run_id}]
    listed = remit("runs", "list", env=env)
    assert run_id in listed.stdout
    assert listed.stderr == f"warning: REMIT_TENANT is `other`, but the key decides: this is `{tenant}`\n"
    assert remit("runs", "show", run_id, "--tenant", tenant, env=env).stderr == ""
    locally = remit("runs", "list", env=env | {"REMIT_SERVER": "", "REMIT_TENANT": tenant})
    assert locally.stdout == listed.stdout


def test_another_tenant_than_the_keys_is_refused(stack, tenant, beside):
    env = beside | {"REMIT_API_KEY": stack.key(tenant, "admin")}
    for command in READING + ADMINISTERING + SUBMITTING:
        refused = remit(*command, "--tenant", "other", env=env, status=2)
        assert f"the key is of the tenant `{tenant}`, not `other`" in refused.stderr, command
        assert refused.stdout == ""


def test_a_key_that_is_missing_or_too_weak_never_gets_local_data(stack, tenant, beside):
    env = beside | {"REMIT_API_KEY": stack.key(tenant, "submit")}
    for scope, commands in (("read", READING), ("admin", ADMINISTERING)):
        for command in commands:
            assert f"make one with `--scope {scope}`" in remit(*command, env=env, status=2).stderr, command
    assert "set REMIT_API_KEY" in remit("runs", "list", env=beside, status=2).stderr


def test_a_key_reaches_only_its_own_dead_letters(stack, tenant, beside):
    async def publish_without_objects(bus):
        for name in (tenant, f"{tenant}-other"):
            await bus.payloads(name)
            await bus.js.publish(subjects.job(name, "preview"), b"", headers={"Remit-Object": "absent"})

    def others():
        return remit_json("dead-letters", "--tenant", f"{tenant}-other", env=stack.env)

    stack.on_bus(publish_without_objects)
    owner, (foreign,) = Owner(stack, tenant), eventually(others)
    assert [letter["tenant"] for letter in eventually(lambda: owner.json("dead-letters"))] == [tenant]
    assert "no dead letter" in owner.run("dead-letters", "discard", foreign["id"], status=2).stderr
    env = beside | {"REMIT_API_KEY": owner.key, "REMIT_SERVER": "no address"}
    assert (
        remit("dead-letters", "--server", stack.url, "discard", "--all", env=env).stderr == "Discarded 1.\n"
    )
    assert (owner.json("dead-letters"), others()) == ([], [foreign])


def test_keys_say_that_they_do_not_follow_another_server(beside):
    assert remit("keys", "list", env=beside).stderr == ""
    elsewhere = beside | {"REMIT_SERVER": "https://remit.example.com"}
    assert "warning: this uses the broker in" in remit("keys", "list", env=elsewhere).stderr
