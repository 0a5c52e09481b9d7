"""Summing up the receipts that a filter chooses. Every count is of receipts, so that a list can show them."""

from collections import Counter
from itertools import chain

import msgspec

from remit.reporting.queries.paging import Where, ids_page
from remit.reporting.queries.run_filter import NAMED, choose_runs
from remit.reporting.queries.trend import trend
from remit.reporting.storage.database import Connection, among
from remit.reporting.storage.topic_table import STANDINGS
from remit.reporting.topics import Tallied, filter_key, filter_text
from remit_schemas import limits
from remit_schemas.dashboard import slice_of
from remit_schemas.dashboard_lists import Slice, Summary, SummaryQuery, Tally, Topic, Verdicts

# Each table of the page: its topics, and which of a topic's rows rank it. It leaves out those without any.
_TABLES = {
    "checks": ([Tallied.CHECKS], "receipts"),
    "blocked": ([Tallied.TARGETS, Tallied.UNTARGETED], "flagged"),
    "causes": ([Tallied.CAUSES], "receipts"),
    "paths": ([Tallied.PATHS], "receipts"),
    "effects": ([Tallied.EFFECTS], "receipts"),
    "targets": ([Tallied.TARGETS], "receipts"),
    "people": ([Tallied.PEOPLE], "receipts"),
    "accepted": ([Tallied.ACCEPTED], "receipts"),
}
_RANKING_ROWS = {"receipts": "true", "flagged": "(denied OR outside OR undecided)"}
# These can have a million topics, most of them in one receipt.
_OPEN_ENDED = ("blocked", "causes", "paths", "targets")
_OF_CHOSEN = "receipt_topics SEMI JOIN chosen USING (run_number)"


def summary(db: Connection, query: SummaryQuery) -> Summary:
    chosen, pages = choose_runs(db, "reconciliation", query.only, query.today), query.only.pages
    db.execute("SELECT result, count(*) FROM chosen WHERE result NOTNULL GROUP BY result")
    verdicts = dict(db.fetchall())
    db.execute(f"SELECT count(DISTINCT run_number) FROM {_OF_CHOSEN} WHERE accepted")
    ((accepted,),) = db.fetchall()
    commonest = _commonest(db, sum(verdicts.values()))
    return Summary(
        verdicts,
        accepted,
        trend(db, chosen, query.today),
        chosen.choices,
        groups={name: slice_of(_by(db, name), pages.get(name, 1), limits.SUMMARY_ROWS) for name in NAMED},
        tallies=_tallies(db, pages, commonest),
        shortened=[name for name, keys in commonest.items() if len(keys) == limits.SUMMARY_TOPICS],
    )


def _by(db: Connection, column: str) -> list[Verdicts]:
    names: dict[str, str] = {}
    counts: dict[str, Counter[str]] = {}
    select = (
        f"SELECT {column}, result, count(*) FROM chosen WHERE result NOTNULL GROUP BY ALL ORDER BY 3 DESC, 1"
    )
    for name, verdict, count in db.execute(select).fetchall():
        names.setdefault(key := filter_key(name), filter_text(name))
        counts.setdefault(key, Counter())[verdict] += count
    ranked = sorted(counts, key=lambda key: (-counts[key].total(), key))
    return [Verdicts(names[key], dict(counts[key])) for key in ranked]


def _commonest(db: Connection, receipts: int) -> dict[str, list[int]]:
    """With many receipts: the topics that each open-ended table is limited to, chosen from an even sample."""
    if receipts <= limits.SUMMARY_SAMPLE:
        return {}
    share = limits.SUMMARY_SAMPLE / receipts
    db.execute(f"CREATE TEMP TABLE sampled AS FROM chosen WHERE hash(run_number) % 10000 < {10000 * share}")
    found = {}
    for name in _OPEN_ENDED:
        tallies, rank = _TABLES[name]
        # A sample that cannot fill the table would miss its rare topics, and counting so few is quick.
        for source in ("sampled", "chosen"):
            db.execute(
                f"SELECT topic_key FROM receipt_topics SEMI JOIN {source} USING (run_number)"
                f" WHERE {among('tally', tallies)} AND {_RANKING_ROWS[rank]} GROUP BY topic_key"
                f" ORDER BY count(*) DESC, topic_key LIMIT {limits.SUMMARY_TOPICS}"
            )
            found[name] = [key for (key,) in db.fetchall()]
            if len(found[name]) == limits.SUMMARY_TOPICS:
                break
    return found


def _tallies(
    db: Connection, pages: dict[str, int], commonest: dict[str, list[int]]
) -> dict[str, Slice[Tally]]:
    """Reads numbers alone from the many rows, and names only for the few that are shown."""
    whole = among("tally", chain(*(of for name, (of, _) in _TABLES.items() if name not in commonest)))
    db.execute(
        "CREATE TEMP TABLE tallies AS SELECT topic_key, tally, max(run_number) AS latest,"
        f" count(*) AS receipts, sum({_RANKING_ROWS['flagged']}::INTEGER) AS flagged,"
        f" {', '.join(f'sum({name}::INTEGER) AS {name}' for name in STANDINGS)} FROM {_OF_CHOSEN}"
        f" WHERE {whole} OR topic_key IN (SELECT unnest(?::BIGINT[])) GROUP BY topic_key, tally",
        [list(chain(*commonest.values()))],
    )
    keys = {}
    for name, (tallies, rank) in _TABLES.items():
        where = Where(
            ("list_contains(?, tally)", list(map(int, tallies))),
            (f"{rank} > ?", 0),
            ("list_contains(?::BIGINT[], topic_key)", commonest.get(name)),
        )
        order, page = f"{rank} DESC, latest DESC, topic_key", pages.get(name, 1)
        keys[name] = ids_page(db, "topic_key", "tallies", where, order, page, limits.SUMMARY_ROWS)
    shown = among("topic_key", (key for page in keys.values() for key in page.items))
    latest = among(
        "run_number", (n for (n,) in db.execute(f"SELECT latest FROM tallies WHERE {shown}").fetchall())
    )
    rows = db.execute(
        f"SELECT topic_key, topic, reason, receipts, {', '.join(f'tallies.{name}' for name in STANDINGS)}"
        f" FROM (FROM receipt_topics WHERE {latest}) JOIN tallies USING (topic_key)"
        f" WHERE run_number = latest AND {shown}"
    ).fetchall()
    found = {
        key: Tally(
            msgspec.json.decode(topic, type=Topic),
            receipts,
            dict(zip(STANDINGS, counts, strict=True)),
            reason,
        )
        for key, topic, reason, receipts, *counts in rows
    }
    return {name: page.holding([found[key] for key in page.items]) for name, page in keys.items()}
