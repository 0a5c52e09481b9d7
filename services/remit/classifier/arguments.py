"""Parsing a program's arguments into subcommands, flags and operands, as its catalogue entry describes."""

from collections.abc import Sequence
from functools import lru_cache

from msgspec import Struct

from remit.classifier import catalogue
from remit.classifier.conditions import flags_in, holds, is_on
from remit.classifier.entries import TRAILING_ROLES, Entry, merge_entries
from remit_schemas import limits


class Arguments(Struct, gc=False):
    """A program's parsed arguments. `entry` is the last subcommand's, with its `when` conditions applied."""

    entry: Entry
    # The program, and its subcommands.
    path: list[str]
    operands: list[str]
    # The values given for each flag. A flag that takes none has the value "".
    flags: dict[str, list[str]]
    # A (role, value) pair for each option that takes a value.
    role_values: list[tuple[str, str]]
    # The role and the words of an option that takes all remaining words, as `python -m` does.
    rest: tuple[str, list[str]] | None = None
    is_unknown_subcommand: bool = False
    asks_for_help: bool = False
    is_dry_run: bool = False
    # The flags of `leading_options` that came before a subcommand, which may have its own of those names.
    leading_flags: tuple[str, ...] = ()
    # How many operands came before `--`.
    separator: int | None = None
    # The usual host of the program, and for an MCP call `SERVER/TOOL`.
    host: str | None = None
    tool: str | None = None

    def has(self, *flags: str) -> bool:
        return not self.flags.keys().isdisjoint(flags)

    def values_of(self, *flags: str) -> list[str]:
        if self.flags.keys().isdisjoint(flags):
            return []
        return [value for flag in flags for value in self.flags.get(flag, ())]


def parse_arguments(entry: Entry, name: str, words: Sequence[str]) -> Arguments:
    return _Parser(entry, name, words).read()


@lru_cache(maxsize=1024)
def _tested_flags(entry: Entry) -> tuple[str, ...]:
    return tuple(flag for condition, _ in entry.when for flag in flags_in(condition))


