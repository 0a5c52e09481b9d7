"""The reporting process: it stores and publishes results, answers queries, and sends out chunks."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Coroutine
from concurrent.futures import Executor, ThreadPoolExecutor
from functools import partial

import msgspec
import structlog
from nats.aio.msg import Msg

from remit import settings
from remit.bus.connection import Bus
from remit.bus.delivery import Delivery
from remit.bus.stages import decode_message
from remit.bus.worker import Worker
from remit.errors import UnavailableError
from remit.reporting.analytics.publisher import freshness, publish, update_catalog
from remit.reporting.bulk.reevaluation_tables import under_way
from remit.reporting.service.abandoned_loads import keep_ending_loads
from remit.reporting.service.downloads import Downloads
from remit.reporting.service.fan_out import FanOut
from remit.reporting.service.pack_events import PackEvents
from remit.reporting.store import Stores
from remit_schemas import subjects
from remit_schemas.analytics import export_subject
from remit_schemas.dashboard import RunList, RunListQuery, RunViewQuery, Summary, SummaryQuery, slice_of
from remit_schemas.messages import ChunkDecided, PacksProved, ReportingInput, ValidReevaluation
from remit_schemas.queries import CancelQuery, PurgeQuery, Query, SqlQuery
from remit_schemas.runs import ENDED

log = structlog.get_logger()

_INPUTS: msgspec.json.Decoder[ReportingInput] = msgspec.json.Decoder(ReportingInput)
_QUERIES: msgspec.json.Decoder[Query] = msgspec.json.Decoder(Query)
_WITHOUT_DATABASE = {RunListQuery: RunList(slice_of([], 1), []), SummaryQuery: Summary(), RunViewQuery: None}
_CATCH_UP_SECONDS = 2
_QUERY_THREADS = 16
_SQL_THREADS_PER_TENANT = 2
# The pause is a multiple of the work before it, so that a busy writer loses little to publishing.
_PAUSE_PER_SECOND_OF_WORK = 20
_SHORTEST_PAUSE, _LONGEST_PAUSE = 1, 3
_PAUSE_AFTER_ERROR = 10


async def serve(nats_url: str) -> None:
    worker, stores = Worker("reporting", nats_url), Stores()
    reporter, downloads = _Reporter(worker, stores), Downloads(stores)
    for lane in ("preview", "preview-large", "reconciliation", "reevaluation", "load"):
        worker.consume(lane, reporter.record)
    worker.answer(subjects.query("*"), reporter.answer)
    worker.answer(export_subject("*"), downloads.answer)
    pack_events = PackEvents(stores, worker.serves)
    worker.answer(subjects.packs_changed("*"), pack_events.answer)
    worker.in_background(pack_events.keep_up)
    worker.in_background(reporter.catch_up)
    worker.in_background(downloads.drop_abandoned)
    worker.in_background(partial(keep_ending_loads, stores))
    worker.in_background(partial(_publish_all, worker, stores))
    try:
        await worker.run()
        for store in stores.opened().values():
            store.gather_scenarios()
            publish(store)
    finally:
        stores.close()


class _Reporter:
    def __init__(self, worker: Worker, stores: Stores) -> None:
        self._worker, self._stores = worker, stores
        self._fan_outs: dict[tuple[str, str], FanOut] = {}
        # Queries have threads of their own, so that they cannot stall a writer.
        self._query_pool = ThreadPoolExecutor(_QUERY_THREADS)
        self._sql_pools: defaultdict[str, Executor] = defaultdict(
            lambda: ThreadPoolExecutor(_SQL_THREADS_PER_TENANT)
        )
        # The event loop keeps only weak references to its tasks.
        self._tasks: set[asyncio.Task[None]] = set()
        # Tenants that may have scenarios to gather, or a re-evaluation to start or stop.
        self._pending_tenants: set[str] = set()

    async def record(self, delivery: Delivery) -> None:
        message = await asyncio.to_thread(decode_message, await delivery.body(), delivery.run.tenant, _INPUTS)
        run = message.run
        fan_out = self._fan_outs.get((run.tenant, run.id))
        if isinstance(message, ChunkDecided) and fan_out and fan_out.take(message):
            return
        status = await asyncio.to_thread(lambda: self._stores.of(run.tenant).record(message))
        if isinstance(message, ValidReevaluation):
            self._start_fan_out(delivery.bus, run.tenant, run.id)
        elif fan_out := self._fan_outs.get((run.tenant, run.id)):
            if isinstance(message, ChunkDecided | PacksProved):
                fan_out.mark_answered(message)
            if status in ENDED:
                fan_out.stop()
        if status in ENDED:
            self._pending_tenants.add(run.tenant)
            await delivery.bus.client.publish(subjects.ended(run.tenant, run.id), status.encode())
        log.info("handled", message=type(message).__name__, status=status)

    async def answer(self, bus: Bus, request: Msg) -> None:
        """Returns at once, so that a slow query does not delay the others."""
        self._spawn(self._reply(bus, request, _QUERIES.decode(request.data)))

    async def _reply(self, bus: Bus, request: Msg, query: Query) -> None:
        tenant = subjects.tenant_of(request.subject)
        pool = self._sql_pools[tenant] if isinstance(query, SqlQuery) else self._query_pool
        try:
            found = await asyncio.get_running_loop().run_in_executor(pool, self._answer, tenant, query)
            body, headers = await bus.offload(tenant, found)
        except Exception as error:
            is_known = isinstance(error, UnavailableError)
            log.warning("no answer", tenant=tenant, error=repr(error), exc_info=not is_known)
            reason = str(error) if is_known else "reporting could not answer; its log has the details"
            body, headers = reason.encode(), {subjects.REASON_HEADER: "unavailable"}
        if isinstance(query, CancelQuery | PurgeQuery):
            self._pending_tenants.add(tenant)
        await bus.client.publish(request.reply, body, headers=headers or None)

    def _answer(self, tenant: str, query: Query) -> bytes:
        # Viewing an empty dashboard must not create a database: commands would pick its tenant by default.
        if type(query) in _WITHOUT_DATABASE and not settings.database_path(tenant).exists():
            return msgspec.json.encode(_WITHOUT_DATABASE[type(query)])
        store = self._stores.of(tenant)
        found = store.answer(query)
        if isinstance(query, PurgeQuery):
            publish(store)
        return msgspec.json.encode(found)

    async def catch_up(self, bus: Bus) -> None:
        """Gathers scenarios and resumes re-evaluations. It starts with every tenant, in case of a crash."""
        self._pending_tenants.update(filter(self._worker.serves, settings.stored_tenants()))
        while True:
            tenants, self._pending_tenants = self._pending_tenants, set()
            for tenant in tenants:
                try:
                    await self._catch_up_tenant(bus, tenant)
                except Exception:  # one tenant's error must not stop the others
                    log.exception("catching up failed", tenant=tenant)
                    self._pending_tenants.add(tenant)
            await asyncio.sleep(_CATCH_UP_SECONDS)

    async def _catch_up_tenant(self, bus: Bus, tenant: str) -> None:
        def gather_and_list_runs() -> dict[str, int]:
            store = self._stores.of(tenant)
            store.gather_scenarios()
            with store.reading() as db:
                return under_way(db)

        # Listed first, so that a fan-out which starts during the read is not taken for one that has ended.
        started = {run_id: fan_out for (owner, run_id), fan_out in self._fan_outs.items() if owner == tenant}
        running = await asyncio.to_thread(gather_and_list_runs)
        for run_id in started.keys() - running.keys():
            started[run_id].stop()
        for run_id in running:
            self._start_fan_out(bus, tenant, run_id)

    def _start_fan_out(self, bus: Bus, tenant: str, run_id: str) -> None:
        async def run(fan_out: FanOut) -> None:
            try:
                await fan_out.run()
            except Exception:
                log.exception("fan-out failed", run_id=run_id)
                self._pending_tenants.add(tenant)
            finally:
                del self._fan_outs[tenant, run_id]

        if (tenant, run_id) not in self._fan_outs:
            self._fan_outs[tenant, run_id] = fan_out = FanOut(bus, self._stores.of(tenant), run_id)
            self._spawn(run(fan_out))

    def _spawn(self, work: Coroutine[None, None, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)


async def _publish_all(worker: Worker, stores: Stores, _: Bus) -> None:
    """Keeps each live catalog up to date in a task of its own, so that a large load delays no other."""
    # What a crash left unpublished must not wait for the tenant's next job.
    tenants = set(filter(worker.serves, settings.stored_tenants()))
    started: set[str] = set()
    # Publishing takes few threads, because the writer uses the same pool.
    threads = asyncio.Semaphore(2)
    async with asyncio.TaskGroup() as group:
        while True:
            for tenant in (tenants | stores.opened().keys()) - started:
                started.add(tenant)
                group.create_task(_keep_publishing(stores, tenant, threads))
            await asyncio.sleep(_SHORTEST_PAUSE / 4)


async def _keep_publishing(stores: Stores, tenant: str, threads: asyncio.Semaphore) -> None:
    published = None

    def update_if_stale() -> None:
        nonlocal published
        store = stores.of(tenant)
        if (now := freshness(store)) != published:
            update_catalog(store)
            published = now

    while True:
        try:
            async with threads:
                start = time.monotonic()
                await asyncio.to_thread(update_if_stale)
        except Exception:
            # The results are safe in the private database, so the pipeline goes on.
            log.exception("publishing for analysts failed", tenant=tenant)
            await asyncio.sleep(_PAUSE_AFTER_ERROR)
        else:
            pause = (time.monotonic() - start) * _PAUSE_PER_SECOND_OF_WORK
            await asyncio.sleep(min(max(pause, _SHORTEST_PAUSE), _LONGEST_PAUSE))
