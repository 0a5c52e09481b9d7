"""What it costs that the broker syncs every write. It needs nats-server 2.10 or later first on PATH."""

import asyncio
from contextlib import chdir

from remit.runtime.examples import example_job
from tests.bench.figures import Figure, percentile, seconds
from tests.faults.brokers import can_sync
from tests.pack_owner import Owner, refund
from tests.stack import running_stack, submit

_PUBLISHES = 200


async def _publish(bus):
    bucket, clock = await bus.bucket("bench"), asyncio.get_running_loop().time
    start = clock()
    for _ in range(_PUBLISHES):
        await bucket.put("key", bytes(1000))
    return (clock() - start) / _PUBLISHES


def _preview(owner):
    assert submit(owner.client, example_job()).json()["status"] == "complete"


def measure(folder):
    assert can_sync(), __doc__
    with (
        chdir(folder),
        running_stack(folder / "always") as always,
        running_stack(folder / "periodic", {"REMIT_NATS_SYNC": "periodic"}) as periodic,
    ):
        owners = {stack: Owner(stack, "bench") for stack in (always, periodic)}
        for owner in owners.values():
            owner.activate(100)
            owner.load(map(refund, range(200_000)))
        for name, turns, timed in (
            ("one acknowledged write", 9, lambda stack, _: stack.on_bus(_publish)),
            ("small preview", 101, lambda stack, _: seconds(lambda: _preview(owners[stack]))),
            ("re-evaluating 200,000 calls", 5, lambda stack, n: seconds(lambda: owners[stack].reevaluate(n))),
        ):
            times = [[timed(stack, turn) for stack in owners] for turn in range(turns)]
            for stack, own in zip(owners, zip(*times, strict=True), strict=True):
                yield Figure(f"{name}, {stack.home.name}, p50", percentile(own, 0.5) * 1000, "ms")
