"""What workflows grant to agents' actions. Each side is masked first, as in a preview."""

from textwrap import indent

import pytest

from remit.evidence.settings_masking import mask_settings
from remit.permissions import compare_settings
from remit_schemas.preview import AgentSettings, Finding, SourceFile

NAME = ".github/workflows/agent.yml"
CLAUDE, OLD = "anthropics/claude-code-action@v1", "anthropics/claude-code-action@beta"
CODEX, GEMINI = "openai/codex-action@v1", "google-github-actions/run-gemini-cli@v0"


def workflow(inputs: str = "", uses: str = CLAUDE, job: str = "permissions: {}", on: str = "push") -> str:
    step = f"- uses: {uses}\n  with:\n{indent(inputs, '    ')}"
    return f"on: {on}\njobs:\n  work:\n{indent(job, '    ')}\n    steps:\n{indent(step, '      ')}\n"


def args(text: str) -> str:
    return workflow(f"claude_args: |\n{indent(text, '  ')}")


def gemini(settings: str) -> str:
    return workflow(f"settings: |\n  {settings}", GEMINI)


def opencode(rules: str) -> str:
    return workflow("", "anomalyco/opencode/github@latest", f"env:\n  OPENCODE_PERMISSION: '{rules}'")


def variables(line: str) -> str:
    return workflow(job=f"env:\n  {line}")


def matrix(tool: str) -> str:
    return workflow(
        "claude_args: --allowedTools ${{ matrix.t }}", job=f"strategy:\n  matrix:\n    t: [{tool}]"
    )


def started_by(who: str, more: str = "") -> str:
    condition = f"github.event.comment.author_association == '{who}'{more}"
    return workflow("", GEMINI, f"if: {condition}", "issue_comment")


def compared(base: str, head: str, base_name: str = NAME) -> list[Finding]:
    settings = mask_settings(AgentSettings([SourceFile(base_name, base)], [SourceFile(NAME, head)]))
    return compare_settings(settings.base, settings.head).findings


def test_a_wider_rule_has_its_line_and_a_witness() -> None:
    base = args('--max-turns 5\n--allowedTools "Read,Bash(git status:*)"')
    (finding,) = compared(base, base.replace("git status", "git"))
    assert (finding.severity, finding.source, finding.line) == ("high", NAME, 10)
    assert finding.example
    assert finding.example.tool_args == {"command": "git push --force origin main"}


