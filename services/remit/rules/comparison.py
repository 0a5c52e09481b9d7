"""Finds the calls that two packs decide differently, for less than it costs to decide each call twice.

The evaluator's own rules and checks give every outcome. This module only leaves out those that cannot matter.
"""

from functools import cached_property
from itertools import takewhile, zip_longest

from remit.rules.evaluator import FAST_PATH_ERRORS, UNGUARDED, Evaluator, Rules, rules_and_default
from remit_schemas.manifest import JsonObject
from remit_schemas.rules import Outcome, Rule, RulePack

Change = tuple[Outcome, Outcome]
_NONE_HOLDS = Outcome("no_match", None, "none of these rules holds")


def _meaning(rule: Rule | None) -> tuple[str | None, str] | None:
    """A rule's id and reason change no decision."""
    return (rule.when, rule.decision) if rule else None


def _edited(old: list[Rule], new: list[Rule]) -> list[Rule]:
    """Without these, both sides have the same rules in the same order.

    So a call on which none of them holds or fails gets the same decision on both.
    """
    common = set(map(_meaning, old)) & set(map(_meaning, new))
    edited = [rule for rule in (*old, *new) if _meaning(rule) not in common]
    for pair in zip_longest(*([rule for rule in side if _meaning(rule) in common] for side in (old, new))):
        if _meaning(pair[0]) != _meaning(pair[1]):
            edited += filter(None, pair)
    return list({rule.when: rule for rule in edited}.values())


class PolicyComparison:
    """One policy at base and at head."""

    def __init__(self, policy_id: str | None, base: RulePack | None, head: RulePack | None) -> None:
        (old, old_default), (new, new_default) = (rules_and_default(policy_id, pack) for pack in (base, head))
        same = (_meaning(one) == _meaning(other) for one, other in zip(old, new, strict=False))
        start = sum(takewhile(bool, same))
        self.edited = Rules(_edited(old, new), _NONE_HOLDS)
        self._shared_start = Rules(old[:start], _NONE_HOLDS)
        self._old_rest, self._new_rest = Rules(old[start:], old_default), Rules(new[start:], new_default)

    def change(
        self, arguments: JsonObject, tool: JsonObject, agent: str, context: JsonObject
    ) -> Change | None:
        if self._shared_start.outcome(arguments, tool, agent, context) is not _NONE_HOLDS:
            return None
        before = self._old_rest.outcome(arguments, tool, agent, context)
        after = self._new_rest.outcome(arguments, tool, agent, context)
        return (before, after) if before.decision != after.decision else None


class ToolComparison:
    """A tool that is the same at base and at head, with the comparison of its policy."""

    def __init__(self, tool: JsonObject, agent_id: str | None, policy: PolicyComparison) -> None:
        self._tool, self._agent_id, self._policy = tool, agent_id or "", policy

    def change(self, arguments: JsonObject, agent_id: str | None, context: JsonObject) -> Change | None:
        """What `Evaluator.decide` gives at base and at head, if the decisions differ. Takes decoded JSON."""
        policy = self._policy
        if agent_id is None:
            agent_id = self._agent_id
        try:
            if policy.edited.try_fast(arguments, self._tool, agent_id, context) is _NONE_HOLDS:
                return None
        except (*FAST_PATH_ERRORS, RecursionError):
            pass
        # A call that is refused before any rule sees it is denied on both sides. So that check can come
        # last, for the few calls that need it, although the rules then meet values that nest too deeply.
        try:
            found = policy.change(arguments, self._tool, agent_id, context)
        except RecursionError:
            if self._reaches_rules(arguments, context):
                raise
            return None
        return found if found and self._reaches_rules(arguments, context) else None

    def _reaches_rules(self, arguments: JsonObject, context: JsonObject) -> bool:
        return self._without_policy.decide(self._tool["name"], arguments, None, context) is UNGUARDED

    @cached_property
    def _without_policy(self) -> Evaluator:
        return Evaluator({"tools": [self._tool | {"policy_id": None}]})
