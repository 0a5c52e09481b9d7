"""Keeping what is too large for memory in temporary files, which have no name and go with their process."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from remit.errors import UnavailableError
from remit_schemas import limits


def scratch_file(in_memory: int = 8 * limits.MIB) -> IO[bytes]:
    """It goes to disk once it has more than `in_memory` bytes. Write to it under `scratch_errors`."""
    import tempfile  # noqa: PLC0415  # start-up time

    return tempfile.SpooledTemporaryFile(in_memory) if in_memory else tempfile.TemporaryFile(buffering=2**16)


@contextmanager
def scratch_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UnavailableError(
            f"a temporary file cannot be written ({error.strerror}); set TMPDIR to a folder with more room"
        ) from None
