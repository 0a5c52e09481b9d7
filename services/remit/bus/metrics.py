"""What each worker process counts, and how a scrape collects the counts over the broker.

Workers have no HTTP port, and prometheus_client's multiprocess mode needs a shared disk. So they reply
with a `ReplicaCounts`, which the web process hands to prometheus_client.
"""

from collections import Counter
from contextlib import suppress

import msgspec

from remit.bus.connection import Bus
from remit.bus.consumers import list_consumers
from remit.bus.topology import worker_and_lane
from remit_schemas import subjects
from remit_schemas.operations import ReplicaCounts

DURATION_BUCKETS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, float("inf"))
# The number of replicas is unknown, so a scrape ends once no reply has come for this long.
_QUIET_SECONDS = 0.5


async def gather_counts(bus: Bus) -> list[ReplicaCounts]:
    replies, replicas = await bus.client.subscribe(bus.client.new_inbox()), []
    try:
        await bus.client.publish(subjects.METRICS, reply=replies.subject)
        with suppress(TimeoutError):
            # An empty reply is the broker's notice that nobody subscribes.
            while reply := (await replies.next_msg(_QUIET_SECONDS)).data:
                replicas.append(msgspec.json.decode(reply, type=ReplicaCounts))
    finally:
        await replies.unsubscribe()
    return replicas


async def queue_depths(bus: Bus) -> Counter[tuple[str, str, str]]:
    """Messages by worker, lane and state. Per-tenant consumers are summed, so that no tenant is named."""
    depths: Counter[tuple[str, str, str]] = Counter()
    for stream in (subjects.JOBS_STREAM, subjects.WORK_STREAM):
        for consumer in await list_consumers(bus, stream):
            if stage := worker_and_lane(consumer.name):
                depths[*stage, "waiting"] += consumer.num_pending or 0
                depths[*stage, "in_hand"] += consumer.num_ack_pending or 0
    return depths
