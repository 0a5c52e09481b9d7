"""Opening and migrating a tenant's DuckDB file, and the helpers that all its tables use."""

import errno
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from importlib.resources import files
from pathlib import Path
from typing import Any, TypeVar

import duckdb
import msgspec

from remit import settings
from remit.disk import full_disk, is_disk_full
from remit.errors import UnavailableError
from remit_schemas import limits

Connection = duckdb.DuckDBPyConnection
Document = TypeVar("Document")

_CONFIG: dict[str, Any] = {
    # DuckDB 1.x cannot read the default file format of 2.0.
    "storage_compatibility_version": "v1.0.0",
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    # Each database would start four of these for each of the host's cores, to read ahead from remote files.
    "async_threads": 0,
    # Above 64 cores, every database would pin its threads to the same first few.
    "pin_threads": "off",
}
# The folders beside the file: one for files that Remit has DuckDB write, one for DuckDB's temporary data.
SCRATCH_SUFFIX, SPILL_SUFFIX = ".scratch", ".spill"

_HEADER_BYTES = 3 * 4096

# The tables that hold a whole JSON document in each row, and the column that holds it.
DOCUMENT_COLUMNS = {
    "previews": "report",
    "receipts": "receipt",
    "receipt_details": "details",
    "reevaluations": "report",
}
# A call can be as large as a document.
_CALL_COLUMNS = (("stored_scenarios", "tool_args"), ("stored_scenarios", "context"))
# DuckDB reads 2,048 rows of a row group at once, and a checkpoint that runs out of memory is fatal. So row
# groups must stay small where documents are large. They are sized for the least memory and not for the
# setting, so that a file which was written with more still opens with less.
ROW_GROUP_BYTES = limits.DATABASE_MEMORY_BYTES // 8
_LARGE_DOCUMENT_BYTES = ROW_GROUP_BYTES // 2048
# The rows that DuckDB merges into one row group.
_ROW_GROUP_ROWS = 122_880
# A re-evaluation's chunk is a range of call ids. A large call takes up one more id for each `BYTES_PER_ID`,
# so that every chunk fits in a message.
BYTES_PER_ID = limits.INLINE_MESSAGE_BYTES * 3 // 4 // limits.CALLS_PER_CHUNK


class DatabaseBusyError(UnavailableError):
    """Another process has the file open."""


def migrations() -> list[str]:
    """The SQL scripts, in order. A script that has been released is never edited."""
    scripts = files("remit.reporting").joinpath("migrations").iterdir()
    return [script.read_text("utf-8") for script in sorted(scripts, key=lambda script: script.name)]


def connect(path: Path | str = ":memory:", **config: Any) -> Connection:
    """The only way to DuckDB, whose defaults take every core and most of the memory for each database."""
    sized: dict[str, Any] = {"threads": 1, "memory_limit": f"{settings.database_memory()}B"}
    return duckdb.connect(path, config=_CONFIG | sized | config)


def open_database(path: Path) -> Connection:
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        db = connect(path, threads=settings.database_threads())
    except (OSError, duckdb.IOException) as error:
        if is_disk_full(error):
            if path.exists() and path.stat().st_size < _HEADER_BYTES:
                path.unlink()  # or DuckDB would refuse the new file for ever, as not valid
            raise full_disk(str(path.parent)) from None
        if isinstance(error, duckdb.IOException) and _is_locked(path):
            raise DatabaseBusyError(
                f"{path} is open in another process; close it there and try again"
            ) from None
        raise UnavailableError(f"{path} cannot be opened ({error}); check REMIT_HOME") from None
    try:
        _lock_down(db, path)
        _migrate(db, path)
        _keep_row_groups_small(db)
        _keep_calls_apart(db)
    except BaseException:
        db.close()
        raise
    return db


def _is_locked(path: Path) -> bool:
    """Whether another process's lock is why the file did not open.

    `duckdb.connect` gives only a message, so this tries again with ATTACH, which can give the error number.
    """
    with connect(errors_as_json=True) as db:
        try:
            db.execute(f"ATTACH {literal(path)} AS probe")
        except duckdb.Error as error:
            _, _, details = str(error).partition(": ")
            return bool(msgspec.json.decode(details).get("errno") == str(errno.EAGAIN))
    return True  # the other process has just closed it


def _lock_down(db: Connection, path: Path) -> None:
    """Analysts' SQL runs in this database, so it may change no setting and reach no file but its own.

    DuckDB always allows the database's own files. `queries.sql` keeps queries away from those.
    """
    if db.execute("SELECT current_setting('lock_configuration')").fetchall() == [(True,)]:
        return  # this process has the file open already
    scratch, spill = (f"{path.absolute()}{suffix}" for suffix in (SCRATCH_SUFFIX, SPILL_SUFFIX))
    for folder in (scratch, spill):
        shutil.rmtree(folder, ignore_errors=True)  # a crash may have left files there
    db.execute(
        f"SET temp_directory = {literal(spill)};"
        f"SET allowed_directories = [{literal(scratch)}];"
        "SET allowed_configs = ['max_vacuum_tasks'];"
        "SET enable_external_access = false;"
        "SET lock_configuration = true"
    )


def merges_row_groups(db: Connection) -> bool:
    return bool(db.execute("SELECT current_setting('max_vacuum_tasks')").fetchall()[0][0])


