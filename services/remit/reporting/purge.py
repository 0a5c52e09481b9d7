"""Deleting a load, or all that is older than a time.

A purged run keeps its row in `runs`, so that no late message revives it. That row also has the time of the
purge, and the name of a load.
"""

from datetime import UTC, datetime

from remit.reporting.bulk import reevaluation_tables
from remit.reporting.storage import purge_marks, run_table
from remit.reporting.storage.call_tables import sightings_before
from remit.reporting.storage.database import Connection, counter, set_counter, stored_time
from remit_schemas.bulk import Purge, Purged
from remit_schemas.purges import PurgeTime

_TABLES_BY_NUMBER = (
    *run_table.PARTIAL_TABLES,
    "previews",
    "receipts",
    "receipt_details",
    "reevaluations",
    "loads",
    "span_ledger",
    "run_labels",
    "receipt_topics",
)
_OF_LOADS = "run_number IN (SELECT run_number FROM runs WHERE kind = 'load' AND {})"
_TABLES_BY_ID = ("findings", "proofs", "checks", "actions", "effects", "changed_paths", "acceptances")


def delete_rows(db: Connection, what: Purge) -> Purged | None:
    """Returns None if there is no such load."""
    if what.before:
        # A load is purged with its last call, whatever its own date. A queued run has no rows yet.
        runs = (
            "status NOT IN ('queued', 'purged') AND if(kind = 'load' AND status = 'complete', run_number"
            " NOT IN (SELECT DISTINCT run_number FROM stored_calls WHERE last_seen >= $1), created_at < $1)"
        )
        calls = f"last_seen < $1 OR {_OF_LOADS.format(runs)}"
        values: list[object] = [stored_time(what.before)]
    else:
        runs, values = "kind = 'load' AND run_id = $1", [what.load_id]
        calls = _OF_LOADS.format(runs)
    db.execute(
        f"CREATE OR REPLACE TEMP TABLE purged AS SELECT run_id, run_number FROM runs WHERE {runs}", values
    )
    ((run_count,),) = db.execute("SELECT count(*) FROM purged").fetchall()
    if what.load_id and not run_count:
        return None
    now = PurgeTime(datetime.now(UTC))
    _mark_runs(db, calls, values, now)
    call_count = _forget_earlier(db, what.before, now) if what.before else 0
    db.execute(f"SELECT coalesce(sum(occurrences), 0) FROM stored_calls WHERE {calls}", values)
    call_count += db.fetchall()[0][0]
    if call_count:
        for run_id, number in reevaluation_tables.under_way(db).items():
            run_table.discard(db, number)
            run_table.end(db, run_id, "cancelled", "a purge removed calls that it covered; start it again")
    for table in ("changed_calls", "stored_sightings"):
        db.execute(
            f"DELETE FROM {table} WHERE call_id IN (SELECT call_id FROM stored_calls WHERE {calls})", values
        )
    db.execute(
        "DELETE FROM change_kinds k WHERE NOT EXISTS ("
        " FROM (SELECT DISTINCT run_number, kind FROM changed_calls) c"
        " WHERE c.run_number = k.run_number AND c.kind = k.kind)"
    )
    if what.before:
        # A call that was also made later stays, but no older id or session does.
        for table in ("stored_sightings", "span_ledger"):
            db.execute(f"DELETE FROM {table} WHERE called_at < $1", values)
    db.execute(f"DELETE FROM stored_calls WHERE {calls}", values)
    for key, tables in (("run_number", _TABLES_BY_NUMBER), ("run_id", _TABLES_BY_ID)):
        for table in tables:
            db.execute(f"DELETE FROM {table} WHERE {key} IN (SELECT {key} FROM purged)")
    purge_marks.mark_scenarios(db, now)
    # A re-evaluation goes on if no call was removed, and it also needs definitions that no call has.
    if not reevaluation_tables.under_way(db):
        db.execute(
            "DELETE FROM tool_definitions WHERE definition_id NOT IN (SELECT definition_id FROM stored_calls)"
        )
    db.execute(
        "UPDATE runs SET status = 'purged', reason = 'it was purged', problems = NULL, ended_at = ?,"
        " end_number = nextval('end_numbers') WHERE run_id IN (SELECT run_id FROM purged)",
        [stored_time(now.at)],
    )
    set_counter(db, "purges", counter(db, "purges") + 1)
    return Purged(call_count, run_count)


def _mark_runs(db: Connection, calls: str, values: list[object], now: PurgeTime) -> None:
    """Dates the runs that go, and the loads and re-evaluations that lose calls. Call it before deleting."""
    doomed = f"FROM stored_calls WHERE {calls}"
    touched = (
        f"SELECT run_number FROM purged UNION SELECT run_number FROM loads SEMI JOIN ({doomed})"
        " USING (run_number) UNION SELECT run_number FROM decision_changes"
        f" WHERE call_id IN (SELECT call_id {doomed})"
    )
    purge_marks.mark_runs(db, f"status <> 'purged' AND run_number IN ({touched})", values, now)
    db.execute(
        "UPDATE runs SET purged_name = loads.name FROM loads"
        " WHERE loads.run_number = runs.run_number AND runs.run_number IN (SELECT run_number FROM purged)"
    )


def _forget_earlier(db: Connection, before: datetime, now: PurgeTime) -> int:
    """Takes the earlier occurrences off the calls that were also made later, and returns their number."""
    db.execute(f"CREATE OR REPLACE TEMP TABLE forgotten AS FROM {sightings_before(before)}")
    db.execute(
        "UPDATE stored_calls SET occurrences = occurrences - earlier,"
        " first_seen = least(last_seen, next_seen) FROM forgotten LEFT JOIN ("
        " SELECT call_id, min(called_at) AS next_seen FROM stored_sightings WHERE called_at >= ? GROUP BY 1"
        ") USING (call_id) WHERE stored_calls.call_id = forgotten.call_id",
        [stored_time(before)],
    )
    thinned = "SELECT run_number FROM stored_calls SEMI JOIN forgotten USING (call_id)"
    purge_marks.mark_runs(db, f"kind = 'load' AND run_number IN ({thinned})", [], now)
    return int(db.execute("SELECT coalesce(sum(earlier), 0) FROM forgotten").fetchall()[0][0])
