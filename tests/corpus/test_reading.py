"""Reading on threads: the compiled paths against plain forms, and what a corpus keeps beside its ids."""

import io
import json
import re
from collections import Counter
from contextlib import ExitStack
from dataclasses import replace
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import wordvane as wv
from wordvane.corpus import id_file, pretoken_cache, reading
from wordvane.corpus.corpus import open_reader
from wordvane.corpus.encoder import Encoder
from wordvane.sources import passages, sampling, spacing
from wordvane.sources.batches import Rows
from wordvane.sources.reading_stats import ReadingStats
from wordvane.sources.rows import RowLog
from wordvane.sources.sampling import MarkedText, Sequences
from wordvane.text import layout
from wordvane.text.tokenizer import find_words_and_breaks, space_out

FRAGMENTS = [*"aAzZI19@`{[(\")],.;:!?-'&+é", "The", "the", "twelveletter", "thirteenchars", "www", "com", *"   \n"]
FRAGMENTS += "一鿿體䷿ꀀ"  # the ends of the usual Chinese characters, a traditional one, and those just outside
TOKENIZERS = [
    wv.Tokenizer(simplify=True),
    wv.Tokenizer(),
    wv.Tokenizer(keep_case=True),
    wv.Tokenizer(language="turkish"),
    wv.Tokenizer(stop_words=["the"], aliases={"az": "za"}),
    wv.Tokenizer("characters"),
    wv.Tokenizer("whitespace"),
    replace(wv.Tokenizer(), rules=1),
]
STRINGS = st.sampled_from(["a", "A", "a,", "a b", "", "\n", "a\tb", "\0", "é", "\ud800", "longer than twelve", "7"])
INTEGERS = st.sampled_from([0, 1, -1, -2, 10, 0x6161616161616161, 0x4141414141414141, 2**63 - 1, -(2**63), 2**64])


@pytest.fixture
def small_passages(monkeypatch):
    monkeypatch.setattr(layout, "BLOCK_SIZE", 300)
    monkeypatch.setattr(passages, "_PASSAGE_TOKENS", 50)
    monkeypatch.setattr(id_file, "_RENUMBERED_SIZE", 64)
    monkeypatch.setattr(id_file, "_SPAN_SIZE", 77)
    monkeypatch.setattr(pretoken_cache, "_MISSES_AT_A_TIME", 5)


def with_bars(corpus):
    """Each unit as a string, with a bar where the corpus says that punctuation stood."""
    bits = np.zeros(len(corpus.ids)) if corpus.breaks is None else np.unpackbits(corpus.breaks, bitorder="little")
    items = [
        "\n" if id_ < 0 else "| " * int(bit) + corpus.words[id_] for id_, bit in zip(corpus.ids, bits, strict=False)
    ]
    return [line.strip() for line in " ".join(items).split("\n") if line.strip()]


def assert_holds(corpus, documents):
    assert list(corpus) == [document for document in documents if document]
    expected = Counter(token for document in documents for token in document).most_common()
    assert list(zip(corpus.words, corpus.counts.tolist(), strict=True)) == expected
    assert list(corpus.rows.numbers) == [number for number, document in enumerate(documents, 1) if document]


def prose(lines, seed=0):
    random = np.random.default_rng(seed)
    forms = ["w{}", "W{},", "(w{})", "“w{}”", "w{}-x", "{}", "w{}'s", "w{}."]
    return [" ".join(random.choice(forms).format(random.zipf(1.3)) for _ in range(12)) for _ in range(lines)]


@pytest.mark.slow
@pytest.mark.parametrize("tokenizer", TOKENIZERS)
@given(text=st.lists(st.sampled_from(FRAGMENTS), max_size=60).map("".join))
def test_words_and_breaks_are_the_tokenizers(tokenizer, text):
    tokenizer = replace(tokenizer, segment=False) if tokenizer.kind == "words" else tokenizer
    text = f"some words\n{text}"
    expected = []
    for line in text.split("\n"):
        items = find_words_and_breaks(tokenizer, space_out(tokenizer, line, is_raw=tokenizer.kind == "characters"))
        expected.append(re.sub(r"(\| )+", "| ", " ".join(item or "|" for item in items)).strip("| "))
    corpus = wv.Corpus.read([text], tokenizer=tokenizer, unit="line", plain=True)
    assert with_bars(corpus) == list(filter(None, expected))
    assert corpus.words == [word for word, _ in Counter(w for unit in corpus for w in unit).most_common()]


