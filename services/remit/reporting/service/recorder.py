"""Storing the messages of all lanes."""

import asyncio

import msgspec
import structlog

from remit.bus.aside import SMALL_BYTES
from remit.bus.delivery import Delivery
from remit.bus.stages import decode_message
from remit.reporting.recording import is_whole_preview
from remit.reporting.service.catching_up import CatchingUp
from remit.reporting.service.fan_out import with_cpu_seconds
from remit.reporting.service.notices import Notices
from remit.reporting.service.preview_groups import PreviewGroups
from remit.reporting.service.tenants import Tenants
from remit_schemas import subjects
from remit_schemas.messages import (
    ChunkDecided,
    PacksProved,
    ReceiptIssued,
    ReportingInput,
    RunQueued,
    ValidReevaluation,
)
from remit_schemas.runs import ENDED, RunStatus

log = structlog.get_logger()

_INPUTS: msgspec.json.Decoder[ReportingInput] = msgspec.json.Decoder(ReportingInput)


class Recorder:
    def __init__(self, tenants: Tenants, notices: Notices, catching_up: CatchingUp) -> None:
        self._tenants, self._notices, self._catching_up = tenants, notices, catching_up
        self._groups = PreviewGroups(tenants)

    async def record(self, delivery: Delivery) -> None:
        message = await _decode(delivery)
        if isinstance(message, RunQueued):
            await self._notices.record(delivery, message)
            log.info("handled", message=type(message).__name__)
            return
        run = message.run
        fan_out = self._catching_up.fan_out(run.tenant, run.id)
        if isinstance(message, ChunkDecided) and fan_out and fan_out.take(message):
            return
        status = await self._store(delivery, message)
        if isinstance(message, ValidReevaluation):
            self._catching_up.start_fan_out(run.tenant, run.id)
        elif fan_out := self._catching_up.fan_out(run.tenant, run.id):
            if isinstance(message, ChunkDecided | PacksProved):
                fan_out.mark_answered(message)
            if status in ENDED:
                fan_out.stop()
        if status == "complete":
            self._notices.drop(run.tenant, run.id)
        if status in ENDED:
            self._catching_up.request(run.tenant)
            await delivery.bus.client.publish(subjects.ended(run.tenant, run.id), status.encode())
        log.info("handled", message=type(message).__name__, status=status)

    async def _store(self, delivery: Delivery, message: ReportingInput) -> RunStatus:
        if is_whole_preview(message):
            if subjects.OBJECT_HEADER not in delivery.headers:
                return await self._groups.record(delivery, message)
        elif not isinstance(message, ReceiptIssued):  # The run may end without a result, or take long.
            await self._notices.store(message.run.tenant)
        status, seconds = await self._tenants.run(
            message.run.tenant, lambda store: with_cpu_seconds(lambda: store.record(message))
        )
        if message.run.kind == "reevaluation":  # The plan, the proofs, and with them perhaps the result.
            log.info("stored", storing_cpu_seconds=round(seconds, 3))
        return status


async def _decode(delivery: Delivery) -> ReportingInput:
    body = await delivery.body()
    if len(body) <= SMALL_BYTES:
        return decode_message(body, delivery.run.tenant, _INPUTS)
    return await asyncio.to_thread(decode_message, body, delivery.run.tenant, _INPUTS)
