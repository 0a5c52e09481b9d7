"""Mixed work for tests of faults, which compare what it stores with the same work undisturbed."""

import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import duckdb
import httpx
import msgspec

from remit.errors import UnavailableError
from remit_schemas import subjects
from remit_schemas.bulk import ReevaluationJob
from tests.agent_runs import Task, bash, edit
from tests.pack_owner import TOOLS, Owner, limit_pack, refund
from tests.stack import eventually, submit
from tests.support import job, source

TABLES = (
    *("previews", "findings", "proofs", "scenarios", "decisions", "receipts", "checks", "actions"),
    *("changed_paths", "reevaluations", "decision_changes", "loads"),
)
# Ids and times differ from tenant to tenant. Each run is known by its submission key instead.
VARYING = "c NOT IN ('run_id', 'run_number', 'call_id', 'report', 'receipt') AND c NOT LIKE '%_at'"


def mixed_jobs(previews):
    evidence = Task([edit(), bash("git push")]).job()
    for number in range(previews):
        calls = [refund(amount) for amount in range(2500 if number % 6 == 0 else 3)]
        yield "/v1/previews", job(TOOLS, TOOLS, limit_pack(100), limit_pack(101 + number), calls)
        yield "/v1/reconciliations", evidence
        if number % 3 == 0:
            only = {"source": "load"}
            pack = source("rules", limit_pack(500 * (number + 1)))
            yield (
                "/v1/reevaluations",
                msgspec.convert({"rules": msgspec.to_builtins(pack), "only": only}, ReevaluationJob),
            )


def accepted(owner, route, body, key):
    def attempt():
        with suppress(httpx.TransportError):
            response = submit(owner.client, body, wait=0, key=key, route=route)
            assert response.status_code in (202, 503), response.text
            return response.json().get("run_id")
        return None

    return eventually(attempt)


def prepared(stack, tenant, calls=14_000):
    owner = Owner(stack, tenant)
    owner.activate(100)
    owner.load(refund(amount) for amount in range(calls))
    return owner


def contents(owner, keys):
    named = f"(VALUES {', '.join(map(str, keys.items()))}) AS named(run_id, submission)"
    return {
        table: owner.sql(
            f"SELECT submission, count(*), sum(hash(row(*COLUMNS(lambda c: {VARYING}))))::VARCHAR"
            f" FROM {table} LEFT JOIN {named} USING (run_id) GROUP BY 1 ORDER BY ALL"
        )
        for table in TABLES
    }


def undisturbed(stack, jobs, **options):
    calm = prepared(stack, "calm", **options)
    keys = {accepted(calm, *sent, f"job-{n}"): f"job-{n}" for n, sent in enumerate(jobs)}
    assert {calm.ended(run_id)["status"] for run_id in keys} == {"complete"}
    expected = contents(calm, keys)
    assert all(expected.values())
    return expected


def add_junk(stack, tenant, jobs):
    async def publish(bus):
        for worker, lane in (
            ("evaluation", "preview"),
            ("evaluation", "reevaluation"),
            ("reporting", "preview"),
        ):
            await bus.js.publish(subjects.work(tenant, worker, lane), b"\xff not JSON")
        for number, (route, body) in enumerate(jobs[:6]):
            subject = subjects.job(tenant, route.removeprefix("/v1/").removesuffix("s"))
            await bus.js.publish(
                subject, msgspec.json.encode(body), headers={"Idempotency-Key": f"job-{number}"}
            )
        return True

    def attempt():
        with suppress(UnavailableError):
            return stack.on_bus(publish)
        return False

    eventually(attempt)


def check_kills(stack, rounds, jobs, **options):
    """Sends a share of the jobs before each round, and then kills the processes that the round names."""
    expected, shaken = undisturbed(stack, jobs, **options), prepared(stack, "shaken", **options)
    keys, killed = {}, set()
    with ThreadPoolExecutor(1) as pool:
        for turn, victims in enumerate(rounds):
            for number in range(len(jobs) * turn // len(rounds), len(jobs) * (turn + 1) // len(rounds)):
                keys[accepted(shaken, *jobs[number], f"job-{number}")] = f"job-{number}"
            time.sleep(0.1)
            for victim in victims:
                pid = eventually(lambda victim=victim: {stack.pids()[victim]} - killed).pop()
                os.kill(pid, signal.SIGKILL)
                killed.add(pid)
            if turn == 1:
                junk = pool.submit(add_junk, stack, "shaken", jobs)
        junk.result()
    eventually(stack.is_ready)
    assert len(keys) == len(jobs)
    assert {shaken.ended(run_id)["status"] for run_id in keys} == {"complete"}
    assert contents(shaken, keys) == expected


def in_catalog(home, tenant, query):
    """None until the tenant's catalog for analysts is published."""
    if not (path := home / "analytics" / f"{tenant}.duckdb").exists():
        return None
    with duckdb.connect(path, read_only=True) as catalog:
        return catalog.execute(query).fetchall()
