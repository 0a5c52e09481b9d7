"""Exporting a tenant's results as one portable DuckDB file."""

from datetime import datetime
from typing import BinaryIO

import duckdb

from remit.errors import UnavailableError
from remit.reporting.analytics import schema
from remit.reporting.analytics.schema import ENDED_RUNS, RUN_TABLES, TABLES, Relation
from remit.reporting.storage.database import (
    DOCUMENT_COLUMNS,
    Connection,
    counter,
    has_large_calls,
    identifier,
    time_literal,
    transaction,
)
from remit.reporting.storage.files import attached, copy_documents, scratch_folder
from remit.reporting.storage.readers import Read
from remit.reporting.store import Store


def open_export(store: Store, since: datetime | None, read: Read | None = None) -> BinaryIO:
    """Returns an open file that is already unlinked, so that no copy outlasts a crash or a purge."""
    try:
        with store.reading(read) as db, scratch_folder(db) as folder:
            path = folder / "export.duckdb"
            schema.create_database(path, schema.describe(db), _create_table)
            with attached(db, path, small_row_groups=has_large_calls(db)) as export:
                _copy_rows(db, export, _conditions(since))
            return path.open("rb")
    except duckdb.OutOfMemoryException as error:
        # The other lines advise settings that are locked here. DuckDB also raises this if it cannot spill.
        cause = str(error).partition("\n")[0]
        advice = "raise REMIT_DATABASE_MEMORY, free space in the data folder"
    except (OSError, duckdb.IOException) as error:
        cause, advice = str(error), "free space in the data folder"
    raise UnavailableError(f"the export cannot be made ({cause}); {advice}, or pass `--since`")


def _copy_rows(db: Connection, export: str, conditions: dict[str, str]) -> None:
    with transaction(db):
        purges = counter(db, "purges")
        for table in conditions.keys() - DOCUMENT_COLUMNS:
            db.execute(f"INSERT INTO {export}.{table} FROM {table} WHERE {conditions[table]}")
    # Documents may need several transactions. Only a purge can change a complete run's rows meanwhile.
    exported = f"run_number IN (SELECT run_number FROM {export}.runs WHERE status = 'complete')"
    for table in conditions.keys() & DOCUMENT_COLUMNS:
        copy_documents(db, table, export, exported)
    if counter(db, "purges") != purges:
        raise UnavailableError("a purge ran while the export was made; start it again")


def _create_table(table: Relation) -> str:
    columns = ", ".join(f"{identifier(column.name)} {column.type}" for column in table.columns)
    return f"CREATE TABLE {table.name} ({columns})"


def _conditions(since: datetime | None) -> dict[str, str]:
    """For each table, the SQL condition that selects whole runs and every row that they refer to."""
    if since is None:
        return dict.fromkeys(TABLES, "true") | {"runs": ENDED_RUNS}
    moment = time_literal(since)
    runs = f"{ENDED_RUNS} AND created_at >= {moment}"
    of_runs = f"run_id IN (SELECT run_id FROM runs WHERE {runs})"
    calls = (
        f"last_seen >= {moment} OR run_number IN (SELECT run_number FROM runs WHERE {runs})"
        f" OR call_id IN (SELECT call_id FROM decision_changes WHERE {of_runs})"
    )
    definitions = f"definition_id IN (SELECT definition_id FROM calls WHERE {calls})"
    sightings = f"call_id IN (SELECT call_id FROM calls WHERE {calls})"
    others = {"runs": runs, "calls": calls, "sightings": sightings, "tool_definitions": definitions}
    return dict.fromkeys(RUN_TABLES, of_runs) | others | {"pack_events": f"happened_at >= {moment}"}
