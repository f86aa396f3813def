"""Resampling text whose lines are not independent. benchmarks/intervals.py has the long form of these simulations."""

from itertools import combinations

import numpy as np
import pytest

import wordvane as wv
from wordvane.stability.blocks import choose_blocks


def articles(count, lines, seed=0):
    """Lines of ten words of one topic. Each article has its own words for each topic."""
    random = np.random.default_rng(seed)
    usual = random.dirichlet(np.full(40, 0.5), 4)
    texts = []
    for _ in range(count):
        own = [random.dirichlet(20 * chances + 0.01) for chances in usual]
        topics = random.integers(4, size=random.integers(lines // 2 + 1, 3 * lines // 2 + 1))
        texts.append(
            "\n".join(" ".join(f"w{word}" for word in random.choice(40, 10, p=own[topic])) for topic in topics)
        )
    return texts


def blocks_of(source):
    """How many blocks `auto` cuts the source into, and what it calls them."""
    blocks = choose_blocks(wv.Corpus.read(source, unit="line"), "auto")
    return blocks.total, blocks.noun


@pytest.mark.slow
def test_intervals_on_one_text_hold_the_runs_on_its_articles():
    texts = articles(50, 50)
    options = {"method": wv.SVD(dim=4), "unit": "line", "threads": 1}
    reference = wv.stability.train(texts, runs=20, seed=2, **options).models
    pairs = list(combinations(reference[0].words[:15], 2))

    def coverage(runs):
        is_held = []
        for pair in pairs:
            estimate = runs.similarity(*pair)
            is_held += [estimate.low <= model.similarity(*pair) <= estimate.high for model in reference]
        return np.mean(is_held)

    assert coverage(wv.stability.train(["\n".join(texts)], resample="units", **options)) < 0.85
    assert coverage(wv.stability.train(["\n".join(texts)], **options)) > 0.9


@pytest.mark.slow
def test_blocks_grow_with_the_articles():
    short, long = (blocks_of(["\n".join(articles(6_000 // lines, lines))]) for lines in (5, 50))
    assert short[1] == long[1] == "block"
    assert 20 <= long[0] <= 120
    assert 2 * long[0] <= short[0] <= 1_200


def test_independent_lines_are_drawn_singly():
    lines = articles(1_500, 1)
    assert blocks_of(["\n".join(lines)]) == (1_500, "line")
    assert blocks_of(lines) == (1_500, "document")


def test_a_list_of_lines_is_one_text():
    text = "\n".join(articles(60, 50))
    assert blocks_of(text.split("\n")) == blocks_of([text])


def test_a_few_files(tmp_path):
    def folder(name, texts):
        (tmp_path / name).mkdir()
        for number, text in enumerate(texts):
            (tmp_path / name / f"{number}.txt").write_text(text)
        return tmp_path / name

    assert blocks_of(folder("books", articles(9, 300))) == (9, "document")
    shards = ["\n".join(shard) for shard in np.reshape(articles(900, 5), (9, 100))]
    assert blocks_of(folder("shards", shards))[0] > 50
    assert blocks_of(folder("too few to draw", articles(2, 1_000)))[0] >= 20


@pytest.mark.parametrize("text", ["a b\n" * 100, "a\n" * 100])
def test_text_that_never_varies(text):
    assert blocks_of([text]) == (100, "line")
