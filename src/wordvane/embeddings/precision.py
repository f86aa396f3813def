"""Storing a table in fewer bytes a number. In memory, tables are always float32."""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from wordvane.embeddings.search import Floats
from wordvane.errors import SettingsError

Precision = Literal["float32", "float16", "int8"]

_ROWS_PER_BLOCK = 4_096
_MAX_CODE = 127
_CODE_BITS = 7  # without the sign


def pack_table(name: str, table: Floats, precision: Precision) -> dict[str, NDArray[Any]]:
    """Return the arrays that store a table in that precision, by their names in a file."""
    if precision == "float32":
        return {name: table}
    peaks = np.maximum(np.abs(table.max(axis=1)), np.abs(table.min(axis=1)))  # each row's largest magnitude
    if precision == "float16":
        if peaks.max(initial=0) > np.finfo(np.float16).max:
            raise SettingsError(f"The vectors reach {peaks.max():g}, which float16 cannot hold. Use int8 or float32.")
        return {name: table.astype(np.float16)}
    codes, scales = _quantize(table, peaks)
    return {name: codes, f"{name}_scales": scales}


def _quantize(table: Floats, peaks: Floats) -> tuple[NDArray[np.int8], Floats]:
    """Return each row as whole numbers from -127 to 127, and the scale that each row's are to be multiplied by."""
    # A scale keeps 17 of float32's 24 significant bits. Its product with a code is then exact, so packing a table that
    # was unpacked changes nothing.
    scale_bits = (peaks / np.float32(_MAX_CODE)).view(np.uint32)
    scales = (scale_bits >> _CODE_BITS << _CODE_BITS).view(np.float32)
    divisors = np.maximum(scales, np.finfo(np.float32).tiny)[:, None]
    codes = np.empty(table.shape, np.int8)
    for start in range(0, len(table), _ROWS_PER_BLOCK):
        span = slice(start, start + _ROWS_PER_BLOCK)
        codes[span] = np.rint(table[span] / divisors[span])
    return codes, scales


def unpack_table(name: str, arrays: Mapping[str, NDArray[Any]]) -> Floats:
    """Return the table that `pack_table` stored under that name, as float32."""
    table = arrays[name]
    if table.dtype == np.int8:
        scales = arrays[f"{name}_scales"].reshape(len(table), 1)
        with np.errstate(over="ignore", invalid="ignore"):  # damage is looked for when the vectors are used
            table = np.multiply(table, scales, dtype=np.float32)
    elif table.dtype == np.float16:
        table = table.astype(np.float32)
    return table


def round_table(table: Floats, precision: Precision) -> Floats:
    """Return a table as it would be after saving in that precision and loading."""
    return unpack_table("table", pack_table("table", table, precision))
