"""Re-evaluating a million stored calls against Remit 0.1, and where the CPU time goes."""

import os
import time
from collections import Counter
from pathlib import Path
from statistics import median
from typing import NamedTuple

import msgspec

from remit_schemas.bulk import ReevaluationJob
from remit_schemas.runs import ENDED
from tests.bench.bulk_inputs import airline, mixed, payments
from tests.bench.figures import Figure
from tests.bench.release import against_release, by_turns, versions
from tests.stack import eventually, running_stack, submit

CALLS, ROUNDS = 10**6, 3
LOAD_ID = "0" * 32
LOOP, WRITER, READERS = "reporting's event loop", "reporting's writer", "reporting's readers"


class Round(NamedTuple):
    seconds: float
    # CPU seconds of each process, and of the parts of reporting.
    processes: Counter
    reporting: dict[str, float]
    megabytes: float
    result: dict


def cpu_seconds(pid, thread=None):
    stat = Path(f"/proc/{pid}/task/{thread}/stat" if thread else f"/proc/{pid}/stat")
    user, system = stat.read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def cpu_by_process(pids):
    """The evaluation workers count as one."""
    found = Counter()
    for name, pid in pids.items():
        found[name.rstrip("-0123456789")] += cpu_seconds(pid)
    return found


def peak_megabytes(pid):
    return int(Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024


def await_quiet(stack):
    """Opening the database, and publishing a load for analysts, are no part of a re-evaluation."""

    def is_quiet():
        before = cpu_seconds(stack.pids()["reporting"])
        time.sleep(1.5)
        return cpu_seconds(stack.pids()["reporting"]) - before < 0.05

    eventually(is_quiet, 600)


def completed(client, run_id):
    while (state := client.get(f"/v1/runs/{run_id}", params={"wait": 30}).json())["status"] not in ENDED:
        pass
    assert state["status"] == "complete", state
    return state


def load(home, version, workload, count):
    """Each version stores the calls with its own code."""
    with running_stack(home, version.env) as stack, stack.client(stack.key("bench", "admin")) as client:
        for part in workload.parts(count):
            client.post(f"/v1/loads/{LOAD_ID}/parts", content=msgspec.json.encode(part)).raise_for_status()
        completed(client, LOAD_ID)


def reevaluate(home, version, workload):
    """From sending the job to a new `remit up`, whose workers have compiled nothing, to having the result."""
    old, new = workload.packs()
    with running_stack(home, version.env) as stack, stack.client(stack.key("bench", "admin")) as client:
        against = client.post("/v1/packs", content=msgspec.json.encode(old)).json()["hash"]
        await_quiet(stack)
        pids = stack.pids()
        before, loop = cpu_by_process(pids), cpu_seconds(pids["reporting"], pids["reporting"])
        start = time.perf_counter()
        sent = submit(client, ReevaluationJob(new, against=against), wait=0, route="/v1/reevaluations")
        state = completed(client, sent.json()["run_id"])
        taken, processes = time.perf_counter() - start, cpu_by_process(pids) - before
        parts = {LOOP: cpu_seconds(pids["reporting"], pids["reporting"]) - loop}
        megabytes = max(map(peak_megabytes, pids.values()))
    # The writer also stores the plan, the proofs and the result.
    lines = [line for line in stack.logs() if line.get("run_id") == state["run_id"]]
    for part, member in ((WRITER, "storing_cpu_seconds"), (READERS, "reading_cpu_seconds")):
        parts[part] = sum(line.get(member, 0) for line in lines)
    return Round(taken, processes, parts, megabytes, state["reevaluation"])


def division(rounds):
    """What only one core at a time can do limits the number of evaluation workers that are of use."""
    processes = {name: median(each.processes[name] for each in rounds) for name in rounds[0].processes}
    parts = {name: median(each.reporting[name] for each in rounds) for name in rounds[0].reporting}
    for name in sorted(processes, key=processes.get, reverse=True):
        yield Figure(f"  CPU of {name}", processes[name], "s")
        if name == "reporting":
            yield from (Figure(f"    {part}", seconds, "s") for part, seconds in parts.items())
    yield Figure("  the most memory of any process", max(r.megabytes for r in rounds), "MB", at_most=600)
    workers = processes["evaluation"] / max(parts[LOOP], parts[WRITER], processes["nats-server"])
    yield Figure("  evaluation against the busiest of loop, writer and broker", workers, "x", at_least=8)


def compare(folder, workload, count):
    homes = {version: folder / f"{workload.name}-{version.name}" for version in versions(folder)}
    for version, home in homes.items():
        load(home, version, workload, count)
    released, current = by_turns(
        folder, lambda version: reevaluate(homes[version], version, workload), ROUNDS
    )
    for member in ("evaluated", "changed", "transitions", "by_agent", "by_repository", "by_tool", "by_rule"):
        assert all(each.result[member] == released[0].result[member] for each in current), member
    assert current[0].result["evaluated"] == count
    name = f"{count:,} calls, {workload.name}, of which {current[0].result['changed'] / count:.0%} change"
    times = [[each.seconds for each in rounds] for rounds in (released, current)]
    yield from against_release(name, *times, at_most=0.5)
    yield from division(current)


def measure(folder, count=CALLS):
    for workload in filter(None, (payments(), mixed(), airline())):
        yield from compare(folder, workload, count)
    # The worst case for the writer. It has the calls of the payments, which are stored already.
    _, work_tree = versions(folder)
    most = reevaluate(folder / f"payments-{work_tree.name}", work_tree, payments(new_limit=9100))
    yield Figure(
        f"{count:,} calls, payments, of which {most.result['changed'] / count:.0%} change", most.seconds, "s"
    )
    yield from division([most])
