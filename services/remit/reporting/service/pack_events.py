"""Copying each tenant's pushes and activations from the broker, which holds the record, to its database."""

import asyncio
from collections.abc import Callable

import structlog
from nats.aio.msg import Msg

from remit.bus import packs
from remit.bus.connection import Bus
from remit.reporting.service.chores import Chore, Slots, spawn
from remit.reporting.service.tenants import Tenants
from remit_schemas import limits, subjects

log = structlog.get_logger()

_IDLE_TENANTS_A_ROUND = 10


class PackEvents:
    def __init__(self, bus: Bus, tenants: Tenants, stored: Callable[[], list[str]]) -> None:
        self._bus, self._tenants, self._stored = bus, tenants, stored
        self._checks, self._slots = Chore("copying the record of packs", self._check), Slots(1)

    async def answer(self, bus: Bus, request: Msg) -> None:
        async def copy_and_reply(tenant: str) -> None:
            try:
                await self._copy(tenant, is_chore=False)
            except Exception:
                log.exception("copying the record of packs failed", tenant=tenant)
                self._checks.request(tenant)
            await bus.client.publish(request.reply, b"null")

        spawn(copy_and_reply(subjects.tenant_of(request.subject)))

    async def keep_up(self, _: object) -> None:
        """Finds what nobody announced: what Remit 0.1 stored, and what a process wrote before it died."""
        due, waiting = self._stored(), list[str]()
        while True:
            for tenant in {*due, *self._tenants.opened()}:
                self._checks.request(tenant)
            await asyncio.sleep(limits.PACK_EVENTS_SECONDS)
            waiting = waiting or self._stored()
            due, waiting = waiting[:_IDLE_TENANTS_A_ROUND], waiting[_IDLE_TENANTS_A_ROUND:]

    async def _check(self, tenant: str) -> None:
        async with self._slots.taken():
            await self._copy(tenant, is_chore=True)

    async def _copy(self, tenant: str, *, is_chore: bool) -> None:
        copied = self._tenants.pack_changes
        if (change := await packs.last_change(self._bus, tenant)) not in (0, copied.get(tenant)):
            events = await packs.events(self._bus, tenant)
            await self._tenants.run(tenant, lambda store: store.store_pack_events(events), is_chore=is_chore)
            copied[tenant] = change
