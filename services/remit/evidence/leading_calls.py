"""Picking out, by their words alone, the commands that may lead to a file of the repository."""

from collections.abc import Collection, Iterable, Sequence
from functools import cache

from msgspec.structs import replace

from remit.classifier import catalogue
from remit.classifier.sources import READERS
from remit.formats.regexes import regex
from remit_schemas.transcripts import Call, Shell

_NAME_BYTES = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.+-"
# Turns what ends a command into a line break, and anything else that is no part of a name into a space.
_SEPARATORS = bytes(
    byte if byte in _NAME_BYTES or byte > 127 else 10 if byte in b";&|\n" else 32 for byte in range(256)
)
_RUNS_FILES = regex(r"script_file|\(interpreter\)|language: shell|project_code|\((?:compiler|builder)\)")
_WRITTEN = regex(r"""(?:>|\b(?:tee|cp|mv) (?:-a |\S+ )?) *([^\s<>|&;]+)""")
_MODULE = regex(rb" -m +(\w+)")
_TAKES_FOLDER = {b"run", b"go", b"node", b"--project", b"cc", b"gcc", b"g++", b"clang", b"clang++"}
# These show where later commands run.
_CHANGES_FOLDER = {b"cd", b"pushd", b"popd"}
# Programs that lead to a file which their arguments do not name.
_FINDS = {
    "package.json": ("npx", "bunx", "pnpx", "concurrently"),
    "pyproject.toml": ("uv", "poetry", "pdm", "pipenv", "pixi", "rye", "pip", "pip3", "pipx"),
    "go.mod": ("go",),
    "Cargo.toml": ("cargo",),
}


def leading_calls(
    calls: Sequence[Call], paths: Collection[str], executables: Iterable[str], *, has_definitions: bool
) -> list[Call]:
    """The commands that name a task runner, a script, or an interpreter and a file."""
    names = {name for path in paths for name in path.split("/")}
    programs = [program for file, found in _FINDS.items() if file in names for program in found]
    scripts = [*executables, *(name for name in names if name.endswith((".sh", ".bash", ".zsh")))]
    direct = _words([*programs, *scripts, *(READERS if has_definitions else ())])
    files = _words(paths)
    named, kept, count = _words(names) - {b"."}, list[Call](), 0
    # Most commands have none of these, and one test rules them out.
    telling = direct | named | _CHANGES_FOLDER | {b"-m", b"worktree"}
    for call in calls:
        for shell in call.operations:
            if not isinstance(shell, Shell):
                continue
            text = shell.command.encode(errors="replace").replace(b"\\\n", b" ").translate(_SEPARATORS)
            if telling.isdisjoint(words := text.split()):
                continue
            leads = not direct.isdisjoint(words) or (b"-m" in words and _names_module(text, named))
            if leads or (not named.isdisjoint(words) and _runs_file(text, files, named)):
                kept.append(replace(call, operations=(shell,)))
                count = len(kept)
                # It may write a script that leads further when a later call runs it.
                written = _words(_WRITTEN.findall(shell.command)) - {b"null"}
                direct |= written
                telling |= written
            elif b"worktree" in words or (shell.session and not _CHANGES_FOLDER.isdisjoint(words)):
                kept.append(replace(call, operations=(shell,)))
    return kept[:count]


def _names_module(text: bytes, named: set[bytes]) -> bool:
    return any(module in named or module + b".py" in named for module in _MODULE.findall(text))


def _runs_file(text: bytes, files: set[bytes], named: set[bytes]) -> bool:
    """`named` has the folders too, which only a few programs run or build."""
    for words in map(bytes.split, text.splitlines()):
        if not files.isdisjoint(words):
            is_started = words[0] in (b".", b"..") or words[0] in named
            if is_started or not _interpreters().isdisjoint(words):
                return True
        elif not named.isdisjoint(words) and not _TAKES_FOLDER.isdisjoint(words):
            return True
    return False


@cache
def _interpreters() -> set[bytes]:
    sources = catalogue.sources()
    running = {source for source in set(sources.values()) if _RUNS_FILES.search(source[1])}
    pythons = ("python2", "python3", "python.exe", *(f"python3.{minor}" for minor in range(30)))
    names = (name for name, source in sources.items() if source in running and name[0] not in "(.")
    return _words([*names, *READERS, *pythons, "run"])


def _words(names: Iterable[str]) -> set[bytes]:
    """The last word of each name."""
    split = (name.encode(errors="replace").translate(_SEPARATORS).split() for name in names)
    return {words[-1] for words in split if words}
