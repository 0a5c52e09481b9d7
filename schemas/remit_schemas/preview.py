"""The preview job and its report."""

from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Literal

from msgspec import UNSET, Meta, Struct, UnsetType

from remit_schemas import limits
from remit_schemas.history import AgentCall, History, SettingsCalls, SettingsHistory
from remit_schemas.manifest import JsonObject
from remit_schemas.purges import PurgeTime
from remit_schemas.rules import Decision, Outcome

Severity = Literal["low", "medium", "high"]
Risk = Literal["none", "low", "medium", "high"]
RISKS: tuple[Risk, ...] = ("none", "low", "medium", "high")
ScenarioSource = Literal["example", "schema", "trace", "witness", "history"]

# Every kind of finding, in the order in which a report lists them. The severity is the kind's usual
# one: a finding may have that of what it allows, or of what it could hide.
SEVERITY_OF_KIND: dict[str, Severity] = {
    "safeguard_removed": "high",
    "contract_conflict": "high",
    "contract_widened": "high",
    "permission_widened": "high",
    "unguarded_tool": "high",
    "oversight_reduction": "high",
    "destination_expansion": "high",
    "effect_widened": "high",
    "authority_expansion": "medium",
    "denial_lifted": "medium",
    "limit_loosened": "medium",
    "default_changed": "medium",
    "unproven_change": "medium",
    "expectation_missed": "medium",
    "test_weakened": "medium",
    "data_category_expansion": "medium",
    "purpose_added": "medium",
    "argument_added": "medium",
    "unreadable_settings": "medium",
    "reach_added": "medium",
    "server_added": "medium",
    "server_changed": "medium",
    "hook_changed": "medium",
    "setting_changed": "medium",
    "unknown_setting": "medium",
    "tool_added": "low",
    "tool_removed": "low",
    "policy_changed": "low",
    "tool_changed": "low",
    "decision_changed": "low",
    "test_changed": "low",
    "manifest_changed": "low",
}


class SourceFile(Struct, forbid_unknown_fields=True):
    """A file as it was written. Messages about it use `name` and positions in `text`."""

    name: str
    text: str


class Change(Struct, forbid_unknown_fields=True):
    """The pull request that a preview is about."""

    repository: str | None = None
    pull_request: Annotated[int, Meta(ge=1, le=2**53)] | None = None
    base_sha: str | None = None
    head_sha: str | None = None


class TranscriptTrace(Struct, forbid_unknown_fields=True):
    """The masked MCP and function calls of a transcript, and how many gaps it has."""

    name: str
    calls: list[AgentCall]
    gaps: int = 0


class UnreadFile(Struct, forbid_unknown_fields=True):
    """A settings file, or a folder of them, that could not be collected. `reason` goes on from "it".

    A file `is_elsewhere` if the repository only points to it, and `is_dangling` if it points to a
    place of its own at which there is nothing.
    """

    name: str
    side: Literal["base", "head"]
    reason: str
    is_changed: bool = True
    is_elsewhere: bool = False
    is_dangling: bool = False


class AgentSettings(Struct, forbid_unknown_fields=True):
    """All settings files of each side, changed or not, named by their path from the repository's root."""

    base: list[SourceFile] = []
    head: list[SourceFile] = []
    unread: list[UnreadFile] = []
    # Without any, a server takes the calls of the repository's receipts.
    recorded: SettingsCalls | None = None
    # What `@default` in a contract may stand for. Without any, it is `main` or `master`.
    default_branches: Annotated[list[str], Meta(max_length=limits.DEFAULT_BRANCHES)] = []

    def is_changed(self) -> bool:
        return self.base != self.head or any(file.is_changed for file in self.unread)


