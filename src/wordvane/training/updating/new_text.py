"""What the new text of an update means for a model: which words join, which move, and which rows take part."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.corpus.corpus import Corpus
from wordvane.corpus.windows import choose_min_count
from wordvane.embeddings.embeddings import Embeddings
from wordvane.errors import InputError
from wordvane.text.vocabulary import Key, Vocabulary

_NOISE_WORDS = 100_000  # of the model's first words, which serve as noise even if the text lacks them
_PRIOR_TOKENS = 200_000  # in the noise distribution, the old text weighs as much as so many new tokens
_COUNT_SCALE = 1_000  # smoothed counts are integers, so they count thousandths of a token


class WordChanges(NamedTuple):
    """What an update does to each word.

    Attributes:
        uses: For each of the model's words, how often the new text uses it.
        is_moved: For each of them, whether it is trained: the text uses it, and it is not frozen.
        added: The words that join the model, commonest first.
        min_count: How often a word had to occur to join.
    """

    uses: NDArray[np.int64]
    is_moved: NDArray[np.bool_]
    added: list[Key]
    min_count: int


class NewText(NamedTuple):
    """An update's text, in a vocabulary of its own: some known words, in the model's order, and then all the new ones.

    Attributes:
        vocabulary: Those words.
        corpus: The text, as their ids.
        known_rows: The model's rows of the known ones.
        smoothed_counts: The words' counts in the text, smoothed by the old text's, on any scale.
    """

    vocabulary: Vocabulary
    corpus: Corpus
    known_rows: NDArray[np.int64]
    smoothed_counts: NDArray[np.int64]


def find_rows(vocabulary: Vocabulary, corpus: Corpus) -> NDArray[np.int64]:
    """The vocabulary's row for each of the corpus's words; -1 for one that it lacks."""
    rows = map(vocabulary.find, corpus.words)
    return np.array([-1 if row is None else row for row in rows])


def find_changes(model: Embeddings, corpus: Corpus, is_frozen: NDArray[np.bool_], min_count: int | None) -> WordChanges:
    """Work out which words join and which move. It raises `InputError` if the text cannot update the model."""
    rows = find_rows(model.data.vocabulary, corpus)
    is_known = rows >= 0
    uses = np.bincount(rows[is_known], corpus.counts[is_known], len(model)).astype(np.int64)
    is_moved = (uses > 0) & ~is_frozen
    min_count = choose_min_count(len(corpus), min_count)
    added = [corpus.words[i] for i in np.flatnonzero(~is_known & (corpus.counts >= min_count))]

    if not uses.any():
        raise InputError(
            f"The model knows none of the new text's words, such as {corpus.words[0]!r}. Check its language, "
            "`encoding` and `tokenizer`, or train a model of its own."
        )
    if not added and not is_moved.any():
        raise InputError(
            f"There is nothing to learn: the text's known words are frozen, and no new one occurs {min_count} times. "
            "Lower `min_count`, or freeze fewer."
        )
    return WordChanges(uses, is_moved, added, min_count)


def remap_text(model: Embeddings, corpus: Corpus, changes: WordChanges, has_outputs: bool) -> NewText:
    """The text in the words that take part in training, which for a large model are few of its words.

    If the model has output rows to go on from, its commonest words take part as noise words.
    """
    takes_part = changes.uses > 0
    if has_outputs:
        takes_part[:_NOISE_WORDS] = True
    known_rows = np.flatnonzero(takes_part)
    known_words = [model.words[row] for row in known_rows]
    vocabulary = Vocabulary([*known_words, *changes.added], model.data.vocabulary.tokenizer)
    remapped = corpus.remapped_to(vocabulary)
    return NewText(vocabulary, remapped, known_rows, _smooth_counts(remapped.counts, model, known_rows))


def _smooth_counts(counts: NDArray[np.int64], model: Embeddings, known_rows: NDArray[np.int64]) -> NDArray[np.int64]:
    """The new text's counts, smoothed by the old one's, since a few sentences would be each other's only noise."""
    old_counts = 1 / np.arange(3, len(model) + 3) if model.counts is None else model.counts  # Zipf's law, if need be
    new_words = len(counts) - len(known_rows)
    prior = np.pad(old_counts[known_rows] / old_counts.sum(), (0, new_words))
    return np.asarray(np.ceil(_COUNT_SCALE * (counts + _PRIOR_TOKENS * prior)), np.int64)
