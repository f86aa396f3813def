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
from wordvane._util.wording import count
from wordvane.analysis.axes import Axis, Words
from wordvane.embeddings.embeddings import Embeddings
from wordvane.embeddings.lookup import several
from wordvane.embeddings.native import ModelData
from wordvane.embeddings.search import Floats, normalized
from wordvane.embeddings.tables import Tables
from wordvane.errors import InputError
from wordvane.text.vocabulary import Key, Vocabulary


class Estimate(NamedTuple):
    """A number's mean over the runs that had its words, and where 95% of such runs would put it."""

    mean: float
    low: float
    high: float
    runs: int


class Recurrence(NamedTuple):
    word: Key
    share: float  # of the runs, in which it was among the neighbours
    cosine: Estimate


def _estimate(values: list[float], reach: float = math.inf, draws: float = math.inf) -> Estimate:
    """Student's prediction interval, within ±reach. Percentiles of twenty runs would be too narrow.

    A run is made of `draws` documents or blocks. Few of them understate the variance by 1 / draws, and make it less
    sure, as few runs do.
    """
    from scipy.special import stdtrit

    mean, runs = float(np.mean(values)), len(values)
    half = math.inf
    if runs > 1:
        freedom = 1 / (1 / (runs - 1) + 1 / (draws - 1))
        variance = np.var(values, ddof=1) * (1 + 1 / runs) / (1 - 1 / draws)
        half = float(stdtrit(freedom, 0.975) * np.sqrt(variance))
    return Estimate(mean, max(-reach, mean - half), min(reach, mean + half), runs)


class Runs:
    """Models of one corpus, each from as many documents as it has, drawn with replacement (Antoniak and Mimno 2018).

    Attributes:
        facts: The method, its settings, the seed, the corpus, and what was resampled.
    """

    def __init__(
        self, vocabulary: Vocabulary, counts: NDArray[np.int64], vectors: Floats, facts: dict[str, Any]
    ) -> None:
        """`vectors` is (runs, words, dim), with zeros where a run did not draw a word."""
        self._vocabulary, self._counts, self._vectors, self.facts = vocabulary, counts, vectors, facts

    @cached_property
    def models(self) -> list[Embeddings]:
        """They have the same words and counts: those of the whole corpus."""
        return [Embeddings.from_data(ModelData(self._vocabulary, Tables(one), self._counts)) for one in self._vectors]

    def _having(self, words: Iterable[Key]) -> list[Embeddings]:
        rows = [self._vocabulary.row(word) for word in words]
        has = [bool(run[rows].any(axis=1).all()) for run in self._vectors]
        if not any(has):
            shown = ", ".join(repr(self._vocabulary.words[row]) for row in rows)
            raise InputError(f"No run has vectors for all of {shown}. Choose commoner words.")
        return [model for model, wanted in zip(self.models, has, strict=True) if wanted]

    def estimate(self, measure: Callable[[Embeddings], float], words: Words = ()) -> Estimate:
        """Of any number that a model gives, over the runs that have vectors for `words`."""
        return _estimate([float(measure(model)) for model in self._having(several(words))], draws=self.facts["draws"])

    def similarity(self, a: Key, b: Key) -> Estimate:
        return _estimate([model.similarity(a, b) for model in self._having([a, b])], 1, self.facts["draws"])

    def neighbours(self, word: Key, k: int = 10) -> list[Recurrence]:
        """Every word that is among the k nearest in some run, the most recurrent first."""
        models = self._having([word])
        found = Counter(near for model in models for near, _ in model.most_similar(word, k) if model[near].any())
        rows = [Recurrence(near, times / len(models), self.similarity(word, near)) for near, times in found.items()]
        return sorted(rows, key=lambda row: (-row.share, -row.cosine.mean))

    def place(self, words: Words, left: Words, right: Words) -> dict[Key, Estimate]:
        """Positions on an `Axis`, from left to right. A pole is the mean of those of its words that a run has."""
        poles, words = (
            (several(left), several(right)),
            list(dict.fromkeys(map(self.models[0].spelling, several(words)))),
        )
        directions = {
            model: Axis(model, *poles).direction for model in self.models if all(model[pole].any() for pole in poles)
        }
        places = {}
        for word in words:
            if not (models := [model for model in self._having([word]) if model in directions]):
                raise InputError(f"No run has vectors for both poles and {word!r}. Choose commoner words.")
            positions = [float(normalized(model[word]) @ directions[model]) for model in models]
            places[word] = _estimate(positions, 1, self.facts["draws"])
        return dict(sorted(places.items(), key=lambda place: place[1].mean))

    def summary(self) -> list[tuple[str, str]]:
        runs, words, dim = self._vectors.shape
        return [
            ("Runs", f"{runs:,} of {self.facts['method']}, seed {self.facts['seed']}"),
            ("Vectors", f"{count(words, 'word')} × {dim}"),
            ("Corpus", count(self.facts["corpus"]["tokens"], "token")),
            ("Resampled", count(self.facts["draws"], self.facts["resampled"])),
        ]

    def __repr__(self) -> str:
        return f"<Runs: {len(self._vectors):,} models of {len(self._counts):,} words>"

    def _repr_html_(self) -> str:
        return notebook.table("Models of resampled text", (), self.summary())

    def save(self, path: PathLike) -> None:
        require_native_name(path, ".runs")
        facts, arrays = self._vocabulary.stored()
        arrays |= {"counts": self._counts, "vectors": self._vectors.reshape(-1, self._vectors.shape[2])}
        storage.save(path, storage.kinds.STABILITY, facts | {"training": self.facts}, arrays)


def load(path: PathLike, *, mmap: bool = False) -> Runs:
    facts, arrays = storage.load(path, storage.kinds.STABILITY, mmap=mmap)
    try:
        vocabulary, vectors = Vocabulary.restored(facts, arrays), arrays["vectors"]
        shape = -1, len(vocabulary.words), vectors.shape[1]
        runs = Runs(vocabulary, arrays["counts"].reshape(shape[1]), vectors.reshape(shape), facts["training"])
    except (LookupError, TypeError, ValueError) as error:
        raise storage.damaged(path, "its words, runs or settings cannot be read") from error
    return runs
