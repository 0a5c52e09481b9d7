import asyncio
import shutil

import pytest
from nats.js.errors import NoStreamResponseError, ServiceUnavailableError
from structlog.testing import capture_logs

from remit import settings
from remit.bus.connection import connect
from remit.bus.consumers import ensure_consumer
from remit.bus.dead_letters import list_dead_letters
from remit.bus.topology import Queue
from remit.bus.worker import Worker
from remit.errors import UnavailableError
from remit_schemas import limits, subjects
from tests.bus.workers import message_count, running_worker, send_work, terminate, until, until_empty


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(limits, "DELIVERY_ATTEMPTS", 2)
    monkeypatch.setattr(limits, "ACK_WAIT_SECONDS", 1)


def forget_messages(broker):
    """After a power cut, the consumer's file can be newer than the stream's."""
    broker.process.terminate()
    broker.process.wait()
    shutil.rmtree(settings.broker_store_path() / "jetstream/REMIT/streams" / subjects.WORK_STREAM / "msgs")
    broker.start()


def test_outages_use_up_no_attempt(broker, monkeypatch):
    full = ServiceUnavailableError(503, "insufficient resources", 10023)
    errors = [NoStreamResponseError(), full, UnavailableError("locked"), ValueError("a real error")]

    async def handle(_):
        if errors:
            raise errors.pop(0)

    async def run():
        async with connect(broker.url) as bus, running_worker(broker.url, "evaluation", handle):
            # The consumer exists by now, so this shortens only the delay before a redelivery.
            monkeypatch.setattr(limits, "ACK_WAIT_SECONDS", 0.05)
            await send_work(bus, "evaluation")
            await until_empty(bus)
            assert await list_dead_letters(bus, None) == []

    asyncio.run(run())
    assert errors == []


@pytest.mark.parametrize("later_messages", [2, 5])
def test_a_stream_that_forgot_its_last_messages_loses_no_new_ones(broker, monkeypatch, later_messages):
    monkeypatch.setattr("remit.bus.worker._CONSUMER_CHECK_SECONDS", 0.1)
    monkeypatch.setattr("remit.bus.consumers._STANDSTILL_SECONDS", 0.05)
    seen = set()

    async def handle(delivery):
        seen.add(delivery.message.data)

    async def run(bodies):
        async with connect(broker.url) as bus:
            for body in bodies:
                await send_work(bus, "evaluation", body)
            async with running_worker(broker.url, "evaluation", handle):
                await until_empty(bus)

    asyncio.run(run([b"old"] * 3))
    forget_messages(broker)
    asyncio.run(run(bodies := [b"%d" % number for number in range(later_messages)]))
    assert seen == {b"old", *bodies}


@pytest.mark.parametrize("is_misdelivered", [True, False])
def test_messages_that_took_forgotten_ones_numbers_reach_their_own_workers(
    broker, monkeypatch, is_misdelivered
):
    monkeypatch.setattr("remit.bus.worker._CONSUMER_CHECK_SECONDS", 0.1)
    monkeypatch.setattr("remit.bus.consumers._STANDSTILL_SECONDS", 0.05)
    queue, seen = Queue("evaluation", "preview"), set()

    async def handle(delivery):
        seen.add((delivery.queue.worker, delivery.message.data))

    async def leave_the_second_unacknowledged():
        async with connect(broker.url) as bus:
            await ensure_consumer(bus, queue)
            for _ in range(2):
                await send_work(bus, "evaluation")
            first, _ = await (await bus.js.pull_subscribe_bind(queue.name, queue.stream)).fetch(2)
            await first.ack_sync()

    async def go_on():
        async def is_delivered_again():
            return (await bus.js.consumer_info(queue.stream, queue.name)).delivered.consumer_seq > 2

        async with connect(broker.url) as bus:
            await send_work(bus, "evaluation", b"first")
            await send_work(bus, "expansion", b"second")
            if is_misdelivered:
                async with running_worker(broker.url, "evaluation", handle):
                    await until(is_delivered_again)
            for worker, left in (("expansion", 1), ("evaluation", 0)):
                async with running_worker(broker.url, worker, handle):
                    await until_empty(bus, but=left)

    asyncio.run(leave_the_second_unacknowledged())
    forget_messages(broker)
    asyncio.run(go_on())
    assert seen == {("evaluation", b"first"), ("expansion", b"second")}


def test_a_worker_outlasts_a_broker_that_is_killed_in_mid_message(broker, monkeypatch):
    # A kill can leave acknowledged messages in the stream, and the test waits for them to come again.
    monkeypatch.setattr("remit.bus.worker._CONSUMER_CHECK_SECONDS", 0.5)
    kills = list(range(limits.DELIVERY_ATTEMPTS + 1))

    async def handle(delivery):
        body = await delivery.body()
        if kills:
            broker.kill()
            await asyncio.to_thread(broker.start)
            kills.pop()
        await send_work(delivery.bus, "reporting", body[:4])

    async def run():
        async with connect(broker.url) as bus:
            for _ in kills:
                await send_work(bus, "evaluation", b"done" * limits.MIB)
        async with running_worker(broker.url, "evaluation", handle):
            await until(lambda: asyncio.sleep(0, not kills))
            async with connect(broker.url) as bus:

                async def only_results():
                    work = await bus.js.stream_info(subjects.WORK_STREAM, subjects.work_of("acme"))
                    return work.state.subjects if len(work.state.subjects) == 1 else None

                assert (await until(only_results))[subjects.work("acme", "reporting", "preview")] >= 3
                assert await list_dead_letters(bus, None) == []

    asyncio.run(run())


