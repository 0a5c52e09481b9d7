"""Inputs of an exact size, made of ordinary content. Each function writes one and gives its command."""

import json
from itertools import chain, count
from pathlib import Path

from remit.reconciliation.keys import generate_key_pair
from remit.runtime.examples import example
from remit_schemas import limits
from tests.agent_runs import CONTRACT, bash, edit, transcript_lines
from tests.support import APPROVE_ALL, manifest, pack, tool, write

RECONCILE = ["reconcile", "run.jsonl", "--repo", "repo", "--base", "HEAD~1", "--output", "receipt.json"]
PREVIEW = ["preview", "--base", "base.json", "--head", "head.json", "--rules", "rules.json"]
AMOUNT = {"amount": {"type": "integer", "maximum": 100}}
TOOL_OUTPUT = 'a line of output, with "quotes"\n' * 250


def filled(path, size, head, items, tail, separator=","):
    """Writes as many items as fit, then blanks. Streamed, as a child's peak memory starts from ours."""
    with Path(path).open("w") as file:
        room = size - file.write(head) - len(tail)
        for number, item in enumerate(items):
            text = separator + item if number else item
            if len(text) > room:
                break
            room -= file.write(text)
        file.write(" " * room + tail)


def small_preview(head=None, rules=APPROVE_ALL, calls=({},)):
    write("base.json", manifest(tool()))
    write("head.json", head or manifest(tool()))
    write("rules.json", json.dumps(rules))
    write("calls.jsonl", "\n".join(json.dumps({"tool_name": "pay", "tool_args": call}) for call in calls))
    return [*PREVIEW, "--trace", "calls.jsonl"]


def small_run(*commands, **members):
    write("run.jsonl", "".join(transcript_lines([edit(), *map(bash, commands)])))
    write("contract.json", CONTRACT | members)
    return [*RECONCILE, "--contract", "contract.json"]


