"""Generates the calls that a preview decides on both sides."""

from collections import Counter

from remit.expansion.samples import Sampler
from remit.formats.args_schema import SchemaError, compile_schema, uncheckable
from remit.formats.json_text import canonical
from remit.formats.manifest import schema_of
from remit.text import quote_all
from remit_schemas.manifest import JsonObject
from remit_schemas.preview import Scenario, ScenarioSource


def generate_scenarios(
    base: dict[str, JsonObject], head: dict[str, JsonObject]
) -> tuple[list[Scenario], list[str]]:
    """Gives calls from both sides' schemas, and warnings. The order within the files has no effect."""
    scenarios: list[Scenario] = []
    cut_short, never_valid = [], []
    for name in sorted(base | head):
        schemas = (schema_of(side[name]) for side in (head, base) if name in side)
        distinct = {canonical(schema): schema for schema in schemas if isinstance(schema, dict)}
        samplers = [Sampler(schema) for schema in distinct.values() if not uncheckable(schema)]
        calls = _calls(samplers)
        counts: Counter[str] = Counter()
        for source, arguments in calls:
            counts[source] += 1
            scenarios.append(Scenario(f"{name}/{source}-{counts[source]}", source, name, arguments, None, {}))
        if not all(sampler.complete for sampler in samplers):
            cut_short.append(name)
        elif name in head and _refuses_all(schema_of(head[name]), [call for _, call in calls]):
            never_valid.append(name)
    warnings = []
    if names := quote_all(cut_short):
        warnings.append(f"Only a part of these schemas was sampled, as they are too large: {names}.")
    if never_valid:
        warnings.append(
            f"No generated call fits the schema of {quote_all(never_valid)}, so none reached a rule. "
            "Add valid `examples` to the arguments, or a trace."
        )
    return scenarios, warnings


def _calls(samplers: list[Sampler]) -> list[tuple[ScenarioSource, JsonObject]]:
    examples = [sampler.example_calls() for sampler in samplers]
    found: dict[bytes, tuple[ScenarioSource, JsonObject]] = {
        canonical(call): ("example", call) for calls in examples for call in calls
    }
    for sampler, example_calls in zip(samplers, examples, strict=True):
        for call in sampler.schema_calls():
            # Leaving arguments out of an example adds nothing that its author asked for.
            if not (example_calls and _is_part_of(call, example_calls[0])):
                found.setdefault(canonical(call), ("schema", call))
    return list(found.values())


def _is_part_of(call: JsonObject, other: JsonObject) -> bool:
    return canonical(other | call) == canonical(other)


def _refuses_all(schema: JsonObject | bool, calls: list[JsonObject]) -> bool:
    try:
        return isinstance(schema, dict) and not any(map(compile_schema(schema).is_valid, calls))
    except SchemaError:
        return False  # the evaluator warns of such a schema
