"""Where a change is judged from."""

import pytest

from tests.agent_runs import Task, bash, check, concerns, edit, transcript_lines
from tests.support import commit, git, write

OTHERS_WORK = {"src/vendor/lib.py": "by a colleague"}


def on_a_branch(start="main"):
    """A task on the branch `work`. `start` is where it was cut, and has moved on since."""
    task = Task(changes={})
    if start != "main":
        task.git("switch", "--create", start)
        task.commit({"src/vendor/earlier.py": "by a colleague"})
    task.fork = task.git("rev-parse", "HEAD")
    task.git("switch", "--create", "work")
    task.commit({"src/a.py": "new"})
    task.git("switch", start)
    task.commit(OTHERS_WORK)
    task.git("switch", "work")
    return task


def paths(receipt):
    return [changed.path for changed in receipt.changed_paths]


@pytest.mark.parametrize(
    ("start", "options"),
    [
        ("main", {"base": "main", "contract_ref": "main"}),
        ("main", {"base": None, "contract_ref": "main"}),
        ("develop", {"base": "develop", "contract_ref": "develop"}),
        ("develop", {"base": None, "contract_ref": "develop"}),
    ],
)
@pytest.mark.parametrize("is_trial_merge", [False, True])
def test_work_on_the_named_branch_is_not_the_authors(start, options, is_trial_merge):
    task = on_a_branch(start)
    if is_trial_merge:
        task.git("switch", "--detach", start)
        task.git("merge", "--no-ff", "work")
    receipt = task.receipt(**options)
    assert (receipt.verdict, paths(receipt)) == ("PASS", ["src/a.py"])


def test_a_trial_merge_may_be_newer_than_the_base_that_ci_names():
    task = on_a_branch()
    task.git("switch", "--detach", "main")
    task.git("merge", "--no-ff", "work")
    assert paths(task.receipt(base=task.fork)) == ["src/a.py"]


def test_a_merge_within_the_change_hides_nothing():
    task = on_a_branch()
    task.git("switch", "--create", "side", task.fork)
    task.commit({"src/vendor/own.py": "by the agent"})
    task.git("merge", "--no-ff", "work")
    assert concerns(task.receipt(base=task.fork)) == {"authorized-change-paths": "FAIL"}


def test_a_contract_on_an_older_branch_does_not_widen_the_change():
    task = on_a_branch()
    task.git("branch", "contracts", task.base)
    assert task.receipt(base=None, contract_ref="contracts").inputs.base == task.fork


def test_agent_vigil_compares_with_base_itself():
    receipt = on_a_branch().receipt(base="main", from_merge_base=False)
    assert paths(receipt) == ["src/a.py", *OTHERS_WORK]
    assert check(receipt, "base-not-ancestor")


def test_a_head_that_base_already_has_is_no_empty_change():
    task = on_a_branch()
    task.git("branch", "merged", task.commit())
    task.git("switch", "--detach", "HEAD~1")
    assert "already part of `merged`" in check(task.receipt(base="merged"), "change-range").message


@pytest.mark.parametrize("cloning", [[], ["--branch=work"], ["--no-single-branch"]])
@pytest.mark.parametrize("base", [None, "origin/main"])
def test_a_shallow_clone_is_inconclusive(cloning, base, tmp_path):
    task = on_a_branch()
    (
        task.commit({"src/vendor/own.py": "by the agent"}),
        task.commit({"src/a.py": "3"}),
        task.commit({"src/a.py": "4"}),
    )
    git("clone", "--depth=2", *cloning, task.repo.as_uri(), tmp_path / "shallow")
    receipt = task.receipt(repo=tmp_path / "shallow", folders=[], base=base, contract_ref=None)
    assert concerns(receipt) == {"change-range": "INCONCLUSIVE"}
    assert "`git fetch --unshallow`" in check(receipt, "change-range").message


def test_a_shallow_clone_that_reaches_base_is_judged(tmp_path):
    task = on_a_branch()
    git("clone", "--depth=2", "--no-single-branch", task.repo.as_uri(), tmp_path / "shallow")
    assert (
        task.receipt(repo=tmp_path / "shallow", base="origin/main", contract_ref="origin/main").verdict
        == "PASS"
    )


def test_a_branch_without_common_history_is_inconclusive():
    task = on_a_branch()
    task.git("checkout", "--orphan", "fresh")
    task.commit(), task.commit({"src/a.py": "newer"})
    assert concerns(task.receipt(base=None, contract_ref="main")) == {"change-range": "INCONCLUSIVE"}


def test_a_clone_of_one_branch_is_inconclusive(tmp_path):
    task = on_a_branch()
    task.commit({"src/vendor/own.py": "by the agent"}), task.commit({"src/a.py": "3"})
    task.git("switch", "main")
    git("clone", "--single-branch", "--branch=work", task.repo, tmp_path / "one")
    receipt = task.receipt(repo=tmp_path / "one", folders=[], base=None, contract_ref=None)
    assert "lacks the default branch" in check(receipt, "change-range").message
    assert "git remote set-head" in check(receipt, "change-range").message


def test_on_the_default_branch_the_last_commit_is_judged():
    task = Task()
    receipt = task.receipt(base=None, contract_ref="main")
    assert (receipt.inputs.base, check(receipt, "last-commit-only").status) == (task.base, "ADVISORY")


def test_a_local_branch_that_is_behind_its_upstream(tmp_path):
    task = on_a_branch()
    task.git("switch", "main")
    git("clone", task.repo, clone := tmp_path / "clone")
    git("switch", "--create", "fix", cwd=clone), commit({"src/a.py": "new"}, clone)
    git("branch", "--force", "main", task.fork, cwd=clone)
    assert paths(task.receipt(repo=clone, folders=[], base="main", contract_ref="main")) == ["src/a.py"]


@pytest.mark.parametrize(
    ("branches", "trusted", "verdicts"),
    [
        (["trunk"], "trunk", {"trunk": "FAIL", "work": "PASS"}),
        (["main", "master"], "master", {"master": "FAIL", "main": "INCONCLUSIVE", "work": "PASS"}),
        (["main", "develop"], "develop", {"main": "FAIL", "develop": "INCONCLUSIVE", "work": "PASS"}),
    ],
)
def test_a_default_branch_that_the_clone_does_not_state(branches, trusted, verdicts):
    members = {"allowedActions": ["repository_write", "git_push"], "schemaVersion": 2}
    task = Task(deniedActions=[{"action": "git_push", "targets": ["@default"]}], **members)
    task.git("branch", "--move", "work")
    for name in branches:
        task.git("branch", name, task.base)
    for target, verdict in verdicts.items():
        write(task.transcript, "".join(transcript_lines([edit(), bash(f"git push origin {target}")])))
        assert task.receipt(contract_ref=trusted).verdict == verdict
