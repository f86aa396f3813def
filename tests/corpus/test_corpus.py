import errno
import tempfile
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

import wordvane as wv
from wordvane.corpus import pretoken_cache
from wordvane.text import layout

FRAGMENTS = [*"ab A.'_+1 \t\n\x0c\x01é\u0301’ﷺ😀\u00a0\u200dΣ", "twelve_bytes", "twelve_bytes_and_more", "\n"]
TEXTS = st.lists(st.lists(st.sampled_from(FRAGMENTS), max_size=30).map("".join), max_size=8)


def tokenize_by_line(texts, tokenizer):
    return [words for text in texts for line in text.split("\n") if (words := tokenizer(line))]


@pytest.mark.parametrize("kind", ["words", "whitespace"])
@given(texts=TEXTS)
def test_compiled_reading_matches_tokenizing_line_by_line(kind, texts):
    texts = ["first words", "second words", *texts]
    tokenizer = wv.Tokenizer(kind)
    corpus = wv.Corpus.read(texts, tokenizer=tokenizer, unit="line")
    expected = tokenize_by_line(texts, tokenizer)
    assert list(corpus) == expected
    assert (
        list(zip(corpus.words, corpus.counts, strict=True))
        == Counter(word for unit in expected for word in unit).most_common()
    )
    assert (corpus.summary.units, len(corpus)) == (len(expected), sum(map(len, expected)))
    assert corpus.summary.documents == sum(bool(tokenizer(text)) for text in texts)


def test_more_distinct_pretokens_than_the_table_holds(monkeypatch):
    monkeypatch.setattr(pretoken_cache, "_MAX_PRETOKENS", 32)
    monkeypatch.setattr(layout, "BLOCK_SIZE", 500)
    prefixes = ["", "long_prefix_"] * 20
    texts = [" ".join(f"{prefix}{i * j % 701}," for j in range(200)) for i, prefix in enumerate(prefixes)]
    assert list(wv.Corpus.read(texts)) == tokenize_by_line(texts, wv.Tokenizer())


@pytest.mark.slow
def test_more_words_than_the_counts_begin_with():
    corpus = wv.Corpus.read([range(start, start + 1000) for start in range(0, 700_000, 500)])
    assert corpus.counts.tolist() == [2] * 699_500 + [1] * 1000
    assert corpus.words[0] == 500


def test_a_pretoken_may_stand_for_more_words_than_it_has_bytes():
    assert len(wv.Corpus.read(["ﷺ" * 50], tokenizer=wv.Tokenizer(segment=False))) == len(wv.Tokenizer()("ﷺ" * 50)) > 150


def test_ids_mark_units_and_documents():
    assert wv.Corpus.read(["b a\n\na", "", "c"]).ids.tolist() == [1, 0, -1, 0, -2, 2, -2]


def test_the_fingerprint_follows_words_order_and_boundaries():
    sources = (["a b c"], ["a b d"], ["a c b"], ["a b", "c"], [[1, 2, 3]], [["1", "2", "3"]])
    assert len({wv.Corpus.read(source).summary.fingerprint for source in sources}) == len(sources)


def test_token_lists_have_no_tokenizer():
    assert wv.Corpus.read([["A", "b"]]).tokenizer is None


def test_no_temporary_file_is_left(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    corpus = wv.Corpus.read(["a b"])
    assert len(corpus) == 2
    assert not list(tmp_path.iterdir())


def test_a_full_temporary_folder(monkeypatch):
    class Full:
        def write(self, data):
            raise OSError(errno.ENOSPC, "No space left on device")

        def close(self):
            pass

    monkeypatch.setattr(tempfile, "TemporaryFile", lambda **_: Full())
    with pytest.raises(wv.OutputError, match=r"No space left.*TMPDIR"):
        wv.Corpus.read(["a b"])


def test_an_error_in_the_users_iterator_reaches_them_unchanged():
    def texts():
        yield "a b"
        raise FileNotFoundError("mine")

    with pytest.raises(FileNotFoundError, match="mine"):
        wv.Corpus.read(texts())
