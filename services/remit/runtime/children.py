"""The processes of a local stack: how each is started, kept alive and stopped."""

import gc
import multiprocessing
import os
import runpy
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Generic, TypeVar

import structlog

from remit.runtime.local_broker import REMIT, end_with_parent

log = structlog.get_logger()

STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)
_STOP_SECONDS = 20
_STEADY_SECONDS = 10
_LONGEST_PAUSE_SECONDS = 10


class _Fork:
    """A `remit` command in a copy of this process, with the methods of `subprocess.Popen`."""

    def __init__(self, arguments: list[str], variables: dict[str, str]) -> None:
        self._process = multiprocessing.get_context("fork").Process(target=_run, args=(arguments, variables))
        # Until the copy has dropped the supervisor's handlers, they would swallow a signal to stop.
        signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
        try:
            self._process.start()
        finally:
            signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
        self.pid, self.terminate, self.kill = self._process.pid, self._process.terminate, self._process.kill

    def poll(self) -> int | None:
        return self._process.exitcode

    def wait(self, timeout: float | None = None) -> None:
        self._process.join(timeout)
        if self.poll() is None:
            raise subprocess.TimeoutExpired("remit", timeout or 0)


def _run(arguments: list[str], variables: dict[str, str]) -> None:
    os.setsid()
    end_with_parent()
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
    os.environ.update(variables)
    sys.argv[1:] = arguments
    runpy.run_module("remit", run_name="__main__")


def start_program(command: list[str], variables: dict[str, str] | None = None) -> subprocess.Popen[bytes]:
    # A session of its own keeps Ctrl-C from the child, so that the broker can be stopped last.
    return subprocess.Popen(
        command,
        env=os.environ | (variables or {}),
        stdin=subprocess.DEVNULL,
        start_new_session=True,
        preexec_fn=end_with_parent,
    )


Process = subprocess.Popen[bytes] | _Fork
ProcessT_co = TypeVar("ProcessT_co", bound=Process, covariant=True)


def service_starter(module: str, arguments: list[str], variables: dict[str, str]) -> Callable[[], Process]:
    """Starts the `remit` command that serves `module`.

    The services share most of their libraries, so forking them takes a fifth of the time that starting
    each afresh does. Outside Linux, the system's own libraries do not survive a fork.
    """
    if sys.platform != "linux":
        return partial(start_program, [*REMIT, *arguments], variables)
    import_module(module)
    gc.freeze()  # or each child's collector would copy the pages that they share
    return partial(_Fork, arguments, variables)


class Child(Generic[ProcessT_co]):
    """A process that is started at once, and again whenever `keep_alive` finds it dead."""

    def __init__(self, name: str, start: Callable[[], ProcessT_co]) -> None:
        self.name = name
        self._start_process = start
        self._restart_at: float | None = None
        self._pause = 0.0
        self._start()

    def _start(self) -> None:
        self.process = self._start_process()
        self._started_at, self._restart_at = time.monotonic(), None
        log.info("started", child=self.name, pid=self.process.pid)

    def keep_alive(self) -> None:
        """The pause before a restart grows if the child keeps dying."""
        now = time.monotonic()
        if self._restart_at is None and (status := self.process.poll()) is not None:
            steady = now - self._started_at > _STEADY_SECONDS
            self._pause = 0.1 if steady else min(max(self._pause * 2, 0.1), _LONGEST_PAUSE_SECONDS)
            self._restart_at = now + self._pause
            log.warning("died", child=self.name, status=status, restart_in=self._pause)
        if self._restart_at is not None and now >= self._restart_at:
            self._start()


def stop(children: list[Child[Process]]) -> None:
    for child in children:
        child.process.terminate()
    deadline = time.monotonic() + _STOP_SECONDS
    for child in children:
        try:
            child.process.wait(max(deadline - time.monotonic(), 0))
        except subprocess.TimeoutExpired:
            log.warning("killed, as it did not stop in time", child=child.name)
            child.process.kill()
            child.process.wait()
