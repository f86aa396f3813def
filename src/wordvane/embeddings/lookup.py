"""The methods of `Embeddings` that lead from words to their vectors."""

from __future__ import annotations  # so that `help` shows types by their short names

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import compress
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wordvane._util import notebook
from wordvane._util.frozen import FrozenList, read_only
from wordvane._util.hints import hints_in_methods
from wordvane._util.limits import Table
from wordvane._util.validation import require_whole
from wordvane.embeddings.finding import UNKNOWN, WordFinder
from wordvane.embeddings.native import ModelData
from wordvane.embeddings.ngrams import ngrams, truncate_words
from wordvane.embeddings.record import TrainingRecord
from wordvane.embeddings.search import Floats, RowNumbers, is_finite
from wordvane.errors import FormatError, SettingsError
from wordvane.text.tokenizer import Tokenizer
from wordvane.text.vocabulary import Key, is_key

Text = str | Iterable[Key]  # a string, or its tokens


_BLANKS = " \t\n\r\v\f"  # at which fastText splits. To it, any other space is a letter


class Hits(list[tuple[Key, float]]):
    """A list of (word, score) pairs, best first. A notebook shows it as a table.

    Attributes:
        composed: The unseen words, in the query or in this list, whose vectors were composed from their n-grams.
    """

    def __init__(self, pairs: Iterable[tuple[Key, float]] = (), composed: Iterable[Key] = ()) -> None:
        super().__init__(pairs)
        self.composed = tuple(dict.fromkeys(composed))

    def __repr__(self) -> str:
        return f"Hits({list(self)}, composed={self.composed})" if self.composed else repr(list(self))

    def _repr_html_(self) -> str:
        return notebook.table("", ("Word", "Score"), ((str(word), score) for word, score in self))


def as_query_list(queries: Any) -> list[Any]:
    """Return one query, or several, as a list. An array of floats with one axis is a vector; one of integers is ids."""
    if type(queries) is list:
        return queries.copy()
    if isinstance(queries, np.ndarray) and queries.ndim == 1:
        if queries.dtype.kind == "f":
            return [queries]
        if queries.dtype.kind in "iuU":
            return list(queries.tolist())  # Python's own integers and strings are found sooner than NumPy's
    if isinstance(queries, (str, bytes)) or not isinstance(queries, Iterable):
        return [queries]
    return list(queries)


def as_floats(values: ArrayLike) -> Floats:
    """Return a user's numbers as a new float32 array, or raise `SettingsError` if they are not all finite numbers."""
    try:
        with np.errstate(over="ignore"):
            floats = np.array(values, np.float32, order="C")
    except (ValueError, TypeError) as error:
        raise SettingsError(f"Vectors must be numbers, in rows of one length: {error}") from None
    if not np.isfinite(floats).all():
        raise SettingsError("Vectors must be finite, but these hold NaN or infinity.")
    return floats


def _require_undamaged(vectors: Floats) -> None:
    if not is_finite(vectors):
        raise FormatError("The model's file is damaged: its vectors hold NaN or infinity. Copy or save it again.")


def _places_without_letters(words: Sequence[Any]) -> list[int]:
    """Return the places of the values that are blank, or are not strings, and so have no n-grams to compose."""
    try:
        if all(map(str.strip, words)):
            return []
    except TypeError:
        pass
    return [place for place, word in enumerate(words) if not (isinstance(word, str) and word.strip(_BLANKS))]


