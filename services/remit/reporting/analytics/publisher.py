"""Keeping a tenant's live catalog in step with its database.

A publication is a set of new parts, which queries see together. Replacing `state.json` commits it. After a
crash, the next update finishes a committed publication, and the parts of an uncommitted one are deleted.
"""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb
import msgspec

from remit import settings
from remit.disk import full_disk, is_disk_full
from remit.errors import UnavailableError
from remit.reporting.analytics.changes import Watermark, new_row_conditions, only_added_rows, read_watermark
from remit.reporting.analytics.folder import SLOTS, Folder, next_turn
from remit.reporting.analytics.parts import Part, compact, write_part
from remit.reporting.analytics.schema import ENDED_RUNS, TABLES, Relation, create_database, describe
from remit.reporting.storage.database import Connection, transaction
from remit.reporting.storage.files import replace_durably, scratch_folder, sync
from remit.reporting.store import Store

# Raise this number when the files or the catalog's views change. Every catalog is then rebuilt.
LAYOUT = 2


class _State(msgspec.Struct):
    """`newest` names the parts of the last `publication`. `turn` is the last turn whose slot was renewed."""

    layout: int
    root: str
    relations: dict[str, Relation]
    watermark: Watermark
    tables: dict[str, list[Part]]
    publication: int
    newest: list[str] = []
    turn: int = 0
    # The turns until every slot has the merged parts.
    turns_left: int = SLOTS + 1

    @property
    def part_names(self) -> list[str]:
        return [part.name for parts in self.tables.values() for part in parts]


def folder_of(tenant: str) -> Folder:
    return Folder(settings.analytics_path(tenant).with_suffix(".files"))


def publish(store: Store) -> None:
    """Updates the live catalog, and waits until queries see every run that has ended."""
    update_catalog(store)
    folder_of(store.tenant).wait_until_visible()


def update_catalog(store: Store) -> None:
    """Safe from any thread, and cheap if nothing is new. After a purge it replaces all the files."""
    with _locked(store.tenant) as (catalog, folder):
        try:
            _update(store, catalog, folder, _load(catalog, folder))
        except FileNotFoundError:
            _update(store, catalog, folder, None)  # someone deleted files, so rebuild


def take_turn(tenant: str) -> bool:
    """Merges small parts for the next turn, without the database. Returns whether later turns need it too."""
    with _locked(tenant) as (catalog, folder):
        state = _load(catalog, folder)
        if state is None or not state.turns_left:
            return False
        try:
            _finish_publication(folder, state)
            _take_turn(folder, state)
        except FileNotFoundError:
            folder.state.unlink(missing_ok=True)  # someone deleted files, so have it rebuilt
        return bool(state.turns_left)


@contextmanager
def _locked(tenant: str) -> Iterator[tuple[Path, Folder]]:
    catalog, folder = settings.analytics_path(tenant), folder_of(tenant)
    try:
        folder.root.mkdir(parents=True, exist_ok=True)
        with (folder.root / "lock").open("ab") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)  # keeps out other threads too, as each opens the file
            yield catalog, folder
    except (OSError, duckdb.IOException) as error:
        if is_disk_full(error):
            raise full_disk(str(catalog.parent)) from None
        raise UnavailableError(
            f"{catalog} cannot be brought up to date ({error}); check the space and permissions there"
        ) from None


def _update(store: Store, catalog: Path, folder: Folder, state: _State | None) -> None:
    if state:
        _finish_publication(folder, state)
    # One transaction, so that all tables are read at the same moment.
    with store.reading() as db, transaction(db):
        if state is None or not _extend(db, folder, state):
            state = _rebuild(db, catalog, folder, state)
    _take_turn(folder, state)


def _finish_publication(folder: Folder, state: _State) -> None:
    if folder.last_publication() < state.publication:
        folder.show(state.publication, state.newest)  # a crash came after the commit


