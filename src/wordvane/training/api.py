"""`wordvane.train`, and the steps that it shares with the command and with what else trains a model."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict
from pkgutil import resolve_name
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane._io.outputs import PathLike
from wordvane._util.hints import hints_keywords
from wordvane._util.machine import usable_threads
from wordvane._util.settings import settings_of
from wordvane._util.validation import require_choice, require_whole
from wordvane.corpus.corpus import Corpus, as_corpus, refuse_unknown_options
from wordvane.corpus.windows import frequent_words
from wordvane.embeddings.embeddings import Embeddings
from wordvane.embeddings.native import ModelData
from wordvane.embeddings.record import TrainingRecord
from wordvane.errors import SettingsError
from wordvane.progress import OnProgress, ProgressOption, draws_progress, reporter
from wordvane.sources.documents import Source
from wordvane.training.core.checkpoints import Checkpoints, require_usable
from wordvane.training.core.defaults import resolve
from wordvane.training.core.job import FitResult, Job
from wordvane.training.core.sequence_filters import filters_for
from wordvane.training.engines.choice import choose_engine
from wordvane.training.engines.cuda import device as cuda_device
from wordvane.training.methods import METHODS, as_method, methods_with
from wordvane.training.settings import Method
from wordvane.version import __version__


@hints_keywords
@draws_progress
def train(
    source: Corpus | Source,
    method: Method | str | None = None,
    *,
    seed: int = 1,
    threads: int | None = None,
    deterministic: bool = False,
    checkpoint: PathLike | None = None,
    checkpoint_every: float | None = None,
    resume: bool = False,
    cluster: Any = None,
    device: str = "cpu",
    progress: ProgressOption = None,
    **options: Any,
) -> Embeddings:
    """Train word vectors on text, or on sequences of items.

    Args:
        source: A `Corpus`, or anything that `Corpus.read` takes: files, texts, lists of tokens, or a table.
        method: The method with its settings: `SkipGram(...)`, `CBOW(...)`, `FastText(...)`, `GloVe(...)` or `SVD(...)`.
            Or its name, such as "cbow". The default is skip-gram.
        seed: The seed of all random choices.
        threads: How many threads to use; by default, all usable cores. On a cluster, the number for each worker.
        deterministic: Let a seed give the same bytes on any number of threads. Otherwise it does so on one only.
        checkpoint: A file in which to keep the run as it goes. Delete it once the model is saved.
        checkpoint_every: The seconds between checkpoints. By default 10 at first and then longer, so that they take at
            most 2% of the time.
        resume: Continue from the checkpoint, if it exists.
        cluster: A Dask client, or its scheduler's address. The source must be files that the workers can open.
        device: "cpu", or "cuda" or "cuda:1" for an NVIDIA GPU.
        progress: True for a bar; or a function, which is called with a `Progress` about ten times a second. An
            exception from it stops the run.
        **options: Settings of the method, such as `dim`; and options of `Corpus.read`, such as `column` and `phrases`.

    Returns:
        The model. Its `training` has the settings that were used, and the loss of each epoch.

    Raises:
        SettingsError: If an argument is out of range, or does not apply with the others.
        InputError: If the source cannot be read, or has too little to train on.
        TrainingError: If the model does not fit in memory, training diverges, or the GPU or cluster cannot be used.
        OutputError: If the checkpoint cannot be written, or exists without `resume`.

    Example:
        >>> model = wv.train("corpus.txt", "cbow", dim=50, epochs=2)
        >>> model["water"].shape
        (50,)
        >>> sentences = [["the", "cat", "sat"], ["the", "dog", "sat"]]
        >>> sorted(wv.train(sentences, wv.SkipGram(dim=4)).words)
        ['cat', 'dog', 'sat', 'the']
    """
    settings, reading = split_options(train, options)
    method = as_method(method, settings)
    seed = require_whole("seed", seed, 0)
    progress = reporter(progress)
    local_threads = usable_threads(threads)
    is_read_by_workers = isinstance(source, Corpus) and source.workers is not None
    check_run(
        method,
        deterministic=deterministic,
        on_cluster=cluster is not None or is_read_by_workers,
        device=device,
        checkpoint=checkpoint,
        checkpoint_every=checkpoint_every,
        resume=resume,
    )

    with open_corpus(
        source, reading, cluster=cluster, threads=threads, checkpoint=checkpoint, progress=progress
    ) as corpus:
        _, counts = frequent_words(corpus.counts, method.min_count)
        sequence_filters = filters_for(corpus, np.arange(len(counts)))
        data = run(
            corpus,
            method,
            seed=seed,
            threads=local_threads,
            progress=progress,
            deterministic=bool(deterministic),
            checkpoints=Checkpoints(checkpoint, checkpoint_every),
            device=device,
        )
        return Embeddings.from_data(data._replace(sequence_filters=sequence_filters))


def split_options(function: Callable[..., Any], options: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Sort a training function's extra keywords into methods' settings and options of reading, or raise with a hint."""
    settings = {name: value for name, value in options.items() if methods_with(name)}
    reading = {name: value for name, value in options.items() if name not in settings}
    if reading:
        all_settings = (declaration.name for method in METHODS.values() for declaration in settings_of(method))
        refuse_unknown_options(function, reading, all_settings)
    return settings, reading


