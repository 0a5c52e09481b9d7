"""Refusing new work while a disk is nearly full, so that the work in hand can still end.

Only reporting can see the tenants' disk, so the others ask it. Under `remit up` it sees the broker's too.
"""

import time
from contextlib import suppress

import nats.errors
from nats.aio.client import Client
from nats.aio.msg import Msg

from remit import settings
from remit.disk import DiskFullError, has_room
from remit.text import size_text
from remit_schemas import limits, subjects

BROKER_DISK, TENANTS_DISK = "the broker's store", "the tenants' folder"
# A busy or absent reporting worker must not hold jobs up, and they can wait for it in the queue.
_ASK_SECONDS = 0.25
_KEEP_SECONDS = 1


def is_local_broker_full() -> bool:
    store = settings.broker_store_path()
    return store.exists() and not has_room(store)


async def answer_room(request: Msg) -> None:
    """The reason to refuse new work, or nothing."""
    disks = {TENANTS_DISK: not has_room(settings.home() / "tenants"), BROKER_DISK: is_local_broker_full()}
    reason = ""
    if full := [name for name, is_full in disks.items() if is_full]:
        reason = (
            f"the disk of {' and of '.join(full)} is full (under {size_text(limits.DISK_RESERVE_BYTES)} is "
            "free), so no new work is taken; make room there, and try again"
        )
    await request.respond(reason.encode())


class Room:
    """Remembers for a moment that there was room, so that a stream of jobs costs few requests."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._good_until: dict[str, float] = {}

    async def check(self, tenant: str) -> None:
        """Raises `DiskFullError`."""
        if time.monotonic() >= self._good_until.get(tenant, 0):
            await check_room(self._client, subjects.room(tenant), _ASK_SECONDS)
            self._good_until[tenant] = time.monotonic() + _KEEP_SECONDS


async def check_room(client: Client, subject: str, seconds: float) -> None:
    """Raises `DiskFullError`."""
    with suppress(nats.errors.NoRespondersError, TimeoutError):
        if reason := (await client.request(subject, timeout=seconds)).data:
            raise DiskFullError(reason.decode())
