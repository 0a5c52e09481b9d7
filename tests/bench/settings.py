"""A preview of 500 rules of Claude Code, from a cold command."""

import json
import subprocess
from itertools import product

from tests.bench.baseline import against_baseline
from tests.bench.figures import percentile, seconds
from tests.support import remit, write

FILE = ".claude/settings.json"
PROGRAMS = "git npm cargo docker gh go make uv kubectl pnpm terraform aws poetry dotnet helm"
SUBCOMMANDS = (
    "status log build test run list show check install get diff init add fmt push info up config pull view"
)


def rules(count):
    """Of 500, 300 are commands, and the rest paths, hosts and MCP tools. A tenth deny."""
    commands = [f"Bash({a} {b}:*)" for a, b in product(PROGRAMS.split(), SUBCOMMANDS.split())]
    allowed = ("Edit(src/part{}/**/*.py)", "WebFetch(domain:docs{}.example.com)", "mcp__server{}__get_item")
    allow = [*commands, *(rule.format(n) for n in range(50) for rule in allowed)]
    deny = [rule.format(n) for n in range(25) for rule in ("Read(**/secret{}.*)", "Bash(* --force{} *)")]
    return {"permissions": {"allow": allow[: max(count - 50, 0)], "deny": deny[:count]}}


def measure(folder):
    def git(*arguments):
        identity = ("-c", "user.name=Bench", "-c", "user.email=bench@example.com")
        subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True)

    def preview():
        result = remit("preview", "--base-ref", "HEAD", "--format", "json", cwd=folder, child=True)
        assert json.loads(result.stdout)["findings"]

    git("init")
    respelt = json.loads(json.dumps(rules(499)).replace(":*)", " *)").replace("(**/", "("))
    cases = (("one is new", rules(499), rules(500)), ("all are new", {}, rules(500)))
    for name, base, head in (
        *cases,
        ("most are respelt", respelt, rules(500)),
        ("all are gone", rules(500), {}),
    ):
        write(folder / FILE, base)
        git("add", FILE)
        git("commit", "--allow-empty", "--message", name)
        write(folder / FILE, head)
        times = [seconds(preview) for _ in range(7)]
        yield from against_baseline(f"500 rules, {name}, cold, p50", percentile(times, 0.5), at_most=7.5)
