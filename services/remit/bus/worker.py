"""A FastStream process around a stage."""

import asyncio
import os
import signal
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from contextlib import AsyncExitStack, suppress
from functools import partial
from typing import Any, TypeVar

import msgspec
import structlog
from faststream import AckPolicy
from faststream.nats import JStream, NatsBroker, NatsMessage, PullSub
from faststream.security import BaseSecurity
from nats.aio.msg import Msg
from nats.js.errors import NotFoundError

from remit import settings
from remit.bus.connection import BROKER_ERRORS, Bus, lasting_connection_options
from remit.bus.consumers import ensure_consumer, sweep
from remit.bus.delivery import Delivery, Handler, UnusableMessageError, deliver
from remit.bus.intake import open_intake
from remit.bus.metrics import lane_counts, replica_counts
from remit.bus.outages import patiently
from remit.bus.topology import Lane, Queue, bound_jobs, ensure_streams
from remit.errors import UnavailableError
from remit_schemas import subjects
from remit_schemas.messages import RunMessage
from remit_schemas.subjects import WorkerName

log = structlog.get_logger()
Message = TypeVar("Message", bound=RunMessage)

_WATCH_SECONDS = 5
# Less than the 20 s for which `remit up` waits. What is unfinished then is delivered again.
_DRAIN_SECONDS = 15


class Worker:
    """Register handlers with `consume` and `answer`, then `run`."""

    def __init__(self, name: WorkerName, nats_url: str) -> None:
        self.name = name
        self._nats_url = nats_url
        self._tenants = (settings.reporting_tenants() if name == "reporting" else []) or ["*"]
        self._counts = replica_counts(name)
        self._queues: list[Queue] = []
        self._background: list[Callable[[Bus], Coroutine[None, None, None]]] = []
        self._stopping = asyncio.Event()
        options = lasting_connection_options()
        tls = options.pop("tls")
        self._broker = NatsBroker(
            nats_url.split(","),
            name=f"remit-{name}",
            serializer=None,
            apply_types=False,
            logger=None,
            error_cb=self._on_error,
            closed_cb=self._on_closed,
            graceful_timeout=_DRAIN_SECONDS,
            security=BaseSecurity(tls) if tls else None,
            **options,
        )
        self._bus: Bus
        self.answer(subjects.ping(name), self._answer_ping)
        self._listen(subjects.METRICS, self._answer_scrape, group="")

    def serves(self, tenant: str) -> bool:
        return self._tenants == ["*"] or tenant in self._tenants

    def consume(self, lane: Lane, handle: Handler) -> None:
        for tenant in self._tenants:
            self._pull(Queue(self.name, lane, tenant), handle)

    def _pull(self, queue: Queue, handle: Handler) -> None:
        self._queues.append(queue)
        counts = self._counts.lanes.setdefault(queue.lane, lane_counts())

        async def on_message(message: Msg) -> None:
            await deliver(self._bus, queue, message, handle, counts)

        if self.name == "reporting":
            self.answer(subjects.puller(queue.name), lambda _, message: message.respond(b""))
        self._broker.subscriber(
            queue.subject,
            stream=JStream(queue.stream, declare=False),  # declaring would reset a live stream's settings
            durable=queue.name,
            pull_sub=PullSub(1, timeout=2),  # how long a request that died with a node is waited for
            ack_policy=AckPolicy.MANUAL,  # the default drops a message whose handler raises
            no_reply=True,
            decoder=_raw_message,
        )(on_message)

    def answer(self, subject: str, respond: Callable[[Bus, Msg], Awaitable[None]]) -> None:
        """One replica answers. A `*` in the tenant's place stands for the tenants that this one serves."""
        tokens = subject.split(".")
        for tenant in self._tenants if tokens[2:3] == ["*"] else tokens[2:3]:
            self._listen(".".join([*tokens[:2], tenant, *tokens[3:]]), respond, group=self.name)

    def _listen(self, subject: str, respond: Callable[[Bus, Msg], Awaitable[None]], group: str) -> None:
        async def on_request(message: Msg) -> None:
            try:
                await respond(self._bus, message)
            except Exception:
                log.exception("request failed", subject=message.subject)

        self._broker.subscriber(subject, queue=group, no_reply=True, decoder=_raw_message, max_workers=8)(
            on_request
        )

    def in_background(self, task: Callable[[Bus], Coroutine[None, None, None]]) -> None:
        """Runs from when the worker is ready until it stops. If it fails, so does the process."""
        self._background.append(task)

    async def run(self) -> None:
        """Until SIGTERM or SIGINT. Messages in hand are finished first."""
        self._bus = Bus(await self._broker.connect())
        await self._provide()
        for signal_number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(signal_number, self._stopping.set)
        async with AsyncExitStack() as stack:
            if self.name == "ingest":
                await stack.enter_async_context(open_intake(self._bus, self._nats_url))
            await self._broker.start()
            log.info("ready")
            async with asyncio.TaskGroup() as group:
                chores = [self._watch_consumers(), *(task(self._bus) for task in self._background)]
                tasks = {group.create_task(chore) for chore in chores}
                await self._stopping.wait()
                log.info("draining")
                await _cancel(tasks)
        await self._drain()
        log.info("stopped")

    async def _provide(self) -> None:
        try:
            await ensure_streams(self._bus.js)
            if self.name == "ingest" and not await patiently(partial(bound_jobs, self._bus.js)):
                log.warning("the broker's bounds stay as they are until a start with fewer jobs waiting")
            for queue in self._queues:
                await patiently(partial(ensure_consumer, self._bus, queue))
        except BROKER_ERRORS as error:
            raise UnavailableError(
                f"the streams cannot be set up ({error}); check that the broker has JetStream, room for "
                "REMIT_QUEUE_BYTES, and as many nodes as REMIT_NATS_REPLICAS"
            ) from None

    async def _drain(self) -> None:
        if not self._bus.client.is_connected:
            return  # nothing in hand can be finished
        with suppress(*BROKER_ERRORS):
            async with asyncio.timeout(_DRAIN_SECONDS + 1):
                # Together: FastStream stops one after another, and the rest would go on taking messages.
                await asyncio.gather(*(subscriber.stop() for subscriber in self._broker.subscribers))
                await self._bus.client.drain()

    async def _answer_ping(self, _: Bus, message: Msg) -> None:
        for queue in self._queues:
            await self._bus.js.consumer_info(queue.stream, queue.name)
        await message.respond(b"ready")

    async def _answer_scrape(self, _: Bus, message: Msg) -> None:
        await message.respond(msgspec.json.encode(self._counts))

    async def _watch_consumers(self) -> None:
        """A subscriber whose consumer is gone goes quiet for ever. A new process makes it again."""
        was_missing = False
        while True:
            await asyncio.sleep(_WATCH_SECONDS)
            try:
                for queue in self._queues:
                    await sweep(self._bus, queue)
                was_missing = False
            except NotFoundError:
                if was_missing:  # A node that has just started may say so once.
                    _abort("a consumer was deleted")
                was_missing = True
            except BROKER_ERRORS:
                continue  # the client is reconnecting

    async def _on_error(self, error: Exception) -> None:
        log.warning("broker connection", error=repr(error))

    async def _on_closed(self) -> None:
        if not self._stopping.is_set():
            _abort("the broker closed the connection")


