"""`remit rules push`, `activate`, `list` and `history`: a tenant's stored rule packs."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from msgspec.structs import asdict

from remit import exit_status
from remit.cli.options import FormatOption, ServerOption, TenantOption
from remit.cli.output import print_table, terminal
from remit.console import say
from remit.errors import usage_error
from remit.formats.files import read_source
from remit.render.pack_effect import effect_text
from remit.render.terminal import Terminal
from remit.runtime.local_stack import needs_own_stack
from remit.runtime.waiting import if_cut_short
from remit.text import pretty_json
from remit.web.client import open_api
from remit_schemas import limits
from remit_schemas.bulk import Activation
from remit_schemas.runs import RunState

if TYPE_CHECKING:
    from remit.runtime.local_packs import LocalPacks
    from remit.runtime.server_packs import ServerPacks

WaitOption = Annotated[
    bool,
    typer.Option(help="If no stack runs, start one for the activation's re-evaluation, or leave it queued."),
]
ForceOption = Annotated[
    bool, typer.Option("--force", help="Activate even if tools in use lose their policy.")
]


def push(
    rules: Annotated[Path, typer.Argument(metavar="PACK", help="A YAML or JSON file.")],
    activate: Annotated[bool, typer.Option("--activate", help="Also make it the active pack.")] = False,
    style: FormatOption = "text",
    tenant: TenantOption = None,
    server: ServerOption = None,
    force: ForceOption = False,
    wait: WaitOption = True,
) -> None:
    """Store a pack for the tenant, and print its hash.

    Example: remit rules push remit.rules.yaml --activate
    """
    if force and not activate:
        raise usage_error("`--force` is about activating; add `--activate`")
    source = read_source(rules, limits.RULE_PACK_BYTES)
    from remit.rules.pack import parse_pack  # noqa: PLC0415  # start-up time

    parse_pack(source)  # so that a bad pack is refused before anything is started or sent
    with _open_packs(server, tenant) as packs:
        version = packs.push(source)
        activation = _activate(packs, version.hash, force) if activate else None
    if activation and wait:
        _reevaluate_locally(activation, server, tenant)
    version.is_active |= activate
    more = {"run_id": activation and activation.run_id, "effect": activation and activation.effect}
    print(pretty_json(asdict(version) | more) if style == "json" else version.hash)


def activate(
    pack: Annotated[str, typer.Argument(metavar="HASH", help="From `remit rules list`; its start will do.")],
    style: FormatOption = "text",
    tenant: TenantOption = None,
    server: ServerOption = None,
    force: ForceOption = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only show the effect. Exit 1 if it would take --force.")
    ] = False,
    wait: WaitOption = True,
) -> None:
    """Make a pushed pack the active one, and re-evaluate the stored calls against the one before it.

    Example: remit rules activate sha256:4381846b0fdf
    """
    with _open_packs(server, tenant) as packs:
        if dry_run:
            effect = packs.effect(pack)
            print(pretty_json(effect) if style == "json" else effect_text(effect, terminal()))
            raise typer.Exit(exit_status.FAILED if effect.needs_force and not force else 0)
        activation = _activate(packs, pack, force)
    if wait:
        _reevaluate_locally(activation, server, tenant)
    print(pretty_json(activation) if style == "json" else activation.hash)


def _open_packs(server: str | None, tenant: str | None) -> AbstractContextManager["LocalPacks | ServerPacks"]:
    if server is None:
        from remit.runtime.local_packs import local_packs  # noqa: PLC0415  # start-up time

        return local_packs(tenant)
    from remit.runtime.server_packs import server_packs  # noqa: PLC0415  # start-up time

    return server_packs(server, tenant)


def _activate(packs: "LocalPacks | ServerPacks", pack: str, force: bool) -> Activation:
    """The server decides whether to refuse, on what is active and in use by then."""
    effect = packs.effect(pack)
    if effect.previous != effect.hash:
        for line in effect_text(effect, Terminal()).splitlines():
            say(line)
    with if_cut_short("The pack may be active; `remit rules list` shows it."):
        activation = packs.activate(effect.hash, force=force)
    if activation.run_id:
        command = f"remit runs show {activation.run_id} --wait {packs.options}"
        say(f"Activated. For what it changes, run `{command}`.")
    else:  # A request that was repeated finds its own effect.
        say("It was active already." if effect.previous == effect.hash else "Activated.")
    return activation


def _reevaluate_locally(activation: Activation, server: str | None, tenant: str | None) -> None:
    """Without a stack that stays, nothing else would run it."""
    if activation.run_id and server is None and needs_own_stack():
        from remit.runtime.on_server import follow  # noqa: PLC0415  # start-up time

        with open_api(None, tenant) as api:
            follow(api, RunState(activation.run_id, "queued"))


def list_packs(
    style: FormatOption = "text", tenant: TenantOption = None, server: ServerOption = None
) -> None:
    """List the pushed packs, the oldest first.

    Example: remit rules list
    """
    with _open_packs(server, tenant) as packs:
        versions = packs.versions()
    rows = [[v.hash, v.is_active, v.pushed_at, v.name, v.policies, v.rules] for v in versions]
    print_table(["hash", "active", "pushed_at", "name", "policies", "rules"], rows, style)


def history(style: FormatOption = "text", tenant: TenantOption = None, server: ServerOption = None) -> None:
    """List who pushed and activated which pack, the oldest first.

    Example: remit rules history
    """
    with _open_packs(server, tenant) as packs:
        events = packs.events()
    rows = [
        [e.at, e.action, e.hash if style == "json" else e.hash[:19], e.name, e.by, e.forced] for e in events
    ]
    print_table(["at", "action", "hash", "name", "by", "forced"], rows, style)
