"""Going on from a model's tables."""

from dataclasses import replace

import numpy as np

from wordvane.corpus.corpus import Corpus
from wordvane.embeddings.huffman import build_tree
from wordvane.embeddings.native import Parts
from wordvane.embeddings.subwords import Subwords
from wordvane.embeddings.tables import Tables
from wordvane.errors import SettingsError
from wordvane.progress import reporter
from wordvane.training.settings import Word2Vec
from wordvane.training.train import run


def _merged(old: Subwords, new: Subwords) -> Subwords:
    """The new rows, and the old ones of the other buckets."""
    used = np.union1d(old.used_buckets, new.used_buckets)
    rows = np.empty((len(used), old.rows.shape[1]), np.float32)
    for part in (old, new):
        rows[np.searchsorted(used, part.used_buckets)] = part.rows[part.bucket_rows]
    seen = None if old.seen_hashes is None or new.seen_hashes is None else np.union1d(old.seen_hashes, new.seen_hashes)
    return replace(old, used_buckets=used, bucket_rows=np.arange(len(used), dtype="i4"), rows=rows, seen_hashes=seen)


def go_on(model: Parts, corpus: Corpus, method: Word2Vec, seed: int, threads: int) -> Parts:
    """A new model, with the old one's words and counts. The corpus must have no others.

    Subsampling and noise follow the corpus's own counts. The record is that of this run.
    """
    words, tables = model.vocabulary.words, model.tables
    rows = np.array([model.vocabulary.row(word) for word in corpus.words])
    is_tree = method.loss == "hierarchical"
    if is_tree and (
        corpus.words != words or not (tables.tree is None or np.array_equal(tables.tree, build_tree(corpus.counts)))
    ):
        raise SettingsError(
            "The hierarchical loss has a tree that fits one corpus, so it cannot go on with other text. "
            "Train on all of the text at once, or use negative sampling."
        )
    rows_out = rows[: len(rows) - is_tree]  # a tree has one node fewer than words
    outputs = np.zeros_like(tables.inputs[is_tree:]) if tables.outputs is None else tables.outputs.copy()
    start = Tables(tables.inputs[rows], outputs[rows_out], subwords=tables.subwords)
    _, trained, _, record, _ = run(corpus, replace(method, min_count=1), seed, threads, reporter(None), start)

    inputs, subwords = tables.inputs.copy(), tables.subwords
    if subwords and trained.subwords:  # the other words move too, with the n-grams that they share
        absent = np.setdiff1d(np.arange(len(words)), rows)
        others = [words[row] for row in absent.tolist()]
        moved, subwords = subwords.own_rows(others, inputs[absent]), _merged(subwords, trained.subwords)
        subwords.compose_in_place(others, moved)
        inputs[absent] = moved
    for table, places, new in ((inputs, rows, trained.inputs), (outputs, rows_out, trained.outputs)):
        assert new is not None
        table[places[new.any(axis=1)]] = new[new.any(axis=1)]  # zeros mark a word that had no neighbour
    tables = replace(tables, inputs=inputs, outputs=outputs, tree=trained.tree, subwords=subwords, precision="float32")
    return model._replace(tables=tables, training=record)
