"""`wordvane.hit_rate`: how often a sequence's last item is among those recommended from the items before it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordvane._util import metrics, notebook
from wordvane._util.hints import hints_keywords
from wordvane._util.machine import usable_threads
from wordvane._util.validation import require_whole
from wordvane._util.wording import percent
from wordvane.embeddings.embeddings import Embeddings
from wordvane.embeddings.finding import UNKNOWN
from wordvane.embeddings.selection import Neighbours
from wordvane.embeddings.sequence_filter import seen_share
from wordvane.errors import InputError
from wordvane.evaluation.intervals import number_values
from wordvane.evaluation.item_baselines import count_cooccurring_hits, count_popular_hits
from wordvane.progress import Progress, ProgressOption, draws_progress, reporter
from wordvane.recommending.histories import Histories, as_id, find_rows
from wordvane.recommending.reader import HistoryReader
from wordvane.recommending.recommender import Ranking, Recommender
from wordvane.recommending.sources import require_sequences
from wordvane.sources.documents import Source
from wordvane.sources.table import Column, Where
from wordvane.text.vocabulary import PLAIN_KEY_TYPES, Key

_MAX_RESULTS = 1 << 20  # recommendations that are held at a time
_MAX_BATCH_SIZE = 32_768  # sequences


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
        cooccurring: The same share for a baseline that recommends the items that occur most with a history's, in the
            scored sequences. Last items are not counted.
    """

    k: int
    value: float
    interval: tuple[float, float]
    popular: float
    covered: int
    total: int
    cooccurring: float | None = None

    def _repr_html_(self) -> str:
        rows = [
            ("Vectors", percent(self.value), " to ".join(map(percent, self.interval))),
            ("Co-occurring items", percent(self.cooccurring), ""),
            ("Popular items", percent(self.popular), ""),
        ]
        return notebook.table(f"On {self.total:,} sequences", ("", f"Hit rate at {self.k}", "95% interval"), rows)


