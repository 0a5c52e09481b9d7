"""What the workers send each other. The `type` member of each is its class name."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Raw, Struct

from remit_schemas.bulk import CallFilter, Example, LoadPart
from remit_schemas.history import AgentCall, Origin, PastCalls
from remit_schemas.manifest import JsonObject
from remit_schemas.preview import (
    AgentSettings,
    Change,
    DecidedScenario,
    Finding,
    Manifests,
    PackHashes,
    Proof,
    Risk,
    Scenario,
    SettingsReport,
    Severity,
    ToolCounts,
    TranscriptTrace,
)
from remit_schemas.problems import Problem
from remit_schemas.receipt import Receipt
from remit_schemas.receipt_details import ReceiptDetails
from remit_schemas.reconciliation import ReconciliationJob
from remit_schemas.rules import Cause, Decision, Outcome, RulePack
from remit_schemas.runs import Run, RunLabels
from remit_schemas.spans import SpanCall

# Opens the id of a plan's finding that turns on what the job does not hold, if no commit stands for that.
UNTIED = "untied:"


class RunMessage(Struct, tag=True):
    """A step of a run."""

    run: Run


class Authority(Struct):
    """One side of a change: all that the evaluator needs to decide a call."""

    manifest: JsonObject | None
    pack: RulePack | None


class ObjectLines(Struct, omit_defaults=True):
    """The line of a JSON object, of its members that differ from base, and of such arguments and hints."""

    line: int
    changed: dict[str, int] = {}
    changed_within: dict[str, int] = {}


class PolicyLines(Struct):
    """The line of each rule of a policy. `change` is where it first differs from base, if it does."""

    rules: dict[str, int]
    change: int | None
    # The rules that are new, or differ from base.
    edited: list[str] = []


class Places(Struct):
    """Where things stand in head's files. A pack is there only if it changes."""

    manifest_file: str
    manifest: ObjectLines
    tools: dict[str, ObjectLines]
    rules_file: str | None = None
    policies: dict[str, PolicyLines] = {}
    # The line of the pack's `tests`, and of each test that is new or edited.
    tests_line: int = 1
    tests: dict[str, int] = {}


class ValidPreview(RunMessage):
    """Ingest to expansion: a job whose files all parsed."""

    change: Change
    base: Authority
    head: Authority
    pack_hashes: PackHashes
    recorded: Sequence[Scenario]
    warnings: list[str]
    # False if the tools are only placeholders for policies, so that nothing is known of `tool`.
    has_real_tools: bool = True
    transcripts: list[TranscriptTrace] = []
    # The expansion worker asks reporting for these.
    history: PastCalls | None = None
    settings: AgentSettings | None = None
    accept: list[str] = []
    places: Places | None = None


class Claim(Struct):
    """What the prover says of a witness. Only the evaluator's decisions on it make a finding.

    `region` describes all such calls. `is_idle` says that the change comes only through an argument
    that head neither declares nor reads, and `opens_schema` that base refused only an undeclared argument.
    """

    scenario_id: str
    tool: str
    before: Decision
    after: Decision
    region: str | None
    is_idle: bool
    opens_schema: bool = False
    # Of the tool and of the rules that bear on these calls, at base and at head.
    digest: str = ""


class ReplayPlan(Struct):
    """The recorded and the replayed calls by tool, and the origin of each `history` scenario by its id."""

    recorded: dict[str, int]
    replayed: dict[str, int]
    masked: int
    to_other_tools: int
    never_called: list[str]
    origins: dict[str, Origin]


class PreviewPlan(RunMessage):
    """Expansion to reporting: all that is known without deciding a call, and how many batches to await."""

    change: Change
    manifests: Manifests
    pack_hashes: PackHashes
    tool_counts: ToolCounts
    findings: list[Finding]
    proofs: list[Proof]
    warnings: list[str]
    scenarios: int
    batches: int
    claims: list[Claim] = []
    replay: ReplayPlan | None = None
    settings: SettingsReport | None = None
    accept: list[str] = []
    places: Places | None = None
    # For each tool that changes, a digest of all that decides its calls at base and at head.
    digests: dict[str, str] = {}
    # For each tool whose proof may have missed a widening, the severity of the gravest.
    hidden: dict[str, Severity] = {}

    def settings_witnesses(self) -> list[DecidedScenario]:
        """They come decided, so no batch has them. In the report they follow the batches' scenarios."""
        return [found.example for found in self.findings if found.source and found.example]


class ScenarioBatch(RunMessage):
    """Expansion to evaluation: scenarios, with just the tools and policies that they use.

    The last batch carries the `plan` and all of the history. Both can differ on a redelivery, so they must
    be stored together. That also lets reporting store a small preview in one transaction.
    """

    index: int
    first_position: int
    base: Authority
    head: Authority
    scenarios: list[Scenario]
    plan: PreviewPlan | None = None


