import asyncio
import os

import pytest

from remit.bus.aside import on_body
from remit.bus.connection import connect
from remit.bus.dead_letters import list_dead_letters
from remit.disk import DiskFullError
from remit.errors import InputError, UnavailableError
from remit.formats.jobs import decode_job
from remit_schemas import limits
from remit_schemas.preview import PreviewJob
from tests.bus.workers import running_worker, send_work, until_empty


@pytest.mark.parametrize("worker", ["evaluation", "reporting"])
def test_a_tenant_that_is_stuck_with_a_backlog_holds_up_no_other(broker, monkeypatch, worker):
    # With one attempt, a message that was passed over would become a dead letter if that counted as one.
    monkeypatch.setattr(limits, "DELIVERY_ATTEMPTS", 1)
    backlog, handled = 2 * limits.MESSAGES_IN_HAND, []

    async def run():
        other_is_served = asyncio.Event()

        async def handle(delivery):
            if delivery.run.tenant == "stuck":
                await other_is_served.wait()
            handled.append(await delivery.body())
            other_is_served.set()

        async with connect(broker.url) as bus:
            for number in range(backlog):
                await send_work(bus, worker, b"%d" % number, tenant="stuck")
            await send_work(bus, worker, b"other", tenant="other")
            async with running_worker(broker.url, worker, handle):
                await until_empty(bus)
            assert await list_dead_letters(bus, None) == []

    asyncio.run(run())
    assert handled[0] == b"other"
    assert sorted(map(int, handled[1:])) == list(range(backlog))


def test_a_worker_that_is_busy_with_one_tenant_leaves_its_next_message_to_a_replica(broker):
    async def run():
        started, release = asyncio.Event(), asyncio.Event()

        async def handle(_):
            started.set()
            await release.wait()

        async with connect(broker.url) as bus:
            for _ in range(2):
                await send_work(bus, "evaluation")
            async with running_worker(broker.url, "evaluation", handle):
                await started.wait()
                await asyncio.sleep(0.3)  # It has looked at the queue by now.
                consumer = await bus.js.consumer_info("REMIT_WORK", "evaluation-preview")
                release.set()
        assert (consumer.num_ack_pending, consumer.num_pending) == (1, 1)

    asyncio.run(run())


def process_and_size(body):
    return os.getpid(), len(body)


def die(_):
    os._exit(9)


def fail_to_store():
    raise UnavailableError("a temporary file cannot be written")


class TooLargeForTheDisk:
    def __reduce__(self):
        return fail_to_store, ()


@pytest.mark.slow
def test_a_large_body_is_worked_on_in_another_process(monkeypatch, pytestconfig):
    monkeypatch.setattr(limits, "LARGE_BODY_BYTES", 4)
    monkeypatch.setenv("PYTHONPATH", str(pytestconfig.rootpath))
    assert asyncio.run(on_body(process_and_size, b"1234")) == (os.getpid(), 4)
    process, size = asyncio.run(on_body(process_and_size, b"12345"))
    assert process != os.getpid() and size == 5
    with pytest.raises(InputError) as raised:
        asyncio.run(on_body(decode_job, b"[1, 2]", PreviewJob))
    assert [problem.file for problem in raised.value.problems] == ["job"]
    with pytest.raises(RuntimeError, match="ended with status 9"):
        asyncio.run(on_body(die, b"12345"))
    with pytest.raises(DiskFullError):
        asyncio.run(on_body(max, b"12345", TooLargeForTheDisk()))
