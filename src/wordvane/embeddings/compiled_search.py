"""Large searches through the compiled kernel, which takes half the time of NumPy's products or less."""

import math

import numpy as np
from numpy.typing import NDArray

from wordvane._util.compiling import repays_compiling
from wordvane._util.frozen import read_only
from wordvane.embeddings.selection import LOWEST_SCORE, Excluded, Neighbours, run_batches

_MIN_BATCH = 32  # queries for each thread. Fewer would leave most of the kernel's panel empty
_MAX_BATCH = 512
_MIN_SCORES = 1 << 21  # fewer would not repay starting threads
_MIN_CANDIDATES_FOR_EACH_RESULT = 80  # with fewer, the kernel would spend its time on its heaps
_SECONDS_SAVED_ON_A_SCORE = 2e-9  # on one thread


def is_quicker(vectors: NDArray[np.float32], queries: int, k: int, threads: int) -> bool:
    """Return whether the kernel can search these vectors for so many queries, and would be quicker than NumPy."""
    scores = queries * len(vectors)
    if scores < _MIN_SCORES or queries < _MIN_BATCH * threads or len(vectors) < _MIN_CANDIDATES_FOR_EACH_RESULT * k:
        return False
    is_plain = vectors.dtype == np.float32 and vectors.flags.c_contiguous and vectors.flags.aligned
    return is_plain and repays_compiling(_SECONDS_SAVED_ON_A_SCORE * scores / threads)


def search(
    vectors: NDArray[np.float32],
    queries: NDArray[np.float32],
    k: int,
    *,
    scales: NDArray[np.float32] | None,
    offsets: NDArray[np.float32] | None,
    excluded: Excluded | None,
    threshold: float | None,
    threads: int,
) -> Neighbours:
    """Return each query's best vectors, by query · vector × scale + offset. `Index.search` describes the rest."""
    from wordvane.kernels.nearest import PANEL, find_nearest

    count, dim = vectors.shape
    all_scales = np.ones(count, np.float32) if scales is None else np.ascontiguousarray(scales, np.float32)
    all_offsets = np.zeros(count, np.float32) if offsets is None else np.ascontiguousarray(offsets, np.float32)
    exclusions = excluded or Excluded(np.zeros(len(queries) + 1, np.intp), np.zeros(0, np.intp))
    assert queries.shape[1] == dim
    assert len(all_scales) == len(all_offsets) == count
    assert len(exclusions.starts) == len(queries) + 1

    # The kernel takes the scores that are above its floor, and here those that equal the threshold count too.
    floor = -math.inf
    if threshold is not None and threshold > LOWEST_SCORE:
        floor = float(np.nextafter(np.float32(threshold), np.float32(-np.inf)))

    def search_batch(batch: slice) -> Neighbours:
        batch_exclusions = exclusions.sorted_part(batch)
        rows, scores = find_nearest(
            queries[batch],
            read_only(vectors),  # so that mapped and ordinary arrays share one compiled version
            k,
            scales=read_only(all_scales),
            offsets=read_only(all_offsets),
            excluded_starts=batch_exclusions.starts,
            excluded_rows=batch_exclusions.rows,
            floor=floor,
        )
        return Neighbours.from_unordered(rows, scores, is_found=scores > floor)

    panels_for_each_thread = math.ceil(len(queries) / (PANEL * threads))
    batch_size = min(_MAX_BATCH, PANEL * panels_for_each_thread)
    batches = [slice(start, start + batch_size) for start in range(0, len(queries), batch_size)]
    search_batch(slice(0, 0))  # this compiles the kernel on the calling thread, where Ctrl-C reaches it
    return run_batches(search_batch, batches, threads, is_limited=True)
