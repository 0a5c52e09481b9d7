"""The part of a preview that compares two manifests and their packs."""

from collections.abc import Iterator

from msgspec.structs import replace

from remit.expansion.expectations import Expectations
from remit.expansion.field_warnings import field_warnings
from remit.expansion.meanings import members_meaning
from remit.expansion.policy_changes import compare_packs
from remit.expansion.proofs import prove_tools
from remit.expansion.replay import Replay
from remit.expansion.same_calls import safeguard_findings
from remit.expansion.scenarios import generate_scenarios
from remit.expansion.tool_changes import compare_tools, member_changes, unguarded_widenings
from remit.expansion.unique_ids import with_unique_ids
from remit.formats.manifest import tools_by_name
from remit.formats.spools import Collector, Spool
from remit.rules.evaluator import Evaluator
from remit.rules.findings import digest, finding
from remit.text import plural, quote_some
from remit_schemas import limits
from remit_schemas.manifest import JsonObject
from remit_schemas.messages import Authority, PreviewPlan, ScenarioBatch, ValidPreview
from remit_schemas.preview import Finding, Manifests, Scenario, ToolCounts
from remit_schemas.rules import RulePack

_NO_SCENARIOS = (
    "No scenarios were evaluated. Give the tools an `args_schema`, best with `examples`, or record calls in "
    "`.remit/authority-trace.jsonl` or a file passed with `--trace`."
)


def expand_manifests(job: ValidPreview) -> Iterator[PreviewPlan | ScenarioBatch]:
    base, head = tools_by_name(job.base.manifest), tools_by_name(job.head.manifest)
    manifests = Manifests(job.base.manifest, job.head.manifest or {})
    findings = list(compare_tools(base, head, job.head.pack))
    changed = {found.tool for found in findings if found.tool} & base.keys() & head.keys()
    counts = ToolCounts(
        tools_added=len(head.keys() - base.keys()),
        tools_removed=len(base.keys() - head.keys()),
        tools_changed=len(changed),
        tools_unchanged=len(base.keys() & head.keys()) - len(changed),
    )
    proved = prove_tools(job, changed)
    findings += unguarded_widenings(base, head, proved.proofs, proved.accepting_more)
    expectations = Expectations(job)
    findings += [*proved.findings, *expectations.findings()]
    for found in findings:
        if found.kind == "unguarded_tool" and found.tool in proved.hidden:
            proved.hidden[found.tool] = "high"
        found.id = digest(found.id, found.tool, proved.digests.get(found.tool or ""))
    findings += compare_packs(job.base.pack, job.head.pack, head)
    findings += _manifest_findings(manifests)

    generated, sampling_warnings = generate_scenarios(base, head)
    replay = Replay(job)
    observed, transcript_warnings = replay.transcript_scenarios()
    scenarios = Collector(Scenario)
    scenarios.extend(with_unique_ids(job.recorded, observed + generated + proved.witnesses))
    warnings = [*_warnings(job.base, job.head, findings), *sampling_warnings, *job.warnings]
    warnings += [*transcript_warnings, *expectations.warnings(), *field_warnings(job.base, job.head)]
    past, replay_plan = replay.history_scenarios(job.history) if job.history else ([], None)
    if not (scenarios.count or past) and job.has_real_tools:
        warnings.insert(0, _NO_SCENARIOS)

    count, batches = _batches(scenarios, has_history=bool(past))
    yield PreviewPlan(
        job.run,
        job.change,
        manifests,
        job.pack_hashes,
        counts,
        findings,
        proved.proofs,
        warnings,
        scenarios.count + len(past),
        count,
        proved.claims,
        replay_plan,
        digests=proved.digests,
        hidden=proved.hidden,
    )
    start = 0
    for index, own in enumerate(batches):
        batch = own + past if index == count - 1 else own
        names = sorted({scenario.tool_name for scenario in batch})
        sides = _trimmed(job.base, base, names), _trimmed(job.head, head, names)
        yield ScenarioBatch(job.run, index, start, *sides, batch)
        start += len(own)


def _batches(collector: Collector[Scenario], *, has_history: bool) -> tuple[int, Iterator[list[Scenario]]]:
    """How many there are, and the batches. History alone needs one too."""
    if isinstance(scenarios := collector.result(), Spool):
        return collector.batches, scenarios.batches()
    starts = range(0, len(scenarios) or has_history, limits.SCENARIOS_PER_BATCH)
    return len(starts), (list(scenarios[start : start + limits.SCENARIOS_PER_BATCH]) for start in starts)


def _manifest_findings(manifests: Manifests) -> list[Finding]:
    base, head = manifests.base, manifests.head
    if not (base and (changes := "; ".join(member_changes(base, head, ["tools"])))):
        return []
    findings = [finding("manifest_changed", None, f"The manifest: {changes}.")]
    findings += safeguard_findings(base, head, None, ["tools"])
    key = digest(members_meaning(base, ["tools"]), members_meaning(head, ["tools"]))
    return [replace(found, id=key) for found in findings]


def _trimmed(side: Authority, tools: dict[str, JsonObject], names: list[str]) -> Authority:
    """The side with only the named tools and their policies."""
    used = [tools[name] for name in names if name in tools]
    manifest = side.manifest and {"agent_id": side.manifest.get("agent_id"), "tools": used}
    policy_ids = {tool.get("policy_id") for tool in used}
    policies = side.pack.policies if side.pack else {}
    pack = side.pack and RulePack({key: policy for key, policy in policies.items() if key in policy_ids})
    return Authority(manifest, pack)


def _warnings(base: Authority, head: Authority, findings: list[Finding]) -> Iterator[str]:
    """What the preview could not check."""
    if base.manifest is None:
        yield "There is no base manifest, so every tool counts as new."
    at_base, at_head = (Evaluator(side.manifest, side.pack).warnings() for side in (base, head))
    yield from (warning if warning in at_base else f"At head: {warning}" for warning in at_head)
    yield from (f"At base: {warning}" for warning in at_base if warning not in at_head)

    tools = tools_by_name(head.manifest)
    reported = {found.tool for found in findings if found.kind == "unguarded_tool"}
    if unguarded := sorted(name for name in tools.keys() - reported if not tools[name].get("policy_id")):
        count = plural(len(unguarded), "tool")
        yield f"{count} still without a policy (every valid call is approved): {quote_some(unguarded)}."
