"""A client of the HTTP API, which waits for a server that restarts."""

import os
import shlex
import ssl
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any, BinaryIO, TypeVar, cast

import httpx
import msgspec

from remit import settings
from remit.console import say
from remit.errors import InputError, NoAnswerError, UnavailableError, usage_error
from remit.formats.run_states import decode_state
from remit.formats.scratch import Body, Scratch, as_bytes
from remit.formats.spools import encode
from remit.runtime.waiting import Outage, sigterm_raised
from remit.text import quote
from remit_schemas import limits
from remit_schemas.analytics import EXPORT_MEDIA_TYPE
from remit_schemas.keys import Caller
from remit_schemas.problems import Problem
from remit_schemas.runs import Item, Page, RunState

Answer = TypeVar("Answer")

_RETRIED_STATUSES = (429, 502, 503, 504)
_NOT_REMIT = "it does not look like a Remit server; check the address"


class NotFoundError(UnavailableError):
    """The server has no such run or pack."""


@dataclass
class Api:
    """Every request is repeated while the server is away, so each must be safe to repeat.

    Threads may share it. `options` are those with which another command reaches the same runs.
    With `is_temporary`, the stack stops when this command ends, which pauses any unfinished run.
    """

    client: httpx.Client
    name: str
    options: str
    is_temporary: bool = False
    # Until then, the address may be wrong, and so is not worth a long wait.
    is_reached: bool = False

    def get(self, route: str, shape: type[Answer], **query: Any) -> Answer:
        given = {name: value for name, value in query.items() if value is not None}
        return self._request("GET", route, shape, params=given)

    def post(self, route: str, body: msgspec.Struct | None, shape: type[Answer], **options: Any) -> Answer:
        """The options are httpx's, and `patience`: how many seconds to wait for a server that is away."""
        headers = {"Content-Type": "application/json"} | options.pop("headers", {})
        content = encode(body) if body else b""
        headers["Content-Length"] = str(len(content))
        return self._request("POST", route, shape, content=content, headers=headers, **options)

    def all_pages(self, route: str, shape: type[Page[Item]]) -> list[Item]:
        page = self.get(route, shape, limit=limits.PAGE_ITEMS)
        items = page.items
        while page.next:
            page = self.get(route, shape, limit=limits.PAGE_ITEMS, after=page.next)
            items += page.items
        return items

    def caller(self) -> Caller | None:
        """None from Remit 0.1, which does not say."""
        with suppress(NotFoundError):
            return self.get("v1/key", Caller)
        return None

    def download_export(self, since: datetime | None, target: BinaryIO) -> None:
        query = {"since": since.isoformat()} if since else {}
        # The answer begins only once the file is made.
        timeout = httpx.Timeout(limits.EXPORT_SECONDS, connect=10)

        def download() -> httpx.Response:
            with self.client.stream("GET", "/v1/export", params=query, timeout=timeout) as response:
                if _is_export(response):
                    self.is_reached = True
                    target.seek(0)
                    target.truncate()
                    target.writelines(response.iter_bytes())
                else:
                    response.read()
                return response

        if not _is_export(response := self._answer_to(download)):
            raise self._error_of(response)

    def _request(
        self, method: str, route: str, shape: type[Answer], patience: float | None = None, **options: Any
    ) -> Answer:
        body: Body = b""

        def exchange() -> httpx.Response:
            nonlocal body
            with self.client.stream(method, route, **options) as response:
                # Only a run's state may hold a spool.
                is_long = response.is_success and shape is RunState
                body = Scratch(response.iter_bytes()).body() if is_long else response.read()
            # httpx's stream refers back to the response, and that cycle would keep the request's body.
            response.stream = httpx.ByteStream(b"")
            return response

        if (response := self._answer_to(exchange, patience)).is_success:
            with suppress(msgspec.DecodeError, UnicodeDecodeError):
                if shape is RunState:
                    return cast(Answer, decode_state(body))
                return msgspec.json.decode(as_bytes(body), type=shape)
        raise self._error_of(response)

    def _answer_to(self, send: Callable[[], httpx.Response], patience: float | None = None) -> httpx.Response:
        """Raises `NoAnswerError` if the server stays away."""
        outage, was_dropped = Outage(self.name), False
        patience = patience or settings.wait_seconds()
        while True:
            try:
                response = send()
            except httpx.HTTPError as error:
                # What drops a connection and then takes none was a server, and has stopped.
                self.is_reached |= was_dropped and isinstance(error, httpx.ConnectError)
                was_dropped |= isinstance(
                    error, httpx.ReadError | httpx.WriteError | httpx.RemoteProtocolError
                )
                cause, pause = str(error).rstrip(".") or type(error).__name__, 0
            else:
                message = None if response.is_success else _message_of(response)
                self.is_reached |= response.is_success or message is not None
                # A server that stops ends the requests in progress with a bare 500.
                if response.status_code not in _RETRIED_STATUSES and (message or response.status_code != 500):
                    outage.end()
                    return response
                cause, pause = (
                    f"it answered {response.status_code}: {message or 'no reason'}",
                    _pause(response),
                )
            limit = patience if self.is_reached else min(patience, limits.FIRST_CONTACT_SECONDS)
            if outage.pause(cause, limit, pause):
                continue
            if self.is_reached:
                raise NoAnswerError(f"gave up on {self.name} after {limit:g} s ({cause})")
            raise UnavailableError(f"{self.name} cannot be reached ({cause}); check the address")

    def _error_of(self, response: httpx.Response) -> Exception:
        status, message = response.status_code, _message_of(response)
        if message is None:
            return UnavailableError(f"{self.name} answered {status}: {_NOT_REMIT}")
        if status == 400:
            return InputError(*(Problem("", line) for line in message.splitlines() if line))
        if status == 403:
            message += _local_advice()
        return (NotFoundError if status == 404 else UnavailableError)(
            f"{self.name} answered {status}: {message}"
        )


