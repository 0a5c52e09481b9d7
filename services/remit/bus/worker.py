"""A FastStream process around a stage."""

import asyncio
import logging
import os
import signal
import socket
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import nullcontext
from functools import partial
from typing import Any

import msgspec
import structlog
from faststream import AckPolicy
from faststream.nats import JStream, NatsBroker, NatsMessage, PullSub
from faststream.security import BaseSecurity
from nats.aio.msg import Msg
from nats.js.errors import NotFoundError

from remit import exit_status, settings
from remit.bus.aside import share_threads
from remit.bus.connection import BROKER_ERRORS, Bus
from remit.bus.consumers import ensure_consumer, queues_to_check, redeliver_skipped
from remit.bus.delivery import Delivery, Handler
from remit.bus.intake import open_intake
from remit.bus.metrics import DURATION_BUCKETS
from remit.bus.outages import as_full_disk, with_retries
from remit.bus.room import answer_room
from remit.bus.service_options import service_options
from remit.bus.topology import Lane, Queue, apply_job_limits, ensure_streams
from remit.bus.turns import Turns
from remit.errors import UnavailableError
from remit_schemas import limits, subjects
from remit_schemas.operations import LaneCounts, ReplicaCounts
from remit_schemas.subjects import WorkerName

log = structlog.get_logger()
Responder = Callable[[Bus, Msg], Awaitable[None]]
BackgroundTask = Callable[[Bus], Coroutine[None, None, None]]

# A fetch that is lost with a node is repeated only after this timeout.
_FETCH_SECONDS = 2
# An idle lane of each named tenant repeats its fetch too, so many of them wait longer.
_IDLE_TENANTS_A_SECOND = 20
_CONSUMER_CHECK_SECONDS = 5
_CANCEL_AGAIN_SECONDS = 1
# Less than the 20 s for which `remit up` waits. What is unfinished by then is delivered again.
_DRAIN_SECONDS = 15


