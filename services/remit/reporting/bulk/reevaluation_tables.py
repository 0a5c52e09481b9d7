"""A re-evaluation under way: which calls it covers, and which of their chunks are still to do."""

from itertools import chain
from typing import Any

import msgspec

from remit.formats.manifest import tools_by_name
from remit.reporting.bulk import receipt_calls
from remit.reporting.storage import run_table
from remit.reporting.storage.call_tables import calls_since, definition_ids, definitions_by_id, tools_of
from remit.reporting.storage.database import Connection, append, counter, json_cell, stored_time
from remit.reporting.storage.preview_tables import LatestPreview, latest_previews
from remit.reporting.storage.span_tables import of_agent
from remit.rules.pack_changes import policy_changes
from remit.text import plural
from remit_schemas import limits
from remit_schemas.bulk import RECORDED, Counts
from remit_schemas.messages import (
    Definition,
    PacksProved,
    ValidReevaluation,
)

# The index under which the ledger records the proofs. Those of the chunks start at 0.
PROOFS_INDEX = -1
IS_RECORDED = f"source IN {RECORDED}"
_HAS_CHANGED_POLICY = (
    "definition_id IN (SELECT definition_id FROM tool_definitions"
    " WHERE policy_id IN (SELECT unnest($policies::JSON::VARCHAR[]))"
    " UNION ALL SELECT unnest($placeholders::JSON::INTEGER[]))"
)


class Plan(msgspec.Struct):
    """What a run covers. It is fixed at the start, so calls that arrive later are left out."""

    job: ValidReevaluation
    run_number: int
    changed_policies: list[str]
    below_call_id: int
    unfinished_loads: list[int]
    chunks: list[int] = []
    definition_ids: list[int] = []
    covered: Counts = msgspec.field(default_factory=Counts)
    # The calls that are in no chunk, the undecided ones included.
    skipped: int = 0
    # Maps the placeholder definitions of receipts to real ones, where the tool's policy has changed.
    bindings: dict[int, int] = {}
    warnings: list[str] = []
    has_unknown_tools: bool = False
    tested_ids: list[int] = []


def start(db: Connection, run_number: int, job: ValidReevaluation) -> None:
    if run_table.progress(db, run_number):
        return
    changed = sorted(chain(*policy_changes(job.base, job.head)))
    loading = db.execute(
        "SELECT run_number FROM runs WHERE kind = 'load' AND status IN ('running', 'failed')"
    ).fetchall()
    plan = Plan(job, run_number, changed, counter(db, "next_call_id"), [number for (number,) in loading])
    condition, values = _selection(plan)
    found = receipt_calls.bind(db, job, condition, values)
    bindings, plan.has_unknown_tools = found.ids, found.has_unknown_tools
    plan.warnings = found.warnings + _undated_warnings(db, condition, values)
    bound = definitions_by_id(db, bindings.values())
    plan.bindings = {k: n for k, n in bindings.items() if (bound[n].tool or {}).get("policy_id") in changed}
    groups = db.execute(
        f"SELECT definition_id, {_HAS_CHANGED_POLICY}, {IS_RECORDED}, sum(calls)"
        f" FROM (SELECT definition_id, source, sum(occurrences) AS calls FROM {calls_since(job.only.since)}"
        f" WHERE {condition} GROUP BY 1, 2) GROUP BY 1, 2, 3",
        values | _policy_values(plan),
    ).fetchall()
    previews = [each for each in latest_previews(db) if job.only.agent_id in (None, each.agent_id)]
    plan.tested_ids = definition_ids(db, _tested_tools(db, job, previews))
    # No call speaks for these tools, so only a proof can show that they widen.
    others = [*found.masked_tools, *_previewed_tools(previews)]
    to_prove = set(definition_ids(db, [d for d in others if (d.tool or {}).get("policy_id") in changed]))
    covered = []
    for number, has_changed_policy, is_recorded, calls in groups:
        treatment = "decided" if has_changed_policy else found.undecided.get(number, "unchanged")
        covered.append((run_number, number, treatment, is_recorded, calls))
        plan.covered.recorded += calls if is_recorded else 0
        plan.covered.generated += 0 if is_recorded else calls
        if has_changed_policy:
            to_prove.add(plan.bindings.get(number, number))
        else:
            plan.skipped += calls
    append(db, "covered_calls", covered)
    plan.chunks, plan.definition_ids = _chunks(db, plan), sorted(to_prove)
    run_table.store_plan(db, run_number, len(plan.chunks) + 1, plan)


def _chunks(db: Connection, plan: Plan) -> list[int]:
    condition, values = calls_to_decide(plan)
    select = f"SELECT DISTINCT call_id // {limits.CALLS_PER_CHUNK} FROM stored_calls WHERE {condition}"
    return sorted(index for (index,) in db.execute(select, values).fetchall())