def _keep_row_groups_small(db: Connection) -> None:
    """Stops checkpoints from merging row groups, once the file is large and holds a large document.

    Merging stays on until then, because without it each checkpoint wastes a megabyte or two of disk.
    """
    ((size,),) = db.execute(
        "SELECT used_blocks * block_size FROM pragma_database_size() WHERE database_name = current_database()"
    ).fetchall()
    if size < 2 * ROW_GROUP_BYTES or not merges_row_groups(db):
        return
    if any(_holds_large_text(db, *column) for column in (*DOCUMENT_COLUMNS.items(), *_CALL_COLUMNS)):
        db.execute("SET max_vacuum_tasks = 0")


def _holds_large_text(db: Connection, table: str, column: str) -> bool:
    try:
        found = db.execute(f"SELECT stats({column}) FROM {table} LIMIT 1").fetchall()
    except duckdb.OutOfMemoryException:  # An earlier version put them all in one row group.
        return True
    return any(stats.get("max_string_length", 0) > _LARGE_DOCUMENT_BYTES for (stats,) in found)


def has_large_calls(db: Connection, first_id: int = 0) -> bool:
    """Whether a full row group of calls would be too large for a checkpoint or a copy.

    Their ids tell their size, so no argument is read. A gap that a purge left counts too, which is safe.
    """
    ((spare_ids,),) = db.execute(
        "SELECT coalesce(max(spare), 0) FROM (SELECT max(call_id) - min(call_id) - count(*) AS spare"
        f" FROM stored_calls WHERE call_id >= {first_id} GROUP BY rowid // {_ROW_GROUP_ROWS})"
    ).fetchall()
    return bool(spare_ids * BYTES_PER_ID > ROW_GROUP_BYTES)


def _keep_calls_apart(db: Connection, first_id: int = 0) -> None:
    if merges_row_groups(db) and has_large_calls(db, first_id):
        db.execute("SET max_vacuum_tasks = 0")


def take_call_ids(db: Connection, first: int, end: int) -> None:
    """Notes that new calls have used the ids before `end`. Now and then, it looks at the newest's size."""
    set_counter(db, "next_call_id", end)
    ids_per_group = ROW_GROUP_BYTES // BYTES_PER_ID
    if 2 * first // ids_per_group != 2 * end // ids_per_group:
        _keep_calls_apart(db, first - _ROW_GROUP_ROWS - 2 * ids_per_group)


def _migrate(db: Connection, path: Path) -> None:
    scripts = migrations()
    db.execute("CREATE TABLE IF NOT EXISTS migrations (version INTEGER PRIMARY KEY, applied_at TIMESTAMP)")
    ((version,),) = db.execute("SELECT coalesce(max(version), 0) FROM migrations").fetchall()
    if version > len(scripts):
        raise UnavailableError(
            f"{path} was written by a newer Remit (version {version} of its tables); upgrade"
        )
    for number, script in enumerate(scripts[version:], version + 1):
        with transaction(db):
            db.execute(script)
            db.execute("INSERT INTO migrations VALUES (?, ?)", [number, stored_time(datetime.now(UTC))])


@contextmanager
def transaction(db: Connection) -> Iterator[None]:
    db.begin()
    try:
        yield
    except BaseException:
        db.rollback()
        raise
    db.commit()


def prepare_for(db: Connection, texts: Iterable[str]) -> None:
    """Call it before appending texts that may be large."""
    if max(map(len, texts), default=0) > _LARGE_DOCUMENT_BYTES:
        _keep_row_groups_small(db)


def append(db: Connection, table: str, rows: Iterable[Sequence[Any]]) -> None:
    if table in DOCUMENT_COLUMNS:
        rows = list(rows)
        prepare_for(db, (cell for row in rows for cell in row if isinstance(cell, str)))
    appender = db.appender(table)
    appender.append_rows(rows)
    appender.flush()  # without it, the rows are silently dropped


def load_document(db: Connection, table: str, run_number: int, kind: type[Document]) -> Document:
    select = f"SELECT {DOCUMENT_COLUMNS[table]} FROM {table} WHERE run_number = ?"
    ((text,),) = db.execute(select, [run_number]).fetchall()
    return msgspec.json.decode(text, type=kind)


def counter(db: Connection, name: str) -> int:
    return int(db.execute("SELECT value FROM counters WHERE name = ?", [name]).fetchall()[0][0])


def set_counter(db: Connection, name: str, value: int) -> None:
    db.execute("UPDATE counters SET value = ? WHERE name = ?", [value, name])


def literal(text: str | Path) -> str:
    """Quotes a string for a statement that takes no parameters."""
    return "'" + str(text).replace("'", "''") + "'"


def time_literal(moment: datetime) -> str:
    return f"TIMESTAMP '{stored_time(moment).isoformat(' ')}'"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def among(column: str, numbers: Iterable[int]) -> str:
    """An IN condition. Literals, unlike a bound list, let DuckDB skip the row groups that hold no match."""
    listed = ", ".join(str(int(number)) for number in numbers)
    return f"({column} IN ({listed}))" if listed else f"({column} IS NULL)"


def json_cell(value: Any) -> str:
    return msgspec.json.encode(value).decode()


def stored_time(moment: datetime) -> datetime:
    """Times are stored as UTC without a zone, which every client reads without an extension."""
    return moment.astimezone(UTC).replace(tzinfo=None)
