"""The two sides of a pull request's preview, at commits that belong together."""

import os
import posixpath
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from remit.errors import InputError
from remit.formats.default_names import MANIFEST_NAMES, RULES_NAMES, TRACE_NAMES
from remit.formats.files import decode_source, display_name, read_bytes
from remit.formats.manifest import parse_manifest
from remit.formats.scratch import Scratch
from remit.github.api import GitHub
from remit.github.commits import preview_base
from remit.github.event import Context
from remit.github.merging import MergedTree, merged_file
from remit.github.trees import ApiTree, Objects
from remit.rules.pack import parse_pack
from remit.runtime.preview_inputs.files import add_calls
from remit.runtime.preview_inputs.settings_trees import Tree, collect_settings
from remit.text import quote
from remit_schemas import limits
from remit_schemas.preview import AgentSettings, PreviewJob, SourceFile
from remit_schemas.problems import Problem


@dataclass
class Sides:
    """`skipped` says why there is no `job`, or why it has only the settings.

    That is an error unless there is nothing to preview.
    """

    # The manifest's path as configured, which stays the same if a push renames Ledgix's file to ours.
    comment_key: str
    manifest_path: str | None
    # The commit that head's files were read from: head itself, or the trial merge.
    commit: str
    job: PreviewJob | None = None
    skipped: list[str] = field(default_factory=list)
    is_error: bool = False
    warnings: list[str] = field(default_factory=list)


