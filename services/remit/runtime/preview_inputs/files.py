"""Finding the files of a preview, on disk or in Git."""

from dataclasses import dataclass
from pathlib import Path

from remit.errors import usage_error
from remit.evidence.git import GitError, Repository
from remit.evidence.preview_files import default_manifest, default_rules, find_default, path_from_root
from remit.formats.default_names import MANIFEST_NAMES, RULES_NAMES, TRACE_NAMES
from remit.formats.files import decode_source, display_name, read_source
from remit.formats.scratch import Scratch
from remit.permissions.modules import is_contract_file
from remit.runtime.preview_inputs.git_trees import CommitTree, WorkTree
from remit.runtime.preview_inputs.settings_names import as_settings
from remit.runtime.preview_inputs.settings_trees import collect_settings
from remit.text import quote
from remit_schemas import limits
from remit_schemas.preview import PreviewJob, SourceFile

_NOTHING_TO_PREVIEW = (
    "there is nothing to preview: this repository has no agent's settings, such as .claude/settings.json or "
    f".mcp.json, and there is no {MANIFEST_NAMES[0]} here; for your own agent's tools, make one with "
    "`remit init TOOLS.json`, or pass `--manifest FILE`"
)


def _manifest(path: Path | None) -> SourceFile | None:
    return read_source(path, limits.MANIFEST_BYTES) if path else None


def _pack(path: Path | None) -> SourceFile | None:
    return read_source(path, limits.RULE_PACK_BYTES) if path else None


def add_calls(job: PreviewJob, path: Path, name: str, texts: Scratch, *, is_default: bool) -> None:
    """Of a transcript, the shell and file calls go along only if settings change. A job has one `texts`."""
    earlier = len(job.transcripts)
    from remit.evidence.trace_files import add_trace  # noqa: PLC0415  # start-up time

    add_trace(job, path, name, texts, is_default=is_default)
    if job.transcripts[earlier:] and job.settings and job.settings.is_changed():
        from remit.runtime.preview_inputs import past_runs  # noqa: PLC0415  # start-up time

        past_runs.add_transcript(job.settings, path)


def _repository() -> Repository:
    try:
        return Repository(Path())
    except GitError as error:
        fix = "run it in a repository, or compare two files with `--base FILE --head FILE`"
        raise usage_error(f"Git says {quote(str(error))}; {fix}") from None


def _refuse_deleted_manifest(repository: Repository, commit: str | None) -> None:
    """A preview of the settings alone would pass a change that takes all tools out of view."""
    folders = (
        folder for folder in (Path.cwd(), *Path.cwd().parents) if folder.is_relative_to(repository.root)
    )
    for path in (repository.relative(folder / name) for folder in folders for name in MANIFEST_NAMES):
        if commit and path and repository.read(commit, path, limits.MANIFEST_BYTES) is not None:
            fix = "if it has moved, pass `--manifest FILE`"
            raise usage_error(
                f"this change deletes the manifest {quote(path)}, so it cannot be previewed; {fix}"
            )


