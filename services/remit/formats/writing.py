"""Writing the files that a user asked for. Each ends with a newline."""

import os
import shutil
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
        is_new, old_size = not os.path.lexists(path), path.stat().st_size if path.is_file() else 0
        # The new text goes behind the old at first, so that a full disk leaves the file as it was.
        replaces = mode == "w" and old_size > 0
        opener = partial(os.open, mode=permissions)
        file = open(path, "ab" if replaces else f"{mode}b", opener=opener)  # noqa: SIM115  # closing can fail
        try:
            with file:
                file.writelines(chain(pieces, [b"\n"]))
        except BaseException:
            if is_new:
                path.unlink()
            elif path.is_file():
                os.truncate(path, old_size)
            raise
        if replaces:
            _drop_start(path, old_size)
    except OSError as error:
        raise unwritable(path, error) from None


def _drop_start(path: Path, size: int) -> None:
    with path.open("rb") as source, path.open("r+b") as target:
        source.seek(size)
        shutil.copyfileobj(source, target)
        target.truncate()
