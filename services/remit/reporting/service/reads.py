"""Using a store in a thread. Cancelling the task stops a read, and waits for any other work."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from remit.bus.aside import THREADS, lower_priority
from remit.reporting.storage.readers import INTERRUPT_SECONDS, Read

Result = TypeVar("Result")

# A thread cannot raise its priority again, so these are a pool of their own.
_LOW_PRIORITY = ThreadPoolExecutor(THREADS, initializer=lower_priority)


async def stoppable(action: Callable[[Read], Result], *, is_bulk: bool = False) -> Result:
    """Ends only when the thread has. Bulk work gets the time that jobs and pages leave."""
    read = Read()
    work = asyncio.get_running_loop().run_in_executor(_LOW_PRIORITY if is_bulk else None, action, read)
    try:
        return await asyncio.shield(work)
    except asyncio.CancelledError:
        while not work.done():
            read.stop("its client has gone")
            await asyncio.wait([work], timeout=INTERRUPT_SECONDS)
        work.exception()  # or asyncio would log that nobody asked for it
        raise
