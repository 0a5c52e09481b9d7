"""The dashboard's query for one run, and its answers. The lists' names are public under this module too."""

from collections.abc import Iterable
from datetime import datetime
from typing import Literal

from msgspec import Struct

from remit_schemas import limits
from remit_schemas.actions import ActionClass
from remit_schemas.bulk import Counts, Example, Reevaluation, Transition
from remit_schemas.dashboard_lists import UNNAMED as UNNAMED
from remit_schemas.dashboard_lists import Item as Item
from remit_schemas.dashboard_lists import ListedRun as ListedRun
from remit_schemas.dashboard_lists import Other as Other
from remit_schemas.dashboard_lists import PageNumber as PageNumber
from remit_schemas.dashboard_lists import Period as Period
from remit_schemas.dashboard_lists import RunFilter as RunFilter
from remit_schemas.dashboard_lists import RunList as RunList
from remit_schemas.dashboard_lists import RunListQuery as RunListQuery
from remit_schemas.dashboard_lists import Slice as Slice
from remit_schemas.dashboard_lists import Summary as Summary
from remit_schemas.dashboard_lists import SummaryQuery as SummaryQuery
from remit_schemas.dashboard_lists import Tally as Tally
from remit_schemas.dashboard_lists import Topic as Topic
from remit_schemas.dashboard_lists import TopicStanding as TopicStanding
from remit_schemas.dashboard_lists import Verdicts as Verdicts
from remit_schemas.dashboard_lists import Words as Words
from remit_schemas.entries import Entry
from remit_schemas.history import HistoryChange
from remit_schemas.manifest import JsonObject
from remit_schemas.preview import DecidedScenario, Finding, PreviewReport, Proof, ScenarioSource, Severity
from remit_schemas.receipt import Action, Receipt
from remit_schemas.receipt_details import CallText
from remit_schemas.reconciliation import ChangeKind
from remit_schemas.rules import Decision
from remit_schemas.runs import RunLabels, RunState

# What a re-evaluation did with a call. The last two are the reasons why one is undecided.
Treatment = Literal["decided", "unchanged", "masked", "unknown_tool"]
# As in a receipt's `usage`, refused calls count as failed too.
CallOutcome = Literal["succeeded", "failed", "no_result", "prevented"]
ToolStanding = Literal["changed", "added", "removed", "equivalent", "unchanged"]


class Focus(Struct):
    """The part of a run to show. `pages` maps a list's name to its page, which is 1 by default."""

    pages: dict[str, PageNumber] = {}
    # The tool of this name, or else those whose names contain it.
    tool: Words | None = None
    source: ScenarioSource | None = None
    before: Decision | None = None
    after: Decision | None = None
    action_class: ActionClass | None = None
    flagged: bool = False
    # Shows the page that holds the action with this index.
    action: PageNumber | None = None
    proof: Literal["widened", "no_widening", "undecided"] | None = None
    # A preview's tools. `present` is any that head has, and `unguarded` means without a policy.
    standing: Literal[ToolStanding, "present"] | None = None
    destructive: bool = False
    unguarded: bool = False
    unhinted: bool = False
    # A preview's findings, and its calls whose decision changes.
    severity: Severity | None = None
    changed: bool = False
    # A re-evaluation's calls. Names are read as `tool` is.
    rule: Words | None = None
    agent: Words | None = None
    repository: Words | None = None
    origin: Literal["recorded", "generated"] | None = None
    treatment: Literal["decided", "unchanged", "undecided"] | None = None
    # A receipt's calls: with a violation, of `action_class` if that is given; with this result; of the check
    # with this id; covered by the acceptance with this number; and in need of an acceptance.
    violating: bool = False
    outcome: CallOutcome | None = None
    check: Words | None = None
    acceptance: PageNumber | None = None
    unaccepted: bool = False
    # A receipt's paths that the check with this id is about.
    paths_of: Words | None = None


class NameFilter(Struct, frozen=True):
    """Selects the name `text`, or else the names that contain it. A missing name is `UNNAMED`."""

    text: str | None
    is_whole_name: bool

    @classmethod
    def of(cls, text: str | None, known: Iterable[str | None]) -> "NameFilter":
        """Case counts only where it tells two known names apart."""
        if text is None:
            return cls(None, is_whole_name=False)
        alike = {name or UNNAMED for name in known if (name or UNNAMED).strip().lower() == text.lower()}
        return cls(alike.pop(), is_whole_name=True) if len(alike) == 1 else cls(text, text in alike)

    def matches(self, name: str | None) -> bool:
        if self.text is None:
            return True
        if self.is_whole_name:
            return (name or UNNAMED) == self.text
        return self.text.lower() in (name or "").lower()


class RunViewQuery(Struct, tag=True):
    """Answered with a `RunView`, or null for an unknown run."""

    run_id: str
    focus: Focus


class ToolPair(Struct):
    """A tool at base and at head. It is `equivalent` if the two differ but no finding is about it."""

    name: str
    standing: ToolStanding
    base: JsonObject | None
    head: JsonObject | None
    # As it is at head, or at base if it was removed.
    is_destructive: bool = False
    is_unguarded: bool = False
    is_unhinted: bool = False


