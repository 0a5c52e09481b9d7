"""Creating and maintaining a worker's durable consumers."""

import asyncio
from contextlib import suppress
from functools import partial

import nats.errors
from nats.js import api
from nats.js.errors import APIError, NotFoundError

from remit.bus.connection import Bus
from remit.bus.outages import with_retries
from remit.bus.topology import MESSAGE_ID_HEADER, Queue, sent_key, worker_and_lane
from remit.errors import UnavailableError
from remit_schemas import limits, subjects

_STANDSTILL_SECONDS = 1


async def list_consumers(bus: Bus, stream: str) -> list[api.ConsumerInfo]:
    """The broker gives them in pages of 256, and a reporting process has five for each tenant it names."""
    found: dict[str, api.ConsumerInfo] = {}
    offset = 0
    # A cluster leaves out a consumer that does not answer, so a short page may not be the last.
    while page := await bus.js.consumers_info(stream, offset):
        found |= {consumer.name: consumer for consumer in page}
        offset += len(page)
    return list(found.values())


async def ensure_consumer(bus: Bus, queue: Queue) -> None:
    """Creates or updates the consumer. A FastStream subscriber would keep an existing one's old settings.

    Raises `UnavailableError` if a running process reads the same messages through another consumer.
    """
    if queue.worker == "reporting":
        await _remove_overlapping(bus, queue)
    # With `max_deliver`, a message would stay in the stream unnoticed after its last try. See `delivery`.
    await bus.js.add_consumer(
        queue.stream,
        durable_name=queue.name,
        filter_subject=queue.subject,
        ack_policy=api.AckPolicy.EXPLICIT,
        ack_wait=limits.ACK_WAIT_SECONDS,
        max_ack_pending=-1,  # or the messages that one tenant has waiting for a retry could stop the lane
    )


async def queues_to_check(bus: Bus, queues: list[Queue]) -> list[Queue]:
    """Leaves out a named tenant's queue while it is empty, as nothing can be stuck in it."""
    if all(queue.tenant == "*" for queue in queues):
        return queues
    stored = await bus.stored_subjects(subjects.WORK_STREAM)
    return [queue for queue in queues if queue.tenant == "*" or queue.subject in stored]


async def redeliver_skipped(bus: Bus, queue: Queue) -> None:
    """Has stored messages that the consumer is past delivered again. Raises `NotFoundError` without one.

    A killed broker can remember an acknowledgement and forget the removal. After a power cut or a full
    disk, it can also forget its last messages and give their numbers to new ones, which the consumer then
    takes for acknowledged. The two look alike, so no such message is just deleted.
    """
    consumer = await bus.js.consumer_info(queue.stream, queue.name)
    if not (delivered := consumer.delivered):
        return
    if not (stream := (await bus.js.stream_info(queue.stream, queue.subject)).state).subjects:
        return
    if delivered.stream_seq > stream.last_seq:
        await _renew(bus, queue)
        return
    passed = delivered.stream_seq
    if consumer.num_ack_pending:  # It may wait for ever, for a message that was forgotten.
        passed = consumer.ack_floor.stream_seq if consumer.ack_floor else 0
        oldest = await anext(bus.stored_messages(queue.stream, subject=queue.subject), None)
        if not (oldest and oldest.seq and oldest.seq <= passed):
            return
    # `num_pending` would not do, as nats-server 2.9 counts such messages in it.
    await asyncio.sleep(_STANDSTILL_SECONDS)
    now = (await bus.js.consumer_info(queue.stream, queue.name)).delivered
    if not now or now.consumer_seq != delivered.consumer_seq:
        return
    async for message in bus.stored_messages(queue.stream):
        if not message.seq or message.seq > passed:
            return
        if message.subject not in stream.subjects:
            continue
        headers = dict(message.headers or {})
        first_id = headers.get(MESSAGE_ID_HEADER, "")
        if queue.worker == "ingest":
            if not (key := sent_key(headers)):
                await _renew(bus, queue)  # A job without a key is known by its place in the stream.
                return
            headers[subjects.SUBMISSION_KEY_HEADER] = key
        # It moves to the end, since a new consumer of nats-server 2.9 could skip it too.
        headers[MESSAGE_ID_HEADER] = f"{first_id}.{message.seq}.{message.time}"
        await bus.js.publish(message.subject, message.data or b"", headers=headers)
        with suppress(APIError):  # Another replica has deleted it.
            await bus.js.delete_msg(queue.stream, message.seq)


async def _renew(bus: Bus, queue: Queue) -> None:
    with suppress(NotFoundError):  # Another replica was quicker.
        await bus.js.delete_consumer(queue.stream, queue.name)
    await with_retries(partial(ensure_consumer, bus, queue))


async def _remove_overlapping(bus: Bus, queue: Queue) -> None:
    """A work queue forbids consumers whose subjects overlap. Deleting one loses none of its messages."""
    names = await _overlapping(bus, queue)
    for name in names:
        with suppress(nats.errors.NoRespondersError):
            await bus.client.request(subjects.puller(name), timeout=5)
            raise UnavailableError(
                "another reporting process serves some of these tenants; stop it first, "
                "and give each process its own tenants with `--tenant`"
            )
    for name in names:
        with suppress(NotFoundError):  # A process for other tenants is starting too.
            await bus.js.delete_consumer(queue.stream, name)


async def _overlapping(bus: Bus, queue: Queue) -> list[str]:
    if queue.tenant != "*":  # Listing them all for each tenant would take quadratic time.
        try:
            return [(await bus.js.consumer_info(queue.stream, Queue(queue.worker, queue.lane).name)).name]
        except NotFoundError:
            return []
    return [
        other.name
        for other in await list_consumers(bus, queue.stream)
        if other.name != queue.name and worker_and_lane(other.name) == (queue.worker, queue.lane)
    ]
