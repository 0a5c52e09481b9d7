"""The broker gives its lists in pages, and a reporting process has consumers for each tenant it names."""

import asyncio

import pytest

from remit.bus.connection import connect
from remit.bus.consumers import ensure_consumer, list_consumers, queues_to_check
from remit.bus.metrics import queue_depths
from remit.bus.topology import Queue
from remit.errors import UnavailableError
from remit_schemas import subjects
from tests.bus.workers import send_work


def test_consumers_past_the_first_page_are_counted_protected_and_replaced(broker):
    queues = [Queue("reporting", "preview", f"t{number:03}") for number in range(260)]
    for_all, last = Queue("reporting", "preview"), queues[-1]

    async def answer(request):
        await request.respond(b"")

    async def run():
        async with connect(broker.url) as bus:
            for queue in queues:
                await ensure_consumer(bus, queue)
            await send_work(bus, "reporting", tenant=last.tenant)
            assert (await queue_depths(bus))["reporting", "preview", "waiting"] == 1
            assert await queues_to_check(bus, queues) == [last]

            in_use = await bus.client.subscribe(subjects.puller(last.name), cb=answer)
            with pytest.raises(UnavailableError, match="another reporting process serves"):
                await ensure_consumer(bus, for_all)
            assert len(await list_consumers(bus, subjects.WORK_STREAM)) == len(queues)

            await in_use.unsubscribe()
            await ensure_consumer(bus, for_all)
            (only,) = await list_consumers(bus, subjects.WORK_STREAM)
            assert (only.name, only.num_pending) == (for_all.name, 1)

    asyncio.run(run())