class DecisionBatch(RunMessage):
    """Evaluation to reporting.

    The JSON of an outcome has no cause. So `causes` has those before and after of each scenario whose
    decision changes, by its position in the run, and decoding puts them back on the outcomes.
    """

    index: int
    first_position: int
    scenarios: list[DecidedScenario]
    plan: PreviewPlan | None = None
    causes: dict[int, tuple[Cause, Cause]] = {}

    def __post_init__(self) -> None:
        for position, scenario in enumerate(self.scenarios, self.first_position):
            if causes := self.causes.get(position):
                scenario.before = scenario.before.with_cause(causes[0])
                scenario.after = scenario.after.with_cause(causes[1])


class ValidReconciliation(RunMessage):
    """Ingest to reconciliation. A bad contract is no reason to reject a job: it gets a receipt."""

    job: ReconciliationJob


class ReceiptIssued(RunMessage):
    """Reconciliation to reporting. `calls` are for the history of the agent that the receipt names."""

    receipt: Receipt
    calls: list[AgentCall] = []
    details: ReceiptDetails | None = None


class ValidReevaluation(RunMessage):
    """Ingest to reporting, which holds the calls."""

    base: RulePack | None
    head: RulePack
    pack_hashes: PackHashes
    only: CallFilter


class Definition(Struct):
    """A tool as it was when a call was stored. `tool` is null if its manifest lacked it."""

    tool_name: str
    tool: JsonObject | None
    agent_id: str | None


class CallChunk(RunMessage):
    """Reporting to evaluation in Remit 0.1: one chunk of stored calls. It may still wait in a queue.

    `calls` is a JSON array of `[call id, definition id, agent_id, tool_args, context]`.
    """

    index: int
    base: RulePack | None
    head: RulePack
    definitions: dict[int, Definition]
    calls: Raw


class ChunkRules(Struct):
    """Just the policies and definitions that some stored calls use."""

    base: RulePack | None
    head: RulePack
    definitions: dict[int, Definition]


class PackedChunks(RunMessage):
    """Reporting to evaluation: chunks of stored calls. All bytes are JSON, compressed with Zstandard.

    `rules` is a `ChunkRules`. `calls` has each chunk by its index, in the form of a `CallChunk`'s calls.
    """

    rules: bytes
    calls: dict[int, bytes]


class ChunkDecided(RunMessage):
    """Evaluation to reporting. A group says where in `outcomes` before and after are, and lists calls' ids.

    A `CallChunk` is answered as in Remit 0.1, with `changes`: for each call, its id and those two positions.
    """

    index: int
    outcomes: list[Outcome]
    changes: list[tuple[int, int, int]]
    # The policy of each definition in the chunk.
    policy_ids: dict[int, str | None] = {}
    # The other chunks that this answers.
    other_indexes: list[int] = []
    groups: list[tuple[int, int, list[int]]] = []

    @property
    def indexes(self) -> list[int]:
        return [self.index, *self.other_indexes]

    @property
    def changed(self) -> int:
        return len(self.changes) + sum(len(ids) for _, _, ids in self.groups)


class PacksToProve(RunMessage):
    """Reporting to expansion: the latest definitions of the tools whose policy changes.

    `has_unknown_tools` says that some calls are of a tool without a definition, which may have any policy.
    `tested` has each agent's present definition of the tools that either pack's tests call.
    """

    base: RulePack | None
    head: RulePack
    definitions: list[Definition]
    has_unknown_tools: bool = False
    tested: list[Definition] = []


class PacksProved(RunMessage):
    """Expansion to reporting. `risk` is that of what the proofs found, or could have missed."""

    proofs: list[Proof]
    witnesses: list[Example]
    warnings: list[str] = []
    risk: Risk | None = None


class CallsRecorded(RunMessage):
    """A front door to reporting: a part of a load."""

    part: LoadPart


class SpansReceived(RunMessage):
    """Web to reporting: the calls in one request of an exporter. The run's time is that of the request."""

    calls: list[SpanCall]
    # Known only from a workflow's token.
    repository: str | None = None


class RunQueued(RunMessage):
    """A front door to reporting: the job is stored. It can arrive after any other message of the run."""

    labels: RunLabels


class RunEnded(RunMessage):
    """Any worker to reporting: the job was rejected as unusable, failed in a worker, or was cancelled."""

    status: Literal["rejected", "failed", "cancelled"]
    reason: str
    problems: list[Problem] = []


ReportingInput = (
    PreviewPlan
    | DecisionBatch
    | ReceiptIssued
    | ValidReevaluation
    | ChunkDecided
    | PacksProved
    | CallsRecorded
    | SpansReceived
    | RunQueued
    | RunEnded
)
