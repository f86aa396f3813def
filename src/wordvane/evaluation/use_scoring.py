"""Scoring vectors in context, each time beside a control: the word's single vector, whatever its sentence.

- Rated pairs are scored by Spearman's correlation with the cosines.
- Judged pairs are scored by the accuracy of a threshold on the cosine, which is set on the dev pairs.
- Tagged uses are scored twice: by how well the model's own senses match the tags, as the adjusted Rand index (Hubert
  and Arabie 1985), and by the accuracy of tagging each use with the sense of its nearest neighbour.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane._util import metrics
from wordvane.embeddings.in_context import InContext
from wordvane.embeddings.search import Floats, normalized
from wordvane.evaluation import intervals
from wordvane.evaluation.matching import Matcher
from wordvane.evaluation.scores import Score
from wordvane.evaluation.use_sets import JudgedPairs, RatedPairs, TaggedUses, UseSet, normalize_name
from wordvane.progress import OnProgress
from wordvane.text.uses import Use
from wordvane.text.vocabulary import Key

_UsePairs = Sequence[tuple[Use, Use, Any]]  # each with its rating or its answer

_COSINE_DIGITS = 5  # beyond them, rounding would rank pairs of equal vectors
_TIE_TOLERANCE = 10.0**-_COSINE_DIGITS / 5  # neighbours whose cosines differ by less are equally near
_FOLDS = 5
_BATCH_SIZE = 1_024  # uses whose neighbours are found at a time
_MAX_CLUSTERS = 10
_SILHOUETTE_SAMPLE = 3_000  # uses from which a silhouette is estimated


class StaticModel(InContext):
    """An ordinary model, which gives a word the same vector in every sentence."""

    def __init__(self, matcher: Matcher) -> None:
        self.matcher = matcher

    def vectors_of(self, uses: Sequence[Use], progress: OnProgress | None = None) -> Floats:
        """Return the vector of each use's word, or zeros where it has none."""
        return self.single_vectors([use.word for use in uses])

    def single_vectors(self, words: Sequence[Key]) -> Floats:
        """Return each word's vector, or zeros where it has none."""
        vectors = self.matcher.vectors_of(map(str, words))
        zeros = np.zeros_like(self.matcher.index.vectors[0])
        return np.array([vectors.get(str(word), zeros) for word in words])


class _Encoders(NamedTuple):
    """The two functions from uses to their vectors that are scored side by side."""

    model: Callable[[Sequence[Use]], Floats]
    control: Callable[[Sequence[Use]], Floats]


def score_uses(
    name: str, use_set: UseSet, model: InContext, control: InContext, count_unknown: bool, progress: OnProgress | None
) -> list[Score]:
    """Score the model and the control's single vectors on the items that both cover.

    With `count_unknown`, the other items count as wrong, or as a cosine of 0. Tagged uses give two scores.
    """
    encoders = _Encoders(
        model=lambda uses: model.vectors_of(uses, progress),
        control=lambda uses: control.single_vectors([use.word for use in uses]),
    )
    if isinstance(use_set, RatedPairs):
        return [_score_rated_pairs(name, use_set, encoders, count_unknown)]
    if isinstance(use_set, JudgedPairs):
        return [_score_judged_pairs(name, use_set, encoders, count_unknown)]
    return _score_tagged_uses(name, use_set, model, encoders, count_unknown)


def _accuracy_score(name: str, *, right: int, control_right: int, asked: int, covered: int, total: int) -> Score:
    """Return the accuracy of the model and of the control on `asked` independent items."""
    if not asked:
        return Score(name=name, metric="accuracy", value=None, interval=None, covered=covered, total=total)
    return Score(
        name=name,
        metric="accuracy",
        value=right / asked,
        interval=metrics.proportion_interval(right, asked),
        covered=covered,
        total=total,
        control=control_right / asked,
    )


# Pairs of uses.


def _pair_cosines(pairs: _UsePairs, encode: Callable[[Sequence[Use]], Floats]) -> NDArray[np.float64]:
    """Return the cosine of each pair's two uses, or NaN where a vector is missing."""
    uses = [use for pair in pairs for use in pair[:2]]
    vectors = normalized(encode(uses)).astype(float)
    first = vectors[::2]
    second = vectors[1::2]
    cosines = np.einsum("pd,pd->p", first, second).round(_COSINE_DIGITS)
    return np.where(first.any(axis=1) & second.any(axis=1), cosines, np.nan)


def _word_clusters(pairs: _UsePairs) -> intervals.Clusters:
    """Return each pair's two words as its clusters, since pairs that have a word in common are not independent."""
    return intervals.word_clusters((first.word, second.word) for first, second, _ in pairs)


