"""`wordvane.hit_rate`: how often a sequence's last item is among those recommended from the items before it."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice
from typing import Any, Literal, NamedTuple

import numpy as np

from wordvane._util import metrics, notebook
from wordvane._util.validation import require_choice, require_whole
from wordvane._util.wording import percent
from wordvane.embeddings import directions
from wordvane.embeddings.embeddings import Embeddings, require_model
from wordvane.embeddings.sampling import noise_probabilities
from wordvane.embeddings.search import Floats, Index, normalized
from wordvane.embeddings.sequence_filter import seen_share
from wordvane.errors import InputError
from wordvane.sources.batches import TextFile
from wordvane.sources.documents import DocumentReader, Source
from wordvane.sources.table import Column, Where, lines_of
from wordvane.text.vocabulary import Key, as_key, is_key

Ranking = Literal["cosine", "prediction"]
_RowFinder = Callable[[Key], int | None]  # from an item to its row in the model; None if it is unknown

_MAX_CELLS = 1 << 23  # scores held at a time


@dataclass(frozen=True)
class HitRate:
    """How often a model recommends a sequence's last item. A sequence that the model cannot answer is a miss.

    Attributes:
        k: How many items were recommended for each sequence.
        value: The share of all `total` sequences whose last item was among them.
        interval: The 95% confidence interval of `value`, over the choice of sequences (Wilson 1927).
        popular: The same share for a baseline that recommends the commonest items. Last items are not counted.
        covered: The number of sequences of which the model knows the last item and an earlier one.
        total: The number of sequences of two items or more.
    """

    k: int
    value: float
    interval: tuple[float, float]
    popular: float
    covered: int
    total: int

    def _repr_html_(self) -> str:
        rows = [
            ("Vectors", percent(self.value), " to ".join(map(percent, self.interval))),
            ("Popular items", percent(self.popular), ""),
        ]
        return notebook.table(f"On {self.total:,} sequences", ("", f"Hit rate at {self.k}", "95% interval"), rows)


class _TestCase(NamedTuple):
    """A sequence that the model can answer, as rows of the model."""

    earlier_rows: list[int]  # of the known items before the last, oldest first
    last_row: int


def hit_rate(
    model: Embeddings,
    sequences: Source,
    *,
    k: int = 10,
    history: int = 1,
    ranking: Ranking = "cosine",
    repeats: bool = False,
    allow_seen: bool = False,
    column: Column | None = None,
    where: Where | None = None,
    plain: bool = False,
    encoding: str | None = None,
    encoding_errors: str = "strict",
) -> HitRate:
    """Score a model of items by the share of sequences whose last item is among the k that it recommends.

    The model must have been trained without the last items: see `Corpus.without_last`.

    Args:
        model: A model whose words are items.
        sequences: Lists, arrays or lines of ids, oldest first, from anything that `Corpus.read` takes.
        k: How many items are recommended.
        history: How many of the latest known items make the query.
        ranking: "cosine" ranks as `most_similar` does, and "prediction" by word2vec's scores, as `predict_centre` does.
        repeats: Whether an item that the sequence has already may be recommended.
        allow_seen: Score the sequences even if the model was trained on them, which flatters it.
        column: The name or number of the column that holds the sequences, if they are in a table.
        where: Which rows of a table to score, as in `Corpus.read`.
        plain: Take each line for a sequence, even if the file looks like a table.
        encoding: The encoding of files that have no byte-order mark; UTF-8 by default.
        encoding_errors: What to do with bytes that are not in that encoding, as in `Corpus.read`.

    Returns:
        The hit rate with its interval, beside that of recommending the commonest items.

    Raises:
        InputError: The sequences cannot be read, none has two items, or the model was trained on their last items.
        SettingsError: An argument is out of range, or `ranking` is "prediction" for a model that predicts nothing.

    Example:
        >>> model = wv.Embeddings(["tent", "stove", "desk", "lamp"], [[1, 0], [0.9, 0.1], [0, 1], [0.1, 0.9]])
        >>> baskets = [["tent", "stove"], ["desk", "lamp"], ["lamp", "desk"], ["tent", "lamp"]]
        >>> wv.hit_rate(model, baskets, k=1).value
        0.75
    """
    require_model(model)
    k = require_whole("k", k, 1)
    history = require_whole("history", history, 1)
    require_choice("ranking", ranking, ("cosine", "prediction"))
    if ranking == "prediction":
        model.pair_score(model.words[0], model.words[0])  # raises if this model predicts nothing
    reader = DocumentReader(encoding, encoding_errors, column, plain, are_ids=True, where=where)
    all_sequences = list(_read_sequences(reader, sequences))
    test_sequences = [items for items in all_sequences if len(items) > 1]
    if not test_sequences:
        raise InputError("No sequence has two items. Put a sequence on each line, oldest first.")

    vocabulary = model.data.vocabulary
    find_row = cache(lambda item: vocabulary.find(as_key(model, item)))
    if not allow_seen:
        _require_unseen(model, all_sequences, find_row)
    cases = _list_test_cases(test_sequences, find_row)
    hits = _count_hits(model, cases, k=k, history=history, ranking=ranking, repeats=repeats)
    total = len(test_sequences)
    return HitRate(
        k=k,
        value=hits / total,
        interval=metrics.proportion_interval(hits, total),
        popular=_count_popular_hits(test_sequences, k, repeats) / total,
        covered=len(cases),
        total=total,
    )


def _read_sequences(opener: DocumentReader, source: Source) -> Iterator[list[Any]]:
    """Yield the source's sequences that are not empty: a file's lines, or lists of items."""
    for document in opener.documents(source):
        if isinstance(document, TextFile):
            yield from filter(None, map(str.split, lines_of(document.name, document.parts)))
        elif document:
            if not all(map(is_key, document)):
                raise InputError(f"Items are strings or integers, but a sequence is {document!r:.80}.")
            yield list(document)


def _require_unseen(model: Embeddings, sequences: Sequence[list[Key]], find_row: _RowFinder) -> None:
    """Raise if the model was trained on more of the sequences, with their last items, than chance explains."""
    if _is_training_corpus(model, sequences):
        share = 1.0
    else:
        rows = []  # -1 stands for an unknown item, and ends each sequence
        for items in sequences:
            rows += [-1 if row is None else row for row in map(find_row, items)]
            rows.append(-1)
        lengths = np.array([len(items) for items in sequences], np.intp)
        share = seen_share(model.data.sequence_filters, np.array(rows, np.int32), lengths)
    if share:
        seen = "these sequences" if share > 0.99 else f"about {share:.0%} of these sequences"
        raise InputError(
            f"The model was trained on {seen} with their last items, so it has seen the answers. "
            "Train with `corpus.without_last()`, or score sequences that it was not given. "
            "If they do recur so often, pass `allow_seen=True`."
        )


def _is_training_corpus(model: Embeddings, sequences: Sequence[list[Key]]) -> bool:
    """Return whether the sequences have the very counts that the model was trained on."""
    if model.training is None or model.counts is None:
        return False
    if model.training.corpus["tokens"] != sum(map(len, sequences)):
        return False
    counts = Counter(str(item) for items in sequences for item in items)
    return np.array_equal([counts[str(word)] for word in model.words], model.counts)


def _list_test_cases(sequences: Sequence[list[Key]], find_row: _RowFinder) -> list[_TestCase]:
    """Return a case for each sequence of which the model knows the last item and an earlier one."""
    cases = []
    for items in sequences:
        earlier_rows = [row for row in map(find_row, items[:-1]) if row is not None]
        last_row = find_row(items[-1])
        if earlier_rows and last_row is not None:
            cases.append(_TestCase(earlier_rows, last_row))
    return cases


def _count_hits(
    model: Embeddings, cases: Sequence[_TestCase], *, k: int, history: int, ranking: Ranking, repeats: bool
) -> int:
    """Count the cases whose last item is among the model's k best. An item that ties with the k+1st is no hit."""
    index = Index(model.vectors)
    batch_size = max(1, _MAX_CELLS // len(model))
    hits = 0
    for start in range(0, len(cases), batch_size):
        batch = cases[start : start + batch_size]
        queries = [case.earlier_rows[-history:] for case in batch]
        if ranking == "cosine":
            batch_scores = _cosine_scores(model, index, queries)
        else:
            batch_scores = _prediction_scores(model, queries)
        for scores, case in zip(batch_scores, batch, strict=True):
            if not repeats:
                scores[case.earlier_rows] = -np.inf
            last_score = scores[case.last_row]
            if last_score > -np.inf and np.count_nonzero(scores >= last_score) <= k:
                hits += 1
    return hits


def _cosine_scores(model: Embeddings, index: Index, queries: list[list[int]]) -> Floats:
    """Return (queries, items): each item's cosine with the sum of a query's rows at length 1."""
    query_vectors = np.array([directions.sum_terms(normalized(model.vectors[rows])) for rows in queries])
    cosines = index.scores(query_vectors)
    cosines[~query_vectors.any(axis=1)] = -np.inf  # a query with no direction recommends nothing
    return cosines


def _prediction_scores(model: Embeddings, queries: list[list[int]]) -> Floats:
    """Return (queries, items): word2vec's score of each item as the centre of a query's rows, as in `predict_centre`.

    Negative sampling makes hidden · output approach log P(item | context) - log P_noise(item), up to a constant (Levy
    and Goldberg 2014), so the noise's logarithm is added back.
    """
    assert model.training
    assert model.counts is not None
    hidden = np.array([directions.sum_terms(model.input_vectors[rows]) / len(rows) for rows in queries])
    scores: Floats = hidden @ model.output_vectors.T
    scores[~hidden.any(axis=1)] = -np.inf
    noise_exponent = model.training.settings["noise_exponent"]  # None for a loss that draws no noise
    if noise_exponent is not None:
        scores += np.log(noise_probabilities(model.counts, noise_exponent)).astype(np.float32)
        scores[:, ~model.output_vectors.any(axis=1)] = -np.inf
    return scores


def _count_popular_hits(sequences: Sequence[list[Key]], k: int, repeats: bool) -> int:
    """Count the sequences whose last item is among the k that are commonest before the last items."""
    counts = Counter(item for items in sequences for item in items[:-1])
    commonest_first = [item for item, _ in counts.most_common()]
    hits = 0
    for *earlier, last in sequences:
        excluded = set() if repeats else set(earlier)
        candidates = (item for item in commonest_first if item not in excluded)
        if last in islice(candidates, k):
            hits += 1
    return hits
