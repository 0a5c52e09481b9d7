"""Reading the calls of one file, whichever format it has. One bad record never spoils the others."""

import csv
import hashlib
import io
import sqlite3
from collections import Counter
from collections.abc import Iterator
from itertools import compress, count
from typing import Any, NamedTuple, TextIO

import msgspec

from remit.errors import InputError
from remit.formats.json_text import canonical
from remit.formats.logs.packing import unpacked
from remit.formats.logs.recognition import Recogniser, is_of_a_coding_agent
from remit.formats.logs.records import LINE_PIECE, LISTS, Broken, Lines, Record, read_stretches
from remit.formats.logs.repeats import Repeats
from remit.formats.near_misses import did_you_mean, near_misses
from remit.formats.trace_rows import (
    MEMBERS,
    BadRowError,
    check_expectation,
    decode_rows,
    parse_plain_rows,
    parse_row,
    row_too_large,
    sighting_of,
    sightings_of,
)
from remit.text import plural, quote, quote_some
from remit_schemas import limits
from remit_schemas.bulk import Sighting
from remit_schemas.problems import Problem
from remit_schemas.traces import TraceRow

OWN_FORMAT = "Remit's trace rows"
_BATCH_CHARACTERS = 64 * limits.KIB
_FEW_LINES = 16
_FORMATS = (
    "give trace rows, OTLP JSON, or the JSON logs of OpenAI, Anthropic, pydantic-ai, LangChain, LangSmith, "
    "Langfuse or MCP"
)


class Calls(NamedTuple):
    """Calls that follow each other in a file."""

    rows: list[TraceRow]
    sightings: list[Sighting]


