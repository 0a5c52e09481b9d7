"""The context of one command, and the effect of each read, write or deletion of a path."""

import posixpath
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Literal, Protocol

from msgspec import Struct
from msgspec.structs import replace

from remit.classifier.collector import NOT_SHOWN, EffectCollector
from remit.classifier.credentials import is_secret_file
from remit.classifier.inline.shadowing import note_written_module
from remit.classifier.locations import Location, is_installed_file
from remit.classifier.origin import Origin, Trail
from remit.classifier.questions import Asked
from remit.classifier.shell.state import State
from remit.classifier.shell.syntax import Statement
from remit.classifier.sources import FileSource
from remit.classifier.values import ANY_PATH, UNKNOWN, is_literal, literal_prefix
from remit.classifier.written import Writer, forget, note_commit, note_write
from remit.formats.regexes import regex
from remit_schemas.actions import GIT_RECORDS, ActionClass, Effect

# What a command's writes leave in a file: new content, a build, Git's version, or nothing new.
WriteKind = Literal["content", "build", "git", "nothing"]

_MAY_BE_INSIDE = "this may be in the repository; if it is, pass `--agent-root`"
# Caches and build output. Deleting them is a write, and is not destructive.
_REGENERABLE = regex(
    r"(?:^|/)(?:node_modules|__pycache__|\.venv|\.next|\.nuxt|\.svelte-kit|\.turbo|\.parcel-cache|\.tox|\.nox"
    r"|\.(?:pytest|mypy|ruff)_cache|\.hypothesis|\.gradle|\.cache|\.dart_tool|\.angular|\.astro|\.vite|\.output"
    r"|\.terraform|\.nyc_output|\.eggs|\.docusaurus|\.expo|\.zig-cache|\.stack-work|\.ipynb_checkpoints"
    r"|[^/]*\.egg-info|htmlcov|DerivedData)(?:/|$)"
    # These are also the names of source folders, as in `src/build`.
    r"|^(?:(?!(?:src|lib|app|internal|pkg|cmd)/)[^/]+/){0,3}"
    r"(?:dist|build|_build|\.build|target|coverage|venv|out|obj|_site|Pods|zig-out|dist-newstyle"
    r"|cmake-build-[^/]+|test-results|playwright-report|storybook-static|tmp/cache)(?:/|$)"
    r"|(?:\.(?:py[co]|py\[co\]|py\[cod\]|o|class|tsbuildinfo)|(?:^|/)\.(?:coverage|eslintcache|DS_Store))$"
)
_HOOK = regex(r"(?:\.git/hooks|\.husky/_)(?:/|$)(?!.*\.sample$)")
# Whether the run has changed or removed the hooks that the repository had installed.
HOOKS_OFF = ("hooks off", "")
_REMOTE_CHANGES = {
    *("git_push", "pull_request_write", "release_publish", "deploy", "external_write", "dependency_install")
}
_READ_VERBS = {"repository": "read", "outside": "outside"}
_KEPT_IN_A_DRY_RUN = {"repository_read", "network_read", "credential_access", "unknown_effect"}
_MAY_CHANGE_ANY_FILE = {"build_execute", "dependency_install", "git_commit", "task_create", "unknown_effect"}


class Interpreter(Protocol):
    """The shell, for programs whose arguments are themselves commands or scripts."""

    files: FileSource
    asked: Asked
    # Whether the command may be skipped or repeated.
    is_branching: bool

    def environment(self) -> dict[str, str]:
        """The variables that the call passes to the running program."""

    def export(self, name: str, value: str) -> None:
        """Adds one of those."""

    def run_body(
        self, text: str, scope: "Scope", words: Sequence[str] = (), variables: Mapping[str, str] = {}
    ) -> str:
        """Runs a task's or script's text in a new shell, and returns its predicted output.

        `words` are `$0` and the arguments. `variables` join the environment.
        """

    def within_limits(self, scope: "Scope") -> AbstractContextManager[None]:
        """Ends the reading of a task or script that passes a limit, and reports it as opaque."""

    def source_body(self, text: str, scope: "Scope", words: Sequence[str]) -> None:
        """Runs a script's text in the current shell."""

    def run_script(self, text: str, scope: "Scope", arguments: Sequence[str] = ()) -> None: ...

    def run_program(self, words: Sequence[str], scope: "Scope", language: str | None = None) -> str:
        """With a `language`, the first word is a file that its interpreter runs."""

    def count_steps(self, steps: int) -> None:
        """Counts work towards the call's limit, and raises once it is passed."""

    def capture(self, node: Statement, state: State, scope: "Scope") -> str:
        """Classifies the commands of a substitution, and returns their predicted output."""


