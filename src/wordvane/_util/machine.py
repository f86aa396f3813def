"""What this process may use of the machine."""

import math
import os
import re

from wordvane._util import cgroups
from wordvane._util.validation import require_whole
from wordvane.errors import SettingsError

_LEAST_BUDGET = 1_000_000


def _allowed_cores() -> int:
    """The number of cores that this process may run on."""
    if hasattr(os, "sched_getaffinity"):  # Linux, where this spares the import
        return len(os.sched_getaffinity(0))
    import psutil

    return len(psutil.Process().cpu_affinity()) if psutil.WINDOWS else os.cpu_count() or 1


def usable_threads(threads: object) -> int:
    """The number given; by default, one for each core that this process may run on, up to its CPU quota."""
    if threads is not None:
        return require_whole("threads", threads, 1, 4096)
    return math.ceil(min(_allowed_cores(), cgroups.cpu_quota()))


def usable_memory() -> float:
    """Bytes of physical memory, or the limit of a container or a job if that is lower."""
    import psutil  # here, since small queries do not need it

    return min(int(psutil.virtual_memory().total), cgroups.memory_limit())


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
