"""Creating and maintaining a worker's durable consumers."""

from contextlib import suppress

import nats.errors
from nats.js import api
from nats.js.errors import APIError

from remit.bus.connection import Bus
from remit.bus.topology import Queue, worker_and_lane
from remit.errors import UnavailableError
from remit_schemas import limits, subjects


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


async def delete_acknowledged(bus: Bus, queue: Queue) -> None:
    """Deletes messages that are acknowledged but still stored. Raises `NotFoundError` without a consumer.

    A killed nats-server 2.9 can remember an acknowledgement and forget the removal. Such a message is
    never delivered again, and would count against its tenant's share of the queue for ever.
    """
    consumer = await bus.js.consumer_info(queue.stream, queue.name)
    if consumer.num_pending or consumer.num_ack_pending or not consumer.ack_floor:
        return
    if not (stored_subjects := (await bus.js.stream_info(queue.stream, queue.subject)).state.subjects):
        return
    async for message in bus.stored_messages(queue.stream):
        if not message.seq or message.seq > consumer.ack_floor.stream_seq:
            return
        if message.subject in stored_subjects:
            with suppress(APIError):  # Another replica has deleted it.
                await bus.js.delete_msg(queue.stream, message.seq)
            await bus.delete_payload(subjects.tenant_of(message.subject), message.headers or {})


async def _remove_overlapping(bus: Bus, queue: Queue) -> None:
    """A work queue forbids consumers whose subjects overlap. Deleting one loses none of its messages."""
    for other in await bus.js.consumers_info(queue.stream):
        if other.name == queue.name or worker_and_lane(other.name) != (queue.worker, queue.lane):
            continue
        if "*" not in (queue.tenant, subjects.tenant_of(other.config.filter_subject or "")):
            continue
        try:
            await bus.client.request(subjects.puller(other.name), timeout=5)
        except nats.errors.NoRespondersError:
            await bus.js.delete_consumer(queue.stream, other.name)
        else:
            raise UnavailableError(
                "another reporting process serves some of these tenants; stop it first, "
                "and give each process its own tenants with `--tenant`"
            )
