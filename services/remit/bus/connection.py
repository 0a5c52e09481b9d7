"""One connection to the broker: acknowledged publishing, large payloads, and queries to reporting."""

import asyncio
import io
import logging
import ssl
import uuid
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from typing import Any, TypeVar

import msgspec
import nats
import nats.errors
from nats.aio.client import Client
from nats.js import api
from nats.js.errors import APIError, BucketNotFoundError, KeyNotFoundError, NotFoundError
from nats.js.kv import KeyValue
from nats.js.object_store import ObjectStore

from remit import settings
from remit.bus.admission import QueueFullError, check_capacity
from remit.bus.outages import as_full_disk, is_stream_full, with_retries
from remit.bus.room import Room
from remit.bus.topology import ensure_streams, envelope
from remit.bus.waiting import waiting
from remit.disk import DiskFullError
from remit.errors import InputError, NoAnswerError, UnavailableError, usage_error
from remit.formats.files import too_large
from remit.formats.scratch import Body, Scratch, as_bytes, reader_of
from remit_schemas import limits, subjects
from remit_schemas.messages import RunMessage
from remit_schemas.problems import Problem
from remit_schemas.queries import Query

Bucket = TypeVar("Bucket", KeyValue, ObjectStore)

# Everything that nats-py raises when the broker is unreachable, is slow, or refuses a request.
BROKER_ERRORS = (nats.errors.Error, TimeoutError, OSError)
# Marks an object that holds the body of one of our messages, and is deleted once that is handled.
_TRANSIT_PREFIX = "transit-"
# Larger than a block of the disk, whose rest could take a small write.
_PROBE = bytes(5 * limits.KIB)

# Whenever nats-py closes a TLS connection, asyncio writes a harmless warning to standard error.
logging.getLogger("asyncio").addFilter(lambda record: "eof_received()" not in str(record.msg))


class PayloadDeletedError(InputError):
    """The object with a message's body is gone, because the message was already handled or purged."""


def tls_context() -> ssl.SSLContext | None:
    """None if no TLS file is set. The client then trusts the system's authorities, should it need TLS."""
    authority, certificate, key = settings.nats_tls_files()
    if not (authority or certificate):
        return None
    try:
        context = ssl.create_default_context(cafile=authority)
        if certificate:
            context.load_cert_chain(certificate, key)
    except OSError as error:
        raise usage_error(
            f"the TLS files cannot be used ({error.strerror}); REMIT_NATS_CA, REMIT_NATS_CERT and "
            "REMIT_NATS_KEY must name PEM files"
        ) from None
    return context


async def find_entry(bucket: KeyValue, key: str) -> tuple[bytes, int]:
    """The key's value and revision, or `b""` and 0 if there is none."""
    try:
        entry = await with_retries(lambda: bucket.get(key))
    except KeyNotFoundError:
        return b"", 0
    return entry.value or b"", entry.revision or 0


async def read_object(store: ObjectStore, name: str, seconds: float) -> bytes:
    await _copy_object(store, name, seconds, buffer := io.BytesIO())
    return buffer.getvalue()


async def _copy_object(store: ObjectStore, name: str, seconds: float, target: Any) -> None:
    # `get` hangs if the broker goes away, and takes quadratic time without `writeinto`.
    async with asyncio.timeout(seconds):
        await store.get(name, writeinto=target)


