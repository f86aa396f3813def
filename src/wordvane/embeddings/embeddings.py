"""The object that every method and every file gives."""

from collections.abc import Callable, Iterable
from functools import cached_property, partial
from itertools import chain, compress
from typing import Any, Self, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wordvane._io.endings import ending_inside, refuse_promise
from wordvane._io.outputs import PathLike
from wordvane._util import notebook
from wordvane._util.validation import require_choice, require_whole
from wordvane.embeddings import native, pooling, shrinking
from wordvane.embeddings.directions import is_answerable, no_direction, total
from wordvane.embeddings.lookup import Hits, Text, several
from wordvane.embeddings.precision import Precision
from wordvane.embeddings.predictor import Predictor
from wordvane.embeddings.search import AnalogyMethod, Floats, Index, Metric, normalized
from wordvane.embeddings.summary import summarize
from wordvane.embeddings.tables import Tables
from wordvane.errors import SettingsError
from wordvane.text.tokenizer import Tokenizer
from wordvane.text.vocabulary import Key, Vocabulary

Query = Key | NDArray[np.floating]  # a word or a vector
Own = int | str | None  # a query as its row, as an unseen word, or None for a vector
_TEXTS_AT_A_TIME = 2_000


def _as_floats(values: ArrayLike) -> Floats:
    try:
        with np.errstate(over="ignore"):
            floats = np.array(values, np.float32, order="C")
    except (ValueError, TypeError) as error:
        raise SettingsError(f"Vectors must be numbers, in rows of one length: {error}") from None
    if not np.isfinite(floats).all():
        raise SettingsError("Vectors must be finite, but these hold NaN or infinity.")
    return floats


