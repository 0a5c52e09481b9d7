"""Inserting many rows a column at a time. DuckDB takes one text far faster than a value for each cell."""

from typing import Any

from remit.reporting.storage.database import Connection, json_cell

# JSON has no control character but white space.
_BETWEEN = b"\1"


def insert_columns(db: Connection, table: str, shared: dict[str, Any], columns: dict[str, list[Any]]) -> None:
    """`shared` has the cells that all rows have alike. `columns` are named `NAME TYPE`, and equally long.

    The cells of a JSON column are bytes, which are stored as they are. Times must be in UTC.
    """
    if not (count := len(next(iter(columns.values())))):
        return
    # Each expression is worked out once, even if two columns have it.
    expressions: dict[tuple[str, Any], int] = {}
    used = [expressions.setdefault(("{}", value), len(expressions)) for value in shared.values()]
    for number, (column, cells) in enumerate(columns.items()):
        # The first column is always a list, as that gives the number of rows.
        is_constant = number > 0 and cells[0] == cells[-1] and cells.count(cells[0]) == count
        expression = (_constant if is_constant else _list)(column.split()[1], cells)
        used.append(expressions.setdefault(expression, len(expressions)))
    # Given straight to the functions, the parameters would also be made into lists while planning.
    selected = ", ".join(f"{sql.format(f'p{n}')} AS e{n}" for n, (sql, _) in enumerate(expressions))
    given = ", ".join(f"? AS p{n}" for n in range(len(expressions)))
    names = ", ".join(column.split()[0] for column in (*shared, *columns))
    db.execute(
        f"INSERT INTO {table} ({names}) SELECT {', '.join(f'e{n}' for n in used)}"
        f" FROM (SELECT {selected} FROM (SELECT {given}))",
        [value for _, value in expressions],
    )


def _constant(kind: str, cells: list[Any]) -> tuple[str, Any]:
    """The SQL of a column, with `{}` for its parameter, and that parameter."""
    if (value := cells[0]) is not None and kind in ("JSON", "TIMESTAMP"):
        value = str(value, "utf-8") if kind == "JSON" else value.replace(tzinfo=None)
    return f"{{}}::{kind}", value


def _list(kind: str, cells: list[Any]) -> tuple[str, str]:
    if kind != "JSON":
        return f"unnest(from_json_strict({{}}, '[\"{kind}\"]'))", json_cell(cells)
    if (text := _BETWEEN.join(cells)).count(_BETWEEN) >= len(cells):
        raise ValueError("a cell of a JSON column is not JSON")
    return "unnest(string_split({}, chr(1)))", text.decode()
