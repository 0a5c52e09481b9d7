"""Work on a message's body, done where it cannot hold up the event loop.

A thread is not enough for a large body: msgspec keeps the interpreter's lock until it has decoded or encoded
a whole document, and so does the garbage collector. Such work gets a process of its own, at a low priority.
"""

import asyncio
import gc
import os
import pickle
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import chain
from typing import IO, Any, TypeVar, TypeVarTuple, cast

from remit.disk import full_disk
from remit.errors import UnavailableError
from remit.formats.scratch import Body, Scratch
from remit_schemas import limits

Result = TypeVar("Result")
Arguments = TypeVarTuple("Arguments")
Given = TypeVar("Given", bound=Body)

# Decoding this much takes less time than handing it to a thread.
SMALL_BYTES = 64 * limits.KIB
_LOW_PRIORITY = 10
# The status of a child that could not store what it was sent.
_NO_ROOM = os.EX_IOERR
# Threads start only when all others are busy, so this is a ceiling that no one tenant can reach.
THREADS = 256
# A thread that wants the interpreter's lock waits this long, and one job wants it hundreds of times.
_SWITCH_SECONDS = 0.0005

_processes = asyncio.Semaphore(limits.LARGE_BODIES_AT_ONCE)


def share_threads() -> None:
    """Call it when a service starts. asyncio's own pool has six threads on two cores."""
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(THREADS))
    sys.setswitchinterval(_SWITCH_SECONDS)


def lower_priority() -> None:
    """Of the calling thread, for good. Only Linux gives a thread a priority of its own."""
    if sys.platform == "linux":
        with suppress(OSError):
            os.nice(_LOW_PRIORITY)


async def read_body(
    work: Callable[[Given, *Arguments], Result], body: Given, *arguments: *Arguments
) -> Result:
    """As `on_body`, for work that takes about as long as decoding the body does."""
    return work(body, *arguments) if len(body) <= SMALL_BYTES else await on_body(work, body, *arguments)


async def on_body(work: Callable[[Given, *Arguments], Result], body: Given, *arguments: *Arguments) -> Result:
    """Returns `work(body, *arguments)`. They must pickle, and what is large in them must be a `Body`."""
    if len(body) <= limits.LARGE_BODY_BYTES:
        return await asyncio.to_thread(work, body, *arguments)
    async with _processes:
        command = [sys.executable, "-P", "-m", __name__]
        # A group of its own keeps Ctrl-C from it, so that a worker that stops can finish its message.
        child = await asyncio.to_thread(
            subprocess.Popen, command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, process_group=0
        )
        try:
            result, error = await asyncio.to_thread(_exchange, child, (work, body, *arguments))
        finally:
            child.kill()
    if error:
        raise error
    return cast(Result, result)


def _exchange(child: subprocess.Popen[bytes], call: tuple[Any, ...]) -> tuple[Any, Exception | None]:
    with suppress(BrokenPipeError, EOFError, pickle.UnpicklingError), child:
        requests, replies = cast(IO[bytes], child.stdin), cast(IO[bytes], child.stdout)
        pickle.dump(gc.get_threshold(), requests)
        _send(call, requests)
        return cast(tuple[Any, Exception | None], _receive(replies))
    if child.returncode == _NO_ROOM:
        raise full_disk("the temporary files")
    raise RuntimeError(f"the process for a large job ended with status {child.returncode}; check the memory")


def _send(value: Any, pipe: IO[bytes]) -> None:
    """The bytes of each `Scratch` follow the pickle, a piece at a time."""
    files: list[Scratch] = []

    class Pickler(pickle.Pickler):
        def persistent_id(self, part: Any) -> int | None:
            if not isinstance(part, Scratch):
                return None
            files.append(part)
            return len(part)

    Pickler(pipe).dump(value)
    pipe.writelines(chain.from_iterable(files))
    pipe.flush()


def _receive(pipe: IO[bytes]) -> Any:
    """Only for the pipes between a service and its own child."""
    files: list[tuple[Scratch, int]] = []

    class Unpickler(pickle.Unpickler):
        def persistent_load(self, size: int) -> Scratch:
            files.append((Scratch(), size))
            return files[-1][0]

    value = Unpickler(pipe).load()
    for file, size in files:
        while len(file) < size:
            if not (piece := pipe.read(min(size - len(file), limits.MIB))):
                raise EOFError
            file.write(piece)
    return value


def _exit_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


def _serve() -> None:
    from remit.logs import configure_logs  # noqa: PLC0415  # commands import this module, and log nothing

    os.nice(_LOW_PRIORITY)
    configure_logs("large-job")
    try:
        gc.set_threshold(*pickle.load(sys.stdin.buffer))  # from our own parent
        work, *arguments = _receive(sys.stdin.buffer)
    except (EOFError, pickle.UnpicklingError):
        return  # the parent has died
    except UnavailableError:  # The parent is still writing, and would read no reply.
        os._exit(_NO_ROOM)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    reply: tuple[Any, Exception | None]
    try:
        reply = work(*arguments), None
    except Exception as error:  # noqa: BLE001  # the parent raises it
        error.add_note(traceback.format_exc())
        reply = None, error
    with suppress(BrokenPipeError):
        _send(reply, sys.stdout.buffer)
    os._exit(0)


if __name__ == "__main__":
    _serve()
