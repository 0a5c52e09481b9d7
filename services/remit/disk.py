"""Recognising a full disk. It is an outage like any other: work waits, and goes on once there is room."""

import errno
import os
from pathlib import Path

from remit.errors import UnavailableError
from remit_schemas import limits

_NUMBERS = (errno.ENOSPC, errno.EDQUOT)
# DuckDB and nats-server pass on the system's text, without its number.
_TEXTS = [os.strerror(number).lower() for number in _NUMBERS]


class DiskFullError(UnavailableError):
    """The message says which disk."""


def full_disk(owner: str) -> DiskFullError:
    return DiskFullError(f"the disk of {owner} is full; make room there, and try again")


def is_disk_full(error: BaseException) -> bool:
    """Pass only errors of the system, a database or the broker, since others may quote a user's text."""
    if isinstance(error, OSError):
        return error.errno in _NUMBERS
    return any(text in str(error).lower() for text in _TEXTS)


def has_room(path: Path, size: int = 0) -> bool:
    """Whether `size` bytes fit beside the reserve. The path need not exist yet."""
    status = os.statvfs(next(folder for folder in (path, *path.parents) if folder.exists()))
    # Some network file systems report no size at all.
    return not status.f_blocks or status.f_bavail * status.f_frsize >= size + limits.DISK_RESERVE_BYTES
