"""`wordvane.update`: going on from a finished model, with new text."""

import hashlib
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane._io.outputs import PathLike
from wordvane._util import notebook
from wordvane._util.machine import usable_threads
from wordvane._util.validation import require_whole
from wordvane.corpus.corpus import Corpus, as_corpus
from wordvane.corpus.id_file import spans
from wordvane.corpus.windows import least_count
from wordvane.embeddings.embeddings import Embeddings, require_model
from wordvane.embeddings.lookup import several
from wordvane.embeddings.native import ModelData
from wordvane.embeddings.search import normalized
from wordvane.embeddings.tables import Tables
from wordvane.errors import InputError
from wordvane.kernels.sampling import mark_accompanied
from wordvane.progress import OnProgress, reporter
from wordvane.sources.documents import Source
from wordvane.text.vocabulary import Key, Vocabulary
from wordvane.training.core.checkpoints import Checkpoints, require_usable
from wordvane.training.core.sequence_filters import filters_for
from wordvane.training.settings import Direction
from wordvane.training.updating.calibration import NewText, calibrated, with_old_biases
from wordvane.training.updating.continuing import continue_training
from wordvane.training.updating.respelling import respelt, shared_tokenizer, tokenizer_for
from wordvane.training.updating.warm_start import WarmStart

_JOINING_RATE, _RATE = 0.05, 0.005  # for rows that start from nothing; for all
_PRIOR_TOKENS, _NOISE_WORDS = 200_000, 100_000  # the old text's weight in the noise; its words that take part


class Move(NamedTuple):
    word: Key
    distance: float  # 1 less the cosine of its old and new vectors
    uses: int  # in the new text


@dataclass(frozen=True)
class Update:
    """What `update` gives.

    Attributes:
        model: The new model.
        added: The words that joined it, commonest first.
        moved: The known words that the new text uses and that are not frozen; furthest first.
        known_share: Of the new text's tokens, those that the old model knew.
    """

    model: Embeddings
    added: list[Key]
    moved: list[Move]
    known_share: float

    def __repr__(self) -> str:
        return f"<Update: {len(self.added):,} words joined, and {len(self.moved):,} moved>"

    def _repr_html_(self) -> str:
        return notebook.table(repr(self)[1:-1], ("Word", "Distance", "Uses"), self.moved[:20])


def _noise_counts(model: Embeddings, rows: NDArray[np.int64], uses: NDArray[np.int64]) -> NDArray[np.int64]:
    """The new text's counts, smoothed by the old one's, since a few sentences would be each other's only noise."""
    old = 1 / np.arange(3, len(model) + 3) if model.counts is None else model.counts  # Zipf's law
    prior = np.pad(old[rows] / old.sum(), (0, len(uses) - len(rows)))
    return np.asarray(np.ceil(1_000 * (uses + _PRIOR_TOKENS * prior)), np.int64)


