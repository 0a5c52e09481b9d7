"""The comparison of rules against brute force over all short texts."""

import random
import re
from itertools import product

import pytest

from remit.permissions.comparison import SettingsComparison
from remit.permissions.documents import Place
from remit.permissions.patterns import FRESH, of_regex, wildcard
from remit.permissions.policies import STRICTNESS, Policy, Request, Rule
from remit.permissions.widenings import compare_policies
from remit.permissions.witnesses import PolicyChange
from remit_schemas import limits

# No rule names `z`, so it stands for every other character.
TEXTS = ["".join(letters) for length in range(1, 6) for letters in product("abz", repeat=length)]


class Searches(Policy):
    def call_of(self, request):
        return "Search", {"query": request.subject}

    def requests_of(self, tool_name, tool_args):
        return [Request("search", tool_args["query"])]


def policy(specs):
    """A spec is a decision, a regular expression, and the one that it excludes."""

    def pattern(source):
        is_plain = re.fullmatch(r"(?:\w|\.\*)+", source)
        return wildcard(source.replace(".*", "*")) if is_plain else of_regex(source)

    return Searches(
        Rule(
            decision,
            "search",
            pattern(source).without(pattern(excluded)) if excluded else pattern(source),
            f"{decision} {source} {excluded}",
            Place("rules"),
        )
        for decision, source, excluded in specs
    )


def strictness(specs, text):
    for decision, source, excluded in specs:
        if re.fullmatch(source, text) and not re.fullmatch(excluded, text):
            return STRICTNESS[decision]
    return STRICTNESS["review"]


def random_change(chance, atoms, excluding):
    def source():
        return "".join(chance.choices(atoms, k=chance.randint(1, 3)))

    def spec():
        return chance.choice([*STRICTNESS]), source(), source() if chance.random() < excluding else ""

    base = [spec() for _ in range(chance.randint(1, 5))]
    head = [one for one in base if chance.random() < 0.8]
    for _ in range(chance.randint(0, 2)):
        head.insert(chance.randint(0, len(head)), spec())
    return base, chance.sample(head, len(head)) if chance.random() < 0.2 else head


@pytest.mark.parametrize(
    ("atoms", "excluding", "cases"),
    [(["a", "b", ".*"], 0, 250), (["a", "b", ".*", "[^b]*", ".", "(?:a|bb)", "b?", "(?:a.*)?"], 0.2, 120)],
    ids=["wildcards", "regular expressions"],
)
def test_a_change_has_a_witness_just_if_some_text_is_looser(atoms, excluding, cases):
    chance, widened = random.Random(14), 0
    for _ in range(cases):
        base, head = random_change(chance, atoms, excluding)
        change = PolicyChange(policy(base), policy(head))
        found = {witness.request.subject: witness for witness in change.gravest()}
        assert not change.undecided
        for text, witness in found.items():
            decided = STRICTNESS[witness.before.decision], STRICTNESS[witness.after.decision]
            assert (strictness(base, text), strictness(head, text)) == decided
            assert decided[0] > decided[1]
        looser = {new for text in TEXTS if (new := strictness(head, text)) < strictness(base, text)}
        assert min(looser, default=2) >= min((strictness(head, text) for text in found), default=2), (
            base,
            head,
        )
        widened += bool(looser)
    assert cases / 5 < widened < cases * 4 / 5


def test_a_rule_that_names_the_stand_in_for_any_text_hides_nothing():
    stops = [
        Rule("denied", "search", wildcard(f"a{end}"), end, Place("rules")) for end in (FRESH, "example", "")
    ]
    grant = Rule("approved", "search", wildcard("a*"), "a*", Place("rules"))
    [witness] = PolicyChange(Searches(stops), Searches([*stops, grant])).gravest()
    assert witness.cause is grant


@pytest.mark.parametrize(("extra", "expected"), [(0, []), (1, [("unproven_change", "high")])])
def test_more_rules_than_the_limit_are_reported(extra, expected):
    comparison = SettingsComparison()
    specs = [("denied", f"a{number}", "") for number in range(limits.SETTINGS_RULES + extra)]
    compare_policies(comparison, policy([]), policy(specs))
    assert [(found.kind, found.severity) for found in comparison.findings] == expected


def test_patterns_that_cannot_be_compared_are_reported():
    comparison = SettingsComparison()
    compare_policies(comparison, policy([("approved", "ab", "")]), policy([("approved", r"a\Bb", "")]))
    assert [(found.kind, found.severity) for found in comparison.findings] == [("unproven_change", "medium")]
