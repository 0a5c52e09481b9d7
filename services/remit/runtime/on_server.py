"""Running a job through the API, and waiting for its result."""

import time
import uuid
from typing import TypeVar

import httpx
import msgspec

from remit.console import progress_bar, working
from remit.errors import InputError, NoAnswerError, UnavailableError
from remit.runtime.api import Api, server_api
from remit.runtime.waiting import if_cut_short
from remit_schemas import subjects
from remit_schemas.runs import ENDED, RunState

Result = TypeVar("Result")

# Enough for a small job's result. Until the answer comes, the run's id is unknown.
_FIRST_WAIT_SECONDS = 1
_PROGRESS_SECONDS = 0.5
# How long a run may show no progress.
_STALL_SECONDS = 1800


def result_of(result: Result | None) -> Result:
    if result is None:
        raise UnavailableError("the run is complete, but has no result; check the server's version")
    return result


def run_on_server(
    server: str, route: str, job: msgspec.Struct, tenant: str | None, key: str | httpx.Auth | None = None
) -> RunState:
    with server_api(server, key, tenant) as api:
        with working("Waiting for the server"):
            state = submit(api, route, job, _FIRST_WAIT_SECONDS)
        return completed(follow(api, state))


def submit(api: Api, route: str, job: msgspec.Struct, wait: float = 0) -> RunState:
    # One key for all tries, so that a retry cannot start a second run.
    headers = {subjects.SUBMISSION_KEY_HEADER: uuid.uuid4().hex}
    with if_cut_short("The job may not be stored; run the command again."):
        return api.post(route, job, RunState, headers=headers, params={"wait": wait})


def follow(api: Api, state: RunState) -> RunState:
    """Waits until the run ends. The run goes on if the caller stops waiting."""
    fate = "goes on when a stack next runs" if api.is_temporary else "is not lost"
    command = f"remit runs show {state.run_id} --wait {api.options}"
    with if_cut_short(f"Run {state.run_id} {fate}; `{command}` gives its result."):
        return wait_for_end(api, state)


def wait_for_end(api: Api, state: RunState) -> RunState:
    if state.status in ENDED:
        return state
    deadline = time.monotonic() + _STALL_SECONDS
    with progress_bar(f"Run {state.run_id}") as show:
        while state.status not in ENDED:
            if time.monotonic() > deadline:
                raise NoAnswerError(f"run {state.run_id} is still {state.status}; check the server's /readyz")
            earlier = state.progress
            state = api.get(f"v1/runs/{state.run_id}", RunState, wait=_PROGRESS_SECONDS)
            if state.progress and state.progress != earlier:
                deadline = time.monotonic() + _STALL_SECONDS
            show(*(msgspec.structs.astuple(state.progress) if state.progress else (0, None)))
    return state


def completed(state: RunState) -> RunState:
    """Raises `InputError` if the run was rejected, and `UnavailableError` if it ended without a result."""
    if state.status == "rejected":
        raise InputError(*state.problems)
    if state.status != "complete":
        raise UnavailableError(f"run {state.run_id} {state.status}: {state.reason}")
    return state
