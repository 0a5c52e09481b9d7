"""Sending a re-evaluation's chunks out, and storing their answers many at a time.

The ledger is the only durable state. After a crash, the chunks that it lacks are sent again. That is why an
answer may be acknowledged while it still waits here.
"""

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import TypeVar

import structlog

from remit import machine, settings
from remit.bus.connection import BROKER_ERRORS, Bus
from remit.errors import UnavailableError
from remit.reporting.bulk import changes, chunks, reevaluation_tables
from remit.reporting.bulk.reevaluation_tables import PROOFS_INDEX, Plan
from remit.reporting.service.in_flight import InFlight
from remit.reporting.store import Store
from remit_schemas import limits, subjects
from remit_schemas.messages import ChunkDecided, PackedChunks, PacksProved, PacksToProve, RunEnded
from remit_schemas.runs import ENDED, RunStatus

log = structlog.get_logger()
Result = TypeVar("Result")

_POLL_SECONDS = 1
# A transaction costs as much as 20,000 changes, and the tenant's other writes wait for it.
_CHANGES_PER_WRITE = 100_000
# Progress shows only what is stored.
_SECONDS_BEFORE_WRITING = 1
# The largest read takes this much of the database's memory.
_READER_BYTES = 64 * limits.MIB


def with_cpu_seconds(work: Callable[[], Result]) -> tuple[Result, float]:
    start = time.thread_time()
    return work(), time.thread_time() - start


class FanOut:
    def __init__(self, bus: Bus, store: Store, run_id: str) -> None:
        self._bus, self._store, self._run_id = bus, store, run_id
        self._chunks = InFlight()
        self._answers: deque[ChunkDecided] = deque()
        self._written_at = time.monotonic()
        self._wake_ups: list[asyncio.Event] = []
        self._cpu_seconds = {"reading": 0.0, "storing": 0.0}
        self._is_stopped = False
        self._ended_as: RunStatus | None = None

    def take(self, answer: ChunkDecided) -> bool:
        """Returns whether this will store the answer, or else have its chunks decided again."""
        if not self._is_stopped:
            self._answers.append(answer)
            self.mark_answered(answer)
        return not self._is_stopped

    def mark_answered(self, answer: ChunkDecided | PacksProved) -> None:
        """Call it once the answer is committed."""
        indexes = answer.indexes if isinstance(answer, ChunkDecided) else [PROOFS_INDEX]
        self._chunks.mark_answered(indexes, time.monotonic())
        self._wake_up()

    def stop(self) -> None:
        self._is_stopped = True
        self._wake_up()

    async def run(self) -> None:
        outstanding = await asyncio.to_thread(self._outstanding)
        if outstanding is None:
            return
        plan, indexes = outstanding
        self._chunks.begin(indexes)
        readers = max(min(machine.cores() // 2, settings.database_memory() // _READER_BYTES), 1)
        async with asyncio.TaskGroup() as group:
            for _ in range(readers):
                group.create_task(self._repeat(self._store_some, plan, "store the changes"))
                group.create_task(self._repeat(partial(self._send_some, plan), plan, "read the stored calls"))
        spent = {f"{work}_cpu_seconds": round(seconds, 3) for work, seconds in self._cpu_seconds.items()}
        log.info("chunks done", run_id=self._run_id, **spent)
        if self._ended_as:
            with suppress(*BROKER_ERRORS):  # those who wait also ask from time to time
                subject = subjects.ended(plan.job.run.tenant, self._run_id)
                await self._bus.client.publish(subject, self._ended_as.encode())

    def _wake_up(self) -> None:
        for event in self._wake_ups:
            event.set()

    async def _repeat(self, step: Callable[[], Awaitable[bool]], plan: Plan, task: str) -> None:
        """A step returns whether it found work. An outage costs it no attempt, as for a delivery."""
        self._wake_ups.append(wake_up := asyncio.Event())
        failures = 0
        while not self._is_stopped:
            wake_up.clear()
            try:
                if await step():
                    failures = 0
                    continue
            except (UnavailableError, *BROKER_ERRORS) as error:
                log.warning("chunks wait", run_id=self._run_id, error=repr(error))
                await asyncio.sleep(_POLL_SECONDS)
            except Exception as error:
                log.exception("attempt failed", run_id=self._run_id, attempt=(failures := failures + 1))
                if failures == limits.DELIVERY_ATTEMPTS:
                    reason = f"reporting could not {task}: {type(error).__name__}: {error}"
                    failure = RunEnded(plan.job.run, "failed", reason)
                    self._note(await asyncio.to_thread(self._store.record, failure))
                else:
                    await asyncio.sleep(_POLL_SECONDS)
            else:
                with suppress(TimeoutError):
                    await asyncio.wait_for(wake_up.wait(), _POLL_SECONDS)

    def _note(self, status: RunStatus) -> None:
        if status in ENDED:
            self._ended_as = status
            self.stop()

    async def _send_some(self, plan: Plan) -> bool:
        # Without this, a writer that falls behind would let the answers fill the memory.
        if self._waiting_changes() > 2 * _CHANGES_PER_WRITE:
            return False
        if not (indexes := self._chunks.take(time.monotonic())):
            return False
        try:
            for message in await self._in_thread("reading", partial(self._read, plan, indexes)):
                await self._bus.send(message)
                sent = message.calls if isinstance(message, PackedChunks) else [PROOFS_INDEX]
                indexes = [index for index in indexes if index not in sent]
        finally:
            self._chunks.put_back(indexes)
        return True

    async def _store_some(self) -> bool:
        is_due = (
            self._chunks.are_all_answered or time.monotonic() - self._written_at >= _SECONDS_BEFORE_WRITING
        )
        if not self._answers or not (is_due or self._waiting_changes() >= _CHANGES_PER_WRITE):
            return False
        answers, count = [], 0
        while self._answers and count < _CHANGES_PER_WRITE:
            answers.append(self._answers.popleft())
            count += answers[-1].changed
        self._written_at = time.monotonic()
        self._wake_up()
        try:
            prepared = await self._in_thread("reading", partial(self._prepare, answers))
            self._note(await self._in_thread("storing", partial(self._store.record, prepared)))
        except Exception:
            self._answers.extendleft(answers)
            raise
        self._written_at = time.monotonic()
        return True

    def _waiting_changes(self) -> int:
        return sum(answer.changed for answer in self._answers)

    async def _in_thread(self, name: str, work: Callable[[], Result]) -> Result:
        result, seconds = await asyncio.to_thread(with_cpu_seconds, work)
        self._cpu_seconds[name] += seconds
        return result

    def _outstanding(self) -> tuple[Plan, list[int]] | None:
        with self._store.reading() as db:
            return reevaluation_tables.outstanding(db, self._run_id)

    def _prepare(self, answers: list[ChunkDecided]) -> ChunkDecided:
        with self._store.reading() as db:
            return changes.prepare(db, answers)

    def _read(self, plan: Plan, indexes: list[int]) -> list[PackedChunks | PacksToProve]:
        with self._store.reading() as db:
            return chunks.read_chunks(db, plan, indexes)
