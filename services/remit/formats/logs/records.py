"""The records of a file of JSON Lines, or of JSON documents of any size, a few at a time in memory."""

import io
import json
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from typing import Any, NamedTuple, TextIO

from msgspec import Struct

from remit.formats.logs.calls import mapping, parsed
from remit.formats.regexes import regex
from remit.text import size_text
from remit_schemas import limits

# The members under which exports list their records.
LISTS = frozenset(
    (
        *("resourceSpans", "scopeSpans", "resource_spans", "scope_spans", "spans", "batches"),
        *("resourceLogs", "scopeLogs", "logRecords", "runs", "child_runs", "post", "patch"),
        *("data", "observations", "traces", "batch", "logs", "records"),
    )
)
# Enough of a line to hold any row, or to show that it is too long for one.
LINE_PIECE = limits.TRACE_ROW_BYTES + len("\ufeff\r\n".encode()) + 1
_AHEAD = limits.MIB
_STRETCH = 64 * limits.KIB
_SPACE = regex(r"[ \t\r\n\ufeff]*")
_COMMA = regex(r"[ \t\r\n]*,[ \t\r\n]*")
_OPENING = regex(r'[\s\[]*\{\s*"')
_DECODE = json.JSONDecoder().raw_decode


class Record(Struct, gc=False):
    """`value` is None if `text` is not JSON, and `text` is None if the record is too long to be a row.

    `array` numbers the outermost array that holds it, from 1. `scope` is OTLP's, around a span.
    """

    line: int
    value: Any
    text: str | None
    array: int = 0
    scope: Any = None
    is_line: bool = False


class Broken(NamedTuple):
    """Where a document stops being JSON. Nothing after that can be trusted to be a record."""

    line: int
    cause: str


class Lines(NamedTuple):
    """Whole lines of JSON Lines, without their ends. `first` is the number of the first."""

    first: int
    texts: list[str]

    def records(self, on_line: Callable[[str], None]) -> Iterator[Record | Broken]:
        for number, line in enumerate(self.texts, self.first):
            text = line.removeprefix("\ufeff").removesuffix("\r")
            if text.strip():
                on_line(text)
                value = parsed(text.removeprefix("\ufeff"))  # a file may have been given its mark twice
                if isinstance(value, list) and _OPENING.match(text):
                    yield from _Document(iter([text]), number).records()
                else:
                    yield Record(number, value, text, is_line=True)


def read_records(source: TextIO, on_line: Callable[[str], None]) -> Iterator[Record | Broken]:
    """`on_line` gets each filled line of JSON Lines, or the first piece of a long one."""
    for found in read_stretches(source, on_line):
        yield from found.records(on_line) if isinstance(found, Lines) else [found]


def read_stretches(source: TextIO, on_line: Callable[[str], None]) -> Iterator[Lines | Record | Broken]:
    """As `read_records`, but lines of ordinary length come many at a time, and are left to the caller."""
    pieces, head, size = iter(partial(source.readline, LINE_PIECE), ""), [], 0
    while size < _AHEAD and (piece := next(pieces, "")):
        head.append(piece)
        size += len(piece)
    if _is_document(head):
        yield from _Document(chain(head, iter(partial(source.read, _AHEAD), "")), 1).records()
        return
    number = 1
    for stretch in chain(_stretches_of(head), iter(partial(_next_stretch, source), "")):
        texts = stretch.split("\n")
        piece = texts.pop() if not texts[-1] or _goes_on(texts[-1]) else ""
        if texts:
            yield Lines(number, texts)
        number += len(texts)
        if piece:
            on_line(piece)
            text, line = piece.removeprefix("\ufeff").removesuffix("\r"), _whole_line(piece, pieces)
            yield from (
                _Document(line, number).records() if _OPENING.match(text) else [Record(number, None, text)]
            )
            for _ in line:
                pass
            number += 1


def _stretches_of(pieces: list[str]) -> Iterator[str]:
    return iter(partial(_next_stretch, io.StringIO("".join(pieces), newline="\n")), "")


def _next_stretch(source: TextIO) -> str:
    """Whole lines, and then perhaps the first piece of a long one."""
    text = source.read(_STRETCH)
    begun = len(text) - text.rfind("\n") - 1
    return text + source.readline(LINE_PIECE - begun) if begun else text


def _goes_on(piece: str) -> bool:
    return len(piece) == LINE_PIECE and not piece.endswith("\n")


def _whole_line(piece: str, rest: Iterator[str]) -> Iterator[str]:
    yield piece
    while _goes_on(piece):
        yield (piece := next(rest, ""))


def _is_document(head: list[str]) -> bool:
    """Whether the first value runs over several lines, and is not just a broken row before good ones."""
    text = "".join(head).lstrip("\ufeff").lstrip()
    line = text.partition("\n")[0]
    if not _OPENING.match(text) or parsed(line) is not None:
        return False
    try:
        return _DECODE(text)[1] > len(line)
    except (ValueError, RecursionError):
        if any("tool_name" in mapping(parsed(piece.removeprefix("\ufeff"))) for piece in head):
            return False
        has_records = any(piece.startswith("{") and parsed(piece) for piece in head)
        return text.startswith("[") or (not has_records and len(line) < limits.TRACE_ROW_BYTES)


