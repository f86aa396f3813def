"""The object that every method and every file gives."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wordvane.embeddings import native, prediction, sampling
from wordvane.embeddings.record import TrainingRecord
from wordvane.embeddings.search import AnalogyMethod, Floats, Index, Metric, top_rows, unit
from wordvane.embeddings.tables import Table, Tables
from wordvane.embeddings.vocabulary import Key, Vocabulary, is_key
from wordvane.errors import FormatError, SettingsError, require_choice, require_whole
from wordvane.frozen import read_only
from wordvane.outputs import PathLike
from wordvane.text.tokenizer import Tokenizer

Query = Key | NDArray[np.floating]  # a word or a vector
Hits = list[tuple[Key, float]]
Text = str | Iterable[Key]


def _as_floats(values: ArrayLike) -> Floats:
    try:
        with np.errstate(over="ignore"):
            floats = np.array(values, np.float32, order="C")
    except (ValueError, TypeError) as error:
        raise SettingsError(f"Vectors must be numbers, in rows of one length: {error}") from None
    if not np.isfinite(floats).all():
        raise SettingsError("Vectors must be finite, but these hold NaN or infinity.")
    return floats


def _several(queries: Any) -> list[Any]:
    """One query, or several, as a list. An array of floats with one axis is a vector; one of integers is ids."""
    is_vector = isinstance(queries, np.ndarray) and queries.ndim == 1 and queries.dtype.kind == "f"
    return (
        [queries]
        if is_vector or isinstance(queries, str | bytes) or not isinstance(queries, Iterable)
        else list(queries)
    )


class Embeddings:
    """Words and their vectors. It never changes; `using` gives another view of the same tables.

    Attributes:
        words: The keys in row order, commonest first in a trained model.
        counts: How often each occurred, if known.
        tokenizer: What queries and texts go through, if anything.
        training: The method, settings, losses and corpus, if wordvane trained it.
        notes: What was repaired while its file was loaded.
    """

    def __init__(self, words: Iterable[Key], vectors: ArrayLike, *, tokenizer: Tokenizer | None = None) -> None:
        vocabulary, matrix = Vocabulary(words, tokenizer), _as_floats(vectors)
        if matrix.ndim != 2 or len(matrix) != len(vocabulary.words) or not matrix.size:
            raise SettingsError(
                f"{len(vocabulary.words):,} words need a matrix with a row for each, not shape {matrix.shape}."
            )
        self._adopt(native.Parts(vocabulary, Tables(matrix)), ())

    @classmethod
    def from_parts(cls, parts: native.Parts, notes: Iterable[str] = ()) -> Self:
        """For trainers and readers, whose parts are checked already and are not copied."""
        model = cls.__new__(cls)
        model._adopt(parts, notes)
        return model

    def _adopt(self, parts: native.Parts, notes: Iterable[str]) -> None:
        self.parts, self._vocabulary, self._tables = parts, parts.vocabulary, parts.tables
        self.words: list[Key] = parts.vocabulary.words
        self.counts: NDArray[np.int64] | None = None if parts.counts is None else read_only(parts.counts)
        self.tokenizer: Tokenizer | None = parts.vocabulary.tokenizer
        self.training: TrainingRecord | None = parts.training
        self.notes = tuple(notes)

    def save(self, path: PathLike) -> None:
        """Write the native file, which holds everything. `wordvane.export` writes other tools' formats."""
        native.write(path, self.parts)

    # Words and vectors

    @cached_property
    def vectors(self) -> Floats:
        """(words, dim), read-only: what every query uses."""
        vectors = self._tables.vectors(self.counts)
        if not np.isfinite(vectors.sum(dtype=np.float64)):
            raise FormatError("The model's file is damaged: its vectors hold NaN or infinity. Copy or save it again.")
        return read_only(vectors)

    @property
    def input_vectors(self) -> Floats:
        """The input table as trained, not centred."""
        return read_only(self._tables.inputs)

    @property
    def output_vectors(self) -> Floats:
        """The output table as trained, not centred."""
        return read_only(self._tables.word_outputs())

    @property
    def dim(self) -> int:
        return int(self._tables.inputs.shape[1])

    def using(self, vectors: Table | None = None, *, centre: bool | None = None) -> Self:
        """The same model, answering from its `input` or `output` vectors or their `mean`, centred on zero or not."""
        tables = replace(
            self._tables,
            use=vectors or self._tables.use,
            centre=self._tables.centre if centre is None else bool(centre),
        )
        return self.from_parts(self.parts._replace(tables=tables), self.notes)

    def index(self, word: Key) -> int:
        """The word's row."""
        return self._vocabulary.row(word)

    def one_hot(self, word: Key) -> Floats:
        """A 1 at the word's row, among zeros: `one_hot(word) @ vectors` is its vector."""
        vector = np.zeros(len(self), np.float32)
        vector[self.index(word)] = 1
        return vector

    def __getitem__(self, words: Key | Iterable[Key]) -> Floats:
        """A copy of a word's vector, or a matrix for a list of words."""
        rows = [self.index(word) for word in _several(words)]
        found: Floats = self.vectors[rows][0] if is_key(words) else self.vectors[rows]
        return found

    def __contains__(self, word: Key) -> bool:
        return self._vocabulary.find(word) is not None

    def __iter__(self) -> Iterator[Key]:
        return iter(self.words)

    def __len__(self) -> int:
        return len(self.words)

    def __repr__(self) -> str:
        return f"<Embeddings: {len(self):,} words × {self.dim}{f', {self.training.method}' if self.training else ''}>"

    # Similarity

    def similarity(self, a: Query, b: Query, *, metric: Metric = "cosine") -> float:
        """The cosine, or dot product, of two words or vectors. A zero vector's cosine is 0."""
        first, second = self._resolve([a, b], metric)[0]
        return float(first @ second if metric == "dot" else np.clip(first @ second, -1, 1))

    def most_similar(
        self,
        query: Query | Iterable[Query],
        k: int = 10,
        *,
        minus: Query | Iterable[Query] = (),
        among: Iterable[Key] | None = None,
        metric: Metric = "cosine",
    ) -> Hits:
        """The k nearest words, with their scores. The query's own words are left out.

        Args:
            query: A word or a vector, or several, which are summed (at length 1, for the cosine).
            minus: Words or vectors to subtract.
            among: The candidates; by default, all words.
        """
        added, subtracted = _several(query), _several(minus)
        if not added and not subtracted:
            raise SettingsError("Give at least one word to find neighbours for.")
        vectors, rows = self._resolve(added + subtracted, metric)
        pooled = vectors[: len(added)].sum(axis=0) - vectors[len(added) :].sum(axis=0)
        return self._search(partial(Index.scores, metric=metric), pooled[None], [rows], k, among)[0]

    def most_similar_each(
        self, queries: Iterable[Query], k: int = 10, *, among: Iterable[Key] | None = None, metric: Metric = "cosine"
    ) -> list[Hits]:
        """`most_similar` for each of many words or vectors, far faster than a loop."""
        vectors, rows = self._resolve(_several(queries), metric)
        return self._search(partial(Index.scores, metric=metric), vectors, [[row] for row in rows], k, among)

    def analogy(
        self,
        a: Query,
        b: Query,
        c: Query,
        k: int = 10,
        *,
        method: AnalogyMethod = "3cosadd",
        among: Iterable[Key] | None = None,
    ) -> Hits:
        """The best answers to "a is to b as c is to what?", other than those three."""
        require_choice("method", method, ("3cosadd", "3cosmul"))
        vectors, rows = self._resolve([a, b, c], "cosine")
        return self._search(partial(Index.analogy_scores, method=method), vectors[None], [rows], k, among)[0]

    def _resolve(self, queries: list[Any], metric: Metric) -> tuple[Floats, list[int]]:
        """The queries' vectors, at length 1 for the cosine, and their rows: -1 for a query that was a vector."""
        require_choice("metric", metric, ("cosine", "dot"))
        vectors = np.empty((len(queries), self.dim), np.float32)
        rows = [-1 if isinstance(query, np.ndarray) else self.index(query) for query in queries]
        for i, (query, row) in enumerate(zip(queries, rows, strict=True)):
            if row < 0 and query.shape != (self.dim,):
                raise SettingsError(
                    f"This model's vectors have {self.dim} numbers, but the query has shape {query.shape}."
                )
            vectors[i] = _as_floats(query) if row < 0 else self.vectors[row]
        return unit(vectors) if metric == "cosine" else vectors, rows

    @cached_property
    def _index(self) -> Index:
        return Index(self.vectors)

    def _search(
        self,
        score: Callable[[Index, Floats], Floats],
        queries: Floats,
        own_rows: list[list[int]],
        k: int,
        among: Iterable[Key] | None,
    ) -> list[Hits]:
        k, index, words = require_whole("k", k, 1), self._index, self.words
        if among is not None:
            places = {row: place for place, row in enumerate(dict.fromkeys(map(self.index, _several(among))))}
            index, words = Index(self.vectors[list(places)]), [words[row] for row in places]
            own_rows = [[places.get(row, -1) for row in rows] for rows in own_rows]
        found = index.best(partial(score, index), queries, [[row for row in rows if row >= 0] for rows in own_rows], k)
        return [
            list(zip([words[row] for row in rows.tolist()], scores.tolist(), strict=True)) for rows, scores in found
        ]

    # Texts

    def tokenize(self, text: Text) -> list[Key]:
        """The tokens that `embed` sees in a text, unknown ones included."""
        return self._vocabulary.split(text)

    def embed(self, texts: str | Iterable[Text], *, tokenizer: Tokenizer | None = None) -> Floats:
        """A row for each text or token list: the mean of its known words' vectors, or zeros if it has none.

        One string gives one vector. `tokenizer` is for models from other tools, which otherwise split at spaces.
        """
        batch = [texts] if isinstance(texts, str) else _several(texts)
        means = np.zeros((len(batch), self.dim), np.float32)
        for i, text in enumerate(batch):
            if rows := self._vocabulary.known_rows(text, tokenizer):
                means[i] = self.vectors[rows].mean(axis=0, dtype=np.float64)
        return means[0] if isinstance(texts, str) else means

    # What training saw, and what the model predicts

    def predict_context(self, word: Key, k: int | None = 10, *, raw: bool = False) -> Hits:
        """The likeliest words around `word`, with P(context word | word) by the softmax; all words if k is None.

        Negative sampling learns a word's odds against noise, so log P(noise) is added to its score. It also leaves
        a word's score with itself far too high, so that word gets 0. With `raw`, neither is done.
        """
        return self._predict([self.index(word)], k, raw)

    def predict_centre(self, context: Text, k: int | None = 10, *, raw: bool = False) -> Hits:
        """The likeliest words for the gap in a context, from the mean input vector of its known words."""
        tokens = self.tokenize(context)
        if not tokens:
            raise SettingsError("The context has no words.")
        return self._predict(self._vocabulary.known_rows(tokens) or [self.index(tokens[0])], k, raw)

    def pair_score(self, word: Key, context: Key) -> float:
        """σ(u·v) for the word's input vector v and the context word's output vector u."""
        score = np.array(self.input_vectors[self.index(word)] @ self.output_vectors[self.index(context)], float)
        return float(np.exp(prediction.log_sigmoid(score)))

    def training_pairs(self, sentence: Text) -> list[sampling.Pair]:
        """The examples that a sentence gives once unknown words are dropped, if subsampling keeps all the rest."""
        record, _ = self._trained()
        words = [self.words[row] for row in self._vocabulary.known_rows(sentence)]
        return sampling.training_pairs(
            words, record.settings["window"], record.settings["dynamic_window"], record.method == "cbow"
        )

    def keep_probability(self, word: Key) -> float:
        """The chance that subsampling kept an occurrence of the word."""
        record, counts = self._trained()
        return float(
            sampling.keep_probabilities(counts, record.settings["sample"], record.settings["sample_rule"])[
                self.index(word)
            ]
        )

    def noise_probability(self, word: Key) -> float:
        """The chance that a negative sample was this word; 0 if training drew none."""
        row, noise = self.index(word), self._noise()
        return 0.0 if noise is None else float(noise[row])

    def _trained(self) -> tuple[TrainingRecord, NDArray[np.int64]]:
        if self.training is None or self.counts is None:
            raise SettingsError("This needs a model that wordvane trained; other tools' files hold only the vectors.")
        return self.training, self.counts

    def _noise(self) -> NDArray[np.float64] | None:
        record, counts = self._trained()
        exponent = record.settings["noise_exponent"]
        return None if exponent is None else sampling.noise_probabilities(counts, exponent)

    def _predict(self, rows: list[int], k: int | None, raw: bool) -> Hits:
        noise, tables = self._noise(), self._tables
        hidden = tables.inputs[rows].mean(axis=0)
        if tables.outputs is not None and tables.tree is not None:
            chances = prediction.tree_probabilities((tables.outputs @ hidden).astype(float), tables.tree)
        else:
            scores = (tables.word_outputs() @ hidden).astype(float)
            if noise is not None and not raw:
                scores += np.log(noise)
                if len(set(rows)) < len(self):
                    scores[rows] = -np.inf
            chances = prediction.softmax(scores)
        best = top_rows(chances, len(self) if k is None else require_whole("k", k, 1))
        return [(self.words[row], float(chances[row])) for row in best]
