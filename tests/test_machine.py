"""What Remit takes of a machine. The cgroups are files laid out as the kernel does."""

import os
import resource
from pathlib import Path

import pytest

from remit import machine, settings
from remit.errors import InputError
from remit.runtime.supervisor import default_evaluators
from remit_schemas.limits import GIB, MIB
from tests.support import write

V2 = "30 24 0:26 / {0}/v2 rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n"
V1 = (
    "34 30 0:29 ROOT {0}/cpuset rw - cgroup cgroup rw,cpuset\n"
    "35 30 0:30 ROOT {0}/cpu,cpuacct rw master:11 - cgroup cgroup rw,cpu,cpuacct\n"
    "36 30 0:31 ROOT {0}/the\\040memory rw - cgroup cgroup rw,memory\n"
)
IN_V1 = "5:cpuset:/other\n4:memory:PATH\n3:cpu,cpuacct:PATH\n0::/\n"


def v1_limits(path, quota, memory):
    return {
        f"cpu,cpuacct/{path}/cpu.cfs_quota_us": quota,
        f"cpu,cpuacct/{path}/cpu.cfs_period_us": 100_000,
        f"the memory/{path}/memory.limit_in_bytes": memory,
    }


@pytest.fixture
def host(monkeypatch, tmp_path):
    def have(cores=64, memory=64 * GIB):
        monkeypatch.setattr(os, "cpu_count", lambda: cores)
        monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(cores), raising=False)
        monkeypatch.setattr(os, "sysconf", {"SC_PHYS_PAGES": memory // 4096, "SC_PAGE_SIZE": 4096}.get)

    monkeypatch.setattr(machine, "_PROCESS", tmp_path)
    have()
    return have


CONTAINERS = {
    "no cgroups": ("", "", {}, 64, 64),
    "v2, no limits": ("0::/\n", V2, {"v2/cpu.max": "max 100000", "v2/memory.max": "max"}, 64, 64),
    "v2, own namespace": ("0::/\n", V2, {"v2/cpu.max": "250000 100000", "v2/memory.max": GIB}, 3, 1),
    "v2, over the host": ("0::/\n", V2, {"v2/cpu.max": "9900000 100000", "v2/memory.max": 99 * GIB}, 64, 64),
    "v2, limits above": (
        "0::/pod/a:b\n",
        V2,
        {
            "v2/pod/cpu.max": "10000 100000",
            "v2/pod/memory.high": 2 * GIB,
            "v2/pod/a:b/cpu.max": "800000 100000",
            "v2/pod/a:b/memory.max": 8 * GIB,
            "v2/pod/other/memory.max": GIB,
        },
        1,
        2,
    ),
    "v1, limits above": (
        IN_V1.replace("PATH", "/pod/a"),
        V1.replace("ROOT", "/") + V2,
        v1_limits("pod", 400_000, 4 * GIB) | v1_limits("pod/a", -1, 2**63 - 4096),
        4,
        4,
    ),
    "v1, only its own part mounted": (
        IN_V1.replace("PATH", "/docker/a\\x2db/inner"),
        V1.replace("ROOT", "/docker/a\\134x2db"),
        v1_limits(".", 200_000, 8 * GIB) | v1_limits("inner", -1, 3 * GIB),
        2,
        3,
    ),
}


@pytest.mark.parametrize("case", CONTAINERS)
def test_the_tightest_limit_of_a_container_counts(host, tmp_path, case):
    groups, mounts, files, cores, gibibytes = CONTAINERS[case]
    write("cgroup", groups)
    write("mountinfo", mounts.format(tmp_path))
    for name, value in files.items():
        write(Path(name), f"{value}\n")
    assert (machine.cores(), machine.memory_bytes()) == (cores, gibibytes * GIB)


def test_only_the_cores_that_the_process_may_run_on_count(host, monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {3, 9})
    assert machine.cores() == 2


@pytest.mark.parametrize(
    ("cores", "memory", "wanted", "expected"),
    [
        (1, 8 * GIB, ("", ""), (256 * MIB, 1, 1)),
        (2, 8 * GIB, ("", ""), (256 * MIB, 1, 1)),
        (2, 8 * GIB, ("1g", "8"), (10**9, 2, 1)),
        (16, 64 * GIB, ("", ""), (256 * MIB, 1, 4)),
        (256, 64 * GIB, ("", "64"), (256 * MIB, 1, 4)),
        (256, 64 * GIB, (" 1.5 GiB ", ""), (1536 * MIB, 6, 4)),
        (16, 64 * GIB, ("4Gi", ""), (4 * GIB, 8, 4)),
        (16, 64 * GIB, (str(GIB), "3"), (GIB, 3, 4)),
        (64, 2 * GIB, ("16GB", ""), (GIB, 4, 2)),
        (64, 384 * MIB, ("", ""), (256 * MIB, 1, 1)),
    ],
)
def test_memory_threads_and_evaluators_fit_the_machine(host, monkeypatch, cores, memory, wanted, expected):
    host(cores, memory)
    for name, value in zip(("MEMORY", "THREADS"), wanted, strict=True):
        monkeypatch.setenv(f"REMIT_DATABASE_{name}", value)
    assert (settings.database_memory(), settings.database_threads(), default_evaluators()) == expected


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("MEMORY", value) for value in ("lots", "512", "255MiB", "-1GiB", "80%", "1GB'; SET", "9" * 400)),
        *(("THREADS", value) for value in ("0", "-1", "1.5", "all")),
    ],
)
def test_a_bad_setting_is_named_when_a_service_starts(monkeypatch, name, value):
    monkeypatch.setenv(f"REMIT_DATABASE_{name}", value)
    with pytest.raises(InputError, match=f"REMIT_DATABASE_{name} must be"):
        settings.check_service_settings()


def test_a_service_may_open_more_files_than_the_soft_limit():
    before = resource.getrlimit(resource.RLIMIT_NOFILE)
    try:
        resource.setrlimit(resource.RLIMIT_NOFILE, (256, before[1]))
        machine.allow_more_open_files()
        assert resource.getrlimit(resource.RLIMIT_NOFILE)[0] >= min(before[1], 10_240)
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, before)
