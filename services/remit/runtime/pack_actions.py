"""Pushing and activating a tenant's rule packs, for the API and for commands without a server."""

import asyncio
import os
import pwd
import uuid
from contextlib import suppress
from datetime import UTC, datetime

import msgspec

from remit.bus import packs
from remit.bus.connection import Bus
from remit.bus.runs import submit
from remit.errors import NoAnswerError, UnavailableError
from remit.rules.pack import pack_hash, parse_pack
from remit.rules.pack_changes import policy_changes
from remit.text import quote_some
from remit_schemas import subjects
from remit_schemas.bulk import Activation, PackEffect, PackEvent, PackVersion, PolicyLoss, ReevaluationJob
from remit_schemas.preview import SourceFile
from remit_schemas.queries import PacksChanged, PolicyUseQuery
from remit_schemas.rules import RulePack

_TELL_SECONDS = 3


class UnknownPackError(UnavailableError):
    """No pushed pack has the hash, or several do."""


class PackRefusedError(UnavailableError):
    """The pack would take a policy from a tool in use."""


def local_actor() -> str:
    try:
        return f"user:{pwd.getpwuid(os.getuid()).pw_name}"
    except KeyError:  # as in a container that runs under a bare number
        return f"user:{os.getuid()}"


async def push(bus: Bus, tenant: str, source: SourceFile, actor: str) -> PackVersion:
    pack = await asyncio.to_thread(parse_pack, source)
    version = await packs.push(bus, tenant, source, pack, await asyncio.to_thread(pack_hash, pack), actor)
    await _tell_reporting(bus, tenant)
    return version


async def full_hash(bus: Bus, tenant: str, prefix: str) -> str:
    if found := await packs.find(bus, tenant, prefix):
        return found
    raise UnknownPackError(packs.not_found(prefix))


async def effect_of(bus: Bus, tenant: str, prefix: str) -> PackEffect:
    wanted = await full_hash(bus, tenant, prefix)
    effect = await _effect(bus, tenant, wanted, (await packs.active(bus, tenant))[0])
    known = [*(await _parsed(bus, tenant, wanted)).policies, *effect.removed]
    # This gives only a warning, which is not worth a long wait.
    with suppress(UnavailableError):
        query = PolicyUseQuery(known, await packs.hashes(bus, tenant), is_negated=True)
        others = msgspec.json.decode(await bus.ask(tenant, query, _TELL_SECONDS), type=list[PolicyLoss])
        effect.missing = sorted({each.policy_id for each in others})
    return effect


async def activate(bus: Bus, tenant: str, prefix: str, actor: str, key_id: str, *, force: bool) -> Activation:
    wanted = await full_hash(bus, tenant, prefix)
    name = await packs.name_of(bus, tenant, wanted)
    while True:
        previous, revision = await packs.active(bus, tenant)
        if previous == wanted:
            activation = Activation(wanted, previous, None)
            break
        effect = await _effect(bus, tenant, wanted, previous)
        if effect.needs_force and not force:
            raise _refusal(effect)
        # The run is submitted first, so that a retry after a crash between the two steps finds the same run.
        job = msgspec.json.encode(ReevaluationJob(pack=wanted, against=previous, is_activation=True))
        # No client's key can hold a tab, so none can collide with this one.
        run_id = await submit(bus, tenant, "reevaluation", job, f"activation\t{revision} {wanted}", key_id)
        what = (wanted, name, actor, previous, effect.needs_force, run_id)
        event = PackEvent(uuid.uuid4().hex, datetime.now(UTC), "activate", *what)
        if await packs.activate(bus, tenant, event, revision):
            activation = Activation(wanted, previous, run_id, effect)
            break
    await _tell_reporting(bus, tenant)
    return activation


async def _effect(bus: Bus, tenant: str, wanted: str, previous: str | None) -> PackEffect:
    old = await _parsed(bus, tenant, previous) if previous else None
    changes = policy_changes(old, await _parsed(bus, tenant, wanted))
    losses = await _users(bus, tenant, changes.removed) if changes.removed else []
    return PackEffect(wanted, previous, *changes, losses)


async def _parsed(bus: Bus, tenant: str, pack: str) -> RulePack:
    return await asyncio.to_thread(parse_pack, await packs.source_of(bus, tenant, pack))


async def _users(bus: Bus, tenant: str, policies: list[str]) -> list[PolicyLoss] | None:
    """None if reporting does not answer."""
    try:
        answer = await bus.ask(tenant, PolicyUseQuery(policies, await packs.hashes(bus, tenant)))
    except UnavailableError:
        return None
    return msgspec.json.decode(answer, type=list[PolicyLoss])


def _refusal(effect: PackEffect) -> Exception:
    if effect.losses is None:
        return NoAnswerError(
            "the pack removes policies, and the reporting worker does not say which tools use them; "
            "check that it runs, or pass `--force`"
        )
    lacking = quote_some(sorted({loss.policy_id for loss in effect.losses}))
    return PackRefusedError(
        f"the pack was not activated, as it lacks policies that tools in use have: {lacking}; "
        "put them back, or pass `--force`"
    )


async def _tell_reporting(bus: Bus, tenant: str) -> None:
    """So that the caller's next query shows the change. If this is lost, reporting finds it by itself."""
    with suppress(UnavailableError):
        await bus.ask_on(subjects.packs_changed(tenant), PacksChanged(), _TELL_SECONDS)
