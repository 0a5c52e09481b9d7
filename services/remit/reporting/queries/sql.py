"""Running an analyst's SELECT in the private database, with limits on time, rows and what it may name.

The database's settings keep a query from other files, but DuckDB always allows the database's own. Reading
that with `read_blob` would show deleted rows, and closing it would drop the lock that keeps out a second
writer. Other table functions, such as `enable_logging`, change the database's state from within a SELECT.
"""

import json
import re
import threading
from collections.abc import Iterator
from typing import Any

import duckdb
import msgspec

from remit.reporting.storage.database import Connection
from remit.text import quote
from remit_schemas import limits
from remit_schemas.queries import Table

_ALLOWED_TABLE_FUNCTIONS = frozenset(
    (
        *("range", "generate_series", "unnest", "repeat", "json_each", "json_tree", "pg_timezone_names"),
        *("duckdb_tables", "duckdb_views", "duckdb_columns", "duckdb_types", "duckdb_functions"),
        *("duckdb_keywords", "pragma_version"),
    )
)
# `json_serialize_plan` binds SQL that it is given as text, which this guard would not see.
_REFUSED_FUNCTIONS = frozenset(("json_serialize_plan", "write_log", "sleep_ms"))
_ALLOWED_SCHEMAS = frozenset(("", "main", "information_schema", "pg_catalog"))
# DuckDB reads an unknown name as a file if, with its schema in front, it ends in an extension.
_FILE_LIKE = re.compile(r"[./\\]")
# No other thread runs while rows are converted, so they are taken a few at a time.
_ROWS_AT_ONCE = 2048
_NOT_A_SELECT = "give exactly one SELECT; results cannot be changed from here"


def select(db: Connection, sql: str) -> Table:
    is_late = threading.Event()

    def time_out() -> None:
        is_late.set()
        db.interrupt()

    timer = threading.Timer(limits.QUERY_SECONDS, time_out)
    timer.start()
    try:
        if reason := refusal_reason(db, sql):
            return Table(error=reason)
        db.execute("BEGIN TRANSACTION READ ONLY")
        db.execute(sql)
        table = Table([column[0] for column in db.description or ()])
        while not is_late.is_set():
            if not (found := db.fetchmany(_ROWS_AT_ONCE)):
                return table
            table.rows += msgspec.to_builtins(found, enc_hook=str, str_keys=True)
            if len(table.rows) > limits.QUERY_ROWS:
                return Table(
                    error=f"the result passes the limit of {limits.QUERY_ROWS:,} rows; use `remit export`"
                )
    except duckdb.Error as error:
        if not is_late.is_set():
            return Table(error=str(error))
    finally:
        timer.cancel()
    return Table(error=f"the query ran past the limit of {limits.QUERY_SECONDS} seconds")


def refusal_reason(db: Connection, sql: str) -> str | None:
    """Returns why the query may not run, or None if it may. The query is parsed but not run."""
    ((text,),) = db.execute("SELECT json_serialize_sql(?::VARCHAR)", [sql]).fetchall()
    try:
        parsed = json.loads(text)  # not msgspec, as DuckDB writes Infinity
    except (ValueError, RecursionError):
        return "the query is too complex to check; simplify it"
    if parsed["error"]:
        return str(parsed["error_message"]) if parsed.get("error_type") == "parser" else _NOT_A_SELECT
    if len(parsed["statements"]) != 1:
        return _NOT_A_SELECT
    for node in _nodes(parsed):
        if name := _refused_name(node):
            return (
                f"{quote(name)} cannot be used here, as queries read only Remit's tables; see `remit export`"
            )
    return None


def _refused_name(node: dict[str, Any]) -> str | None:
    if node.get("type") == "TABLE_FUNCTION":
        name = str(node["function"].get("function_name"))
        return None if name.lower() in _ALLOWED_TABLE_FUNCTIONS else name
    if str(node.get("function_name")).lower() in _REFUSED_FUNCTIONS:
        return str(node["function_name"])
    if table := node.get("table_name"):
        schema, catalog = node.get("schema_name", ""), node.get("catalog_name", "")
        if _FILE_LIKE.search(table + catalog) or schema.lower() not in _ALLOWED_SCHEMAS:
            return ".".join(filter(None, (catalog, schema, table)))
    return None


def _nodes(tree: Any) -> Iterator[dict[str, Any]]:
    pending = [tree]
    while pending:
        node = pending.pop()
        if isinstance(node, dict):
            yield node
            pending.extend(node.values())
        elif isinstance(node, list):
            pending.extend(node)
