"""`remit up`: its children, its data directory and its settings."""

import json
import os
import shutil
import signal
import socket
import subprocess
from pathlib import Path

import msgspec
import pytest

from remit import settings
from remit.bus import runs
from remit.runtime.examples import example_job
from remit.runtime.local_bus import on_bus
from tests.stack import eventually, running_stack, submit
from tests.support import REMIT, remit, remit_json


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except FileNotFoundError:
        return False


@pytest.mark.slow
def test_children_are_restarted_no_job_is_lost_and_the_stop_is_clean():
    key = remit("keys", "create", "--tenant", "acme").stdout.strip()
    with running_stack(settings.home()) as stack, stack.client(key) as client:
        assert "already runs" in remit("up", "--port", 0, status=2, child=True).stderr
        first = stack.pids()
        os.kill(first["evaluation"], signal.SIGSTOP)
        run_id = submit(client, example_job(), wait=0).json()["run_id"]
        assert "evaluation" in client.get("/readyz").json()["error"]["message"]
        for pid in first.values():
            os.kill(pid, signal.SIGKILL)
        eventually(lambda: not set(stack.pids().values()) & set(first.values()) and stack.is_ready())
        assert client.get(f"/v1/runs/{run_id}?wait=60").json()["status"] == "complete"
    assert stack.process.returncode == 0
    assert not any(map(is_running, stack.pids().values()))
    assert "killed" not in str(stack.logs())
    assert remit_json("sql", "SELECT run_id FROM previews") == [{"run_id": run_id}]


@pytest.mark.slow
@pytest.mark.parametrize(("given", "expected"), [("", str(400 * 2**20)), ("1GiB", "1GiB")])
def test_the_broker_gets_a_memory_limit(given, expected):
    with running_stack(settings.home(), {"GOMEMLIMIT": given}) as stack:
        variables = Path(f"/proc/{stack.pids()['nats-server']}/environ").read_text().split("\0")
    assert f"GOMEMLIMIT={expected}" in variables


@pytest.mark.slow
def test_signals_that_interrupt_each_other_still_stop_the_stack():
    with running_stack(settings.home()) as stack:
        try:
            for _ in range(10_000):
                stack.process.terminate()
            stack.process.wait(60)
        finally:
            stack.process.kill()
    assert stack.logs()[-1]["event"] == "stopped"


@pytest.mark.slow
def test_children_end_with_a_supervisor_that_is_killed():
    with running_stack(settings.home()) as stack:
        stack.process.kill()
        eventually(lambda: not any(map(is_running, stack.pids().values())))


@pytest.mark.slow
def test_a_copy_of_a_stopped_directory_carries_on_elsewhere(tmp_path):
    key = remit("keys", "create", "--tenant", "acme").stdout.strip()
    with running_stack(settings.home()) as stack, stack.client(key) as client:
        done = submit(client, example_job()).json()["run_id"]
    job = msgspec.json.encode(example_job())
    waiting = on_bus(lambda bus: runs.submit(bus, "acme", "preview", job, "waiting"))
    restored = shutil.move(settings.home(), tmp_path / "restored")
    with running_stack(restored) as stack, stack.client(key) as client:
        for run_id in (done, waiting):
            assert client.get(f"/v1/runs/{run_id}?wait=60").json()["status"] == "complete"


@pytest.mark.slow
def test_each_evaluation_worker_is_a_separate_child():
    children = []
    with subprocess.Popen([*REMIT, "up", "--port", "0", "--evaluators", "3"], stderr=subprocess.PIPE) as up:
        while "web" not in children:
            children.append(json.loads(up.stderr.readline()).get("child", ""))
        up.terminate()
        up.communicate()
    assert [name for name in children if "evaluation" in name] == [
        "evaluation",
        "evaluation-2",
        "evaluation-3",
    ]


@pytest.mark.parametrize(
    ("arguments", "env", "message"),
    [
        (["up"], {"REMIT_QUEUE_MESSAGES": "many"}, "REMIT_QUEUE_MESSAGES must be a whole number"),
        (["worker", "ingest", "--tenant", "acme"], {}, "only reporting is divided by tenant"),
        (["worker", "reporting", "--tenant", "a.*"], {}, "is no tenant name"),
        pytest.param(
            ["keys", "revoke", "k"],
            {"REMIT_NATS_CA": "absent.pem"},
            "must name PEM files",
            marks=pytest.mark.slow,
        ),
        (["keys", "create", "--tenant", "acme", "--nats", "--scope", "read"], {}, "can only submit"),
        (["dead-letters", "discard"], {}, "give either ids"),
    ],
)
def test_bad_usage_says_what_to_change(arguments, env, message):
    assert message in remit(*arguments, env=env, status=2).stderr


@pytest.mark.slow
def test_a_port_in_use_says_which_option_to_pass():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "pass another `--port`" in remit("up", "--port", taken.getsockname()[1], status=2).stderr


def test_a_missing_broker_says_how_to_install_it():
    assert "apt-get install nats-server" in remit("up", env={"PATH": ""}, status=2).stderr
