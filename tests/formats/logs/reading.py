"""Reading a log that a test has made, or one of those that the real libraries wrote."""

import io
import json
from collections import namedtuple
from contextlib import closing

from remit.formats.logs.reading import Log
from remit.formats.logs.repeats import scratch_database
from tests.support import ROOT

SAMPLES = ROOT / "tests/libraries/logs/samples"
Call = namedtuple("Call", "row sighting")


def read(content):
    """The log and its calls. A list is written as JSON Lines."""
    text = "".join(json.dumps(record) + "\n" for record in content) if isinstance(content, list) else content
    data = text.encode() if isinstance(text, str) else text
    with closing(scratch_database(on_disk=False)) as db:
        log = Log("log", db)
        batches = log.batches(io.BufferedReader(io.BytesIO(data)))
        return log, [call for batch in batches for call in map(Call, *batch)]


def arguments(content):
    return [call.row.tool_args for call in read(content)[1]]


def answer(*calls):
    """An OpenAI message with calls of `pay`, each given as its id and amount."""
    made = [{"id": key, "function": {"name": "pay", "arguments": json.dumps({"n": n})}} for key, n in calls]
    return {"role": "assistant", "content": None, "tool_calls": made}


def span(number, attributes, trace="t", **members):
    pairs = [{"key": key, "value": {"stringValue": value}} for key, value in attributes.items() if value]
    return {"traceId": trace, "spanId": f"s{number}", "attributes": pairs} | members


def tool_span(number, given, call_id=None, **members):
    names = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "pay"}
    return span(
        number, names | {"gen_ai.tool.call.id": call_id, "gen_ai.tool.call.arguments": given}, **members
    )


def request(*spans):
    return {"resourceSpans": [{"scopeSpans": [{"scope": {"name": "app"}, "spans": list(spans)}]}]}
