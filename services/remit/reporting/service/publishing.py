"""Keeping the live catalogs up to date: soon after each write, and at each turn until their slots agree."""

import asyncio
import os
import time
from pathlib import Path

from remit import settings
from remit.reporting.analytics.folder import next_turn
from remit.reporting.analytics.publisher import folder_of, take_turn, update_catalog
from remit.reporting.service.chores import Chore, Slots
from remit.reporting.service.tenants import Tenants

# The pause is a multiple of the work before it, so that a busy writer loses little to publishing.
_PAUSE_PER_SECOND_OF_WORK = 20
_DELAY, _SHORTEST_PAUSE, _LONGEST_PAUSE = 0.5, 1, 3
_CHECK_SECONDS = 2


class Publishing:
    def __init__(self, tenants: Tenants) -> None:
        self._tenants, self._slots = tenants, Slots(2)
        self._updates = Chore("publishing for analysts", self._update, _DELAY)
        self._turns = Chore("merging the analysts' files", self._take_turn)
        # The files without which a tenant's catalog must be rebuilt.
        self._files: dict[str, tuple[Path, Path]] = {}
        self._with_turns_left: set[str] = set()
        tenants.on_change.append(self._updates.request)

    def watch(self, tenant: str) -> None:
        self._files[tenant] = settings.analytics_path(tenant), folder_of(tenant).state
        self._with_turns_left.add(tenant)

    async def keep_up(self, _: object) -> None:
        turn = next_turn()
        while True:
            await asyncio.sleep(_CHECK_SECONDS)
            for tenant, files in list(self._files.items()):
                if not all(os.access(file, os.F_OK) for file in files):
                    del self._files[tenant]
                    self._updates.request(tenant)
            if turn != (turn := next_turn()):
                for tenant in self._with_turns_left:
                    self._turns.request(tenant)

    async def _update(self, tenant: str) -> float:
        start = time.monotonic()
        async with self._tenants.unless_settled(tenant) as store:
            if store:
                async with self._slots.taken():
                    start = time.monotonic()
                    await asyncio.to_thread(update_catalog, store)
        self.watch(tenant)
        pause = (time.monotonic() - start) * _PAUSE_PER_SECOND_OF_WORK
        return min(max(pause, _SHORTEST_PAUSE), _LONGEST_PAUSE) - _DELAY

    async def _take_turn(self, tenant: str) -> None:
        self._with_turns_left.discard(tenant)
        async with self._slots.taken():
            if await asyncio.to_thread(take_turn, tenant):
                self._with_turns_left.add(tenant)
