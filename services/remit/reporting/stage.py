"""A plan and its decisions become a report."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from msgspec import Struct
from msgspec.structs import asdict, replace

from remit.formats.manifest import is_destructive, tools_by_name
from remit.formats.spools import Collector
from remit.formats.tool_natures import nature_of
from remit.render.findings import call_text
from remit.reporting.identity import identified, refusal_warnings, unmatched_warnings
from remit.reporting.places import located
from remit.rules.findings import digest, finding, proof_of
from remit.rules.severities import kind_of_change, unproven_severity
from remit.text import plural, quote
from remit_schemas.history import History, HistoryChange, Origin, ToolHistory
from remit_schemas.messages import Claim, DecisionBatch, PreviewPlan, ReplayPlan
from remit_schemas.preview import (
    RISKS,
    SEVERITY_OF_KIND,
    DecidedScenario,
    Finding,
    PreviewReport,
    Proof,
    Summary,
)
from remit_schemas.rules import Decision, Outcome, change_rank

_PAST: dict[Decision, str] = {
    "approved": "was approved",
    "review": "needed review",
    "denied": "was denied",
    "no_match": "matched no rule",
    "missing_tool": "had no tool",
}
_PRESENT: dict[Decision, str] = {
    "approved": "is now approved",
    "review": "now goes to review",
    "denied": "is now denied",
    "no_match": "now matches no rule",
    "missing_tool": "now has no tool",
}
_UNCONFIRMED = "the evaluator did not confirm its witness"


class _Group(Struct):
    """Scenarios whose decision changes for the same reason. `claims` are those on its witnesses."""

    example: DecidedScenario
    count: int = 0
    claims: list[Claim] = []


def report(plan: PreviewPlan, batches: Iterable[DecisionBatch]) -> PreviewReport:
    """The batches must be in order."""
    scenarios = Collector(DecidedScenario)
    concluded = conclude(plan, scenarios.passing(each for batch in batches for each in batch.scenarios))
    scenarios.extend(plan.settings_witnesses())
    return replace(concluded, scenarios=scenarios.result())


def conclude(plan: PreviewPlan, scenarios: Iterable[DecidedScenario]) -> PreviewReport:
    """The report without its list of scenarios. `scenarios` need only hold those whose decision changes."""
    replayed: list[DecidedScenario] = []

    def changed() -> Iterator[DecidedScenario]:
        for scenario in scenarios:
            if scenario.before.decision != scenario.after.decision:
                if scenario.source == "history":
                    replayed.append(scenario)
                yield scenario

    groups = _grouped(plan, changed())
    proofs = _confirmed(plan, groups)
    findings = [*plan.findings, *(_decision_finding(plan, group) for group in groups if _is_news(group))]
    findings = identified(_ranked(plan, [*findings, *_unproven(plan, proofs)]), plan.accept)
    findings = located(findings, plan)
    severities = Counter(found.severity for found in findings)
    witnesses = plan.settings_witnesses()
    summary = Summary(
        **asdict(plan.tool_counts),
        scenarios=plan.scenarios + len(witnesses),
        decisions_changed=sum(group.count for group in groups)
        + sum(each.before.decision != each.after.decision for each in witnesses),
        high=severities["high"],
        medium=severities["medium"],
        low=severities["low"],
    )
    return PreviewReport(
        run_id=plan.run.id,
        created_at=plan.run.created_at,
        **asdict(plan.change),
        agent_id=plan.manifests.head.get("agent_id"),
        risk=findings[0].severity if findings else "none",
        summary=summary,
        warnings=plan.warnings
        + refusal_warnings(findings, plan.accept)
        + unmatched_warnings(findings, plan.accept),
        findings=findings,
        proofs=proofs,
        scenarios=[],
        manifests=plan.manifests,
        pack_hashes=plan.pack_hashes,
        history=_summarise_replay(plan.replay, replayed, proofs) if plan.replay else None,
        settings=plan.settings,
    )


def _grouped(plan: PreviewPlan, changed: Iterable[DecidedScenario]) -> list[_Group]:
    claims = {claim.scenario_id: claim for claim in plan.claims}
    groups: dict[tuple[object, ...], _Group] = {}
    by_rules: dict[tuple[object, ...], _Group] = {}
    for scenario in changed:
        before, after = scenario.before, scenario.after
        rules = (scenario.tool_name, before.decision, before.rule, after.decision, after.rule)
        # Recorded calls have lost the reasons that tell groups apart. They come last, and join by rule.
        group = by_rules.get(rules) if scenario.source == "history" else None
        group = group or groups.setdefault(
            (scenario.tool_name, before, before.cause, after, after.cause), _Group(scenario)
        )
        by_rules.setdefault(rules, group)
        group.count += 1
        claim = claims.get(scenario.id) if scenario.source == "witness" else None
        if claim and (claim.before, claim.after) == (before.decision, after.decision):
            group.example = group.example if group.claims else scenario
            group.claims.append(claim)
    return _without_repeats(plan, list(groups.values()))


def _without_repeats(plan: PreviewPlan, groups: list[_Group]) -> list[_Group]:
    """A complete proof shows every widening, so no trace adds a finding: its calls join the gravest alike."""

    def rules_of(group: _Group) -> tuple[object, ...]:
        sides = group.example.before, group.example.after
        return group.example.tool_name, *((side.decision, side.rule, side.cause) for side in sides)

    proved: dict[tuple[object, ...], _Group] = {}
    for group in sorted(groups, key=lambda one: all(c.is_idle or c.opens_schema for c in one.claims)):
        if group.claims and group.example.tool_name not in plan.hidden:
            proved.setdefault(rules_of(group), group)
    kept = []
    for group in groups:
        if not group.claims and (alike := proved.get(rules_of(group))):
            alike.count += group.count
        else:
            kept.append(group)
    return kept


def _confirmed(plan: PreviewPlan, groups: list[_Group]) -> list[Proof]:
    """A tool is widened if the evaluator says so of any call, whatever the prover said."""
    widened = {group.example.tool_name for group in groups if group.example.after.decision == "approved"}
    confirmed = {claim.scenario_id for group in groups for claim in group.claims}
    unconfirmed = {c.tool for c in plan.claims if c.after == "approved" and c.scenario_id not in confirmed}
    proofs = []
    for proof in plan.proofs:
        reason = proof.reason or (_UNCONFIRMED if proof.tool in unconfirmed else None)
        proofs.append(proof_of(proof.tool, proof.tool in widened, reason))
    return proofs


def _unproven(plan: PreviewPlan, proofs: list[Proof]) -> Iterator[Finding]:
    reported = {found.tool for found in plan.findings if found.kind == "unproven_change" and not found.source}
    tools = tools_by_name(plan.manifests.base) | tools_by_name(plan.manifests.head)
    for proof in proofs:
        if not proof.reason:
            continue
        severity = unproven_severity(proof.tool, plan.hidden, plan.claims)
        if proof.tool not in reported or severity == "high":
            claim = "may approve still more" if proof.result == "widened" else "may approve more than before"
            if severity == "high" and tools[proof.tool].get("policy_id"):
                claim = "may approve calls that needed review"
            message = f"{quote(proof.tool)} {claim}: {proof.reason}."
            fix = "Read the change yourself, or add a trace of it."
            found = finding("unproven_change", proof.tool, message, fix)
            yield replace(found, severity=severity, id=digest(proof.tool, plan.digests.get(proof.tool)))


def _is_news(group: _Group) -> bool:
    """Unless a call is approved, `tool_added` or `tool_removed` says all there is to say."""
    before, after = group.example.before.decision, group.example.after.decision
    return after == "approved" or "missing_tool" not in (before, after)


def _decision_finding(plan: PreviewPlan, group: _Group) -> Finding:
    tool, before, after = group.example.tool_name, group.example.before, group.example.after
    kind = kind_of_change(before.decision, after.decision, group.claims)
    was, now = _PAST[before.decision] + _cause_text(before), _PRESENT[after.decision] + _cause_text(after)
    region = " ".join(dict.fromkeys(claim.region for claim in group.claims if claim.region)) or None
    if group.claims:
        message = f"{quote(call_text(group.example))} {was} and {now}. {region or ''}".rstrip()
        key = digest(tool, sorted({claim.digest for claim in group.claims}), before.cause, after.cause)
    else:
        message = f"{quote(tool)}: a call {was} and {now}; seen in {plural(group.count, 'scenario')}."
        key = digest(tool, plan.digests.get(tool), was, now)
    if kind == "tool_changed":
        message += " Head neither declares nor reads that argument."
    example = None if group.example.source == "history" else group.example
    return replace(finding(kind, tool, message), count=group.count, example=example, region=region, id=key)


def _cause_text(outcome: Outcome) -> str:
    if outcome.cause == "rule":
        # A rule's own reason is its author's prose, and may be long.
        return f" (rule {quote(outcome.rule or '')})"
    return "" if outcome.decision == "missing_tool" else f" ({outcome.reason})"


def _ranked(plan: PreviewPlan, findings: list[Finding]) -> list[Finding]:
    """Sorts by severity, and then puts destructive tools first and others without annotations next."""
    tools = tools_by_name(plan.manifests.base) | tools_by_name(plan.manifests.head)
    tool_ranks = {
        name: 2 if not is_destructive(tool) else 0 if nature_of(tool) else 1 for name, tool in tools.items()
    }
    kinds = list(SEVERITY_OF_KIND)
    return sorted(
        findings,
        key=lambda found: (
            -RISKS.index(found.severity),
            1 if found.source else tool_ranks.get(found.tool or "", 1),
            kinds.index(found.kind),
            found.source or "",
            found.line or 0,
            found.tool or "",
            found.message,
        ),
    )


def _summarise_replay(plan: ReplayPlan, replayed: list[DecidedScenario], proofs: list[Proof]) -> History:
    """`replayed` has the recorded calls whose decision changes."""
    alike: defaultdict[tuple[str, Decision, Decision], list[Origin]] = defaultdict(list)
    for scenario in replayed:
        key = (scenario.tool_name, scenario.before.decision, scenario.after.decision)
        alike[key].append(plan.origins[scenario.id])
    changes = [
        HistoryChange(
            *key,
            calls=sum(origin.occurrences for origin in origins),
            receipts=list(dict.fromkeys(origin.run_id for origin in origins if origin.is_receipt)),
            loads=list(dict.fromkeys(origin.run_id for origin in origins if not origin.is_receipt)),
        )
        for key, origins in alike.items()
    ]
    approved: Counter[str] = Counter()
    for change in changes:
        approved[change.tool] += change.calls if change.after == "approved" else 0
    return History(
        recorded=sum(plan.recorded.values()),
        replayed=sum(plan.replayed.values()),
        masked=plan.masked,
        to_other_tools=plan.to_other_tools,
        changes=sorted(changes, key=lambda c: (change_rank(c.before, c.after), -c.calls, c.tool)),
        tools=[
            ToolHistory(name, plan.recorded.get(name, 0), plan.replayed.get(name, 0), approved[name])
            for name in (proof.tool for proof in proofs if proof.result == "widened")
        ],
        never_called=plan.never_called,
        origins={scenario.id: plan.origins[scenario.id] for scenario in replayed},
    )
