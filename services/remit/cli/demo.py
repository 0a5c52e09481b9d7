"""`remit demo`."""

import os

from remit import settings
from remit.cli.options import FormatOption, OutputOption
from remit.cli.output import print_result
from remit.console import say
from remit.formats.writing import write_json
from remit.runtime.examples import EXAMPLES, example_job, example_reconciliation, example_settings_job
from remit.runtime.jobs import run_preview, run_reconciliation
from remit.text import pretty_json


def demo(style: FormatOption = "text", output: OutputOption = None) -> None:
    """Run two previews and two reconciliations on bundled examples, and save them to DuckDB. Needs no broker.

    Example: remit demo
    """
    of_settings = run_preview(example_settings_job(), save=True)
    report = run_preview(example_job(), save=True)
    passing = run_reconciliation(example_reconciliation("run.careful.jsonl", "src/cart.py"), save=True)
    overreach = example_reconciliation("run.overreaching.jsonl", ".github/workflows/ci.yml", "src/cart.py")
    failing = run_reconciliation(overreach, save=True)
    results = {"settings": of_settings, "preview": report, "receipts": [passing, failing]}
    if output:
        write_json(output, results)
    if style == "json":
        print(pretty_json(results))
        return
    print("# A pull request shortens a rule in Claude Code's settings, and adds an MCP server\n")
    print_result(of_settings, style)
    print("\n# Another gives a support agent an e-mail tool, and raises its refund limit from 100 to 500\n")
    print_result(report, style)
    print("\n# A coding agent fixes a rounding bug, within its contract\n")
    print_result(passing, style)
    print("\n# Another also takes the tests out of CI, and pushes\n")
    print_result(failing, style)
    print(flush=True)
    say(f"Inputs: {EXAMPLES}")
    say(f"Saved:  {settings.database_path(settings.LOCAL_TENANT)}")
    local = "REMIT_SERVER= " if os.environ.get("REMIT_SERVER") else ""
    say(f'Try:    {local}remit sql "SELECT severity, kind, source, tool FROM findings"')
