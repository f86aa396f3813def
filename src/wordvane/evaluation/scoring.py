"""Spearman's correlation on similarity sets, and accuracy on analogies.

A similarity set has pairs of words that people rated. Its score is the rank correlation between the ratings and the
pairs' cosines.

An analogy asks "a is to b as c is to what?". The answer is the word x, other than a, b and c, that maximizes

    3CosAdd (Mikolov, Yih and Zweig 2013):   cos(x, b - a + c),  with a, b and c at length 1
    3CosMul (Levy and Goldberg 2014):        s(x, b) · s(x, c) / (s(x, a) + ε),  where s = (1 + cos) / 2
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import compress

import numpy as np

from wordvane._util import metrics
from wordvane.embeddings.directions import is_answerable
from wordvane.embeddings.search import AnalogyMethod, Index, normalized
from wordvane.evaluation import intervals
from wordvane.evaluation.matching import Matcher
from wordvane.evaluation.scores import Score
from wordvane.evaluation.word_sets import AnalogySet, Question, SimilaritySet


def pair_cosines(similarity_set: SimilaritySet, matcher: Matcher) -> list[float | None]:
    """Return each pair's cosine, or None for a pair with an unknown word."""
    vectors = matcher.vectors_of(word for pair in similarity_set.pairs for word in pair[:2])
    cosines: list[float | None] = []
    for first, second, _ in similarity_set.pairs:
        if first in vectors and second in vectors:
            cosines.append(float(normalized(vectors[first]) @ normalized(vectors[second])))
        else:
            cosines.append(None)
    return cosines


def score_pairs(name: str, similarity_set: SimilaritySet, matcher: Matcher, count_unknown: bool) -> Score:
    """Return Spearman's correlation between people's ratings and the cosines.

    With `count_unknown`, a pair with an unknown word has a cosine of 0. Otherwise it is skipped.
    """
    cosines = np.array(pair_cosines(similarity_set, matcher), float)  # None becomes NaN
    covered = compress(similarity_set.pairs, ~np.isnan(cosines))
    composed = sum(not matcher.rows(first) or not matcher.rows(second) for first, second, _ in covered)
    return replace(score_cosines(name, similarity_set.pairs, cosines, count_unknown), composed=composed)


def score_cosines(
    name: str, pairs: Sequence[tuple[str, str, float]], all_cosines: intervals.Numbers, count_unknown: bool
) -> Score:
    """Score rated pairs by their cosines, which are NaN where the model does not cover a pair."""
    is_covered = ~np.isnan(all_cosines)
    is_counted = is_covered | count_unknown
    counted = list(compress(pairs, is_counted))
    cosines = np.nan_to_num(all_cosines[is_counted])
    ratings = [rating for _, _, rating in counted]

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


def mark_analogies(
    questions: Sequence[Question], matcher: Matcher, method: AnalogyMethod
) -> list[tuple[Question, bool]]:
    """Return the covered questions, each with whether it was answered right.

    A question's three words may be composed, but its answer must be among the candidates. A question with no
    direction, as when a word's vector is all zeros, is answered wrong.
    """
    vectors = matcher.vectors_of(word for question in questions for word in question[:3])
    covered = [
        question
        for question in questions
        if matcher.rows(question[3]) and all(word in vectors for word in question[:3])
    ]
    if not covered:
        return []

    queries = np.array([[vectors[word] for word in question[:3]] for question in covered], np.float32)
    own_rows = [[row for word in question[:3] for row in matcher.rows(word)] for question in covered]
    answers = matcher.index.top_k(partial(Index.analogy_scores, method=method), queries, own_rows, 1)
    have_direction = is_answerable(queries, method).tolist()

    marked = []
    for question, has_direction, (best_rows, _) in zip(covered, have_direction, answers, strict=True):
        is_right = has_direction and len(best_rows) > 0 and int(best_rows[0]) in matcher.rows(question[3])
        marked.append((question, is_right))
    return marked


def score_analogies(
    name: str, analogy_set: AnalogySet, matcher: Matcher, count_unknown: bool, method: AnalogyMethod
) -> Score:
    """Return the accuracy over all questions, with that of each section.

    With `count_unknown`, a question with an unknown word is wrong. Otherwise it is skipped.
    """
    sections = []
    all_counted: list[Question] = []
    all_marks: list[bool] = []
    section_numbers: list[int] = []
    for number, (section_name, questions) in enumerate(analogy_set.sections.items()):
        marked = mark_analogies(questions, matcher, method)
        covered = [question for question, _ in marked]
        counted = questions if count_unknown else covered
        is_right = dict(marked)
        marks = [is_right.get(question, False) for question in counted]
        value, interval = _accuracy(counted, marks, None)
        section = Score(
            name=section_name,
            metric="accuracy",
            value=value,
            interval=interval,
            covered=len(covered),
            total=len(questions),
            composed=sum(not all(map(matcher.rows, question)) for question in covered),
        )
        sections.append(section)
        all_counted += counted
        all_marks += marks
        section_numbers += [number] * len(counted)

    value, interval = _accuracy(all_counted, all_marks, section_numbers)
    return Score(
        name=name,
        metric="accuracy",
        value=value,
        interval=interval,
        covered=sum(section.covered for section in sections),
        total=sum(section.total for section in sections),
        composed=sum(section.composed for section in sections),
        sections=tuple(sections),
    )


def _accuracy(
    questions: Sequence[Question], marks: Sequence[bool], section_numbers: Sequence[int] | None
) -> tuple[float | None, tuple[float, float] | None]:
    """Return the share of the questions that are marked right, and its interval; both None without questions."""
    if not questions:
        return None, None
    interval = intervals.accuracy_interval(marks, intervals.pair_clusters(questions), section_numbers)
    return sum(marks) / len(marks), interval
