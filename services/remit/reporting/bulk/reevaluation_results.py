"""The result of a re-evaluation: summing it up, and reading it back.

The stored result names its examples by id, so that a purge need not rewrite it to remove their values.
"""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

import msgspec
from msgspec import UNSET
from msgspec.structs import asdict, astuple

from remit.reporting.bulk.receipt_calls import undecided_in
from remit.reporting.bulk.reevaluation_tables import IS_RECORDED, Plan
from remit.reporting.storage import purge_marks
from remit.reporting.storage.call_tables import DECIDED_CALL, decided_call, sightings_before
from remit.reporting.storage.database import Connection, among, append, json_cell, load_document, stored_time
from remit.rules.severities import gravest, kind_of_change
from remit_schemas import limits
from remit_schemas.bulk import CallFilter, Counts, Example, Reevaluation, Transition
from remit_schemas.messages import PacksProved
from remit_schemas.preview import SEVERITY_OF_KIND, Risk
from remit_schemas.rules import Decision, change_rank

_MAX_EXAMPLES = 50
# What a result is broken down by, and its SQL over the changed calls.
BREAKDOWNS = {
    "tool": "tool_name",
    "rule": "concat(policy_id, '/', coalesce(after_rule, '(no rule)'))",
    "agent": "agent_id",
    "repository": "repository",
}


class ChangeGroup(msgspec.Struct):
    """The changed calls that agree in everything that the result is broken down by."""

    before: Decision
    after: Decision
    tool: str
    rule: str
    agent: str | None
    repository: str | None
    is_recorded: bool
    count: int
    first_call_id: int


class _ExampleIds(msgspec.Struct):
    example_call_ids: list[int]


def store_result(db: Connection, plan: Plan) -> None:
    ((text,),) = db.execute(
        "DELETE FROM pending_proofs WHERE run_number = ? RETURNING proved", [plan.run_number]
    ).fetchall()
    proved = msgspec.json.decode(text, type=PacksProved)
    if since := plan.job.only.since:
        db.execute(
            f"UPDATE changed_calls SET occurrences = occurrences - earlier"
            f" FROM {sightings_before(since)} seen"
            " WHERE run_number = ? AND changed_calls.call_id = seen.call_id",
            [plan.run_number],
        )
    groups = change_groups(db, plan.run_number)
    result = _summarise(plan, groups, proved)
    examples: dict[tuple[str, ...], int] = {}
    for group in groups:
        key = (group.before, group.after, group.tool, group.rule)
        examples.setdefault(key, group.first_call_id)
    report = msgspec.to_builtins(result) | asdict(_ExampleIds(list(examples.values())[:_MAX_EXAMPLES]))
    identity = (result.run_id, plan.run_number, stored_time(result.created_at), *astuple(result.pack_hashes))
    counts = (result.evaluated, result.skipped, result.changed, *astuple(result.changed_by_origin))
    append(db, "reevaluations", [(*identity, *counts, json_cell(report), result.risk, result.undecided)])


def change_groups(db: Connection, run_number: int) -> list[ChangeGroup]:
    """The gravest first. The order of equals decides the examples, so it stays as released."""
    rows = db.execute(
        f"SELECT before_decision, after_decision, {', '.join(BREAKDOWNS.values())}, {IS_RECORDED},"
        " sum(calls), min(first_id) FROM (FROM change_kinds WHERE run_number = $1) JOIN ("
        " SELECT kind, sum(occurrences) AS calls, min(call_id) AS first_id FROM changed_calls"
        " WHERE run_number = $1 GROUP BY kind) USING (kind) GROUP BY ALL"
        f" ORDER BY before_decision, after_decision, agent_id, repository, tool_name, {BREAKDOWNS['rule']}",
        [run_number],
    ).fetchall()
    return sorted(
        (ChangeGroup(*row) for row in rows),
        key=lambda g: (change_rank(g.before, g.after), not g.is_recorded, -g.count),
    )


