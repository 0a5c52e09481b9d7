"""Sending a file of recorded calls to the service, as a load in parts."""

import io
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from remit.console import progress_bar, say
from remit.formats.agent_calls import manifest_namer
from remit.formats.dropped_fields import DroppedFields
from remit.formats.files import display_name, opened
from remit.formats.json_text import canonical
from remit.formats.logs.packing import Counted
from remit.formats.logs.reading import Calls, Log
from remit.formats.logs.repeats import scratch_database
from remit.formats.manifest import tools_by_name
from remit.runtime.api import Api, NotFoundError
from remit.runtime.counted_calls import CountedCalls
from remit.runtime.load_attempts import load_attempt
from remit.runtime.on_server import completed, result_of, wait_for_end
from remit.runtime.waiting import if_cut_short
from remit.text import plural, quote, quote_some
from remit_schemas.bulk import Load, LoadPart
from remit_schemas.manifest import JsonObject
from remit_schemas.runs import RunState

_BYTES_AT_ONCE = 2**18


class LoadResult(NamedTuple):
    load: Load
    is_new: bool
    log: Log


def load_calls(
    api: Api, path: Path, manifest: JsonObject, repository: str | None, dropped: DroppedFields
) -> LoadResult:
    """A load's id follows from its content, so the same file is never stored twice."""
    with closing(scratch_database(on_disk=True)) as shown, closing(CountedCalls()) as calls:
        log = Log(display_name(path), shown)
        with if_cut_short("No call was added."), opened(path) as stream, progress_bar("Reading") as show:
            calls.add(_named(log.batches(_watched(stream, show), needs_times=True), manifest), dropped)
        _report(log)
        for field in sorted(dropped.unseen):
            say(f"warning: no call has {quote(field)} to drop")
        log.digest.update(canonical([repository, manifest.get("agent_id")]))
        load_id = log.digest.hexdigest()[:32]
        with if_cut_short("No call was added; run the command again."), suppress(NotFoundError):
            # Cancelling drops what an unfinished try left, which may have been cut into other parts.
            if earlier := api.post(f"v1/runs/{load_id}/cancel", None, RunState).load:
                return LoadResult(earlier, False, log)
        manifest = manifest | {"tools": list(map(dropped.marked, manifest["tools"]))}
        with load_attempt(api, load_id) as send_part:
            _send(send_part, calls, LoadPart(display_name(Path(path.name)), repository, 0, 1, manifest, []))
            state = wait_for_end(api, RunState(load_id, "queued"))
    return LoadResult(result_of(completed(state).load), True, log)


def _watched(stream: io.BufferedReader, show: Callable[[int, int | None], None]) -> io.BufferedReader:
    size = os.fstat(stream.fileno()).st_size or None
    return io.BufferedReader(Counted(stream, lambda done: show(done, size)), _BYTES_AT_ONCE)


def _named(batches: Iterable[Calls], manifest: JsonObject) -> Iterator[Calls]:
    name_of = manifest_namer(tools_by_name(manifest))
    for calls in batches:
        for row in calls.rows:
            row.tool_name = name_of(row.tool_name)
        yield calls


def _report(log: Log) -> None:
    if not log.count:
        raise log.no_calls()
    for line, cause in log.bad:
        say(f"warning: {log.name}:{line}: {cause}; skipped")
    if more := log.skipped - len(log.bad):
        say(f"warning: {plural(more, 'more bad row')} skipped")
    for warning in log.warnings():
        say(f"warning: {warning}")


def _send(send_part: Callable[[LoadPart], object], calls: CountedCalls, part: LoadPart) -> None:
    """`part` is filled in anew for each request. It carries only the tools that its calls use."""
    agent_id, tools = part.manifest.get("agent_id"), tools_by_name(part.manifest)
    part.parts, unknown = calls.count(), set()
    with progress_bar("Sending") as show:
        for part.index, part.calls in enumerate(calls.parts()):
            names = sorted({call.tool_name for call in part.calls})
            unknown.update(names - tools.keys())
            used: list[JsonObject] = [tools[name] for name in names if name in tools]
            part.manifest = {"version": "0", "agent_id": agent_id, "tools": used}
            send_part(part)
            show(part.index + 1, part.parts)
    if unknown:
        say(f"warning: the manifest lacks {quote_some(sorted(unknown))}, so no pack changes those calls")
