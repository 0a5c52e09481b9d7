"""Masking both sides of agents' settings together."""

import json

import pytest

from remit.evidence.settings_masking import mask_settings
from remit.permissions import compare_settings
from remit_schemas.preview import AgentSettings, SourceFile

WORKFLOW = ".github/workflows/a.yml"
# `@@` stands for the secret.
HOLDERS = [
    (".mcp.json", '{"mcpServers": {"a": {\n"env": {"ANY": "@@", "B": "${B:-@@}"}}}}'),
    (".mcp.json", '{"a": {"headers": {"X-Team": "Bearer @@"}, "oauth": {"clientSecret": "@@"}}}'),
    (".mcp.json", '{"a": {"url": "https://me:@@@a.example/mcp?tavilyApiKey=@@"}}'),
    (".mcp.json", '{"a": {"args": ["--api-key",\n"@@", "--token=@@", "-e", "ANY=@@", "--header", "X: @@"]}}'),
    (".mcp.json", '{"a": {"args": ["postgres://me:@@@db/app", "{\\"password\\": \\"@@\\"}"]}}'),
    (".mcp.json", '{"a": {"args": ["--key=@@", "--env=ANY=@@", "--header=X: @@", "me:@@@tcp(db)/app"]}}'),
    (".mcp.json", '{"a": {"url": "https://a.example/bot12:@@/mcp?sig=@@&code=@@", "Env": {"ANY": "@@"}}}'),
    (".claude/settings.json", '["Bash(JWT=@@ a)", "Bash(a -u me -p @@)", "Bash(fly secrets set A=@@)"]'),
    (".mcp.json", '{"a": {"command": "sshpass", "args": ["-p", "@@", "ssh", "a.example"]}}'),
    (".mcp.json", '{"a": {"args": ["-p@@"], "env": {}, "command": "/usr/bin/mysql"}}'),
    (".mcp.json", '{"a": {"command": "npx", "args": ["server", "-u", "me", "-p", "@@"]}}'),
    (".codex/config.toml", '[a]\ncommand = "sshpass"\nargs = ["-p", "@@"]\n[b]\ncommand = "npx"\n'),
    (".codex/config.toml", '[a]\nargs = ["-a", "@@"]\ncommand = "redis-cli"\n'),
    (".mcp.json", '{"a": {"\\u0065nv": {"ANY":\n"@@"}}}'),
    (".mcp.json", '{"a": {"env": {"ANY": "@@" "B": @@, \'C\': \'@@\', "D": "@@'),
    (".vscode/mcp.json", '// was @@\n{/* "@@"\n@@ */ "inputs": [{"id": "a", "default": "@@"}]}'),
    (".claude/settings.json", '{"allow": ["Bash(PGPASSWORD=@@ psql:*)", "Bash(mysql -u me -p@@)"]}'),
    (".claude/settings.json", '{"command": "curl -H \\"Authorization: Bearer @@\\" a.example"}'),
    ("opencode.json", '{"bash": {"TOKEN=@@ make *": "allow"}, "environment": {"ANY": "@@"}}'),
    (".codex/config.toml", '[mcp_servers.a.env]\nANY = "@@"\nB = """\n@@\n@@"""\n# @@\n'),
    (".codex/config.toml", "[mcp_servers.a]\nenv = { ANY = '@@' }\nhttp_headers.X = \"@@\"\n"),
    (".codex/config.toml", '[mcp_servers."a b"."env"]\nANY = "@@"\n'),
    (".codex/rules/a.rules", 'prefix_rule(pattern = ["tool", "--password", "@@"])\n'),
    (WORKFLOW, "env:\n  ANY: @@\n  B: |\n    @@\nwith:\n  api_key: '@@'\n  env: {A: @@, B: '@@'}\n"),
    (WORKFLOW, 'with:\n  claude_args: |\n    --mcp-config \'{"a": {"env": {"ANY": "@@"}}}\'\n'),
    (WORKFLOW, "inputs:\n  api_token:\n    default: @@\nargs: -c mcp_servers.a.env.ANY=@@\n"),
    (".claude/settings.json", '["Bash(smbclient //a/b -U me%@@)"]'),
    (
        ".claude/agents/a.md",
        "---\nmcpServers:\n  - a:\n      args:\n        - --token\n        - @@\n---\n@@\n",
    ),
]


def masked(name: str, *texts: str) -> list[str]:
    settings = mask_settings(AgentSettings(*([SourceFile(name, text)] for text in texts)))
    assert mask_settings(settings) == settings
    return [source.text for source in (*settings.base, *settings.head)]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(("name", "holder"), HOLDERS)
