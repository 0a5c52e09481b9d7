"""Reading a job, or any other request, as it arrives over HTTP or NATS."""

import hashlib
from codecs import BOM_UTF8
from typing import TypeVar

import msgspec

from remit.errors import InputError
from remit.formats.json_text import shape_problem
from remit_schemas.bulk import ReevaluationJob
from remit_schemas.preview import PreviewJob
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


def decode_job(body: bytes, kind: type[Job]) -> Job:
    """Raises `InputError`."""
    try:
        return msgspec.json.decode(body.removeprefix(BOM_UTF8), type=kind)
    except msgspec.ValidationError as error:
        cause = shape_problem(error)[1]
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        cause = str(error)
    raise InputError(Problem("job", f"{cause}; {_HINTS.get(kind, 'see /v1/openapi.json')}"))


def content_digest(body: bytes, kind: RunKind) -> str | None:
    """The same for every spelling of a job: white space, escapes, order of members, and defaults.

    None if the bytes are no job of this kind.
    """
    try:
        spelling = msgspec.json.encode(decode_job(body, _JOBS[kind]), order="sorted")
    except (InputError, RecursionError):
        return None
    return hashlib.sha256(spelling).hexdigest()


def check_job(body: bytes, kind: type[msgspec.Struct], repository: str | None) -> bytes | None:
    """Raises `InputError`. If the job names another repository than the given one, returns it corrected."""
    job = decode_job(body, kind)
    if repository and isinstance(job, PreviewJob | ReconciliationJob) and job.repository != repository:
        job.repository = repository
        return msgspec.json.encode(job)
    return None
