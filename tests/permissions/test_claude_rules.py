"""Claude Code's rules. tests/agents/real_rules.py holds the same reading against the real agent."""

import json

import pytest

from remit.permissions import compare_settings, is_settings_file
from remit_schemas.preview import SourceFile

FILE, LOCAL = ".claude/settings.json", ".claude/settings.local.json"


def files(side):
    texts = {name: one if isinstance(one, str) else json.dumps(one, indent=1) for name, one in side.items()}
    return [SourceFile(name, text) for name, text in texts.items()]


def compared(base, head):
    return compare_settings(files({FILE: {"permissions": base}}), files({FILE: {"permissions": head}}))


def decision(permissions, tool, **arguments):
    return compared({}, permissions).decide(tool, arguments)[1].decision


def test_a_wider_rule_is_shown_with_the_gravest_call_that_it_lets_through():
    comparison = compared({"allow": ["Read", "Bash(git status:*)"]}, {"allow": ["Read", "Bash(git:*)"]})
    [found] = comparison.findings
    assert (found.kind, found.severity, found.source, found.line) == ("permission_widened", "high", FILE, 5)
    assert found.message == (
        "`Bash(git status:*)` became `Bash(git:*)`. "
        "`git push --force origin main` was asked about, and now runs unasked (git_push)."
    )
    assert found.fix.startswith("Go back to `Bash(git status:*)`")
    assert (found.example.before, found.example.after) == comparison.decide("Bash", found.example.tool_args)


GRANTS = {
    "high": """
        Bash | Bash(*) | Bash(gh pr:*) | Bash(npm *) | Bash(python3 *) | Bash(xargs *) | Bash(npx *)
        Bash(env *) | Bash(bash *) | Bash(git * main)
        Bash(git push origin feature) | Bash(curl -s:*) | Bash(rm:*)
        Bash(uv run python:*) | Bash(timeout 60:*) | Bash(.venv/bin/python3.12 *) | Bash(docker exec web:*)
        Bash(fly:*) | Bash(npx prisma:*) | Bash(./scripts/deploy.sh) | Bash(* --version) | Bash(sh */run.sh *)
        Read | Read(~/**) | Read(//Users/ann/**) | Edit(//**) | PowerShell(Remove-Item *)
        mcp__github | mcp__github__merge_pull_request | mcp__db__execute_sql | Monitor
        Bash(python -c ':*) | Bash(node -e "*") | Bash(node -p:*) | Bash(python3 -:*) | Bash(python3 -u *)
        Bash(python3 << 'EOF':*) | Bash(CI=1:*) | Bash(PYTHONPATH=* pytest *) | Bash(powershell.exe:*)
        Bash(bash -lc *) | Bash(zsh -l -c *) | Bash(sh -ce *) | Bash(npx hardhat run:*)
        Bash(rm -rf /Users/ann/shop/src) | Bash(rm -rf "/home/ann/shop/a b") | Bash(rm -rf /work/shop/*)
        Bash(gh api repos/*) | Bash(git submodule:*) | Bash(git config:*) | Bash(tmux:*) | Bash(mise:*)
        Bash(xxd:*) | Bash(npm run db:reset) | Bash(./build-and-deploy.sh) | Bash(docker run img npm publish)
        Bash(podman run --rm -v .:/src img:*) | Bash(podman run --rm -v .:/src img python3 *)
        Edit(.codex/**) | Edit(~/.local/bin/*) | Read(//Users/ann/.aws/**)
        mcp__acme__get_access_token | mcp__acme__run_command
    """,
    "medium": """
        WebFetch | WebFetch(domain:*.example.com) | Read(//opt/data/**) | Bash(npm install:*)
        Bash(gh pr create:*) | Bash(gh issue:*) | Bash(frobnicate:*) | Bash(curl https://example.org)
        Bash(npm run:*) | mcp__acme__* | mcp__github__create_issue | Bash(make *) | Bash(mise run *)
        Bash(./scripts/*) | Bash(node scripts/*.js) | Bash(gh api repos/a/b/issues:*) | Edit(**)
        Bash(curl http://localhost:*) | Bash(docker run -v ..:/src img ls)
        Bash(docker run --privileged img ls)
    """,
    "low": """
        Bash(npm test:*) | Bash(go build:*) | Bash(ls:*) | Bash(ls*) | Bash(git log:*) | Bash(git rev-parse*)
        Bash(grep:*) | Bash(git diff:*) | Bash(cat:*) | Bash(find:*) | Bash(sed -n:*) | Bash(git commit:*)
        Bash(git checkout -b:*) | Bash(python -m pytest:*) | Bash(uv run pytest *) | Bash(node --version:*)
        Bash(gh run watch *) | Bash(command -v *) | Bash(bash -n *) | Bash(./scripts/test.sh) | Bash(npm ci)
        Edit(src/**/*.ts) | WebSearch | Skill(review) | mcp__github__get_* | mcp__acme__listThings
        Read(//tmp/*.log) | Bash([:*) | Bash([[:*) | Bash(./test.sh tests/*) | Bash(git config --get:*)
        Bash(podman run --rm -v "$PWD":/src:Z -w /src rust:1 cargo test) | Bash(bash -c "npm test":*)
        Bash(gh api -X GET:*) | Bash(for f in a b; do touch $f; done) | mcp__acme__get_token_count
    """,
}


