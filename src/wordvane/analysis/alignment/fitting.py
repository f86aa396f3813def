"""`wordvane.align`: fitting the rotation to a dictionary, or to the words that both models have."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from wordvane._io.outputs import PathLike
from wordvane._util import metrics
from wordvane._util.hints import hints_keywords
from wordvane._util.thread_limits import within_quota
from wordvane._util.validation import require_real, require_whole
from wordvane.analysis.alignment.csls import CslsIndex
from wordvane.analysis.alignment.procrustes import CentredSpace, common_word_rows, fit_rotation
from wordvane.analysis.alignment.result import Alignment, Precision
from wordvane.embeddings.embeddings import Embeddings, require_model
from wordvane.embeddings.lookup import as_query_list
from wordvane.embeddings.search import Floats, RowNumbers, normalized
from wordvane.errors import InputError, SettingsError
from wordvane.sources.word_pairs import read_pairs
from wordvane.text.vocabulary import Key

Dictionary = PathLike | Iterable[tuple[Key, Key]]
_Lexicon = dict[int, set[int]]  # from a source word's row to the rows of its translations, in the dictionary's order

_MIN_WORDS = 10  # that a rotation is fitted to
_MAX_ANCHORS = 10_000  # without a dictionary: the commonest words of both models, which it is fitted to
_STABLE_SHARE = 0.9  # of the anchors: those that agree best after a first fit, which the second fit keeps
_CENTRE_WORDS = 30_000  # with a dictionary: a model's first words, whose mean is its centre
_HOLD_OUT_EVERY = 5  # every fifth word of a dictionary is held out, to measure the precision


@hints_keywords
@within_quota()
def align(
    source: Embeddings,
    target: Embeddings,
    dictionary: Dictionary | None = None,
    *,
    limit: int | None = None,
    rarity: float = 0.1,
    encoding: str | None = None,
) -> Alignment:
    """Find the rotation that best maps `source` onto `target`, to translate words or to see which ones changed.

    This is orthogonal Procrustes (Schönemann 1966). With the centred vectors of paired words as the rows of X and Y,
    the rotation is UVᵀ, where UΣVᵀ is the SVD of XᵀY.

    Args:
        source: The model to rotate.
        target: The model to rotate it onto. Its dimension may differ.
        dictionary: Pairs of a source word and a translation, a dict, or a file of pairs. Without one, the words that
            both models have are their own translations.
        limit: Use only so many of the dictionary's first source words that the models cover.
        rarity: What a translation's score loses for each factor of e by which its rank exceeds the word's; 0 for
            plain CSLS.
        encoding: The encoding of the dictionary's file, if it has no byte-order mark; UTF-8 by default.

    Returns:
        The alignment, which can `translate` words and list their `changes`.

    Raises:
        InputError: The dictionary cannot be read, or too few pairs of words are in both models.
        SettingsError: An argument is out of range or of the wrong kind, or `limit` is given without a dictionary.

    Example:
        >>> vectors = np.random.default_rng(0).normal(size=(50, 4))
        >>> english = wv.Embeddings([f"en{i}" for i in range(50)], vectors)
        >>> french = wv.Embeddings([f"fr{i}" for i in range(50)], vectors[:, ::-1])  # the same shape, mirrored
        >>> alignment = wv.align(english, french, {f"en{i}": f"fr{i}" for i in range(20)})
        >>> alignment.precision.at_5, alignment.precision.held_out
        (1.0, 4)
    """
    require_model(source)
    require_model(target)
    rarity = require_real("rarity", rarity, 0, 10)
    if dictionary is None:
        if limit is not None:
            raise SettingsError("`limit` applies only to a dictionary. Leave it out.")
        return _align_by_common_words(source, target, rarity)
    word_pairs = _list_word_pairs(dictionary, encoding)
    if limit is not None:
        limit = require_whole("limit", limit, _MIN_WORDS)
    return _align_by_dictionary(source, target, word_pairs, limit=limit, rarity=rarity)


def _align_by_common_words(source: Embeddings, target: Embeddings, rarity: float) -> Alignment:
    """Fit twice to the commonest words of both models: words that changed must not steer the second fit."""
    anchors = common_word_rows(source, target)[:_MAX_ANCHORS]
    dim = min(source.dim, target.dim)
    if len(anchors) < max(_MIN_WORDS, 2 * dim):
        raise InputError(
            f"The models share {len(anchors):,} words, and a rotation in {dim} dimensions "
            "could fit so few whatever they mean. Give a dictionary, or train with a lower `dim`."
        )
    source_rows, target_rows = anchors.T
    source_space = CentredSpace(source, source_rows)
    target_space = CentredSpace(target, target_rows)

    x = source_space.of(source_rows)
    y = target_space.of(target_rows)
    cosines = np.einsum("wd,wd->w", x @ fit_rotation(x, y), y)
    x[cosines < np.quantile(cosines, 1 - _STABLE_SHARE)] = 0  # which leaves those anchors out of XᵀY
    matrix = fit_rotation(x, y)
    return Alignment(source_space, target_space, matrix, rarity=rarity)


def _align_by_dictionary(
    source: Embeddings, target: Embeddings, word_pairs: Sequence[tuple[Key, Key]], *, limit: int | None, rarity: float
) -> Alignment:
    """Fit to all of the dictionary's words, and measure the precision of a fit without some of them."""
    lexicon, unknown_words = _look_up_pairs(source, target, word_pairs)
    rows = list(lexicon)[:limit]
    source_space = CentredSpace(source, slice(_CENTRE_WORDS))
    target_space = CentredSpace(target, slice(_CENTRE_WORDS))

    def fit_to(source_rows: Iterable[int]) -> Floats:
        pairs = _row_pairs(lexicon, source_rows)
        return fit_rotation(source_space.of(pairs[:, 0]), target_space.of(pairs[:, 1]))

    held_out_rows = rows[_HOLD_OUT_EVERY - 1 :: _HOLD_OUT_EVERY]
    training_rows = [row for number, row in enumerate(rows, 1) if number % _HOLD_OUT_EVERY != 0]
    trial_matrix = fit_to(training_rows)
    index = CslsIndex(source_space, target_space, trial_matrix, rarity)
    queries = normalized(source_space.of(np.array(held_out_rows)) @ trial_matrix)
    translations = [best.tolist() for best, _ in index.search(queries, np.array(held_out_rows), k=5)]

    def count_right(k: int) -> int:
        return sum(not lexicon[row].isdisjoint(best[:k]) for row, best in zip(held_out_rows, translations, strict=True))

    held_out = len(held_out_rows)
    precision = Precision(
        at_1=count_right(1) / held_out,
        at_5=count_right(5) / held_out,
        interval=metrics.proportion_interval(count_right(1), held_out),
        held_out=held_out,
        fitted=len(training_rows),
        unknown=len(unknown_words),
    )
    matrix = fit_to(rows)
    return Alignment(source_space, target_space, matrix, rarity=rarity, precision=precision)


