"""Holding back the notices of queued runs for a moment.

Most small runs are complete by then, and have no use for theirs, which would cost a fifth of storing the
run. Whatever could miss a notice stores those that are held first. Each is acknowledged only afterwards.
"""

import asyncio
from collections import defaultdict
from contextlib import suppress

from remit.bus.delivery import Delivery
from remit.reporting.service.tenants import Tenants
from remit_schemas.messages import RunQueued
from remit_schemas.runs import RunState

_HOLD_SECONDS = 1
_HELD_AT_MOST = 64


class Notices:
    def __init__(self, tenants: Tenants) -> None:
        self._tenants = tenants
        self._held: defaultdict[str, dict[str, RunQueued]] = defaultdict(dict)
        self._storing: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def record(self, delivery: Delivery, notice: RunQueued) -> None:
        """Returns once the notice is stored, or its run is complete."""
        tenant, held = notice.run.tenant, self._held[notice.run.tenant]
        if notice.run.id not in held:
            held[notice.run.id] = notice
            try:
                if len(held) < _HELD_AT_MOST:
                    delivery.end_turn()
                    await asyncio.sleep(_HOLD_SECONDS)
                if notice.run.id in held:
                    await self.store(tenant)
            finally:
                is_left = held.pop(notice.run.id, None)
            if not is_left:
                return
        await self._tenants.run(tenant, lambda store: store.record_queued([notice]))

    def state_of(self, tenant: str, run_id: str) -> RunState | None:
        """What the database would say of a run that only a held notice names."""
        notice = self._held[tenant].get(run_id)
        return RunState(run_id, "queued", notice.run.kind, notice.run.created_at) if notice else None

    def drop(self, tenant: str, run_id: str) -> None:
        """Call it for a run that is complete."""
        self._held[tenant].pop(run_id, None)

    async def store(self, tenant: str) -> None:
        """Never fails, as on a full disk, since reads must go on. Each notice that is left is tried alone."""
        if not (held := self._held.get(tenant)):
            return
        async with self._storing[tenant]:
            with suppress(Exception):
                if notices := list(held.values()):
                    await self._tenants.run(tenant, lambda store: store.record_queued(notices))
                for notice in notices:
                    held.pop(notice.run.id, None)