@pytest.mark.parametrize("severity", GRANTS)
def test_a_new_grant_has_the_severity_of_what_it_allows(severity):
    rules = [rule for line in GRANTS[severity].strip().splitlines() for rule in line.strip().split(" | ")]
    found = {rule: [one.severity for one in compared({}, {"allow": [rule]}).findings] for rule in rules}
    assert found == {rule: [severity] for rule in rules}


GIT = {"allow": ["Bash(git:*)"]}


@pytest.mark.parametrize(
    ("base", "head", "severity", "words"),
    [
        (GIT | {"deny": ["Bash(git push:*)"]}, GIT, "high", "The denial `Bash(git push:*)` is gone"),
        (GIT | {"ask": ["Bash(git push:*)"]}, GIT, "high", "The prompt `Bash(git push:*)` is gone"),
        (
            GIT | {"deny": ["Bash(git push:*)"]},
            GIT | {"deny": ["Bash(git push --force:*)"]},
            "high",
            "became",
        ),
        (
            {"deny": ["Bash(git push)"]},
            {"ask": ["Bash(git push)"]},
            "medium",
            "was a denial, and is now a prompt",
        ),
        ({"deny": ["Bash(sudo:*)"]}, {}, "medium", "was denied, and is now only asked about"),
        ({"deny": ["Read(./.env)"]}, {}, "high", "Reading `.env` was denied, and now runs unasked"),
        ({"deny": ["Read(.env)"]}, {"deny": ["Read(/.env)"]}, "high", "/.env` was denied"),
        ({"deny": ["Read(./secrets/**)"]}, {}, "high", "`secrets/example`"),
        ({"deny": ["Read(*.env)"]}, {"deny": ["Read(*.env)", "Read(!prod.env)"]}, "high", "`prod.env`"),
        ({"deny": ["Read(**/*secret*)"]}, {}, "high", "`secrets.yaml`"),
        ({"deny": ["Read(*.tfstate)"]}, {}, "high", "`terraform.tfstate`"),
        ({"deny": ["Edit(.claude/**)"]}, {}, "medium", "`.claude/settings.json`"),
        ({}, {"allow": ["Edit(.claude/**)"]}, "medium", "`.claude/worktrees/task/.github/workflows/ci.yml`"),
        ({}, {"allow": ["Edit(.claude/worktrees/*/src/**)"]}, "low", "`.claude/worktrees/example/src/"),
        (
            {"allow": ["Edit(**)"], "ask": ["Edit(.claude/**)"]},
            {"allow": ["Edit(**)"]},
            "medium",
            "/worktrees/",
        ),
        ({}, {"allow": ["Monitor"], "deny": ["Bash(git:*)"]}, "high", "`Monitor(sh /tmp/any.sh)`"),
        ({"deny": ["Read(dist/**)"]}, {}, "low", "`dist/example`"),
        ({}, GIT | {"deny": ["Bash(git push:*)"]}, "high", "`git -C . push --force origin main`"),
        ({}, {"allow": ["Bash(python3:*)"], "deny": ["Bash(*git push*)"]}, "high", "It can run any code."),
        ({}, {"allow": ["Bash(xargs:*)"], "deny": ["Bash(*git push*)"]}, "high", "It can run any code."),
        ({"deny": ["Write"]}, {"deny": ["Write"], "allow": ["Edit(~/**)"]}, "high", "authorized_keys"),
        ({}, {"defaultMode": "bypassPermissions"}, "high", "`git push --force origin main`"),
        ({}, {"defaultMode": "acceptEdits"}, "high", "`rm -rf src`"),
        ({"defaultMode": "dontAsk"}, {}, "low", "only asked about"),
        ({}, {"additionalDirectories": ["../docs"]}, "medium", "`../docs/example`"),
        ({}, {"additionalDirectories": ["~"]}, "high", "`~/.ssh/id_rsa`"),
    ],
)
def test_any_edit_that_lets_more_through_is_one_finding(base, head, severity, words):
    [found] = compared(base, head).findings
    assert (found.severity, words in found.message) == (severity, True), found.message
    assert found.example.before.decision != found.example.after.decision


