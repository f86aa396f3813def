"""Models of resampled documents, and what they agree on."""

import math
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane._io import storage
from wordvane._io.endings import require_native_name
from wordvane._io.outputs import PathLike
from wordvane._util import notebook
from wordvane._util.hints import hints_in_methods, hints_keywords
from wordvane._util.wording import count
from wordvane.analysis.axes import Axis, Words
from wordvane.embeddings.embeddings import Embeddings
from wordvane.embeddings.lookup import as_query_list
from wordvane.embeddings.native import ModelData
from wordvane.embeddings.search import Floats, normalized
from wordvane.embeddings.tables import Tables
from wordvane.errors import InputError
from wordvane.text.vocabulary import Key, Vocabulary

_MAX_COSINE = 1


class Estimate(NamedTuple):
    """A number's mean over the runs that had its words, and where 95% of such runs would put it.

    Attributes:
        mean: The mean over those runs.
        low: The lower end of the 95% prediction interval.
        high: Its upper end.
        runs: The number of those runs.
    """

    mean: float
    low: float
    high: float
    runs: int


class Recurrence(NamedTuple):
    """How often a word is among another's nearest neighbours.

    Attributes:
        word: The neighbour.
        share: The share of the runs in which it was among the nearest.
        cosine: The cosine of the two words.
    """

    word: Key
    share: float
    cosine: Estimate


def prediction_interval(values: list[float], *, bound: float = math.inf, blocks: float = math.inf) -> Estimate:
    """Return the values' mean, with Student's 95% prediction interval for one more, cut to ±bound.

    Percentiles of twenty runs would be too narrow. For n values with the sample variance s², from runs that were each
    drawn from B blocks, the interval is

        mean ± t · √(s² (1 + 1/n) / (1 - 1/B)),   where t has 1 / (1/(n - 1) + 1/(B - 1)) degrees of freedom.

    The terms in B are there as few blocks understate the variance by 1/B, and make it less sure, as few runs do.
    """
    from scipy.special import stdtrit

    runs = len(values)
    mean = float(np.mean(values))
    half_width = math.inf
    if runs > 1:
        degrees_of_freedom = 1 / (1 / (runs - 1) + 1 / (blocks - 1))
        variance = np.var(values, ddof=1) * (1 + 1 / runs) / (1 - 1 / blocks)
        half_width = float(stdtrit(degrees_of_freedom, 0.975) * np.sqrt(variance))
    return Estimate(mean=mean, low=max(-bound, mean - half_width), high=min(bound, mean + half_width), runs=runs)


