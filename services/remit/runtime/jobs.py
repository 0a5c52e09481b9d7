"""Choosing where a job runs: on a server, or in this process. Only the code of that way is imported."""

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from remit import settings
from remit.console import working
from remit.reconciliation.sealing import Signer
from remit.shortcuts import LENT, Shortcuts
from remit_schemas.messages import ReportingInput, ValidReconciliation
from remit_schemas.preview import PreviewJob, PreviewReport
from remit_schemas.receipt import Receipt
from remit_schemas.reconciliation import ReconciliationJob
from remit_schemas.runs import Run, RunKind, run_id_for

if TYPE_CHECKING:
    from httpx import Auth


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
        report, messages = chain_preview(
            new_run("preview", tenant), job, has_real_tools=has_real_tools, is_stored=save
        )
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

    with working("Judging the calls"), with_shortcuts():
        issued = reconcile(
            ValidReconciliation(new_run("reconciliation", tenant), job), signer, is_stored=save
        )
        if save:
            _save([issued])
    return issued.receipt


@contextmanager
def with_shortcuts() -> Iterator[None]:
    """Within it, the classifier's passes over a run share their results, and may use a second core."""
    # Windows cannot fork, and on macOS the system's own libraries make it unsafe.
    token = LENT.set(LENT.get() or Shortcuts(_on_second_core if sys.platform == "linux" else None))
    try:
        yield
    finally:
        LENT.reset(token)


def _on_second_core(items: Iterable[Any]) -> AbstractContextManager[Iterator[Any]]:
    from remit.runtime.second_core import on_second_core

    return on_second_core(items)


def _save(messages: Sequence[ReportingInput]) -> None:
    from remit.runtime.local_results import with_local_results

    with_local_results(messages[0].run.tenant, lambda results: results.save(messages))