class Worker:
    """Register handlers with `consume` and `answer`, then `run`."""

    def __init__(self, name: WorkerName, nats_url: str) -> None:
        self.name = name
        self._nats_url = nats_url
        self._tenants = (settings.reporting_tenants() if name == "reporting" else []) or ["*"]
        self._counts = ReplicaCounts(name, f"{socket.gethostname()}-{os.getpid()}")
        self._queues: list[Queue] = []
        self._turns: list[Turns] = []
        self._tenants_at_once = (
            limits.REPORTED_TENANTS_AT_ONCE if name == "reporting" else limits.TENANTS_AT_ONCE
        )
        self._background: list[BackgroundTask] = [self._watch_consumers]
        self._stopping = asyncio.Event()
        options = service_options(name, nats_url)
        tls = options.pop("tls")
        # FastStream logs what a handler raises. At lower levels it logs every message too.
        errors_only = structlog.make_filtering_bound_logger(logging.ERROR)
        self._broker = NatsBroker(
            serializer=None,
            apply_types=False,
            logger=structlog.wrap_logger(None, wrapper_class=errors_only),
            closed_cb=self._on_closed,
            graceful_timeout=_DRAIN_SECONDS,
            security=BaseSecurity(tls) if tls else None,
            **options,
        )
        self._bus: Bus
        self._has_bus = False
        self.answer(subjects.ping(name), self._answer_ping)
        self._subscribe(subjects.METRICS, self._answer_scrape, queue_group="")
        if name == "reporting":
            self.answer(subjects.room("*"), lambda _, request: answer_room(request))
            self._subscribe(subjects.ANY_ROOM, lambda _, request: answer_room(request), queue_group=name)

    def serves(self, tenant: str) -> bool:
        return self._tenants == ["*"] or tenant in self._tenants

    def consume(self, lane: Lane, handle: Handler) -> None:
        for tenant in self._tenants:
            self._pull(Queue(self.name, lane, tenant), handle)

    def _pull(self, queue: Queue, handle: Handler) -> None:
        async def to_delivery(message: NatsMessage) -> Any:
            return Delivery(self._bus, queue, message.raw_message)

        counts = self._counts.lanes.setdefault(queue.lane, LaneCounts([0] * len(DURATION_BUCKETS)))
        self._turns.append(turns := Turns(handle, counts, self._tenants_at_once))

        @self._broker.subscriber(
            queue.subject,
            stream=JStream(queue.stream, declare=False),  # Declaring would reset a live stream's settings.
            durable=queue.name,
            pull_sub=PullSub(1, timeout=max(_FETCH_SECONDS, len(self._tenants) / _IDLE_TENANTS_A_SECOND)),
            ack_policy=AckPolicy.MANUAL,
            no_reply=True,
            decoder=to_delivery,
        )
        async def on_delivery(delivery: Delivery) -> None:
            await turns.take(delivery)

        self._queues.append(queue)
        if self.name == "reporting":  # Tells `ensure_consumer` in other processes that it is in use.
            self.answer(subjects.puller(queue.name), lambda _, message: message.respond(b""))

    def answer(self, subject: str, respond: Responder) -> None:
        """One replica answers each request. A `*` as the tenant means the tenants that this one serves."""
        tokens = subject.split(".")
        for tenant in self._tenants if tokens[2:3] == ["*"] else tokens[2:3]:
            self._subscribe(".".join([*tokens[:2], tenant, *tokens[3:]]), respond, queue_group=self.name)

    def _subscribe(self, subject: str, respond: Responder, queue_group: str) -> None:
        @self._broker.subscriber(
            subject, queue=queue_group, no_reply=True, decoder=_raw_message, max_workers=8
        )
        async def on_request(message: Msg) -> None:
            await respond(self._bus, message)

    def in_background(self, task: BackgroundTask) -> None:
        """The task runs from when the worker is ready until it stops. If it fails, so does the process."""
        self._background.append(task)

    async def connect(self) -> Bus:
        """For a worker that needs the bus before it runs."""
        if not self._has_bus:
            self._bus, self._has_bus = Bus(await self._broker.connect()), True
        return self._bus

    async def run(self) -> None:
        """Runs until SIGTERM or SIGINT, then finishes the messages in progress.

        `FastStream.run` would drain even a broker that is unreachable, and would ignore the signals for
        as long as its lifespan waits for a connection.
        """
        share_threads()
        await self.connect()
        await self._provision()
        for signal_number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(signal_number, self._stopping.set)
        async with open_intake(self._bus, self._nats_url) if self.name == "ingest" else nullcontext():
            await self._broker.start()
            log.info("ready")
            async with asyncio.TaskGroup() as group:
                tasks = {group.create_task(task(self._bus)) for task in self._background}
                await self._stopping.wait()
                log.info("draining")
                await _cancel(tasks)
        if self._bus.client.is_connected:  # Otherwise no message in progress could be finished.
            await self._drain()
        log.info("stopped")

    async def _provision(self) -> None:
        try:
            await ensure_streams(self._bus.js)
            if self.name == "ingest" and not await with_retries(partial(apply_job_limits, self._bus.js)):
                log.warning("the jobs stream keeps its old limits until a start with fewer jobs waiting")
            for queue in self._queues:
                await with_retries(partial(ensure_consumer, self._bus, queue))
        except BROKER_ERRORS as error:
            raise as_full_disk(error) or UnavailableError(
                f"the streams cannot be set up ({error}); check that the broker has JetStream, space for "
                "REMIT_QUEUE_BYTES, and as many nodes as REMIT_NATS_REPLICAS"
            ) from None

    async def _drain(self) -> None:
        try:
            async with asyncio.timeout(_DRAIN_SECONDS + 1):
                # Stopping the broker closes the connection, which the messages in progress still need.
                await asyncio.gather(*(turns.finish() for turns in self._turns))
                for turns in self._turns:
                    turns.closed.set()
                await self._broker.stop()
        except* BROKER_ERRORS as errors:
            log.warning("drain incomplete", error=repr(errors.exceptions[0]))

    async def _answer_ping(self, bus: Bus, message: Msg) -> None:
        for queue in self._queues:
            if queue.tenant == self._tenants[0]:  # Asking for hundreds would outlast the ping.
                await bus.js.consumer_info(queue.stream, queue.name)
        await message.respond(b"ready")

    async def _answer_scrape(self, _: Bus, message: Msg) -> None:
        await message.respond(msgspec.json.encode(self._counts))

    async def _watch_consumers(self, bus: Bus) -> None:
        """A subscriber whose consumer was deleted gets nothing for ever, so exit: a restart recreates it."""
        was_missing = False
        while True:
            await asyncio.sleep(_CONSUMER_CHECK_SECONDS)
            try:
                for queue in await queues_to_check(bus, self._queues):
                    await redeliver_skipped(bus, queue)
                was_missing = False
            except NotFoundError:
                if was_missing:  # A node that has just started can wrongly report this once.
                    _abort("a consumer was deleted")
                was_missing = True
            except BROKER_ERRORS:
                continue  # The client is reconnecting.

    async def _on_closed(self) -> None:
        if not self._stopping.is_set():
            _abort("the broker closed the connection")


async def _cancel(tasks: set[asyncio.Task[None]]) -> None:
    """Repeats, because in Python 3.11 a request whose reply has just arrived swallows a cancellation."""
    while tasks:
        for task in tasks:
            task.cancel()
        _, tasks = await asyncio.wait(tasks, timeout=_CANCEL_AGAIN_SECONDS)


def _abort(reason: str) -> None:
    # On a closed connection the pull loop never yields, so an orderly stop would never run.
    log.error("exiting", reason=reason)
    os._exit(exit_status.UNUSABLE)


async def _raw_message(message: NatsMessage) -> Any:
    return message.raw_message
