"""The broker as deploy/nats configures it, TLS included, with every process started by hand."""

import asyncio
import os
import re
import subprocess
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import get_args

import pytest

from remit.bus.connection import connect
from remit.bus.dead_letters import list_dead_letters
from remit.errors import UnavailableError
from remit.runtime.examples import example_job
from remit.runtime.local_broker import free_port
from remit_schemas import subjects
from remit_schemas.subjects import WorkerName
from tests.faults.brokers import can_sync
from tests.mixed_work import accepted, contents, mixed_jobs, prepared, undisturbed
from tests.pack_owner import Owner
from tests.stack import Stack, eventually
from tests.support import REMIT, ROOT, write

pytestmark = pytest.mark.slow
PASSWORD = "only-for-this-test"


class Deployment(Stack):
    def __init__(self, running, nodes, monkeypatch):
        self._running, self.processes, ports = running, {}, set()
        while len(ports) < 7:
            ports.add(free_port(0))
        web_port, *ports = ports
        self._ports = {f"n{n + 1}": (ports[n], ports[n + 3]) for n in range(nodes)}
        self._write_configuration(ports[3:])
        self.nats_url = ",".join(f"tls://remit:{PASSWORD}@localhost:{port}" for port in ports[:nodes])
        self.url, self.env = f"http://127.0.0.1:{web_port}", {}
        monkeypatch.setenv("REMIT_NATS_URL", self.nats_url)
        monkeypatch.setenv("REMIT_NATS_CA", "tls/ca.pem")
        monkeypatch.setenv("REMIT_NATS_REPLICAS", str(nodes))
        for name in self._ports:
            self.start_node(name)
        self.on_bus(lambda bus: bus.js.account_info())
        for name in get_args(WorkerName):
            self._start(name, [*REMIT, "worker", name])
        self._start("web", [*REMIT, "web", "--port", str(web_port)])
        eventually(self.is_ready, 120)

    def _write_configuration(self, route_ports):
        """The files differ from those in deploy/ only in their paths and addresses, as far as they can."""
        subprocess.run(["sh", ROOT / "deploy/nats/certificates.sh", "tls"], check=True, capture_output=True)
        for source in (ROOT / "deploy/nats").glob("*.conf"):
            text = source.read_text().replace("/etc/nats/", "./")
            text = re.sub(r"nats-(\d):6222", lambda node: f"127.0.0.1:{route_ports[int(node[1]) - 1]}", text)
            write(source.name, text if can_sync() else re.sub(r"(?m)^ *sync_interval.*", "", text))

    def _start(self, name, command, **env):
        with Path(f"{name}.log").open("ab") as log:
            process = subprocess.Popen(command, env=os.environ | env, stderr=log)
        self.processes[name] = self._running.enter_context(process)
        self._running.callback(process.kill)

    def start_node(self, name):
        self._start(
            name,
            ["nats-server", "--config", "one-node.conf" if len(self._ports) == 1 else "three-nodes.conf"],
            NATS_NAME=name,
            NATS_LISTEN=f'"127.0.0.1:{self._ports[name][0]}"',
            NATS_CLUSTER_LISTEN=f'"127.0.0.1:{self._ports[name][1]}"',
            NATS_STORE=name,
            NATS_PASSWORD=f'"{PASSWORD}"',
        )

    def kill(self, name):
        self.processes[name].kill()
        self.processes[name].wait()

    def on_bus(self, action):
        async def run():
            async with connect(self.nats_url) as bus:
                return await action(bus)

        def attempt():
            with suppress(UnavailableError):
                return [asyncio.run(run())]

        return eventually(attempt, 120)[0]

    def stream_leader(self):
        return eventually(lambda: self.stream(subjects.WORK_STREAM).cluster.leader)

    def meta_leader(self):
        """Only the system account may ask, and the configuration has no user for it."""
        won = r"] (\S+ \S+) \[INF] Self is new JetStream cluster metadata leader"
        logs = {name: Path(f"{name}.log").read_text() for name in self._ports}
        return max((at, name) for name, log in logs.items() for at in re.findall(won, log))[1]

    def stream(self, name):
        return self.on_bus(lambda bus: bus.js.stream_info(name))


@pytest.fixture
def deploy(monkeypatch):
    with ExitStack() as running:
        yield lambda nodes: Deployment(running, nodes, monkeypatch)


def check_mixed_work(service, disturb):
    """Calls `disturb` halfway through the jobs."""
    jobs, keys = list(mixed_jobs(6)), {}
    expected, shaken = undisturbed(service, jobs, calls=3000), prepared(service, "shaken", calls=3000)
    for number, job in enumerate(jobs):
        keys[accepted(shaken, *job, f"job-{number}")] = f"job-{number}"
        if number == len(jobs) // 2:
            disturb()
    assert {shaken.ended(run_id)["status"] for run_id in keys} == {"complete"}
    eventually(service.is_ready)
    assert contents(shaken, keys) == expected
    assert service.on_bus(lambda bus: list_dead_letters(bus, None)) == []


def check_new_tenant(service):
    """Only a meta leader can create its buckets."""
    newcomer = Owner(service, "newcomer")
    assert newcomer.ended(accepted(newcomer, "/v1/previews", example_job(), "first"))["status"] == "complete"


def test_one_node_is_killed_and_started_again(deploy):
    service = deploy(1)
    check_mixed_work(service, lambda: (service.kill("n1"), service.start_node("n1")))


@pytest.mark.parametrize("find_leader", [Deployment.stream_leader, Deployment.meta_leader])
def test_three_nodes_go_on_without_their_leader(deploy, find_leader):
    service, killed = deploy(3), []

    def kill_leader():
        killed.append(find_leader(service))
        service.kill(killed[0])

    check_mixed_work(service, kill_leader)
    assert find_leader(service) not in killed
    for name in (
        *subjects.STREAM_SUBJECTS,
        "KV_remit-keys",
        "KV_remit-runs-shaken",
        "OBJ_remit-payloads-shaken",
    ):
        assert service.stream(name).config.num_replicas == 3
    check_new_tenant(service)
    service.start_node(killed[0])
    eventually(lambda: all(node.current for node in service.stream(subjects.WORK_STREAM).cluster.replicas))


def test_three_nodes_outlast_a_leader_whose_disk_is_full(disk, deploy, tmp_path):
    disks = {name: disk.another(tmp_path / name) for name in ("n1", "n2", "n3")}
    service = deploy(3)
    leader = service.stream_leader()

    def make_room_and_restart():
        disks[leader].empty()
        service.kill(leader)
        service.start_node(leader)

    if can_sync():
        check_mixed_work(service, disks[leader].fill)
        # The node has switched its store off, and no bucket with three copies can be created without it.
        make_room_and_restart()
    else:  # A node of 2.9 may go on answering, with errors, so the work goes on only after its restart.
        check_mixed_work(service, lambda: (disks[leader].fill(), time.sleep(15), make_room_and_restart()))
    check_new_tenant(service)


def test_one_node_on_a_full_disk_says_so_and_goes_on(disk, deploy, tmp_path):
    disk.serve(tmp_path / "n1")
    service = deploy(1)
    # nats-server 2.9 may hang instead. Then Remit sees only that nothing answers, and it needs a restart.
    cause = "the broker's store is full" if can_sync() else '"error"'

    def fill_for_a_while():
        with disk.full():
            # The broker frees space as jobs end, so that is taken too.
            eventually(lambda: disk.fill() or cause in service.readiness().text)
            time.sleep(3)
        if not can_sync():
            service.kill("n1")
            service.start_node("n1")

    check_mixed_work(service, fill_for_a_while)
    check_new_tenant(service)
