"""One run of word2vec that starts from a model's tables. `wordvane.update` and `wordvane.gensim` are built on it."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from wordvane.corpus.corpus import Corpus
from wordvane.embeddings.native import ModelData
from wordvane.embeddings.subwords import Subwords
from wordvane.progress import OnProgress, reporter
from wordvane.training.api import run
from wordvane.training.core.checkpoints import Checkpoints
from wordvane.training.word2vec.settings import Word2Vec


def continue_training(
    model: ModelData,
    corpus: Corpus,
    method: Word2Vec,
    *,
    seed: int,
    threads: int,
    progress: OnProgress | None = None,
    deterministic: bool = False,
    frozen: NDArray[np.bool_] | None = None,
    checkpoints: Checkpoints | None = None,
) -> ModelData:
    """Return the model after more training, with the record of this run.

    The corpus must be `remapped_to` the model's words. Subsampling and noise follow the model's counts, since a few
    new sentences would be each other's only noise. `Job` describes the keywords.
    """
    trained = run(
        corpus,
        replace(method, min_count=1),
        seed=seed,
        threads=threads,
        progress=reporter(progress),
        start=model,
        deterministic=deterministic,
        checkpoints=checkpoints,
        frozen=frozen,
    )
    subwords = None
    if model.tables.subwords and trained.tables.subwords:
        subwords = _merge_subwords(model.tables.subwords, trained.tables.subwords)
    return model._replace(tables=replace(trained.tables, subwords=subwords), training=trained.training)


def _merge_subwords(old: Subwords, new: Subwords) -> Subwords:
    """The new rows, together with the old rows of the buckets that this run did not use."""
    used_buckets = np.union1d(old.used_buckets, new.used_buckets)
    rows = np.empty((len(used_buckets), old.rows.shape[1]), np.float32)
    for subwords in (old, new):
        rows[np.searchsorted(used_buckets, subwords.used_buckets)] = subwords.rows[subwords.bucket_rows]
    seen_hashes = None
    if old.seen_hashes is not None and new.seen_hashes is not None:
        seen_hashes = np.union1d(old.seen_hashes, new.seen_hashes)
    bucket_rows = np.arange(len(used_buckets), dtype=np.int32)
    return replace(old, used_buckets=used_buckets, bucket_rows=bucket_rows, rows=rows, seen_hashes=seen_hashes)
