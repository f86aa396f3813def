"""Learning a dictionary of atoms in which every word is a sum of a few: K-SVD (Aharon et al. 2006)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane._util.hints import hints_keywords
from wordvane._util.machine import usable_threads
from wordvane._util.parallel import for_each
from wordvane._util.thread_limits import thread_limit
from wordvane._util.validation import require_whole
from wordvane.embeddings.embeddings import Embeddings, require_model
from wordvane.embeddings.search import Floats, normalized
from wordvane.errors import NothingToTrainError, SettingsError
from wordvane.kernels.jit import when_compiling
from wordvane.kernels.senses import matching_pursuit
from wordvane.progress import Progress, ProgressOption, draws_progress, reporter
from wordvane.senses.atoms import Atoms

_DEFAULT_ATOMS = 2_000  # or fewer, so that there are this many words for each:
_DEFAULT_WORDS_PER_ATOM = 25
_MIN_ATOMS = 2
_MAX_ATOMS = 20_000  # the Gram matrix of so many takes 1.6 GB
_WORDS_PER_BATCH = 512  # that a thread codes at a time

# A word's importance is (offset + its rank) ** -exponent.
_RANK_OFFSET = 1_000
_RANK_EXPONENT = 0.75

# In the first part of a run, an atom starts again if too few words use it, or if it is too near to another.
_RESTARTING_SHARE = 0.8
_MIN_WORDS_PER_ATOM = 3
_DUPLICATE_COSINE = 0.95


class Codes(NamedTuple):
    """The sparse codes of many words."""

    atoms: NDArray[np.int32]  # (words, per word)
    weights: Floats  # (words, per word): 0 where a word has fewer atoms


def encode(vectors: Floats, atoms: Floats, per_word: int, threads: int) -> Codes:
    """Code each vector with up to `per_word` atoms, by orthogonal matching pursuit."""
    gram = atoms @ atoms.T
    shape = (len(vectors), per_word)
    codes = Codes(np.empty(shape, np.int32), np.empty(shape, np.float32))

    def encode_batch(rows: slice) -> None:
        residual_products = np.empty(len(atoms), np.float32)
        cholesky_scratch = np.empty((per_word + 2, per_word), np.float32)
        products = vectors[rows] @ atoms.T
        matching_pursuit(codes.atoms[rows], codes.weights[rows], products, gram, residual_products, cholesky_scratch)

    encode_batch(slice(0))  # compiles, on this thread
    batches = (slice(start, start + _WORDS_PER_BATCH) for start in range(0, len(vectors), _WORDS_PER_BATCH))
    for_each(batches, encode_batch, lambda *_: None, threads)
    return codes


def _update_atoms(atoms: Floats, vectors: Floats, importance: Floats, codes: Codes, may_restart: bool) -> float:
    """Refit each atom in turn, in place, to what its words lack without it. Return the mean squared error left."""
    per_word = codes.atoms.shape[1]
    residuals = vectors.copy()
    for column in range(per_word):
        residuals -= codes.weights[:, column, None] * atoms[codes.atoms[:, column]]

    # Group the codes' cells, which are indices into the flattened arrays, by their atoms.
    cells = np.flatnonzero(codes.weights)
    cells = cells[np.argsort(codes.atoms.flat[cells], kind="stable")]
    words_per_atom = np.bincount(codes.atoms.flat[cells], minlength=len(atoms))
    cells_by_atom = np.split(cells, np.cumsum(words_per_atom)[:-1])

    for atom, atom_cells in zip(atoms, cells_by_atom, strict=True):
        if len(atom_cells):
            rows = atom_cells // per_word
            weights = codes.weights.flat[atom_cells]
            without_atom = residuals[rows] + np.outer(weights, atom)
            # One step of power iteration takes the place of the SVD (Rubinstein et al. 2008).
            atom[:] = normalized((weights * importance[rows]) @ without_atom)
            residuals[rows] = without_atom - np.outer(without_atom @ atom, atom)

    errors = np.einsum("wd,wd->w", residuals, residuals)
    if may_restart:
        is_duplicate = (np.triu(atoms @ atoms.T, 1) > _DUPLICATE_COSINE).any(axis=0)
        restarted = np.flatnonzero((words_per_atom < _MIN_WORDS_PER_ATOM) | is_duplicate)
        worst_explained = np.argsort(-errors * importance, kind="stable")[: len(restarted)]
        atoms[restarted] = vectors[worst_explained]
    return float(errors.mean())


def _dictionary_size(atoms: int | None, words: int) -> int:
    """Return how many atoms to learn from so many words. `atoms` is the number that the user asked for, if any."""
    if atoms is None:
        size = max(_MIN_ATOMS, min(_DEFAULT_ATOMS, words // _DEFAULT_WORDS_PER_ATOM))
    else:
        size = require_whole("atoms", atoms, _MIN_ATOMS, _MAX_ATOMS)
    if size * _MIN_WORDS_PER_ATOM > words:
        raise SettingsError(
            f"{size:,} atoms would only copy the {words:,} words. Ask for at most {words // _MIN_WORDS_PER_ATOM:,}."
        )
    return size


@hints_keywords
@draws_progress
def learn_atoms(
    model: Embeddings,
    *,
    atoms: int | None = None,
    per_word: int = 5,
    words: int = 50_000,
    rounds: int = 30,
    seed: int = 1,
    threads: int | None = None,
    progress: ProgressOption = None,
) -> Atoms:
    """Learn atoms of meaning from finished vectors alone, as Arora et al. 2018 do.

    Args:
        model: Any word vectors.
        atoms: How many; by default 2,000, or one for every 25 words if that is fewer.
        per_word: The most atoms that make up a word.
        words: Learn from so many of the model's first words. The others are explained too, when asked for.
        rounds: How often to code the words and refit the atoms.
        seed: A seed gives the same bytes, on any number of threads.
        threads: All usable cores by default.
        progress: True for a bar, or a function to call with a `Progress` before each round, and at the end.

    Returns:
        The atoms, with the model's vectors.

    Raises:
        SettingsError: An argument makes no sense, or there are too many atoms for the words.
        NothingToTrainError: The model has fewer than six words.

    Example:
        >>> wv.senses.learn_atoms(wv.load("corpus.wv"), atoms=50, words=1_000)
        <Atoms: 50 for ... words, up to 5 a word>
    """
    require_model(model)
    per_word = require_whole("per_word", per_word, 1, 50)
    words = require_whole("words", words, 1)
    rounds = require_whole("rounds", rounds, 1, 10_000)
    seed = require_whole("seed", seed, 0)
    threads = usable_threads(threads)
    report = reporter(progress)

    model = model.shrink(ngrams=False)
    vectors = normalized(model.vectors[:words])
    vectors = vectors[vectors.any(axis=1)]
    if len(vectors) < _MIN_WORDS_PER_ATOM * _MIN_ATOMS:
        raise NothingToTrainError(f"Atoms are what many words share, and {len(vectors)} words are too few to find any.")
    size = _dictionary_size(atoms, len(vectors))

    # Most words are rare names, and would otherwise take most atoms. Ranks stand in for counts, which some models lack.
    importance = (_RANK_OFFSET + np.arange(len(vectors), dtype=np.float32)) ** -_RANK_EXPONENT
    importance /= importance.sum()
    origin = importance @ vectors  # what all words share would take up one of each word's atoms
    vectors = normalized(vectors - origin)

    first_atoms = np.random.default_rng(seed).choice(len(vectors), size, replace=False, p=importance)
    dictionary = vectors[first_atoms]
    errors: list[float] = []

    def report_progress() -> None:
        report(Progress("training", len(errors), total=rounds, epochs=rounds, losses=tuple(errors), unit="rounds"))

    with when_compiling(lambda: report(Progress("compiling"))), thread_limit(1):
        for done in range(rounds):
            report_progress()
            # Atoms that must first explain words alone, as in k-means, come to stand for one topic each. So the atoms
            # allowed for a word rise from 1 to `per_word` over the first two thirds of the run.
            allowed = min(per_word, 1 + 3 * per_word * done // (2 * rounds))
            codes = encode(vectors, dictionary, allowed, threads)
            may_restart = done < _RESTARTING_SHARE * rounds
            errors.append(_update_atoms(dictionary, vectors, importance, codes, may_restart))
        report_progress()
    return Atoms(
        single=model,
        vectors=dictionary,
        origin=origin,
        per_word=per_word,
        learnt_from=min(words, len(model)),
        errors=errors,
    )
