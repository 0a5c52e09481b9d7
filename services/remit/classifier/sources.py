"""Where the classifier gets the repository's own files: from a job, or from a reader of Git."""

from collections.abc import Iterable, Sequence
from typing import Protocol

from remit.formats.regexes import regex
from remit_schemas.project_files import FileHistory, ProjectFiles

# Files that define tasks or programs. They are found by name, so a source lists them all.
DEFINITION = regex(
    r"(?:^|/)(?:package\.json|\.npmrc|pnpm-workspace\.yaml|turbo\.jsonc?|nx\.json|project\.json|deno\.json"
    r"|(?:GNUm|[Mm])akefile|[^/]+\.mk|\.?[Jj]ustfile|[^/]+\.just|[Tt]askfile(?:\.dist)?\.ya?ml"
    r"|\.?mise(?:\.[\w-]+)?\.toml|\.?mise/config\.toml|(?:\.?mise-tasks|\.?mise/tasks)/.+"
    r"|pyproject\.toml|__main__\.py|go\.mod|main\.go|Cargo\.toml)$"
)
# Only the tasks in the folders of mise end otherwise.
_DEFINITION_ENDS = (
    *(".json", ".jsonc", ".npmrc", ".yaml", ".yml", ".toml", "file", ".mk", ".just"),
    *("__main__.py", "go.mod", "main.go"),
)
RUN_ALL = ("npm-run-all", "npm-run-all2", "run-s", "run-p")
# The module of `tasks` that reads each runner's files, with its function `read_task`.
READERS = {
    **dict.fromkeys(("npm", "pnpm", "yarn", "bun", "node", "deno"), "packages"),
    **dict.fromkeys(("turbo", "nx", "lerna", *RUN_ALL), "packages"),
    **{"make": "make", "gmake": "make", "just": "just", "mise": "mise", "task": "taskfile"},
}
_SHELL_SHEBANG = regex(r"#!\s*(?:\S*/env\s+(?:-\S+\s+)*)?(?:\S*/)?(?:ba|da|z|k|a)?sh(?:\s|$)")


class FileSource(Protocol):
    """Paths are from the repository's root."""

    @property
    def knows_change(self) -> bool:
        """Whether it knows base and head, so that a path without a history is surely in no commit."""

    def definitions(self) -> Sequence[str]:
        """The paths that match `DEFINITION`."""

    def history(self, path: str) -> FileHistory | None:
        """None if no commit has this file or folder."""

    def texts(self, path: str, *, only_shell: bool = False) -> Sequence[str | None] | None:
        """Every version of a file, with None for one that cannot be read. None if it was not collected."""


class JobFiles:
    def __init__(self, files: ProjectFiles | None = None) -> None:
        self._files = files or ProjectFiles()
        self._definitions = set(self._files.definitions)
        self.knows_change = self._files.was_read

    def definitions(self) -> Sequence[str]:
        return self._files.definitions

    def history(self, path: str) -> FileHistory | None:
        if file := self._files.files.get(path):
            return file.history
        return "unchanged" if path in self._definitions else None

    def texts(self, path: str, *, only_shell: bool = False) -> Sequence[str | None] | None:
        file = self._files.files.get(path)
        return file.texts if file else None


def definitions_among(paths: Iterable[str]) -> list[str]:
    return definitions_in_listing("\0".join([*paths, ""]))


def definitions_in_listing(listing: str) -> list[str]:
    """A NUL follows each path. Finding the ends in the whole text is much faster than testing each path."""
    if "mise-tasks/" in listing or "mise/tasks/" in listing:
        likely: Iterable[str] = listing.split("\0")
    else:
        cuts = ((text, end) for end in _DEFINITION_ENDS for text in listing.split(f"{end}\0")[:-1])
        likely = (text.rpartition("\0")[2] + end for text, end in cuts)
    return sorted(set(filter(DEFINITION.search, likely)))


def is_shell_script(path: str, text: str) -> bool:
    """Whether a shell reads the file when it is started directly, as it does one without a `#!` line."""
    if text.startswith("#!"):
        return _SHELL_SHEBANG.match(text[:200]) is not None
    name = path.rpartition("/")[2]
    return name.endswith((".sh", ".bash", ".zsh")) or "." not in name
