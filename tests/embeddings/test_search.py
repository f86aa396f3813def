from functools import partial
from unittest import mock

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from wordvane.embeddings import search


@given(st.integers(0, 300), st.integers(0, 9), st.integers(1, 12), st.integers(0, 99))
def test_tiles_give_what_one_full_sort_gives(candidates, queries, k, seed):
    random = np.random.default_rng(seed)
    vectors = random.integers(-2, 3, (candidates, 3)).astype(np.float32)  # so few values give many ties
    query_vectors = random.integers(-2, 3, (queries, 3)).astype(np.float32)
    excluded = [random.permutation(candidates)[: random.integers(3)].tolist() for _ in query_vectors]
    with mock.patch.multiple(search, _MAX_SCORES=64, _MIN_TILE=8):
        dot_products = partial(search.Index.scores, metric="dot")
        results = list(search.Index(vectors).top_k(dot_products, query_vectors, excluded, k))
    for (rows, scores), query, skipped in zip(results, query_vectors, excluded, strict=True):
        expected = [row for row in np.argsort(-(vectors @ query), kind="stable") if row not in skipped][:k]
        assert (rows.tolist(), scores.tolist()) == (expected, (vectors @ query)[expected].tolist())