@pytest.mark.slow
@given(st.lists(st.lists(STRINGS) | st.lists(INTEGERS) | st.lists(STRINGS | INTEGERS)), st.integers(1, 9))
def test_token_lists_are_taken_as_they_are(documents, passage_tokens):
    documents = [["first"], *documents]
    with mock.patch.object(passages, "_PASSAGE_TOKENS", passage_tokens):
        assert_holds(wv.Corpus.read(documents, threads=1), documents)


@pytest.mark.parametrize("dtype", ["int8", "uint16", ">i4", "int64", "uint64"])
@pytest.mark.parametrize("shape", [(40, 7), (2, 140)])
def test_an_array_is_read_as_its_lists(dtype, shape, small_passages):
    limits = np.iinfo(dtype)
    values = np.array([limits.min, limits.max, *range(20)], dtype)
    array = np.asfortranarray(np.random.default_rng(0).choice(values, shape))
    corpus = wv.Corpus.read(array, threads=1)
    assert_holds(corpus, array.tolist())
    assert set(map(type, corpus.words)) == {int}


@pytest.mark.parametrize("token", [True, 1.5, b"a", None, ["a"]])
def test_other_tokens_are_refused(token):
    with pytest.raises(wv.InputError, match="Tokens are strings or integers"):
        wv.Corpus.read([[5, 6], [7, token]])


@pytest.mark.slow
@pytest.mark.parametrize("max_pretokens", [40, 10**6])
def test_any_number_of_threads_gives_the_same_corpus(max_pretokens, small_passages, monkeypatch):
    monkeypatch.setattr(pretoken_cache, "_MAX_PRETOKENS", max_pretokens)
    lines = prose(300)
    source = [
        "\n".join(lines),
        *(line.split() for line in lines),
        "房间很干净。" * 200,
        list(range(200)),
        "\n".join(lines),
    ]
    alone = wv.Corpus.read(source, threads=1, unit="line")
    assert list(alone)[:600] == [*map(wv.Tokenizer(), lines), *map(str.split, lines)]
    assert len(set(alone.words)) == len(alone.words)
    assert alone.summary.repeats == 1
    for threads in (2, 7):
        with mock.patch("wordvane.corpus.corpus.usable_threads", return_value=threads):
            shared = wv.Corpus.read(source, unit="line")
        assert shared.summary == alone.summary
        assert shared.breaks.tolist() == alone.breaks.tolist()


@pytest.mark.parametrize("max_pretokens", [2, 10**6])
def test_a_passage_may_be_looked_up_before_the_earlier_ones_are_complete(max_pretokens, monkeypatch):
    monkeypatch.setattr(pretoken_cache, "_MAX_PRETOKENS", max_pretokens)
    documents = [["a", "b", "c"], ["d", "a"], ["e", "d", "b"], ["a", "e", "f"]]
    encoder = Encoder(wv.Tokenizer())
    first, *later = [Sequences([document], len(document)) for document in documents]
    coded = [encoder.complete(encoder.look_up(first))]
    coded += map(encoder.complete, [encoder.look_up(passage) for passage in later])
    assert [each.to_ids().tolist() for each in coded] == [[0, 1, 2, -2], [3, 0, -2], [4, 3, 1, -2], [0, 4, 5, -2]]


def test_a_reader_passes_over_what_was_added_since_it_began():
    encoder = Encoder(wv.Tokenizer())
    encoder.complete(encoder.look_up(Sequences([["a"] * 100], 100)))  # which leaves room in the table
    cache = encoder._strings
    earlier_view = cache._view
    encoder.complete(encoder.look_up(Sequences([["b"]], 1)))
    assert cache._view.table.slots is earlier_view.table.slots
    cache._view = earlier_view
    assert encoder.look_up(Sequences([["a", "b"]], 2)).misses[:, 0].tolist() == [1]


def test_the_fingerprint_is_that_of_earlier_versions(small_passages):
    """A checkpoint knows its corpus by it."""
    corpus = wv.Corpus.read([[f"é{i * j % 31}" if j else i for j in range(9)] for i in range(30)], threads=1)
    assert corpus.summary.fingerprint == "592fe50707b42691174e671068645d4a"


