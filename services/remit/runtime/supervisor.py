"""`remit up`: the broker, the workers and the HTTP API as children that are kept alive."""

import signal
import ssl
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import get_args

import httpx
import msgspec
import structlog

from remit import machine, settings
from remit.bus.connection import Bus
from remit.bus.sessions import issue_link
from remit.errors import UnavailableError
from remit.runtime.broker_watch import BrokerWatch
from remit.runtime.children import (
    STOP_SIGNALS,
    Child,
    Process,
    service_starter,
    start_program,
    stop,
)
from remit.runtime.local_broker import LOOPBACK, free_port, own_broker, reload_broker
from remit.runtime.local_bus import on_bus
from remit_schemas import limits, subjects
from remit_schemas.queries import RunsQuery
from remit_schemas.runs import Page, RunSummary
from remit_schemas.subjects import WorkerName

log = structlog.get_logger()

# Short, since the supervisor restarts no child while it waits.
_ASK_SECONDS = 5
_MOST_EVALUATORS = 4
# Room for one evaluation worker, and for all the other processes without their databases.
_EVALUATOR_BYTES, _OTHERS_BYTES = 256 * limits.MIB, 512 * limits.MIB


def default_evaluators() -> int:
    spare_bytes = machine.memory_bytes() - _OTHERS_BYTES - settings.database_memory()
    return max(min(machine.cores() - 1, spare_bytes // _EVALUATOR_BYTES, _MOST_EVALUATORS), 1)


def run_stack(port: int, nats_port: int | None, evaluators: int | None, *, with_link: bool) -> None:
    evaluators = evaluators or default_evaluators()
    # Not an `Event`: a handler would wait for ever for its lock, if the code that it interrupted held that.
    stop_signals: set[int] = set()
    for signal_number in STOP_SIGNALS:
        signal.signal(signal_number, lambda number, _: stop_signals.add(number))
    with own_broker(nats_port) as broker:
        web_port = free_port(port)
        if web_port is None:
            raise UnavailableError(f"port {port} is in use; pass another `--port`")
        publishers = _publishers_version()
        server = Child("nats-server", partial(start_program, broker.command, settings.broker_variables()))
        clients: list[Child[Process]] = []
        try:
            starters = _starters(broker.url, web_port, evaluators)
            broker.await_start(server.process)
            for name, start in starters.items():
                clients.append(Child(name, start))
            url = f"http://{LOOPBACK}:{web_port}"
            announce = partial(_announce, url, broker.url if with_link else None)
            _supervise(server, BrokerWatch(broker.url), clients, url, announce, publishers, stop_signals)
        finally:
            stop(clients)
            stop([server])
    log.info("stopped")


def _starters(broker_url: str, web_port: int, evaluators: int) -> dict[str, Callable[[], Process]]:
    variables = {"REMIT_NATS_URL": broker_url, "REMIT_HOME": str(settings.home())}
    starters = {
        name: service_starter(f"remit.{name}.worker", ["worker", name], variables)
        for name in get_args(WorkerName)
    }
    starters |= {f"evaluation-{n}": starters["evaluation"] for n in range(2, evaluators + 1)}
    return starters | {"web": service_starter("remit.web.app", ["web", "--port", str(web_port)], variables)}


def _publishers_version() -> tuple[int, int] | None:
    """Changes whenever `remit keys` rewrites the file."""
    with suppress(OSError):
        status = settings.publishers_path().stat()
        return status.st_ino, status.st_mtime_ns
    return None


def _supervise(
    server: Child[subprocess.Popen[bytes]],
    watch: BrokerWatch,
    clients: list[Child[Process]],
    url: str,
    announce: Callable[[], None],
    loaded: tuple[int, int] | None,
    stop_signals: set[int],
) -> None:
    announced = False
    # Plain HTTP has no use for the trust store, which is slow to load.
    with httpx.Client(trust_env=False, verify=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)) as client:
        while not stop_signals:
            for child in (server, *clients):
                child.keep_alive()
            watch.kill_if_stuck(server.process)
            if (publishers := _publishers_version()) != loaded:
                loaded = publishers
                reload_broker(server.process)
            if not announced and (announced := _is_ready(client, url)):
                announce()
            time.sleep(0.1)


def _announce(url: str, broker_url: str | None) -> None:
    """Scripts take the address from the first line. With `broker_url`, adds a sign-in link."""
    tenant = settings.LOCAL_TENANT
    lines = [f"Remit is up at {url} (Ctrl-C stops it). Data: {settings.home()}"]
    if broker_url:
        try:
            tenant, token = on_bus(_tenant_and_token, broker_url)
            lines.append(f"  Dashboard of `{tenant}` (signs in once): {url}/sign-in/{token}")
        except UnavailableError as error:
            log.warning("no link to the dashboard; sign in with a key", error=str(error))
    lines += [
        f"  export REMIT_API_KEY=$(remit keys create --tenant {tenant} --scope submit)",
        f"  remit preview --server {url}",
    ]
    print("\n".join(lines), flush=True)


async def _tenant_and_token(bus: Bus) -> tuple[str, str]:
    tenant = await _tenant_to_show(bus)
    return tenant, await issue_link(bus, tenant)


async def _tenant_to_show(bus: Bus) -> str:
    """The only tenant that has runs, or else the local one. A database may exist and be empty."""
    stored, with_runs = settings.stored_tenants(), list[str]()
    if len(stored) > limits.IDLE_STORES:  # Asking would open every database.
        return settings.LOCAL_TENANT
    with suppress(UnavailableError):
        for tenant in stored:
            answer = await bus.ask(tenant, RunsQuery(limit=1), _ASK_SECONDS)
            with_runs += [tenant] * len(msgspec.json.decode(answer, type=Page[RunSummary]).items)
            if len(with_runs) > 1:
                break
    return with_runs[0] if len(with_runs) == 1 else settings.LOCAL_TENANT


def _is_ready(client: httpx.Client, url: str) -> bool:
    """A stack on a full disk is up, too: it answers queries, and says why it refuses jobs."""
    try:
        response = client.get(f"{url}/readyz")
    except httpx.HTTPError:
        return False
    if is_full := f'"{subjects.DISK_FULL}"' in response.text:
        log.warning(response.json()["error"]["message"])
    return response.is_success or is_full