def update(
    model: Embeddings,
    source: Corpus | Source,
    *,
    freeze: Key | Iterable[Key] | bool = (),
    epochs: int | None = None,
    lr: float | None = None,
    min_count: int | None = None,
    seed: int = 1,
    threads: int | None = None,
    checkpoint: PathLike | None = None,
    checkpoint_every: float | None = None,
    resume: bool = False,
    progress: OnProgress | None = None,
    **reading: Any,
) -> Update:
    """Go on training a model, of any method or tool, on new text. `model` stays as it is. It is deterministic.

    First new words find their places among the known ones, and then all that the text uses move together.

    Args:
        freeze: Words that keep their vectors exactly; or True, for all that the model knows.
        epochs: Passes over the text in each of the two stages.
        lr: The second stage's starting rate. The higher, the further known words move; 0.005 by default.
        min_count: Rarer new words do not join.
        reading: Options of `Corpus.read`. By default the text is split and folded as the model's was.

    The rest are as in `wordvane.train`.
    """
    require_model(model)
    seed, threads, report = require_whole("seed", seed, 0), usable_threads(threads), reporter(progress)
    require_usable(checkpoint, checkpoint_every, resume)
    vocabulary, is_fixed = model.data.vocabulary, np.full(len(model), freeze is True)
    is_fixed[[model.index(word) for word in ([] if isinstance(freeze, bool) else several(freeze))]] = True
    excerpt = WarmStart(model, epochs=epochs, lr=_RATE if lr is None else lr, min_count=min_count)
    how = reading if isinstance(source, Corpus) else {"tokenizer": tokenizer_for(model)} | reading
    corpus = respelt(as_corpus(source, how, progress, threads), model)
    tokenizer = shared_tokenizer(model, corpus.tokenizer)

    found = np.array([-1 if (row := vocabulary.find(word)) is None else row for word in corpus.words])
    uses = np.bincount(found[found >= 0], corpus.counts[found >= 0], len(model)).astype(np.int64)
    least = least_count(len(corpus), min_count)
    added = [corpus.words[i] for i in np.flatnonzero((found < 0) & (corpus.counts >= least))]
    if not uses.any():
        raise InputError(
            f"The model knows none of the new text's words, such as {corpus.words[0]!r}. Check its language, "
            "--encoding and --tokenizer, or train a model of its own."
        )
    if not added and is_fixed[uses > 0].all():
        raise InputError(
            f"There is nothing to learn: the text's known words are frozen, and no new one occurs {least} times. "
            "Lower --min-count, or freeze fewer."
        )

    rows = np.flatnonzero((uses > 0) | (np.arange(len(model)) < _NOISE_WORDS * excerpt.has_outputs))
    words = Vocabulary([*(model.words[row] for row in rows), *added], vocabulary.tokenizer)
    text = corpus.remapped_to(words)
    start = excerpt.take(rows, len(added))
    noise_counts = _noise_counts(model, rows, text.counts)
    parts = ModelData(words, start, noise_counts)
    method = excerpt.method(len(text))
    is_moved = ~is_fixed & (uses > 0)
    stages = _stages(parts, np.pad(~is_moved[rows], (0, len(added))), excerpt.has_outputs)
    checkpoints = Checkpoints(checkpoint, checkpoint_every)
    checkpoints.identify({"the new text": corpus.summary.identity, "the minimum count": least})
    checkpoints.identify({"the model with its frozen words": _digest(parts.tables.inputs, stages[-1][1])})
    for number, (is_joining, frozen) in enumerate(stages, 1):
        stage = replace(method, lr=_JOINING_RATE) if is_joining else method
        kept = checkpoints if number == len(stages) else None
        parts = continue_training(
            parts, text, stage, seed, threads, report, deterministic=True, frozen=frozen, checkpoints=kept
        )

    assert parts.training
    trained = _without_untrained_rows(parts.tables, start, text, method.direction)
    tables = excerpt.put_back(trained, rows, is_moved[rows])
    counts = None if model.counts is None else np.concatenate([model.counts + uses, text.counts[len(rows) :]])
    if excerpt.has_outputs and counts is not None and is_moved.any():
        tables = with_old_biases(tables, model.data.tables, counts, np.flatnonzero(is_moved))
    if added:
        noise_exponent = parts.training.settings["noise_exponent"] if excerpt.has_outputs else None
        tables = calibrated(tables, counts, NewText(text, rows, noise_counts), noise_exponent, threads)
    record = replace(
        parts.training,
        settings=parts.training.settings
        | {"dim": model.dim, "min_count": least, "vectors": tables.use, "centre": tables.centre},
        corpus=asdict(corpus.summary) | {"notes": list(corpus.summary.notes)},
        updates=1 + (model.training.updates if model.training else 0),
    )
    vocabulary = Vocabulary([*model.words, *added], tokenizer, vocabulary.phrases)
    new_rows = np.array([-1 if (row := vocabulary.find(word)) is None else row for word in corpus.words])
    filters = filters_for(corpus, new_rows, model.data.sequence_filters)
    new = Embeddings.from_data(ModelData(vocabulary, tables, counts, record, sequence_filters=filters))
    return Update(new, added, _moves(model, new, np.flatnonzero(is_moved), uses), float(uses.sum() / len(corpus)))


def _stages(parts: ModelData, is_still: NDArray[np.bool_], has_outputs: bool) -> list[tuple[bool, NDArray[np.bool_]]]:
    """For each: whether it only fills in missing rows, and the input and output rows that it leaves alone."""
    outputs, is_known = parts.tables.outputs, parts.tables.inputs.any(axis=1) | is_still
    is_complete = np.zeros(len(is_still), bool) if outputs is None else outputs.any(axis=1) | is_still
    joining, all_together = np.array([is_known, is_complete]), np.array([is_still, is_still & has_outputs])
    if joining.all():
        return [(False, all_together)]
    return [(True, joining), *[(False, all_together)] * bool((is_known & ~is_still).any())]


def _without_untrained_rows(trained: Tables, start: Tables, text: Corpus, direction: Direction) -> Tables:
    """The trained tables, with zeros again in each row that started as zeros and never had a neighbour to learn from.

    Training gives such a row a random start, which would pass for a meaning.
    """
    if trained.subwords:  # their n-grams give them vectors
        return trained
    has_neighbour = np.zeros((len(text.words), 2), bool)  # after it, and before it
    previous = -1
    for _, span in spans(text.ids):
        previous = mark_accompanied(has_neighbour, span, previous)
    after, before = has_neighbour.T
    predicts, is_predicted = {
        "both": (after | before, after | before),
        "forward": (after, before),
        "backward": (before, after),
    }[direction]
    inputs = trained.inputs * (predicts | start.inputs.any(axis=1))[:, None]
    if start.outputs is None:
        return replace(trained, inputs=inputs)
    outputs = trained.word_outputs() * (is_predicted | start.outputs.any(axis=1))[:, None]
    return replace(trained, inputs=inputs, outputs=outputs)


def _digest(*arrays: NDArray[Any]) -> str:
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(np.ascontiguousarray(array).data)
    return f"fingerprint {digest.hexdigest()[:12]}"


def _moves(old: Embeddings, new: Embeddings, rows: NDArray[np.int64], uses: NDArray[np.int64]) -> list[Move]:
    distances = np.clip(1 - (normalized(old.vectors[rows]) * normalized(new.vectors[rows])).sum(axis=1), 0, 2)
    order = np.argsort(-distances, kind="stable")
    return [Move(old.words[rows[i]], float(distances[i]), int(uses[rows[i]])) for i in order.tolist()]
