"""Adding each distinct scenario of past previews to the stored calls, for re-evaluations to use."""

import msgspec

from remit.reporting.storage.call_tables import definition_ids, tools_of
from remit.reporting.storage.database import (
    BYTES_PER_ID,
    ROW_GROUP_BYTES,
    Connection,
    among,
    append,
    counter,
    set_counter,
    take_call_ids,
)
from remit_schemas.messages import Definition
from remit_schemas.preview import Manifests

_IDS_TAKEN = f"(1 + (strlen(tool_args) + strlen(context)) // {BYTES_PER_ID})"
_NEW_CALLS = "seen ANTI JOIN (SELECT digest FROM stored_calls WHERE source <> 'load') USING (digest)"
_PREVIEWS_AT_ONCE = 200
_IDS_AT_ONCE = ROW_GROUP_BYTES // 4 // BYTES_PER_ID
# No rule pack decides the witness of a finding about settings.
_OF_SETTINGS = "(source = 'witness' AND regexp_full_match(scenario_id, 'settings/[0-9]+'))"


def gather_scenarios(db: Connection) -> bool:
    """Adds the scenarios of some previews that have ended since the last call. Returns whether more wait."""
    ended = db.execute(
        "SELECT run_number, end_number FROM runs WHERE end_number > ? AND kind = 'preview'"
        " AND status = 'complete' ORDER BY end_number LIMIT ?",
        [counter(db, "last_end_gathered"), _PREVIEWS_AT_ONCE],
    ).fetchall()
    if not ended:
        return False
    # It outlasts this transaction. If it is lost, the same previews are read again, which adds no call twice.
    db.execute(
        "CREATE TEMP TABLE IF NOT EXISTS ungathered (last_end BIGINT, first_id BIGINT, ids BIGINT,"
        " digest UHUGEINT, run_number BIGINT, position INTEGER, first_run BIGINT, occurrences BIGINT,"
        " first_seen TIMESTAMP, last_seen TIMESTAMP)"
    )
    ((last_end,),) = db.execute("SELECT max(last_end) FROM ungathered").fetchall()
    if last_end is None:
        _find_new_calls(db, ended)
    if _store_some(db):
        return True
    set_counter(db, "last_end_gathered", last_end or ended[-1][1])
    db.execute("DROP TABLE ungathered; DROP TABLE uses")
    return last_end is not None or len(ended) == _PREVIEWS_AT_ONCE


def _find_new_calls(db: Connection, ended: list[tuple[int, int]]) -> None:
    chosen = among("run_number", (number for number, _ in ended))
    db.execute(f"SELECT run_number, list(DISTINCT tool_name) FROM stored_scenarios WHERE {chosen} GROUP BY 1")
    tools = dict(db.fetchall())
    uses, definitions = [], []
    db.execute(
        f"SELECT run_number, repository, created_at, report -> 'manifests' FROM previews WHERE {chosen}"
    )
    for number, repository, created_at, text in db.fetchall():
        manifests = msgspec.json.decode(text, type=Manifests)
        known, agent_id = tools_of(manifests), manifests.head.get("agent_id")
        for name in tools.get(number, ()):
            uses.append((number, name, repository, created_at, agent_id))
            definitions.append(Definition(name, known.get(name), agent_id))
    db.execute(
        "CREATE OR REPLACE TEMP TABLE uses (run_number BIGINT, tool_name VARCHAR, repository VARCHAR,"
        " seen TIMESTAMP, own_agent VARCHAR, definition_id INTEGER)"
    )
    ids = definition_ids(db, definitions)
    append(db, "uses", ((*use, definition_id) for use, definition_id in zip(uses, ids, strict=True)))
    _take_digests(db, chosen)
    # Only numbers are grouped, since DuckDB cannot move grouped texts to disk.
    # The same trace file comes with every pull request, so its calls are not added up across previews.
    db.execute(f"""
        CREATE OR REPLACE TEMP TABLE seen AS
        SELECT digest, arg_min(ids, choice) AS ids, arg_min(run_number, choice) AS run_number,
            (min(choice) % {2**32})::INTEGER AS position, min(run_number) AS first_run,
            max(occurrences) AS occurrences, min(seen) AS first_seen, max(seen) AS last_seen,
            min(definition_id) AS definition_id
        FROM (
            SELECT digest, run_number, min(choice) AS choice, arg_min(ids, choice) AS ids, min(seen) AS seen,
                if(bool_or(is_trace), count(*), 1) AS occurrences, min(definition_id) AS definition_id
            FROM digests GROUP BY digest, run_number
        ) GROUP BY digest
    """)
    db.execute("""
        UPDATE stored_calls SET last_seen = seen.last_seen FROM seen
        WHERE stored_calls.source <> 'load' AND stored_calls.digest = seen.digest
            AND seen.last_seen > stored_calls.last_seen
    """)
    db.execute(
        "INSERT INTO ungathered SELECT ?, sum(ids) OVER (ORDER BY definition_id, digest) - ids,"
        f" ids, * EXCLUDE (definition_id, ids) FROM {_NEW_CALLS}",
        [ended[-1][1]],
    )
    db.execute("DROP TABLE seen; DROP TABLE digests")


