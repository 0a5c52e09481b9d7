"""The web process: the API and its OpenAPI document, the dashboard, and the routes for monitoring."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import nats
import structlog
import uvicorn
from litestar import Litestar, Router, get
from litestar.datastructures import CacheControlHeader, State
from litestar.static_files import create_static_files_router

from remit import settings
from remit.bus.aside import share_threads
from remit.bus.connection import Bus
from remit.bus.service_options import service_options
from remit.bus.topology import ensure_streams
from remit.web import monitoring
from remit.web.api import API
from remit.web.dashboard import downloads, error_pages, lists, packs, runs, sign_in, summary
from remit.web.dashboard.rendering import STATIC
from remit.web.disconnects import cancel_on_disconnect
from remit.web.oidc.issuer import Issuer
from remit.web.oidc.tokens import TokenChecker
from remit.web.openapi import openapi_document

log = structlog.get_logger()

_YEAR_SECONDS = 365 * 86_400


def create_app(nats_url: str) -> Litestar:
    @asynccontextmanager
    async def broker_connection(app: Litestar) -> AsyncIterator[None]:
        share_threads()
        client = await nats.connect(**service_options("web", nats_url))
        app.state.bus = Bus(client)
        await ensure_streams(app.state.bus.js)
        log.info("ready")
        try:
            yield
        finally:
            await client.close()

    pages = [*sign_in.ROUTES, *lists.ROUTES, *runs.ROUTES, *downloads.ROUTES, *summary.ROUTES, *packs.ROUTES]
    dashboard = Router("/", route_handlers=pages, exception_handlers={Exception: error_pages.error_page})
    for_a_year = CacheControlHeader(max_age=_YEAR_SECONDS, immutable=True)
    static_files = create_static_files_router("/static", [STATIC], cache_control=for_a_year)
    return Litestar(
        [API, show_openapi, *monitoring.ROUTES, dashboard, static_files],
        middleware=[cancel_on_disconnect],
        lifespan=[broker_connection],
        state=State({"tokens": TokenChecker(Issuer(settings.oidc_issuer()), settings.oidc_audience())}),
        exception_handlers={Exception: error_pages.page_or_json},
        after_exception=[error_pages.look_up_session],
        openapi_config=None,
        logging_config=None,
    )


@get(["/v1/openapi.json", "/openapi.json"])
async def show_openapi() -> dict[str, Any]:
    return openapi_document(API)


def serve(nats_url: str, host: str, port: int) -> None:
    uvicorn.run(
        create_app(nats_url),
        host=host,
        port=port,
        log_level="warning",
        access_log=False,
        timeout_graceful_shutdown=5,
    )
