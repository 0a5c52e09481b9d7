"""The part of a preview that is about agents' own settings."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from remit.permissions import compare_settings
from remit.permissions.modules import is_contract_file
from remit_schemas.preview import (
    AgentSettings,
    Change,
    Finding,
    Scenario,
    SettingsFile,
    SettingsReport,
    UnreadFile,
)
from remit_schemas.queries import ReceiptCallsQuery


def receipt_calls_query(
    settings: AgentSettings, change: Change, repository_id: str | None
) -> ReceiptCallsQuery | None:
    is_wanted = settings.recorded is None and settings.is_changed()
    return ReceiptCallsQuery(change.repository, repository_id) if is_wanted and change.repository else None


def preview_settings(
    settings: AgentSettings, rows: Sequence[Scenario], head_sha: str | None
) -> tuple[SettingsReport, list[Finding], list[str]]:
    """Returns the report's section, findings and warnings. `rows` are the calls of traces."""
    from remit.expansion.settings_causes import complete_causes  # noqa: PLC0415  # start-up time

    comparison = compare_settings(settings.base, settings.head)
    base, head = ([s for s in side if is_contract_file(s.name)] for side in (settings.base, settings.head))
    if base or head:
        from remit.expansion.contract_previews import preview_contracts  # noqa: PLC0415  # start-up time

        preview_contracts(base, head, comparison, settings.default_branches)
    findings = [_unread_finding(file) for file in settings.unread if file.side == "head" and file.is_changed]
    findings += comparison.findings
    complete_causes(findings, settings, comparison, head_sha)
    warnings = [
        _unread_warning(file) for file in settings.unread if file.side == "base" or not file.is_changed
    ]
    for number, found in enumerate(findings, 1):
        if found.example:
            found.example = replace(found.example, id=f"settings/{number}", source="witness")
    history = None
    if (settings.recorded or rows) and settings.is_changed():
        from remit.expansion.settings_history import replay_calls  # noqa: PLC0415  # start-up time

        history = replay_calls(comparison, settings.recorded, rows)
    return SettingsReport(list(_files(settings)), history), findings, warnings + comparison.warnings


def _files(settings: AgentSettings) -> Iterator[SettingsFile]:
    base, head = ({file.name: file.text for file in side} for side in (settings.base, settings.head))
    unread = {file.name: file.is_changed for file in settings.unread}
    for name in sorted(base | head | unread):
        if name in unread:
            yield SettingsFile(name, "changed" if unread[name] else "unchanged")
        elif name in base and name in head:
            yield SettingsFile(name, "unchanged" if base[name] == head[name] else "changed")
        else:
            yield SettingsFile(name, "added" if name in head else "removed")


def _unread_finding(file: UnreadFile) -> Finding:
    """An agent may well read what Remit cannot, so such a file could hide any grant."""
    if file.is_dangling:
        message = f"It {file.reason}. It grants nothing while nothing is there."
        fix = "Remove this link, or commit what it points to."
        return Finding("unreadable_settings", "low", None, message, fix, source=file.name)
    return Finding(
        "unreadable_settings",
        "medium" if file.is_elsewhere else "high",
        None,
        f"It {file.reason}. What it grants was not compared.",
        "Read the change to this file yourself.",
        source=file.name,
    )


def _unread_warning(file: UnreadFile) -> str:
    if file.side == "base":
        return f"{file.name}: at base, it {file.reason}. It is compared as if it had been empty."
    return f"{file.name}: it {file.reason}. It is unchanged, and was left out."
