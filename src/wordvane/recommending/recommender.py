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
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import Any, Literal, NamedTuple, get_args
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from wordvane._util.frozen import read_only
from wordvane._util.validation import require_choice, require_real, require_whole
from wordvane.embeddings.embeddings import Embeddings, require_model
from wordvane.embeddings.finding import UNKNOWN
from wordvane.embeddings.lookup import as_query_list
from wordvane.embeddings.sampling import keep_probabilities, noise_probabilities
from wordvane.embeddings.search import Floats, Index, Metric, RowNumbers, best_of
from wordvane.embeddings.selection import LOWEST_SCORE, Excluded, Neighbours
from wordvane.errors import InputError, SettingsError
from wordvane.recommending.histories import Histories, as_id, find_rows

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

# Copying a candidate's vector costs about as much as scoring it against so many queries.
_QUERIES_THAT_COST_A_COPY = 3
_MAX_COPIED = 1 << 22  # numbers


class _Scoring(NamedTuple):
    """What a ranking needs of a model. The tables are the model's own, and not copies.

    Attributes:
        metric: How a query meets a candidate.
        query_table: The vectors of which queries are made.
        candidates: The vectors that are scored.
        offsets: What is added to each candidate's score, if anything.
    """

    metric: Metric
    query_table: Floats
    candidates: Index
    offsets: Floats | None = None


_scorings: WeakKeyDictionary[Embeddings, dict[Ranking, _Scoring]] = WeakKeyDictionary()


class _Among(NamedTuple):
    """The items that `among` listed, and their rows.

    Attributes:
        items: As they were given.
        rows: Those of the known items, without repeats and in ascending order.
        zeros_and_ones: The places of the items 0 and 1, which False and True equal although they are no ids.
    """

    items: list[Any]
    rows: RowNumbers
    zeros_and_ones: list[int]

    def lists(self, items: list[Any]) -> bool:
        """Return whether these are the same items, in the same order."""
        with suppress(ValueError, TypeError):  # they hold an array, or something else that `find_rows` explains
            return items == self.items and not any(type(items[i]) in (bool, np.bool_) for i in self.zeros_and_ones)
        return False


# A server passes the same `among` with every call, and looking it up takes longer than the search.
_latest_among: WeakKeyDictionary[Embeddings, _Among] = WeakKeyDictionary()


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
    scales = model.data.tables.stored_scales(model.counts)
    return _Scoring("cosine", model.vectors, Index(model.vectors, scales), offsets)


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
        return _Scoring("dot", query_table, Index(candidates))
    if ranking == "auto":
        noise_exponent -= _POPULARITY_DISCOUNT
        if settings["direction"] == "backward":  # items learnt to predict earlier ones, so the tables change places
            query_table, candidates = candidates, query_table
    offsets = np.log(noise_probabilities(model.counts, noise_exponent)).astype(np.float32)
    if ranking == "auto":  # training saw only this share of each item's occurrences, and so underrates it by as much
        offsets -= np.log(keep_probabilities(model.counts, settings["sample"], settings["sample_rule"]))
    offsets[~candidates.any(axis=1)] = -np.inf  # an untrained vector would get 0, which is a high score
    return _Scoring("dot", query_table, Index(candidates), offsets)


def _scoring_of(model: Embeddings, ranking: Ranking) -> _Scoring:
    """Return a model's scoring, which is made once and kept for as long as the model is."""
    by_ranking = _scorings.setdefault(model, {})
    if ranking not in by_ranking:
        by_ranking[ranking] = _make_scoring(model, ranking)
    return by_ranking[ranking]


