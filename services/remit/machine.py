"""The cores, memory and open files that this process may use, which in a container are not the host's.

DuckDB's own detection ignores the CPU affinity, and only the reporting worker loads DuckDB.
"""

import math
import os
import re
import resource
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

_PROCESS = Path("/proc/self")
# macOS reports no hard limit, but refuses more than this.
_FILES_IF_UNLIMITED = 10_240


def cores() -> int:
    """The least of the host's cores, the CPU affinity, and every cgroup's quota, rounded up."""
    counts = [os.cpu_count() or 1]
    if hasattr(os, "sched_getaffinity"):
        counts.append(len(os.sched_getaffinity(0)))
    for group in _cgroups("cpu"):
        match _numbers(group, "cpu.max") or _numbers(group, "cpu.cfs_quota_us", "cpu.cfs_period_us"):
            case [quota, period]:
                counts.append(math.ceil(quota / period))
    return min(counts)


def memory_bytes() -> int:
    """The least of the host's memory and every cgroup's limit."""
    sizes = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    for group in _cgroups("memory"):
        for name in ("memory.max", "memory.high", "memory.limit_in_bytes"):
            sizes += _numbers(group, name)
    return min(sizes)


def allow_more_open_files() -> None:
    """Each open database and each client takes a descriptor, and the usual soft limit is 1,024 or 256."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = max(soft, _FILES_IF_UNLIMITED) if hard == resource.RLIM_INFINITY else hard
    with suppress(ValueError, OSError):  # A sandbox may forbid it, and a few tenants need no more.
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def _numbers(group: Path, *names: str) -> list[int]:
    """The numbers in these files, or none if a file is missing or says `max` or -1, which is no limit."""
    words = [word for name in names for word in _read(group / name).split()]
    return [int(word) for word in words] if all(word.isdecimal() and int(word) for word in words) else []


def _cgroups(controller: str) -> Iterator[Path]:
    """The folders of this process's cgroups and of all above them, in version 1 and 2 (see cgroups(7))."""
    paths = {}
    for line in _read(_PROCESS / "cgroup").splitlines():
        controllers, _, path = line.partition(":")[2].partition(":")
        if not controllers or controller in controllers.split(","):
            paths["cgroup" if controllers else "cgroup2"] = PurePosixPath(path)
    mounts = re.findall(
        r"(?m)^\S+ \S+ \S+ (\S+) (\S+) .*- (cgroup2?) \S* (\S+)$", _read(_PROCESS / "mountinfo")
    )
    for root, folder, kind, options in mounts:
        if kind in paths and (kind == "cgroup2" or controller in options.split(",")):
            # A container often has only its own part of the tree mounted.
            own, top = paths[kind], _unescaped(root)
            below = own.relative_to(top) if own.is_relative_to(top) else PurePosixPath()
            yield from (Path(_unescaped(folder), group) for group in (below, *below.parents))


def _unescaped(field: str) -> str:
    """`mountinfo` writes a space or a backslash in octal, and systemd's names have backslashes."""
    return re.sub(r"\\([0-7]{3})", lambda found: chr(int(found[1], 8)), field)


def _read(path: Path) -> str:
    try:
        return os.fsdecode(path.read_bytes())
    except OSError:
        return ""
