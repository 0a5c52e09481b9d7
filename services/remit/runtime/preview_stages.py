"""The stages of a preview, chained in one process."""

from collections.abc import Iterator, Sequence
from typing import Any, cast

from remit.errors import InputError
from remit.expansion.stage import expand
from remit.formats.spools import Collector
from remit.ingest.stage import ingest
from remit.reporting.stage import report
from remit_schemas.messages import DecisionBatch, PreviewPlan, ReportingInput, RunEnded, ScenarioBatch
from remit_schemas.preview import PreviewJob, PreviewReport
from remit_schemas.runs import Run


def chain_preview(
    run: Run, job: PreviewJob, *, has_real_tools: bool, is_stored: bool = True
) -> tuple[PreviewReport, Sequence[ReportingInput]]:
    """Returns the report and, if it `is_stored`, the messages for that. Raises `InputError` for a bad job."""
    valid = ingest(run, job)
    if isinstance(valid, RunEnded):
        raise InputError(*valid.problems)
    valid.has_real_tools = has_real_tools
    expanded = expand(valid)
    plan = cast(PreviewPlan, next(expanded))
    batches: Iterator[Any] = (_evaluate(batch) for batch in expanded if isinstance(batch, ScenarioBatch))
    messages = Collector[ReportingInput](cast(Any, ReportingInput))
    if is_stored:
        messages.extend([plan])
        batches = messages.passing(batches)
    return report(plan, batches), messages.result()


def _evaluate(batch: ScenarioBatch) -> DecisionBatch:
    from remit.evaluation.stage import evaluate  # noqa: PLC0415  # settings need no evaluator

    return evaluate(batch)
