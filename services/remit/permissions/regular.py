"""Comparing patterns that are no plain wildcards, with the prover's automata."""

from collections.abc import Sequence

from remit.permissions.differences import UndecidedError
from remit.permissions.patterns import Pattern
from remit.rules.prover import patterns as trees
from remit.rules.prover.automata import Automaton, Search
from remit.rules.prover.characters import ANY, UnsupportedPatternError
from remit.rules.prover.logic import Budget, OutOfStepsError
from remit_schemas import limits

# Regular expressions, each with whether a text must match it.
_Terms = list[tuple[str, bool]]


class RegularSearch:
    """Searches the texts of one shape. All its searches share one budget."""

    def __init__(self, shape: Pattern) -> None:
        self._shape, self._budget = shape, Budget(limits.PROOF_STEPS)
        self._automata: dict[str, Automaton] = {}

    def find(self, wanted: Sequence[Pattern], others: Sequence[Pattern]) -> str | None:
        """Raises `UndecidedError`. One of the others joins the search only once it has spoilt a result."""
        terms = [(pattern.regex, True) for pattern in (self._shape, *wanted)]
        waiting = [terms + [(pattern.excluded.regex, False) for pattern in wanted if pattern.excluded]]
        while waiting:
            terms = waiting.pop()
            if (text := self._search(terms)) is None:
                continue
            if (spoiler := next((pattern for pattern in others if pattern.matches(text)), None)) is None:
                return text
            waiting.append([*terms, (spoiler.regex, False)])
            if spoiler.excluded:
                waiting.append([*terms, (spoiler.excluded.regex, True)])
        return None

    def _search(self, terms: _Terms) -> str | None:
        try:
            wanted = [(self._automaton(regex), accepts) for regex, accepts in terms]
            return Search(wanted, self._budget).find(0, None)
        except (OutOfStepsError, UnsupportedPatternError):
            raise UndecidedError from None

    def _automaton(self, regex: str) -> Automaton:
        if regex not in self._automata:
            tree = _to_the_end(trees.parse_pattern(rf"\A(?s:{regex})", "re2", self._budget))
            self._automata[regex] = Automaton(tree, self._budget)
        return self._automata[regex]


def _to_the_end(tree: trees.Pattern) -> trees.Pattern:
    """The tree, anchored at the text's end. A last `.*` is dropped instead, so the search can stop there."""
    match tree:
        case trees.Alternation(parts):
            return trees.Alternation(tuple(map(_to_the_end, parts)))
        case trees.Concatenation(parts) if parts:
            return trees.Concatenation((*parts[:-1], _to_the_end(parts[-1])))
        case trees.Repeat(trees.Character(ranges), 0, None) if ranges == ANY:
            return trees.Concatenation(())
        case trees.Repeat(part, 0, 1):
            return trees.Alternation((trees.AT_END, _to_the_end(part)))
    return trees.Concatenation((tree, trees.AT_END))