class _Parser:
    def __init__(self, entry: Entry, name: str, words: Sequence[str]) -> None:
        self.args = args = Arguments(entry, [name], [], {}, [])
        args.host, args.tool = entry.host, entry.target if name[:4] == "mcp:" else None
        self.pending = [*words][::-1]
        self.options, self.style, self.dry_run = entry.options, entry.style, entry.dry_run
        self.leading = entry.leading_options
        self.root = entry
        self.values: list[tuple[str, str, str]] = []
        if self.style == "tar" and words and not words[0].startswith("-"):
            self.pending[-1] = f"-{words[0]}"

    def read(self) -> Arguments:
        args, pending = self.args, self.pending
        args.asks_for_help = len(pending) == 1 and pending[0] in ("--version", "-version")
        has_options, follows_flag = True, False
        while pending:
            word = pending.pop()
            if has_options and word[:1] == "-" and word != "-":
                if word == "--":
                    has_options = False
                    args.flags[word], args.separator = [""], len(args.operands)
                    continue
                # After an unknown flag, `--help` may be that flag's value.
                if word in ("--help", "-help", "-h") and not follows_flag:
                    is_bare = not pending and not args.operands and bool(self.root.commands)
                    args.asks_for_help |= word != "-h" or is_bare
                follows_flag = self._flag(word)
            else:
                follows_flag = False
                self._operand(word)
        changed = self._apply_conditions() if args.entry.when else {}
        if self.values:
            args.role_values = [(changed.get(flag, (role,))[0], value) for flag, role, value in self.values]
        if self.dry_run and args.flags:
            args.is_dry_run = any(is_on(args.flags, flag) for flag in self.dry_run)
        return args

    def _operand(self, word: str) -> None:
        args, entry = self.args, self.args.entry
        if "=" in word and (name := word[: word.index("=") + 1]) in self.options:
            self._add_flag(name, self.options[name], word[len(name) :])
            return
        if entry.commands and not args.operands:
            inner = entry.subcommand(word) if len(args.path) < limits.SUBCOMMAND_WORDS else None
            if inner is not None:
                self._enter_subcommand(word, catalogue.resolved(inner))
                return
            if entry.operands is None:
                args.asks_for_help |= word == "help" or (word == "version" and not self._has_operand())
                args.is_unknown_subcommand = True
        roles, position = entry.operands, len(args.operands)
        args.operands.append(word)
        if roles and position < len(roles) and roles[position] in TRAILING_ROLES:
            args.operands += reversed(self.pending)
            self.pending.clear()

    def _has_operand(self) -> bool:
        """With one, `version` may set the version and not print it."""
        return any(not word.startswith("-") for word in self.pending)

    def _enter_subcommand(self, word: str, entry: Entry) -> None:
        args = self.args
        args.entry, args.host = entry, entry.host or args.host
        args.path.append(word)
        for flag in [flag for flag in args.flags if flag in self.leading] if args.flags else ():
            del args.flags[flag]
            args.leading_flags += (flag,)
        self.options = self.options | entry.options if entry.options else self.options
        self.leading = entry.leading_options
        self.style, self.dry_run = entry.style or self.style, self.dry_run + entry.dry_run

    def _roles(self, flag: str) -> tuple[str, ...] | None:
        roles = self.leading.get(flag)
        return self.options.get(flag) if roles is None else roles

    def _flag(self, word: str) -> bool:
        """Reads one flag or group of flags. Returns whether the next word might be its value."""
        if len(word) == 2 and word != "-=":
            roles = self._roles(word)
            self._add_flag(word, roles or (), None)
            return roles is None
        name, equals, attached = word.partition("=")
        if word[1] == "-" or self.style == "go" or len(name) == 2 or self._roles(name) is not None:
            if self.style == "go":
                name = name[1:] if name.startswith("--") else name
            elif self.style == "gnu" and word[1] == "-":
                name = self._unabbreviated(name)
            if name.startswith("--no-"):
                negated = f"--{name[5:]}"
                for spelling in self.dry_run if negated in self.dry_run else (negated,):
                    self.args.flags.pop(spelling, None)
            roles = self._roles(name)
            self._add_flag(name, roles or (), attached if equals else None)
            return roles is None and not equals
        for index, letter in enumerate(word[1:], 2):
            roles = self._roles(f"-{letter}")
            if roles and self.style != "tar":
                self._add_flag(f"-{letter}", roles, word[index:] or None)
                return False
            self._add_flag(f"-{letter}", roles or (), None)
        return True

    def _unabbreviated(self, name: str) -> str:
        """GNU programs and Git accept any prefix of a long flag."""
        if name in self.options:
            return name
        known = [*_tested_flags(self.args.entry)]
        known += [flag for flag, roles in self.options.items() if not roles]
        if name in known:
            return name
        return next((flag for flag in known if flag.startswith(name)), name)

    def _add_flag(self, flag: str, roles: tuple[str, ...], attached: str | None) -> None:
        args, value = self.args, attached or ""
        if roles and roles[0] in TRAILING_ROLES:
            args.rest = roles[0], [*filter(None, [attached]), *reversed(self.pending)]
            self.pending.clear()
        elif roles == ("number",):
            if attached is None and self.pending and self.pending[-1].strip("0123456789*") == "":
                value = self.pending.pop()
        elif roles != ("suffix",):
            for role in roles:
                value = attached if attached is not None else self.pending.pop() if self.pending else ""
                self.values.append((flag if len(roles) == 1 else "", role, value))
                attached = None
            if roles == ("code",) and self.root.inline == "python":
                # All that follows Python's `-c CODE` is passed to the code.
                args.operands += reversed(self.pending)
                self.pending.clear()
        args.flags.setdefault(flag, []).append(value)

    def _apply_conditions(self) -> dict[str, tuple[str, ...]]:
        """Returns the options whose role a condition changes, as tar's `-c` changes that of `-f`."""
        args = self.args
        changed: dict[str, tuple[str, ...]] = {}
        pending = [*args.entry.when[::-1]]
        while pending:
            condition, change = pending.pop()
            is_possible = condition.others or not condition.flags.isdisjoint(args.flags)
            if is_possible and holds(condition, args.flags, args.operands):
                change = catalogue.resolved(change)
                args.entry = merge_entries(change, args.entry)
                pending += reversed(change.when)
                if change.options:
                    changed |= {flag: roles for flag, roles in change.options.items() if roles}
        return changed