def _summarise(plan: Plan, groups: list[ChangeGroup], proved: PacksProved) -> Reevaluation:
    transitions, evaluated = breakdown(groups, lambda _: None), sum(astuple(plan.covered))
    warnings, undecided = [*plan.warnings, *proved.warnings], undecided_in(plan.warnings)
    if not evaluated:
        cause = "No calls are stored" if plan.job.only == CallFilter() else "No stored call fits the options"
        warnings.append(
            f"{cause}. Previews on the server add theirs, and `remit traces add` loads recorded ones."
        )
    if len(plan.definition_ids) > limits.TOOLS_PROVED_PER_RUN:
        warnings.append(f"Only the latest {limits.TOOLS_PROVED_PER_RUN:,} tool definitions were proved.")
    return Reevaluation(
        run_id=plan.job.run.id,
        created_at=plan.job.run.created_at,
        pack_hashes=plan.job.pack_hashes,
        only=plan.job.only,
        evaluated=evaluated,
        skipped=plan.skipped - undecided,
        changed=sum(transition.count for transition in transitions),
        evaluated_by_origin=plan.covered,
        changed_by_origin=Counts(sum(t.recorded for t in transitions), sum(t.generated for t in transitions)),
        transitions=transitions,
        by_agent=breakdown(groups, lambda group: group.agent),
        by_repository=breakdown(groups, lambda group: group.repository),
        by_tool=breakdown(groups, lambda group: group.tool),
        by_rule=breakdown(groups, lambda group: group.rule),
        examples=[],
        proofs=proved.proofs,
        witnesses=sorted(proved.witnesses, key=lambda w: change_rank(w.before.decision, w.after.decision)),
        warnings=warnings,
        risk=_risk(plan, groups, proved),
        undecided=undecided,
    )


def _risk(plan: Plan, groups: list[ChangeGroup], proved: PacksProved) -> Risk | None:
    if proved.risk is None:
        return None  # a worker of Remit 0.1 proved it
    kinds = {kind_of_change(group.before, group.after) for group in groups}
    kinds |= {"policy_changed"} if plan.changed_policies else set()
    if len(plan.definition_ids) > limits.TOOLS_PROVED_PER_RUN:
        kinds.add("oversight_reduction")  # what the definitions without a proof could hide
    return gravest([proved.risk, *(SEVERITY_OF_KIND[kind] for kind in kinds)])


def breakdown(groups: list[ChangeGroup], key_of: Callable[[ChangeGroup], str | None]) -> list[Transition]:
    counts: defaultdict[tuple[Decision, Decision, str | None], list[int]] = defaultdict(lambda: [0, 0])
    for group in groups:
        counts[group.before, group.after, key_of(group)][not group.is_recorded] += group.count
    found = [Transition(before, after, sum(n), n[0], n[1], key) for (before, after, key), n in counts.items()]
    return sorted(found, key=lambda t: (change_rank(t.before, t.after), -t.count))[: limits.BREAKDOWN_ROWS]


def load_without_examples(db: Connection, run_number: int) -> Reevaluation:
    result = load_document(db, "reevaluations", run_number, Reevaluation)
    db.execute("SELECT 1 FROM reevaluations WHERE run_number = ? AND undecided IS NULL", [run_number])
    if db.fetchall():  # Remit 0.1 counted these calls as skipped
        result.undecided = undecided_in(result.warnings)
        result.skipped -= result.undecided
    kept = "coalesce(sum(occurrences), 0) FROM changed_calls WHERE run_number = $1"
    result.purged = purge_marks.purged_calls(db, run_number, f"SELECT {result.changed} - {kept}") or UNSET
    return result


def load_result(db: Connection, run_number: int) -> Reevaluation:
    result = load_without_examples(db, run_number)
    ids = load_document(db, "reevaluations", run_number, _ExampleIds).example_call_ids
    result.examples = [Example(*decided_call(row)) for _, _, *row in changed_calls(db, run_number, ids)]
    return result


def changed_calls(db: Connection, run_number: int, call_ids: list[int]) -> list[tuple[Any, ...]]:
    """The rows of these calls, in the same order. A call that was purged is left out."""
    chosen = among("call_id", call_ids)
    rows = db.execute(
        f"SELECT repository, occurrences, call_id, {DECIDED_CALL}"
        f" FROM (FROM stored_decision_changes WHERE run_number = ? AND {chosen})"
        f" JOIN (SELECT call_id, tool_args, context FROM stored_calls WHERE {chosen}) USING (call_id)",
        [run_number],
    ).fetchall()
    return sorted(rows, key=lambda row: call_ids.index(row[2]))
