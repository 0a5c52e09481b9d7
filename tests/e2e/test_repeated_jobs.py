"""One rule decides whether a job is a repeat, whichever routes the two jobs take."""

import hashlib
import json
from datetime import UTC, datetime
from itertools import product

import pytest
from nats.js.errors import APIError

from remit_schemas import subjects
from remit_schemas.runs import run_id_for
from tests.e2e.publishers import credential, publish
from tests.stack import ended, eventually

MANIFEST = {"name": "m.json", "text": '{"version": "0", "tools": []}'}
JOB = json.dumps({"head_manifest": MANIFEST, "repository": "a/b"}).encode()
RESPELT = b"\xef\xbb\xbf" + json.dumps(
    {"repository": "a/b", "traces": [], "head_manifest": dict(reversed(MANIFEST.items()))}, indent=1
).encode().replace(b"a/b", b"a\\/b")
OTHER = JOB.replace(b"a/b", b"a/c")


@pytest.fixture(scope="module")
def tenant():
    """The tests share a database, as their keys differ."""
    return "repeats"


def post(client, key, body):
    return client.post("/v1/previews", content=body, headers={"Idempotency-Key": key})


def test_every_pair_of_routes_gives_the_same_runs_and_refusals(stack, tenant):
    url, admin = credential(tenant, stack.env), stack.client(stack.key(tenant, "admin"))

    def over_http(key, body):
        return post(admin, key, body).status_code

    def to_intake(key, body):
        try:
            publish(url, tenant, {"Idempotency-Key": key}, body)
        except APIError as error:
            return error.code
        return 202

    def to_stream(key, body):
        """The broker's answer says nothing, so this asks for the run once ingest has taken the job."""
        subject = subjects.job(tenant, "preview")
        stack.on_bus(lambda bus: bus.js.publish(subject, body, headers={"Idempotency-Key": key}))
        eventually(
            lambda: (
                not stack.on_bus(lambda bus: bus.js.stream_info(subjects.JOBS_STREAM, subject)).state.subjects
            )
        )
        return {200: 202, 409: 409}[admin.get(f"/v1/runs/{run_id_for(tenant, key)}").status_code]

    routes, keys = (over_http, to_intake, to_stream), []
    for first, second in product(routes, routes):
        keys.append(key := f"{first.__name__} and {second.__name__}")
        assert [first(key, JOB), second(key, RESPELT)] == [202, 202], key
        assert ended(admin, run_id_for(tenant, key))["status"] == "complete"
        assert second(key, OTHER) == 409, key
    ids = sorted(run_id_for(tenant, key) for key in keys)
    stored = stack.sql(tenant, f"SELECT run_id, repository FROM previews WHERE run_id IN {ids} ORDER BY 1")
    assert stored == [{"run_id": id_, "repository": "a/b"} for id_ in ids]
    with pytest.raises(APIError, match="409"):  # As over HTTP, the case of the header's name does not matter.
        publish(url, tenant, {"idempotency-key": keys[0]}, OTHER)
    assert over_http("k" * 257, JOB) == to_intake("k" * 257, JOB) == 400


def test_a_job_without_a_key_is_always_new(client):
    assert len({post(client, "", JOB).json()["run_id"] for _ in range(2)}) == 2


def test_another_api_key_may_fetch_a_run_once_it_has_sent_the_same_job(stack, tenant, client):
    route = f"/v1/runs/{post(client, 'pr-7', JOB).json()['run_id']}"
    with stack.client(stack.key(tenant)) as second:
        assert [post(second, "pr-7", OTHER).status_code, second.get(route).status_code] == [409, 404]
        assert [post(second, "pr-7", JOB).status_code, second.get(route).status_code] == [202, 200]
    assert client.get(route).status_code == 200


def test_a_claim_of_the_first_release_still_holds(stack, tenant, client):
    claim = {"job_sha256": hashlib.sha256(JOB).hexdigest(), "created_at": datetime.now(UTC).isoformat()}
    claim |= {"api_key_id": None, "is_contested": False, "active_pack": None, "kind": "preview"}

    async def store(bus):
        claims = await bus.bucket(subjects.claims_bucket(tenant))
        await claims.put(run_id_for(tenant, "old"), json.dumps(claim).encode())

    stack.on_bus(store)
    assert [post(client, "old", body).status_code for body in (JOB, OTHER)] == [202, 409]
