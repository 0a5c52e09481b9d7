"""Keeping track of a database's readers, so that one can be stopped, and so that a purge gets its turn."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import duckdb

from remit.errors import UnavailableError
from remit.reporting.storage.database import Connection

# DuckDB forgets an interrupt when the next statement starts, so it is repeated until the read has ended.
INTERRUPT_SECONDS = 0.02


class Read:
    """One use of a cursor, which another thread may stop."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._cursor: Connection | None = None
        self._reason: str | None = None

    def stop(self, reason: str) -> None:
        """The read then raises `UnavailableError` with this reason. Repeat it every `INTERRUPT_SECONDS`."""
        with self._lock:
            self._reason = self._reason or reason
            if self._cursor:
                self._cursor.interrupt()

    def check(self) -> None:
        if self._reason:
            raise UnavailableError(self._reason) from None

    @contextmanager
    def using(self, cursor: Connection) -> Iterator[None]:
        self._cursor = cursor
        try:
            self.check()
            yield
        except duckdb.Error:
            self.check()
            raise
        finally:
            with self._lock:
                self._cursor = None
        self.check()


class Readers:
    """Any number may read at once, or one thread may have the database to itself. That one goes first."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._reads: set[Read] = set()
        self._is_claimed = False

    @contextmanager
    def reading(self, new_cursor: Callable[[], Connection], read: Read) -> Iterator[Connection]:
        with self._changed:
            while self._is_claimed:
                read.check()
                self._changed.wait(INTERRUPT_SECONDS * 10)
            self._reads.add(read)
        try:
            with new_cursor() as cursor, read.using(cursor):
                yield cursor
        finally:
            with self._changed:
                self._reads.remove(read)
                self._changed.notify_all()

    @contextmanager
    def excluded(self, patience: float, reason: str) -> Iterator[None]:
        """Holds back new reads. Those under way have `patience` seconds to end, and are then stopped."""
        with self._changed:
            self._changed.wait_for(lambda: not self._is_claimed)
            self._is_claimed = True
        try:
            deadline = time.monotonic() + patience
            with self._changed:
                while not self._changed.wait_for(lambda: not self._reads, INTERRUPT_SECONDS):
                    if time.monotonic() >= deadline:
                        for read in self._reads:
                            read.stop(reason)
            yield
        finally:
            with self._changed:
                self._is_claimed = False
                self._changed.notify_all()
