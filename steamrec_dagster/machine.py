"""How much of this machine the process may use. Containers and systemd set limits through control groups."""

import math
import os
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

CGROUPS = Path("/sys/fs/cgroup")
MEMBERSHIPS = Path("/proc/self/cgroup")


def memory_bytes() -> int:
    physical = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    limits = [
        limit
        for group in _control_groups("memory")
        for name in ("memory.max", "memory.high", "memory.limit_in_bytes")
        for limit in _numbers(group / name)
    ]
    return min([physical, *limits])


def cores() -> int:
    """The cores that the process may run on, or fewer if its CPU quota would not keep them busy."""
    counts = [len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1]
    for group in _control_groups("cpu"):
        version_1 = [*_numbers(group / "cpu.cfs_quota_us"), *_numbers(group / "cpu.cfs_period_us")]
        match _numbers(group / "cpu.max") or version_1:
            case [quota, period]:
                counts.append(math.ceil(quota / period))
    return min(counts)


def _control_groups(controller: str) -> Iterator[Path]:
    """The folders of this process's group and of all above it, since the limits of each apply."""
    for line in _read(MEMBERSHIPS).splitlines():
        _, controllers, path = line.split(":", 2)
        # Version 2 names no controller, and has one tree for all. Version 1 has a tree for each.
        if not controllers or controller in controllers.split(","):
            tree = CGROUPS / controller if controllers else CGROUPS
            group = PurePosixPath(path.lstrip("/"))
            yield from (tree / each for each in [group, *group.parents])


def _numbers(path: Path) -> list[int]:
    """Where there is no limit, the file is absent, or has `max` or -1 in place of a number."""
    return [int(word) for word in _read(path).split() if word.isdigit()]


def _read(path: Path) -> str:
    try:
        return path.read_text()
    except OSError:
        return ""
