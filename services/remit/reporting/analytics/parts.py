"""Writing the Parquet files (parts) of a live catalog, and merging small ones."""

import glob
import shutil
import uuid
from pathlib import Path

import duckdb
from msgspec import Struct, structs

from remit.reporting.storage.database import Connection, connect, literal
from remit.reporting.storage.files import sync
from remit_schemas import limits

# A row group is held in memory until it is written, and one row can hold a whole report.
_FORMAT = "(FORMAT parquet, COMPRESSION zstd, COMPRESSION_LEVEL 1, ROW_GROUP_SIZE_BYTES '16MB')"
# Publishing waits for a merge, so parts of this size or more are not merged.
_FULL_BYTES = 8 * limits.MIB


class Part(Struct, frozen=True, array_like=True):
    """`name` is the path below the folder of parts. A full part is never merged again."""

    name: str
    size: int
    is_full: bool


def write_part(db: Connection, select: str, table: str, scratch: Path, folder: Path) -> tuple[Part, int]:
    """Returns the part and its number of rows. DuckDB writes it in `scratch`, and it is then moved."""
    name = f"{table}/{uuid.uuid4().hex}.parquet"
    draft = scratch / Path(name).name
    ((rows,),) = db.execute(f"COPY ({select}) TO {literal(draft)} {_FORMAT}").fetchall()
    shutil.move(draft, folder / name)
    if rows:
        sync(folder / name)
    size = (folder / name).stat().st_size
    return Part(name, size, size >= _FULL_BYTES), rows


def compact(tables: dict[str, list[Part]], folder: Path) -> dict[str, list[Part]]:
    """Returns the same rows in fewer parts. No file is deleted."""
    if not any(map(_parts_to_merge, tables.values())):
        return tables
    # Merging needs a database of its own, because the tenant's may not read these files.
    with connect(temp_directory="") as db:
        db.execute("SET enable_external_file_cache = false")
        return {table: _merge(db, table, parts, folder) for table, parts in tables.items()}


def _merge(db: Connection, table: str, parts: list[Part], folder: Path) -> list[Part]:
    if not (small := _parts_to_merge(parts)):
        return parts
    kept = [part for part in parts if part not in small]
    files = ", ".join(literal(glob.escape(str(folder / part.name))) for part in small)
    select = f"FROM read_parquet([{files}], hive_partitioning = false)"
    try:
        return [*kept, write_part(db, select, table, folder / table, folder)[0]]
    except duckdb.OutOfMemoryException:
        # A document can be small only while it is compressed. A retry would fail too.
        return kept + [structs.replace(part, is_full=True) for part in small]


def _parts_to_merge(parts: list[Part]) -> list[Part]:
    """The newest parts, back to one that is twice their total size, so that a row is rarely rewritten."""
    chosen: list[Part] = []
    size = 0
    for part in reversed([part for part in parts if not part.is_full]):
        if size >= _FULL_BYTES or (chosen and part.size > max(2 * size, 64 * limits.KIB)):
            break
        chosen.insert(0, part)
        size += part.size
    return chosen if len(chosen) > 1 else []
