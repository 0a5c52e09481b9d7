"""Rows that are read many at a time, and sorted on disk, against the slow and obvious way."""

import io
import json
import random
from collections import defaultdict
from contextlib import closing

import msgspec
import pytest

from remit.formats.dropped_fields import DroppedFields
from remit.formats.json_text import canonical
from remit.formats.logs import reading, records
from remit.formats.logs.repeats import scratch_database
from remit.runtime import counted_calls

ODD_MEMBERS = [
    *(
        '"tool_name":"b"',
        '"tool_args":{"x":1,"x":2}',
        '"tool_args":{"x":1,"x":"\\u003a"}',
        '"id":null,"id":3',
    ),
    *('"tool_args":{"x":NaN}', '"tool_args":{"x":1e999}', '"tool_args":{"x":"\\ud800"}', '"id":1.0'),
    *(
        '"args":{"x":1}',
        '"input":1,"tool_args":{"x":1}',
        '"toolArgs":{"x":1}',
        '"timestmp":1',
        '"context":null',
    ),
    *('"tool_args":"{\\"x\\":1}"', '"timestamp":"soon"', '"expect":"aproved"', '"result":{"a":1,"a":2}', ""),
    *(f'"tool_args":{{"x":{"[" * depth}{"]" * depth}}}' for depth in (62, 63, 2000)),
]
ODD_LINES = [
    *(f'{{"tool_name":"a",{members}}}' for members in ODD_MEMBERS),
    *("", " ", "null", '\ufeff{"tool_name":"a"}', '\x1c{"tool_name":"a"}', '[{"tool_name":"a"}]'),
]
NAMES = ["pa", "pay", "pay\0", "pay\1x", "pay\n", "pay\x0b", "pay\x0b@", "pay\x0c", "😀", "\uffff"]


def varied_row(rng):
    members = {
        "tool_args": [{"z": "a:b", "n": 1}, {"n": 1.0}, {"n": 2**70}, {}],
        "id": [7, "", "é" * 300],
        "timestamp": ["2030-01-01 03:00:00.5+05:30", 1.7e9, ""],
        "agent_id": ["", "a\0"],
    }
    row = {name: rng.choice(values) for name, values in members.items() if rng.random() < 0.7}
    return json.dumps({"tool_name": rng.choice(NAMES)} | row, ensure_ascii=False)


def batches_of(log, lines, end="\n", **options):
    return log.batches(io.BufferedReader(io.BytesIO(end.join(lines).encode())), **options)


@pytest.mark.parametrize(("needs_times", "end"), [(True, "\n"), (False, "\r\n")])
def test_rows_read_together_are_those_read_one_by_one(monkeypatch, needs_times, end):
    def read():
        log = reading.Log("calls", scratch_database(on_disk=False))
        batches = list(batches_of(log, lines, end, needs_times=needs_times))
        calls = [(msgspec.structs.astuple(r), s) for batch in batches for r, s in zip(*batch, strict=True)]
        return len(batches), repr((calls, log.count, log.bad, log.warnings(), log.digest.digest()))

    monkeypatch.setattr(records, "_STRETCH", 2_000)
    rng = random.Random(1)
    lines = [line for odd in ODD_LINES for line in (*(varied_row(rng) for _ in range(40)), odd)]
    stretches, together = read()
    monkeypatch.setattr(reading, "parse_plain_rows", lambda _: None)
    fewer, one_by_one = read()
    assert together == one_by_one
    assert stretches > 10 * fewer


def test_equal_calls_are_counted_in_order_across_files_on_disk(monkeypatch):
    monkeypatch.setattr(records, "_STRETCH", 2_000)
    monkeypatch.setattr(counted_calls, "_SORTED_AT_ONCE", 5_000)
    monkeypatch.setattr(counted_calls, "_OPEN_FILES", 3)
    monkeypatch.setattr(counted_calls, "_CALLS_PER_PART", 50)
    rng, expected = random.Random(2), defaultdict(list)
    lines = [varied_row(rng) for _ in range(600)]
    for number, row in enumerate(map(json.loads, lines), 1):
        expected[row["tool_name"], canonical(row.get("tool_args", {})), row.get("agent_id")].append(number)
    with closing(counted_calls.CountedCalls()) as counted:
        counted.add(
            batches_of(reading.Log("calls", scratch_database(on_disk=False)), lines), DroppedFields([])
        )
        assert counted.count() == 3
        found = [
            ((call.tool_name, bytes(call.tool_args), call.agent_id), [each.line for each in call.sightings])
            for part in counted.parts()
            for call in part
        ]
    assert found == sorted(
        expected.items(), key=lambda pair: (*pair[0][:2], pair[0][2] is not None, pair[0][2])
    )
