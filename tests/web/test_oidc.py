"""Workflows' tokens in place of keys, on a real stack and with an issuer on loopback."""

import json
import os
import subprocess
import time
from contextlib import ExitStack, closing, suppress

import httpx
import pytest
from litestar.exceptions import NotAuthorizedException
from msgspec.structs import replace

from remit.bus.repositories import list_mappings, remove_mapping
from remit.errors import UnavailableError
from remit.github.event import read_context
from remit.github.oidc import WorkflowToken, credential_for
from remit.runtime.api import server_api
from remit.runtime.examples import example_settings_job
from remit.runtime.local_broker import free_port
from remit.runtime.on_server import follow
from remit.runtime.on_server import submit as send
from remit.web.oidc.issuer import Issuer
from remit.web.oidc.tokens import TokenChecker
from remit.web.otlp.route import PATH as SPANS
from remit_schemas import limits
from remit_schemas.runs import run_id_for
from tests.agent_runs import Task, bash, call
from tests.formats.logs.reading import request, span
from tests.github.workflow import PullRequest
from tests.pack_owner import TOOLS, Owner, limit_pack, refund
from tests.stack import PLAIN_HTTP, eventually, submit
from tests.support import REMIT, job, remit, remit_json, write
from tests.web.fake_issuer import CONFIGURATION, OWNER_ID, RUNNER, RUNNER_BEARER, FakeIssuer, private_key

JOB = job(TOOLS, TOOLS, limit_pack(100), limit_pack(500))
NO_RUN = "/v1/runs/" + "0" * 32


class Server:
    """A web process of the shared stack that takes the fake issuer's tokens."""

    def __init__(self, stack, issuer, log_path):
        port = free_port(0)
        self.url, self.issuer, self.log_path = f"http://127.0.0.1:{port}", issuer, log_path
        self.env = stack.env | {"REMIT_OIDC_ISSUER": issuer.url, "REMIT_OIDC_AUDIENCE": f"{self.url}/"}
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("REMIT_")}
        with log_path.open("wb") as log:
            self.process = subprocess.Popen(
                [*REMIT, "web", "--port", str(port)], stderr=log, env=inherited | self.env
            )
        self.clients = ExitStack()

    def is_up(self):
        with suppress(httpx.HTTPError):
            return httpx.get(f"{self.url}/healthz", **PLAIN_HTTP).is_success
        return False

    def close(self):
        self.clients.close()
        self.process.terminate()
        self.process.wait(60)

    def map(self, tenant, *options, repository_id="1", status=0):
        arguments = ("repositories", "add", repository_id, "--tenant", tenant, *options)
        return remit(*arguments, env=self.env, status=status)

    def token(self, **changed):
        return self.issuer.token(**{"aud": self.url} | changed)

    def client(self, token=None, **claims):
        headers = {"Authorization": f"Bearer {token or self.token(**claims)}"}
        client = httpx.Client(base_url=self.url, headers=headers, timeout=90, **PLAIN_HTTP)
        return self.clients.enter_context(client)


@pytest.fixture(scope="module")
def running(stack, tmp_path_factory):
    log_path = tmp_path_factory.mktemp("oidc") / "web.log"
    with closing(FakeIssuer()) as issuer, closing(Server(stack, issuer, log_path)) as server:
        eventually(server.is_up)
        yield server


@pytest.fixture(scope="module")
def tenant():
    """One for all these tests, as a new database costs more than most of them."""
    return "oidc"


@pytest.fixture
def server(running, stack):
    async def remove_all(bus):
        for mapping in await list_mappings(bus):
            await remove_mapping(bus, mapping.id)

    running.issuer.reset()
    yield running
    stack.on_bus(remove_all)
    # The encoded header of every JWT starts so.
    assert "eyJ" not in running.log_path.read_text()


@pytest.fixture
def two(server, tenant):
    """The clients of two repositories of one tenant."""
    server.map(tenant)
    server.map(tenant, repository_id="2")
    return server.client(), server.client(repository_id="2", repository="acme/bank")