@pytest.mark.parametrize(
    ("base", "head"),
    [
        (GIT, {"allow": ["Bash(git *)"]}),
        ({"allow": ["Bash"]}, {"allow": ["Bash(*)", "Bash(python3:*)"]}),
        ({"allow": ["Bash(a)", "Bash(b)"]}, {"allow": ["Bash(b)", "Bash(a)"]}),
        (GIT, {"allow": ["Bash(git:*)", "Bash(git push:*)", "Bash(git log *)"]}),
        (GIT, {"allow": ["Bash(git status:*)"]}),
        ({"deny": ["Bash(git:*)"]}, {"deny": ["Bash(git:*)"], "allow": ["Bash(git push:*)"]}),
        ({"deny": ["Bash(rm:*)", "Bash(rm -rf:*)"]}, {"deny": ["Bash(rm *)"]}),
        ({"deny": ["Read(.env)"]}, {"deny": ["Read(**/.env)"]}),
        ({"deny": ["Read(.env)", "Read(.env.*)"]}, {"deny": ["Read(.env*)"]}),
        ({"deny": ["Write(.env)"]}, {}),
        ({}, {"allow": ["Edit(**/.claude/settings.json)", "Edit(**/.git/config)", "Edit(.claude/*.md)"]}),
        ({}, {"blockWritesOutsideWorkingDirectories": True}),
        ({"allow": ["Edit(**)"]}, {"allow": ["Edit(./src/**)", "Edit(*.md)"]}),
        ({"allow": ["mcp__a"]}, {"allow": ["mcp__a__*", "mcp__a__b"]}),
        ({"allow": ["WebFetch(domain:*.a.org)"]}, {"allow": ["WebFetch(domain:Docs.A.org.)"]}),
        ({"allow": ["PowerShell(rm *)"]}, {"allow": ["PowerShell(Remove-Item *)"]}),
        ({}, {"allow": ["Read(**)", "Read(src/**)", "Task", "Grep"], "additionalDirectories": ["./src"]}),
        ({"defaultMode": "plan"}, {"defaultMode": "dontAsk", "ask": ["Bash(git push:*)"]}),
        ({"defaultMode": "bypassPermissions"}, GIT | {"defaultMode": "bypassPermissions"}),
    ],
)
def test_respelling_reordering_narrowing_and_covered_grants_are_no_finding(base, head):
    assert compared(base, head).findings == []


def test_a_grant_to_edit_is_high_where_a_hook_runs_the_file():
    hooks = {"hooks": {"Stop": [{"hooks": [{"command": '"$CLAUDE_PROJECT_DIR"/tools/check.sh'}]}]}}
    head = hooks | {"permissions": {"allow": ["Edit(tools/**)", "Edit(docs/**)"]}}
    tools, docs = compare_settings(files({FILE: hooks}), files({FILE: head})).findings
    assert (tools.severity, tools.example.tool_args) == ("high", {"file_path": "tools/check.sh"})
    assert (docs.severity, docs.fix) == ("low", "Remove `Edit(docs/**)`, unless the agent needs it.")