class Bus:
    def __init__(self, client: Client) -> None:
        self.client = client
        self.js = client.jetstream(timeout=5)
        self.room = Room(client)
        self._buckets: dict[str, KeyValue] = {}
        self._object_stores: dict[str, ObjectStore] = {}

    async def bucket(self, name: str, keep_days: int | None = None) -> KeyValue:
        """The key-value bucket of this name, which is created if it is missing."""
        return await self._open(self._buckets, self.js.key_value, self.js.create_key_value, name, keep_days)

    async def object_store(self, name: str, keep_days: int | None = None) -> ObjectStore:
        """The object store of this name, which is created if it is missing."""
        find, create = self.js.object_store, self.js.create_object_store
        return await self._open(self._object_stores, find, create, name, keep_days)

    async def _open(
        self,
        opened: dict[str, Bucket],
        find: Callable[[str], Awaitable[Bucket]],
        create: Callable[..., Awaitable[Bucket]],
        name: str,
        keep_days: int | None,
    ) -> Bucket:
        async def find_or_create() -> Bucket:
            try:
                return await find(name)
            except BucketNotFoundError:
                # Copied from the jobs stream, because a command may run without REMIT_NATS_REPLICAS.
                replicas = (await self.js.stream_info(subjects.JOBS_STREAM)).config.num_replicas or 1
                return await create(bucket=name, ttl=keep_days and keep_days * 86_400, replicas=replicas)

        if name not in opened:
            opened[name] = await with_retries(find_or_create)
        return opened[name]

    async def bucket_keys(self, bucket: str) -> list[str]:
        """Includes deleted keys. `KeyValue.keys` is avoided, as it sometimes returns before the first key."""
        await self.bucket(bucket)
        stored = await with_retries(lambda: self.stored_subjects(f"KV_{bucket}"))
        return [subject.removeprefix(f"$KV.{bucket}.") for subject in stored]

    async def stored_subjects(self, stream: str, pattern: str = ">") -> dict[str, int]:
        """The number of messages on each subject. `stream_info` gives only the first page, of 100,000."""
        found: dict[str, int] = {}
        while True:
            request = msgspec.json.encode({"subjects_filter": pattern, "offset": len(found)})
            info = await self.js._api_request(f"{api.DEFAULT_PREFIX}.STREAM.INFO.{stream}", request)
            known = len(found)
            found |= info["state"].get("subjects") or {}
            if len(found) == known or len(found) >= info.get("total", 0):
                return found

    async def payloads(self, tenant: str) -> ObjectStore:
        """Holds the bodies that are too large for a message. Its age limit clears what a crash left."""
        return await self.object_store(subjects.payloads_bucket(tenant), limits.PAYLOAD_KEEP_DAYS)

    @property
    def largest_body(self) -> int:
        return min(limits.INLINE_MESSAGE_BYTES, self.client.max_payload - 16 * limits.KIB)

    async def offload(self, tenant: str, body: Body) -> tuple[bytes, dict[str, str]]:
        """The body and headers to send. A large body is stored as an object, which a header then names.

        The server would close the connection on a message that is too large.
        """
        if len(body) <= self.largest_body:
            return as_bytes(body), {}
        name, store = _TRANSIT_PREFIX + uuid.uuid4().hex, await self.payloads(tenant)
        await with_retries(lambda: store.put(name, reader_of(body)))
        return b"", {subjects.OBJECT_HEADER: name}

    async def load_body(
        self, tenant: str, body: bytes, headers: Mapping[str, str], limit: int | None = None
    ) -> bytes:
        """The inverse of `offload`. Raises `InputError` for an object that is missing or over `limit`."""
        return as_bytes(await self.load_long_body(tenant, body, headers, limit, in_memory=True))

    async def load_long_body(
        self,
        tenant: str,
        body: bytes,
        headers: Mapping[str, str],
        limit: int | None = None,
        *,
        in_memory: bool = False,
    ) -> Body:
        """The same, for a body that may hold a spool. A large one goes to a file."""
        name = headers.get(subjects.OBJECT_HEADER)
        if not name:
            return body
        store = await self.payloads(tenant)
        try:
            info = await store.get_info(name, show_deleted=name.startswith(_TRANSIT_PREFIX))
            if info.deleted:
                raise PayloadDeletedError(Problem(name, "was deleted; send it again"))
            if info.is_link():  # A link could lead to another tenant's bucket.
                raise InputError(Problem(name, "is a link; put the object itself in the bucket"))
            size = info.size or 0
            if limit and size > limit:
                raise too_large(name, limit)
            seconds = 30 + size / limits.MIB
            if in_memory or size <= limits.HELD_BYTES:
                return await read_object(store, name, seconds)
            await _copy_object(store, name, seconds, file := Scratch())
            return file
        except NotFoundError:
            await store.status()  # Raises if a node that is starting cannot find the whole bucket.
            message = f"is not in the bucket {subjects.payloads_bucket(tenant)}; put it there, then publish"
            raise InputError(Problem(name, message)) from None

    async def delete_payload(self, tenant: str, headers: Mapping[str, str]) -> None:
        name = headers.get(subjects.OBJECT_HEADER, "")
        if name.startswith(_TRANSIT_PREFIX):
            with suppress(*BROKER_ERRORS):
                await (await self.payloads(tenant)).delete(name)

    async def publish(self, subject: str, body: Body, headers: dict[str, str]) -> None:
        """Returns once a stream has stored the message. For a job, raises `QueueFullError`."""
        tenant, tries = subjects.tenant_of(subject), 0
        if subject.startswith(subjects.job(tenant, "")):
            await with_retries(lambda: self._check_job_fits(tenant, body))
        body, pointer = await self.offload(tenant, body)

        async def store() -> bool:
            nonlocal tries
            tries += 1
            return bool((await self.js.publish(subject, body, headers=headers | pointer)).duplicate)

        # The object of a duplicate or a refused message is deleted, but not after a retry: the first try
        # may have stored a message that points to it.
        try:
            is_duplicate = await with_retries(store)
            if is_duplicate and tries == 1:
                await self.delete_payload(tenant, pointer)
        except APIError as error:
            if not is_stream_full(error):
                raise
            if tries == 1:
                await self.delete_payload(tenant, pointer)
            raise QueueFullError(f"the broker says: {error.description}") from None

    async def _check_job_fits(self, tenant: str, job: Body) -> None:
        await self.room.check(tenant)
        await check_capacity(self.js, tenant)
        if len(job) > self.largest_body:
            stored_bytes = (await (await self.payloads(tenant)).status()).size or 0
            if stored_bytes + len(job) > settings.queue_bytes():
                raise QueueFullError("this tenant's large jobs would exceed REMIT_QUEUE_BYTES")

    async def check_writable(self) -> None:
        """Raises `DiskFullError`. The broker tells of a full disk only by refusing a write."""
        try:
            await (await self.bucket(subjects.ATTEMPTS_BUCKET, keep_days=1)).put("probe", _PROBE)
        except BROKER_ERRORS as error:
            if full := as_full_disk(error):
                raise full from None

    async def stored_messages(
        self, stream: str, after: int = 0, subject: str = ">"
    ) -> AsyncIterator[api.RawStreamMsg]:
        """Oldest first. With a `subject`, nats-server 2.9 can skip a message if a later one was deleted."""
        while True:
            try:
                message = await self.js.get_msg(stream, seq=after + 1, subject=subject, next=True)
            except NotFoundError:
                return
            after = message.seq or 0
            yield message

    async def send(self, message: RunMessage) -> None:
        await self.publish(*envelope(message))

    async def admit(self, message: RunMessage) -> None:
        """Sends new work that does not pass through ingest. Raises `QueueFullError`, as for a job."""
        sealed = await asyncio.to_thread(envelope, message)
        await with_retries(lambda: self._check_job_fits(message.run.tenant, sealed.body))
        await self.publish(*sealed)

    async def ask(self, tenant: str, query: Query, seconds: float = limits.QUERY_SECONDS + 5) -> bytes:
        """Reporting's answer, as JSON. Raises `UnavailableError`."""
        return await self.ask_on(subjects.query(tenant), query, seconds)

    async def ask_on(self, subject: str, request: msgspec.Struct, seconds: float) -> bytes:
        return as_bytes(await self._ask(subject, request, seconds, in_memory=True))

    async def ask_long(self, tenant: str, query: Query, seconds: float) -> Body:
        """As `ask`, for an answer that may hold a spool."""
        return await self._ask(subjects.query(tenant), query, seconds, in_memory=False)

    async def _ask(self, subject: str, request: msgspec.Struct, seconds: float, *, in_memory: bool) -> Body:
        tenant = subjects.tenant_of(subject)
        try:
            async with waiting(self.client, tenant) as wanted:
                reply = await self.client.request(
                    subject, msgspec.json.encode(request), seconds, headers=wanted
                )
        except (nats.errors.NoRespondersError, TimeoutError):
            raise NoAnswerError("the reporting worker does not answer; check that it runs") from None
        headers = reply.headers or {}
        try:
            body = await self.load_long_body(tenant, reply.data, headers, in_memory=in_memory)
        finally:
            await self.delete_payload(tenant, headers)
        if subjects.REASON_HEADER in headers:
            is_full = headers[subjects.REASON_HEADER] == subjects.DISK_FULL
            raise (DiskFullError if is_full else UnavailableError)(as_bytes(body).decode())
        return body