@given(st.lists(STRINGS | st.text(), min_size=1) | st.lists(INTEGERS, min_size=1) | st.lists(STRINGS | INTEGERS))
def test_words_are_hashed_as_json(words):
    assert reading._as_json(words) == json.dumps(words).encode()


TEXTS = ["New York, new York.", "...", "Big: New York", "new york new york", "End", "Oh, New York! Go"]


def test_rows_and_breaks_stay_right(small_passages):
    corpus = wv.Corpus.read(TEXTS)
    assert with_bars(corpus) == [
        "new york | new york",
        "big | new york",
        "new york new york",
        "end",
        "oh | new york | go",
    ]
    assert corpus.rows.numbers.tolist() == [1, 3, 4, 5, 6]

    shortened = corpus.without_last()
    assert with_bars(shortened) == ["new york | new", "big | new", "new york new", "oh | new york"]
    assert shortened.rows.numbers.tolist() == [1, 3, 4, 6]

    joined = wv.Corpus.read(TEXTS, drop_repeats=True, phrases=wv.Phrases(min_count=3, threshold=0.1))
    assert with_bars(joined) == ["new_york | new_york", "big | new_york", "end", "oh | new_york | go"]
    assert joined.rows.numbers.tolist() == [1, 3, 5, 6]

    remapped = corpus.remapped_to(wv.Corpus.read(["oh go end"]).vocabulary(3))
    assert with_bars(remapped) == ["end", "oh | go"]
    assert remapped.rows.numbers.tolist() == [5, 6]


def test_rows_and_breaks_on_disk(small_passages, monkeypatch):
    monkeypatch.setattr(id_file, "SIDE_ARRAY_BYTES", 8)
    monkeypatch.setattr("wordvane.sources.rows._MEMORY_BYTES", 8)
    monkeypatch.setattr("wordvane.sources.rows._DOCUMENTS_AT_A_TIME", 7)
    corpus = wv.Corpus.read(["one, two three four", "?"] * 100, threads=1).without_last()
    assert with_bars(corpus) == ["one | two three"] * 100
    assert corpus.rows.numbers.tolist() == list(range(1, 200, 2))


def test_a_document_without_a_kept_column_has_none_there():
    log = RowLog()
    for rows in (Rows([1], {}), Rows(range(4, 6), {"year": [1900, 1901]}), Rows((9,), {"name": ["x"]})):
        log.add(rows)
    assert log.to_rows().cells == {"year": [None, 1900, 1901, None], "name": [None, None, None, "x"]}


def test_other_ids_are_checked_and_have_no_rows():
    corpus = wv.Corpus.read(["a b", "c"])
    assert corpus.with_ids([corpus.ids[3:]], corpus.words).rows is None
    with pytest.raises(wv.SettingsError, match="end 1 documents, and the corpus has 2"):
        corpus.with_ids([corpus.ids[3:]], corpus.words, same_documents=True)
    with pytest.raises(wv.SettingsError, match="among the 2 words"):
        corpus.with_ids([corpus.ids], corpus.words[:2])


def test_a_mended_hyphen_gives_the_corpus_of_the_clean_text():
    broken = wv.Corpus.read(["An exam-\nple, well-\nknown here.\n\nHere an example: well-known."], unit="paragraph")
    clean = wv.Corpus.read(["An example, well-known here.\n\nHere an example: well-known."], unit="paragraph")
    assert broken.summary.fingerprint == clean.summary.fingerprint
    assert with_bars(broken) == with_bars(clean)


@pytest.mark.slow
@given(
    st.lists(st.lists(st.sampled_from("abcde")), max_size=6),
    st.dictionaries(st.sampled_from("abcx"), st.lists(st.sampled_from("abexy"), max_size=3)),
)
def test_replacing_words_gives_what_reading_the_others_would(documents, spellings):
    documents = [*documents, ["last"]]
    text, _ = reading.encode_source(documents, open_reader(), 1, lambda _: None)
    replaced = reading.replace_words(text, spellings, 1)
    expected = wv.Corpus.read([[new for old in tokens for new in spellings.get(old, [old])] for tokens in documents])
    assert replaced.sizes["fingerprint"] == expected.summary.fingerprint
    assert replaced.rows.numbers.tolist() == expected.rows.numbers.tolist()


