"""`remit accept`."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer

from remit import exit_status
from remit.cli.options import FormatOption, SaveOption, ServerOption, TenantOption, option
from remit.cli.output import print_result, terminal
from remit.console import say
from remit.errors import InputError
from remit.formats.concerns import Concerns
from remit.formats.files import read_source
from remit.formats.writing import write_json
from remit.reconciliation import accepting
from remit.reconciliation.keys import read_public_key, read_signer
from remit.reconciliation.verification import verified_receipt
from remit.render.acceptances import accepted_text, open_lines
from remit.runtime.acceptances import git_user, save_locally, save_on_server
from remit_schemas import limits
from remit_schemas.receipt import Receipt


def accept(
    receipt: Annotated[Path, typer.Argument(help="From `remit reconcile --output`.")],
    call: Annotated[list[int] | None, option("N", "A call to accept, by its number. Repeatable.")] = None,
    check: Annotated[
        list[str] | None,
        typer.Option("--check", "--gap", metavar="ID", help="A gap or budget, by its check. Repeatable."),
    ] = None,
    reason: Annotated[str, option("TEXT", "Why you accept them. Required.", show_default=False)] = "",
    by: Annotated[str | None, option("NAME", "Who accepts. Default: Git's user.")] = None,
    public_key: Annotated[Path | None, option("FILE", "Take only a receipt that this key signed.")] = None,
    signing_key: Annotated[Path | None, option("FILE", "Sign the new receipt with your own key.")] = None,
    output: Annotated[Path | None, option("FILE", "Write the receipt here. Default: in its place.")] = None,
    style: FormatOption = "text",
    save: SaveOption = False,
    tenant: TenantOption = None,
    server: ServerOption = None,
) -> None:
    """Record that you accept calls or gaps of a receipt. Its verdict stays as it is.

    Without names, lists what can be accepted. Exits 0 once nothing is left; else 1 if a failed check is
    left, and 2 if an inconclusive one is. With a server and an `admin` key, its receipt changes too.

    Example: remit accept receipt.json --call 7 --reason 'I asked for this push'
    """
    signer = read_signer(signing_key) if signing_key else None
    pinned = read_public_key(public_key) if public_key else None
    before = verified_receipt(read_source(receipt, limits.RECEIPT_BYTES), pinned)
    if not (call or check or reason) and style == "text":
        print(accepted_text(before, terminal()))
        raise typer.Exit(_status(before))
    try:
        accepting.check_names(before, call or (), check or ())
    except InputError:
        for line in open_lines(before, terminal()):
            say(line)
        raise
    after = accepting.accept(
        before,
        call or (),
        check or (),
        by=git_user() if by is None else by,
        identified_by="git" if by is None else "flag",
        reason=reason,
        at=datetime.now(UTC).replace(microsecond=0),
        signer=signer,
    )
    # Saved first: if that fails, the file is as it was, and the same command can be run again.
    if server:
        save_on_server(after, server, tenant)
    elif save:
        save_locally(after, tenant)
    write_json(output or receipt, after)
    if before.signature and not signer:
        say("warning: no signature covers the acceptances; to sign them, pass `--signing-key`")
    if style == "text":
        print(accepted_text(after, terminal()))
    else:
        print_result(after, style)
    raise typer.Exit(_status(after))


def _status(receipt: Receipt) -> int:
    left = Concerns.of(receipt).failing
    return exit_status.OF_VERDICT[left[0].status] if left else 0
