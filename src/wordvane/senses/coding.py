"""Learning a dictionary of atoms in which every word is a sum of a few: K-SVD (Aharon et al. 2006)."""

import numpy as np
from numpy.typing import NDArray

from wordvane._util.machine import usable_threads
from wordvane._util.parallel import for_each
from wordvane._util.thread_limits import thread_limit
from wordvane._util.validation import require_whole
from wordvane.embeddings.embeddings import Embeddings, require_model
from wordvane.embeddings.search import Floats, normalized
from wordvane.errors import NothingToTrainError, SettingsError
from wordvane.kernels.jit import when_compiling
from wordvane.kernels.senses import pursue
from wordvane.progress import OnProgress, Progress, reporter
from wordvane.senses.atoms import Atoms

Codes = tuple[NDArray[np.int32], Floats]  # (words, per word): the atoms and their weights, which are 0 in unused places

_WORDS_AN_ATOM, _MOST_ATOMS = 25, 20_000  # the Gram matrix of so many takes 1.6 GB
_EQUAL_WORDS, _FADING = 1_000, 0.75  # a word counts (1,000 + its rank) ** -0.75
_BLOCK = 512  # words coded at a time
_LEAST_USERS, _TWINS = 3, 0.95  # an atom with fewer words, or with such a cosine to another, starts again


def encode(vectors: Floats, atoms: Floats, per_word: int, threads: int) -> Codes:
    gram, shape = atoms @ atoms.T, (len(vectors), per_word)
    chosen, weights = np.empty(shape, np.int32), np.empty(shape, np.float32)

    def work(rows: slice) -> None:
        scratch = np.empty(len(atoms), np.float32), np.empty((per_word + 2, per_word), np.float32)
        pursue(chosen[rows], weights[rows], vectors[rows] @ atoms.T, gram, *scratch)

    work(slice(0))  # compiles, on this thread
    for_each((slice(start, start + _BLOCK) for start in range(0, len(vectors), _BLOCK)), work, lambda *_: None, threads)
    return chosen, weights


def _improve(atoms: Floats, vectors: Floats, importance: Floats, codes: Codes, may_restart: bool) -> float:
    """Refit each atom in turn to what its words lack without it. Gives the mean squared error that is left."""
    chosen, weights = codes
    residuals = vectors.copy()
    for place in range(chosen.shape[1]):
        residuals -= weights[:, place, None] * atoms[chosen[:, place]]
    cells = np.flatnonzero(weights)
    cells = cells[np.argsort(chosen.flat[cells], kind="stable")]
    users = np.bincount(chosen.flat[cells], minlength=len(atoms))
    for atom, own in zip(atoms, np.split(cells, np.cumsum(users)[:-1]), strict=True):
        if len(own):
            rows, old = own // chosen.shape[1], weights.flat[own]
            lacking = residuals[rows] + np.outer(old, atom)
            atom[:] = normalized((old * importance[rows]) @ lacking)
            residuals[rows] = lacking - np.outer(lacking @ atom, atom)
    errors = np.einsum("wd,wd->w", residuals, residuals)
    if may_restart:
        idle = np.flatnonzero((users < _LEAST_USERS) | (np.triu(atoms @ atoms.T, 1) > _TWINS).any(axis=0))
        atoms[idle] = vectors[np.argsort(-errors * importance, kind="stable")[: len(idle)]]
    return float(errors.mean())


def learn_atoms(
    model: Embeddings,
    *,
    atoms: int | None = None,
    per_word: int = 5,
    words: int = 50_000,
    rounds: int = 30,
    seed: int = 1,
    threads: int | None = None,
    progress: OnProgress | None = None,
) -> Atoms:
    """Learn atoms of meaning from finished vectors alone, as Arora et al. 2018 do. A seed gives the same bytes.

    Args:
        atoms: How many; by default 2,000, or one for every 25 words if that is fewer.
        per_word: The most that make up a word.
        words: Learn from so many of the model's first words. The others are explained too, when asked for.
        rounds: Of coding the words and refitting the atoms.
    """
    require_model(model)
    per_word, words = require_whole("per_word", per_word, 1, 50), require_whole("words", words, 1)
    rounds, seed = require_whole("rounds", rounds, 1, 10_000), require_whole("seed", seed, 0)
    threads, report, model = usable_threads(threads), reporter(progress), model.shrink(ngrams=False)
    vectors = normalized(model.vectors[:words])
    vectors = vectors[vectors.any(axis=1)]
    if len(vectors) < _LEAST_USERS * 2:
        raise NothingToTrainError(f"Atoms are what many words share, and {len(vectors)} words are too few to find any.")
    # Most words are rare names, and would otherwise take most atoms. Ranks stand in for counts, which some lack.
    importance = (_EQUAL_WORDS + np.arange(len(vectors), dtype=np.float32)) ** -_FADING
    importance /= importance.sum()
    origin = importance @ vectors  # what all words share would take up one of each word's atoms
    vectors = normalized(vectors - origin)
    size = (
        max(2, min(2_000, len(vectors) // _WORDS_AN_ATOM))
        if atoms is None
        else require_whole("atoms", atoms, 2, _MOST_ATOMS)
    )
    if size * _LEAST_USERS > len(vectors):
        raise SettingsError(
            f"{size:,} atoms would only copy the {len(vectors):,} words. "
            f"Ask for at most {len(vectors) // _LEAST_USERS:,}."
        )
    dictionary, errors = (
        vectors[np.random.default_rng(seed).choice(len(vectors), size, replace=False, p=importance)],
        list[float](),
    )
    with when_compiling(lambda: report(Progress("compiling"))), thread_limit(1):
        for done in range(rounds):
            report(Progress("training", done, rounds, rounds, tuple(errors), "rounds"))
            # Atoms that must first explain words alone, as in k-means, come to stand for one topic each.
            codes = encode(vectors, dictionary, min(per_word, 1 + 3 * per_word * done // (2 * rounds)), threads)
            errors.append(_improve(dictionary, vectors, importance, codes, may_restart=done < 0.8 * rounds))
        report(Progress("training", rounds, rounds, rounds, tuple(errors), "rounds"))
    return Atoms(model, dictionary, origin, per_word, min(words, len(model)), errors)
