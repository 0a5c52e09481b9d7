"""A real `remit up` on loopback, for the end-to-end tests and the benchmarks."""

import asyncio
import json
import os
import re
import select
import signal
import ssl
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import msgspec

from remit.bus.connection import connect
from remit.bus.keys import create_key
from remit.reconciliation.keys import generate_key_pair
from remit_schemas.runs import ENDED, run_id_for
from tests.support import REMIT, remit_json, write

# Options for httpx, which would otherwise load the trust store for each client.
PLAIN_HTTP = {"trust_env": False, "verify": ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)}
_START_SECONDS = 120


def eventually(probe, seconds=60):
    """Polls until `probe` returns something true, and returns that."""
    deadline = time.monotonic() + seconds
    while not (result := probe()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.05)
    return result


class Stack:
    def __init__(self, home, settings=None):
        self.home = home
        self.public_key, private_key = home.with_suffix(".pub"), home.with_suffix(".key")
        if not private_key.exists():
            for path, text in zip((private_key, self.public_key), generate_key_pair(), strict=True):
                write(path, text)
        self.env = {"REMIT_HOME": str(home), "REMIT_SIGNING_KEY": str(private_key)}
        self._log_path = home.with_suffix(".log")
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("REMIT_")}
        with self._log_path.open("ab") as log:
            self.process = subprocess.Popen(
                [*REMIT, "up", "--port", "0"],
                stdout=subprocess.PIPE,
                stderr=log,
                env=inherited | self.env | (settings or {}),
            )
        if not select.select([self.process.stdout], [], [], _START_SECONDS)[0]:
            self.process.kill()
        first_line = self.process.stdout.readline().decode()
        assert first_line, self._log_path.read_text()
        self.url = re.search(r"http://\S+", first_line)[0]
        self.nats_url = (home / "nats.url").read_text().strip()

    def logs(self):
        return [json.loads(line) for line in self._log_path.read_text().split("\n")[:-1]]

    def pids(self):
        """The latest process of each child, by the child's name."""
        started = re.findall(
            r'\{.*"event": "started".*\}', self._log_path.read_text()
        )  # a full disk cuts lines
        return {line["child"]: line["pid"] for line in map(json.loads, started)}

    @contextmanager
    def paused(self, worker):
        """Stops every process of a worker, so that its messages wait in the broker."""
        pids = [pid for name, pid in self.pids().items() if name.startswith(worker)]
        for pid in pids:
            os.kill(pid, signal.SIGSTOP)
        try:
            yield
        finally:
            for pid in pids:
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGCONT)

    def readiness(self):
        return httpx.get(f"{self.url}/readyz", timeout=30, **PLAIN_HTTP)

    def is_ready(self):
        try:
            return self.readiness().is_success
        except httpx.HTTPError:
            return False

    def key(self, tenant, scope="submit"):
        return self.on_bus(lambda bus: create_key(bus, tenant, scope))

    def client(self, key):
        headers = {"Authorization": f"Bearer {key}"}
        return httpx.Client(base_url=self.url, headers=headers, timeout=90, **PLAIN_HTTP)

    def sql(self, tenant, query):
        return remit_json("sql", query, "--tenant", tenant, env=self.env)

    def on_bus(self, action):
        """Awaits `action(bus)` on a new connection to the broker."""

        async def run():
            async with connect(self.nats_url) as bus:
                return await action(bus)

        with ThreadPoolExecutor(1) as pool:  # A browser's event loop may hold this thread.
            return pool.submit(asyncio.run, run()).result()


@contextmanager
def running_stack(home, settings=None):
    """`settings` are environment variables for the stack's own processes."""
    stack = Stack(home, settings)
    try:
        yield stack
    finally:
        stack.process.terminate()
        stack.process.communicate(timeout=60)


def submit(client, job, wait=60, key=None, route="/v1/previews"):
    headers = {"Idempotency-Key": key} if key else {}
    return client.post(route, content=msgspec.json.encode(job), params={"wait": wait}, headers=headers)


def ended(client, run_id):
    """The run's state, once it has ended. This also waits for a run that the server does not know yet."""

    def fetch():
        state = client.get(f"/v1/runs/{run_id}", params={"wait": 5}).json()
        return state if state.get("status") in ENDED else None

    return eventually(fetch, 180)


def status_of(client, tenant, submission_key):
    return client.get(f"/v1/runs/{run_id_for(tenant, submission_key)}?wait=60").json()["status"]


def files_containing(text, folder):
    """A running stack deletes files meanwhile. `os.walk` passes over those, where `rglob` raises."""
    found = []
    for parent, _, names in os.walk(folder):
        for path in (Path(parent, name) for name in names):
            with suppress(FileNotFoundError):
                if text.encode() in path.read_bytes():
                    found.append(path)
    return found
