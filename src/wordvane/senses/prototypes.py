"""Words with a vector for each of their senses: multiple prototypes (Reisinger and Mooney 2010, Huang et al. 2012)."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import NoReturn, Self

import numpy as np

from wordvane._io import storage
from wordvane._io.endings import require_native_name
from wordvane._io.outputs import PathLike
from wordvane._util import notebook
from wordvane._util.frozen import FrozenList
from wordvane._util.hints import hints_in_methods
from wordvane._util.validation import require_whole
from wordvane._util.wording import count
from wordvane.embeddings.embeddings import Embeddings
from wordvane.embeddings.in_context import InContext
from wordvane.embeddings.lookup import Hits
from wordvane.embeddings.native import ModelData
from wordvane.embeddings.search import Floats, Index, normalized, top_rows
from wordvane.embeddings.tables import Tables
from wordvane.errors import InputError
from wordvane.progress import OnProgress
from wordvane.senses.contexts import Contexts, Longs, require_row, row_of, rows_around, vectors_at
from wordvane.senses.inventory import Inventory
from wordvane.senses.settings import Settings
from wordvane.text.uses import Sentence, Use
from wordvane.text.vocabulary import Key, Vocabulary

# In a sentence, a cluster's probability is proportional to its size × exp(its cosine with the context / temperature).
_CHOICE_TEMPERATURE = 0.04  # for choosing a sense
_VECTOR_TEMPERATURE = 0.25  # for a word's vector, which gains from hedging: a wrong sense costs more than none

ExampleFinder = Callable[[int, int], list[tuple[str, ...]]]  # each sense's, from a word's row and number of senses


@dataclass(frozen=True)
class Sense:
    """One meaning of a word.

    Attributes:
        word: The word, as the model spells it.
        number: The sense's rank among the word's, from 1 for the commonest.
        share: Its share of the word's uses in the corpus.
        uses: How many uses that is.
        neighbours: The other words that are nearest to it.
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
    """A word's senses: a list that a notebook shows as a table."""

    def _repr_html_(self) -> str:
        header = ["Sense", "Share", "Neighbours"]
        if any(sense.examples for sense in self):
            header.append("Example")
        rows = []
        for sense in self:
            neighbours = " ".join(str(word) for word, _ in sense.neighbours)
            rows.append((sense.number, f"{sense.share:.0%}", neighbours, *sense.examples[:1]))
        title = str(self[0].word) if self else ""
        return notebook.table(title, header, rows)


