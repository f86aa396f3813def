"""The limits that Linux's control groups put on this process, as Docker, Kubernetes, systemd and SLURM set them.

A process belongs to one group in a tree, and the limits of every group above it apply too. No well-kept library looks
at them all: psutil reports the whole machine, joblib reads only the tree's root, and Dask the root or the leaf.
"""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

_ROOT = Path("/")


def _words_in(file: Path) -> list[str]:
    """Return the file's content, split at white space; nothing if it cannot be read, as on other systems."""
    with suppress(OSError):
        return file.read_text("utf-8", "surrogateescape").split()
    return []


def _lines_in(file: Path) -> list[str]:
    """Return the file's lines; nothing if it cannot be read."""
    with suppress(OSError):
        return file.read_text("utf-8", "surrogateescape").rstrip("\n").split("\n")
    return []


def _unescape(path: str) -> str:
    """Undo the octal escapes of mountinfo, which writes a space as \\040."""
    return re.sub(r"\\([0-7]{3})", lambda match: chr(int(match[1], 8)), path)


def _groups(controller: str, root: Path) -> Iterator[Path]:
    """Yield the folders of this process's group and of those above it, in each tree that may have the controller."""
    own_groups: dict[str, PurePosixPath] = {}  # by the type of the tree's file system
    for line in _lines_in(root / "proc/self/cgroup"):  # such as "4:cpu,cpuacct:/slurm/job_7", or "0::/user.slice"
        controllers, _, path = line.partition(":")[2].partition(":")
        if not controllers:
            own_groups["cgroup2"] = PurePosixPath(path)
        elif controller in controllers.split(","):
            own_groups["cgroup"] = PurePosixPath(path)
    for line in _lines_in(root / "proc/self/mountinfo"):
        # Such as "37 36 0:33 /docker/1f /sys/fs/cgroup/cpu rw - cgroup cgroup rw,cpu"
        mount, _, file_system = line.partition(" - ")
        kind = file_system.partition(" ")[0]
        options = file_system.rpartition(" ")[2].split(",")
        if kind not in own_groups or (kind == "cgroup" and controller not in options):
            continue
        # A container is shown only its own subtree.
        subtree, mount_point = map(_unescape, mount.split(" ")[3:5])
        if own_groups[kind].is_relative_to(subtree) and ".." not in own_groups[kind].parts:
            group = own_groups[kind].relative_to(subtree)
            yield from (root / mount_point.lstrip("/") / folder for folder in (group, *group.parents))


def cpu_quota(root: Path = _ROOT) -> float:
    """Return how many cores' worth of time this process may take, or infinity. `root` holds proc and sys."""
    quotas = [math.inf]
    for group in _groups("cpu", root):
        in_version_1 = _words_in(group / "cpu.cfs_quota_us") + _words_in(group / "cpu.cfs_period_us")
        match _words_in(group / "cpu.max") or in_version_1:
            case [time, period] if time.isdecimal():  # without a limit it is "max", or -1
                quotas.append(int(time) / int(period))
    return min(quotas)


def memory_limit(root: Path = _ROOT) -> float:
    """Return the bytes that this process may take, or infinity. `root` holds proc and sys."""
    limits: list[str] = []
    for group in _groups("memory", root):
        # Above memory.high a process is not killed, but it all but stops.
        for name in ("memory.max", "memory.high", "memory.limit_in_bytes"):
            limits += _words_in(group / name)
        # Version 1 also tells of the groups above those that a container is shown.
        statistics = _words_in(group / "memory.stat")
        if "hierarchical_memory_limit" in statistics:
            limits.append(statistics[statistics.index("hierarchical_memory_limit") + 1])
    return min((int(limit) for limit in limits if limit.isdecimal()), default=math.inf)
