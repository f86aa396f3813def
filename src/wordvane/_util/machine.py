"""What this process may use of the machine."""

import math
import os
import re

from wordvane._util import cgroups
from wordvane._util.validation import require_whole
from wordvane.errors import SettingsError

_MAX_THREADS = 4096
_MIN_BUDGET = 1_000_000  # bytes
_MAX_DEFAULT_BUDGET = 64e9
_SIZE = r"(?P<number>\d{1,18}(?:\.\d*)?) *(?:(?P<prefix>[kmgt])(?P<binary>i?))?b?"  # such as 256mb or 4 gib
_EXPONENTS = {None: 0, "k": 1, "m": 2, "g": 3, "t": 4}


def _allowed_cores() -> int:
    """Return the number of cores that this process may run on."""
    if hasattr(os, "sched_getaffinity"):  # Linux, where this spares the import
        return len(os.sched_getaffinity(0))
    import psutil

    if psutil.WINDOWS:
        return len(psutil.Process().cpu_affinity())
    return os.cpu_count() or 1


def usable_threads(threads: object) -> int:
    """Check the argument `threads`. For None, return one for each core that this process may use, up to its quota."""
    if threads is not None:
        return require_whole("threads", threads, 1, _MAX_THREADS)
    return math.ceil(min(_allowed_cores(), cgroups.cpu_quota()))


def usable_memory() -> float:
    """Return the bytes of physical memory, or the limit of a container or a job if that is lower."""
    import psutil  # here, since small queries do not need it

    return min(int(psutil.virtual_memory().total), cgroups.memory_limit())


def _parse_size(text: str) -> float | None:
    """Return the bytes that a size such as "256MB", "4GiB" or "1000000" stands for, or None if it is no size."""
    match = re.fullmatch(_SIZE, text.strip().lower())
    if not match:
        return None
    base = 1024.0 if match["binary"] else 1000.0
    return float(match["number"]) * math.pow(base, _EXPONENTS[match["prefix"]])


def memory_budget(memory: object) -> int:
    """Return the argument `memory` in bytes, but no more than there are. For None, return a quarter of those."""
    if memory is None:
        return int(min(usable_memory() / 4, _MAX_DEFAULT_BUDGET))
    size = _parse_size(str(memory))
    if size is None or size < _MIN_BUDGET:
        raise SettingsError(f"memory must be a size of at least 1MB, such as 256MB or 4GB, not {memory!r}.")
    return int(min(size, usable_memory()))


def describe_bytes(size: float) -> str:
    """Return a size for people, such as "1.5 GB"."""
    for symbol, scale in (("TB", 1e12), ("GB", 1e9), ("MB", 1e6)):
        if size >= scale:
            return f"{size / scale:,.1f} {symbol}"
    return f"{size / 1e3:,.1f} kB"
