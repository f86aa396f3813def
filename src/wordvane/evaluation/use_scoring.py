"""Scoring vectors in context, each time beside the control: the word's single vector."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordvane._util import metrics
from wordvane.embeddings.in_context import InContext
from wordvane.embeddings.search import Floats, normalized
from wordvane.evaluation import intervals
from wordvane.evaluation.scoring import Matcher, Score
from wordvane.evaluation.use_sets import JudgedPairs, RatedPairs, UseSet, folded
from wordvane.progress import OnProgress
from wordvane.text.uses import Use
from wordvane.text.vocabulary import Key

Encode = Callable[[Sequence[Use]], Floats]

_DIGITS = 5  # of a cosine. Beyond them, rounding would rank pairs of equal vectors
_FOLDS, _MOST_CLUSTERS, _BLOCK = 5, 10, 1_024


class Static(InContext):
    """An ordinary model, which gives the same vector in every sentence."""

    def __init__(self, matcher: Matcher) -> None:
        self.matcher = matcher

    def vectors_of(self, uses: Sequence[Use], progress: OnProgress | None = None) -> Floats:
        return self.single_vectors([use.word for use in uses])

    def single_vectors(self, words: Sequence[Key]) -> Floats:
        found, none = self.matcher.vectors_of(map(str, words)), np.zeros_like(self.matcher.index.vectors[0])
        return np.array([found.get(str(word), none) for word in words])


def _cosines(pairs: Sequence[tuple[Use, Use, Any]], encode: Encode) -> NDArray[np.float64]:
    """NaN where a vector is missing."""
    vectors = normalized(encode([use for *uses, _ in pairs for use in uses])).astype(float)
    first, second = vectors[::2], vectors[1::2]
    return np.where(first.any(axis=1) & second.any(axis=1), np.einsum("pd,pd->p", first, second).round(_DIGITS), np.nan)


def _word_clusters(pairs: Sequence[tuple[Use, Use, Any]]) -> intervals.Clusters:
    """Pairs of uses that have a word in common are not independent."""
    return intervals.word_clusters((first.word, second.word) for first, second, _ in pairs)


def _rated(name: str, found: RatedPairs, encoders: Sequence[Encode], count_unknown: bool) -> Score:
    cosines = np.array([_cosines(found.pairs, encode) for encode in encoders])
    known, ratings = ~np.isnan(cosines).any(axis=0), np.array([rating for *_, rating in found.pairs])
    counted = known | count_unknown
    rho, control = (metrics.spearman(ratings[counted], np.nan_to_num(one[counted])) for one in cosines)
    interval = None
    if rho is not None:
        clusters = _word_clusters(found.pairs)[counted]
        interval = intervals.spearman_interval(rho, ratings[counted], np.nan_to_num(cosines[0, counted]), clusters)
    return Score(name, "spearman", rho, interval, int(known.sum()), len(known), control=control)


def best_threshold(cosines: NDArray[np.float64], same: NDArray[np.bool_]) -> float:
    """Above which to answer "same", for the most right answers. It lies half way between two cosines."""
    values, ranks = np.unique(cosines, return_inverse=True)
    gains = np.cumsum(np.append(0, np.bincount(ranks, np.where(same, -1, 1), len(values))))
    edges = np.concatenate([[-2], values, [2]])
    return float(edges[gains.argmax() : gains.argmax() + 2].mean())


def _judged(name: str, found: JudgedPairs, encoders: Sequence[Encode], count_unknown: bool) -> Score:
    pairs = found.dev + found.test
    cosines, same = np.array([_cosines(pairs, encode) for encode in encoders]), np.array([same for *_, same in pairs])
    known, is_test = ~np.isnan(cosines).any(axis=0), np.arange(len(pairs)) >= len(found.dev)
    dev, test = known & ~is_test, known & is_test
    marks, control_marks = (test & ((one > best_threshold(one[dev], same[dev])) == same) for one in cosines)
    score = _accuracy(name, int(marks.sum()), int(control_marks.sum()), int(test.sum()), len(found.test), count_unknown)
    asked = is_test if count_unknown else test
    if not asked.any():
        return score
    return replace(score, interval=intervals.accuracy_interval(marks[asked], _word_clusters(pairs)[asked]))


def _accuracy(name: str, right: int, control: int, covered: int, total: int, count_unknown: bool) -> Score:
    if not (asked := total if count_unknown else covered):
        return Score(name, "accuracy", None, None, covered, total)
    interval = metrics.proportion_interval(right, asked)
    return Score(name, "accuracy", right / asked, interval, covered, total, control=control / asked)


def tag_by_neighbour(vectors: Floats, senses: NDArray[np.intp]) -> NDArray[np.intp]:
    """Each use gets the sense of its nearest in the other four fifths. Equally near ones vote."""
    vectors, votes, sizes = normalized(vectors), np.eye(senses.max() + 1, dtype=np.float32)[senses], np.bincount(senses)
    folds, tags = np.empty_like(senses), np.empty_like(senses)
    folds[np.lexsort((np.random.default_rng(0).random(len(senses)), senses))] = np.arange(len(senses)) % _FOLDS
    for start in range(0, len(senses), _BLOCK):
        some = slice(start, start + _BLOCK)
        is_other = folds[some, None] != folds
        cosines = np.where(is_other, vectors[some] @ vectors.T, np.float32(-2))
        nearest = (cosines >= cosines.max(axis=1, keepdims=True) - 10.0**-_DIGITS / 5) @ votes
        # Votes are scaled up to all five fifths, or a sense would lose just where its own uses are held out.
        tags[some] = (nearest / (is_other @ votes).clip(1) * sizes).argmax(axis=1)
    return tags


def cluster(vectors: Floats) -> NDArray[np.intp]:
    """For a model that counts no senses: k-means, with the number of clusters that has the best silhouette."""
    from sklearn.cluster import KMeans
    from sklearn.metrics import silhouette_score

    vectors = normalized(vectors)
    distinct = len(np.unique(vectors.round(_DIGITS - 1), axis=0))
    sizes = range(2, min(_MOST_CLUSTERS, distinct, len(vectors) - 1) + 1)
    trials = [KMeans(size, n_init=2, random_state=0).fit_predict(vectors) for size in sizes]
    labels: NDArray[np.intp] = max(
        trials,
        key=lambda one: silhouette_score(vectors, one, sample_size=3_000, random_state=0),
        default=np.zeros(len(vectors), np.intp),
    )
    return labels


def _word_scores(
    word: str, tagged: list[tuple[Use, str]], model: InContext, encoders: Sequence[Encode]
) -> tuple[Score, Score]:
    from sklearn.metrics import adjusted_rand_score

    uses, names = zip(*tagged, strict=True)
    vectors, singles = (encode(uses) for encode in encoders)
    known = vectors.any(axis=1) & singles.any(axis=1)
    covered, senses = int(known.sum()), np.unique(np.array(names)[known], return_inverse=True)[1]
    if covered < 2 or not senses.any():  # one sense leaves nothing to tell apart
        return Score(word, "adjusted-rand", None, None, 0, len(uses)), _accuracy(word, 0, 0, 0, len(uses), False)
    chosen = model.senses_of(uses)
    labels = cluster(vectors[known]) if chosen is None else chosen[known]
    index, control = (float(adjusted_rand_score(senses, one)) for one in (labels, cluster(singles[known])))
    right, right_alone = (int(np.sum(tag_by_neighbour(one[known], senses) == senses)) for one in (vectors, singles))
    induced = Score(word, "adjusted-rand", index, None, covered, len(uses), control=control)
    return induced, _accuracy(word, right, right_alone, covered, len(uses), False)


def _mean(name: str, words: Sequence[Score], count_unknown: bool) -> Score:
    """Each word counts the same."""
    counted = [word for word in words if word.value is not None or count_unknown]
    value, control = (
        float(np.mean([getattr(word, part) or 0 for word in counted])) if counted else None
        for part in ("value", "control")
    )
    covered, total = sum(word.covered for word in words), sum(word.total for word in words)
    return Score(name, words[0].metric, value, None, covered, total, control=control, sections=tuple(words))


def score_uses(
    name: str, found: UseSet, model: InContext, control: InContext, count_unknown: bool, progress: OnProgress | None
) -> list[Score]:
    """The model and the control are scored on the items that both cover."""
    encoders: list[Encode] = [
        lambda uses: model.vectors_of(uses, progress),
        lambda uses: control.single_vectors([use.word for use in uses]),
    ]
    if isinstance(found, RatedPairs):
        return [_rated(name, found, encoders, count_unknown)]
    if isinstance(found, JudgedPairs):
        return [_judged(name, found, encoders, count_unknown)]
    by_word = defaultdict[str, list[tuple[Use, str]]](list)
    for use, sense in dict(reversed(found.uses)).items():  # a repeated use would be its own nearest neighbour
        by_word[folded(use.word)].append((use, sense))
    induced, tagged = zip(
        *(_word_scores(word, by_word[word][::-1], model, encoders) for word in sorted(by_word)), strict=True
    )
    return [_mean(name, induced, count_unknown), _mean(f"{name}-tagging", tagged, count_unknown)]
