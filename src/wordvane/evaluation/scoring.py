"""Spearman's correlation on similarity sets, and accuracy on analogies.

A similarity set has pairs of words that people rated. Its score is the rank correlation between the ratings and the
pairs' cosines.

An analogy asks "a is to b as c is to what?". The answer is the word x, other than a, b and c, that maximizes

    3CosAdd (Mikolov, Yih and Zweig 2013):   cos(x, b - a + c),  with a, b and c at length 1
    3CosMul (Levy and Goldberg 2014):        s(x, b) · s(x, c) / (s(x, a) + ε),  where s = (1 + cos) / 2
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate, chain, compress, pairwise, zip_longest
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane._util import metrics
from wordvane._util.machine import usable_threads
from wordvane.embeddings.directions import is_answerable
from wordvane.embeddings.search import AnalogyMethod, Index, normalized
from wordvane.embeddings.selection import Excluded
from wordvane.evaluation import intervals
from wordvane.evaluation.matching import Matcher
from wordvane.evaluation.scores import Score
from wordvane.evaluation.word_sets import AnalogySet, Question, SimilaritySet

Marks = NDArray[np.bool_]


class _Answers(NamedTuple):
    """For each analogy question: whether it is covered, was answered right, and has a composed word."""

    is_covered: Marks
    is_right: Marks
    is_composed: Marks


def _cosines(similarity_set: SimilaritySet, matcher: Matcher) -> tuple[intervals.Numbers, int]:
    """Return each pair's cosine, or NaN for a pair with an unknown word; and how many have a composed word."""
    words, pairs = intervals.number_values([word for pair in similarity_set.pairs for word in pair[:2]])
    pairs = pairs.reshape(-1, 2)
    vectors, has_vector = matcher.table_of(words)
    is_composed = has_vector & ~_are_known(words, matcher)
    is_covered = has_vector[pairs].all(axis=1)

    unit_vectors = normalized(vectors)
    first, second = pairs[is_covered].T
    cosines = np.full(len(pairs), np.nan)
    cosines[is_covered] = np.einsum("pd,pd->p", unit_vectors[first], unit_vectors[second])
    return cosines, int(is_composed[pairs[is_covered]].any(axis=1).sum())


def _are_known(words: Sequence[str], matcher: Matcher) -> Marks:
    """Return whether each word is among those of the model that count."""
    return np.fromiter(map(bool, map(matcher.rows, words)), bool, len(words))


def pair_cosines(similarity_set: SimilaritySet, matcher: Matcher) -> list[float | None]:
    """Return each pair's cosine, or None for a pair with an unknown word."""
    cosines, _ = _cosines(similarity_set, matcher)
    return [None if math.isnan(cosine) else cosine for cosine in cosines.tolist()]


def score_pairs(name: str, similarity_set: SimilaritySet, matcher: Matcher, count_unknown: bool) -> Score:
    """Return Spearman's correlation between people's ratings and the cosines.

    With `count_unknown`, a pair with an unknown word has a cosine of 0. Otherwise it is skipped.
    """
    cosines, composed = _cosines(similarity_set, matcher)
    return replace(score_cosines(name, similarity_set.pairs, cosines, count_unknown), composed=composed)


def score_cosines(
    name: str, pairs: Sequence[tuple[str, str, float]], all_cosines: intervals.Numbers, count_unknown: bool
) -> Score:
    """Score rated pairs by their cosines, which are NaN where the model does not cover a pair."""
    is_covered = ~np.isnan(all_cosines)
    is_counted = is_covered | count_unknown
    counted = list(compress(pairs, is_counted.tolist()))
    cosines = np.nan_to_num(all_cosines[is_counted])
    ratings = np.array([rating for _, _, rating in counted])

    rho = metrics.spearman(ratings, cosines)
    interval = None
    if rho is not None:
        interval = intervals.spearman_interval(rho, ratings, cosines, intervals.word_clusters(counted))
    return Score(
        name=name,
        metric="spearman",
        value=rho,
        interval=interval,
        covered=int(is_covered.sum()),
        total=len(pairs),
        pearson=metrics.pearson(ratings, cosines),
    )


