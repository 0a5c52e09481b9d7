"""A project's own rules, from .remit/effects.yaml."""

from collections.abc import Callable, Iterable, Sequence
from itertools import dropwhile, islice

from msgspec import Struct
from msgspec.structs import replace

from remit.classifier import catalogue
from remit.classifier.arguments import Arguments, parse_arguments
from remit.classifier.entries import PLACEHOLDER, Entry, read_entries
from remit.classifier.questions import note_rule
from remit.classifier.scope import Scope
from remit.classifier.values import is_literal
from remit.classifier.writes import folders_of
from remit.formats.globs import Globs
from remit.formats.regexes import regex
from remit.text import quote
from remit_schemas import limits
from remit_schemas.history import MASK
from remit_schemas.preview import SourceFile

_PLAIN_NAME = regex(r"[\w./@][\w./:@+-]{0,200}(?<!:)")
_SUBCOMMAND = regex(r"[a-z][a-z_-]{0,40}")
# Prose that a shell took for a command is no program: an id such as `ab-12.3`, a number, a sentence's start.
_PROGRAM_NAME = regex(r"(?:\./|mcp:|tool:|@).+|(?![A-Z][a-z]+$|.*\.\d*$)[A-Za-z_].*")

_Apply = Callable[[Arguments, Entry, Sequence[str], Scope], object]


class ProjectRules(Struct, frozen=True):
    entries: dict[str, Entry]


def parse_project_rules(source: SourceFile) -> ProjectRules:
    """Raises `InputError`. A rule names a script by its path from the root, with or without `./`."""
    entries = read_entries(source, catalogue.NAMES)
    scripts = {f"./{name}": entry for name, entry in entries.items() if "/" in name or "." in name}
    return ProjectRules(scripts | entries)


class RulesForRun:
    """A project's rules, with the paths that a run changed. A rule does not apply to a changed script."""

    def __init__(self, rules: ProjectRules, changed: Iterable[str]) -> None:
        self.entries = rules.entries
        self._changed = set(changed)
        self._globs = Globs(path for path in self._changed if not is_literal(path))
        self._by_name = {path.rstrip("/").rpartition("/")[2]: path for path in sorted(self._changed)}
        self._folders = {folder for path in self._changed for folder in folders_of(path)}

    def first_changed(self, paths: Iterable[str]) -> str | None:
        """Returns the first changed path, quoted. `**/NAME` stands for that file in any folder."""
        for path in filter(None, paths):
            if path.startswith("**/") and path[3:] in self._by_name:
                return quote(self._by_name[path[3:]])
            covering = [path, *folders_of(path)]
            is_written = not self._changed.isdisjoint(covering) or any(map(self._globs.matches, covering))
            if is_written or path in self._folders:
                return quote(path)
        return None


class Declarations:
    """Applies the project's rules to what the catalogue leaves unknown. `apply` records a rule's effects."""

    def __init__(self, rules: RulesForRun | None, apply: _Apply) -> None:
        self._rules, self._apply = rules, apply

    def try_rule(
        self,
        names: Sequence[str],
        rest: Sequence[str],
        scope: Scope,
        note: str,
        files: Sequence[str] = (),
        *,
        verb: str = "program",
        target: str | None = None,
    ) -> None:
        """Applies the project's rule, unless the run changed one of `files`. Else the effect is unknown."""
        is_settled, lapse = self._settle(names, rest, scope, files)
        if not is_settled:
            line = None if lapse or verb == "agent_code" else declaration(names, rest)
            scope.unknown(lapse or note, line, verb=verb, target=target or " ".join(names).removeprefix("./"))

    def enter(
        self,
        names: Sequence[str],
        rest: Sequence[str],
        scope: Scope,
        files: Sequence[str],
        *,
        target: str,
        is_named: bool = False,
    ) -> Scope:
        """The scope within a task or script. A rule settles what is opaque there, and hides nothing else."""
        is_settled, lapse = self._settle(names, rest, scope, files, is_exact=is_named)
        inner = scope.enter(target, rest, is_named=is_named)
        assert inner.origin
        line = None if lapse else declaration(names, ())
        origin = replace(
            inner.origin,
            is_settled=inner.origin.is_settled or is_settled,
            declaration=line or inner.origin.declaration,
            lapse=lapse or inner.origin.lapse,
        )
        return replace(inner, origin=origin)

    def _settle(
        self,
        names: Sequence[str],
        rest: Sequence[str],
        scope: Scope,
        files: Sequence[str],
        *,
        is_exact: bool = False,
    ) -> tuple[bool, str | None]:
        """Returns whether a rule applied, and else why it has lapsed. An exact one has all of `names`."""
        if not names:
            return False, None
        note_rule(scope.shell.asked, names[0], self._rules)
        entry = self._rules.entries.get(names[0]) if self._rules else None
        if not (self._rules and entry):
            return False, None
        args = parse_arguments(catalogue.resolved(entry), names[0], [*names[1:], *rest])
        args.asks_for_help = False  # A script may well ignore `--help`.
        is_covered = not args.is_unknown_subcommand or args.entry.classes is not None
        if not is_covered or not _states_an_effect(args.entry) or (is_exact and len(args.path) < len(names)):
            return False, None
        if changed := self._rules.first_changed(files):
            return False, f"its declaration has lapsed, since the run changed {changed}"
        self._apply(args, entry, [*names[1:], *rest], scope)
        return True, None


def _states_an_effect(entry: Entry) -> bool:
    return entry.classes is not None or bool(entry.adds or entry.operands or entry.language)


def declaration(names: Sequence[str], rest: Sequence[str]) -> str | None:
    """Suggests a line for the project's rules. It names any subcommand, to keep the rule narrow."""
    if not names or MASK in "".join(names) or not _PROGRAM_NAME.fullmatch(names[0]):
        return None
    words = [*names]
    if len(names) == 1 and not names[0].startswith(("./", "tool:")):
        # A flag before the subcommand may take it as its value, unless it shows its own.
        after_flags = dropwhile(lambda word: word.startswith("--") and "=" in word, rest)
        words += filter(_SUBCOMMAND.fullmatch, islice(after_flags, 1))
    key = f"'{' '.join(words)}'" if words[0].startswith("@") else " ".join(words)
    is_plain = all(map(_PLAIN_NAME.fullmatch, words)) and len(words) <= limits.SUBCOMMAND_WORDS
    return f"{key}: {PLACEHOLDER}" if is_plain else None
