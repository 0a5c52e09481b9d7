"""Delivering a message to a handler: ack after the effect, retry with a growing delay, then dead-letter.

FastStream's own ack policies either drop a message whose handler raises, or retry it at once and for ever.
"""

import asyncio
import bisect
import math
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

import structlog
from nats.aio.msg import Msg
from nats.js.errors import KeyNotFoundError
from nats.js.kv import KeyValue

from remit.bus.connection import BROKER_ERRORS, Bus, PayloadDeletedError
from remit.bus.metrics import DURATION_BUCKETS
from remit.bus.outages import as_full_disk, is_outage, with_retries
from remit.bus.topology import MESSAGE_ID_HEADER, Queue, is_id_of, sent_key
from remit.errors import InputError, UnavailableError
from remit.text import printable, shorten
from remit_schemas import limits, subjects
from remit_schemas.messages import RunEnded, RunQueued
from remit_schemas.operations import LaneCounts
from remit_schemas.runs import Run, run_id_for

log = structlog.get_logger()

_KEPT_HEADERS = (subjects.OBJECT_HEADER, subjects.RUN_HEADER)


class UnusableMessageError(Exception):
    """No retry would help. Pass `ends_run=False` if the run that the message names must not fail with it."""

    def __init__(self, reason: str, *, ends_run: bool = True) -> None:
        super().__init__(reason)
        self.ends_run = ends_run


@dataclass(frozen=True)
class Delivery:
    bus: Bus
    queue: Queue
    message: Msg
    # A handler that only waits calls this, so that its tenant's next message need not wait too.
    end_turn: Callable[[], None] = field(default=lambda: None)

    @property
    def headers(self) -> dict[str, str]:
        return self.message.headers or {}

    @property
    def submission_key(self) -> str:
        """A job that was published without a key is identified by its position in the stream."""
        stored = self.message.metadata
        return sent_key(self.headers) or f"{stored.sequence.stream}@{stored.timestamp.isoformat()}"

    @cached_property
    def run(self) -> Run:
        """Comes from the subject and headers, so that a message with an unreadable body still has a run.

        Its `created_at` is the time at which the broker stored the message.
        """
        tenant = subjects.tenant_of(self.message.subject)
        run_id = self.headers.get(subjects.RUN_HEADER) if self.queue.worker != "ingest" else None
        run_id = run_id or run_id_for(tenant, self.submission_key)
        return Run(run_id, tenant, self.queue.kind, self.message.metadata.timestamp)

    async def body(self, limit: int | None = None) -> bytes:
        return await self.bus.load_body(self.run.tenant, self.message.data, self.headers, limit)


Handler = Callable[[Delivery], Awaitable[None]]


async def deliver(delivery: Delivery, handle: Handler, counts: LaneCounts) -> None:
    bus, message = delivery.bus, delivery.message
    with structlog.contextvars.bound_contextvars(run_id=delivery.run.id, tenant=delivery.run.tenant):
        heartbeat = asyncio.create_task(_send_heartbeats(message))
        try:
            attempt = await _begin_attempt(bus, message)
            try:
                await _try_once(delivery, attempt, handle, counts)
            except (UnavailableError, *BROKER_ERRORS) as error:
                # An outage is not the message's doing, so it costs no attempt, however long it lasts.
                log.warning("waiting", reason=str(error) or repr(error))
                counts.waits += 1
                await _undo_attempt(delivery, attempt)
                with suppress(*BROKER_ERRORS):
                    await message.nak(delay=min(message.metadata.num_delivered, limits.ACK_WAIT_SECONDS))
        finally:
            heartbeat.cancel()


async def give_back(delivery: Delivery, seconds: float) -> None:
    """Has the broker deliver the message again after that time. It costs no attempt."""
    message = delivery.message
    if message.metadata.num_delivered == 1:
        await _undo_attempt(delivery, 1)
    with suppress(*BROKER_ERRORS):
        await message.nak(delay=seconds)


