"""The rows of a preview: writing them, and reading its report back."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import UTC
from typing import NamedTuple, cast

import msgspec
from msgspec import UNSET
from msgspec.structs import astuple, replace

from remit.formats.spools import collected
from remit.reporting.stage import conclude
from remit.reporting.storage import purge_marks
from remit.reporting.storage.call_tables import DECIDED_CALL, decided_call
from remit.reporting.storage.database import (
    Connection,
    among,
    append,
    json_cell,
    load_document,
    prepare_for,
    stored_time,
)
from remit_schemas import limits
from remit_schemas.messages import DecisionBatch, PreviewPlan
from remit_schemas.preview import DecidedScenario, Manifests, PreviewReport
from remit_schemas.purges import PurgeTime

_MARKS = "called_at, session_id, purged_at, is_purge_time_exact"
_BYTES_AT_ONCE, _ROW_BYTES = 4 * limits.MIB, 100
# So few fit in memory, however large they are.
_FEW_SCENARIOS = 16


# Rows by table. Appending one row costs as much as appending a hundred, so they are gathered first.
_Rows = defaultdict[str, list[tuple[object, ...]]]


def store_batch(db: Connection, run_number: int, batch: DecisionBatch) -> None:
    rows: _Rows = defaultdict(list)
    _add_batch(db, rows, run_number, batch)
    _append_all(db, rows)


def _append_all(db: Connection, rows: _Rows) -> None:
    for table, listed in rows.items():
        if listed:
            append(db, table, listed)


def _add_batch(db: Connection, rows: _Rows, run_number: int, batch: DecisionBatch) -> None:
    scenarios, decisions, texts = rows["stored_scenarios"], rows["stored_decisions"], list[str]()
    for position, scenario in enumerate(batch.scenarios, batch.first_position):
        key = (batch.run.id, run_number, position, scenario.id, scenario.source, scenario.tool_name)
        call = (json_cell(scenario.tool_args), scenario.agent_id, json_cell(scenario.context))
        texts += call[0], call[2]
        before, after = scenario.before, scenario.after
        at = stored_time(scenario.called_at) if scenario.called_at else None
        scenarios.append((*key, *call, at, scenario.session_id or None, None, None))
        decisions.append((*key, *astuple(before), *astuple(after), before.decision != after.decision))
    prepare_for(db, texts)


def store_causes(db: Connection, run_number: int, batch: DecisionBatch) -> None:
    """A report of several batches is made from the stored decisions, whose rows hold no cause."""
    append(db, "pending_causes", ((run_number, position, *pair) for position, pair in batch.causes.items()))


def delete_causes(db: Connection, run_number: int) -> None:
    db.execute("DELETE FROM pending_causes WHERE run_number = ?", [run_number])


def store_report(db: Connection, run_number: int, plan: PreviewPlan) -> None:
    """Call it once all batches are stored."""
    rows: _Rows = defaultdict(list)
    report = _add_report(
        db, rows, run_number, plan, _all_scenarios(db, run_number, plan.scenarios, changed_only=True)
    )
    _append_all(db, rows)
    if report.history:
        purge_marks.mark_late_preview(db, run_number)


def store_whole_previews(db: Connection, batches: dict[int, DecisionBatch]) -> dict[int, PreviewReport]:
    """Stores previews of one batch each, and returns their reports. Both are listed by the run's number."""
    rows: _Rows = defaultdict(list)
    reports = {}
    for number, batch in batches.items():
        plan = cast(PreviewPlan, batch.plan)
        _add_batch(db, rows, number, batch)
        report = _add_report(db, rows, number, plan, batch.scenarios)
        reports[number] = replace(report, scenarios=batch.scenarios + plan.settings_witnesses())
    _append_all(db, rows)
    for number, report in reports.items():
        if report.history:
            purge_marks.mark_late_preview(db, number)
    return reports


def _add_report(
    db: Connection, rows: _Rows, run_number: int, plan: PreviewPlan, decided: Iterable[DecidedScenario]
) -> PreviewReport:
    report = conclude(plan, decided)
    if witnesses := plan.settings_witnesses():
        _add_batch(db, rows, run_number, DecisionBatch(plan.run, plan.batches, plan.scenarios, witnesses))
    row = (
        *(report.run_id, run_number, stored_time(report.created_at)),
        *(report.repository, report.pull_request, report.base_sha, report.head_sha, report.agent_id),
        *(report.risk, *astuple(report.summary), report.warnings, *astuple(report.pack_hashes)),
        json_cell(report),
    )
    findings = (
        (
            *(report.run_id, position, f.kind, f.severity, f.tool, f.message, f.count),
            *(f.example and f.example.id, f.source, f.line, f.id or None, f.accepted, f.file),
        )
        for position, f in enumerate(report.findings)
    )
    rows["previews"].append(row)
    rows["proofs"] += ((report.run_id, *astuple(proof)) for proof in report.proofs)
    rows["findings"] += findings
    return report


