"""A file of recorded calls, as the parts of a load. Equal calls are gathered, and merged on disk.

Each call becomes bytes that sort as its tool, arguments, agent and context. Its sightings are lines of JSON.
"""

import heapq
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import islice
from operator import itemgetter
from typing import IO, Any

import msgspec

from remit.formats.dropped_fields import DroppedFields
from remit.formats.logs.reading import Calls
from remit.formats.scratch import Scratch, scratch_errors, scratch_file
from remit_schemas import limits
from remit_schemas.bulk import RecordedCall, Sighting
from remit_schemas.traces import TraceRow

_CALLS_PER_PART = 10_000
# The rest of a message is for the tools that its calls use.
_PART_BYTES = limits.INLINE_MESSAGE_BYTES * 9 // 10
_SIGHTINGS_BYTES = limits.INLINE_MESSAGE_BYTES // 3
# What JSON adds to a call in a part, without times and with them.
_BYTES_AROUND, _BYTES_AROUND_TIMED = 32, 84
_SORTED_AT_ONCE = 64 * limits.MIB
_BYTES_OF_AN_ENTRY = 200
_BATCH_BYTES = 64 * limits.KIB
_OPEN_FILES = 64
# JSON holds no control characters, and names lose theirs, so this can stand between the fields.
_BETWEEN = b"\0"
_CONTROL, _ESCAPED = re.compile(rb"[\x00-\x0b]"), re.compile(rb"\x0b(.)")

# A call, and some of its sightings.
_Seen = tuple[bytes, bytearray]
# The same, with its key if it has more.
_Piece = tuple[bytes, bytearray, int | None]
_BATCH, _PIECES = msgspec.msgpack.Decoder(list[_Seen]), msgspec.msgpack.Decoder(list[_Piece])
_SIGHTINGS = msgspec.json.Decoder(Sighting)
_CANONICAL = msgspec.json.Encoder(order="sorted")


class CountedCalls:
    """Call `add`, then `count`, and then `parts` as often as needed."""

    def __init__(self) -> None:
        self._seen: defaultdict[bytes, bytearray] = defaultdict(bytearray)
        self._sorted: list[IO[bytes]] = []
        self._parts = Scratch()
        self._part_sizes: list[int] = []

    def close(self) -> None:
        while self._sorted:
            self._sorted.pop().close()

    def add(self, batches: Iterable[Calls], dropped: DroppedFields) -> None:
        drops, seen, size = bool(dropped.unseen), self._seen, 0
        for calls in batches:
            for row, sighting in zip(*calls, strict=True) if drops else ():
                dropped.apply(row, sighting)
            known, lines = len(seen), _CANONICAL.encode_lines(calls.sightings)
            for call, line in zip(_sortable_calls(calls.rows), lines.splitlines(keepends=True), strict=True):
                seen[call] += line
            new = len(seen) - known
            size += len(lines) + sum(map(len, islice(reversed(seen), new))) + _BYTES_OF_AN_ENTRY * new
            if size > _SORTED_AT_ONCE:
                self._spill()
                size = 0

    def _spill(self) -> None:
        merged = self._sorted if len(self._sorted) == _OPEN_FILES else []
        with scratch_errors():
            file = scratch_file()
            file.writelines(_batches(self._in_order(merged)))
            file.seek(0)
        while merged:
            merged.pop().close()
        self._sorted.append(file)
        self._seen.clear()

    def _in_order(self, files: list[IO[bytes]]) -> Iterable[_Seen]:
        """Merging is stable, so the sightings of a call stay in the order of the log."""
        held = _sorted(self._seen)
        return heapq.merge(*map(_read_batches, files), held, key=itemgetter(0)) if files else held

    def count(self) -> int:
        """Counts equal calls, and returns the number of parts that they fill."""
        for part in _packed(_pieces(self._in_order(self._sorted))):
            self._parts.write(data := msgspec.msgpack.encode(part))
            self._part_sizes.append(len(data))
        self._seen.clear()
        self.close()
        return len(self._part_sizes)

    def parts(self) -> Iterator[list[RecordedCall]]:
        reader = self._parts.reader()
        for size in self._part_sizes:
            yield [_recorded(*piece) for piece in _PIECES.decode(reader.read(size))]


