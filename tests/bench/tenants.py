"""What 200 tenants cost while idle, what busy ones do to another's previews, and previews a second."""

import json
import os
import shutil
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import msgspec

from remit.reporting.store import Store
from remit.runtime.examples import example, example_job
from remit_schemas import limits
from remit_schemas.bulk import ReevaluationJob
from remit_schemas.preview import SourceFile
from tests.bench.bulk import await_quiet, cpu_seconds, load, peak_megabytes
from tests.bench.bulk_inputs import payments
from tests.bench.figures import Figure, percentile, seconds
from tests.bench.release import against_release, by_turns, versions
from tests.stack import ended, eventually, running_stack, submit
from tests.support import ENDLESS_SQL

TENANTS, CALLS, PREVIEWS = 200, 500_000, 200
CLIENTS, SUSTAINED_SECONDS, ROUNDS = 8, 10, 3
IDLE_SECONDS, LARGE_JOB_BYTES = 20, 110 * 10**6


def preview_milliseconds(client, job):
    start = time.perf_counter()
    assert submit(client, job).json()["status"] == "complete"
    return (time.perf_counter() - start) * 1000


def released_job(folder):
    """The demo's preview as the release sends it, which both versions take."""
    code = "import msgspec, remit.cli.demo as d; print(msgspec.json.encode(d.example_job()).decode())"
    release, _ = versions(folder)
    return msgspec.Raw(subprocess.check_output([sys.executable, "-c", code], env=os.environ | release.env))


def previews_a_second(home, version, job):
    """Also returns the milliseconds of reporting's CPU time for each."""
    shutil.rmtree(home, ignore_errors=True)
    with running_stack(home, version.env) as stack, stack.client(stack.key("bench")) as client:
        reporting = stack.pids()["reporting"]
        preview_milliseconds(client, job)
        await_quiet(stack)

        def keep_sending(_):
            count = 0
            while time.perf_counter() < start + SUSTAINED_SECONDS:
                preview_milliseconds(client, job)
                count += 1
            return count

        start, before = time.perf_counter(), cpu_seconds(reporting)
        with ThreadPoolExecutor(CLIENTS) as pool:
            count = sum(pool.map(keep_sending, range(CLIENTS)))
        return count / (time.perf_counter() - start), (cpu_seconds(reporting) - before) / count * 1000


def sustained(folder):
    job = released_job(folder)
    rounds = by_turns(folder, lambda version: previews_a_second(folder / "sustained", version, job), ROUNDS)
    rates, costs = ([[each[index] for each in version] for version in rounds] for index in (0, 1))
    yield from against_release(f"small previews from {CLIENTS} clients", *rates, "a second", at_least=1)
    yield from against_release("reporting's CPU time for each", *costs, "ms")


def resources(pid):
    status = dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    yield Figure("  reporting's memory", int(status["VmRSS"].split()[0]) / 1024, "MB", at_most=600)
    yield Figure("  its threads", int(status["Threads"]), "", at_most=100)
    yield Figure("  its open files", len(list(Path(f"/proc/{pid}/fd").iterdir())), "", at_most=100)


def create_tenants(home, count):
    """Their databases are copies. One start of the service gives each its live catalog."""
    names = [f"idle-{number}" for number in range(count)]
    Store(home.with_name("empty") / "remit.duckdb").close()
    for name in names:
        shutil.copytree(home.with_name("empty"), home / "tenants" / name)
    with running_stack(home):
        eventually(lambda: all((home / f"analytics/{name}.duckdb").exists() for name in names), 1800)
    return names


def idle(stack, names):
    pids = stack.pids()
    yield Figure(
        f"a restart with {len(names) + 1} tenants, reporting's CPU time", cpu_seconds(pids["reporting"]), "s"
    )
    before = sum(map(cpu_seconds, pids.values()))
    time.sleep(IDLE_SECONDS)
    share = (sum(map(cpu_seconds, pids.values())) - before) / IDLE_SECONDS * 100
    yield Figure("  idle from then on, share of a core for all processes", share, "%", at_most=5)
    yield from resources(pids["reporting"])
    waits = []
    for name in names:
        with stack.client(stack.key(name, "read")) as client:
            waits.append(seconds(lambda: client.get("/v1/runs").raise_for_status()) * 1000)
    await_quiet(stack)
    yield Figure("each tenant's first query, in turn, p95", percentile(waits, 0.95), "ms")
    time.sleep(10)
    await_quiet(stack)
    yield from resources(pids["reporting"])


