"""`remit dead-letters`."""

from typing import Annotated

import typer

from remit.cli.options import FormatOption, ServerOption, is_from_variable, option
from remit.cli.output import print_table
from remit.console import say
from remit.errors import usage_error
from remit.runtime.dead_letters import Action, apply_to_letters, list_letters
from remit.settings import checked_tenant

Tenant = Annotated[
    str | None,
    option("NAME", "Only this tenant's. Default: the key's, or else all.", callback=checked_tenant),
]
Ids = Annotated[list[int] | None, typer.Argument(metavar="ID...", help="From `remit dead-letters`.")]
Every = Annotated[bool, typer.Option("--all", help="Every one, in place of ids.")]

app = typer.Typer()


@app.callback(invoke_without_command=True)
def overview(
    context: typer.Context, tenant: Tenant = None, style: FormatOption = "text", server: ServerOption = None
) -> None:
    """List, replay or discard the messages that the workers gave up on.

    Example: remit dead-letters --tenant acme
    """
    context.obj = server, tenant  # `--tenant` before `discard --all` must narrow it too
    if context.invoked_subcommand is None:
        list_all(context, tenant, style, server)


@app.command("list")
def list_all(
    context: typer.Context, tenant: Tenant = None, style: FormatOption = "text", server: ServerOption = None
) -> None:
    """List them, oldest first, each with its reason.

    Example: remit dead-letters list --format json
    """
    rows = [
        [it.id, it.tenant, it.stored_at, it.run_id, it.subject, it.reason]
        for it in list_letters(*_whose(context, server, tenant))
    ]
    if rows or style == "json":
        print_table(["id", "tenant", "stored_at", "run_id", "subject", "reason"], rows, style)
    else:
        say("There are no dead letters.")


@app.command()
def replay(
    context: typer.Context,
    ids: Ids = None,
    every: Every = False,
    tenant: Tenant = None,
    server: ServerOption = None,
) -> None:
    """Send them to their worker again, once the cause is fixed. One that fails again gets a new id.

    Example: remit dead-letters replay 12 13
    """
    _apply("replay", ids, every, *_whose(context, server, tenant))


@app.command()
def discard(
    context: typer.Context,
    ids: Ids = None,
    every: Every = False,
    tenant: Tenant = None,
    server: ServerOption = None,
) -> None:
    """Erase them for good. Their runs stay failed.

    Example: remit dead-letters discard --all --tenant acme
    """
    _apply("discard", ids, every, *_whose(context, server, tenant))


def _whose(context: typer.Context, server: str | None, tenant: str | None) -> tuple[str | None, str | None]:
    """A `--server` before the subcommand goes before REMIT_SERVER, which both would read."""
    outer_server, outer_tenant = context.obj
    if server is None or is_from_variable(context, "server"):
        server = outer_server
    return server, tenant or outer_tenant


def _apply(
    action: Action, ids: list[int] | None, every: bool, server: str | None, tenant: str | None
) -> None:
    if bool(ids) == every:
        raise usage_error("give either ids from `remit dead-letters`, or `--all`")
    # Listed first, so that a letter which fails again is not replayed without end.
    chosen = list(dict.fromkeys(ids or [letter.id for letter in list_letters(server, tenant)]))
    missing = apply_to_letters(action, chosen, server, tenant) if chosen else []
    say(f"{action.capitalize()}ed {len(chosen) - len(missing)}.")
    if missing and not every:
        names = ", ".join(map(str, missing))
        raise usage_error(f"there is no dead letter {names}; `remit dead-letters` shows the ids")
