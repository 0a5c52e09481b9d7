"""`remit runs`."""

from typing import Annotated

import typer
from msgspec.structs import replace

from remit.cli.options import FormatOption, ServerOption, TenantOption, option
from remit.cli.output import print_result, print_table
from remit.errors import InputError
from remit.render.purges import load_purged_text, purged_text
from remit.runtime.local_broker import has_broker
from remit.runtime.results import find_run, latest_runs, run_route
from remit.text import plural, pretty_json
from remit.web.client import open_api
from remit_schemas import limits
from remit_schemas.runs import ENDED, RunKind, RunState, RunSummary

app = typer.Typer(help="Saved runs, and those under way.\n\nExample: remit runs list", no_args_is_help=True)

RunArgument = Annotated[str, typer.Argument(help="From `remit runs list`.")]


@app.command("list")
def list_runs(
    limit: Annotated[int, option("N", "How many.", min=1, max=limits.PAGE_ITEMS)] = 20,
    kind: Annotated[RunKind | None, typer.Option(help="Only these.")] = None,
    tenant: TenantOption = None,
    style: FormatOption = "text",
    server: ServerOption = None,
) -> None:
    """List the latest runs.

    Example: remit runs list --kind load --limit 5
    """
    columns = ["run_id", "created_at", "kind", "status", "result", "repository"]
    runs = latest_runs(server, tenant, limit, kind)
    if style == "json":
        columns += ["purged", "name"]
    else:
        runs = [replace(run, result=_purge_of(run) or run.result) for run in runs]
    print_table(columns, [[getattr(run, column) or None for column in columns] for run in runs], style)


def _purge_of(run: RunState | RunSummary) -> str | None:
    return ", ".join(filter(None, [run.name or "", purged_text(run.purged)])) if run.purged else None


@app.command()
def show(
    run_id: RunArgument,
    wait: Annotated[bool, typer.Option("--wait", help="Follow it until it ends.")] = False,
    tenant: TenantOption = None,
    style: FormatOption = "text",
    server: ServerOption = None,
) -> None:
    """Print a run's result again, or how far it has come.

    Example: remit runs show RUN_ID --format markdown
    """
    state = _ended_run(server, tenant, run_id) if wait else find_run(server, tenant, run_id)
    if result := state.report or state.receipt or state.reevaluation:
        print_result(result, style)
    elif style == "json":
        print(pretty_json(state))
    else:
        details = [str(problem) for problem in state.problems] or [_purge_of(state) or state.reason or ""]
        if state.progress:
            details = [f"{state.progress.done:,} of {plural(state.progress.total, 'part')}"]
        elif state.load:
            details = [f"{plural(state.load.calls, 'call')} from {state.load.name}"]
            details += [load_purged_text(state.load.purged)] if state.load.purged else []
        print_table(["status", "details"], [[state.status, detail] for detail in details], style)


def _ended_run(server: str | None, tenant: str | None, run_id: str) -> RunState:
    if server is None:  # A run that has ended needs no workers.
        try:
            if (state := find_run(None, tenant, run_id)).status in ENDED:
                return state
        except InputError:
            if not has_broker():  # or it could be queued there
                raise
    from remit.runtime.on_server import follow  # noqa: PLC0415  # start-up time

    with open_api(server, tenant) as api:
        return follow(api, api.get(run_route(run_id), RunState))


@app.command()
def cancel(
    run_id: RunArgument,
    tenant: TenantOption = None,
    style: FormatOption = "text",
    server: ServerOption = None,
) -> None:
    """End a run that is under way, and drop what it has stored.

    Example: remit runs cancel RUN_ID
    """
    with open_api(server, tenant) as api:
        state = api.post(f"{run_route(run_id)}/cancel", None, RunState)
    print_table(["run_id", "status"], [[state.run_id, state.status]], style)
