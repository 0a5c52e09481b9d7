import itertools
import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import duckdb
import pytest

from remit import settings
from remit.errors import UnavailableError
from remit.reporting.analytics import folder
from remit.reporting.analytics.publisher import folder_of, publish, take_turn, update_catalog
from remit.reporting.store import Store
from remit_schemas.bulk import Purge
from remit_schemas.messages import RunEnded
from remit_schemas.queries import PurgeQuery
from tests.reporting.analytics.analyst import shapes, watching
from tests.reporting.analytics.samples import (
    TENANT,
    add_every_kind,
    add_preview,
    contents,
    load_messages,
    open_catalog,
    preview_messages,
    record,
    stored,
)


@pytest.fixture
def no_delay(monkeypatch):
    """Shows a publication at once, which is safe while no query runs beside the publisher."""
    monkeypatch.setattr(folder, "_MARK_AHEAD_MILLISECONDS", 0)


def files(pattern="*"):
    return {path for path in folder_of(TENANT).root.rglob(pattern) if path.is_file()}


def parts_in_slot(turn):
    return list(folder_of(TENANT).root.glob(f"slot-{turn % folder.SLOTS}/previews/*"))


def test_an_open_connection_gets_every_kind_of_run_once(store):
    publish(store)
    with open_catalog() as db:
        assert not any(contents(db).values())
        add_every_kind(store)
        with ThreadPoolExecutor(3) as pool:
            list(pool.map(lambda _: publish(store), range(3)))
        assert all(stored(store).values())
        assert contents(db) == stored(store)


def test_a_run_shows_only_once_it_has_ended_and_then_with_its_latest_end(store, no_delay):
    preview, load, given_up = preview_messages(), load_messages(), load_messages()
    publish(store)
    for message in (preview[-1], load[0]):
        store.record(message)
    store.record(RunEnded(preview[0].run, "failed", "out of memory"))
    publish(store)
    with open_catalog() as db:
        assert [table for table, rows in contents(db).items() if rows] == ["runs", "tool_definitions"]
        assert db.execute("SELECT status FROM runs").fetchall() == [("failed",)]
        record(store, preview)
        store.gather_scenarios()
        store.record(given_up[0])
        update_catalog(store)
        store.record(RunEnded(given_up[0].run, "cancelled", "it was cancelled"))
        update_catalog(store)
        record(store, load)
        publish(store)
        assert contents(db) == stored(store)


def test_an_idle_catalog_is_merged_without_its_database_and_then_needs_no_turns(store, no_delay, monkeypatch):
    start = folder.next_turn() * folder.TURN_MILLISECONDS
    monkeypatch.setattr(folder, "_now", lambda: start)
    update_catalog(store)
    assert not take_turn(TENANT)
    for _ in range(2):
        add_preview(store)
        update_catalog(store)
    store.close()
    for turns in range(1, 2 * folder.SLOTS):
        monkeypatch.setattr(folder, "_now", lambda turns=turns: start + turns * folder.TURN_MILLISECONDS)
        if not take_turn(TENANT):
            break
    assert turns == folder.SLOTS + 1
    assert {len(list(slot.glob("runs/*"))) for slot in folder_of(TENANT).root.glob("slot-*")} == {1}


def test_a_transaction_keeps_its_runs(store):
    add_preview(store)
    publish(store)
    with open_catalog() as db:
        db.begin()
        before = contents(db)
        add_preview(store)
        publish(store)
        assert contents(db) == before
        db.commit()
        assert contents(db) == stored(store) != before


@pytest.mark.slow
def test_compaction_is_invisible_to_a_reader_in_another_process(store, monkeypatch):
    monkeypatch.setattr(folder, "TURN_MILLISECONDS", 400)
    add_preview(store)
    publish(store)
    count, listed = 1, set()
    with watching(settings.analytics_path(TENANT)) as seen:
        # Go on until compaction has deleted a part that the reader's queries have listed.
        while all(part.exists() for part in listed):
            listed.update(parts_in_slot(folder.next_turn() - 1))
            add_preview(store)
            update_catalog(store)
            count += 1
        publish(store)
    assert (seen[0], seen[-1]) == (1, count)
    assert len(list((folder_of(TENANT).parts / "previews").iterdir())) < count


