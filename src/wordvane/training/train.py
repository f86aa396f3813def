"""`wordvane.train`."""

from dataclasses import asdict

import numpy as np

from wordvane.corpus.corpus import Corpus
from wordvane.embeddings.embeddings import Embeddings
from wordvane.embeddings.native import Parts
from wordvane.embeddings.record import TrainingRecord
from wordvane.embeddings.vocabulary import Vocabulary
from wordvane.errors import InputError, SettingsError
from wordvane.kernels.jit import when_compiling
from wordvane.machine import usable_cores
from wordvane.progress import OnProgress, Progress, reporter
from wordvane.text.sources import Source
from wordvane.training import loop
from wordvane.training.recipe import complete
from wordvane.training.settings import CBOW, SkipGram, Word2Vec, check_run
from wordvane.training.word2vec import Word2VecTrainer


def train(
    source: Corpus | Source,
    method: Word2Vec | None = None,
    *,
    seed: int = 1,
    threads: int | None = None,
    progress: OnProgress | None = None,
) -> Embeddings:
    """Train word vectors.

    Args:
        source: A `Corpus`, or anything that `Corpus.read` takes, which is then read with its defaults.
        method: `SkipGram(...)`, the default, or `CBOW(...)`.
        seed: With one thread, the same seed gives the same bytes. Several threads race, so their runs differ slightly.
        threads: All usable cores by default.
        progress: Called with a `Progress` about ten times a second. An exception from it stops the run.
    """
    method = SkipGram() if method is None else method
    if not isinstance(method, SkipGram | CBOW):
        raise SettingsError(f"method must be wordvane.SkipGram(...) or wordvane.CBOW(...), not {method!r}.")
    seed, threads = check_run(seed, usable_cores() if threads is None else threads)
    report = reporter(progress)
    corpus = source if isinstance(source, Corpus) else Corpus.read(source, progress=progress)
    recipe, counts = complete(method, corpus.counts)
    if corpus.summary.units == corpus.summary.tokens:
        raise _no_pairs(f"every {corpus.summary.unit} holds one word")

    random = np.random.default_rng(seed)
    with when_compiling(lambda: report(Progress("compiling"))):
        trainer = Word2VecTrainer(corpus.ids, counts, recipe, isinstance(method, CBOW), threads, random)
    history = loop.run(trainer, recipe.epochs, recipe.lr, trainer.threads, random, report)
    if not history.examples:
        raise _no_pairs(f"no two words share a {corpus.summary.unit} once rare and subsampled words are gone")

    facts = {**asdict(corpus.summary), "notes": list(corpus.summary.notes)}
    record = TrainingRecord(
        method.name, asdict(recipe), seed, trainer.threads, tuple(history.losses), history.examples, facts
    )
    return Embeddings.from_parts(
        Parts(Vocabulary(corpus.words[: len(counts)], corpus.tokenizer), trainer.finish(), counts, record)
    )


def _no_pairs(cause: str) -> InputError:
    return InputError(
        f"There is nothing to train on: {cause}, so no word has a context. Put a sentence or more on each line "
        "(in Python, in each text or token list), widen --unit, lower --min-count, or pass --sample 0."
    )