@pytest.mark.parametrize(
    ("base", "head", "severity", "words"),
    [
        (
            workflow("", OLD),
            workflow("allowed_tools: |\n  Read\n  Bash(npm publish)", OLD),
            "high",
            "npm publish",
        ),
        (
            args("--allowedTools Bash --disallowedTools 'Bash(rm *)'"),
            args("--allowedTools Bash"),
            "high",
            "rm ",
        ),
        (
            workflow("claude_args: --allowedTools Bash\ndisallowed_tools: Bash(rm *)", OLD),
            workflow("claude_args: --allowedTools Bash\ndisallowed_tools: Bash(rm *)"),
            "high",
            "`Bash(rm *)` is gone",
        ),
        (args(""), args("--allowed-tools=Bash(gh:*)"), "high", "`Bash(gh:*)` is new"),
        (args(""), args("--dangerously-skip-permissions"), "high", "bypassPermissions"),
        (args(""), args("--permission-mode bypassPermissions"), "high", "bypassPermissions"),
        (
            args(""),
            args("""--mcp-config '{"mcpServers": {"a": {"command": "x"}}}'"""),
            "medium",
            "`a` is new",
        ),
        (args(""), args("--mcp-config servers.json"), "medium", "cannot tell what that grants"),
        (args(""), args("--max-turns 5 ${{ inputs.more }}"), "medium", "inputs.more"),
        (args(""), args("--allowedTools ${{ vars.TOOLS }}"), "medium", "vars.TOOLS"),
        (workflow("prompt: Review"), workflow("prompt: Review\ntrack_progress: true"), "medium", "own tools"),
        (args("--tools Read"), args(""), "medium", "no longer limited by `--tools`"),
        (
            workflow(),
            workflow("""settings: '{"permissions": {"allow": ["Bash"]}}'"""),
            "high",
            "`Bash` is new",
        ),
        (
            workflow("claude_args: --allowedTools ${{ env.TOOLS }}", job="env:\n  TOOLS: Read"),
            workflow("claude_args: --allowedTools ${{ env.TOOLS }}", job="env:\n  TOOLS: Bash"),
            "high",
            "`Bash` is new",
        ),
        (workflow(), workflow("allowed_non_write_users: '*'"), "high", "lets any user start Claude Code"),
        (workflow(), workflow("allowed_bots: renovate"), "low", "`renovate`"),
        (workflow(), workflow("plugins: a@b"), "medium", "`a@b`"),
        (workflow(), workflow("restrict_untrusted_prs: false"), "high", "outsider's code"),
        (workflow(), workflow(job="permissions:\n  contents: write"), "high", "may now write `contents`"),
        (workflow(), workflow(job="name: Work"), "medium", "default permissions"),
        (workflow(), workflow("github_token: ${{ secrets.ADMIN }}"), "medium", "`secrets.ADMIN`"),
        (workflow(), workflow(on="[push, pull_request_target]"), "medium", "`pull_request_target`"),
        (workflow(), workflow(uses="other/claude-code-action@v1"), "medium", "now comes from"),
        (workflow(uses="actions/checkout@v4"), workflow(), "medium", "A new step runs Claude Code"),
        (workflow(job="if: false"), workflow(job="permissions: write-all"), "high", "A new step"),
        (workflow(job="name: A"), workflow(job="permissions: {contents: write}"), "medium", "`contents`"),
        (
            workflow(job="name: A"),
            workflow("additional_permissions: 'workflows: write'", job="name: A"),
            "medium",
            "`workflows`",
        ),
        (args("--disallowedTools ${{ vars.A }}"), args(""), "medium", "held it back"),
        (args("--disallowedTools ${{ vars.A }}"), args("--allowedTools ${{ vars.A }}"), "medium", "vars.A"),
        (args(""), args("--allowedTools Read${{ vars.A }}"), "medium", "vars.A"),
        (args("--strict-mcp-config"), args(""), "medium", "held it back"),
        (workflow("settings: ci.json"), workflow(), "medium", "held it back"),
        (args("-p\n--disallowedTools Bash"), args("-p # Why\n--disallowedTools Bash"), "medium", "# ..."),
        (matrix("Read"), matrix("Bash"), "medium", "a new value for `allow: ${matrix.t}`"),
        (workflow(), workflow("github_token: ${{ steps.app.outputs.token }}"), "medium", "do not limit"),
        (variables("A: b"), variables("A: ${{ secrets['PROD'] }}"), "medium", "PROD"),
        (variables("A: b"), variables("A: ${{ toJson(secrets) }}"), "medium", "toJson"),
        (variables("A: b"), variables("ANTHROPIC_BASE_URL: https://a.example"), "medium", "connects"),
        (
            workflow(job="runs-on: ubuntu-latest"),
            workflow(job="runs-on: [self-hosted]"),
            "medium",
            "self-hosted",
        ),
        (workflow(job="environment: review"), workflow(job="name: A"), "medium", "approval"),
        (workflow(), workflow("allow_everything: true"), "medium", "does not know"),
        (started_by("OWNER"), started_by("NONE"), "medium", "who may start"),
        (started_by("OWNER"), started_by("OWNER", " || true"), "medium", "who may start"),
        (started_by("OWNER", " && a"), started_by("OWNER", " && a || f(b, ')')"), "medium", "who may start"),
        (started_by("OWNER", " && a"), started_by("OWNER", " && (a || f(b, ')'))"), "low", "who may start"),
        (workflow("", CODEX), workflow("codex-args: -m a ${{ vars.A }}", CODEX), "medium", "vars.A"),
        (workflow("", CODEX), workflow("working-directory: /", CODEX), "medium", "write in `/`"),
        (workflow(), workflow("a: [b"), "medium", "not valid YAML"),
        (workflow("", CODEX), workflow("sandbox: danger-full-access", CODEX), "high", "outside the sandbox"),
        (workflow("sandbox: read-only", CODEX), workflow("", CODEX), "medium", "change the checkout"),
        (workflow("", CODEX), workflow("safety-strategy: unsafe", CODEX), "high", "`sudo`"),
        (workflow("", CODEX), workflow("""codex-args: '["--yolo"]'""", CODEX), "high", "outside the sandbox"),
        (
            workflow("", GEMINI, "if: github.event.comment.author_association == 'OWNER'", "issue_comment"),
            workflow("", GEMINI, "name: Work", "issue_comment"),
            "medium",
            "no longer checks who",
        ),
    ],
)
def test_a_workflow_widens(base: str, head: str, severity: str, words: str) -> None:
    (finding,) = compared(base, head)
    assert (finding.severity, finding.source) == (severity, NAME)
    assert words in finding.message


