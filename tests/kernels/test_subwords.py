import numpy as np
import pytest
import twins

import wordvane as wv
from wordvane.embeddings.ngrams import ngrams
from wordvane.kernels.subwords import Rows, settle_words
from wordvane.kernels.tiles import aligned_zeros
from wordvane.training.fasttext import lay_out
from wordvane.training.padded import stride_for
from wordvane.training.recipe import complete

WORDS = ["eating", "beating", "eat", "aaaaaaa", 7, "xyz", "吃饭", "吃"]


@pytest.mark.parametrize("dim", [1, 16, 37])
@pytest.mark.parametrize("buckets", [1, 50, 2_000_000])
def test_settling_matches_a_twin_that_keeps_a_row_for_every_bucket(dim, buckets):
    random = np.random.default_rng(dim)
    layout = lay_out(WORDS, complete(wv.FastText(min_n=1, max_n=4, buckets=buckets), np.ones(8, int))[0])
    table, vectors, settled = (aligned_zeros(rows, stride_for(dim)) for rows in (layout.size, 8, 8))
    for array in (table, vectors, settled):
        array[:, :dim] = random.normal(size=(len(array), dim))
    gains = random.uniform(0.1, 1, layout.size).astype(np.float32)

    places = dict(zip(layout.used_buckets.tolist(), layout.bucket_rows.tolist(), strict=True))
    places |= {("own", word): row for row, word in enumerate(WORDS)}
    rows, expected = {key: table[place].astype(float) for key, place in places.items()}, vectors.astype(float)
    for i, word in enumerate(WORDS[1:], 1):
        parts = []
        for key in [("own", word), *(twins.fnv(gram) % buckets for gram in sorted(ngrams(word, 1, 4)))]:
            rows[key] = rows[key] + gains[places[key]] * (vectors[i] - settled[i])
            parts.append(rows[key])
        expected[i] = np.mean(parts, axis=0)

    parts = Rows(table, layout.starts, layout.shared, layout.copies, gains)
    settle_words(np.arange(1, 8), vectors, settled, parts, 0, dim, aligned_zeros(2, stride_for(dim)))
    np.testing.assert_allclose(vectors, expected, atol=1e-4)
    np.testing.assert_array_equal(settled[1:], vectors[1:])
    np.testing.assert_allclose(table[list(places.values())], list(rows.values()), atol=1e-4)