@hints_in_methods
class Runs:
    """Models of one corpus, each from as many documents as it has, drawn with replacement (Antoniak and Mimno 2018).

    Get them from `wordvane.stability.train` or `load`. A run that drew none of a word's documents has no vector for
    it, and is left out of the estimates about that word.

    Attributes:
        metadata: The method, its settings, the seed, the corpus, and what was resampled.
    """

    def __init__(
        self, vocabulary: Vocabulary, counts: NDArray[np.int64], vectors: Floats, metadata: dict[str, Any]
    ) -> None:
        self._vocabulary = vocabulary
        self._counts = counts
        self._vectors = vectors  # (runs, words, dim), with zeros where a run did not draw a word
        self.metadata = metadata

    @cached_property
    def models(self) -> list[Embeddings]:
        """Each run's model. All have the words and counts of the whole corpus, with zeros for a word not drawn."""
        return [
            Embeddings.from_data(ModelData(self._vocabulary, Tables(vectors), self._counts))
            for vectors in self._vectors
        ]

    def estimate(self, measure: Callable[[Embeddings], float], words: Words = ()) -> Estimate:
        """Find how far any number that a model gives varies between the runs.

        Args:
            measure: A function from a model to the number.
            words: The words that it needs. Runs that lack a vector for one of them are left out.

        Returns:
            The number's mean, and its 95% prediction interval.

        Raises:
            UnknownWordError: A word is not in the vocabulary.
            InputError: No run has vectors for all the words.

        Example:
            >>> runs = wv.stability.load("corpus.runs")
            >>> def lead(model):
            ...     return model.similarity("water", "river") - model.similarity("water", "law")
            >>> runs.estimate(lead, ["water", "river", "law"])
            Estimate(mean=..., low=..., high=..., runs=5)
        """
        values = [float(measure(model)) for model in self._models_with(as_query_list(words))]
        return prediction_interval(values, blocks=self.metadata["draws"])

    def similarity(self, a: Key, b: Key) -> Estimate:
        """Find the cosine of two words, and how far it varies between the runs.

        Args:
            a: One word.
            b: The other.

        Returns:
            The mean cosine, and its 95% prediction interval.

        Raises:
            UnknownWordError: A word is not in the vocabulary.
            InputError: No run has vectors for both words.

        Example:
            >>> cosine = wv.stability.load("corpus.runs").similarity("water", "river")
            >>> cosine.low < cosine.mean < cosine.high, cosine.runs
            (True, 5)
        """
        return self._estimate_cosine([model.similarity(a, b) for model in self._models_with([a, b])])

    def neighbours(self, word: Key, k: int = 10) -> list[Recurrence]:
        """Find every word that is among a word's k nearest in some run.

        Args:
            word: The word whose neighbours are counted.
            k: How many neighbours each run gives.

        Returns:
            The neighbours, the most recurrent first, and among those the nearest.

        Raises:
            UnknownWordError: The word is not in the vocabulary.
            InputError: No run has a vector for it.
            SettingsError: `k` is not a positive whole number.

        Example:
            >>> wv.stability.load("corpus.runs").neighbours("water", k=3)[0]
            Recurrence(word=..., share=..., cosine=Estimate(...))
        """
        models = self._models_with([word])
        runs_by_neighbour = Counter[Key]()
        for model in models:
            neighbours = [neighbour for neighbour, _ in model.most_similar(word, k)]
            runs_by_neighbour.update(neighbour for neighbour in neighbours if model[neighbour].any())
        recurrences = [
            Recurrence(neighbour, share=runs / len(models), cosine=self.similarity(word, neighbour))
            for neighbour, runs in runs_by_neighbour.items()
        ]
        return sorted(recurrences, key=lambda recurrence: (-recurrence.share, -recurrence.cosine.mean))

    def place(self, words: Words, left: Words, right: Words) -> dict[Key, Estimate]:
        """Find where words lie on a `wordvane.Axis`, and how far that varies between the runs.

        In each run, a pole is the mean of those of its words that the run has.

        Args:
            words: The word or words to place.
            left: Those of one pole.
            right: Those of the other.

        Returns:
            Each word's cosine with the axis, from left to right. Its side is clear if the interval excludes 0.

        Raises:
            UnknownWordError: A word is not in the vocabulary.
            InputError: No run has vectors for both poles and one of the words.
            SettingsError: A word is in both poles, or their means are the same.

        Example:
            >>> runs = wv.stability.load("corpus.runs")
            >>> places = runs.place(["water", "law"], left="water", right="law")
            >>> list(places), places["water"].mean < 0
            (['water', 'law'], True)
        """
        left_words = as_query_list(left)
        right_words = as_query_list(right)
        distinct_words = dict.fromkeys(map(self.models[0].spelling, as_query_list(words)))
        directions = {
            model: Axis(model, left_words, right_words).direction
            for model in self.models
            if model[left_words].any() and model[right_words].any()
        }
        places = {}
        for word in distinct_words:
            models = [model for model in self._models_with([word]) if model in directions]
            if not models:
                raise InputError(f"No run has vectors for both poles and {word!r}. Choose commoner words.")
            positions = [float(normalized(model[word]) @ directions[model]) for model in models]
            places[word] = self._estimate_cosine(positions)
        return {word: places[word] for word in sorted(places, key=lambda word: places[word].mean)}

    def summary(self) -> list[tuple[str, str]]:
        """Describe the runs, as `wordvane info` does.

        Returns:
            (heading, text) pairs.

        Example:
            >>> wv.stability.load("corpus.runs").summary()[0]
            ('Runs', '5 of skipgram, seed 1')
        """
        runs, words, dim = self._vectors.shape
        return [
            ("Runs", f"{runs:,} of {self.metadata['method']}, seed {self.metadata['seed']}"),
            ("Vectors", f"{count(words, 'word')} × {dim}"),
            ("Corpus", count(self.metadata["corpus"]["tokens"], "token")),
            ("Resampled", count(self.metadata["draws"], self.metadata["resampled"])),
        ]

    def save(self, path: PathLike) -> None:
        """Write all the runs to one file, for `wordvane.stability.load`.

        Args:
            path: The file. Its usual ending is .runs.

        Raises:
            SettingsError: The path has the ending of another format.
            OutputError: The file cannot be written.

        Example:
            >>> wv.stability.load("corpus.runs").save("copy.runs")
        """
        require_native_name(path, ".runs")
        metadata, arrays = self._vocabulary.to_arrays()
        dim = self._vectors.shape[2]
        arrays |= {"counts": self._counts, "vectors": self._vectors.reshape(-1, dim)}
        storage.save(path, storage.kinds.STABILITY, metadata | {"training": self.metadata}, arrays)

    def __repr__(self) -> str:
        return f"<Runs: {len(self._vectors):,} models of {len(self._counts):,} words>"

    def _repr_html_(self) -> str:
        return notebook.table("Models of resampled text", (), self.summary())

    def _models_with(self, words: Iterable[Key]) -> list[Embeddings]:
        """Return the models of the runs that have a vector for each of the words. Raise if none has."""
        rows = [self._vocabulary.row(word) for word in words]
        models = [
            model for model, vectors in zip(self.models, self._vectors, strict=True) if vectors[rows].any(axis=1).all()
        ]
        if not models:
            listed_words = ", ".join(repr(self._vocabulary.words[row]) for row in rows)
            raise InputError(f"No run has vectors for all of {listed_words}. Choose commoner words.")
        return models

    def _estimate_cosine(self, cosines: list[float]) -> Estimate:
        """Return the estimate from each run's cosine, with an interval that stays between -1 and 1."""
        return prediction_interval(cosines, bound=_MAX_COSINE, blocks=self.metadata["draws"])


@hints_keywords
def load(path: PathLike, *, mmap: bool = False) -> Runs:
    """Read the runs that `Runs.save` or `wordvane stability train` wrote.

    Args:
        path: The file.
        mmap: Map the vectors from the file in place of reading them, so that processes share their memory. The file
            must then stay as it is.

    Returns:
        The runs.

    Raises:
        InputError: The file cannot be read.
        FormatError: It is damaged, or of another kind.

    Example:
        >>> wv.stability.load("corpus.runs")
        <Runs: 5 models of ... words>
    """
    metadata, arrays = storage.load(path, storage.kinds.STABILITY, mmap=mmap)
    try:
        vocabulary = Vocabulary.from_arrays(metadata, arrays)
        words = len(vocabulary.words)
        dim = arrays["vectors"].shape[1]
        counts = arrays["counts"].reshape(words)  # which fails unless there is one for each word
        vectors = arrays["vectors"].reshape(-1, words, dim)
        return Runs(vocabulary, counts, vectors, metadata["training"])
    except (LookupError, TypeError, ValueError) as error:
        raise storage.damaged(path, "its words, runs or settings cannot be read") from error
