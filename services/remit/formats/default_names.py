"""Where a repository keeps Remit's files. Our name comes first, then that of Ledgix or Agent Vigil."""

from remit.errors import usage_error
from remit.formats.regexes import regex
from remit.text import quote

MANIFEST_NAMES = ("remit.authority.json", "ledgix.authority.json")
RULES_NAMES = ("remit.rules.yaml",)
TRACE_NAMES = (".remit/authority-trace.jsonl", ".ledgix/authority-trace.jsonl")
CONTRACT_NAMES = (".remit/contract.json", ".agent-vigil-authority.json")
EFFECTS_NAME = ".remit/effects.yaml"
USUAL_DEFAULT_BRANCHES = ("main", "master")
# The first of these that exists is the default branch.
DEFAULT_BRANCH_REFS = (
    "refs/remotes/origin/HEAD",
    *(f"refs/{at}/{name}" for at in ("remotes/origin", "heads") for name in USUAL_DEFAULT_BRANCHES),
)
# One path segment, and short enough for the label `remit:TASK` to fit GitHub's 50 characters.
TASK_NAME = regex(r"\A[A-Za-z0-9][A-Za-z0-9._-]{0,43}\Z")


def task_contract_path(task: str) -> str:
    """Relative to the repository's root. Raises `InputError` for a name that is not a `TASK_NAME`."""
    if not TASK_NAME.fullmatch(task):
        form = "up to 44 letters, digits, `.`, `_` and `-`, the first a letter or digit"
        raise usage_error(f"{quote(task, 80)} cannot name a task; use {form}")
    return f".remit/contracts/{task}.json"


# The files of a repository from which coding agents take their permissions, sandboxes, hooks and servers.
# An agent that starts in a subfolder reads that folder's too. Both versions of the contract read these alike.
PERMISSION_FILES = (
    *("**/.claude/settings*.json", "**/.claude/hooks/**", "**/.mcp.json"),
    *("**/.codex/config.toml", "**/.codex/hooks.json", "**/.codex/hooks/**", "**/.codex/rules/**"),
    *("**/.gemini/settings.json", "**/.gemini/hooks/**", "**/.gemini/policies/**", "**/.gemini/sandbox*"),
    *("**/.cursor/*.json", "**/.cursor/hooks/**"),
    *(".github/copilot/settings*.json", ".github/hooks/**", ".github/mcp.json"),
    # Copilot in VS Code takes the commands that it runs unasked from the workspace's settings.
    *(".vscode/mcp.json", ".vscode/settings.json"),
    *("**/opencode.json", "**/opencode.jsonc", "**/.opencode/plugin*/**"),
)

# Below the folder that a repository's worktrees share, which is usually `.git`.
JOURNAL_FOLDER = "remit/journal"
# Every reason that the hook gives for stopping a call starts so.
HOOK_DENIAL = "Remit stopped this call"
_NOT_IN_NAME = regex(r"[^A-Za-z0-9_.-]")
_SESSION_CHARACTERS = 200


def journal_path(git_folder: str, agent: str, session: str) -> str:
    name = _NOT_IN_NAME.sub("_", session)[:_SESSION_CHARACTERS]
    return f"{git_folder}/{JOURNAL_FOLDER}/{agent}-{name}.jsonl"