def _score_rated_pairs(name: str, use_set: RatedPairs, encoders: _Encoders, count_unknown: bool) -> Score:
    """Return Spearman's correlation between people's ratings and the cosines."""
    pairs = use_set.pairs
    all_cosines = _pair_cosines(pairs, encoders.model)
    all_control_cosines = _pair_cosines(pairs, encoders.control)
    is_covered = ~np.isnan(all_cosines) & ~np.isnan(all_control_cosines)
    is_counted = is_covered | count_unknown

    ratings = np.array([rating for _, _, rating in pairs])[is_counted]
    cosines = np.nan_to_num(all_cosines[is_counted])
    control_cosines = np.nan_to_num(all_control_cosines[is_counted])
    rho = metrics.spearman(ratings, cosines)
    interval = None
    if rho is not None:
        interval = intervals.spearman_interval(rho, ratings, cosines, _word_clusters(pairs)[is_counted])
    return Score(
        name=name,
        metric="spearman",
        value=rho,
        interval=interval,
        covered=int(is_covered.sum()),
        total=len(pairs),
        control=metrics.spearman(ratings, control_cosines),
    )


def best_threshold(cosines: NDArray[np.float64], is_same: NDArray[np.bool_]) -> float:
    """Return the cosine above which to answer "same", for the most right answers. It lies half way between two."""
    values, ranks = np.unique(cosines, return_inverse=True)
    # Raising the threshold past a pair gains a right answer if its meanings differ, and loses one if they do not.
    gains_by_value = np.bincount(ranks, np.where(is_same, -1, 1), len(values))
    gains = np.cumsum(np.append(0, gains_by_value))
    best = gains.argmax()
    edges = np.concatenate([[-2], values, [2]])  # with one beyond any cosine at each end
    return float(edges[best : best + 2].mean())


def _score_judged_pairs(name: str, use_set: JudgedPairs, encoders: _Encoders, count_unknown: bool) -> Score:
    """Return the accuracy on the test pairs, of the threshold that is best on the dev pairs."""
    pairs = use_set.dev + use_set.test
    model_cosines = _pair_cosines(pairs, encoders.model)
    control_cosines = _pair_cosines(pairs, encoders.control)
    is_same = np.array([answer for _, _, answer in pairs])
    is_covered = ~np.isnan(model_cosines) & ~np.isnan(control_cosines)
    is_test = np.arange(len(pairs)) >= len(use_set.dev)
    is_covered_dev = is_covered & ~is_test
    is_covered_test = is_covered & is_test

    def mark_test_pairs(cosines: NDArray[np.float64]) -> NDArray[np.bool_]:
        threshold = best_threshold(cosines[is_covered_dev], is_same[is_covered_dev])
        says_same = cosines > threshold
        return np.asarray(is_covered_test & (says_same == is_same))

    marks = mark_test_pairs(model_cosines)
    is_asked = is_test if count_unknown else is_covered_test
    score = _accuracy_score(
        name,
        right=int(marks.sum()),
        control_right=int(mark_test_pairs(control_cosines).sum()),
        asked=int(is_asked.sum()),
        covered=int(is_covered_test.sum()),
        total=len(use_set.test),
    )
    if not is_asked.any():
        return score
    # These items are not independent, so the interval must allow for their clusters.
    return replace(score, interval=intervals.accuracy_interval(marks[is_asked], _word_clusters(pairs)[is_asked]))


# Uses that are tagged with senses.


def tag_by_neighbour(vectors: Floats, senses: NDArray[np.intp]) -> NDArray[np.intp]:
    """Give each use the sense of its nearest neighbour, in five-fold cross-validation. Equally near uses vote."""
    vectors = normalized(vectors)
    one_hot_senses = np.eye(senses.max() + 1, dtype=np.float32)[senses]  # (uses, senses)
    sense_counts = np.bincount(senses)

    # The folds are stratified: each sense's uses are shuffled, and then go to the folds in turn.
    order = np.lexsort((np.random.default_rng(0).random(len(senses)), senses))
    folds = np.empty_like(senses)
    folds[order] = np.arange(len(senses)) % _FOLDS

    tags = np.empty_like(senses)
    for start in range(0, len(senses), _BATCH_SIZE):
        batch = slice(start, start + _BATCH_SIZE)
        is_in_other_fold = folds[batch, None] != folds  # (batch, uses)
        cosines = np.where(is_in_other_fold, vectors[batch] @ vectors.T, np.float32(-2))
        is_nearest = cosines >= cosines.max(axis=1, keepdims=True) - _TIE_TOLERANCE
        votes = is_nearest @ one_hot_senses  # (batch, senses)
        # Votes are scaled up to all five folds, or a sense would lose just where its own uses are held out.
        possible_votes = (is_in_other_fold @ one_hot_senses).clip(1)
        tags[batch] = (votes / possible_votes * sense_counts).argmax(axis=1)
    return tags


