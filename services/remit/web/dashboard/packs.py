"""The versions of a tenant's rule pack."""

import asyncio

from litestar import Response, get
from litestar.exceptions import NotFoundException
from litestar.params import FromPath

from remit.bus import packs
from remit.web.access import AnyRequest, bus_of
from remit.web.dashboard.cookies import signed_in_tenant
from remit.web.dashboard.pack_view import PackFocus, pack_view
from remit.web.dashboard.rendering import page, secure_response
from remit.web.dashboard.urls import PageUrl
from remit_schemas.dashboard import slice_of
from remit_schemas.dashboard_lists import RunFilter


@get("/packs")
async def packs_page(request: AnyRequest) -> Response[str]:
    tenant = await signed_in_tenant(request)
    versions = (await packs.versions(bus_of(request), tenant))[::-1]
    listed = slice_of(versions, PageUrl.of(request).read(RunFilter).page)
    active = next((version for version in versions if version.is_active), None)
    return page(request, "lists/pack", kind="pack", versions=listed, active=active)


@get("/packs/{prefix:str}")
async def pack_page(request: AnyRequest, prefix: FromPath[str]) -> Response[str]:
    tenant, bus = await signed_in_tenant(request), bus_of(request)
    focus, wanted = PageUrl.of(request).read(PackFocus), await _full_hash(request, tenant, prefix)
    versions = await packs.versions(bus, tenant)
    hashes = [version.hash for version in versions]
    position = hashes.index(wanted)
    previous = hashes[position - 1] if position else None
    against = await _full_hash(request, tenant, focus.against) if focus.against else previous
    source = await packs.source_of(bus, tenant, wanted)
    old_source = await packs.source_of(bus, tenant, against) if against else None
    events = [e for e in reversed(await packs.events(bus, tenant)) if wanted in (e.hash, e.previous)]
    values = {
        "version": versions[position],
        "versions": versions[::-1],
        "previous": previous,
        "against": against,
        "focus": focus,
        "events": slice_of(events, focus.pages.get("history", 1)),
        "view": await asyncio.to_thread(pack_view, source, old_source, focus),
    }
    return await asyncio.to_thread(page, request, "pack", kind="pack", **values)


@get("/packs/{prefix:str}/rules.yaml")
async def download_pack(request: AnyRequest, prefix: FromPath[str]) -> Response[str]:
    tenant = await signed_in_tenant(request)
    source = await packs.source_of(bus_of(request), tenant, await _full_hash(request, tenant, prefix))
    return secure_response(source.text, "text/yaml", save_as="remit.rules.yaml")


async def _full_hash(request: AnyRequest, tenant: str, prefix: str) -> str:
    if found := await packs.find(bus_of(request), tenant, prefix):
        return found
    raise NotFoundException("no pushed pack has this hash; one that came with a job is not kept")


ROUTES = [packs_page, pack_page, download_pack]