def _is_export(response: httpx.Response) -> bool:
    return response.is_success and response.headers.get("Content-Type") == EXPORT_MEDIA_TYPE


def _message_of(response: httpx.Response) -> str | None:
    with suppress(msgspec.DecodeError, UnicodeDecodeError, KeyError, TypeError):
        return str(msgspec.json.decode(response.content)["error"]["message"])
    return None


def _pause(response: httpx.Response) -> int:
    asked = response.headers.get("Retry-After", "")
    return int(asked) if asked.isdecimal() and len(asked) < 9 else 0


def _local_advice() -> str:
    is_ambient = os.environ.get("REMIT_SERVER") and settings.stored_tenants()
    return "; or unset REMIT_SERVER to use this machine's data" if is_ambient else ""


@contextmanager
def server_api(server: str, key: str | httpx.Auth | None = None, tenant: str | None = None) -> Iterator[Api]:
    """In place of a key, an `httpx.Auth` can give each request a token. A `tenant` must be the key's."""
    key = key or settings.api_key()
    if not isinstance(key, httpx.Auth) and not (key and key.isascii() and key.isprintable()):
        raise usage_error(
            "set REMIT_API_KEY to a key from `remit keys create --tenant NAME --scope SCOPE`"
            + _local_advice()
        )
    try:
        url = httpx.URL(server)
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host:
        raise usage_error(f"{quote(server)} is no server address; write it like `http://127.0.0.1:8750`")
    client = httpx.Client(
        base_url=url,
        headers={"Authorization": f"Bearer {key}"} if isinstance(key, str) else None,
        auth=key if isinstance(key, httpx.Auth) else None,
        timeout=httpx.Timeout(300, connect=10),
        # Loading the trust store takes longer than a small preview, and plain HTTP has no use for it.
        verify=url.scheme == "https" or ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
    )
    with client, sigterm_raised():
        name = str(client.base_url.copy_with(userinfo=b""))
        api = Api(client, name, f"--server {shlex.quote(name)}")
        _check_tenant(api, tenant)
        yield api


def _check_tenant(api: Api, tenant: str | None) -> None:
    """REMIT_TENANT is for this machine's data, and may be meant for other commands, so it only warns."""
    if not (expected := tenant or os.environ.get("REMIT_TENANT")):
        return
    if (caller := api.caller()) is None:
        say(f"warning: the key decides the tenant, and {api.name} does not say if that is {quote(expected)}")
    elif caller.tenant != expected and tenant:
        raise usage_error(
            f"the key is of the tenant {quote(caller.tenant)}, not {quote(tenant)}; "
            f"leave out `--tenant`, or use a key of {quote(tenant)}{_local_advice()}"
        )
    elif caller.tenant != expected:
        say(
            f"warning: REMIT_TENANT is {quote(expected)}, but the key decides: this is {quote(caller.tenant)}"
        )
