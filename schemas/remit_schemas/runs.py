"""A run is one accepted job, from submission to its end."""

import hashlib
from datetime import datetime
from typing import Generic, Literal, TypeVar

from msgspec import UNSET, Struct, UnsetType

from remit_schemas.bulk import Load, Progress, Reevaluation
from remit_schemas.preview import PreviewReport
from remit_schemas.problems import Problem
from remit_schemas.purges import PurgeTime
from remit_schemas.receipt import Receipt

Item = TypeVar("Item")

RunKind = Literal["preview", "reconciliation", "reevaluation", "load"]
RunStatus = Literal["queued", "running", "complete", "rejected", "failed", "cancelled", "purged"]
ENDED: tuple[RunStatus, ...] = ("complete", "rejected", "failed", "cancelled", "purged")


def run_id_for(tenant: str, submission_key: str) -> str:
    """The id of a submission's run. Publishers compute it too, so the formula must never change."""
    return hashlib.sha256(f"{tenant}\n{submission_key}".encode()).hexdigest()[:32]


class Run(Struct, frozen=True, omit_defaults=True):
    """What every message of a run carries."""

    id: str
    tenant: str
    kind: RunKind
    created_at: datetime
    # Of the GitHub repository whose token sent the job.
    repository_id: str | None = None


def run_of_spans(tenant: str, now: datetime, repository_id: str | None = None) -> Run:
    """The spans of a day share one load, and those of a repository's tokens another.

    No submission key gives such an id, whose text has no newline.
    """
    text = f"spans {tenant} {now.date()}" + (f" {repository_id}" if repository_id else "")
    return Run(
        hashlib.sha256(text.encode()).hexdigest()[:32], tenant, "load", now, repository_id=repository_id
    )


class RunLabels(Struct):
    """What a job says of itself, unchecked. `base` and `head` are commits, or a re-evaluation's packs."""

    repository: str | None = None
    pull_request: int | None = None
    agent: str | None = None
    base: str | None = None
    head: str | None = None


class RunClaim(Struct):
    """The first submission under a key. It fixes the run's time and content for every redelivery."""

    job_sha256: str
    created_at: datetime
    api_key_id: str | None = None
    # A different job was published under the same key. Its sender must not mistake this run for its own.
    is_contested: bool = False
    # The tenant's active rule pack at that time.
    active_pack: str | None = None
    kind: RunKind = "preview"
    repository_id: str | None = None
    # Of the job in one spelling. Remit 0.1 stored none, and bytes that are no job have none.
    content_sha256: str | None = None
    # The other API keys that sent the same job, and so may fetch the run too.
    other_senders: list[str] = []


class RunState(Struct):
    """A run's status. A complete run has the result of its kind; one that ended otherwise has a reason.

    A purged run has `purged`, and a purged load also its `name`, unless Remit 0.1 purged it.
    """

    run_id: str
    status: RunStatus
    kind: RunKind | None = None
    created_at: datetime | None = None
    reason: str | None = None
    problems: list[Problem] = []
    report: PreviewReport | None = None
    receipt: Receipt | None = None
    reevaluation: Reevaluation | None = None
    load: Load | None = None
    progress: Progress | None = None
    purged: PurgeTime | UnsetType = UNSET
    name: str | UnsetType = UNSET


class RunSummary(Struct):
    """A run in a list. `result` is a preview's risk, a receipt's verdict, or a count.

    `purged` and `name` are as in a `RunState`.
    """

    run_id: str
    kind: RunKind
    status: RunStatus
    created_at: datetime
    repository: str | None
    result: str | None
    purged: PurgeTime | UnsetType = UNSET
    name: str | UnsetType = UNSET


class Page(Struct, Generic[Item]):
    """Pass `next` as `after` for the following page. It is null on the last page."""

    items: list[Item]
    next: str | None = None
