"""The HTTP API without a server or a key: its routes in this process, on the local broker."""

import asyncio
import threading
from collections.abc import Coroutine, Iterator
from contextlib import AsyncExitStack, closing, contextmanager, suppress
from datetime import UTC, datetime
from typing import Any, TypeVar

import httpx
import structlog
from litestar import Litestar
from litestar.datastructures import State

from remit import settings
from remit.bus.connection import Bus, connect
from remit.errors import NoAnswerError, UnavailableError
from remit.runtime.api import Api
from remit.runtime.local_bus import while_connected
from remit.runtime.local_results import choose_tenant
from remit.runtime.local_stack import LocalStack
from remit.runtime.waiting import if_cut_short, sigterm_raised
from remit.web.api import API
from remit.web.errors import error_response
from remit_schemas.keys import ApiKey

Result = TypeVar("Result")


class _InProcessTransport(httpx.BaseTransport):
    """Finds the broker anew after a restart, which can change its port.

    The event loop has a thread of its own, so that Ctrl-C leaves it whole, and other threads can send too.
    """

    def __init__(self, stack: LocalStack, operator: ApiKey) -> None:
        self._stack = stack
        self._app: Any = Litestar(  # It is never served, since it takes every request for the operator's.
            [API],
            state=State({"bus": None, "operator": operator}),
            exception_handlers={Exception: error_response},
            openapi_config=None,
            logging_config=None,
        )
        self._connection, self._connecting = AsyncExitStack(), asyncio.Lock()
        self._loop, self._closed = asyncio.new_event_loop(), asyncio.Event()
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def _serve(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._closed.wait())
            runner.run(self._disconnect())
            self._stack.close()  # Here, as a stack that this thread started is killed when it ends.

    def close(self) -> None:
        self._loop.call_soon_threadsafe(self._closed.set)
        self._thread.join()

    def connect(self) -> None:
        self._run(self._bus())

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        try:
            return self._run(self._exchange(request))
        except NoAnswerError as error:
            raise httpx.ConnectError(str(error).partition(";")[0]) from None

    def _run(self, work: Coroutine[Any, Any, Result]) -> Result:
        future = asyncio.run_coroutine_threadsafe(work, self._loop)
        try:
            return future.result()
        finally:
            future.cancel()

    async def _exchange(self, request: httpx.Request) -> httpx.Response:
        bus = await self._bus()
        response = await while_connected(bus, httpx.ASGITransport(self._app).handle_async_request(request))
        return httpx.Response(response.status_code, headers=response.headers, content=await response.aread())

    async def _bus(self) -> Bus:
        async with self._connecting:
            bus: Bus | None = self._app.state.bus
            if not (bus and bus.client.is_connected):
                await self._disconnect()
                if not (url := self._stack.broker_url()):
                    raise NoAnswerError(f"`remit up` has stopped on {settings.home()}")
                self._app.state.bus = bus = await self._connection.enter_async_context(connect(url))
            return bus

    async def _disconnect(self) -> None:
        with suppress(UnavailableError):
            await self._connection.aclose()


@contextmanager
def local_api(tenant: str | None, *, needs_results: bool) -> Iterator[Api]:
    tenant = choose_tenant(tenant, must_exist=needs_results)
    operator = ApiKey("operator", tenant, "admin", "", datetime.now(UTC))
    # What the routes log is for a server's operator, and would mix with the command's output.
    structlog.configure(logger_factory=structlog.ReturnLoggerFactory())
    with sigterm_raised(), closing(LocalStack()) as stack:
        with if_cut_short("Nothing was changed."):
            stack.broker_url()
        transport = _InProcessTransport(stack, operator)
        with closing(
            httpx.Client(transport=transport, base_url="http://localhost", trust_env=False)
        ) as client:
            if settings.nats_url():
                transport.connect()  # A wrong address is not worth a wait.
            yield Api(client, "the stack", f"--tenant {tenant}", stack.is_temporary, is_reached=True)