class PreviewJob(Change, kw_only=True):
    """A request for a preview of a manifest, of settings, or of both.

    Without a base manifest, every tool is new.
    """

    head_manifest: SourceFile | None = None
    base_manifest: SourceFile | None = None
    head_rules: SourceFile | None = None
    base_rules: SourceFile | None = None
    traces: list[SourceFile] = []
    transcripts: list[TranscriptTrace] = []
    settings: AgentSettings | None = None
    # What the sender left out when it turned logs into `traces`.
    trace_warnings: list[str] = []
    # The ids of findings that a person has accepted.
    accept: list[str] = []
    # Head's files from the repository's root, for `Finding.file`. Without, their names stand for that.
    manifest_path: str | None = None
    rules_path: str | None = None

    def __post_init__(self) -> None:
        if self.head_manifest is None and (self.settings is None or self.base_manifest):
            raise ValueError("Object missing required field `head_manifest`")


class _Logged(Struct, kw_only=True, gc=False):
    """When and in which session a call of a trace was made, if the trace says so."""

    called_at: datetime | UnsetType = UNSET
    session_id: str | UnsetType = UNSET
    # What the row expects at head. Expansion checks it, so a decided scenario has none.
    expect: Decision | UnsetType = UNSET


class Scenario(_Logged, gc=False):
    """One call to decide on both sides. A null `agent_id` stands for the manifest's own."""

    id: str
    source: ScenarioSource
    tool_name: str
    tool_args: JsonObject
    agent_id: str | None
    context: JsonObject


class DecidedScenario(Scenario, gc=False):
    """A scenario with its decision at base and at head.

    If it has `purged`, its `tool_args` and `context` are empty because a purge removed them.
    """

    before: Outcome
    after: Outcome
    purged: PurgeTime | UnsetType = UNSET


class Finding(Struct):
    """One change of authority. Text from the inputs stands between backticks."""

    kind: str
    severity: Severity
    tool: str | None
    message: str
    fix: str | None = None
    count: int | None = None
    example: DecidedScenario | None = None
    region: str | None = None
    # Only a finding about an agent's settings has a `source`: the file's path from the repository's root.
    source: str | None = None
    line: int | None = None
    # The file that `line` is in: the `source`, the manifest or the rule pack.
    file: str | None = None
    # The same for the same widening on every run, and different for a wider one. Empty in older reports.
    id: str = ""
    accepted: bool = False


class Proof(Struct):
    """Whether any call at all is approved at head that was not at base.

    `reason` says why it is undecided. With `widened`, it says why there may be more than was found.
    """

    tool: str
    result: Literal["widened", "no_widening", "undecided"]
    reason: str | None = None


class ToolCounts(Struct):
    """How many tools the change adds, removes, alters and leaves alone."""

    tools_added: int
    tools_removed: int
    tools_changed: int
    tools_unchanged: int


class Summary(ToolCounts):
    """The counts of a report."""

    scenarios: int
    decisions_changed: int
    high: int
    medium: int
    low: int


class Manifests(Struct):
    """Both manifests as they were written, unknown members included. Without one, `head` is empty."""

    base: JsonObject | None
    head: JsonObject


class PackHashes(Struct):
    """The content hash of each side's rule pack."""

    base: str | None
    head: str | None


class SettingsFile(Struct):
    """A settings file that the preview compared."""

    path: str
    change: Literal["added", "changed", "removed", "unchanged"]


class SettingsReport(Struct):
    """What a preview compared of agents' own settings."""

    files: list[SettingsFile]
    history: SettingsHistory | None = None


class PreviewReport(Struct, kw_only=True):
    """How a change alters what an agent may do."""

    schema_version: int = 1
    run_id: str
    created_at: datetime
    repository: str | None
    pull_request: int | None
    base_sha: str | None
    head_sha: str | None
    agent_id: str | None
    risk: Risk
    summary: Summary
    warnings: list[str]
    findings: list[Finding]
    proofs: list[Proof]
    scenarios: Sequence[DecidedScenario]
    manifests: Manifests
    pack_hashes: PackHashes
    # Null unless a server has recorded calls of the agent.
    history: History | None = None
    # Null unless the job has settings.
    settings: SettingsReport | None = None

    def open_risk(self) -> Risk:
        """The risk of the findings that nobody has accepted. `--fail-on` looks at this."""
        severities: list[Risk] = [found.severity for found in self.findings if not found.accepted]
        return max(severities, key=RISKS.index, default="none")
