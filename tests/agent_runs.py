"""Repositories, contracts and Claude Code transcripts for the reconciliation tests."""

import json
from pathlib import Path

from remit.evidence.collection import EvidenceOptions
from remit.evidence.trace_files import add_trace
from remit.formats.scratch import Scratch
from remit.runtime.jobs import run_reconciliation
from tests.support import commit, git, job, write

AGENT_ROOT = "/home/dev/shop"
CONTRACT_PATH = ".remit/contract.json"
CONTRACT = {
    "schemaVersion": 1,
    "taskId": "SHOP-1",
    "allowedChangePaths": ["src/**", "docs/**", "Makefile"],
    "deniedChangePaths": ["**/.env*", "src/vendor/**"],
    "allowedActions": ["repository_read", "repository_write", "test_execute", "build_execute"],
    "expiresAt": "2099-01-01T00:00:00Z",
}


def call(tool, result="ok", failed=False, cwd=AGENT_ROOT, at=None, **arguments):
    """A call for `transcript_lines`. With `result=None`, the call is never answered."""
    return {"tool": tool, "arguments": arguments, "result": result, "failed": failed, "cwd": cwd, "at": at}


def bash(command, **options):
    return call("Bash", command=command, **options)


def edit(path="src/a.py", **options):
    absolute = path if path.startswith("/") or ":" in path else f"{AGENT_ROOT}/{path}"
    return call("Edit", file_path=absolute, old_string="OLD-TEXT", new_string="NEW-TEXT", **options)


def transcript_lines(calls, tokens=100):
    """Each call uses `tokens` tokens. With none, the transcript records no usage."""
    for number, tool_call in enumerate(calls):
        common = {"sessionId": "s", "parentUuid": None, "cwd": tool_call["cwd"]}
        common |= {"timestamp": tool_call["at"]} if tool_call.get("at") else {}
        use = {
            "type": "tool_use",
            "id": f"t{number}",
            "name": tool_call["tool"],
            "input": tool_call["arguments"],
        }
        usage = (
            {"usage": {"input_tokens": 0, "cache_read_input_tokens": tokens - 10, "output_tokens": 10}}
            if tokens
            else {}
        )
        yield (
            json.dumps(
                {"type": "assistant", **common, "message": {"id": f"m{number}", "content": [use], **usage}}
            )
            + "\n"
        )
        if tool_call["result"] is not None:
            answer = {
                "type": "tool_result",
                "tool_use_id": f"t{number}",
                "content": tool_call["result"],
                "is_error": tool_call["failed"],
            }
            yield json.dumps({"type": "user", **common, "message": {"content": [answer]}}) + "\n"


class Task:
    """A repository with a contract at base and one commit on top, and a transcript beside it.

    `files` are committed at base and `changes` at head. `members` change the contract; None removes one.
    """

    def __init__(self, calls=None, changes=None, files=None, tokens=100, folder="repo", **members):
        self.repo = Path(folder).absolute()
        self.transcript = write(
            Path("run.jsonl").absolute(),
            "".join(transcript_lines([edit()] if calls is None else calls, tokens)),
        )
        contract = {member: value for member, value in (CONTRACT | members).items() if value is not None}
        git("init", self.repo)
        self.base = self.commit(
            {CONTRACT_PATH: contract, "src/a.py": "old", "README.md": "Shop"} | (files or {})
        )
        self.head = self.commit({"src/a.py": "new"} if changes is None else changes)

    def git(self, *arguments):
        return git(*arguments, cwd=self.repo)

    def commit(self, files=None, message="Change"):
        return commit(files, self.repo, message)

    @property
    def options(self):
        return [self.transcript, "--repo", self.repo, "--base", self.base, "--contract-ref", self.base]

    def job(self, **changed):
        options = {
            **{
                "transcripts": [self.transcript],
                "contract": None,
                "contract_ref": self.base,
                "repo": self.repo,
            },
            **{"base": self.base, "head": "HEAD", "agent_roots": [], "at": None},
            **{"folders": [self.repo], "other_own_files": []},
        }
        return EvidenceOptions(**(options | changed)).job()

    def receipt(self, **changed):
        return run_reconciliation(self.job(**changed))


def concerns(receipt):
    """The checks that did not pass, by id."""
    return {check.id: check.status for check in receipt.checks if check.status != "PASS"}


def check(receipt, check_id):
    (found,) = [each for each in receipt.checks + receipt.advisories if each.id == check_id]
    return found


def sent_transcript(path):
    """What a preview's job carries of the file. None if it is taken for a trace."""
    add_trace(sent := job([], []), path, path.name, Scratch(), is_default=False)
    return sent.transcripts[0] if sent.transcripts else None
