"""A file of recorded calls, as the parts of a load. Equal calls are sorted together, on disk.

Each call becomes one line of bytes, which sorts as its tool, arguments, agent, context and place in the file.
"""

import heapq
import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import count
from typing import IO, Any

import msgspec

from remit.formats.dropped_fields import DroppedFields
from remit.formats.logs.reading import Calls
from remit.formats.scratch import Scratch, scratch_errors, scratch_file
from remit_schemas import limits
from remit_schemas.bulk import RecordedCall, Sighting

_CALLS_PER_PART = 10_000
# The rest of a message is for the tools that its calls use.
_PART_BYTES = limits.INLINE_MESSAGE_BYTES * 9 // 10
_SIGHTINGS_BYTES = limits.INLINE_MESSAGE_BYTES // 3
# What JSON adds to a call in a part, without times and with them.
_BYTES_AROUND, _BYTES_AROUND_TIMED = 32, 84
_SORTED_AT_ONCE = 64 * limits.MIB
_BYTES_OF_AN_OBJECT = 48
_OPEN_FILES = 64
# JSON holds no control characters, and names lose theirs, so these can stand between the fields.
_LINE, _PLACE_DIGITS = b"%b\0%b\0%b\0%b\1%012x%b\n", 12
_CONTROL, _ESCAPED = re.compile(rb"[\x00-\x0b]"), re.compile(rb"\x0b(.)")

# A call as a line starts, some of its sightings, and its key if it has more.
_Piece = tuple[bytes, list[bytes], int | None]
_PIECES = msgspec.msgpack.Decoder(list[_Piece])
_SIGHTINGS = msgspec.json.Decoder(list[Sighting])
_CANONICAL = msgspec.json.Encoder(order="sorted")


class CountedCalls:
    """Call `add`, then `count`, and then `parts` as often as needed."""

    def __init__(self) -> None:
        self._lines: list[bytes] = []
        self._sorted: list[IO[bytes]] = []
        self._parts = Scratch()
        self._part_sizes: list[int] = []

    def close(self) -> None:
        while self._sorted:
            self._sorted.pop().close()

    def add(self, batches: Iterable[Calls], dropped: DroppedFields) -> None:
        drops, places, size = bool(dropped.unseen), count(), 0
        for calls in batches:
            for row, sighting in zip(*calls, strict=True) if drops else ():
                dropped.apply(row, sighting)
            lines = _lines(calls, places)
            self._lines += lines
            size += sum(map(len, lines)) + _BYTES_OF_AN_OBJECT * len(lines)
            if size > _SORTED_AT_ONCE:
                self._spill()
                size = 0

    def _spill(self) -> None:
        self._lines.sort()
        merged = self._sorted if len(self._sorted) == _OPEN_FILES else []
        with scratch_errors():
            file = scratch_file()
            file.writelines(heapq.merge(self._lines, *merged) if merged else self._lines)
            file.seek(0)
        while merged:
            merged.pop().close()
        self._sorted.append(file)
        self._lines = []

    def count(self) -> int:
        """Counts equal calls, and returns the number of parts that they fill."""
        self._lines.sort()
        for part in _packed(_pieces(heapq.merge(self._lines, *self._sorted))):
            self._parts.write(data := msgspec.msgpack.encode(part))
            self._part_sizes.append(len(data))
        self._lines = []
        self.close()
        return len(self._part_sizes)

    def parts(self) -> Iterator[list[RecordedCall]]:
        reader = self._parts.reader()
        for size in self._part_sizes:
            yield [_recorded(*piece) for piece in _PIECES.decode(reader.read(size))]


def _lines(calls: Calls, places: Iterator[int]) -> list[bytes]:
    rows, sightings = calls
    tools, agents = [row.tool_name for row in rows], [row.agent_id for row in rows]
    tool_fields = {tool: _sortable(tool) for tool in set(tools)}
    # An agent gets a mark, as it may be empty.
    agent_fields = {agent: b"" if agent is None else b"=" + _sortable(agent) for agent in set(agents)}
    fields = zip(
        map(tool_fields.__getitem__, tools),
        _each_as_json([row.tool_args or {} for row in rows]),
        map(agent_fields.__getitem__, agents),
        _each_as_json([row.context or {} for row in rows]),
        places,
        _each_as_json(sightings),
        strict=False,
    )
    return list(map(_LINE.__mod__, fields))


def _each_as_json(values: list[Any]) -> list[bytes]:
    return _CANONICAL.encode_lines(values).split(b"\n")


def _sortable(name: str) -> bytes:
    """The name without the bytes that end a field or a line. It sorts as the name does."""
    return _CONTROL.sub(lambda found: bytes((0x0B, found[0][0] + 0x40)), name.encode())


def _name(field: bytes) -> str:
    if 0x0B in field:
        field = _ESCAPED.sub(lambda found: bytes((found[1][0] - 0x40,)), field)
    return field.decode()


def _pieces(lines: Iterable[bytes]) -> Iterator[tuple[_Piece, int]]:
    """Each piece comes with the size of its sightings."""
    last, number, size, key = b"", 0, 0, None
    sightings: list[bytes] = []
    for line in lines:
        call, _, rest = line.partition(b"\1")
        if call != last:
            if sightings:
                yield (last, sightings, key), size
            last, number, sightings, size, key = call, number + 1, [], 0, None
        elif size > _SIGHTINGS_BYTES:
            yield (last, sightings, key := number), size
            sightings, size = [], 0
        sightings.append(sighting := rest[_PLACE_DIGITS:-1])
        size += len(sighting)
    if sightings:
        yield (last, sightings, key), size


def _packed(pieces: Iterable[tuple[_Piece, int]]) -> Iterator[list[_Piece]]:
    part: list[_Piece] = []
    filled = 0
    for piece, size in pieces:
        call, sightings, _ = piece
        # Every time ends in a Z.
        size += len(call) + len(sightings) + (_BYTES_AROUND_TIMED if 0x5A in sightings[0] else _BYTES_AROUND)
        if part and (filled + size > _PART_BYTES or len(part) == _CALLS_PER_PART):
            yield part
            part, filled = [], 0
        part.append(piece)
        filled += size
    yield part


def _recorded(call: bytes, seen: list[bytes], key: int | None) -> RecordedCall:
    tool, arguments, agent, context = call.split(b"\0")
    sightings = _SIGHTINGS.decode(b"[%b]" % b",".join(seen))
    first: datetime | None
    if len(sightings) == 1:
        first = last = sightings[0].at
    else:
        times = [sighting.at for sighting in sightings if sighting.at]
        # A call without a time counts as seen now, so that no purge by date takes it too early.
        first, last = min(times, default=None), max(times) if len(times) == len(sightings) else None
    name, agent_id = _name(tool), _name(agent[1:]) if agent else None
    return RecordedCall(
        name, msgspec.Raw(arguments), agent_id, msgspec.Raw(context), len(seen), first, last, sightings, key
    )
