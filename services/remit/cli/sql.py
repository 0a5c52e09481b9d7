"""`remit sql`."""

from typing import Annotated, Literal

import typer

from remit.cli.options import ServerOption, TenantOption
from remit.cli.output import print_table
from remit.errors import InputError
from remit.render.csv_text import csv_text
from remit.runtime.results import select
from remit_schemas.problems import Problem


def sql(
    query: Annotated[str, typer.Argument(help="One SELECT.")],
    tenant: TenantOption = None,
    style: Annotated[
        Literal["text", "table", "json", "markdown", "csv"],
        typer.Option("--format", help="How to print the rows."),
    ] = "text",
    server: ServerOption = None,
) -> None:
    """Query the saved results, also while the stack runs.

    Example: remit sql "SELECT kind, count(*) FROM findings GROUP BY kind" --format csv
    """
    table = select(server, tenant, query)
    if table.error:
        raise InputError(*(Problem("", line) for line in table.error.splitlines() if line))
    if style == "csv":
        print(csv_text(table.columns, table.rows), end="")
    else:
        print_table(table.columns, table.rows, "text" if style == "table" else style)
