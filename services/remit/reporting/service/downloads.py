"""Serving exports over NATS. The client asks for each piece, so no process holds a whole file."""

import asyncio
import os
import time
import uuid
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from typing import BinaryIO

import msgspec
import structlog
from nats.aio.msg import Msg

from remit.bus.connection import Bus
from remit.bus.waiting import is_abandoned
from remit.errors import UnavailableError
from remit.reporting.analytics.export import open_export
from remit.reporting.service.chores import spawn
from remit.reporting.service.reads import stoppable
from remit.reporting.service.tenants import Tenants
from remit_schemas import limits, subjects
from remit_schemas.analytics import (
    EXPORT_POLL_SECONDS,
    AwaitExport,
    DropExport,
    ExportRequest,
    ExportState,
    StartExport,
)

log = structlog.get_logger()

_REQUESTS: msgspec.json.Decoder[ExportRequest] = msgspec.json.Decoder(ExportRequest)
_DROPPED = "the export was dropped after a pause or a restart; start it again"


@dataclass
class _Download:
    tenant: str
    file: asyncio.Task[BinaryIO]
    last_asked: float = field(default_factory=time.monotonic)


class Downloads:
    def __init__(self, tenants: Tenants) -> None:
        self._tenants = tenants
        self._open: dict[str, _Download] = {}
        # A tenant's exports are made one at a time, which leaves memory to its writer.
        self._turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def answer(self, bus: Bus, message: Msg) -> None:
        """Returns at once, so that a client who waits for a file does not delay the others."""
        spawn(self._reply(bus, message, _REQUESTS.decode(message.data)))

    async def _reply(self, bus: Bus, message: Msg, request: ExportRequest) -> None:
        work = spawn(self._body(subjects.tenant_of(message.subject), request, bus.largest_body))
        if isinstance(request, AwaitExport) and await is_abandoned(bus.client, message, work):
            self._drop(subjects.tenant_of(message.subject), request.export_id)
        try:
            body, headers = await work, None
        except UnavailableError as error:
            body, headers = str(error).encode(), {subjects.REASON_HEADER: "unavailable"}
        if message.reply:
            await bus.client.publish(message.reply, body, headers=headers)

    async def _body(self, tenant: str, request: ExportRequest, piece_bytes: int) -> bytes:
        if isinstance(request, StartExport):
            return msgspec.json.encode(ExportState(self._start(tenant, request.since)))
        download = self._open.get(request.export_id)
        if download is None or download.tenant != tenant:
            raise UnavailableError(_DROPPED)
        download.last_asked = time.monotonic()
        if isinstance(request, DropExport):
            self._drop(tenant, request.export_id)
            return b""
        if isinstance(request, AwaitExport):
            ready, _ = await asyncio.wait([download.file], timeout=EXPORT_POLL_SECONDS)
            if download.file.cancelled():
                raise UnavailableError(_DROPPED)
            size = os.fstat(download.file.result().fileno()).st_size if ready else None
            return msgspec.json.encode(ExportState(request.export_id, size))
        return await asyncio.to_thread(os.pread, download.file.result().fileno(), piece_bytes, request.offset)

    def _start(self, tenant: str, since: datetime | None) -> str:
        if sum(download.tenant == tenant for download in self._open.values()) >= limits.EXPORTS_AT_ONCE:
            raise UnavailableError(
                f"the limit of {limits.EXPORTS_AT_ONCE} exports at once is reached; try again"
            )
        export_id = uuid.uuid4().hex
        self._open[export_id] = _Download(tenant, spawn(self._make(tenant, since)))
        return export_id

    async def _make(self, tenant: str, since: datetime | None) -> BinaryIO:
        try:
            async with self._turns[tenant], self._tenants.using(tenant) as store:
                return await stoppable(partial(open_export, store, since), is_bulk=True)
        except UnavailableError:
            raise
        except Exception:
            log.exception("export failed", tenant=tenant)
            raise UnavailableError("the export failed; see the log of the reporting worker") from None

    def _drop(self, tenant: str, export_id: str) -> None:
        if (download := self._open.get(export_id)) and download.tenant == tenant:
            del self._open[export_id]
            download.file.cancel()
            download.file.add_done_callback(_close)

    async def drop_abandoned(self, _: Bus) -> None:
        while True:
            await asyncio.sleep(limits.EXPORT_IDLE_SECONDS / 4)
            for export_id, download in list(self._open.items()):
                if time.monotonic() - download.last_asked > limits.EXPORT_IDLE_SECONDS:
                    self._drop(download.tenant, export_id)


def _close(file: asyncio.Task[BinaryIO]) -> None:
    if not file.cancelled() and file.exception() is None:
        file.result().close()
