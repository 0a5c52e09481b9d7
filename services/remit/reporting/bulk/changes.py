"""Storing the changes that evaluation finds. Any thread can prepare rows, which leaves the writer little."""

from collections import defaultdict
from collections.abc import Collection, Sequence

import msgspec
from msgspec.structs import astuple

from remit.reporting.bulk.chunks import spanning
from remit.reporting.storage.database import Connection, json_cell
from remit_schemas import limits
from remit_schemas.messages import ChunkDecided
from remit_schemas.rules import Outcome


class PreparedChunks(ChunkDecided, kw_only=True):
    """An answer with its rows, as the JSON of each parameter that inserts them. It is never sent."""

    kinds: str
    calls: list[str]


def merged(answers: Sequence[ChunkDecided], without: Collection[int] = ()) -> ChunkDecided:
    """One answer for all the chunks of these. Those of `without` have no changes, and repeats count once."""
    counted = set(without)
    positions: dict[Outcome, int] = {}
    calls: defaultdict[tuple[int, int], list[int]] = defaultdict(list)
    policy_ids: dict[int, str | None] = {}
    for answer in answers:
        moved = [positions.setdefault(outcome, len(positions)) for outcome in answer.outcomes]
        has_repeats = not counted.isdisjoint(answer.indexes)
        for before, after, ids in answer.groups + [(old, new, [n]) for n, old, new in answer.changes]:
            calls[moved[before], moved[after]] += (
                [n for n in ids if n // limits.CALLS_PER_CHUNK not in counted] if has_repeats else ids
            )
        counted.update(answer.indexes)
        policy_ids |= answer.policy_ids
    first, *others = sorted({index for answer in answers for index in answer.indexes})
    groups = [(before, after, ids) for (before, after), ids in calls.items() if ids]
    return ChunkDecided(answers[0].run, first, list(positions), [], policy_ids, others, groups)


def prepare(db: Connection, answers: Sequence[ChunkDecided], without: Collection[int] = ()) -> PreparedChunks:
    """It only reads. DuckDB writes the JSON, so no call becomes a Python object."""
    answer = merged(answers, without)
    rows = db.execute(
        f"""
        SELECT min(call_id) AS kind, position, definition_id, [source, repository, agent_id, tool_name],
            string_agg(call_id, ','), string_agg(occurrences, ',')
        FROM (
            SELECT position, unnest(ids) AS call_id
            FROM unnest(?::JSON::BIGINT[][]) WITH ORDINALITY g(ids, position)
        )
        JOIN (FROM stored_calls WHERE {spanning(answer.indexes)}) USING (call_id)
        GROUP BY position, definition_id, source, repository, agent_id, tool_name ORDER BY kind
        """,
        [json_cell([ids for _, _, ids in answer.groups])],
    ).fetchall()
    outcomes = [
        astuple(answer.outcomes[old]) + astuple(answer.outcomes[new]) for old, new, _ in answer.groups
    ]
    kinds = [
        (str(kind), *names, answer.policy_ids.get(definition_id), *outcomes[position - 1])
        for kind, position, definition_id, names, _, _ in rows
    ]
    ids, occurrences = ("[" + ",".join(f"[{row[column]}]" for row in rows) + "]" for column in (-2, -1))
    calls = [json_cell([kind for kind, *_ in rows]), ids, occurrences] if rows else []
    return PreparedChunks(**msgspec.structs.asdict(answer), kinds=json_cell(kinds), calls=calls)


def store_chunks(db: Connection, run_number: int, answer: ChunkDecided) -> None:
    entered = db.execute(
        "INSERT INTO batch_ledger SELECT ?, unnest(?::JSON::INTEGER[])"
        " ON CONFLICT DO NOTHING RETURNING batch",
        [run_number, json_cell(answer.indexes)],
    ).fetchall()
    if not entered:
        return
    repeats = set(answer.indexes).difference(index for (index,) in entered)
    if repeats or not isinstance(answer, PreparedChunks):
        answer = prepare(db, [answer], repeats)
    if not answer.calls:
        return
    texts = ", ".join(f"k[{n}]" for n in range(2, 13))
    # Given straight to the casts, the parameters would also be made into lists while planning.
    db.execute(
        f"INSERT INTO change_kinds SELECT k[1], run_id, {run_number}, {texts}"
        " FROM (SELECT run_id, unnest(kinds::JSON::VARCHAR[][]) AS k FROM (SELECT ? AS run_id, ? AS kinds))",
        [answer.run.id, answer.kinds],
    )
    db.execute(
        f"""
        INSERT INTO changed_calls SELECT {run_number}, kind, unnest(ids), unnest(counts) FROM (
            SELECT unnest(from_json_strict(kinds, '["BIGINT"]')) AS kind,
                unnest(from_json_strict(ids, '[["BIGINT"]]')) AS ids,
                unnest(from_json_strict(counts, '[["BIGINT"]]')) AS counts
            FROM (SELECT ? AS kinds, ? AS ids, ? AS counts)
        )
        """,
        answer.calls,
    )
