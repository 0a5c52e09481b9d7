"""Looking after a tenant's data: loads, purges, exports and dead letters."""

import asyncio
from datetime import UTC, datetime
from typing import Annotated

import msgspec
from litestar import Response, get, post
from litestar.exceptions import NotFoundException
from litestar.params import FromPath, JSONBody, QueryParameter
from litestar.response import Stream

from remit.bus import dead_letters
from remit.bus.exports import fetch_export
from remit.bus.topology import envelope
from remit.errors import usage_error
from remit.formats.manifest import manifest_problems
from remit.web.access import ApiRequest, bus_of, scopes
from remit.web.parameters import Limit, checked_run_id, json_response, no_such_run
from remit_schemas import limits
from remit_schemas.analytics import EXPORT_MEDIA_TYPE
from remit_schemas.bulk import LoadPart, Purge, Purged
from remit_schemas.keys import Caller
from remit_schemas.messages import CallsRecorded
from remit_schemas.operations import DeadLetter
from remit_schemas.queries import BeginQuery, PurgeQuery
from remit_schemas.runs import Page, Run, RunState

Since = Annotated[
    datetime | None, QueryParameter(description="Only runs begun from this time on; UTC if it has no zone.")
]
BegunAt = Annotated[
    datetime | None,
    QueryParameter(
        description="The `created_at` of the load's beginning. After a cancel, its parts are dropped."
    ),
]


@get("/v1/key", security=scopes("submit", "read"))
async def show_key(request: ApiRequest) -> Caller:
    """Get the tenant and the scope of the key that asks."""
    return Caller(request.auth.tenant, request.auth.scope)


@post("/v1/loads/{load_id:str}", status_code=200, security=scopes("admin"))
async def begin_load(request: ApiRequest, load_id: FromPath[str]) -> RunState:
    """Begin a load, or a new attempt at one that was cancelled. Pass `created_at` with each part."""
    run = Run(checked_run_id(load_id), request.auth.tenant, "load", datetime.now(UTC))
    state = msgspec.json.decode(await bus_of(request).ask(run.tenant, BeginQuery(run)), type=RunState)
    return RunState(run.id, state.status, state.kind, run.created_at)


@post(
    "/v1/loads/{load_id:str}/parts",
    status_code=202,
    request_max_body_size=limits.LOAD_PART_BYTES + limits.MANIFEST_BYTES,
    security=scopes("admin"),
)
async def add_part(
    request: ApiRequest, load_id: FromPath[str], data: JSONBody[LoadPart], begun_at: BegunAt = None
) -> RunState:
    """Add a part of a load, whose id is 32 hex digits. The load is a run, complete once all parts are in."""
    await asyncio.to_thread(_check_part, data)
    now = datetime.now(UTC)
    run = Run(
        checked_run_id(load_id), request.auth.tenant, "load", min(_in_utc(begun_at, "begun_at") or now, now)
    )
    bus = bus_of(request)
    await bus.room.check(run.tenant)
    if data.index == 0 and begun_at is None:
        # Until its first part is stored, the load would show as unknown, or as an earlier, cancelled try.
        await bus.ask(run.tenant, BeginQuery(run))
    await bus.publish(*await asyncio.to_thread(envelope, CallsRecorded(run, data)))
    return RunState(run.id, "running", run.kind)


def _check_part(part: LoadPart) -> None:
    """One call that cannot be decided would fail every later re-evaluation."""
    if part.index >= part.parts:
        raise usage_error("`index` counts from 0, and must be below `parts`")
    for _, problem in manifest_problems(part.manifest):
        raise usage_error(f"the manifest: {problem}")
    decode = msgspec.json.Decoder(dict[str, object]).decode
    for number, call in enumerate(part.calls):
        try:
            decode(call.tool_args), decode(call.context)
        except (msgspec.DecodeError, RecursionError) as error:
            raise usage_error(f"call {number}: `tool_args` and `context` must be objects ({error})") from None


@post("/v1/purges", status_code=200, security=scopes("admin"))
async def purge(request: ApiRequest, data: JSONBody[Purge]) -> Response[Purged]:
    """Remove one load, or all that is older than a time, from every copy."""
    tenant, bus = request.auth.tenant, bus_of(request)
    if (data.load_id is None) == (data.before is None):
        raise usage_error("give either `load_id` or `before`")
    await dead_letters.purge(bus, tenant, before=data.before, run_id=data.load_id)
    removed = await bus.ask(tenant, PurgeQuery(data), limits.PURGE_SECONDS)
    if removed == b"null":
        raise no_such_run()
    return json_response(removed)


@get("/v1/export", media_type=EXPORT_MEDIA_TYPE, security=scopes("read"))
async def export(request: ApiRequest, since: Since = None) -> Stream:
    """Download the results as one file for DuckDB 1.1 or later. The response starts once the file is made."""
    tenant = request.auth.tenant
    size, chunks = await fetch_export(bus_of(request), tenant, _in_utc(since, "since"))
    # The length lets a client tell a broken download from a whole one.
    headers = {"Content-Length": str(size), "Content-Disposition": f'attachment; filename="{tenant}.duckdb"'}
    return Stream(chunks, media_type=EXPORT_MEDIA_TYPE, headers=headers)


def _in_utc(moment: datetime | None, name: str) -> datetime | None:
    try:
        return moment and moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)
    except OverflowError:
        raise usage_error(f"`{name}` is out of range; give a time such as 2026-01-31T12:00:00Z") from None


@get("/v1/dead-letters", security=scopes("admin"))
async def list_dead_letters(
    request: ApiRequest, after: Annotated[int, QueryParameter(ge=0, le=2**62)] = 0, limit: Limit = 100
) -> Page[DeadLetter]:
    """List the messages that the workers gave up on, oldest first."""
    tenant = request.auth.tenant
    letters = await dead_letters.list_dead_letters(bus_of(request), tenant, after=after, limit=limit + 1)
    return Page(letters[:limit], str(letters[limit - 1].id) if len(letters) > limit else None)


@post("/v1/dead-letters/{letter_id:int}/replay", status_code=202, security=scopes("admin"))
async def replay_dead_letter(request: ApiRequest, letter_id: FromPath[int]) -> DeadLetter:
    """Send a dead letter to its worker again, and remove it from the list."""
    return _found(await dead_letters.replay(bus_of(request), request.auth.tenant, letter_id))


@post("/v1/dead-letters/{letter_id:int}/discard", status_code=200, security=scopes("admin"))
async def discard_dead_letter(request: ApiRequest, letter_id: FromPath[int]) -> DeadLetter:
    """Erase a dead letter for good. Its run stays failed."""
    return _found(await dead_letters.discard(bus_of(request), request.auth.tenant, letter_id))


def _found(letter: DeadLetter | None) -> DeadLetter:
    if letter is None:
        raise NotFoundException("there is no such dead letter; GET /v1/dead-letters lists them")
    return letter


ROUTES = [
    *(show_key, begin_load, add_part, purge, export),
    *(list_dead_letters, replay_dead_letter, discard_dead_letter),
]
