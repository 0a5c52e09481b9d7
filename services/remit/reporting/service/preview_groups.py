"""Storing small previews together. Those that arrive during one transaction share the next."""

import asyncio
from collections import defaultdict

from remit.bus.delivery import Delivery
from remit.reporting.service.tenants import Tenants
from remit.reporting.store import Store
from remit_schemas.messages import DecisionBatch
from remit_schemas.runs import RunStatus

_GROUP_AT_MOST = 8


class _Group:
    def __init__(self) -> None:
        self.batches: list[DecisionBatch] = []
        # None until the group has had its turn, and empty if that failed.
        self.statuses: dict[str, RunStatus] | None = None


class PreviewGroups:
    def __init__(self, tenants: Tenants) -> None:
        self._tenants = tenants
        self._forming: defaultdict[str, _Group] = defaultdict(_Group)
        self._storing: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def record(self, delivery: Delivery, batch: DecisionBatch) -> RunStatus:
        """Returns once the preview is committed."""
        tenant, group = batch.run.tenant, self._forming[batch.run.tenant]
        group.batches.append(batch)
        if len(group.batches) < _GROUP_AT_MOST:
            delivery.end_turn()
        async with self._storing[tenant]:
            if group.statuses is None:
                del self._forming[tenant]
                group.statuses = {}
                if len(group.batches) > 1:
                    group.statuses = await self._tenants.run(tenant, lambda store: _try_all(store, group))
            if status := group.statuses.get(batch.run.id):
                return status
            return await self._tenants.run(tenant, lambda store: store.record(batch))


def _try_all(store: Store, group: _Group) -> dict[str, RunStatus]:
    try:
        return store.record_whole_previews(group.batches)
    except Exception:  # noqa: BLE001  # each is then stored alone, and the one at fault raises this again
        return {}
