"""Counts the recorded calls whose decision a change of settings alters, in total and for each finding."""

from collections import Counter
from collections.abc import Iterable

from remit.permissions.comparison import SettingsComparison
from remit.permissions.policies import Rule
from remit.permissions.recorded import Replayed, Replayer
from remit_schemas.history import RuleHistory, SettingsCalls, SettingsHistory
from remit_schemas.preview import Finding, Scenario
from remit_schemas.rules import Decision, change_rank


def replay_calls(
    comparison: SettingsComparison, recorded: SettingsCalls | None, rows: Iterable[Scenario]
) -> SettingsHistory | None:
    """Sets `count` on the comparison's findings. None if no call is of an agent that has settings."""
    replayer = Replayer(comparison.policies)
    results = Counter(replayer.named(row.tool_name, row.tool_args) for row in rows)
    # What the job names goes before what was found for it, and may well be the same calls.
    if recorded is None or (any(results) and recorded.source != "traces"):
        recorded = SettingsCalls("traces")
    for call in recorded.calls:
        results[replayer.recorded(call)] += call.count
    replayed = {result: count for result, count in results.items() if result}
    if not replayed:
        return None
    changes: Counter[tuple[Decision, Decision, str | None, str | None]] = Counter()
    for result, count in replayed.items():
        if result.before != result.after:
            rule = _deciding_rule(result)
            text, place = (rule.text, str(rule.place)) if rule else (None, None)
            changes[result.before, result.after, text, place] += count
        if result.after == "approved":
            findings = (_finding_of(comparison.findings, *rules) for rules in result.rules)
            for found in {id(found): found for found in findings if found}.values():
                found.count = (found.count or 0) + count
    ranked = sorted(changes.items(), key=lambda item: (change_rank(*item[0][:2]), -item[1]))
    listed = [RuleHistory(*key, count) for key, count in ranked]
    return SettingsHistory(recorded.source, recorded.runs, sum(replayed.values()), recorded.left_out, listed)


def _deciding_rule(result: Replayed) -> Rule | None:
    """The written rule that decides at head, or else the one that no longer does."""
    new = (new for _, new in result.rules if new.decision == result.after)
    old = (old for old, _ in result.rules if old.decision == result.before)
    return next((rule for rule in (*new, *old) if rule.place), None)


def _finding_of(findings: list[Finding], old: Rule, new: Rule) -> Finding | None:
    """The finding about the denial or prompt that is gone, or else about the rule that now approves."""
    about_new = [found for found in findings if new.place == (found.source, found.line)]
    candidates = (
        *(f for f in findings if old.place and f.example and f.example.before.reason == old.outcome.reason),
        *(found for found in about_new if found.example and found.example.after.rule == new.text),
        *(found for found in about_new if not found.example),
    )
    return next(iter(candidates), None)
