"""What each message does to its run, within one transaction."""

from datetime import UTC
from typing import TypeGuard

import msgspec

from remit.reporting.bulk import changes, reevaluation_results, reevaluation_tables
from remit.reporting.storage import call_tables, preview_tables, receipt_tables, run_table, span_tables
from remit.reporting.storage.database import Connection, stored_time
from remit.reporting.storage.run_table import RunRow
from remit_schemas import messages
from remit_schemas.runs import ENDED, RunState, RunStatus


def should_apply(row: RunRow, message: messages.ReportingInput) -> bool:
    """False for a message that comes too late for its run, or belongs to another kind of run."""
    if row.kind != message.run.kind and not isinstance(message, messages.RunEnded):
        return False
    if isinstance(message, messages.SpansReceived):
        # A day's load goes on after a purge, but not with what was received before it.
        purged_at = row.ended_at if row.status in ("purged", "complete") else None
        return not purged_at or stored_time(message.run.created_at) >= purged_at
    if isinstance(message, messages.CallsRecorded):
        # A load that was cancelled or purged may restart, but not with the parts of its first attempt.
        sent_before_end = row.ended_at and stored_time(message.run.created_at) <= row.ended_at
        is_late = sent_before_end and row.status != "failed"
        return row.status != "complete" and not is_late
    if row.status == "failed":
        # Replayed dead letters may still complete a failed run, but a re-evaluation must restart.
        if isinstance(message, messages.RunEnded):
            return message.status != "failed"
        return row.kind != "reevaluation" or isinstance(message, messages.ValidReevaluation)
    return row.status not in ENDED


def is_whole_preview(message: messages.ReportingInput) -> TypeGuard[messages.DecisionBatch]:
    """A preview that fits in one message needs no ledger entry and no stored plan."""
    return isinstance(message, messages.DecisionBatch) and bool(message.plan and message.plan.batches == 1)


def apply_whole_previews(db: Connection, batches: list[messages.DecisionBatch]) -> dict[str, RunState]:
    """Returns each run's state, which has the report only if it was made now. The first of repeats counts."""
    firsts = list({batch.run.id: batch for batch in reversed(batches)}.values())[::-1]
    rows = run_table.find_or_start_all(db, [batch.run for batch in firsts])
    due = {rows[b.run.id].number: b for b in firsts if should_apply(rows[b.run.id], b)}
    for batch in due.values():
        run_table.note_repository_id(db, batch.run)
    reports = preview_tables.store_whole_previews(db, due)
    if due:
        run_table.end_all(db, [batch.run.id for batch in due.values()], "complete")
    return {
        run_id: RunState(
            run_id,
            "complete" if row.number in due else row.status,
            row.kind,
            row.created_at.replace(tzinfo=UTC),
            report=reports.get(row.number),
        )
        for run_id, row in rows.items()
    }


def apply(db: Connection, row: RunRow, message: messages.ReportingInput) -> RunStatus:
    number, run = row.number, message.run
    if isinstance(message, messages.RunEnded):
        if message.status != "failed" or row.kind == "reevaluation":
            run_table.discard(db, number)
        at = run.created_at if message.status == "cancelled" else None
        return run_table.end(db, run.id, message.status, message.reason, message.problems, at)
    if isinstance(message, messages.SpansReceived):
        return span_tables.store_spans(db, row, message)
    status = row.status
    if status in ("queued", "cancelled", "purged") or (status, row.kind) == ("failed", "reevaluation"):
        run_table.restart(db, run.id)
        status = "running"
    return run_table.end(db, run.id, "complete") if _store(db, number, message) else status


def _store(db: Connection, number: int, message: messages.ReportingInput) -> bool:
    """Returns whether the run is now complete."""
    match message:
        case messages.ReceiptIssued():
            receipt_tables.store_receipt(db, number, message.receipt)
            receipt_tables.store_details(db, number, message.details)
            receipt_tables.store_calls(db, number, message)
            return True
        case messages.CallsRecorded():
            is_whole = call_tables.store_load_part(db, number, message)
            (run_table.forget_activity if is_whole else run_table.note_activity)(db, number)
            return is_whole
        case messages.PreviewPlan():
            run_table.store_plan(db, number, message.batches, message)
        case messages.DecisionBatch() if run_table.add_to_ledger(db, number, message.index):
            preview_tables.store_batch(db, number, message)
            preview_tables.store_causes(db, number, message)
            if message.plan:
                run_table.store_plan(db, number, message.plan.batches, message.plan)
        case messages.ValidReevaluation():
            reevaluation_tables.start(db, number, message)
        case messages.ChunkDecided():
            changes.store_chunks(db, number, message)
        case messages.PacksProved():
            reevaluation_tables.store_proofs(db, number, message)
    plan = run_table.take_plan_if_complete(db, number)
    if plan and message.run.kind == "preview":
        preview_tables.store_report(db, number, msgspec.json.decode(plan, type=messages.PreviewPlan))
        preview_tables.delete_causes(db, number)
    elif plan:
        reevaluation_results.store_result(db, msgspec.json.decode(plan, type=reevaluation_tables.Plan))
    return plan is not None
