"""Ending the loads whose senders are gone."""

import asyncio
from datetime import UTC, datetime, timedelta

import structlog

from remit.bus.connection import Bus
from remit.reporting.service.chores import Chore
from remit.reporting.service.tenants import Tenants
from remit.reporting.storage import run_table
from remit.reporting.store import Store
from remit_schemas import limits, subjects
from remit_schemas.messages import RunEnded
from remit_schemas.runs import Run

log = structlog.get_logger()

# The first check waits as long, so that after a long outage a sender has time to go on.
_CHECK_SECONDS = 15
_REASON = (
    f"no part came for {limits.LOAD_IDLE_SECONDS // 60} minutes, so no call was added; add the file again"
)


async def keep_ending_loads(tenants: Tenants, bus: Bus) -> None:
    async def check(tenant: str) -> None:
        async with tenants.unless_settled(tenant) as store:
            if store:
                await end_abandoned_loads(bus, store, datetime.now(UTC))

    checks = Chore("ending abandoned loads", check)
    while True:
        await asyncio.sleep(_CHECK_SECONDS)
        for tenant in {*tenants.opened(), *tenants.closed_with_work}:
            checks.request(tenant)


async def end_abandoned_loads(bus: Bus, store: Store, now: datetime) -> None:
    def idle_loads() -> list[str]:
        with store.reading() as db:
            return run_table.loads_idle_since(db, now - timedelta(seconds=limits.LOAD_IDLE_SECONDS))

    if not await asyncio.to_thread(idle_loads):
        return
    lane = subjects.work(store.tenant, "reporting", "load")
    if await bus.stored_subjects(subjects.WORK_STREAM, lane):
        return  # The missing parts may be among those that wait.
    # Asked again, since a part leaves the queue only after it is stored.
    for run_id in await asyncio.to_thread(idle_loads):
        await asyncio.to_thread(
            store.record, RunEnded(Run(run_id, store.tenant, "load", now), "cancelled", _REASON)
        )
        log.warning("load abandoned", run_id=run_id, tenant=store.tenant)