def test_a_secret_goes_and_its_change_shows(name: str, holder: str, line_end: str) -> None:
    old, new, other = (holder.replace("@@", w).replace("\n", line_end) for w in ("hunter", "letmein", "abc"))
    base, head = masked(name, old, new)
    assert "hunter" not in base
    assert "letmein" not in head
    assert base != head
    assert base.count("\n") == old.count("\n")
    assert masked(name, old, old) == [base, base]
    # Nothing in the result depends on the value, so no guess can be tested against it.
    assert masked(name, other, new) == [base, head]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (".mcp.json", '{"env": {"A": "${A}", "B": "${env:B}", "C": "Bearer ${input:c}", "D": "1", "E": ""}}'),
        (".claude/settings.json", '{"allow": ["Bash(TOKEN=*)", "Bash(gh auth token:*)", "Read(./.env)"]}'),
        (".mcp.json", ""),
        (
            ".claude/settings.json",
            '["Bash(docker run -u 1 -p 80:80 a)", "Bash(make testGetUserByIdOrNameFast)"]',
        ),
        (".mcp.json", '{"args": ["run", "-e", "GITHUB_TOKEN", "-e", "API_KEY", "image"]}'),
        (".mcp.json", '{"a": {"command": "sshpass"}, "b": {"command": "npx", "args": ["-p", "server"]}}'),
        (".mcp.json", '{"a": {"command": "docker", "args": ["run", "-u", "me", "-p", "80:80", "a"]}}'),
        (".mcp.json", '{"a": {"command": "mcp-auth", "args": ["--verbose"]}}'),
        (".mcp.json", '{"a": {"command": "mcp-auth", "args": ["serve", "--verbose"]}}'),
        (".codex/config.toml", '[a]\ncommand = "sshpass"\n[b]\nargs = ["-p", "server"]\n'),
        (".claude/agents/a.md", ""),
        ("opencode.json", '{"bash": {"gh auth token": "ask", "env": "deny"}, "secret": "allow"}'),
        (".codex/config.toml", 'bearer_token_env_var = "A"\n[a.env]\n[b]\ncommand = "npx"\n'),
        (WORKFLOW, "permissions:\n  id-token: write\nwith:\n  github_token: ${{ secrets.A }}\n"),
        (WORKFLOW, "env:\n  TOOLS: Bash\nwith:\n  allowed_tools: ${{ env.TOOLS }}\n"),
    ],
)
def test_what_has_a_meaning_stays(name: str, text: str) -> None:
    assert masked(name, text) == [text]


def test_a_rule_keeps_its_reach() -> None:
    rules = ["Bash(export TOKEN=abc:*)", "Bash(echo cookie: abc), Bash(*)"]
    kept = ["Bash(export TOKEN=MASKED_1:*)", "Bash(echo cookie: MASKED_1), Bash(*)"]
    assert json.loads(*masked(".claude/settings.json", json.dumps(rules))) == kept


def test_json_in_a_workflow_stays_json() -> None:
    holder = 'settings: |\n  {\n    "env": {\n      "A":"@@",\n      "B": "@@", "C": "x@@"\n    }\n  }\n'
    (text,) = masked(WORKFLOW, holder.replace("@@", "hunter"))
    assert json.loads(text.partition("|")[2]) == {"env": {"A": "MASKED_1", "B": "MASKED_2", "C": "MASKED_3"}}


def test_a_key_is_known_by_its_look() -> None:
    text = '{"url": "https://a.example/s/9f8a7b6c5d4e3f2a1b0c/mcp", "env": {"PASSWORD": 1234}}'
    kept = {"url": "https://a.example/s/MASKED_1/mcp", "env": {"PASSWORD": "MASKED_2"}}
    assert json.loads(*masked(".mcp.json", text)) == kept
    assert masked(".mcp.json", '["a.example/s/qXwZrTkLpVbNm7GhJdFsYcRtQe/"]') == ['["a.example/s/MASKED_1/"]']


def test_a_written_mask_does_not_pass_for_the_secret() -> None:
    holder = '{"mcpServers": {"a": {\n"env": {"KEY": "@@"}}}}'
    texts = masked(".mcp.json", holder.replace("@@", "hunter"), holder.replace("@@", "MASKED_1"))
    (finding,) = compare_settings(*([SourceFile(".mcp.json", text)] for text in texts)).findings
    assert (finding.line, finding.message) == (
        2,
        "The MCP server `a` gets a new value for the variable `KEY`.",
    )
