import io

import pytest

from remit import InputError
from remit.formats.scratch import Scratch
from remit.formats.trace_rows import decode_rows, stream_rows
from remit.formats.traces import parse_traces, read_trace
from remit_schemas import limits
from tests.support import source

GOOD = b'{"tool_name": "a"}'


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (b"{oops", "not valid JSON"),
        (b'{"tool_args": {}}', "lacks the required member `tool_name`"),
        (b'{"tool_name": "a", "tool_args": "[]"}', "`tool_args`: expected `object | null`, got `string`"),
        (b'{"tool_name": "a", "tool_args": {"n": 1, "n": 9}}', "repeats the key `n`"),
        (b'{"tool_name": "a", "tool_args": {"n": NaN}}', "not a finite number"),
        (b'{"tool_name": "a", "arguments": {"n": 1}}', "has `arguments` but no `tool_args`"),
        (b'{"tool_name": "a", "tool_args": {}, "tool_input": {"n": 1}}', "has `tool_input`"),
        (b'{"tool_name": "caf\xe9"}', "not UTF-8"),
        (b'{"tool_name": "a", "Tool_Args": {"n": 1}}', "`Tool_Args` is not read; did you mean `tool_args`?"),
        (b'{"toolName": "a"}', "did you mean `tool_name`?"),
        (b"[1]", "expected `object`"),
    ],
)
def test_a_bad_row_is_skipped_with_file_line_and_cause(row, cause):
    text = decode_rows(b"\n".join([GOOD, b"", row, GOOD]))
    scenarios, (warning,) = parse_traces([source("t.jsonl", text)])
    assert [scenario.id for scenario in scenarios] == ["t.jsonl:1", "t.jsonl:4"]
    assert "`t.jsonl:3`" in warning
    assert cause in warning


def test_a_line_separator_inside_a_string_does_not_end_the_row():
    (scenario,), warnings = parse_traces([source("t", '{"id": 7, "tool_name": "a\u2028b", "extra": 1}')])
    assert (scenario.id, scenario.tool_name, scenario.tool_args, warnings) == ("7", "a\u2028b", {}, [])


def test_row_limit():
    largest = GOOD.decode().ljust(limits.TRACE_ROW_BYTES)
    scenarios, (warning,) = parse_traces([source("t", f"{largest}\r\n{largest} \r\n")])
    assert len(scenarios) == 1
    assert "`t:2`: the row is larger than the limit of 1 MiB" in warning


@pytest.mark.parametrize(
    ("before", "after", "line"), [("", "", 1), ("", "\n", 1), ("\ufeff\r\n\r\n", "\r\n", 3)]
)
def test_a_file_of_rows_travels_as_it_is_so_that_none_grows_over_the_limit(before, after, line):
    row = '{"tool_name":"pay","tool_args":{"note":"'.ljust(limits.TRACE_ROW_BYTES - 3, "x") + '"}}'
    stream = io.BufferedReader(io.BytesIO((before + row + after).encode()))
    scenarios, warnings = parse_traces([read_trace("t", stream, Scratch()).source])
    assert ([scenario.id for scenario in scenarios], warnings) == ([f"t:{line}"], [])


def test_a_stream_stays_in_step_after_an_oversized_row():
    rows = list(stream_rows(io.BytesIO(b"x" * (3 * limits.TRACE_ROW_BYTES) + b"\n\n" + GOOD)))
    assert [number for number, _ in rows] == [1, 3]
    assert len(rows[0][1]) > limits.TRACE_ROW_BYTES
    assert rows[1][1] == GOOD.decode()


def test_the_limit_of_a_job_covers_all_of_its_traces(monkeypatch):
    monkeypatch.setattr(limits, "TRACE_BYTES", 2 * len(GOOD))
    assert len(parse_traces([source("t", GOOD.decode())] * 2)[0]) == 2
    with pytest.raises(InputError, match="over the limit"):
        parse_traces([source("t", GOOD.decode()), source("u", GOOD.decode() + "\n")])


def test_a_flood_of_bad_rows_is_counted():
    _, warnings = parse_traces([source("t", "x\n" * 250 + GOOD.decode())])
    assert len(warnings) == limits.PROBLEMS_LISTED + 1
    assert warnings[-1] == "Skipped 150 more bad rows of `t`."
