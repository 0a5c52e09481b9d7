"""What the page of a pack shows: its policies, rules and text, and how they differ from another version."""

from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, NamedTuple

from msgspec import Struct

from remit.rules.pack import parse_pack
from remit.rules.pack_changes import policy_changes
from remit.web.dashboard.line_diffs import changed_lines, wrapped
from remit_schemas.dashboard import NameFilter, slice_of
from remit_schemas.dashboard_lists import PageNumber, Slice, Words
from remit_schemas.preview import SourceFile
from remit_schemas.rules import Rule, RulePack

Standing = Literal["added", "changed", "removed", "unchanged"]

_LINES_PER_PAGE = 500


class PackFocus(Struct):
    """`against` is the hash of the version to compare with, by default the one pushed before."""

    pages: dict[str, PageNumber] = {}
    against: Words | None = None
    # `present` is any policy that this version has.
    standing: Literal[Standing, "present"] | None = None
    policy: Words | None = None


class PolicyRow(NamedTuple):
    name: str
    standing: Standing | None
    rules: list[Rule]


@dataclass(frozen=True)
class PackView:
    """Without a version to compare with, no policy has a standing, and `changes` is empty."""

    policies: Slice[PolicyRow]
    standings: dict[Standing | None, int]
    rules: Slice[tuple[str, Rule]]
    changes: Slice[str]
    lines: Slice[str]


def pack_view(source: SourceFile, old_source: SourceFile | None, focus: PackFocus) -> PackView:
    rows = _policies(_parsed(source.text), _parsed(old_source.text) if old_source else None)
    named = NameFilter.of(focus.policy, [row.name for row in rows])
    rows = [row for row in rows if named.matches(row.name)]
    standings = Counter(row.standing for row in rows)
    if focus.standing == "present":
        rows = [row for row in rows if row.standing != "removed"]
    elif focus.standing:
        rows = [row for row in rows if row.standing == focus.standing]
    lines = _lines(source)
    changes = changed_lines(wrapped(_lines(old_source)), wrapped(lines)) if old_source else []
    return PackView(
        policies=slice_of(rows, focus.pages.get("policies", 1)),
        standings=standings,
        rules=slice_of([(row.name, rule) for row in rows for rule in row.rules], focus.pages.get("rules", 1)),
        changes=slice_of(changes, focus.pages.get("changes", 1), _LINES_PER_PAGE),
        lines=slice_of(lines, focus.pages.get("text", 1), _LINES_PER_PAGE),
    )


def _policies(pack: RulePack, old: RulePack | None) -> list[PolicyRow]:
    """Those that differ come first. A removed policy has no rules in this version."""
    standings: dict[str, Standing | None] = {}
    if old:
        added, changed, removed = policy_changes(old, pack)
        standings |= dict.fromkeys(changed, "changed")
        standings |= dict.fromkeys(added, "added")
        standings |= dict.fromkeys(removed, "removed")
    for name in pack.policies:
        standings.setdefault(name, "unchanged" if old else None)
    return [
        PolicyRow(name, standing, pack.policies[name].rules if name in pack.policies else [])
        for name, standing in standings.items()
    ]


@lru_cache(maxsize=2)  # Paging through a comparison asks for the same two again, and large ones read slowly.
def _parsed(text: str) -> RulePack:
    return parse_pack(SourceFile("the pack", text))


def _lines(source: SourceFile) -> list[str]:
    return source.text.removeprefix("\N{BYTE ORDER MARK}").expandtabs().splitlines()
