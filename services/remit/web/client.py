"""A command's way to the API: on a server, or with the routes in the command's own process."""

from contextlib import AbstractContextManager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from remit.runtime.api import Api


def open_api(
    server: str | None, tenant: str | None, *, needs_results: bool = False
) -> AbstractContextManager["Api"]:
    """On a server, `tenant` must be the key's. Locally, with `needs_results`, it must have stored some."""
    if server is not None:
        from remit.runtime.api import server_api  # noqa: PLC0415  # start-up time

        return server_api(server, tenant=tenant)
    from remit.web.in_process import local_api  # noqa: PLC0415  # Litestar is slow to load

    return local_api(tenant, needs_results=needs_results)
