"""Each limit on input, just under and just over, through the real command under a memory cap."""

import os
import resource
import subprocess
import tempfile
import time
from pathlib import Path

import msgspec

from remit.text import size_text
from remit_schemas import limits
from tests.agent_runs import Task
from tests.bench import limit_inputs as inputs
from tests.bench.baseline import against_baseline
from tests.bench.figures import Figure
from tests.stack import running_stack, submit
from tests.support import REMIT, job, remit, tool

MEMORY_CAP = 4 * limits.GIB
BASELINES_PER_REFUSAL = 75

# A limit, the function that writes an input of a given size, and what the command prints on accepting it.
TRIALS = [
    ("MANIFEST_BYTES", inputs.manifest_bytes, "Risk:"),
    ("MANIFEST_BYTES", inputs.tool_list_bytes, '"version"'),
    ("RULE_PACK_BYTES", inputs.rule_pack_bytes, "Risk:"),
    ("TOOLS", inputs.tools, "Risk:"),
    ("RULES", inputs.rules, "Risk:"),
    ("NESTING", inputs.nesting, "Risk:"),
    ("YAML_VALUES", inputs.yaml_values, "Risk:"),
    ("TRACE_BYTES", inputs.trace_bytes, "Risk:"),
    ("TRACE_ROW_BYTES", inputs.trace_row_bytes, "Risk:"),
    ("NESTED_LOOP_STEPS", inputs.nested_loop_steps, "approved"),
    ("CONTRACT_BYTES", inputs.contract_bytes, "PASS"),
    ("CONTRACT_PATTERNS", inputs.contract_patterns, "PASS"),
    ("PATTERN_CHARACTERS", inputs.pattern_characters, "PASS"),
    ("EFFECTS_BYTES", inputs.effects_bytes, "test_execute"),
    ("TRANSCRIPT_BYTES", inputs.transcript_bytes, "PASS"),
    ("TRANSCRIPT_DOCUMENT_BYTES", inputs.transcript_document_bytes, "PASS"),
    ("TRANSCRIPT_DOCUMENT_BYTES", inputs.transcript_line_bytes, "PASS"),
    ("COMMAND_CHARACTERS", inputs.command_characters, "PASS"),
    ("COMMAND_NESTING", inputs.command_nesting, "PASS"),
    ("COMMAND_STEPS", inputs.command_steps, "PASS"),
    ("KEY_FILE_BYTES", inputs.key_file_bytes, "PASS"),
    ("RECORDS_TO_RECOGNISE", inputs.records_to_recognise, "PASS"),
    ("RECEIPT_BYTES", inputs.receipt_bytes, "does not match its hash"),
]


def run_capped(arguments):
    """The start of what it printed, its seconds, and its most memory in MB."""
    Path("stdin").touch()
    command = ["prlimit", f"--data={MEMORY_CAP}", *REMIT, *arguments]
    with Path("stdin").open("rb") as stdin, tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdin=stdin, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
        output.seek(0)
        printed = " ".join(output.read(20_000).decode(errors="replace").split())
    assert process.returncode in (0, 1, 2) and "Traceback" not in printed, printed
    return printed, seconds, usage.ru_maxrss / 1024


def refusal_of(name):
    limit = getattr(limits, name)
    return f"limit of {size_text(limit) if name.endswith('_BYTES') else format(limit, ',')}"


def try_limit(name, build, accepted):
    title = build.__name__.replace("_", " ")
    printed, seconds, memory = run_capped(build(getattr(limits, name)))
    assert accepted in printed and refusal_of(name) not in printed, f"{title}: {printed[:2000]}"
    yield Figure(f"{title}, at the limit", seconds, "s")
    yield Figure("  memory", memory, "MB")
    printed, seconds, _ = run_capped(build(getattr(limits, name) + 1))
    assert refusal_of(name) in printed and not printed.startswith("PASS"), f"{title}: {printed[:2000]}"
    yield from against_baseline("  one more, refused", seconds, at_most=BASELINES_PER_REFUSAL)


def padded_job(size):
    body = msgspec.json.encode(job([tool()], [tool()]))
    yield body
    for start in range(len(body), size, limits.MIB):
        yield b" " * min(limits.MIB, size - start)


def try_server(folder):
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, resource.RLIM_INFINITY))
    with running_stack(folder / "limits") as stack, stack.client(stack.key("t", "admin")) as client:
        small = job([tool()], [tool()])
        requests = {
            "JOB_BYTES": lambda n: client.post("/v1/previews?wait=60", content=padded_job(n)),
            "SUBMISSION_KEY_CHARACTERS": lambda n: submit(client, small, key="k" * n),
            "LONG_POLL_SECONDS": lambda n: submit(client, small, wait=n),
            "PAGE_ITEMS": lambda n: client.get("/v1/runs", params={"limit": n}),
        }
        for name, request in requests.items():
            start = time.perf_counter()
            accepted = request(getattr(limits, name))
            assert accepted.status_code == 200, f"{name}: {accepted.text[:500]}"
            yield Figure(f"{name.lower().replace('_', ' ')}, at the limit", time.perf_counter() - start, "s")
            start = time.perf_counter()
            refused = request(getattr(limits, name) + 1)
            assert refused.status_code in (400, 413), f"{name}: {refused.text[:500]}"
            taken = time.perf_counter() - start
            yield from against_baseline("  one more, refused", taken, at_most=BASELINES_PER_REFUSAL)
        for rows, status in ((limits.QUERY_ROWS, 0), (limits.QUERY_ROWS + 1, 2)):
            remit(
                "sql",
                f"FROM range({rows})",
                "--format",
                "csv",
                "--tenant",
                "t",
                env=stack.env,
                status=status,
                child=True,
            )


def measure(folder):
    for trial in TRIALS:
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            os.chdir(scratch)
            Task()
            yield from try_limit(*trial)
            os.chdir(folder)
    yield from try_server(folder)
