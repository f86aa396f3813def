"""What this process may use of the machine."""

import os
import re
from contextlib import suppress
from pathlib import Path

from wordvane.errors import SettingsError, require_whole

_LEAST_BUDGET = 1_000_000


def usable_threads(threads: object) -> int:
    """The number given, or by default one for each core that this process may run on."""
    if threads is not None:
        return require_whole("threads", threads, 1, 4096)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def usable_memory() -> float:
    """Bytes of physical memory, or a container's limit if that is lower. Infinite if the system does not say."""
    limits = [float("inf")]
    with suppress(AttributeError, ValueError, OSError):
        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    for limit in ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"):
        with suppress(ValueError, OSError):
            limits.append(int(Path(limit).read_text()))
    return min(limits)


def memory_budget(memory: object) -> int:
    """Bytes, from a number of them or from a size such as "256MB" or "4GiB"; by default a quarter of the machine's."""
    if memory is None:
        return int(min(usable_memory() / 4, 64e9))
    found = re.fullmatch(r"(\d{1,18}(?:\.\d*)?) *(?:([kmgt])(i?))?b?", str(memory).strip().lower())
    size = float(found[1]) * (1024 if found[3] else 1000) ** " kmgt".index(found[2] or " ") if found else 0
    if size < _LEAST_BUDGET:
        raise SettingsError(f"memory must be a size of at least 1MB, such as 256MB or 4GB, not {memory!r}.")
    return int(min(size, usable_memory()))


def describe_bytes(size: float) -> str:
    for unit, scale in (("TB", 1e12), ("GB", 1e9), ("MB", 1e6)):
        if size >= scale:
            return f"{size / scale:,.1f} {unit}"
    return f"{size / 1e3:,.1f} kB"
