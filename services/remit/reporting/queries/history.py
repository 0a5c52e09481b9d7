"""Reading an agent's recorded calls for a preview.

A preview stores a replayed call by its id alone, so that a purge need not rewrite past reports.
"""

from collections import Counter
from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from remit.formats.agent_calls import manifest_name
from remit.formats.dropped_fields import dropped_names
from remit.formats.spools import collected
from remit.reporting.queries.ownership import open_to
from remit.reporting.storage.call_tables import definitions_by_id
from remit.reporting.storage.database import Connection, among
from remit.reporting.storage.span_tables import of_agent
from remit_schemas import limits
from remit_schemas.history import Origin, PastCall, PastCalls, call_id_of
from remit_schemas.preview import DecidedScenario
from remit_schemas.queries import HistoryQuery

_AGENT_CALLS = (
    "(FROM stored_calls WHERE source IN ('load', 'receipt', 'span')"
    f" AND ({of_agent('$1')} OR {of_agent('$2')}) AND {open_to('$3', '$4')})"
    " ANTI JOIN unfinished_runs USING (run_number)"
)


def past_calls(db: Connection, query: HistoryQuery) -> PastCalls | None:
    """The newest calls, those of changed tools first. Returns None if the agent has made no calls."""
    whose = [query.agent_ids[0], query.agent_ids[-1], query.repository, query.repository_id]
    db.execute(f"SELECT definition_id, sum(occurrences) FROM {_AGENT_CALLS} GROUP BY 1", whose)
    counts = dict(db.fetchall())
    if not counts:
        return None
    definitions = definitions_by_id(db, counts)
    tools, changed_tools = set(query.tools), set(query.changed_tools)
    names = {n: name for n, each in definitions.items() if (name := manifest_name(each.tool_name, tools))}
    by_tool: Counter[str] = Counter()
    for number, name in names.items():
        by_tool[name] += counts[number]
    changed = [number for number in names if names[number] in changed_tools]
    is_changed = among("definition_id", changed)
    # Each changed tool has a share, or a busy one would leave no room for the rare ones.
    share = limits.HISTORY_CALLS // max(len(changed), 1) or 1
    shares = db.execute(
        f"SELECT unnest(max_by(call_id, (last_seen, call_id), {share})) FROM {_AGENT_CALLS}"
        f" WHERE {is_changed} GROUP BY definition_id",
        whose,
    ).fetchall()
    has_share = among("call_id", (number for (number,) in shares))
    order = f"{has_share} DESC, {is_changed} DESC, last_seen DESC, call_id DESC"
    newest = db.execute(
        f"SELECT call_id FROM {_AGENT_CALLS} WHERE {among('definition_id', names)}"
        f" ORDER BY {order} LIMIT {limits.HISTORY_CALLS}",
        whose,
    ).fetchall()
    rows = db.execute(
        "SELECT call_id, definition_id, tool_args, context, run_id, source = 'receipt', occurrences"
        f" FROM (FROM stored_calls WHERE {among('call_id', (number for (number,) in newest))})"
        " JOIN runs USING (run_number) QUALIFY sum(strlen(tool_args) + strlen(context))"
        f" OVER (ORDER BY {order}) <= {limits.HISTORY_BYTES} ORDER BY {order}"
    ).fetchall()
    decode = msgspec.json.decode
    calls = [
        PastCall(
            *(call_id, names[number], decode(arguments), decode(context)),
            list(map(str, dropped_names(definitions[number].tool or {}))),
            Origin(*origin),
        )
        for call_id, number, arguments, context, *origin in rows
    ]
    return PastCalls(dict(by_tool), sum(counts.values()) - by_tool.total(), calls)


def with_recorded_values(db: Connection, scenarios: Sequence[DecidedScenario]) -> Sequence[DecidedScenario]:
    """Fills in the arguments and context of replayed calls. A purged call has its mark instead."""
    ids = [call_id_of(scenario.id) for scenario in scenarios if scenario.source == "history"]
    if not ids:
        return scenarios
    db.execute(f"SELECT call_id, tool_args, context FROM stored_calls WHERE {among('call_id', ids)}")
    values = {call_id: [*map(msgspec.json.decode, texts)] for call_id, *texts in db.fetchall()}
    filled = (
        replace(scenario, tool_args=found[0], context=found[1])
        if scenario.source == "history" and (found := values.get(call_id_of(scenario.id)))
        else scenario
        for scenario in scenarios
    )
    return collected(DecidedScenario, filled)
