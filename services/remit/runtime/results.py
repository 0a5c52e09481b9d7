"""Reading saved results, from a server or from this machine. Only the code of that way is imported."""

from contextlib import AbstractContextManager
from typing import TYPE_CHECKING

import msgspec

from remit.errors import InputError, usage_error
from remit.runtime.local_results import choose_tenant, with_local_results
from remit.text import quote
from remit_schemas.queries import Query, RunQuery, RunsQuery, SqlQuery, SqlRequest, Table
from remit_schemas.runs import Page, RunKind, RunState, RunSummary

if TYPE_CHECKING:
    from remit.runtime.api import Api


def select(server: str | None, tenant: str | None, sql: str) -> Table:
    if server is not None:
        with _server_api(server, tenant) as api:
            return api.post("v1/sql", SqlRequest(sql), Table)
    return msgspec.json.decode(_ask_locally(tenant, SqlQuery(sql)), type=Table)


def latest_runs(server: str | None, tenant: str | None, limit: int, kind: RunKind | None) -> list[RunSummary]:
    if server is not None:
        with _server_api(server, tenant) as api:
            return api.get("v1/runs", Page[RunSummary], limit=limit, kind=kind).items
    return msgspec.json.decode(_ask_locally(tenant, RunsQuery(limit, kind=kind)), type=Page[RunSummary]).items


def find_run(server: str | None, tenant: str | None, run_id: str) -> RunState:
    if server is not None:
        with _server_api(server, tenant) as api:
            return api.get(run_route(run_id), RunState)
    if (answer := _ask_locally(tenant, RunQuery(run_id, with_recorded_values=True))) == b"null":
        raise _no_such_run(run_id)
    return msgspec.json.decode(answer, type=RunState)


def run_route(run_id: str) -> str:
    """Refuses an id that could lead to another route."""
    if not (run_id.isascii() and run_id.isalnum()):
        raise _no_such_run(run_id)
    return f"v1/runs/{run_id}"


def _server_api(server: str, tenant: str | None) -> AbstractContextManager["Api"]:
    from remit.runtime.api import server_api

    return server_api(server, tenant=tenant)


def _ask_locally(tenant: str | None, query: Query) -> bytes:
    return with_local_results(choose_tenant(tenant), lambda results: results.ask(query))


def _no_such_run(run_id: str) -> InputError:
    return usage_error(f"there is no run {quote(run_id)}; `remit runs list` shows the ids")
