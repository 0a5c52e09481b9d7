"""Pure work done ahead by a forked child. The caller must be able to do without it."""

import gc
import io
import os
import pickle
import select
import signal
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from typing import IO, Any, NoReturn, TypeVar

from remit import machine
from remit.console import without_ticking

T = TypeVar("T")

_BATCH = 50
# A child that is silent for so long may be stuck, so the caller goes on alone.
_SILENT_SECONDS = 10


@contextmanager
def on_second_core(items: Iterable[T]) -> Iterator[Iterator[T]]:
    """Yields the items as a child computes them. They end early if it fails, hangs, or cannot start."""
    child = None
    reading, writing = os.pipe()
    with io.BufferedReader(_ImpatientPipe(reading)) as pipe:
        with without_ticking():
            with suppress(OSError):
                child = os.fork() if _can_fork() else None
            if child == 0:
                pipe.close()
                _send(iter(items), writing)
        os.close(writing)
        try:
            yield _received(pipe)
        finally:
            if child:
                with suppress(ProcessLookupError, ChildProcessError):  # if SIGCHLD is ignored, it is gone
                    os.kill(child, signal.SIGKILL)
                    os.waitpid(child, 0)


def _can_fork() -> bool:
    """A child would inherit the locks that other threads hold."""
    return threading.active_count() == 1 and machine.cores() > 1


def _send(items: Iterator[T], pipe: int) -> NoReturn:
    """Goes on working while the pipe is full, since the parent reads only after its own share."""
    try:
        gc.freeze()  # or a collection would visit, and so copy, all the memory that is shared
        os.set_blocking(pipe, False)
        unsent = bytearray()
        while batch := list(islice(items, _BATCH)):
            unsent += pickle.dumps(batch)
            with suppress(BlockingIOError):
                del unsent[: os.write(pipe, unsent)]
        os.set_blocking(pipe, True)
        while unsent:
            del unsent[: os.write(pipe, unsent)]
    finally:
        os._exit(0)  # the parent's buffers and clean-ups are not the child's


class _ImpatientPipe(io.FileIO):
    def readinto(self, buffer: Any) -> int | None:
        waiting = select.poll()
        waiting.register(self, select.POLLIN)
        if not waiting.poll(_SILENT_SECONDS * 1000):
            raise TimeoutError
        return super().readinto(buffer)


def _received(pipe: IO[bytes]) -> Iterator[T]:
    with suppress(EOFError, TimeoutError, pickle.UnpicklingError):
        while True:
            yield from pickle.load(pipe)
