"""The results on this machine: through the reporting worker while a stack runs, or else from the file."""

import time
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, BinaryIO, Protocol, TypeVar

from remit import settings
from remit.errors import NoAnswerError, usage_error
from remit.runtime.local_broker import running_broker_url
from remit.runtime.waiting import despite_restarts
from remit.text import quote, quote_all
from remit_schemas.messages import ReportingInput
from remit_schemas.queries import Query

if TYPE_CHECKING:
    from remit.runtime.file_results import FileResults

Result = TypeVar("Result")

_LOCK_WAIT_SECONDS = 15


class LocalResults(Protocol):
    def save(self, messages: Sequence[ReportingInput]) -> None:
        """Stores all the messages of one run."""

    def ask(self, query: Query) -> bytes:
        """Returns the answer as JSON."""

    def export(self, since: datetime | None, target: BinaryIO) -> None: ...


def with_local_results(tenant: str, action: Callable[[LocalResults], Result]) -> Result:
    """`action` is repeated if the stack starts or stops meanwhile."""
    return despite_restarts(lambda: _try_once(tenant, action))


def _try_once(tenant: str, action: Callable[[LocalResults], Result]) -> Result:
    if url := running_broker_url():
        from remit.runtime.stack_results import StackResults

        return action(StackResults(url, tenant))
    return with_file(tenant, action)


def with_file(tenant: str, action: Callable[["FileResults"], Result]) -> Result:
    """DuckDB admits one process at a time, so a command retries while another has the file open."""
    from remit.runtime.file_results import DatabaseBusyError, FileResults

    deadline = time.monotonic() + _LOCK_WAIT_SECONDS
    while True:
        try:
            return action(FileResults(tenant))
        except DatabaseBusyError:
            if running_broker_url():
                raise NoAnswerError("a stack has just started; try again") from None
            if time.monotonic() > deadline:
                raise
            time.sleep(0.1)
        except RuntimeError as error:
            if error.args == ("Query interrupted",):  # DuckDB raises this in place of a signal's exception.
                raise KeyboardInterrupt from None
            raise


def choose_tenant(tenant: str | None, *, must_exist: bool = True) -> str:
    stored = settings.stored_tenants()
    if tenant is None and len(stored) == 1:
        return stored[0]
    tenant = tenant or settings.LOCAL_TENANT
    if tenant in stored or not must_exist or settings.nats_url():
        return tenant
    if stored:
        raise usage_error(
            f"the tenant {quote(tenant)} has no results; pass `--tenant` with one of {quote_all(stored)}"
        )
    raise usage_error(
        f"there are no results in {settings.home()} yet; run `remit demo` or `remit preview --save`"
    )
