"""Copying a tenant's database to another file, and replacing files so that a crash leaves them whole."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from remit.reporting.storage import database
from remit.reporting.storage.database import DOCUMENT_COLUMNS, Connection, identifier, literal


def copy_documents(db: Connection, table: str, target: str, condition: str = "true") -> None:
    """Copies rows of a table of documents to an attached database. Call it outside a transaction."""
    copy = f"INSERT INTO {target}.{table} FROM {table} WHERE ({condition})"
    if database.merges_row_groups(db):
        db.execute(copy)
        return
    # Batches are sized without the condition, whose join would hold too many documents in memory.
    batch_bytes = database.ROW_GROUP_BYTES // 2
    batches = db.execute(
        "SELECT min(run_number), max(run_number) FROM ("
        f" SELECT run_number, sum(size) OVER (ORDER BY run_number) // {batch_bytes} AS batch"
        f" FROM (SELECT run_number, strlen({DOCUMENT_COLUMNS[table]}) AS size FROM {table})"
        ") GROUP BY batch ORDER BY batch"
    ).fetchall()
    for first, last in batches:
        db.execute(f"{copy} AND run_number BETWEEN {first} AND {last}")
        with db.cursor() as own:  # A checkpoint that fails is fatal, so it must not be interrupted.
            own.execute(f"CHECKPOINT {target}")


def _copy_large_calls(db: Connection, target: str) -> None:
    """A checkpoint ends a row group, so that none grows too large."""
    ids = database.ROW_GROUP_BYTES // 2 // database.BYTES_PER_ID
    batches = f"SELECT min(call_id), max(call_id) FROM stored_calls GROUP BY call_id // {ids} ORDER BY 1"
    for first, last in db.execute(batches).fetchall():
        calls = f"FROM stored_calls WHERE call_id BETWEEN {first} AND {last}"
        db.execute(f"INSERT INTO {target}.stored_calls {calls}; CHECKPOINT {target}")


@contextmanager
def scratch_folder(db: Connection) -> Iterator[Path]:
    """A temporary folder in the one location where the locked-down database may write files."""
    ((spill,),) = db.execute("SELECT current_setting('temp_directory')").fetchall()
    folder = Path(spill.removesuffix(database.SPILL_SUFFIX) + database.SCRATCH_SUFFIX, uuid.uuid4().hex)
    folder.mkdir(parents=True)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def attached(db: Connection, path: Path, *, small_row_groups: bool = False) -> Iterator[str]:
    """Attaches a database in a scratch folder, and yields its name."""
    name = f"scratch_{uuid.uuid4().hex}"
    options = "STORAGE_VERSION 'v1.0.0'" + (", ROW_GROUP_SIZE 2048" if small_row_groups else "")
    with db.cursor() as own:  # Stopping a read interrupts `db`, which must not leave the file attached.
        own.execute(f"ATTACH {literal(path)} AS {name} ({options})")
        try:
            yield name
            own.execute(f"CHECKPOINT {name}")  # DETACH does it too, but is silent about a full disk
        finally:
            own.execute(f"DETACH {name}")


def rewrite_file(db: Connection, path: Path) -> Connection:
    """Replaces the file by a copy, since deleted rows stay on disk until their blocks are used again.

    All other cursors must be closed. `db` is closed once the copy is in place, and stays usable if
    copying fails. A crash leaves the old file or the new one, either of them whole.
    """
    ((current,),) = db.execute("SELECT current_database()").fetchall()
    with scratch_folder(db) as folder:
        copy = folder / "copy.duckdb"
        with attached(db, copy) as name:
            db.execute(f"COPY FROM DATABASE {identifier(current)} TO {name} (SCHEMA)")
            tables = "SELECT table_name FROM duckdb_tables() WHERE database_name = ?"
            for (table,) in db.execute(tables, [name]).fetchall():
                if table in DOCUMENT_COLUMNS:
                    copy_documents(db, table, name)
                elif table == "stored_calls" and database.has_large_calls(db):
                    db.execute("SET max_vacuum_tasks = 0")
                    _copy_large_calls(db, name)
                else:
                    db.execute(f"INSERT INTO {name}.{table} FROM {table}")
        # The old file's write-ahead log must be empty, or it would be replayed onto the new file.
        db.execute("FORCE CHECKPOINT")
        shutil.copymode(path, copy)
        replace_durably(copy, path)
    db.close()
    return database.open_database(path)


def sync(path: Path) -> None:
    """Never sync a database that this process has open: closing any descriptor of it drops DuckDB's lock."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def replace_durably(source: Path, target: Path) -> None:
    sync(source)
    source.replace(target)
    sync(target.parent)
