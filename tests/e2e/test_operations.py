"""What an operator sees: full queues, dead letters and metrics."""

import json
from contextlib import suppress

import pytest
from nats.js.errors import ServiceUnavailableError
from prometheus_client.parser import text_string_to_metric_families

from remit import settings
from remit.runtime.examples import example_job
from remit_schemas import subjects
from remit_schemas.runs import run_id_for
from tests.e2e.publishers import JOB, credential, publish
from tests.stack import eventually, running_stack, status_of, submit
from tests.support import remit, remit_json


@pytest.mark.slow
def test_a_full_queue_refuses_one_tenant_and_drops_nothing():
    url = credential("acme")  # made before the stack starts, and must still work then
    keys = [remit("keys", "create", "--tenant", name).stdout.strip() for name in ("acme", "globex")]
    with (
        running_stack(settings.home(), {"REMIT_QUEUE_MESSAGES": "30"}) as stack,
        stack.client(keys[0]) as client,
        stack.client(keys[1]) as other,
    ):
        with stack.paused("expansion"):
            answers = []
            while not answers or answers[-1].status_code == 202:
                answers.append(submit(client, example_job(), wait=0, key=f"job-{len(answers)}"))
                assert len(answers) <= 4
            assert (answers[-1].status_code, answers[-1].headers["Retry-After"]) == (503, "10")
            assert "the queue is full" in answers[-1].json()["error"]["message"]
            assert submit(other, example_job(), wait=0, key="theirs").status_code == 202
        accepted = [f"job-{number}" for number in range(len(answers) - 1)]
        assert {status_of(client, "acme", key) for key in accepted} == {"complete"}
        assert status_of(other, "globex", "theirs") == "complete"
        refused = f"job-{len(accepted)}"
        eventually(lambda: submit(client, example_job(), key=refused).json().get("status") == "complete")

        def is_published():  # The last job's messages count until their workers have acknowledged them.
            with suppress(ServiceUnavailableError):
                return publish(url, "acme", {"Idempotency-Key": "published"})

        eventually(is_published)
        assert status_of(client, "acme", "published") == "complete"


def test_dead_letters_are_listed_replayed_and_discarded(stack, tenant, client):
    async def publish_without_objects(bus):
        for name in ("late", "never", "nor"):
            headers = {"Idempotency-Key": name, "Remit-Object": name}
            await bus.js.publish(subjects.job(tenant, "preview"), b"", headers=headers)

    async def add_missing_object(bus):
        await (await bus.payloads(tenant)).put("late", JOB)

    def listed():
        return remit_json("dead-letters", "--tenant", tenant, env=stack.env)

    stack.on_bus(publish_without_objects)
    with (
        stack.client(stack.key(tenant, "admin")) as admin,
        stack.client(stack.key("other", "admin")) as other,
    ):
        first = eventually(lambda: (page := admin.get("/v1/dead-letters?limit=2").json())["next"] and page)
        rest = admin.get("/v1/dead-letters", params={"after": first["next"]}).json()
        late, never, nor = first["items"] + rest["items"]
        assert rest["next"] is None
        assert [letter["id"] for letter in listed()] == [late["id"], never["id"], nor["id"]]
        assert (late["run_id"], late["subject"]) == (
            run_id_for(tenant, "late"),
            f"remit.jobs.{tenant}.preview",
        )
        assert client.get("/v1/dead-letters").status_code == 403
        assert other.post(f"/v1/dead-letters/{late['id']}/replay").status_code == 404
        stack.on_bus(add_missing_object)
        assert admin.post(f"/v1/dead-letters/{late['id']}/replay").status_code == 202
        eventually(lambda: status_of(admin, tenant, "late") == "complete")
        replayed = remit("dead-letters", "replay", never["id"], late["id"], env=stack.env, status=2)
        assert f"Replayed 1.\nerror: there is no dead letter {late['id']};" in replayed.stderr
        eventually(lambda: len(admin.get("/v1/dead-letters").json()["items"]) == 2)
        assert (
            "Discarded 2."
            in remit("dead-letters", "--tenant", tenant, "discard", "--all", env=stack.env).stderr
        )
        assert admin.get("/v1/dead-letters").json()["items"] == []


def test_metrics_cover_every_worker_and_name_no_tenant(stack, tenant, client):
    def total(name, **labels):
        text = client.get("/metrics").text
        assert tenant not in text
        samples = (sample for family in text_string_to_metric_families(text) for sample in family.samples)
        return sum(it.value for it in samples if it.name == name and labels.items() <= it.labels.items())

    with stack.paused("expansion"):
        run_id = submit(client, example_job(), wait=0).json()["run_id"]
        eventually(lambda: total("remit_queue_depth", worker="expansion", lane="preview"))
    assert client.get(f"/v1/runs/{run_id}?wait=60").json()["status"] == "complete"
    eventually(lambda: total("remit_stage_seconds_count", worker="evaluation"))
    subject = subjects.work(tenant, "reconciliation", "reconciliation")
    stack.on_bus(lambda bus: bus.js.publish(subject, json.dumps("no job").encode()))
    for counter in ("remit_failures_total", "remit_dead_letters_total"):
        eventually(lambda: total(counter, worker="reconciliation"))  # noqa: B023  # called at once
