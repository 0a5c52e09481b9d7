"""A load whose sender is gone ends by itself."""

from datetime import UTC, datetime, timedelta

import pytest
from msgspec.structs import replace

from remit.reporting.service.abandoned_loads import end_abandoned_loads
from remit.reporting.store import open_store
from remit.runtime.local_broker import any_broker
from remit.runtime.local_bus import on_bus
from remit_schemas import limits, subjects
from remit_schemas.queries import BeginQuery, RunQuery
from tests.reporting.test_bulk import load_parts, random_calls, rows

LIMIT = timedelta(seconds=limits.LOAD_IDLE_SECONDS)


@pytest.mark.slow
def test_a_load_ends_once_it_is_idle_and_no_part_waits(store):
    def after(time, store):
        on_bus(lambda bus: end_abandoned_loads(bus, store, datetime.now(UTC) + time), url)
        return store.answer(RunQuery(run.id))

    first, second = load_parts(random_calls(4), size=2)
    run = replace(first.run, tenant=store.tenant, created_at=first.run.created_at - 10 * LIMIT)
    with any_broker() as url:
        store.answer(BeginQuery(run))
        assert after(LIMIT / 2, store).status == "running"
        store.record(replace(first, run=run))
        assert after(LIMIT / 2, store).status == "running"
        assert rows(store, "SELECT count(*) FROM calls") == [[0]]
        store.close()
        with open_store(store.tenant) as restarted:
            on_bus(lambda bus: bus.send(replace(second, run=run)), url)
            assert after(LIMIT, restarted).status == "running"
            on_bus(lambda bus: bus.js.purge_stream(subjects.WORK_STREAM), url)
            state = after(LIMIT, restarted)
            assert (state.status, state.reason[:27]) == ("cancelled", "no part came for 10 minutes")
            assert rows(restarted, "SELECT count(*) FROM stored_calls") == [[0]]

            again = replace(run, created_at=datetime.now(UTC) + 2 * LIMIT)
            for message in (first, second):
                restarted.record(replace(message, run=again))
            assert after(3 * LIMIT, restarted).load.calls == 8
