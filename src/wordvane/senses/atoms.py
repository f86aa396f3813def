"""Words as weighted sums of a few atoms of meaning (Arora et al. 2018)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, NoReturn

import numpy as np
from numpy.typing import NDArray

from wordvane._io import storage
from wordvane._io.endings import require_native_name
from wordvane._io.outputs import PathLike
from wordvane._util import notebook
from wordvane._util.hints import hints_in_methods
from wordvane._util.validation import require_whole
from wordvane.embeddings import native
from wordvane.embeddings.embeddings import Embeddings
from wordvane.embeddings.in_context import InContext
from wordvane.embeddings.lookup import Hits
from wordvane.embeddings.search import Floats, Index, is_finite, normalized, top_rows
from wordvane.errors import InputError
from wordvane.progress import OnProgress
from wordvane.senses.contexts import row_of, rows_around, vectors_at
from wordvane.text.uses import Sentence, Use
from wordvane.text.vocabulary import Key

# In a sentence, an atom's probability is proportional to its weight × exp(its cosine with the context / temperature).
_CHOICE_TEMPERATURE = 0.05  # for choosing an atom
_VECTOR_TEMPERATURE = 0.2  # for a word's vector
_MOVED_SHARE = 0.4  # of a word's weight, which follows those probabilities
_HALF_WEIGHT_DISTANCE = 4  # a word of the context that is so far away counts half
_SIF_SMOOTHING = 1e-3  # a word of the context counts a / (a + its share of the text), as in Arora et al. 2017

_STEP_SIZE = 0.15  # of `sparse_code`, as a share of the step that would fit an atom fully
_STEPS_PER_ATOM = 5
_MIN_WEIGHT = 1e-4


@dataclass(frozen=True)
class Atom:
    """One atom's part in a word.

    Attributes:
        word: The word, as the model spells it.
        number: The atom's row in `Atoms.vectors`.
        weight: Its weight in the sum that comes near to the word's vector at length 1.
        neighbours: The other words that are nearest to the atom, which show what it means.
    """

    word: Key
    number: int
    weight: float
    neighbours: Hits


class AtomList(list[Atom]):
    """A word's atoms: a list that a notebook shows as a table."""

    def _repr_html_(self) -> str:
        rows = [(str(atom.number), atom.weight, " ".join(str(word) for word, _ in atom.neighbours)) for atom in self]
        title = str(self[0].word) if self else ""
        return notebook.table(title, ("Atom", "Weight", "Nearest words"), rows)


class SparseCode(NamedTuple):
    """The atoms that make up a vector, the heaviest first."""

    atoms: list[int]
    weights: Floats


def sparse_code(vector: Floats, atoms: Floats, max_atoms: int) -> SparseCode:
    """Choose atoms for a vector, and fit their weights by non-negative least squares.

    They are chosen by many small steps (forward stagewise regression), much as the lasso would. Whole steps, as in
    learning, let an atom that lies between two meanings take the place of both.
    """
    from scipy.optimize import nnls

    step_totals = np.zeros(len(atoms))
    residual = vector.copy()
    for _ in range(_STEPS_PER_ATOM * max_atoms):
        products = atoms @ residual
        best = int(products.argmax())
        step = _STEP_SIZE * max(0, float(products[best]))
        step_totals[best] += step
        residual -= step * atoms[best]
    if not step_totals.any():
        return SparseCode([], np.zeros(0, np.float32))

    chosen = top_rows(step_totals, min(max_atoms, int(np.count_nonzero(step_totals))))
    weights, _ = nnls(atoms[chosen].T, vector)
    heaviest_first = np.argsort(-weights, kind="stable")[: np.count_nonzero(weights > _MIN_WEIGHT)]
    return SparseCode(chosen[heaviest_first].tolist(), weights[heaviest_first].astype(np.float32))


