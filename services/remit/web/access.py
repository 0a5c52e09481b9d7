"""Who is asking, and whether they may. The tenant always comes from the API key or the workflow's token."""

from typing import Any

from litestar import Request
from litestar.connection import ASGIConnection
from litestar.exceptions import NotAuthorizedException, PermissionDeniedException
from litestar.handlers import BaseRouteHandler, HTTPRouteHandler
from litestar.openapi.spec import SecurityRequirement

from remit.bus.connection import Bus
from remit.bus.keys import authenticate
from remit.bus.outages import as_full_disk
from remit.errors import UnavailableError
from remit_schemas.keys import ApiKey, Scope, WorkflowRun

AnyRequest = Request[Any, Any, Any]
# A request that has passed `require_key`, so that `request.auth` is its key. A workflow's token stands for a
# `submit` key, and `request.user` then has its claims.
ApiRequest = Request[WorkflowRun | None, ApiKey, Any]
AnyConnection = ASGIConnection[Any, Any, Any, Any]

SECURITY_SCHEME = "key"


def bus_of(request: AnyConnection) -> Bus:
    bus: Bus = request.app.state.bus
    if not bus.client.is_connected:
        raise as_full_disk(ConnectionError()) or UnavailableError("the broker is not connected; try again")
    return bus


def scopes(*allowed: Scope) -> list[SecurityRequirement]:
    """A route's `security`, which `require_key` enforces and OpenAPI shows. `admin` is always allowed."""
    return [{SECURITY_SCHEME: [scope]} for scope in dict.fromkeys([*allowed, "admin"])]


async def require_key(request: AnyConnection, handler: BaseRouteHandler) -> None:
    """The API's guard, which runs before the body is read. Without `security`, only `admin` passes."""
    if request.scope.get("method") == "OPTIONS":  # Litestar answers with the allowed methods, and no more.
        return
    security = handler.resolve_security() if isinstance(handler, HTTPRouteHandler) else []
    allowed = [scope for requirement in security or scopes() for scope in requirement[SECURITY_SCHEME]]
    key, workflow = await _caller(request)
    if workflow and key.scope not in allowed:
        raise PermissionDeniedException(
            f"a workflow's token can only submit; send a key that was made with `--scope {allowed[0]}`"
        )
    if key.scope not in allowed:
        raise PermissionDeniedException(
            f"this key's scope is `{key.scope}`; make one with `--scope {allowed[0]}`"
        )
    request.scope["auth"], request.scope["user"] = key, workflow


async def _caller(request: AnyConnection) -> tuple[ApiKey, WorkflowRun | None]:
    # Set only by a command that calls the routes in its own process, and so has the broker's password.
    key: ApiKey | None = request.app.state.get("operator")
    if key is None:
        scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            raise NotAuthorizedException("send `Authorization: Bearer KEY`; `remit keys create` makes a key")
        if secret.count(".") == 2:  # A JWT has three parts, and a key has no dot.
            mapping, workflow = await request.app.state.tokens.check(bus_of(request), secret.strip())
            return ApiKey(
                f"repository:{mapping.id}", mapping.tenant, "submit", "", mapping.created_at
            ), workflow
        key = await authenticate(bus_of(request), secret.strip())
    if key is None:
        raise NotAuthorizedException("the API key is unknown or revoked; `remit keys create` makes one")
    return key, None
