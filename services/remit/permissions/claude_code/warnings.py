"""Rules of Claude Code that do not do what they seem to."""

from collections.abc import Sequence

from remit.permissions.causes import cause_of, meaning_of
from remit.permissions.claude_code.built_in import GUARDS, OWN_FOLDER, PROTECTED, READS_ONLY, WORKTREES
from remit.permissions.claude_code.rules import ClaudePolicy, Written
from remit.permissions.claude_code.syntax import parse_rule
from remit.permissions.comparison import SettingsComparison
from remit.permissions.differences import spellings
from remit.permissions.patterns import FRESH
from remit.permissions.policies import Request, Rule
from remit.text import quote


def warn_of_flaws(
    comparison: SettingsComparison, allow: Sequence[Written], stops: Sequence[Written], policy: ClaudePolicy
) -> None:
    for text, place in stops:
        if flaw := parse_rule(text, restricts=True).flaw:
            comparison.warn(place, f"{quote(text)} {flaw}")
    for text, place in allow:
        matches, flaw = parse_rule(text, restricts=False)
        for kind, pattern in matches if not flaw else ():
            firsts = [next(policy.rules[kind].matching(instance)) for instance in pattern.instances]
            if pattern.wildcards and all(map(_always_wins, firsts, pattern.instances)):
                flaw = f"can never match, as {firsts[0].shown} goes first; remove it"
        if flaw:
            comparison.warn(place, f"{quote(text)} {flaw}")


def _always_wins(rule: Rule, instance: str) -> bool:
    if rule is OWN_FOLDER:
        return rule.pattern.matches(instance.replace(FRESH, WORKTREES))
    is_stop = bool(rule.place and not rule.is_mode) or rule in (*GUARDS, PROTECTED)
    return is_stop and rule.decision != "approved" and rule.pattern.wildcards is not None


def note_redundant(comparison: SettingsComparison, base: ClaudePolicy, head: ClaudePolicy, file: str) -> None:
    """Reports new grants of commands that only read. Which of their forms need no rule is not documented."""
    reported = {(found.source, found.line) for found in comparison.findings}
    for rule in head.rules["shell"]:
        if rule.decision != "approved" or not rule.place or rule.place.file != file or rule.place in reported:
            continue
        for text in (
            text for instance in rule.pattern.instances[:1] for text in spellings("shell", instance)[:1]
        ):
            request = Request("shell", text)
            if base.rule_for(request).text == READS_ONLY and head.rule_for(request) is rule:
                message = f"{rule.shown} is new. Most such commands only read, and already ran unasked."
                fix = f"Remove {rule.shown}, unless the agent still asks about such commands."
                cause = cause_of(None, meaning_of(rule))
                comparison.add("permission_widened", rule.place, message, fix, severity="low", cause=cause)