async def _cancel(tasks: set[asyncio.Task[None]]) -> None:
    """Again and again: in Python 3.11, a request whose answer has just come swallows a cancellation."""
    while tasks:
        for task in tasks:
            task.cancel()
        _, tasks = await asyncio.wait(tasks, timeout=1)


def _abort(reason: str) -> None:
    # On a closed connection the pull loop never yields, so an orderly stop would never run.
    log.error("exiting", reason=reason)
    os._exit(1)


async def _raw_message(message: NatsMessage) -> Any:
    return message.raw_message


async def decoded(delivery: Delivery, decoder: msgspec.json.Decoder[Message]) -> Message:
    try:
        message = decoder.decode(await delivery.body())
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise UnusableMessageError(f"the message cannot be decoded: {error}") from None
    if message.run.tenant != delivery.run.tenant:
        raise UnusableMessageError("its body names another tenant than its subject", ends_run=False)
    return message


def relay(takes: type[Message], stage: Callable[[Message], Iterable[RunMessage]]) -> Handler:
    """A handler that sends on whatever a stage gives. The stage runs off the loop, which heartbeats need."""
    decoder = msgspec.json.Decoder(takes)

    async def handle(delivery: Delivery) -> None:
        message = await decoded(delivery, decoder)
        results = await asyncio.to_thread(lambda: list(stage(message)))
        for result in results:
            await delivery.bus.send(result)
        log.info("handled", message=type(message).__name__, sent=len(results))

    return handle
