"""The files that a run's page offers."""

from collections.abc import Callable
from typing import Any

import msgspec
from litestar import Response, get
from litestar.exceptions import NotFoundException
from litestar.params import FromPath

from remit.bus.aside import on_body
from remit.render.preview import preview_markdown
from remit.render.purges import purged_text
from remit.render.receipt import receipt_markdown
from remit.render.reevaluation import reevaluation_markdown
from remit.render.sarif import receipt_sarif
from remit.web.access import AnyRequest, bus_of
from remit.web.dashboard.cookies import signed_in_tenant
from remit.web.dashboard.rendering import secure_response
from remit.web.parameters import checked_run_id
from remit_schemas.queries import RunQuery
from remit_schemas.runs import RunState

_MISSING = "this run has no such file; its page links to those that it has"


def _json(document: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(document), indent=2)


# A file name's stem is the member of `RunState` from which the file is made.
_DOWNLOADS: dict[str, Callable[[Any], bytes | str]] = {
    "report.json": _json,
    "report.md": preview_markdown,
    "receipt.json": _json,
    "receipt.md": receipt_markdown,
    "receipt.sarif": lambda receipt: _json(receipt_sarif(receipt)),
    "reevaluation.json": _json,
    "reevaluation.md": reevaluation_markdown,
}


@get("/runs/{run_id:str}/{name:str}")
async def download(request: AnyRequest, run_id: FromPath[str], name: FromPath[str]) -> Response[bytes]:
    tenant = await signed_in_tenant(request)
    if name not in _DOWNLOADS:
        raise NotFoundException(_MISSING)
    answer = await bus_of(request).ask(tenant, RunQuery(checked_run_id(run_id), with_recorded_values=True))
    media_type = "text/markdown" if name.endswith(".md") else "application/json"
    return secure_response(await on_body(_content, answer, name), media_type, save_as=f"{run_id[:12]}.{name}")


def _content(answer: bytes, name: str) -> bytes | str:
    state = msgspec.json.decode(answer, type=RunState | None)
    if result := getattr(state, name.partition(".")[0], None):
        return _DOWNLOADS[name](result)
    if state and state.purged:
        raise NotFoundException(f"this run was {purged_text(state.purged)}, and its files with it")
    raise NotFoundException(_MISSING)


ROUTES = [download]
