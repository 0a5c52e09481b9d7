"""Running Remit 0.1 and the work tree by turns, so that their ratio holds on any machine."""

import compileall
import io
import os
import subprocess
import tarfile
from pathlib import Path
from statistics import median
from typing import NamedTuple

from tests.bench.figures import Figure
from tests.support import ROOT

COMMIT = "fbd2961"
PACKAGES = ("services", "schemas")


class Version(NamedTuple):
    name: str
    root: Path

    @property
    def env(self):
        """The variables under which `python -m remit` is this version."""
        return {"PYTHONPATH": os.pathsep.join(str(self.root / package) for package in PACKAGES)}


def versions(folder):
    """The release, from Git's history, and then the work tree. Both use the libraries that are installed."""
    root = folder / COMMIT
    if not root.exists():
        packed = subprocess.run(["git", "archive", COMMIT, *PACKAGES], cwd=ROOT, capture_output=True)
        assert not packed.returncode, f"this clone lacks {COMMIT}; run `git fetch --unshallow`"
        with tarfile.open(fileobj=io.BytesIO(packed.stdout)) as archive:
            archive.extractall(root, filter="data")
        compileall.compile_dir(root, quiet=1)
    return Version(COMMIT, root), Version("work-tree", ROOT)


def by_turns(folder, action, rounds):
    """Returns what `action(version)` gave in each round, as a list for the release and one for the work tree.

    The order alternates, so that neither version always meets the warmer caches.
    """
    results = {version: [] for version in versions(folder)}
    for number in range(rounds):
        for version in list(results)[:: -1 if number % 2 else 1]:
            results[version].append(action(version))
    return tuple(results.values())


def against_release(name, released, current, unit="s", **target):
    """The figures of `by_turns`: both medians, and the median of the rounds' ratios, which has the target."""
    yield Figure(name, median(current), unit)
    yield Figure(f"  in {COMMIT}", median(released), unit)
    ratios = [ours / theirs for theirs, ours in zip(released, current, strict=True)]
    yield Figure(f"  against {COMMIT}", median(ratios), "x", **target)
