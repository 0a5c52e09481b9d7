"""The routes for monitoring, which need no key: health, readiness and metrics."""

import asyncio
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import accumulate
from typing import get_args

from litestar import Response, get
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString

from remit.bus.connection import BROKER_ERRORS, Bus
from remit.bus.metrics import DURATION_BUCKETS, gather_counts, queue_depths
from remit.bus.room import BROKER_DISK, check_room, is_local_broker_full
from remit.disk import full_disk
from remit.errors import UnavailableError
from remit.web.access import AnyRequest, bus_of
from remit_schemas import subjects
from remit_schemas.operations import ReplicaCounts
from remit_schemas.subjects import WorkerName

_WORKERS = get_args(WorkerName)
_BROKER_SECONDS = 3
_PROBE_SECONDS = 2
_COUNTERS = {
    "failures": "Attempts that failed because of an error in the message or the stage.",
    "waits": "Attempts postponed because the broker or a database could not be used.",
    "dead_letters": "Messages given up on.",
}


@get("/healthz")
async def health() -> dict[str, str]:
    """200 while the web process lives."""
    return {"status": "ok"}


@get("/readyz")
async def readiness(request: AnyRequest) -> dict[str, str]:
    """200 when the broker and a replica of every worker answer, and no disk is full; else 503, with why."""
    bus = bus_of(request)
    # First, as a full disk can be the reason why workers are missing.
    await check_room(bus.client, subjects.ANY_ROOM, 1)
    if is_local_broker_full():
        raise full_disk(BROKER_DISK)
    pings = (bus.client.request(subjects.ping(worker), b"", timeout=2) for worker in _WORKERS)
    replies = await asyncio.gather(*pings, return_exceptions=True)
    missing = [name for name, reply in zip(_WORKERS, replies, strict=True) if isinstance(reply, Exception)]
    if missing:
        raise UnavailableError(f"waiting for {', '.join(missing)}")
    # This route needs no key, so callers must not be able to make the broker write at will.
    if time.monotonic() >= request.app.state.get("writable_until", 0):
        with suppress(TimeoutError):
            await asyncio.wait_for(bus.check_writable(), _BROKER_SECONDS)
        request.app.state.writable_until = time.monotonic() + _PROBE_SECONDS
    return {"status": "ready"}


@get("/metrics", media_type="text/plain")
async def metrics(request: AnyRequest) -> Response[bytes]:
    """Prometheus metrics of the queues and of every worker process. They name no tenant."""
    families: list[Metric] = []
    with suppress(UnavailableError, *BROKER_ERRORS):  # Reported as `remit_broker_up` 0.
        bus = bus_of(request)
        async with asyncio.timeout(_BROKER_SECONDS):
            queues = await _queue_metrics(bus)
        families = [*queues, *_worker_metrics(await gather_counts(bus))]
    families.append(GaugeMetricFamily("remit_broker_up", "1 if the broker answered.", int(bool(families))))
    return Response(generate_latest(_Scrape(families)), headers={"Content-Type": CONTENT_TYPE_PLAIN_0_0_4})


class _Scrape(Collector):
    """`generate_latest` needs a collector, and a collector cannot await the broker itself."""

    def __init__(self, families: list[Metric]) -> None:
        self._families = families

    def collect(self) -> Iterable[Metric]:
        return self._families


async def _queue_metrics(bus: Bus) -> list[Metric]:
    depth = GaugeMetricFamily(
        "remit_queue_depth", "Messages that are waiting or being handled.", labels=["worker", "lane", "state"]
    )
    for labels, count in sorted((await queue_depths(bus)).items()):
        depth.add_metric(labels, count)
    messages = GaugeMetricFamily("remit_stream_messages", "Messages in a stream.", labels=["stream"])
    size = GaugeMetricFamily("remit_stream_bytes", "The size of the messages in a stream.", labels=["stream"])
    for stream in subjects.STREAM_SUBJECTS:
        state = (await bus.js.stream_info(stream)).state
        messages.add_metric([stream], state.messages)
        size.add_metric([stream], state.bytes)
    return [depth, messages, size]


def _worker_metrics(replicas: list[ReplicaCounts]) -> Iterator[Metric]:
    alive = GaugeMetricFamily("remit_worker_replicas", "Worker processes that answered.", labels=["worker"])
    for worker in _WORKERS:
        alive.add_metric([worker], sum(replica.worker == worker for replica in replicas))
    yield alive
    # One series for each replica. A sum would fall when one restarts, and `rate` would show a false spike.
    label_names = ["worker", "lane", "replica"]
    lanes = [([it.worker, lane, it.replica], counts) for it in replicas for lane, counts in it.lanes.items()]
    times = HistogramMetricFamily("remit_stage_seconds", "Time to handle one message.", labels=label_names)
    for labels, counts in lanes:
        buckets = zip(map(floatToGoString, DURATION_BUCKETS), accumulate(counts.durations), strict=True)
        times.add_metric(labels, list(buckets), counts.seconds)
    yield times
    for name, help_text in _COUNTERS.items():
        counter = CounterMetricFamily(f"remit_{name}", help_text, labels=label_names)
        for labels, counts in lanes:
            counter.add_metric(labels, getattr(counts, name))
        yield counter


ROUTES = [health, readiness, metrics]
