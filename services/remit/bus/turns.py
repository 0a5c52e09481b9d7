"""Sharing a lane between tenants, whose messages are in one queue.

A worker handles one message of a tenant at a time, and usually fetches the next only when that is done, which
leaves the rest to its replicas. But once another tenant has a message in the queue, it reads ahead to that
one and handles it alongside. What it passes on the way waits here for a moment, or goes back to the broker.
"""

import asyncio
import random
import time
from collections import Counter
from collections.abc import Coroutine
from contextlib import suppress
from dataclasses import replace
from weakref import WeakValueDictionary

import structlog

from remit.bus.connection import BROKER_ERRORS
from remit.bus.delivery import Delivery, Handler, deliver, give_back
from remit_schemas import limits, subjects
from remit_schemas.operations import LaneCounts

log = structlog.get_logger()

_LOOK_SECONDS = 0.1
# What goes back returns spread over this time for each message of its tenant. That is sooner than a worker
# can handle them all, and leaves time to pass them all.
_RETURN_SECONDS_EACH = 0.01


class Turns:
    """One lane of one worker process."""

    def __init__(self, handle: Handler, counts: LaneCounts, tenants_at_once: int) -> None:
        self._handle, self._counts, self._tenants_at_once = handle, counts, tenants_at_once
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        # For each tenant, the messages that have its turn or wait for it.
        self._in_hand: Counter[str] = Counter()
        # The messages of each tenant in the broker's queue at the last look, and who was left waiting.
        self._stored: dict[str, int] = {}
        self._unserved: set[str] = set()
        self._looked_at = 0.0
        self._turn_ended = asyncio.Event()
        self._tasks: set[asyncio.Task[None]] = set()
        self._is_stopping = False
        # A lane that stops fetches nothing more. This lets its subscriber end.
        self.closed = asyncio.Event()

    async def take(self, delivery: Delivery) -> None:
        """Starts on the message, and returns once the next may be fetched."""
        if not delivery.queue.holds(delivery.message.subject):
            # After a power cut, it can have the number of a lost message that this queue still waits for.
            # An acknowledgement would delete it, so it stays until its own worker has handled it.
            with suppress(*BROKER_ERRORS):
                await delivery.message.nak(delay=limits.ACK_WAIT_SECONDS)
            return
        tenant = delivery.run.tenant
        self._unserved.discard(tenant)
        if self._is_stopping or self._in_hand[tenant] >= limits.MESSAGES_IN_HAND:
            await self._give_back(delivery)
        else:
            self._in_hand[tenant] += 1
            self._start(self._in_turn(delivery))
        self._turn_ended.clear()
        must_look = bool(delivery.message.metadata.num_pending)
        while self._in_hand and not self._is_stopping:
            has_room = len(self._in_hand) < self._tenants_at_once
            if has_room and must_look and time.monotonic() - self._looked_at >= _LOOK_SECONDS:
                await self._look(delivery)
            if has_room and (self._unserved or self._turn_ended.is_set()):
                return
            if not has_room:
                self._turn_ended.clear()
            with suppress(TimeoutError):
                async with asyncio.timeout(_LOOK_SECONDS):
                    await self._turn_ended.wait()
            must_look = not self._turn_ended.is_set()
        if self._is_stopping:
            await self.closed.wait()

    async def finish(self) -> None:
        """Waits for the messages that have had their turn. The others go back."""
        self._is_stopping = True
        while self._tasks:
            await asyncio.wait(self._tasks)

    async def _look(self, delivery: Delivery) -> None:
        queue, self._looked_at = delivery.queue, time.monotonic()
        if queue.tenant != "*":
            return
        served = set(self._in_hand)
        with suppress(*BROKER_ERRORS):
            stored = await delivery.bus.stored_subjects(queue.stream, queue.subject)
            self._stored = {subjects.tenant_of(subject): count for subject, count in stored.items()}
            self._unserved = self._stored.keys() - served

    async def _in_turn(self, delivery: Delivery) -> None:
        tenant = delivery.run.tenant
        turn = self._turns.setdefault(tenant, asyncio.Lock())
        try:
            # No heartbeat is sent for a message that waits, and a replica may be free for it.
            async with asyncio.timeout(limits.ACK_WAIT_SECONDS / 4):
                await turn.acquire()
        except TimeoutError:
            self._in_hand -= Counter([tenant])
            await self._give_back(delivery)
            return
        has_turn = True

        def end_turn() -> None:
            nonlocal has_turn
            if has_turn:
                has_turn = False
                turn.release()
                self._in_hand -= Counter([tenant])
                self._turn_ended.set()

        try:
            if self._is_stopping:
                await give_back(delivery, 0)
            else:
                await deliver(replace(delivery, end_turn=end_turn), self._handle, self._counts)
        finally:
            end_turn()

    async def _give_back(self, delivery: Delivery) -> None:
        spread = self._stored.get(delivery.run.tenant, 0) * _RETURN_SECONDS_EACH
        await give_back(delivery, _LOOK_SECONDS + random.uniform(0, spread))  # no secret

    def _start(self, work: Coroutine[None, None, None]) -> None:
        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._on_done)

    def _on_done(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            log.error("a delivery failed, and the broker will repeat it", exc_info=error)