class SideReader:
    """Base is the base branch's tip, and head what a merge into it would give.

    Paths are relative to the workspace, which is the repository's root.
    """

    def __init__(self, context: Context, github: GitHub, base: str, head: str, tip: str) -> None:
        self._context, self._github, self._head = context, github, head
        self._warnings: list[str] = []
        self._file = cache(github.file)
        self._base, self._before, self._checkout_is_head, self._base_error, self._merge = preview_base(
            context, github, base, head, tip
        )

    def read(self, manifest: str, rules: str, traces: list[str]) -> Sides:
        """Empty paths stand for the default files. Raises `GitHubError`."""
        manifests = self._named(manifest) or [*MANIFEST_NAMES]
        folder, name = posixpath.split(manifests[0])
        # A manifest that the change renames from Ledgix's name to ours is still the same one.
        earlier = [posixpath.join(folder, other) for other in MANIFEST_NAMES if name in MANIFEST_NAMES]
        packs = self._named(rules) or [posixpath.join(folder, RULES_NAMES[0]), RULES_NAMES[0]]
        sides = Sides(manifests[0], manifests[0], self._merge or self._head, warnings=self._warnings)
        if self._base_error:
            sides.skipped, sides.is_error = [self._base_error], True
            return sides
        try:
            head = _first(self._at_head, manifests, limits.MANIFEST_BYTES)
            if head is None:
                return self._without_manifest(sides, manifests, traces, is_expected=bool(manifest or rules))
            sides.manifest_path = head.name
            parse_manifest(head)
            head_rules = _first(self._at_head, packs, limits.RULE_PACK_BYTES)
            if head_rules:
                parse_pack(head_rules)
            elif rules:
                raise InputError(Problem(packs[0], "does not exist; check `rules-path`"))
            self._refuse_hidden_change(head, manifests, limits.MANIFEST_BYTES, "authority-path")
            base = self._usable_at_base([head.name, *earlier], limits.MANIFEST_BYTES, parse_manifest)
            if base:
                self._refuse_hidden_change(head_rules, packs, limits.RULE_PACK_BYTES, "rules-path")
            settings = self._settings()
        except InputError as error:
            return self._refused(sides, [str(problem) for problem in error.problems], traces)
        if head.name != manifests[-1] and self._at_head(manifests[-1], limits.MANIFEST_BYTES) is not None:
            unread = f"{quote(manifests[-1])} is not previewed, as {quote(head.name)} comes first"
            self._warnings.append(f"{unread}; delete one, or set `authority-path`.")
        job = PreviewJob(
            head_manifest=head,
            head_rules=head_rules,
            base_manifest=base,
            base_rules=self._usable_at_base(packs, limits.RULE_PACK_BYTES, parse_pack),
            settings=settings,
        )
        sides.job = self._completed(job, traces)
        return sides

    def _settings(self) -> AgentSettings | None:
        objects = Objects(self._github, self._context.workspace)
        base = ApiTree(objects, self._base)
        head: Tree = ApiTree(objects, self._merge or self._head)
        if self._before != self._base:
            head = MergedTree(ApiTree(objects, self._before), base, head)
        settings = collect_settings(base, head)
        if settings and self._context.default_branch:
            settings.default_branches = [self._context.default_branch]
        return settings

    def _refused(self, sides: Sides, reasons: list[str], traces: list[str]) -> Sides:
        """A broken manifest or pack must not hide a change of settings."""
        sides.skipped, sides.is_error = reasons, True
        try:
            settings = self._settings()
        except InputError as error:
            sides.skipped = [*dict.fromkeys([*reasons, *map(str, error.problems)])]
            return sides
        if settings and settings.is_changed():
            sides.manifest_path, sides.job = None, self._completed(PreviewJob(settings=settings), traces)
        return sides

    def _completed(self, job: PreviewJob, traces: list[str]) -> PreviewJob:
        pull = self._context.event.pull_request
        job.repository, job.pull_request = self._context.repository, pull.number or None if pull else None
        job.base_sha, job.head_sha = self._base, self._head
        self._add_traces(job, traces)
        return job

    def _named(self, path: str) -> list[str]:
        if not path:
            return []
        workspace = self._context.workspace
        file = Path(os.path.normpath(workspace / path))
        return [(file.relative_to(workspace) if file.is_relative_to(workspace) else file).as_posix()]

    def _refuse_hidden_change(
        self, chosen: SourceFile | None, paths: list[str], limit: int, setting: str
    ) -> None:
        """A new copy that comes first would hide a change to the file that the agent still reads."""
        if chosen is None or chosen.name == paths[-1]:
            return
        hidden = self._at_head(paths[-1], limit)
        if hidden in (None, chosen.text.encode()) or self._at_base(chosen.name, limit) is not None:
            return
        if self._at_base(paths[-1], limit) not in (None, hidden):
            fix = f"delete one, name one in `{setting}`, or make the two changes in turn"
            raise InputError(Problem(paths[-1], f"changes, and the new {quote(chosen.name)} hides it; {fix}"))

    def _without_manifest(
        self, sides: Sides, paths: list[str], traces: list[str], *, is_expected: bool
    ) -> Sides:
        fix = "Make one with `remit init TOOLS.json`, or set `authority-path`."
        missing = f"The manifest {quote(paths[0])} is missing. {fix}"
        former = next((p for p in paths if self._at_base(p, limits.MANIFEST_BYTES) is not None), None)
        if former:
            deleted = f"This change deletes the manifest {quote(former)}, so it cannot be previewed."
            return self._refused(sides, [deleted], traces)
        if settings := self._settings():
            sides.manifest_path, sides.job = None, self._completed(PreviewJob(settings=settings), traces)
            self._warnings += [missing] if is_expected else []
        else:
            sides.skipped = [missing, "No agent has settings here either, such as `.claude/settings.json`."]
        return sides

    def _usable_at_base(
        self, paths: list[str], limit: int, parse: Callable[[SourceFile], object]
    ) -> SourceFile | None:
        """A pull request that fixes a broken file must still get its preview."""
        try:
            source = _first(self._at_base, paths, limit)
            if source:
                source.name += f"@{self._base[:12]}"
                parse(source)
        except InputError as error:
            self._warnings.append(f"Left out at base, as it is not valid: {error.problems[0]}.")
            return None
        return source

    def _add_traces(self, job: PreviewJob, named: list[str]) -> None:
        texts = Scratch()
        for path in [path for each in named for path in self._named(each)] or TRACE_NAMES:
            data = self._in_change(path, limits.TRACE_BYTES)
            if data is None:
                if named:
                    self._warnings.append(f"The trace {quote(path)} is missing; check `trace-path`.")
                continue
            # Read from a copy: the content may come from the API, and no neighbouring file may be read.
            with TemporaryDirectory() as folder:
                (copy := Path(folder, Path(path).name)).write_bytes(data)
                add_calls(job, copy, display_name(Path(path)), texts, is_default=not named)
            if not named:
                break

    def _at_base(self, path: str, limit: int) -> bytes | None:
        return None if posixpath.isabs(path) else self._file(self._base, path, limit)

    def _at_head(self, path: str, limit: int) -> bytes | None:
        data = self._in_change(path, limit)
        if self._before == self._base or posixpath.isabs(path):
            return data
        return merged_file(path, self._file(self._before, path, limit), self._at_base(path, limit), data)

    def _in_change(self, path: str, limit: int) -> bytes | None:
        # Under `pull_request_target` the checkout is base, and comparing it with base would show no change.
        if not self._checkout_is_head and not posixpath.isabs(path):
            return self._file(self._head, path, limit)
        workspace = self._context.workspace
        file = Path(os.path.realpath(workspace / path))
        # A link of the pull request's could have the runner's files quoted in a comment, or sent away.
        is_inside = file.is_relative_to(workspace) and not file.is_relative_to(workspace / ".git")
        if not is_inside and not posixpath.isabs(path):
            raise InputError(Problem(path, "is a link out of the repository's files; commit the file itself"))
        return read_bytes(file, limit) if os.path.lexists(file) else None


def _first(read: Callable[[str, int], bytes | None], paths: Iterable[str], limit: int) -> SourceFile | None:
    for path in dict.fromkeys(paths):
        if (data := read(path, limit)) is not None:
            return decode_source(display_name(Path(path)), data)
    return None
