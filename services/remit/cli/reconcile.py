"""`remit reconcile`, and the same under Agent Vigil's name: `remit authority`."""

import os
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from remit import exit_status
from remit.cli.options import (
    AgentRootOption,
    OutputOption,
    SaveOption,
    ServerOption,
    TenantOption,
    option,
    parse_time,
)
from remit.cli.output import print_result
from remit.console import say
from remit.errors import usage_error
from remit.evidence.collection import EvidenceOptions
from remit.formats.writing import write_json, write_text
from remit.reconciliation.sealing import Signer
from remit.reconciliation.vigil import reproduction_command, vigil_receipt
from remit.render.receipt import receipt_markdown
from remit.render.sarif import receipt_sarif
from remit.runtime.jobs import run_reconciliation, with_shortcuts
from remit.text import pretty_json
from remit_schemas.reconciliation import ReconciliationJob

ReceiptFormat = Literal["text", "json", "markdown", "sarif"]


def reconcile(
    context: typer.Context,
    transcripts: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[TRANSCRIPT]...", help="The files of one run. Default: this change's runs."),
    ] = None,
    contract: Annotated[Path | None, option("FILE", "Default: .remit/contract.json.")] = None,
    contract_ref: Annotated[str | None, option("REV", "Read the contract from this trusted commit.")] = None,
    repo: Annotated[Path, option("DIR", "The repository.")] = Path(),
    base: Annotated[
        str | None,
        option(
            "REV",
            "Judge from where head left this. Default: the branch in --contract-ref, or the default branch.",
            envvar="GITHUB_BASE_SHA",
        ),
    ] = None,
    head: Annotated[str, option("REV", "After the task.", envvar="GITHUB_HEAD_SHA")] = "HEAD",
    this_change: Annotated[
        bool, typer.Option("--this-change", help="Leave out the calls that made the run's other changes.")
    ] = False,
    agent_root: AgentRootOption = None,
    agent_id: Annotated[
        str | None, option("ID", "Add its MCP and function calls to this agent's, for previews to replay.")
    ] = None,
    at: Annotated[
        str | None, option("TIME", "Judge expiry at this time, to reproduce an old receipt.")
    ] = None,
    signing_key: Annotated[Path | None, option("FILE", "Sign with this key from `remit keygen`.")] = None,
    style: Annotated[ReceiptFormat, typer.Option("--format", help="How to print the receipt.")] = "text",
    as_json: Annotated[bool, typer.Option("--json", help="As --format json.")] = False,
    output: OutputOption = None,
    sarif: Annotated[Path | None, option("FILE", "Also write SARIF 2.1.0 here.")] = None,
    github_summary: Annotated[
        bool, typer.Option("--github-summary", help="Add Markdown to $GITHUB_STEP_SUMMARY.")
    ] = False,
    save: SaveOption = False,
    tenant: TenantOption = None,
    server: ServerOption = None,
) -> None:
    """Judge an agent's transcript and Git change by a contract.

    With no transcript, it judges the runs that made this branch's change, by the default branch's contract.

    Exits 0 for PASS, 1 for FAIL and 2 for INCONCLUSIVE.

    Example: remit reconcile run.jsonl --contract-ref main --base main --output receipt.json
    """
    as_vigil = context.info_name == "authority"
    transcripts = transcripts or []
    if as_vigil and not transcripts:
        raise usage_error("name a transcript; only `remit reconcile` finds the runs by itself")
    if as_vigil and transcripts == [Path("init")]:
        from remit.contracts.starters.contract import starter_contract  # noqa: PLC0415  # start-up time

        starter = pretty_json(starter_contract(datetime.now(UTC)))
        return write_text(output, starter, "x") if output else print(starter)
    if signing_key and server and not as_vigil:
        raise usage_error("a server signs with its own key; leave out `--signing-key`, or `--server`")
    if agent_id and not (server or save):
        say("warning: `--agent-id` records calls only with `--server` or `--save`")
    signer = _read_signer(signing_key) if signing_key else None
    summary = _summary_path() if github_summary else None
    options = EvidenceOptions(
        transcripts=transcripts,
        contract=contract,
        contract_ref=contract_ref,
        repo=repo,
        base="HEAD~1" if base is None and as_vigil else base,
        head=head,
        from_merge_base=not as_vigil,
        this_change=this_change,
        agent_roots=agent_root or [],
        at=parse_time(at, "--at") if at else None,
        folders=[repo, Path()] if as_vigil else [Path(), repo],
        other_own_files=list(filter(None, [output, sarif, signing_key, summary])),
    )
    with with_shortcuts():
        job = options.job() if transcripts else _job_of_found_runs(options)
        job.agent_id = agent_id or None
        receipt = run_reconciliation(job, signer, server=server, save=save, tenant=tenant)
    document: Any = receipt
    if as_vigil:
        document = vigil_receipt(receipt, reproduction_command(receipt, len(transcripts)), signer)
        # Text and Markdown name the hash of the file that is written.
        receipt.receipt_hash = document["receiptHash"]
    if output:
        write_json(output, document)
    if sarif:
        write_json(sarif, receipt_sarif(receipt))
    if summary:
        write_text(summary, receipt_markdown(receipt), "a")
    if as_json or style == "json":
        print(pretty_json(document))
    elif style == "sarif":
        print(pretty_json(receipt_sarif(receipt)))
    else:
        print_result(receipt, style)
    raise typer.Exit(exit_status.OF_VERDICT[receipt.verdict])


def _job_of_found_runs(options: EvidenceOptions) -> ReconciliationJob:
    from remit.cli.found_runs import job_of_found_runs  # noqa: PLC0415  # start-up time

    return job_of_found_runs(options)


def _read_signer(path: Path) -> Signer:
    from remit.reconciliation.keys import read_signer  # noqa: PLC0415  # start-up time

    return read_signer(path)


def _summary_path() -> Path:
    if path := os.environ.get("GITHUB_STEP_SUMMARY"):
        return Path(path)
    raise usage_error("`--github-summary` needs GITHUB_STEP_SUMMARY, which GitHub Actions sets")