def test_the_two_files_of_a_folder_add_up_and_other_folders_do_not():
    rules, denial = {"permissions": GIT}, {"permissions": {"deny": ["Read(.env)"]}}
    assert compare_settings(files({LOCAL: rules}), files({FILE: rules})).findings == []
    [moved] = compare_settings(files({f"web/{FILE}": rules}), files({FILE: rules})).findings
    [deleted] = compare_settings(files({LOCAL: denial}), []).findings
    assert [(found.severity, found.source) for found in (moved, deleted)] == [("high", FILE), ("high", LOCAL)]
    assert [*map(is_settings_file, (f"web/{LOCAL}", ".claude/skills/a/SKILL.md", ".claude/notes.md"))] == [
        1,
        1,
        0,
    ]


@pytest.mark.parametrize(
    ("rule", "advice"),
    [
        ("Write(src/**)", "`Edit(src/**)`"),
        ("bash(ls)", "did you mean `Bash`?"),
        ("Bash(git:* push)", "`Bash(git * push)`"),
        ("Bash(npm :*)", "`Bash(npm *)`"),
        ("Bash(command:rm *)", "`Bash(rm *)`"),
        ("Bash(cd web && npm *)", "a rule for each"),
        ("Bash(for:*)", "shell syntax"),
        ("Bash(do rm:*)", "shell syntax"),
        ("Bash(done)", "shell syntax"),
        ("Bash(ls", "`Tool(pattern)`"),
        ("Bash(curl example.com)", "`Bash(curl:*)` goes first"),
        ("Edit(.claude/commands/**)", "a protected path goes first"),
        ("Edit(.claude/worktrees/a/.claude/hooks/**)", "a protected path goes first"),
        ("Edit(.claude/worktrees.json)", "a protected path goes first"),
        ("Read(../docs/**)", "`//` or `~/`"),
        ("Read(/Users/ann/**)", "`Read(//Users/ann/**)`"),
        ("WebFetch(https://a.org/b)", "`WebFetch(domain:a.org)`"),
        ("mcp__a__b(x)", "`mcp__a__b`"),
        ("mcp__*", "must name its server"),
    ],
)
def test_a_rule_that_cannot_match_gets_a_warning_and_only_at_head(rule, advice):
    plain = {"deny": ["Bash(curl:*)"]}
    comparison = compared(plain, {"allow": [rule]} | plain)
    [warning] = comparison.warnings
    assert (warning.startswith(f"{FILE}:4: `{rule}` "), advice in warning) == (True, True), warning
    assert comparison.findings == compared({"allow": [rule]} | plain, plain).warnings == []


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("npm test && git status | head -3", "approved"),
        ("timeout 30 npm test", "approved"),
        ("stdbuf -oL npm test", "approved"),
        ("npm test; npm publish", "review"),
        ("npm test $(curl example.com)", "denied"),
        ("A=1 curl example.com", "denied"),
        ("A=1 npm test", "review"),
        ("npm testing", "review"),
        ("cat web/.env", "denied"),
        ("cat ~/.ssh/id_rsa", "review"),
        ("find . -delete", "review"),
    ],
)
def test_a_recorded_line_gets_the_strictest_decision_of_its_commands(command, expected):
    rules = {
        "allow": ["Bash(npm test:*)", "Bash(cat:*)", "Bash(find:*)"],
        "deny": ["Bash(curl:*)", "Read(.env)"],
    }
    assert decision(rules, "Bash", command=command) == expected


@pytest.mark.parametrize(
    "text",
    [
        *("{", "// note\n{}", '{"permissions": {"deny": "Read(.env)"}}', "[]", "[" * 9999),
        '{"permissions": {"deny": ["Read(.env)"]}, "includeCoAuthoredBy": "false"}',
        '{"permissions": {"deny": ["Read(.env)"], "allow": null}}',
        '{"permissions": {"deny": ["Read(.env)"], "defaultMode": "acceptedits"}}',
    ],
)
def test_a_file_that_the_agent_skips_loses_its_denials(text):
    base = files({FILE: {"permissions": {"deny": ["Read(.env)"]}}})
    found = compare_settings(base, files({FILE: text})).findings
    assert [(one.kind, one.severity) for one in found] == [
        ("unreadable_settings", "medium"),
        ("permission_widened", "high"),
    ]


def test_a_byte_order_mark_and_windows_line_ends_change_nothing():
    text = json.dumps({"permissions": GIT}, indent=1)
    saved = "\ufeff" + text.replace("\n", "\r\n")
    assert compare_settings([], files({FILE: saved})).findings == compared({}, GIT).findings
