"""A comparison skips work, and must still give what deciding the call twice gives."""

import random
from collections import Counter

import pytest

from remit.rules.comparison import PolicyComparison, ToolComparison
from remit.rules.evaluator import Evaluator
from remit_schemas.rules import Policy, Rule, RulePack
from tests.support import manifest, tool

CONDITIONS = [
    *("args.n < 3", "args.n < 6", "args.n == 4", "has(args.s) && args.s.startsWith('a')", "args.s in ['b']"),
    *("args.items.exists(i, i > 1)", "agent_id == 'own'", "context.trusted", "tool.name == 'other'"),
    *("args.n + args.n > 15", "int(args.n) == 7", "!has(args.s)", None),
]
DECISIONS = ["approved", "review", "denied"]
TOOL = tool(properties={"n": {"maximum": 8}})


def pack_of(rules):
    return RulePack(
        {"p": Policy([Rule(f"r{n}", decision, when) for n, (when, decision) in enumerate(rules)])}
    )


def random_packs(rng):
    """Rules are added, removed, moved, repeated and edited. Sometimes a side lacks the policy or the pack."""
    old = [(rng.choice(CONDITIONS), rng.choice(DECISIONS)) for _ in range(rng.randrange(1, 7))]
    new = list(old)
    for _ in range(rng.randrange(1, 3)):
        when, decision = new.pop(rng.randrange(len(new))) if new and rng.random() < 0.8 else rng.choice(old)
        rule = rng.choice(
            [(when, decision), (when, rng.choice(DECISIONS)), (rng.choice(CONDITIONS), decision)]
        )
        if rng.random() < 0.8:
            new.insert(rng.randint(0, len(new)), rule)
    return [rng.choices([pack_of(rules), RulePack({}), None], [18, 1, 1])[0] for rules in (old, new)]


def random_call(rng):
    values = {"n": rng.choice([*range(10), "1", True]), "s": rng.choice("abc"), "items": [rng.randrange(3)]}
    arguments = {name: value for name, value in values.items() if rng.random() < 0.9}
    return arguments, rng.choice([None, "other"]), rng.choice([{}, {"trusted": True}, {"trusted": False}])


@pytest.mark.parametrize("calls_before_compiling", [0, 1000])
def test_it_gives_what_two_evaluators_give(monkeypatch, calls_before_compiling):
    monkeypatch.setattr("remit.rules.evaluator.CALLS_BEFORE_COMPILING", calls_before_compiling)
    rng, seen = random.Random(calls_before_compiling), Counter()
    calls = [random_call(rng) for _ in range(60)]
    for _ in range(200):
        packs = random_packs(rng)
        comparison = ToolComparison(TOOL, "own", PolicyComparison("p", *packs))
        sides = [Evaluator(manifest(TOOL, agent_id="own"), rules) for rules in packs]
        for call in calls:
            before, after = (side.decide("pay", *call) for side in sides)
            expected = (before, after) if before.decision != after.decision else None
            assert comparison.change(*call) == expected, (packs, call)
            seen[after.cause, bool(expected)] += 1
    assert len(seen) == 7  # every cause with and without a change, but that a refused call has none


@pytest.mark.parametrize("depth", [70, 5000])
def test_a_call_that_nests_too_deeply_stays_denied(depth):
    one, other = [], []
    for _ in range(depth):
        one, other = [one], [other]
    packs = [pack_of([("args.a == args.b", decision)]) for decision in ("review", "approved")]
    comparison = ToolComparison(TOOL, None, PolicyComparison("p", *packs))
    assert comparison.change({"a": one, "b": other}, None, {}) is None
    assert comparison.change({"a": [], "b": []}, None, {})
