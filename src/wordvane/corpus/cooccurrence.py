"""The co-occurrence matrix: how often words occur near each other."""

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
from wordvane._util import wording
from wordvane._util.frozen import read_only
from wordvane._util.hints import hints_in_methods
from wordvane._util.limits import MAX_WINDOW, Weights
from wordvane._util.machine import memory_budget, usable_threads
from wordvane._util.validation import require_choice, require_whole
from wordvane.corpus.windows import frequent_words
from wordvane.errors import FormatError, SettingsError
from wordvane.progress import OnProgress, ProgressOption, draws_progress, reporter
from wordvane.text.vocabulary import Key, Vocabulary, is_key

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from wordvane.corpus.corpus import Corpus
    from wordvane.corpus.counter import Band, CooccurrenceCounter
    from wordvane.sources.documents import Source


class Context(NamedTuple):
    """A word that occurs near the word that was asked about.

    Attributes:
        word: The context word.
        count: How often the two occur together. It has fractions unless the weights are `flat`.
        probability: P(context word | the word asked about).
    """

    word: Key
    count: float  # type: ignore[assignment]
    probability: float


class Ratio(NamedTuple):
    """How a context word tells two words, a and b, apart.

    Attributes:
        word: The context word.
        count_a: How often it occurs near a.
        count_b: How often it occurs near b.
        probability_a: P(word | a).
        probability_b: P(word | b).
        ratio: P(word | a) / P(word | b). It is infinite for x / 0, and NaN for 0 / 0.
    """

    word: Key
    count_a: float
    count_b: float
    probability_a: float
    probability_b: float
    ratio: float


class SparseRows(NamedTuple):
    """A matrix in compressed sparse row (CSR) form. The names of the fields are those of a file's arrays.

    Attributes:
        starts: Row i's cells are at starts[i]:starts[i + 1] of `columns` and of `values`.
        columns: Each cell's column. They ascend within a row.
        values: Each cell's value.
        totals: The sum of each row.
    """

    starts: NDArray[np.int64]
    columns: NDArray[np.int32] | SpillingArray
    values: NDArray[np.float64] | SpillingArray
    totals: NDArray[np.float64]

    def close(self) -> None:
        """Release the temporary files, if there are any."""
        for array in (self.columns, self.values):
            if isinstance(array, SpillingArray):
                array.close()


class _BandRows(NamedTuple):
    """What one band of rows adds to a `SparseRows`."""

    lengths: NDArray[np.intp]  # the number of cells in each row
    totals: NDArray[np.float64]
    columns: NDArray[np.int32]
    values: NDArray[np.float64]


def _split_into_rows(band: "Band") -> _BandRows:
    """Find where each of the band's rows starts, and sum the rows."""
    first_keys = np.arange(band.rows.start, band.rows.stop + 1) << 32
    starts = np.searchsorted(band.keys, first_keys)
    lengths = np.diff(starts)
    has_cells = lengths > 0
    totals = np.zeros(len(band.rows))
    totals[has_cells] = np.add.reduceat(band.values, starts[:-1][has_cells])
    columns = band.keys.astype(np.int32)  # a key's low 32 bits
    return _BandRows(lengths, totals, columns, band.values)


def count_rows(counter: "CooccurrenceCounter", progress: OnProgress) -> SparseRows:
    """Run the counter, and collect its bands into one matrix. What exceeds the memory budget goes to disk."""
    lengths: list[NDArray[Any]] = [np.zeros(1, np.int64)]  # the 0 is where the first row starts
    totals: list[NDArray[np.float64]] = []
    # Of a cell's 12 bytes, 4 are its column and 8 its value.
    columns = SpillingArray(np.int32, counter.max_cells, counter.spare_bytes / 3)
    values = SpillingArray(np.float64, counter.max_cells, counter.spare_bytes * 2 / 3)

    def append(rows: _BandRows) -> None:
        lengths.append(rows.lengths)
        totals.append(rows.totals)
        columns.append(rows.columns)
        values.append(rows.values)

    with ExitStack() as on_failure:
        on_failure.callback(columns.close)
        on_failure.callback(values.close)
        counter.count(_split_into_rows, append, progress)
        on_failure.pop_all()
    starts = np.cumsum(np.concatenate(lengths))
    return SparseRows(starts, columns, values, np.concatenate(totals))


def _is_well_formed(rows: SparseRows, words: int) -> bool:
    """Return whether a file's arrays have the shapes, types and row starts of a matrix of so many words."""
    cells = len(rows.values)
    expected_layout: list[Any] = [
        ((words + 1,), np.int64),  # starts
        ((cells,), np.int32),  # columns
        ((cells,), np.float64),  # values
        ((words,), np.float64),  # totals
    ]
    if [(array.shape, array.dtype) for array in rows] != expected_layout:
        return False
    return bool(rows.starts[0] == 0 and np.diff(rows.starts).min() >= 0 and rows.starts[-1] == cells)


