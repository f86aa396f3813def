"""Tables as kernels need them: rows of whole cache lines."""

import numpy as np
from numpy.typing import NDArray

from wordvane._util.machine import describe_bytes, usable_memory
from wordvane._util.parallel import SINGLE_THREAD, ThreadPool
from wordvane.errors import TrainingError
from wordvane.kernels.tiles import aligned_zeros
from wordvane.kernels.vector import LINE

_BLOCK = 1 << 20  # numbers handled at a time


def stride_for(dim: int) -> int:
    return -(-dim // LINE) * LINE


def block_rows(width: int) -> int:
    """How many rows to handle at a time."""
    return max(1, _BLOCK // width)


def _lacking(size: int, what: str, advice: str) -> TrainingError:
    return TrainingError(
        f"{what} need {describe_bytes(size)} of memory, more than is to be had "
        f"(this machine has {describe_bytes(usable_memory())} in all). {advice}."
    )


def require_bytes(size: int, what: str, advice: str) -> None:
    """Raise if so many bytes exceed the machine's memory. `what` needs them, and `advice` says how to need fewer."""
    if size > usable_memory():
        raise _lacking(size, what, advice)


def _too_big(rows: int, words: int, dim: int) -> TrainingError:
    size = 4 * rows * stride_for(dim)
    return _lacking(size, f"{words:,} words of dimension {dim:,}", "Lower --dim, or raise --min-count")


def require_memory(words: int, dim: int, more_rows: int = 0) -> None:
    """For two tables, and the vectors that are made from them."""
    if 4 * (3 * words + more_rows) * stride_for(dim) > usable_memory():
        raise _too_big(3 * words + more_rows, words, dim)


def zeros(rows: int, words: int, dim: int) -> NDArray[np.float32]:
    try:
        return aligned_zeros(rows, stride_for(dim))
    except MemoryError:
        raise _too_big(rows + 2 * words, words, dim) from None


def copied(table: NDArray[np.float32], spare: int = 0, pool: ThreadPool = SINGLE_THREAD) -> NDArray[np.float32]:
    """With `spare` more rows, of zeros."""
    twin = aligned_zeros(len(table) + spare, table.shape[1])
    pool.over(len(table), block_rows(table.shape[1]), lambda rows: np.copyto(twin[rows], table[rows]))
    return twin


def fill_uniform(table: NDArray[np.float32], bound: float, random: np.random.Generator) -> None:
    step = block_rows(table.shape[1])
    for start in range(0, len(table), step):
        block = table[start : start + step]
        block[:] = (random.random(block.shape, np.float32) - np.float32(0.5)) * np.float32(2 * bound)


def unpad(table: NDArray[np.float32], rows: int, dim: int) -> NDArray[np.float32]:
    """The first rows without their padding, moved together in the same memory."""
    packed = table.reshape(-1)[: rows * dim].reshape(rows, dim)
    step = block_rows(dim)
    for start in range(0, rows, step):
        stop = min(rows, start + step)
        packed[start:stop] = table[start:stop, :dim]  # NumPy buffers where the two overlap
    return packed
