"""What results say after a purge, also if the purge or the result is one of Remit 0.1."""

from datetime import UTC, datetime

import duckdb
import msgspec
import pytest
from msgspec.structs import replace

from remit import settings
from remit.evaluation.stage import evaluate
from remit.expansion.stage import expand
from remit.ingest.stage import ingest
from remit.render.preview import preview_markdown
from remit.render.reevaluation import reevaluation_markdown
from remit.reporting.store import open_store
from remit.runtime.jobs import new_run
from remit_schemas.bulk import Purge, Sighting
from remit_schemas.messages import ScenarioBatch
from remit_schemas.queries import BeginQuery, HistoryQuery, PurgeQuery, RunQuery, RunsQuery
from tests.compatibility.conftest import Release
from tests.compatibility.outputs import HOME, TENANT
from tests.reporting.test_bulk import NEW, OLD, TOOLS, load_parts, reevaluated, rows
from tests.support import job, remit, remit_json


def year(number):
    return datetime(number, 1, 1, tzinfo=UTC)


def add_load(store, *years_of_calls):
    [message] = load_parts([("pay", {"n": 20 + n}, None, {}) for n in range(len(years_of_calls))])
    for call, years in zip(message.part.calls, years_of_calls, strict=True):
        call.sightings = [Sighting(at=year(number)) for number in years]
    store.record(message)
    return message


def replaying_preview(store):
    valid = ingest(new_run("preview", "t"), job(TOOLS, TOOLS, OLD, NEW))
    valid.history = store.answer(HistoryQuery(["own"], ["pay"], ["pay"]))
    return [evaluate(m) if isinstance(m, ScenarioBatch) else m for m in expand(valid)]


def state(store, run_id):
    return store.answer(RunQuery(run_id, with_recorded_values=True))


def replayed(report):
    return sorted((s for s in report.scenarios if s.source == "history"), key=lambda s: s.id)


def test_each_purge_marks_what_it_removes_with_its_own_time(store):
    load = add_load(store, (2020, 2020), (2020, 2024), (2024, 2024))
    result, preview, late = reevaluated(store), replaying_preview(store), replaying_preview(store)
    for message in preview:
        store.record(message)
    assert b"purged" not in msgspec.json.encode([state(store, m.run.id) for m in (load, preview[0])])

    started = datetime.now(UTC)
    store.answer(PurgeQuery(Purge(before=year(2022))))
    first = state(store, load.run.id).load.purged
    assert (first.calls, first.is_exact, first.at > started) == (3, True, True)
    report = state(store, preview[0].run.id).report
    assert [(s.tool_args, s.purged and s.purged.at) for s in replayed(report)] == [
        ({}, first.at),
        ({"n": 21}, msgspec.UNSET),
        ({"n": 22}, msgspec.UNSET),
    ]
    when = f"on {first.at:%Y-%m-%d %H:%M} UTC"
    assert f"The arguments of 1 distinct replayed call were purged {when}." in preview_markdown(report)
    markdown = reevaluation_markdown(state(store, result.run_id).reevaluation)
    assert f"2 changed calls were purged, the last {when}." in markdown

    for _ in range(2):  # the second finds nothing, and must not move the time
        store.answer(PurgeQuery(Purge(load.run.id)))
    gone = state(store, load.run.id)
    assert (gone.status, gone.name, gone.load, gone.reason) == ("purged", "calls", None, "it was purged")
    [listed] = store.answer(RunsQuery(10, kind="load")).items
    assert (listed.name, listed.purged) == ("calls", gone.purged)
    # A key that may only submit sees no values, but it sees the marks.
    times = [s.purged.at for s in replayed(store.answer(RunQuery(preview[0].run.id)).report)]
    assert times == [first.at, gone.purged.at, gone.purged.at]
    after = state(store, result.run_id).reevaluation
    assert (after.changed, after.purged.calls, after.purged.at) == (6, 6, gone.purged.at)
    assert rows(store, "SELECT count(purged_at) FROM scenarios") == [[3]]

    for message in late:
        store.record(message)
    assert [s.purged.is_exact for s in replayed(state(store, late[0].run.id).report)] == [False] * 3

    again = replace(load, run=replace(load.run, created_at=datetime.now(UTC)))
    store.answer(BeginQuery(again.run))
    store.record(again)
    assert b"purged" not in msgspec.json.encode(state(store, load.run.id))


@pytest.fixture
def old_database(request, monkeypatch):
    """The release's database, and the ids of its runs."""
    Release(request.config.rootpath / "tests/compatibility/releases/0.1.0").unpack_home()
    monkeypatch.setenv("REMIT_HOME", HOME)
    with duckdb.connect(settings.database_path(TENANT)) as db:
        yield db


def test_a_database_of_the_release_keeps_every_changed_decision(old_database):
    old_database.execute("UPDATE stored_decision_changes SET agent_id = NULL WHERE call_id % 2 = 0")
    listed = "FROM decision_changes ORDER BY ALL"
    before = old_database.execute(listed).fetchall()
    old_database.close()
    with open_store(TENANT) as store, store.reading() as db:
        assert before and db.execute(listed).fetchall() == before


@pytest.mark.parametrize("has_undated_purge", [False, True])
def test_a_database_of_the_release_says_what_can_be_known(old_database, has_undated_purge):
    db = old_database
    [(load, preview, result, at)] = db.execute(
        "SELECT (SELECT run_id FROM loads), (SELECT min(run_id) FROM scenarios WHERE source = 'history'),"
        " (SELECT arg_max(run_id, changed) FROM reevaluations), max(created_at) + INTERVAL 1 HOUR FROM runs"
    ).fetchall()
    # What that release's purge of the load did, and what it stored of 1,004 calls that it could not decide.
    warnings = '["Skipped 1,004 calls of receipts, as their decision depends on a masked value."]'
    db.execute(f"""
        DELETE FROM stored_decision_changes WHERE source = 'load';
        DELETE FROM stored_calls WHERE source = 'load';
        DELETE FROM loads;
        UPDATE runs SET status = 'purged', ended_at = '{at}' WHERE run_id = '{load}';
        UPDATE counters SET value = value + 1 + {has_undated_purge}::INT WHERE name LIKE 'purges%';
        UPDATE reevaluations
        SET report = json_merge_patch(report, '{{"skipped": 1009, "warnings": {warnings}}}');
    """)
    db.close()
    at = at.replace(tzinfo=UTC)
    with open_store(TENANT) as store:
        gone, report, result = (
            state(store, load),
            state(store, preview).report,
            state(store, result).reevaluation,
        )
    assert (gone.purged.at, gone.purged.is_exact, gone.name) == (at, True, msgspec.UNSET)
    marks = {s.id: s.purged for s in replayed(report)}
    assert {mark.is_exact for mark in [*marks.values(), result.purged]} == {not has_undated_purge}
    assert marks["history/2"].at == at  # the report names its load
    assert (result.purged.at == at, result.purged.calls) == (not has_undated_purge, 6)
    assert ("on or before" in preview_markdown(report)) == has_undated_purge
    assert (result.skipped, result.undecided) == (5, 1004)
    assert "5 skipped, as their policy is unchanged, and 1,004 that" in reevaluation_markdown(result)
    if not has_undated_purge:
        for command in (["list"], ["show", load]):
            assert f"purged on {at:%Y-%m-%d}" in " ".join(
                remit("runs", *command, "--tenant", TENANT).stdout.split()
            )
        listed = {run["run_id"]: run["purged"] for run in remit_json("runs", "list", "--tenant", TENANT)}
        assert (listed[load]["is_exact"], listed[preview]) == (True, None)
