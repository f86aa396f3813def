"""The readers of sentences cut lines and streams as gensim's do."""

import pytest

from wordvane.gensim.models.word2vec import LineSentence, Text8Corpus

LINES = ["a b c d e f g", "", "h", "i j", "k l m"]


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "lines.txt"
    path.write_text("\n".join(LINES))
    return path


def in_parts(words, length):
    return [words[start : start + length] for start in range(0, len(words), length)]


@pytest.mark.parametrize("length", [1, 3, 7, 13, 100])
def test_long_lines_and_the_stream_come_in_parts(path, length):
    assert list(LineSentence(path, length)) == [part for line in LINES for part in in_parts(line.split(), length)]
    assert list(Text8Corpus(path, length)) == in_parts(" ".join(LINES).split(), length)


def test_a_limit_counts_lines(path):
    assert list(Text8Corpus(path, 5, limit=3)) == [list("abcde"), list("fgh")]


def test_the_stream_keeps_words_whole_across_the_blocks_of_one_long_line(tmp_path):
    words = [f"词{number}" for number in range(300_000)]
    (tmp_path / "text8").write_text(" ".join(words), encoding="utf-8")
    assert list(Text8Corpus(tmp_path / "text8")) == in_parts(words, 10_000)
