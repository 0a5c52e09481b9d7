"""Saving a tenant's results as one DuckDB file."""

import os
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import BinaryIO

from remit import settings
from remit.console import working
from remit.errors import InputError
from remit.formats.writing import unwritable
from remit.runtime.local_results import LocalResults, choose_tenant, with_local_results
from remit.runtime.waiting import if_cut_short
from remit_schemas.problems import Problem


def export_results(
    server: str | None, tenant: str | None, since: datetime | None, file: Path, *, force: bool
) -> int:
    """Returns the file's size. It is written under another name first, so it is whole or absent."""
    draft = file.parent / f".remit-export-{os.urandom(8).hex()}"
    try:
        _check_target(file, force)
        file.parent.mkdir(parents=True, exist_ok=True)
        target = draft.open("xb")
        try:
            with target, if_cut_short("No file was written."), working("Exporting"):
                if server is not None:
                    from remit.runtime.api import server_api

                    with server_api(server, tenant=tenant) as api:
                        api.download_export(since, target)
                else:
                    with_local_results(choose_tenant(tenant), partial(_export_anew, since, target))
            _check_target(file, force)
            return draft.replace(file).stat().st_size
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise unwritable(file, error) from None


def _export_anew(since: datetime | None, target: BinaryIO, results: LocalResults) -> None:
    """A restart of the stack may have cut an earlier try short."""
    target.seek(0)
    target.truncate()
    results.export(since, target)


def _check_target(file: Path, force: bool) -> None:
    if file.exists() and not file.is_file():
        raise _refused(file, "is not a file; give a name such as `results.duckdb`")
    own_folders = [(settings.home() / name).resolve() for name in ("tenants", "analytics")]
    if any(map(file.resolve().is_relative_to, own_folders)):
        raise _refused(file, "is among Remit's own databases; choose another place")
    if os.path.lexists(file) and not force:
        raise _refused(file, "exists already; choose another name, or pass `--force` to replace it")
    if Path(f"{file}.wal").exists():
        raise _refused(file, "has a `.wal` file that DuckDB would apply to the export; close or delete it")


def _refused(file: Path, message: str) -> InputError:
    return InputError(Problem(str(file), message))
