"""The rule that `recommend` serves and `hit_rate` scores.

A history's query is the weighted mean of its items' vectors, in which each item counts `decay` times as much as the one
after it. Every item then gets a score against the query:

    cosine      cos(query, vector), from the vectors that `most_similar` uses, each at length 1
    prediction  query · output + log P_noise(item), from input vectors. That is log P(item | history) up to a constant,
                since negative sampling makes the product approach log P(item | context) - log P_noise(item)
                (Levy and Goldberg 2014)
    auto        as prediction, with less weight on popularity. If training was too short for the model to predict more
                than popularity, cos(query, vector) + 0.04 log count. If it predicts nothing, as cosine
"""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any, Literal, NamedTuple, Self, get_args
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from wordvane._util.frozen import read_only
from wordvane._util.validation import require_choice, require_real, require_whole
from wordvane.embeddings.candidates import Candidates, RecentCandidates
from wordvane.embeddings.embeddings import Embeddings, require_model
from wordvane.embeddings.finding import UNKNOWN
from wordvane.embeddings.sampling import keep_probabilities, noise_probabilities
from wordvane.embeddings.search import Floats, Index, Metric, best_of
from wordvane.embeddings.selection import LOWEST_SCORE, Excluded, Neighbours
from wordvane.errors import InputError, SettingsError
from wordvane.recommending.histories import Histories, find_rows
from wordvane.text.vocabulary import Key

Ranking = Literal["auto", "cosine", "prediction"]
_RANKINGS = get_args(Ranking)

DEFAULT_DECAY = 0.45

# A few epochs leave some of an item's popularity in its output vector, so all of log P_noise would count that twice.
# The "auto" ranking takes this much off the noise's exponent.
_POPULARITY_DISCOUNT = 0.25

# Negative sampling first moves all input vectors the same way, which predicts how common each item is, and only then
# apart. While their mean has more than this share of their squared length, predictions are mostly bestsellers, and
# cosines find more. These are about where the two drew level on purchase histories, without their last items.
_MAX_SHARE_OF_MEAN = {"cbow": 0.3, "skipgram": 0.45}
_POPULARITY_BESIDE_COSINE = 0.04  # the weight of an item's log count

_MIN_WEIGHT = 1e-6  # of an item in a query, where the latest has 1. Less is lost in float32's rounding
_ROUNDING_ERROR = 1e-6  # a mean of unit vectors that is shorter than this has no direction
_MAX_GATHERED = 1 << 18  # numbers of the histories' vectors that are held at a time, so that they stay in the cache


class _Scoring(NamedTuple):
    """What a ranking needs of a model. The tables are the model's own, and not copies.

    Attributes:
        metric: How a query meets a candidate.
        query_table: The vectors of which queries are made.
        candidates: All items, with the vectors that are scored and what is added to their scores.
        recent: The candidates of the latest lists that were given as `among`.
    """

    metric: Metric
    query_table: Floats
    candidates: Candidates
    recent: RecentCandidates

    @classmethod
    def of(cls, model: Embeddings, metric: Metric, query_table: Floats, index: Index, offsets: Floats | None) -> Self:
        """Make the scoring of all of a model's items."""
        return cls(metric, query_table, Candidates(index, model.data.vocabulary.words, offsets), RecentCandidates())


_scorings: WeakKeyDictionary[Embeddings, dict[Ranking, _Scoring]] = WeakKeyDictionary()


def predicts(model: Embeddings) -> bool:
    """Return whether the model has an output vector for each item, and the counts that it was trained with."""
    tables = model.data.tables
    has_outputs = tables.outputs is not None and tables.tree is None
    return has_outputs and model.counts is not None and model.training is not None and not model.training.matrix


def _is_undertrained(model: Embeddings) -> bool:
    """Return whether negative sampling stopped so early that the model's cosines are better than its predictions."""
    assert model.training
    assert model.counts is not None
    settings = model.training.settings
    if settings["noise_exponent"] is None or settings["direction"] != "both":  # an order shows in predictions only
        return False
    vectors = model.input_vectors
    frequencies = (model.counts / model.counts.sum()).astype(np.float32)
    mean = frequencies @ vectors
    mean_squared_length = frequencies @ np.einsum("id,id->i", vectors, vectors)
    return bool(mean @ mean > _MAX_SHARE_OF_MEAN[str(model.training.architecture)] * mean_squared_length)


