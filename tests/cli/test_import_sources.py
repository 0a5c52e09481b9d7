"""`remit import`: refreshing, several servers, `--config` and `--python`."""

import json
import sys
from pathlib import Path

import pytest

from tests.support import git, manifest, remit, write

# The SDK's own server, which `test_live_import.py` uses, takes a second to start.
SERVER = """
import json, sys

for request in map(json.loads, sys.stdin):
    if "id" in request:
        greeting = {"protocolVersion": "2025-06-18", "capabilities": {}}
        greeting["serverInfo"] = {"name": "same", "version": "1"}
        result = greeting if request["method"] == "initialize" else json.load(open(sys.argv[1]))
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
"""
READS = {"annotations": {"readOnlyHint": True}}
APPLICATION = '''
from mcp.server.mcpserver import MCPServer

server = MCPServer("shop")
print("Starting.")

@server.tool()
def refund(amount: int) -> str:
    """Pays money back."""
'''


def listed(name="search", **members):
    return {"name": name, "inputSchema": {"type": "object"}} | members


def refresh(tools, *options):
    into = ["--into", "m.json"] if Path("m.json").exists() else []
    return remit("import", write("t.json", tools), *into, "--output", "m.json", *options).stderr


def drift(tools, *options):
    done = remit("import", write("t.json", tools), "--into", "m.json", "--check", *options, status=None)
    assert done.returncode == (0 if done.stdout.startswith("No drift") else 1), done.stderr
    return done.stdout.strip() if done.returncode else None


def stored(member, file="m.json"):
    return {tool["name"]: tool.get(member) for tool in json.loads(Path(file).read_text())["tools"]}


@pytest.mark.parametrize(
    ("before", "after", "change"),
    [
        ({"description": "Finds."}, {}, "its description was removed"),
        ({"title": "Find"}, {"title": "Erase"}, "its title changed"),
        ({"title": "Find"}, {}, "its title was removed"),
        ({}, {"title": "Find"}, "its title changed"),
        ({"annotations": {"title": "Find"}}, {"annotations": {"title": "Erase"}}, "its title changed"),
        ({"annotations": {"title": "Find"}}, {}, "its title was removed"),
    ],
)
def test_check_sees_prose_change_and_a_refresh_ends_the_drift(before, after, change):
    refresh([listed(**before)])
    assert drift([listed(**after)]) == f"changed  `search`: {change}"
    refresh([listed(**after)])
    assert drift([listed(**after)]) is None


def test_a_description_that_people_wrote_stays():
    refresh([listed()])
    (entry,) = json.loads(Path("m.json").read_text())["tools"]
    write("m.json", manifest(entry | {"description": "Ours."}))
    assert drift([listed()]) is None


def test_a_manifest_of_the_first_release_is_checked_and_guards_new_tools():
    old = {"name": "search", "policy_id": "writes", "description": "Finds.", "imported": True, "server": "x"}
    write("m.json", manifest(old | {"args_schema": {"type": "object"}}))
    assert drift([listed(description="Finds.", title="Find")]) is None
    assert drift([listed()]) == "changed  `search`: its description was removed"
    refresh([listed(), listed("drop"), listed("get", **READS)])
    assert stored("policy_id") == {"search": "writes", "drop": "writes", "get": "reads"}
    assert drift([listed(), listed("drop"), listed("get", **READS)]) is None


def test_a_refresh_gives_new_tools_the_policies_that_init_chose():
    git("init")
    remit("init", write("t.json", [listed("open")]), "--action-repository", "a/b", "--action-sha", "0" * 40)
    written = json.loads(Path("remit.authority.json").read_text())
    del written["tools"][0]["policy_id"]
    write("m.json", written)
    notes = refresh([listed("open"), listed("drop"), listed("get", **READS)])
    assert stored("policy_id") == {"open": None, "drop": "writes", "get": "reads"}
    assert "`writes`" in notes


def test_only_the_first_imports_policies_are_remembered():
    refresh([listed()], "--policy", "get_*=quick", "--policy", "careful")
    refresh([listed(), listed("look")], "--policy", "once")
    refresh([listed(), listed("look"), listed("drop"), listed("get_a")])
    assert list(stored("policy_id").values()) == ["careful", "once", "careful", "quick"]


def test_a_policy_that_no_tool_gets_is_pointed_out():
    assert "changed nothing" not in refresh([listed()], "--policy", "careful")
    assert "`--policy` changed nothing" in refresh([listed()], "--policy", "quick")
    assert list(stored("policy_id").values()) == ["careful"]


def test_a_bad_schema_is_named_and_the_rest_is_imported():
    notes = refresh([listed("bad", inputSchema={"required": 1}), listed(inputSchema=[])])
    assert "Every call to `bad` is denied: its schema is not a usable JSON Schema at `required`" in notes
    calls = '{"tool_name": "bad"}\n{"tool_name": "search"}'
    answers = remit("decide", "--manifest", "m.json", stdin=calls).stdout.splitlines()
    assert [json.loads(answer)["decision"] for answer in answers] == ["denied", "approved"]


def test_each_server_keeps_its_own_tools():
    refresh([listed(description="Docs."), listed("old")], "--server-name", "docs", "--policy", "search=a")
    refresh([listed(description="Mail.")], "--server-name", "my mail")
    refresh([listed(description="Ours.")])
    assert drift([listed(description="Docs.")], "--server-name", "docs") == "removed  `mcp__docs__old`"
    refresh([listed(description="Newer.")], "--server-name", "docs")
    names = ["mcp__docs__search", "mcp__my_mail__search", "search"]
    assert stored("description") == dict(zip(names, ["Newer.", "Mail.", "Ours."], strict=True))
    assert list(stored("server").values()) == ["docs", "my mail", None]
    assert set(stored("policy_id").values()) == {"a"}
    clash = remit(
        "import", write("t.json", [listed()]), "--into", "m.json", "--server-name", "my.mail", status=2
    )
    assert "already a tool of the server `my mail`" in clash.stderr


