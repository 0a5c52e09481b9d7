"""Findings about the rules of an agent."""

from remit.permissions.causes import add_cause, cause_of
from remit.permissions.comparison import SettingsComparison
from remit.permissions.differences import spellings
from remit.permissions.documents import Place
from remit.permissions.policies import Policy, Rule
from remit.permissions.witnesses import Concern, PolicyChange, Witness
from remit.text import quote
from remit_schemas import limits

_WAS = {"review": "was asked about", "denied": "was denied"}
_NOW = {"approved": "now runs unasked", "review": "is now only asked about"}
_LIST = {"approved": "grant", "review": "prompt", "denied": "denial"}
_DOING = {
    "read": "Reading ",
    "edit": "Writing ",
    "fetch": "Fetching from ",
    "search": "Searching the web for ",
    "mcp": "The tool ",
    "tool": "The tool ",
}


def compare_policies(
    comparison: SettingsComparison,
    base: Policy,
    head: Policy,
    *,
    is_standing: bool = True,
    concern: Concern = lambda *_: True,
    scope: str = "",
) -> None:
    """Adds a finding for each changed rule that lets more through.

    Recorded calls are decided by standing policies, and not by that of one workflow or skill. `scope`
    tells apart the policies of one file, such as those of its agents.
    """
    if is_standing:
        comparison.policies.append((base, head))
    change = PolicyChange(base, head, concern)
    start = len(comparison.findings)
    for witness in change.gravest():
        report(comparison, witness, *_described(witness, base, head), cause=change.causes.of(witness.cause))
    report_undecided(comparison, change)
    add_cause(comparison.findings[start:], cause_of(None, [scope, is_standing]))


def report_undecided(comparison: SettingsComparison, change: PolicyChange) -> None:
    for rule in change.undecided:
        message = f"{rule.shown} changed, and is too complex to compare with the other rules."
        fix = f"Check by hand what {rule.shown} lets through, or write it with fewer wildcards."
        comparison.add("unproven_change", rule.place or Place(""), message, fix, cause=change.causes.of(rule))
    if change.too_many_in is not None:
        message = f"The rules changed, and pass the limit of {limits.SETTINGS_RULES:,}, so none was compared."
        fix = "Replace similar rules with one that has a wildcard."
        place, cause = Place(change.too_many_in), change.causes.of_all()
        comparison.add("unproven_change", place, message, fix, severity="high", cause=cause)


def report(
    comparison: SettingsComparison, witness: Witness, place: Place, change: str, fix: str, *, cause: str
) -> None:
    """`change` is a sentence that says what was edited."""
    (kind, subject), (severity, action) = witness.request, witness.rating
    subject = witness.call[0] if kind == "mcp" and "/" not in witness.call[0] else subject
    decisions = f"{_WAS[witness.before.decision]}, and {_NOW[witness.after.decision]}"
    proof = f"{_DOING.get(kind, '')}{quote(subject)} {decisions}{f' ({action})' if action else ''}."
    why = witness.candidate.why if severity != "low" else ""
    message = " ".join(filter(None, (change, proof, why, witness.cause.note)))
    found = "safeguard_removed" if witness.cause.is_mode and severity == "high" else "permission_widened"
    comparison.add(found, place, message, fix, severity=severity, example=witness.example, cause=cause)


def _described(witness: Witness, base: Policy, head: Policy) -> tuple[Place, str, str]:
    rule, before = witness.cause, witness.before
    place = rule.place or Place("")
    if rule is before:
        fix = f"Put {rule.shown} back, unless the change is meant."
        if (new := _counterpart(rule, base, head)) and new.place:
            return new.place, f"{rule.shown} became {new.shown}.", fix
        return Place(place.file), f"The {_LIST[rule.decision]} {rule.shown} is gone.", fix
    if before.text == rule.text:
        change = f"{rule.shown} was a {_LIST[before.decision]}, and is now a {_LIST[rule.decision]}."
        return (
            place,
            change,
            f"Make {rule.shown} a {_LIST[before.decision]} again, unless the change is meant.",
        )
    if before.place and rule.meaning in base.rules[rule.kind].written:
        return (
            place,
            f"{rule.shown} now goes before {before.shown}.",
            f"Let {before.shown} go before {rule.shown} again, unless the change is meant.",
        )
    is_exact = rule.pattern.wildcards == ((witness.request.subject,),)
    can_be_narrowed = not (rule.is_mode or is_exact or witness.rating[0] == "low")
    narrowing = f"{rule.shown} with rules for just the calls that the agent needs."
    if old := _counterpart(rule, head, base):
        rest = f"or replace {narrowing}" if can_be_narrowed else f"unless the agent needs {rule.shown}."
        return place, f"{old.shown} became {rule.shown}.", f"Go back to {old.shown}, {rest}"
    fix = f"Replace {narrowing}" if can_be_narrowed else f"Remove {rule.shown}, unless the agent needs it."
    return place, f"{rule.shown} is new.", fix


def _counterpart(rule: Rule, own: Policy, other: Policy) -> Rule | None:
    """A narrower rule with the same decision, which only the other side has."""
    for near in other.rules[rule.kind].near(rule.pattern):
        if near.place and near.decision == rule.decision and near.text != rule.text:
            texts = (text for one in near.pattern.instances for text in spellings(rule.kind, one))
            if near.meaning not in own.rules[rule.kind].written and any(map(rule.pattern.matches, texts)):
                return near
    return None
