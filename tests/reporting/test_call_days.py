"""Equal calls share a row, yet each counts under its own time."""

import random
from collections import Counter
from contextlib import closing
from datetime import UTC, datetime, timedelta

import msgspec
import pytest
from msgspec.structs import replace

from remit.formats.dropped_fields import DroppedFields
from remit.formats.logs.reading import Calls
from remit.reconciliation.stage import reconcile
from remit.reporting.analytics.publisher import publish
from remit.runtime import counted_calls
from remit.runtime.examples import example_reconciliation
from remit.runtime.jobs import new_run
from remit_schemas.bulk import CallFilter, LoadPart, Purge, RecordedCall, Sighting
from remit_schemas.history import AgentCall
from remit_schemas.messages import CallsRecorded, SpansReceived, ValidReconciliation
from remit_schemas.queries import HistoryQuery, PurgeQuery
from remit_schemas.runs import run_of_spans
from remit_schemas.spans import SpanCall
from remit_schemas.traces import TraceRow
from tests.reporting.analytics.samples import open_catalog
from tests.reporting.test_bulk import TOOLS, reevaluated

START = datetime(2020, 1, 30, tzinfo=UTC)
BY_DAY = "SELECT source, day, sum(occurrences) FROM call_days GROUP BY ALL"


def add_load(store, made):
    calls = Calls([TraceRow("pay", tool_args={"n": n}) for n, _ in made], [Sighting(at=at) for _, at in made])
    with closing(counted_calls.CountedCalls()) as counted:
        run = new_run("load", "t")
        counted.add([calls], DroppedFields([]))
        parts = counted.count()
        for index, part in enumerate(counted.parts()):
            store.record(CallsRecorded(run, LoadPart("calls", None, index, parts, TOOLS, part)))


def add_spans(store, made):
    calls = [
        SpanCall("pay", {"n": n}, ["own"], Sighting(at=at), None, f"trace{i}", f"span{i}", "ran")
        for i, (n, at) in enumerate(made)
    ]
    store.record(SpansReceived(run_of_spans("t", datetime.now(UTC)), calls))


def add_transcript(store, made):
    job = replace(example_reconciliation("run.overreaching.jsonl", "src/cart.py"), agent_id="own")
    calls = [
        AgentCall(f"run#{i}", "pay", {"n": n}, at and int(at.timestamp())) for i, (n, at) in enumerate(made)
    ]
    store.record(
        replace(reconcile(ValidReconciliation(new_run("reconciliation", "t"), job), None), calls=calls)
    )


def by_day(db):
    return {(source, day): count for source, day, count in db.execute(BY_DAY).fetchall()}


def test_days_since_history_and_purges_agree_with_the_calls_as_they_were_made(store, monkeypatch):
    monkeypatch.setattr(counted_calls, "_SIGHTINGS_BYTES", 200)
    rng, now, made = random.Random(1), datetime.now(UTC), []
    for source, add in (("load", add_load), ("span", add_spans), ("receipt", add_transcript)):
        times = sorted(START + timedelta(hours=rng.randrange(120)) for _ in range(40))
        calls = [(rng.choice([5, 20, 21]), at) for at in (*times, None)]
        if source == "receipt":
            add(store, calls[:25])  # the transcript grows
        add(store, calls)
        publish(store)
        made += [(source, n, at or now) for n, at in calls]
    with open_catalog() as db:
        assert by_day(db) == Counter((source, at.date()) for source, _, at in made)

    moment = START + timedelta(hours=61)
    later = [call for call in made if call[2] >= moment]
    expected = (len(later), sum(n != 5 for _, n, _ in later), [])
    result = reevaluated(store, CallFilter(since=moment))
    assert (result.evaluated, result.changed, result.warnings) == expected

    assert store.answer(PurgeQuery(Purge(before=moment))).calls == len(made) - len(later)
    result = reevaluated(store)
    assert (result.evaluated, result.changed, result.warnings) == expected
    assert store.answer(HistoryQuery(["own"], ["pay"], [])).by_tool == {"pay": len(later)}
    with store.reading() as db:
        assert by_day(db) == Counter((source, at.date()) for source, _, at in later)
        first = db.execute("SELECT min(first_seen) FROM calls").fetchall()[0][0]
    assert first.replace(tzinfo=UTC) == min(at for *_, at in later)


def test_a_purged_part_of_a_transcript_does_not_double_the_rest(store):
    made = [(5, START), (5, START + timedelta(days=9)), (5, datetime(2999, 1, 1, tzinfo=UTC))]
    add_transcript(store, made)
    store.answer(PurgeQuery(Purge(before=START + timedelta(days=1))))
    add_transcript(store, made[1:])
    with store.reading() as db:
        days = [START.date() + timedelta(days=9), datetime.now(UTC).date()]
        assert by_day(db) == {("receipt", day): 1 for day in days}


def test_calls_without_sightings_count_under_their_last_time_with_a_warning(store):
    last = START + timedelta(days=40)
    call = RecordedCall("pay", msgspec.Raw(b'{"n":20}'), None, msgspec.Raw(b"{}"), 7, START, last)
    store.record(CallsRecorded(new_run("load", "t"), LoadPart("calls", None, 0, 1, TOOLS, [call])))
    result = reevaluated(store, CallFilter(since=last))
    assert result.changed == 7 and "include 7 calls of which some were made earlier" in result.warnings[0]
    assert store.answer(PurgeQuery(Purge(before=last))).calls == 0
    with store.reading() as db:
        assert db.execute("SELECT day, occurrences, is_dated FROM call_days").fetchall() == [
            (last.date(), 7, False)
        ]
    with pytest.raises(msgspec.ValidationError, match="more `sightings` than `occurrences`"):
        msgspec.json.decode(b'["pay", {}, null, {}, 1, null, null, [[], []]]', type=RecordedCall)
