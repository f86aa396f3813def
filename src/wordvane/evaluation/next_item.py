"""`wordvane.hit_rate`: how often a sequence's last item is among those recommended from the items before it."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import islice
from typing import Any, Literal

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
from wordvane.sources.delimited import Column, lines_of
from wordvane.sources.documents import Opener, Source, TextFile
from wordvane.text.vocabulary import Key, as_key, is_key

Ranking = Literal["cosine", "prediction"]
_CELLS = 1 << 23  # scores held at a time


@dataclass(frozen=True)
class HitRate:
    """Shares of all `total` sequences. One that the model cannot answer is a miss.

    Attributes:
        interval: The 95% confidence interval of `value`, over the choice of sequences.
        popular: The same for recommending the items that occur most, but for the last ones.
        covered: The sequences of which the model knows the last item and an earlier one.
        total: The sequences of two items or more.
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


def _sequences(opener: Opener, source: Source) -> Iterator[list[Any]]:
    for document in opener.documents(source):
        if isinstance(document, TextFile):
            yield from filter(None, map(str.split, lines_of(*document)))
        elif document:
            if not all(map(is_key, document)):
                raise InputError(f"Items are strings or integers, but a sequence is {document!r:.80}.")
            yield list(document)


def _is_whole_corpus(model: Embeddings, sequences: Sequence[list[Key]]) -> bool:
    """Whether the sequences have the very counts that the model was trained on."""
    if model.training is None or model.counts is None or model.training.corpus["tokens"] != sum(map(len, sequences)):
        return False
    counts = Counter(str(item) for items in sequences for item in items)
    return np.array_equal([counts[str(word)] for word in model.words], model.counts)


def _require_unseen(model: Embeddings, sequences: Sequence[list[Key]], row_of: Callable[[Key], int | None]) -> None:
    """Raise if the model was trained on more of the sequences, with their last items, than chance explains."""
    found = (row for items in sequences for row in (*map(row_of, items), None))  # None ends a sequence too
    rows = np.array([-1 if row is None else row for row in found], np.int32)
    lengths = np.array([len(items) for items in sequences], np.intp)
    share = 1 if _is_whole_corpus(model, sequences) else seen_share(model.data.sequence_filters, rows, lengths)
    if share:
        which = "these sequences" if share > 0.99 else f"about {share:.0%} of these sequences"
        raise InputError(
            f"The model was trained on {which} with their last items, so it has seen the answers. "
            "Train with --hold-out (in Python, on corpus.without_last()), or score sequences that it was not given. "
            "If they do recur so often, pass --allow-seen (allow_seen=True)."
        )


def _popular_hits(sequences: Sequence[list[Key]], k: int, repeats: bool) -> int:
    ranked = [item for item, _ in Counter(item for items in sequences for item in items[:-1]).most_common()]
    hits = 0
    for *earlier, last in sequences:
        seen = set() if repeats else set(earlier)
        hits += last in islice((item for item in ranked if item not in seen), k)
    return hits


def _scores(model: Embeddings, index: Index, queries: list[list[int]], ranking: Ranking) -> Floats:
    if ranking == "cosine":
        pooled = np.array([directions.total(normalized(model.vectors[rows])) for rows in queries])
        cosines = index.scores(pooled)
        cosines[~pooled.any(axis=1)] = -np.inf  # a query with no direction recommends nothing
        return cosines
    assert model.training
    assert model.counts is not None
    hidden = np.array([directions.total(model.input_vectors[rows]) / len(rows) for rows in queries])
    scores: Floats = hidden @ model.output_vectors.T
    scores[~hidden.any(axis=1)] = -np.inf
    if (exponent := model.training.settings["noise_exponent"]) is not None:  # as in `predict_centre`
        scores += np.log(noise_probabilities(model.counts, exponent)).astype(np.float32)
        scores[:, ~model.output_vectors.any(axis=1)] = -np.inf
    return scores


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
    encoding: str | None = None,
) -> HitRate:
    """Judge a model of items. It must have been trained without the last items: see `Corpus.without_last`.

    Args:
        sequences: Lists, arrays or lines of ids, oldest first, from anything that `Corpus.read` takes.
        k: How many items are recommended.
        history: How many of the latest known items make the query.
        ranking: By `cosine`, as `most_similar` does; or by word2vec's `prediction`, as `predict_centre` does.
        repeats: Whether an item that the sequence has already may be recommended.
        allow_seen: Score the sequences even if the model was trained on them, which flatters it.
    """
    require_model(model)
    k, history = require_whole("k", k, 1), require_whole("history", history, 1)
    require_choice("ranking", ranking, ("cosine", "prediction"))
    if ranking == "prediction":
        model.pair_score(model.words[0], model.words[0])  # raises if this model predicts nothing
    read = list(_sequences(Opener(encoding, column=column, are_ids=True), sequences))
    if not (tested := [items for items in read if len(items) > 1]):
        raise InputError("No sequence has two items. Put a sequence on each line, oldest first.")

    find = model.data.vocabulary.find
    row_of = cache(lambda item: find(as_key(model, item)))
    if not allow_seen:
        _require_unseen(model, read, row_of)
    cases = [([row for row in map(row_of, items[:-1]) if row is not None], row_of(items[-1])) for items in tested]
    covered = [(earlier, last) for earlier, last in cases if earlier and last is not None]
    hits, batch, score = 0, max(1, _CELLS // len(model)), partial(_scores, model, Index(model.vectors), ranking=ranking)
    for start in range(0, len(covered), batch):
        some = covered[start : start + batch]
        for scores, (earlier, last) in zip(score([earlier[-history:] for earlier, _ in some]), some, strict=True):
            if not repeats:
                scores[earlier] = -np.inf
            hits += bool(scores[last] > -np.inf and np.count_nonzero(scores >= scores[last]) <= k)  # a tie is no hit
    total = len(tested)
    popular = _popular_hits(tested, k, repeats) / total
    return HitRate(k, hits / total, metrics.proportion_interval(hits, total), popular, len(covered), total)
