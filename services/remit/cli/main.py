"""The entry point, and the one place where an error becomes a message and an exit status."""

import gc
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from remit import exit_status
from remit.bugs import crash_notice, traceback_text
from remit.cli.commands import COMMANDS, add_commands
from remit.console import say
from remit.errors import InputError, UnavailableError
from remit.text import quote
from remit.version import VERSION

# Proofs and transcripts make many small objects that stay alive, so frequent collection only costs time.
GC_THRESHOLDS = (100_000, 3, 3)


class _Root(TyperGroup):
    """Handles what the system refuses, such as a full disk. Typer would end some of that with status 1."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        with _stream_errors_handled():  # `--help` and `--version` print from here
            return super().parse_args(ctx, args)

    def invoke(self, ctx: Any) -> Any:
        with _stream_errors_handled():
            return super().invoke(ctx)


@contextmanager
def _stream_errors_handled() -> Iterator[None]:
    try:
        try:
            yield
        finally:
            sys.stdout.flush()
    except OSError as error:
        if error.errno is None:
            raise
        # Or Python would fail again when it flushes standard output on its way out.
        with suppress(OSError):
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            sys.exit(exit_status.BROKEN_PIPE)
        about = f"{quote(str(error.filename))}: " if error.filename else ""
        raise UnavailableError(f"{about}{error.strerror}") from None
    except EOFError as error:
        sys.exit(_report_crash(error))
    except Exception as error:
        # Only scratch data goes to SQLite, which is not imported here as most commands do without it.
        if getattr(error, "sqlite_errorname", None) == "SQLITE_FULL":
            raise UnavailableError(
                "the disk of the temporary files is full; make room there, or set TMPDIR to another folder"
            ) from None
        raise


def _print_version(is_asked: bool) -> None:
    if is_asked:
        print(f"remit {VERSION}")
        raise typer.Exit


def _remit(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Keeps AI agents inside the authority that people gave them.

    Each command's `--help` has an example.

    Example: remit demo
    """


def build_app(words: Sequence[str] | None = None) -> typer.Typer:
    app = typer.Typer(
        cls=_Root,
        callback=_remit,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    add_commands(app, COMMANDS, words)
    return app


def main() -> None:
    gc.set_threshold(*GC_THRESHOLDS)
    try:
        for stream in (sys.stdout, sys.stderr):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]  # real streams have it
        build_app(_typed_words())(prog_name="remit")
    except InputError as error:
        for problem in error.problems:
            say(f"error: {problem}")
        sys.exit(exit_status.UNUSABLE)
    except UnavailableError as error:
        say(f"error: {error}")
        sys.exit(exit_status.UNUSABLE)
    except (SystemExit, KeyboardInterrupt):
        raise
    except BaseException as error:  # noqa: BLE001  # a panic in a Rust library is no `Exception`
        sys.exit(_report_crash(error))
    finally:
        gc.freeze()  # or Python would search every object for cycles on its way out


def _typed_words() -> list[str]:
    """The arguments that are no options. A shell that asks for completions passes them in a variable."""
    words = sys.argv[1:]
    if "_REMIT_COMPLETE" in os.environ:
        words = (os.environ.get("COMP_WORDS") or os.environ.get("_TYPER_COMPLETE_ARGS", "")).split()[1:]
    return [word for word in words if not word.startswith("-")]


def _report_crash(error: BaseException) -> int:
    print(traceback_text(error), file=sys.stderr)
    say(f"error: {crash_notice(error)}")
    return exit_status.CRASHED
