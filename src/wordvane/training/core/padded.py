"""Tables as the kernels need them: each row starts on a cache line, and is padded with zeros to whole lines."""

import numpy as np
from numpy.typing import NDArray

from wordvane._util.memory import out_of_memory, require_memory
from wordvane._util.parallel import SINGLE_THREAD, ThreadPool
from wordvane.kernels.tiles import aligned_zeros
from wordvane.kernels.vector import LINE
from wordvane.training.core.plan import ceil_div

_BLOCK_NUMBERS = 1 << 20  # handled at a time, so that no temporary array is as large as a table
_ADVICE = "Lower `dim`, or raise `min_count`"


def stride_for(dim: int) -> int:
    """The length of a padded row."""
    return ceil_div(dim, LINE) * LINE


def table_bytes(rows: int, dim: int) -> int:
    """The size of a padded table of float32."""
    return 4 * rows * stride_for(dim)


def block_rows(width: int) -> int:
    """How many rows of that width to handle at a time."""
    return max(1, _BLOCK_NUMBERS // width)


def require_table_memory(words: int, dim: int, more_rows: int = 0) -> None:
    """Raise unless there is memory for two tables, the vectors that are made from them, and `more_rows`."""
    require_memory(table_bytes(3 * words + more_rows, dim), f"{words:,} words of dimension {dim:,}", _ADVICE)


def zeros(rows: int, words: int, dim: int) -> NDArray[np.float32]:
    """A padded table of zeros. `words` is the size of the vocabulary, for the error if memory runs out."""
    try:
        return aligned_zeros(rows, stride_for(dim))
    except MemoryError:
        size = table_bytes(rows + 2 * words, dim)
        raise out_of_memory(size, f"{words:,} words of dimension {dim:,}", _ADVICE) from None


def copy_table(
    table: NDArray[np.float32], spare_rows: int = 0, pool: ThreadPool = SINGLE_THREAD
) -> NDArray[np.float32]:
    """A copy of a padded table, with `spare_rows` more rows of zeros."""
    copy = aligned_zeros(len(table) + spare_rows, table.shape[1])
    pool.map_slices(len(table), block_rows(table.shape[1]), lambda rows: np.copyto(copy[rows], table[rows]))
    return copy


def fill_uniform(table: NDArray[np.float32], bound: float, random: np.random.Generator) -> None:
    """Fill the table with random numbers between -bound and bound."""
    step = block_rows(table.shape[1])
    for start in range(0, len(table), step):
        block = table[start : start + step]
        block[:] = (random.random(block.shape, np.float32) - np.float32(0.5)) * np.float32(2 * bound)


def unpad(table: NDArray[np.float32], rows: int, dim: int) -> NDArray[np.float32]:
    """The first rows without their padding. They are moved together in the table's own memory, which spoils it."""
    packed = table.reshape(-1)[: rows * dim].reshape(rows, dim)
    step = block_rows(dim)
    for start in range(0, rows, step):
        stop = min(rows, start + step)
        packed[start:stop] = table[start:stop, :dim]  # NumPy buffers where the two overlap
    return packed
