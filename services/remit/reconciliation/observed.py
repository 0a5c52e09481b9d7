"""A transcript's calls with their classes: the basis of a receipt and of `remit inspect`."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import islice

from msgspec import UNSET
from msgspec.structs import asdict, astuple, replace

from remit.classifier import ProjectRules, classify_calls
from remit.classifier.calls import cause_of
from remit.classifier.writes import NamedWrites
from remit.contracts.grants import Authority, is_unknown, is_violation
from remit.contracts.targets import Surroundings
from remit.formats.paths import may_be_root
from remit.text import shorten
from remit_schemas import limits
from remit_schemas.actions import ACTION_CLASSES, ActionClass, Classification, Effect
from remit_schemas.project_files import ProjectFiles
from remit_schemas.receipt import Action, Inspection, Usage
from remit_schemas.transcripts import (
    UNSEEN_SUBAGENT,
    AgentPaths,
    Call,
    FileAccess,
    Gap,
    Operation,
    Shell,
    Tokens,
    Transcript,
)


@dataclass(frozen=True)
class ObservedRun:
    transcript: Transcript
    agent_paths: AgentPaths
    classifications: list[Classification]

    @classmethod
    def classify(
        cls,
        transcript: Transcript,
        agent_paths: AgentPaths,
        rules: ProjectRules | None,
        changed_paths: Collection[str],
        *,
        find_worktrees: bool,
        project_files: ProjectFiles | None = None,
    ) -> "ObservedRun":
        """With `find_worktrees`, a worktree that the run created counts as part of the repository."""

        def classified(paths: AgentPaths) -> "ObservedRun":
            found = classify_calls(transcript.calls, paths, rules, changed_paths, project_files)
            return cls(transcript, paths, found)

        run, paths = classified(agent_paths), agent_paths
        for worktree, is_certain in run._new_worktrees().items() if find_worktrees and paths.roots else ():
            with_worktree = replace(paths, roots=(*paths.roots, worktree))
            if is_certain:
                paths = with_worktree
                continue
            # It counts only if the run wrote changed files there. Lookalikes have no bearing on this.
            run = run if run.agent_paths.roots == paths.roots else classified(paths)
            wider = classified(with_worktree)
            if wider._writes_to(changed_paths) > run._writes_to(changed_paths):
                run, paths = wider, with_worktree
            else:
                paths = replace(paths, lookalikes=(*paths.lookalikes, worktree))
        return run if run.agent_paths == paths else classified(paths)

    def _new_worktrees(self) -> dict[str, bool]:
        """Maps each to whether it was surely created. After a `|` or `;`, success does not show that."""
        made: dict[str, bool] = {}
        for call, classification in zip(self.transcript.calls, self.classifications, strict=True):
            if call.status == "succeeded" and classification.worktrees:
                commands = "".join(op.command for op in call.operations if isinstance(op, Shell))
                made |= dict.fromkeys(classification.worktrees, not re.search("[|;\n]", commands))
        roots = [f"{root}/" for root in self.agent_paths.roots]
        new = (
            path for path in made if may_be_root(path) and not any(r.startswith(f"{path}/") for r in roots)
        )
        return {path: made[path] for path in islice(new, limits.WORKTREES)}

    def _writes_to(self, paths: Collection[str]) -> int:
        return sum(path in paths for _, found in self.with_effects for path in found.writes)

    @cached_property
    def with_effects(self) -> list[tuple[int, Classification]]:
        """The calls that may have had effects, numbered from 1. A refused call or a failed edit had none."""
        pairs = enumerate(zip(self.transcript.calls, self.classifications, strict=True), 1)
        return [(index, classification) for index, (call, classification) in pairs if _had_effect(call)]

    @cached_property
    def writes(self) -> NamedWrites:
        return NamedWrites(name for _, found in self.with_effects for name in found.writes)

    def usage(self) -> Usage:
        statuses = [call.status for call in self.transcript.calls]
        tokens = self.transcript.tokens
        if tokens:
            tokens = Tokens(*map(_clamp, astuple(tokens)))
        failed = statuses.count("failed") + statuses.count("refused")
        total = tokens.total if tokens else None
        return Usage(
            self.transcript.format, len(statuses), failed, statuses.count("no_result"), total, tokens
        )

    def actions(self, authority: Authority) -> list[Action]:
        @cache  # most calls of a long run have the same few effects
        def judge(
            effects: tuple[Effect, ...], has_unseen_subagent: bool
        ) -> tuple[tuple[ActionClass, ...], tuple[ActionClass, ...], tuple[Effect, ...]]:
            judged = authority.judge(effects, has_unseen_subagent=has_unseen_subagent)
            violations = [*filter(is_violation, judged)]
            return classes_of(judged), classes_of(violations) if violations else (), judged

        actions = []
        for index, (call, found) in enumerate(
            zip(self.transcript.calls, self.classifications, strict=True), 1
        ):
            judged = judge(found.effects, UNSEEN_SUBAGENT in call.operations)
            summary = shorten("; ".join(map(operation_text, call.operations)), limits.CALL_SUMMARY_CHARACTERS)
            agent = call.agent and _clamp(call.agent)
            prevented_by = (call.prevented_by if call.status == "refused" else None) or UNSET
            actions.append(Action(index, call.tool, call.status, agent, summary, *judged, prevented_by))
        return actions

    def declarations(self, actions: list[Action]) -> str | None:
        """Lines to declare, for the unknown effects that the contract leaves undecided."""
        snippets = {
            effect.declaration
            for action, classification in zip(actions, self.classifications, strict=True)
            if "unknown_effect" in action.classes
            for effect in classification.effects
            if effect.declaration and any(is_unknown(e) and e.cause == effect.cause for e in action.effects)
        }
        return "".join(f"{line}\n" for line in sorted(snippets)) or None

    def gap_text(self, gap: Gap) -> str:
        """Names a file by its number, since file names must not change a receipt's hash."""
        position = (
            [f"transcript {gap.file + 1}"] if gap.file is not None and len(self.transcript.files) > 1 else []
        )
        position += [f"line {gap.line}"] if gap.line else []
        return f"{', '.join(position)}: {gap.message}" if position else gap.message

    def inspection(self) -> Inspection:
        actions = self.actions(Authority(None, Surroundings(None, self.agent_paths)))
        return Inspection(
            **asdict(self.usage()),
            places=self.agent_paths,
            gaps=[self.gap_text(gap) for gap in self.transcript.gaps],
            person_commands=[shell.command for shell in self.transcript.person_commands],
            actions=actions,
            declarations=self.declarations(actions),
        )


def classes_of(effects: Collection[Effect]) -> tuple[ActionClass, ...]:
    classes = {effect.action_class for effect in effects}
    return tuple(sorted(classes, key=ACTION_CLASSES.index) if len(classes) > 1 else classes)


def _clamp(count: int) -> int:
    return min(max(count, 0), limits.LARGEST_COUNT)


def _had_effect(call: Call) -> bool:
    if call.status == "failed":
        return not (len(call.operations) == 1 and isinstance(call.operations[0], FileAccess))
    return call.status != "refused"


def operation_text(operation: Operation) -> str:
    cause = cause_of(operation)
    return f"{operation.access} {cause}" if isinstance(operation, FileAccess) else cause
