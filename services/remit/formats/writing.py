"""Writing the files that a user asked for. Each ends with a newline."""

import os
from collections.abc import Iterable
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, Literal

from remit.errors import InputError, usage_error
from remit.formats.spools import pretty_pieces
from remit.text import quote
from remit_schemas.problems import Problem


def write_json(path: Path, value: Any) -> None:
    # Kept as bytes: as text, a long receipt would be copied twice more, at up to four bytes a character.
    _write(path, pretty_pieces(value))


def write_text(path: Path, text: str, mode: Literal["w", "a", "x"] = "w", permissions: int = 0o666) -> None:
    _write(path, [text.encode()], mode, permissions)


def refuse_to_replace(path: Path | None, *, force: bool) -> None:
    if path and os.path.lexists(path) and not force:
        raise usage_error(f"{quote(str(path))} exists; choose another name, or pass `--force` to replace it")


def unwritable(path: Path, error: OSError) -> InputError:
    return InputError(Problem(str(path), f"cannot be written ({error.strerror}); choose another place"))


def _write(path: Path, pieces: Iterable[bytes], mode: str = "w", permissions: int = 0o666) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with open(path, f"{mode}b", opener=partial(os.open, mode=permissions)) as file:
            file.writelines(chain(pieces, [b"\n"]))
    except OSError as error:
        raise unwritable(path, error) from None
