"""The notices of queued runs, which are held and stored together."""

import asyncio
from types import SimpleNamespace

from remit.reporting.service import notices, tenants
from remit.runtime.jobs import new_run
from remit_schemas.messages import RunQueued
from remit_schemas.queries import RunQuery
from remit_schemas.runs import RunLabels
from tests.reporting.analytics.samples import TENANT


def test_a_notice_that_cannot_be_stored_fails_no_other_and_no_query(store, monkeypatch):
    monkeypatch.setattr(tenants, "open_store", lambda _: store)
    monkeypatch.setattr(notices, "_HOLD_SECONDS", 0)
    first, broken, last = (
        RunQueued(new_run("preview", TENANT), RunLabels(pull_request=number)) for number in (1, 2**70, 3)
    )
    held, delivery = notices.Notices(tenants.Tenants()), SimpleNamespace(end_turn=lambda: None)

    async def run():
        sent = (held.record(delivery, notice) for notice in (first, broken, last, last))
        return await asyncio.gather(*sent, held.store(TENANT), return_exceptions=True)

    assert [error is not None for error in asyncio.run(run())] == [False, True, False, False, False]
    assert [store.answer(RunQuery(notice.run.id)).status for notice in (first, last)] == ["queued"] * 2
    assert held.state_of(TENANT, broken.run.id) is None
