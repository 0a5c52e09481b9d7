"""`remit reevaluate`."""

from pathlib import Path
from typing import Annotated

import typer

from remit import exit_status
from remit.cli.options import (
    FailOnOption,
    FormatOption,
    OutputOption,
    ServerOption,
    TenantOption,
    option,
    parse_time,
)
from remit.cli.output import print_result
from remit.errors import UnavailableError, usage_error
from remit.formats.files import read_source
from remit.runtime.on_server import completed, follow, result_of, submit
from remit.text import pretty_json
from remit.web.client import open_api
from remit_schemas import limits
from remit_schemas.bulk import CallFilter, CallSource, ReevaluationJob


def reevaluate(
    rules: Annotated[Path, option("FILE", "The pack to try.")],
    against: Annotated[str | None, option("HASH", "A pushed pack. Default: the active one.")] = None,
    since: Annotated[str | None, option("TIME", "Only calls made since a date, or `30d`.")] = None,
    agent: Annotated[str | None, option("ID", "Only this agent's calls.")] = None,
    source: Annotated[CallSource | None, typer.Option(help="Only calls from here.")] = None,
    wait: Annotated[bool, typer.Option(help="With --no-wait, only print the run's id.")] = True,
    style: FormatOption = "text",
    output: OutputOption = None,
    tenant: TenantOption = None,
    server: ServerOption = None,
    fail_on: FailOnOption = None,
) -> None:
    """Show what a rule pack would change, over every stored call. It activates nothing.

    Example: remit reevaluate --rules remit.rules.yaml --since 30d
    """
    if fail_on and not wait:
        raise usage_error("`--fail-on` needs the result; leave out `--no-wait`")
    only = CallFilter(parse_time(since, "--since") if since else None, agent, source)
    job = ReevaluationJob(read_source(rules, limits.RULE_PACK_BYTES), against=against, only=only)
    with open_api(server, tenant) as api:
        state = submit(api, "v1/reevaluations", job)
        if not wait:
            print(pretty_json(state) if style == "json" else state.run_id)
            return
        result = result_of(completed(follow(api, state)).reevaluation)
    print_result(result, style, output)
    if fail_on and result.risk is None:
        raise UnavailableError("the result has no risk for `--fail-on`; upgrade the server and its workers")
    raise typer.Exit(exit_status.of_risk(result.risk or "none", fail_on))