def load_report(db: Connection, run_number: int) -> PreviewReport:
    report = load_without_scenarios(db, run_number)
    scenarios = _all_scenarios(db, run_number, report.summary.scenarios)
    return replace(report, scenarios=collected(DecidedScenario, scenarios))


def load_without_scenarios(db: Connection, run_number: int) -> PreviewReport:
    report = load_document(db, "previews", run_number, PreviewReport)
    if report.history:
        lost = "SELECT count(purged_at) FROM stored_scenarios WHERE run_number = $1"
        report.history.purged = purge_marks.purged_calls(db, run_number, lost) or UNSET
    return report


def _all_scenarios(
    db: Connection, run_number: int, count: int, *, changed_only: bool = False
) -> Iterator[DecidedScenario]:
    """Reads a stretch of positions at a time, as DuckDB cannot sort large calls within its memory."""
    stretches = [(0, 2**31 - 1)]
    if count > _FEW_SCENARIOS:
        stretches = db.execute(
            "SELECT min(position), max(position) FROM ("
            f" SELECT position, sum(size) OVER (ORDER BY position) // {_BYTES_AT_ONCE} AS stretch FROM ("
            f"  SELECT position, {_ROW_BYTES} + strlen(tool_args) + strlen(context) AS size"
            "  FROM stored_scenarios WHERE run_number = ?)"
            ") GROUP BY stretch ORDER BY stretch",
            [run_number],
        ).fetchall()
    for first, last in stretches:
        yield from read_scenarios(
            db, run_number, f"position BETWEEN {first} AND {last}", changed_only=changed_only
        )


def read_scenarios(
    db: Connection,
    run_number: int,
    where: str = "true",
    order: str = "position",
    *,
    changed_only: bool = False,
) -> Iterator[DecidedScenario]:
    """`where` is an SQL condition on `position`, and `order` may use any column of a decision."""
    chosen = f"WHERE run_number = $1 AND {where}"
    db.execute(
        f"SELECT before_cause, after_cause, {_MARKS}, scenario_id, {DECIDED_CALL}"
        f" FROM (SELECT position, tool_args, agent_id, context, {_MARKS} FROM stored_scenarios {chosen})"
        f" JOIN (FROM stored_decisions {chosen} AND (changed OR NOT $2)) USING (position)"
        f" LEFT JOIN (FROM pending_causes {chosen}) USING (position) ORDER BY {order}",
        [run_number, changed_only],
    )
    while rows := db.fetchmany(limits.SCENARIOS_PER_BATCH):
        for before_cause, after_cause, at, session, purged_at, is_exact, *row in rows:
            scenario = DecidedScenario(*decided_call(row))
            scenario.called_at, scenario.session_id = (
                at.replace(tzinfo=UTC) if at else UNSET,
                session or UNSET,
            )
            if purged_at:
                scenario.purged = PurgeTime(purged_at.replace(tzinfo=UTC), is_exact)
            if before_cause:
                scenario.before = scenario.before.with_cause(before_cause)
                scenario.after = scenario.after.with_cause(after_cause)
            yield scenario


class LatestPreview(NamedTuple):
    agent_id: str | None
    repository: str | None
    base_pack_hash: str | None
    head_pack_hash: str | None
    manifests: Manifests


def latest_previews(db: Connection) -> list[LatestPreview]:
    """The latest preview with any tools, of each agent in each repository."""
    latest = db.execute(
        "SELECT max(run_number) FROM previews"
        " WHERE tools_added + tools_removed + tools_changed + tools_unchanged > 0"
        " GROUP BY agent_id, repository"
    ).fetchall()
    rows = db.execute(
        "SELECT agent_id, repository, base_pack_hash, head_pack_hash, report -> 'manifests' FROM previews"
        f" WHERE {among('run_number', (number for (number,) in latest))} ORDER BY run_number"
    ).fetchall()
    return [LatestPreview._make((*row, msgspec.json.decode(text, type=Manifests))) for *row, text in rows]