def refusal(response):
    return f"{response.status_code} {response.json()['error']['message']}"


def test_a_server_without_mappings_or_an_audience_contacts_nobody(server, stack):
    answer = refusal(server.client(kid="second").get(NO_RUN))
    assert answer.startswith("403") and "`remit repositories add 1 --tenant NAME`" in answer
    with stack.client(server.token()) as client:
        assert "set REMIT_OIDC_AUDIENCE" in refusal(client.get(NO_RUN))
    assert server.issuer.requests == []


def test_a_mapping_follows_the_id_and_ends_at_once(server, tenant):
    server.map(tenant, "--owner-id", OWNER_ID, "--note", "acme/shop")
    (listed,) = remit_json("repositories", "list", env=server.env)
    assert [*listed.values()][:5] == ["1", tenant, OWNER_ID, "acme/shop", server.issuer.url]
    assert "mapped already" in server.map("other", status=2).stderr
    assert "gh api" in server.map(tenant, repository_id="acme/shop", status=2).stderr
    client = server.client()
    route = submit(client, JOB, wait=0).headers["Location"]
    assert server.client(repository="acme/renamed").get(route).status_code == 200
    assert "mapped to no tenant" in refusal(server.client(repository_id="3").get(route))
    assert "another owner" in refusal(server.client(repository_owner_id="5").get(route))
    remit("repositories", "remove", "1", env=server.env)
    assert refusal(client.get(route)).startswith("403")
    assert "no such" in remit("repositories", "remove", "1", env=server.env, status=2).stderr
    other_issuer = {"REMIT_OIDC_ISSUER": f"{server.issuer.origin}/other"}
    remit("repositories", "add", "1", "--tenant", tenant, env=server.env | other_issuer)
    assert "under another issuer" in refusal(client.get(route))


