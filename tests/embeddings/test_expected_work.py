"""A large file turns to the kernels at its first batch, and a small one never does."""

import sys

import pytest

import wordvane as wv
from wordvane._util import compiling
from wordvane.embeddings.texts import embedder
from wordvane.sources import row_reader


@pytest.mark.parametrize(("batches", "answers"), [(2, [False] * 2), (8, [True] * 8)])
def test_the_size_of_a_file_counts_from_its_first_batch(batches, answers, tmp_path, monkeypatch):
    model = wv.Embeddings(["cat"], [[1.0]])
    path = tmp_path / "texts.txt"
    path.write_text("cat cat\n" * 10 * batches)
    monkeypatch.setattr(row_reader, "_MAX_ROWS", 10)
    monkeypatch.delitem(sys.modules, "wordvane.kernels.jit", raising=False)
    monkeypatch.setattr(compiling, "_seconds_lost", 0.0)
    given = []
    monkeypatch.setattr(
        embedder.Embedder, "_repays_compiling", lambda *_: given.append(compiling.repays_compiling(0.1))
    )
    assert len(model.embed(path)) == 10 * batches
    assert given == answers
