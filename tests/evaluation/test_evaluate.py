import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest
from gensim.models import KeyedVectors
from gensim.test.utils import datapath

import wordvane as wv
from wordvane.evaluation import named


@pytest.fixture(scope="module")
def both():
    """Vectors that get some analogies right, with repeated spellings and missing words, here and in gensim."""
    random = np.random.default_rng(0)
    vectors = {}
    with open(datapath("questions-words.txt")) as questions:
        for line in questions:
            if line.startswith(":"):
                relation = random.normal(size=24)
                continue
            a, b = line.split()[:2]
            vectors.setdefault(a, random.normal(size=24))
            vectors.setdefault(b, vectors[a] + relation + random.normal(size=24))
    with open(datapath("wordsim353.tsv")) as pairs:
        vectors |= {word: random.normal(size=24) for line in pairs for word in line.split("\t")[:2] if word.isalpha()}
    vectors |= {word.swapcase(): vector + random.normal(size=24) for word, vector in list(vectors.items())[::5]}
    words = [str(word) for word in random.permutation(list(vectors))[100:]]
    ours = wv.Embeddings(words, [vectors[word] for word in words])
    theirs = KeyedVectors(24)
    theirs.add_vectors(words, ours.vectors)
    return ours, theirs


CONVENTIONS = pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({}, {}),
        ({"restrict": 900}, {"restrict_vocab": 900}),
        ({"match_case": True}, {"case_insensitive": False}),
        ({"unknown": "wrong"}, {"dummy4unknown": True}),
    ],
)


@CONVENTIONS
def test_similarity_gives_gensims_numbers(both, ours, theirs):
    (score,) = wv.evaluate(both[0], datapath("wordsim353.tsv"), **ours).values()
    pearson, spearman, unknown = both[1].evaluate_word_pairs(datapath("wordsim353.tsv"), **theirs)
    assert (score.value, score.pearson) == pytest.approx((spearman[0], pearson[0]), abs=1e-4)
    assert score.total == 353
    if "unknown" not in ours:  # there gensim divides by the wrong total
        assert 100 * (1 - score.coverage) == pytest.approx(unknown)


@CONVENTIONS
@pytest.mark.slow
def test_analogies_give_gensims_numbers(both, ours, theirs):
    (score,) = wv.evaluate(both[0], datapath("questions-words.txt"), **ours).values()
    accuracy, sections = both[1].evaluate_word_analogies(datapath("questions-words.txt"), **theirs)
    assert 0.05 < accuracy < 0.95
    assert score.value == pytest.approx(accuracy, abs=2e-4)
    for part, section in zip(score.sections, sections[:-1], strict=True):
        asked = len(section["correct"]) + len(section["incorrect"])
        assert (part.name, part.total if "unknown" in ours else part.covered) == (section["section"], asked)
        assert part.value == pytest.approx(len(section["correct"]) / asked, abs=1.5 / asked)


@pytest.mark.parametrize("method", ["3cosadd", "3cosmul"])
def test_unanswerable_questions_show_in_the_coverage(tmp_path, method):
    model = wv.Embeddings(
        ["man", "king", "woman", "queen", "pear"], [[1, 0, 0], [1, 0, 1], [0, 1, 0], [0, 1, 1], [1, 1, -1]]
    )
    (tmp_path / "q").write_text(": known\nMan king woman queen\n: unknown\n" + "a b c e\n" * 9)
    (score,) = wv.evaluate(model, tmp_path / "q", method=method).values()
    assert (score.value, score.covered, score.total, score.coverage) == (1, 1, 10, 0.1)
    assert score.interval == pytest.approx((0.2065, 1), abs=1e-4)
    assert score.sections[1].value is None


def test_too_few_pairs_give_no_score(animals, tmp_path):
    (tmp_path / "p").write_text("cat dog 9\ncat unicorn 3\n")
    (score,) = wv.evaluate(animals, tmp_path / "p").values()
    assert (score.value, score.interval, score.covered) == (None, None, 1)


@pytest.mark.slow
def test_every_named_set_is_read_whole(data, animals):
    totals = {name: score.total for name, score in wv.evaluate(animals, named.named_sets()).items()}
    assert list(totals.values()) == [
        353,
        203,
        252,
        999,
        3000,
        2034,
        19544,
        240,
        297,
        953,
        10177,
        7636,
        1379,
        1500,
        1379,
        1500,
    ]
    assert list(wv.evaluate(animals, "SimLex-999")) == ["simlex999"]
    assert "wordsim240" in wv.evaluate(wv.Embeddings(["猫", "狗"], np.eye(2)))


def test_an_unknown_name_lists_the_names(animals):
    with pytest.raises(wv.InputError, match=r"neither a file nor a named set.*simlex999"):
        wv.evaluate(animals, "simlexx")


@pytest.mark.slow
def test_sets_are_fetched_once_and_checked(tmp_path, monkeypatch):
    monkeypatch.delenv("WORDVANE_DATA", raising=False)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setattr("pooch.os_cache", lambda _: tmp_path / "cache")
    (tmp_path / "set").write_bytes(b"a b 1\n")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/set"
        entry = named.NamedSet("mine", "en", "", "eval/mine", url, hashlib.sha256(b"a b 1\n").hexdigest())
        try:
            with pytest.raises(wv.InputError, match="not the published file"):
                named.fetch(entry._replace(sha256="0" * 64))
            with pytest.raises(wv.InputError, match=r"Cannot fetch mine.*WORDVANE_DATA"):
                named.fetch(entry._replace(url=f"{url}-gone"))
            named.fetch(entry)
        finally:
            server.shutdown()
    assert named.fetch(entry).read_bytes() == b"a b 1\n"


def test_a_data_folder_is_checked_and_nothing_is_fetched(tmp_path, monkeypatch):
    monkeypatch.setenv("WORDVANE_DATA", str(tmp_path))
    entry = named.NamedSet("mine", "en", "", "mine", "no address", "0" * 64)
    with pytest.raises(wv.InputError, match="is missing"):
        named.fetch(entry)
    (tmp_path / "mine").write_text("edited")
    with pytest.raises(wv.InputError, match="not the published"):
        named.fetch(entry)
