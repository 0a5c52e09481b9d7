"""Submitting jobs; following, listing and cancelling runs; and querying their results."""

import asyncio
from datetime import UTC, datetime
from typing import Annotated

import msgspec
import structlog
from litestar import Response, get, post
from litestar.exceptions import ClientException
from litestar.handlers import HTTPRouteHandler
from litestar.params import FromPath, FromQuery, HeaderParameter, JSONBody, QueryParameter

from remit.bus.aside import on_body, read_body
from remit.bus.connection import BROKER_ERRORS
from remit.bus.runs import await_run, check_uncontested, checked_key, find_claim, submit
from remit.errors import UnavailableError, usage_error
from remit.formats.jobs import check_job
from remit.formats.run_states import decode_state
from remit.formats.scratch import Body, as_bytes
from remit.reconciliation.verification import verify
from remit.render.preview import preview_markdown
from remit.render.purges import purged_text
from remit.render.receipt import receipt_markdown
from remit.render.reevaluation import reevaluation_markdown
from remit.web.access import ApiRequest, bus_of, scopes
from remit.web.disconnects import ONLY_READS
from remit.web.parameters import BODY, After, Limit, checked_run_id, json_response, no_such_run
from remit_schemas import limits, subjects
from remit_schemas.bulk import ReevaluationJob
from remit_schemas.keys import Scope
from remit_schemas.preview import PreviewJob, SourceFile
from remit_schemas.queries import (
    ACCEPTED_MEANWHILE,
    Accepted,
    AcceptQuery,
    CancelQuery,
    RunQuery,
    RunsQuery,
    SqlQuery,
    SqlRequest,
    Table,
)
from remit_schemas.reconciliation import ReconciliationJob
from remit_schemas.runs import ENDED, Page, Run, RunKind, RunState, RunStatus, RunSummary

log = structlog.get_logger()

Wait = Annotated[float, QueryParameter(ge=0, le=limits.LONG_POLL_SECONDS)]
SubmissionKey = Annotated[str | None, HeaderParameter(name=subjects.SUBMISSION_KEY_HEADER)]

_MARKDOWN = "text/markdown"
# How a `Table` with an error starts. Any other can be too large to decode here.
_NO_COLUMNS = b'{"columns":[],'


def _job_route(path: str, job: type[msgspec.Struct], scope: Scope) -> HTTPRouteHandler:
    """The route reads its body itself, since Litestar would decode it on the event loop."""
    return post(
        path, status_code=202, request_max_body_size=limits.JOB_BYTES, security=scopes(scope), opt={BODY: job}
    )


@_job_route("/v1/previews", PreviewJob, "submit")
async def submit_preview(
    request: ApiRequest, wait: Wait = 0, submission_key: SubmissionKey = None
) -> Response[RunState]:
    """Submit a preview."""
    return await _submit(request, "preview", submission_key, wait)


@_job_route("/v1/reconciliations", ReconciliationJob, "submit")
async def submit_reconciliation(
    request: ApiRequest, wait: Wait = 0, submission_key: SubmissionKey = None
) -> Response[RunState]:
    """Submit the evidence of an agent's run."""
    return await _submit(request, "reconciliation", submission_key, wait)


@_job_route("/v1/reevaluations", ReevaluationJob, "admin")
async def submit_reevaluation(
    request: ApiRequest, wait: Wait = 0, submission_key: SubmissionKey = None
) -> Response[RunState]:
    """Decide every stored call under another rule pack."""
    return await _submit(request, "reevaluation", submission_key, wait)


async def _submit(
    request: ApiRequest, kind: RunKind, submission_key: str | None, wait: float
) -> Response[RunState]:
    """The job is stored as it was sent, byte for byte, unless a workflow's token overrules its repository."""
    key, workflow, job = request.auth, request.user, await request.body()
    repository = workflow.repository if workflow else None
    if corrected := await read_body(check_job, job, request.route_handler.opt[BODY], repository):
        job = await asyncio.to_thread(as_bytes, corrected)
    submission = (key.tenant, kind, job, checked_key(submission_key), key.id)
    run_id = await submit(
        bus_of(request), *submission, repository_id=workflow.repository_id if workflow else None
    )
    sender = {"workflow": msgspec.to_builtins(workflow)} if workflow else {}
    log.info("accepted", run_id=run_id, tenant=key.tenant, **sender)
    status: RunStatus = "queued"
    state: Body = msgspec.json.encode(RunState(run_id, status, kind))
    if wait:
        try:
            status, state = await _wait_for_run(request, run_id, wait)
        except (UnavailableError, *BROKER_ERRORS):
            log.warning("result not available yet", run_id=run_id)  # The job is stored all the same.
    return json_response(state, 200 if status in ENDED else 202, {"Location": f"/v1/runs/{run_id}"})


async def _wait_for_run(request: ApiRequest, run_id: str, wait: float) -> tuple[RunStatus, Body]:
    # Any manifest can name any agent, so a key that may only submit sees no recorded values.
    may_read = request.auth.scope != "submit"
    return await await_run(bus_of(request), request.auth.tenant, run_id, wait, with_recorded_values=may_read)


