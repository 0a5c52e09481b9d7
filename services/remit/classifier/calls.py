"""Classifying all the calls of a run, in order."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, repeat
from typing import TYPE_CHECKING

from msgspec.structs import replace

from remit.classifier import tools
from remit.classifier.collector import EffectCollector
from remit.classifier.local import Tracing, follow_write, needed_files, note_access, with_local_reading
from remit.classifier.locations import PathResolver
from remit.classifier.memory import CallMemory, Facts
from remit.classifier.programs import Programs
from remit.classifier.project import ProjectRules, RulesForRun
from remit.classifier.questions import are_answered_alike
from remit.classifier.scope import Scope
from remit.classifier.shell.walk import LimitExceededError, ScriptWalker
from remit.classifier.sources import FileSource, JobFiles
from remit.classifier.written import covers
from remit_schemas.actions import Classification, Effect
from remit_schemas.project_files import ProjectFiles
from remit_schemas.transcripts import (
    POWERSHELL_SESSION,
    AgentPaths,
    Call,
    CallStatus,
    Fetch,
    FileAccess,
    KnownEffect,
    Operation,
    Shell,
    Skill,
)

if TYPE_CHECKING:
    from remit.shortcuts import Ahead

INTERNAL_ERROR_NOTE = "Remit failed to read it"

_CACHED_COMMANDS = 10_000
# A second process pays for itself from about here.
_COMMANDS_TO_SHARE = 500
# Less than half, as this process also classifies again the later calls that depend on earlier ones.
_OWN_SHARE = 0.45

_Key = tuple[tuple[Operation, ...], CallStatus]
_Result = tuple[Classification, CallMemory]


def classify_calls(
    calls: Sequence[Call],
    agent_paths: AgentPaths,
    rules: ProjectRules | None = None,
    changed_paths: Collection[str] = (),
    project_files: ProjectFiles | FileSource | None = None,
    tracing: Tracing | None = None,
) -> list[Classification]:
    """Returns a classification for each call.

    The project's rules are tried in a second pass, because a rule does not apply to a script that is among
    `changed_paths` or that any call of the run writes. `project_files` are those of a job, or a source that
    reads each when a call first needs it.
    """
    from remit.shortcuts import LENT, Shortcuts  # noqa: PLC0415  # the hook's start-up time

    resolver = PathResolver(agent_paths)
    files = JobFiles(project_files) if isinstance(project_files, ProjectFiles | None) else project_files
    shortcuts = LENT.get() or Shortcuts()
    cache = shortcuts.results_for(agent_paths)
    first = _RunClassifier(resolver, None, files, tracing, cache)
    with first.guesses(calls, shortcuts.ahead) as guesses:
        classified = first.classify(calls, guesses)
    if rules is None or not any(e.action_class == "unknown_effect" for c in classified for e in c.effects):
        return classified
    written = {
        path
        for call, classification in zip(calls, classified, strict=True)
        if call.status != "refused"
        for path in classification.writes
    }
    for_run = RulesForRun(rules, written.union(changed_paths))
    return _RunClassifier(resolver, for_run, files, tracing, cache).classify(calls)


def classify_next(
    call: Call,
    facts: Facts,
    agent_paths: AgentPaths,
    files: FileSource,
    rules: Callable[[], tuple[ProjectRules, Iterable[str]] | None],
) -> tuple[Classification, Facts]:
    """Classifies one call of a run that goes on, and returns the facts that it adds to the earlier calls'.

    `rules` gives the project's rules with the paths changed so far, and is called only if they are needed.
    """

    def classified(for_run: RulesForRun | None) -> tuple[Classification, Facts]:
        memory = CallMemory(call.status, facts)
        found = _RunClassifier(PathResolver(agent_paths), for_run, files, None, {}).classify_call(
            call, memory
        )
        return with_local_reading(found, call.local) if call.local else found, memory.learnt

    found, learnt = classified(None)
    if any(effect.action_class == "unknown_effect" for effect in found.effects) and (declared := rules()):
        return classified(RulesForRun(declared[0], [*declared[1], *found.writes]))
    return found, learnt


class _RunClassifier:
    def __init__(
        self,
        resolver: PathResolver,
        rules: RulesForRun | None,
        files: FileSource,
        tracing: Tracing | None,
        cache: dict[_Key, _Result],
    ) -> None:
        self._resolver, self._rules, self._programs = resolver, rules, Programs(rules, files)
        self._tracing, self._local = tracing, tracing.local if tracing else None
        self._facts: Facts = {}
        self._cache = cache
        # Equal results share one object, which saves memory in a long run.
        self._interned: dict[Classification, Classification] = {}

    def classify(self, calls: Sequence[Call], guesses: Iterable[_Result | None] = ()) -> list[Classification]:
        found: list[Classification] = []
        # For each file that ran since the run wrote it: the calls, and their effect if no commit follows.
        uncommitted: dict[str, dict[int, Effect]] = {}
        for index, (call, guess) in enumerate(zip(calls, chain(guesses, repeat(None)), strict=False)):
            classification, memory = self._classify_cached(call, guess)
            found.append(classification)
            if self._tracing:
                self._tracing.needed[index] = needed_files(call, memory)
            for event, path, effect in memory.events if call.status != "refused" else ():
                if effect:
                    uncommitted.setdefault(path, {})[index] = effect
                elif event == "committed":
                    uncommitted.clear()
                elif event != "ran":
                    for lost in [file for file in uncommitted if covers(path, file)]:
                        _add_lost_version(found, uncommitted.pop(lost), is_restored=event == "restored")
        for index, call in enumerate(calls):
            if call.local:
                found[index] = with_local_reading(found[index], call.local)
        return found

    @contextmanager
    def guesses(self, calls: Sequence[Call], ahead: "Ahead | None") -> Iterator[Iterable[_Result | None]]:
        """Has the later calls of a long run classified elsewhere, as if the run began with them."""
        if ahead is None or self._local or len(calls) < _COMMANDS_TO_SHARE:
            yield ()
            return
        firsts: dict[_Key, int] = {}
        for index, key in enumerate(map(_key_of, calls)):
            if key and key not in self._cache:
                firsts.setdefault(key, index)
        if len(firsts) < _COMMANDS_TO_SHARE:
            yield ()
            return
        own = [*firsts.values()][int(len(firsts) * _OWN_SHARE)]
        other = _RunClassifier(self._resolver, self._rules, self._programs.files, self._tracing, self._cache)
        with ahead(map(other._guess, calls[own:])) as later:
            yield chain(repeat(None, own), later)

    def _guess(self, call: Call) -> _Result | None:
        found, memory = self._classify_cached(call, None)
        return (found, memory.without_facts()) if _key_of(call) else None

    def _classify_cached(self, call: Call, guess: _Result | None) -> _Result:
        """Caches by command, which agents repeat, and which each pass over a run meets again."""
        key = _key_of(call)
        cached = self._cache.get(key) if key else None
        if cached and self._holds(cached[1]):
            cached[1].keep(self._facts)
            return cached
        if guess and self._holds(guess[1]):
            found, memory = guess
        else:
            memory = CallMemory(call.status, self._facts)
            found = self.classify_call(call, memory)
        result = self._interned.setdefault(found, found), memory
        # The cache would keep every version of every script alive.
        holds_text = self._local and needed_files(call, memory)
        if key and not holds_text and (cached or len(self._cache) < _CACHED_COMMANDS):
            self._cache[key] = result
        memory.keep(self._facts)
        return result

    def _holds(self, memory: CallMemory) -> bool:
        if memory.is_incomplete or not memory.holds_for(self._facts):
            return False
        try:
            return not memory.asked or are_answered_alike(memory.asked, self._programs.files, self._rules)
        except Exception:  # noqa: BLE001 - classifying the call afresh meets it again, and reports it
            return False

    def classify_call(self, call: Call, memory: CallMemory) -> Classification:
        if (
            self._tracing
            and len(call.operations) == 1
            and type(access := call.operations[0]) is FileAccess
            and (noted := note_access(access, self._resolver, memory, self._tracing))
        ):
            return noted
        collector = EffectCollector(self._resolver, memory)
        for operation in call.operations:
            if isinstance(operation, KnownEffect):
                verb = operation.verb or ("tool" if operation.action_class == "unknown_effect" else None)
                collector.add(operation.action_class, operation.cause, verb=verb, target=operation.target)
                collector.writes_unnamed |= operation.action_class in ("task_create", "repository_write")
                continue
            walker = ScriptWalker(collector, self._programs)
            recorded = None if isinstance(operation, Fetch) else operation.directory
            directory = self._resolver.locate(recorded or ".", self._resolver.root).absolute
            scope = Scope(collector, walker, cause_of(operation), directory)
            if call.status == "failed" and len(call.operations) == 1 and isinstance(operation, FileAccess):
                scope.write_kind = "nothing"
            try:
                if isinstance(operation, Shell):
                    _run_shell(operation, walker, scope)
                elif isinstance(operation, Skill):
                    self._run_skill(call, operation, scope)
                elif isinstance(operation, FileAccess) and self._local and operation.access == "write":
                    follow_write(call, operation, scope, self._local)
                elif isinstance(operation, FileAccess):
                    tools.classify_file_access(operation, scope)
                elif isinstance(operation, Fetch):
                    tools.classify_fetch(operation.url, scope)
                else:
                    tools.classify_other_tool(operation, scope, self._programs)
            except LimitExceededError as error:
                scope.unknown(f"it passes the limit of {error}")
            except Exception as error:  # noqa: BLE001 - a bug here must not cost the run its receipt
                from remit.classifier.bugs import log_bug  # noqa: PLC0415  # start-up time

                log_bug(error)
                memory.is_incomplete = True
                scope.unknown(f"{INTERNAL_ERROR_NOTE} ({type(error).__name__}); please report it")
        return collector.classification()

    def _run_skill(self, call: Call, skill: Skill, scope: Scope) -> None:
        from remit.classifier.skills import read_skill  # noqa: PLC0415  # start-up time

        if not (self._local and read_skill(call, skill, scope, self._local)) and not skill.seems_inert:
            note = "its file was not found, and may hold shell lines"
            self._programs.try_project_rule([f"tool:{skill.name}"], [], scope, note)


def _key_of(call: Call) -> _Key | None:
    """Only for commands. Other operations are quick, and some read the text that file tools wrote."""
    for operation in call.operations:
        if type(operation) is not Shell:
            return None
    return call.operations, call.status


def _add_lost_version(found: list[Classification], effects: dict[int, Effect], *, is_restored: bool) -> None:
    """A version that the run threw away is the agent's code. One that it worked on further is a draft."""
    for index, effect in effects.items():
        if is_restored:
            effect = replace(effect, verb="agent_code", in_named_task=False, declaration=None)
        found[index] = replace(found[index], effects=(*found[index].effects, effect))


def _run_shell(shell: Shell, walker: ScriptWalker, scope: Scope) -> None:
    """A persistent shell starts in any of the folders that its last command may have ended in."""
    memory, folders = scope.collector.memory, ("folders", shell.session or "")
    scope.collector.trees.script = shell.command
    if shell.branch:
        scope.collector.trees.record(scope.directory, shell.branch)
    starts = memory.recall(folders) if shell.session else None
    ends = walker.run_call(shell.command, scope, starts if isinstance(starts, tuple) else (scope.directory,))
    if shell.session and shell.session.endswith(POWERSHELL_SESSION):
        from remit.classifier.powershell.folders import folders_after  # noqa: PLC0415  # start-up time

        ends = folders_after(shell.command, scope, ends)
    if shell.session:
        memory.learn(folders, ends)


def cause_of(operation: Operation) -> str:
    if isinstance(operation, Shell):
        return operation.command
    if isinstance(operation, FileAccess):
        return operation.path
    if isinstance(operation, Fetch):
        return operation.url or "web search"
    if isinstance(operation, KnownEffect):
        return operation.cause
    if isinstance(operation, Skill):
        return f"skill {operation.name}"
    return f"{operation.server}: {operation.name}" if operation.server else operation.name