@hints_in_methods
class Atoms(InContext):
    """A dictionary of atoms of meaning, of which each word is a weighted sum of a few.

    Get one from `wordvane.senses.learn_atoms` or `wordvane.senses.load`.

    Attributes:
        single: The words' ordinary vectors.
        vectors: The atoms, as an array of shape (atoms, dim) whose rows have length 1.
        per_word: The most atoms that make up a word.
        errors: After each round of learning, the mean share of a word's squared length that its atoms miss.
    """

    def __init__(
        self,
        *,
        single: Embeddings,
        vectors: Floats,
        origin: Floats,
        per_word: int,
        learnt_from: int,
        errors: Sequence[float],
    ) -> None:
        self.single = single
        self.vectors = vectors
        self.per_word = per_word
        self.errors = tuple(errors)
        self.tokenizer = single.tokenizer
        self._origin = origin  # the weighted mean of the words at length 1, which is subtracted before coding
        self._learnt_from = learnt_from  # so many of the first words
        self._vocabulary = single.data.vocabulary
        self._codes: dict[int, SparseCode] = {}  # by row, made when first asked for

    def save(self, path: PathLike) -> None:
        """Save the atoms as one file, with the words' vectors in it.

        Args:
            path: The file, such as `corpus.atoms`.

        Raises:
            SettingsError: The name's ending promises another format.
            OutputError: The file cannot be written.

        Example:
            >>> wv.senses.load("corpus.atoms").save("copy.atoms")
        """
        require_native_name(path, ".atoms")
        metadata, arrays = native.to_contents(self.single.data)
        metadata |= {"per_word": self.per_word, "learnt_from": self._learnt_from, "errors": self.errors}
        storage.save(path, storage.kinds.ATOMS, metadata, arrays | {"atoms": self.vectors, "origin": self._origin})

    def __repr__(self) -> str:
        return f"<Atoms: {len(self.vectors):,} for {len(self.single):,} words, up to {self.per_word} a word>"

    def summary(self) -> list[tuple[str, str]]:
        """Describe the atoms, as `wordvane info` does.

        Returns:
            Pairs of a label and its text.

        Example:
            >>> wv.senses.load("corpus.atoms").summary()[0]
            ('Atoms', '20 × 20, up to 5 a word')
        """
        return [
            ("Atoms", f"{len(self.vectors):,} × {self.single.dim}, up to {self.per_word} a word"),
            ("Words", f"{len(self.single):,}, of which the first {self._learnt_from:,} were learnt from"),
            ("They explain", f"{1 - self.errors[-1]:.0%} of the variance"),
        ]

    def __contains__(self, word: Key) -> bool:
        return row_of(self._vocabulary, word) < len(self.single)

    def senses(self, word: Key, k: int = 8) -> AtomList:
        """Return the atoms that make up a word.

        Args:
            word: Any word of the model.
            k: How many neighbours to give for each atom.

        Returns:
            The atoms, the heaviest first.

        Raises:
            UnknownWordError: The model lacks the word.
            InputError: The word has no atoms.
            SettingsError: `k` is not a positive whole number.

        Example:
            >>> heaviest = wv.senses.load("corpus.atoms").senses("light", k=3)[0]
            >>> heaviest.word, len(heaviest.neighbours)
            ('light', 3)
        """
        row = self._row_with_atoms(word)
        code = self._code(row)
        return AtomList(
            Atom(self.single.words[row], atom, float(weight), self._nearest_words(atom, k, excluded_row=row))
            for atom, weight in zip(code.atoms, code.weights, strict=True)
        )

    def sense_in_context(self, word: Key, sentence: Sentence, position: int | None = None, *, k: int = 8) -> Atom:
        """Return the one of a word's atoms that fits a sentence best.

        Args:
            word: The word, as the sentence spells it.
            sentence: A string or a list of tokens.
            position: Needed if the word is there twice: the index of its character in a string, or token in a list.
            k: How many neighbours to give for the atom.

        Returns:
            The atom.

        Raises:
            UnknownWordError: The model lacks the word.
            InputError: The word is not in the sentence, is there twice, or has no atoms.
            SettingsError: An argument makes no sense.

        Example:
            >>> atoms = wv.senses.load("corpus.atoms")
            >>> atoms.sense_in_context("light", "the light of the lamp") in atoms.senses("light")
            True
        """
        best = int(self.chances(word, sentence, position).argmax())
        return self.senses(self.find(word, sentence, position).word, k)[best]

    def chances(self, word: Key, sentence: Sentence, position: int | None = None) -> Floats:
        """Return how well each of a word's atoms fits a sentence.

        Args:
            word: The word, as the sentence spells it.
            sentence: A string or a list of tokens.
            position: Needed if the word is there twice: the index of its character in a string, or token in a list.

        Returns:
            A probability for each atom, in the order of `senses`. They add up to 1.

        Raises:
            UnknownWordError: The model lacks the word.
            InputError: The word is not in the sentence, is there twice, or has no atoms.
            SettingsError: An argument makes no sense.

        Example:
            >>> chances = wv.senses.load("corpus.atoms").chances("light", "the light of the lamp")
            >>> round(float(chances.sum()), 3)
            1.0
        """
        use = self.find(word, sentence, position)
        return self._probabilities(use, self._code(self._row_with_atoms(use.word)), _CHOICE_TEMPERATURE)

    def neighbours(self, atom: int, k: int = 8) -> Hits:
        """Return the words that are nearest to an atom, among those that the atoms were learnt from.

        Args:
            atom: Its number, from 0.
            k: How many words.

        Returns:
            Pairs of a word and its cosine, the nearest first.

        Raises:
            SettingsError: There is no such atom, or `k` is not a positive whole number.

        Example:
            >>> len(wv.senses.load("corpus.atoms").neighbours(0, k=5))
            5
        """
        return self._nearest_words(require_whole("atom", atom, 0, len(self.vectors) - 1), k)

    def vectors_of(self, uses: Sequence[Use], progress: OnProgress | None = None) -> Floats:
        """Return the vectors of many uses.

        Each is its word's vector, centred and at length 1, with weight moved from the atoms that do not fit the
        sentence to those that do.

        Args:
            uses: Words in their sentences, from `find`.
            progress: Never called, since the work is quick.

        Returns:
            An array of shape (uses, dim), with zeros for a word that the model lacks.

        Example:
            >>> atoms = wv.senses.load("corpus.atoms")
            >>> uses = [atoms.find("light", sentence) for sentence in ("a light meal", "the light of the lamp")]
            >>> atoms.vectors_of(uses).shape
            (2, 20)
        """
        vectors = self._centred(self.single_vectors([use.word for use in uses]))
        for vector, use in zip(vectors, uses, strict=True):
            code = self._code(row_of(self._vocabulary, use.word))
            weights_in_context = self._probabilities(use, code, _VECTOR_TEMPERATURE) * code.weights.sum()
            vector += _MOVED_SHARE * (weights_in_context - code.weights) @ self.vectors[code.atoms]
        return vectors

    def senses_of(self, uses: Sequence[Use]) -> NDArray[np.int64]:
        """Return the atom that fits each use best.

        Args:
            uses: Words in their sentences, from `find`.

        Returns:
            The atoms' numbers, with -1 for a word that has none.

        Example:
            >>> atoms = wv.senses.load("corpus.atoms")
            >>> atoms.senses_of([atoms.find("xyzzy", "an xyzzy meal")]).tolist()
            [-1]
        """
        numbers = np.full(len(uses), -1, np.int64)
        for i, use in enumerate(uses):
            code = self._code(row_of(self._vocabulary, use.word))
            if code.atoms:
                numbers[i] = code.atoms[self._probabilities(use, code, _CHOICE_TEMPERATURE).argmax()]
        return numbers

    def single_vectors(self, words: Sequence[Key]) -> Floats:
        """Return each word's ordinary vector, which no sentence changes.

        Args:
            words: Any words.

        Returns:
            An array of shape (words, dim), with zeros for a word that the model lacks.

        Example:
            >>> wv.senses.load("corpus.atoms").single_vectors(["light", "xyzzy"]).any(axis=1).tolist()
            [True, False]
        """
        return vectors_at(self.single.vectors, [row_of(self._vocabulary, word) for word in words])

    def _centred(self, vectors: Floats) -> Floats:
        """Return word vectors in the atoms' space: centred, and at length 1. Zeros stay zeros."""
        is_nonzero = vectors.any(axis=-1, keepdims=True)
        return normalized((normalized(vectors) - self._origin) * is_nonzero)

    def _code(self, row: int) -> SparseCode:
        """Return the atoms of the word in that row. An unknown word has none."""
        if row not in self._codes:
            vector = self._centred(vectors_at(self.single.vectors, [row]))[0]
            self._codes[row] = sparse_code(vector, self.vectors, self.per_word)
        return self._codes[row]

    def _refuse(self, word: Key) -> NoReturn:
        self._vocabulary.row(word)  # raises for an unknown word, with suggestions
        raise InputError(f"{word!r} has no atoms: its vector is zero, or points away from all of them.")

    def _row_with_atoms(self, word: Key) -> int:
        """Return the word's row, or raise if it is unknown or has no atoms."""
        row = row_of(self._vocabulary, word)
        if row == len(self.single) or not self._code(row).atoms:
            self._refuse(word)
        return row

    @cached_property
    def _index(self) -> Index:
        return Index(self._centred(self.single.vectors[: self._learnt_from]))

    def _nearest_words(self, atom: int, k: int, excluded_row: int | None = None) -> Hits:
        k = require_whole("k", k, 1)
        scores = self._index.scores(self.vectors[None, atom])[0]
        rows = [row for row in top_rows(scores, k + 1) if row != excluded_row]
        return Hits((self.single.words[row], float(scores[row])) for row in rows[:k])

    @cached_property
    def _rarity(self) -> Floats:
        """Each word's weight in a context. Without counts, Zipf's law gives a word's share of the text."""
        counts = 1 / np.arange(3, len(self.single) + 3) if self.single.counts is None else self.single.counts
        return np.asarray(_SIF_SMOOTHING / (_SIF_SMOOTHING + counts / counts.sum()), np.float32)

    def _probabilities(self, use: Use, code: SparseCode, temperature: float) -> Floats:
        """Return the probability of each of the code's atoms, given the other known words around the use."""
        rows, centre = rows_around(self._vocabulary, use)
        positions = np.flatnonzero((rows < len(self.single)) & (rows != rows[centre]))
        context_rows = rows[positions]
        distances = np.abs(positions - centre).astype(np.float32)
        word_weights = self._rarity[context_rows] / (1 + distances / _HALF_WEIGHT_DISTANCE)
        context = normalized(np.dot(word_weights, self._centred(self.single.vectors[context_rows])))
        odds = code.weights * np.exp(self.vectors[code.atoms] @ context / temperature)
        return np.asarray(odds / max(1e-30, odds.sum()), np.float32)


def atoms_from_contents(path: PathLike, contents: storage.Contents) -> Atoms:
    """Rebuild the atoms that `Atoms.save` wrote. `path` names the file in errors."""
    metadata, arrays = contents
    single = Embeddings.from_data(native.from_contents(path, contents))
    try:
        vectors = arrays["atoms"]
        origin = arrays["origin"]
    except KeyError as error:
        raise storage.damaged(path, "its settings cannot be read") from error
    has_dimension = vectors.shape[1:] == origin.shape == (single.dim,)
    if not (has_dimension and len(vectors) and is_finite(vectors + origin)):
        raise storage.damaged(path, "its atoms do not fit its vectors")
    return Atoms(
        single=single,
        vectors=vectors,
        origin=origin,
        per_word=metadata["per_word"],
        learnt_from=metadata["learnt_from"],
        errors=metadata["errors"],
    )