def _list_word_pairs(dictionary: Dictionary, encoding: str | None) -> list[tuple[Key, Key]]:
    """Return the dictionary as (word, translation) pairs. An entry may have a list of translations."""
    entries: list[Any]
    if isinstance(dictionary, str | os.PathLike):
        entries = list(read_pairs(dictionary, encoding))
    elif isinstance(dictionary, Mapping):
        entries = list(dictionary.items())
    else:
        entries = list(dictionary)
    for entry in entries:
        if isinstance(entry, str) or len(entry) != 2:
            raise SettingsError(f"A dictionary holds pairs of words, not {entry!r:.60}.")
    return [(word, translation) for word, translations in entries for translation in as_query_list(translations)]


def _look_up_pairs(
    source: Embeddings, target: Embeddings, word_pairs: Sequence[tuple[Key, Key]]
) -> tuple[_Lexicon, set[Key]]:
    """Return the pairs that the models cover, and the source words that are in none of those. Raise if too few are."""
    lexicon: _Lexicon = {}
    unknown_words = {word for word, _ in word_pairs}
    for word, translation in word_pairs:
        source_row = _find_nonzero_row(source, word)
        if source_row is None:
            continue
        target_row = _find_nonzero_row(target, translation)
        if target_row is not None:
            lexicon.setdefault(source_row, set()).add(target_row)
            unknown_words.discard(word)

    if len(lexicon) < _MIN_WORDS:
        covered_if_swapped = sum(word in target and translation in source for word, translation in word_pairs)
        if covered_if_swapped > len(lexicon):
            advice = "Its columns seem to be the other way round: swap the models."
        else:
            advice = "Each line needs a source word and then its translation."
        raise InputError(
            f"The models cover {len(lexicon)} of the dictionary's words, and {_MIN_WORDS} are needed. {advice}"
        )
    return lexicon, unknown_words


def _find_nonzero_row(model: Embeddings, word: Key) -> int | None:
    """Return the word's row; None if the model lacks the word, or its vector is all zeros."""
    row = model.data.vocabulary.find(word)
    return row if row is not None and model.vectors[row].any() else None


def _row_pairs(lexicon: _Lexicon, source_rows: Iterable[int]) -> RowNumbers:
    """Return (pairs, 2): each of those source rows with the row of each of its translations."""
    return np.array([(row, target_row) for row in source_rows for target_row in sorted(lexicon[row])])