@hints_keywords
@draws_progress
def hit_rate(
    model: Embeddings,
    sequences: Source,
    *,
    k: int = 10,
    history: int | None = None,
    decay: float | None = None,
    ranking: Ranking = "auto",
    repeats: bool = False,
    allow_seen: bool = False,
    threads: int | None = None,
    progress: ProgressOption = None,
    column: Column | None = None,
    where: Where | None = None,
    plain: bool = False,
    encoding: str | None = None,
    encoding_errors: str = "strict",
) -> HitRate:
    """Score a model of items by the share of sequences whose last item is among the k that `recommend` gives.

    The model must have been trained without the last items: see `Corpus.without_last`.

    Args:
        model: A model whose words are items.
        sequences: Lists, arrays or lines of ids, oldest first, from anything that `Corpus.read` takes. Missing values
            are padding, and so is -1 unless the model has that item.
        k: How many items are recommended.
        history: Make the query of only so many of the latest known items, as in `recommend`. By default all count.
        decay: How much an item counts beside the one after it, as in `recommend`.
        ranking: "auto", "cosine" or "prediction", as in `recommend`.
        repeats: Whether an item that the sequence has already may be recommended.
        allow_seen: Score the sequences even if the model was trained on them, which flatters it.
        threads: The most to use; all usable cores by default.
        progress: True draws a bar. Or a function, which is called with a `Progress` from time to time.
        column: The name or number of the column that holds the sequences, if they are in a table.
        where: Which rows of a table to score, as in `Corpus.read`.
        plain: Take each line for a sequence, even if the file looks like a table.
        encoding: The encoding of files that have no byte-order mark; UTF-8 by default.
        encoding_errors: What to do with bytes that are not in that encoding, as in `Corpus.read`.

    Returns:
        The hit rate with its interval, beside those of recommending co-occurring items and the commonest ones.

    Raises:
        InputError: The sequences cannot be read, none has two items, or the model was trained on their last items.
        SettingsError: An argument is out of range, or `ranking` is "prediction" for a model that predicts nothing.

    Example:
        >>> model = wv.Embeddings(["tent", "stove", "desk", "lamp"], [[1, 0], [0.9, 0.1], [0, 1], [0.1, 0.9]])
        >>> baskets = [["tent", "stove"], ["desk", "lamp"], ["lamp", "desk"], ["tent", "lamp"]]
        >>> wv.hit_rate(model, baskets, k=1).value
        0.75
    """
    recommender = Recommender(model, history=history, decay=decay, ranking=ranking, repeats=repeats)
    k = require_whole("k", k, 1)
    threads = usable_threads(threads)
    report = reporter(progress)
    reading = {"column": column, "where": where, "plain": plain, "encoding": encoding}
    all_sequences = list(filter(None, _read_sequences(model, sequences, encoding_errors=encoding_errors, **reading)))
    test_sequences = [items for items in all_sequences if len(items) > 1]
    if not test_sequences:
        raise InputError("No sequence has two items. Put a sequence on each line, oldest first.")

    if not allow_seen:
        _require_unseen(model, all_sequences)
    hits = 0
    covered = 0
    batch_size = min(_MAX_BATCH_SIZE, max(1, _MAX_RESULTS // min(k, len(model))))
    for start in range(0, len(test_sequences), batch_size):
        batch = Histories.look_up(model, test_sequences[start : start + batch_size])
        histories = batch.without_last().known()
        covered += int(np.count_nonzero((histories.lengths > 0) & (batch.last_rows != UNKNOWN)))
        hits += _count_hits(recommender.best_items(histories, k + 1, threads), batch.last_rows, k)
        report(Progress("recommending", start + len(batch.lengths), len(test_sequences), unit="histories"))

    total = len(test_sequences)
    numbered = _numbered(model, test_sequences)
    return HitRate(
        k=k,
        value=hits / total,
        interval=metrics.proportion_interval(hits, total),
        popular=count_popular_hits(numbered, k, repeats) / total,
        covered=covered,
        total=total,
        cooccurring=count_cooccurring_hits(numbered, k, repeats) / total,
    )


def _read_sequences(model: Embeddings, source: Source, **reading: Any) -> Iterator[list[Any]]:
    """Yield the source's sequences, without padding. `reading` has the options for files and tables."""
    require_sequences(model, source, reading["column"])
    padding = {None} if -1 in model else {None, -1, "-1"}
    reader = HistoryReader(model, is_for_scoring=True, **reading)
    for batch in reader.read(Path(source) if isinstance(source, str) else source):
        for items in batch.texts:
            ids = items if set(map(type, items)) <= PLAIN_KEY_TYPES else map(as_id, items)
            yield [item for item in ids if item not in padding]


def _require_unseen(model: Embeddings, sequences: Sequence[list[Key]]) -> None:
    """Raise if the model was trained on more of the sequences, with their last items, than chance explains."""
    if _is_training_corpus(model, sequences):
        share = 1.0
    else:
        known = Histories.look_up(model, sequences)
        rows = np.insert(known.rows, known.starts[1:], UNKNOWN)  # which also ends each sequence
        share = seen_share(model.data.sequence_filters, rows.astype(np.int32), known.lengths)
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


def _count_hits(found: Neighbours, last_rows: NDArray[np.intp], k: int) -> int:
    """Count the last items that are among their `k` best, given k + 1. One that ties with the k+1st is no hit."""
    lengths = np.diff(found.starts)
    is_full = lengths > k
    scores_to_beat = np.full(len(lengths), -np.inf, np.float32)
    scores_to_beat[is_full] = found.scores[found.starts[1:][is_full] - 1]
    is_last = found.rows == np.repeat(last_rows, lengths)
    return int(np.count_nonzero(is_last & (found.scores > np.repeat(scores_to_beat, lengths))))


def _numbered(model: Embeddings, sequences: Sequence[list[Key]]) -> Histories:
    """Return the sequences with a number for each distinct item, whether or not the model knows it.

    Spellings that are one item to the model, as 301 and "301" are, are one to the baselines too.
    """
    items = list(chain.from_iterable(sequences))
    spellings = list(dict.fromkeys(items))
    rows = find_rows(model, spellings).tolist()
    # A known item is told by its row, and an unknown one by its id as a string.
    identities = {item: str(item) if row == UNKNOWN else row for item, row in zip(spellings, rows, strict=True)}
    _, numbers = number_values([identities[item] for item in items])
    starts = np.cumsum([0, *map(len, sequences)])
    return Histories(starts, numbers)
