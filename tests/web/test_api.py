"""The HTTP API: keys and scopes, errors, pages of lists and the OpenAPI document."""

import re

import jsonschema_rs
import pytest

from remit.runtime.examples import example_job
from tests.pack_owner import TOOLS, Owner
from tests.stack import files_containing, submit
from tests.support import job, remit


@pytest.fixture
def owner(stack, tenant):
    return Owner(stack, tenant)


def test_keys_reach_only_their_tenant_and_scope(stack, tenant, client):
    route = f"/v1/runs/{submit(client, example_job()).json()['run_id']}"
    reading = stack.key(tenant, "read")
    keys = [
        (reading, 200),
        (stack.key(tenant), 404),
        (stack.key("other", "admin"), 404),
        (reading[:-1] + "x", 401),
    ]
    for key, status in keys:
        with stack.client(key) as other:
            assert other.get(route).status_code == other.get(f"{route}/markdown").status_code == status
    with stack.client(reading) as reader:
        assert submit(reader, example_job()).status_code == 403
        assert reading.split("_")[1] in remit("keys", "list", env=stack.env).stdout
        remit("keys", "revoke", reading, env=stack.env)
        assert reader.get(route).status_code == 401
    assert not files_containing(reading.rpartition("_")[2], stack.home / "nats")


@pytest.mark.parametrize(
    ("method", "route", "options", "status"),
    [
        ("POST", "/v1/previews", {"headers": {"Authorization": ""}}, 401),
        ("POST", "/v1/previews", {"content": b"{"}, 400),
        (
            "POST",
            "/v1/previews",
            {"json": {"head_manifest": {"name": "m", "text": ""}, "tenant": "other"}},
            400,
        ),
        ("POST", "/v1/previews?wait=999", {}, 400),
        ("GET", "/v1/runs/" + "0" * 32, {}, 404),
        ("GET", "/v1/runs/a.b.>", {}, 404),
        ("DELETE", "/readyz", {}, 405),
    ],
)
def test_errors_have_one_shape(client, method, route, options, status):
    response = client.request(method, route, **options)
    assert response.status_code == status
    assert list(response.json()["error"]) == ["code", "message"]


def test_a_body_that_is_no_job_is_refused(client):
    assert client.post("/v1/reconciliations", json={"terms": {}}).status_code == 400


@pytest.mark.parametrize(
    "changed",
    [
        {"index": 1},
        {"manifest": {"tools": "none"}},
        {"calls": [["t", [], None, {}, 1]]},
        {"calls": [["t", {}, None, {}, 0]]},
    ],
)
def test_a_part_that_could_not_be_decided_is_refused(owner, changed):
    part = {"name": "n", "repository": None, "index": 0, "parts": 1, "manifest": TOOLS, "calls": []}
    assert owner.client.post(f"/v1/loads/{'a' * 32}/parts", json=part | changed).status_code == 400


def test_runs_come_in_pages(owner):
    sent = [submit(owner.client, job([], [])).json()["run_id"] for _ in range(5)]
    pages = [owner.client.get("/v1/runs", params={"limit": 2}).json()]
    while pages[-1]["next"]:
        pages.append(owner.client.get("/v1/runs", params={"limit": 2, "after": pages[-1]["next"]}).json())
    assert [run["run_id"] for page in pages for run in page["items"]] == sent[::-1]


def test_openapi_has_every_route_and_each_asks_for_a_key_and_scope(stack, tenant, owner):
    document = owner.client.get("/v1/openapi.json").json()
    routes = [(method, path) for path, item in document["paths"].items() for method in item]
    assert {("post", "/v1/previews"), ("get", "/v1/packs"), ("post", "/v1/purges")} <= set(routes)
    schema = document["paths"]["/v1/previews"]["post"]["responses"]["2XX"]["content"]["application/json"][
        "schema"
    ]
    jsonschema_rs.validate(
        schema | {"components": document["components"]}, submit(owner.client, job([], [])).json()
    )

    def allowed(key):
        with stack.client(key) as client:
            statuses = {(m, p): client.request(m, re.sub("{.*}", "1", p)).status_code for m, p in routes}
        return {route for route, status in statuses.items() if status not in (401, 403)}

    assert allowed("none") == set()
    assert {path for _, path in allowed(stack.key(tenant))} == {
        "/v1/key",
        "/otlp/v1/traces",
        "/v1/previews",
        "/v1/reconciliations",
        "/v1/runs/{run_id}",
        "/v1/runs/{run_id}/markdown",
    }
    assert {path for method, path in allowed(stack.key(tenant, "read")) if method != "get"} == {"/v1/sql"}
