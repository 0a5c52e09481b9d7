"""`make bench`, or `make bench ARGS="soundness"` for one part. docs/figures.md gives the method."""

import compileall
import gc
import os
import subprocess
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from remit.cli.main import GC_THRESHOLDS
from tests.support import ROOT

PARTS = (
    *("evaluator", "previews", "settings", "prover", "reconciliation", "hook"),
    *("bulk", "bulk-large", "tenants", "loads", "logs", "traces", "analytics", "dashboard", "commands"),
)

# An installed Remit is compiled. So is this one, even where Python is told to write no bytecode.
for package in ("services", "schemas"):
    compileall.compile_dir(ROOT / package, quiet=1)

parts = sys.argv[1:] or PARTS
if len(parts) > 1:
    # A process for each, as the peak memory of a child starts from its parent's.
    sys.exit(max(abs(subprocess.call([sys.executable, "-m", "tests.bench", part])) for part in parts))

gc.set_threshold(*GC_THRESHOLDS)  # as in every process of Remit
missed = 0
with tempfile.TemporaryDirectory() as folder:
    os.environ["REMIT_HOME"] = str(Path(folder, "home"))
    print(f"\n{parts[0]}")
    for figure in import_module(f"tests.bench.{parts[0].replace('-', '_')}").measure(Path(folder)):
        print(f"  {figure}", flush=True)
        missed += not figure.is_met
sys.exit(f"  {missed} missed" if missed else 0)