def cluster_uses(vectors: Floats) -> NDArray[np.intp]:
    """Induce senses by k-means, with the number of clusters that has the best silhouette (Rousseeuw 1987)."""
    from sklearn.cluster import KMeans
    from sklearn.metrics import silhouette_score

    vectors = normalized(vectors)
    distinct_vectors = len(np.unique(vectors.round(_COSINE_DIGITS - 1), axis=0))
    max_clusters = min(_MAX_CLUSTERS, distinct_vectors, len(vectors) - 1)
    clusterings = [KMeans(k, n_init=2, random_state=0).fit_predict(vectors) for k in range(2, max_clusters + 1)]
    best: NDArray[np.intp] = max(
        clusterings,
        key=lambda labels: silhouette_score(vectors, labels, sample_size=_SILHOUETTE_SAMPLE, random_state=0),
        default=np.zeros(len(vectors), np.intp),
    )
    return best


def _score_word(
    word: str, tagged_uses: list[tuple[Use, str]], model: InContext, encoders: _Encoders
) -> tuple[Score, Score]:
    """Return one word's two scores: for inducing its senses, and for tagging its uses with them."""
    from sklearn.metrics import adjusted_rand_score

    uses, sense_names = zip(*tagged_uses, strict=True)
    all_vectors = encoders.model(uses)
    all_control_vectors = encoders.control(uses)
    is_covered = all_vectors.any(axis=1) & all_control_vectors.any(axis=1)
    vectors = all_vectors[is_covered]
    control_vectors = all_control_vectors[is_covered]
    senses = np.unique(np.array(sense_names)[is_covered], return_inverse=True)[1]
    if len(senses) < 2 or not senses.any():  # one sense leaves nothing to tell apart
        unscored = Score(name=word, metric="adjusted-rand", value=None, interval=None, covered=0, total=len(uses))
        return unscored, replace(unscored, metric="accuracy")

    own_senses = model.senses_of(uses)  # None from a model that counts no senses
    induced_senses = cluster_uses(vectors) if own_senses is None else own_senses[is_covered]
    induction = Score(
        name=word,
        metric="adjusted-rand",
        value=float(adjusted_rand_score(senses, induced_senses)),
        interval=None,
        covered=len(senses),
        total=len(uses),
        control=float(adjusted_rand_score(senses, cluster_uses(control_vectors))),
    )
    tagging = _accuracy_score(
        word,
        right=int(np.sum(tag_by_neighbour(vectors, senses) == senses)),
        control_right=int(np.sum(tag_by_neighbour(control_vectors, senses) == senses)),
        asked=len(senses),
        covered=len(senses),
        total=len(uses),
    )
    return induction, tagging


def _mean_over_words(name: str, word_scores: Sequence[Score], count_unknown: bool) -> Score:
    """Return the mean of the words' scores, in which each word counts the same. They become its sections."""
    counted = [score for score in word_scores if score.value is not None or count_unknown]
    value = None
    control = None
    if counted:
        value = float(np.mean([score.value or 0 for score in counted]))
        control = float(np.mean([score.control or 0 for score in counted]))
    return Score(
        name=name,
        metric=word_scores[0].metric,
        value=value,
        interval=None,
        covered=sum(score.covered for score in word_scores),
        total=sum(score.total for score in word_scores),
        control=control,
        sections=tuple(word_scores),
    )


def _score_tagged_uses(
    name: str, use_set: TaggedUses, model: InContext, encoders: _Encoders, count_unknown: bool
) -> list[Score]:
    """Return the mean scores over the words: for inducing their senses, and for tagging their uses."""
    # A repeated use would be its own nearest neighbour. It counts once, with the sense that it has first.
    sense_of_use = dict(reversed(use_set.uses))
    uses_by_word = defaultdict[str, list[tuple[Use, str]]](list)
    for use, sense in reversed(sense_of_use.items()):
        uses_by_word[normalize_name(use.word)].append((use, sense))

    induction_scores = []
    tagging_scores = []
    for word in sorted(uses_by_word):
        induction, tagging = _score_word(word, uses_by_word[word], model, encoders)
        induction_scores.append(induction)
        tagging_scores.append(tagging)
    return [
        _mean_over_words(name, induction_scores, count_unknown),
        _mean_over_words(f"{name}-tagging", tagging_scores, count_unknown),
    ]
