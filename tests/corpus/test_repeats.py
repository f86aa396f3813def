from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

import wordvane as wv
from wordvane.corpus import id_file, repeats


@pytest.mark.slow
@given(st.lists(st.lists(st.integers(0, 2), min_size=1, max_size=3), min_size=1, max_size=30), st.integers(1, 9))
def test_repeats_match_the_twin_however_the_corpus_is_cut(documents, span):
    distinct = list(map(list, dict.fromkeys(map(tuple, documents))))
    with mock.patch.object(id_file, "_SPAN_SIZE", span):
        whole = wv.Corpus.read(documents)
        thinned = wv.Corpus.read(documents, drop_repeats=True)
        shortened = [items[:-1] for items in documents if items[1:]]
        assert not shortened or list(whole.without_last()) == shortened
    assert (list(whole), list(thinned)) == (documents, distinct)
    assert whole.summary.repeats == thinned.summary.repeats_dropped == len(documents) - len(distinct)
    assert thinned.summary.repeats == 0
    assert thinned.summary.documents == len(distinct)
    assert thinned.counts.sum() == len(thinned)


def test_a_document_is_a_file_or_else_a_line(tmp_path):
    for name, text in {"a": "Dear all\none\nDear all", "b": "Dear all\ntwo", "c": "dear ALL!\r\ntwo\r\n"}.items():
        (tmp_path / name).write_text(text)
    assert len(list(wv.Corpus.read(tmp_path, drop_repeats=True))) == 5
    assert list(wv.Corpus.read(tmp_path, drop_repeats=True, unit="line")) == [["dear", "all"], ["one"], ["two"]]
    assert list(wv.Corpus.read(tmp_path / "a", drop_repeats=True)) == [["dear", "all"], ["one"]]


@pytest.mark.slow
@pytest.mark.parametrize("copies", [0, 30_000])
def test_many_documents_are_estimated_but_dropped_exactly(copies, monkeypatch):
    monkeypatch.setattr(repeats, "MAX_EXACT_DOCUMENTS", 50_000)
    documents = [divmod(number, 300) for number in [*range(90_000), *range(copies)]]
    summary = wv.Corpus.read(documents).summary
    assert (summary.repeats, summary.repeats_are_exact) == (pytest.approx(copies, rel=0.05), False)
    assert wv.Corpus.read(documents, drop_repeats=True).summary.repeats_dropped == copies
