"""Queries that have no direction: a vector of zeros, or terms that cancel. No word is nearer to one than another is."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordvane.embeddings.search import AnalogyMethod, Floats, normalized
from wordvane.errors import InputError

# float32 keeps about 7 digits. A sum that is shorter than this share of its terms' lengths is only their rounding.
_ROUNDING = 1e-6
_ANALOGY_SIGNS = np.array([-1, 1, 1], np.float32)[:, None]  # of a, b and c


class NoDirectionError(InputError, ValueError):
    """A query whose vector is all zeros, or whose terms cancel."""


def total(terms: Floats) -> Floats:
    """(..., terms, dim) -> (..., dim): the sum of the terms, which is exactly zero where they cancel."""
    exact = terms.astype(np.float64)
    sums = exact.sum(axis=-2)
    is_real = np.linalg.norm(sums, axis=-1) > _ROUNDING * np.linalg.norm(exact, axis=-1).sum(axis=-1)
    return np.asarray(sums * is_real[..., None], np.float32)


def is_answerable(questions: Floats, method: AnalogyMethod) -> NDArray[np.bool_]:
    """(questions, 3, dim) -> (questions,): whether a, b and c all have a direction and, for 3CosAdd, b - a + c too."""
    answerable = np.asarray(np.all(questions.any(axis=2), axis=1))
    if method == "3cosadd":
        answerable &= total(normalized(questions) * _ANALOGY_SIGNS).any(axis=1)
    return answerable


def no_direction(queries: list[Any], vectors: Floats) -> NoDirectionError:
    """The error for words or vectors, with those `vectors`, that together have no direction."""
    zeros = [query for query, vector in zip(queries, vectors, strict=True) if not vector.any()]
    if not zeros:
        return NoDirectionError(
            "The query's terms cancel each other, so no word is nearer to it than another. Leave one of them out."
        )
    if isinstance(zeros[0], np.ndarray):
        return NoDirectionError(
            "The query has a vector of zeros, so no word is nearer to it than another. "
            "A text gets one if the model knows none of its words: check the text's language and spelling."
        )
    return NoDirectionError(
        f"{zeros[0]!r} has a vector of zeros, so no word is nearer to it than another. "
        "Training learnt nothing about it: choose another word, or train on text that has it beside other words."
    )
