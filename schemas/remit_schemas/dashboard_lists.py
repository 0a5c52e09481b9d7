"""A page of any list, and the queries and answers for the lists of runs and the summary."""

from datetime import date, datetime
from typing import Annotated, Generic, Literal, TypeVar

from msgspec import UNSET, Meta, Struct, UnsetType

from remit_schemas import limits
from remit_schemas.bulk import Progress
from remit_schemas.purges import PurgeTime
from remit_schemas.runs import RunKind, RunStatus

Item = TypeVar("Item")
Other = TypeVar("Other")

# In a filter, it stands for a repository, agent or target that a run does not name.
UNNAMED = "(none)"

Words = Annotated[str, Meta(max_length=limits.FILTER_CHARACTERS)]
PageNumber = Annotated[int, Meta(ge=1, le=2**31)]
TopicStanding = Literal["denied", "outside", "undecided", "prevented", "accepted"]


class Slice(Struct, Generic[Item]):
    """Page `number`, counted from 1, of `total` items. A page past the end becomes the last page."""

    items: list[Item]
    total: int
    number: int
    size: int

    def holding(self, items: list[Other]) -> "Slice[Other]":
        """The same page, with the rows that its ids stand for."""
        return Slice(items, self.total, self.number, self.size)


class Topic(Struct, omit_defaults=True, kw_only=True):
    """Something that receipts have in common. `target` and `cause` belong to the `effect`.

    With `accepted_by`, the other members say what that person accepted.
    """

    # The id of a check that did not pass, and a changed path that the contract does not allow.
    check: Words | None = None
    path: Words | None = None
    # Such as `git_push.force`.
    effect: Words | None = None
    target: Words | None = None
    cause: Words | None = None
    accepted_by: Words | None = None
    identified_by: Words | None = None


class RunFilter(Topic, omit_defaults=False):
    """`search` is what a page prints to name a run, or a part of it. `result` is a risk, verdict or status.

    All other names are whole. `standing` is that of the topic, or without one, of anything in the receipt.
    """

    search: Words | None = None
    result: Words | None = None
    days: Annotated[int, Meta(ge=1, le=36_500)] | None = None
    page: PageNumber = 1
    # The first and the last day, in UTC.
    since: date | None = None
    until: date | None = None
    repository: Words | None = None
    agent: Words | None = None
    # The start of a run's id.
    run: Words | None = None
    standing: TopicStanding | None = None
    # The page of each table of the summary.
    pages: dict[str, PageNumber] = {}


class RunListQuery(Struct, tag=True):
    """Answered with a `RunList`, whose last period ends on `today`."""

    kind: Literal[RunKind, "all"]
    only: RunFilter
    today: date


class SummaryQuery(Struct, tag=True):
    """Answered with a `Summary` of the receipts that the same filter would list."""

    only: RunFilter
    today: date


class ListedRun(Struct):
    """A row of a list. `subject` is the agent, task or files; `base` and `head` are commits or packs."""

    run_id: str
    status: RunStatus
    created_at: datetime
    reason: str | None
    result: str | None
    repository: str | None
    pull_request: int | None
    subject: str | None
    base: str | None
    head: str | None
    counts: dict[str, int] | None
    progress: Progress | None = None
    kind: RunKind | None = None
    agent: str | None = None
    purged: PurgeTime | UnsetType = UNSET


class Period(Struct):
    """How many runs had each risk or verdict in a range of days."""

    first_day: date
    last_day: date
    counts: dict[str, int]


class RunList(Struct):
    """A page of runs, the latest first. `trend` covers the runs of all pages."""

    runs: Slice[ListedRun]
    trend: list[Period]
    # The commonest names that the filters `repository` and `agent` can take.
    choices: dict[str, list[str]] = {}


class Verdicts(Struct):
    """How many receipts of one repository or agent had each verdict."""

    name: str
    counts: dict[str, int]


class Tally(Struct):
    """How many receipts have the topic, and in how many of them it has each standing."""

    topic: Topic
    receipts: int
    standings: dict[TopicStanding, int]
    # For what was accepted: the reason in the latest receipt.
    reason: str | None = None


class Summary(Struct):
    """`accepted` counts the receipts with an acceptance. `groups` are by `repository` and by `agent`."""

    verdicts: dict[str, int] = {}
    accepted: int = 0
    trend: list[Period] = []
    choices: dict[str, list[str]] = {}
    groups: dict[str, Slice[Verdicts]] = {}
    tallies: dict[str, Slice[Tally]] = {}
    # The `tallies` that have only their commonest topics.
    shortened: list[str] = []
