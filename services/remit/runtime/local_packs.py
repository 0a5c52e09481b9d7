"""A tenant's rule packs without a server. They need the broker, but no workers."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import msgspec

from remit.bus import packs
from remit.bus.connection import Bus
from remit.errors import NoAnswerError, UnavailableError
from remit.runtime.local_broker import any_broker, has_broker, running_broker_url
from remit.runtime.local_bus import Result, on_bus, while_connected
from remit.runtime.local_results import choose_tenant, with_file
from remit.runtime.waiting import despite_restarts
from remit_schemas import subjects
from remit_schemas.bulk import Activation, PackEffect, PackEvent, PackVersion
from remit_schemas.messages import RunMessage, RunQueued
from remit_schemas.preview import SourceFile
from remit_schemas.queries import Query


class _BusWithoutWorkers(Bus):
    """Does in the tenant's file what reporting would do."""

    async def ask(self, tenant: str, query: Query, seconds: float = 0) -> bytes:
        return await asyncio.to_thread(with_file, tenant, lambda file: file.ask(query))

    async def ask_on(self, subject: str, request: msgspec.Struct, seconds: float) -> bytes:
        """The only such request here is `PacksChanged`."""
        events = await packs.events(self, tenant := subjects.tenant_of(subject))
        await asyncio.to_thread(with_file, tenant, lambda file: file.save_pack_events(events))
        return b"null"

    async def send(self, message: RunMessage) -> None:
        await super().send(message)
        if isinstance(message, RunQueued):
            await asyncio.to_thread(with_file, message.run.tenant, lambda file: file.save([message]))


@dataclass
class LocalPacks:
    """Listing imports neither the reader of packs nor DuckDB."""

    tenant: str
    held: ExitStack
    broker_url: str | None = None

    def versions(self) -> list[PackVersion]:
        return self._on_bus(lambda bus: packs.versions(bus, self.tenant)) if has_broker() else []

    def events(self) -> list[PackEvent]:
        return self._on_bus(lambda bus: packs.events(bus, self.tenant)) if has_broker() else []

    def push(self, source: SourceFile) -> PackVersion:
        from remit.runtime.pack_actions import local_actor, push

        return self._on_bus(lambda bus: push(bus, self.tenant, source, local_actor()))

    def effect(self, pack: str) -> PackEffect:
        from remit.runtime.pack_actions import effect_of

        if not has_broker():
            raise UnavailableError(packs.not_found(pack))
        return self._on_bus(lambda bus: effect_of(bus, self.tenant, pack))

    def activate(self, pack: str, *, force: bool) -> Activation:
        from remit.runtime.pack_actions import activate, local_actor

        return self._on_bus(
            lambda bus: activate(bus, self.tenant, pack, local_actor(), "operator", force=force)
        )

    @property
    def options(self) -> str:
        return f"--tenant {self.tenant}"

    def _on_bus(self, action: Callable[[Bus], Awaitable[Result]]) -> Result:
        return despite_restarts(lambda: self._try_once(action))

    def _try_once(self, action: Callable[[Bus], Awaitable[Result]]) -> Result:
        url = self.broker_url = self.broker_url or self.held.enter_context(any_broker())
        is_alone = not running_broker_url()

        def run(bus: Bus) -> Awaitable[Result]:
            return while_connected(bus, action(_BusWithoutWorkers(bus.client) if is_alone else bus))

        try:
            return on_bus(run, url)
        except NoAnswerError:
            self.held.close()
            self.broker_url = None
            raise


@contextmanager
def local_packs(tenant: str | None) -> Iterator[LocalPacks]:
    with ExitStack() as held:
        yield LocalPacks(choose_tenant(tenant, must_exist=False), held)
