"""The memory that Linux's control groups leave to this process. psutil sees only the machine's."""

import math
import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

_MEMBERSHIP, _MOUNT = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


class _Version(NamedTuple):
    """Where one version of control groups keeps its figures."""

    folder: str
    limit: str
    usage: str
    prefix: str
    """What a figure in memory.stat starts with if it counts the groups below too."""


_V1 = _Version("memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_")
_V2 = _Version("", "memory.max", "memory.current", "")


def memory_left() -> float:
    """The bytes that are left under the tightest limit; infinite if there is none."""
    return min((_left_in(group, version) for group, version in _groups()), default=math.inf)


def _groups() -> Iterator[tuple[Path, _Version]]:
    """This process's group and those above it. A container may see its own as the topmost."""
    try:
        lines = os.fsdecode(_MEMBERSHIP.read_bytes()).splitlines()
    except OSError:
        return
    for line in lines:
        controllers, _, path = line.partition(":")[2].partition(":")
        if not controllers or "memory" in controllers.split(","):
            version, group = _V1 if controllers else _V2, Path(path.lstrip("/"))
            for each in (group, *group.parents):
                yield _MOUNT / version.folder / each, version


def _left_in(group: Path, version: _Version) -> float:
    try:
        limit = int((group / version.limit).read_text())
        used = int((group / version.usage).read_text())
    except (OSError, ValueError):  # no such group here, or a limit of "max"
        return math.inf
    return max(0, limit - used + _cached(group, version))


def _cached(group: Path, version: _Version) -> int:
    """The bytes of cached files, which count as used but give way when memory is needed."""
    try:
        stat = dict(line.split() for line in (group / "memory.stat").read_text().splitlines())
        return sum(int(stat[version.prefix + name]) for name in ("active_file", "inactive_file"))
    except (OSError, ValueError, KeyError):
        return 0