def _read_only_view(array: NDArray[Any] | SpillingArray) -> NDArray[Any]:
    return read_only(array.to_array() if isinstance(array, SpillingArray) else array)


@hints_in_methods
class Cooccurrence:
    """A sparse, symmetric matrix of counts, with words for labels. Get one from `count` or `load`.

    `counts["ice", "solid"]` is one cell. `len(counts)`, `word in counts` and iteration go by the words.

    Attributes:
        words: The labels of the rows and of the columns, commonest first.
        totals: The sum of each row.
        settings: The window, weights and minimum count.

    Example:
        >>> counts = wv.Cooccurrence.count(["I love you.", "I fall in love with you."], window=2)
        >>> counts["love", "you"]
        2.0
    """

    def __init__(self, vocabulary: Vocabulary, rows: SparseRows, settings: dict[str, Any]) -> None:
        self._vocabulary = vocabulary
        self._rows = rows
        self.settings = settings
        self.words: list[Key] = vocabulary.words
        self.totals: NDArray[np.float64] = read_only(rows.totals)

    @classmethod
    @draws_progress
    def count(
        cls,
        source: "Corpus | Source",
        *,
        window: int = 5,
        weights: Weights = "flat",
        min_count: int | None = None,
        memory: int | str | None = None,
        threads: int | None = None,
        progress: ProgressOption = None,
        **reading: Any,
    ) -> Self:
        """Count the pairs of words in a text. Each pair adds to the cell (a, b) and to the cell (b, a).

        Args:
            source: A `Corpus`, or anything that `Corpus.read` takes.
            window: How far apart a pair may be, once rarer words are gone.
            weights: A pair at distance d counts 1 (`flat`), 1/d (`distance`) or (window - d + 1) / window (`linear`).
            min_count: Rarer words are left out; by default it suits the corpus.
            memory: The budget, in bytes or as "256MB"; a quarter of the machine's by default. The rest goes to disk.
            threads: The most to use; all usable cores by default. The counts are the same on any number.
            progress: True for a bar, or a function to call with a `Progress` from time to time.
            reading: Options of `Corpus.read`, such as `column`.

        Returns:
            The counts.

        Raises:
            SettingsError: If an argument is out of range.
            InputError: If the source cannot be read, or no two words that are frequent enough occur together.
            OutputError: If the temporary folder has no room.

        Example:
            >>> wv.Cooccurrence.count(["I love you.", "I fall in love with you."], window=2)
            <Cooccurrence: 6 words, 22 cells>
        """
        # These import Numba, which loading and querying do not need.
        from wordvane.corpus.corpus import as_corpus
        from wordvane.corpus.counter import CooccurrenceCounter

        window = require_whole("window", window, 1, MAX_WINDOW)
        require_choice("weights", weights, get_args(Weights))
        if min_count is not None:
            min_count = require_whole("min_count", min_count, 1)
        memory = memory_budget(memory)
        threads = usable_threads(threads)
        progress = reporter(progress)

        corpus = as_corpus(source, reading, progress, threads)
        min_count, word_counts = frequent_words(corpus.counts, min_count)
        keep_probabilities = np.ones(len(word_counts))  # nothing is subsampled
        counter = CooccurrenceCounter(corpus, keep_probabilities, window, weights, memory=memory, threads=threads)
        vocabulary = corpus.vocabulary(len(word_counts))
        settings = {"window": window, "weights": weights, "min_count": min_count}
        return cls(vocabulary, count_rows(counter, progress), settings)

    def save(self, path: PathLike) -> None:
        """Write the counts to one file. A file that is there is replaced only once the new one is complete.

        Args:
            path: The file's name, which usually ends in `.counts`.

        Raises:
            SettingsError: If the name's ending promises another format, as `.csv` does.
            OutputError: If the file cannot be written.

        Example:
            >>> wv.Cooccurrence.count(["I love you."]).save("love.counts")
        """
        require_native_name(path, ".counts")
        metadata, arrays = self._vocabulary.to_arrays()
        metadata["settings"] = self.settings
        storage.save(path, storage.kinds.COOCCURRENCES, metadata, arrays | self._rows._asdict())

    @classmethod
    def load(cls, path: PathLike, *, mmap: bool = False) -> Self:
        """Open what `save` or `wordvane cooccur count` wrote.

        Args:
            path: The file's name.
            mmap: Leave the cells in the file, which must then not be written into while they are in use.

        Returns:
            The counts.

        Raises:
            InputError: If the file cannot be read.
            FormatError: If it holds something else, or is damaged.

        Example:
            >>> wv.Cooccurrence.load("corpus.counts").settings["window"]
            5
        """
        metadata, arrays = storage.load(path, storage.kinds.COOCCURRENCES, mmap=mmap)
        try:
            vocabulary = Vocabulary.from_arrays(metadata, arrays)
            rows = SparseRows(**{name: arrays[name] for name in SparseRows._fields})
            settings = dict(metadata["settings"])
        except (KeyError, TypeError, ValueError) as error:
            raise storage.damaged(path, "its words or settings cannot be read") from error
        if not _is_well_formed(rows, len(vocabulary.words)):
            raise storage.damaged(path, "its cells do not fit its words")
        return cls(vocabulary, rows, settings)

    @cached_property
    def matrix(self) -> "csr_array[np.float64]":
        """The counts as a SciPy array of shape (words, words). It is a read-only view; cells on disk are mapped."""
        from scipy.sparse import csr_array

        columns = _read_only_view(self._rows.columns)
        values = _read_only_view(self._rows.values)
        self._require_inside(columns)
        starts: NDArray[Any] = self._rows.starts
        if self.cells < 2**31:
            starts = starts.astype(np.int32)  # or SciPy would copy every column to int64
        return csr_array((values, columns, starts), shape=(len(self), len(self)))

    @property
    def cells(self) -> int:
        """The number of cells that are not zero."""
        return len(self._rows.values)

    def summary(self) -> list[tuple[str, str]]:
        """Describe the counts in the lines that `wordvane info` shows.

        Returns:
            A label and a text for each line.

        Example:
            >>> counts = wv.Cooccurrence.count(["I love you.", "I fall in love with you."], window=2)
            >>> dict(counts.summary())["Counts"]
            '6 words, with 22 cells'
        """
        lines = [
            ("Counts", f"{wording.count(len(self), 'word')}, with {wording.count(self.cells, 'cell')}"),
            ("First words", " ".join(map(str, self.words[:12]))),
        ]
        if self._vocabulary.tokenizer:
            lines.append(("Tokenizer", self._vocabulary.tokenizer.kind))
        lines.append(("Window", f"{self.settings['window']}, with {self.settings['weights']} weights"))
        lines.append(("Minimum count", f"{self.settings['min_count']:,}"))
        return lines

    def index(self, word: Key) -> int:
        """Find a word's row, which is also its column.

        Args:
            word: A word or an item's id. It is folded as the corpus was, so "Love" may find "love".

        Returns:
            Its position in `words`.

        Raises:
            UnknownWordError: If it was not counted.

        Example:
            >>> wv.Cooccurrence.count(["I love you."]).index("Love")
            1
        """
        return self._vocabulary.row(word)

    def __getitem__(self, pair: tuple[Key, Key]) -> float:
        """Return one cell, as in `counts["ice", "solid"]`."""
        if not isinstance(pair, tuple) or len(pair) != 2:
            raise SettingsError(f"A cell is named by two words, as in counts['ice', 'solid'], not by {pair!r:.60}.")
        word, context = pair
        return float(self.row(word)[self.index(context)])

    def __contains__(self, word: Key) -> bool:
        return word in self._vocabulary

    def __iter__(self) -> Iterator[Key]:
        return iter(self.words)

    def __len__(self) -> int:
        return len(self.words)

    def __repr__(self) -> str:
        return f"<Cooccurrence: {len(self):,} words, {self.cells:,} cells>"

    def row(self, word: Key) -> NDArray[np.float64]:
        """Give a word's row as a dense vector.

        Args:
            word: A word or an item's id.

        Returns:
            Its count with each of `words`, zeros included.

        Raises:
            UnknownWordError: If it was not counted.

        Example:
            >>> wv.Cooccurrence.count(["I love you."], window=1).row("love")
            array([1., 0., 1.])
        """
        row = self.index(word)
        start, stop = self._rows.starts[row : row + 2].tolist()
        columns = self._rows.columns[start:stop]
        self._require_inside(columns)
        dense = np.zeros(len(self))
        dense[columns] = self._rows.values[start:stop]
        return dense

    def probability(self, word: Key, *, given: Key) -> float:
        """Compute P(word | given), the chance that a neighbour of one word is the other.

        Args:
            word: The neighbour.
            given: The word whose neighbours are looked at.

        Returns:
            Their count, divided by the sum of the given word's row; 0 if that row is empty.

        Raises:
            UnknownWordError: If either was not counted.

        Example:
            >>> wv.Cooccurrence.count(["I love you."], window=1).probability("you", given="love")
            0.5
        """
        return self.contexts(given, [word])[0].probability

    def contexts(self, word: Key, probes: Key | Iterable[Key] | None = None, k: int = 10) -> list[Context]:
        """Give the counts and probabilities of the words around a word.

        Args:
            word: The word whose neighbours are looked at.
            probes: The context words to report on; by default, the word's commonest neighbours.
            k: Without `probes`, the most neighbours to give.

        Returns:
            A `Context` for each probe, with P(probe | word).

        Raises:
            UnknownWordError: If the word or a probe was not counted.
            SettingsError: If `k` is not a whole number of at least 1.

        Example:
            >>> wv.Cooccurrence.count(["I love you.", "We love you."], window=1).contexts("love", k=2)
            [Context(word='you', count=2.0, probability=0.5), Context(word='i', count=1.0, probability=0.25)]
        """
        counts, probabilities = self._counts_and_probabilities(word)
        k = require_whole("k", k, 1)
        if probes is None:
            commonest_first = np.argsort(-counts, kind="stable")
            columns = commonest_first[: min(k, np.count_nonzero(counts))].tolist()
        else:
            columns = self._columns_of(probes)
        return [Context(self.words[column], float(counts[column]), float(probabilities[column])) for column in columns]

    def ratios(self, a: Key, b: Key, probes: Key | Iterable[Key] | None = None, k: int = 5) -> list[Ratio]:
        """Compare the contexts of two words, as in table 1 of GloVe's paper (Pennington, Socher and Manning 2014).

        Args:
            a: The word above the fraction's bar, such as "ice".
            b: The word below it, such as "steam".
            probes: The context words to report on. By default, those that lean most surely to either side.
            k: Without `probes`, the most to give for each side.

        Returns:
            A `Ratio` for each probe, with P(probe | a) / P(probe | b). Without `probes`, the highest comes first.

        Raises:
            UnknownWordError: If a, b or a probe was not counted.
            SettingsError: If `k` is not a whole number of at least 1.

        Example:
            >>> texts = ["solid ice water", "solid ice", "gas steam water", "solid steam"]
            >>> counts = wv.Cooccurrence.count(texts, window=1)
            >>> [(row.word, row.ratio) for row in counts.ratios("ice", "steam", ["solid", "water", "gas"])]
            [('solid', 2.0), ('water', 1.0), ('gas', 0.0)]
        """
        counts_a, probabilities_a = self._counts_and_probabilities(a)
        counts_b, probabilities_b = self._counts_and_probabilities(b)
        k = require_whole("k", k, 1)
        with np.errstate(divide="ignore", invalid="ignore"):
            ratios = probabilities_a / probabilities_b

        if probes is None:
            log_ratios, surest_first = _rank_by_evidence(counts_a, counts_b)
            surest_first = surest_first[~np.isin(surest_first, [self.index(a), self.index(b)])]
            leans_to_a = (log_ratios > 0) & (probabilities_a > probabilities_b)
            leans_to_b = (log_ratios < 0) & (probabilities_a < probabilities_b)
            for_a = surest_first[leans_to_a[surest_first]][:k]
            for_b = surest_first[leans_to_b[surest_first]][:k]
            # Among equal ratios, the surest words end up at the two ends of the list.
            columns = sorted([*for_a, *for_b[::-1]], key=lambda column: -ratios[column])
        else:
            columns = self._columns_of(probes)
        return [
            Ratio(
                word=self.words[column],
                count_a=float(counts_a[column]),
                count_b=float(counts_b[column]),
                probability_a=float(probabilities_a[column]),
                probability_b=float(probabilities_b[column]),
                ratio=float(ratios[column]),
            )
            for column in columns
        ]

    def _counts_and_probabilities(self, word: Key) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Return the word's row, and the same divided by its sum. An empty row gives zeros."""
        counts = self.row(word)
        total = self.totals[self.index(word)] or 1
        return counts, counts / total

    def _columns_of(self, probes: Any) -> list[int]:
        """Return the columns of one word or of several."""
        if is_key(probes) or not isinstance(probes, Iterable):
            probes = [probes]
        return [self.index(word) for word in probes]

    def _require_inside(self, columns: NDArray[np.int32]) -> None:
        """Raise if a column lies outside the matrix. Seen as unsigned, a negative one is too large."""
        if len(columns) and columns.view(np.uint32).max() >= len(self):
            raise FormatError("The file of counts is damaged: a cell lies outside the matrix. Count again.")


def _rank_by_evidence(
    counts_a: NDArray[np.float64], counts_b: NDArray[np.float64]
) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
    """Return the log ratios of two rows, and the columns ordered by how surely their ratio differs from 1.

    The order is by the size of the log ratio less two standard errors. Each count gains 1, so that empty cells have a
    place in it too.
    """
    smoothed_a = counts_a + 1
    smoothed_b = counts_b + 1
    log_ratios = np.log(smoothed_a / smoothed_b * (counts_b.sum() + 1) / (counts_a.sum() + 1))
    standard_errors = np.sqrt(1 / smoothed_a + 1 / smoothed_b)
    return log_ratios, np.argsort(2 * standard_errors - np.abs(log_ratios), kind="stable")
