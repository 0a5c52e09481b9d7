"""One shape for every error: `{"error": {"code", "message"}}`."""

from http import HTTPStatus

import msgspec
import structlog
from litestar import Response
from litestar.exceptions import HTTPException

from remit.bus.admission import QueueFullError
from remit.bus.connection import BROKER_ERRORS
from remit.bus.outages import as_full_disk
from remit.bus.runs import KeyReusedError
from remit.disk import DiskFullError
from remit.errors import InputError, UnavailableError
from remit.runtime.pack_actions import PackRefusedError, UnknownPackError
from remit.text import size_text
from remit.web.access import AnyRequest
from remit_schemas import limits, subjects

log = structlog.get_logger()

HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "2"}}


class ErrorDetail(msgspec.Struct):
    code: str
    message: str


class Error(msgspec.Struct):
    """Every response with a status of 400 or more. After a 503, try again in `Retry-After` seconds."""

    error: ErrorDetail


def status_and_message(request: AnyRequest, error: Exception) -> tuple[int, str]:
    status, message = 500, "an internal error; the server's log has the details"
    if isinstance(error, HTTPException):
        status, message = error.status_code, error.detail
        if status == 413 and request.url.path.startswith("/v1/"):
            message = f"the job is larger than the limit of {size_text(limits.JOB_BYTES)}"
        elif isinstance(error.extra, list):
            message = "; ".join(f"{problem.get('key')}: {problem['message']}" for problem in error.extra)
    elif isinstance(error, InputError):
        status, message = 400, str(error)
    elif isinstance(error, UnknownPackError):
        status, message = 404, str(error)
    elif isinstance(error, KeyReusedError | PackRefusedError):
        status, message = 409, str(error)
    elif isinstance(error, UnavailableError):
        status, message = 503, str(error)
    elif isinstance(error, BROKER_ERRORS):
        status, message = 503, str(as_full_disk(error) or "the broker does not answer; try again")
    else:
        log.error("request failed", path=request.url.path, exc_info=error)
    return status, message


def error_response(request: AnyRequest, error: Exception) -> Response[Error]:
    status, message = status_and_message(request, error)
    # A full disk gets 503 and not 507, which neither older commands nor OpenTelemetry's exporters retry.
    is_full = isinstance(error, DiskFullError) or as_full_disk(error) is not None
    body = Error(ErrorDetail(subjects.DISK_FULL if is_full else HTTPStatus(status).name.lower(), message))
    headers = {"Retry-After": "10"} if is_full or isinstance(error, QueueFullError) else HEADERS.get(status)
    return Response(body, status_code=status, headers=headers)