def test_a_slot_keeps_its_parts_until_just_before_its_next_turn(store, monkeypatch):
    turn = folder.next_turn() - 1

    def update_in_turn(later):
        monkeypatch.setattr(folder, "_now", lambda: (turn + later) * folder.TURN_MILLISECONDS)
        update_catalog(store)

    for _ in range(3):
        add_preview(store)
        update_in_turn(0)
    listed, lasted = parts_in_slot(turn), []
    for later in range(1, folder.SLOTS + 1):
        update_in_turn(later)
        lasted.append(all(part.exists() for part in listed))
    assert lasted == [True] * (folder.SLOTS - 2) + [False] * 2
    assert not {part.name for part in listed} & {path.name for path in files("*.parquet")}


class Killed(BaseException):
    pass


def survives(step, action):
    """Runs the action as if the process died just before its `step`th change to a folder."""
    steps = itertools.count()

    def or_die(change):
        def call(*arguments, **options):
            if next(steps) >= step:
                raise Killed
            return change(*arguments, **options)

        return call

    with pytest.MonkeyPatch.context() as patch:
        for name in ("link", "symlink", "rename", "replace", "unlink", "utime"):
            patch.setattr(os, name, or_die(getattr(os, name)))
        try:
            action()
        except Killed:
            return False
    return True


@pytest.mark.parametrize(("rebuilds", "stride"), [(False, 13), (True, 47)])
def test_a_crash_at_any_step_shows_no_partial_run_and_is_repaired(store, no_delay, rebuilds, stride):
    add_preview(store)
    publish(store)
    with open_catalog() as db:
        ((whole, _),) = shapes(db)
        for count, step in enumerate(itertools.count(2, stride), 2):
            add_preview(store)
            if rebuilds:
                settings.analytics_path(TENANT).unlink()
            has_survived = survives(step, lambda: update_catalog(store))
            assert shapes(db) in ([(whole, count - 1)], [(whole, count)])
            publish(store)
            assert shapes(db) == [(whole, count)]
            if has_survived:
                break
    assert count > 5


def test_after_a_purge_no_file_holds_the_rows(store, no_delay):
    def holders():
        with duckdb.connect() as db:
            found = []
            for part in {path.name: path for path in files("calls/*.parquet")}.values():
                copy = shutil.copy(part, part.name)
                found += db.execute("FROM read_parquet(?) WHERE tool_args LIKE '%Ada L%'", [copy]).fetchall()
            return found

    add_every_kind(store)
    publish(store)
    load_id = record(store, load_messages("Ada Lovelace"))
    publish(store)
    with open_catalog() as db:
        assert holders()
        old_parts = {path.name for path in files("*.parquet")}
        store.answer(PurgeQuery(Purge(load_id)))
        publish(store)
        assert not holders()
        assert not old_parts & {path.name for path in files("*.parquet")}
        assert contents(db) == stored(store)


def test_a_moved_home_deleted_files_or_another_database_cause_a_rebuild(
    store, no_delay, monkeypatch, tmp_path
):
    def check(source):
        publish(source)
        with open_catalog() as db:
            assert contents(db) == stored(source)

    add_preview(store)
    publish(store)
    moved = tmp_path / "moved"
    shutil.copytree(settings.home() / "analytics", moved / "analytics")
    shutil.rmtree(settings.home() / "analytics")
    monkeypatch.setenv("REMIT_HOME", str(moved))
    check(store)
    shutil.rmtree(folder_of(TENANT).parts)
    add_preview(store)
    check(store)
    with Store(tmp_path / "restored.duckdb", TENANT) as restored:
        for _ in range(3):
            add_preview(restored)
        check(restored)


def test_a_folder_that_cannot_be_written_is_named(store):
    (settings.home() / "analytics").write_text("in the way")
    with pytest.raises(UnavailableError, match=r"acme\.duckdb cannot be brought up to date .* permissions"):
        publish(store)
