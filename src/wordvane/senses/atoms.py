"""Words as weighted sums of a few atoms of meaning."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NoReturn, Self

import numpy as np
from numpy.typing import NDArray

from wordvane._io import storage
from wordvane._io.endings import require_native_name
from wordvane._io.outputs import PathLike
from wordvane._util import notebook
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

# An atom's chance is its weight × exp(its cosine with the context / softness).
_FOR_CHOICES, _FOR_VECTORS = 0.05, 0.2
_MOVED = 0.4  # the share of a word's weight that follows those chances
_STEP, _STEPS_AN_ATOM = 0.15, 5
_HALVING = 4  # a word so far away counts half


@dataclass(frozen=True)
class Atom:
    """One atom's part in a word.

    Attributes:
        number: Its row in `Atoms.vectors`.
        weight: In the sum that comes near to the word's vector at length 1.
        neighbours: The words nearest to the atom, which name it.
    """

    word: Key
    number: int
    weight: float
    neighbours: Hits


class AtomList(list[Atom]):
    def _repr_html_(self) -> str:
        rows = ((str(one.number), one.weight, " ".join(str(word) for word, _ in one.neighbours)) for one in self)
        return notebook.table(str(self[0].word) if self else "", ("Atom", "Weight", "Nearest words"), rows)


def code(vector: Floats, atoms: Floats, most: int) -> tuple[list[int], Floats]:
    """The atoms that make up a vector, the heaviest first, with their weights.

    They are chosen by many small steps, much as the lasso would. Whole steps, as in learning, let an atom that lies
    between two meanings take the place of both.
    """
    from scipy.optimize import nnls

    shares, left = np.zeros(len(atoms)), vector.copy()
    for _ in range(_STEPS_AN_ATOM * most):
        best = int((products := atoms @ left).argmax())
        step = _STEP * max(0, float(products[best]))
        shares[best] += step
        left -= step * atoms[best]
    chosen = top_rows(shares, min(most, int(np.count_nonzero(shares)))) if shares.any() else np.zeros(0, np.intp)
    weights = nnls(atoms[chosen].T, vector)[0] if len(chosen) else np.zeros(0)
    order = np.argsort(-weights, kind="stable")[: np.count_nonzero(weights > 1e-4)]
    return chosen[order].tolist(), weights[order].astype(np.float32)


class Atoms(InContext):
    """From `wordvane.senses.learn_atoms`, or `load`.

    Attributes:
        single: The words' vectors.
        vectors: (atoms, dim), of length 1.
        errors: After each round, the mean share of a word's squared length that its atoms miss.
    """

    def __init__(
        self, single: Embeddings, vectors: Floats, origin: Floats, per_word: int, words: int, errors: Sequence[float]
    ) -> None:
        self.single, self.vectors, self.per_word, self.errors = single, vectors, per_word, tuple(errors)
        self._origin, self._words, self._vocabulary = origin, words, single.data.vocabulary
        self.tokenizer, self._codes = single.tokenizer, dict[int, tuple[list[int], Floats]]()

    def save(self, path: PathLike) -> None:
        require_native_name(path, ".atoms")
        facts, arrays = native.stored(self.single.data)
        facts |= {"per_word": self.per_word, "learnt_from": self._words, "errors": self.errors}
        storage.save(path, storage.kinds.ATOMS, facts, arrays | {"atoms": self.vectors, "origin": self._origin})

    @classmethod
    def restored(cls, path: PathLike, contents: storage.Contents) -> Self:
        (facts, arrays), single = contents, Embeddings.from_data(native.restored(path, contents))
        try:
            atoms, origin = arrays["atoms"], arrays["origin"]
            if atoms.shape[1:] == origin.shape == (single.dim,) and len(atoms) and is_finite(atoms + origin):
                return cls(single, atoms, origin, int(facts["per_word"]), int(facts["learnt_from"]), facts["errors"])
        except (LookupError, TypeError, ValueError) as error:
            raise storage.damaged(path, "its settings cannot be read") from error
        raise storage.damaged(path, "its atoms do not fit its vectors")

    def __repr__(self) -> str:
        return f"<Atoms: {len(self.vectors):,} for {len(self.single):,} words, up to {self.per_word} a word>"

    def summary(self) -> list[tuple[str, str]]:
        return [
            ("Atoms", f"{len(self.vectors):,} × {self.single.dim}, up to {self.per_word} a word"),
            ("Words", f"{len(self.single):,}, of which the first {self._words:,} were learnt from"),
            ("They explain", f"{1 - self.errors[-1]:.0%} of the variance"),
        ]

    def __contains__(self, word: Key) -> bool:
        return row_of(self._vocabulary, word) < len(self.single)

    def senses(self, word: Key, k: int = 8) -> AtomList:
        """The word's atoms, the heaviest first, each with its k nearest other words."""
        row = self._known_row(word)
        return AtomList(self._atom(row, atom, weight, k) for atom, weight in zip(*self._code(row), strict=True))

    def sense_in_context(self, word: Key, sentence: Sentence, position: int | None = None, *, k: int = 8) -> Atom:
        """The one of the word's atoms that fits best there."""
        best = int(self.chances(word, sentence, position).argmax())
        return self.senses(self.find(word, sentence, position).word, k)[best]

    def chances(self, word: Key, sentence: Sentence, position: int | None = None) -> Floats:
        """How well each of the word's atoms fits there. They add up to 1."""
        use = self.find(word, sentence, position)
        return self._chances(use, *self._code(self._known_row(use.word)), _FOR_CHOICES)

    def neighbours(self, atom: int, k: int = 8) -> Hits:
        """The words nearest to the atom of that number."""
        return self._nearest(require_whole("atom", atom, 0, len(self.vectors) - 1), k, None)

    def vectors_of(self, uses: Sequence[Use], progress: OnProgress | None = None) -> Floats:
        """The word's vector at length 1, with weight moved from the atoms that do not fit to those that do."""
        vectors = self._centred(self.single_vectors([use.word for use in uses]))
        for vector, use in zip(vectors, uses, strict=True):
            atoms, weights = self._code(row_of(self._vocabulary, use.word))
            chances = self._chances(use, atoms, weights, _FOR_VECTORS)
            vector += _MOVED * (chances * weights.sum() - weights) @ self.vectors[atoms]
        return vectors

    def senses_of(self, uses: Sequence[Use]) -> NDArray[np.int64]:
        def best(use: Use) -> int:
            atoms, weights = self._code(row_of(self._vocabulary, use.word))
            return atoms[self._chances(use, atoms, weights, _FOR_CHOICES).argmax()] if atoms else -1

        return np.fromiter(map(best, uses), np.int64, len(uses))

    def single_vectors(self, words: Sequence[Key]) -> Floats:
        return vectors_at(self.single.vectors, [row_of(self._vocabulary, word) for word in words])

    def _centred(self, vectors: Floats) -> Floats:
        return normalized((normalized(vectors) - self._origin) * vectors.any(axis=-1, keepdims=True))

    def _code(self, row: int) -> tuple[list[int], Floats]:
        if row not in self._codes:
            self._codes[row] = code(
                self._centred(vectors_at(self.single.vectors, [row]))[0], self.vectors, self.per_word
            )
        return self._codes[row]

    def _refuse(self, word: Key) -> NoReturn:
        self._vocabulary.row(word)
        raise InputError(f"{word!r} has no atoms: its vector is zero, or points away from all of them.")

    def _known_row(self, word: Key) -> int:
        row = row_of(self._vocabulary, word)
        if row == len(self.single) or not self._code(row)[0]:
            self._refuse(word)
        return row

    @cached_property
    def _index(self) -> Index:
        return Index(self._centred(self.single.vectors[: self._words]))

    def _nearest(self, atom: int, k: int, but: int | None) -> Hits:
        scores = self._index.scores(self.vectors[None, atom])[0]
        rows = [row for row in top_rows(scores, require_whole("k", k, 1) + 1) if row != but]
        return Hits((self.single.words[row], float(scores[row])) for row in rows[:k])

    def _atom(self, row: int, atom: int, weight: float, k: int) -> Atom:
        return Atom(self.single.words[row], atom, float(weight), self._nearest(atom, k, row))

    @cached_property
    def _rarity(self) -> Floats:
        """a / (a + a word's share of the text), as in Arora et al. 2017. Without counts, Zipf's law gives the share."""
        counts = 1 / np.arange(3, len(self.single) + 3) if self.single.counts is None else self.single.counts
        return np.asarray(1e-3 / (1e-3 + counts / counts.sum()), np.float32)

    def _chances(self, use: Use, atoms: list[int], weights: Floats, softness: float) -> Floats:
        rows, at = rows_around(self._vocabulary, use)
        places = np.flatnonzero((rows < len(self.single)) & (rows != rows[at]))
        nearness = self._rarity[rows[places]] / (1 + np.abs(places - at).astype(np.float32) / _HALVING)
        context = normalized(np.dot(nearness, self._centred(self.single.vectors[rows[places]])))
        chances = weights * np.exp(self.vectors[atoms] @ context / softness)
        return np.asarray(chances / max(1e-30, chances.sum()), np.float32)
