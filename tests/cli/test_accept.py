"""`remit accept`, and its receipt in `remit verify` and the saved results."""

import json
from pathlib import Path

import duckdb
import pytest

from remit import settings
from remit_schemas import limits
from tests.agent_runs import Task, bash, edit
from tests.support import ROOT, git, remit, remit_json, write

CALLS = [edit(), bash("git push --force origin main"), bash("frobnicate")]
WHY = ["--reason", "I asked for it", "--by", "Ada"]


def reconcile(task=None, *options, command="reconcile", **settings):
    task = task or Task(CALLS, maxToolCalls=2)
    remit(command, *task.options, "--output", "r.json", *options, status=None, **settings)
    return stored()


def stored():
    return json.loads(Path("r.json").read_text())


def test_the_status_is_that_of_what_is_left_and_the_verdict_stays():
    issued = reconcile()
    listed = remit("accept", "r.json", status=1).stdout
    assert "--call 2  `git push --force origin main`: force-push to `main` (not allowed)" in listed
    assert "--call 3" in remit("accept", "r.json", "--call", 2, *WHY, status=1).stdout
    remit("accept", "r.json", "--gap", "tool-call-budget", *WHY, status=2)
    assert not remit_json("verify", "r.json")["accepted"]
    remit("accept", "r.json", "--call", 3, *WHY)
    assert "Every concern is accepted" in remit("accept", "r.json").stdout
    receipt = stored()
    changed = {name for name in receipt if receipt[name] != issued.get(name)}
    assert changed == {"acceptances", "receipt_hash", "issue_hash"}
    assert {each["receipt_hash"] for each in receipt["acceptances"]} == {issued["receipt_hash"]}
    shown = remit("verify", "r.json").stdout
    for words in (
        "Verdict FAIL",
        "`Ada` (a typed name, unchecked) accepted call 2",
        "Every concern is accepted",
    ):
        assert words in shown
    assert "accepted already" in remit("accept", "r.json", "--call", 3, *WHY, status=2).stderr


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (WHY, "name what you accept"),
        (["--call", 1, *WHY], "call 1 is not an open concern"),
        (["--call", 2, "--call", 99, *WHY], "Open     --check tool-call-budget"),
        (["--check", "evidence-bound", *WHY], "`evidence-bound` is not an open concern"),
        (["--check", "unknown-action-risk", *WHY], "name each with `--call`"),
        (["--call", 2, "--by", "Ada"], "there is no reason"),
        (["--call", 2, *WHY, "--by", " "], "there is no name"),
        (["--call", 2, *WHY, "--reason", "x" * (limits.REASON_CHARACTERS + 1)], "longer than the limit"),
        (["--call", 2, *WHY, "--by", "x" * (limits.ACCEPTOR_CHARACTERS + 1)], "longer than the limit"),
        (["--call", 2, "--reason", "Fine"], "pass `--by NAME`"),
    ],
)
def test_a_refusal_says_why_and_leaves_the_receipt(options, words):
    issued = reconcile()
    assert words in remit("accept", "r.json", *options, status=2).stderr
    assert stored() == issued


@pytest.mark.parametrize("reason", ["x" * limits.REASON_CHARACTERS, "é\udcff\x1b[2J\n`"])
def test_any_text_within_the_limits_is_kept_and_shown_as_text(reason):
    reconcile()
    remit(
        "accept",
        "r.json",
        "--call",
        2,
        "--reason",
        reason,
        "--by",
        "x" * limits.ACCEPTOR_CHARACTERS,
        status=1,
    )
    assert "\x1b" not in remit("verify", "r.json").stdout


@pytest.mark.parametrize(
    ("members", "check", "status"),
    [
        ({"changes": {"src/a.py": "new", ".env": "KEY"}}, "authorized-change-paths", 1),
        ({"expiresAt": "2020-01-01T00:00:00Z"}, "authority-validity", 1),
        ({"taskId": None}, "authority-contract", 2),
    ],
)
def test_what_no_transcript_bears_on_is_never_accepted(members, check, status):
    reconcile(Task([edit(), bash("frobnicate")], **members))
    assert "can never be accepted" in remit("accept", "r.json", "--check", check, *WHY, status=2).stderr
    assert "can never be accepted" in remit("accept", "r.json", "--call", 2, *WHY, status=status).stdout