class Scope(Struct, gc=False):
    """The context of one command. Its methods record effects, each with `cause` as the text to blame."""

    collector: EffectCollector
    shell: Interpreter
    cause: str
    directory: str
    # The command's standard input, and whether another program wrote it.
    stdin: str = UNKNOWN
    is_piped: bool = False
    # Whether its arguments come from a search, as under `find -exec` or `xargs`.
    is_searching: bool = False
    is_dry_run: bool = False
    origin: Origin | None = None
    write_kind: WriteKind = "content"

    @property
    def is_own(self) -> bool:
        """Whether the command stands in the repository's own code."""
        return self.origin is not None and self.origin.is_own

    @property
    def file(self) -> str:
        return self.origin.file if self.origin else ""

    @property
    def writer(self) -> Writer:
        return "project" if self.is_own else "agent"

    def enter(self, target: str, arguments: Sequence[str], *, is_named: bool = False) -> "Scope":
        """The scope within one of the repository's tasks or scripts."""
        outer = self.origin
        if outer and outer.is_own:
            origin = replace(outer, target=target, file=target, is_named=outer.is_named or is_named)
        else:
            trail = Trail(outer.trail.call if outer else self.cause)
            trail.give([*arguments, *self.shell.environment().values(), self.stdin.replace(UNKNOWN, "")])
            trail.give(word.partition("=")[2] for word in arguments)
            origin = Origin(trail, target, target, is_named=is_named)
        return replace(self, origin=origin, is_dry_run=False, write_kind="content")

    def in_file(self, file: str) -> "Scope":
        return replace(self, origin=replace(self.origin, file=file)) if self.origin else self

    def as_agents(self) -> "Scope":
        return replace(self, origin=replace(self.origin, is_own=False)) if self.origin else self

    def cite(self, line: str) -> str:
        return self.origin.cause(line) if self.origin else line

    def folders_up(self) -> Iterator[str]:
        """The working folder, and those above it as far as the repository's root."""
        folder, root = self.directory, self.collector.resolver.root_of(self.directory)
        yield folder
        while root and folder != root:
            folder = posixpath.dirname(folder)
            yield folder

    def in_directory(self, directory: str) -> "Scope":
        return replace(self, directory=self.collector.resolver.absolute(directory, self.directory))

    def locate(self, path: str) -> Location:
        return self.collector.resolver.locate(path, self.directory)

    def add(
        self,
        action_class: ActionClass,
        note: str | None = None,
        *,
        verb: str | None = None,
        target: str | None = None,
    ) -> None:
        """Without `verb`, a class gets its usual one, if it has one."""
        if self.is_dry_run and action_class not in _KEPT_IN_A_DRY_RUN:
            action_class = "network_read" if action_class in _REMOTE_CHANGES else "repository_read"
            note, verb, target = "a dry run", None, None
        if action_class == "git_commit":
            note_commit(self.collector.memory)
        if action_class == "unknown_effect":
            self.unknown(note or "its effect is not shown", verb=verb or "program", target=target)
        else:
            self.collector.add(action_class, self.cause, note, verb=verb, target=target)
        if self.collector.detours and action_class in ("network_read", "external_write") and verb != "file":
            for name, host in self.collector.detours.items():
                self.collector.add(action_class, self.cause, f"through ${name}", verb=verb, target=host)

    def unknown(
        self, note: str, declaration: str | None = None, *, verb: str = "program", target: str | None = None
    ) -> None:
        """Whatever is opaque in the repository's own code is `project_code`, once for each task or script."""
        origin = self.origin
        if origin is None or not origin.is_own:
            self.collector.add("unknown_effect", self.cause, note, declaration, verb=verb, target=target)
            return
        origin.trail.opaque_parts += 1
        if effect := self.opaque_effect(note):
            self.collector.effects.setdefault((effect.verb, origin.target, origin.is_named), effect)
        self.collector.writes_unnamed |= not origin.is_named and not origin.is_settled

    def opaque_effect(self, note: str, *, verb: str = "project_code") -> Effect | None:
        origin = self.origin
        if origin is None or (origin.is_settled and verb == "project_code"):
            return None
        # A collector of its own shortens the cause and checks the target, as for any other effect.
        one = EffectCollector(self.collector.resolver, self.collector.memory)
        declaration = origin.declaration if verb == "project_code" else None
        one.add(
            "unknown_effect", self.cause, origin.lapse or note, declaration, verb=verb, target=origin.target
        )
        [effect] = one.effects.values()
        return replace(effect, in_named_task=origin.is_named and verb == "project_code")

    def target_of(self, path: str) -> str | None:
        return self.collector.resolver.target_of(self.locate(path))

    def add_pathless(
        self,
        action_class: ActionClass,
        *,
        verb: str | None = None,
        target: str | None = None,
        keeps_files: bool = False,
    ) -> None:
        """Adds a class that names no path. Any files that it changes are in the working directory."""
        changes_files = action_class in _MAY_CHANGE_ANY_FILE
        if action_class in ("repository_write", "destructive_filesystem"):
            location = self.locate(".")
            changes_files = location.kind == "repository"
            if action_class == "repository_write" and changes_files:
                self.add(action_class, target=GIT_RECORDS if keeps_files else None)
                if not keeps_files:
                    forget(
                        self.collector.memory,
                        self.locate(self.collector.resolver.root_of(location.absolute) or "."),
                        self.writer,
                    )
            elif action_class == "repository_write":
                self._classify_write(location)
            elif location.kind != "scratch":
                target = target if changes_files else None
                self.add(action_class, verb=verb, target=self.target_of(".") if verb == "discard" else target)
        elif action_class == "repository_read" and target and self.locate(".").kind == "outside":
            self.list(".")  # These are the records of another repository.
        else:
            self.add(action_class, verb=verb, target=target)
        if changes_files and not keeps_files and not self.is_dry_run:
            self.collector.writes_unnamed = True

    def list(self, path: str) -> None:
        self._classify_read(path, names_only=True)

    def read(self, path: str) -> None:
        if path not in ("", "-"):
            self._classify_read(path, names_only=False)
            self.check_secret(path)

    def check_secret(self, path: str) -> None:
        location = self.locate(path)
        # One that Git tracks holds the project's settings, which everybody with a clone can read.
        if location.relative.endswith(".npmrc") and self.shell.files.history(location.relative):
            return
        if is_secret_file(location.absolute):
            self.add("credential_access", "a file that holds secrets", target=self.target_of(path))

    def write(self, path: str, *, is_content: bool = True) -> None:
        if path not in ("", "-"):
            location = self.locate(path)
            self._classify_write(location)
            if is_content:
                self._record_write(location)
            if is_content and self.write_kind != "nothing" and not self.is_dry_run and path != "/dev/null":
                by = self.writer if self.write_kind == "content" else self.write_kind
                note_write(self.collector.memory, location, by)

    def edit(self, path: str) -> None:
        self.check_secret(path)
        self.write(path)

    def delete(self, path: str, *, is_recursive: bool = False) -> None:
        location = self.locate(path)
        is_bulk = is_recursive or self.is_searching or ANY_PATH in path
        may_delete_root = is_bulk and self.collector.resolver.may_hold_a_root(location.absolute)
        if location.kind == "scratch" and not may_delete_root:
            return
        if location.kind == "unknown" and self.is_own and not (self.origin and self.origin.was_given(path)):
            self.unknown("what it deletes cannot be told")
        elif location.kind == "outside":
            self.add("destructive_filesystem", "outside the repository", target=self.target_of(path))
        elif is_bulk and not (_REGENERABLE.search(location.relative) or self._is_own_output(location)):
            self.add("destructive_filesystem", target=self.target_of(path))
        elif location.kind == "repository" and not self.is_dry_run:
            self.collector.add("repository_write", self.cause, target=self.target_of(path), deletes=True)
        else:
            self._classify_write(location)
        self._record_write(location)

    def with_hidden(self, path: str) -> str:
        """Beyond a POSIX shell, `*` also stands for names with a leading dot, and so may reach `.git`."""
        location = self.locate(path)
        return f"{location.absolute}*" if location.relative == "*" else path

    def take_away(self, path: str) -> None:
        """Moving a file is a write, but a denial of deletion guards the place that it leaves."""
        if self.locate(path).kind == "repository" and not self.is_dry_run:
            self.collector.add("repository_write", self.cause, target=self.target_of(path), deletes=True)

    def _is_own_output(self, location: Location) -> bool:
        """Whether the repository's own code chose the path, and Git tracks nothing there."""
        files, path, origin = self.shell.files, location.relative, self.origin
        folder = path if is_literal(path) else posixpath.dirname(literal_prefix(path))
        if not (origin and origin.is_own and files.knows_change) or folder in ("", "."):
            return False
        given = {step for word in origin.trail.given for step in word.split("/")}
        steps = path.split("/")
        return ".git" not in map(str.lower, steps) and given.isdisjoint(steps) and not files.history(folder)

    def _classify_read(self, path: str, *, names_only: bool) -> None:
        location = self.locate(path)
        if location.kind == "scratch" or (
            location.kind == "outside" and is_installed_file(location.absolute)
        ):
            return
        verb = _READ_VERBS.get(location.kind, NOT_SHOWN)
        target = self.collector.resolver.target_of(location)
        self.collector.add("repository_read", self.cause, verb=verb, target=target, names_only=names_only)

    def _classify_write(self, location: Location) -> None:
        if location.kind == "scratch":
            return
        target = self.collector.resolver.target_of(location)
        if location.kind == "repository" or self.is_dry_run:
            self.add("repository_write", target=target)
        elif location.kind == "outside":
            self.add("external_write", "outside the repository", verb="file", target=target)
        else:
            self.unknown("where it writes cannot be told" if UNKNOWN in location.absolute else _MAY_BE_INSIDE)

    def _record_write(self, location: Location) -> None:
        note_written_module(self.collector.memory, location.absolute)
        if location.kind != "repository" or self.is_dry_run:
            return
        if _HOOK.match(location.relative) and not self.is_own:
            self.collector.memory.learn(HOOKS_OFF, True)
        if location.relative == ".":
            self.collector.writes_unnamed = True
        else:
            name, writes = location.relative.replace(UNKNOWN, "*"), self.collector.writes
            writes[name] = self.write_kind == "git" and writes.get(name, True)