@hints_in_methods
class Prototypes(InContext):
    """A model in which a word has a vector for each of its senses.

    Get one from `wordvane.senses.train` or `wordvane.senses.load`.

    Attributes:
        words: All its words, the commonest first.
        settings: What it was trained with.
    """

    def __init__(self, vocabulary: Vocabulary, contexts: Contexts, inventory: Inventory) -> None:
        self.words = FrozenList(vocabulary.words)  # a mapped model's are no list
        self.tokenizer = vocabulary.tokenizer
        self.settings = contexts.settings
        self._vocabulary = vocabulary
        self._contexts = contexts
        self._inventory = inventory
        self._sense_counts = np.diff(inventory.sense_bounds)
        has_clusters = np.diff(inventory.cluster_bounds) > 0
        self._mean_rows = np.cumsum(has_clusters) - 1  # for a word that has clusters, its row in `inventory.means`
        self._index = Index(inventory.vectors)
        self._example_finder: ExampleFinder | None = None

    def save(self, path: PathLike) -> None:
        """Save the senses as one file. It holds no text of the corpus, unless `settings.examples` asked for some.

        Args:
            path: The file, such as `corpus.senses`.

        Raises:
            SettingsError: The name's ending promises another format.
            OutputError: The file cannot be written.

        Example:
            >>> wv.senses.load("corpus.senses").save("copy.senses")
        """
        require_native_name(path, ".senses")
        metadata, arrays = self._vocabulary.to_arrays()
        metadata["settings"] = asdict(self.settings)
        arrays |= {"weighted": self._contexts.weighted, "fillers": self._contexts.fillers}
        storage.save(path, storage.kinds.SENSES, metadata, arrays | self._inventory._asdict())

    def __repr__(self) -> str:
        return f"<Prototypes: {len(self.words):,} words, of which {len(self.ambiguous):,} have several senses>"

    def summary(self) -> list[tuple[str, str]]:
        """Describe the senses, as `wordvane info` does.

        Returns:
            Pairs of a label and its text.

        Example:
            >>> wv.senses.load("corpus.senses").summary()[0]
            ('Words', '... × 20; 50 examined')
        """
        ambiguous = self.ambiguous
        dim = self._inventory.vectors.shape[1]
        return [
            ("Words", f"{len(self.words):,} × {dim}; {len(self.examined):,} examined"),
            ("Split", f"{len(ambiguous):,}, into {sum(ambiguous.values()):,} senses"),
            *((f"  {name}", str(value)) for name, value in asdict(self.settings).items()),
        ]

    def __contains__(self, word: Key) -> bool:
        return self._row(word) < len(self.words)

    @property
    def examined(self) -> list[Key]:
        """The words whose uses were clustered, the commonest first."""
        return [self.words[row] for row in np.flatnonzero(self._inventory.examined)]

    @property
    def ambiguous(self) -> dict[Key, int]:
        """The words that have several senses, with how many, the commonest first."""
        return {self.words[row]: int(self._sense_counts[row]) for row in np.flatnonzero(self._sense_counts > 1)}

    @cached_property
    def single(self) -> Embeddings:
        """The words' vectors from before they were split."""
        counts = np.add.reduceat(self._inventory.uses, self._inventory.sense_bounds[:-1])
        return Embeddings.from_data(ModelData(self._vocabulary, Tables(self._inventory.singles), counts))

    @cached_property
    def embeddings(self) -> Embeddings:
        """An ordinary model with a row for each sense. A word with several is there as `bank#1`, `bank#2` and so on."""
        mark = self._sense_mark()
        keys = []
        for word, sense_count in zip(self.words, self._sense_counts.tolist(), strict=True):
            if sense_count == 1:
                keys.append(word)
            else:
                keys += [f"{word}{mark}{number}" for number in range(1, sense_count + 1)]
        vocabulary = Vocabulary(keys, self._vocabulary.tokenizer, self._vocabulary.phrases)
        counts = np.maximum(1, self._inventory.uses)
        return Embeddings.from_data(ModelData(vocabulary, Tables(self._inventory.vectors), counts))

    def _sense_mark(self) -> str:
        """Return `#`, or as many as it takes for no sense's key to be a real word of the corpus."""
        stems = {str(word).rstrip("0123456789") for word in self.words}
        ambiguous = self.ambiguous
        mark = "#"
        while any(f"{word}{mark}" in stems for word in ambiguous):
            mark += "#"
        return mark

    def senses(self, word: Key, k: int = 8) -> SenseList:
        """Return a word's senses.

        Args:
            word: One of the words that were `examined`.
            k: How many neighbours to give for each sense.

        Returns:
            The senses, the commonest first.

        Raises:
            UnknownWordError: The model lacks the word.
            InputError: The word was not examined.
            SettingsError: `k` is not a positive whole number.

        Example:
            >>> commonest = wv.senses.load("corpus.senses").senses("small", k=3)[0]
            >>> commonest.word, commonest.number, len(commonest.neighbours)
            ('small', 1, 3)
        """
        row = self._examined_row(word)
        return SenseList(self._describe_sense(row, sense, k) for sense in range(self._sense_counts[row]))

    def sense_in_context(self, word: Key, sentence: Sentence, position: int | None = None, *, k: int = 8) -> Sense:
        """Return a word's likeliest sense in a sentence.

        Args:
            word: The word, as the sentence spells it.
            sentence: A string or a list of tokens.
            position: Needed if the word is there twice: the index of its character in a string, or token in a list.
            k: How many neighbours to give for the sense.

        Returns:
            The sense.

        Raises:
            UnknownWordError: The model lacks the word.
            InputError: The word is not in the sentence, is there twice, or was not examined.
            SettingsError: An argument makes no sense.

        Example:
            >>> senses = wv.senses.load("corpus.senses")
            >>> senses.sense_in_context("small", "a small tree with white flowers") in senses.senses("small")
            True
        """
        use = self.find(word, sentence, position)
        row = self._examined_row(use.word)
        sense = int(self._probabilities_for_use(row, use, _CHOICE_TEMPERATURE).argmax())
        return self._describe_sense(row, sense, k)

    def chances(self, word: Key, sentence: Sentence, position: int | None = None) -> Floats:
        """Return how well each of a word's senses fits a sentence.

        Args:
            word: The word, as the sentence spells it.
            sentence: A string or a list of tokens.
            position: Needed if the word is there twice: the index of its character in a string, or token in a list.

        Returns:
            A probability for each sense, in the order of `senses`. They add up to 1.

        Raises:
            UnknownWordError: The model lacks the word.
            InputError: The word is not in the sentence, is there twice, or was not examined.
            SettingsError: An argument makes no sense.

        Example:
            >>> chances = wv.senses.load("corpus.senses").chances("small", "a small tree with white flowers")
            >>> round(float(chances.sum()), 3)
            1.0
        """
        use = self.find(word, sentence, position)
        return self._probabilities_for_use(self._examined_row(use.word), use, _CHOICE_TEMPERATURE)

    def vectors_of(self, uses: Sequence[Use], progress: OnProgress | None = None) -> Floats:
        """Return the vectors of many uses.

        Each is the mean of its word's senses at length 1, weighted by how well they fit the sentence.

        Args:
            uses: Words in their sentences, from `find`.
            progress: Never called, since the work is quick.

        Returns:
            An array of shape (uses, dim), with zeros for a word that the model lacks.

        Example:
            >>> senses = wv.senses.load("corpus.senses")
            >>> uses = [senses.find("small", sentence) for sentence in ("a small tree", "a small town")]
            >>> senses.vectors_of(uses).shape
            (2, 20)
        """
        inventory = self._inventory
        vectors = np.zeros((len(uses), inventory.vectors.shape[1]), np.float32)
        for i, use in enumerate(uses):
            row = self._row(use.word)
            if row < len(self.words):
                sense_vectors = normalized(inventory.vectors[inventory.senses_of_word(row)])
                vectors[i] = self._probabilities_for_use(row, use, _VECTOR_TEMPERATURE) @ sense_vectors
        return vectors

    def senses_of(self, uses: Sequence[Use]) -> Longs:
        """Return the likeliest sense of each use.

        Args:
            uses: Words in their sentences, from `find`.

        Returns:
            The senses' numbers from 1, with 0 for a word that the model lacks.

        Example:
            >>> senses = wv.senses.load("corpus.senses")
            >>> senses.senses_of([senses.find(word, "the xyzzy") for word in ("the", "xyzzy")]).tolist()
            [1, 0]
        """
        numbers = np.zeros(len(uses), np.int64)
        for i, use in enumerate(uses):
            row = self._row(use.word)
            if row < len(self.words):
                numbers[i] = 1 + self._probabilities_for_use(row, use, _CHOICE_TEMPERATURE).argmax()
        return numbers

    def single_vectors(self, words: Sequence[Key]) -> Floats:
        """Return each word's vector from before it was split, which no sentence changes.

        Args:
            words: Any words.

        Returns:
            An array of shape (words, dim), with zeros for a word that the model lacks.

        Example:
            >>> wv.senses.load("corpus.senses").single_vectors(["small", "xyzzy"]).any(axis=1).tolist()
            [True, False]
        """
        return vectors_at(self._inventory.singles, [self._row(word) for word in words])

    def _row(self, word: Key) -> int:
        return row_of(self._vocabulary, word)

    def _refuse(self, word: Key) -> NoReturn:
        self._vocabulary.row(word)  # raises for an unknown word, with suggestions
        raise InputError(f"{word!r} has no vector: it never has a neighbour in the corpus.")

    def _examined_row(self, word: Key) -> int:
        """Return the word's row, or raise the error that says why it was not examined."""
        row = require_row(self._vocabulary, word)
        if self._inventory.examined[row]:
            return row
        uses = int(self._inventory.uses[self._inventory.sense_bounds[row]])
        if uses < self.settings.min_uses:
            raise too_rare_error(word, uses, self.settings)
        raise InputError(
            f"{word!r} was not examined for senses: it is a function word, a number, or not among the words that were "
            "chosen. To split it, name it in training with `only`."
        )

    def _probabilities_for_use(self, row: int, use: Use, temperature: float) -> Floats:
        """Return the probability of each sense of the word in that row, in one of its uses."""
        if self._sense_counts[row] == 1:
            return np.ones(1, np.float32)
        context = self._contexts.describe(*rows_around(self._vocabulary, use))
        return self._probabilities(row, context, temperature)

    def _probabilities(self, row: int, context: Floats, temperature: float) -> Floats:
        """Return the probability of each sense of a word that has several: the sum of its clusters' probabilities."""
        inventory = self._inventory
        clusters = inventory.clusters_of_word(row)
        odds = inventory.cluster_sizes[clusters].astype(float)
        if context.any():  # with nothing to go by, the senses' shares decide
            cosines = inventory.centres[clusters] @ normalized(context - inventory.means[self._mean_rows[row]])
            odds *= np.exp(cosines / temperature)
        sense_odds = np.bincount(inventory.cluster_senses[clusters], odds, self._sense_counts[row])
        return np.asarray(sense_odds / sense_odds.sum(), np.float32)

    def _describe_sense(self, row: int, sense: int, k: int) -> Sense:
        """Return one sense, counted from 0, of the word in that row, with its k nearest words."""
        k = require_whole("k", k, 1)
        inventory = self._inventory
        sense_row = inventory.sense_bounds[row] + sense

        # A word is as near as its nearest sense.
        sense_scores = self._index.scores(inventory.vectors[None, sense_row])[0]
        word_scores = np.maximum.reduceat(sense_scores, inventory.sense_bounds[:-1])
        word_scores[row] = -np.inf
        neighbours = Hits((self.words[other], float(word_scores[other])) for other in top_rows(word_scores, k))

        if self._example_finder:
            examples = self._example_finder(row, int(self._sense_counts[row]))[sense]
        else:
            examples = inventory.examples_of_sense(sense_row)
        uses = int(inventory.uses[sense_row])
        word_uses = int(inventory.uses[inventory.senses_of_word(row)].sum())
        return Sense(
            word=self.words[row],
            number=sense + 1,
            share=uses / word_uses,
            uses=uses,
            neighbours=neighbours,
            examples=examples,
        )

    # These two serve `examples.with_examples`.

    def _with_example_finder(self, example_finder: ExampleFinder) -> Self:
        """Return the same senses, with examples from elsewhere than their file."""
        senses = copy(self)
        senses._example_finder = example_finder
        return senses

    def _likeliest_sense(self, row: int, context: Floats) -> int:
        """Return the sense, from 0, that the word in that row has in a context from `Contexts.describe`."""
        if self._sense_counts[row] == 1:
            return 0
        return int(self._probabilities(row, context, _CHOICE_TEMPERATURE).argmax())


def prototypes_from_contents(path: PathLike, contents: storage.Contents) -> Prototypes:
    """Rebuild the senses that `Prototypes.save` wrote. `path` names the file in errors."""
    metadata, arrays = contents
    try:
        vocabulary = Vocabulary.from_arrays(metadata, arrays)
        inventory = Inventory(**{name: arrays[name] for name in Inventory._fields})
        contexts = Contexts(arrays["weighted"], arrays["fillers"], Settings(**metadata["settings"]))
        if inventory.is_consistent(len(vocabulary.words), contexts):
            return Prototypes(vocabulary, contexts, inventory)
    except (LookupError, TypeError, ValueError) as error:
        raise storage.damaged(path, "its words or settings cannot be read") from error
    raise storage.damaged(path, "its tables do not fit its words")


def too_rare_error(word: Key, uses: int, settings: Settings) -> InputError:
    """Return the error for asking for the senses of a word that has too few uses."""
    return InputError(
        f"{word!r} is too rare to split: the corpus uses it {count(uses, 'time')}, and senses take "
        f"{settings.min_uses}. Train on more text, lower `min_uses`, or try atoms, which need no uses."
    )
