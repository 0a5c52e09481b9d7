"""The lists of runs."""

from datetime import UTC, datetime

import msgspec
from litestar import Response, get

from remit.web.access import AnyRequest, bus_of
from remit.web.dashboard.cookies import signed_in_tenant
from remit.web.dashboard.rendering import page
from remit.web.dashboard.urls import PageUrl
from remit_schemas.dashboard_lists import RunFilter, RunList, RunListQuery
from remit_schemas.runs import RunKind

_KIND_OF_LIST: dict[str, RunKind | None] = {
    "/": "preview",
    "/receipts": "reconciliation",
    "/reevaluations": "reevaluation",
    "/loads": "load",
    "/runs": None,
}


@get(list(_KIND_OF_LIST))
async def list_page(request: AnyRequest) -> Response[str]:
    tenant, url = await signed_in_tenant(request), PageUrl.of(request)
    kind, only = _KIND_OF_LIST[url.path], url.read(RunFilter)
    listed, elsewhere = await run_list(request, tenant, kind, only), 0
    if kind and only.search and not listed.runs.total:
        elsewhere = (await run_list(request, tenant, None, RunFilter(search=only.search))).runs.total
    return page(request, f"lists/{kind or 'all'}", kind=kind, only=only, listed=listed, elsewhere=elsewhere)


async def run_list(request: AnyRequest, tenant: str, kind: RunKind | None, only: RunFilter) -> RunList:
    query = RunListQuery(kind or "all", only, datetime.now(UTC).date())
    return msgspec.json.decode(await bus_of(request).ask(tenant, query), type=RunList)


ROUTES = [list_page]
