"""The one evaluator: previews, `remit decide` and agents at run time all get their decisions here."""

from collections.abc import Callable
from functools import lru_cache
from os import PathLike
from pathlib import Path
from typing import Any

import jsonschema_rs

from remit.formats.args_schema import SchemaError, budget_test, compile_schema
from remit.formats.files import read_source
from remit.formats.manifest import manifest_warnings, parse_manifest, schema_of, tools_by_name
from remit.formats.schema_patterns import is_over_budget
from remit.rules.condition_parser import condition_of, parse_condition
from remit.rules.condition_text import quote_condition
from remit.rules.conditions import Closure, compile_condition
from remit.rules.pack import parse_pack
from remit.rules.values import Failure
from remit.text import quote, quote_all, shorten
from remit_schemas import limits
from remit_schemas.manifest import JsonObject
from remit_schemas.preview import SourceFile
from remit_schemas.rules import Outcome, Rule, RulePack

UNGUARDED = Outcome("approved", None, "unguarded")
MISSING_TOOL = Outcome("missing_tool", None, "the manifest has no such tool")
_ADD_A_PACK = "Add `remit.rules.yaml`, pass `--rules`, or on a server run `remit rules push FILE --activate`"
_OVER_BUDGET = "arguments cannot be checked: a pattern of the schema takes more than the limit of steps"
_ALWAYS_VALID = frozenset({str, int, bool, type(None)})
# Compiling a policy costs about as much as it saves on this many calls.
CALLS_BEFORE_COMPILING = 200
# What a compiled policy raises. Only the closures know what an error means.
FAST_PATH_ERRORS = (LookupError, TypeError, AttributeError, UnicodeError)


@lru_cache(maxsize=4096)
def _compiled(when: str | None) -> Closure:
    """Base and head share most rules, and both a proof and an evaluation run them."""
    return compile_condition(parse_condition(when or "true"))


class Rules:
    """The rules of one policy, and the outcome if none holds."""

    __slots__ = ("_calls", "_closures", "_otherwise", "_trees", "try_fast")

    def __init__(self, rules: list[Rule], otherwise: Outcome) -> None:
        self._trees = [(condition_of(rule), _outcome_of(rule)) for rule in rules]
        self._closures = [
            (_compiled(rule.when), outcome) for rule, (_, outcome) in zip(rules, self._trees, strict=True)
        ]
        self._otherwise, self._calls = otherwise, 0
        # Gives what `decide` gives, or raises.
        self.try_fast: Callable[..., Outcome] = self._count_call

    def _count_call(self, *scope: Any) -> Outcome:
        self._calls += 1
        if self._calls > CALLS_BEFORE_COMPILING:
            from remit.rules.fast_path import compile_policy  # noqa: PLC0415  # start-up time

            self.try_fast = compile_policy(self._trees, self._otherwise)
        return self.decide(*scope)

    def outcome(self, arguments: JsonObject, tool: JsonObject, agent_id: str, context: JsonObject) -> Outcome:
        try:
            return self.try_fast(arguments, tool, agent_id, context)
        except FAST_PATH_ERRORS:
            return self.decide(arguments, tool, agent_id, context)

    def decide(self, *scope: Any) -> Outcome:
        for holds, outcome in self._closures:
            if (result := holds(scope)) is False:
                continue
            if result is True:
                return outcome
            error = result.cause if type(result) is Failure else "the result is not true or false"
            return rule_error(outcome.rule, error)
        return self._otherwise


# The checks for the calls to one tool: its entry, the test of its schema, and its rules.
_Guard = tuple[JsonObject, Callable[[JsonObject], Outcome | None] | None, Rules]


