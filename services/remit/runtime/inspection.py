"""Classifying calls without a contract, in just the way that a reconciliation does."""

import posixpath
from contextlib import closing, suppress
from pathlib import Path

from remit.classifier import ProjectRules, classify_calls, parse_project_rules
from remit.classifier.sources import JobFiles
from remit.console import working
from remit.errors import UnavailableError
from remit.evidence.call_evidence import mask_and_locate
from remit.evidence.collection import unread_files
from remit.evidence.git import GitError, Repository, current_repository
from remit.evidence.git_files import GitFiles
from remit.evidence.local_code import may_run_local_code, read_local_code
from remit.evidence.preview_files import find_default
from remit.evidence.project_files import collect_project_files
from remit.formats.default_names import EFFECTS_NAME
from remit.formats.files import read_source
from remit.formats.paths import normal_path
from remit.reconciliation.observed import ObservedRun
from remit.runtime.jobs import with_shortcuts
from remit.transcripts.inputs import ToolInputs
from remit.transcripts.reading import read_transcripts_and_paths
from remit_schemas import limits
from remit_schemas.actions import Effect
from remit_schemas.problems import Problem
from remit_schemas.project_files import ProjectFiles
from remit_schemas.receipt import Inspection
from remit_schemas.transcripts import AgentPaths, Call, FileAccess, Shell, Transcript


def read_project_rules(path: Path | None) -> ProjectRules | None:
    path = path or find_default((EFFECTS_NAME,))
    return parse_project_rules(read_source(path, limits.EFFECTS_BYTES)) if path else None


@working("Reading the evidence")
@with_shortcuts()
def inspect_transcripts(
    paths: list[Path], roots: list[str], rules: ProjectRules | None
) -> tuple[Inspection | None, list[Problem]]:
    """Returns what could be read, if anything, and a problem for each file that could not."""
    with closing(ToolInputs()) as inputs:
        repository = current_repository()
        transcript, _ = read_transcripts_and_paths(
            paths, inputs, lambda: repository.common_folder() if repository else None
        )
        transcript, agent_paths = mask_and_locate(transcript, None, roots, rules)
        files = _committed_files(repository) if repository else None
        files = (
            files if repository and files and _is_run_of(repository, files, transcript, agent_paths) else None
        )
        found = collect_project_files(files, transcript.calls, agent_paths) if files else ProjectFiles()
        if may_run_local_code(transcript.calls, found):
            transcript.calls = read_local_code(
                transcript.calls, inputs, agent_paths, files or JobFiles(), rules
            )
    run = ObservedRun.classify(
        transcript, agent_paths, rules, (), find_worktrees=not roots, project_files=found
    )
    return run.inspection() if transcript.format else None, unread_files(transcript)


def files_at(root: str) -> GitFiles | None:
    """The committed files of the repository with this root, if this machine has one there."""
    with suppress(GitError, UnavailableError):
        repository = Repository(Path(root))
        return _committed_files(repository) if repository.root == Path(root).resolve() else None
    return None


def _committed_files(repository: Repository) -> GitFiles | None:
    """HEAD need not be the run's change, so a file that it lacks may still be the project's."""
    head = repository.commit("HEAD")
    with suppress(GitError):
        return GitFiles(repository.root, None, head) if head else None
    return None


def _is_run_of(
    repository: Repository, files: GitFiles, transcript: Transcript, agent_paths: AgentPaths
) -> bool:
    """Whether the run's folder has the repository's name, or most of the files that it read are there."""
    if repository.root.name in map(posixpath.basename, agent_paths.roots):
        return True
    accesses = (op for call in transcript.calls for op in call.operations if isinstance(op, FileAccess))
    paths = {
        normal_path(access.path, access.directory) or "" for access in accesses if access.access != "list"
    }
    inside = [
        path[len(root) + 1 :] for path in paths for root in agent_paths.roots if path.startswith(f"{root}/")
    ]
    return 2 * sum(path in files.at_head for path in inside) > len(inside)


def command_effects(
    command: str, root: str, rules: ProjectRules | None, files: GitFiles | None = None
) -> tuple[Effect, ...]:
    one_call = Transcript(format=None, files=[], calls=[Call("shell", "succeeded", 0, (Shell(command),))])
    transcript, agent_paths = mask_and_locate(one_call, None, [root], rules)
    found = collect_project_files(files, transcript.calls, agent_paths) if files else None
    return classify_calls(transcript.calls, agent_paths, rules, project_files=found)[0].effects