def test_a_duplicate_whose_payload_was_deleted_fails_nothing(broker):
    sizes = []

    async def handle(delivery):
        sizes.append(len(await delivery.body()))

    async def run():
        async with connect(broker.url) as bus, running_worker(broker.url, "evaluation", handle):
            _, pointer = await bus.offload("acme", b"x" * limits.MIB)
            for _ in range(2):
                subject = subjects.work("acme", "evaluation", "preview")
                await bus.js.publish(subject, b"", headers=pointer | {subjects.RUN_HEADER: "a" * 32})
            await until_empty(bus)
            assert await list_dead_letters(bus, None) == []

    asyncio.run(run())
    assert sizes == [limits.MIB]


def test_sigterm_finishes_the_message_in_progress_and_leaves_the_rest(broker):
    finished = []

    async def run():
        signalled = asyncio.Event()

        async def handle(delivery):
            terminate()
            signalled.set()
            await asyncio.sleep(0.1)  # The worker starts its stop without any I/O, so this is ample.
            finished.append(await delivery.body())

        async with connect(broker.url) as bus:
            for body in (b"first", b"second"):
                await send_work(bus, "evaluation", body)
            async with running_worker(broker.url, "evaluation", handle):
                await signalled.wait()
            assert finished == [b"first"]
            await until(lambda: one_left(bus))

    async def one_left(bus):
        return await message_count(bus, subjects.WORK_STREAM) == 1

    asyncio.run(run())


def test_a_worker_does_not_try_to_drain_when_the_broker_is_gone(broker):
    async def run():
        stuck = asyncio.Event()

        async def handle(delivery):
            broker.kill()
            await until(lambda: asyncio.sleep(0, not delivery.bus.client.is_connected))
            stuck.set()
            await asyncio.Event().wait()

        async with connect(broker.url) as bus:
            await send_work(bus, "evaluation")
        with capture_logs() as logs:
            async with running_worker(broker.url, "evaluation", handle):
                await stuck.wait()
        # An attempt to drain would have logged that it failed.
        events = [line["event"] for line in logs if line["event"] != "broker connection"]
        assert events == ["ready", "draining", "stopped"]

    asyncio.run(run())


def test_a_request_that_fails_is_logged_and_the_next_is_answered(broker):
    async def run():
        async with connect(broker.url) as bus, running_worker(broker.url, "evaluation", None):
            with capture_logs() as logs:
                await bus.client.publish(subjects.METRICS)  # It has no reply subject, so replying raises.
                [line] = await until(lambda: asyncio.sleep(0, logs))
            assert line["log_level"] == "error" and line["exc_info"]
            assert b"evaluation" in (await bus.client.request(subjects.METRICS, timeout=30)).data

    asyncio.run(run())


def test_a_background_task_that_swallows_its_cancellation_does_not_hold_up_the_stop(broker, monkeypatch):
    monkeypatch.setattr("remit.bus.worker._CANCEL_AGAIN_SECONDS", 0.01)

    async def run():
        worker, swallowed = Worker("evaluation", broker.url), []

        async def task(_):
            terminate()
            try:
                await asyncio.Event().wait()
            except asyncio.CancelledError:
                swallowed.append(True)
            await asyncio.Event().wait()

        worker.in_background(task)
        stopped, _ = await asyncio.wait([asyncio.create_task(worker.run())], timeout=30)
        assert swallowed and stopped

    asyncio.run(run())


def test_reporting_is_divided_by_tenant_and_joined_again_without_loss(broker, monkeypatch):
    seen = []

    async def handle(delivery):
        seen.append(delivery.run.tenant)

    async def run():
        async with connect(broker.url) as bus:
            async with running_worker(broker.url, "reporting", handle) as for_all:
                assert for_all.serves("globex")
            for tenant in ("globex", "acme", "large"):
                await send_work(bus, "reporting", tenant=tenant)
            monkeypatch.setenv("REMIT_REPORTING_TENANTS", "acme,large")
            async with running_worker(broker.url, "reporting", handle) as for_some:
                assert (for_some.serves("acme"), for_some.serves("globex")) == (True, False)
                await until(lambda: asyncio.sleep(0, len(seen) == 2))
                monkeypatch.delenv("REMIT_REPORTING_TENANTS")
                with pytest.raises(UnavailableError, match="another reporting process serves"):
                    async with running_worker(broker.url, "reporting", handle):
                        pass
            assert sorted(seen) == ["acme", "large"]
            async with running_worker(broker.url, "reporting", handle):
                await until_empty(bus)
            assert seen[2:] == ["globex"]

    asyncio.run(run())
