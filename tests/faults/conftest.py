"""Slow tests of faults, which `make test-faults` runs on each broker, in a mount namespace of their own."""

import os
import shutil
import subprocess
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import pytest


class Disk:
    """A small file system of its own. Several folders can share it."""

    def __init__(self, root, unmounts):
        self.root, self._unmounts, self._ballast = root, unmounts, root / "ballast"
        self.mount("-t", "tmpfs", "-o", "size=256m", "tmpfs", root)

    def mount(self, *arguments):
        arguments[-1].mkdir(parents=True, exist_ok=True)
        subprocess.run(["mount", *arguments], check=True)
        self._unmounts.callback(subprocess.run, ["umount", "--lazy", arguments[-1]], check=True)

    def another(self, root):
        return Disk(root, self._unmounts)

    def serve(self, folder):
        (self.root / folder.name).mkdir()
        self.mount("--bind", self.root / folder.name, folder)

    def fill(self, leave=0):
        """Takes all the space that is free now, but for `leave` bytes."""
        with self._ballast.open("ab") as ballast:
            while (status := os.statvfs(self.root)).f_bavail * status.f_frsize > leave:
                size = min(status.f_bavail * status.f_frsize - leave, 2**26)
                with suppress(OSError):  # another writer may be quicker
                    os.posix_fallocate(ballast.fileno(), os.fstat(ballast.fileno()).st_size, size)

    def empty(self):
        self._ballast.unlink()

    @contextmanager
    def full(self, leave=0):
        self.fill(leave)
        try:
            yield
        finally:
            self.empty()


@pytest.fixture
def own_mounts():
    if os.environ.get("OWN_MOUNTS") != str(Path("/proc/self/ns/mnt").readlink()):
        pytest.skip("needs a mount namespace of its own, which tests/faults/own-mounts.sh makes")


@pytest.fixture
def disk(own_mounts, tmp_path):
    with ExitStack() as unmounts:
        yield Disk(tmp_path / "disk", unmounts)
        for log in (tmp_path / "disk").rglob("*.log"):  # for whoever looks into a failure
            shutil.copy(log, tmp_path)