class Evaluator:
    """Decides calls under one manifest and one rule pack. It does no I/O and may be shared by threads.

    Build one with `from_files` or `from_text`, which check their input.
    """

    def __init__(self, manifest: JsonObject | None, pack: RulePack | None = None) -> None:
        self._manifest = manifest
        self._tools = tools_by_name(manifest)
        self._agent_id = (manifest or {}).get("agent_id") or ""
        self._pack = pack
        self._guards: dict[str, _Guard] = {}
        self._policies: dict[str | None, Rules] = {}

    @classmethod
    def from_files(
        cls, manifest: str | PathLike[str], rules: str | PathLike[str] | None = None
    ) -> "Evaluator":
        """Raises `remit.InputError`, which lists every problem with its position."""
        return cls(
            parse_manifest(read_source(Path(manifest), limits.MANIFEST_BYTES)),
            None if rules is None else parse_pack(read_source(Path(rules), limits.RULE_PACK_BYTES)),
        )

    @classmethod
    def from_text(cls, manifest: str, rules: str | None = None) -> "Evaluator":
        """Like `from_files`, but takes the content of the files."""
        pack = None if rules is None else parse_pack(SourceFile("rules", rules))
        return cls(parse_manifest(SourceFile("manifest", manifest)), pack)

    def decide(
        self,
        tool_name: str,
        tool_args: JsonObject | None = None,
        agent_id: str | None = None,
        context: JsonObject | None = None,
    ) -> Outcome:
        """Never raises: a malformed call is denied. `agent_id` defaults to the manifest's."""
        try:
            tool, refuse_arguments, rules = self._guards[tool_name]
        except (KeyError, TypeError):
            if not isinstance(tool_name, str) or tool_name not in self._tools:
                return MISSING_TOOL
            tool, refuse_arguments, rules = self._guards[tool_name] = self._guard(self._tools[tool_name])
        if tool_args is None:
            tool_args = {}
        if context is None:
            context = {}
        if agent_id is None:
            agent_id = self._agent_id
        if type(tool_args) is not dict or type(context) is not dict or type(agent_id) is not str:
            return _denied("`tool_args` and `context` must be objects, and `agent_id` a string")
        # This comes before the schema, because NaN passes a `maximum`. The usual values need no call.
        for value in tool_args.values():
            if (kind := type(value)) is str or kind is int or kind is bool:
                continue
            if kind is float and value - value == 0.0:
                continue
            if kind is list:
                for item in value:
                    if type(item) is not str:
                        break
                else:
                    continue
            if problem := _invalid_value(tool_args, 1):
                return _denied(f"the call holds {problem}")
            break
        if context and (problem := _invalid_value(context, 1)):
            return _denied(f"the call holds {problem}")
        if refuse_arguments and (refusal := refuse_arguments(tool_args)):
            return refusal
        try:
            decide = rules.try_fast
            return decide(tool_args, tool, agent_id, context)
        except FAST_PATH_ERRORS:  # as `Rules.outcome`, less one call
            return rules.decide(tool_args, tool, agent_id, context)

    def warnings(self) -> list[str]:
        """Missing policies, schemas that cannot be checked, and members that look misspelt."""
        named = {tool["policy_id"] for tool in self._tools.values() if tool.get("policy_id")}
        warnings = []
        if missing := quote_all(sorted(named - self._pack.policies.keys() if self._pack else named)):
            cause = "The rule pack lacks" if self._pack else "There is no rule pack for"
            fix = "Add the policy, or mend the `policy_id`" if self._pack else _ADD_A_PACK
            warnings.append(f"{cause} {missing}, so those calls get `no_match`. {fix}.")
        return warnings + manifest_warnings(self._manifest or {})

    def _guard(self, tool: JsonObject) -> _Guard:
        if (policy_id := tool.get("policy_id")) not in self._policies:
            self._policies[policy_id] = Rules(*rules_and_default(policy_id, self._pack))
        return tool, _argument_check(schema_of(tool)), self._policies[policy_id]


def rules_and_default(policy_id: str | None, pack: RulePack | None) -> tuple[list[Rule], Outcome]:
    """A policy's rules, and the outcome if none holds."""
    if policy_id is None:
        return [], UNGUARDED
    policy = pack.policies.get(policy_id) if pack else None
    if policy is None:
        cause = "is not in the rule pack" if pack else "is unknown without a rule pack"
        return [], Outcome("no_match", None, f"policy {quote(policy_id)} {cause}")
    return policy.rules, Outcome("no_match", None, f"no rule of {quote(policy_id)} holds")


def rule_error(rule_id: str | None, error: str) -> Outcome:
    """The outcome of a rule whose condition gave an error."""
    return Outcome("denied", rule_id, f"rule {quote(rule_id or '')} failed: {error}").with_cause("rule_error")


def _denied(reason: str) -> Outcome:
    return Outcome("denied", None, reason)


def _outcome_of(rule: Rule) -> Outcome:
    default = f"{quote_condition(rule)} holds" if rule.when else "the rule has no condition"
    return Outcome(rule.decision, rule.id, rule.reason or default).with_cause("rule")


def _invalid_value(container: Any, depth: int) -> str | None:
    if depth > limits.NESTING:
        return f"values nested deeper than the limit of {limits.NESTING}"
    for value in container.values() if type(container) is dict else container:
        kind = type(value)
        if kind in _ALWAYS_VALID:
            continue
        if kind is float:
            if value - value:  # zero unless infinite or NaN
                return "a number that is not finite"
        elif kind is not dict and kind is not list:
            return f"a {quote(kind.__name__)}, which is not a JSON value"
        elif problem := _invalid_value(value, depth + 1):
            return problem
    return None


def _argument_check(schema: JsonObject | bool) -> Callable[[JsonObject], Outcome | None] | None:
    if schema is True:
        return None
    try:
        validator, is_affordable = compile_schema(schema), budget_test(schema)
    except SchemaError as error:
        refusal = _denied(f"arguments cannot be checked: the schema {error}")
        return lambda _: refusal

    def refuse(arguments: JsonObject) -> Outcome | None:
        try:
            if is_affordable and not is_affordable(arguments):
                return _denied(_OVER_BUDGET)
            if not validator.is_valid(arguments):
                validator.validate(arguments)
                return _denied("arguments fail the schema")
        except jsonschema_rs.ValidationError as error:
            if is_over_budget(error):
                return _denied(_OVER_BUDGET)
            path = "".join("[]" if isinstance(step, int) else f".{step}" for step in error.instance_path)
            return _denied(f"{quote('args' + path)} fails the schema: {shorten(error.message, 200)}")
        except ValueError:
            return _denied("the arguments are not JSON values")
        return None

    return refuse