class _BrokenError(Exception):
    pass


class _Document:
    """Decodes what fits in its buffer at once. It steps into a larger object, to stream the lists there."""

    def __init__(self, chunks: Iterator[str], line: int) -> None:
        self._chunks, self._text, self._at = chunks, "", 0
        self._line, self._counted = line, 0
        self._array = 0

    def records(self) -> Iterator[Record | Broken]:
        try:
            while opening := self._next():
                # An array's number only has to differ from that of the one before.
                self._array = self._line_number() + self._at if opening == "[" else 0
                yield from self._elements(None, 0) if opening == "[" else self._record(None, 0)
        except _BrokenError as error:
            yield Broken(self._line_number(), str(error))

    def _elements(self, scope: Any, depth: int) -> Iterator[Record]:
        for _ in self._parts("]"):
            yield from self._plain_elements(scope)
            yield from self._record(scope, depth + 1)

    def _plain_elements(self, scope: Any) -> Iterator[Record]:
        """The quick way through a long list. It stops before an element that no comma follows."""
        self._next()
        text = self._text
        # Those near the end of the buffer may be cut by it.
        while len(text) - (start := self._at) > _AHEAD // 2:
            try:
                value, end = _DECODE(text, start)
            except (ValueError, RecursionError):
                return
            if not (comma := _COMMA.match(text, end)):
                return
            yield Record(self._line_number(), value, text[start:end], self._array, scope)
            self._at = comma.end()

    def _record(self, scope: Any, depth: int) -> Iterator[Record]:
        is_object, line = self._next() == "{", self._line_number()
        try:
            value, end = _DECODE(self._text, self._at)
            text, self._at = self._text[self._at : end], end
            yield Record(line, value, text, self._array, scope)
            return
        except (ValueError, RecursionError):
            if not is_object or depth > limits.NESTING:
                yield Record(line, self._value()[0], None, self._array, scope)
                return
        members: dict[str, Any] = {}
        size = 0
        for _ in self._parts("}"):
            name = str(self._value()[0])
            self._expect(":")
            if name in LISTS and self._next() == "[":
                members[name] = []
                yield from self._elements(members.get("scope", scope), depth)
            else:
                members[name], length = self._value()
                size += len(name) + length
                _check_size(size)
        yield Record(line, members, None, self._array, scope)

    def _parts(self, closing: str) -> Iterator[None]:
        """Stops before each element or member of the list or object that opens here."""
        self._at += 1
        if self._next() == closing:
            self._at += 1
            return
        yield
        while self._expect(f",{closing}") == ",":
            yield

    def _expect(self, marks: str) -> str:
        if not (mark := self._next()):
            raise _BrokenError("is cut off")
        if mark not in marks:
            raise _BrokenError(f"lacks a `{marks[0]}`")
        self._at += 1
        return mark

    def _value(self) -> tuple[Any, int]:
        self._next()
        while True:
            try:
                value, end = _DECODE(self._text, self._at)
            except (ValueError, RecursionError) as error:
                ahead = len(self._text) - self._at
                where = getattr(error, "pos", self._at)
                is_at_end = where > len(self._text) - 10 or str(error).startswith("Unterminated")
                if is_at_end:
                    _check_size(ahead)
                    if self._fill(2 * ahead + 1):
                        continue
                self._at = where
                if self._text.startswith("\\x", where):
                    raise _BrokenError("is not UTF-8 text") from None
                raise _BrokenError("is cut off" if is_at_end else "is not valid") from None
            length, self._at = end - self._at, end
            return value, length

    def _next(self) -> str:
        """Moves to the next character that is not white space. It is empty at the end."""
        while True:
            self._at = space.end() if (space := _SPACE.match(self._text, self._at)) else self._at
            if len(self._text) - self._at >= _AHEAD or not self._fill(2 * _AHEAD):
                return self._text[self._at : self._at + 1]

    def _fill(self, wanted: int) -> bool:
        """Returns whether there was more to read."""
        more, size = [], len(self._text) - self._at
        while size < wanted and (chunk := next(self._chunks, "")):
            more.append(chunk)
            size += len(chunk)
        if more:
            self._line_number()
            self._text, self._at, self._counted = "".join([self._text[self._at :], *more]), 0, 0
        return bool(more)

    def _line_number(self) -> int:
        self._line += self._text.count("\n", self._counted, self._at)
        self._counted = self._at
        return self._line


def _check_size(size: int) -> None:
    if size > limits.LOG_RECORD_BYTES:
        raise _BrokenError(f"has a record larger than the limit of {size_text(limits.LOG_RECORD_BYTES)}")
