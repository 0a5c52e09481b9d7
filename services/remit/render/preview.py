"""A preview report as Markdown. The first screen is enough to decide, and the rest is folded."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import quote as percent_encode

from remit.formats.regexes import regex
from remit.render import markdown
from remit.render.entries import BRIEF, counts_text, entries_of, in_sight, severity_counts
from remit.render.findings import call_text, is_about_tool, outcome_text, place_text, sentence, with_subject
from remit.render.preview_summary import (
    all_history_lines,
    coverage_text,
    identity_text,
    next_steps,
    risk_text,
    tally_text,
)
from remit.render.preview_terminal import preview_text as preview_text  # its first home
from remit.render.review import Review, findings_text, review_text
from remit.render.settings import settings_lines
from remit.text import plural, quote, quote_all, quote_some, shorten
from remit_schemas.entries import Entry
from remit_schemas.preview import Finding, PreviewReport
from remit_schemas.rules import change_rank

_NEEDLESS_BLANK = regex(r"(?m)^(- .*(?=\n\n###)|</details>(?=\n\n<details>))\n\n")
_CHANGED_ROWS_SHOWN = 50
_NOTES_IN_SIGHT = 3
_TOOLS_IN_A_ROW = 10
# For the frames of the folds, and the lines that count what did not fit.
_FRAME_BYTES = 600


def preview_markdown(report: PreviewReport) -> str:
    return fitted_markdown(report)[0]


def fitted_markdown(
    report: PreviewReport,
    max_bytes: float = math.inf,
    byline: str | None = None,
    *,
    review: Review | None = None,
    files_url: str | None = None,
) -> tuple[str, list[Finding]]:
    """Returns the text, and the findings that it tells. A reviewer's label accepts only those.

    The entries get the part of `max_bytes` that the other sections leave. `byline` is Markdown.
    With `files_url`, the address of head's files, each place is a link to its line.
    """
    review = review or Review()
    entries = entries_of(report, review.new or (), BRIEF)
    opening = [
        f"## Authority preview: risk {risk_text(report)}",
        f"{markdown.inline(tally_text(report, len(entries)))} {coverage_text(report)}",
    ]
    reviewed = markdown.inline(shorten(review_text(report.findings, review), markdown.MESSAGE_CHARACTERS))
    for paragraph in filter(None, [reviewed, byline]):
        opening += ["", paragraph]
    closing = [
        *_notes("History", "line", all_history_lines(report), max_bytes / 10),
        *_notes("Warnings", "warning", report.warnings, max_bytes / 10),
        *_notes("Next", "step", next_steps(entries), max_bytes / 10),
        *_recorded_calls(report, max_bytes / 10),
        *("", markdown.inline(identity_text(report))),
    ]
    room = max_bytes - markdown.size([*opening, *closing]) - _FRAME_BYTES
    listing = _EntryList(review, files_url, room)
    lines = [*opening, *listing.lines(entries), *closing]
    left_out = set(map(id, listing.left_out))
    fitted = [found for found in report.findings if id(found) not in left_out]
    # Only a paragraph, or what follows a fold, needs a blank line above it.
    return _NEEDLESS_BLANK.sub(r"\1\n", "\n".join(lines)), fitted


class _Detail(NamedTuple):
    """What an entry leaves unsaid of one tool or place. `findings` are not shown unless this is."""

    lead: Finding
    text: str
    findings: list[Finding]


class _EntryList:
    """Spends the room on the first screen, then on the folded entries, and then on details."""

    def __init__(self, review: Review, files_url: str | None, room: float) -> None:
        self._review, self._files_url, self._room = review, files_url, room
        self.left_out: list[Finding] = []

    def lines(self, entries: list[Entry]) -> list[str]:
        shown, folded = in_sight(entries)
        # They come first for the room, so that long entries above them cannot push them out.
        by_need = sorted(shown, key=lambda entry: not entry.adds_destructive_tool) + folded
        items = {id(entry): item for entry in by_need if self._fits(item := self._item(entry))}
        lines = [items[id(entry)] for entry in shown if id(entry) in items]
        self.left_out = [found for entry in entries if id(entry) not in items for found in entry.findings]
        if unlisted := [entry for entry in entries if id(entry) not in items]:
            lines += ["", f"**{_entries_text(unlisted, 'more')} did not fit here.** The JSON has all."]
        if folded := [entry for entry in folded if id(entry) in items]:
            title = _entries_text(folded, "accepted" if all(entry.accepted for entry in folded) else "more")
            lines += ["", *markdown.folded(title, [items[id(entry)] for entry in folded])]
        if details := self._details([entry for entry in entries if id(entry) in items]):
            lines += ["", *markdown.folded("Details of the findings above", details)]
        return lines

    def _fits(self, item: str) -> bool:
        """Once one does not fit, no later one does, so that what is left out is the least grave."""
        self._room -= markdown.size([item])
        return self._room >= 0

    def _item(self, entry: Entry) -> str:
        lead, label = entry.findings[0], f"**{entry.severity.capitalize()}**"
        if entry.accepted:
            people = quote_some(self._review.acceptors(entry.findings))
            label = (
                markdown.inline(f"Accepted by {people}" if people else "Accepted") + f" ({entry.severity}):"
            )
        elif entry.is_new:
            label = f"**{entry.severity.capitalize()}, new**"
        place = self._place(entry.file, entry.line)
        pieces = settings_lines(lead, entry.message) if lead.source else [entry.message]
        text = "<br>".join(markdown.inline(shorten(piece, markdown.MESSAGE_CHARACTERS)) for piece in pieces)
        parts = (
            [f"{place} {text}"]
            if lead.source
            else [text, place and "first at " * (not entry.is_in_one_place) + place]
        )
        return f"- {label} {' · '.join(filter(None, parts))}"

    def _place(self, file: str | None, line: int | None) -> str:
        if not file:
            return ""
        text = markdown.inline(quote(place_text(file, line)))
        if not self._files_url or file.startswith("/") or ".." in file.split("/"):
            return text
        # Without `plain`, GitHub renders a Markdown file, and ignores the line.
        fragment = f"{'?plain=1' * file.endswith('.md')}#L{line}" if line else ""
        return f"[{text}]({self._files_url.rstrip('/')}/{percent_encode(file)}{fragment})"

    def _details(self, entries: list[Entry]) -> list[str]:
        rows: list[str] = []
        lost: list[Finding] = []
        for alike in (alike for entry in entries for alike in _untold(entry)):
            if self._room >= 0 and self._fits(row := self._row(alike)):
                rows.append(row)
            else:
                lost += (found for detail in alike for found in detail.findings)
        self.left_out += lost
        return [*rows, "", f"The details of {findings_text(lost)} did not fit here."] if lost else rows

    def _row(self, alike: list[_Detail]) -> str:
        lead, text, _ = alike[0]
        if is_about_tool(lead):
            names = quote_all(detail.lead.tool or "" for detail in alike)
            text = with_subject(f"Each of {names}" if alike[1:] else names, text)
        place = self._place(lead.file or lead.source, lead.line)
        is_first = place and len({(detail.lead.file, detail.lead.line) for detail in alike}) > 1
        place = f"first at {place}" if is_first else place
        return f"- {' · '.join(filter(None, [markdown.inline(text), place]))}"


def _untold(entry: Entry) -> Iterator[list[_Detail]]:
    """A row for each tool or place of which the entry does not say all. Tools that read alike share rows."""
    untold = set(map(id, entry.untold))
    subjects: defaultdict[object, list[Finding]] = defaultdict(list)
    for found in entry.findings:
        subjects[found.tool if is_about_tool(found) else id(found)].append(found)
    alike: defaultdict[object, list[_Detail]] = defaultdict(list)
    for findings in subjects.values():
        if rest := [found for found in findings if id(found) in untold]:
            is_tool = is_about_tool(rest[0])
            texts = (sentence(found) if is_tool else found.message for found in rest)
            text = " ".join(shorten(each, markdown.MESSAGE_CHARACTERS) for each in texts)
            # The gravest finding also speaks for those that it implies.
            detail = _Detail(rest[0], text, findings if rest[0] is findings[0] else rest)
            alike[text if is_tool else id(rest[0])].append(detail)
    for details in alike.values():
        yield from (details[at : at + _TOOLS_IN_A_ROW] for at in range(0, len(details), _TOOLS_IN_A_ROW))


def _entries_text(entries: list[Entry], adjective: str) -> str:
    noun = "entries" if entries[1:] else "entry"
    return f"{len(entries):,} {adjective} {noun} ({counts_text(severity_counts(entries))})"


def _notes(title: str, noun: str, messages: list[str], max_bytes: float) -> list[str]:
    bullets = markdown.within(markdown.bullets(messages), max_bytes, noun)
    if len(messages) > _NOTES_IN_SIGHT + 1 and all(bullets[: _NOTES_IN_SIGHT + 1]):
        rest = markdown.folded(
            plural(len(messages) - _NOTES_IN_SIGHT, f"more {noun}"), bullets[_NOTES_IN_SIGHT:]
        )
        bullets = [*bullets[:_NOTES_IN_SIGHT], "", *rest]
    return ["", f"### {title}", *bullets] if messages else []


def _recorded_calls(report: PreviewReport, max_bytes: float) -> list[str]:
    """A row for each way in which calls of traces change, the worst first. Made-up calls teach nothing."""
    examples: dict[tuple[str, str, str], tuple[tuple[int, bool], str]] = {}
    counts: Counter[tuple[str, str, str]] = Counter()
    for each in report.scenarios:
        if each.before.decision != each.after.decision and each.source == "trace":
            counts[key := (each.tool_name, outcome_text(each.before), outcome_text(each.after))] += 1
            if key not in examples:
                examples[key] = change_rank(each.before.decision, each.after.decision), quote(call_text(each))
    if not counts:
        return []
    groups = sorted(examples, key=lambda key: examples[key][0])
    rows = [[examples[key][1], f"{counts[key]:,}", *key[1:]] for key in groups[:_CHANGED_ROWS_SHOWN]]
    table = markdown.within(markdown.table(["Example", "Calls", "Before", "After"], rows), max_bytes, "row")
    if groups[_CHANGED_ROWS_SHOWN:]:
        table += ["", f"The JSON has all {len(groups):,} kinds of change."]
    title = f"{plural(counts.total(), 'recorded call')} with another decision"
    return ["", *markdown.folded(title, table)]
