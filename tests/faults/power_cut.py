"""What is on the disk when the power goes, and what an upgrade of the broker finds there."""

import asyncio
import os
import re
import shutil
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

from remit.bus.connection import connect
from remit.bus.dead_letters import list_dead_letters
from remit.runtime.examples import example_job
from remit.runtime.local_broker import own_broker
from remit_schemas import subjects
from tests.faults.brokers import can_sync
from tests.mixed_work import accepted, contents, in_catalog, mixed_jobs, prepared, undisturbed
from tests.stack import eventually, running_stack, submit
from tests.support import remit

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("setting", ["always", "periodic"])
def test_a_write_is_synced_before_it_is_acknowledged(setting, monkeypatch):
    async def publish(url):
        async with connect(url) as bus:
            for number in range(20):
                await bus.js.publish(subjects.job("acme", "preview"), b"job-%d" % number)

    monkeypatch.setenv("REMIT_NATS_SYNC", setting)
    strace = ["strace", "-f", "-y", "-s", "200", "-o", "calls", "-e", "trace=pwrite64,fsync,write,writev"]
    with own_broker(None) as broker, subprocess.Popen([*strace, *broker.command]) as traced:
        try:
            broker.await_start(traced)
            asyncio.run(publish(broker.url))
        finally:
            os.kill(int(Path(f"/proc/{traced.pid}/task/{traced.pid}/children").read_text()), signal.SIGKILL)
    steps = {
        "W": r"pwrite64\(.*\.blk>.*job-\d",
        "S": r"fsync\(.*REMIT_JOBS.*\.blk>",
        "A": r"write.*socket.*\\\"seq\\\"",
    }
    calls = Path("calls").read_text().splitlines()
    order = "".join(step for call in calls for step, pattern in steps.items() if re.search(pattern, call))
    assert order == ("WSA" if setting == "always" and can_sync() else "WA") * 20


@pytest.fixture
def mount_image(disk):
    def mount(image, folder):
        try:
            disk.mount("-o", "loop", image, folder)
        except subprocess.CalledProcessError:
            pytest.skip("only root may mount an image")

    return mount


def test_a_power_cut(mount_image, tmp_path):
    """A copy of the image holds only what reached the disk, and not what waited in the system's memory."""
    subprocess.run(["mkfs.ext4", "-q", "before.img", "512M"], check=True, capture_output=True)
    mount_image("before.img", folder := tmp_path / "mounted")
    jobs = list(mixed_jobs(6))
    with running_stack(folder / "home") as stack:
        expected, shaken = undisturbed(stack, jobs), prepared(stack, "shaken")
        revoked = stack.key("shaken")
        subprocess.run(["sync", "--file-system", folder], check=True)
        remit("keys", "revoke", revoked, env=stack.env)
        keys = {accepted(shaken, *job, f"job-{n}"): f"job-{n}" for n, job in enumerate(jobs[:4])}
        finished = {run_id: shaken.ended(run_id)["status"] for run_id in keys}
        with stack.paused("evaluation"):
            keys |= {accepted(shaken, *job, f"job-{n}"): f"job-{n}" for n, job in enumerate(jobs[4:], 4)}
            for pid in (stack.process.pid, *stack.pids().values()):
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            subprocess.run(["cp", "--sparse=always", "before.img", "after.img"], check=True)
    mount_image("after.img", folder)
    with running_stack(folder / "home") as stack:
        shaken.client = stack.client(shaken.key)
        assert finished.items() <= dict(shaken.sql("SELECT run_id, status FROM runs")).items()
        if can_sync():
            with stack.client(revoked) as client:
                assert submit(client, example_job()).status_code == 401
        else:  # The broker may have forgotten them, so their senders send them again.
            known = [shaken.client.get(f"/v1/runs/{run_id}").is_success for run_id in keys]
            print(f"{known.count(False)} of {len(keys)} accepted jobs were forgotten")
            assert [accepted(shaken, *job, f"job-{n}") for n, job in enumerate(jobs)] == list(keys)
        assert {shaken.ended(run_id)["status"] for run_id in keys} == {"complete"}
        assert contents(shaken, keys) == expected
        assert stack.on_bus(lambda bus: list_dead_letters(bus, None)) == []

        count = "SELECT count(*) FROM decisions"
        eventually(lambda: in_catalog(folder / "home", "shaken", count) == [tuple(shaken.sql(count)[0])])


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_a_newer_broker_opens_the_store_of_an_older(tmp_path, stop):
    programs = filter(None, (shutil.which("nats-server", path=folder) for folder in os.get_exec_path()))
    older = next((Path(program) for program in programs if not can_sync(program)), None)
    if not (older and can_sync()):
        pytest.skip("needs nats-server 2.10 first on PATH, and 2.9 after it")
    jobs = list(mixed_jobs(6))
    with running_stack(tmp_path / "home", {"PATH": f"{older.parent}:{os.environ['PATH']}"}) as stack:
        expected, owner = undisturbed(stack, jobs), prepared(stack, "moved")
        packs = owner.json("rules", "list")
        with stack.paused("evaluation"):
            keys = {accepted(owner, *job, f"job-{n}"): f"job-{n}" for n, job in enumerate(jobs)}
            stack.process.send_signal(stop)
    with running_stack(tmp_path / "home") as stack:
        owner.client, owner.env["REMIT_SERVER"] = stack.client(owner.key), stack.url
        assert {owner.ended(run_id)["status"] for run_id in keys} == {"complete"}
        assert (contents(owner, keys), owner.json("rules", "list")) == (expected, packs)
    assert re.findall(r"Version: +2\.(\d+)", (tmp_path / "home/nats.log").read_text())[0] == "9"
