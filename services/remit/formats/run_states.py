"""Reading the state of a run, whose report may have more scenarios than fit in memory."""

from remit.formats import spools
from remit.formats.scratch import Body
from remit_schemas.preview import DecidedScenario
from remit_schemas.runs import RunState


def decode_state(body: Body) -> RunState:
    """Raises `msgspec.DecodeError`."""
    state, scenarios = spools.decode(body, RunState, "scenarios", DecidedScenario)
    if state.report and scenarios:
        state.report.scenarios = scenarios
    return state
