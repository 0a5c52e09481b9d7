"""Storing the messages of all lanes."""

import asyncio

import msgspec
import structlog

from remit.bus.delivery import Delivery
from remit.bus.stages import decode_message
from remit.reporting.service.catching_up import CatchingUp
from remit.reporting.service.notices import Notices
from remit.reporting.service.tenants import Tenants
from remit.reporting.store import is_whole_run
from remit_schemas import limits, subjects
from remit_schemas.messages import ChunkDecided, PacksProved, ReportingInput, RunQueued, ValidReevaluation
from remit_schemas.runs import ENDED

log = structlog.get_logger()

_INPUTS: msgspec.json.Decoder[ReportingInput] = msgspec.json.Decoder(ReportingInput)
# Decoding this much takes less time than handing it to a thread.
_SMALL_BYTES = 64 * limits.KIB


class Recorder:
    def __init__(self, tenants: Tenants, notices: Notices, catching_up: CatchingUp) -> None:
        self._tenants, self._notices, self._catching_up = tenants, notices, catching_up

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
        if not is_whole_run(message):
            await self._notices.store(run.tenant)
        status = await self._tenants.run(run.tenant, lambda store: store.record(message))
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


async def _decode(delivery: Delivery) -> ReportingInput:
    body = await delivery.body()
    if len(body) <= _SMALL_BYTES:
        return decode_message(body, delivery.run.tenant, _INPUTS)
    return await asyncio.to_thread(decode_message, body, delivery.run.tenant, _INPUTS)
