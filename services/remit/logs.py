"""A service's logs, on standard error: JSON lines, or aligned text on a terminal."""

import logging
import os
import sys
from contextlib import suppress
from typing import TextIO, cast

import structlog
from structlog.stdlib import ProcessorFormatter
from structlog.typing import Processor


class _LossyStream:
    """Standard error, which drops what it cannot write. A full disk must not fail the work that logs."""

    def __init__(self) -> None:
        self._is_mid_line = False

    def write(self, text: str) -> None:
        data = b"\n" * self._is_mid_line + text.encode(errors="backslashreplace")
        with suppress(OSError):
            while data:  # Unbuffered, or Python would keep what failed, and fail again as it exits.
                written = os.write(sys.stderr.fileno(), data)
                self._is_mid_line, data = not data[:written].endswith(b"\n"), data[written:]

    def flush(self) -> None:
        pass


def configure_logs(process: str) -> None:
    stream = cast(TextIO, _LossyStream())
    renderers: list[Processor] = (
        [structlog.dev.ConsoleRenderer(exception_formatter=structlog.dev.plain_traceback)]
        if sys.stderr.isatty()
        else [structlog.processors.format_exc_info, structlog.processors.JSONRenderer()]
    )
    processors: list[Processor] = [
        lambda _logger, _level, event: {"process": process, **event},
        structlog.contextvars.merge_contextvars,
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
        *renderers,
    ]
    structlog.configure(processors=processors, logger_factory=structlog.WriteLoggerFactory(stream))
    # Libraries and the classifier use the standard `logging`. Their warnings get the same form.
    handler = logging.StreamHandler(stream)
    handler.setFormatter(
        ProcessorFormatter(processors=[ProcessorFormatter.remove_processors_meta, *processors])
    )
    logging.basicConfig(handlers=[handler], force=True)  # a forked service has the supervisor's
