"""A run's chunks share what they compile, and must still give what deciding each call twice gives."""

import random

import msgspec

from remit.evaluation.stored_calls import reevaluate
from remit.formats.dropped_fields import DROPPED, with_dropped_optional
from remit.formats.packed_chunks import compress, compress_rules
from remit.rules.evaluator import Evaluator
from remit.rules.pack import parse_pack
from remit.runtime.jobs import new_run
from remit_schemas.messages import ChunkRules, Definition, PackedChunks
from tests.support import manifest, pack, source, tool

CONDITIONS = [
    *("args.n < constants.MOST", "tool.tier == 1", "agent_id == 'own'", "context.trusted"),
    *("args.items.all(i, args.items.all(j, i + j > 0))", None),
]
GUARDED = tool(properties={"n": {"maximum": 8}}, required=["n", "email"])
TOOLS = [
    *(None, tool(policy=None), tool(policy="q"), tool("other"), tool(tier=1), tool(tier=True)),
    *(GUARDED, GUARDED | {DROPPED: ["email"]}),
]


def random_packs(rng):
    """Often only a constant differs, so that the conditions read alike."""
    rules, sides = [], []
    for _ in range(2):
        if not rules or rng.random() < 0.5:
            added = (rng.choice(CONDITIONS), rng.choice(["approved", "review", "denied"]))
            rules = rng.sample([*rules, added, (CONDITIONS[0], "approved")], len(rules) + 2)
        written = pack(*rules, policy=rng.choice("ppppq")) | {"constants": {"MOST": rng.choice([3, 7])}}
        sides.append(parse_pack(source("rules", written)))
    return None if rng.random() < 0.1 else sides[0], sides[1]


def random_call(rng):
    values = {"n": rng.choice([*range(10), "1"]), "email": "a", "items": [1] * rng.choice([1, 6])}
    arguments = {name: value for name, value in values.items() if rng.random() < 0.8}
    return arguments, rng.choice([None, "", "own"]), rng.choice([{}, {"trusted": True}, {"trusted": False}])


def decided_twice(definition, call, packs):
    tools = [with_dropped_optional(definition.tool)] if definition.tool else []
    own = manifest(*tools, agent_id=definition.agent_id)
    return tuple(Evaluator(own, side).decide(definition.tool_name, *call) for side in packs)


def test_chunks_give_what_two_evaluators_give(monkeypatch):
    monkeypatch.setattr("remit.rules.evaluator.CALLS_BEFORE_COMPILING", 10)
    monkeypatch.setattr("remit_schemas.limits.NESTED_LOOP_STEPS", 20)
    rng, run, reasons = random.Random(0), new_run("reevaluation", "t"), set()
    for _ in range(60):
        # Within one run, a number stands for another definition each time, and a policy for other rules.
        definitions = {n: Definition("pay", rng.choice(TOOLS), rng.choice([None, "own"])) for n in range(3)}
        packs, calls = random_packs(rng), [(rng.randrange(3), random_call(rng)) for _ in range(50)]
        rows = [(n, number, agent, args, context) for n, (number, (args, agent, context)) in enumerate(calls)]
        rules = compress_rules(ChunkRules(*packs, definitions))
        answer = reevaluate(PackedChunks(run, rules, {0: compress(msgspec.json.encode(rows))}))
        outcomes = answer.outcomes
        found = {n: (outcomes[before], outcomes[after]) for before, after, ids in answer.groups for n in ids}
        twice = enumerate(decided_twice(definitions[number], call, packs) for number, call in calls)
        assert found == {n: pair for n, pair in twice if pair[0].decision != pair[1].decision}, packs
        reasons.update(outcome.reason for outcome in answer.outcomes)
    for reason in ("without a rule pack", "is not in the rule pack", "nested loops pass", "args.n < 7"):
        assert any(reason in each for each in reasons), reason
