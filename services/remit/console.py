"""Messages and progress on standard error. A terminal is redrawn; a log gets a line now and then."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from remit.text import printable

_LOG_SECONDS = 10
_CLEAR_LINE = "\r\x1b[K"


def say(message: str) -> None:
    print(printable(message), file=sys.stderr)


class _Ticker:
    def __init__(self, title: str) -> None:
        self._title, self._began = title, time.monotonic()

    def start(self) -> None:
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._tick, daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._done.set()
        self._thread.join()

    def _tick(self) -> None:
        is_terminal, clean_up = sys.stderr.isatty(), ""
        while not self._done.wait(1 if is_terminal else _LOG_SECONDS):
            line = f"{self._title}: {time.monotonic() - self._began:.0f} s"
            # The cursor goes back, so that a message replaces the line.
            shown = f"{_CLEAR_LINE}{line}\r" if is_terminal else line + "\n"
            print(shown, end="", file=sys.stderr, flush=True)
            clean_up = _CLEAR_LINE * is_terminal
        print(clean_up, end="", file=sys.stderr, flush=True)


_TICKERS: ContextVar[tuple[_Ticker, ...]] = ContextVar("tickers", default=())


@contextmanager
def working(title: str) -> Iterator[None]:
    """Shows the elapsed time of work whose length is unknown. Quick work shows nothing."""
    ticker = _Ticker(title)
    ticker.start()
    token = _TICKERS.set((*_TICKERS.get(), ticker))
    try:
        yield
    finally:
        _TICKERS.reset(token)
        ticker.stop()


@contextmanager
def without_ticking() -> Iterator[None]:
    """Ends the threads of the `working` blocks around it for a moment, so that the process can fork."""
    for ticker in _TICKERS.get():
        ticker.stop()
    try:
        yield
    finally:
        for ticker in _TICKERS.get():
            ticker.start()


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[int, int | None], None]]:
    """Yields a function to call with the amount done and the total, if that is known."""
    if sys.stderr.isatty():
        from rich import console, markup, progress  # noqa: PLC0415  # slow to load, and only for a terminal

        with progress.Progress(console=console.Console(stderr=True), transient=True) as bar:
            task = bar.add_task(markup.escape(title), total=None)
            yield lambda done, total: bar.update(task, completed=done, total=total)
        return
    logged_at = time.monotonic()

    def log_progress(done: int, total: int | None) -> None:
        nonlocal logged_at
        if time.monotonic() - logged_at > _LOG_SECONDS:
            logged_at = time.monotonic()
            say(f"{title}: {done / total:.0%}" if total else f"{title}: under way")

    yield log_progress