async def ignore_error(_: Exception) -> None:
    pass


async def can_log_in(url: str, subject: str | None = None) -> bool:
    """Whether this URL's user can log in and, if `subject` is given, the intake answers there."""
    client = Client()
    try:
        await client.connect(url, allow_reconnect=False, max_reconnect_attempts=1, error_cb=ignore_error)
        if subject:  # The intake refuses this header, so the probe starts no run.
            await client.request(subject, headers={subjects.OBJECT_HEADER: "probe"}, timeout=2)
    except BROKER_ERRORS:
        return False
    finally:
        await client.close()
    return True


@asynccontextmanager
async def connect(url: str) -> AsyncIterator[Bus]:
    """A command's connection. Raises `UnavailableError` at once if the broker is unreachable."""
    try:
        client = await nats.connect(
            url.split(","),
            max_reconnect_attempts=2,
            reconnect_time_wait=0.5,
            error_cb=ignore_error,
            tls=tls_context(),
        )
        try:
            bus = Bus(client)
            await ensure_streams(bus.js)
            yield bus
        finally:
            await client.close()
    except BROKER_ERRORS as error:
        cause = str(error) or "no answer"
        raise as_full_disk(error) or NoAnswerError(
            f"the broker cannot be used ({cause}); start `remit up`, or check REMIT_NATS_URL"
        ) from None
