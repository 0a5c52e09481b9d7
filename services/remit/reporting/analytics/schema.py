"""The tables and views that analysts see. The migrations define them; catalogs and exports copy them."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from remit.reporting.storage.database import Connection, connect, identifier, literal

RECEIPT_TABLES = ("receipts", "checks", "actions", "effects", "changed_paths", "acceptances")
# Each row of these tables belongs to one run, and appears once that run is complete.
RUN_TABLES = (
    *("previews", "findings", "proofs", "scenarios", "decisions"),
    *RECEIPT_TABLES,
    *("reevaluations", "decision_changes", "loads"),
)
TABLES = ("runs", *RUN_TABLES, "calls", "sightings", "tool_definitions", "pack_events")
VIEWS = (
    *("risk_by_repository", "decision_transitions", "unguarded_tools"),
    *("verdicts_by_agent", "frequent_violations", "flagged_effects", "unknown_commands"),
    "call_days",
)
# The only table that holds anything of a run under way is `runs`.
ENDED_RUNS = "status NOT IN ('queued', 'running')"


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    comment: str | None


@dataclass(frozen=True)
class Relation:
    """A table or a view. For a view, `sql` is the statement that creates it."""

    name: str
    comment: str | None
    sql: str | None
    columns: list[Column]

    @property
    def column_list(self) -> str:
        return ", ".join(identifier(column.name) for column in self.columns)


def describe(db: Connection) -> dict[str, Relation]:
    here = "database_name = current_database() AND schema_name = 'main'"
    found = db.execute(
        f"SELECT table_name, comment, NULL FROM duckdb_tables() WHERE {here}"
        f" UNION ALL SELECT view_name, comment, sql FROM duckdb_views() WHERE {here}"
    ).fetchall()
    relations = {name: Relation(name, comment, sql, []) for name, comment, sql in found}
    for name, *column in db.execute(
        "SELECT table_name, column_name, data_type, comment FROM duckdb_columns()"
        f" WHERE {here} ORDER BY column_index"
    ).fetchall():
        relations[name].columns.append(Column(*column))
    return {name: relations[name] for name in (*TABLES, *VIEWS)}


def create_database(path: Path, relations: dict[str, Relation], define: Callable[[Relation], str]) -> None:
    """Creates a file that DuckDB 1.1 can open. `define` returns the statement for each of `TABLES`."""
    with connect(path) as db:
        db.begin()
        for name, relation in relations.items():
            statement = define(relation) if name in TABLES else str(relation.sql)
            kind = "TABLE" if statement.startswith("CREATE TABLE") else "VIEW"
            comments = {f"{kind} {name}": relation.comment} | {
                f"COLUMN {name}.{identifier(column.name)}": column.comment for column in relation.columns
            }
            db.execute(statement)
            db.execute(";".join(f"COMMENT ON {on} IS {literal(text or '')}" for on, text in comments.items()))
        db.commit()
        db.execute("CHECKPOINT")