def _sortable_calls(rows: list[TraceRow]) -> Iterator[bytes]:
    tools, agents = [row.tool_name for row in rows], [row.agent_id for row in rows]
    tool_fields = {tool: _sortable(tool) for tool in set(tools)}
    # An agent gets a mark, as it may be empty.
    agent_fields = {agent: b"" if agent is None else b"=" + _sortable(agent) for agent in set(agents)}
    fields = zip(
        map(tool_fields.__getitem__, tools),
        _each_as_json([row.tool_args or {} for row in rows]),
        map(agent_fields.__getitem__, agents),
        _each_as_json([row.context or {} for row in rows]),
        strict=False,
    )
    return map(_BETWEEN.join, fields)


def _each_as_json(values: list[Any]) -> list[bytes]:
    return _CANONICAL.encode_lines(values).split(b"\n")


def _sortable(name: str) -> bytes:
    """The name without the bytes that may end a field. It sorts as the name does."""
    return _CONTROL.sub(lambda found: bytes((0x0B, found[0][0] + 0x40)), name.encode())


def _name(field: bytes) -> str:
    if 0x0B in field:
        field = _ESCAPED.sub(lambda found: bytes((found[1][0] - 0x40,)), field)
    return field.decode()


def _sorted(seen: dict[bytes, bytearray]) -> Iterator[_Seen]:
    """A call with many sightings comes several times, each with little more than `_SIGHTINGS_BYTES`."""
    for call in sorted(seen):
        if len(lines := seen[call]) <= _SIGHTINGS_BYTES:
            yield call, lines
            continue
        end = 0
        while (start := end) < len(lines):
            end = lines.find(b"\n", start + _SIGHTINGS_BYTES) + 1 or len(lines)
            yield call, lines[start:end]


def _batches(entries: Iterable[_Seen]) -> Iterator[bytes]:
    """Each batch follows its size."""
    batch, size = [], 0
    for entry in entries:
        batch.append(entry)
        if (size := size + len(entry[0]) + len(entry[1])) > _BATCH_BYTES:
            yield _sized(batch)
            batch, size = [], 0
    yield _sized(batch)


def _sized(batch: list[_Seen]) -> bytes:
    return len(data := msgspec.msgpack.encode(batch)).to_bytes(8) + data


def _read_batches(file: IO[bytes]) -> Iterator[_Seen]:
    while size := int.from_bytes(file.read(8)):
        yield from _BATCH.decode(file.read(size))


def _pieces(entries: Iterable[_Seen]) -> Iterator[_Piece]:
    last, number, key, sightings = b"", 0, None, bytearray()
    for call, lines in entries:
        if call != last:
            if sightings:
                yield last, sightings, key
            last, number, key, sightings = call, number + 1, None, lines
        elif len(sightings) + len(lines) > _SIGHTINGS_BYTES:
            yield last, sightings, (key := number)
            sightings = lines
        else:
            sightings = sightings + lines
    if sightings:
        yield last, sightings, key


def _packed(pieces: Iterable[_Piece]) -> Iterator[list[_Piece]]:
    part: list[_Piece] = []
    filled = 0
    for piece in pieces:
        call, sightings, _ = piece
        # Every time ends in a Z.
        size = len(call) + len(sightings) + (_BYTES_AROUND_TIMED if 0x5A in sightings else _BYTES_AROUND)
        if part and (filled + size > _PART_BYTES or len(part) == _CALLS_PER_PART):
            yield part
            part, filled = [], 0
        part.append(piece)
        filled += size
    yield part


def _recorded(call: bytes, lines: bytearray, key: int | None) -> RecordedCall:
    tool, arguments, agent, context = call.split(_BETWEEN)
    sightings = _SIGHTINGS.decode_lines(lines)
    first: datetime | None
    if (count := len(sightings)) == 1:
        first = last = sightings[0].at
    else:
        times = [sighting.at for sighting in sightings if sighting.at]
        # A call without a time counts as seen now, so that no purge by date takes it too early.
        first, last = min(times, default=None), max(times) if len(times) == count else None
    name, agent_id = _name(tool), _name(agent[1:]) if agent else None
    return RecordedCall(
        name, msgspec.Raw(arguments), agent_id, msgspec.Raw(context), count, first, last, sightings, key
    )
