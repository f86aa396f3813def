"""An update trains in up to two stages. First missing rows are learnt while the others stand still; then all move.

Missing rows are those of new words, and all output rows if the model has none. They start at random, so in a single
stage they would drag the known words about.
"""

import hashlib
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.corpus.corpus import Corpus
from wordvane.embeddings.native import ModelData
from wordvane.embeddings.tables import Tables
from wordvane.progress import OnProgress
from wordvane.training.core.checkpoints import Checkpoints
from wordvane.training.updating.continuing import continue_training
from wordvane.training.updating.new_text import NewText
from wordvane.training.word2vec.settings import Direction, Word2Vec
from wordvane.training.word2vec.tables import find_neighbours, trained_rows

_FILLING_LEARNING_RATE = 0.05  # for rows that start from nothing


class _Stage(NamedTuple):
    method: Word2Vec
    frozen: NDArray[np.bool_]  # (2, words): the input and the output rows that it leaves alone


def train_in_stages(
    start: Tables,
    text: NewText,
    method: Word2Vec,
    is_moved: NDArray[np.bool_],
    *,
    seed: int,
    threads: int,
    progress: OnProgress,
    checkpoints: Checkpoints,
) -> ModelData:
    """Train the text's words, and return them with the record of the last stage.

    Args:
        start: A row for each of the text's words, which is zeros if it is missing.
        text: The new text.
        method: The settings of the stage in which all rows move.
        is_moved: For each of the text's known words, whether it may move.
        seed: That of each stage.
        threads: How many to use, which changes no result.
        progress: What to tell of each stage's progress.
        checkpoints: Where the last stage is kept. A resumed update trains the first again.
    """
    new_words = len(start.inputs) - len(is_moved)
    stages = _choose_stages(start, method, is_frozen=np.pad(~is_moved, (0, new_words)))
    checkpoints.identify({"the model with its frozen words": _fingerprint(start.inputs, stages[-1].frozen)})

    data = ModelData(text.vocabulary, start, text.smoothed_counts)
    for stage in stages:
        data = continue_training(
            data,
            text.corpus,
            stage.method,
            seed=seed,
            threads=threads,
            progress=progress,
            deterministic=True,
            frozen=stage.frozen,
            checkpoints=checkpoints if stage is stages[-1] else None,
        )
    return data._replace(tables=_zero_untrained_rows(data.tables, start, text.corpus, method.direction))


def _choose_stages(start: Tables, method: Word2Vec, is_frozen: NDArray[np.bool_]) -> list[_Stage]:
    """The stages that have anything to do."""
    has_input = start.inputs.any(axis=1) | is_frozen
    if start.outputs is None:  # then even a frozen word needs an output row, which is dropped in the end
        has_output = np.zeros_like(is_frozen)
        is_output_frozen = np.zeros_like(is_frozen)
    else:
        has_output = start.outputs.any(axis=1) | is_frozen
        is_output_frozen = is_frozen
    filling = _Stage(replace(method, lr=_FILLING_LEARNING_RATE), frozen=np.array([has_input, has_output]))
    moving = _Stage(method, frozen=np.array([is_frozen, is_output_frozen]))

    if filling.frozen.all():  # no row is missing
        return [moving]
    if not (has_input & ~is_frozen).any():  # no known word may move
        return [filling]
    return [filling, moving]


def _zero_untrained_rows(trained: Tables, start: Tables, corpus: Corpus, direction: Direction) -> Tables:
    """The trained tables, with zeros again in each row that started as zeros and never had a neighbour to learn from.

    Training gives such a row a random start, which would pass for a meaning.
    """
    if trained.subwords:  # their n-grams give them vectors
        return trained
    predicts, is_predicted = trained_rows(find_neighbours(len(corpus.words), corpus.ids), direction)
    inputs = trained.inputs * (predicts | start.inputs.any(axis=1))[:, None]
    if start.outputs is None:
        return replace(trained, inputs=inputs)
    outputs = trained.word_outputs() * (is_predicted | start.outputs.any(axis=1))[:, None]
    return replace(trained, inputs=inputs, outputs=outputs)


def _fingerprint(*arrays: NDArray[Any]) -> str:
    """A short hash of the arrays' bytes, as a checkpoint's error will show it."""
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(np.ascontiguousarray(array).data)
    return f"fingerprint {digest.hexdigest()[:12]}"
