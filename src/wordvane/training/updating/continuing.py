"""Going on from a model's tables."""

from dataclasses import replace
from typing import Any

import numpy as np

from wordvane.corpus.corpus import Corpus
from wordvane.embeddings.native import ModelData
from wordvane.embeddings.subwords import Subwords
from wordvane.progress import OnProgress, reporter
from wordvane.training.api import run
from wordvane.training.settings import Word2Vec


def _merged(old: Subwords, new: Subwords) -> Subwords:
    """The new rows, and the old ones of the other buckets."""
    used = np.union1d(old.used_buckets, new.used_buckets)
    rows = np.empty((len(used), old.rows.shape[1]), np.float32)
    for part in (old, new):
        rows[np.searchsorted(used, part.used_buckets)] = part.rows[part.bucket_rows]
    seen = None if old.seen_hashes is None or new.seen_hashes is None else np.union1d(old.seen_hashes, new.seen_hashes)
    return replace(old, used_buckets=used, bucket_rows=np.arange(len(used), dtype="i4"), rows=rows, seen_hashes=seen)


def continue_training(
    model: ModelData,
    corpus: Corpus,
    method: Word2Vec,
    seed: int,
    threads: int,
    report: OnProgress | None = None,
    **how: Any,
) -> ModelData:
    """A new model, with the record of this run. `corpus` is `remapped_to` the model's words.

    Subsampling and noise follow the model's counts, since a few new sentences would be each other's only noise.
    `how` is passed on to `run`.
    """
    trained = run(corpus, replace(method, min_count=1), seed, threads, reporter(report), model, **how)
    old, new = model.tables.subwords, trained.tables.subwords
    tables = replace(trained.tables, subwords=_merged(old, new) if old and new else None)
    return model._replace(tables=tables, training=trained.training)
