"""Lists of runs: the API's, and the dashboard's."""

from datetime import UTC

import msgspec

from remit.reporting.queries.paging import Where, ids_page
from remit.reporting.queries.run_filter import choose_runs, named_runs
from remit.reporting.queries.trend import trend
from remit.reporting.storage import run_table
from remit.reporting.storage.database import Connection, among
from remit_schemas.dashboard_lists import ListedRun, RunList, RunListQuery
from remit_schemas.queries import RunsQuery
from remit_schemas.runs import Page, RunKind, RunSummary

# For each kind: its table, and the columns of it that a list shows.
_COUNTS: dict[RunKind, tuple[str, tuple[str, ...]]] = {
    "preview": ("previews", ("high", "medium", "low", "scenarios", "decisions_changed")),
    "reconciliation": ("receipts", ("tool_calls", "failed_calls")),
    "reevaluation": ("reevaluations", ("evaluated", "changed")),
    "load": ("loads", ("calls", "distinct_calls")),
}


def run_summaries(db: Connection, query: RunsQuery) -> Page[RunSummary]:
    rows = db.execute(
        """
        WITH page AS (
            FROM runs WHERE run_number < coalesce($1::BIGINT, run_number + 1) AND kind = coalesce($2, kind)
            ORDER BY run_number DESC LIMIT $3
        ), results AS (
            SELECT run_number, repository, risk AS result FROM previews
            UNION ALL SELECT run_number, repository, verdict FROM receipts
            UNION ALL SELECT run_number, NULL, concat(changed, ' changed') FROM reevaluations
            UNION ALL SELECT run_number, repository, concat(calls, ' calls') FROM loads
        )
        SELECT
            run_number, run_id, kind, status, created_at,
            coalesce(results.repository, run_labels.repository), result, purged_at, purged_name
        FROM page LEFT JOIN results USING (run_number) LEFT JOIN run_labels USING (run_number)
        ORDER BY run_number DESC
        """,
        [query.after, query.kind, query.limit + 1],
    ).fetchall()
    runs = [
        RunSummary(
            *(run_id, kind, status, created_at.replace(tzinfo=UTC), repository, result),
            *run_table.purge_members(status, *purge),
        )
        for _, run_id, kind, status, created_at, repository, result, *purge in rows[: query.limit]
    ]
    return Page(runs, str(rows[query.limit - 1][0]) if len(rows) > query.limit else None)


def run_list(db: Connection, query: RunListQuery) -> RunList:
    kind = None if query.kind == "all" else query.kind
    chosen = choose_runs(db, kind, query.only, query.today)
    page = ids_page(db, "run_number", "chosen", Where(), "created_at DESC, run_number DESC", query.only.page)
    runs = page.holding(_listed_runs(db, kind, page.items))
    # Risks and verdicts have no common scale.
    return RunList(runs, trend(db, chosen, query.today) if kind else [], chosen.choices)


def _listed_runs(db: Connection, kind: RunKind | None, numbers: list[int]) -> list[ListedRun]:
    on_page, runs = among("run_number", numbers), {}
    db.execute(f"FROM {named_runs(kind)} WHERE {on_page}")
    columns = [column[0] for column in db.description]
    for number, *values in db.fetchall():
        members = dict(zip(columns[1:], values, strict=True))
        members["purged"], _ = run_table.purge_members(members["status"], members.pop("purged_at"), None)
        run = runs[number] = ListedRun(**members, counts=None)
        run.created_at = run.created_at.replace(tzinfo=UTC)
    for number, run in runs.items():
        if run.status == "running":
            run.progress = run_table.progress(db, number)
    if kind:
        table, counted = _COUNTS[kind]
        counts = ", ".join(f"'{column}', {column}" for column in counted)
        db.execute(f"SELECT run_number, json_object({counts}) FROM {table} WHERE {on_page}")
        for number, text in db.fetchall():
            runs[number].counts = msgspec.json.decode(text)
    _add_files(db, {run.run_id: run for run in runs.values() if run.kind == "preview"})
    return [runs[number] for number in numbers]


def _add_files(db: Connection, previews: dict[str, ListedRun]) -> None:
    """A preview's subject is its agent, and the settings files that it has findings about."""
    if not previews:
        return
    db.execute(
        "SELECT run_id, list(DISTINCT source ORDER BY source) FROM findings"
        " WHERE source IS NOT NULL AND run_id IN (SELECT unnest(?)) GROUP BY run_id",
        [list(previews)],
    )
    files = dict(db.fetchall())
    for run_id, run in previews.items():
        run.subject = ", ".join(filter(None, [run.agent, *files.get(run_id, [])])) or None
