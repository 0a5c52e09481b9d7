"""Telling an outage (a broker that is unreachable, leaderless or full) from our errors, and retrying."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TypeVar

import nats.errors
from nats.js import errors

from remit.bus.room import BROKER_DISK, is_local_broker_full
from remit.disk import DiskFullError, full_disk, is_disk_full

Result = TypeVar("Result")

# No retry can fix these.
_CALLER_ERRORS = (
    nats.errors.MaxPayloadError,
    nats.errors.BadSubjectError,
    errors.InvalidKeyError,
    errors.InvalidBucketNameError,
    errors.BadObjectMetaError,
    errors.KeyValueError,
    errors.ObjectNotFoundError,
)
_NO_LEADER, _NO_PEERS, _STORE_FAILED, _SAME_ID_IN_FLIGHT = 10008, 10005, 10077, 10158
_NO_STORE_CREATED = "error creating store"
# A killed leader is replaced in 4 to 9 seconds.
_ELECTION_SECONDS = 20


def is_outage(error: BaseException) -> bool:
    """Whether the cause is in the broker, so that the same request may succeed later."""
    if isinstance(error, _CALLER_ERRORS):  # Checked first, as the key-value errors have no `err_code`.
        return False
    if isinstance(error, errors.BadRequestError):
        return error.err_code == _NO_PEERS
    return isinstance(error, nats.errors.Error | TimeoutError | ConnectionError)


def is_transient(error: BaseException) -> bool:
    """Whether a restart or a leader election will end the outage. A full disk is not transient."""
    if not is_outage(error) or as_full_disk(error):
        return False
    if isinstance(error, errors.APIError):
        unanswered = isinstance(error, errors.ServiceUnavailableError) and error.err_code is None
        return unanswered or error.err_code in (_NO_LEADER, _NO_PEERS, _SAME_ID_IN_FLIGHT)
    return not isinstance(error, nats.errors.ConnectionClosedError)


def is_stream_full(error: errors.APIError) -> bool:
    # The server uses one code for every failure to store, so only its text tells a limit from a disk error.
    return error.err_code == _STORE_FAILED and "maximum" in (error.description or "")


def as_full_disk(error: BaseException) -> DiskFullError | None:
    """The error to show, if a full disk is the cause. The stores report their own."""
    if isinstance(error, OSError) and is_disk_full(error):
        return full_disk("the temporary files")
    if not is_outage(error):
        return None
    if not isinstance(error, errors.APIError):  # nats-server 2.9 stops answering; see `runtime.broker_watch`
        return full_disk(BROKER_DISK) if is_local_broker_full() else None
    if _NO_STORE_CREATED in (error.description or ""):  # The broker gives the cause only in its log.
        return DiskFullError(f"the disk of {BROKER_DISK} is full, or cannot be written; see the broker's log")
    return full_disk(BROKER_DISK) if is_disk_full(error) else None


async def with_retries(
    request: Callable[[], Awaitable[Result]], seconds: float = _ELECTION_SECONDS
) -> Result:
    """Retries a request during a transient outage. It must be idempotent, because a reply can be lost."""
    clock = asyncio.get_running_loop().time
    deadline, pause = clock() + seconds, 0.05
    while True:
        try:
            return await request()
        except Exception as error:
            if not is_transient(error) or clock() >= deadline:
                raise
        await asyncio.sleep(pause := min(pause * 2, 0.5))
