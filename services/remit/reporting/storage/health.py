"""What a failed write has left of a tenant's open database."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

import duckdb

from remit.disk import DiskFullError, full_disk, has_room, is_disk_full
from remit.errors import UnavailableError

REOPENING = "the tenant's database is being opened again after an error; try again"
# DuckDB's other errors can quote stored text.
_WRITE_ERRORS = (duckdb.IOException, duckdb.TransactionException, duckdb.FatalException)


class Health:
    """A failed commit is rolled back. After a failed checkpoint, DuckDB refuses all until it is reopened."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.must_reopen = False
        self._ran_out = False

    @contextmanager
    def watched(self, use: Literal["read", "write", "upkeep"]) -> Iterator[None]:
        """Wraps each use of the database. Raises `DiskFullError` in place of DuckDB's errors for that."""
        # Every write would try the checkpoint again, and each failure costs a replay of the whole log.
        if use == "write" and self._ran_out:
            if not has_room(self._path):
                raise self._full()
            self._ran_out = False
        if self.must_reopen:
            raise UnavailableError(REOPENING)
        try:
            yield
        except (duckdb.Error, OSError) as error:
            self.must_reopen |= isinstance(error, duckdb.FatalException)
            # A reader may be writing a file of its own, to another disk.
            is_ours = isinstance(error, _WRITE_ERRORS) or (isinstance(error, OSError) and use != "read")
            if is_ours and is_disk_full(error):
                self._ran_out = True
                raise self._full() from None
            raise

    def _full(self) -> DiskFullError:
        return full_disk(str(self._path.parent))
