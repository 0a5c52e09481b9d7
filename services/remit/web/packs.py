"""A tenant's rule packs."""

from typing import Annotated

from litestar import get, post
from litestar.params import FromPath, JSONBody, QueryParameter

from remit.bus import packs
from remit.runtime import pack_actions
from remit.web.access import ApiRequest, bus_of, scopes
from remit.web.parameters import After, Limit
from remit_schemas import limits
from remit_schemas.bulk import Activation, PackEffect, PackEvent, PackVersion
from remit_schemas.preview import SourceFile
from remit_schemas.runs import Item, Page

Force = Annotated[
    bool, QueryParameter(description="False refuses a pack that takes a policy from a tool in use.")
]


# A byte of text can take six bytes in JSON.
@post(
    "/v1/packs", status_code=200, request_max_body_size=7 * limits.RULE_PACK_BYTES, security=scopes("admin")
)
async def push_pack(request: ApiRequest, data: JSONBody[SourceFile]) -> PackVersion:
    """Store a rule pack under its hash. Pushing the same rules again changes nothing."""
    key = request.auth
    return await pack_actions.push(bus_of(request), key.tenant, data, f"key:{key.id}")


@get("/v1/packs", security=scopes("read"))
async def list_packs(request: ApiRequest, limit: Limit = 100, after: After = None) -> Page[PackVersion]:
    """List the pushed packs, the oldest first."""
    return _page(await packs.versions(bus_of(request), request.auth.tenant), limit, after)


@get("/v1/packs/{pack:str}", security=scopes("read"))
async def show_pack(request: ApiRequest, pack: FromPath[str]) -> SourceFile:
    """Get a pack as it was first pushed."""
    tenant, bus = request.auth.tenant, bus_of(request)
    return await packs.source_of(bus, tenant, await pack_actions.full_hash(bus, tenant, pack))


@get("/v1/pack-events", security=scopes("read"))
async def list_pack_events(request: ApiRequest, limit: Limit = 100, after: After = None) -> Page[PackEvent]:
    """List who pushed and activated which pack, the oldest first."""
    return _page(await packs.events(bus_of(request), request.auth.tenant), limit, after)


@get("/v1/packs/{pack:str}/effect", security=scopes("read"))
async def show_effect(request: ApiRequest, pack: FromPath[str]) -> PackEffect:
    """Show what activating a pack would do. It changes nothing."""
    return await pack_actions.effect_of(bus_of(request), request.auth.tenant, pack)


@post("/v1/packs/{pack:str}/activate", status_code=200, security=scopes("admin"))
async def activate_pack(request: ApiRequest, pack: FromPath[str], force: Force = True) -> Activation:
    """Make a pack the active one, and re-evaluate the stored calls against the one before it.

    With `force=false`, the answer is 409 if tools in use would lose their policy. Without that parameter, as
    in Remit 0.1, the activation goes ahead, and is recorded as forced if any do.
    """
    key = request.auth
    return await pack_actions.activate(
        bus_of(request), key.tenant, pack, f"key:{key.id}", key.id, force=force
    )


def _page(items: list[Item], limit: int, after: int | None) -> Page[Item]:
    start = after or 0
    end = start + limit
    return Page(items[start:end], str(end) if end < len(items) else None)


ROUTES = [push_pack, list_packs, list_pack_events, show_pack, show_effect, activate_pack]
