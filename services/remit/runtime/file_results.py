"""A tenant's results in its database file, for when no stack runs."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import BinaryIO

from remit.formats.scratch import as_bytes
from remit.formats.spools import encode
from remit.reporting.analytics.export import open_export
from remit.reporting.analytics.publisher import publish
from remit.reporting.storage.database import DatabaseBusyError
from remit.reporting.store import open_store
from remit_schemas.bulk import PackEvent
from remit_schemas.messages import ReportingInput
from remit_schemas.queries import Query

__all__ = ["DatabaseBusyError", "FileResults"]


@dataclass(frozen=True)
class FileResults:
    tenant: str

    def save(self, messages: Sequence[ReportingInput]) -> None:
        with open_store(self.tenant) as store:
            for message in messages:
                store.record(message)
            publish(store)

    def save_pack_events(self, events: list[PackEvent]) -> None:
        with open_store(self.tenant) as store:
            store.store_pack_events(events)
            publish(store)

    def ask(self, query: Query) -> bytes:
        with open_store(self.tenant) as store:
            return as_bytes(encode(store.answer(query)))

    def export(self, since: datetime | None, target: BinaryIO) -> None:
        with open_store(self.tenant) as store, open_export(store, since) as source:
            shutil.copyfileobj(source, target)
