"""Rows of recorded calls in Remit's own format."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, BinaryIO, get_args

import msgspec

from remit.formats.json_text import JsonTextError, is_too_deep, parse_json, shape_problem
from remit.formats.logs.calls import text_of
from remit.formats.near_misses import did_you_mean, near_misses
from remit.text import quote, quote_json, size_text, suggestion
from remit_schemas import limits
from remit_schemas.bulk import Sighting
from remit_schemas.rules import Decision
from remit_schemas.traces import TraceRow

MEMBERS = TraceRow.__struct_fields__
# What other formats call `tool_args`.
_PLAIN_NAMES = ("args", "arguments", "input", "inputs", "parameters", "params", "kwargs")
_MISNAMED_ARGUMENTS = (*_PLAIN_NAMES, "tool_input", "toolInput", "tool_arguments")
_NOT_MARKS = bytes(set(range(256)) - set(b"[{:\n"))
_MANY_BRACKETS = b"[" * (limits.NESTING + 1)


class _ExactRow(TraceRow, forbid_unknown_fields=True, omit_defaults=True):
    pass


_DECODE_EXACT = msgspec.json.Decoder(_ExactRow).decode
_DECODE_OBJECT = msgspec.json.Decoder(dict[str, Any]).decode


class BadRowError(ValueError):
    """A line that is not a usable call."""


def decode_rows(data: bytes) -> str:
    """A byte that is not UTF-8 becomes `\\xNN`, which is not JSON, so just its row is refused."""
    return data.decode("utf-8-sig", "backslashreplace")


def row_too_large() -> BadRowError:
    return BadRowError(f"the row is larger than the limit of {size_text(limits.TRACE_ROW_BYTES)}")


def parse_row(line: str, *, text_arguments: bool = False) -> TraceRow:
    """With `text_arguments`, `tool_args` may be JSON in a string. Raises `BadRowError`."""
    if len(line.encode()) > limits.TRACE_ROW_BYTES:
        raise row_too_large()
    try:
        value = parse_json(line.removeprefix("\ufeff"))
        if isinstance(value, dict):
            _check_names(value)
            if text_arguments and isinstance(value.get("tool_args"), str):
                value["tool_args"] = _as_object(value["tool_args"])
        return msgspec.convert(value, TraceRow)
    except JsonTextError as error:
        raise BadRowError(f"the row {error} (column {error.offset + 1})") from None
    except msgspec.ValidationError as error:
        raise BadRowError(f"the row is not a call: {shape_problem(error)[1]}") from None


def parse_plain_rows(lines: list[str]) -> list[TraceRow] | None:
    """What `parse_row` gives for each line, in a few passes over them together.

    None if any line may be bad or has a doubtful member. `parse_row` then says which, and why.
    """
    data = "\n".join(lines).encode()
    if len(data) > limits.TRACE_ROW_BYTES or (b"\\" in data and b"\\u003" in data):
        return None
    marks = data.translate(None, _NOT_MARKS)
    brackets = marks.replace(b":", b"")
    # As in `parse_json`: a repeated key loses a colon, and without that escape no line can gain one.
    colons = len(marks) - len(brackets)
    try:
        if _MANY_BRACKETS in brackets.replace(b"{", b"["):
            nested = (
                line for line, b in zip(lines, brackets.split(b"\n"), strict=True) if b[limits.NESTING :]
            )
            if any(map(is_too_deep, map(_DECODE_OBJECT, nested))):
                return None
        return _exact_rows(lines, colons) or _rows_among_other_members(lines, colons)
    except (msgspec.DecodeError, RecursionError):
        return None


def _exact_rows(lines: list[str], colons: int) -> list[TraceRow] | None:
    """The quickest way, for rows without other members and without nulls, which would lose their colons."""
    with suppress(msgspec.ValidationError):
        if "null" not in lines[0]:
            rows: list[TraceRow] = list(map(_DECODE_EXACT, lines))
            return rows if msgspec.json.encode(rows).count(b":") == colons else None
    return None


def _rows_among_other_members(lines: list[str], colons: int) -> list[TraceRow] | None:
    values = list(map(_DECODE_OBJECT, lines))
    rows, members = msgspec.convert(values, list[TraceRow]), set[str]().union(*values)
    may_be_misnamed = not (members.isdisjoint(_MISNAMED_ARGUMENTS) or all(row.tool_args for row in rows))
    if may_be_misnamed or any(near_misses(members, MEMBERS)):
        return None
    return rows if msgspec.json.encode(values).count(b":") == colons else None


def _as_object(text: str) -> Any:
    """The object in the text, or else the text, which is then refused."""
    with suppress(JsonTextError):
        if isinstance(value := parse_json(text), dict):
            return value
    return text


def _check_names(row: dict[str, Any]) -> None:
    """Deciding a row as a call without arguments, when it has them, would be a silent misreading."""
    if "tool_name" in row and row.get("tool_args"):
        return
    for member, meant in near_misses(row, ("tool_name", "tool_args")):
        if row[member] and not row.get(meant):
            raise BadRowError(did_you_mean(member, meant))
    for member in _MISNAMED_ARGUMENTS if "tool_name" in row else ():
        if row.get(member):
            raise BadRowError(f"the row has {quote(member)} but no `tool_args`; rename it")


def sighting_of(row: TraceRow, line: int, needs_time: bool) -> Sighting:
    """Raises `BadRowError`, if it `needs_time`."""
    try:
        moment = time_of(row)
    except BadRowError:
        if needs_time:
            raise
        moment = None
    return Sighting(text_of(row.id), moment, text_of(row.session_id), line)


def sightings_of(rows: list[TraceRow], lines: Iterable[int]) -> list[Sighting]:
    """`sighting_of` for many rows. Raises `BadRowError` for a bad time."""
    ids, sessions = _texts_of([row.id for row in rows]), _texts_of([row.session_id for row in rows])
    times = [None if row.timestamp is None else time_of(row) for row in rows]
    return list(map(Sighting, ids, times, sessions, lines))


def _texts_of(values: list[Any]) -> list[str | None]:
    """`text_of` for many values. Usually it would change none of them."""
    if values.count(None) == len(values):
        return values
    with suppress(TypeError):
        if "".join(values).isascii() and all(values) and max(map(len, values)) <= limits.LOGGED_ID_CHARACTERS:
            return values
    return list(map(text_of, values))


def check_expectation(row: TraceRow) -> None:
    """Raises `BadRowError`."""
    if row.expect is not None and row.expect not in (known := get_args(Decision)):
        fix = suggestion(str(row.expect), known)
        raise BadRowError(f"{quote_json(row.expect)} is no decision to `expect`; {fix}")


def time_of(row: TraceRow) -> datetime | None:
    """A time without a zone is UTC. Raises `BadRowError`."""
    stamp = row.timestamp
    if stamp is None or stamp == "":
        return None
    try:
        if type(stamp) is int or type(stamp) is float:
            # A larger number is milliseconds: as seconds, it would be after the year 5000.
            return datetime.fromtimestamp(stamp / 1000 if stamp > 1e11 else stamp, UTC)
        moment = datetime.fromisoformat(stamp)
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (TypeError, ValueError, OverflowError, OSError):
        fix = "write it like `2030-01-31T17:00:00Z`"
        raise BadRowError(f"{quote_json(stamp)} is no `timestamp`; {fix}") from None


def stream_rows(stream: BinaryIO) -> Iterator[tuple[int, str]]:
    """Numbered rows as they arrive. Of an oversized one, just enough is kept for `parse_row` to refuse it."""
    longest = limits.TRACE_ROW_BYTES + len("\ufeff\r\n".encode()) + 1
    for number, data in enumerate(iter(lambda: stream.readline(longest), b""), 1):
        rest = data
        while len(rest) == longest and not rest.endswith(b"\n"):
            rest = stream.readline(longest)
        line = decode_rows(data).removesuffix("\n").removesuffix("\r")
        if line.strip() or rest is not data:
            yield number, line