def _rows_among(model: Embeddings, among: Iterable[Any]) -> NDArray[np.intp]:
    """Return the distinct rows of the known items, in ascending order. Raise if there are items, and none is known."""
    if hasattr(among, "to_pylist"):  # an array of Arrow's
        among = among.to_pylist()
    items = among.tolist() if isinstance(among, np.ndarray) and among.ndim == 1 else as_query_list(among)
    latest = _latest_among.get(model)
    if latest and latest.lists(items):
        return latest.rows

    rows = find_rows(model, items)
    is_chosen = np.zeros(len(model), bool)
    is_chosen[rows[rows != UNKNOWN]] = True
    if items and not is_chosen.any():
        raise InputError(f"The model knows none of the items in `among`, such as {items[0]!r:.60}. Check their ids.")
    rows = np.flatnonzero(is_chosen)
    zeros_and_ones = [place for place, item in enumerate(items) if as_id(item) in (0, 1)]
    _latest_among[model] = _Among(items, rows, zeros_and_ones)
    return rows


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
        self._among = None if among is None else _rows_among(model, among)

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

    def best_for_one(self, rows: list[int], k: int) -> tuple[RowNumbers, Floats]:
        """Return the rows and the scores that `best_items` gives one history. This is the quicker way to ask."""
        scoring = self._scoring
        weights = _weights(min(len(rows), self._max_items or len(rows)), self._decay)
        history = np.array(rows, np.intp)
        query = self._weighted_means(history[len(rows) - len(weights) :], weights)
        if not np.count_nonzero(query):
            return np.empty(0, np.intp), np.empty(0, np.float32)
        if self._among is not None:
            found = self._search(query[None], Histories(np.array([0, len(rows)]), history), k, threads=1)
            return found.rows, found.scores
        scores = scoring.candidates.scores(query, scoring.metric)
        return best_of(scores, k, [] if self._repeats else history, scoring.offsets, LOWEST_SCORE)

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
        scaled_weights = weights * scoring.candidates.scales[rows]  # so that each vector counts as if of length 1
        means: Floats = (scaled_weights[..., None, :] @ vectors)[..., 0, :]
        means[np.einsum("...d,...d->...", means, means) <= _ROUNDING_ERROR**2] = 0
        return means

    def _search(self, queries: Floats, histories: Histories, k: int, threads: int | None) -> Neighbours:
        """Return the `k` best rows for each query, without those of its history unless repeats are wanted."""
        scoring = self._scoring
        among = self._among
        if not len(queries) or (among is not None and not len(among)):
            return Neighbours(np.zeros(len(queries) + 1, np.intp), np.empty(0, np.intp), np.empty(0, np.float32))

        candidates = scoring.candidates
        offsets = scoring.offsets
        is_copied = among is not None and self._repays_copying(among, len(queries))
        if among is not None and is_copied:
            candidates = Index(candidates.vectors[among])
            offsets = None if offsets is None else offsets[among]
            positions = np.minimum(np.searchsorted(among, histories.rows), len(among) - 1)
            histories = histories._replace(rows=positions).only(among[positions] == histories.rows)
        elif among is not None:
            offsets = self._offsets_among

        excluded = None if self._repeats else Excluded(*histories)
        found = candidates.nearest(
            queries, k, metric=scoring.metric, excluded=excluded, offsets=offsets, threads=threads
        )
        return found._replace(rows=among[found.rows]) if among is not None and is_copied else found

    def _repays_copying(self, among: NDArray[np.intp], queries: int) -> bool:
        """Return whether scoring a copy of these candidates is quicker than scoring all, and takes little memory."""
        items, dim = self._scoring.candidates.vectors.shape
        is_quicker = len(among) * (queries + _QUERIES_THAT_COST_A_COPY) < items * queries
        return bool(is_quicker and len(among) * dim <= _MAX_COPIED)

    @cached_property
    def _offsets_among(self) -> Floats:
        """The offsets, with -inf for every item that is not among the chosen ones."""
        scoring = self._scoring
        offsets = np.full(len(scoring.query_table), -np.inf, np.float32)
        offsets[self._among] = 0 if scoring.offsets is None else scoring.offsets[self._among]
        return offsets
