"""What is too long for memory gives the same JSON, and the same report, as what is held."""

import json
import os
import random
from pathlib import Path

import msgspec
import pytest

from remit.errors import InputError
from remit.formats import jobs, spools
from remit.formats.run_states import decode_state
from remit.formats.scratch import Scratch, as_bytes, reader_of, scratch_file
from remit.formats.traces import read_trace
from remit.render.preview import preview_markdown
from remit.reporting.storage import preview_tables, scenario_calls
from remit.reporting.store import Store
from remit.rules.findings import digest, digest_of_many
from remit.runtime.jobs import new_run
from remit.runtime.preview_stages import chain_preview
from remit_schemas import limits
from remit_schemas.preview import PreviewJob
from remit_schemas.queries import RunQuery
from tests.support import job, pack, source, tool

RUN = new_run("preview", "t")


def hold_little(monkeypatch):
    monkeypatch.setattr(limits, "HELD_BYTES", 500)
    monkeypatch.setattr(limits, "SCENARIO_BATCH_BYTES", 4_000)
    monkeypatch.setattr(preview_tables, "_BYTES_AT_ONCE", 9_000)
    monkeypatch.setattr(jobs, "_PIECE_BYTES", 13)


def traced_job():
    rng = random.Random(1)
    rows = [
        {
            "tool_name": rng.choice(["pay", "mcp__shop__pay", "other"]),
            "id": rng.choice(["a", "a~2", "a\0", "pay/witness-1", n, None]),
            "tool_args": {"amount": rng.randrange(30), "note": ['😀\\"\n', {}, []]},
            "expect": rng.choice(["denied", None]),
        }
        for n in range(100)
    ]
    made = job([tool()], [tool()], *(pack((f"args.amount <= {n}", "approved")) for n in (5, 20)))
    text = "\n".join(json.dumps(row, ensure_ascii=False) for row in rows)
    made.traces = [source("calls", f"\ufeff{text}\nbad"), source("blank", " " * 600)]
    return made


@pytest.mark.parametrize("ensure_ascii", [True, False])
def test_a_long_trace_is_cut_only_between_characters(monkeypatch, ensure_ascii):
    sent = msgspec.json.encode(traced_job())
    body = json.dumps(json.loads(sent), ensure_ascii=ensure_ascii).encode()
    expected = jobs.content_digest(body, "preview")
    hold_little(monkeypatch)
    decoded = jobs.decode_job(body, PreviewJob)
    assert isinstance(decoded.traces[0].text, Scratch)
    assert as_bytes(spools.encode(decoded)) == sent
    assert jobs.content_digest(body, "preview") == expected


@pytest.mark.parametrize("text", [b"5", b'"' + b"a" * 600 + b'\xff"', b'"\\ud83d' + b"a" * 600 + b'"'])
def test_a_bad_text_gets_the_same_error_in_a_long_job(monkeypatch, text):
    def error():
        with pytest.raises(InputError) as raised:
            jobs.decode_job(body, PreviewJob)
        return str(raised.value)

    body = msgspec.json.encode(traced_job()).replace(b'"%b"' % (b" " * 600), text)
    expected = error()
    hold_little(monkeypatch)
    assert error() == expected


def test_short_traces_share_one_file_once_they_are_long_together(monkeypatch):
    made = traced_job()
    made.traces = [source(str(n), line + "\n") for n, line in enumerate(made.traces[0].text.split("\n")[:-1])]
    sent, (held, _) = msgspec.json.encode(made), chain_preview(RUN, made, has_real_tools=True)
    hold_little(monkeypatch)
    open_files, texts = len(list(Path("/dev/fd").iterdir())), Scratch()
    made.traces = [read_trace(f.name, reader_of(f.text.encode()), texts).source for f in made.traces]
    decoded = jobs.decode_job(sent, PreviewJob)
    assert len(list(Path("/dev/fd").iterdir())) <= open_files + 2
    assert as_bytes(spools.encode(decoded)) == sent
    for each in (made, decoded):
        assert 0 < sum(len(file.text) for file in each.traces if isinstance(file.text, str)) <= 500
        spooled, _ = chain_preview(RUN, each, has_real_tools=True)
        assert as_bytes(spools.encode(spooled)).replace(b"\n", b"") == msgspec.json.encode(held)


def test_a_temporary_file_is_private_and_has_no_name():
    with scratch_file() as file:
        found = os.fstat(file.fileno())
    assert (found.st_nlink, found.st_mode & 0o077) == (0, 0)


def test_a_report_is_the_same_from_disk_and_from_storage(monkeypatch, tmp_path):
    held, _ = chain_preview(RUN, traced_job(), has_real_tools=True)
    assert {"a~3", "a~2~2", "pay/witness-1+"} <= {each.id for each in held.scenarios}
    hold_little(monkeypatch)
    long_job = jobs.decode_job(msgspec.json.encode(traced_job()), PreviewJob)
    spooled, messages = chain_preview(RUN, long_job, has_real_tools=True)
    with Store(tmp_path / "t.duckdb") as store:
        assert [store.record(message) for message in messages][-2:] == ["running", "complete"]
        answer = spools.encode(store.answer(RunQuery(RUN.id)))
    assert json.loads(as_bytes(answer))["report"] == json.loads(msgspec.json.encode(held))
    for report in (spooled, decode_state(answer).report):
        assert isinstance(report.scenarios, spools.Spool)
        assert len(report.scenarios) == len(held.scenarios)
        assert b"".join(spools.pretty_pieces(report)) == msgspec.json.format(msgspec.json.encode(held))
        assert preview_markdown(report) == preview_markdown(held)


def test_scenarios_become_the_same_stored_calls_in_one_step_or_many(monkeypatch, tmp_path):
    def stored(name):
        with Store(tmp_path / name) as store:
            for message in messages:
                store.record(message)
            store.gather_scenarios()
            with store.reading() as db:
                return db.execute("FROM stored_calls").fetchall()

    _, messages = chain_preview(RUN, traced_job(), has_real_tools=True)
    at_once = stored("one")
    assert [row[0] for row in at_once] == list(range(len(at_once)))
    assert sum(row[-3] for row in at_once if row[3] == "trace") == 100
    monkeypatch.setattr(scenario_calls, "_IDS_AT_ONCE", 20)
    assert stored("many") == at_once


@pytest.mark.parametrize("size", [0, 1, 3])
def test_a_digest_of_many_is_that_of_their_list(size):
    items = [str(n) for n in range(size)]
    assert digest_of_many(iter(items), "a", None) == digest(items, "a", None)
