"""The table of runs, and the ledger of the batches that each has stored."""

from collections.abc import Sized
from datetime import UTC, datetime
from typing import NamedTuple

import msgspec
from msgspec import UNSET, UnsetType
from msgspec.structs import astuple

from remit.reporting.storage.database import Connection, append, json_cell, stored_time
from remit_schemas.bulk import Progress
from remit_schemas.problems import Problem
from remit_schemas.purges import PurgeTime
from remit_schemas.runs import Run, RunKind, RunLabels, RunState, RunStatus

# The tables that hold rows of a run before it is complete.
PARTIAL_TABLES = (
    *("pending_plans", "pending_proofs", "pending_causes", "batch_ledger"),
    *("stored_scenarios", "stored_decisions", "change_kinds", "changed_calls"),
    *("stored_sightings", "covered_calls", "load_activity"),
)


class RunRow(NamedTuple):
    number: int
    kind: RunKind
    status: RunStatus
    created_at: datetime
    ended_at: datetime | None


def find_or_start(db: Connection, run: Run, status: RunStatus = "running") -> RunRow:
    return find_or_start_all(db, [run], status)[run.id]


def find_or_start_all(db: Connection, runs: list[Run], status: RunStatus = "running") -> dict[str, RunRow]:
    """The runs' ids must differ."""
    columns = "run_id, run_number, kind, status, created_at, ended_at"
    select = f"SELECT {columns} FROM runs WHERE run_id IN ({_marks('?', runs)})"
    rows = db.execute(select, [run.id for run in runs]).fetchall()
    known = {run_id for run_id, *_ in rows}
    if new := [run for run in runs if run.id not in known]:
        start = f"INSERT INTO runs (run_id, kind, status, created_at) VALUES {_marks('(?, ?, ?, ?)', new)}"
        values = [value for run in new for value in (run.id, run.kind, status, stored_time(run.created_at))]
        rows += db.execute(f"{start} RETURNING {columns}", values).fetchall()
    return {run_id: RunRow(*row) for run_id, *row in rows}


def _marks(mark: str, items: Sized) -> str:
    return ", ".join([mark] * len(items))


def note_repository_id(db: Connection, run: Run) -> None:
    """Not left to `find_or_start`, as a failure can come first, and that knows no repository."""
    if run.repository_id:
        note = "UPDATE runs SET repository_id = ? WHERE run_id = ? AND repository_id IS NULL"
        db.execute(note, [run.repository_id, run.id])


def store_queued(db: Connection, run: Run, labels: RunLabels) -> RunStatus:
    """Returns the run's status, which this changes only for a run that was not known."""
    row = find_or_start(db, run, "queued")
    is_needed = row.kind == run.kind and row.status not in ("complete", "purged")
    if is_needed and labels_of(db, row.number) is None:
        append(db, "run_labels", [(row.number, *astuple(labels))])
    return row.status


def labels_of(db: Connection, run_number: int) -> RunLabels | None:
    select = "SELECT * EXCLUDE (run_number) FROM run_labels WHERE run_number = ?"
    return next((RunLabels(*row) for row in db.execute(select, [run_number]).fetchall()), None)


def end(
    db: Connection,
    run_id: str,
    status: RunStatus,
    reason: str | None = None,
    problems: list[Problem] | None = None,
    at: datetime | None = None,
) -> RunStatus:
    end_all(db, [run_id], status, reason, problems, at)
    return status


def end_all(
    db: Connection,
    run_ids: list[str],
    status: RunStatus,
    reason: str | None = None,
    problems: list[Problem] | None = None,
    at: datetime | None = None,
) -> None:
    db.execute(
        "UPDATE runs SET status = ?, ended_at = ?, reason = ?, problems = ?,"
        f" end_number = nextval('end_numbers') WHERE run_id IN ({_marks('?', run_ids)})",
        [status, stored_time(at or datetime.now(UTC)), reason, json_cell(problems or []), *run_ids],
    )


