"""What counts as items, and the defaults that they get."""

import hashlib

import numpy as np
import pytest
from scipy.sparse import csr_array

import wordvane as wv
from wordvane.training.core.defaults import CorpusStatistics, resolve
from wordvane.training.word2vec.defaults import defaults_for

NUMBERS = np.random.default_rng(0).integers(800, size=(400, 6)).tolist()


def spelt(spell):
    return [[spell(number) for number in row] for row in NUMBERS]


def negatives(source, method=None, **reading):
    corpus = wv.Corpus.read(source, **reading)
    settings, _ = resolve(method or wv.SkipGram(), corpus.counts, corpus)
    return settings.negatives


@pytest.mark.parametrize(
    "spell",
    [int, str, "B00X{}Z".format, "shoe-{}".format, "tt{:07}".format, "item{}".format, "spotify:track:{}x".format],
)
def test_ids_are_items(spell):
    assert negatives(spelt(spell)) == negatives(spelt(spell), wv.CBOW()) == 30


@pytest.mark.parametrize("spell", ["B00X{}Z".format, "shoe-{}".format, "spotify:track:{}x".format])
@pytest.mark.parametrize("separator", [" ", ","])
def test_lines_of_ids_are_not_taken_apart_as_prose(spell, separator, tmp_path):
    lines = list(map(separator.join, spelt(spell)))
    (tmp_path / "lines.txt").write_text("\n".join(lines))
    for source in (lines, tmp_path / "lines.txt"):
        with pytest.raises(wv.InputError, match="tokenizer='items'"):
            wv.Corpus.read(source)
        assert list(wv.Corpus.read(source, tokenizer="items")) == spelt(spell)
    assert len(wv.Corpus.read(lines, plain=True)) >= 400


def test_prose_that_opens_with_a_table_of_codes_is_prose():
    lines = [*map(" ".join, spelt("shoe-{}".format)), *["The shoes were sold in 1999."] * 500]
    assert "sold" in wv.Corpus.read(lines).words


def test_an_integer_and_its_digits_are_one_item():
    strings = spelt(str)
    mostly_integers = wv.Corpus.read([*NUMBERS, *strings[:100], ["007", "x"]])
    assert list(mostly_integers) == [*NUMBERS, *NUMBERS[:100], ["007", "x"]]
    assert list(wv.Corpus.read([*NUMBERS[:100], *strings])) == [*strings[:100], *strings]


def test_a_sparse_matrix_is_no_corpus():
    with pytest.raises(wv.InputError, match="sparse matrix"):
        wv.train(csr_array(np.eye(9, dtype=int)))


def test_codes_are_items_in_small_letters_too():
    assert negatives(spelt("b00x{}whp".format)) == 30


@pytest.mark.parametrize("keyword", ["sentences", "corpus_file", "input", "sorce"])
def test_another_name_for_the_source_gets_a_hint(keyword):
    with pytest.raises(wv.WordvaneError, match=f"train takes no {keyword}. Did you mean `source`"):
        wv.train(**{keyword: NUMBERS}, dim=4)


def test_hashes_and_lines_of_numbers_are_items():
    assert negatives(spelt(lambda number: hashlib.sha256(b"%d" % number).hexdigest()[:24])) == 30
    assert negatives(list(map(" ".join, spelt(str)))) == 30


@pytest.mark.parametrize("spell", [lambda number: "ab"[number % 2] * (number // 2 + 1), "w{}".format, "第{}".format])
def test_words_are_text_unless_the_tokenizer_says_otherwise(spell):
    assert negatives(spelt(spell)) == 5
    assert negatives(spelt(spell), tokenizer="items") == 30


def test_text_with_many_numbers_is_text():
    assert negatives(spelt(lambda number: str(1700 + number) if number % 3 else "x" * (number // 3 + 1))) == 5


def test_what_is_given_is_kept_and_other_losses_draw_no_noise():
    assert negatives(NUMBERS, wv.SkipGram(negatives=2)) == 2
    assert negatives(NUMBERS, wv.SkipGram(loss="hierarchical")) is None


def test_rarer_items_get_more_epochs_and_large_corpora_less_work():
    def chosen(items, occurrences):
        counts = np.full(items, occurrences)
        statistics = CorpusStatistics((), counts, items * occurrences, is_large=False, are_items=True)
        defaults = defaults_for(wv.SkipGram(), statistics)
        return defaults["epochs"], defaults["negatives"]

    assert chosen(12_000, 13) == (30, 30)
    assert chosen(12_000, 200) == (10, 20)
    assert chosen(200, 500) == (10, 10)
    assert chosen(10_000_000, 13) == (16, 10)


def test_short_sequences_get_more_epochs_and_a_higher_learning_rate():
    def chosen(length):
        corpus = wv.Corpus.read(np.arange(60_000).reshape(-1, length) % 10_000)
        settings, _ = resolve(wv.SkipGram(), corpus.counts, corpus)
        return settings.epochs, settings.lr

    assert [chosen(length) for length in (2, 10)] == [(91, 0.073), (41, 0.04)]


@pytest.mark.slow
def test_the_defaults_recommend_well_on_real_histories(data):
    path = data / "tasks" / "sessions" / "amazon_beauty.txt"
    model = wv.train(wv.Corpus.read(path, tokenizer="items").without_last(), threads=1)
    assert wv.hit_rate(model, path).value >= 0.075
