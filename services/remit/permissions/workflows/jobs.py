"""What surrounds an agent's step: who may start it, the job's token, and the secrets in its reach."""

import math
import re

from remit.formats.regexes import regex
from remit.permissions.comparison import SettingsComparison
from remit.permissions.documents import Setting
from remit.permissions.layers import compare_value, report_suspects
from remit.permissions.values import undo
from remit.permissions.workflows.steps import Step, place_of
from remit.text import quote, quote_some
from remit_schemas.preview import Severity

_FIX = undo("the change to the agent's job")
# Anyone can cause these in a public repository, and the run still gets its secrets.
_OPEN_EVENTS = {
    *("issues", "issue_comment", "pull_request_target", "pull_request_review", "discussion"),
    *("pull_request_review_comment", "discussion_comment", "workflow_run"),
}
_CHECKS_ACTOR = regex(r"author_association|actor|\.login|\.fork|head\.repo")
_SECRET = regex(r"(?i)\bsecrets(?:\.(?!GITHUB_TOKEN\b)\w+|\[[^\]]*\])|toJSON\(\s*secrets\s*\)")
_MODEL_KEY = regex(r"(?:ANTHROPIC|OPENAI|GEMINI|OPENCODE|OPENROUTER)_API_KEY|CLAUDE_CODE_OAUTH_TOKEN")
# Variables that say where the agent sends its key, or which of its safeguards and settings apply.
_STEERING = regex(
    r"(?i)(?:ANTHROPIC|OPENAI|GOOGLE)\w*_BASE_URL|HTTPS?_PROXY|CLAUDE_CONFIG_DIR|CODEX_HOME"
    r"|CLAUDE_CODE_SUBPROCESS_ENV_SCRUB|GEMINI_(?:CLI_)?(?:TRUST_WORKSPACE|SANDBOX|SYSTEM_SETTINGS_PATH)"
)
# The inputs that sound like permissions, and are compared elsewhere.
_KNOWN_INPUTS = (
    *("allowed_non_write_users", "allow_users", "allowed_bots", "allow_bot_users", "allow_bots", "sandbox"),
    *("allowed_tools", "disallowed_tools", "additional_permissions", "experimental_allowed_domains"),
    *("allow_fork_prs", "restrict_untrusted_prs", "permission_profile"),
)
# For each input that lets more people start the agent: the severity of a name, and of `*`.
_STARTERS: dict[str, tuple[Severity, Severity]] = {
    **dict.fromkeys(("allowed_non_write_users", "allow-users"), ("medium", "high")),
    **dict.fromkeys(("allowed_bots", "allow-bot-users"), ("low", "medium")),
}
_EVERY_SCOPE = "everything"
_GRAVE_SCOPES = {"contents", _EVERY_SCOPE}


def report_new(comparison: SettingsComparison, step: Step) -> None:
    events, writes = sorted(_events(step)), _writes(step)
    token = "has the repository's default permissions"
    if writes is not None:
        token = f"may write {quote_some(sorted(writes))}" if writes else "may write nothing"
    message = f"A new step runs {step.title}, on {quote_some(events) or 'no event'}. The job's token {token}."
    severity: Severity = "high" if _GRAVE_SCOPES & (writes or set()) else "medium"
    fix = "Check who can start it, and what it may do."
    comparison.add("reach_added", place_of(step), message, fix, severity=severity)
    _compare_starters(comparison, None, step)


def compare_jobs(comparison: SettingsComparison, was: Step, now: Step) -> None:
    if was.action != now.action and was.action.partition("/")[0] != now.action.partition("/")[0]:
        message = f"{now.title} now comes from {quote(now.action)}, not {quote(was.action)}."
        comparison.add("setting_changed", place_of(now), message, _FIX)
    _compare_starters(comparison, was, now)
    _compare_events(comparison, was, now)
    _compare_token(comparison, was, now)
    _compare_surroundings(comparison, was, now)
    known = {name for setting in _given(was) for name in _SECRET.findall(str(setting.value))}
    for setting in _given(now):
        if names := sorted({*_SECRET.findall(str(setting.value))} - known):
            comparison.add(
                "reach_added", setting.place, f"{now.title} is now given {quote_some(names)}.", _FIX
            )


def _given(step: Step) -> list[Setting]:
    """What the agent's commands can read or act with. The key of its own model is left out."""
    variables = [value for name, value in step.variables.items() if not _is_model_key(name, value)]
    return [*variables, *map(step.input, ("github_token", "claude_env", "ssh_signing_key", "settings"))]


def _is_model_key(name: str, value: Setting) -> bool:
    return bool(_MODEL_KEY.fullmatch(name)) and _SECRET.findall(str(value.value)) == [f"secrets.{name}"]


def _compare_surroundings(comparison: SettingsComparison, was: Step, now: Step) -> None:
    for name, variable in now.variables.items():
        if _STEERING.fullmatch(name):
            effect = f"It decides where {now.title} connects, or which of its safeguards apply."
            before = was.variables.get(name, Setting.absent(""))
            compare_value(comparison, before, variable, effect, "setting_changed")
    tokens = was.input("github_token"), now.input("github_token")
    if not re.search(r"(?i)secrets|github\.token", str(tokens[1].value)):
        compare_value(comparison, *tokens, "The job's `permissions` do not limit that token.")
    if "self-hosted" in str(now.job.get("runs-on").value) and "self-hosted" not in str(
        was.job.get("runs-on").value
    ):
        message = f"{now.title} now runs on a self-hosted machine."
        comparison.add("reach_added", now.job.get("runs-on").place, message, _FIX)
    if was.job.get("environment").value and not now.job.get("environment").value:
        message = f"{now.title} no longer waits for what its `environment` required, such as an approval."
        comparison.add("reach_added", now.job.place, message, _FIX)
    old, new = (
        given._replace(value={key.lower().replace("-", "_"): v.value for key, v in given.members().items()})
        for given in (was.setting.get("with"), now.setting.get("with"))
    )
    report_suspects(comparison, old, new, _KNOWN_INPUTS)


