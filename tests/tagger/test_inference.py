"""Sharing a token's products between windows gives what multiplying each window does."""

import numpy as np
import pytest

from wordvane.tagger.inference import _multiply_windows


@pytest.mark.parametrize("count", [3, 2_000])
@pytest.mark.parametrize("width", [1, 5])
def test_the_product_is_that_of_the_concatenated_features(count, width):
    random = np.random.default_rng(0)
    features = random.standard_normal((90, 7), np.float32)
    windows = 3 * random.integers(30, size=(count, width))
    matrix = random.standard_normal((11, 7 * width), np.float32)
    expected = [matrix @ np.concatenate(features[window]) for window in windows]
    np.testing.assert_allclose(_multiply_windows(features, windows, matrix), expected, atol=1e-4)