class Log:
    """Iterate `batches` once, and then read the rest. `digest` ignores line endings and packing.

    `bad` has the line and cause of the first records that were `skipped`. `unread` counts calls by cause.
    """

    def __init__(self, name: str, db: sqlite3.Connection) -> None:
        self.name, self.digest = name, hashlib.sha256()
        self.count = self.skipped = 0
        self.bad: list[tuple[int, str]] = []
        self.unread: Counter[str] = Counter()
        self._repeats = Repeats(db)
        self._formats: dict[str, None] = {}
        self._recognised: str | None = None
        self._unread_tools: set[str] = set()
        self._slips: dict[str, str] = {}
        self._first: Record | None = None

    @property
    def format(self) -> str:
        return " and ".join(self._formats) or self._recognised or ""

    @property
    def is_empty(self) -> bool:
        return self._first is None and not self.skipped

    def batches(self, stream: io.BufferedReader, *, needs_times: bool = False) -> Iterator[Calls]:
        """Raises `InputError`. A load `needs_times`, so a row whose time cannot be read is bad there.

        A preview needs `expect` instead.
        """
        recogniser, line = Recogniser(self._repeats.name_session), 1
        text = io.TextIOWrapper(unpacked(self.name, stream), "utf-8", "backslashreplace", newline="\n")
        own, size = Calls([], []), 0
        for record in self._records(text, needs_times):
            if own.rows and (size > _BATCH_CHARACTERS or isinstance(record, Calls)):
                yield own
                own, size = Calls([], []), 0
            if isinstance(record, Calls):
                line = record.sightings[-1].line or line
                yield record
                continue
            line = record.line
            if isinstance(record, Broken):
                self._skip(line, f"the JSON {record.cause}, so it is read only up to here")
            elif not self._is_of_a_log(record, recogniser):
                try:
                    row, sighting = self._own_call(record, needs_times)
                except BadRowError as error:
                    self._skip(line, str(error) if not self._recognised else _foreign(record, error))
                else:
                    own.rows.append(row)
                    own.sightings.append(sighting)
                    size += len(record.text or "")
        text.detach()
        if own.rows:
            yield own
        for call in recogniser.end():
            self._formats[call.format] = None
            self._repeats.add(call, line)
        yield from self._logged_calls()

    def _records(self, text: TextIO, needs_times: bool) -> Iterator[Calls | Record | Broken]:
        """Stretches of plain rows come as calls already. One odd line slows down only a few around it."""
        for found in read_stretches(text, self._hash_line):
            if not isinstance(found, Lines):
                yield found
            elif calls := self._plain_calls(found, needs_times):
                yield calls
            else:
                for start in range(0, len(found.texts), _FEW_LINES):
                    few = Lines(found.first + start, found.texts[start : start + _FEW_LINES])
                    calls = self._plain_calls(few, needs_times) if few != found else None
                    yield from [calls] if calls else few.records(self._hash_line)

    def _plain_calls(self, lines: Lines, needs_times: bool) -> Calls | None:
        """What `_own_call` does for each line. None, with nothing done, if any needs more than that."""
        stripped = list(map(str.strip, lines.texts))
        texts = list(compress(lines.texts, stripped))
        # `_hash_line` has a rule of its own for long lines.
        is_likely = texts and '"tool_name"' in texts[0] and max(map(len, texts)) <= LINE_PIECE // 4
        if not (is_likely and (rows := parse_plain_rows(texts))):
            return None
        try:
            sightings = sightings_of(rows, compress(count(lines.first), stripped))
            for row in () if needs_times else rows:
                check_expectation(row)
        except BadRowError:
            return None
        self.digest.update("\n".join([*filter(None, stripped), ""]).encode())
        self._first = self._first or Record(lines.first, None, texts[0])
        self._formats[OWN_FORMAT] = None
        self.count += len(rows)
        return Calls(rows, sightings)

    def _is_of_a_log(self, record: Record, recogniser: Recogniser) -> bool:
        """If so, its calls are noted, and come at the end."""
        self._first = self._first or record
        if "tool_name" in (members := record.value if isinstance(record.value, dict) else {}):
            return False
        if is_of_a_coding_agent(members):
            raise transcript_error(self.name)
        for call in recogniser.calls(record):
            self._formats[call.format] = None
            self._repeats.add(call, record.line)
        self._recognised = self._recognised or recogniser.format
        return bool(recogniser.format or _is_frame(record) or (record.value == [] and self._recognised))

    def _own_call(self, record: Record, needs_times: bool) -> tuple[TraceRow, Sighting]:
        if record.text is None:
            raise row_too_large()
        row = parse_row(record.text, text_arguments=True)
        sighting = sighting_of(row, record.line, needs_times)
        if not needs_times:
            check_expectation(row)
        for member, meant in near_misses(record.value, MEMBERS):
            if meant not in record.value and len(self._slips) < limits.PROBLEMS_LISTED:
                self._slips.setdefault(
                    member, f"{quote(f'{self.name}:{record.line}', 1000)}: {did_you_mean(member, meant)}"
                )
        if not record.is_line:
            self.digest.update(canonical(record.value))
        self._formats[OWN_FORMAT] = None
        self.count += 1
        return row, sighting

    def _logged_calls(self) -> Iterator[Calls]:
        calls, size = Calls([], []), 0
        for tool, arguments, unread, sighting in self._repeats.calls():
            if unread:
                self.unread[unread] += 1
                if tool and len(self._unread_tools) < limits.PROBLEMS_LISTED:
                    self._unread_tools.add(tool)
            else:
                self.digest.update(msgspec.json.encode((tool, arguments, sighting)))
                self.count += 1
                calls.rows.append(TraceRow(tool, sighting.id, msgspec.json.decode(arguments)))
                calls.sightings.append(sighting)
                if (size := size + len(tool) + len(arguments)) > _BATCH_CHARACTERS:
                    yield calls
                    calls, size = Calls([], []), 0
        if calls.rows:
            yield calls

    def _hash_line(self, line: str) -> None:
        """A load's id follows from this, so it must stay as it is for a file of rows."""
        if len(line) > LINE_PIECE // 4:
            line = decode_rows(line.encode()[:LINE_PIECE])
        self.digest.update(f"{line.strip()}\n".encode())

    def _skip(self, line: int, cause: str) -> None:
        self.skipped += 1
        if self.skipped <= limits.PROBLEMS_LISTED:
            self.bad.append((line, cause))

    def warnings(self) -> list[str]:
        """All but those of bad records."""
        left_out = f"Left out of {quote(self.name, 1000)} ({self.format}): {self._unread_text()}."
        return [*self._slips.values(), *[left_out] * bool(self.unread)]

    def _unread_text(self) -> str:
        counts = (
            f"{plural(count, 'call')} whose arguments {why}" for why, count in sorted(self.unread.items())
        )
        tools = f", to {quote_some(sorted(self._unread_tools))}" if self._unread_tools else ""
        return f"{' and '.join(counts)}{tools}; have the tracing library record the whole content of calls"

    def no_calls(self) -> InputError:
        """The one error for a file that gave no call."""
        first, line = self._first or Record(1, None, ""), None
        if self.unread:
            cause = f"({self.format}) has only {self._unread_text()}"
        elif self._recognised:
            cause = f"({self.format}) has no calls that Remit can read; give a log of runs that used a tool"
            cause += f", or mend line {self.bad[0][0]}: {self.bad[0][1]}" if self.bad else ""
        elif not self.bad:
            cause = f"has no calls, as it is empty; {_FORMATS}"
        elif shape := _unknown_shape(first):
            cause = f"has no calls: it {shape}; {_FORMATS}"
        else:
            line, cause = self.bad[0][0], f"has no calls that can be read: {self.bad[0][1]}"
        return InputError(Problem(self.name, cause, line))


def transcript_error(name: str) -> InputError:
    """As a log, a transcript's commands and what its file tools wrote would travel, and unmasked."""
    fix = "give it as a plain file to `remit preview --trace` or `remit reconcile --agent-id`, which mask it"
    return InputError(Problem(name, f"is a coding agent's transcript, not a log; {fix}"))


def _is_frame(record: Record) -> bool:
    """Whether the record only surrounds others: an empty list, or the framing of server-sent events."""
    if isinstance(record.value, dict):
        return any(record.value.get(name) == [] for name in LISTS & record.value.keys())
    return (record.text or "").startswith(("event: ", "data: [DONE]"))


def _foreign(record: Record, error: BadRowError) -> str:
    is_row = not isinstance(record.value, dict) or "tool_name" in record.value
    return str(error) if is_row else "the record is in no format that Remit reads"


def _unknown_shape(first: Record) -> str | None:
    """What the file is instead, unless its first record looks like a row with a slip in it."""
    value: Any = first.value
    text = (first.text or "").lstrip()
    if isinstance(value, dict):
        if "tool_name" in value or any(near_misses(value, ("tool_name",))):
            return None
        return f"is JSON of an unknown shape, with the members {quote_some(list(value))}" if value else None
    if value is not None or text.startswith(("{", "[")) or not text:
        return None
    is_table = any(len(next(csv.reader([text[:1000].replace("\r", " ")], delimiter=d))) > 1 for d in ",;\t")
    return "is not JSON, and looks like CSV" if is_table and "\\x" not in text else "is not JSON"
