from functools import partial
from unittest import mock

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from wordvane.embeddings import search


@given(st.integers(0, 300), st.integers(0, 9), st.integers(1, 12), st.integers(0, 99))
def test_tiles_give_what_one_full_sort_gives(candidates, queries, k, seed):
    random = np.random.default_rng(seed)
    vectors, asked = (
        random.integers(-2, 3, (size, 3)).astype(np.float32) for size in (candidates, queries)
    )  # many ties
    excluded = [random.permutation(candidates)[: random.integers(3)].tolist() for _ in asked]
    with mock.patch.multiple(search, _CELLS=64, _LEAST_TILE=8):
        found = list(search.Index(vectors).best(partial(search.Index.scores, metric="dot"), asked, excluded, k))
    for (rows, scores), query, skipped in zip(found, asked, excluded, strict=True):
        expected = [row for row in np.argsort(-(vectors @ query), kind="stable") if row not in skipped][:k]
        assert (rows.tolist(), scores.tolist()) == (expected, (vectors @ query)[expected].tolist())