@contextmanager
def meanwhile(*actions):
    """Repeats each action in a thread of its own, until the block has ended."""
    done = threading.Event()

    def repeat(action):
        while not done.is_set():
            action()

    with ThreadPoolExecutor(len(actions)) as pool:
        running = [pool.submit(repeat, action) for action in actions]
        try:
            yield
        finally:
            done.set()
        for each in running:
            each.result()


def give_up_on_slow_sql(client, after):
    with suppress(httpx.ReadTimeout):
        answer = client.post("/v1/sql", json={"sql": ENDLESS_SQL}, timeout=after)
        raise AssertionError(answer.text)


def large_job():
    call, job = json.loads(example("trace.jsonl").text.splitlines()[0]), example_job()
    rows = (
        json.dumps(call | {"context": {"n": n, "note": "x" * 800}}) for n in range(LARGE_JOB_BYTES // 1000)
    )
    job.traces = [SourceFile("calls.jsonl", "\n".join(rows))]
    return msgspec.json.encode(job)


def neighbours(stack, previews):
    job, (old, new) = example_job(), payments().packs()
    with (
        stack.client(stack.key("idle-0")) as small,
        stack.client(stack.key("idle-1", "read")) as analyst,
        stack.client(stack.key("bench", "admin")) as bulk,
    ):

        def timed_preview():
            time.sleep(0.1)
            return preview_milliseconds(small, job)

        def reevaluate():
            sent = submit(bulk, ReevaluationJob(new, against=against), 0, route="/v1/reevaluations")
            assert ended(bulk, sent.json()["run_id"])["status"] == "complete"

        against = bulk.post("/v1/packs", content=msgspec.json.encode(old)).json()["hash"]
        alone = percentile([timed_preview() for _ in range(20 + previews)][20:], 0.95)
        yield Figure("a small preview on the idle stack, p95", alone, "ms")
        with meanwhile(reevaluate, *[lambda: give_up_on_slow_sql(analyst, 10)] * limits.SQL_AT_ONCE):
            busy = percentile([timed_preview() for _ in range(previews)], 0.95)
        yield Figure("  while one tenant re-evaluates and one runs slow SQL", busy, "ms", at_most=500)
        yield Figure("  against the idle stack", busy / alone, "x")

        with ThreadPoolExecutor(CLIENTS) as pool:
            list(pool.map(give_up_on_slow_sql, [analyst] * CLIENTS, [1] * CLIENTS))
        taken = seconds(lambda: analyst.post("/v1/sql", json={"sql": "SELECT 1"}).raise_for_status())
        yield Figure(f"SELECT 1 after {CLIENTS} clients gave up on slow SQL", taken * 1000, "ms", at_most=500)

        body, waits = large_job(), []
        with meanwhile(lambda: waits.append(timed_preview())):
            run_id = bulk.post("/v1/previews", content=body).json()["run_id"]
            line = {"run_id": run_id, "status": "complete"}.items()
            eventually(lambda: time.sleep(1) or any(line <= each.items() for each in stack.logs()), 900)
        name = f"a small preview during another tenant's of {len(body) / 1e6:.0f} MB, p95"
        yield Figure(name, percentile(waits, 0.95), "ms", at_most=500)
        yield Figure("  the slowest", max(waits), "ms")


def many_tenants(folder, count=TENANTS, calls=CALLS, previews=PREVIEWS):
    home = folder / "tenants"
    load(home, versions(folder)[1], payments(), calls)
    names = create_tenants(home, count - 1)
    with running_stack(home) as stack:
        yield from idle(stack, names)
        yield from neighbours(stack, previews)
        yield Figure(
            "the broker's most memory", peak_megabytes(stack.pids()["nats-server"]), "MB", at_most=600
        )


def measure(folder):
    yield from sustained(folder)
    yield from many_tenants(folder)