def _take_digests(db: Connection, chosen: str) -> None:
    """Takes a stretch of rows at a time, as a join collects 2,048 rows however large they are."""
    stretches = db.execute(
        "SELECT min(place), max(place) FROM ("
        f" SELECT place, sum(ids) OVER (ORDER BY place) // {_IDS_AT_ONCE} AS stretch"
        f" FROM (SELECT rowid AS place, {_IDS_TAKEN} AS ids FROM stored_scenarios WHERE {chosen})"
        ") GROUP BY stretch"
    ).fetchall()
    start = "CREATE OR REPLACE TEMP TABLE digests AS"
    for first, last in stretches or [(0, 0)]:
        # Of equal calls, the least `choice` is stored: by the name of its source, and then the earliest.
        db.execute(f"""
            {start} SELECT md5_number(json_array(
                    source = 'trace', repository, definition_id, agent_id,
                    json_normalize(tool_args), json_normalize(context)
                )) AS digest,
                run_number, definition_id, seen, source = 'trace' AS is_trace, {_IDS_TAKEN} AS ids,
                (ascii(source)::HUGEINT * {2**63} + run_number) * {2**32} + position AS choice
            FROM (
                FROM stored_scenarios WHERE rowid BETWEEN {first} AND {last}
                    AND {chosen} AND source <> 'history' AND NOT {_OF_SETTINGS}
            ) JOIN uses USING (run_number, tool_name)
        """)
        start = "INSERT INTO digests"


def _store_some(db: Connection) -> bool:
    """Stores as many new calls as fit in memory, and returns whether more wait."""
    ((start, end, first_run, last_run, total),) = db.execute(
        "SELECT min(first_id), max(first_id + ids), min(run_number), max(run_number),"
        " (SELECT max(first_id + ids) FROM ungathered) FROM ungathered"
        f" WHERE first_id < (SELECT min(first_id) FROM ungathered) + {_IDS_AT_ONCE}"
    ).fetchall()
    if start is None:
        return False
    first_id = counter(db, "next_call_id")
    db.execute(f"""
        INSERT INTO stored_calls BY NAME
        SELECT first_id + {first_id - start} AS call_id, first_run AS run_number, digest, source, repository,
            definition_id, tool_name, coalesce(agent_id, own_agent) AS agent_id,
            agent_id IS NOT NULL AS names_agent, tool_args, context, occurrences, first_seen, last_seen
        FROM (FROM stored_scenarios WHERE run_number BETWEEN {first_run} AND {last_run})
        JOIN (FROM ungathered WHERE first_id < {end}) USING (run_number, position)
        JOIN uses USING (run_number, tool_name) ORDER BY call_id
    """)
    take_call_ids(db, first_id, first_id + end - start)
    db.execute(f"DELETE FROM ungathered WHERE first_id < {end}")
    return bool(end < total)
