"""Background work for each tenant, which runs only when asked for, so that an idle tenant costs nothing."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from contextlib import asynccontextmanager
from typing import Any, TypeVar

import structlog

log = structlog.get_logger()
Result = TypeVar("Result")

_PAUSE_AFTER_ERROR = 10
_SLOT_SECONDS = 1
_SLOW_AT_MOST = 3
# The event loop keeps only weak references to its tasks.
_tasks: set[asyncio.Task[Any]] = set()


def spawn(work: Coroutine[Any, Any, Result]) -> asyncio.Task[Result]:
    _tasks.add(task := asyncio.create_task(work))
    task.add_done_callback(_tasks.discard)
    return task


async def cancel_spawned() -> None:
    for task in _tasks:
        task.cancel()
    if _tasks:
        await asyncio.wait(_tasks, timeout=1)


class Chore:
    """`work(tenant)` starts `delay` seconds after a request, and returns how long to rest before the next.

    Each tenant's work has a task of its own, so that a slow one delays no other. Work that fails is repeated.
    """

    def __init__(self, name: str, work: Callable[[str], Awaitable[float | None]], delay: float = 0) -> None:
        self._name, self._work, self._delay = name, work, delay
        self._requested: set[str] = set()
        self._running: set[str] = set()

    def request(self, tenant: str) -> None:
        self._requested.add(tenant)
        if tenant not in self._running:
            self._running.add(tenant)
            spawn(self._run(tenant))

    async def _run(self, tenant: str) -> None:
        # The task would otherwise log under the run whose message happened to start it.
        structlog.contextvars.clear_contextvars()
        while tenant in self._requested:
            await asyncio.sleep(self._delay)
            self._requested.remove(tenant)
            try:
                rest = await self._work(tenant)
            except Exception:
                log.exception(f"{self._name} failed", tenant=tenant)
                self._requested.add(tenant)
                rest = _PAUSE_AFTER_ERROR
            await asyncio.sleep(rest or 0)
        self._running.remove(tenant)


class Slots:
    """Lets `count` tenants' work run at once. Slow work goes on, but makes room for the next.

    On a busy machine all work is slow, so that too has a limit.
    """

    def __init__(self, count: int) -> None:
        self._free, self._running = asyncio.Semaphore(count), asyncio.Semaphore(count + _SLOW_AT_MOST)

    @asynccontextmanager
    async def taken(self) -> AsyncIterator[None]:
        async with self._running:
            await self._free.acquire()
            expiry = asyncio.create_task(asyncio.sleep(_SLOT_SECONDS))
            expiry.add_done_callback(lambda _: self._free.release())
            try:
                yield
            finally:
                expiry.cancel()