def test_token_lists_lose_their_stop_words_and_aliases():
    tokenizer = wv.Tokenizer("items", stop_words=["x"], aliases={"b": "a"})
    assert list(wv.Corpus.read([["a", "x", "b"], ["x"]], tokenizer=tokenizer)) == [["a", "a"]]


def test_the_alias_of_an_integer_is_an_integer():
    tokenizer = wv.Tokenizer("items", stop_words=["0"], aliases={"3": "1", "4": "9", "5": "five"})
    assert list(wv.Corpus.read(np.array([[1, 2, 0], [3, 4, 5]]), tokenizer=tokenizer)) == [[1, 2], [1, 9, "five"]]


def test_only_the_lines_with_chinese_are_segmented():
    lines = ["“Plain” prose " * 300, "in 北京大学 here", "more — " * 300, "房间很干净"]
    text = "\n".join([*lines, lines[0]])
    block = spacing.Spacer(wv.Tokenizer(), ReadingStats()).judge(MarkedText(text, is_first=True))
    assert [part for part in block.parts if isinstance(part, str)] == [lines[1] + "\n", lines[3] + "\n"]
    assert list(wv.Corpus.read([text], unit="line")) == list(map(wv.Tokenizer(), text.split("\n")))


def test_the_sample_of_chinese_is_spread_over_all_of_it(monkeypatch):
    monkeypatch.setattr(sampling, "SAMPLE_CHARACTERS", 400)
    monkeypatch.setattr(sampling, "_EXCERPTS", 20)
    pieces = [MarkedText(character * 1000 + "\ud800", is_first=character == "一") for character in "一二三四"]
    pieces += [Sequences([[1]], 1), MarkedText("五", is_first=True)]
    with ExitStack() as cleanup:
        sample, again = sampling.take_sample(iter(pieces), None, cleanup, may_spread=True)
        assert list(again) == pieces
    assert [sample.count(character) for character in "一二三四"] == pytest.approx([100] * 4, abs=25)


@pytest.mark.parametrize("form", ["folder", "paths", "texts"])
def test_chinese_that_comes_after_english_is_in_the_sample(form, small_passages, monkeypatch, tmp_path):
    monkeypatch.setattr(sampling, "SAMPLE_CHARACTERS", 500)
    monkeypatch.setattr(sampling, "_EXCERPTS", 20)
    texts = ["Plain words here.\n" * 100, "房间很干净。\n" * 100]
    for name, text in zip("ab", texts, strict=True):
        (tmp_path / name).write_text(text, encoding="utf-8")
    source = {"folder": str(tmp_path), "paths": sorted(tmp_path.iterdir()), "texts": texts}[form]
    with mock.patch.object(passages, "adapt_to_corpus", wraps=passages.adapt_to_corpus) as adapt:
        corpus = wv.Corpus.read(source, threads=1)
    assert "房间很干净" in adapt.call_args.args[1]
    assert corpus.summary.units == 200


def test_kept_cells_follow_their_documents():
    texts = ["a b", "?", "a b", "c", "d e", "f g"]
    rows = [{"text": text, "year": year} for year, text in enumerate(texts, 1900)]
    corpus = wv.Corpus.read(rows, column="text", where={"year": (1900, 1904)}, keep_columns="year", drop_repeats=True)
    assert (corpus.rows.numbers.tolist(), corpus.rows.cells) == ([1, 4, 5], {"year": [1900, 1903, 1904]})
    assert corpus.without_last().rows.cells == {"year": [1900, 1904]}


def test_the_tokenizer_that_has_learnt_reads_everything(small_passages, monkeypatch, tmp_path):
    monkeypatch.setattr(sampling, "SAMPLE_CHARACTERS", 500)
    text = "ISPARTA ılık kırmızı sıcak\n" * 100
    (tmp_path / "text.txt").write_text(text, encoding="utf-8")
    for source in (tmp_path / "text.txt", io.StringIO(text), iter(text.splitlines())):
        corpus = wv.Corpus.read(source, threads=1)
        assert corpus.tokenizer.language == "turkish"
        assert corpus.words == ["ısparta", "ılık", "kırmızı", "sıcak"]