@get("/v1/runs", security=scopes("read"))
async def list_runs(
    request: ApiRequest, limit: Limit = 100, after: After = None, kind: FromQuery[RunKind | None] = None
) -> Response[Page[RunSummary]]:
    """List the runs, the latest first."""
    return json_response(await bus_of(request).ask(request.auth.tenant, RunsQuery(limit, after, kind)))


@get("/v1/runs/{run_id:str}", security=scopes("read", "submit"))
async def show_run(request: ApiRequest, run_id: FromPath[str], wait: Wait = 0) -> Response[RunState]:
    """Get a run's state, with its result once it is complete."""
    return json_response(await _visible_state(request, run_id, wait))


@get("/v1/runs/{run_id:str}/markdown", media_type=_MARKDOWN, security=scopes("read", "submit"))
async def show_markdown(request: ApiRequest, run_id: FromPath[str], wait: Wait = 0) -> str:
    """Get a complete run's report, receipt or re-evaluation as Markdown."""
    return await on_body(_markdown_of, await _visible_state(request, run_id, wait))


def _markdown_of(encoded: Body) -> str:
    state = decode_state(encoded)
    if state.report:
        return preview_markdown(state.report)
    if state.receipt:
        return receipt_markdown(state.receipt)
    if state.reevaluation:
        return reevaluation_markdown(state.reevaluation)
    what = "has no result in Markdown" if state.status == "complete" else f"is {state.status}"
    what = f"was {purged_text(state.purged)}" if state.purged else what
    advice = "get it as JSON" if state.status in ENDED else "pass `wait`, or ask again"
    raise ClientException(f"this run {what}; {advice}", status_code=409)


async def _visible_state(request: ApiRequest, run_id: str, wait: float) -> Body:
    key = request.auth
    claim = await find_claim(bus_of(request), key.tenant, checked_run_id(run_id))
    # A CI key can leak, so it sees only the runs that it submitted and those that came over NATS.
    # Those may be of any repository, so a token sees only what its own repository's tokens submitted.
    senders = (key.id,) if request.user else (key.id, None)
    if key.scope == "submit" and not (
        claim and {claim.api_key_id, *claim.other_senders}.intersection(senders)
    ):
        raise no_such_run()
    check_uncontested(claim)
    # Reporting also knows runs without a claim: loads, and runs that were saved without the broker.
    status, state = await _wait_for_run(request, run_id, wait)
    if claim is None and status == "queued":
        raise no_such_run()
    return state


@post("/v1/runs/{run_id:str}/cancel", status_code=200, security=scopes("admin"))
async def cancel_run(request: ApiRequest, run_id: FromPath[str]) -> Response[RunState]:
    """End a run that is in progress, and drop what it has stored. A run that has ended stays as it is."""
    tenant, bus = request.auth.tenant, bus_of(request)
    claim = await find_claim(bus, tenant, checked_run_id(run_id))
    if claim is None and await bus.ask(tenant, RunQuery(run_id)) == b"null":
        raise no_such_run()
    run = Run(run_id, tenant, claim.kind if claim else "load", datetime.now(UTC))
    return json_response(await bus.ask(tenant, CancelQuery(run)))


@post(
    "/v1/runs/{run_id:str}/acceptances",
    status_code=200,
    request_max_body_size=limits.INLINE_MESSAGE_BYTES // 2,
    security=scopes("admin"),
)
async def add_acceptances(request: ApiRequest, run_id: FromPath[str], data: JSONBody[Accepted]) -> RunState:
    """Add what `remit accept` recorded to a run's receipt. The server checks no name, and signs nothing."""
    tenant, bus = request.auth.tenant, bus_of(request)
    state = await on_body(_checked_state, await bus.ask(tenant, RunQuery(checked_run_id(run_id))), data)
    if await bus.ask(tenant, AcceptQuery(run_id, data)) != b'"saved"':
        raise ClientException(ACCEPTED_MEANWHILE, status_code=409)
    return state


def _checked_state(encoded: bytes, accepted: Accepted) -> RunState:
    """The run's state without its receipt, if that still verifies with the acceptances."""
    state = msgspec.json.decode(encoded, type=RunState | None)
    if state is None or state.receipt is None:
        raise no_such_run()
    if receipt := accepted.applied_to(state.receipt):
        source = SourceFile("the receipt", msgspec.json.encode(receipt).decode())
        if faults := verify(source, None).faults:
            raise usage_error(" ".join(faults))
    return RunState(state.run_id, state.status, state.kind, state.created_at)


@post(
    "/v1/sql",
    status_code=200,
    request_max_body_size=limits.INLINE_MESSAGE_BYTES // 2,
    security=scopes("read"),
    opt={ONLY_READS: True},
)
async def run_query(request: ApiRequest, data: JSONBody[SqlRequest]) -> Response[Table]:
    """Run one SELECT on the tenant's results."""
    table = await bus_of(request).ask(request.auth.tenant, SqlQuery(data.sql))
    if table.startswith(_NO_COLUMNS) and (error := msgspec.json.decode(table, type=Table).error):
        raise usage_error(error)
    return json_response(table)


ROUTES = [
    submit_preview,
    submit_reconciliation,
    submit_reevaluation,
    list_runs,
    show_run,
    show_markdown,
    cancel_run,
    add_acceptances,
    run_query,
]
