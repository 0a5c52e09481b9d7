import asyncio

import pytest
from nats.js.errors import NoStreamResponseError, ServiceUnavailableError

from remit.bus.connection import connect
from remit.bus.dead_letters import list_dead_letters
from remit.bus.worker import Worker
from remit.errors import UnavailableError
from remit_schemas import limits, subjects
from tests.bus.workers import emptied, give, held, terminate, until, working


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(limits, "DELIVERY_ATTEMPTS", 2)
    monkeypatch.setattr(limits, "ACK_WAIT_SECONDS", 1)


def test_outages_use_up_no_attempt(broker):
    full = ServiceUnavailableError(503, "insufficient resources", 10023)
    faults = [NoStreamResponseError(), full, UnavailableError("locked"), ValueError("a real fault")]

    async def handle(_):
        if faults:
            raise faults.pop(0)

    async def run():
        async with connect(broker.url) as bus, working(broker.url, "evaluation", handle):
            await give(bus, "evaluation")
            await emptied(bus)
            assert await list_dead_letters(bus, None) == []

    asyncio.run(run())
    assert faults == []


def test_a_worker_outlasts_a_broker_that_is_killed_in_mid_message(broker):
    kills = list(range(limits.DELIVERY_ATTEMPTS + 1))

    async def handle(delivery):
        body = await delivery.body()
        if kills:
            broker.kill()
            await asyncio.to_thread(broker.start)
            kills.pop()
        await give(delivery.bus, "reporting", body[:4])

    async def run():
        async with connect(broker.url) as bus:
            for _ in kills:
                await give(bus, "evaluation", b"done" * limits.MIB)
        async with working(broker.url, "evaluation", handle):
            await until(lambda: asyncio.sleep(0, not kills))
            async with connect(broker.url) as bus:

                async def only_results():
                    work = await bus.js.stream_info(subjects.WORK_STREAM, subjects.work_of("acme"))
                    return work.state.subjects if len(work.state.subjects) == 1 else None

                assert (await until(only_results))[subjects.work("acme", "reporting", "preview")] >= 3
                assert await list_dead_letters(bus, None) == []

    asyncio.run(run())


def test_a_repeat_whose_object_was_released_fails_nothing(broker):
    sizes = []

    async def handle(delivery):
        sizes.append(len(await delivery.body()))

    async def run():
        async with connect(broker.url) as bus, working(broker.url, "evaluation", handle):
            _, pointer = await bus.pack("acme", b"x" * limits.MIB)
            for _ in range(2):
                subject = subjects.work("acme", "evaluation", "preview")
                await bus.js.publish(subject, b"", headers=pointer | {subjects.RUN_HEADER: "a" * 32})
            await emptied(bus)
            assert await list_dead_letters(bus, None) == []

    asyncio.run(run())
    assert sizes == [limits.MIB]


def test_sigterm_finishes_the_message_in_hand_and_leaves_the_rest(broker):
    finished = []

    async def run():
        signalled = asyncio.Event()

        async def handle(delivery):
            terminate()
            signalled.set()
            await asyncio.sleep(1)
            finished.append(await delivery.body())

        async with connect(broker.url) as bus:
            for body in (b"first", b"second"):
                await give(bus, "evaluation", body)
            async with working(broker.url, "evaluation", handle):
                await signalled.wait()
            assert finished == [b"first"]
            await until(lambda: one_left(bus))

    async def one_left(bus):
        return await held(bus, subjects.WORK_STREAM) == 1

    asyncio.run(run())


def test_a_chore_that_swallows_its_cancellation_does_not_hold_up_the_stop(broker):
    async def run():
        worker, swallowed = Worker("evaluation", broker.url), []

        async def chore(_):
            terminate()
            try:
                await asyncio.Event().wait()
            except asyncio.CancelledError:
                swallowed.append(True)
            await asyncio.Event().wait()

        worker.in_background(chore)
        stopped, _ = await asyncio.wait([asyncio.create_task(worker.run())], timeout=30)
        assert swallowed and stopped

    asyncio.run(run())


def test_reporting_is_divided_by_tenant_and_joined_again_without_loss(broker, monkeypatch):
    seen = []

    async def handle(delivery):
        seen.append(delivery.run.tenant)

    async def run():
        async with connect(broker.url) as bus:
            async with working(broker.url, "reporting", handle) as for_all:
                assert for_all.serves("globex")
            for tenant in ("globex", "acme", "large"):
                await give(bus, "reporting", tenant=tenant)
            monkeypatch.setenv("REMIT_REPORTING_TENANTS", "acme,large")
            async with working(broker.url, "reporting", handle) as for_some:
                assert (for_some.serves("acme"), for_some.serves("globex")) == (True, False)
                await until(lambda: asyncio.sleep(0, len(seen) == 2))
                monkeypatch.delenv("REMIT_REPORTING_TENANTS")
                with pytest.raises(UnavailableError, match="another reporting process serves"):
                    async with working(broker.url, "reporting", handle):
                        pass
            assert sorted(seen) == ["acme", "large"]
            async with working(broker.url, "reporting", handle):
                await emptied(bus)
            assert seen[2:] == ["globex"]

    asyncio.run(run())
