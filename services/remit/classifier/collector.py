"""Collecting the effects of one call."""

from remit.classifier.locations import PathResolver
from remit.classifier.memory import CallMemory
from remit.classifier.values import ANY_PATH, UNKNOWN
from remit.classifier.worktrees import Worktrees
from remit.formats.regexes import regex
from remit.text import shorten
from remit_schemas import limits
from remit_schemas.actions import VERBS, WITHOUT_TARGETS, ActionClass, Classification, Effect
from remit_schemas.history import MASK

# Pass this as a verb that the call does not show.
NOT_SHOWN = UNKNOWN

_CAUSE_CHARACTERS = 200
# The verbs of these differ so much in gravity that none is assumed. Any other class defaults to its first.
_WITHOUT_USUAL_VERB = ("dependency_install", "git_push", "pull_request_write")
# How a declaration names a tool.
_TOOL = regex(r"^(?:mcp:(\S+) |tool:)")


class EffectCollector:
    """Keeps the first cause of each distinct effect."""

    def __init__(self, resolver: PathResolver, memory: CallMemory) -> None:
        self.resolver, self.memory = resolver, memory
        self.effects: dict[object, Effect] = {}
        # With True for a file that is only restored.
        self.writes: dict[str, bool | None] = {}
        self.writes_unnamed = self.has_computed_names = False
        self.task_definitions: dict[str, None] = {}
        self.worktrees: dict[str, None] = {}
        self.trees = Worktrees(resolver, memory)
        # For each variable that the call sets: the last `NAME=VALUE`, and the command that holds it.
        self.settings: dict[str, tuple[str, str]] = {}
        # The hosts of those that redirect requests, such as `https_proxy`.
        self.detours: dict[str, str | None] = {}

    def add(
        self,
        action_class: ActionClass,
        cause: str,
        note: str | None = None,
        declaration: str | None = None,
        *,
        verb: str | None = None,
        target: str | None = None,
        names_only: bool = False,
        deletes: bool = False,
    ) -> None:
        """Past the limit, targets are dropped, so that a contract which names any cannot pass the call."""
        if verb is None and action_class not in _WITHOUT_USUAL_VERB:
            verb = VERBS[action_class][0]
        if action_class == "unknown_effect" and target:
            target = _TOOL.sub(lambda found: f"{found[1]}/" if found[1] else "", target)
        has_room = len(self.effects) < limits.EFFECTS_PER_CALL
        target = _shown(target) if target and has_room and action_class not in WITHOUT_TARGETS else None
        key: object = (action_class, verb, target, names_only, deletes)
        if action_class == "unknown_effect":
            self.writes_unnamed = True
            key = (key, cause, declaration) if has_room else key
        if key not in self.effects:
            shown = shorten(cause, _CAUSE_CHARACTERS).replace(UNKNOWN, "…")
            verb = None if verb == NOT_SHOWN else verb
            self.effects[key] = Effect(
                action_class, shown, note, declaration, action_class, verb, target, names_only, deletes
            )

    def classification(self) -> Classification:
        return Classification(
            tuple(self.effects.values()),
            tuple(self.writes),
            self.writes_unnamed,
            tuple(self.task_definitions),
            tuple(self.worktrees),
            tuple(filter(self.writes.get, self.writes)),
        )


def _shown(target: str) -> str | None:
    """A computed or masked part may be anything. If the target begins with one, it shows nothing."""
    target = target.replace(MASK, UNKNOWN)
    if target.startswith(UNKNOWN) or len(target) > limits.PATTERN_CHARACTERS:
        return None
    return target.replace(UNKNOWN, ANY_PATH)
