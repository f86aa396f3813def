"""`wordvane.train`."""

from dataclasses import asdict
from typing import Any

import numpy as np

from wordvane.corpus.corpus import Corpus, as_corpus
from wordvane.embeddings.embeddings import Embeddings
from wordvane.embeddings.native import Parts
from wordvane.embeddings.record import TrainingRecord
from wordvane.errors import SettingsError, require_whole
from wordvane.machine import memory_budget, usable_threads
from wordvane.progress import OnProgress, reporter
from wordvane.text.documents import Source
from wordvane.training import fasttext, glove, word2vec
from wordvane.training.job import Job, Outcome
from wordvane.training.recipe import FastTextRecipe, GloVeRecipe, Recipe, SVDRecipe, Word2VecRecipe, complete
from wordvane.training.settings import METHODS, Method, SkipGram


def train(
    source: Corpus | Source,
    method: Method | None = None,
    *,
    seed: int = 1,
    threads: int | None = None,
    progress: OnProgress | None = None,
    **reading: Any,
) -> Embeddings:
    """Train word vectors.

    Args:
        source: A `Corpus`, or anything that `Corpus.read` takes.
        method: `SkipGram(...)`, the default, `CBOW(...)`, `FastText(...)`, `GloVe(...)` or `SVD(...)`.
        seed: With one thread, the same seed gives the same bytes. Several threads race, so their runs differ slightly.
        threads: All usable cores by default.
        progress: Called with a `Progress` about ten times a second. An exception from it stops the run.
        reading: Options of `Corpus.read`, such as `column` and `phrases`.
    """
    method = SkipGram() if method is None else method
    if not isinstance(method, tuple(METHODS.values())):
        known = ", ".join(f"wordvane.{each.__name__}(...)" for each in METHODS.values())
        raise SettingsError(f"method must be one of {known}, not {method!r}.")
    seed, threads, report = require_whole("seed", seed, 0), usable_threads(threads), reporter(progress)
    return Embeddings.from_parts(run(as_corpus(source, reading, progress), method, seed, threads, report))


def run(
    corpus: Corpus, method: Method, seed: int, threads: int, report: OnProgress, start: Parts | None = None
) -> Parts:
    all_counts, tables = (corpus.counts, None) if start is None else (start.counts, start.tables)
    assert all_counts is not None
    recipe, counts = complete(method, all_counts, corpus.words, corpus.ids)
    memory = memory_budget(getattr(method, "memory", None))
    outcome = _fit(
        method.name, recipe, Job(corpus, counts, threads, memory, np.random.default_rng(seed), report, tables)
    )
    facts = {**asdict(corpus.summary), "notes": list(corpus.summary.notes)}
    record = TrainingRecord(
        method.name, asdict(recipe), seed, outcome.threads, outcome.losses, outcome.examples, facts, outcome.matrix
    )
    return Parts(corpus.vocabulary(len(counts)), outcome.tables, counts, record)


def forecast(corpus: Corpus, method: Method) -> tuple[int, int]:
    """How many words the model will have, and how many rows in all its tables."""
    recipe, counts = complete(method, corpus.counts, corpus.words, corpus.ids)
    ngram_rows = fasttext.lay_out(corpus.words[: len(counts)], recipe).size if isinstance(recipe, FastTextRecipe) else 0
    return len(counts), 2 * len(counts) + ngram_rows


def _fit(name: str, recipe: Recipe, job: Job) -> Outcome:
    if isinstance(recipe, SVDRecipe):
        from wordvane.training import svd  # scikit-learn takes a second to import

        return svd.fit(recipe, job)
    if isinstance(recipe, GloVeRecipe):
        return glove.fit(recipe, job)
    if isinstance(recipe, FastTextRecipe):
        return word2vec.fit(fasttext.FastTextTrainer, recipe, recipe.architecture == "cbow", job)
    assert isinstance(recipe, Word2VecRecipe)
    return word2vec.fit(word2vec.Word2VecTrainer, recipe, name == "cbow", job)
