"""Small previews that are stored together."""

import asyncio
from types import SimpleNamespace

from msgspec.structs import replace

from remit.evaluation.stage import evaluate
from remit.expansion.stage import expand
from remit.ingest.stage import ingest
from remit.reporting.service import tenants
from remit.reporting.service.preview_groups import PreviewGroups
from remit.runtime.examples import example_job
from remit.runtime.jobs import new_run
from remit_schemas.messages import RunEnded, RunQueued
from remit_schemas.queries import RunQuery, SqlQuery
from remit_schemas.runs import RunLabels
from tests.reporting.analytics.samples import TENANT

ROWS = "SELECT count(*) FROM {} JOIN runs USING (run_id) WHERE run_id = '{}'"


def whole_preview():
    plan, batch = expand(ingest(new_run("preview", TENANT), example_job()))
    return evaluate(replace(batch, plan=plan))


def rows(store, batch):
    tables = ("previews", "findings", "proofs", "scenarios", "decisions")
    return [store.answer(SqlQuery(ROWS.format(table, batch.run.id))).rows[0][0] for table in tables]


def test_a_group_has_the_effect_of_its_messages_one_by_one(store):
    alone, new, queued, cancelled = (whole_preview() for _ in range(4))
    store.record(alone)
    store.record(RunQueued(queued.run, RunLabels()))
    store.record(RunEnded(cancelled.run, "cancelled", "it was cancelled"))
    expected = rows(store, alone)
    statuses = store.record_whole_previews([new, alone, queued, cancelled, new])
    complete = dict.fromkeys((alone.run.id, new.run.id, queued.run.id), "complete")
    assert statuses == complete | {cancelled.run.id: "cancelled"}
    assert all(expected) and not any(rows(store, cancelled))
    assert [rows(store, batch) for batch in (alone, new, queued)] == [expected] * 3
    assert store.answer(RunQuery(new.run.id)).report.run_id == new.run.id
    assert store.answer(SqlQuery("SELECT count(DISTINCT end_number) FROM runs")).rows == [(4,)]


def test_a_preview_that_cannot_be_stored_fails_no_other_of_its_group(store, monkeypatch):
    monkeypatch.setattr(tenants, "open_store", lambda _: store)
    first, broken, last = (whole_preview() for _ in range(3))
    broken.first_position = 2**70

    async def run():
        groups, delivery = PreviewGroups(tenants.Tenants()), SimpleNamespace(end_turn=lambda: None)
        sent = (groups.record(delivery, batch) for batch in (first, broken, last))
        return await asyncio.gather(*sent, return_exceptions=True)

    before, error, after = asyncio.run(run())
    assert (before, after) == ("complete", "complete") and isinstance(error, Exception)
    assert store.answer(RunQuery(broken.run.id)) is None
