"""Queries whose clients go away."""

import os
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import msgspec
import pytest

from remit_schemas import limits, subjects
from remit_schemas.queries import SqlQuery
from tests.stack import eventually
from tests.support import ENDLESS_SQL, REMIT

TENANT = "impatient"


@pytest.fixture(scope="module")
def reader(stack):
    with stack.client(stack.key(TENANT, "read")) as client:
        assert select_one(client)
        yield client


def select_one(client):
    """Well within the time after which an endless query would end by itself."""
    return client.post("/v1/sql", json={"sql": "SELECT 1"}, timeout=30).json()["rows"] == [[1]]


def abandoned(stack):
    return sum(line["event"] == "abandoned" and line["tenant"] == TENANT for line in stack.logs())


def test_running_and_queued_queries_end_when_their_clients_disconnect(stack, reader):
    def give_up(_):
        with pytest.raises(httpx.ReadTimeout):
            reader.post("/v1/sql", json={"sql": ENDLESS_SQL}, timeout=0.5)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(give_up, range(8)))
    assert select_one(reader)


@pytest.mark.usefixtures("reader")
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_query_ends_with_its_command(stack, how):
    async def start_and_end(bus):
        queries = await bus.client.subscribe(subjects.query(TENANT))
        await bus.client.flush()
        command = [*REMIT, "sql", ENDLESS_SQL, "--tenant", TENANT]
        with subprocess.Popen(command, env=os.environ | stack.env) as process:  # noqa: ASYNC220  # its own loop
            await queries.next_msg(60)
            process.send_signal(how)

    before = abandoned(stack)
    stack.on_bus(start_and_end)
    eventually(lambda: abandoned(stack) > before, 30)


@pytest.mark.usefixtures("reader")
def test_a_slow_query_of_a_sender_that_names_no_subject_is_answered(stack):
    query = msgspec.json.encode(SqlQuery(ENDLESS_SQL.replace("1000000", "5000")))
    reply = stack.on_bus(lambda bus: bus.client.request(subjects.query(TENANT), query, timeout=60))
    assert msgspec.json.decode(reply.data)["rows"][0][0] > 0


def test_exports_whose_clients_disconnect_free_their_places(reader):
    def give_up(_):
        with suppress(httpx.ReadTimeout):
            reader.get("/v1/export", timeout=0.1)

    with ThreadPoolExecutor(limits.EXPORTS_AT_ONCE) as pool:
        list(pool.map(give_up, range(limits.EXPORTS_AT_ONCE)))
    eventually(lambda: reader.get("/v1/export").is_success, limits.EXPORT_IDLE_SECONDS / 2)