def test_a_bad_token_is_told_what_to_mend(server, tenant):
    server.map(tenant)
    now, skew = int(time.time()), limits.OIDC_CLOCK_SKEW_SECONDS
    assert server.client(nbf=now + skew // 2, exp=now - skew // 2).get(NO_RUN).status_code == 404
    for token, words in [
        (server.token(exp=now - 2 * skew), "has expired"),
        (server.token(nbf=now + 2 * skew), "not valid yet"),
        *((server.token(**{claim: None}), f"has no `{claim}`") for claim in ("exp", "nbf", "aud")),
        (server.token(aud="https://github.com/acme"), f"another audience than {server.url};"),
        (server.token(aud=[server.url, "https://other.example"]), "another audience"),
        (server.token(iss=server.issuer.origin), "REMIT_OIDC_ISSUER"),
        (server.token(key=private_key("second")), "signature"),
        (server.token(key=private_key("second"), repository_id="3"), "signature"),
        (server.token(alg="none"), "RS256"),
        (server.token(alg="HS256", key="s" * 32, kid="shared"), "RS256"),
        *((server.token(repository_id=bad), "`repository_id`") for bad in (None, 1, "1\n", "*")),
        (server.token(repository="a/\ud800"), "`repository`"),
        (server.token(padding="x" * limits.OIDC_TOKEN_CHARACTERS), "longer than"),
        ("not.a.token", "no JWT"),
    ]:
        answer = refusal(server.client(token).get(NO_RUN))
        assert answer.startswith("401") and words in answer and "eyJ" not in answer
    for_another_remit = server.client(aud="http://other.example")
    assert for_another_remit.get(NO_RUN, headers={"Host": "other.example"}).status_code == 401


def test_an_unlisted_key_is_refused_but_an_outage_is_temporary(server, stack, tenant):
    def check(token):  # A checker of its own has no keys yet, and no pause to wait for.
        return stack.on_bus(lambda bus: TokenChecker(Issuer(server.issuer.url), server.url).check(bus, token))

    server.map(tenant)
    with pytest.raises(NotAuthorizedException, match="does not list"):
        check(server.token(kid="second"))
    server.issuer.answers[CONFIGURATION] = (500, b"")
    with pytest.raises(UnavailableError, match="cannot be checked now"):
        check(server.token())
    assert server.client(stack.key(tenant)).get(NO_RUN).status_code == 404


def test_a_token_reaches_only_the_routes_of_a_submit_key(server, tenant):
    server.map(tenant)
    client, reached = server.client(), set()
    for path, operations in client.get("/v1/openapi.json").json()["paths"].items():
        route = path.format(run_id="0" * 32, load_id="0" * 32, pack="0", letter_id=1)
        for method in operations:
            if "can only submit" not in client.request(method, route).text:
                reached.add(path)
    # A route that joins these must take its repository from the token too.
    assert reached == {
        "/v1/key",
        *("/v1/previews", "/v1/reconciliations", SPANS),
        *("/v1/runs/{run_id}", "/v1/runs/{run_id}/markdown"),
    }


def test_a_run_belongs_to_the_repository_of_its_token(server, two, stack, tenant, client):
    shop, bank = two
    lying = replace(JOB, repository="acme/bank")
    states = [submit(sender, lying, key="pr-7").json() for sender in (shop, bank, client)]
    assert [state["report"]["repository"] for state in states] == ["acme/shop", "acme/bank", "acme/bank"]
    assert submit(server.client(), lying, key="pr-7").json()["run_id"] == states[0]["run_id"]
    assert submit(shop, replace(JOB, pull_request=8), key="pr-7").status_code == 409

    stack.on_bus(lambda bus: bus.publish(f"remit.jobs.{tenant}.preview", b"{}", {"Idempotency-Key": "nats"}))
    ids = [*(state["run_id"] for state in states), run_id_for(tenant, "nats")]
    eventually(lambda: client.get(f"/v1/runs/{ids[3]}").is_success)
    for ending in ("", "/markdown"):
        seen = [[c.get(f"/v1/runs/{run}{ending}").status_code != 404 for run in ids] for c in (*two, client)]
        assert seen == [[True, False, False, False], [False, True, False, False], [False, False, True, True]]
    logged = [json.loads(line) for line in server.log_path.read_text().splitlines()]
    workflow = next(line["workflow"] for line in logged if line.get("run_id") == ids[0])
    assert (workflow["event_name"], workflow["run_id"]) == ("pull_request", "77")


def test_a_preview_replays_no_calls_of_another_repository(server, two, stack, tenant, client):
    shop, bank = two
    owner = Owner(stack, tenant)

    def spans(count):
        named = {"gen_ai.tool.name": "refund", "gen_ai.tool.call.arguments": '{"amount": 200}'}
        sent = request(*(span(n, named | {"gen_ai.agent.name": "support"}) for n in range(1, count + 1)))
        return {"json": sent}

    # The first span is the same for both, and the second of the shop's comes twice.
    for sender, count in ((bank, 1), (shop, 2), (shop, 2)):
        assert sender.post(SPANS, **spans(count)).json() == {}
    owner.load([refund(300)] * 10, "--repository", "ACME/bank")
    owner.load([refund(400)] * 100)
    of_spans = "SELECT repository, repository_id, calls FROM loads JOIN runs USING (run_id) WHERE calls < 10"
    eventually(lambda: sorted(owner.sql(of_spans)) == [["acme/bank", "2", 1], ["acme/shop", "1", 2]])

    def recorded(sender, repository=None):
        return submit(sender, replace(JOB, repository=repository)).json()["report"]["history"]["recorded"]

    assert (recorded(shop, "acme/bank"), recorded(bank)) == (102, 111)
    assert recorded(server.client(repository="acme/renamed")) == 102
    assert recorded(server.client(repository_id="2", repository="acme/shop")) == 101
    assert (recorded(client), recorded(client, "acme/shop")) == (113, 112)


def test_receipts_and_their_calls_stay_with_their_repository(server, two, stack, tenant):
    shop, bank = two
    calls = [bash("git push"), call("mcp__shop__refund", amount=200)]
    evidence = replace(Task(calls).job(), agent_id="coder", repository="acme/shop")
    settings = replace(example_settings_job(), traces=[])

    def receipts_replayed(sender):
        history = submit(sender, settings).json()["report"]["settings"].get("history")
        return history["runs"] if history else 0

    receipt = submit(bank, evidence, route="/v1/reconciliations").json()["receipt"]
    assert receipt["labels"]["repository"] == "acme/bank"
    with_its_name = server.client(repository="acme/bank")
    renamed = server.client(repository_id="2", repository="acme/renamed")
    assert [receipts_replayed(sender) for sender in (with_its_name, renamed)] == [0, 1]
    submit(shop, evidence, route="/v1/reconciliations")
    stored = stack.sql(tenant, "SELECT repository FROM calls WHERE source = 'receipt' ORDER BY 1")
    assert [row["repository"] for row in stored] == ["acme/bank", "acme/shop"]


def test_a_wait_that_outlives_its_token_gets_another(server, stack, tenant, monkeypatch, capsys):
    server.map(tenant)
    issuer = server.issuer
    url = issuer.runner_variables()["ACTIONS_ID_TOKEN_REQUEST_URL"]
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    issuer.next_claims = [{"exp": 1}, {}]
    with server_api(server.url, WorkflowToken(url, RUNNER_BEARER, server.url)) as api:
        state = send(api, "v1/previews", JOB)
        assert len(issuer.handed_out) == 2
        monkeypatch.setattr(limits, "OIDC_RENEW_SECONDS", 0)
        assert follow(api, state).status == "complete"
        assert len(issuer.handed_out) > 2
        monkeypatch.setattr("remit.github.oidc._RETRY_DELAYS", (0,))
        for answer, tries in (((500, b""), 2), ((403, b""), 1), ((200, {"value": "a.b.c\n::error::"}), 1)):
            issuer.answers[RUNNER], issuer.requests = answer, []
            with pytest.raises(UnavailableError, match=f"gave no OIDC token .it answered {answer[0]}"):
                follow(api, state)
            assert len(issuer.requests) == tries
    assert capsys.readouterr().out.splitlines() == [f"::add-mask::{token}" for token in issuer.handed_out]


def test_the_action_uses_its_token_by_itself(server, stack, tenant, github, monkeypatch):
    pull = PullRequest(github, {"remit.authority.json": TOOLS, "remit.rules.yaml": limit_pack(100)})
    pull.push({"remit.rules.yaml": limit_pack(500)})
    for name, value in server.issuer.runner_variables().items():
        monkeypatch.setenv(name, value)
    server.map(tenant)
    done = pull.preview(vault_url=server.url.replace("http", "HTTP") + "/")
    (token,) = server.issuer.handed_out
    assert (done.status, done.outputs["risk"], done.commands) == (0, "high", [("add-mask", token)])
    assert (done.log + done.summary + github.comments[0]["body"]).count(token) == 1
    stored = stack.sql(tenant, f"SELECT repository_id FROM runs WHERE run_id = '{done.outputs['run-id']}'")
    assert stored == [{"repository_id": "1"}]


def test_a_key_comes_first_and_a_job_without_either_is_told_why(monkeypatch, capsys):
    def credential(key, head_repository):
        tip = {"sha": "a" * 40, "repo": {"full_name": head_repository}}
        event = write("event.json", {"pull_request": {"base": tip, "head": tip}})
        monkeypatch.setenv("GITHUB_EVENT_PATH", str(event))
        return credential_for("http://127.0.0.1", key, read_context()), capsys.readouterr().out

    monkeypatch.setenv("GITHUB_REPOSITORY", "acme/shop")
    monkeypatch.setenv("GITHUB_EVENT_NAME", "pull_request")
    for head, level, words in (
        ("fork/shop", "notice", "a fork's"),
        ("acme/shop", "warning", "id-token: write"),
    ):
        found, log = credential("", head)
        assert found is None and log.startswith(f"::{level} ") and words in log
    for name in ("URL", "TOKEN"):
        monkeypatch.setenv(f"ACTIONS_ID_TOKEN_REQUEST_{name}", "unused")
    assert credential("key", "acme/shop") == ("key", "")
