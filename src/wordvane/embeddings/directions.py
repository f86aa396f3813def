"""Queries that have no direction: a vector of zeros, or terms that cancel. No word is nearer to one than another is."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordvane.embeddings.search import AnalogyMethod, Floats, Metric, normalized
from wordvane.errors import InputError

# float32 keeps about 7 digits. A sum that is shorter than this share of its terms' lengths is only their rounding.
_ROUNDING_ERROR = 1e-6
_ANALOGY_SIGNS = np.array([-1, 1, 1], np.float32)[:, None]  # of a, b and c in b - a + c


class NoDirectionError(InputError, ValueError):
    """A query whose vector is all zeros, or whose terms cancel."""


def sum_terms(terms: Floats) -> Floats:
    """Return the sum of the terms, which is exactly zero where they cancel: (..., terms, dim) -> (..., dim)."""
    exact_terms = terms.astype(np.float64)
    sums = exact_terms.sum(axis=-2)
    total_lengths = np.linalg.norm(exact_terms, axis=-1).sum(axis=-1)
    has_direction = np.linalg.norm(sums, axis=-1) > _ROUNDING_ERROR * total_lengths
    return np.asarray(sums * has_direction[..., None], np.float32)


def pool_terms(terms: Floats, signs: list[int], metric: Metric) -> Floats | None:
    """Return one query's vector: its terms, of shape (terms, dim), each added or subtracted. None if they cancel.

    For the cosine, the terms and the result are scaled to length 1. In float64, no square is too tiny or too huge.
    """
    exact_terms = terms.astype(np.float64)
    lengths = [math.sqrt(term.dot(term)) for term in exact_terms]
    if metric == "cosine":
        weights = [sign / length if length else 0.0 for sign, length in zip(signs, lengths, strict=True)]
        total_length: float = len(terms)
    else:
        weights = list(signs)
        total_length = sum(lengths)
    total = np.array(weights, np.float64).dot(exact_terms)
    length = math.sqrt(total.dot(total))
    if length <= _ROUNDING_ERROR * total_length:
        return None
    if metric == "cosine":
        total /= length
    return np.asarray(total, np.float32)


def is_answerable(questions: Floats, method: AnalogyMethod) -> NDArray[np.bool_]:
    """Return which analogy questions can be answered: (questions, 3, dim) -> (questions,).

    Each of a, b and c needs a direction. For 3CosAdd, so does b - a + c.
    """
    answerable = np.asarray(np.all(questions.any(axis=2), axis=1))
    if method == "3cosadd":
        answerable &= sum_terms(normalized(questions) * _ANALOGY_SIGNS).any(axis=1)
    return answerable


def no_direction_error(queries: list[Any], vectors: Floats) -> NoDirectionError:
    """Return the error that says why the words or vectors in `queries`, with these `vectors`, have no direction."""
    zero_queries = [query for query, vector in zip(queries, vectors, strict=True) if not vector.any()]
    if not zero_queries:
        return NoDirectionError(
            "The query's terms cancel each other, so no word is nearer to it than another. Leave one of them out."
        )
    if isinstance(zero_queries[0], np.ndarray):
        return NoDirectionError(
            "The query has a vector of zeros, so no word is nearer to it than another. "
            "A text gets one if the model knows none of its words: check the text's language and spelling."
        )
    return NoDirectionError(
        f"{zero_queries[0]!r} has a vector of zeros, so no word is nearer to it than another. "
        "A word gets one if it never stood beside another in training, and a text if none of its words is known. "
        "Choose another query."
    )