def check_run(
    method: Method,
    *,
    deterministic: bool,
    on_cluster: bool,
    device: str,
    checkpoint: PathLike | None = None,
    checkpoint_every: float | None = None,
    resume: bool = False,
) -> None:
    """Raise whatever would stop the run and can be known before the corpus is read. The arguments are `train`'s."""
    require_choice("resume", resume, (True, False))
    wants_checkpoints = checkpoint is not None or checkpoint_every is not None or resume
    if wants_checkpoints and not method.has_checkpoints:
        raise SettingsError(f"{method.name} is solved in one go, so it has no checkpoints. Leave those arguments out.")
    engine = choose_engine(method, deterministic=deterministic, on_cluster=on_cluster, device=device)
    require_usable(checkpoint, checkpoint_every, resume)
    if engine == "cuda":
        cuda_device.find_device(device)


def open_corpus(
    source: Corpus | Source,
    reading: dict[str, Any],
    *,
    cluster: Any,
    threads: int | None,
    checkpoint: PathLike | None,
    progress: OnProgress,
) -> AbstractContextManager[Corpus]:
    """A block in which the source has been read, here or by the cluster's workers. `reading` is for `Corpus.read`."""
    if cluster is None:
        return nullcontext(as_corpus(source, reading, progress, threads))
    from wordvane.training.engines.dask.reading import read_on_cluster

    # A resumed run keeps its number of logical workers, however many real ones it finds.
    workers = Checkpoints(checkpoint).saved_identity("workers")
    return read_on_cluster(cluster, source, reading | {"threads": threads}, threads, workers, progress)


def run(
    corpus: Corpus,
    method: Method,
    *,
    seed: int,
    threads: int,
    progress: OnProgress,
    start: ModelData | None = None,
    deterministic: bool = False,
    checkpoints: Checkpoints | None = None,
    frozen: NDArray[np.bool_] | None = None,
    device: str = "cpu",
) -> ModelData:
    """Train on a corpus that has been read, with arguments that have been checked.

    `start` is a model to continue from, whose words are the corpus's. `Job` and `train` describe the other arguments.
    """
    all_counts = corpus.counts if start is None else start.counts
    assert all_counts is not None
    method, counts = resolve(method, all_counts, corpus)
    engine = choose_engine(method, deterministic=deterministic, on_cluster=bool(corpus.workers), device=device)
    if deterministic and engine == "hogwild" and method.implementation.engines:
        threads = 1  # lock-free threads would race
    job = Job(
        corpus=corpus,
        counts=counts,
        engine=engine,
        threads=threads,
        random=np.random.default_rng(seed),
        progress=progress,
        deterministic=deterministic,
        checkpoints=checkpoints or Checkpoints(),
        start=None if start is None else start.tables,
        frozen=frozen,
        device=cuda_device.find_device(device) if engine == "cuda" else None,
    )
    _identify_run(method, job, seed)
    result: FitResult = resolve_name(method.implementation.fit)(method, job)
    return ModelData(corpus.vocabulary(len(counts)), result.tables, counts, _record_of(method, job, seed, result))


def _recorded_settings(method: Method) -> dict[str, Any]:
    return {name: value for name, value in asdict(method).items() if name not in method.unrecorded}


def _kind_of_device(job: Job) -> str:
    return "cuda" if job.engine == "cuda" else "cpu"


def _identify_run(method: Method, job: Job, seed: int) -> None:
    """Tell the checkpoints which run this is, so that they refuse to resume another.

    It goes in order of cause: another corpus or method brings other defaults, which are then not worth listing.
    """
    job.checkpoints.identify(
        {
            "wordvane": __version__,
            "the corpus": job.corpus.summary.identity,
            "method": method.name,
            "device": _kind_of_device(job),
        }
    )
    manner = {"seed": seed, "deterministic": job.deterministic, "`cluster`": job.engine == "dask"}
    job.checkpoints.identify(_recorded_settings(method) | manner)
    job.checkpoints.identify({"workers": job.corpus.workers})


def _record_of(method: Method, job: Job, seed: int, result: FitResult) -> TrainingRecord:
    summary = job.corpus.summary
    return TrainingRecord(
        method=method.name,
        settings=_recorded_settings(method),
        seed=seed,
        threads=None if job.deterministic else result.threads,
        losses=result.losses,
        examples=result.examples,
        corpus=asdict(summary) | {"notes": list(summary.notes)},
        matrix=result.matrix,
        workers=job.corpus.workers,
        device=_kind_of_device(job),
    )


class Forecast(NamedTuple):
    """The size that a model will have, for finding out before training whether it can be written."""

    words: int
    rows: int  # in all of its tables
    buckets: int  # that its n-grams are hashed to; 0 if it has none


def forecast(corpus: Corpus, method: Method) -> Forecast:
    """The size of the model that the method would give."""
    method, counts = resolve(method, corpus.counts, corpus)
    rows = 2 * len(counts)
    if method.implementation.extra_rows:
        rows += resolve_name(method.implementation.extra_rows)(method, corpus.words[: len(counts)])
    return Forecast(len(counts), rows, getattr(method, "buckets", 0))
