"""One attempt at a load: begun before its first part, and ended if the user stops the command."""

import re
import shlex
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from remit.console import say
from remit.errors import NoAnswerError, UnavailableError
from remit.runtime.api import Api, NotFoundError
from remit.runtime.waiting import STOPS
from remit_schemas import limits
from remit_schemas.bulk import LoadPart
from remit_schemas.runs import RunState

_CANCEL_SECONDS = 3


@contextmanager
def load_attempt(api: Api, load_id: str) -> Iterator[Callable[[LoadPart], object]]:
    """Yields the function that sends a part. Threads may call it, in any order of parts."""
    try:
        attempt = {}
        with suppress(NotFoundError):  # Remit 0.1 begins a load with its first part.
            begun_at = api.post(f"v1/loads/{load_id}", None, RunState).created_at
            attempt = {"begun_at": begun_at.isoformat()} if begun_at else {}
        yield lambda part: api.post(f"v1/loads/{load_id}/parts", part, RunState, params=attempt)
    except STOPS:
        say(f"Interrupted. {_cancel(api, load_id)}")
        raise
    except NoAnswerError as error:
        raise NoAnswerError(f"{error}. {_unfinished(load_id)}") from None


def _cancel(api: Api, load_id: str) -> str:
    route = f"v1/runs/{load_id}/cancel"
    try:
        state = api.post(route, None, RunState, patience=_CANCEL_SECONDS, timeout=3 * _CANCEL_SECONDS)
    except NotFoundError:
        return "No call was added."
    except (UnavailableError, *STOPS):
        return _unfinished(load_id)
    if state.load:
        return f"Load {load_id} was complete already; `remit purge {load_id} {api.options}` removes it."
    return f"Load {load_id} is cancelled, and no call was added."


def _unfinished(load_id: str) -> str:
    command = re.sub(r"(?<=://)[^/\s]*@", "", shlex.join(["remit", *sys.argv[1:]]))  # without a password
    minutes = limits.LOAD_IDLE_SECONDS // 60
    return (
        f"Load {load_id} counts only once it is whole, and is cancelled after {minutes} idle minutes. "
        f"To finish it, run `{command}` again; no call counts twice."
    )