@dataclass(frozen=True)
class PreviewFiles:
    """The options of `remit preview` that name its inputs."""

    base_ref: str | None
    manifest: Path | None
    base: Path | None
    head: Path | None
    rules: Path | None
    base_rules: Path | None
    head_rules: Path | None
    traces: list[Path]

    def job(self, *, with_past_runs: bool = False) -> PreviewJob:
        """The calls of this machine's past runs are for a preview that is computed here, and never sent."""
        if self.base_ref is not None and (self.base or self.head):
            raise usage_error("`--base-ref` reads Git and `--base` and `--head` read files; use one way")
        if self.manifest and self.head:
            raise usage_error("`--manifest` and `--head` both name the new manifest; use one")
        job = self._of_files() if self.base or self.head else self._of_repository()
        job.manifest_path, job.rules_path = (
            path_from_root(Path(file.name)) if file else None for file in (job.head_manifest, job.head_rules)
        )
        texts = Scratch()
        for path in self.traces or filter(None, [find_default(TRACE_NAMES)]):
            add_calls(job, path, display_name(path), texts, is_default=not self.traces)
        if with_past_runs and job.base_sha and not self.traces and job.settings and job.settings.is_changed():
            from remit.runtime.preview_inputs import past_runs  # noqa: PLC0415  # start-up time

            job.settings.recorded = job.settings.recorded or past_runs.runs_on_this_machine(_repository())
        return job

    @property
    def _names_rules(self) -> bool:
        return bool(self.rules or self.base_rules or self.head_rules)

    def _with_manifest(self, manifest: SourceFile, rules: Path | None) -> PreviewJob:
        head_rules, base_rules = _pack(self.head_rules or rules), _pack(self.base_rules)
        return PreviewJob(head_manifest=manifest, head_rules=head_rules, base_rules=base_rules)

    def _of_files(self) -> PreviewJob:
        path = self.head or self.manifest or default_manifest()
        head, base = read_source(path, limits.MANIFEST_BYTES), _manifest(self.base)
        if settings := as_settings((self.base, base) if self.base and base else None, (path, head)):
            if self._names_rules:
                raise usage_error(f"{quote(str(path))} has an agent's settings, which no rule pack goes with")
            return PreviewJob(settings=settings)
        rules = self.rules or default_rules(path)
        job = self._with_manifest(head, rules)
        job.base_manifest = base
        job.base_rules = job.base_rules or (_pack(rules) if self.head_rules else job.head_rules)
        return job

    def _of_repository(self) -> PreviewJob:
        manifest = self.manifest or (
            default_manifest() if self._names_rules else find_default(MANIFEST_NAMES)
        )
        rules = self.rules or (manifest and default_rules(manifest))
        job = self._with_manifest(read_source(manifest, limits.MANIFEST_BYTES), rules) if manifest else None
        repository = _repository()
        commit = self._base_commit(repository)
        base = CommitTree(repository.root, commit) if commit else None
        settings = collect_settings(base, WorkTree(repository.root))
        if job is None:
            _refuse_deleted_manifest(repository, commit)
            if settings is None:
                raise usage_error(_NOTHING_TO_PREVIEW)
            job = PreviewJob(settings=settings)
        job.settings = settings
        if settings and any(is_contract_file(file.name) for file in (*settings.base, *settings.head)):
            from remit.evidence.bases import default_branch_names  # noqa: PLC0415  # start-up time

            head = repository.commit("HEAD") or ""
            settings.default_branches = default_branch_names(repository, head, [self.base_ref])
        if commit:
            job.repository, job.base_sha, job.head_sha = repository.name(), commit, repository.commit("HEAD")
        if commit and manifest:
            self._add_base_from_git(job, repository, commit, manifest, rules)
        return job

    def _base_commit(self, repository: Repository) -> str | None:
        if self.base_ref is None and repository.commit("HEAD") is None and not repository.default_branch():
            return None  # before the first commit, everything is new
        commit = repository.fork_point() if self.base_ref is None else repository.commit(self.base_ref)
        if commit is None:
            raise usage_error(
                f"there is no commit {quote(self.base_ref or '')}; check `--base-ref`, or fetch it"
            )
        return commit

    def _add_base_from_git(
        self, job: PreviewJob, repository: Repository, commit: str, manifest: Path, rules: Path | None
    ) -> None:
        def at_base(paths: list[Path], limit: int) -> SourceFile | None:
            for inside in filter(None, map(repository.relative, paths)):
                data = repository.read(commit, inside, limit)
                if data is None and (former := repository.former_path(commit, inside)):
                    inside, data = former, repository.read(commit, former, limit)
                if data is not None:
                    return decode_source(f"{display_name(Path(inside))}@{commit[:12]}", data)
            return None

        if repository.relative(manifest) is None:
            raise usage_error(
                f"{quote(str(manifest))} is outside the repository; use `--base FILE --head FILE`"
            )
        earlier_names = [
            manifest.with_name(name) for name in MANIFEST_NAMES if manifest.name in MANIFEST_NAMES
        ]
        job.base_manifest = at_base([manifest, *earlier_names], limits.MANIFEST_BYTES)
        if self.base_rules:
            return
        if self.rules and repository.relative(self.rules) is None:
            job.base_rules = _pack(rules)
        else:
            # Head's path is tried first. A pack that the change deletes or moves was still in force at base.
            folders = [manifest.parent, Path(), repository.root]
            if job.base_manifest:
                folders.insert(1, (repository.root / job.base_manifest.name).parent)
            named = filter(None, [None if self.rules else self.head_rules, rules])
            job.base_rules = at_base(
                [*named, *(folder / RULES_NAMES[0] for folder in folders)], limits.RULE_PACK_BYTES
            )
