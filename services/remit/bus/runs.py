"""Submitting a job, and waiting for its end."""

import asyncio
import hashlib
import re
import uuid
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from typing import cast

import msgspec
from nats.js.errors import KeyWrongLastSequenceError

from remit.bus import packs
from remit.bus.aside import SMALL_BYTES, read_body
from remit.bus.connection import BROKER_ERRORS, Bus, find_entry
from remit.errors import NoAnswerError, UnavailableError, usage_error
from remit.formats.job_labels import job_labels
from remit.formats.jobs import content_digest
from remit.formats.scratch import Body
from remit_schemas import limits, subjects
from remit_schemas.messages import RunQueued
from remit_schemas.queries import RunQuery
from remit_schemas.runs import ENDED, Run, RunClaim, RunKind, RunState, RunStatus, run_id_for

# The notice of a run's end is not stored and can be lost, so the state is also polled.
_RECHECK_SECONDS = 2
_FIRST_ASK_SECONDS = 10
_SUBMISSION_KEY = re.compile(f"[ -~]{{1,{limits.SUBMISSION_KEY_CHARACTERS}}}")


class KeyReusedError(Exception):
    """A submission key was used again for a different job."""


async def find_claim(bus: Bus, tenant: str, run_id: str) -> RunClaim | None:
    claim, _ = await find_entry(await bus.bucket(subjects.claims_bucket(tenant)), run_id)
    return msgspec.json.decode(claim, type=RunClaim) if claim else None


def checked_key(key: str | None) -> str:
    """A client's submission key, by whichever route it came. A job without one is always a new run."""
    if key and not _SUBMISSION_KEY.fullmatch(key):
        raise usage_error(
            f"Idempotency-Key must be 1 to {limits.SUBMISSION_KEY_CHARACTERS} printable ASCII characters"
        )
    return key or uuid.uuid4().hex


async def claim_run(bus: Bus, run: Run, job: bytes, api_key_id: str | None = None) -> RunClaim:
    """The one rule for a repeated job, which every route applies. Returns the claim of the first job.

    That job keeps the run's id. A later one is a repeat if it has the same kind and content, however it
    is spelt and whoever sent it. Any other raises `KeyReusedError`.
    """
    digest = await _sha256(job)
    # Ingest, which passes no API key, usually finds a claim that was made at submission.
    claim = None if api_key_id else await find_claim(bus, run.tenant, run.id)
    claim = claim or await _first_claim(bus, run, job, digest, api_key_id)
    is_same = claim.job_sha256 == digest or (
        claim.content_sha256 and claim.content_sha256 == await read_body(content_digest, job, run.kind)
    )
    if not is_same or claim.kind != run.kind:
        raise KeyReusedError("this submission key was used for another job; choose a new key")
    if api_key_id and api_key_id not in (claim.api_key_id, *claim.other_senders):
        await _amend(bus, run.tenant, run.id, lambda stored: stored.other_senders.append(api_key_id))
    return claim


async def _sha256(job: bytes) -> str:
    # hashlib releases the interpreter's lock, so a thread is enough for any size.
    is_small = len(job) <= SMALL_BYTES
    return (hashlib.sha256(job) if is_small else await asyncio.to_thread(hashlib.sha256, job)).hexdigest()


async def _first_claim(bus: Bus, run: Run, job: bytes, digest: str, api_key_id: str | None) -> RunClaim:
    claim = RunClaim(
        digest,
        run.created_at,
        api_key_id,
        active_pack=None if run.kind == "reconciliation" else (await packs.active(bus, run.tenant))[0],
        kind=run.kind,
        repository_id=run.repository_id,
        content_sha256=await read_body(content_digest, job, run.kind),
    )
    try:
        await (await bus.bucket(subjects.claims_bucket(run.tenant))).create(
            run.id, msgspec.json.encode(claim)
        )
    except KeyWrongLastSequenceError:
        if earlier := await find_claim(bus, run.tenant, run.id):
            return earlier
        raise UnavailableError("the broker has not yet stored this key's first job; try again") from None
    return claim


