"""Traces may repeat an id. The second becomes `id~2`, or takes the next number that no scenario has."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from itertools import chain, count, groupby
from operator import itemgetter

from msgspec.structs import replace

from remit.formats.logs.repeats import scratch_database
from remit.formats.spools import Spool
from remit_schemas.preview import Scenario


def with_unique_ids(recorded: Sequence[Scenario], others: list[Scenario]) -> Iterator[Scenario]:
    ids = (scenario.id for scenario in chain(recorded, others))
    renames = _renames_on_disk(ids) if isinstance(recorded, Spool) else _renames(list(ids))
    renamed, new_id = next(renames, (-1, ""))
    for position, scenario in enumerate(chain(recorded, others)):
        if position == renamed:
            yield replace(scenario, id=new_id)
            renamed, new_id = next(renames, (-1, ""))
        else:
            yield scenario


def _free_ids(given: str, is_taken: Callable[[str], object]) -> Iterator[str]:
    return (new for number in count(2) if not is_taken(new := f"{given}~{number}"))


def _renames(ids: list[str]) -> Iterator[tuple[int, str]]:
    """The position of each repeat, with its new id."""
    uses = Counter(ids)
    free: dict[str, Iterator[str]] = {}
    for position, given in enumerate(ids):
        if given in free:
            yield position, next(free[given])
        elif uses[given] > 1:
            free[given] = _free_ids(given, uses.__contains__)


def _renames_on_disk(ids: Iterator[str]) -> Iterator[tuple[int, str]]:
    """The same for more ids than fit in memory."""
    with closing(scratch_database(on_disk=True)) as db:
        db.executescript("CREATE TABLE ids (id TEXT); CREATE TABLE renames (position, id)")
        db.executemany("INSERT INTO ids VALUES (?)", zip(ids))
        db.execute("CREATE INDEX by_id ON ids (id)")
        may_clash = db.execute("SELECT 1 FROM ids WHERE instr(CAST(id AS BLOB), x'7e')").fetchone()

        def is_taken(new: str) -> object:
            return may_clash and db.execute("SELECT 1 FROM ids WHERE id = ?", [new]).fetchone()

        repeats = db.execute(
            "SELECT rowid - 1, id FROM ids WHERE rowid > (SELECT min(rowid) FROM ids first WHERE id = ids.id)"
            " ORDER BY id, rowid"
        )
        renames = (
            (position, new)
            for given, rows in groupby(repeats, itemgetter(1))
            for (position, _), new in zip(rows, _free_ids(given, is_taken), strict=False)
        )
        db.executemany("INSERT INTO renames VALUES (?, ?)", renames)
        yield from db.execute("SELECT * FROM renames ORDER BY position")
