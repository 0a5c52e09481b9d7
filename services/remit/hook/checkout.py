"""The repository that the agent works in, read with a few Git processes that run side by side."""

import os
from collections.abc import Callable
from typing import Self

from msgspec import Struct
from msgspec.structs import replace

from remit.evidence.git_process import GitError, start_git
from remit.formats.default_names import DEFAULT_BRANCH_REFS, USUAL_DEFAULT_BRANCHES
from remit_schemas.transcripts import AgentPaths

_RARE_DEFAULTS = ("trunk", "develop", "development", "default")
_REMOTE, _LOCAL = "refs/remotes/origin/", "refs/heads/"


class Checkout(Struct, kw_only=True):
    root: str
    # The folder that all worktrees share, which is usually `.git`.
    git_folder: str
    # The branch of each worktree, or None if it is on none.
    branches: dict[str, str | None]
    # The names that the default branch may have, the likeliest first.
    default_branches: list[str]
    # Where to look for the contract. The remote's refs come first, as the agent can commit to local ones.
    default_refs: list[str]

    @classmethod
    def read(cls, directory: str) -> Self | None:
        """None outside a repository. Raises `GitError` if Git refuses for another reason."""
        directory = os.path.abspath(directory)
        # An agent may have removed its own folder.
        while not os.path.isdir(directory):
            directory = os.path.dirname(directory)
        folders = start_git(directory, "rev-parse", "--show-toplevel", "--git-common-dir")
        worktrees = start_git(directory, "worktree", "list", "--porcelain")
        refs = _start_listing_refs(directory, *DEFAULT_BRANCH_REFS)
        try:
            root, git_folder = os.fsdecode(folders(b"")).splitlines()
        except GitError as error:
            if "must be run in a work tree" in str(error):
                return cls.read(directory.rpartition("/.git")[0]) if "/.git/" in f"{directory}/" else None
            if "not a git repository (or any" in str(error):
                return None
            raise
        found = refs()
        if stated := found.get(f"{_REMOTE}HEAD", "").removeprefix(_REMOTE):
            names, default_refs = [stated], [_REMOTE + stated, _LOCAL + stated]
        else:
            names = [
                name for name in USUAL_DEFAULT_BRANCHES if _REMOTE + name in found or _LOCAL + name in found
            ]
            if not names:
                found = _start_listing_refs(directory, _LOCAL, "refs/remotes/")()
                names = _unusual_default(directory, found)
            default_refs = [at + name for at in (_REMOTE, _LOCAL) for name in names if at + name in found]
        git_folder = os.path.realpath(os.path.join(directory, git_folder))
        branches = _branches(os.fsdecode(worktrees(b"")))
        if root not in branches:
            # Git lists a submodule under its Git folder.
            branches[root] = branches.pop(git_folder, None)
        return cls(
            root=root,
            git_folder=git_folder,
            branches=branches,
            default_branches=names,
            default_refs=default_refs,
        )

    def worktree_at(self, directory: str) -> str | None:
        real = f"{os.path.realpath(directory)}/"
        return max((root for root in self.branches if real.startswith(f"{root}/")), key=len, default=None)

    def seen_from(self, directory: str) -> Self:
        """With the worktree that holds `directory` as its root, also by the name that a link gives it."""
        root = self.worktree_at(directory)
        if root is None:
            return self
        below = os.path.realpath(directory)[len(root) :]
        alias = directory.removesuffix(below) if directory.endswith(below) else root
        branches = {alias: self.branches[root]} | self.branches
        return replace(self, root=alias, branches=branches)

    def real_name(self, path: str) -> str | None:
        """Where a path leads through symbolic links, from the root of its worktree."""
        root = self.worktree_at(path)
        return os.path.realpath(path)[len(root) + 1 :] if root else None

    def branch_at(self, directory: str) -> str | None:
        return self.branches[self.root] if f"{directory}/".startswith(f"{self.root}/") else None

    def roots_named_in(self, command: str) -> list[str]:
        """The root, and the other worktrees that the command may enter."""
        elsewhere = command.replace(f"{self.root}/", "").replace(f"{self.root} ", "")
        named = (root for root in self.branches if root.rpartition("/")[2] in elsewhere)
        return [*dict.fromkeys([self.root, *named])]

    def agent_paths(self) -> AgentPaths:
        home = os.path.expanduser("~").rstrip("/")
        return AgentPaths(tuple(dict.fromkeys([self.root, *self.branches])), home or None)


def _start_listing_refs(directory: str, *patterns: str) -> Callable[[], dict[str, str]]:
    """Each ref comes with the one that it stands for, if any."""
    listing = start_git(directory, "for-each-ref", "--format=%(refname) %(symref)", *patterns)
    return lambda: dict(line.split(" ") for line in os.fsdecode(listing(b"")).split("\n")[:-1])


def _unusual_default(directory: str, refs: dict[str, str]) -> list[str]:
    """Only a clone gets `origin/HEAD`, so a repository that began on this machine does not state it."""
    branches = {
        ref.removeprefix(_REMOTE).removeprefix(_LOCAL) for ref in refs if ref.startswith((_REMOTE, _LOCAL))
    }
    of_other_remotes = [to.removeprefix(ref.removesuffix("HEAD")) for ref, to in refs.items() if to]
    configured = os.fsdecode(start_git(directory, "config", "--default=", "init.defaultBranch")(b"")).strip()
    likely = [*of_other_remotes, configured, *_RARE_DEFAULTS]
    return [name for name in likely if name in branches][:1] or ([*branches] if len(branches) == 1 else [])


def _branches(listing: str) -> dict[str, str | None]:
    found: dict[str, str | None] = {}
    for entry in listing.strip("\n").split("\n\n"):
        members = dict(line.partition(" ")[::2] for line in entry.split("\n"))
        if "bare" not in members and "prunable" not in members:
            found[members["worktree"]] = members.get("branch", "").removeprefix(_LOCAL) or None
    return found