def _previewed_tools(previews: list[LatestPreview]) -> list[Definition]:
    """Both sides count, as Remit cannot know whether a change was merged."""
    return [
        Definition(name, tool, manifest.get("agent_id"))
        for preview in previews
        for manifest in (preview.manifests.base, preview.manifests.head)
        if manifest
        for name, tool in tools_by_name(manifest).items()
    ]


def _tested_tools(db: Connection, job: ValidReevaluation, previews: list[LatestPreview]) -> list[Definition]:
    """Only each agent's present definition, as a test need not hold for an earlier one."""
    packs = [pack for pack in (job.base, job.head) if pack]
    names = {test.tool_name for pack in packs for test in pack.tests}
    loaded = db.execute(
        "SELECT arg_max(definition_id, call_id) FROM tool_definitions t"
        " JOIN stored_calls USING (definition_id)"
        " WHERE t.tool_name IN (SELECT unnest(?::JSON::VARCHAR[])) AND source = 'load'"
        " AND definition IS NOT NULL GROUP BY t.agent_id, t.tool_name",
        [json_cell(list(names))],
    ).fetchall()
    stored = definitions_by_id(db, (number for (number,) in loaded)).values()
    tools = {
        (d.agent_id, d.tool_name): d.tool or {} for d in stored if job.only.agent_id in (None, d.agent_id)
    }
    for preview in previews:
        tools |= {(preview.agent_id, name): tool for name, tool in tools_of(preview.manifests).items()}
    # Another agent's tool may have the same name, and a policy of its own pack.
    policies = {name for pack in packs for name in pack.policies}
    return [
        Definition(name, tool, agent_id)
        for (agent_id, name), tool in tools.items()
        if name in names and tool.get("policy_id") in policies
    ]


def _undated_warnings(db: Connection, condition: str, values: dict[str, Any]) -> list[str]:
    """Loads of Remit 0.1 kept only the first and the last time of equal calls."""
    if "since" not in values:
        return []
    ((count,),) = db.execute(
        f"SELECT sum(occurrences) FROM (FROM stored_calls WHERE {condition} AND source = 'load'"
        " AND first_seen < $since) ANTI JOIN stored_sightings USING (call_id)",
        values,
    ).fetchall()
    warning = (
        f"The counts include {plural(count or 0, 'call')} of which some were made earlier, as their load "
        "kept only the first and last time of equal calls. Purge that load, and add its file again."
    )
    return [warning] if count else []


def _policy_values(plan: Plan) -> dict[str, Any]:
    """The parameters of `_HAS_CHANGED_POLICY`."""
    return {"policies": json_cell(plan.changed_policies), "placeholders": json_cell(list(plan.bindings))}


def calls_to_decide(plan: Plan) -> tuple[str, dict[str, Any]]:
    """Like `_selection`, but only the calls whose policy has changed."""
    condition, values = _selection(plan)
    return f"{condition} AND {_HAS_CHANGED_POLICY}", values | _policy_values(plan)


def _selection(plan: Plan) -> tuple[str, dict[str, Any]]:
    """The SQL condition for the calls that the run covers, and its parameters."""
    only = plan.job.only
    tests = [f"call_id < {plan.below_call_id}"]
    tests += [f"run_number <> {number}" for number in plan.unfinished_loads]
    values: dict[str, Any] = {}
    if only.source in ("recorded", "generated"):
        tests.append(IS_RECORDED if only.source == "recorded" else f"NOT {IS_RECORDED}")
    elif only.source is not None:
        tests.append("source = $source")
        values["source"] = only.source
    if only.agent_id is not None:
        tests.append(of_agent("$agent"))
        values["agent"] = only.agent_id
    if only.since is not None:
        tests.append("last_seen >= $since")
        values["since"] = stored_time(only.since)
    return " AND ".join(tests), values


def under_way(db: Connection) -> dict[str, int]:
    """The number of each running re-evaluation, by its id."""
    db.execute("SELECT run_id, run_number FROM runs WHERE kind = 'reevaluation' AND status = 'running'")
    return dict(db.fetchall())


def outstanding(db: Connection, run_id: str) -> tuple[Plan, list[int]] | None:
    """Returns the plan and the indexes that the ledger lacks, or None if the run is not under way."""
    rows = db.execute(
        "SELECT plan, (SELECT list(batch) FROM batch_ledger WHERE batch_ledger.run_number = runs.run_number)"
        " FROM runs JOIN pending_plans USING (run_number) WHERE run_id = ? AND status = 'running'",
        [run_id],
    ).fetchall()
    if not rows:
        return None
    plan, done = msgspec.json.decode(rows[0][0], type=Plan), set(rows[0][1] or ())
    return plan, [index for index in (PROOFS_INDEX, *plan.chunks) if index not in done]


def store_proofs(db: Connection, run_number: int, proved: PacksProved) -> None:
    if run_table.add_to_ledger(db, run_number, PROOFS_INDEX):
        db.execute("INSERT INTO pending_proofs VALUES (?, ?)", [run_number, json_cell(proved)])
