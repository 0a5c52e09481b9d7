"""Closing a store with nothing left to do, and noting so, which spares opening it at the next start."""

from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

import msgspec

from remit import settings
from remit.reporting.analytics.publisher import LAYOUT, folder_of, update_catalog
from remit.reporting.bulk.reevaluation_tables import under_way
from remit.reporting.storage.database import migrations
from remit.reporting.storage.run_table import loads_idle_since
from remit.reporting.store import Store


class Settled(msgspec.Struct):
    """Holds for as long as `files` describes the tenant's files. `pack_change` is the last one copied."""

    files: str
    pack_change: int


def settle_and_close(store: Store, pack_change: int) -> bool:
    """Returns False if a re-evaluation or a load is under way."""
    with store:
        store.finish_purge()
        store.gather_scenarios()
        update_catalog(store)
        with store.reading() as db:
            has_work = under_way(db) or loads_idle_since(db, datetime.now(UTC))
    if not has_work:
        # A note that is torn or lost only leads to a needless visit.
        _path(store.tenant).write_bytes(msgspec.json.encode(Settled(_files(store.tenant), pack_change)))
    return not has_work


def settled(tenant: str) -> Settled | None:
    """None after a crash, an upgrade, a restored backup, or a write by a command."""
    with suppress(OSError, msgspec.DecodeError):
        note = msgspec.json.decode(_path(tenant).read_bytes(), type=Settled)
        if note.files == _files(tenant):
            return note
    return None


def _path(tenant: str) -> Path:
    return folder_of(tenant).root / "settled.json"


def _files(tenant: str) -> str:
    database = settings.database_path(tenant)
    found = [path.stat() for path in sorted(database.parent.glob(f"{database.name}*")) if path.is_file()]
    has_catalog = settings.analytics_path(tenant).exists() and folder_of(tenant).state.exists()
    return f"{_version()} {database} {has_catalog} {[(each.st_size, each.st_mtime_ns) for each in found]}"


@cache
def _version() -> str:
    return f"{len(migrations())}.{LAYOUT}"