def test_overwriting_what_may_be_another_servers_tool_is_said():
    refresh([listed(description="Docs."), listed("fetch")])
    assert "`--server-name NAME`" in refresh([listed(description="Mail.")], "--keep-missing")
    assert "`--server-name NAME`" in refresh([listed(description="Chat."), listed("post")])
    assert "--server-name" not in refresh([listed(description="Newer."), listed("post")])


def test_a_list_with_nothing_in_common_but_a_name_overwrites_nothing():
    refresh([listed(description="Docs.")])
    mail = [listed(description="Mail.", inputSchema={"properties": {"box": {}}}), listed("send")]
    options = ["--into", "m.json", "--output", "m.json", "--keep-missing"]
    assert "would overwrite `search`" in remit("import", write("t.json", mail), *options, status=2).stderr
    assert stored("description") == {"search": "Docs."}


@pytest.mark.parametrize(
    "limit",
    [
        {"needs_approval": True},
        {"kind": "unapproved"},
        {"requireConfirmation": "ENABLED"},
        {"type": "custom", "format": {"type": "grammar", "syntax": "regex", "definition": "a+"}},
    ],
)
def test_check_sees_that_an_approval_or_a_grammar_has_gone(limit):
    refresh([listed(**limit)])
    assert (
        drift([listed(needs_approval=False, kind="function")]) == "changed  `search`: `settings` was removed"
    )


def test_what_people_added_to_a_manifest_of_the_first_release_is_no_drift():
    built_in = {"name": "web_search", "settings": {"type": "web_search"}, "description": "Ours."}
    function = {"name": "f", "settings": {"team": "care"}}
    write("m.json", manifest(built_in | {"imported": True}, function | {"imported": True}))
    assert drift([{"type": "web_search"}, {"name": "f"}]) is None


@pytest.mark.slow
def test_config_asks_each_server_and_drops_one_that_is_gone():
    refresh([listed()], "--server-name", "gone")
    write("app/server.py", SERVER)
    write("app/docs.json", {"tools": [listed(description="Docs.")]})
    write("app/mail.json", {"tools": [listed(description="Mail.")]})
    servers = {
        "docs": {"command": "${env:PYTHON}", "args": ["server.py", "${UNSET:-docs}.json"]},
        "mail": {
            "type": "stdio",
            "command": sys.executable,
            "args": ["server.py", "${workspaceFolder}/mail.json"],
        },
        "off": {"command": "./none", "disabled": True},
    }
    config = write("app/.vscode/mcp.json", "\ufeff// Ours\r\n" + json.dumps({"servers": servers}))
    remit(
        "import", "--config", config, "--into", "m.json", "--output", "m.json", env={"PYTHON": sys.executable}
    )
    assert stored("description") == {"mcp__docs__search": "Docs.", "mcp__mail__search": "Mail."}


@pytest.mark.parametrize(
    ("server", "options", "words"),
    [
        ({"command": "${NO_SUCH}"}, [], "c.json:3:8: the server `a` needs `${NO_SUCH}`, which is not set"),
        ({"type": "sse", "url": "x"}, [], "has the type `sse`"),
        ({"args": "x"}, [], "`mcpServers.a.args`: expected `array`"),
        ({}, [], "neither a `command` nor a `url`"),
        ({}, ["--server-name", "aa"], "did you mean `a`?"),
        pytest.param(
            {"command": "./none"}, [], "the server `a` of `c.json`: `./none` cannot", marks=pytest.mark.slow
        ),
    ],
)
def test_a_server_that_cannot_be_asked_is_named(server, options, words):
    config = write("c.json", {"mcpServers": {"a": server}})
    assert words in remit("import", "--config", config, *options, status=2).stderr


@pytest.mark.parametrize("source", [["--python", "app:tools"], ["--config", "c.json"]])
def test_no_code_runs_under_pull_request_target(source):
    write("app.py", "open('ran', 'w')")
    write("c.json", {"mcpServers": {"a": {"command": sys.executable, "args": ["app.py"]}}})
    done = remit("import", *source, env={"GITHUB_EVENT_NAME": "pull_request_target"}, status=2)
    assert ("`pull_request_target`" in done.stderr, Path("ran").exists()) == (True, False)


@pytest.mark.slow
def test_check_catches_a_changed_signature():
    refresh([listed("refund", description="Pays money back.")])
    write("shop/app.py", APPLICATION)
    done = remit("import", "--python", "shop.app:server", "--into", "m.json", "--check", status=1)
    assert done.stdout.startswith("changed  `refund`: it now declares `amount`")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("code", "words"),
    [
        (f"tools = {{'tools': [{listed()}]}}", '"name": "search"'),
        ("def tools(): pass", "a `function` is no agent, server or tool"),
        ("import no_such", "No module named 'no_such' (app.py:1); name the application's own Python"),
        ("import os; raise KeyError(os.environ['MY_TOKEN'])", "KeyError: 'REDACTED' (app.py:1)"),
    ],
)
def test_plain_objects_and_applications_that_fail(code, words):
    write("app.py", code)
    done = remit("import", "--python", "app.py:tools", env={"MY_TOKEN": "hunter2"}, status=None)
    assert words in (done.stderr if done.returncode else done.stdout)
