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
    names, selected, values = list(shared), ["?"] * len(shared), list(shared.values())
    for number, (column, cells) in enumerate(columns.items()):
        name, kind = column.split()
        names.append(name)
        if kind == "JSON":
            if (text := _BETWEEN.join(cells)).count(_BETWEEN) >= count:
                raise ValueError(f"a cell of `{name}` is not JSON")
            selected.append("unnest(string_split(?, chr(1)))")
            values.append(text.decode())
        # The first column is always a list, as that gives the number of rows.
        elif number and cells[0] == cells[-1] and cells.count(cells[0]) == count:
            selected.append(f"?::{kind}")
            values.append(cells[0].replace(tzinfo=None) if kind == "TIMESTAMP" and cells[0] else cells[0])
        else:
            selected.append(f"unnest(?::JSON::{kind}[])")
            values.append(json_cell(cells))
    db.execute(f"INSERT INTO {table} ({', '.join(names)}) SELECT {', '.join(selected)}", values)