@hints_in_methods
class Lookup:
    """The part of `Embeddings` that holds the data, finds a word's row, and composes an unseen word's vector."""

    # Once a cached property has been used, Python finds an ordinary attribute far more slowly than a slot.
    __slots__ = ("__dict__", "__weakref__", "_finder", "_rows", "_vectors", "counts")

    @classmethod
    def from_data(cls, data: ModelData, notes: Iterable[str] = ()) -> Self:
        """Make a model of data that is neither checked nor copied. This is for trainers and for readers of files.

        To make a model of your own vectors, call `Embeddings(words, vectors)` instead.

        Args:
            data: The vocabulary, the tables and all else that the model is to hold.
            notes: What to tell the user about how the data was read.

        Returns:
            The model.

        Example:
            >>> model = wv.Embeddings(["cat", "dog"], [[1, 0], [0, 1]])
            >>> wv.Embeddings.from_data(model.data._replace(counts=np.array([7, 5]))).count("dog")
            5
        """
        model = cls.__new__(cls)
        model._set_data(data, notes)
        return model

    def _set_data(self, data: ModelData, notes: Iterable[str]) -> None:
        self.data = data
        self.counts: NDArray[np.int64] | None = None if data.counts is None else read_only(data.counts)
        self.tokenizer: Tokenizer | None = data.vocabulary.tokenizer
        self.training: TrainingRecord | None = data.training
        self.notes = tuple(notes)
        self._vocabulary = data.vocabulary
        self._finder = WordFinder(data.vocabulary)
        self._rows = self._finder.rows  # only for keys whose type is exactly str or int
        self._tables = data.tables
        self._vectors: Floats | None = None  # `vectors` again, for `model[word]`

    def __getstate__(self) -> object:
        """Return the state to pickle. Without this method, pickle's oldest protocols refuse slots."""
        return super().__getstate__()

    # The tables

    @property
    def dim(self) -> int:
        """How many numbers each vector has."""
        return int(self._tables.inputs.shape[1])

    @cached_property
    def vectors(self) -> Floats:
        """The vectors that every query uses, as a read-only matrix of shape (words, dim). `using` chooses them."""
        vectors = self._tables.vectors(self.counts)
        if self._tables.stored(self.counts) is None:  # stored ones were checked when they were saved
            _require_undamaged(vectors)
        return read_only(vectors)

    @property
    def input_vectors(self) -> Floats:
        """The input, or word, table as it was trained and not centred, of shape (words, dim)."""
        return read_only(self._tables.inputs)

    @property
    def output_vectors(self) -> Floats:
        """The output, or context, table as it was trained and not centred. `SettingsError` if the words have none."""
        return read_only(self._tables.word_outputs())

    @property
    def biases(self) -> Floats | None:
        """GloVe's biases, of shape (2, words): those of the words, then of the contexts. None for other methods."""
        return None if self._tables.biases is None else read_only(self._tables.biases)

    def using(self, vectors: Table | None = None, *, centre: bool | None = None) -> Self:
        """Return the same model, answering from other vectors. The tables are shared, and not copied.

        Training gives each word an input (word) vector and an output (context) vector.

        Args:
            vectors: "input", "output", or the "mean" or the "sum" of the two. By default, as it is now.
            centre: Whether to subtract the vectors' mean. Trained vectors share one large component, which blurs
                cosines. By default, as it is now.

        Returns:
            The new view. This model is unchanged.

        Raises:
            SettingsError: If `vectors` is unknown, or needs output vectors and the words have none.

        Example:
            >>> model = wv.load("corpus.wv")
            >>> raw = model.using("output", centre=False)
            >>> np.array_equal(raw.vectors, model.output_vectors)
            True
        """
        is_same_table = vectors in (None, self._tables.use)
        if is_same_table and centre in (None, self._tables.centre):
            return self.from_data(self.data, self.notes)
        tables = replace(
            self._tables,
            use=vectors or self._tables.use,
            centre=self._tables.centre if centre is None else bool(centre),
            anchor=self._tables.anchor if is_same_table else None,
        )
        return self.from_data(self.data._replace(tables=tables), self.notes)

    # The vocabulary

    @cached_property
    def words(self) -> list[Key]:
        """The keys in row order, as a read-only list. A mapped model makes it only when it is first asked for."""
        words = self._vocabulary.words
        return words if isinstance(words, list) else FrozenList(words)

    def __getitem__(self, words: Key | Iterable[Key]) -> Floats:
        """Return a copy of a word's vector, or a matrix for a list of words. `UnknownWordError` if one has none."""
        if type(words) is str or type(words) is int:
            row = self._rows.get(words)
            if row is None:
                row = self._finder.find_inexact(words) if type(words) is str else self._finder.find(words)
            if row is not None:
                if self._vectors is None:
                    self._vectors = self.vectors
                return self._vectors[row].copy()  # type: ignore[no-any-return]
            if type(words) is str and (composed := self._compose_word(words)) is not None:
                return composed
        vectors, _ = self._gather(as_query_list(words), raw_inputs=False)
        return vectors[0] if type(words) is not list and is_key(words) else vectors

    def __contains__(self, word: Key) -> bool:
        """Return whether the word is in the vocabulary. A subword model has vectors for others too: see `composed`."""
        if type(word) is str:
            return word in self._rows or self._finder.find_inexact(word) is not None
        return (type(word) is int and word in self._rows) or self._finder.find(word) is not None

    def __iter__(self) -> Iterator[Key]:
        """Iterate over the words, in row order."""
        return iter(self._vocabulary.words)

    def __len__(self) -> int:
        """Return the number of words in the vocabulary."""
        return len(self._vocabulary.words)

    @property
    def phrases(self) -> list[str]:
        """The words that were joined from several, such as "new_york", commonest first."""
        return self._vocabulary.phrases.phrases_among(self.words) if self._vocabulary.phrases else []

    def index(self, word: Key) -> int:
        """Return a word's row.

        Args:
            word: A word, or an item's id.

        Returns:
            Its place in `words`, which is also its row in `vectors`.

        Raises:
            UnknownWordError: If it is not in the vocabulary.

        Example:
            >>> wv.Embeddings(["cat", "dog"], [[1, 0], [0, 1]]).index("dog")
            1
        """
        if (type(word) is str or type(word) is int) and (row := self._rows.get(word)) is not None:
            return row
        row = self._finder.find(word)
        return self._vocabulary.row(word) if row is None else row  # which raises, and says why

    def spelling(self, word: Key) -> Key:
        """Return the key that a query finds.

        Args:
            word: A word as a user might write it.

        Returns:
            The word as the vocabulary spells it, or unchanged if it is not in the vocabulary.

        Example:
            >>> model = wv.Embeddings(["cat"], [[1, 0]], tokenizer=wv.Tokenizer())
            >>> model.spelling("CAT"), model.spelling("Zebra")
            ('cat', 'Zebra')
        """
        row = self._finder.find(word)
        return word if row is None else self._vocabulary.words[row]

    def count(self, word: Key) -> int | None:
        """Return how often a word occurred in the corpus.

        Args:
            word: A word, or an item's id.

        Returns:
            Its count; 0 if it is not in the vocabulary; None if the model has no counts.

        Example:
            >>> model = wv.load("corpus.wv")
            >>> model.count("the") > model.count("water") > model.count("zzyzx") == 0
            True
        """
        if self.counts is None:
            return None
        row = self._rows.get(word) if type(word) is str else None
        if row is None:
            row = self._finder.find(word)
        return 0 if row is None else self.counts.item(row)

    def completions(self, start: str, k: int = 10) -> list[Key]:
        """Return words that begin with some letters, as a search box would suggest them.

        Args:
            start: The letters, in any case.
            k: How many words to return.

        Returns:
            At most `k` words, in row order. If `start` is a word itself, it comes first.

        Raises:
            SettingsError: If `k` is not a whole number of at least 1.

        Example:
            >>> wv.Embeddings(["cart", "dog", "car", "Carol"], np.eye(4)).completions("car")
            ['car', 'cart', 'Carol']
        """
        return self._vocabulary.completions(start, require_whole("k", k, 1))

    def one_hot(self, word: Key) -> Floats:
        """Return a word's one-hot vector. Multiplying it by `vectors` picks the word's row.

        Args:
            word: A word, or an item's id.

        Returns:
            A number for each word of the vocabulary: 1 for this word, and 0 for all others.

        Raises:
            UnknownWordError: If it is not in the vocabulary.

        Example:
            >>> model = wv.Embeddings(["cat", "dog", "car"], [[1, 0], [4, 3], [0, 1]])
            >>> model.one_hot("dog")
            array([0., 1., 0.], dtype=float32)
            >>> model.one_hot("dog") @ model.vectors
            array([4., 3.], dtype=float32)
        """
        vector = np.zeros(len(self), np.float32)
        vector[self.index(word)] = 1
        return vector

    def tokenize(self, text: Text) -> list[Key]:
        """Return the tokens that the model sees in a text: split, folded and joined into phrases as its corpus was.

        Args:
            text: A string, or a list of tokens.

        Returns:
            The tokens, including those that are not in the vocabulary.

        Raises:
            SettingsError: If the text is neither a string nor a list of tokens.

        Example:
            >>> wv.load("corpus.wv").tokenize("The cat sat.")
            ['the', 'cat', 'sat']
        """
        return self._vocabulary.split(text)

    # Unseen words

    def ngrams(self, word: Key, n: int | None = None) -> list[str]:
        """Return the character n-grams that a subword model sees in a word (Bojanowski et al. 2017).

        Args:
            word: Any word, known or not. An item's id has no n-grams.
            n: Return only those of this length.

        Returns:
            The n-grams, shortest first. "<" and ">" mark the word's ends.

        Raises:
            SettingsError: If the model has no n-grams, or none of length `n`.
            UnknownWordError: If an item's id is not in the vocabulary.

        Example:
            >>> wv.load("subwords.wv").ngrams("where", 3)
            ['<wh', 'whe', 'her', 'ere', 're>']
        """
        subwords = self._tables.subwords
        if subwords is None or not subwords.max_n:
            raise SettingsError("This model has no n-grams. Train one with `method='fasttext'`.")
        min_n = subwords.min_n
        max_n = subwords.max_n
        if n is not None:
            n = require_whole("n", n, min_n, max_n)
            min_n = n
            max_n = n
        row = self._finder.find(word)
        if row is None and isinstance(word, str):
            return ngrams(self._fold(word), min_n, max_n)
        key = self._vocabulary.words[self.index(word) if row is None else row]
        was_trained_by_us = subwords.seen_hashes is not None
        if was_trained_by_us:
            [key] = truncate_words([key])
        return ngrams(key, min_n, max_n)

    def composed(self, words: Key | Iterable[Key]) -> dict[Key, Floats]:
        """Return the vectors that a subword model composes for words that are not in its vocabulary.

        An unseen word's vector is the mean of its n-grams' vectors. Every other method takes such a word as it takes a
        known one, so ask this one to learn which words those are.

        Args:
            words: A word, or several.

        Returns:
            A dict from word to vector. It leaves out the known words, and those none of whose n-grams occurred in
            training. It is empty if the model has no n-grams, or answers from its output vectors.

        Example:
            >>> list(wv.load("subwords.wv").composed(["water", "waterr", "жжж"]))
            ['waterr']
        """
        return self._compose(as_query_list(words), raw_inputs=False)

    def _fold(self, word: str) -> str:
        """Return the word as the tokenizer would have spelled it in the corpus."""
        return self._finder.fold(word)

    @cached_property
    def _input_origin(self) -> Floats | None:
        """What centring subtracts from the input vectors, and so from the n-grams' vectors too; None if not centred."""
        return self._tables.origin(self._tables.inputs, self.counts) if self._tables.centre else None

    def _compose_word(self, word: str) -> Floats | None:
        """Return what `_compose_all` gives for one unseen word, or None. This is the quicker way to ask."""
        tables = self._tables
        if tables.subwords is None or tables.use == "output" or not word.strip(_BLANKS):
            return None
        vector = tables.subwords.compose_word(self._finder.fold(word), self._input_origin)
        if vector is not None:
            if tables.use == "sum":
                vector *= 2
            _require_undamaged(vector)
        return vector

    def _compose_all(self, words: Sequence[Any], *, raw_inputs: bool = False) -> tuple[Floats, NDArray[np.bool_]]:
        """Return the vectors that their n-grams give to unseen words, and which of them have one. The rest get zeros.

        The vectors go with `vectors` or, with `raw_inputs`, with the input table as trained.
        """
        if pieces := self._vocabulary.pieces:
            from wordvane.embeddings.static.words import compose_words

            return compose_words(pieces, self._tables.inputs if raw_inputs else self.vectors, words)
        subwords = self._tables.subwords
        use = "input" if raw_inputs else self._tables.use
        if subwords is None or use == "output":  # n-grams have no output vectors
            return np.zeros((len(words), self.dim), np.float32), np.zeros(len(words), bool)
        unusable = _places_without_letters(words)
        strings = list(words)
        for place in unusable:
            strings[place] = ""
        vectors, has_vector = subwords.compose_all(
            self._finder.fold_all(strings), None if raw_inputs else self._input_origin
        )
        if unusable:
            vectors[unusable] = 0
            has_vector[unusable] = False
        if use == "sum":
            vectors *= 2  # the input vector stands in for the output vector too
        _require_undamaged(vectors)
        return vectors, has_vector

    def _compose(self, words: Sequence[Any], *, raw_inputs: bool) -> dict[Key, Floats]:
        """Return vectors for the unseen words that can have one: to go with `vectors`, or with the raw input table."""
        if self._tables.subwords is None and not self._vocabulary.pieces:
            return {}
        unknown = compress(words, (self._finder.find_all(words) == UNKNOWN).tolist())
        unseen = list({word: None for word in unknown if isinstance(word, str)})
        vectors, has_vector = self._compose_all(unseen, raw_inputs=raw_inputs)
        return dict(compress(zip(unseen, vectors, strict=True), has_vector.tolist()))

    def _why_not_composed(self, raw_inputs: bool) -> str:
        """Return what a subword model adds to the message that a word is not in its vocabulary."""
        if not self._tables.subwords or not self._tables.subwords.max_n:
            return ""
        if self._tables.use == "output" and not raw_inputs:
            return ", and n-grams have no output vectors"
        return ", and training saw none of its n-grams"

    def _gather(self, words: Sequence[Any], *, raw_inputs: bool) -> tuple[Floats, RowNumbers]:
        """Return a copy of the words' vectors, and their rows, with `UNKNOWN` for those that were composed.

        It raises if a word has no vector. With `raw_inputs`, the vectors are those of the input table as trained,
        whatever `using` has chosen.
        """
        rows = self._finder.find_all(words)
        unknown = (rows == UNKNOWN).nonzero()[0]
        if not len(unknown):
            return (self._tables.inputs if raw_inputs else self.vectors).take(rows, 0), rows
        are_all_unseen = len(unknown) == len(words)
        unseen = words if are_all_unseen else [words[i] for i in unknown.tolist()]
        composed, has_vector = self._compose_all(unseen, raw_inputs=raw_inputs)
        if not has_vector.all():
            self._vocabulary.row(unseen[int(has_vector.argmin())], self._why_not_composed(raw_inputs))  # raises
        if are_all_unseen:
            return composed, rows
        vectors = (self._tables.inputs if raw_inputs else self.vectors).take(rows, 0)
        vectors[unknown] = composed
        return vectors, rows
