"""Commands that need no workers start none."""

import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from remit import settings
from remit.bus.keys import list_keys
from remit.runtime.local_bus import on_bus
from tests.pack_owner import limit_pack
from tests.support import remit, remit_json, write


@pytest.mark.parametrize(
    ("command", "status"),
    [
        *(
            (words, 0)
            for words in ("rules list", "rules history", "keys list", "repositories list", "dead-letters")
        ),
        *((words, 2) for words in ("runs list", "runs show a1 --wait", "sql VALUES(1)", "export out.duckdb")),
        ("rules activate abcdef --dry-run", 2),
    ],
)
def test_reading_an_empty_data_folder_starts_and_creates_nothing(command, status):
    remit(*command.split(), status=status)
    assert not settings.home().exists()


@pytest.mark.slow
def test_packs_need_only_the_broker(monkeypatch):
    started, start = [], subprocess.Popen.__init__

    def note(self, command, **options):
        if "--version" not in command:
            started.append(command[0].rpartition("/")[2])
        start(self, command, **options)

    monkeypatch.setattr(subprocess.Popen, "__init__", note)
    pushed = remit_json(
        "rules", "push", write("a.json", limit_pack(1)), "--activate", "--no-wait", "--tenant", "t"
    )
    assert [(row["hash"], row["active"]) for row in remit_json("rules", "list")] == [(pushed["hash"], True)]
    assert remit_json("rules", "activate", pushed["hash"], "--dry-run")["previous"] == pushed["hash"]
    assert started == ["nats-server"] * 3
    stored = remit_json("sql", "SELECT action FROM pack_events ORDER BY 1")
    assert stored == [{"action": "activate"}, {"action": "push"}]
    assert remit_json("runs", "show", pushed["run_id"])["status"] == "queued"


@pytest.mark.slow
def test_commands_at_the_same_time_take_turns_with_the_broker():
    remit("keys", "create", "--tenant", "t")
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(lambda _: len(on_bus(list_keys)), range(3))) == [1] * 3
