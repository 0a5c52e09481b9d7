"""A tenant's results on a running stack, whose reporting worker holds the database file."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import BinaryIO

from remit.bus.connection import Bus
from remit.bus.exports import fetch_export
from remit.bus.runs import await_run
from remit.errors import UnavailableError
from remit.formats.writing import unwritable
from remit.runtime.local_bus import Result, on_bus, while_connected
from remit_schemas import limits
from remit_schemas.messages import ReportingInput
from remit_schemas.queries import Query


@dataclass(frozen=True)
class StackResults:
    broker_url: str
    tenant: str

    def save(self, messages: Sequence[ReportingInput]) -> None:
        run_id = messages[0].run.id

        async def send(bus: Bus) -> str:
            await bus.room.check(self.tenant)
            for message in messages:
                await bus.send(message)
            status, _ = await await_run(bus, self.tenant, run_id, limits.QUERY_SECONDS)
            return status

        if (status := self._on_bus(send)) != "complete":
            raise UnavailableError(
                f"run {run_id} is {status}, not saved; see the log of the reporting worker"
            )

    def ask(self, query: Query) -> bytes:
        return self._on_bus(lambda bus: bus.ask(self.tenant, query))

    def export(self, since: datetime | None, target: BinaryIO) -> None:
        async def download(bus: Bus) -> None:
            _, pieces = await fetch_export(bus, self.tenant, since)
            async for piece in pieces:
                try:
                    target.write(piece)
                except OSError as error:  # or the connection would report it as the broker's
                    raise unwritable(Path(target.name).parent, error) from None

        self._on_bus(download)

    def _on_bus(self, action: Callable[[Bus], Awaitable[Result]]) -> Result:
        return on_bus(lambda bus: while_connected(bus, action(bus)), self.broker_url)
