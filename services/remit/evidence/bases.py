"""Where a change began. An earlier base would blame the author for others' work, and a later hide some."""

from remit.evidence.git import NO_COMMIT, SEVERAL_MERGE_BASES, Repository
from remit.formats.default_names import USUAL_DEFAULT_BRANCHES
from remit.text import quote

_FETCH_MORE = "run `git fetch --unshallow`, and fetch the base branch too"


class NoBaseError(Exception):
    """The message is a sentence for the receipt."""


def named_base(repository: Repository, head: str, revision: str, *, from_merge_base: bool) -> str:
    """Where head left `revision`. Without `from_merge_base`, or any history in common, `revision` itself."""
    named = repository.commit(revision)
    if named is None:
        shallow = f" The clone is shallow; {_FETCH_MORE}." if repository.is_shallow() else ""
        raise NoBaseError(f"The base revision {quote(revision)} {NO_COMMIT}.{shallow}")
    if not from_merge_base or named == head:
        return named
    base = _merge_base(repository, head, named)
    if base is None and repository.is_shallow():
        raise NoBaseError(
            f"The clone is too shallow to show where head left {quote(revision)}; {_FETCH_MORE}."
        )
    if base == head:
        raise NoBaseError(
            f"Head is already part of {quote(revision)}; pass the commit before the task as `--base`."
        )
    if base is None:
        return named
    return (
        _on_upstream(repository, head, revision, named)
        or _target_of_trial_merge(repository, head, base)
        or base
    )


def default_base(repository: Repository, head: str, contract_revision: str | None) -> str | None:
    """Where head left the contract's branch or the default one, whichever was later. None if neither."""
    default = repository.default_branch()
    contract = repository.commit(contract_revision) if contract_revision else None
    found = [other and _merge_base(repository, head, other) for other in (default, contract)]
    of_default, of_contract = (base if base != head else None for base in found)
    # A contract at a commit, and not on a branch, may lie inside the change, which must then show.
    if (
        of_default
        and of_contract
        and of_default != of_contract
        and repository.branch_name(contract_revision or "")
    ):
        return of_default if repository.is_ancestor(of_contract, of_default) else of_contract
    if of_default:
        return of_default
    is_unrelated = default is not None and found[0] is None
    if of_contract and (repository.branch_name(contract_revision or "") or not is_unrelated):
        return of_contract
    if repository.is_shallow():
        raise NoBaseError(
            f"The clone is too shallow to show where the change began; {_FETCH_MORE}. Or pass `--base`."
        )
    if is_unrelated:
        raise NoBaseError("Head has no history in common with the default branch; pass `--base`.")
    if default is None and not repository.branch_name(contract_revision or "") and repository.has_remote():
        raise NoBaseError(
            "The clone lacks the default branch, where the change began; fetch it, or pass `--base`. "
            "If it is neither `main` nor `master`, run `git remote set-head origin --auto`."
        )
    return None


def default_branch_names(repository: Repository, head: str, named: list[str | None]) -> list[str]:
    """The names that the default branch may have, the likeliest first. `named` are the user's revisions."""
    given = [*filter(None, map(repository.branch_name, filter(None, dict.fromkeys(named))))]
    stated = repository.branch_name("refs/remotes/origin/HEAD")
    # A clone of somebody's checkout takes whatever branch that was on for the default.
    if stated and not (
        given and stated not in given and repository.commit("refs/remotes/origin/HEAD") == head
    ):
        return [stated]
    refs = [f"refs/{at}/{name}" for name in USUAL_DEFAULT_BRANCHES for at in ("remotes/origin", "heads")]
    usual = [ref.rpartition("/")[2] for ref in repository.with_commits(refs)]
    likely = [name for name in given if name in usual]
    return list(dict.fromkeys([*likely, *usual, *given, *filter(None, [stated])]))


def _merge_base(repository: Repository, head: str, other: str) -> str | None:
    bases = repository.merge_bases(head, other)
    if bases[1:]:
        raise NoBaseError(SEVERAL_MERGE_BASES)
    return next(iter(bases), None)


def _on_upstream(repository: Repository, head: str, revision: str, named: str) -> str | None:
    """A local `main` is often stale, and the change was then cut from the branch that it follows."""
    upstream = repository.branch_name(revision) and repository.commit(f"{revision}@{{upstream}}")
    if not upstream or upstream == named or not repository.is_ancestor(named, upstream):
        return None
    base = _merge_base(repository, head, upstream)
    return base if base != head else None


def _target_of_trial_merge(repository: Repository, head: str, base: str) -> str | None:
    """CI merges a change into the default branch as it is now, which may be newer than the base it names."""
    target, *merged = repository.parents(head) or [base]
    if len(merged) != 1 or target == base or not repository.is_ancestor(base, target):
        return None
    default = repository.default_branch()
    is_trial = (
        default and repository.is_ancestor(target, default) and not repository.is_ancestor(head, default)
    )
    return target if is_trial else None
