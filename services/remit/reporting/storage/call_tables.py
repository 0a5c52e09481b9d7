"""The stored calls, the tool definitions that they use, and the loads that brought them."""

import hashlib
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import Any

import msgspec
from msgspec import UNSET

from remit.formats.json_text import canonical
from remit.formats.manifest import tools_by_name
from remit.reporting.storage import purge_marks, run_table
from remit.reporting.storage.columns import insert_columns
from remit.reporting.storage.database import (
    BYTES_PER_ID,
    Connection,
    append,
    counter,
    json_cell,
    set_counter,
    stored_time,
    take_call_ids,
    time_literal,
)
from remit_schemas.bulk import Load, RecordedCall, Sighting
from remit_schemas.manifest import JsonObject
from remit_schemas.messages import CallsRecorded, Definition
from remit_schemas.preview import Manifests
from remit_schemas.rules import Outcome

# The columns that `decided_call` takes after a call's id.
DECIDED_CALL = (
    "source, tool_name, tool_args, agent_id, context,"
    " before_decision, before_rule, before_reason, after_decision, after_rule, after_reason"
)


class NewCall(msgspec.Struct, gc=False):
    """Where `agent_id` is None, the call takes the agent of its definition. Its times are in UTC.

    The calls of one run that share a `key` become one row.
    """

    definition: Definition
    tool_name: str
    agent_id: str | None
    tool_args: bytes | msgspec.Raw
    context: bytes | msgspec.Raw
    occurrences: int
    first_seen: datetime
    last_seen: datetime
    sightings: Sequence[Sighting] = ()
    key: int | None = None


def add_calls(
    db: Connection,
    run_number: int,
    source: str,
    repository: str | None,
    calls: list[NewCall],
    digest: int | None = None,
) -> None:
    # Definitions are told apart by identity, because hashing a schema for every call is slow.
    distinct = {id(call.definition): call.definition for call in calls}
    ids = dict(zip(distinct, definition_ids(db, list(distinct.values())), strict=True))
    new: list[NewCall] = []
    new_ids: list[int] = []
    owners: list[int] = []
    pieces: dict[int, tuple[int, NewCall]] = {}
    first_id = call_id = counter(db, "next_call_id")
    for call in calls:
        owner = _add_to_earlier_piece(db, run_number, call, pieces) if call.key else None
        if owner is None:
            new.append(call)
            new_ids.append(owner := call_id)
            call_id += 1 + (len(call.tool_args) + len(call.context)) // BYTES_PER_ID
            if call.key:
                pieces[call.key] = owner, call
        owners += [owner] * len(call.sightings)
    columns: dict[str, list[Any]] = {
        "call_id BIGINT": new_ids,
        "digest UHUGEINT": [str(mark) if (mark := call.key or digest) is not None else None for call in new],
        "definition_id INTEGER": [ids[id(call.definition)] for call in new],
        "tool_name VARCHAR": [call.tool_name for call in new],
        "agent_id VARCHAR": [c.definition.agent_id if c.agent_id is None else c.agent_id for c in new],
        "names_agent BOOLEAN": [call.agent_id is not None for call in new],
        "tool_args JSON": [call.tool_args for call in new],
        "context JSON": [call.context for call in new],
        "occurrences BIGINT": [call.occurrences for call in new],
        "first_seen TIMESTAMP": [call.first_seen for call in new],
        "last_seen TIMESTAMP": [call.last_seen for call in new],
    }
    shared = {"run_number": run_number, "source": source, "repository": repository}
    insert_columns(db, "stored_calls", shared, columns)
    sightings = [sighting for call in calls for sighting in call.sightings]
    columns = {
        "call_id BIGINT": owners,
        "logged_id VARCHAR": [sighting.id for sighting in sightings],
        "called_at TIMESTAMP": [
            at if (at := s.at) is None or at.tzinfo is UTC else _utc(at) for s in sightings
        ],
        "session_id VARCHAR": [sighting.session for sighting in sightings],
        "line BIGINT": [sighting.line for sighting in sightings],
    }
    insert_columns(db, "stored_sightings", {"run_number": run_number}, columns)
    take_call_ids(db, first_id, call_id)


def _utc(moment: datetime) -> datetime:
    return moment.astimezone(UTC)


def _add_to_earlier_piece(
    db: Connection, run_number: int, call: NewCall, unstored: dict[int, tuple[int, NewCall]]
) -> int | None:
    """Returns the id of the row that has the call's key, if there is one. It may be `unstored` as yet."""
    if call.key in unstored:
        call_id, first = unstored[call.key]
        first.occurrences += call.occurrences
        first.first_seen = min(first.first_seen, call.first_seen)
        first.last_seen = max(first.last_seen, call.last_seen)
        return call_id
    found = db.execute(
        "SELECT call_id FROM stored_calls WHERE run_number = ? AND digest = ?", [run_number, call.key]
    ).fetchall()
    if not found:
        return None
    db.execute(
        "UPDATE stored_calls SET occurrences = occurrences + ?, first_seen = least(first_seen, ?),"
        " last_seen = greatest(last_seen, ?) WHERE call_id = ?",
        [call.occurrences, stored_time(call.first_seen), stored_time(call.last_seen), found[0][0]],
    )
    return int(found[0][0])


def calls_since(since: datetime | None) -> str:
    """The stored calls as an SQL relation, without the occurrences before a time.

    A row counts under its `last_seen`, except for those of its occurrences whose sightings say otherwise.
    """
    if since is None:
        return "stored_calls"
    return (
        "(SELECT * EXCLUDE (earlier) REPLACE (occurrences - coalesce(earlier, 0) AS occurrences)"
        f" FROM stored_calls LEFT JOIN {sightings_before(since)} USING (call_id)"
        f" WHERE last_seen >= {time_literal(since)})"
    )


