"""Builders and runners that the tests share."""

import json
import re
import subprocess
from pathlib import Path
from threading import current_thread, main_thread

from remit.runtime.jobs import run_preview
from remit_schemas.preview import PreviewJob, SourceFile
from tests.commands import REMIT as REMIT
from tests.commands import run_as_child, run_in_process

ROOT = Path(__file__).parent.parent
ENDLESS_SQL = "SELECT count(*) FROM range(1000000) a, range(1000000) b WHERE a.range * b.range % 7 = 3"
_GIT_OPTIONS = [
    *("-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "init.defaultBranch=main"),
    # Otherwise each commit and fetch starts one more process.
    *("-c", "maintenance.auto=false"),
]


def remit(*arguments, stdin=b"", status=0, env=None, cwd=None, child=False):
    """Runs the command as a user would. No run may end in a traceback.

    With `child`, it gets a process of its own. So does a call from another thread, as streams are global.
    """
    run = run_as_child if child or current_thread() is not main_thread() else run_in_process
    variables = {name: str(value) for name, value in (env or {}).items()}
    done = run(list(map(str, arguments)), stdin.encode() if isinstance(stdin, str) else stdin, variables, cwd)
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    assert "Traceback" not in done.stderr, done.stderr
    assert status is None or done.returncode == status, done.stdout + done.stderr
    return done


def remit_json(*arguments, **options):
    return json.loads(remit(*arguments, "--format", "json", **options).stdout)


def git(*arguments, cwd=None):
    done = subprocess.run(
        ["git", *_GIT_OPTIONS, *map(str, arguments)], cwd=cwd, capture_output=True, check=True
    )
    return done.stdout.decode().strip()


def write(path, content):
    """Writes text or bytes as they are, and anything else as JSON."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    text = content if isinstance(content, str | bytes) else json.dumps(content, indent=1)
    path.write_bytes(text.encode() if isinstance(text, str) else text)
    return path


def commit(files=None, cwd=".", message="Change"):
    """Writes the files, or deletes those that are None. Commits the work tree, and returns the id."""
    for name, content in (files or {}).items():
        if content is None:
            Path(cwd, name).unlink()
        else:
            write(Path(cwd, name), content)
    git("add", "--all", cwd=cwd)
    summary = git("-c", "core.abbrev=no", "commit", "--allow-empty", "--message", message, cwd=cwd)
    return re.match(r"\[.*? ([0-9a-f]{40,})]", summary)[1]


def tool(name="pay", policy="p", properties=None, required=(), closed=False, **members):
    """An entry of a manifest. A `closed` tool takes no arguments beyond its `properties`."""
    entry = {"name": name} | ({"policy_id": policy} if policy else {})
    if properties is not None:
        entry["args_schema"] = {"type": "object", "properties": properties, "required": list(required)}
        if closed:
            entry["args_schema"]["additionalProperties"] = False
    return entry | members


def manifest(*tools, **members):
    return {"version": "0", "tools": list(tools)} | members


def pack(*rules, policy="p"):
    """A pack of one policy. Each rule is (when, decision), and gets the id r0, r1, ..."""
    listed = [
        {"id": f"r{index}", "decision": decision} | ({"when": when} if when else {})
        for index, (when, decision) in enumerate(rules)
    ]
    return {"version": 1, "policies": {policy: {"rules": listed}}}


APPROVE_ALL = pack((None, "approved"))


def source(name, content):
    return (
        None
        if content is None
        else SourceFile(name, content if isinstance(content, str) else json.dumps(content))
    )


def job(base, head, rules=APPROVE_ALL, head_rules=None, calls=()):
    """A preview job. `base` and `head` are lists of tools, or whole manifests."""
    base, head = (manifest(*side) if isinstance(side, list) else side for side in (base, head))
    return PreviewJob(
        base_manifest=source("base.json", base),
        head_manifest=source("head.json", head),
        base_rules=source("base.yaml", rules),
        head_rules=source("head.yaml", head_rules or rules),
        traces=[source("calls.jsonl", "\n".join(map(json.dumps, calls)))],
    )


def preview(*arguments, **options):
    return run_preview(job(*arguments, **options))


def kinds(report):
    return {finding.kind for finding in report.findings}


def timeless(report):
    """The report without the members that differ from run to run."""
    return {member: value for member, value in report.items() if member not in ("run_id", "created_at")}