class Embeddings(Predictor):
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
        self._adopt(native.ModelData(vocabulary, Tables(matrix)), ())

    def save(self, path: PathLike) -> None:
        """Write the native file, compressed if the name says so. `wordvane.export` writes other tools' formats."""
        advice = "End the name in .wv, or name a format with wordvane.export(model, path, format)"
        refuse_promise(path, ending_inside(path), "in wordvane's own format", advice)
        native.write(path, self.data)

    def shrink(
        self,
        *,
        words: int | None = None,
        dim: int | None = None,
        precision: Precision | None = None,
        ngrams: bool = True,
    ) -> Self:
        """A smaller model that only answers queries: it has no second table and no record of its training.

        Args:
            words: Keep only so many of the first words, and only their n-grams.
            dim: Keep only so many of the vectors' main directions.
            precision: How `save` stores a number. The vectors are rounded now, so they are those that will be loaded.
            ngrams: Whether a subword model keeps its n-grams, which are most of its size.
        """
        precision = precision or self._tables.precision
        require_choice("precision", precision, get_args(Precision))
        words = None if words is None else require_whole("words", words, 1)
        dim = self.dim if dim is None else require_whole("dim", dim, 1, self.dim)
        return self.from_data(shrinking.shrunk(self, words, dim, precision, ngrams))

    def __deepcopy__(self, _memo: object) -> Self:
        return self

    def __repr__(self) -> str:
        return f"<Embeddings: {len(self):,} words × {self.dim}{f', {self.training.method}' if self.training else ''}>"

    def summary(self) -> list[tuple[str, str]]:
        """The lines that `wordvane info` shows."""
        return summarize(self)

    def _repr_html_(self) -> str:
        return notebook.table("Word vectors", (), self.summary())

    def similarities(self, words: Iterable[Query], others: Iterable[Query] | None = None) -> Floats:
        """(words, others): their cosines. By default, the words' with each other."""
        rows = self._resolve(several(words), "cosine")[0]
        columns = rows if others is None else self._resolve(several(others), "cosine")[0]
        return np.asarray(np.clip(rows @ columns.T, -1, 1))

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

        Raises:
            InputError: If the query has no direction: its vector is all zeros, or its terms cancel.
        """
        added, subtracted = several(query), several(minus)
        if not added and not subtracted:
            raise SettingsError("Give at least one word to find neighbours for.")
        vectors, own = self._resolve(added + subtracted, metric)
        vectors[len(added) :] *= -1
        pooled = total(vectors)
        if not pooled.any():
            raise no_direction(added + subtracted, vectors)
        return self._search(partial(Index.scores, metric=metric), pooled[None], [own], k, among)[0]

    def most_similar_each(
        self, queries: Iterable[Query], k: int = 10, *, among: Iterable[Key] | None = None, metric: Metric = "cosine"
    ) -> list[Hits]:
        """`most_similar` for each of many words or vectors, far faster than a loop.

        A query whose vector is all zeros has no neighbours, and gets an empty list.
        """
        vectors, own = self._resolve(several(queries), metric)
        has_direction = np.asarray(vectors.any(axis=1))
        owns = [[one] for one in compress(own, has_direction)]
        answers = iter(self._search(partial(Index.scores, metric=metric), vectors[has_direction], owns, k, among))
        return [next(answers) if is_answered else Hits() for is_answered in has_direction]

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
        """The best answers to "a is to b as c is to what?", other than those three.

        Raises:
            InputError: If one of the three has a vector of zeros, or they cancel.
        """
        require_choice("method", method, ("3cosadd", "3cosmul"))
        vectors, own = self._resolve([a, b, c], "cosine")
        if not is_answerable(vectors[None], method)[0]:
            raise no_direction([a, b, c], vectors)
        return self._search(partial(Index.analogy_scores, method=method), vectors[None], [own], k, among)[0]

    def _resolve(self, queries: list[Any], metric: Metric) -> tuple[Floats, list[Own]]:
        """The queries' vectors, at length 1 for the cosine, and what each one was."""
        require_choice("metric", metric, ("cosine", "dot"))
        vectors, own = np.empty((len(queries), self.dim), np.float32), list[Own]([None] * len(queries))
        words = [i for i, query in enumerate(queries) if not isinstance(query, np.ndarray)]
        vectors[words], rows = self._look_up([queries[i] for i in words])
        for i, row in zip(words, rows, strict=True):
            own[i] = queries[i] if row < 0 else row
        for i, query in enumerate(queries):
            if own[i] is None:
                if query.shape != (self.dim,):
                    raise SettingsError(
                        f"This model's vectors have {self.dim} numbers, but the query has shape {query.shape}."
                    )
                vectors[i] = _as_floats(query)
        if metric == "cosine":
            # Scaling by a power of two is exact, and keeps the squares of tiny or huge numbers within float32.
            _, exponents = np.frexp(np.abs(vectors).max(axis=1, keepdims=True))
            vectors = normalized(np.ldexp(vectors, -exponents))
        return vectors, own

    @cached_property
    def _index(self) -> Index:
        return Index(self.vectors)

    def _search(
        self,
        score: Callable[[Index, Floats], Floats],
        queries: Floats,
        owns: list[list[Own]],
        k: int,
        among: Iterable[Key] | None,
    ) -> list[Hits]:
        k, index, words, unseen = require_whole("k", k, 1), self._index, self.words, set[Key]()
        if among is None:
            excluded = [[own for own in query if isinstance(own, int)] for query in owns]
        else:
            candidates = several(among)
            vectors, rows = self._look_up(candidates)
            firsts: dict[Own, int] = {}  # one spelling for each row, and for each unseen word
            for i, row in enumerate(rows):
                firsts.setdefault(self._fold(candidates[i]) if row < 0 else row, i)
            places, index = {own: place for place, own in enumerate(firsts)}, Index(vectors[list(firsts.values())])
            words = [candidates[i] if rows[i] < 0 else words[rows[i]] for i in firsts.values()]
            unseen = {candidates[i] for i in firsts.values() if rows[i] < 0}
            folded = ([self._fold(own) if isinstance(own, str) else own for own in query] for query in owns)
            excluded = [[places[own] for own in query if own in places] for query in folded]
        answers = []
        for query, (best, scores) in zip(owns, index.best(score, queries, excluded, k), strict=True):
            found = [words[row] for row in best.tolist()]
            composed = chain((own for own in query if isinstance(own, str)), filter(unseen.__contains__, found))
            answers.append(Hits(zip(found, scores.tolist(), strict=True), composed))
        return answers

    def embed(
        self, texts: str | Iterable[Text], *, tokenizer: Tokenizer | None = None, weights: ArrayLike | None = None
    ) -> Floats:
        """A row for each text or token list: the mean over its words that have vectors, or zeros if none has.

        One string gives one vector. A model from fastText's files gives fastText's sentence vectors.

        Args:
            tokenizer: For models from other tools, which otherwise split at spaces.
            weights: One for each of the model's words, to make it a weighted mean. A composed word weighs 1.
        """
        shares = None if weights is None else _as_floats(weights)
        if shares is not None and (shares.shape != (len(self),) or shares.min() < 0):
            raise SettingsError(f"weights must be {len(self):,} numbers of at least 0, one for each word.")
        given, rule = several(texts), self._tables.pooling if weights is None else "mean"
        if rule != "mean" and tokenizer is None:
            given = [pooling.fasttext_tokens(text) if isinstance(text, str) else text for text in given]
        means = np.zeros((len(given), self.dim), np.float32)
        for start in range(0, len(given), _TEXTS_AT_A_TIME):
            span = slice(start, start + _TEXTS_AT_A_TIME)
            batch = [self._vocabulary.split(text, tokenizer) for text in given[span]]
            if rule == "rows":
                means[span] = pooling.row_means(self, batch)
            else:
                means[span] = pooling.word_means(self, batch, shares, as_units=rule == "unit")
        return means[0] if isinstance(texts, str) else means


def require_model(model: object) -> None:
    if not isinstance(model, Embeddings):
        advice = "Call its to_embeddings()" if hasattr(model, "to_embeddings") else "Open a file with wordvane.load"
        raise SettingsError(f"Expected a model, not a {type(model).__name__}. {advice}.")
