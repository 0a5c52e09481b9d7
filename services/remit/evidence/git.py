"""Reading a Git repository as data. Its configuration never gets to run a program."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from remit.errors import InputError, UnavailableError, usage_error
from remit.evidence.git_process import GitError as GitError
from remit.evidence.git_process import name_text as name_text
from remit.evidence.git_process import run_git as run_git
from remit.evidence.git_process import start_git as start_git
from remit.formats.default_names import DEFAULT_BRANCH_REFS
from remit.formats.files import too_large
from remit.text import quote
from remit_schemas.problems import Problem

SUBMODULE_MODE = b"160000"
# Against one of them, head can seem to leave a file alone while the merge undoes what the other brought.
SEVERAL_MERGE_BASES = (
    "Base and head have several merge bases, so no one comparison shows what a merge would change; "
    "merge the base branch into this one."
)
NO_COMMIT = "is not a commit of the repository, or is the name of several refs"


class Repository:
    """The repository that holds `directory`. Raises `GitError` if there is none."""

    def __init__(self, directory: Path) -> None:
        self.root = Path(os.fsdecode(run_git(directory, "rev-parse", "--show-toplevel").removesuffix(b"\n")))
        self._known_commits: set[str] = set()

    def _line(self, *arguments: str) -> str | None:
        try:
            return run_git(self.root, *arguments).decode(errors="replace").strip()
        except GitError:
            return None

    def commit(self, revision: str) -> str | None:
        """None also for a name that several refs have: Git would prefer a tag `main` to the branch."""
        if revision in self._known_commits:
            return revision
        name = re.split(r"[~^:]|@\{", revision)[0]
        if name != "HEAD" and not re.fullmatch("[0-9a-f]{40,}", name):
            full_names = {f"refs/{kind}{name}" for kind in ("", "tags/", "heads/", "remotes/")}
            refs = (line.split(" ") for line in (self._line("show-ref", "--", name) or "").splitlines())
            if len({target for target, ref in refs if ref in full_names}) > 1:
                return None
        found = self._line("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
        if found:
            self._known_commits.add(found)
        return found

    def with_commits(self, refs: Sequence[str]) -> Iterator[str]:
        """Those of these full names that lead to a commit. One process rules out all that no ref has."""
        try:
            listed: str | None = run_git(self.root, "show-ref", "--", *refs).decode(errors="replace")
        except GitError as error:
            # Git fails silently if none exists. One damaged ref fails the whole listing, with a message.
            listed = None if str(error) else ""
        return (ref for ref in refs if (listed is None or ref in listed) and self.commit(ref))

    def tree(self, commit: str) -> str | None:
        return self._line("rev-parse", "--verify", "--quiet", f"{commit}^{{tree}}")

    def merge_base(self, first: str, second: str) -> str | None:
        return self._line("merge-base", first, second)

    def merge_bases(self, first: str, second: str) -> list[str]:
        return (self._line("merge-base", "--all", first, second) or "").split()

    def files(self, commit: str) -> set[str]:
        listing = run_git(self.root, "ls-tree", "-r", "-z", "--name-only", "--full-tree", commit)
        return set(name_text(listing).split("\0")[:-1])

    def common_folder(self) -> Path:
        """The folder that all worktrees share, which is usually `.git`."""
        return self.root / os.fsdecode(
            run_git(self.root, "rev-parse", "--git-common-dir").removesuffix(b"\n")
        )

    def former_path(self, commit: str, path: str) -> str | None:
        """Where a file of the index was at a commit, if Git sees it as moved."""
        moves = self._line(
            "diff-index", "--cached", "-z", "--name-status", "-M30%", "--diff-filter=R", commit, "--"
        )
        fields = (moves or "").split("\0")
        return dict(zip(fields[2::3], fields[1::3], strict=False)).get(path)

    def branch(self) -> str | None:
        return (self._line("symbolic-ref", "--quiet", "HEAD") or "").removeprefix("refs/heads/") or None

    def branch_name(self, revision: str) -> str | None:
        """The short name of the local or remote branch that `revision` names, if it names one."""
        if revision in ("", "HEAD", "@") or re.fullmatch("[0-9a-f]{40,}", revision):
            return None
        ref = self._line("rev-parse", "--verify", "--symbolic-full-name", "--end-of-options", revision) or ""
        return found[1] if (found := re.fullmatch("refs/(?:heads|remotes/[^/]+)/(.+)", ref)) else None

    def has_remote(self) -> bool:
        return bool(self._line("for-each-ref", "--count=1", "refs/remotes"))

    def is_ancestor(self, commit: str, later: str) -> bool:
        return self._line("merge-base", "--is-ancestor", commit, later) is not None

    def is_shallow(self) -> bool:
        return self._line("rev-parse", "--is-shallow-repository") == "true"

    def parents(self, commit: str) -> list[str]:
        return (self._line("rev-parse", f"{commit}^@") or "").split()

    def push_remote(self) -> str:
        """Where `git push` would send the current branch."""
        own = f"branch.{self.branch()}"
        names = (
            self._line("config", k) for k in (f"{own}.pushRemote", "remote.pushDefault", f"{own}.remote")
        )
        return next((name for name in names if name and name != "."), "origin")

    def default_branch(self) -> str | None:
        """Unlike the hook it makes no guess, as a clone in CI may have only the branch that it judges."""
        return next(self.with_commits(DEFAULT_BRANCH_REFS), None)

    def fork_point(self) -> str:
        """The merge base of HEAD and the default branch."""
        branch = self.default_branch()
        if branch is None:
            raise usage_error(
                "this repository has no `main`, `master` or `origin/HEAD`; pass `--base-ref REV`"
            )
        bases = self.merge_bases("HEAD", branch)
        if bases[1:]:
            raise usage_error(f"{SEVERAL_MERGE_BASES} Or pass `--base-ref REV`.")
        if not bases:
            fix = "fetch more history (`git fetch --unshallow`), or pass `--base-ref REV`"
            raise usage_error(f"HEAD has no merge base with {quote(branch)}; {fix}")
        return bases[0]

    def name(self) -> str:
        """`owner/name` from the address of origin, without its credentials; else the folder's name."""
        address = re.sub(r"^\w+://[^/]*|^[^/]*:|[?#].*", "", self._line("config", "remote.origin.url") or "")
        folder = os.fsencode(self.root.name).decode(errors="replace")
        return "/".join(address.strip("/").removesuffix(".git").split("/")[-2:]) or folder

    def relative(self, path: Path) -> str | None:
        """The path as Git names it. None if it lies outside the repository."""
        for candidate in (Path(os.path.normpath(path.absolute())), path.parent.resolve() / path.name):
            if candidate.is_relative_to(self.root):
                return candidate.relative_to(self.root).as_posix()
        return None

    def read(self, commit: str, path: str, limit: int) -> bytes | None:
        """A file at a commit, through symbolic links. None only if the commit surely lacks it."""
        name = f"{path}@{commit[:12]}"
        request = os.fsencode(f"{commit}:{path}\n")
        try:
            header = run_git(
                self.root, "cat-file", "--batch-check", "--follow-symlinks", stdin=request
            ).split()
            if header[-1] == b"missing" and not run_git(
                self.root, "ls-tree", "--full-tree", commit, "--", path
            ):
                return None
            if header[1] != b"blob":
                raise GitError("it is not a file of this repository, or its content was not fetched")
            if int(header[2]) > limit:
                raise too_large(name, limit)
            return run_git(self.root, "cat-file", "blob", header[0].decode())
        except GitError as error:
            raise InputError(Problem(name, f"cannot be read: {error}")) from None


def current_repository() -> Repository | None:
    try:
        return Repository(Path())
    except (GitError, UnavailableError):
        return None
