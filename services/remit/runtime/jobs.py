"""Choosing where a job runs: on a server, or in this process. Only the code of that way is imported."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import chain, repeat
from typing import TYPE_CHECKING

from remit import settings
from remit.console import working
from remit.reconciliation.sealing import Signer
from remit_schemas.messages import ReportingInput, ValidReconciliation
from remit_schemas.preview import PreviewJob, PreviewReport
from remit_schemas.receipt import Receipt
from remit_schemas.reconciliation import ReconciliationJob
from remit_schemas.runs import Run, RunKind, run_id_for

if TYPE_CHECKING:
    from httpx import Auth

    from remit.classifier.calls import Guess

# A second process pays for itself from about here.
_CALLS_FOR_TWO_CORES = 500
# Less than half, as this process also classifies again the later calls that depend on earlier ones.
_OWN_SHARE = 0.45


def new_run(kind: RunKind, tenant: str | None) -> Run:
    tenant = tenant or settings.LOCAL_TENANT
    return Run(run_id_for(tenant, os.urandom(16).hex()), tenant, kind, datetime.now(UTC))


def run_preview(
    job: PreviewJob,
    *,
    server: str | None = None,
    key: "str | Auth | None" = None,
    save: bool = False,
    tenant: str | None = None,
    has_real_tools: bool = True,
) -> PreviewReport:
    """Raises `InputError` for a job that ingest rejects."""
    if server:
        from remit.runtime.on_server import result_of, run_on_server

        return result_of(run_on_server(server, "v1/previews", job, tenant, key).report)
    from remit.runtime.preview_stages import chain_preview

    with working("Previewing"):
        report, messages = chain_preview(new_run("preview", tenant), job, has_real_tools=has_real_tools)
        if save:
            _save(messages)
    return report


def run_reconciliation(
    job: ReconciliationJob,
    signer: Signer | None = None,
    *,
    server: str | None = None,
    save: bool = False,
    tenant: str | None = None,
) -> Receipt:
    if server:
        from remit.runtime.on_server import result_of, run_on_server

        return result_of(run_on_server(server, "v1/reconciliations", job, tenant).receipt)
    from remit.reconciliation.stage import reconcile

    # In this order, because a process that shows its progress has a thread, and so cannot fork.
    with _guesses(job) as guesses, working("Judging the calls"):
        issued = reconcile(
            ValidReconciliation(new_run("reconciliation", tenant), job),
            signer,
            is_stored=save,
            guesses=guesses,
        )
        if save:
            _save([issued])
    return issued.receipt


@contextmanager
def _guesses(job: ReconciliationJob) -> Iterator[Iterable["Guess | None"]]:
    """Has a second core classify the later part of a long run."""
    calls = job.transcript.calls
    if len(calls) < _CALLS_FOR_TWO_CORES:
        yield ()
        return
    from remit.classifier.calls import guess_calls
    from remit.runtime.second_core import on_second_core

    own = int(len(calls) * _OWN_SHARE)
    with on_second_core(guess_calls(calls[own:], job.places, job.project_files)) as later:
        yield chain(repeat(None, own), later)


def _save(messages: list[ReportingInput]) -> None:
    from remit.runtime.local_results import with_local_results

    with_local_results(messages[0].run.tenant, lambda results: results.save(messages))
