"""Bytes that may be too many for memory. Their temporary file has no name, and goes with its process."""

import io
import os
import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import IO, TYPE_CHECKING

from remit.errors import UnavailableError
from remit_schemas import limits

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

_PIECE_BYTES = 256 * limits.KIB


@contextmanager
def scratch_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UnavailableError(
            f"a temporary file cannot be written ({error.strerror}); set TMPDIR to a folder with more room"
        ) from None


def scratch_file() -> IO[bytes]:
    """Make it and write to it under `scratch_errors`."""
    import tempfile  # noqa: PLC0415  # start-up time

    return tempfile.TemporaryFile(buffering=64 * limits.KIB)


class Scratch:
    """Stays in memory up to `HELD_BYTES`. Any number of readers can go through it, each at its own place."""

    def __init__(self, pieces: Iterable[bytes] = ()) -> None:
        self._held, self._size = bytearray(), 0
        self._file: IO[bytes] | None = None
        for piece in pieces:
            self.write(piece)

    def write(self, data: bytes) -> None:
        self._held += data
        self._size += len(data)
        if len(self._held) > (_PIECE_BYTES if self._file else limits.HELD_BYTES):
            self._flush()

    def _flush(self) -> IO[bytes]:
        with scratch_errors():
            if self._file is None:
                self._file = scratch_file()
                weakref.finalize(self, _discard, self._file)
            self._file.write(self._held)
            self._file.flush()
        self._held.clear()
        return self._file

    def __len__(self) -> int:
        return self._size

    def __bool__(self) -> bool:
        return True  # as a file is, even an empty one

    def __iter__(self) -> Iterator[bytes]:
        return (self.part(start, _PIECE_BYTES) for start in range(0, self._size, _PIECE_BYTES))

    def part(self, start: int, size: int) -> bytes:
        if self._file is None:
            return bytes(self._held[start : start + size])
        return os.pread((self._flush() if self._held else self._file).fileno(), size, start)

    def reader(self, start: int = 0, end: int | None = None) -> io.BufferedReader:
        return io.BufferedReader(_Reader(self, start, self._size if end is None else end), _PIECE_BYTES)

    def body(self) -> "Body":
        """Plain bytes, if they are few."""
        return bytes(self._held) if self._file is None else self

    def since(self, start: int) -> "Body":
        """As `body`, for what was written from `start` until now."""
        return bytes(self._held[start:]) if self._file is None else _Stretch(self, start)


class _Stretch(Scratch):
    """Only for reading. It shares the file of the whole, so that many need no more open files than one."""

    def __init__(self, whole: Scratch, start: int) -> None:
        self._whole, self._start, self._size = whole, start, len(whole) - start

    def part(self, start: int, size: int) -> bytes:
        return self._whole.part(self._start + start, max(min(size, self._size - start), 0))


Body = bytes | Scratch


def _discard(file: IO[bytes]) -> None:
    with suppress(OSError):  # On a full disk, closing tries the failed write again.
        file.close()


def as_bytes(body: Body) -> bytes:
    return body if isinstance(body, bytes) else body.reader().read(len(body))


def reader_of(body: Body) -> io.BufferedReader:
    return io.BufferedReader(io.BytesIO(body), _PIECE_BYTES) if isinstance(body, bytes) else body.reader()


class _Reader(io.RawIOBase):
    def __init__(self, scratch: Scratch, start: int, end: int) -> None:
        self._scratch, self._at, self._end = scratch, start, end

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "WriteableBuffer") -> int:
        view = memoryview(buffer)
        data = self._scratch.part(self._at, min(len(view), self._end - self._at, _PIECE_BYTES))
        view[: len(data)] = data
        self._at += len(data)
        return len(data)