def _described_tools(size, describe):
    return (json.dumps(describe(f"t{n}", "a" * (size // limits.TOOLS - 100))) for n in range(limits.TOOLS))


def manifest_bytes(size):
    command = small_preview()
    tools = _described_tools(size, lambda name, text: tool(name, "p", AMOUNT, description=text))
    filled("head.json", size, '{"version": "0", "tools": [', tools, "]}")
    return command


def tool_list_bytes(size):
    schema = {"type": "object", "properties": AMOUNT}
    tools = _described_tools(
        size, lambda name, text: {"name": name, "description": text, "inputSchema": schema}
    )
    filled("tools.json", size, '{"tools": [', tools, "]}")
    return ["import", "tools.json", "--policy", "p"]


def tools(number):
    return small_preview(manifest(*(tool(f"t{n}", "p", AMOUNT) for n in range(number))))


def rule_pack_bytes(size):
    command, words = small_preview(), "a" * (size // limits.RULES - 60)
    rule = {"decision": "approved", "reason": words}
    rules = (json.dumps({"id": f"r{n}", "when": f"args.amount == {n}"} | rule) for n in range(limits.RULES))
    filled("rules.json", size, '{"version": 1, "policies": {"p": {"rules": [', rules, "]}}}")
    return command


def rules(number):
    return small_preview(rules=pack(*((f"args.amount == {n}", "approved") for n in range(number))))


def yaml_values(number):
    # The pack has 5 values, a bare policy 4, and a policy with one rule 9.
    with_rule = next(n for n in range(4) if (number - 5 - 9 * n) % 4 == 0)
    policies = {f"p{n}": {"rules": []} for n in range((number - 5 - 9 * with_rule) // 4)}
    policies |= {f"q{n}": APPROVE_ALL["policies"]["p"] for n in range(with_rule)}
    return small_preview(rules={"version": 1, "policies": policies})


def nesting(levels):
    schema = {"type": "integer"}
    for _ in range(levels - 4):  # the manifest, its tools, the tool and the innermost schema
        schema = {"not": schema}
    return small_preview(manifest(tool(args_schema=schema)))


def trace_bytes(size):
    command, row = small_preview(), json.loads(example("trace.jsonl").text.splitlines()[0])
    rows = (json.dumps(row | {"id": n, "tool_name": "pay", "tool_args": {"amount": n}}) for n in count())
    filled("calls.jsonl", size, "", rows, "\n", "\n")
    return command


def trace_row_bytes(size):
    command = small_preview()
    filled("calls.jsonl", size, '{"tool_name": "pay", "tool_args": {"a": [', map(str, count()), "]}}")
    return command


def nested_loop_steps(steps):
    """The inner loops go through 1,000 items 1,000 times, and then through what remains."""
    rule = "args.a.all(x, args.a.all(y, true) && (x > 0 || args.b.all(y, true)))"
    call = {"a": list(range(1000)), "b": [0] * (steps - 1000**2)}
    small_preview(rules=pack((rule, "approved")), calls=[call])
    Path("calls.jsonl").replace("stdin")
    return ["decide", "--manifest", "head.json", "--rules", "rules.json"]


def contract_bytes(size):
    command, others = small_run(), json.dumps(CONTRACT | {"deniedChangePaths": []})
    filled("contract.json", size, "", [others], "")
    return command


def contract_patterns(number):
    patterns = [f"**/{n}/" + "a*" * (limits.PATTERN_CHARACTERS // 2 - 4) for n in range(number)]
    return small_run(allowedChangePaths=["src/**", *patterns[1:]], deniedChangePaths=patterns)


def pattern_characters(length):
    return small_run(deniedChangePaths=["a" * length])


def effects_bytes(size):
    lines = (f"shopctl task{n}: test_execute" for n in count())
    filled("effects.yaml", size, "", lines, "\n", "\n")
    return ["classify", "shopctl task1", "--effects", "effects.yaml"]


def _long_run():
    commands = (bash(f"pytest -q tests/test_{n}.py", result=TOOL_OUTPUT) for n in count())
    lines = transcript_lines(chain([edit()], commands))
    # A call stays with its result.
    return zip(lines, lines, strict=True)


def transcript_bytes(size):
    command = small_run()
    filled("run.jsonl", size, "", map("".join, _long_run()), "\n", "")
    return command


def transcript_document_bytes(size):
    command = small_run()
    filled("run.jsonl", size, "[\n", map(",".join, _long_run()), "]")
    return command


def transcript_line_bytes(size):
    command = small_run("ls")
    *first, last = Path("run.jsonl").read_text().splitlines(keepends=True)
    head, _, tail = last.partition('"ok"')
    text = (json.dumps(TOOL_OUTPUT)[1:-1] for _ in count())
    filled("run.jsonl", len("".join(first)) + size + 1, "".join([*first, head, '"']), text, '"' + tail, "")
    return command


def command_characters(length):
    head, tail = "cat > src/a.py <<END\n", "\nEND"
    return small_run(head + ("name = '$USER'\n" * length)[: length - len(head + tail)] + tail)


def command_nesting(levels):
    return small_run("nice " * (levels - 2) + "ls")  # the script and `ls` are a level each


def command_steps(steps):
    # A script costs a step, and one more for each 64 characters.
    commands = next(n for n in range(steps, 0, -1) if 1 + n + 3 * n // 64 <= steps)
    return small_run("ls\n" * commands)


def receipt_bytes(size):
    """Its hash is not that of its content, which is found only once all of it has been hashed."""
    action = {"tool": "Bash", "status": "succeeded", "agent": 0, "summary": "pytest -q", "violations": []}
    action |= {
        "classes": ["test_execute"],
        "effects": [{"action_class": "test_execute", "cause": "pytest -q"}],
    }
    actions = (json.dumps({"index": n} | action, indent=6) for n in count())
    filled("large.json", size, '{"receipt_hash": "", "actions": [', actions, "]}")
    return ["verify", "large.json"]


def key_file_bytes(size):
    filled("remit.key", size, generate_key_pair()[0], (), "\n")
    return [*small_run(), "--signing-key", "remit.key"]


def records_to_recognise(number):
    command = small_run()
    write("run.jsonl", '{"type": "note"}\n' * (number - 1) + Path("run.jsonl").read_text())
    return command
