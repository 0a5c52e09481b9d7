"""Commands whose server goes away, and users who stop waiting."""

import os
import re
import shlex
import signal
import socket
from collections import Counter

import msgspec
import pytest

from remit.runtime import waiting
from remit.runtime.api import server_api
from remit.runtime.load_attempts import load_attempt
from remit_schemas import limits
from remit_schemas.bulk import LoadPart, RecordedCall
from tests.agent_runs import Task, edit
from tests.e2e.relay import relay
from tests.pack_owner import TOOLS, Owner, limit_pack, lines, refund
from tests.support import remit, write

ADD = ("traces", "add", "calls.jsonl", "--manifest", "tools.json")
REEVALUATE = ("reevaluate", "--rules", "500.json")
STORED = "SELECT coalesce(sum(occurrences), 0) FROM stored_calls"


@pytest.fixture
def owner(stack, tenant, monkeypatch):
    monkeypatch.setattr(waiting, "_FIRST_PAUSE", 0.01)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    write("calls.jsonl", lines([refund(50), refund(200), refund(200)]))
    write("tools.json", TOOLS)
    write("500.json", limit_pack(500))
    return Owner(stack, tenant)


def advised(message):
    return shlex.split(re.search("`remit ([^`]*)`", message)[1])


def test_each_command_goes_on_and_takes_effect_once_though_answers_are_lost(stack, owner):
    tries = Counter()

    def is_lost(request, body):
        tries[request, body] += 1
        return tries[request, body] <= 2

    with relay(stack.url, is_lost) as url:
        pushed = owner.run(
            "rules", "push", write("100.json", limit_pack(100)), "--server", url
        ).stdout.strip()
        loaded = owner.run(*ADD, "--server", url)
        assert f"Waiting up to 120 s for {url}" in loaded.stderr
        assert f"Going on, as {url} answers." in loaded.stderr
        assert (
            "2 of 3 decisions changed" in owner.run(*REEVALUATE, "--against", pushed, "--server", url).stdout
        )
        task = Task([edit()], {"src/a.py": "new"})
        assert owner.run("reconcile", *task.options, "--server", url).stdout.startswith("PASS")
    assert owner.sql(STORED) == [[3]]
    kinds = "SELECT kind, count(*) FROM runs GROUP BY 1 ORDER BY 1"
    assert owner.sql(kinds) == [["load", 1], ["reconciliation", 1], ["reevaluation", 1]]


def test_an_address_that_never_answered_gets_only_the_short_wait(owner, monkeypatch):
    monkeypatch.setattr(limits, "FIRST_CONTACT_SECONDS", 0.05)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        done = owner.run(*ADD, "--server", f"http://127.0.0.1:{unused.getsockname()[1]}", status=2)
    assert done.stderr.endswith("check the address\n")


def test_a_command_that_is_stopped_or_gives_up_says_how_to_go_on(stack, owner, monkeypatch):
    def cut_short(arguments, route, number):
        def is_lost(request, _):
            if route in request and number:
                os.kill(os.getpid(), number)
            return route in request

        with relay(stack.url, is_lost) as url:
            done = owner.run(*arguments, "--server", url, status=128 + number if number else 2)
        return done.stderr.splitlines()[-1].replace(url, stack.url)

    monkeypatch.setenv("REMIT_WAIT_SECONDS", "1")
    for number in (signal.SIGINT, signal.SIGTERM):
        assert re.match(r"Interrupted. Load \w+ is cancelled", cut_short(ADD, "POST /v1/loads/", number))
        assert owner.sql("SELECT status FROM runs") == [["cancelled"]]
    command = advised(cut_short(ADD, "/parts", None))
    assert command == [*ADD, "--server", stack.url]
    owner.run(*command)
    assert owner.sql(STORED) == [[3]]
    # Without an active pack, these runs end as rejected, which is quicker and shows as much.
    for number in (signal.SIGTERM, None):
        command = advised(cut_short(REEVALUATE, "GET /v1/runs/", number))
        assert "rejected" in owner.run(*command).stdout


def test_ctrl_c_while_a_stack_starts_says_that_nothing_happened(monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    monkeypatch.setattr("remit.runtime.local_stack.LocalStack._start", interrupt)
    assert remit("runs", "cancel", "abc", status=130).stderr == "Interrupted. Nothing was changed.\n"


def test_a_late_part_neither_revives_a_cancelled_load_nor_joins_the_next_attempt(stack, owner):
    def part(index, occurrences):
        call = RecordedCall("refund", msgspec.Raw(b'{"n":%d}' % index), None, msgspec.Raw(b"{}"), occurrences)
        return LoadPart("calls", None, index, 2, TOOLS, [call])

    load_id = "c" * 32
    with server_api(stack.url, owner.key) as api, load_attempt(api, load_id) as send_late:
        owner.run("runs", "cancel", load_id)
        send_late(part(0, 100))
        assert owner.ended(load_id)["status"] == "cancelled"
        with load_attempt(api, load_id) as send:
            send_late(part(1, 100))
            send(part(1, 1))
            send(part(0, 1))
    assert owner.ended(load_id)["load"]["calls"] == 2