def sightings_before(moment: datetime) -> str:
    """An SQL relation: how often each `call_id` that was also seen later was made `earlier`."""
    return (
        f"(SELECT call_id, count(*) AS earlier FROM stored_sightings WHERE called_at < {time_literal(moment)}"
        f" AND call_id IN (SELECT call_id FROM stored_calls WHERE last_seen >= {time_literal(moment)}"
        f" AND first_seen < {time_literal(moment)}) GROUP BY call_id)"
    )


def store_load_part(db: Connection, run_number: int, message: CallsRecorded) -> bool:
    """Returns whether the load is now complete."""
    part, now = message.part, message.run.created_at
    if not run_table.add_to_ledger(db, run_number, part.index):
        return False
    tools, agent_id = tools_by_name(part.manifest), part.manifest.get("agent_id")
    names = {call.tool_name for call in part.calls}
    definitions = {name: Definition(name, tools.get(name), agent_id) for name in names}
    calls = []
    for call in part.calls:
        name, (first, last) = call.tool_name, _first_and_last(call, now)
        calls.append(
            NewCall(
                definitions[name],
                name,
                call.agent_id,
                call.tool_args,
                call.context,
                call.occurrences,
                first,
                last,
                call.sightings,
                call.key,
            )
        )
    add_calls(db, run_number, "load", part.repository, calls)
    if (progress := run_table.progress(db, run_number)) is None:
        run_table.store_plan(db, run_number, part.parts, None)
    elif progress.done < progress.total:
        return False
    if run_table.take_plan_if_complete(db, run_number) is None:
        return False
    db.execute(
        "INSERT INTO loads SELECT $1, $2, $3, $4, $5, coalesce(sum(occurrences), 0), count(*)"
        " FROM stored_calls WHERE run_number = $2",
        [message.run.id, run_number, stored_time(now), part.name, part.repository],
    )
    return True


def _first_and_last(call: RecordedCall, now: datetime) -> tuple[datetime, datetime]:
    """Sightings that have every time overrule the call's own two, so that the tables agree."""
    if call.occurrences == 1 and call.sightings:
        # The usual call, which is worth a short cut.
        at = call.sightings[0].at or (None if call.first_seen or call.last_seen else now)
        if at and at.tzinfo is UTC:
            return at, at
    times = [sighting.at for sighting in call.sightings if sighting.at]
    if len(times) < call.occurrences:
        # A call without a time counts as seen now, so that no purge by date takes it too early.
        times += (call.first_seen or now, call.last_seen or now)
    return _utc(min(times)), _utc(max(times))


def load_summary(db: Connection, run_number: int) -> Load:
    columns = "run_id, name, repository, calls, distinct_calls"
    load = Load(*db.execute(f"SELECT {columns} FROM loads WHERE run_number = ?", [run_number]).fetchall()[0])
    lost = f"SELECT {load.calls} - coalesce(sum(occurrences), 0) FROM stored_calls WHERE run_number = $1"
    load.purged = purge_marks.purged_calls(db, run_number, lost) or UNSET
    return load


def definition_ids(db: Connection, definitions: list[Definition]) -> list[int]:
    """Returns the id of each definition, after storing those that are new."""
    digests = [hashlib.sha256(canonical(definition)).hexdigest() for definition in definitions]
    db.execute(
        "SELECT digest, definition_id FROM tool_definitions"
        " WHERE digest IN (SELECT unnest(?::JSON::VARCHAR[]))",
        [json_cell(list(set(digests)))],
    )
    ids: dict[str, int] = dict(db.fetchall())
    new = {digest: d for digest, d in zip(digests, definitions, strict=True) if digest not in ids}
    if new:
        first = counter(db, "next_definition_id")
        ids |= {digest: number for number, digest in enumerate(new, first)}
        rows = []
        for digest, d in new.items():
            policy_id, text = (d.tool.get("policy_id"), json_cell(d.tool)) if d.tool else (None, None)
            rows.append((ids[digest], digest, d.tool_name, policy_id, d.agent_id, text))
        append(db, "tool_definitions", rows)
        set_counter(db, "next_definition_id", first + len(new))
    return [ids[digest] for digest in digests]


def definitions_by_id(db: Connection, ids: Iterable[int]) -> dict[int, Definition]:
    rows = db.execute(
        "SELECT definition_id, tool_name, definition, agent_id FROM tool_definitions"
        " WHERE definition_id IN (SELECT unnest(?::JSON::INTEGER[])) ORDER BY definition_id DESC",
        [json_cell(list(ids))],
    ).fetchall()
    return {
        number: Definition(name, msgspec.json.decode(text or "null"), agent)
        for number, name, text, agent in rows
    }


def tools_of(manifests: Manifests) -> dict[str, JsonObject]:
    """Each tool of a preview as head defines it, or as base does if head has removed it."""
    return tools_by_name(manifests.base) | tools_by_name(manifests.head)


def decided_call(row: Sequence[Any]) -> tuple[Any, ...]:
    """Turns an id and the `DECIDED_CALL` columns into the fields of a `DecidedScenario` or an `Example`."""
    call_id, source, tool, arguments, agent_id, context, *outcomes = row
    arguments, context = msgspec.json.decode(arguments), msgspec.json.decode(context)
    return call_id, source, tool, arguments, agent_id, context, Outcome(*outcomes[:3]), Outcome(*outcomes[3:])
