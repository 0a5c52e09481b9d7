"""Telling whether the sender of a request still waits for the answer.

The sender listens on a subject that a header names. The broker knows when nobody listens there any more,
whether the sender gave up, was killed or lost its connection, and says so to whoever asks on that subject.
"""

import asyncio
import uuid
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

import nats.errors
from nats.aio.client import Client
from nats.aio.msg import Msg

from remit_schemas import subjects

_ASK_SECONDS = 0.1


@asynccontextmanager
async def waiting(client: Client, tenant: str) -> AsyncIterator[dict[str, str]]:
    """Yields the headers for a request whose answer is wanted until the block ends."""
    token = uuid.uuid4().hex
    subscription = await client.subscribe(subjects.waiting(tenant, token), cb=_still_here)
    try:
        yield {subjects.WAITING_HEADER: token}
    finally:
        with suppress(nats.errors.Error):
            await subscription.unsubscribe()


async def _still_here(question: Msg) -> None:
    await question.respond(b"")


async def has_gone(client: Client, request: Msg) -> bool:
    """Never for a sender without the header, as in Remit 0.1, nor for one that is only slow to answer."""
    token = (request.headers or {}).get(subjects.WAITING_HEADER, "")
    if token.isalnum():
        try:
            await client.request(
                subjects.waiting(subjects.tenant_of(request.subject), token), b"", _ASK_SECONDS
            )
        except (nats.errors.Error, TimeoutError) as error:
            return isinstance(error, nats.errors.NoRespondersError)
    return False


async def is_abandoned(client: Client, request: Msg, work: asyncio.Future[Any]) -> bool:
    """Waits until the work is done, or the sender has gone."""
    while not (await asyncio.wait([work], timeout=_ASK_SECONDS))[0]:
        if await has_gone(client, request):
            return not work.done()
    return False
