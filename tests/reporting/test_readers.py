"""A purge and the reads that it meets."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from remit.errors import UnavailableError
from remit.reporting.storage.readers import Read
from remit_schemas import limits
from remit_schemas.bulk import Purge
from remit_schemas.queries import PurgeQuery, SqlQuery
from tests.reporting.analytics.samples import load_messages, record
from tests.support import ENDLESS_SQL


def test_a_purge_gets_its_turn_among_steady_readers_and_stops_an_endless_one(store, monkeypatch):
    monkeypatch.setattr(limits, "PURGE_WAIT_SECONDS", 0.2)
    load, is_reading, is_purged = record(store, load_messages()), threading.Event(), threading.Event()

    def read_steadily():
        while not is_purged.is_set():
            with store.reading():
                is_purged.wait(0.02)
        return store.answer(SqlQuery("SELECT count(*) FROM calls")).rows

    def read_for_ever():
        with store.reading() as db:
            is_reading.set()
            db.execute(ENDLESS_SQL).fetchall()

    with ThreadPoolExecutor() as pool:
        steady, endless = [pool.submit(read_steadily) for _ in range(3)], pool.submit(read_for_ever)
        is_reading.wait()
        try:
            assert store.answer(PurgeQuery(Purge(load))).calls
        finally:
            is_purged.set()
        with pytest.raises(UnavailableError, match="a purge stopped"):
            endless.result()
        assert [reader.result() for reader in steady] == [[(0,)]] * 3


def test_a_read_that_is_stopped_before_it_starts_never_runs(store):
    (read := Read()).stop("its client has gone")
    with pytest.raises(UnavailableError, match="its client has gone"):
        store.answer(SqlQuery(ENDLESS_SQL), read)


def test_a_query_ends_at_the_limit_of_time(store, monkeypatch):
    monkeypatch.setattr(limits, "QUERY_SECONDS", 0.2)
    assert "ran past the limit" in store.answer(SqlQuery(ENDLESS_SQL)).error
