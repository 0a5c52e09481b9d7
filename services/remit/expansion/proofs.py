"""Runs the prover on each tool, and turns its witnesses into scenarios."""

from msgspec import Struct

from remit.expansion.hidden_widenings import hidden_severity
from remit.expansion.meanings import meaning_of, read_by
from remit.expansion.same_calls import can_give
from remit.formats.args_schema import uncheckable
from remit.formats.json_text import canonical
from remit.formats.manifest import policy_of, schema_of, tools_by_name
from remit.rules.findings import digest, finding, proof_of
from remit.rules.prover.logic import Budget
from remit.rules.prover.proof import STEPS, Result, Transition, prove
from remit.rules.prover.references import fingerprint
from remit.rules.prover.sides import Side
from remit.text import quote
from remit_schemas import limits
from remit_schemas.messages import Authority, Claim, ValidPreview
from remit_schemas.preview import Finding, Proof, Scenario, Severity


class Proved(Struct):
    """`accepting_more` has the tools proved to approve more, other than through a removed argument.

    `digests` and `hidden` are as in a plan. `findings` are about calls that may newly go to review.
    """

    proofs: list[Proof] = []
    witnesses: list[Scenario] = []
    claims: list[Claim] = []
    accepting_more: set[str] = set()
    digests: dict[str, str] = {}
    hidden: dict[str, Severity] = {}
    findings: list[Finding] = []


def prove_tools(job: ValidPreview, changed: set[str]) -> Proved:
    """Proves every tool. `changed` has the tools whose entries differ in more than order and spelling."""
    proved, steps_left = Proved(), limits.PROOF_STEPS_PER_PREVIEW
    taken = {scenario.id for scenario in job.recorded if "/witness-" in scenario.id}
    base, head = _sides(job.base), _sides(job.head)
    for name in sorted(base | head):
        old, new = (side.get(name, Side(None, None)) for side in (base, head))
        result = _without_search(old, new, is_changed=name in changed, has_real_tools=job.has_real_tools)
        if result is None:
            budget = Budget(given := min(steps_left, limits.PROOF_STEPS))
            result = prove(old, new, budget)
            steps_left -= given - max(budget.left, 0)
        widenings = [transition for transition in result.transitions if transition.after == "approved"]
        proved.proofs.append(proof_of(name, bool(widenings), result.undecided_reason))
        proved.accepting_more.update(name for t in widenings if t.opens_schema or not t.is_idle)
        if canonical(old) != canonical(new):
            proved.digests[name] = digest(meaning_of(old), meaning_of(new))
        _add_unsettled(proved, name, old, new, result)
        claims = [(t, _digest(old, new, t, result) or proved.digests[name]) for t in result.transitions]
        examples = [(t, key, example) for t, key in claims for example in t.examples]
        for number, (t, key, example) in enumerate(examples, 1):
            scenario_id = f"{name}/witness-{number}"
            while scenario_id in taken:
                scenario_id += "+"
            call = (name, example.args, example.agent_id, example.context)
            proved.witnesses.append(Scenario(scenario_id, "witness", *call))
            claim = Claim(scenario_id, name, t.before, t.after, t.region, t.is_idle, t.opens_schema, key)
            proved.claims.append(claim)
    return proved


def _digest(old: Side, new: Side, transition: Transition, result: Result) -> str | None:
    """Only a complete proof gives any other widening a finding of its own. Otherwise every rule counts."""
    if transition.rules is None or result.unsettled:
        return None
    return digest(meaning_of(old, transition.rules[0]), meaning_of(new, transition.rules[1]))


def _add_unsettled(proved: Proved, name: str, old: Side, new: Side, result: Result) -> None:
    if not (unsettled := result.unsettled or (STEPS if result.undecided_reason else frozenset())):
        return
    reads_change = _read_parts(old) != _read_parts(new)
    proved.hidden[name] = hidden_severity(old, new, unsettled, reads_change=reads_change)
    # Any other finding of the proof is at least as grave as this one.
    is_shown = result.undecided_reason or not all(t.is_idle or t.opens_schema for t in result.transitions)
    may_ask = ("denied", "review") in unsettled and new.policy and can_give(new.policy, "review")
    if old.tool and may_ask and not is_shown:
        message = f"{quote(name)} may send calls to review that were refused. The prover could not tell."
        proved.findings.append(finding("unproven_change", name, message, "Read the change yourself."))


def _sides(authority: Authority) -> dict[str, Side]:
    agent_id = (authority.manifest or {}).get("agent_id") or ""
    return {
        name: Side(tool, policy_of(tool, authority.pack), agent_id)
        for name, tool in tools_by_name(authority.manifest).items()
    }


def _without_search(old: Side, new: Side, *, is_changed: bool, has_real_tools: bool) -> Result | None:
    if new.tool is None:
        return Result()
    if new.tool.get("policy_id") and new.policy is None:
        if old.tool and not is_changed and old.policy is None:
            return Result()
        policy = quote(new.tool["policy_id"])
        return Result(undecided_reason=f"its policy {policy} is in no rule pack at hand")
    if _deciding_parts(old) == _deciding_parts(new):
        return Result()
    if not has_real_tools and "tool" in _variables(old) | _variables(new):
        return Result(undecided_reason="its rules read `tool`, which takes a `--manifest`")
    if cause := uncheckable(schema_of(new.tool)):
        return Result(undecided_reason=f"its schema {cause}")
    return None


def _deciding_parts(side: Side) -> object:
    if side.tool is None:
        return None
    return (
        fingerprint(schema_of(side.tool)),
        bool(side.tool.get("policy_id")),
        [(rule.when, rule.decision) for rule in side.policy.rules] if side.policy else [],
        _read_parts(side),
    )


def _read_parts(side: Side) -> object:
    read = _variables(side)
    return canonical(side.tool) if "tool" in read else None, side.agent_id if "agent_id" in read else None


def _variables(side: Side) -> set[str]:
    """Which of `tool` and `agent_id` the rules read."""
    rules = side.policy.rules if side.policy else []
    return {name.partition(".")[0] for rule in rules for name in read_by(rule.when or "true")}
