"""Tables in fewer bytes a number."""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from wordvane.embeddings.search import Floats
from wordvane.errors import SettingsError

Precision = Literal["float32", "float16", "int8"]
_ROWS_AT_A_TIME = 4_096


def packed(name: str, table: Floats, precision: Precision) -> dict[str, NDArray[Any]]:
    """In int8, a row is whole numbers from -127 to 127, times a scale of its own."""
    if precision == "float32":
        return {name: table}
    peaks = np.maximum(np.abs(table.max(axis=1)), np.abs(table.min(axis=1)))
    if precision == "float16":
        if peaks.max(initial=0) > np.finfo(np.float16).max:
            raise SettingsError(f"The vectors reach {peaks.max():g}, which float16 cannot hold. Use int8 or float32.")
        return {name: table.astype(np.float16)}
    # With 17 significant bits, a scale's multiples are exact, so packing what was unpacked changes nothing.
    scales = ((peaks / np.float32(127)).view(np.uint32) >> 7 << 7).view(np.float32)
    codes, divisors = np.empty(table.shape, np.int8), np.maximum(scales, np.finfo(np.float32).tiny)[:, None]
    for start in range(0, len(table), _ROWS_AT_A_TIME):
        span = slice(start, start + _ROWS_AT_A_TIME)
        codes[span] = np.rint(table[span] / divisors[span])
    return {name: codes, f"{name}_scales": scales}


def unpacked(name: str, arrays: Mapping[str, NDArray[Any]]) -> Floats:
    table = arrays[name]
    if table.dtype == np.int8:
        with np.errstate(over="ignore", invalid="ignore"):  # damage is looked for when vectors are used
            table = np.multiply(table, arrays[f"{name}_scales"].reshape(len(table), 1), dtype=np.float32)
    return table.astype(np.float32) if table.dtype == np.float16 else table
