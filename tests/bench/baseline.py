"""A fixed piece of work that uses nothing of Remit. A time is judged as a multiple of it, on any machine."""

import subprocess
import sys
from statistics import median

from tests.bench.figures import Figure, seconds

_WORK = """
import json, re, subprocess
rows = [{"id": n, "name": f"tool{n % 50}", "words": str(n * n).split("1")} for n in range(20_000)]
text = json.dumps(rows)
sorted(json.loads(text), key=lambda row: (row["name"], -row["id"]))
sum(len(word) for word in re.findall(r"[a-z]+[0-9]*", text))
"""


def baseline_seconds():
    command = [sys.executable, "-I", "-c", _WORK]
    return median(seconds(lambda: subprocess.run(command, check=True)) for _ in range(5))


def against_baseline(name, taken, *, at_most):
    """Call it directly after measuring the seconds, as a shared machine's speed drifts."""
    yield Figure(name, taken * 1000, "ms")
    yield Figure("  against the baseline", taken / baseline_seconds(), "x", at_most=at_most)