async def _try_once(delivery: Delivery, attempt: int, handle: Handler, counts: LaneCounts) -> None:
    """Raises only for an outage of the broker or a database."""
    started = time.monotonic()
    try:
        if not subjects.TENANT.fullmatch(delivery.run.tenant):
            raise UnusableMessageError("its subject names no valid tenant", ends_run=False)
        if attempt > limits.DELIVERY_ATTEMPTS and delivery.queue.worker != "reporting":
            raise UnusableMessageError(f"the worker stopped without an answer {attempt - 1} times")
        await handle(delivery)
    except PayloadDeletedError:
        # A duplicate: a broker that is killed can forget an ack, or deliver to two replicas.
        await delivery.message.ack()
    except (UnusableMessageError, InputError) as error:
        counts.failures += 1
        ends_run = isinstance(error, InputError) or error.ends_run
        await _dead_letter(delivery, counts, str(error), ends_run=ends_run)
    except Exception as error:
        if isinstance(error, UnavailableError) or is_outage(error) or as_full_disk(error):
            raise
        log.exception("attempt failed", attempt=attempt)
        counts.failures += 1
        if attempt < limits.DELIVERY_ATTEMPTS:
            await delivery.message.nak(delay=0.25 * 2 ** (attempt - 1))
        else:
            await _dead_letter(delivery, counts, f"{type(error).__name__}: {error}", ends_run=True)
    else:
        seconds = time.monotonic() - started
        counts.durations[bisect.bisect_left(DURATION_BUCKETS, seconds)] += 1
        counts.seconds += seconds
        if subjects.OBJECT_HEADER in delivery.headers:
            await delivery.message.ack_sync(timeout=limits.ACK_WAIT_SECONDS)
            await delivery.bus.delete_payload(delivery.run.tenant, delivery.headers)
        else:
            await delivery.message.ack()


async def _dead_letter(delivery: Delivery, counts: LaneCounts, cause: str, *, ends_run: bool) -> None:
    message, headers, worker = delivery.message, delivery.headers, delivery.queue.worker
    reason = printable(shorten(f"{worker} gave up: {cause}", 1000))
    log.error("dead letter", reason=reason)
    kept = {name: headers[name] for name in _KEPT_HEADERS if name in headers}
    if worker == "ingest":  # A replayed job must get the same run.
        kept[subjects.SUBMISSION_KEY_HEADER] = delivery.submission_key
        kept[subjects.RUN_HEADER] = delivery.run.id
    elif MESSAGE_ID_HEADER in headers:
        kept[subjects.FIRST_ID_HEADER] = headers[MESSAGE_ID_HEADER]
    kept[MESSAGE_ID_HEADER] = _stored_id(message)
    kept[subjects.REASON_HEADER] = reason
    if subjects.TENANT.fullmatch(delivery.run.tenant):
        await delivery.bus.publish(subjects.dead(message.subject), message.data, kept)
    # If a `RunEnded` that fails led to another, they could go on for ever. A run needs no `RunQueued`.
    is_notice = worker == "reporting" and any(
        is_id_of(notice, headers.get(MESSAGE_ID_HEADER, "")) for notice in (RunEnded, RunQueued)
    )
    if ends_run and not is_notice and subjects.RUN_HEADER in kept:
        await delivery.bus.send(RunEnded(delivery.run, "failed", reason))
    await message.ack()
    counts.dead_letters += 1


async def _send_heartbeats(message: Msg) -> None:
    """Keeps the broker from redelivering a message that takes long to handle."""
    while True:
        await asyncio.sleep(limits.ACK_WAIT_SECONDS / 4)
        with suppress(*BROKER_ERRORS):
            await message.in_progress()


def _stored_id(message: Msg) -> str:
    """Identifies a stored message. It includes the time, as a restored stream reuses sequence numbers."""
    stored = message.metadata
    return f"{stored.stream}.{stored.sequence.stream}.{stored.timestamp.timestamp():.0f}"


async def _attempt_counts(bus: Bus) -> KeyValue:
    return await bus.bucket(subjects.ATTEMPTS_BUCKET, keep_days=1)


async def _begin_attempt(bus: Bus, message: Msg) -> int:
    """Returns this attempt's number. It is stored first, so that an attempt that crashes counts too.

    The broker's count of deliveries also rises with every restart, leader election and outage, which say
    nothing about the message. A first delivery, the usual case, costs no request here.
    """
    if message.metadata.num_delivered == 1:
        return 1
    try:
        counts = await _attempt_counts(bus)
        try:
            attempt = int((await counts.get(_stored_id(message))).value or 0) + 1
        except KeyNotFoundError:
            attempt = 2
        await counts.put(_stored_id(message), b"%d" % attempt)
    except BROKER_ERRORS:
        return 1  # A full broker cannot store the count, and only handling messages frees space.
    return attempt


async def _undo_attempt(delivery: Delivery, attempt: int) -> None:
    """Lowers the count again, waiting for the broker for as long as it takes."""

    async def lower_count() -> None:
        await (await _attempt_counts(delivery.bus)).put(_stored_id(delivery.message), b"%d" % (attempt - 1))

    while True:
        try:
            return await with_retries(lower_count, math.inf)
        except BROKER_ERRORS as error:
            # On a disk that fills again and again, counts that stay raised would add up to a dead letter.
            # Reporting gives up on no count, and must go on, because it empties the broker.
            if attempt == 1 or delivery.queue.worker == "reporting" or not as_full_disk(error):
                return None
        await asyncio.sleep(1)