def restart(db: Connection, run_id: str) -> None:
    """Keeps `ended_at`, by which late messages of the earlier attempt are recognised."""
    db.execute(
        "UPDATE runs SET status = 'running', reason = NULL, purged_at = NULL, is_purge_time_exact = NULL"
        " WHERE run_id = ?",
        [run_id],
    )


def discard(db: Connection, run_number: int) -> None:
    """Removes what a run that will never complete has stored so far."""
    for table in (*PARTIAL_TABLES, "stored_calls"):
        db.execute(f"DELETE FROM {table} WHERE run_number = ?", [run_number])


def note_activity(db: Connection, run_number: int) -> None:
    # This runs for each part, and `INSERT OR REPLACE` would take more than twice as long.
    values = [run_number, stored_time(datetime.now(UTC))]
    db.execute("UPDATE load_activity SET active_at = $2 WHERE run_number = $1", values)
    if db.fetchall() == [(0,)]:
        db.execute("INSERT INTO load_activity VALUES (?, ?)", values)


def forget_activity(db: Connection, run_number: int) -> None:
    db.execute("DELETE FROM load_activity WHERE run_number = ?", [run_number])


def loads_idle_since(db: Connection, moment: datetime) -> list[str]:
    """The ids of the unfinished loads that have had no part since then. Remit 0.1 noted only their start."""
    db.execute(
        "SELECT run_id FROM runs LEFT JOIN load_activity USING (run_number)"
        " WHERE kind = 'load' AND status = 'running' AND coalesce(active_at, created_at) < ?",
        [stored_time(moment)],
    )
    return [run_id for (run_id,) in db.fetchall()]


def add_to_ledger(db: Connection, run_number: int, index: int) -> bool:
    """Returns False if the ledger has this batch already."""
    entry = "INSERT INTO batch_ledger VALUES (?, ?) ON CONFLICT DO NOTHING RETURNING batch"
    return bool(db.execute(entry, [run_number, index]).fetchall())


def store_plan(db: Connection, run_number: int, batches: int, plan: object) -> None:
    db.execute(
        "INSERT INTO pending_plans VALUES (?, ?, ?) ON CONFLICT DO NOTHING",
        [run_number, batches, json_cell(plan)],
    )


def progress(db: Connection, run_number: int) -> Progress | None:
    rows = db.execute(
        "SELECT (SELECT count(*) FROM batch_ledger WHERE run_number = $1), batches"
        " FROM pending_plans WHERE run_number = $1",
        [run_number],
    ).fetchall()
    return Progress(*rows[0]) if rows else None


def take_plan_if_complete(db: Connection, run_number: int) -> str | None:
    """Removes and returns the plan once the ledger holds all its batches.

    The ledger entries go too, because the run's status then keeps out repeated messages.
    """
    state = progress(db, run_number)
    if state is None or state.done < state.total:
        return None
    ((plan,),) = db.execute(
        "DELETE FROM pending_plans WHERE run_number = ? RETURNING plan", [run_number]
    ).fetchall()
    if state.total:
        db.execute("DELETE FROM batch_ledger WHERE run_number = ?", [run_number])
    return str(plan)


def state_of(db: Connection, run_id: str) -> tuple[int, RunState] | None:
    """Returns the run's number, and its state without the result."""
    rows = db.execute(
        "SELECT run_number, kind, status, created_at, reason, problems, purged_at, purged_name FROM runs"
        " WHERE run_id = ?",
        [run_id],
    ).fetchall()
    if not rows:
        return None
    number, kind, status, created_at, reason, problems, *purge = rows[0]
    listed = msgspec.json.decode(problems or "[]", type=list[Problem])
    state = RunState(run_id, status, kind, created_at.replace(tzinfo=UTC), reason, listed)
    state.purged, state.name = purge_members(status, *purge)
    return number, state


def purge_members(
    status: RunStatus, purged_at: datetime | None, name: str | None
) -> tuple[PurgeTime | UnsetType, str | UnsetType]:
    """The `purged` and `name` of a run, from its columns `purged_at` and `purged_name`."""
    if status != "purged" or purged_at is None:
        return UNSET, UNSET
    return PurgeTime(purged_at.replace(tzinfo=UTC)), UNSET if name is None else name
