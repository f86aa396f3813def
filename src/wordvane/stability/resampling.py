"""`wordvane.stability.train`: training on bootstrap samples of a corpus (Antoniak and Mimno 2018)."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from wordvane._io.outputs import PathLike
from wordvane._util.hints import hints_keywords
from wordvane._util.machine import usable_threads
from wordvane._util.validation import require_choice, require_whole
from wordvane._util.wording import count
from wordvane.corpus.corpus import Corpus, as_corpus
from wordvane.corpus.encoder import Ids
from wordvane.errors import InputError
from wordvane.kernels.pretokens import DOCUMENT_END
from wordvane.progress import OnProgress, Progress, ProgressOption, draws_progress, reporter
from wordvane.sources.documents import Source
from wordvane.stability.blocks import MIN_BLOCKS, Blocks, Resample, choose_blocks
from wordvane.stability.runs import Runs
from wordvane.training.api import run, split_options
from wordvane.training.core.checkpoints import Checkpoints, require_usable
from wordvane.training.core.defaults import resolve
from wordvane.training.core.padded import require_table_memory
from wordvane.training.methods import as_method
from wordvane.training.settings import Method
from wordvane.version import __version__

_CHUNK_SIZE = 1 << 18  # ids that are copied into a sample at a time
_PROGRESS_STEPS_PER_RUN = 1_000


@hints_keywords
@draws_progress
def train(
    source: Corpus | Source,
    method: Method | str | None = None,
    *,
    runs: int = 20,
    resample: Resample = "auto",
    seed: int = 1,
    threads: int | None = None,
    deterministic: bool = False,
    checkpoint: PathLike | None = None,
    checkpoint_every: float | None = None,
    resume: bool = False,
    progress: ProgressOption = None,
    **options: Any,
) -> Runs:
    """Train several models, each on another bootstrap sample of the corpus, to tell a finding from noise.

    A sample has as many documents as the corpus, drawn with replacement (Antoniak and Mimno 2018). All runs have the
    settings and the words that the whole corpus would get from `wordvane.train`.

    Args:
        source: A `Corpus`, or anything that `Corpus.read` takes: files, texts, lists of tokens, or a table.
        method: The method with its settings, such as `SkipGram(...)`; or its name, such as "cbow". The default is
            skip-gram.
        runs: How many models to train, from 2 to 1,000.
        resample: What is drawn: files, texts and rows ("documents"), or the lines or paragraphs that windows stay
            inside ("units"). "auto" takes documents if there are at least 30. With fewer, or with texts of one short
            line each, it takes blocks of consecutive lines, long enough to be independent of each other.
        seed: The seed of the draws and of the training.
        threads: How many threads to use; by default, all usable cores.
        deterministic: Let a seed give the same bytes on any number of threads. Otherwise it does so on one only.
        checkpoint: A file in which to keep the runs that are finished. Delete it once the result is saved.
        checkpoint_every: The least number of seconds between checkpoints; by default, as in `wordvane.train`.
        resume: Continue from the checkpoint, if it exists.
        progress: True for a bar, or a function to call with a `Progress` of all the runs together. An exception from it
            stops them.
        **options: Settings of the method, such as `dim`; and options of `Corpus.read`, such as `column`.

    Returns:
        The runs, which give intervals for similarities, neighbours and places on an axis.

    Raises:
        SettingsError: An argument is out of range or does not apply, or the checkpoint is of another run.
        InputError: The source cannot be read, or has fewer than 5 documents or blocks to draw from.
        TrainingError: The models do not fit in memory, or training diverges.
        OutputError: The checkpoint cannot be written, or exists without `resume`.

    Example:
        >>> runs = wv.stability.train("corpus.txt", "cbow", dim=10, epochs=1, runs=3)
        >>> runs.similarity("water", "river")
        Estimate(mean=..., low=..., high=..., runs=3)
    """
    settings, reading_options = split_options(train, options)
    method = as_method(method, settings)
    runs = require_whole("runs", runs, 2, 1_000)
    seed = require_whole("seed", seed, 0)
    require_choice("resample", resample, ("auto", "documents", "units"))
    require_usable(checkpoint, checkpoint_every, resume)
    threads = usable_threads(threads)
    report = reporter(progress)

    corpus = as_corpus(source, reading_options, progress, threads)
    blocks = choose_blocks(corpus, resample)
    if blocks.total < MIN_BLOCKS:
        raise InputError(
            f"The corpus has {count(blocks.total, blocks.noun)}, too few to resample. Put each document in a file or "
            "on a line of its own, and keep `resample='auto'`."
        )
    method, counts = resolve(method, corpus.counts, corpus)
    vocabulary = corpus.vocabulary(len(counts))
    require_table_memory(len(counts), method.dim, more_rows=runs * len(counts))
    vectors = np.zeros((runs, len(counts), method.dim), np.float32)
    recorded_settings = {name: value for name, value in asdict(method).items() if name not in method.unrecorded}

    # The checkpoint holds finished runs, so the single runs know nothing of it, and it is identified here.
    checkpoints = Checkpoints(checkpoint, checkpoint_every)
    checkpoints.identify({"wordvane": __version__, "the corpus": corpus.summary.identity, "method": method.name})
    checkpoints.identify(
        recorded_settings | {"runs": runs, "resample": blocks.noun, "seed": seed, "deterministic": deterministic}
    )
    checkpoint_arrays = {"vectors": vectors.reshape(-1, method.dim)}
    finished_runs = checkpoints.restore(checkpoint_arrays).get("finished", 0)

    sample_method = replace(method, min_count=1)  # a sample has only the chosen words, and keeps all that it drew
    generators = np.random.default_rng(seed).spawn(runs)
    for number in range(finished_runs, runs):
        random = generators[number]
        sample = bootstrap_sample(corpus, blocks, len(counts), random)
        model_data = run(
            sample,
            sample_method,
            seed=int(random.integers(2**62)),
            threads=threads,
            progress=_overall_progress(report, number, runs),
            deterministic=deterministic,
        )
        rows = [vocabulary.row(word) for word in model_data.vocabulary.words]
        vectors[number, rows] = model_data.tables.vectors(model_data.counts)
        if number + 1 < runs and checkpoints.is_due():
            checkpoints.save({"finished": number + 1}, checkpoint_arrays)

    metadata = {
        "method": method.name,
        "settings": recorded_settings,
        "seed": seed,
        "corpus": asdict(corpus.summary),
        "resampled": blocks.noun,
        "draws": blocks.total,
    }
    return Runs(vocabulary, counts, vectors, metadata)


def bootstrap_sample(corpus: Corpus, blocks: Blocks, vocabulary_size: int, random: np.random.Generator) -> Corpus:
    """Return a corpus of as many blocks as there are, drawn with replacement, with only the first words."""
    drawn = random.integers(blocks.total, size=blocks.total)
    ends = np.cumsum(np.diff(blocks.edges)[drawn])  # of the drawn blocks, in the sample
    offsets = blocks.edges[drawn + 1] - ends  # for each, from a position in the sample to that in the corpus

    def chunks() -> Iterator[Ids]:
        for start in range(0, ends[-1], _CHUNK_SIZE):
            positions = np.arange(start, min(ends[-1], start + _CHUNK_SIZE))
            ids = corpus.ids[positions + offsets[np.searchsorted(ends, positions, "right")]]
            yield ids[ids < vocabulary_size]
        yield np.array([DOCUMENT_END], np.int32)

    return corpus.with_ids(chunks(), corpus.words[:vocabulary_size])


def _overall_progress(report: OnProgress, finished_runs: int, runs: int) -> OnProgress:
    """Return a callback for one run, which reports its progress as a part of that of all the runs."""

    def on_progress(progress: Progress) -> None:
        if progress.stage == "compiling":
            report(progress)
            return
        share_of_run = 0.0
        if progress.stage == "training" and progress.total:
            share_of_run = progress.tokens / progress.total
        steps = round(_PROGRESS_STEPS_PER_RUN * (finished_runs + share_of_run))
        report(Progress("training", steps, _PROGRESS_STEPS_PER_RUN * runs, unit="steps"))

    return on_progress
