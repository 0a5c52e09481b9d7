"""A tenant's rule packs on a server."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from urllib.parse import quote as url_quote

from remit.runtime.api import Api, server_api
from remit_schemas.bulk import Activation, PackEffect, PackEvent, PackVersion
from remit_schemas.preview import SourceFile
from remit_schemas.runs import Page


@dataclass
class ServerPacks:
    api: Api

    def versions(self) -> list[PackVersion]:
        return self.api.all_pages("v1/packs", Page[PackVersion])

    def events(self) -> list[PackEvent]:
        return self.api.all_pages("v1/pack-events", Page[PackEvent])

    def push(self, source: SourceFile) -> PackVersion:
        return self.api.post("v1/packs", source, PackVersion)

    def effect(self, pack: str) -> PackEffect:
        return self.api.get(_route(pack, "effect"), PackEffect)

    def activate(self, pack: str, *, force: bool) -> Activation:
        return self.api.post(_route(pack, "activate"), None, Activation, params={"force": force})

    @property
    def options(self) -> str:
        return self.api.options


def _route(pack: str, action: str) -> str:
    return f"v1/packs/{url_quote(pack, safe=':')}/{action}"


@contextmanager
def server_packs(server: str, tenant: str | None) -> Iterator[ServerPacks]:
    with server_api(server, tenant=tenant) as api:
        yield ServerPacks(api)