def test_gits_user_accepts_a_missing_transcript_into_another_file():
    task = Task()
    task.transcript.unlink()
    issued = reconcile(task)
    git("config", "user.name", "Ada", cwd=task.repo)
    git("config", "user.email", "ada@example.com", cwd=task.repo)
    options = ["--gap", "observed-action-coverage", "--reason", "Lost", "--output", "new.json"]
    (acceptance,) = remit_json("accept", "../r.json", *options, cwd=task.repo)["acceptances"]
    assert (acceptance["by"], acceptance["identified_by"]) == ("Ada <ada@example.com>", "git")
    assert (stored(), remit_json("verify", task.repo / "new.json")["accepted"]) == (issued, True)


def test_only_a_valid_receipt_in_remits_layout_is_taken():
    task = Task(CALLS)
    write("r.json", reconcile(task) | {"verdict": "INCONCLUSIVE"})
    assert "was edited" in remit("accept", "r.json", "--call", 2, *WHY, status=2).stderr
    reconcile(task, command="authority")
    assert "Agent Vigil's layout" in remit("accept", "r.json", "--call", 2, *WHY, status=2).stderr


def test_a_signed_receipt_of_the_release_is_accepted_and_signed_again():
    files = ROOT / "tests/compatibility/releases/0.1.0/files"
    issued = json.loads((files / "remit.signed.json").read_text())
    call = next(action["index"] for action in issued["actions"] if action["violations"])
    remit("keygen", "--private", "ada.key", "--public", "ada.pub")
    options = ["accept", files / "remit.signed.json", "--call", call, *WHY, "--output", "r.json"]
    assert "another key" in remit(*options, "--public-key", "ada.pub", status=2).stderr
    assert "no signature covers" in remit(*options).stderr
    remit(*options, "--public-key", files / "remit.pub", "--signing-key", "ada.key")
    verified = remit_json("verify", "r.json", "--public-key", "ada.pub")
    assert verified["verdict_key_id"] == issued["signature"]["key_id"]


@pytest.mark.parametrize("first", [["--save"], []])
def test_the_saved_results_get_each_acceptance_and_lose_none(first):
    issued = reconcile(None, *first)
    remit("accept", "r.json", "--call", 2, *WHY, "--save", status=1)
    remit("accept", "r.json", "--call", 3, *WHY, "--by", "Bo", "--save", status=1)
    stale = remit("accept", write("stale.json", issued), "--call", 3, *WHY, "--save", status=2)
    assert "remit runs show" in stale.stderr
    assert remit_json("runs", "show", issued["run_id"]) == stored()
    with duckdb.connect(settings.analytics_path("local"), read_only=True) as db:
        rows = db.execute("SELECT position, accepted_by FROM flagged_effects ORDER BY 1").fetchall()
    assert rows == [(2, "Ada"), (3, "Bo")]


def test_a_server_stores_an_admins_acceptance_and_does_not_sign_it(stack, tenant):
    submit, admin = ({"REMIT_API_KEY": stack.key(tenant, scope)} for scope in ("submit", "admin"))
    issued = reconcile(None, "--server", stack.url, env=submit)
    options = ["--call", 2, *WHY, "--server", stack.url]
    assert "admin" in remit("accept", "r.json", *options, env=submit, status=2).stderr
    remit("accept", "r.json", *options[:-2], "--save", env=admin | {"REMIT_SERVER": stack.url}, status=1)
    assert not settings.stored_tenants()
    shown = remit_json("runs", "show", issued["run_id"], "--server", stack.url, env=admin)
    assert (shown, shown["signature"]) == (stored(), None)
    stale = remit("accept", write("stale.json", issued), *options, "--by", "Bo", env=admin, status=2)
    assert "remit runs show" in stale.stderr
    with stack.client(admin["REMIT_API_KEY"]) as client:
        body = {name: shown[name] for name in ("acceptances", "issue_hash")} | {"receipt_hash": "sha256:0"}
        assert client.post(f"/v1/runs/{issued['run_id']}/acceptances", json=body).status_code == 400
