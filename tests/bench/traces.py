"""The memory of a preview with as many traces as it takes, in the command and in each process of a server."""

import base64
import json
import os
import random
import threading
from collections import Counter
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from remit_schemas import limits
from tests.bench.bulk import peak_megabytes
from tests.bench.figures import Figure
from tests.bench.limit_inputs import PREVIEW, small_preview
from tests.bench.limits import run_capped
from tests.stack import running_stack
from tests.support import pack, write

MEGABYTES = 600
PACKS = ["--base-rules", "rules.json", "--head-rules", "wider.json"]
COMMAND = [*PREVIEW[:-2], *PACKS, "--trace", "calls.jsonl"]


def ordinary(n):
    """One emoji is enough to make Python take four bytes for each character of a text."""
    arguments = {"amount": n % 2000, "note": f"order {n:012}, returned 📦", "to": f"buyer{n}@shop.example"}
    return {"id": n, "tool_args": arguments, "timestamp": 1_900_000_000 + n}


def equal(_):
    """Every id repeats, and every row misses what it expects."""
    return {"id": "same", "tool_args": {"amount": 500}, "expect": "denied"}


def huge(n):
    content = base64.b64encode(random.Random(n).randbytes(780_000)).decode()
    return {"tool_args": {"amount": n * 7, "file": content}}


def nested(n):
    return {"tool_args": {"amount": n % 2000, "cells": [[[[[[[[[[[], {}, n % 10]]]]]]]]]] * 300}}


SHAPES = (ordinary, equal, huge, nested)
WAYS = {
    "as text": [],
    "as JSON, with a file and SARIF": ["--format", "json", "--output", "out.json", "--sarif", "out.sarif"],
    "as Markdown, saved": ["--format", "markdown", "--save"],
}


def write_inputs(shape, size=limits.TRACE_BYTES):
    """Half of the decisions change."""
    small_preview(rules=pack(("args.amount <= 100", "approved"), (None, "denied")))
    write("wider.json", pack(("args.amount <= 1100", "approved"), (None, "denied")))
    with Path("calls.jsonl").open("wb") as file:
        for n in count():
            row = json.dumps({"tool_name": "pay"} | shape(n), ensure_ascii=False).encode() + b"\n"
            if (size := size - len(row)) < 0:
                return
            file.write(row)


def family(pid):
    yield pid
    for children in Path(f"/proc/{pid}/task").glob("*/children"):
        yield from map(int, children.read_text().split())


@contextmanager
def peaks(stack):
    """The most memory of each worker, or of a process that it starts for a large job."""
    found, pids, done = Counter(), stack.pids(), threading.Event()

    def watch():
        while not done.wait(0.1):
            for name, pid in pids.items():
                with suppress(OSError, IndexError):  # it has just ended
                    found[name] = max(found[name], *map(peak_megabytes, family(pid)))

    (watcher := threading.Thread(target=watch)).start()
    try:
        yield found
    finally:
        done.set()
        watcher.join()


def preview(title, options):
    printed, seconds, memory = run_capped([*COMMAND, *options])
    assert "error:" not in printed[:2000] and "risk" in printed.lower(), printed[:2000]
    yield Figure(title, seconds, "s")
    yield Figure("  memory", memory, "MB", at_most=MEGABYTES)


def on_server(title, home):
    with running_stack(home) as stack, peaks(stack) as found:
        os.environ["REMIT_API_KEY"] = stack.key("bench", "admin")
        yield from preview(f"{title}, on a server", ["--server", stack.url])
    for name, memory in sorted(found.items()):
        yield Figure(f"  memory of {name}", memory, "MB", at_most=MEGABYTES)


def measure(folder):
    os.chdir(folder)
    for shape in SHAPES:
        write_inputs(shape)
        title = f"256 MiB of {shape.__name__} rows"
        os.environ["REMIT_HOME"] = str(folder / f"{shape.__name__}-saved")
        for way, options in WAYS.items():
            yield from preview(f"{title}, {way}", options)
        yield from on_server(title, folder / shape.__name__)
