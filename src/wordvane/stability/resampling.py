"""Training on bootstrap samples of a corpus's documents."""

from collections.abc import Iterator
from dataclasses import asdict, fields, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from wordvane._io.outputs import PathLike
from wordvane._util.machine import usable_threads
from wordvane._util.validation import require_choice, require_whole
from wordvane._util.wording import count
from wordvane.corpus.corpus import Corpus, as_corpus
from wordvane.corpus.encoder import Ids
from wordvane.corpus.id_file import spans
from wordvane.errors import InputError
from wordvane.kernels.pieces import DOCUMENT_END, UNIT_END
from wordvane.progress import OnProgress, Progress, reporter
from wordvane.sources.documents import Source
from wordvane.stability.blocks import Edges, independent_blocks
from wordvane.stability.runs import Runs
from wordvane.training.api import as_method, run
from wordvane.training.core import padded
from wordvane.training.core.checkpoints import Checkpoints, require_usable
from wordvane.training.recipe import complete
from wordvane.training.settings import Method
from wordvane.version import __version__

_ENOUGH, _LEAST = 30, 5  # documents, for `auto` to take them; and things to draw from at all
_SHORT_TEXT = 500  # tokens. One-line texts that average fewer may be the sentences or paragraphs of longer ones
_AT_A_TIME, _STEPS = 1 << 18, 1_000  # ids; steps of progress in a run


def _edges(ids: Ids, end: int) -> NDArray[np.int64]:
    """Piece i is ids[edges[i]:edges[i + 1]]. A document's end is a unit's too."""
    edges = np.concatenate([[0], *(start + 1 + np.flatnonzero(span <= end) for start, span in spans(ids))])
    return np.asarray(edges[np.append(ids[edges[:-1]] >= 0, True)])  # an end that follows an end goes with it


def _pieces(corpus: Corpus, resample: str) -> tuple[Edges, str]:
    """The edges of what is to be drawn, and its name."""
    summary = corpus.summary
    unit = summary.unit.split()[0].replace("token", "token list")
    documents = _edges(corpus.ids, DOCUMENT_END)
    if resample == "documents":
        return documents, "document"
    lines = _edges(corpus.ids, UNIT_END)
    if resample == "units":
        return lines, unit

    if summary.documents >= _ENOUGH:
        are_lines = summary.units == summary.documents and summary.tokens < _SHORT_TEXT * summary.documents
        if not are_lines:
            return documents, "document"
        # A list of texts, or a table, can be one long text cut into lines.
        blocks = independent_blocks(corpus.ids, lines, lines[[0, -1]], _LEAST)
        return blocks, "document" if len(blocks) == len(documents) else "block"
    blocks = independent_blocks(corpus.ids, lines, documents, _LEAST)
    if len(blocks) == len(lines):
        return blocks, unit
    return blocks, "document" if len(blocks) == len(documents) else "block"


def resampled(corpus: Corpus, edges: NDArray[np.int64], words: int, random: np.random.Generator) -> Corpus:
    """As many pieces as there are, drawn with replacement, with only the first words."""
    drawn = random.integers(len(edges) - 1, size=len(edges) - 1)
    ends = np.cumsum(np.diff(edges)[drawn])
    shifts = edges[drawn + 1] - ends

    def gathered() -> Iterator[Ids]:
        for start in range(0, ends[-1], _AT_A_TIME):
            places = np.arange(start, min(ends[-1], start + _AT_A_TIME))
            ids = corpus.ids[places + shifts[np.searchsorted(ends, places, "right")]]
            yield ids[ids < words]
        yield np.array([DOCUMENT_END], np.int32)

    return corpus.rewritten(gathered(), corpus.words[:words])


def train(
    source: Corpus | Source,
    method: Method | None = None,
    *,
    runs: int = 20,
    resample: Literal["auto", "documents", "units"] = "auto",
    seed: int = 1,
    threads: int | None = None,
    deterministic: bool = False,
    checkpoint: PathLike | None = None,
    checkpoint_every: float | None = None,
    resume: bool = False,
    progress: OnProgress | None = None,
    **reading: Any,
) -> Runs:
    """As `wordvane.train`, so many times. All runs have the settings and the words that the whole corpus would get.

    A checkpoint holds the runs that are finished.

    Args:
        resample: Files, texts and rows (`documents`), or the lines or paragraphs that windows stay inside (`units`).
            `auto` takes documents if there are at least 30. With fewer, or with texts of one short line each, it takes
            blocks of consecutive lines, long enough to be independent of each other.
    """
    method, runs, seed = as_method(method), require_whole("runs", runs, 2, 1_000), require_whole("seed", seed, 0)
    require_choice("resample", resample, ("auto", "documents", "units"))
    require_usable(checkpoint, checkpoint_every, resume)
    threads = usable_threads(threads)
    report = reporter(progress)
    corpus = as_corpus(source, reading, progress, threads)
    edges, piece = _pieces(corpus, resample)
    if len(edges) - 1 < _LEAST:
        raise InputError(
            f"The corpus has {count(len(edges) - 1, piece)}, too few to resample. Put each document in a file or on a "
            "line of its own, and leave --resample at auto."
        )
    recipe, counts = complete(method, corpus.counts, corpus)
    padded.require_memory(len(counts), recipe.dim, runs * len(counts))
    settings, vocabulary = asdict(recipe), corpus.vocabulary(len(counts))
    chosen = {one.name: settings[one.name] for one in fields(method) if one.name in settings}
    fixed = replace(replace(method, **chosen), min_count=1)
    vectors, checkpoints = (
        np.zeros((runs, len(counts), recipe.dim), np.float32),
        Checkpoints(checkpoint, checkpoint_every),
    )
    checkpoints.identify({"wordvane": __version__, "the corpus": corpus.summary.identity, "method": method.name})
    checkpoints.identify(settings | {"runs": runs, "resample": piece, "seed": seed, "deterministic": deterministic})
    arrays = {"vectors": vectors.reshape(-1, recipe.dim)}
    finished = checkpoints.restore(arrays).get("finished", 0)

    def overall(step: Progress) -> None:
        share = step.tokens / step.total if step.stage == "training" and step.total else 0
        done = Progress("training", round(_STEPS * (number + share)), _STEPS * runs, unit="steps")
        report(step if step.stage == "compiling" else done)

    for number, random in enumerate(np.random.default_rng(seed).spawn(runs)):
        if number < finished:
            continue
        sample = resampled(corpus, edges, len(counts), random)
        parts = run(sample, fixed, int(random.integers(2**62)), threads, overall, deterministic=deterministic)
        vectors[number, list(map(vocabulary.row, parts.vocabulary.words))] = parts.tables.vectors(parts.counts)
        if number + 1 < runs and checkpoints.is_due():
            checkpoints.save({"finished": number + 1}, arrays)
    facts = {"method": method.name, "settings": settings, "seed": seed, "corpus": asdict(corpus.summary)}
    return Runs(vocabulary, counts, vectors, facts | {"resampled": piece, "draws": len(edges) - 1})