def _take_turn(folder: Folder, state: _State) -> None:
    if state.turn != (turn := next_turn()):
        state.turns_left = max(state.turns_left - 1, 0)
        state.tables, state.newest, state.turn = compact(state.tables, folder.parts), [], turn
        _save(folder, state)
        folder.renew_slot(turn, state.part_names)
        folder.delete_unused(state.part_names)


def _extend(db: Connection, folder: Folder, state: _State) -> bool:
    """Publishes the new rows. Returns False if the catalog must be rebuilt instead."""
    now = read_watermark(db, state.watermark)
    if now == state.watermark:
        return True
    if not only_added_rows(db, state.watermark, now):
        return False
    conditions = new_row_conditions(db, state.relations, state.watermark, now)
    state.watermark, state.publication, state.newest = now, state.publication + 1, []
    state.turns_left = SLOTS + 1
    with scratch_folder(db) as scratch:
        for table, condition in conditions.items():
            select = _select(state.relations[table], state.publication, condition)
            part, rows = write_part(db, select, table, scratch, folder.parts)
            if rows:
                state.tables[table].append(part)
                state.newest.append(part.name)
            else:
                (folder.parts / part.name).unlink()
    _save(folder, state)
    folder.show(state.publication, state.newest)
    return True


def _rebuild(db: Connection, catalog: Path, folder: Folder, old: _State | None) -> _State:
    # Without a state, a crash from here on leads to another rebuild.
    folder.state.unlink(missing_ok=True)
    folder.create()
    relations, now = describe(db), read_watermark(db, Watermark())
    state = _State(LAYOUT, str(folder.root), relations, now, {}, folder.last_publication(), turn=next_turn())
    state.turns_left = 0
    with scratch_folder(db) as scratch:
        for table in TABLES:
            # A table without rows has a part too, since a pattern that matches no file is an error.
            select = _select(relations[table], 0, ENDED_RUNS if table == "runs" else "true")
            part, _ = write_part(db, select, table, scratch, folder.parts)
            sync(folder.parts / part.name)
            state.tables[table] = [part]
    folder.renew_all(state.part_names)
    folder.delete_unused(state.part_names)
    # The catalog holds no rows, so a purge or an acceptance leaves it as it is.
    if old is None or old.relations != relations:
        _write_catalog(catalog, folder, relations)
    _save(folder, state)
    return state


def _write_catalog(catalog: Path, folder: Folder, relations: dict[str, Relation]) -> None:
    draft = folder.root / "catalog.draft"
    for leftover in folder.root.glob(f"{draft.name}*"):
        leftover.unlink()
    create_database(draft, relations, lambda table: _view(folder, table))
    replace_durably(draft, catalog)


def _select(table: Relation, publication: int, condition: str) -> str:
    columns = f"{table.column_list}, {publication}::BIGINT AS publication"
    return f"SELECT {columns} FROM {table.name} WHERE {condition}"


def _view(folder: Folder, table: Relation) -> str:
    rows = folder.visible_rows(table)
    if table.name == "runs":
        # A run that failed can end again, and parts are never changed.
        rows += " QUALIFY row_number() OVER (PARTITION BY run_id ORDER BY end_number DESC) = 1"
    elif table.name == "loads":  # a load of spans is published each time that it grows
        rows += " QUALIFY row_number() OVER (PARTITION BY run_id ORDER BY calls DESC) = 1"
    return f"CREATE VIEW {table.name} AS {rows}"


def _load(catalog: Path, folder: Folder) -> _State | None:
    try:
        state = msgspec.json.decode(folder.state.read_bytes(), type=_State)
    except (FileNotFoundError, msgspec.DecodeError):
        return None
    # The views hold absolute paths, so a data folder that has moved needs new ones.
    is_current = (state.layout, state.root) == (LAYOUT, str(folder.root))
    return state if is_current and catalog.exists() and folder.has_all_slots() else None


def _save(folder: Folder, state: _State) -> None:
    draft = folder.root / "state.draft"
    draft.write_bytes(msgspec.json.encode(state))
    replace_durably(draft, folder.state)