def _by_cosine(model: Embeddings, offsets: Floats | None = None) -> _Scoring:
    return _Scoring.of(model, "cosine", model.vectors, model._index, offsets)


def _make_scoring(model: Embeddings, ranking: Ranking) -> _Scoring:
    if ranking == "prediction" and not predicts(model):
        raise SettingsError(
            "This model predicts nothing: it was fitted to counts, trained with the hierarchical loss, shrunk, loaded "
            "with `limit`, or made by another tool. Leave out `ranking`, and it recommends by the cosine."
        )
    if ranking == "cosine" or not predicts(model):
        return _by_cosine(model)

    assert model.training
    assert model.counts is not None
    if ranking == "auto" and _is_undertrained(model):
        return _by_cosine(model, (_POPULARITY_BESIDE_COSINE * np.log(model.counts)).astype(np.float32))
    settings = model.training.settings
    query_table = model.input_vectors
    candidates = model.output_vectors
    noise_exponent = settings["noise_exponent"]
    if noise_exponent is None:  # the full softmax draws no noise
        return _Scoring.of(model, "dot", query_table, Index(candidates), None)
    if ranking == "auto":
        noise_exponent -= _POPULARITY_DISCOUNT
        if settings["direction"] == "backward":  # items learnt to predict earlier ones, so the tables change places
            query_table, candidates = candidates, query_table
    offsets = np.log(noise_probabilities(model.counts, noise_exponent)).astype(np.float32)
    if ranking == "auto":  # training saw only this share of each item's occurrences, and so underrates it by as much
        offsets -= np.log(keep_probabilities(model.counts, settings["sample"], settings["sample_rule"]))
    offsets[~candidates.any(axis=1)] = -np.inf  # an untrained vector would get 0, which is a high score
    return _Scoring.of(model, "dot", query_table, Index(candidates), offsets)


def _scoring_of(model: Embeddings, ranking: Ranking) -> _Scoring:
    """Return a model's scoring, which is made once and kept for as long as the model is."""
    by_ranking = _scorings.setdefault(model, {})
    if ranking not in by_ranking:
        by_ranking[ranking] = _make_scoring(model, ranking)
    return by_ranking[ranking]


def _candidates_among(model: Embeddings, scoring: _Scoring, among: Iterable[Any]) -> Candidates:
    """Return the known ones of the items. Raise if there are items, and none is known."""

    def choose(items: list[Any]) -> Candidates:
        rows = find_rows(model, items)
        if items and (rows == UNKNOWN).all():
            raise InputError(f"The model knows none of the items in `among`, such as {items[0]!r:.60}. Check the ids.")
        return scoring.candidates.only(rows[rows != UNKNOWN])

    if hasattr(among, "to_pylist"):  # an array of Arrow's
        among = among.to_pylist()
    elif isinstance(among, np.ndarray) and among.ndim == 1:  # whose floats are ids, and no vector
        among = among.tolist()
    return scoring.recent.find(among, choose)


@lru_cache(maxsize=256)
def _weights(items: int, decay: float) -> Floats:
    """Return the weights of those of so many items that count, oldest first. They add up to 1."""
    weights = decay ** np.arange(items)[::-1]
    weights = weights[weights >= _MIN_WEIGHT]
    return read_only((weights / weights.sum()).astype(np.float32))


