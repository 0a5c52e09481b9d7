"""Settings that let an agent do unasked what the contract forbids, where the change brings that about."""

from collections.abc import Iterator

from remit.expansion.contract_previews.probes import probes_of
from remit.expansion.contract_previews.sides import Side, named
from remit.permissions.candidates import candidates_of
from remit.permissions.causes import RuleCauses, cause_of
from remit.permissions.comparison import SettingsComparison
from remit.permissions.documents import Place
from remit.permissions.gravity import graver, rated
from remit.permissions.policies import Kind, Policy, Request
from remit.permissions.real_calls import REAL_CALLS
from remit.permissions.witnesses import witnesses
from remit_schemas.actions import Effect
from remit_schemas.preview import DecidedScenario

_KINDS: tuple[Kind, ...] = ("shell", "edit", "read", "fetch", "search", "mcp")


def report_conflicts(comparison: SettingsComparison, was: Side, now: Side) -> None:
    """One finding for each rule."""
    is_changed = was.source != now.source or repr(was.rules) != repr(now.rules)
    # One rule can be in several policies, as for each folder that inherits it.
    reported: set[tuple[str, Place]] = set()
    for base, head in comparison.policies:
        causes = RuleCauses(base, head)
        for request in dict.fromkeys(_requests(base, head, now, is_changed=is_changed)):
            after = head.rule_for(request)
            if after.decision != "approved" or not after.place or (after.text, after.place) in reported:
                continue
            before = base.rule_for(request)
            was_unasked = before.decision == "approved"
            if was_unasked and (not is_changed or _forbidding(was, request, head.folder)):
                continue
            if (call := head.call_of(request)) and (effects := _forbidding(now, request, head.folder)):
                reported.add((after.text, after.place))
                # A tighter contract widens nothing, so it is never rated as a wider setting is.
                severity = "medium" if was_unasked else graver("medium", rated(request, effects)[0])
                forbids = "now forbids" if was_unasked else "forbids"
                message = (
                    f"{after.shown} lets the agent do unasked what the contract {forbids}. "
                    f"{named(request)} runs unasked, against {now.why(effects[0])}."
                )
                fix = "Narrow the setting, or deny the call there too. Only Remit's hook would stop it."
                example = DecidedScenario(
                    "witness", "witness", *call, None, {}, before.outcome, after.outcome
                )
                cause = f"{causes.of(after)} {cause_of(was.document.value, now.document.value)}"
                comparison.add(
                    "contract_conflict",
                    after.place,
                    message,
                    fix,
                    severity=severity,
                    example=example,
                    cause=cause,
                )


def _forbidding(side: Side, request: Request, folder: str) -> list[Effect]:
    """A denial comes before a missing grant."""
    objections = [effect for effect in side.objections(request, folder) if effect.standing != "undecided"]
    return sorted(objections, key=lambda effect: effect.standing != "denied")


def _requests(base: Policy, head: Policy, side: Side, *, is_changed: bool) -> Iterator[Request]:
    found = [one for one in witnesses(base, head) if one.request.kind in _KINDS]
    if not (found or is_changed):
        return
    for kind, subject in probes_of(side.contract, side.default_branch):
        yield Request(kind, subject.removeprefix(f"{head.folder}/") if head.folder else subject)
    yield from (one.request for one in found)
    for kind in _KINDS if is_changed else ():
        rules = [rule for rule in head.rules[kind] if rule.place and rule.decision == "approved"]
        named_by_rules = (one for rule in rules for one in candidates_of(rule))
        yield from (Request(kind, one.subject) for one in (*REAL_CALLS[kind], *named_by_rules))
