"""The dashboard's view of a preview."""

from collections import Counter
from typing import get_args

from msgspec.structs import replace

from remit.formats.json_text import canonical
from remit.formats.manifest import tools_by_name
from remit.formats.tool_natures import nature_of
from remit.render.entries import entries_of
from remit.reporting.queries.comparisons import WORST_FIRST, proofs_page
from remit.reporting.queries.history import with_recorded_values
from remit.reporting.queries.paging import Where, ids_page, name_test
from remit.reporting.storage.database import Connection, among, json_cell
from remit.reporting.storage.preview_tables import load_without_scenarios, read_scenarios
from remit_schemas import limits
from remit_schemas.dashboard import Focus, NameFilter, PreviewView, ToolPair, ToolStanding, slice_of
from remit_schemas.dashboard_lists import Slice
from remit_schemas.entries import Entry
from remit_schemas.manifest import JsonObject
from remit_schemas.preview import Finding, Manifests, PreviewReport, Severity

_SEVERITIES: tuple[Severity, ...] = ("high", "medium", "low")


def preview_view(db: Connection, run_number: int, focus: Focus) -> PreviewView:
    report = load_without_scenarios(db, run_number)
    all_pairs = _pairs(report)
    named = NameFilter.of(focus.tool, [pair.name for pair in all_pairs])
    candidates = [pair for pair in all_pairs if named.matches(pair.name)]
    pairs = [pair for pair in candidates if _fits(pair, focus)]
    # Without these filters, a call or a finding may also be of a tool that neither manifest has.
    is_by_kind = focus.standing or focus.destructive or focus.unguarded or focus.unhinted
    names = {pair.name for pair in pairs} if is_by_kind else None

    def is_chosen(tool: str | None) -> bool:
        return named.matches(tool) if names is None else tool in names

    of_tools = [finding for finding in report.findings if is_chosen(finding.tool)]
    findings = [finding for finding in of_tools if focus.severity in (None, finding.severity)]
    entries, parts = _entries(replace(report, findings=findings), focus)
    changes = [c for c in report.history.changes if is_chosen(c.tool)] if report.history else []
    without_tools = Manifests(
        report.manifests.base and report.manifests.base | {"tools": []}, report.manifests.head | {"tools": []}
    )
    calls = [
        ("run_number = ?", run_number),
        name_test("tool_name", named),
        ("tool_name IN (SELECT unnest(?::JSON::VARCHAR[]))", None if names is None else json_cell(names)),
        ("before_decision = ?", focus.before),
        ("after_decision = ?", focus.after),
    ]
    sources, changed = _call_counts(db, Where(*calls), focus)
    where = Where(*calls, ("source = ?", focus.source), ("changed = ?", focus.changed or None))
    # The page is picked from the decisions alone, so that arguments are read for that page only.
    order = f"NOT changed, {WORST_FIRST}, position"
    page = ids_page(db, "position", "stored_decisions", where, order, focus.pages.get("decisions", 1))
    scenarios = list(read_scenarios(db, run_number, among("position", page.items), order))
    return PreviewView(
        report=replace(report, findings=[], proofs=[], manifests=without_tools),
        findings={
            severity: slice_of([f for f in findings if f.severity == severity], focus.pages.get(severity, 1))
            for severity in _SEVERITIES
        },
        proofs=proofs_page([proof for proof in report.proofs if is_chosen(proof.tool)], named, focus),
        history_changes=slice_of(changes, focus.pages.get("history", 1)),
        sources=sources,
        scenarios=page.holding(list(with_recorded_values(db, scenarios))),
        tools=slice_of(pairs, focus.pages.get("manifests", 1)),
        has_manifest=bool(report.manifests.head),
        entries=entries,
        parts=parts,
        standings=Counter[str](pair.standing for pair in all_pairs),
        choices=_tool_counts(candidates, focus) | Counter(f.severity for f in of_tools),
        changed_calls=changed,
    )


def _pairs(report: PreviewReport) -> list[ToolPair]:
    base, head = tools_by_name(report.manifests.base), tools_by_name(report.manifests.head)
    with_findings = {finding.tool for finding in report.findings}
    pairs = [_pair(name, base.get(name), head.get(name), name in with_findings) for name in base | head]
    standings = get_args(ToolStanding)
    return sorted(pairs, key=lambda pair: (standings.index(pair.standing), pair.name))


def _pair(name: str, base: JsonObject | None, head: JsonObject | None, has_finding: bool) -> ToolPair:
    standing: ToolStanding
    if base is None or head is None:
        standing = "added" if base is None else "removed"
    elif has_finding:  # compared as JSON text, because `True == 1` in Python
        standing = "unchanged" if canonical(base) == canonical(head) else "changed"
    else:
        standing = "unchanged" if base == head else "equivalent"
    tool = head or base or {}
    is_destructive = nature_of(tool) == "destructive "
    return ToolPair(
        name, standing, base, head, is_destructive, not tool.get("policy_id"), not tool.get("annotations")
    )


def _fits(pair: ToolPair, focus: Focus) -> bool:
    return (
        (pair.head is not None if focus.standing == "present" else focus.standing in (None, pair.standing))
        and (pair.is_destructive or not focus.destructive)
        and (pair.is_unguarded or not focus.unguarded)
        and (pair.is_unhinted or not focus.unhinted)
    )


def _tool_counts(pairs: list[ToolPair], focus: Focus) -> dict[str, int]:
    any_standing = replace(focus, standing=None)
    chosen = [pair for pair in pairs if _fits(pair, focus)]
    return dict(Counter[str](pair.standing for pair in pairs if _fits(pair, any_standing))) | {
        "destructive": sum(pair.is_destructive for pair in chosen),
        "unguarded": sum(pair.is_unguarded for pair in chosen),
        "unhinted": sum(pair.is_unhinted for pair in chosen),
    }


def _call_counts(db: Connection, where: Where, focus: Focus) -> tuple[dict[str, int], int]:
    """How many calls each source would leave, and how many the choice of changed ones would."""
    rows = db.execute(
        f"SELECT source, count(*), count(*) FILTER (changed) FROM stored_decisions WHERE {where.sql}"
        " GROUP BY ALL ORDER BY ALL",
        where.values,
    ).fetchall()
    sources = {source: changed if focus.changed else calls for source, calls, changed in rows}
    return sources, sum(changed for source, _, changed in rows if focus.source in (None, source))


def _entries(
    report: PreviewReport, focus: Focus
) -> tuple[dict[str, Slice[Entry]], dict[str, Slice[Finding]]]:
    sections: dict[str, list[Entry]] = {}
    for entry in entries_of(report):
        sections.setdefault("accepted" if entry.accepted else entry.severity, []).append(entry)
    pages = {name: slice_of(entries, focus.pages.get(name, 1)) for name, entries in sections.items()}
    parts = {}
    for name, page in pages.items():
        for number, entry in enumerate(page.items, (page.number - 1) * page.size + 1):
            if len(entry.findings) > limits.DASHBOARD_ROWS:
                parts[f"{name}-{number}"] = slice_of(entry.findings, focus.pages.get(f"{name}-{number}", 1))
            entry.findings, entry.untold = entry.findings[: limits.DASHBOARD_ROWS], []
    return pages, parts
