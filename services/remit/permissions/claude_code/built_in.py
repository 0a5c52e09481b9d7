"""What Claude Code decides by itself, and in each mode."""

from collections.abc import Iterator

from remit.permissions.claude_code.paths import OUTSIDE
from remit.permissions.documents import Place
from remit.permissions.patterns import ANYTHING, Pattern, command_prefix, of_pieces, wildcard
from remit.permissions.policies import KINDS, Rule

MODES = ("default", "manual", "plan", "dontAsk", "acceptEdits", "auto", "bypassPermissions")
WITHOUT_PROMPTS = ("auto", "bypassPermissions")
READS_ONLY = "a command that only reads"
# These commands are checked against the rules for the files that they name.
READERS = {
    *("cat", "head", "tail", "ls", "find", "grep", "rg", "wc", "diff", "stat", "sort", "uniq", "cut", "jq"),
    *("awk", "sed", "base64", "file", "strings", "cd", "od", "hexdump", "nl"),
}
WRITERS = {"rm", "rmdir", "mv", "cp", "mkdir", "touch", "tee"}
TAKE_A_PATTERN_FIRST = {"grep", "rg", "jq", "awk", "sed"}

_READING_PROGRAMS = (
    *("ls", "cat", "echo", "pwd", "head", "tail", "grep", "rg", "find", "wc", "which", "diff", "stat", "du"),
    *("cd", "sort", "jq", "tree"),
)
_READING_GIT = ("status", "log", "diff", "show", "blame", "ls-files", "rev-parse", "stash list")
_WRITING_FLAGS = {"git": "--output", "sort": "-o", "tree": "-o", "rg": "--pre"}
_FOLDERS = (".git", ".config/git", ".vscode", ".idea", ".husky", ".cargo", ".devcontainer", ".yarn", ".mvn")
_FILES = (
    *(".bashrc", ".bash_profile", ".zshrc", ".zprofile", ".zshenv", ".profile", ".envrc", ".gitconfig"),
    *(".gitmodules", ".npmrc", ".yarnrc", ".yarnrc.yml", ".pre-commit-config.yaml", "lefthook.yml"),
    *(".mcp.json", ".claude.json"),
)
_FIND_ACTIONS = ("-exec", "-ok", "-delete", "-fprint", "-fls", "-files0-from")

# Only a rule for the exact command, or for the whole tool, approves these.
GUARDS = [
    Rule("review", "shell", wildcard(*(f"find *{flag}*" for flag in _FIND_ACTIONS)), "an action of `find`"),
    *(
        Rule("review", "shell", command_prefix(name), "a wrapper that cannot be checked")
        for name in ("watch", "setsid", "ionice", "flock")
    ),
]
PROTECTED = Rule(
    "review",
    "edit",
    wildcard(
        *(start + end for end in (*(f"{name}/*" for name in _FOLDERS), *_FILES) for start in ("", "*/"))
    ),
    "a protected path",
)
# `.claude` is protected too, except for Claude Code's worktrees. A `.claude` inside one is protected again.
WORKTREES = "worktrees/"
_NOT_WORKTREES = "|".join(f"{WORKTREES[:at]}(?:[^{letter}].*)?" for at, letter in enumerate(WORKTREES))
OWN_FOLDER = Rule(
    "review", "edit", Pattern(rf"(?:.*/)?\.claude/(?:{_NOT_WORKTREES})", holds=".claude/"), PROTECTED.text
)
OUTSIDE_COMMAND = Rule("review", "shell", ANYTHING, "a path outside the project")
# What needs no rule.
UNASKED = [
    Rule("review", "shell", of_pieces(("git ", " ", "*", "")), "a wildcard, which could become a flag"),
    *(
        Rule(
            "review", "shell", wildcard(f"{name} {flag}*", f"{name} * {flag}*"), "a flag that writes or runs"
        )
        for name, flag in _WRITING_FLAGS.items()
    ),
    *(Rule("approved", "shell", command_prefix(name), READS_ONLY) for name in _READING_PROGRAMS),
    *(Rule("approved", "shell", command_prefix(f"git {name}"), READS_ONLY) for name in _READING_GIT),
    Rule("review", "read", OUTSIDE, "a path outside the project"),
    Rule("review", "edit", OUTSIDE, "a path outside the project"),
    Rule("approved", "read", ANYTHING, "a file of the project"),
    Rule(
        "review", "tool", wildcard("Skill", "Skill(*)", "Monitor(*)", "Artifact", "Workflow"), "the default"
    ),
    Rule("approved", "tool", ANYTHING, "a tool that needs no permission"),
]


def mode_rules(mode: str, text: str, place: Place, note: str) -> Iterator[Rule]:
    """What the mode decides where no rule does."""
    if mode in WITHOUT_PROMPTS:
        yield from (Rule("approved", kind, ANYTHING, text, place, note=note, is_mode=True) for kind in KINDS)
    elif mode == "acceptEdits":
        yield Rule("approved", "edit", ANYTHING, text, place, is_mode=True)
        for name in sorted(WRITERS - {"tee"}):
            yield Rule("approved", "shell", command_prefix(name), text, place, is_mode=True)
    elif mode == "dontAsk":
        yield from (Rule("denied", kind, ANYTHING, text, place, "low", is_mode=True) for kind in KINDS)