class Proofs(Struct):
    """`listed` leaves out the tools that are proved not to widen, unless they or one tool are in focus."""

    counts: dict[str, int]
    listed: Slice[Proof]


class PreviewView(Struct):
    """`report` lacks its findings, proofs, scenarios and tools."""

    report: PreviewReport
    findings: dict[Severity, Slice[Finding]]
    proofs: Proofs
    history_changes: Slice[HistoryChange]
    sources: dict[str, int]
    scenarios: Slice[DecidedScenario]
    tools: Slice[ToolPair]
    has_manifest: bool = True
    # By severity, and then `accepted`. An entry keeps only its first findings, and none as `untold`.
    entries: dict[str, Slice[Entry]] = {}
    # The findings of each entry that has more than a page. `high-3` is the third entry of `high`.
    parts: dict[str, Slice[Finding]] = {}
    # How many of all the tools have each standing.
    standings: dict[str, int] = {}
    # How many rows each choice would leave beside the other filters: a standing, `destructive`, `unguarded`,
    # `unhinted` or a severity. `changed_calls` is the same for the filter `changed`.
    choices: dict[str, int] = {}
    changed_calls: int = 0


class Mark(Struct):
    """The calls of one class in one step. `first` is the index of the first violation, or else call."""

    step: int
    first: int
    calls: int = 0
    violations: int = 0
    undecided: int = 0


class Timeline(Struct):
    """Each step stands for `calls_per_step` calls in a row."""

    steps: int
    calls_per_step: int
    lanes: dict[ActionClass, list[Mark]]


class ListedPath(Struct):
    """A check can also name a path that is the same at base and head. That has no `change`."""

    path: str
    change: ChangeKind | None = None
    standing: str | None = None


class CheckRows(Struct):
    """How many calls and paths a check is about. `calls` is null if the receipt does not show which."""

    calls: int | None
    paths: int


class ReceiptView(Struct):
    """`receipt` lacks its actions and paths, so its hashes do not match.

    `timeline` has the calls that fit every filter but those on classes, which are its own.
    """

    receipt: Receipt
    paths: Slice[ListedPath]
    actions: Slice[Action]
    flagged_actions: int
    timeline: Timeline
    changed_paths: int = 0
    check_rows: dict[str, CheckRows] = {}
    # How many calls would be listed if `flagged`, or an outcome, were chosen beside the other filters.
    choices: dict[str, int] = {}
    unaccepted: int = 0
    # Whether more than the receipt was stored, and from that, the listed calls of which a summary is a part.
    has_details: bool = False
    texts: dict[int, CallText] = {}
    person_commands: Slice[CallText] | None = None


class ChangedCall(Example, kw_only=True):
    repository: str | None
    occurrences: int


class CoveredCalls(Struct):
    """What a re-evaluation did with calls of one tool. `tool` is null once its definition was purged."""

    tool: str | None
    agent_id: str | None
    treatment: Treatment
    recorded: int
    generated: int


class ReevaluationView(Struct):
    """`result` lacks its breakdowns, examples, proofs and witnesses."""

    result: Reevaluation
    calls: Slice[ChangedCall]
    breakdowns: dict[str, Slice[Transition]]
    proofs: Proofs
    witnesses: Slice[Example]
    # Each of these counts under every filter but its own.
    matrix: list[Transition] | None = None
    origins: Counts | None = None
    treatments: dict[str, int] = {}
    # How often the `calls` were made, and how many more would fit but were purged, if that is known.
    occurrences: int = 0
    purged: int | None = 0
    covered: Slice[CoveredCalls] | None = None
    # The results of all proofs, since no filter may hide that the new rules widen a tool.
    proved: dict[str, int] = {}


class LoadedCall(Struct):
    tool_name: str
    tool_args: JsonObject
    agent_id: str | None
    context: JsonObject
    occurrences: int
    last_seen: datetime


class LoadedTool(Struct):
    name: str
    calls: int
    distinct_calls: int


class LoadView(Struct):
    """`calls` are distinct, and `occurrences` is how often those of all pages were made."""

    calls: Slice[LoadedCall]
    occurrences: int
    tools: Slice[LoadedTool]


class RunView(Struct):
    """`state` holds a result only for a load. A complete run of any kind has its view."""

    state: RunState
    preview: PreviewView | None = None
    receipt: ReceiptView | None = None
    reevaluation: ReevaluationView | None = None
    load: LoadView | None = None
    # For a run without a result.
    labels: RunLabels | None = None


def page_bounds(total: int, wanted: int, size: int = limits.DASHBOARD_ROWS) -> tuple[int, int]:
    """The number of the nearest page that exists, and how many items come before it."""
    number = max(1, min(wanted, -(-total // size)))
    return number, (number - 1) * size


def slice_of(items: list[Item], wanted: int, size: int = limits.DASHBOARD_ROWS) -> Slice[Item]:
    number, start = page_bounds(len(items), wanted, size)
    return Slice(items[start : start + size], len(items), number, size)
