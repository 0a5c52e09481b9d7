"""Waiting for a service that is away, and telling the user what is left if the wait is cut short."""

import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from remit import exit_status, settings
from remit.console import say
from remit.errors import NoAnswerError
from remit_schemas import limits

Result = TypeVar("Result")

_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 2


class Terminated(SystemExit):
    """SIGTERM came, as when a CI job is cancelled."""


STOPS = (KeyboardInterrupt, Terminated)


class Outage:
    """The failed tries of one request. Its time counts from the first failure."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._began_at = 0.0
        self._failures = 0

    def pause(self, cause: str, limit: float, at_least: float = 0) -> bool:
        """Returns False, at once, if the outage has lasted `limit` seconds."""
        self._began_at = self._began_at or time.monotonic()
        if (left := self._began_at + limit - time.monotonic()) <= 0:
            return False
        if self._failures == 1:  # One failure alone is not worth a message.
            say(f"Waiting up to {limit:g} s for {self._name} ({cause}).")
        usual = min(_FIRST_PAUSE * 2 ** min(self._failures, 8), _LONGEST_PAUSE)
        self._failures += 1
        time.sleep(min(max(usual, at_least), left))
        return True

    def end(self) -> None:
        if self._failures > 1:
            say(f"Going on, as {self._name} answers.")


@contextmanager
def if_cut_short(advice: str) -> Iterator[None]:
    """Gives the advice if the user stops the command, or if the service stays away."""
    try:
        yield
    except STOPS:
        say(f"Interrupted. {advice}")
        raise
    except NoAnswerError as error:
        raise NoAnswerError(f"{error}. {advice}") from None


@contextmanager
def sigterm_raised() -> Iterator[None]:
    """Lets SIGTERM unwind the command as Ctrl-C does. A program's own handler stays in place."""

    def terminate(*_: object) -> None:
        raise Terminated(exit_status.TERMINATED)

    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return
    signal.signal(signal.SIGTERM, terminate)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)


def despite_restarts(action: Callable[[], Result]) -> Result:
    """Repeats a command's short use of the broker while the stack starts or stops."""
    outage = Outage("the stack")
    # An address that the user gave may be wrong.
    limit = limits.FIRST_CONTACT_SECONDS if settings.nats_url() else settings.wait_seconds()
    while True:
        try:
            return action()
        except NoAnswerError as error:
            if not outage.pause(str(error).partition(";")[0], limit):
                raise
