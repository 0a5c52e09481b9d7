"""`remit repositories`."""

import re
from datetime import UTC, datetime
from typing import Annotated

import typer

from remit import settings
from remit.bus.repositories import add_mapping, list_mappings, remove_mapping
from remit.cli.options import FormatOption, option
from remit.cli.output import print_table
from remit.console import say
from remit.errors import usage_error
from remit.runtime.local_bus import list_on_bus, on_bus, warn_of_other_server
from remit.text import quote
from remit_schemas.keys import GITHUB_ID, RepositoryMapping

app = typer.Typer(
    help="GitHub repositories whose workflows submit without a key.\n\nExample: remit repositories list",
    no_args_is_help=True,
    callback=warn_of_other_server,
)


def _checked_id(text: str | None) -> str | None:
    if text is not None and not re.fullmatch(GITHUB_ID, text):
        raise usage_error(
            f"{quote(text)} is no id of GitHub's; give the number, since a name can pass to someone else. "
            "`gh api repos/OWNER/NAME --jq '.id, .owner.id'` prints the repository's and its owner's"
        )
    return text


RepositoryId = Annotated[
    str, typer.Argument(metavar="ID", help="From `gh api repos/OWNER/NAME --jq .id`.", callback=_checked_id)
]


@app.command()
def add(
    repository_id: RepositoryId,
    tenant: Annotated[str, option("NAME", "Whose data it submits to.", callback=settings.checked_tenant)],
    owner_id: Annotated[
        str | None, option("ID", "Refuse it once it has another owner than this.", callback=_checked_id)
    ] = None,
    note: Annotated[str, option("TEXT", "Shown in the list, such as the repository's name.")] = "",
) -> None:
    """Accept a repository's OIDC tokens, from the issuer in REMIT_OIDC_ISSUER, with the scope `submit`.

    Example: remit repositories add 123456789 --tenant acme --owner-id 4242 --note acme/shop
    """
    issuer = settings.oidc_issuer()
    mapping = RepositoryMapping(repository_id, tenant, issuer, datetime.now(UTC), owner_id, note)
    on_bus(lambda bus: add_mapping(bus, mapping))
    say(f"Repository {repository_id} may submit to {quote(tenant)}, with tokens from {issuer}.")


@app.command("list")
def list_all(style: FormatOption = "text") -> None:
    """List the repositories that are mapped.

    Example: remit repositories list
    """
    columns = ["id", "tenant", "owner_id", "note", "issuer", "created_at"]
    print_table(
        columns, [[getattr(each, name) for name in columns] for each in list_on_bus(list_mappings)], style
    )


@app.command()
def remove(repository_id: RepositoryId) -> None:
    """Refuse a repository's tokens at once. Its runs stay.

    Example: remit repositories remove 123456789
    """
    if on_bus(lambda bus: remove_mapping(bus, repository_id)) is None:
        raise usage_error("no such repository is mapped; `remit repositories list` shows the ids")
    say("Removed.")