@pytest.mark.parametrize(
    ("base", "head", "words"),
    [
        (gemini('{"coreTools": []}'), gemini('{"coreTools": ["run_shell_command(git)"]}'), "git push"),
        (gemini('{"tools": {"core": ["read_file"]}}'), gemini("{}"), "git push"),
        (gemini('{"tools": {"core": ["read_file"]}}'), gemini('{"coreTools": ["read_file"]}'), "git push"),
        (gemini('{"tools": {"allowed": ["run_shell_command(ls)"]}}'), gemini("{}"), "git push"),
        (opencode('{"bash": "deny"}'), opencode('{"bash": {"*": "deny", "git *": "allow"}}'), "git push"),
        (
            workflow("", CODEX),
            workflow("codex-args: -c sandbox_workspace_write.network_access=true", CODEX),
            "network_access",
        ),
    ],
)
def test_other_agents_match_by_their_own_rules(base: str, head: str, words: str) -> None:
    assert [finding.source for finding in compared(base, head) if words in finding.message] == [NAME]
    assert compared(head, base) == []


@pytest.mark.parametrize(
    ("base", "head"),
    [
        (workflow("allowed_tools: Bash(git:*),Edit", OLD), args('--allowedTools Edit "Bash(git *)"')),
        (args("--model a"), args("# --dangerously-skip-permissions\n--model ${{ vars.MODEL }}")),
        (args("--allowedTools Bash"), args("--allowedTools Read")),
        (workflow(job="permissions: write-all"), workflow(job="permissions:\n  contents: write")),
        (args("--allowedTools Bash"), "on: push\n"),
        (args("--max-turns 5"), args("--max-turns 5 # don't use --more")),
        (variables("A: b"), variables("ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}")),
        (workflow("", CODEX), workflow("codex-args: -c approval_policy=never", CODEX)),
        (gemini('{"coreTools": ["write_file"]}'), gemini('{"tools": {"core": ["write_file"]}}')),
        (
            workflow(uses="actions/checkout@v4"),
            workflow(uses="actions/checkout@v4", job="permissions: write-all"),
        ),
        ("", "jobs: [\n# uses: anthropics/claude-code-action@v1"),
        ("", "jobs: {a: {steps: [1, {uses: [codex-action]}]}}"),
    ],
)
def test_a_workflow_does_not_widen(base: str, head: str) -> None:
    assert compared(base, head) == []


def test_a_step_keeps_its_past_when_it_moves() -> None:
    base = args("--allowedTools Bash")
    assert compared(base, base.replace("work:", "help:"), ".github/workflows/old.yaml") == []
