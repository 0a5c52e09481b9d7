"""`remit purge`."""

from typing import Annotated

import typer

from remit.cli.options import FormatOption, ServerOption, TenantOption, option, parse_time
from remit.console import working
from remit.errors import usage_error
from remit.runtime.waiting import if_cut_short
from remit.text import plural, pretty_json
from remit.web.client import open_api
from remit_schemas import limits
from remit_schemas.bulk import Purge, Purged

_UNKNOWN = "The purge may not be finished; run the command again to be sure."


def purge(
    load_id: Annotated[
        str | None, typer.Argument(metavar="[LOAD_ID]", help="From `remit runs list`.")
    ] = None,
    load: Annotated[str | None, option("LOAD_ID", "The same, as an option.")] = None,
    before: Annotated[
        str | None, option("TIME", "All calls last seen, and all runs begun, before a date or `90d`.")
    ] = None,
    style: FormatOption = "text",
    tenant: TenantOption = None,
    server: ServerOption = None,
) -> None:
    """Remove a load, or everything older than a date, from every copy that Remit keeps. It cannot be undone.

    Example: remit purge --before 2030-01-01
    """
    if sum(map(bool, (load_id, load, before))) != 1:
        raise usage_error("give a load's id from `remit runs list`, or `--before TIME`")
    what = Purge(load_id or load, parse_time(before, "--before") if before else None)
    with open_api(server, tenant, needs_results=True) as api, if_cut_short(_UNKNOWN), working("Purging"):
        removed = api.post("v1/purges", what, Purged, timeout=limits.PURGE_SECONDS)
    summary = f"Removed {plural(removed.calls, 'stored call')} and {plural(removed.runs, 'run')}."
    print(pretty_json(removed) if style == "json" else summary)
