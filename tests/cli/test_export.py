"""`remit export` and the analysts' catalog, without a stack."""

import os
import signal
import threading
from pathlib import Path

import duckdb
import pytest

from remit import settings
from remit.reporting.store import open_store
from tests.reporting.analytics.analyst import shapes
from tests.support import remit, write


def rows(path, query):
    with duckdb.connect(path, read_only=True) as db:
        return db.execute(query).fetchall()


def test_without_a_stack_saved_runs_are_published_and_exported():
    remit("demo")
    with duckdb.connect(settings.analytics_path("local"), read_only=True) as db:
        assert sum(count for _, count in shapes(db)) == 4
    path = write("out/it's.duckdb", "mine")
    assert "`--force`" in remit("export", path, status=2).stderr
    assert path.read_text() == "mine"
    remit("export", path, "--force")
    assert rows(path, "SELECT passed, failed FROM verdicts_by_agent") == [(1, 1)]
    assert "own databases" in remit("export", settings.database_path("local"), "--force", status=2).stderr


def test_ctrl_c_during_a_query_is_no_crash(monkeypatch):
    def slow_export(store, _since):
        with store.reading(None) as db:
            threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()
            db.execute("SELECT sum(hash(a.range + b.range)) FROM range(1000000) a, range(1000000) b")

    with open_store("local"):
        monkeypatch.setattr("remit.runtime.file_results.open_export", slow_export)
    assert remit("export", "a.duckdb", status=130).stderr == "Interrupted. No file was written.\n"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((".", "--force"), "is not a file"),
        (("a.duckdb", "--since", "soon"), "is not a time"),
        (("a.duckdb",), "there are no results"),
    ],
)
def test_an_export_that_cannot_be_made_says_why_and_leaves_nothing(arguments, words):
    assert words in remit("export", *arguments, status=2).stderr
    assert not [path for path in Path().iterdir() if path.is_file()]
