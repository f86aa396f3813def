"""Words with a vector for each of their senses."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import count
from typing import NoReturn, Self

import numpy as np

from wordvane._io import storage
from wordvane._io.endings import require_native_name
from wordvane._io.outputs import PathLike
from wordvane._util import notebook
from wordvane._util.validation import require_whole
from wordvane.embeddings.embeddings import Embeddings
from wordvane.embeddings.in_context import InContext
from wordvane.embeddings.lookup import Hits
from wordvane.embeddings.native import ModelData
from wordvane.embeddings.search import Floats, Index, normalized, top_rows
from wordvane.embeddings.tables import Tables
from wordvane.errors import InputError
from wordvane.progress import OnProgress
from wordvane.senses.contexts import Contexts, row_of, rows_around, vectors_at
from wordvane.senses.inventory import AFTER_EXAMPLE, Inventory, Longs
from wordvane.senses.settings import Settings
from wordvane.text.uses import Sentence, Use
from wordvane.text.vocabulary import Key, Vocabulary

# A cluster weighs its size × exp(cosine / softness). Vectors gain from hedging, as a wrong sense costs more than none.
_FOR_CHOICES, _FOR_VECTORS = 0.04, 0.25

FindExamples = Callable[[int, int], list[tuple[str, ...]]]  # from a word's row and its number of senses


@dataclass(frozen=True)
class Sense:
    """One meaning of a word.

    Attributes:
        number: From 1, the commonest first.
        share: Of the word's uses in the corpus.
        examples: Excerpts of the corpus, as its tokens, with the word in brackets. There are none unless they
            were stored, or `with_examples` was given a corpus.
    """

    word: Key
    number: int
    share: float
    uses: int
    neighbours: Hits
    examples: tuple[str, ...]


class SenseList(list[Sense]):
    def _repr_html_(self) -> str:
        rows = (
            (one.number, f"{one.share:.0%}", " ".join(str(word) for word, _ in one.neighbours), *one.examples[:1])
            for one in self
        )
        header = ["Sense", "Share", "Neighbours"]
        if any(one.examples for one in self):
            header.append("Example")
        return notebook.table(str(self[0].word) if self else "", header, rows)


class Prototypes(InContext):
    """From `wordvane.senses.train`, or `load`."""

    def __init__(self, vocabulary: Vocabulary, contexts: Contexts, inventory: Inventory) -> None:
        self._vocabulary, self.contexts, self._inventory = vocabulary, contexts, inventory
        self.words, self.tokenizer, self.settings = vocabulary.words, vocabulary.tokenizer, contexts.settings
        self._sense_counts = np.diff(inventory.sense_bounds)
        self._word_of = np.repeat(np.arange(len(self.words)), self._sense_counts)
        self._mean_of = np.cumsum(np.diff(inventory.cluster_bounds) > 0) - 1
        self._index = Index(inventory.vectors)
        self._find_examples: FindExamples | None = None

    def showing(self, find_examples: FindExamples) -> Self:
        """The same senses, with examples from elsewhere than their file."""
        twin = copy(self)
        twin._find_examples = find_examples
        return twin

    def save(self, path: PathLike) -> None:
        require_native_name(path, ".senses")
        facts, arrays = self._vocabulary.stored()
        arrays |= {"weighted": self.contexts.weighted, "fillers": self.contexts.fillers}
        facts["settings"] = asdict(self.settings)
        storage.save(path, storage.kinds.SENSES, facts, arrays | self._inventory._asdict())

    @classmethod
    def restored(cls, path: PathLike, contents: storage.Contents) -> Self:
        facts, arrays = contents
        try:
            vocabulary, inventory = (
                Vocabulary.restored(facts, arrays),
                Inventory(*(arrays[name] for name in Inventory._fields)),
            )
            contexts = Contexts(arrays["weighted"], arrays["fillers"], Settings(**facts["settings"]))
            if inventory.fits(len(vocabulary.words), contexts):
                return cls(vocabulary, contexts, inventory)
        except (LookupError, TypeError, ValueError) as error:
            raise storage.damaged(path, "its words or settings cannot be read") from error
        raise storage.damaged(path, "its tables do not fit its words")

    def __repr__(self) -> str:
        return f"<Prototypes: {len(self.words):,} words, of which {len(self.ambiguous):,} have several senses>"

    def summary(self) -> list[tuple[str, str]]:
        ambiguous = self.ambiguous
        return [
            (
                "Words",
                f"{len(self.words):,} × {self._inventory.vectors.shape[1]}; {len(self.examined):,} examined",
            ),
            ("Split", f"{len(ambiguous):,}, into {sum(ambiguous.values()):,} senses"),
            *((f"  {name}", str(value)) for name, value in asdict(self.settings).items()),
        ]

    def __contains__(self, word: Key) -> bool:
        return self._row(word) < len(self.words)

    @property
    def examined(self) -> list[Key]:
        """The words whose uses were clustered, commonest first."""
        return [self.words[row] for row in np.flatnonzero(self._inventory.examined)]

    @property
    def ambiguous(self) -> dict[Key, int]:
        """The words that have several senses, with how many, commonest first."""
        return {self.words[row]: int(self._sense_counts[row]) for row in np.flatnonzero(self._sense_counts > 1)}

    @cached_property
    def single(self) -> Embeddings:
        """The words' vectors from before they were split."""
        counts = np.add.reduceat(self._inventory.uses, self._inventory.sense_bounds[:-1])
        return Embeddings.from_data(ModelData(self._vocabulary, Tables(self._inventory.singles), counts))

    @cached_property
    def embeddings(self) -> Embeddings:
        """An ordinary model with a row for each sense. A word with several is there as `bank#1`, `bank#2` and so on."""
        taken = {str(word).rstrip("0123456789") for word in self.words}
        mark = next("#" * n for n in count(1) if not any(f"{word}{'#' * n}" in taken for word in self.ambiguous))
        keys = [
            f"{word}{mark}{number}" if senses > 1 else word
            for word, senses in zip(self.words, self._sense_counts.tolist(), strict=True)
            for number in range(1, senses + 1)
        ]
        vocabulary = Vocabulary(keys, self._vocabulary.tokenizer, self._vocabulary.phrases)
        counts = np.maximum(1, self._inventory.uses)
        return Embeddings.from_data(ModelData(vocabulary, Tables(self._inventory.vectors), counts))

    def senses(self, word: Key, k: int = 8) -> SenseList:
        """The word's senses, each with its k nearest words."""
        row = self._examined_row(word)
        return SenseList(self._sense(row, sense, k) for sense in range(self._sense_counts[row]))

    def sense_in_context(self, word: Key, sentence: Sentence, position: int | None = None, *, k: int = 8) -> Sense:
        """The likeliest of the word's senses there."""
        sense = int(self.chances(word, sentence, position).argmax())
        return self._sense(self._row(self.find(word, sentence, position).word), sense, k)

    def chances(self, word: Key, sentence: Sentence, position: int | None = None) -> Floats:
        """How well each of the word's senses fits there. They add up to 1."""
        use = self.find(word, sentence, position)
        return self._chances(self._examined_row(use.word), use, _FOR_CHOICES)

    def vectors_of(self, uses: Sequence[Use], progress: OnProgress | None = None) -> Floats:
        """The mean of the word's senses at length 1, the better they fit the more."""
        vectors, bounds = (
            np.zeros((len(uses), self._inventory.vectors.shape[1]), np.float32),
            self._inventory.sense_bounds,
        )
        for i, use in enumerate(uses):
            if (row := self._row(use.word)) < len(self.words):
                senses = normalized(self._inventory.vectors[bounds[row] : bounds[row + 1]])
                vectors[i] = self._chances(row, use, _FOR_VECTORS) @ senses
        return vectors

    def senses_of(self, uses: Sequence[Use]) -> Longs:
        rows = (self._row(use.word) for use in uses)
        found = (
            1 + self._chances(row, use, _FOR_CHOICES).argmax() if row < len(self.words) else 0
            for row, use in zip(rows, uses, strict=True)
        )
        return np.fromiter(found, np.int64, len(uses))

    def single_vectors(self, words: Sequence[Key]) -> Floats:
        return vectors_at(self._inventory.singles, [self._row(word) for word in words])

    def _row(self, word: Key) -> int:
        return row_of(self._vocabulary, word)

    def _refuse(self, word: Key) -> NoReturn:
        self._vocabulary.row(word)
        raise InputError(f"{word!r} has no vector: it never has a neighbour in the corpus.")

    def _examined_row(self, word: Key) -> int:
        row = self._row(word) if word in self else self._vocabulary.row(word)
        if self._inventory.examined[row]:
            return row
        uses = int(self._inventory.uses[self._inventory.sense_bounds[row]])
        if uses < self.settings.min_uses:
            raise too_rare(word, uses, self.settings)
        raise InputError(
            f"{word!r} was not examined for senses: it is a function word, a number, or not among the words that were "
            "chosen. To split it, train with --word."
        )

    def _chances(self, row: int, use: Use, softness: float) -> Floats:
        if self._sense_counts[row] == 1:
            return np.ones(1, np.float32)
        return self._chances_in(row, self.contexts.describe(*rows_around(self._vocabulary, use)), softness)

    def nearest_sense(self, row: int, context: Floats) -> int:
        """The sense, from 0, that the word in that row has in a context from `contexts.describe`."""
        return 0 if self._sense_counts[row] == 1 else int(self._chances_in(row, context, _FOR_CHOICES).argmax())

    def _chances_in(self, row: int, context: Floats, softness: float) -> Floats:
        inventory = self._inventory
        clusters = slice(*inventory.cluster_bounds[row : row + 2])
        weights = inventory.cluster_sizes[clusters].astype(float)
        if context.any():  # with nothing to go by, the senses' shares decide
            cosines = inventory.centres[clusters] @ normalized(context - inventory.means[self._mean_of[row]])
            weights *= np.exp(cosines / softness)
        totals = np.bincount(inventory.cluster_senses[clusters], weights, self._sense_counts[row])
        return np.asarray(totals / totals.sum(), np.float32)

    def _examples(self, row: int, sense: int) -> tuple[str, ...]:
        if self._find_examples:
            return self._find_examples(row, int(self._sense_counts[row]))[sense]
        inventory = self._inventory
        number = inventory.sense_bounds[row] + sense
        packed = inventory.examples[slice(*inventory.example_bounds[number : number + 2])].tobytes()
        return tuple(one.decode("utf-8", "replace") for one in packed.split(AFTER_EXAMPLE)[:-1])

    def _sense(self, row: int, sense: int, k: int) -> Sense:
        inventory, k = self._inventory, require_whole("k", k, 1)
        first, last = inventory.sense_bounds[row : row + 2]
        # A word is as near as its nearest sense.
        scores = np.maximum.reduceat(
            self._index.scores(inventory.vectors[None, first + sense])[0], inventory.sense_bounds[:-1]
        )
        scores[row] = -np.inf
        neighbours = Hits((self.words[other], float(scores[other])) for other in top_rows(scores, k))
        examples = self._examples(row, sense)
        uses = int(inventory.uses[first + sense])
        return Sense(
            self.words[row], sense + 1, uses / int(inventory.uses[first:last].sum()), uses, neighbours, examples
        )


def too_rare(word: Key, uses: int, settings: Settings) -> InputError:
    return InputError(
        f"{word!r} is too rare to split: the corpus uses it {uses:,} time{'s' * (uses != 1)}, and senses take "
        f"{settings.min_uses}. Train on more text, lower --min-uses, or try atoms, which need no uses."
    )
