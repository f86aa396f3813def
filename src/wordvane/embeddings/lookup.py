"""From words to their vectors."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from wordvane._util import notebook
from wordvane._util.frozen import read_only
from wordvane._util.validation import require_whole
from wordvane.embeddings import native
from wordvane.embeddings.ngrams import cut_short, ngrams
from wordvane.embeddings.record import TrainingRecord
from wordvane.embeddings.search import Floats, is_finite
from wordvane.embeddings.tables import Table
from wordvane.errors import FormatError, SettingsError
from wordvane.text.tokenizer import Tokenizer
from wordvane.text.vocabulary import Key, is_key

Text = str | Iterable[Key]


class Hits(list[tuple[Key, float]]):
    """(word, score) pairs, best first. `composed` names the unseen words whose vectors were made from n-grams."""

    def __init__(self, pairs: Iterable[tuple[Key, float]] = (), composed: Iterable[Key] = ()) -> None:
        super().__init__(pairs)
        self.composed = tuple(dict.fromkeys(composed))

    def __repr__(self) -> str:
        return f"Hits({list(self)}, composed={self.composed})" if self.composed else repr(list(self))

    def _repr_html_(self) -> str:
        return notebook.table("", ("Word", "Score"), ((str(word), score) for word, score in self))


def several(queries: Any) -> list[Any]:
    """One query, or several, as a list. An array of floats with one axis is a vector; one of integers is ids."""
    is_vector = isinstance(queries, np.ndarray) and queries.ndim == 1 and queries.dtype.kind == "f"
    return (
        [queries]
        if is_vector or isinstance(queries, str | bytes) or not isinstance(queries, Iterable)
        else list(queries)
    )


def _intact(vectors: Floats) -> Floats:
    if not is_finite(vectors):
        raise FormatError("The model's file is damaged: its vectors hold NaN or infinity. Copy or save it again.")
    return vectors


class Lookup:
    """The part of `Embeddings` that finds a word's row, or composes an unseen word's vector."""

    @classmethod
    def from_data(cls, parts: native.ModelData, notes: Iterable[str] = ()) -> Self:
        """For trainers and readers, whose parts are checked already and are not copied."""
        model = cls.__new__(cls)
        model._adopt(parts, notes)
        return model

    def _adopt(self, parts: native.ModelData, notes: Iterable[str]) -> None:
        self.data, self._vocabulary, self._tables = parts, parts.vocabulary, parts.tables
        self.words: list[Key] = parts.vocabulary.words
        self.counts: NDArray[np.int64] | None = None if parts.counts is None else read_only(parts.counts)
        self.tokenizer: Tokenizer | None = parts.vocabulary.tokenizer
        self.training: TrainingRecord | None = parts.training
        self.notes = tuple(notes)

    @cached_property
    def vectors(self) -> Floats:
        """(words, dim), read-only: what every query uses."""
        return read_only(_intact(self._tables.vectors(self.counts)))

    @property
    def input_vectors(self) -> Floats:
        """The input, or word, table as trained, not centred."""
        return read_only(self._tables.inputs)

    @property
    def output_vectors(self) -> Floats:
        """The output, or context, table as trained, not centred."""
        return read_only(self._tables.word_outputs())

    @property
    def biases(self) -> Floats | None:
        """GloVe's, as (2, words): the words' and then the contexts'. None for other methods."""
        return None if self._tables.biases is None else read_only(self._tables.biases)

    @property
    def phrases(self) -> list[str]:
        """The words that were joined from several, commonest first."""
        return self._vocabulary.phrases.among(self.words) if self._vocabulary.phrases else []

    @property
    def dim(self) -> int:
        return int(self._tables.inputs.shape[1])

    def using(self, vectors: Table | None = None, *, centre: bool | None = None) -> Self:
        """The same model, answering from `input` or `output` vectors or their `mean` or `sum`, centred or not."""
        tables = replace(
            self._tables,
            use=vectors or self._tables.use,
            centre=self._tables.centre if centre is None else bool(centre),
            anchor=self._tables.anchor if vectors in (None, self._tables.use) else None,
        )
        return self.from_data(self.data._replace(tables=tables), self.notes)

    def index(self, word: Key) -> int:
        """The word's row."""
        return self._vocabulary.row(word)

    def spelling(self, word: Key) -> Key:
        """The word as the vocabulary has it, or as it is given if the vocabulary does not."""
        return self.words[self.index(word)] if word in self else word

    def count(self, word: Key) -> int | None:
        """How often the word occurred: 0 if it is not in the vocabulary, and None if the model has no counts."""
        return None if self.counts is None else int(self.counts[self.index(word)]) if word in self else 0

    def completions(self, start: str, k: int = 10) -> list[Key]:
        """The first k words that begin so, in any letter case. The word itself, if it is known, comes first."""
        return self._vocabulary.completions(start, require_whole("k", k, 1))

    def one_hot(self, word: Key) -> Floats:
        """A 1 at the word's row, among zeros: `one_hot(word) @ vectors` is its vector."""
        vector = np.zeros(len(self), np.float32)
        vector[self.index(word)] = 1
        return vector

    def __getitem__(self, words: Key | Iterable[Key]) -> Floats:
        """A copy of a word's vector, or a matrix for a list of words."""
        found = self._look_up(several(words))[0]
        return found[0] if is_key(words) else found

    def __contains__(self, word: Key) -> bool:
        """Whether the word is in the vocabulary. A subword model has vectors for others too: see `composed`."""
        return self._vocabulary.find(word) is not None

    def __iter__(self) -> Iterator[Key]:
        return iter(self.words)

    def __len__(self) -> int:
        return len(self.words)

    def ngrams(self, word: Key, n: int | None = None) -> list[str]:
        """The character n-grams that a subword model sees in the word, shortest first; or those of length `n`."""
        if (subwords := self._tables.subwords) is None or not subwords.max_n:
            raise SettingsError("This model has no n-grams. Train one with --method fasttext.")
        lengths = (subwords.min_n, subwords.max_n)
        if n is not None:
            lengths = (require_whole("n", n, *lengths), n)
        if isinstance(word, str) and word not in self:
            return ngrams(self._fold(word), *lengths)
        known = self.words[self.index(word)]
        was_trained_here = subwords.seen_hashes is not None
        return ngrams(cut_short([known])[0] if was_trained_here else known, *lengths)

    def composed(self, words: Key | Iterable[Key]) -> dict[Key, Floats]:
        """Those of the words that are not in the vocabulary but get a vector from their n-grams, with that vector."""
        return self._compose(several(words), as_trained=False)

    def _fold(self, word: str) -> str:
        return self.tokenizer.fold(word) if self.tokenizer else word

    @cached_property
    def _origin(self) -> Floats:
        return self._tables.origin(self._tables.inputs, self.counts)

    def _compose(self, words: Iterable[Any], as_trained: bool) -> dict[Key, Floats]:
        subwords = self._tables.subwords
        if subwords is None or (self._tables.use == "output" and not as_trained):  # n-grams have no output vectors
            return {}
        unseen = list(
            dict.fromkeys(word for word in words if isinstance(word, str) and word.strip() and word not in self)
        )
        if not unseen:
            return {}
        vectors = subwords.compose(list(map(self._fold, unseen)), self._origin * (not as_trained))
        scale = np.float32(2 if self._tables.use == "sum" and not as_trained else 1)  # the input stands in for both
        return {
            word: _intact(scale * vector) for word, vector in zip(unseen, vectors, strict=True) if vector is not None
        }

    def _look_up(self, words: Sequence[Any], as_trained: bool = False) -> tuple[Floats, list[int]]:
        """The words' vectors, or input vectors `as_trained`, and their rows: -1 where a vector was composed."""
        composed, remark = self._compose(words, as_trained), ""
        if self._tables.subwords and self._tables.subwords.max_n:
            has_none = self._tables.use == "output" and not as_trained
            remark = ", and n-grams have no output vectors" if has_none else ", and training saw none of its n-grams"
        rows = [
            -1 if isinstance(word, str) and word in composed else self._vocabulary.row(word, remark) for word in words
        ]
        vectors = (self._tables.inputs if as_trained else self.vectors)[rows]
        for i in np.flatnonzero(np.less(rows, 0)).tolist():
            vectors[i] = composed[words[i]]
        return vectors, rows

    def tokenize(self, text: Text) -> list[Key]:
        """The tokens that `embed` sees in a text, unknown ones included."""
        return self._vocabulary.split(text)
