"""`wordvane.train`."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordvane._io.outputs import PathLike
from wordvane._util.machine import memory_budget, usable_threads
from wordvane._util.validation import require_choice, require_whole
from wordvane.corpus.corpus import Corpus, as_corpus
from wordvane.corpus.windows import frequent_words
from wordvane.embeddings.embeddings import Embeddings
from wordvane.embeddings.native import ModelData
from wordvane.embeddings.record import TrainingRecord
from wordvane.errors import SettingsError
from wordvane.progress import OnProgress, reporter
from wordvane.sources.documents import Source
from wordvane.training.core.checkpoints import Checkpoints, require_usable
from wordvane.training.core.job import FitResult, Job
from wordvane.training.core.sequence_filters import filters_for
from wordvane.training.engines.cuda.device import Device, device_for
from wordvane.training.fasttext import tables as fasttext
from wordvane.training.glove import fit as glove
from wordvane.training.recipe import FastTextRecipe, GloVeRecipe, Recipe, SVDRecipe, Word2VecRecipe, complete
from wordvane.training.settings import METHODS, SVD, Method, SkipGram
from wordvane.training.word2vec import fit as word2vec
from wordvane.training.word2vec.tables import WordTables
from wordvane.version import __version__


def train(
    source: Corpus | Source,
    method: Method | None = None,
    *,
    seed: int = 1,
    threads: int | None = None,
    deterministic: bool = False,
    checkpoint: PathLike | None = None,
    checkpoint_every: float | None = None,
    resume: bool = False,
    cluster: Any = None,
    device: str = "cpu",
    progress: OnProgress | None = None,
    **reading: Any,
) -> Embeddings:
    """Train word vectors.

    Args:
        source: A `Corpus`, or anything that `Corpus.read` takes.
        method: `SkipGram(...)`, the default, `CBOW(...)`, `FastText(...)`, `GloVe(...)` or `SVD(...)`.
        threads: All usable cores by default; on a cluster, each worker's own number.
        deterministic: Let a seed give the same bytes on any number of threads. Otherwise it does on one only.
        checkpoint: A file in which to keep the run as it goes. Delete it once the model is saved.
        checkpoint_every: Seconds. By default 10 at first, then longer, and at most 2% of the time goes on them.
        resume: Go on from the checkpoint, if it exists.
        cluster: A Dask client, or its scheduler's address. The source must be files that the workers can open.
        device: `cpu`, or `cuda` or `cuda:1` for an NVIDIA GPU.
        progress: Called with a `Progress` about ten times a second. An exception from it stops the run.
        reading: Options of `Corpus.read`, such as `column` and `phrases`.
    """
    method, seed, report = as_method(method), require_whole("seed", seed, 0), reporter(progress)
    usable = usable_threads(threads)
    require_possible(method, deterministic, cluster, checkpoint, checkpoint_every, resume)
    is_spread = cluster is not None or (isinstance(source, Corpus) and source.workers is not None)
    card = device_for(device, method, deterministic, is_spread)
    with opened(source, reading, cluster, threads, checkpoint, report) as corpus:
        words = len(frequent_words(corpus.counts, method.min_count)[1])
        filters = filters_for(corpus, np.arange(words))
        how: dict[str, Any] = {
            "deterministic": bool(deterministic),
            "checkpoints": Checkpoints(checkpoint, checkpoint_every),
        }
        parts = run(corpus, method, seed, usable, report, card=card, **how)
        return Embeddings.from_data(parts._replace(sequence_filters=filters))


def opened(
    source: Corpus | Source,
    reading: dict[str, Any],
    cluster: Any,
    threads: int | None,
    checkpoint: PathLike | None,
    report: OnProgress,
) -> AbstractContextManager[Corpus]:
    """The corpus, read here or on the cluster. A resumed run keeps its lanes, whatever workers it finds."""
    if cluster is None:
        return nullcontext(as_corpus(source, reading, report, threads))
    from wordvane.training.engines.dask.reading import spread_corpus

    reading = reading | {"threads": threads}
    return spread_corpus(cluster, source, reading, threads, Checkpoints(checkpoint).kept_fact("workers"), report)


def as_method(method: Method | None) -> Method:
    if method is not None and not isinstance(method, tuple(METHODS.values())):
        known = ", ".join(f"wordvane.{each.__name__}(...)" for each in METHODS.values())
        raise SettingsError(f"method must be one of {known}, not {method!r}.")
    return SkipGram() if method is None else method


def require_possible(
    method: Method,
    deterministic: bool,
    cluster: Any,
    checkpoint: PathLike | None = None,
    checkpoint_every: float | None = None,
    resume: bool = False,
) -> None:
    """What can be checked before the corpus is read."""
    require_choice("deterministic", deterministic, (True, False))
    require_choice("resume", resume, (True, False))
    if isinstance(method, SVD) and (
        checkpoint is not None or checkpoint_every is not None or resume or cluster is not None
    ):
        raise SettingsError("svd is solved in one go on one machine: checkpoints and --cluster do not apply to it.")
    if deterministic and cluster is not None:
        raise SettingsError(
            "A cluster's result depends on its number of workers, so it cannot be deterministic. "
            "Leave out --cluster or --deterministic."
        )
    require_usable(checkpoint, checkpoint_every, resume)


def run(
    corpus: Corpus,
    method: Method,
    seed: int,
    threads: int,
    report: OnProgress,
    start: ModelData | None = None,
    *,
    deterministic: bool = False,
    checkpoints: Checkpoints | None = None,
    frozen: NDArray[np.bool_] | None = None,
    card: Device | None = None,
) -> ModelData:
    all_counts, tables = (corpus.counts, None) if start is None else (start.counts, start.tables)
    assert all_counts is not None
    recipe, counts = complete(method, all_counts, corpus)
    checkpoints, workers = checkpoints or Checkpoints(), corpus.workers
    device = "cuda" if card else "cpu"
    # In order of cause: another corpus or method brings other defaults, which are not worth listing then.
    checkpoints.identify(
        {"wordvane": __version__, "the corpus": corpus.summary.identity, "method": method.name, "device": device}
    )
    checkpoints.identify(asdict(recipe) | {"seed": seed, "deterministic": deterministic, "--cluster": bool(workers)})
    checkpoints.identify({"workers": workers})
    memory, random = memory_budget(getattr(method, "memory", None)), np.random.default_rng(seed)
    job = Job(corpus, counts, threads, memory, random, report, deterministic, checkpoints, tables, frozen, card)
    job = job._replace(memory_setting=getattr(method, "memory", None))
    outcome = _fit(method.name, recipe, job)
    facts, used = (
        {**asdict(corpus.summary), "notes": list(corpus.summary.notes)},
        None if deterministic else outcome.threads,
    )
    record = TrainingRecord(
        method.name,
        asdict(recipe),
        seed,
        used,
        outcome.losses,
        outcome.examples,
        facts,
        outcome.matrix,
        workers,
        device,
    )
    return ModelData(corpus.vocabulary(len(counts)), outcome.tables, counts, record)


def forecast(corpus: Corpus, method: Method) -> tuple[int, int]:
    """How many words the model will have, and how many rows in all its tables."""
    recipe, counts = complete(method, corpus.counts, corpus)
    ngram_rows = fasttext.lay_out(corpus.words[: len(counts)], recipe).size if isinstance(recipe, FastTextRecipe) else 0
    return len(counts), 2 * len(counts) + ngram_rows


def _fit(name: str, recipe: Recipe, job: Job) -> FitResult:
    if isinstance(recipe, SVDRecipe):
        from wordvane.training.svd import fit as svd

        return svd.fit(recipe, job)
    if isinstance(recipe, GloVeRecipe):
        return glove.fit(recipe, job)
    if isinstance(recipe, FastTextRecipe):
        return word2vec.fit(fasttext.SubwordTables, recipe, recipe.architecture == "cbow", job)
    assert isinstance(recipe, Word2VecRecipe)
    return word2vec.fit(WordTables, recipe, name == "cbow", job)
