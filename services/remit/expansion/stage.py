"""A validated preview becomes a plan for reporting and batches of scenarios for evaluation."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from remit.expansion.settings import preview_settings
from remit.formats.agent_calls import manifest_namer
from remit.formats.manifest import tools_by_name
from remit.formats.spools import collected
from remit_schemas.messages import PreviewPlan, ScenarioBatch, ValidPreview
from remit_schemas.preview import Manifests, Scenario, ToolCounts

_NOTHING_EXPECTED = "The `expect` of trace rows was not checked, as that takes a manifest."
_NO_CALLS_REPLAYED = (
    "No recorded call was replayed, as none is of an agent whose rules are in these settings."
)


def expand(job: ValidPreview) -> Iterator[PreviewPlan | ScenarioBatch]:
    """The plan comes first. The same job gives the same messages, so that a redelivery repeats them."""
    name_of = manifest_namer(tools_by_name(job.base.manifest) | tools_by_name(job.head.manifest))
    if any(name_of(call.tool_name) != call.tool_name for call in job.recorded):
        named = (replace(call, tool_name=name_of(call.tool_name)) for call in job.recorded)
        job = replace(job, recorded=collected(Scenario, named))
    messages: Iterable[PreviewPlan | ScenarioBatch]
    if job.head.manifest:
        from remit.expansion.manifests import expand_manifests  # noqa: PLC0415  # settings need no prover

        messages = expand_manifests(job)
    else:
        messages = [_empty_plan(job)]
    for message in messages:
        if isinstance(message, PreviewPlan):
            message.accept, message.places = job.accept, job.places
        if job.settings and isinstance(message, PreviewPlan):
            rows, head_sha = _other_calls(job), job.change.head_sha
            message.settings, findings, warnings = preview_settings(job.settings, rows, head_sha)
            message.findings += findings
            message.warnings += warnings
            is_unused = (job.recorded or job.transcripts) and not (
                job.head.manifest or message.settings.history
            )
            if is_unused and job.settings.is_changed():
                message.warnings.append(_NO_CALLS_REPLAYED)
        yield message


def _other_calls(job: ValidPreview) -> Sequence[Scenario]:
    """The calls of traces that are to no tool of the manifests, and so may be to an agent's own."""
    tools = tools_by_name(job.base.manifest) | tools_by_name(job.head.manifest)
    return collected(Scenario, (call for call in job.recorded if call.tool_name not in tools))


def _empty_plan(job: ValidPreview) -> PreviewPlan:
    nothing = Manifests(None, {}), job.pack_hashes, ToolCounts(0, 0, 0, 0)
    warnings = job.warnings + [_NOTHING_EXPECTED] * any(call.expect for call in job.recorded)
    return PreviewPlan(job.run, job.change, *nothing, [], [], warnings, scenarios=0, batches=0)
