"""Who is accepting on this machine, and adding their acceptance to the saved results."""

from contextlib import suppress
from pathlib import Path

import msgspec

from remit.errors import UnavailableError, usage_error
from remit.evidence.git import GitError, run_git
from remit.runtime.api import NotFoundError, server_api
from remit.runtime.local_results import choose_tenant, with_local_results
from remit.runtime.results import run_route
from remit_schemas.messages import ReceiptIssued
from remit_schemas.queries import ACCEPTED_MEANWHILE, Accepted, AcceptOutcome, AcceptQuery
from remit_schemas.receipt import Receipt
from remit_schemas.runs import Run, RunState


def git_user() -> str:
    """As `NAME <EMAIL>`. Git's guess from the machine's account is no name that a person chose."""
    name, email = _setting("user.name"), _setting("user.email")
    if not (name or email):
        raise usage_error("Git has no `user.name`; set it, or pass `--by NAME`")
    return f"{name} <{email}>" if name and email else name or email


def _setting(key: str) -> str:
    with suppress(GitError, UnavailableError):
        return run_git(Path(), "config", key).decode(errors="replace").strip()
    return ""


def save_on_server(receipt: Receipt, server: str, tenant: str | None) -> None:
    with server_api(server, tenant=tenant) as api:
        try:
            api.post(f"{run_route(receipt.run_id)}/acceptances", Accepted.of(receipt), RunState)
        except NotFoundError as error:
            advice = "for a receipt from elsewhere, leave out `--server` and unset REMIT_SERVER"
            raise UnavailableError(f"{error}; {advice}") from None


def save_locally(receipt: Receipt, tenant: str | None) -> None:
    """A receipt that was not saved before, such as one from the Action, is saved whole."""
    tenant, query = choose_tenant(tenant, must_exist=False), AcceptQuery(receipt.run_id, Accepted.of(receipt))
    answer = with_local_results(tenant, lambda results: results.ask(query))
    if msgspec.json.decode(answer, type=AcceptOutcome | None) == "conflict":
        raise usage_error(ACCEPTED_MEANWHILE)
    # For a run that is saved already, this message only brings the analysts' catalog up to date.
    issued = ReceiptIssued(Run(receipt.run_id, tenant, "reconciliation", receipt.issued_at), receipt)
    with_local_results(tenant, lambda results: results.save([issued]))
