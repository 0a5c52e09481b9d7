"""A contract and evidence become a receipt."""

from collections.abc import Callable
from typing import TypeVar

from msgspec import UNSET

from remit.classifier import parse_project_rules
from remit.contracts.grants import Authority
from remit.contracts.reading import parse_contract
from remit.contracts.targets import Surroundings
from remit.errors import InputError
from remit.formats.agent_calls import agent_calls
from remit.reconciliation import action_checks, input_checks, path_checks, refusal_checks
from remit.reconciliation.binding import check_binding
from remit.reconciliation.budget_checks import check_budgets
from remit.reconciliation.details import details_of
from remit.reconciliation.left_out import check_left_out, without_stretches
from remit.reconciliation.observed import ObservedRun
from remit.reconciliation.permission_files import check_permission_files
from remit.reconciliation.result_checks import check_results, check_unlogged
from remit.reconciliation.sealing import Signer, seal, sha256
from remit_schemas.messages import ReceiptIssued, ValidReconciliation
from remit_schemas.preview import SourceFile
from remit_schemas.problems import Problem
from remit_schemas.receipt import Check, FileIdentity, Inputs, Labels, Receipt, TranscriptIdentity, Verdict
from remit_schemas.reconciliation import ReconciliationJob

Parsed = TypeVar("Parsed")

_WORST_FIRST: tuple[Verdict, ...] = ("FAIL", "INCONCLUSIVE", "PASS")


def reconcile(
    message: ValidReconciliation, signer: Signer | None = None, *, is_stored: bool = True
) -> ReceiptIssued:
    job, now = message.job, message.job.at or message.run.created_at
    problems: list[Problem] = []

    def parsed(parse: Callable[[SourceFile], Parsed], source: SourceFile | None, name: str) -> Parsed | None:
        try:
            # Problems name the file by its role, as its path differs from machine to machine.
            return parse(SourceFile(name, source.text)) if source else None
        except InputError as error:
            problems.extend(error.problems)
            return None

    contract = parsed(parse_contract, job.terms.contract, "contract")
    rules = parsed(parse_project_rules, job.terms.effects, ".remit/effects.yaml")
    touched = {changed.path for changed in job.change.paths}.union(
        job.change.restored_paths, job.workspace.dirty_paths
    )
    is_version_2 = contract is not None and contract.schema_version > 1
    whole = ObservedRun.classify(
        refusal_checks.with_doubtful_refusals_failed(job.transcript) if is_version_2 else job.transcript,
        job.places,
        rules,
        touched,
        find_worktrees=not job.places_are_given,
        project_files=job.project_files,
    )
    deleted = tuple(changed.path for changed in job.change.paths if changed.change == "deleted")
    others = tuple(job.change.other_default_branches)
    authority = Authority(
        contract, Surroundings(job.change.default_branch, whole.agent_paths, deleted, others)
    )
    run = without_stretches(whole, job.left_out)
    actions = refusal_checks.as_the_contract_sees(run.actions(authority), contract)
    done = [action for action in actions if not action.prevented_by] if is_version_2 else actions
    usage, declarations = run.usage(), run.declarations(actions)
    paths = path_checks.judge_paths(job.change, contract)

    checks: list[Check] = [*input_checks.check_contract_files(job.terms, problems)]
    if contract:
        checks += [*input_checks.check_expiry(contract, now), *input_checks.check_patterns(contract)]
    checks += input_checks.check_range(job.change)
    if not job.change.fault:
        checks += input_checks.check_workspace(job.workspace, run.writes)
        checks += [path_checks.check_paths(paths)] if contract else []
        if actions:
            checks += [*check_binding(run, job.change), *path_checks.check_writes(run, job.change, contract)]
    checks += [*action_checks.check_coverage(run, actions), *check_unlogged(actions, run.transcript.calls)]
    if actions:
        checks.append(action_checks.check_unknown(done, can_be_declared=bool(declarations)))
    if actions and contract:
        checks += [
            action_checks.check_grants(done, contract),
            check_results(actions, run.transcript.calls, job.change.commits, contract),
        ]
    if actions and contract and is_version_2:
        checks += [action_checks.check_targets(done, contract), check_permission_files(run, contract)]
        checks += refusal_checks.check_refusals(run, actions, contract)
    if job.left_out:
        checks.append(check_left_out(job.left_out, whole.actions(authority)))
    if contract:
        checks += check_budgets(run, actions, usage, contract)

    statuses = {check.status for check in checks}
    receipt = Receipt(
        verdict=next(verdict for verdict in _WORST_FIRST if verdict in statuses),
        inputs=_inputs(job),
        contract=contract,
        checks=[check for status in _WORST_FIRST for check in checks if check.status == status],
        advisories=[check for check in checks if check.status == "ADVISORY"],
        declarations=declarations,
        usage=usage,
        places=run.agent_paths,
        changed_paths=paths,
        actions=actions,
        left_out=job.left_out or UNSET,
        run_id=message.run.id,
        issued_at=message.run.created_at,
        judged_at=now,
        labels=Labels(
            job.repository,
            job.terms.contract.name if job.terms.contract else None,
            [file.name for file in job.transcript.files],
            job.agent_id,
        ),
    )
    history = list(agent_calls(job.transcript)) if job.agent_id else []
    details = details_of(run, receipt) if is_stored else None
    return ReceiptIssued(message.run, seal(receipt, signer), history, details)


def _inputs(job: ReconciliationJob) -> Inputs:
    contract, effects = (
        FileIdentity(sha256(source.text.encode()), job.terms.commit) if source else None
        for source in (job.terms.contract, job.terms.effects)
    )
    transcripts = [TranscriptIdentity(file.sha256, file.format) for file in job.transcript.files]
    return Inputs(contract, effects, job.change.base, job.change.head, job.change.head_tree, transcripts)
