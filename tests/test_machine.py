import os

import pytest

from steamrec_dagster import machine

UNIT = "system.slice/steamrec.service"
V1 = "4:memory:/docker/abc\n3:cpu,cpuacct:/docker/abc\n1:name=systemd:/docker/abc\n"


@pytest.fixture
def cgroups(tmp_path, monkeypatch):
    monkeypatch.setattr(machine, "CGROUPS", tmp_path)
    monkeypatch.setattr(machine, "MEMBERSHIPS", tmp_path / "memberships")
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)

    def write(memberships, limits):
        for name, text in (limits | {"memberships": memberships}).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)

    return write


@pytest.mark.parametrize(
    ("memberships", "limits"),
    [
        ("0::/\n", {"memory.max": "1000\n", "cpu.max": "250000 100000\n"}),
        (
            f"0::/{UNIT}\n",
            {f"{UNIT}/memory.max": "max", f"{UNIT}/memory.high": "1000", "system.slice/cpu.max": "3 1"},
        ),
        (
            V1,
            {
                "memory/memory.limit_in_bytes": "1000",
                "cpu/cpu.cfs_quota_us": "300",
                "cpu/cpu.cfs_period_us": "100",
            },
        ),
    ],
    ids=["container", "systemd", "version 1"],
)
def test_the_tightest_limit_of_any_control_group_counts(cgroups, memberships, limits):
    cgroups(memberships, limits)
    assert (machine.memory_bytes(), machine.cores()) == (1000, 3)


def test_without_limits_the_whole_machine_counts(cgroups):
    unlimited = {"memory/memory.limit_in_bytes": "9223372036854771712", "cpu/cpu.cfs_quota_us": "-1"}
    cgroups(f"{V1}0::/\n", unlimited | {"cpu/cpu.cfs_period_us": "100000", "cpu.max": "max 100000"})
    assert machine.memory_bytes() == os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    assert machine.cores() == 64
