import numpy as np
import pytest
from entities import FILLERS, NAMES, sentences

import wordvane as wv
from wordvane import tagger


@pytest.fixture(scope="package")
def vectors():
    """People lie near one point, places near another, and other words near a third."""
    random = np.random.default_rng(0)
    groups = [*NAMES.values(), FILLERS]
    rows = [
        centre + 0.3 * random.normal(size=8) for centre, group in zip(np.eye(3, 8), groups, strict=True) for _ in group
    ]
    return wv.Embeddings([word.lower() for group in groups for word in group], rows, tokenizer=wv.Tokenizer())


@pytest.fixture(scope="package")
def trained(vectors):
    return tagger.train(sentences(300, 0), sentences(60, 1), vectors, tagger.Settings(hidden=30, epochs=6), threads=1)
