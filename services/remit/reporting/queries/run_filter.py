"""The runs that a filter chooses. Lists and counts all read them from here, so they cannot disagree."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta

from remit.reporting.queries.paging import Test, Where
from remit.reporting.queries.run_search import Search
from remit.reporting.storage.database import Connection, identifier, literal
from remit.reporting.topics import Tallied, filter_key, filter_text
from remit_schemas import limits
from remit_schemas.dashboard_lists import RunFilter
from remit_schemas.runs import RunKind

NAMED = ("repository", "agent")

_COLUMNS = ("result", "repository", "pull_request", "agent", "subject", "base", "head")
# Few receipts have an `agent_id`, but a transcript's format is that of one agent.
_RESULTS: dict[RunKind, str] = {
    "preview": "risk, repository, pull_request, agent_id, {none}, base_sha, head_sha FROM previews",
    "reconciliation": "verdict, repository, NULL::BIGINT, coalesce(agent_id, transcript_format), task_id,"
    " base_sha, head_sha FROM receipts",
    "reevaluation": "{none}, {none}, NULL::BIGINT, {none}, {none}, base_pack_hash, head_pack_hash"
    " FROM reevaluations",
    "load": "{none}, repository, NULL::BIGINT, {none}, name, {none}, {none} FROM loads",
}


def named_runs(kind: RunKind | None) -> str:
    """A subquery of runs with the names that their results give, or else their jobs."""
    selects = (f"SELECT run_number, {select}" for each, select in _RESULTS.items() if kind in (each, None))
    results = " UNION ALL ".join(selects).format(none="NULL::VARCHAR")
    otherwise = {"result": "NULL", "subject": "purged_name"}
    names = (f"coalesce(r.{name}, {otherwise.get(name, f'l.{name}')}) AS {name}" for name in _COLUMNS)
    return (
        f"(SELECT runs.run_number, run_id, kind, status, created_at, reason, purged_at,"
        f" {', '.join(names)} FROM runs"
        f" LEFT JOIN ({results}) AS r (run_number, {', '.join(_COLUMNS)}) ON r.run_number = runs.run_number"
        " LEFT JOIN (FROM run_labels SEMI JOIN unfinished_runs USING (run_number)) AS l"
        f" ON l.run_number = runs.run_number WHERE kind = {literal(kind) if kind else 'kind'})"
    )


@dataclass(frozen=True)
class Chosen:
    """Describes the rows of the temporary table `chosen`. `choices` are the names that filters offer."""

    since: date | None
    until: date | None
    choices: dict[str, list[str]]


def choose_runs(db: Connection, kind: RunKind | None, only: RunFilter, today: date) -> Chosen:
    """Fills `chosen`, which lasts as long as the cursor."""
    source = named_runs(kind)
    starts = (only.since, today - timedelta(only.days - 1) if only.days else None)
    since = max(filter(None, starts), default=None)
    spellings = _spellings(db, source)
    tests: list[Test] = [
        ("created_at::DATE >= ?", since),
        ("created_at::DATE <= ?", only.until),
        ("lower(result) = lower(?) OR status = lower(?)", only.result),
        ("starts_with(run_id, lower(?))", only.run),
        *_topic_tests(only),
    ]
    for column in NAMED:
        if wanted := getattr(only, column):
            equal = [name for name in spellings[column] if filter_key(name) == filter_key(wanted)]
            tests.append((f"list_contains(?::VARCHAR[], coalesce({column}, ''))", equal))
    if only.search:
        tests += Search(db, source, has_files=kind in ("preview", None)).tests(only.search)
    where = Where(*tests)
    db.execute(
        "CREATE TEMP TABLE chosen AS SELECT run_number, created_at, result, repository, agent"
        f" FROM {source} WHERE {where.sql}",
        where.values,
    )
    return Chosen(since, only.until, {column: _choices(spellings[column]) for column in NAMED})


def _spellings(db: Connection, source: str) -> dict[str, Counter[str]]:
    found: dict[str, Counter[str]] = {column: Counter() for column in NAMED}
    for *names, count in db.execute(
        f"SELECT {', '.join(NAMED)}, count(*) FROM {source} GROUP BY ALL"
    ).fetchall():
        for column, name in zip(NAMED, names, strict=True):
            found[column][name or ""] += count
    return found


def _choices(spellings: Counter[str]) -> list[str]:
    commonest = {
        filter_key(name): filter_text(name) for name, _ in spellings.most_common(limits.FILTER_CHOICES)[::-1]
    }
    return [commonest[key] for key in sorted(commonest)]


def _topic_tests(only: RunFilter) -> Iterator[Test]:
    """One test for each topic. An effect, a person and a standing must hold of that same topic."""
    topics = [[name] for name in ("check", "path") if getattr(only, name)]
    topics += [[name, "effect"] for name in ("target", "cause") if getattr(only, name)]
    if only.effect and not (only.target or only.cause):
        topics.append(["effect"])
    for members in topics or [[]]:
        given = [name for name in (*members, "accepted_by", "identified_by") if getattr(only, name)]
        tests = [f"{identifier(name)} = (?)['{name}']" for name in given]
        values: dict[str, object] = {name: filter_key(getattr(only, name)) for name in given}
        if members and not (only.accepted_by or only.identified_by):
            # A person can accept a part of a check, which leaves the check unaccepted.
            tests.append(f"tally <> {Tallied.ACCEPTED}")
        if only.standing:
            tests.append(f"{identifier(only.standing)} = (?)['standing']")
            values["standing"] = True
        if tests:
            yield f"run_number IN (SELECT run_number FROM receipt_topics WHERE {' AND '.join(tests)})", values