class Recommender:
    """A model with the choices of how it is to recommend. The arguments are those of `recommend`."""

    def __init__(
        self,
        model: Embeddings,
        *,
        among: Iterable[Any] | None = None,
        history: int | None = None,
        decay: float | None = None,
        ranking: Ranking = "auto",
        repeats: bool = False,
    ) -> None:
        require_model(model)
        require_choice("ranking", ranking, _RANKINGS)
        require_choice("repeats", repeats, (True, False))
        self._max_items = None if history is None else require_whole("history", history, 1)
        default_decay = DEFAULT_DECAY if history is None else 1.0
        self._decay = default_decay if decay is None else require_real("decay", decay, 0, 1)
        self._repeats = repeats
        self._scoring = _scoring_of(model, ranking)
        self._candidates = self._scoring.candidates if among is None else _candidates_among(model, self._scoring, among)

    def best_items(self, histories: Histories, k: int, threads: int | None) -> Neighbours:
        """Return the `k` best rows for each history of known rows. One whose query has no direction gets none."""
        queries = self._queries(histories)
        has_query = queries.any(axis=1)
        if has_query.all():
            return self._search(queries, histories, k, threads)
        rows = histories.rows[np.repeat(has_query, histories.lengths)]
        starts = np.concatenate([[0], histories.lengths[has_query].cumsum()])
        found = self._search(queries[has_query], Histories(starts, rows), k, threads)
        queries_before = np.concatenate([[0], has_query.cumsum()])
        return found._replace(starts=found.starts[queries_before])

    def best_for_one(self, rows: list[int], k: int) -> list[tuple[Key, float]]:
        """Return the items that `best_items` gives one history, with their scores. This is the quicker way to ask."""
        candidates = self._candidates
        weights = _weights(min(len(rows), self._max_items or len(rows)), self._decay)
        query = self._weighted_means(np.array(rows[len(rows) - len(weights) :], np.intp), weights)
        if not np.count_nonzero(query) or not len(candidates.words):
            return []
        scores = candidates.index.scores(query, self._scoring.metric)
        excluded = [] if self._repeats else candidates.positions_of(rows)
        positions, best_scores = best_of(scores, k, excluded, candidates.offsets, LOWEST_SCORE)
        items = [candidates.words[position] for position in positions.tolist()]
        return list(zip(items, best_scores.tolist(), strict=True))

    def _queries(self, histories: Histories) -> Floats:
        """Return each history's query: (histories, dim). It is all zeros if the history has no direction."""
        dim = self._scoring.query_table.shape[1]
        lengths = histories.lengths
        longest = max(lengths.tolist(), default=0)
        most_weights = _weights(min(longest, self._max_items or longest), self._decay)

        # Histories of which equally many items count have the same weights, so they are averaged together.
        counted = np.minimum(lengths, len(most_weights))
        queries = np.zeros((len(lengths), dim), np.float32)
        for length in np.unique(counted[counted > 0]).tolist():
            group = np.flatnonzero(counted == length)
            step = max(1, _MAX_GATHERED // (length * dim))
            for start in range(0, len(group), step):
                members = group[start : start + step]
                places = histories.starts[members + 1, None] + np.arange(-length, 0)
                queries[members] = self._weighted_means(histories.rows[places], _weights(length, self._decay))
        return queries

    def _weighted_means(self, rows: NDArray[np.intp], weights: Floats) -> Floats:
        """Return the weighted means of the rows' vectors: (..., items) and (items,) -> (..., dim)."""
        scoring = self._scoring
        vectors = scoring.query_table.take(rows, axis=0)
        if scoring.metric == "dot":
            return np.asarray(weights @ vectors)
        scaled_weights = weights * scoring.candidates.index.scales[rows]  # so that each vector counts as if of length 1
        means: Floats = (scaled_weights[..., None, :] @ vectors)[..., 0, :]
        means[np.einsum("...d,...d->...", means, means) <= _ROUNDING_ERROR**2] = 0
        return means

    def _search(self, queries: Floats, histories: Histories, k: int, threads: int | None) -> Neighbours:
        """Return the `k` best rows for each query, without those of its history unless repeats are wanted."""
        candidates = self._candidates
        if not len(queries) or not len(candidates.words):
            return Neighbours(np.zeros(len(queries) + 1, np.intp), np.empty(0, np.intp), np.empty(0, np.float32))

        copied_rows = None if candidates.rows is None else np.array(candidates.rows, np.intp)
        if copied_rows is not None:
            positions = np.minimum(np.searchsorted(copied_rows, histories.rows), len(copied_rows) - 1)
            histories = histories._replace(rows=positions).only(copied_rows[positions] == histories.rows)
        excluded = None if self._repeats else Excluded(*histories)
        found = candidates.index.nearest(
            queries, k, metric=self._scoring.metric, excluded=excluded, offsets=candidates.offsets, threads=threads
        )
        return found if copied_rows is None else found._replace(rows=copied_rows[found.rows])
