"""Sets of texts, such as the commands that a rule matches."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import re2

# The literal pieces between the wildcards, each of which stands for any text: `git *` is ("git ", "").
Pieces = tuple[str, ...]
# No plain wildcard holds this character, so only a `*` can match it.
FRESH = "\U0010fffe"
_ESCAPES = {ord(character): f"\\{character}" for character in "\\.^$*+?()[]{}|"}


class BadPatternError(ValueError):
    """A regular expression that RE2 does not accept."""


@dataclass(frozen=True)
class Pattern:
    """Make one with the functions below. Equal patterns match the same texts."""

    # In RE2's syntax. It matches the whole text, and `.` matches a line break too.
    regex: str
    # What every match starts with. It only saves work.
    prefix: str = ""
    # The same set as a union of plain wildcards, if it is one. Those are matched and compared faster.
    wildcards: tuple[Pieces, ...] | None = None
    # Texts that the regular expression matches, and the pattern does not.
    excluded: "Pattern | None" = None
    # Typical matches of a regular expression, with `FRESH` where any text may stand.
    samples: tuple[str, ...] = field(default=(), compare=False)
    # A text that every match holds. Like the prefix, it only saves work.
    holds: str = field(default="", compare=False)

    @property
    def instances(self) -> list[str]:
        return [*self.samples, *map(FRESH.join, self.wildcards or ())]

    def without(self, other: "Pattern") -> "Pattern":
        """`other` must exclude nothing itself."""
        excluded = any_of([self.excluded, other]) if self.excluded else other
        return replace(self, wildcards=None, excluded=excluded, samples=tuple(self.instances))

    def __hash__(self) -> int:
        return hash(self.regex)

    def matches(self, text: str) -> bool:
        if self.holds not in text or not text.startswith(self.prefix):
            return False
        if self.wildcards is None:
            return self.compiled(text) is not None and not (self.excluded and self.excluded.matches(text))
        return any(_fits(pieces, text) for pieces in self.wildcards)

    @cached_property
    def compiled(self) -> Callable[[str], object]:
        options = re2.Options()
        options.log_errors, options.dot_nl = False, True
        try:
            fullmatch: Callable[[str], object] = re2.compile(self.regex, options).fullmatch
        except re2.error as error:
            raise BadPatternError(self.regex) from error
        return fullmatch


def _fits(pieces: Pieces, text: str) -> bool:
    if len(pieces) == 1:
        return text == pieces[0]
    at, end = len(pieces[0]), len(text) - len(pieces[-1])
    if at > end or not text.startswith(pieces[0]) or not text.endswith(pieces[-1]):
        return False
    for piece in pieces[1:-1]:
        if (at := text.find(piece, at, end)) < 0:
            return False
        at += len(piece)
    return True


def _shared_start(texts: list[str]) -> str:
    return os.path.commonprefix(texts)  # noqa: RUF071  # these are no paths


def escaped(text: str) -> str:
    """The text as part of a regular expression."""
    return text.translate(_ESCAPES)


def of_pieces(*choices: Pieces) -> Pattern:
    regex = "|".join(".*".join(map(escaped, pieces)) for pieces in choices) if choices else r"[^\s\S]"
    prefix = _shared_start([pieces[0] for pieces in choices])
    shared = (piece for first in choices[:1] for piece in first if all(piece in other for other in choices))
    return Pattern(regex, prefix, None if FRESH in regex else choices, holds=max(shared, key=len, default=""))


def exactly(*texts: str) -> Pattern:
    return of_pieces(*((text,) for text in texts))


def wildcard(*texts: str) -> Pattern:
    """Any of the texts, in which `*` stands for anything, spaces and slashes included."""
    return of_pieces(*(tuple(re.split(r"\*+", text)) for text in texts))


def command_prefix(*prefixes: str) -> Pattern:
    """Any of the commands, alone or with further arguments."""
    return of_pieces(*(pieces for prefix in prefixes for pieces in ((prefix,), (f"{prefix} ", ""))))


def of_regex(regex: str) -> Pattern:
    """Raises `BadPatternError`."""
    pattern = Pattern(regex)
    pattern.compiled("")
    return pattern


def any_of(patterns: Sequence[Pattern]) -> Pattern:
    if all(pattern.wildcards is not None for pattern in patterns):
        return of_pieces(*(pieces for pattern in patterns for pieces in pattern.wildcards or ()))
    regex = "|".join(f"(?:{pattern.regex})" for pattern in patterns)
    samples = tuple(text for pattern in patterns for text in pattern.instances)
    return Pattern(regex, _shared_start([pattern.prefix for pattern in patterns]), samples=samples)


ANYTHING = wildcard("*")
