"""The traces and logs of a preview's job."""

import codecs
import io
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import partial
from typing import NamedTuple

import msgspec
from msgspec import UNSET

from remit.errors import InputError
from remit.formats.files import too_large
from remit.formats.logs.reading import OWN_FORMAT, Log
from remit.formats.logs.repeats import scratch_database
from remit.formats.scratch import Scratch, reader_of
from remit.formats.spools import Collector, long_text, text_bytes
from remit.formats.trace_rows import BadRowError, decode_rows, parse_row
from remit.text import plural, quote, size_text
from remit_schemas import limits
from remit_schemas.preview import Scenario, SourceFile
from remit_schemas.problems import Problem
from remit_schemas.traces import TraceRow


class Trace(NamedTuple):
    """A file as a job carries it. `calls` is None where the file is sent as it is, and not counted here."""

    source: SourceFile
    format: str
    calls: int | None
    warnings: list[str]


def parse_traces(sources: list[SourceFile]) -> tuple[Sequence[Scenario], list[str]]:
    """The calls of all files, and warnings about what was left out. Only a blank file may have no call."""
    if sum(len(text_bytes(source.text)) for source in sources) > limits.TRACE_BYTES:
        limit = size_text(limits.TRACE_BYTES)
        raise InputError(Problem(sources[-1].name, f"takes the traces of this job over the limit of {limit}"))
    scenarios = Collector(Scenario)
    warnings: list[str] = []
    for source in sources:
        body = text_bytes(source.text)
        with closing(scratch_database(on_disk=isinstance(body, Scratch))) as db:
            log = Log(source.name, db)
            scenarios.extend(_scenarios(log, reader_of(body)))
        texts = codecs.iterdecode(body if isinstance(body, Scratch) else [body], "utf-8-sig")
        if not log.count and any(map(str.strip, texts)):
            raise log.no_calls()
        warnings += _warnings(log)
    return scenarios.result(), warnings


def read_trace(name: str, stream: io.BufferedReader, texts: Scratch, *, may_be_empty: bool = False) -> Trace:
    """A log becomes rows, so that its prompts and the output of its tools stay on this machine."""
    stream = io.BufferedReader(stream, 2 * limits.TRACE_ROW_BYTES)  # so that `peek` shows any first row whole
    if _starts_with_a_row(stream):
        pieces = _limited(iter(partial(stream.read, limits.MIB), b""), too_large(name, limits.TRACE_BYTES))
        decoded = codecs.iterdecode(pieces, "utf-8-sig", "backslashreplace")  # as `decode_rows` does
        return Trace(SourceFile(name, long_text(map(str.encode, decoded), texts)), OWN_FORMAT, None, [])
    cause = f"has calls over the limit of {size_text(limits.TRACE_BYTES)}; load it with `remit traces add`"
    with closing(scratch_database(on_disk=True)) as db:
        log = Log(name, db)
        rows = map(_row, _scenarios(log, stream))
        text = long_text(_limited(rows, InputError(Problem(name, cause))), texts)
    if not log.count and not (may_be_empty and log.is_empty):
        raise log.no_calls()
    return Trace(SourceFile(name, text), log.format, log.count, _warnings(log))


def _row(call: Scenario) -> bytes:
    known = (call.called_at or None, call.session_id or None, call.expect or None)
    row = TraceRow(call.tool_name, call.id, call.tool_args, call.agent_id, call.context, *known)
    return msgspec.json.encode(row) + b"\n"


def _limited(pieces: Iterator[bytes], refusal: InputError) -> Iterator[bytes]:
    size = 0
    for piece in pieces:
        if (size := size + len(piece)) > limits.TRACE_BYTES:
            raise refusal
        yield piece


def _starts_with_a_row(stream: io.BufferedReader) -> bool:
    """Such a file is sent as it is, since rewriting makes rows longer, and could take them over a limit."""
    line = decode_rows(stream.peek()).lstrip().partition("\n")[0]
    try:
        return bool(parse_row(line.rstrip()))
    except BadRowError:
        return False


def _scenarios(log: Log, stream: io.BufferedReader) -> Iterator[Scenario]:
    for calls in log.batches(stream):
        for row, seen in zip(*calls, strict=True):
            yield Scenario(
                f"{log.name}:{seen.line}" if row.id in (None, "") else str(row.id),
                "trace",
                row.tool_name,
                row.tool_args or {},
                row.agent_id,
                row.context or {},
                called_at=seen.at or UNSET,
                session_id=seen.session or UNSET,
                expect=row.expect or UNSET,
            )


def _warnings(log: Log) -> list[str]:
    found = [f"Skipped {quote(f'{log.name}:{line}', 1000)}: {cause}" for line, cause in log.bad]
    found = [text if text.endswith("?") else f"{text}." for text in found]
    if more := log.skipped - len(log.bad):
        found.append(f"Skipped {plural(more, 'more bad row')} of {quote(log.name)}.")
    return found + log.warnings()
