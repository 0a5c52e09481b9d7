import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from subprocess import PIPE

import duckdb
import pytest
from msgspec import Raw

from remit import machine, settings
from remit.errors import UnavailableError
from remit.reporting.storage import database, files
from remit.reporting.storage.database import DatabaseBusyError, literal, open_database
from remit.reporting.storage.files import rewrite_file
from remit.reporting.store import Store
from remit.runtime.jobs import new_run
from remit_schemas import limits
from remit_schemas.bulk import LoadPart, RecordedCall
from remit_schemas.messages import CallsRecorded
from tests.reporting.analytics.samples import TENANT, add_receipt, exported
from tests.support import manifest, write

ADD_RUN = "INSERT INTO runs (run_id, kind, status, created_at) VALUES (?, 'load', 'complete', now())"


@pytest.mark.parametrize(
    "sql",
    [
        "FROM read_text({other})",
        "FROM read_text({own} || '.scratch/../../other/notes.csv')",
        "COPY runs TO {other}",
        "SET enable_external_access = true",
        "SET memory_limit = '9GB'",
    ],
)
def test_the_database_reaches_no_other_file_and_changes_no_setting(store, sql):
    other = write(settings.database_path("other").with_name("notes.csv"), "a\n1\n")
    with store.reading() as db, pytest.raises(duckdb.Error, match=r"Permission|locked"):
        db.execute(sql.format(other=literal(other), own=literal(settings.database_path(TENANT)))).fetchall()


@pytest.mark.skipif(sys.platform != "linux", reason="it counts threads in /proc")
@pytest.mark.parametrize(("memory", "expected"), [("", ("256.0 MiB", 1)), ("1GiB", ("1.0 GiB", 4))])
def test_a_database_starts_only_the_threads_that_its_memory_carries(
    empty_database, monkeypatch, memory, expected
):
    monkeypatch.setattr(machine, "cores", lambda: 256)
    monkeypatch.setenv("REMIT_DATABASE_MEMORY", memory)
    before = set(Path("/proc/self/task").iterdir())
    with closing(open_database(Path(shutil.copy(empty_database, "remit.duckdb")))) as db, database.connect():
        found = db.execute("SELECT current_setting('memory_limit'), current_setting('threads')").fetchall()
        assert found == [expected]
        assert len(set(Path("/proc/self/task").iterdir()) - before) == expected[1] - 1  # the caller is one


@pytest.mark.slow
def test_a_database_is_busy_only_while_another_process_holds_it(empty_database, tmp_path):
    path = Path(shutil.copy(empty_database, tmp_path / "it's: held.duckdb"))
    hold = "import duckdb, sys; db = duckdb.connect(sys.argv[1], read_only=True); print(flush=True); input()"
    with subprocess.Popen([sys.executable, "-c", hold, path], stdin=PIPE, stdout=PIPE) as holder:
        holder.stdout.readline()
        with pytest.raises(DatabaseBusyError, match="open in another process"):
            open_database(path)
        holder.communicate(b"\n")
    open_database(path).close()


@pytest.mark.parametrize("make", [Path.mkdir, lambda path: path.write_text("not a database" * 1000)])
def test_a_file_that_cannot_be_opened_is_not_called_busy(tmp_path, make):
    make(path := tmp_path / "lock.duckdb")
    with pytest.raises(UnavailableError, match="cannot be opened"):
        open_database(path)


def test_rewriting_takes_deleted_rows_off_the_disk_and_keeps_all_else(tmp_path):
    path = tmp_path / "it's" / "remit.duckdb"
    db = open_database(path)
    for name in ("kept", "erased-once-checkpointed"):
        db.execute(ADD_RUN, [name])
    db.execute("CHECKPOINT")
    db.execute(ADD_RUN, ["erased-from-the-log"])
    db.execute("DELETE FROM runs WHERE run_id LIKE 'erased%'")
    with closing(rewrite_file(db, path)) as db:
        db.execute(ADD_RUN, ["later"])
        assert db.execute("SELECT run_id, run_number FROM runs").fetchall() == [("kept", 1), ("later", 4)]
        assert db.execute("SELECT current_setting('memory_limit')").fetchall() == [("256.0 MiB",)]
    assert not any(b"erased" in file.read_bytes() for file in path.parent.rglob("*") if file.is_file())


def test_a_rewrite_that_fails_leaves_the_old_file_in_use(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "replace_durably", lambda *_: (tmp_path / "missing").stat())
    with closing(open_database(tmp_path / "remit.duckdb")) as db:
        with pytest.raises(FileNotFoundError):
            rewrite_file(db, tmp_path / "remit.duckdb")
        assert db.execute(ADD_RUN, ["later"]).fetchall() == [(1,)]
    assert not list(tmp_path.glob("*.scratch/*"))


def test_more_large_documents_than_fit_in_memory_are_stored_rewritten_and_exported(store, monkeypatch):
    """The limits are a quarter of the real ones, to keep the test quick."""
    monkeypatch.setattr(limits, "DATABASE_MEMORY_BYTES", limits.DATABASE_MEMORY_BYTES // 4)
    monkeypatch.setattr(database, "ROW_GROUP_BYTES", database.ROW_GROUP_BYTES // 4)
    add_receipt(store)
    with store.reading() as db:
        ((_, _, *cells, _),) = db.execute("FROM receipts").fetchall()
    path = Path("large.duckdb")
    db = open_database(path)
    for number in range(1, 161):
        db.execute(ADD_RUN, [str(number)])
        database.append(db, "receipts", [(str(number), number, *cells, f'"{f"{number:04}" * 125_000}"')])
        if number % 8 == 0:
            db.execute("CHECKPOINT")
    rewrite_file(db, path).close()
    with Store(path) as large, exported(large) as export:
        assert export.execute("SELECT count(DISTINCT receipt[:5]) FROM receipts").fetchall() == [(160,)]


def test_large_calls_stay_in_small_row_groups_whatever_the_memory(empty_database, monkeypatch):
    """A full row group of them would not fit in the least memory. The limit is lowered to keep this quick."""
    monkeypatch.setattr(database, "ROW_GROUP_BYTES", limits.MIB)
    monkeypatch.setenv("REMIT_DATABASE_MEMORY", "2GiB")
    path, run = Path(shutil.copy(empty_database, "large.duckdb")), new_run("load", TENANT)

    def largest_group(db, table):
        rows = f"SELECT sum(count) FROM pragma_storage_info('{table}') WHERE column_path = '[0]'"
        return max(count for (count,) in db.execute(f"{rows} GROUP BY row_group_id").fetchall())

    for indexes in (range(3), range(3, 5)):
        with Store(path) as store, store.reading() as db:
            for index in indexes:
                texts = (b'{"text":"%01000d"}' % (1000 * index + number) for number in range(1000))
                calls = [RecordedCall("send", Raw(text), None, Raw(b"{}"), 1) for text in texts]
                store.record(CallsRecorded(run, LoadPart("calls", "acme/shop", index, 5, manifest(), calls)))
                db.execute("CHECKPOINT")
            assert largest_group(db, "stored_calls") <= 2000
    with closing(rewrite_file(open_database(path), path)) as db:
        assert largest_group(db, "stored_calls") <= 2000
    with Store(path) as store, exported(store) as export:
        assert largest_group(export, "calls") <= 2048
        assert export.execute("SELECT count(DISTINCT tool_args) FROM calls").fetchall() == [(5000,)]
