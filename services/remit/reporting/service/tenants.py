"""The stores that one reporting process serves. Each is opened on first use, and closed when it is idle.

Tenants share no lock. All of this runs on the event loop, and whatever touches a database in a thread.
"""

import asyncio
import math
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from typing import TypeVar, cast

import duckdb
import structlog

from remit import machine, settings
from remit.reporting.service.chores import Chore, Slots
from remit.reporting.service.reads import stoppable
from remit.reporting.service.settling import settle_and_close, settled
from remit.reporting.storage.database import merges_row_groups
from remit.reporting.store import Store, open_store
from remit_schemas import limits

log = structlog.get_logger()
Result = TypeVar("Result")

_CHECK_SECONDS = 1
# A store that was used this recently stays open however many there are, as its run is probably under way.
_RECENT_SECONDS = 5


@dataclass
class _Tenant:
    store: Store | None = None
    # Held while the store opens or closes.
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    users: int = 0
    used_at: float = -math.inf
    writes_seen: int | None = None
    is_large: bool = False


class Tenants:
    def __init__(self) -> None:
        self._all: defaultdict[str, _Tenant] = defaultdict(_Tenant)
        self._open: dict[str, _Tenant] = {}
        # An open database keeps what it has read, up to its whole memory.
        self._most_in_memory = max(machine.memory_bytes() // 2 // settings.database_memory(), 1)
        self._closing, self._closing_slots = Chore("closing a store", self._close_in_turn), Slots(2)
        # Each is called with a tenant whose store was written to, or opened for a job or query.
        self.on_change: list[Callable[[str], None]] = []
        self.closed_with_work: set[str] = set()
        # For each tenant, the last change to its packs that its database has.
        self.pack_changes: dict[str, int] = {}

    def opened(self) -> list[str]:
        return list(self._open)

    def is_settled(self, name: str) -> bool:
        """Whether the store is closed, with nothing left to do."""
        if name in self._open or (note := settled(name)) is None:
            return False
        self.pack_changes.setdefault(name, note.pack_change)
        return True

    @asynccontextmanager
    async def using(self, name: str, *, is_chore: bool = False) -> AsyncIterator[Store]:
        """The store stays open until the block ends, and for a while after unless this is a chore."""
        tenant = self._all[name]
        tenant.users += 1
        try:
            async with tenant.lock:
                if tenant.store is None:
                    await self._open_store(name, is_chore)
            yield cast(Store, tenant.store)
        finally:
            tenant.users -= 1
            if not is_chore:
                tenant.used_at = time.monotonic()
            if tenant.store and tenant.writes_seen != tenant.store.writes:
                tenant.writes_seen = tenant.store.writes
                for listener in self.on_change:
                    listener(name)

    async def _open_store(self, name: str, is_chore: bool) -> None:
        """Outlasts a cancellation. Opening may replace the file, and so lose a second store's writes."""
        tenant = self._all[name]

        def open_it(_: object) -> None:
            tenant.store = open_store(name)

        try:
            await stoppable(open_it)
        finally:
            if tenant.store:
                tenant.writes_seen = tenant.store.writes if is_chore else None
                self._open[name] = tenant

    @asynccontextmanager
    async def unless_settled(self, name: str) -> AsyncIterator[Store | None]:
        """For a chore that closing the store does too, and that must not open it again for nothing."""
        async with self._all[name].lock:  # It may be closing.
            is_settled = self.is_settled(name)
        async with nullcontext() if is_settled else self.using(name, is_chore=True) as store:
            yield store

    async def run(self, name: str, action: Callable[[Store], Result], *, is_chore: bool = False) -> Result:
        async with self.using(name, is_chore=is_chore) as store:
            return await stoppable(lambda _: action(store))

    async def close_idle(self, _: object) -> None:
        while True:
            await asyncio.sleep(_CHECK_SECONDS)
            for name in filter(self._is_idle, self._open):
                self._closing.request(name)

    def _is_idle(self, name: str) -> bool:
        tenant = self._all[name]
        newer = sum(other.used_at > tenant.used_at for other in self._open.values())
        patience = limits.STORE_IDLE_SECONDS if newer < limits.IDLE_STORES else _RECENT_SECONDS
        if tenant.is_large:
            patience = limits.LARGE_STORE_IDLE_SECONDS
        if newer >= self._most_in_memory:
            patience = _RECENT_SECONDS
        return not tenant.users and time.monotonic() - tenant.used_at > patience

    async def _close_in_turn(self, name: str) -> None:
        async with self._closing_slots.taken():
            await self.close_if_idle(name)

    async def close_if_idle(self, name: str) -> None:
        tenant = self._all[name]
        async with tenant.lock:
            if tenant.store and self._is_idle(name):
                tenant.is_large = await asyncio.to_thread(_wastes_disk_on_closing, tenant.store)
            if self._is_idle(name):
                await self._close(name)

    async def close(self) -> None:
        """Stops what still reads, and publishes what is left."""
        self.on_change.clear()  # or a chore would open a store again

        async def close_one(name: str) -> None:
            async with self._all[name].lock:  # It may be opening or closing.
                await self._close(name)

        await asyncio.gather(*map(close_one, list(self._all)))

    async def _close(self, name: str) -> None:
        tenant = self._all[name]
        store, tenant.store, tenant.is_large = tenant.store, None, False
        if store is None:
            return
        self.closed_with_work.add(name)
        try:
            if await stoppable(lambda _: settle_and_close(store, self.pack_changes.get(name, 0))):
                self.closed_with_work.discard(name)
        except Exception:  # The results are safe in the database, and the next opening tries again.
            log.exception("a store was closed with work left", tenant=name)
        finally:
            del self._open[name]


def _wastes_disk_on_closing(store: Store) -> bool:
    """Closing is a checkpoint, and in a large database each adds megabytes."""
    with suppress(duckdb.Error), store.reading() as db:
        return not merges_row_groups(db)
    return False
