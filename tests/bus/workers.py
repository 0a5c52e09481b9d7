"""Real workers in the test's own process, with handlers that the test supplies."""

import asyncio
import os
import signal
from contextlib import asynccontextmanager

from remit.bus.worker import Worker
from remit_schemas import subjects

RUN_ID = "a" * 32


async def until(probe):
    async with asyncio.timeout(60):
        while not (result := await probe()):  # noqa: ASYNC110  # the broker's state has no event to wait on
            await asyncio.sleep(0.02)
    return result


async def message_count(bus, stream):
    return (await bus.js.stream_info(stream)).state.messages


async def until_empty(bus, but=0):
    async def is_empty():
        return await message_count(bus, subjects.WORK_STREAM) <= but

    await until(is_empty)


async def send_work(bus, worker, body=b"{}", tenant="acme", run_id=RUN_ID):
    await bus.publish(subjects.work(tenant, worker, "preview"), body, {subjects.RUN_HEADER: run_id})


def terminate():
    os.kill(os.getpid(), signal.SIGTERM)


@asynccontextmanager
async def running_worker(url, name, handle):
    worker, ready = Worker(name, url), asyncio.Event()

    async def announce(bus):
        await bus.js.account_info()  # Once this is answered, the broker has the worker's subscriptions too.
        ready.set()

    async def handle_once_ready(delivery):
        await ready.wait()  # A handler may kill the broker, which would leave that request unanswered.
        await handle(delivery)

    worker.consume("preview", handle_once_ready)
    worker.in_background(announce)
    running = asyncio.create_task(worker.run())
    await asyncio.wait([running, asyncio.create_task(ready.wait())], return_when=asyncio.FIRST_COMPLETED)
    try:
        yield running.result() if running.done() else worker
    finally:
        if not running.done():
            terminate()
            await running
