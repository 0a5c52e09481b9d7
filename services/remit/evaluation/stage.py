"""Decides the scenarios of a preview at base and at head."""

from msgspec.structs import replace

from remit.rules.evaluator import Evaluator, rule_error
from remit_schemas.messages import DecisionBatch, ScenarioBatch
from remit_schemas.preview import DecidedScenario
from remit_schemas.rules import Outcome


def evaluate(batch: ScenarioBatch) -> DecisionBatch:
    base, head = (Evaluator(side.manifest, side.pack) for side in (batch.base, batch.head))
    decided = []
    for scenario in batch.scenarios:
        call = (scenario.tool_name, scenario.tool_args, scenario.agent_id, scenario.context)
        made = DecidedScenario(scenario.id, scenario.source, *call, base.decide(*call), head.decide(*call))
        made.called_at, made.session_id = scenario.called_at, scenario.session_id
        decided.append(_without_values(made) if scenario.source == "history" else made)
    causes = {
        position: (scenario.before.cause, scenario.after.cause)
        for position, scenario in enumerate(decided, batch.first_position)
        if scenario.before.decision != scenario.after.decision
    }
    return DecisionBatch(batch.run, batch.index, batch.first_position, decided, batch.plan, causes)


def _without_values(scenario: DecidedScenario) -> DecidedScenario:
    """A report goes to whoever sent the job, who may not see the values of recorded calls."""
    before, after = _without_quoted_value(scenario.before), _without_quoted_value(scenario.after)
    return replace(scenario, tool_args={}, context={}, before=before, after=after)


def _without_quoted_value(outcome: Outcome) -> Outcome:
    """The reason for an error can quote a part of the call."""
    if outcome.cause == "rule_error":
        return rule_error(outcome.rule, "on a recorded value")
    if outcome.cause == "invalid_call":
        return replace(outcome, reason="the arguments do not fit the schema")
    return outcome
