"""Lists and texts that are too long for memory, and the JSON of the documents that hold them.

A `Spool` stands in for a list, and a `Scratch` of UTF-8 for a text. In JSON, each batch of a spool has a line
of its own, and there is no other line break. So any reader can take the document, and ours need not hold it.
"""

import codecs
import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, Generic, TypeVar, cast

import msgspec

from remit.formats.scratch import Body, Scratch, as_bytes
from remit_schemas import limits

Item = TypeVar("Item")
Document = TypeVar("Document")

_PIECE_BYTES = 256 * limits.KIB


class Spool(Sequence[Item]):
    """Each pass decodes the items anew, so a change to one is lost."""

    def __init__(self, kind: type[Item], lines: Scratch, start: int = 0, end: int | None = None) -> None:
        self._decode = msgspec.json.Decoder(list[kind]).decode  # type: ignore[valid-type]  # known at run time
        self._lines, self._start, self._end = lines, start, end

    def encoded(self) -> Iterator[bytes]:
        """The items of each batch, with commas between them."""
        return (line.rstrip(b",\n") for line in self._lines.reader(self._start, self._end))

    def batches(self) -> Iterator[list[Item]]:
        return (self._decode(b"[%b]" % line) for line in self.encoded())

    def __iter__(self) -> Iterator[Item]:
        return chain.from_iterable(self.batches())

    def __bool__(self) -> bool:
        return True

    def __len__(self) -> int:
        return sum(
            len(msgspec.json.decode(b"[%b]" % line, type=list[msgspec.Raw])) for line in self.encoded()
        )

    def __getitem__(self, index: Any) -> Any:
        """Slow, as it reads from the start."""
        for item in islice(self, index, None):
            return item
        raise IndexError(index)


class Collector(Generic[Item]):
    """Gathers a list, or a spool if the items' JSON has more than `HELD_BYTES`."""

    def __init__(self, kind: type[Item]) -> None:
        self._kind, self._lines = kind, Scratch()
        self._held: list[Item] | None = []
        self._batch: list[bytes] = []
        self._size = 0
        self.count = self.batches = 0

    def passing(self, items: Iterable[Item]) -> Iterator[Item]:
        """Yields each item once it is gathered."""
        for item in items:
            self._batch.append(data := msgspec.json.encode(item))
            self._size += len(data)
            self.count += 1
            if self._held is not None:
                self._held.append(item)
            if self._size > limits.SCENARIO_BATCH_BYTES or len(self._batch) == limits.SCENARIOS_PER_BATCH:
                self._end_batch()
            yield item

    def extend(self, items: Iterable[Item]) -> None:
        for _ in self.passing(items):
            pass

    def _end_batch(self) -> None:
        self._lines.write(b",".join(self._batch) + b"\n")
        self._batch, self._size, self.batches = [], 0, self.batches + 1
        if len(self._lines) > limits.HELD_BYTES:
            self._held = None

    def result(self) -> Sequence[Item]:
        if self._batch:
            self._end_batch()
        return Spool(self._kind, self._lines) if self._held is None else self._held


def collected(kind: type[Item], items: Iterable[Item]) -> Sequence[Item]:
    collector = Collector(kind)
    collector.extend(items)
    return collector.result()


def long_text(pieces: Iterable[bytes], texts: Scratch) -> str:
    """The text of these pieces of UTF-8, which are added to the other `texts` of its job.

    Once those are long together, it is a `Scratch` in disguise; `text_bytes` takes both.
    """
    start = len(texts)
    for piece in pieces:
        texts.write(piece)
    body = texts.since(start)
    return body.decode() if isinstance(body, bytes) else cast(str, body)


def text_bytes(text: str | Scratch) -> Body:
    return text.encode() if isinstance(text, str) else text


def encode(value: Any) -> Body:
    """Compact JSON. It is plain bytes unless the value holds a spool or a long text."""
    first, rest = _outline(value, None)
    return Scratch(_filled(first, rest, None)).body() if rest else first


def json_pieces(value: Any, *, order: str | None = None) -> Iterator[bytes]:
    return _filled(*_outline(value, order), None)


def pretty_pieces(value: Any) -> Iterator[bytes]:
    """What `msgspec.json.format` makes of the value's JSON. A piece may end inside a character."""
    first, rest = _outline(value, None, is_pretty=True)
    return _filled(first, rest, len(last := first.rpartition(b"\n")[2]) - len(last.lstrip()) if rest else 0)


def _outline(value: Any, order: Any, *, is_pretty: bool = False) -> tuple[bytes, list[tuple[Any, bytes]]]:
    """The JSON before the first long part, and then each such part with the JSON after it."""
    parts: list[Any] = []
    mark = os.urandom(16).hex()

    def set_aside(part: Any) -> str:
        if not isinstance(part, Spool | Scratch):
            raise TypeError(f"Encoding objects of type {type(part).__name__} is unsupported")
        parts.append(part)
        return mark

    data = msgspec.json.encode(value, enc_hook=set_aside, order=order)
    data = msgspec.json.format(data) if is_pretty else data
    first, *rest = data.split(f'"{mark}"'.encode()) if parts else [data]
    return first, list(zip(parts, rest, strict=True))


def _filled(first: bytes, rest: list[tuple[Any, bytes]], indent: int | None) -> Iterator[bytes]:
    yield first
    for part, after in rest:
        if isinstance(part, Scratch):
            texts = codecs.iterdecode(part, "utf-8")
            yield from chain([b'"'], (msgspec.json.encode(text)[1:-1] for text in texts), [b'"'])
        else:
            for number, line in enumerate(part.encoded()):
                yield b",\n" if number else b"[\n"
                yield from [line] if indent is None else _indented(line, indent)
            yield b"\n%b]" % (b" " * (indent or 0))
        yield after


def _indented(items: bytes, indent: int) -> Iterator[bytes]:
    """Formats the items inside as many lists as give that indentation, and leaves out those lists' lines."""
    depth = indent // 2 + 1
    data = msgspec.json.format(b"[" * depth + items + b"]" * depth)
    around = sum(2 * level + 2 for level in range(depth))
    end = len(data) - around
    return (data[start : min(start + _PIECE_BYTES, end)] for start in range(around, end, _PIECE_BYTES))


def decode(
    body: Body, kind: type[Document], member: str, item: type[Item]
) -> tuple[Document, Spool[Item] | None]:
    """If the list named `member` was a spool, it is empty in the document, and the spool comes apart."""
    if isinstance(body, Scratch) and (end := _start_of_last_line(body)):
        first = body.reader().readline()
        if first.endswith(f'"{member}":[\n'.encode()) and body.part(end, 1) == b"]":
            outline = first + body.part(end, len(body) - end)
            return msgspec.json.decode(outline, type=kind), Spool(item, body, len(first), end)
    return msgspec.json.decode(as_bytes(body), type=kind), None


def _start_of_last_line(body: Scratch) -> int:
    for start in reversed(range(0, len(body), _PIECE_BYTES)):
        if (found := body.part(start, _PIECE_BYTES).rfind(b"\n")) >= 0:
            return start + found + 1
    return 0
