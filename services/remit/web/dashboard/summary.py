"""The page that sums up receipts."""

from datetime import UTC, datetime

import msgspec
from litestar import Response, get
from litestar.response import Redirect

from remit.web.access import AnyRequest, bus_of
from remit.web.dashboard.cookies import signed_in_tenant
from remit.web.dashboard.rendering import page
from remit.web.dashboard.urls import PageUrl
from remit_schemas.dashboard_lists import RunFilter, Summary, SummaryQuery, Topic


@get("/summary")
async def summary_page(request: AnyRequest) -> Response[str]:
    tenant, url = await signed_in_tenant(request), PageUrl.of(request)
    # Each link sets these itself, so a count under one of them would differ from its list.
    if (whole := url.without(*Topic.__struct_fields__, "standing")) != url:
        return Redirect(whole.address, status_code=303)
    query = SummaryQuery(url.read(RunFilter), datetime.now(UTC).date())
    summary = msgspec.json.decode(await bus_of(request).ask(tenant, query), type=Summary)
    return page(request, "summary", kind="summary", only=query.only, summary=summary)


ROUTES = [summary_page]
