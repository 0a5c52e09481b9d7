"""A short connection to the broker, for a command."""

import asyncio
import os
import re
from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from typing import TypeVar

from remit import settings
from remit.bus.connection import Bus, connect
from remit.console import say
from remit.errors import NoAnswerError
from remit.runtime.local_broker import any_broker, has_broker, running_broker_url

Result = TypeVar("Result")

_WATCH_SECONDS = 0.1


def on_bus(action: Callable[[Bus], Awaitable[Result]], url: str | None = None) -> Result:
    """Without a `url`, uses the running broker, or starts the local one for as long as `action` takes."""

    async def run(broker_url: str) -> Result:
        async with connect(broker_url) as bus:
            return await action(bus)

    with nullcontext(url) if url else any_broker() as broker_url:
        return asyncio.run(run(broker_url))


def list_on_bus(action: Callable[[Bus], Awaitable[list[Result]]]) -> list[Result]:
    """As `on_bus`, but creates nothing in a data folder that has never had a broker."""
    return on_bus(action) if has_broker() else []


def warn_of_other_server() -> None:
    """For the commands that no API key may run, and that therefore cannot follow REMIT_SERVER."""
    server = os.environ.get("REMIT_SERVER", "")
    may_be_own = re.match(r"http://(127\.0\.0\.1|localhost)[:/]", server) and running_broker_url()
    if server and not (settings.nats_url() or may_be_own):
        say(f"warning: this uses the broker in {settings.home()}; for REMIT_SERVER, run it on that server")


async def while_connected(bus: Bus, work: Awaitable[Result]) -> Result:
    """Raises `NoAnswerError` once the connection breaks. A request would wait long for a lost reply."""
    task, reconnects = asyncio.ensure_future(work), bus.client.stats["reconnects"]
    try:
        while not (await asyncio.wait([task], timeout=_WATCH_SECONDS))[0]:
            if not bus.client.is_connected or bus.client.stats["reconnects"] != reconnects:
                raise NoAnswerError("the connection to the broker broke; check that it runs")
        return task.result()
    finally:
        task.cancel()
