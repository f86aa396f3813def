"""How often words occur near each other."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Self, get_args

import numpy as np
from numpy.typing import NDArray

from wordvane._io import storage
from wordvane._io.endings import require_native_name
from wordvane._io.outputs import PathLike
from wordvane._io.spill import SpillingArray
from wordvane._util.frozen import read_only
from wordvane._util.machine import memory_budget, usable_threads
from wordvane._util.validation import require_choice, require_whole
from wordvane.corpus.windows import MAX_WINDOW, Weights, frequent_words
from wordvane.errors import FormatError, SettingsError
from wordvane.progress import OnProgress, reporter
from wordvane.text.vocabulary import Key, Vocabulary, is_key

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from wordvane.corpus.corpus import Corpus
    from wordvane.corpus.counter import Band, Counter
    from wordvane.sources.documents import Source


class Context(NamedTuple):
    """A word near some other word: how often, and P(word | other)."""

    word: Key
    count: float  # type: ignore[assignment]
    probability: float


class Ratio(NamedTuple):
    """A word near a and near b. `ratio` is P(word | a) / P(word | b): infinite for x / 0, and NaN for 0 / 0."""

    word: Key
    count_a: float
    count_b: float
    probability_a: float
    probability_b: float
    ratio: float


class SparseRows(NamedTuple):
    """A sparse matrix. Row i has values[starts[i]:starts[i + 1]] in the same slice of `columns`, which rise."""

    starts: NDArray[np.int64]
    columns: NDArray[np.int32] | SpillingArray
    values: NDArray[np.float64] | SpillingArray
    totals: NDArray[np.float64]

    def close(self) -> None:
        for part in (self.columns, self.values):
            if isinstance(part, SpillingArray):
                part.close()


def count_rows(counter: "Counter", progress: OnProgress) -> SparseRows:
    def split(band: "Band") -> tuple[NDArray[Any], ...]:
        edges = np.searchsorted(band.keys, np.arange(band.rows.start, band.rows.stop + 1) << 32)
        lengths, totals = np.diff(edges), np.zeros(len(band.rows))
        totals[lengths > 0] = np.add.reduceat(band.values, edges[:-1][lengths > 0])
        return lengths, totals, band.keys.astype(np.int32), band.values

    lengths: list[NDArray[Any]] = [np.zeros(1, np.int64)]
    totals: list[NDArray[Any]] = []
    columns = SpillingArray(np.int32, counter.most_cells, counter.spare / 3)
    values = SpillingArray(np.float64, counter.most_cells, counter.spare * 2 / 3)

    def take(parts: tuple[NDArray[Any], ...]) -> None:
        for store, part in zip((lengths, totals, columns, values), parts, strict=True):
            store.append(part)  # type: ignore[attr-defined]

    with ExitStack() as on_failure:
        on_failure.callback(columns.close)
        on_failure.callback(values.close)
        counter.count(split, take, progress)
        on_failure.pop_all()
    return SparseRows(np.cumsum(np.concatenate(lengths)), columns, values, np.concatenate(totals))


class Cooccurrence:
    """A sparse, symmetric matrix of counts, with words for labels. Get one from `count` or `load`.

    Attributes:
        words: The labels of the rows and of the columns, commonest first.
        totals: The sum of each row.
        settings: The window, weights and minimum count.
    """

    def __init__(self, vocabulary: Vocabulary, rows: SparseRows, settings: dict[str, Any]) -> None:
        self._vocabulary, self._rows, self.settings = vocabulary, rows, settings
        self.words: list[Key] = vocabulary.words
        self.totals: NDArray[np.float64] = read_only(rows.totals)

    @classmethod
    def count(
        cls,
        source: "Corpus | Source",
        *,
        window: int = 5,
        weights: Weights = "flat",
        min_count: int | None = None,
        memory: int | str | None = None,
        threads: int | None = None,
        progress: OnProgress | None = None,
    ) -> Self:
        """Count the pairs in a `Corpus`, or in anything that `Corpus.read` takes. Each adds to (a, b) and to (b, a).

        Args:
            window: How far apart a pair may be, once rarer words are gone.
            weights: A pair at distance d counts 1 (`flat`), 1/d (`distance`) or (window - d + 1) / window (`linear`).
            min_count: Rarer words are left out; by default it suits the corpus.
            memory: The budget, in bytes or as "256MB"; a quarter of the machine's by default. The rest goes to disk.
        """
        from wordvane.corpus.corpus import as_corpus
        from wordvane.corpus.counter import Counter

        window = require_whole("window", window, 1, MAX_WINDOW)
        require_choice("weights", weights, get_args(Weights))
        min_count = None if min_count is None else require_whole("min_count", min_count, 1)
        memory, threads, progress = memory_budget(memory), usable_threads(threads), reporter(progress)
        corpus = as_corpus(source, {}, progress, threads)
        min_count, counts = frequent_words(corpus.counts, min_count)
        counter = Counter(corpus, np.ones(len(counts)), window, weights, memory=memory, threads=threads)
        vocabulary = corpus.vocabulary(len(counts))
        settings = {"window": window, "weights": weights, "min_count": min_count}
        return cls(vocabulary, count_rows(counter, progress), settings)

    def save(self, path: PathLike) -> None:
        require_native_name(path, ".counts")
        facts, arrays = self._vocabulary.stored()
        facts["settings"] = self.settings
        storage.save(path, storage.kinds.COOCCURRENCES, facts, arrays | self._rows._asdict())

    @classmethod
    def load(cls, path: PathLike, *, mmap: bool = False) -> Self:
        """Open what `save` or `wordvane cooccur count` wrote.

        Args:
            mmap: Leave the cells in the file, which must then not be written into while they are in use.
        """
        facts, arrays = storage.load(path, storage.kinds.COOCCURRENCES, mmap=mmap)
        try:
            vocabulary = Vocabulary.restored(facts, arrays)
            rows, settings = SparseRows(**{name: arrays[name] for name in SparseRows._fields}), dict(facts["settings"])
        except (KeyError, TypeError, ValueError) as error:
            raise storage.damaged(path, "its words or settings cannot be read") from error
        words, cells = len(vocabulary.words), len(rows.values)
        layout: list[Any] = [
            ((words + 1,), np.int64),
            ((cells,), np.int32),
            ((cells,), np.float64),
            ((words,), np.float64),
        ]
        if [(array.shape, array.dtype) for array in rows] != layout or not (
            rows.starts[0] == 0 <= np.diff(rows.starts).min() and rows.starts[-1] == cells
        ):
            raise storage.damaged(path, "its cells do not fit its words")
        return cls(vocabulary, rows, settings)

    @cached_property
    def matrix(self) -> "csr_array[np.float64]":
        """(words, words), for SciPy. It is not a copy, so it is read-only; cells on disk are mapped."""
        from scipy.sparse import csr_array

        starts, *cells, _ = self._rows
        columns, values = (read_only(part.whole() if isinstance(part, SpillingArray) else part) for part in cells)
        self._check(columns)
        narrow = starts.astype(np.int32) if self.cells < 2**31 else starts  # or SciPy would widen every column
        return csr_array((values, columns, narrow), shape=(len(self), len(self)))

    @property
    def cells(self) -> int:
        """How many are not zero."""
        return len(self._rows.values)

    def index(self, word: Key) -> int:
        """The word's row and column."""
        return self._vocabulary.row(word)

    def __getitem__(self, pair: tuple[Key, Key]) -> float:
        """counts["ice", "solid"]."""
        if not isinstance(pair, tuple) or len(pair) != 2:
            raise SettingsError(f"A cell is named by two words, as in counts['ice', 'solid'], not by {pair!r:.60}.")
        return float(self.row(pair[0])[self.index(pair[1])])

    def __contains__(self, word: Key) -> bool:
        return self._vocabulary.find(word) is not None

    def __iter__(self) -> Iterator[Key]:
        return iter(self.words)

    def __len__(self) -> int:
        return len(self.words)

    def __repr__(self) -> str:
        return f"<Cooccurrence: {len(self):,} words, {self.cells:,} cells>"

    def row(self, word: Key) -> NDArray[np.float64]:
        """The word's count with each of `words`, zeros included."""
        row, dense = self.index(word), np.zeros(len(self))
        span = slice(*self._rows.starts[row : row + 2].tolist())
        dense[self._check(self._rows.columns[span])] = self._rows.values[span]
        return dense

    def probability(self, word: Key, *, given: Key) -> float:
        """P(word | given): their count, over the sum of the given word's row. 0 if that row is empty."""
        return self.contexts(given, [word])[0].probability

    def contexts(self, word: Key, probes: Key | Iterable[Key] | None = None, k: int = 10) -> list[Context]:
        """P(probe | word) for each probe; by default for the word's k commonest neighbours."""
        counts, shares = self._shares(word)
        commonest = np.argsort(-counts, kind="stable")[: min(require_whole("k", k, 1), np.count_nonzero(counts))]
        columns = commonest if probes is None else self._columns(probes)
        return [Context(self.words[i], float(counts[i]), float(shares[i])) for i in columns]

    def ratios(self, a: Key, b: Key, probes: Key | Iterable[Key] | None = None, k: int = 5) -> list[Ratio]:
        """P(probe | a) / P(probe | b) for each probe; by default for the k that speak most surely for each side."""
        (counts_a, shares_a), (counts_b, shares_b) = self._shares(a), self._shares(b)
        # The log ratio, held back by two standard errors. Each count gains 1, so that empty cells have a place.
        logs = np.log((counts_a + 1) / (counts_b + 1) * (counts_b.sum() + 1) / (counts_a.sum() + 1))
        order = np.argsort(2 * np.sqrt(1 / (counts_a + 1) + 1 / (counts_b + 1)) - np.abs(logs), kind="stable")
        order, k = order[~np.isin(order, [self.index(a), self.index(b)])], require_whole("k", k, 1)
        for_a = order[((logs > 0) & (shares_a > shares_b))[order]][:k]
        for_b = order[((logs < 0) & (shares_a < shares_b))[order]][:k][::-1]
        with np.errstate(divide="ignore", invalid="ignore"):
            table = np.column_stack([counts_a, counts_b, shares_a, shares_b, shares_a / shares_b])
        columns = sorted([*for_a, *for_b], key=lambda i: -table[i, -1]) if probes is None else self._columns(probes)
        return [Ratio(self.words[i], *table[i].tolist()) for i in columns]

    def _shares(self, word: Key) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        counts = self.row(word)
        return counts, counts / (self.totals[self.index(word)] or 1)

    def _columns(self, probes: Any) -> list[int]:
        return [
            self.index(word) for word in ([probes] if is_key(probes) or not isinstance(probes, Iterable) else probes)
        ]

    def _check(self, columns: NDArray[np.int32]) -> NDArray[np.int32]:
        if len(columns) and columns.view(np.uint32).max() >= len(self):
            raise FormatError("The file of counts is damaged: a cell lies outside the matrix. Count again.")
        return columns
