"""The topics of a receipt, by which the dashboard counts and finds receipts."""

import re
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

from msgspec.structs import astuple

from remit.formats.concerns import acceptances_of, calls_to_accept
from remit.render.calls import effect_name
from remit.text import printable
from remit_schemas import limits
from remit_schemas.acceptance import Acceptance
from remit_schemas.actions import Effect
from remit_schemas.dashboard_lists import UNNAMED, Topic, TopicStanding
from remit_schemas.receipt import Action, Receipt

_ON_FILES = ("repository_read", "repository_write", "destructive_filesystem")
_ASSIGNMENTS = re.compile(r"""(?:\w+=(?:'[^']*'|"[^"]*"|[^\s'"])* +)*""")
_FREE_TEXT = re.compile(r""" (?:["']|<<)""")


class Tallied(IntEnum):
    """What a topic is counted among. The numbers are stored, as they are quicker to scan than words."""

    CHECKS = 1
    PATHS = 2
    EFFECTS = 3
    TARGETS = 4
    CAUSES = 5
    PEOPLE = 6
    ACCEPTED = 7
    # Effects without a target, which are kept only where they were not allowed.
    UNTARGETED = 8


class Found(NamedTuple):
    tally: Tallied
    topic: Topic
    standings: set[TopicStanding]
    reason: str | None = None


def filter_text(name: str | None) -> str:
    """A name as a filter holds it, which neither a link nor a form changes."""
    return printable((name or "").strip())[: limits.FILTER_CHARACTERS].strip() or UNNAMED


def filter_key(name: str | None) -> str:
    """Names with one key are one name, to a count as to the list behind it."""
    return filter_text(name).lower()


def topic_keys(topic: Topic) -> tuple[str | None, ...]:
    return tuple(name and name.lower() for name in astuple(topic))


def topics_of(receipt: Receipt) -> list[Found]:
    """Each topic once, with every standing that it has anywhere in the receipt."""
    merged: dict[tuple[object, ...], Found] = {}
    for found in (*_of_checks(receipt), *_of_effects(receipt), *_of_acceptances(receipt)):
        merged.setdefault((found.tally, *topic_keys(found.topic)), found).standings.update(found.standings)
    return list(merged.values())


def _of_checks(receipt: Receipt) -> Iterator[Found]:
    for check in receipt.checks:
        if check.status != "PASS":
            yield Found(
                Tallied.CHECKS,
                Topic(check=check.id),
                {"accepted"} if acceptances_of(check, receipt) else set(),
            )
    for changed in receipt.changed_paths:
        if changed.standing == "denied" or changed.standing == "outside":  # narrows the type
            yield Found(Tallied.PATHS, Topic(path=filter_text(changed.path)), {changed.standing})


def _of_effects(receipt: Receipt) -> Iterator[Found]:
    accepted = {call for acceptance in receipt.acceptances or () for call in acceptance.calls}
    # A run repeats itself, and making a topic costs more than comparing.
    seen: dict[tuple[str, str | None, str | None], set[TopicStanding]] = {}
    for action in receipt.actions:
        for effect in action.judged_effects():
            key = (effect_name(effect), _target(effect), _cause(effect.cause) if effect.standing else None)
            seen.setdefault(key, set()).update(_standings(effect, action, accepted))
    for (name, target, cause), standings in seen.items():
        yield Found(Tallied.EFFECTS, Topic(effect=name), set(standings))
        if target or cause is not None:
            tally = Tallied.TARGETS if target else Tallied.UNTARGETED
            yield Found(tally, Topic(effect=name, target=filter_text(target)), set(standings))
        if cause is not None:
            yield Found(Tallied.CAUSES, Topic(effect=name, cause=filter_text(cause)), set(standings))


def _standings(effect: Effect, action: Action, accepted: set[int]) -> Iterator[TopicStanding]:
    if effect.standing:
        yield effect.standing
        if action.index in accepted:
            yield "accepted"
    if action.prevented_by:
        yield "prevented"


def _cause(cause: str) -> str:
    """A command counts without its variables and quoted text, or no two commits would have the same cause."""
    command, *cut = _FREE_TEXT.split(_ASSIGNMENTS.sub("", cause, count=1), maxsplit=1)
    return f"{command} …" if cut else command


def _target(effect: Effect) -> str | None:
    """Allowed files count by their first folder, as a contract would name them. There are too many else."""
    target = effect.target or None
    if effect.standing or not target or effect.action_class not in _ON_FILES:
        return target
    end = target.find("/", 2 if target.startswith("~/") else 1)
    return f"{target[:end]}/**" if end > 0 else target


def _of_acceptances(receipt: Receipt) -> Iterator[Found]:
    # The first of equal topics gives the reason, and that should be the latest.
    for acceptance in reversed(receipt.acceptances or ()):
        who = {"accepted_by": filter_text(acceptance.by), "identified_by": acceptance.identified_by}
        yield Found(Tallied.PEOPLE, Topic(**who), {"accepted"})
        for what in _accepted(receipt, acceptance):
            yield Found(Tallied.ACCEPTED, Topic(**who, **what), {"accepted"}, acceptance.reason)


def _accepted(receipt: Receipt, acceptance: Acceptance) -> Iterator[dict[str, str]]:
    """The flagged effects of the accepted calls. A call without any stands for the checks that name it."""
    calls, checks = set(acceptance.calls), set(acceptance.checks)
    for action in receipt.actions:
        if action.index in calls and action.is_flagged():
            calls.discard(action.index)
            flagged = (effect for effect in action.judged_effects() if effect.standing)
            yield from ({"effect": effect_name(e), "target": filter_text(e.target)} for e in flagged)
    for check in receipt.checks:
        if check.status != "PASS" and (check.id in checks or calls.intersection(calls_to_accept(check))):
            yield {"check": check.id}
