"""The intake checks what CI publishers send, and stores it in the jobs stream. Every ingest process runs it.

A stream obeys the `Nats-*` headers of whoever writes to it: with them one tenant could make another's job
look like a duplicate, or learn of it. So a publisher's messages are routed here, and only the body and the
submission key are passed on. The reply has the shape of JetStream's own, and comes once the job is stored.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

import msgspec
import structlog
from nats.aio.client import Client
from nats.aio.msg import Msg

from remit.bus.connection import BROKER_ERRORS, Bus
from remit.bus.keys import PUBLISHED_KINDS, find_key
from remit.bus.outages import as_full_disk
from remit.bus.runs import KeyReusedError, checked_key, submit
from remit.bus.service_options import service_options
from remit.bus.topology import sent_key
from remit.errors import InputError, UnavailableError, usage_error
from remit_schemas import limits, subjects
from remit_schemas.runs import RunKind

log = structlog.get_logger()


class _TolerantClient(Client):
    async def _process_headers(self, headers: Any) -> dict[str, str] | None:
        # The broker passes malformed headers on, and nats-py would stop reading for good.
        try:
            return await super()._process_headers(headers)
        except (IndexError, ValueError):
            return None


@asynccontextmanager
async def open_intake(bus: Bus, nats_url: str) -> AsyncIterator[None]:
    """Publishers' unchecked bytes reach only this connection.

    It is not a FastStream subscriber, because FastStream cannot be given a `_TolerantClient`.
    """
    in_progress: dict[str, set[asyncio.Task[None]]] = {}

    async def on_job(message: Msg) -> None:
        tasks = in_progress.setdefault(subjects.tenant_of(message.subject), set())
        if len(tasks) >= limits.PUBLISHED_JOBS_IN_HAND:
            await _reply(message, _refusal(503, "too many jobs at once; send this one again later"))
            return
        task = asyncio.create_task(_handle_job(bus, message))
        tasks.add(task)
        task.add_done_callback(tasks.discard)

    client = _TolerantClient()
    await client.connect(**service_options("intake", nats_url))
    jobs = await client.subscribe(subjects.intake("*", "*", "*"), queue="intake", cb=on_job)
    await client.flush()
    try:
        yield
    finally:
        with suppress(*BROKER_ERRORS):
            async with asyncio.timeout(3):
                await jobs.unsubscribe()
                await asyncio.gather(*(task for tasks in in_progress.values() for task in tasks))
                await client.close()


async def _handle_job(bus: Bus, message: Msg) -> None:
    _, _, tenant, key_id, kind = message.subject.split(".")
    try:
        key = await find_key(bus, key_id)
        if key and key.nats_bcrypt and key.tenant == tenant and kind in PUBLISHED_KINDS:
            run_id = await _store(bus, tenant, kind, message)
            log.info("accepted", run_id=run_id, tenant=tenant)
            # The true sequence number would reveal how much the other tenants send.
            reply = {"stream": subjects.JOBS_STREAM, "seq": 0, "run_id": run_id}
        else:
            reply = _refusal(401, "the credential is revoked; `remit keys create --nats` makes one")
    except InputError as error:
        reply = _refusal(400, str(error))
    except KeyReusedError as error:
        reply = _refusal(409, str(error))
    except UnavailableError as error:
        reply = _refusal(503, str(error))
    except BROKER_ERRORS as error:
        reason = as_full_disk(error) or "the broker cannot store the job now; send it again later"
        reply = _refusal(503, str(reason))
    await _reply(message, reply)


async def _store(bus: Bus, tenant: str, kind: RunKind, message: Msg) -> str:
    headers = message.headers or {}
    if subjects.OBJECT_HEADER in headers:
        raise usage_error("this credential reaches no objects; send a job that is too large over HTTP")
    return await submit(bus, tenant, kind, message.data, checked_key(sent_key(headers)))


def _refusal(code: int, description: str) -> dict[str, Any]:
    return {"error": {"code": code, "description": description}}


async def _reply(message: Msg, reply: dict[str, Any]) -> None:
    if message.reply:
        message.headers = None  # `respond` would send them back.
        with suppress(*BROKER_ERRORS):
            await message.respond(msgspec.json.encode(reply))
