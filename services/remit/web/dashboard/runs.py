"""A run's page, by its whole id or the start of it."""

import asyncio
import re
from typing import Any

import msgspec
from litestar import Response, get
from litestar.exceptions import NotFoundException
from litestar.params import FromPath
from litestar.response import Redirect
from msgspec.structs import astuple

from remit.bus import packs
from remit.bus.runs import check_uncontested, find_claim
from remit.web.access import AnyRequest, bus_of
from remit.web.dashboard.cookies import signed_in_tenant
from remit.web.dashboard.lists import run_list
from remit.web.dashboard.rendering import page
from remit.web.dashboard.urls import PageUrl, link
from remit.web.parameters import checked_run_id
from remit_schemas.dashboard import Focus, RunView, RunViewQuery
from remit_schemas.dashboard_lists import RunFilter
from remit_schemas.runs import RunLabels, RunState

_WHOLE_ID = re.compile("[0-9a-f]{32}")
# A run's id or its start, alone or as in the title `Preview 1a2b3c4d`.
_PRINTED_ID = re.compile("(?:[a-z-]+ )?([0-9a-f]{1,32})")


async def _open_short_id(request: AnyRequest, tenant: str, start: str) -> Redirect:
    """Leads to the run whose id starts so, or to the list of them if there are several."""
    found = (await run_list(request, tenant, None, RunFilter(run=start))).runs
    if not found.total:
        raise _no_such_run(tenant)
    if found.total > 1:
        return Redirect(link("/runs", run=start), status_code=303)
    return Redirect(link(f"/runs/{found.items[0].run_id}", **PageUrl.of(request).parameters), status_code=303)


def _no_such_run(tenant: str) -> NotFoundException:
    return NotFoundException(
        f"the tenant `{tenant}` has no such run; if it is another tenant's, sign in with that one's key"
    )


@get("/runs/{run_id:str}")
async def run_page(request: AnyRequest, run_id: FromPath[str]) -> Response[str]:
    tenant, bus = await signed_in_tenant(request), bus_of(request)
    if not _WHOLE_ID.fullmatch(run_id) and (printed := _PRINTED_ID.fullmatch(run_id.strip().lower())):
        return await _open_short_id(request, tenant, printed[1])
    focus = PageUrl.of(request).read(Focus)
    claim = await find_claim(bus, tenant, checked_run_id(run_id))
    check_uncontested(claim)
    view = msgspec.json.decode(await bus.ask(tenant, RunViewQuery(run_id, focus)), type=RunView | None)
    if view is None and claim:
        view = RunView(RunState(run_id, "queued", claim.kind, claim.created_at))
    if view is None:
        raise _no_such_run(tenant)
    result = view.preview or view.receipt or view.reevaluation or view.load
    template = f"runs/{view.state.kind}" if result else "runs/state"
    values: dict[str, Any] = {"kind": view.state.kind, "state": view.state, "view": result, "focus": focus}
    values["labels"] = view.labels or RunLabels()
    if judged := view.preview.report if view.preview else view.reevaluation and view.reevaluation.result:
        compared = set(filter(None, astuple(judged.pack_hashes)))
        values["pushed"] = [pack for pack in compared if await packs.find(bus, tenant, pack)]
    return await asyncio.to_thread(page, request, template, **values)


ROUTES = [run_page]
