from html.parser import HTMLParser
from itertools import combinations
from string import ascii_lowercase

import numpy as np
import pytest

import wordvane as wv
from wordvane.evaluation.classification import ClassificationScore, LabelScore
from wordvane.evaluation.next_item import HitRate
from wordvane.tagger.schemes import Span
from wordvane.tagger.scores import score_entities

HOSTILE = "<img src=x onerror=alert(1)>"


def texts(shown):
    found = []
    tags = set()
    parser = HTMLParser()
    parser.handle_data = found.append
    parser.handle_starttag = lambda tag, _: tags.add(tag)
    parser.feed(shown._repr_html_())
    assert tags <= {"table", "caption", "thead", "tbody", "tr", "th", "td"}
    return found


@pytest.fixture
def hostile():
    return wv.Embeddings([HOSTILE, *ascii_lowercase], np.random.default_rng(0).standard_normal((27, 4)))


def test_models_and_neighbours_are_tables_of_text(hostile, model):
    assert any(HOSTILE in text for text in texts(hostile))
    assert {HOSTILE, f"{hostile.similarity('a', HOSTILE):.3f}"} <= set(texts(hostile.most_similar("a", 26)))
    assert HOSTILE in texts(wv.map_words(hostile))
    assert "skipgram, seed 1, 1 thread" in texts(model)


def test_reports_are_tables(hostile, tmp_path):
    pairs = (f"{a} {b} {ord(a) * ord(b) % 7}" for a, b in combinations(ascii_lowercase, 2))
    (path := tmp_path / "pairs.txt").write_text("\n".join(pairs))
    scores = wv.evaluate(hostile, path)
    assert {f"{100 * scores[str(path)].value:.1f}", "325 of 325"} <= set(texts(scores)) & set(texts(scores[str(path)]))
    assert HOSTILE in texts(wv.compare({HOSTILE: hostile, "other": hostile.shrink(dim=2)}, [path]))
    assert texts(score_entities([[Span(start=0, stop=1, type=HOSTILE)]], [[]]))[5:10] == [
        HOSTILE,
        "0.0",
        "0.0",
        "0.0",
        "1",
    ]
    assert {"25.0", "12.5"} <= set(texts(HitRate(10, 0.25, (0.2, 0.3), 0.125, 8, 8)))
    score = LabelScore(0.75, (0.7, 0.8), 0.5)
    assert "70.0 to 80.0" in texts(ClassificationScore(score, score, score, ("a",), 1, 1, 0, 0, 1))


@pytest.mark.slow
def test_senses_and_attention_are_tables(prototypes, atoms, transformer):
    assert "Example" not in texts(prototypes.senses("bank"))
    shown = wv.senses.with_examples(prototypes, ["t0w1 bank t0w2", "t1w1 bank t1w2"]).senses("bank")
    assert {"Example", "t1w1 [bank] t1w2"} <= set(texts(shown))
    assert f"{atoms.senses('bank')[0].weight:.3f}" in texts(atoms.senses("bank"))
    assert "16 pieces" in texts(transformer)
    assert texts(transformer.attention("solo bank"))[1:5] == ["solo", "bank", "[start]", "[end]"]


def test_a_long_list_is_cut(model):
    assert texts(wv.Embeddings(range(300), np.eye(300)).most_similar(0, 250))[-1] == "…"
