"""Paging and filtering for the dashboard's lists."""

from remit.reporting.storage.database import Connection
from remit_schemas import limits
from remit_schemas.dashboard import NameFilter, page_bounds
from remit_schemas.dashboard_lists import UNNAMED, Slice

Test = tuple[str, object]


class Where:
    """An SQL condition, from pairs of a test and its parameter. A test whose value is None is left out."""

    def __init__(self, *tests: Test) -> None:
        given = [(test, value) for test, value in tests if value is not None]
        numbered = (f"({test.replace('?', f'${n}')})" for n, (test, _) in enumerate(given, 1))
        self.sql = " AND ".join(numbered) or "true"
        self.values = [value for _, value in given]


def ids_page(
    db: Connection,
    column: str,
    table: str,
    where: Where,
    order: str,
    page: int,
    size: int = limits.DASHBOARD_ROWS,
) -> Slice[int]:
    source = f"FROM {table} WHERE {where.sql}"
    ((total,),) = db.execute(f"SELECT count(*) {source}", where.values).fetchall()
    number, start = page_bounds(total, page, size)
    select = f"SELECT {column} {source} ORDER BY {order} LIMIT {size} OFFSET {start}"
    rows = db.execute(select, where.values).fetchall() if total else []
    return Slice([row_id for (row_id,) in rows], total, number, size)


def name_test(column: str, name: NameFilter) -> Test:
    """`NameFilter.matches` as SQL."""
    if name.is_whole_name:
        return f"coalesce(nullif({column}, ''), '{UNNAMED}') = ?", name.text
    return f"contains(lower({column}), lower(?))", name.text
