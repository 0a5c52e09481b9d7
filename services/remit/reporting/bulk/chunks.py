"""A re-evaluation's chunks: reading their calls, and packing them into messages."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from remit.formats.packed_chunks import compress, compress_rules
from remit.reporting.bulk.reevaluation_tables import PROOFS_INDEX, Plan, calls_to_decide
from remit.reporting.storage.call_tables import definitions_by_id
from remit.reporting.storage.database import Connection, among
from remit_schemas import limits
from remit_schemas.messages import ChunkRules, PackedChunks, PacksToProve
from remit_schemas.rules import RulePack

_SIZE = limits.CALLS_PER_CHUNK
# Base64 adds a third, and the rules need room too.
_PACKED_BYTES = limits.INLINE_MESSAGE_BYTES * 3 // 5


def read_chunks(db: Connection, plan: Plan, indexes: Sequence[int]) -> list[PackedChunks | PacksToProve]:
    job, chunks = plan.job, [index for index in indexes if index != PROOFS_INDEX]
    messages: list[PackedChunks | PacksToProve] = []
    if PROOFS_INDEX in indexes:
        latest = definitions_by_id(db, plan.definition_ids[-limits.TOOLS_PROVED_PER_RUN :])
        tools, tested = list(latest.values()), list(definitions_by_id(db, plan.tested_ids).values())
        messages.append(PacksToProve(job.run, job.base, job.head, tools, plan.has_unknown_tools, tested))
    if not chunks:
        return messages
    found = _calls(db, plan, chunks)
    known = definitions_by_id(db, {plan.bindings.get(n, n) for ids, _ in found.values() for n in ids})
    for calls in _fitting_a_message({index: compress(b"[%b]" % text) for index, (_, text) in found.items()}):
        numbers = {number for index in calls for number in found[index][0]}
        definitions = {number: known[plan.bindings.get(number, number)] for number in numbers}
        used = {definition.tool.get("policy_id") for definition in definitions.values() if definition.tool}
        rules = ChunkRules(job.base and _subset(job.base, used), _subset(job.head, used), definitions)
        messages.append(PackedChunks(job.run, compress_rules(rules), calls))
    return messages


def _calls(db: Connection, plan: Plan, chunks: list[int]) -> dict[int, tuple[list[int], bytes]]:
    """Each chunk's definition ids and calls. DuckDB writes the JSON, so no row becomes a Python object."""
    condition, values = calls_to_decide(plan)
    rows = db.execute(
        f"""
        SELECT call_id // {_SIZE} AS chunk, list(DISTINCT definition_id), encode(string_agg(concat(
            '[', call_id, ',', definition_id, ',', if(names_agent, to_json(agent_id)::VARCHAR, 'null'),
            ',', tool_args, ',', context, ']'
        ), ','))
        FROM stored_calls WHERE {spanning(chunks)} AND {among("chunk", chunks)} AND {condition}
        GROUP BY chunk
        """,
        values,
    ).fetchall()
    found = {index: (ids, calls) for index, ids, calls in rows}
    return {index: found.get(index, ([], b"")) for index in chunks}


def spanning(chunks: Collection[int]) -> str:
    return f"call_id BETWEEN {min(chunks) * _SIZE} AND {max(chunks) * _SIZE + _SIZE - 1}"


def _fitting_a_message(packed: dict[int, bytes]) -> Iterator[dict[int, bytes]]:
    group: dict[int, bytes] = {}
    for index, calls in packed.items():
        if group and len(calls) + sum(map(len, group.values())) > _PACKED_BYTES:
            yield group
            group = {}
        group[index] = calls
    yield group


def _subset(pack: RulePack, policy_ids: set[Any]) -> RulePack:
    return RulePack({name: pack.policies[name] for name in policy_ids if name in pack.policies})
