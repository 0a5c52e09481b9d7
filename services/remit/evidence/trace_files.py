"""Adding a trace, a log or a transcript to a preview's job. Of the last two, only the calls are passed on."""

from io import TextIOWrapper
from pathlib import Path

from msgspec.structs import replace

from remit.console import say
from remit.errors import InputError
from remit.evidence.masking import mask_transcript
from remit.formats.agent_calls import agent_calls
from remit.formats.files import opened
from remit.formats.logs.reading import OWN_FORMAT
from remit.formats.logs.recognition import is_surely_a_log
from remit.formats.logs.records import Record, read_records
from remit.formats.scratch import Scratch
from remit.formats.traces import read_trace
from remit.text import plural, quote
from remit.transcripts.reading import read_transcripts
from remit.transcripts.recognition import recognise
from remit.transcripts.records import parse
from remit.transcripts.source import SourceError, open_source
from remit_schemas.preview import PreviewJob, TranscriptTrace
from remit_schemas.transcripts import OtherTool, Transcript


def add_trace(job: PreviewJob, path: Path, name: str, texts: Scratch, *, is_default: bool) -> None:
    """The default trace may be empty, as a team may commit it before it has any call. Raises `InputError`."""
    # Any call counts here. As a log, a transcript's shell and file calls would travel unmasked.
    transcript = read_transcripts([path]) if _is_transcript(path) else None
    if not (transcript and transcript.calls):
        try:
            with opened(path) as stream:
                trace = read_trace(name, stream, texts, may_be_empty=is_default)
        except InputError:
            if not transcript:
                raise
        else:
            # Some logs look like a transcript, in which no call is then found.
            if not transcript or trace.calls:
                job.traces.append(trace.source)
                job.trace_warnings += trace.warnings
                say_format(name, trace.format, trace.calls or 0)
                return
    job.transcripts.append(_masked_trace(transcript, name))


def say_format(name: str, form: str, calls: int) -> None:
    if calls and form != OWN_FORMAT:
        say(f"Read {plural(calls, 'call')} from {quote(name, 1000)} as {form}.")


def _masked_trace(transcript: Transcript, name: str) -> TranscriptTrace:
    # Other calls stay as empty entries, so that calls keep the numbers that `remit inspect` shows.
    calls = [
        call if any(isinstance(op, OtherTool) for op in call.operations) else replace(call, operations=())
        for call in transcript.calls
    ]
    masked = mask_transcript(replace(transcript, calls=calls, person_commands=[]), lambda _: None)
    return TranscriptTrace(name, list(agent_calls(masked)), len(transcript.gaps))


def _is_log(path: Path) -> bool:
    with opened(path) as stream:
        text = TextIOWrapper(stream, "utf-8", "backslashreplace", newline="\n")
        first = next(read_records(text, lambda _: None), None)
    return isinstance(first, Record) and is_surely_a_log(first)


def _is_transcript(path: Path) -> bool:
    if not path.is_file():
        return False  # reading a pipe here would consume its content
    if _is_log(path):
        return False  # looking for a transcript would hold a whole document in memory
    try:
        with open_source(path) as source:
            first = parse(next(filter(None, (line and line.strip() for line in source.lines())), b""))
            if isinstance(first, dict) and "tool_name" in first and "parameters" not in first:
                return False
            recognise(source)
    except (SourceError, RecursionError):
        return False
    return True
