"""What an expression may stand for. A value is a tuple of atoms, any one of which it may be."""

import posixpath
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import chain, product
from math import prod
from typing import Literal

from msgspec import Struct

from remit.classifier.values import ANY_NAME, UNKNOWN, is_literal
from remit.formats.regexes import regex
from remit_schemas import limits

# Stands in the code for a part that the shell computed, so that the rest can be parsed.
COMPUTED = "__computed__"

_ABSOLUTE = regex(r"[/\x00]|[A-Za-z]:[\\/]")


class Scalar(Struct, frozen=True):
    """A number, a truth value or nothing."""

    text: str


class PathObject(Struct, frozen=True):
    text: str


class Known(Struct, frozen=True):
    """A module, function or object of the library, by its dotted name."""

    name: str


class Box(Struct, frozen=True):
    """All the containers made at one place in the code. Only a `list` has a known length."""

    kind: Literal["list", "items", "map"]
    site: Hashable


class Function(Struct, frozen=True):
    site: Hashable
    # The parameters that can be passed by position, and those that can only be named.
    positional: tuple[str, ...]
    named: tuple[str, ...] = ()
    defaulted: frozenset[str] = frozenset()


class Data(Struct, frozen=True):
    """Any object that is no longer tracked. Nothing that has an effect when called may become one."""


# A `str` is a text, in which `UNKNOWN` and glob characters mean what they mean in the shell's words.
Atom = str | Scalar | PathObject | Known | Box | Function | Data
Value = tuple[Atom, ...]

DATA, NUMBER = Data(), Scalar(ANY_NAME)
NONE, TRUE, FALSE = Scalar("none"), Scalar("true"), Scalar("false")
BOOLEAN = (TRUE, FALSE)
ENVIRONMENT = Known("(environment)")


class Call(Struct):
    site: Hashable
    arguments: list[Value]
    keywords: dict[str, Value] = {}
    # Whether `*items` or the like makes the positions of the arguments unknown.
    is_spread: bool = False
    name: str = ""

    def at(self, index: int, keyword: str = "") -> Value:
        return self.arguments[index] if index < len(self.arguments) else self.named(keyword)

    def named(self, keyword: str) -> Value:
        return self.keywords.get(keyword, (NONE,))

    @property
    def everything(self) -> Value:
        return union(*self.arguments, *self.keywords.values())


def union(*values: Iterable[Atom]) -> Value:
    """Keeps the order, so that the result is the same in every process."""
    atoms = tuple(values[0] if len(values) == 1 else chain(*values))
    if len(atoms) > 1:
        atoms = tuple(dict.fromkeys(atoms))
    if len(atoms) <= limits.INLINE_VALUES:
        return atoms
    return tuple(
        dict.fromkeys((*atoms[: limits.INLINE_VALUES], *map(widened, atoms[limits.INLINE_VALUES :])))
    )


def widened(atom: Atom) -> Atom:
    if isinstance(atom, PathObject):
        return PathObject(UNKNOWN)
    return UNKNOWN if isinstance(atom, str) else NUMBER if isinstance(atom, Scalar) else atom


def without_none(value: Value) -> Value:
    return tuple(atom for atom in value if atom != NONE)


def literal(text: str) -> str:
    return _bounded(text.replace(COMPUTED, UNKNOWN))


def text_of(atom: Atom) -> str:
    if isinstance(atom, Scalar):
        return atom.text if atom.text.isdigit() else ANY_NAME
    return atom if isinstance(atom, str) else atom.text if isinstance(atom, PathObject) else UNKNOWN


def key_of(atom: Atom) -> str | None:
    """The member that the atom names as an index, or None if it may name any."""
    return text if not isinstance(atom, PathObject) and is_literal(text := text_of(atom)) else None


def combine(function: Callable[..., str], values: Sequence[Value]) -> tuple[str, ...]:
    """Applies a function to each choice of one text from every value."""
    if len(atoms := [*chain(*values)]) == len(values) and all(values):
        return (_bounded(_at_any_depth(function(*map(text_of, atoms)))),)
    choices = [list(dict.fromkeys(map(text_of, value))) for value in values]
    if prod(map(len, choices)) > limits.INLINE_VALUES:
        choices = [texts if len(texts) == 1 else [UNKNOWN] for texts in choices]
    return tuple(dict.fromkeys(_bounded(_at_any_depth(function(*texts))) for texts in product(*choices)))


def concatenate(values: Sequence[Value]) -> Value:
    return combine(lambda *texts: "".join(texts), values)


def join_path(*parts: str) -> str:
    """An absolute part discards what precedes it. So may one that is unknown."""
    start = max((index for index, part in enumerate(parts) if _ABSOLUTE.match(part)), default=0)
    return posixpath.join(*parts[start:])


def _at_any_depth(path: str) -> str:
    """Gives a function that walks a folder by recursion one path for all the deeper levels."""
    if path.endswith("/*/*/*"):
        return f"{path[:-6]}/**/*"
    return path[:-2] if path.endswith("/**/*/*") else path


def _bounded(text: str) -> str:
    return (
        text
        if len(text) <= limits.INLINE_TEXT_CHARACTERS
        else text[: limits.INLINE_TEXT_CHARACTERS - 1] + UNKNOWN
    )
