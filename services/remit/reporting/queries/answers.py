"""Choosing the answer to each query that only reads."""

from remit.reporting.bulk import reevaluation_results
from remit.reporting.queries import history, policy_use, receipt_history, run_lists, sql
from remit.reporting.queries.load_view import load_view
from remit.reporting.queries.preview_view import preview_view
from remit.reporting.queries.receipt_view import receipt_view
from remit.reporting.queries.reevaluation_view import reevaluation_view
from remit.reporting.queries.summary import summary
from remit.reporting.storage import call_tables, preview_tables, run_table
from remit.reporting.storage.database import Connection, load_document
from remit_schemas.bulk import PolicyLoss
from remit_schemas.dashboard import RunView, RunViewQuery
from remit_schemas.dashboard_lists import RunList, RunListQuery, Summary, SummaryQuery
from remit_schemas.history import PastCalls, SettingsCalls
from remit_schemas.queries import (
    HistoryQuery,
    PolicyUseQuery,
    ReceiptCallsQuery,
    RunQuery,
    RunsQuery,
    SqlQuery,
    Table,
)
from remit_schemas.receipt import Receipt
from remit_schemas.runs import Page, RunState, RunSummary

ReadQuery = (
    RunQuery
    | RunViewQuery
    | RunsQuery
    | RunListQuery
    | SummaryQuery
    | HistoryQuery
    | ReceiptCallsQuery
    | PolicyUseQuery
    | SqlQuery
)
Answer = (
    RunState
    | RunView
    | Page[RunSummary]
    | RunList
    | Summary
    | PastCalls
    | SettingsCalls
    | list[PolicyLoss]
    | Table
    | None
)


def answer(db: Connection, query: ReadQuery) -> Answer:
    """`db` is a cursor for this query alone. Closing it ends the transaction."""
    if isinstance(query, SqlQuery):
        return sql.select(db, query.sql)
    db.begin()  # so that all the statements of one answer see the same rows
    match query:
        case RunQuery():
            found = run_table.state_of(db, query.run_id)
            return _run_state(db, query, *found) if found else None
        case RunViewQuery():
            found = run_table.state_of(db, query.run_id)
            return _run_view(db, query, *found) if found else None
        case RunsQuery():
            return run_lists.run_summaries(db, query)
        case RunListQuery():
            return run_lists.run_list(db, query)
        case SummaryQuery():
            return summary(db, query)
        case HistoryQuery():
            return history.past_calls(db, query)
        case ReceiptCallsQuery():
            return receipt_history.receipt_calls(db, query)
        case PolicyUseQuery():
            return policy_use.policy_use(db, query)


def _run_state(db: Connection, query: RunQuery, number: int, state: RunState) -> RunState:
    match state.status, state.kind:
        case "running", "reevaluation" | "load":
            state.progress = run_table.progress(db, number)
        case "complete", "preview":
            state.report = preview_tables.load_report(db, number)
            if query.with_recorded_values and state.report.history:
                state.report.scenarios = history.with_recorded_values(db, state.report.scenarios)
        case "complete", "reconciliation":
            state.receipt = load_document(db, "receipts", number, Receipt)
        case "complete", "reevaluation":
            state.reevaluation = reevaluation_results.load_result(db, number)
        case "complete", "load":
            state.load = call_tables.load_summary(db, number)
    return state


def _run_view(db: Connection, query: RunViewQuery, number: int, state: RunState) -> RunView:
    view = RunView(state, labels=None if state.status == "complete" else run_table.labels_of(db, number))
    match state.status, state.kind:
        case "running", _:
            state.progress = run_table.progress(db, number)
        case "complete", "preview":
            view.preview = preview_view(db, number, query.focus)
        case "complete", "reconciliation":
            view.receipt = receipt_view(db, number, query.focus)
        case "complete", "reevaluation":
            view.reevaluation = reevaluation_view(db, number, query.focus)
        case "complete", "load":
            state.load = call_tables.load_summary(db, number)
            view.load = load_view(db, number, query.focus)
    return view
