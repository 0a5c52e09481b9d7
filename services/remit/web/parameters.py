"""What the API's routes share: parameters, strict decoding of bodies, and responses that are JSON already."""

import asyncio
import io
import re
from typing import Annotated, Any

from litestar import MediaType, Request, Response
from litestar.exceptions import ClientException, NotFoundException
from litestar.params import QueryParameter
from litestar.response import Stream
from litestar.types import Empty

from remit.formats.jobs import decode_job
from remit.formats.scratch import Body, Scratch
from remit_schemas import limits

Limit = Annotated[int, QueryParameter(ge=1, le=limits.PAGE_ITEMS)]
After = Annotated[int | None, QueryParameter(ge=0, le=2**62)]
# In a route's `opt`, this names the type of a body that the route decodes itself.
BODY = "body"


class StrictRequest(Request[Any, Any, Any]):
    """Decodes the body straight into the type of the route's `data`. Litestar would accept "5" for 5."""

    async def body(self) -> bytes:
        if self._connection_state.body is Empty:  # Litestar would hold a large job twice, to join its pieces.
            buffer = io.BytesIO()
            async for piece in self.stream():
                buffer.write(piece)
            self._connection_state.body = buffer.getvalue()
        if body := await super().body():
            return body
        # Litestar would skip `json`, and report only the name `data`.
        raise ClientException("the request has no body; see /v1/openapi.json")

    async def json(self) -> Any:
        data = self.route_handler.parsed_fn_signature.parameters["data"]
        return await asyncio.to_thread(decode_job, await self.body(), data.annotation)


def json_response(body: Body, status: int = 200, headers: dict[str, str] | None = None) -> Response[Any]:
    """Passes reporting's JSON on without decoding it, as a report can be large."""
    if isinstance(body, Scratch):
        headers = (headers or {}) | {"Content-Length": str(len(body))}
        return Stream(iter(body), status_code=status, media_type=MediaType.JSON, headers=headers)
    return Response(body, status_code=status, media_type=MediaType.JSON, headers=headers)


def checked_run_id(run_id: str) -> str:
    """Checked because it becomes a part of subjects and bucket keys."""
    if not re.fullmatch("[0-9a-f]{32}", run_id):
        raise no_such_run()
    return run_id


def no_such_run() -> NotFoundException:
    return NotFoundException("there is no such run for this key")
