"""The ingest process."""

import asyncio
from typing import NamedTuple

import structlog
from msgspec.structs import replace

from remit.bus import packs
from remit.bus.aside import on_body, read_body
from remit.bus.connection import Bus
from remit.bus.delivery import Delivery, UnusableMessageError
from remit.bus.runs import KeyReusedError, announce, claim_run, mark_contested
from remit.bus.topology import Envelope, envelope
from remit.bus.worker import Worker
from remit.errors import InputError, usage_error
from remit.formats.jobs import decode_job
from remit.ingest.stage import PinnedPack, ingest_raw, ingest_reevaluation, rejection
from remit.rules.pack import parse_pack
from remit_schemas import limits
from remit_schemas.bulk import ReevaluationJob
from remit_schemas.messages import RunMessage
from remit_schemas.runs import Run

log = structlog.get_logger()

_PACKS_KEPT_PARSED = 32


async def serve(nats_url: str) -> None:
    worker, ingester = Worker("ingest", nats_url), _Ingester()
    worker.consume("preview", ingester.handle)
    worker.consume("reconciliation", ingester.handle)
    worker.consume("reevaluation", ingester.handle)
    await worker.run()


class _Result(NamedTuple):
    name: str
    envelope: Envelope

    @classmethod
    def of(cls, message: RunMessage) -> "_Result":
        return cls(type(message).__name__, envelope(message))


def _ingest(body: bytes, run: Run, active: PinnedPack | None) -> _Result:
    return _Result.of(ingest_raw(run, body, active))


def _named_packs(body: bytes) -> tuple[str | None, bool, str | None]:
    job = decode_job(body, ReevaluationJob)
    return job.against, job.is_activation, job.pack


def _ingest_reevaluation(body: bytes, run: Run, old: PinnedPack | None, new: PinnedPack | None) -> _Result:
    return _Result.of(ingest_reevaluation(run, decode_job(body, ReevaluationJob), old, new))


class _Ingester:
    def __init__(self) -> None:
        self._packs: dict[tuple[str, str], PinnedPack] = {}

    async def handle(self, delivery: Delivery) -> None:
        bus, run, job = delivery.bus, delivery.run, await delivery.body(limits.JOB_BYTES)
        try:
            claim = await claim_run(bus, run, job)
        except KeyReusedError as error:
            await mark_contested(bus, run.tenant, run.id)
            raise UnusableMessageError(str(error), ends_run=False) from None
        if claim.created_at == run.created_at:  # It was published to the stream, past every front door.
            await announce(bus, run, job)
        run = replace(run, created_at=claim.created_at, repository_id=claim.repository_id)
        if run.kind == "reevaluation":
            result = await self._reevaluation(bus, run, job, claim.active_pack)
        else:
            active = await self._pinned(bus, run.tenant, claim.active_pack)
            result = await on_body(_ingest, job, run, active)
        await bus.publish(*result.envelope)
        log.info("handled", result=result.name)

    async def _reevaluation(self, bus: Bus, run: Run, body: bytes, active: str | None) -> _Result:
        async def pushed(start: str | None) -> PinnedPack | None:
            found = start and await packs.find(bus, run.tenant, start)
            if start and not found:
                raise usage_error(packs.not_found(start))
            return await self._pinned(bus, run.tenant, found)

        try:
            against, is_activation, pack = await read_body(_named_packs, body)
            old = await pushed(against or (None if is_activation else active))
            return await on_body(_ingest_reevaluation, body, run, old, await pushed(pack))
        except InputError as error:
            return _Result.of(rejection(run, error))

    async def _pinned(self, bus: Bus, tenant: str, pack_hash: str | None) -> PinnedPack | None:
        if not pack_hash:
            return None
        if (pinned := self._packs.get((tenant, pack_hash))) is None:
            pack = await asyncio.to_thread(parse_pack, await packs.source_of(bus, tenant, pack_hash))
            if len(self._packs) >= _PACKS_KEPT_PARSED:
                self._packs.clear()
            pinned = self._packs[tenant, pack_hash] = PinnedPack(pack, pack_hash)
        return pinned
