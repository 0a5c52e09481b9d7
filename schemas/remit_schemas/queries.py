"""The queries that reporting answers. The `type` member of each is its class name."""

from typing import Annotated, Any, Literal

from msgspec import UNSET, Meta, Struct
from msgspec.structs import asdict, replace

from remit_schemas.acceptance import Acceptance
from remit_schemas.bulk import Purge
from remit_schemas.dashboard import RunViewQuery
from remit_schemas.dashboard_lists import RunListQuery, SummaryQuery
from remit_schemas.receipt import Receipt, Signature
from remit_schemas.runs import Run, RunKind


class RunQuery(Struct, tag=True):
    """Answered with a `RunState`, or null for an unknown run."""

    run_id: str
    # Whether `history` scenarios get their arguments, which a CI key must not see.
    with_recorded_values: bool = False


class HistoryQuery(Struct, tag=True):
    """Answered with `PastCalls` or null. `agent_ids` are those of the base and head manifests."""

    agent_ids: list[str]
    tools: list[str]
    changed_tools: list[str]
    # Those of the preview, which decide whose calls it may replay.
    repository: str | None = None
    repository_id: str | None = None


class ReceiptCallsQuery(Struct, tag=True):
    """Answered with `SettingsCalls`, those of the repository's newest receipts."""

    repository: str
    repository_id: str | None = None


class PolicyUseQuery(Struct, tag=True):
    """Answered with a list of `PolicyLoss`: the tools in use that have one of these policies.

    A repository whose previews have none of the `pushed` packs, but one of its own, is left out.
    With `is_negated`, the tools are those that have any other policy.
    """

    policy_ids: list[str]
    pushed: list[str]
    is_negated: bool = False


class PacksChanged(Struct, tag=True):
    """Answered with null, once the tenant's pushes and activations are in its database."""


class SqlQuery(Struct, tag=True):
    """One SELECT, answered with a `Table`."""

    sql: str


class SqlRequest(Struct, forbid_unknown_fields=True):
    """One SELECT, over HTTP."""

    sql: str


class RunsQuery(Struct, tag=True):
    """Answered with a `Page` of `RunSummary`, the latest first."""

    limit: int
    after: int | None = None
    kind: RunKind | None = None


class BeginQuery(Struct, tag=True):
    """Begins a load, and is answered as a `RunQuery`."""

    run: Run


class CancelQuery(Struct, tag=True):
    """Ends a run that is under way, and is answered as a `RunQuery`."""

    run: Run


class PurgeQuery(Struct, tag=True):
    """Answered with `Purged`, once none of Remit's files holds the data."""

    what: Purge


class Accepted(Struct, forbid_unknown_fields=True):
    """The members of a receipt that accepting changes. `acceptances` has the earlier ones too."""

    acceptances: Annotated[list[Acceptance], Meta(min_length=1)]
    receipt_hash: str
    issue_hash: str
    signature: Signature | None = None

    @classmethod
    def of(cls, receipt: Receipt) -> "Accepted":
        return cls(receipt.acceptances or [], receipt.receipt_hash, receipt.issue_hash, receipt.signature)

    def applied_to(self, stored: Receipt) -> Receipt | None:
        """None if it is about another receipt, or would drop or alter an acceptance."""
        earlier = stored.acceptances or []
        as_issued = earlier[0].receipt_hash if earlier else stored.receipt_hash
        if self.acceptances[0].receipt_hash != as_issued or self.acceptances[: len(earlier)] != earlier:
            return None
        return replace(
            stored,
            **asdict(self),
            verdict_signature=stored.verdict_signature if earlier else stored.signature or UNSET,
        )


AcceptOutcome = Literal["saved", "conflict"]
ACCEPTED_MEANWHILE = (
    "the saved receipt differs from this one, as after another acceptance; "
    "get it with `remit runs show RUN_ID --format json`, and accept that"
)


class AcceptQuery(Struct, tag=True):
    """Adds acceptances to a stored receipt. Answered with an `AcceptOutcome`, or null if there is none."""

    run_id: str
    accepted: Accepted


Query = (
    RunQuery
    | HistoryQuery
    | ReceiptCallsQuery
    | PolicyUseQuery
    | SqlQuery
    | RunsQuery
    | BeginQuery
    | CancelQuery
    | PurgeQuery
    | AcceptQuery
    | RunListQuery
    | RunViewQuery
    | SummaryQuery
)


class Table(Struct):
    """The result of a SELECT. If it failed, `error` says why."""

    columns: list[str] = []
    rows: list[list[Any]] = []
    error: str | None = None
