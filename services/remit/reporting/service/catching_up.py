"""What follows from stored messages: gathering scenarios, and starting and stopping re-evaluations."""

import asyncio
from collections import defaultdict

import structlog

from remit.bus.connection import Bus
from remit.reporting.bulk.reevaluation_tables import under_way
from remit.reporting.service.chores import Chore, Slots, spawn
from remit.reporting.service.fan_out import FanOut
from remit.reporting.service.tenants import Tenants
from remit.reporting.store import Store
from remit_schemas import limits

log = structlog.get_logger()

_DELAY = 2


class CatchingUp:
    def __init__(self, bus: Bus, tenants: Tenants) -> None:
        self._bus, self._tenants = bus, tenants
        self._chore = Chore("catching up", self._catch_up, _DELAY)
        # None stands for one whose store is being opened, or that waits for its turn.
        self._fan_outs: defaultdict[str, dict[str, FanOut | None]] = defaultdict(dict)
        self._turns = defaultdict[str, asyncio.Semaphore](
            lambda: asyncio.Semaphore(limits.REEVALUATIONS_AT_ONCE)
        )

    def request(self, tenant: str) -> None:
        """Call it when the tenant may have scenarios to gather, or a re-evaluation to start or stop."""
        self._chore.request(tenant)

    async def after_restart(self, names: list[str]) -> None:
        """Visits those that may have work left, one by one, so that few stores are open at once."""
        slots = Slots(1)

        async def visit(tenant: str) -> None:
            async with slots.taken():
                try:
                    await self._catch_up(tenant)
                    await self._tenants.close_if_idle(tenant)
                except Exception:  # one tenant's error must not stop the others
                    log.exception("catching up failed", tenant=tenant)
                    self.request(tenant)

        await asyncio.gather(*map(visit, names))

    async def _catch_up(self, tenant: str) -> None:
        # Listed first, so that a fan-out which starts during the read is not taken for one that has ended.
        started = dict(self._fan_outs[tenant])
        async with self._tenants.unless_settled(tenant) as store:
            running = await asyncio.to_thread(_gather_and_list_runs, store) if store else {}
        for run_id, fan_out in started.items():
            if fan_out and run_id not in running:
                fan_out.stop()
        for run_id in running:
            self.start_fan_out(tenant, run_id)
        async with self._tenants.unless_settled(tenant) as store:
            if store:  # It raises, and so is repeated, for as long as the disk has no room for it.
                await asyncio.to_thread(store.finish_purge)

    def fan_out(self, tenant: str, run_id: str) -> FanOut | None:
        return self._fan_outs[tenant].get(run_id)

    def start_fan_out(self, tenant: str, run_id: str) -> None:
        if run_id not in self._fan_outs[tenant]:
            self._fan_outs[tenant][run_id] = None
            spawn(self._fan_out(tenant, run_id))

    async def _fan_out(self, tenant: str, run_id: str) -> None:
        try:
            async with self._tenants.using(tenant) as store, self._turns[tenant]:
                self._fan_outs[tenant][run_id] = fan_out = FanOut(self._bus, store, run_id)
                await fan_out.run()
        except Exception:
            log.exception("fan-out failed", run_id=run_id)
            self.request(tenant)
        finally:
            del self._fan_outs[tenant][run_id]


def _gather_and_list_runs(store: Store) -> dict[str, int]:
    store.gather_scenarios()
    with store.reading() as db:
        return under_way(db)
