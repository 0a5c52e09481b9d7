"""`remit keys`."""

from typing import Annotated

import typer

from remit.bus.keys import create_key, list_keys
from remit.cli.options import FormatOption, option
from remit.cli.output import print_table
from remit.console import say
from remit.errors import usage_error
from remit.runtime.local_bus import list_on_bus, on_bus, warn_of_other_server
from remit.runtime.publishers import create_publisher, revoke_key
from remit.settings import checked_tenant
from remit_schemas.keys import Scope

app = typer.Typer(
    help="Keys for the HTTP API, and credentials for CI publishers.\n\nExample: remit keys list",
    no_args_is_help=True,
    callback=warn_of_other_server,
)


@app.command()
def create(
    tenant: Annotated[str, option("NAME", "Whose data it reaches.", callback=checked_tenant)],
    scope: Annotated[
        Scope,
        typer.Option(
            help="submit: send jobs, and fetch their results. read: fetch any result. admin: everything."
        ),
    ] = "submit",
    nats: Annotated[
        bool, typer.Option("--nats", help="A broker URL instead, which can only publish the tenant's jobs.")
    ] = False,
) -> None:
    """Print a new key. It is not stored, and cannot be shown again.

    Example: export REMIT_API_KEY=$(remit keys create --tenant acme --scope submit)
    """
    if nats and scope != "submit":
        raise usage_error("a credential for NATS can only submit; leave out `--scope`")
    print(create_publisher(tenant) if nats else on_bus(lambda bus: create_key(bus, tenant, scope)))


@app.command("list")
def list_all(style: FormatOption = "text") -> None:
    """List the keys, without their secrets.

    Example: remit keys list
    """
    rows = [
        [key.id, key.tenant, "nats" if key.nats_bcrypt else key.scope, key.created_at]
        for key in list_on_bus(list_keys)
    ]
    print_table(["id", "tenant", "scope", "created_at"], rows, style)


@app.command()
def revoke(key: Annotated[str, typer.Argument(help="The key, or its id from `remit keys list`.")]) -> None:
    """End a key at once.

    Example: remit keys revoke 3f9a0c1b2d4e
    """
    revoke_key(key)
    say("Revoked.")