def _answer(questions: Sequence[Question], matcher: Matcher, method: AnalogyMethod) -> _Answers:
    """Answer all the questions that are covered, in one search.

    A question's three words may be composed, but its answer must be among the candidates. A question with no
    direction, as when a word's vector is all zeros, is answered wrong.
    """
    words, places = intervals.number_values(list(chain.from_iterable(questions)))
    places = places.reshape(-1, 4)
    vectors, has_vector = matcher.table_of(words)
    is_known = _are_known(words, matcher)
    is_covered = has_vector[places[:, :3]].all(axis=1) & is_known[places[:, 3]]
    is_composed = is_covered & ~is_known[places].all(axis=1)
    is_right = np.zeros(len(questions), bool)
    if not is_covered.any():
        return _Answers(is_covered, is_right, is_composed)

    # The rows of all spellings of each word, padded with -1: (words, most spellings).
    spellings = np.array(list(zip_longest(*map(matcher.rows, words), fillvalue=-1)), np.intp).T
    asked = places[is_covered]
    own_rows = spellings[asked[:, :3]].reshape(len(asked), -1)
    own_counts = (own_rows >= 0).sum(axis=1)
    excluded = Excluded(np.append(0, own_counts.cumsum()), own_rows[own_rows >= 0])

    threads = usable_threads(None)
    if method == "3cosadd":
        a, b, c = normalized(vectors)[asked[:, :3].T]
        found = matcher.index.nearest(b - a + c, 1, excluded=excluded, threads=threads)
    else:
        score = partial(Index.analogy_scores, method=method)
        found = matcher.index.search(score, vectors[asked[:, :3]], 1, excluded=excluded, threads=threads)

    has_answer = np.diff(found.starts) > 0
    are_right = np.zeros(len(asked), bool)
    are_right[has_answer] = (spellings[asked[has_answer, 3]] == found.rows[:, None]).any(axis=1)
    is_right[is_covered] = are_right
    is_right[is_right] = is_answerable(vectors[places[is_right, :3]], method)
    return _Answers(is_covered, is_right, is_composed)


def mark_analogies(
    questions: Sequence[Question], matcher: Matcher, method: AnalogyMethod
) -> list[tuple[Question, bool]]:
    """Return the covered questions, each with whether it was answered right."""
    answers = _answer(questions, matcher, method)
    return list(compress(zip(questions, answers.is_right.tolist(), strict=True), answers.is_covered.tolist()))


def score_analogies(
    name: str, analogy_set: AnalogySet, matcher: Matcher, count_unknown: bool, method: AnalogyMethod
) -> Score:
    """Return the accuracy over all questions, with that of each section.

    With `count_unknown`, a question with an unknown word is wrong. Otherwise it is skipped.
    """
    questions = list(chain.from_iterable(analogy_set.sections.values()))
    sizes = list(map(len, analogy_set.sections.values()))
    answers = _answer(questions, matcher, method)
    is_counted = answers.is_covered | count_unknown
    section_numbers = np.arange(len(sizes)).repeat(sizes)
    clusters = np.zeros((len(questions), 2), np.intp)
    clusters[is_counted] = intervals.pair_clusters(compress(questions, is_counted.tolist()))

    def score_span(title: str, span: slice) -> Score:
        counted = np.flatnonzero(is_counted[span]) + span.start
        marks = answers.is_right[counted]
        value = None
        interval = None
        if len(counted):
            value = float(marks.mean())
            interval = intervals.accuracy_interval(marks, clusters[counted], section_numbers[counted])
        return Score(
            name=title,
            metric="accuracy",
            value=value,
            interval=interval,
            covered=int(answers.is_covered[span].sum()),
            total=span.stop - span.start,
            composed=int(answers.is_composed[span].sum()),
        )

    spans = [slice(start, stop) for start, stop in pairwise(accumulate(sizes, initial=0))]
    sections = tuple(map(score_span, analogy_set.sections, spans))
    return replace(score_span(name, slice(0, len(questions))), sections=sections)
