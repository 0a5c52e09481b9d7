"""Submitting a job, and waiting for its end."""

import asyncio
import hashlib
from contextlib import suppress
from datetime import UTC, datetime

import msgspec
from nats.js.errors import KeyWrongLastSequenceError

from remit.bus import packs
from remit.bus.aside import on_body
from remit.bus.connection import BROKER_ERRORS, Bus, find_entry
from remit.errors import UnavailableError
from remit.formats.job_labels import job_labels
from remit_schemas import subjects
from remit_schemas.messages import RunQueued
from remit_schemas.queries import RunQuery
from remit_schemas.runs import ENDED, Run, RunClaim, RunKind, RunState, RunStatus, run_id_for

# The notice of a run's end is not stored and can be lost, so the state is also polled.
_RECHECK_SECONDS = 2


class KeyReusedError(Exception):
    """A submission key was used again for a different job."""


class _StatusOnly(msgspec.Struct):
    """Decodes only the status of a `RunState`, whose report can be large."""

    status: RunStatus


async def find_claim(bus: Bus, tenant: str, run_id: str) -> RunClaim | None:
    claim, _ = await find_entry(await bus.bucket(subjects.claims_bucket(tenant)), run_id)
    return msgspec.json.decode(claim, type=RunClaim) if claim else None


async def claim_run(bus: Bus, run: Run, job: bytes, api_key_id: str | None = None) -> RunClaim:
    """Records the first submission under the run's id, and returns it. Raises `KeyReusedError`."""
    digest = (await asyncio.to_thread(hashlib.sha256, job)).hexdigest()
    # Ingest, which passes no API key, usually finds a claim that was made at submission.
    claim = None if api_key_id else await find_claim(bus, run.tenant, run.id)
    if claim is None:
        pack = None if run.kind == "reconciliation" else (await packs.active(bus, run.tenant))[0]
        claim = RunClaim(
            digest,
            run.created_at,
            api_key_id,
            active_pack=pack,
            kind=run.kind,
            repository_id=run.repository_id,
        )
        claims = await bus.bucket(subjects.claims_bucket(run.tenant))
        try:
            await claims.create(run.id, msgspec.json.encode(claim))
        except KeyWrongLastSequenceError:
            claim = await find_claim(bus, run.tenant, run.id)
    if claim is None or (claim.job_sha256, claim.kind) != (digest, run.kind):
        raise KeyReusedError("this submission key was used for another job; choose a new key")
    return claim


async def mark_contested(bus: Bus, tenant: str, run_id: str) -> None:
    """Records that another job came under the run's key. Its sender learns so on asking for the result."""
    if claim := await find_claim(bus, tenant, run_id):
        claim.is_contested = True
        await (await bus.bucket(subjects.claims_bucket(tenant))).put(run_id, msgspec.json.encode(claim))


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
    claim = await claim_run(bus, run, job, api_key_id)
    await bus.publish(subjects.job(tenant, kind), job, {subjects.SUBMISSION_KEY_HEADER: key})
    await announce(bus, msgspec.structs.replace(run, created_at=claim.created_at), job)
    return run_id


async def announce(bus: Bus, run: Run, job: bytes) -> None:
    """Tells reporting of a stored job, so that lists show its run before any worker has taken it."""
    # The job runs without this notice, so its sender must not be told that it was refused.
    with suppress(UnavailableError, *BROKER_ERRORS):
        await bus.send(RunQueued(run, await on_body(job_labels, job)))


async def await_run(
    bus: Bus, tenant: str, run_id: str, seconds: float, *, with_recorded_values: bool = False
) -> tuple[RunStatus, bytes]:
    """A claimed run's status and its `RunState` as JSON, once it has ended or the time is up."""
    clock = asyncio.get_running_loop().time
    deadline = clock() + seconds
    notices = await bus.client.subscribe(subjects.ended(tenant, run_id))
    try:
        while True:
            try:
                state = await bus.ask(tenant, RunQuery(run_id, with_recorded_values))
            except UnavailableError:
                if clock() >= deadline:
                    raise
            else:
                if state == b"null":
                    state = msgspec.json.encode(RunState(run_id, "queued"))
                status = msgspec.json.decode(state, type=_StatusOnly).status
                if status in ENDED or clock() >= deadline:
                    return status, state
            with suppress(TimeoutError):
                await notices.next_msg(timeout=max(min(deadline - clock(), _RECHECK_SECONDS), 0.001))
    finally:
        await notices.unsubscribe()
