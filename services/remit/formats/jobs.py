"""Reading a job, or any other request, as it arrives over HTTP or NATS."""

import hashlib
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, TypeVar, cast

import msgspec

from remit.errors import InputError
from remit.formats.json_text import shape_problem
from remit.formats.scratch import Body, Scratch
from remit.formats.spools import encode, json_pieces, long_text
from remit_schemas import limits
from remit_schemas.bulk import ReevaluationJob
from remit_schemas.preview import PreviewJob, SourceFile
from remit_schemas.problems import Problem
from remit_schemas.reconciliation import ReconciliationJob
from remit_schemas.runs import RunKind

Job = TypeVar("Job", bound=msgspec.Struct)

_JOBS: dict[RunKind, type[msgspec.Struct]] = {
    "preview": PreviewJob,
    "reconciliation": ReconciliationJob,
    "reevaluation": ReevaluationJob,
}
_HINTS: dict[type, str] = {
    PreviewJob: 'the smallest job is `{"head_manifest": {"name": NAME, "text": CONTENT}}`',
    ReconciliationJob: "`remit reconcile --server URL` makes and sends such a job",
}
_PIECE_BYTES = 256 * limits.KIB
_LONGEST_ESCAPE = len(r"\ud83d\ude00")


class _RawFile(msgspec.Struct, forbid_unknown_fields=True):
    name: str
    text: msgspec.Raw


class _JobWithRawTraces(PreviewJob, kw_only=True):
    traces: list[_RawFile] = []  # type: ignore[assignment]  # only for decoding


def decode_job(body: bytes, kind: type[Job]) -> Job:
    """Raises `InputError`."""
    try:
        body = body.removeprefix(BOM_UTF8)
        if kind is PreviewJob and len(body) > limits.HELD_BYTES and (job := _with_long_traces(body)):
            return cast(Job, job)
        return msgspec.json.decode(body, type=kind)
    except msgspec.ValidationError as error:
        cause = shape_problem(error)[1]
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        cause = str(error)
    raise InputError(Problem("job", f"{cause}; {_HINTS.get(kind, 'see /v1/openapi.json')}"))


def _with_long_traces(body: bytes) -> PreviewJob | None:
    """Never holds the text of long traces. None if the job is bad, which the usual way then explains."""
    try:
        job, texts = msgspec.json.decode(body, type=_JobWithRawTraces), Scratch()
        traces = [SourceFile(f.name, long_text(_unescaped(memoryview(f.text)), texts)) for f in job.traces]
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return None
    members: dict[str, Any] = msgspec.structs.asdict(job) | {"traces": traces}
    return PreviewJob(**members)


def _unescaped(string: memoryview) -> Iterator[bytes]:
    """A JSON string as UTF-8, in pieces. A cut inside an escape or a character fails, and so moves back."""
    if bytes(string[:1]) != b'"':
        raise msgspec.DecodeError("not a string")
    start, last = 1, len(string) - 1
    while start < last:
        furthest = min(start + _PIECE_BYTES, last)
        for end in range(furthest, max(furthest - _LONGEST_ESCAPE, start), -1):
            with suppress(msgspec.DecodeError, UnicodeDecodeError):
                text: str = msgspec.json.decode(b'"%b"' % bytes(string[start:end]))
                break
        else:
            raise msgspec.DecodeError("not text")
        yield text.encode()
        start = end


def content_digest(body: bytes, kind: RunKind) -> str | None:
    """The same for every spelling of a job: white space, escapes, order of members, and defaults.

    None if the bytes are no job of this kind.
    """
    digest = hashlib.sha256()
    try:
        for piece in json_pieces(decode_job(body, _JOBS[kind]), order="sorted"):
            digest.update(piece)
    except (InputError, RecursionError):
        return None
    return digest.hexdigest()


def check_job(body: bytes, kind: type[msgspec.Struct], repository: str | None) -> Body | None:
    """Raises `InputError`. If the job names another repository than the given one, returns it corrected."""
    job = decode_job(body, kind)
    if repository and isinstance(job, PreviewJob | ReconciliationJob) and job.repository != repository:
        job.repository = repository
        return encode(job)
    return None