def _compare_starters(comparison: SettingsComparison, was: Step | None, now: Step) -> None:
    for name, (of_one, of_all) in _STARTERS.items():
        known = {item.value.lower().removesuffix("[bot]") for item in (was.listed(name) if was else ())}
        for item in now.listed(name) if "*" not in known else ():
            if item.value.lower().removesuffix("[bot]") not in known:
                is_open = item.value == "*" or "${" in item.value
                who = f"any {'bot' if 'bot' in name else 'user'}" if item.value == "*" else quote(item.value)
                message = f"{quote(name)} now lets {who} start {now.title}, without write access."
                comparison.add(
                    "reach_added", item.place, message, _FIX, severity=of_all if is_open else of_one
                )


def _events(step: Step) -> set[str]:
    events = step.workflow.get("on")
    return {*events.members(), *(item.value for item in events.texts())}


def _is_open(step: Step) -> bool:
    """Whether the action itself lets people without write access start it."""
    if step.agent == "Gemini CLI" or "base-action" in step.action:
        return True
    return any(step.listed(name) for name in ("allowed_non_write_users", "allow-users"))


def _compare_events(comparison: SettingsComparison, was: Step, now: Step) -> None:
    if events := _events(now) - _events(was):
        is_grave = "pull_request_target" in events or (_is_open(now) and events & _OPEN_EVENTS)
        message = f"{now.title} now also runs on {quote_some(sorted(events))}."
        place = now.workflow.get("on", min(events)).place
        comparison.add("reach_added", place, message, _FIX, severity="medium" if is_grave else "low")
    before, after, place = _actor_checks(was), _actor_checks(now), now.job.get("if").place
    is_exposed = _is_open(now) and _events(now) & _OPEN_EVENTS
    if before and not after:
        message = f"The condition of {now.title} no longer checks who caused the event."
        comparison.add("reach_added", place, message, _FIX, severity="medium" if is_exposed else "low")
    elif before and is_exposed and _condition(was) != _condition(now):
        message = f"The condition of {now.title} changed, and it alone decides who may start the agent."
        fix = "Check that it lets no more people in."
        is_as_guarded = before == after and _unchecked_ways(now) <= _unchecked_ways(was)
        comparison.add("unproven_change", place, message, fix, severity="low" if is_as_guarded else "medium")


def _condition(step: Step) -> str:
    parts = (str(level.get("if").value or "") for level in (step.job, step.setting))
    return re.sub(r"\s+|\$\{\{|\}\}", "", "&&".join(f"({part})" for part in parts if part))


def _unchecked_ways(step: Step) -> int:
    """How many of the condition's alternatives can hold without a check of the actor."""
    # For each open bracket: its alternatives, each as the ways of its terms.
    levels: list[list[list[int]]] = [[[]]]
    for token in re.split(r"(&&|\|\||[()])", re.sub(r"'[^']*'", "", _condition(step))):
        if token == "(":
            levels.append([[]])
        elif token == ")" and len(levels) > 1:
            ways = sum(map(math.prod, levels.pop()))
            levels[-1][-1].append(ways)
        elif token == "||":
            levels[-1].append([])
        elif _CHECKS_ACTOR.search(token):
            levels[-1][-1].append(0)
    return sum(map(math.prod, levels[0]))


def _actor_checks(step: Step) -> set[str]:
    return {part.strip("()") for part in re.split(r"&&|\|\|", _condition(step)) if _CHECKS_ACTOR.search(part)}


def _permissions(step: Step) -> Setting:
    own = step.job.get("permissions")
    return step.workflow.get("permissions") if own.value is None else own


def _writes(step: Step) -> set[str] | None:
    """The scopes that the token may write. None if the repository's default decides."""
    given = _permissions(step)
    if given.value is None:
        return None
    scopes = {name for name, level in given.members().items() if level.value == "write"}
    return scopes | ({_EVERY_SCOPE} if given.value == "write-all" else set())


def _further_writes(step: Step) -> set[str]:
    """Claude Code's action asks its own app for these, whatever the job's token may do."""
    further = (item.value.partition(":") for item in step.listed("additional_permissions"))
    return {name.strip() for name, _, level in further if level.strip() == "write"}


def _compare_token(comparison: SettingsComparison, was: Step, now: Step) -> None:
    before, after, given = _writes(was), _writes(now), _permissions(now)
    if further := sorted(_further_writes(now) - _further_writes(was)):
        message = f"The app's token of {now.title} may now write {quote_some(further)}."
        comparison.add("reach_added", now.input("additional_permissions").place, message, _FIX)
    if after is None:
        if before is not None and _EVERY_SCOPE not in before:
            message = f"The token of {now.title} now has the repository's default permissions."
            comparison.add("reach_added", now.job.place, message, "Set `permissions` again.")
    elif (gained := sorted(after - (before or set()))) and _EVERY_SCOPE not in (before or ()):
        severity: Severity = "high" if _GRAVE_SCOPES.intersection(gained) else "medium"
        # The default may already have allowed it, but often only reads, and never gives an identity token.
        if before is None and _EVERY_SCOPE not in gained:
            severity = "medium" if {"id-token", "contents"}.intersection(gained) else "low"
        message = f"The token of {now.title} may now write {quote_some(gained)}."
        comparison.add("reach_added", given.get(gained[0]).place, message, _FIX, severity=severity)
