"""Adding each distinct scenario of past previews to the stored calls, for re-evaluations to use."""

import msgspec

from remit.reporting.storage.call_tables import definition_ids, tools_of
from remit.reporting.storage.database import (
    BYTES_PER_ID,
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
    _merge_scenarios(db, chosen)
    set_counter(db, "last_end_gathered", ended[-1][1])
    return len(ended) == _PREVIEWS_AT_ONCE


def _merge_scenarios(db: Connection, chosen: str) -> None:
    # The same trace file comes with every pull request, so its calls are not added up across previews.
    db.execute(f"""
        CREATE OR REPLACE TEMP TABLE seen AS
        SELECT digest, min(COLUMNS([
                'run_number', 'source', 'repository', 'definition_id', 'tool_name', 'tool_args', 'context'
            ])),
            min(agent) AS agent_id, min(names_agent) AS names_agent, max(occurrences) AS occurrences,
            min(seen) AS first_seen, max(seen) AS last_seen
        FROM (
            SELECT md5_number(json_array(
                    source = 'trace', repository, definition_id, agent_id,
                    json_normalize(tool_args), json_normalize(context)
                )) AS digest,
                *, coalesce(agent_id, own_agent) AS agent, agent_id IS NOT NULL AS names_agent,
                if(source = 'trace', count(*) OVER (PARTITION BY run_number, digest), 1) AS occurrences
            FROM (FROM stored_scenarios WHERE {chosen} AND source <> 'history' AND NOT {_OF_SETTINGS})
            JOIN uses USING (run_number, tool_name)
        ) GROUP BY digest
    """)
    db.execute("""
        UPDATE stored_calls SET last_seen = seen.last_seen FROM seen
        WHERE stored_calls.source <> 'load' AND stored_calls.digest = seen.digest
            AND seen.last_seen > stored_calls.last_seen
    """)
    first_id = counter(db, "next_call_id")
    ((ids_taken,),) = db.execute(f"SELECT coalesce(sum({_IDS_TAKEN}), 0) FROM {_NEW_CALLS}").fetchall()
    if ids_taken:
        db.execute(
            f"INSERT INTO stored_calls BY NAME SELECT ? - {_IDS_TAKEN} + sum({_IDS_TAKEN})"
            f" OVER (ORDER BY definition_id, digest) AS call_id, * FROM {_NEW_CALLS} ORDER BY call_id",
            [first_id],
        )
        take_call_ids(db, first_id, first_id + ids_taken)
    db.execute("DROP TABLE seen; DROP TABLE uses")