async def _amend(bus: Bus, tenant: str, run_id: str, change: Callable[[RunClaim], None]) -> None:
    """Loses no change that another process makes at the same time."""
    claims = await bus.bucket(subjects.claims_bucket(tenant))
    while (entry := await find_entry(claims, run_id))[0]:
        change(claim := msgspec.json.decode(entry[0], type=RunClaim))
        with suppress(KeyWrongLastSequenceError):
            await claims.update(run_id, msgspec.json.encode(claim), last=entry[1])
            return


async def mark_contested(bus: Bus, tenant: str, run_id: str) -> None:
    """Records that another job came under the run's key. Its sender learns so on asking for the result."""
    await _amend(bus, tenant, run_id, lambda claim: setattr(claim, "is_contested", True))


def check_uncontested(claim: RunClaim | None) -> None:
    if claim and claim.is_contested:
        raise KeyReusedError(
            "two different jobs were published under this run's key; publish again under a new key"
        )


async def submit(
    bus: Bus,
    tenant: str,
    kind: RunKind,
    job: bytes,
    key: str,
    api_key_id: str | None = None,
    *,
    repository_id: str | None = None,
) -> str:
    """Stores the job and returns its run's id. A repeat is published too, in case the first never was."""
    if repository_id:  # Each repository has keys of its own, as no client's key can hold a tab.
        key = f"{repository_id}\t{key}"
    run_id = run_id_for(tenant, key)
    run = Run(run_id, tenant, kind, datetime.now(UTC), repository_id=repository_id)
    await bus.room.check(tenant)  # before the claim, which is a write too
    claim = await claim_run(bus, run, job, api_key_id)
    await bus.publish(subjects.job(tenant, kind), job, {subjects.SUBMISSION_KEY_HEADER: key})
    await announce(bus, msgspec.structs.replace(run, created_at=claim.created_at), job)
    return run_id


async def announce(bus: Bus, run: Run, job: bytes) -> None:
    """Tells reporting of a stored job, so that lists show its run before any worker has taken it."""
    # The job runs without this notice, so its sender must not be told that it was refused.
    with suppress(UnavailableError, *BROKER_ERRORS):
        await bus.send(RunQueued(run, await read_body(job_labels, job)))


def _status_of(state: Body) -> RunStatus:
    """Reads only the start of a `RunState`, since merely skipping a large report would hold up the loop."""
    start = state[: limits.KIB] if isinstance(state, bytes) else state.part(0, limits.KIB)
    _, _, rest = start.partition(b'"status":"')
    return cast(RunStatus, rest.partition(b'"')[0].decode())


async def _ask_twice(bus: Bus, tenant: str, query: RunQuery) -> Body:
    """A process that is killed loses the request, and only a large result needs the full wait."""
    with suppress(NoAnswerError):
        return await bus.ask_long(tenant, query, _FIRST_ASK_SECONDS)
    return await bus.ask_long(tenant, query, limits.RESULT_SECONDS)


async def await_run(
    bus: Bus, tenant: str, run_id: str, seconds: float, *, with_recorded_values: bool = False
) -> tuple[RunStatus, Body]:
    """A claimed run's status and its `RunState` as JSON, once it has ended or the time is up."""
    clock = asyncio.get_running_loop().time
    deadline = clock() + seconds
    notices = await bus.client.subscribe(subjects.ended(tenant, run_id))
    try:
        while True:
            try:
                state = await _ask_twice(bus, tenant, RunQuery(run_id, with_recorded_values))
            except UnavailableError:
                if clock() >= deadline:
                    raise
            else:
                if state == b"null":
                    state = msgspec.json.encode(RunState(run_id, "queued"))
                status = _status_of(state)
                if status in ENDED or clock() >= deadline:
                    return status, state
            with suppress(TimeoutError):
                await notices.next_msg(timeout=max(min(deadline - clock(), _RECHECK_SECONDS), 0.001))
    finally:
        await notices.unsubscribe()
