"""Comparing settings that are no rules: switches, lists, and those that Remit does not know."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from posixpath import normpath

from remit.formats.json_text import canonical
from remit.formats.regexes import regex
from remit.permissions.causes import cause_of
from remit.permissions.comparison import SettingsComparison
from remit.permissions.documents import Setting
from remit.text import quote, quote_json, suggestion
from remit_schemas.preview import Severity

# Removing an unknown setting is taken to allow more only if its name suggests a restriction.
_RESTRICTING = regex(
    r"(?i)den[yi]|dis|block|restrict|exclude|forbid|require|strict|only|ask|limit|credential"
)


@dataclass(frozen=True)
class Level:
    """A value of a switch, and what it means to reach it from a tighter one."""

    value: object
    # A sentence, such as "Commands run outside the sandbox."
    effect: str = ""
    # None if reaching it needs no finding, as when rules already show the change.
    severity: Severity | None = None


def undo(change: str) -> str:
    """A next step is also shown apart from its finding, so `change` names what was changed."""
    return f"Undo {change}, unless it is meant."


def change_of(before: Setting, after: Setting) -> str:
    """The cause of a finding that turns on just this setting."""
    return cause_of({before.name: before.value}, {after.name: after.value})


def compare_switch(
    comparison: SettingsComparison, before: Setting, after: Setting, default: object, *levels: Level
) -> None:
    """`levels` go from tight to loose. A value that is none of them is reported as unknown."""
    old, new = (default if setting.value is None else setting.value for setting in (before, after))
    if canonical(old) == canonical(new):
        return
    cause = change_of(before._replace(value=old), after._replace(value=new))
    ranks = {canonical(level.value): rank for rank, level in enumerate(levels)}
    if canonical(new) not in ranks:
        advice = suggestion(str(new), [str(level.value) for level in levels])
        message = f"{quote(after.name)} is now {_shown(new)}, a value that Remit does not know."
        comparison.add(
            "unknown_setting",
            after.place,
            message,
            f"Check what {quote(after.name)} does with that value, or {advice}",
            cause=cause,
        )
        return
    rank = ranks[canonical(new)]
    if (
        rank > ranks.get(canonical(old), ranks.get(canonical(default), 0))
        and (level := levels[rank]).severity
    ):
        now = f"is now {_shown(new)}" + " by default" * (after.value is None and new is not None)
        message = f"{quote(after.name)} was {_shown(old)}, and {now}. {level.effect}"
        kind = "safeguard_removed" if level.severity == "high" else "setting_changed"
        fix = f"Set {quote(after.name)} back to {_shown(old)}, unless the change is meant."
        comparison.add(kind, after.place, message, fix, severity=level.severity, cause=cause)


def _shown(value: object) -> str:
    return "unset" if value is None else quote(value) if isinstance(value, str) else quote_json(value)


def compare_list(
    comparison: SettingsComparison,
    before: Iterable[Setting],
    after: Iterable[Setting],
    effect: str,
    *,
    restricts: bool = False,
    covers: Callable[[str, str], bool] = str.__eq__,
    kind: str = "reach_added",
    is_grave: Callable[[str], object] | None = None,
) -> None:
    """Reports each new item, such as a host, or with `restricts` each that is gone.

    `covers(a, b)` says whether item `a` already includes `b`. In `effect`, `{}` stands for the item.
    """
    kept, changed = (after, before) if restricts else (before, after)
    known = [item.value for item in kept]
    for item in changed:
        if not any(covers(other, item.value) for other in known):
            known.append(item.value)
            name, entry = quote(item.name), quote(item.value)
            message = f"{name} {'lost' if restricts else 'gained'} an entry. {effect.format(entry)}"
            step = f"Put {entry} back in {name}" if restricts else f"Remove {entry} from {name}"
            rating: Severity | None = "high" if is_grave and is_grave(item.value) else None
            place = item.place._replace(line=None) if restricts else item.place
            # What a lost entry exposes turns on the whole file: on the entries that are left, and on grants.
            cause = "" if restricts else cause_of(None, {item.name: item.value})
            fix = f"{step}, unless the change is meant."
            comparison.add(kind, place, message, fix, severity=rating, cause=cause)


def covers_folder(outer: str, inner: str) -> bool:
    outer, inner = normpath(outer), normpath(inner)
    if outer == ".":
        return not inner.startswith(("/", "~", "..", "$"))
    return f"{inner}/".startswith(f"{outer.rstrip('/')}/") and not inner[len(outer) :].startswith("/..")


def covers_host(outer: str, inner: str) -> bool:
    outer, inner = outer.lower(), inner.lower()
    return outer in (inner, "*") or (outer.startswith("*.") and inner.endswith(outer[1:]))


def report_unknown(
    comparison: SettingsComparison, before: Setting, after: Setting, known: Collection[str]
) -> None:
    """Reports each member that is not among the known ones, and has changed. Its value is not shown."""
    old: Mapping[str, Setting] = before.members()
    for key in {**old, **after.members()}:
        was, now = before.get(key), after.get(key)
        if key in known or canonical(was.value) == canonical(now.value):
            continue
        verb = "is new" if was.value is None else "is gone" if now.value is None else "changed"
        advice = suggestion(key, known) if known else ""
        fix = f"Look up {quote(now.name)} in the agent's manual"
        fix += f"; {advice}" if advice.endswith("?") else "."
        message = f"{quote(now.name)} {verb}. Remit does not know this setting, so it may allow more."
        is_harmless = now.value is None and not _RESTRICTING.search(key)
        severity: Severity | None = "low" if is_harmless else None
        comparison.add(
            "unknown_setting", now.place, message, fix, severity=severity, cause=change_of(was, now)
        )
