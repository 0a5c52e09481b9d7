"""Answering queries. Each tenant has a few turns of its own, and a read ends when its client has gone."""

import asyncio
from collections import defaultdict
from functools import partial

import msgspec
import structlog
from msgspec.structs import replace
from nats.aio.msg import Msg

from remit import settings
from remit.bus.connection import Bus
from remit.bus.outages import as_full_disk
from remit.bus.waiting import has_gone, is_abandoned
from remit.disk import DiskFullError
from remit.errors import UnavailableError
from remit.formats.scratch import Body
from remit.formats.spools import encode
from remit.reporting.analytics.publisher import publish
from remit.reporting.service.catching_up import CatchingUp
from remit.reporting.service.chores import spawn
from remit.reporting.service.notices import Notices
from remit.reporting.service.reads import stoppable
from remit.reporting.service.tenants import Tenants
from remit.reporting.storage.readers import Read
from remit.reporting.store import Store
from remit_schemas import limits, subjects
from remit_schemas.dashboard import RunViewQuery, slice_of
from remit_schemas.dashboard_lists import RunList, RunListQuery, Summary, SummaryQuery
from remit_schemas.queries import (
    AcceptQuery,
    BeginQuery,
    CancelQuery,
    HistoryQuery,
    PurgeQuery,
    Query,
    ReceiptCallsQuery,
    RunQuery,
    SqlQuery,
    Table,
)
from remit_schemas.runs import Item, RunState

log = structlog.get_logger()

_QUERIES: msgspec.json.Decoder[Query] = msgspec.json.Decoder(Query)
_WITHOUT_DATABASE = {RunListQuery: RunList(slice_of([], 1), []), SummaryQuery: Summary(), RunViewQuery: None}
# These take effect whether or not their client waits.
_Write = PurgeQuery | AcceptQuery | BeginQuery | CancelQuery
# What a job under way asks. These are frequent, and need no held notice to be stored.
_OfJob = RunQuery | HistoryQuery | ReceiptCallsQuery
_ITEMS_AT_ONCE = 1000
# A client that lost its connection only for a moment hears this.
_ABANDONED = "the query was stopped when its client's connection broke; try again"


class Answering:
    def __init__(self, tenants: Tenants, notices: Notices, catching_up: CatchingUp) -> None:
        self._tenants, self._notices, self._catching_up = tenants, notices, catching_up
        self._sql_turns = defaultdict[str, asyncio.Semaphore](lambda: asyncio.Semaphore(limits.SQL_AT_ONCE))
        # Jobs, writes and pages each have their own, so that none waits for another kind.
        self._turns = defaultdict[tuple[str, bool, bool], asyncio.Semaphore](
            lambda: asyncio.Semaphore(limits.QUERIES_AT_ONCE)
        )

    async def answer(self, bus: Bus, request: Msg) -> None:
        """Returns at once, so that a slow query does not delay the others."""
        spawn(self._reply(bus, request, _QUERIES.decode(request.data)))

    async def _reply(self, bus: Bus, request: Msg, query: Query) -> None:
        tenant = subjects.tenant_of(request.subject)
        work = spawn(self._find(tenant, query))
        try:
            if not isinstance(query, _Write) and await is_abandoned(bus.client, request, work):
                work.cancel()
                log.info("abandoned", tenant=tenant, query=type(query).__name__)
                body, headers = _refusal(_ABANDONED)
            else:
                body, headers = await bus.offload(tenant, await work)
                if headers and await has_gone(bus.client, request):  # Nobody else would delete the object.
                    await bus.delete_payload(tenant, headers)
                    body, headers = _refusal(_ABANDONED)
        except Exception as error:
            error = as_full_disk(error) or error
            is_known = isinstance(error, UnavailableError)
            log.warning("no answer", tenant=tenant, error=repr(error), exc_info=not is_known)
            reason = str(error) if is_known else "reporting could not answer; its log has the details"
            body, headers = _refusal(reason, is_full=isinstance(error, DiskFullError))
        if isinstance(query, CancelQuery | PurgeQuery):
            self._catching_up.request(tenant)
        await bus.client.publish(request.reply, body, headers=headers or None)

    async def _find(self, tenant: str, query: Query) -> Body:
        is_sql, is_of_job = isinstance(query, SqlQuery), isinstance(query, _OfJob)
        if not is_of_job:
            await self._notices.store(tenant)
        # Viewing an empty dashboard must not create a database: commands would pick its tenant by default.
        if type(query) in _WITHOUT_DATABASE and not settings.database_path(tenant).exists():
            return msgspec.json.encode(_WITHOUT_DATABASE[type(query)])
        turn = (
            self._sql_turns[tenant] if is_sql else self._turns[tenant, is_of_job, isinstance(query, _Write)]
        )
        queued = self._notices.state_of(tenant, query.run_id) if isinstance(query, RunQuery) else None
        async with turn, self._tenants.using(tenant) as store:
            found = await stoppable(partial(_answer, store, query), is_bulk=is_sql)
        return msgspec.json.encode(queued) if queued and found == b"null" else found


def _refusal(reason: str, *, is_full: bool = False) -> tuple[bytes, dict[str, str]]:
    return reason.encode(), {subjects.REASON_HEADER: subjects.DISK_FULL if is_full else "unavailable"}


def _answer(store: Store, query: Query, read: Read) -> Body:
    found = store.answer(query, read)
    if isinstance(query, PurgeQuery):
        publish(store)
    if isinstance(found, Table):
        found = replace(found, rows=_in_pieces(found.rows))
    elif isinstance(found, RunState) and found.report and isinstance(found.report.scenarios, list):
        found = replace(found, report=replace(found.report, scenarios=_in_pieces(found.report.scenarios)))
    return encode(found)


def _in_pieces(items: list[Item]) -> list[msgspec.Raw]:
    """Encodes as `items` does. No other thread runs during one call of msgspec, so this makes many."""
    pieces = (items[start : start + _ITEMS_AT_ONCE] for start in range(0, len(items), _ITEMS_AT_ONCE))
    return [msgspec.Raw(msgspec.json.encode(piece)[1:-1]) for piece in pieces]
