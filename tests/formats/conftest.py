import numpy as np
import pytest

import wordvane as wv

WORDS = "the cat sat on mat naïve café мир 日本語 walking walked talking talked a".split()  # noqa: SIM905


@pytest.fixture(scope="package")
def lines():
    random = np.random.default_rng(0)
    rare = [f"w{number}" for number in range(300)]
    return [[*map(str, random.choice(WORDS, 6)), *map(str, random.choice(rare, 3))] for _ in range(400)]


@pytest.fixture(scope="package")
def subword_model(lines):
    return wv.train(lines, wv.FastText(dim=6, epochs=2, min_count=1, buckets=3000), threads=1)


@pytest.fixture(scope="package")
def fasttext():
    return pytest.importorskip("fasttext", reason="the peer fasttext is not installed: it needs a C++ compiler")


@pytest.fixture(scope="package")
def labelled(lines, tmp_path_factory):
    path = tmp_path_factory.mktemp("labelled") / "text"
    path.write_text("".join(f"__label__{i % 300} {' '.join(line)}\n" for i, line in enumerate(lines)), "utf-8")
    return str(path)


@pytest.fixture(scope="package")
def train_fasttext(fasttext, labelled):
    def train(supervised, **settings):
        # With under ten threads it leaves part of its matrix uninitialized.
        settings = {"dim": 7, "bucket": 500, "minCount": 1, "epoch": 2, "thread": 11, "verbose": 0} | settings
        return (fasttext.train_supervised if supervised else fasttext.train_unsupervised)(labelled, **settings)

    return train
