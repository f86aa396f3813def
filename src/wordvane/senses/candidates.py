"""Which words of a corpus are examined for senses, and what a model knows of them."""

import re

import numpy as np

from wordvane.corpus.corpus import Corpus
from wordvane.embeddings.embeddings import Embeddings
from wordvane.embeddings.search import Floats
from wordvane.errors import InputError, NothingToTrainError, SettingsError
from wordvane.senses.contexts import Longs, require_row, row_of
from wordvane.senses.prototypes import too_rare_error
from wordvane.senses.settings import Settings
from wordvane.text.function_words import FUNCTION_WORDS
from wordvane.text.vocabulary import Key

_MIN_LISTED_SHARE = 0.1  # of the tokens, for the list of function words to be taken to fit the corpus's language
# In any other language, a function word is one with more than this share of the tokens. In a small vocabulary every
# word has that, so it must also be so many times commoner than the mean word.
_FUNCTION_WORD_SHARE = 2e-3
_FUNCTION_WORD_FACTOR = 10
_LETTER_OR_NUMBER = re.compile(r"[a-z]|[\d.,]+")
_MIN_COVERAGE = 0.5  # the share of the content words that a model must know


def content_words(corpus: Corpus, settings: Settings) -> Longs:
    """Return the ids of the words that are common enough to split, but for function words, letters and numbers."""
    words = corpus.words
    counts = corpus.counts
    tokenizer_kind = corpus.tokenizer.kind if corpus.tokenizer else None
    ids = np.flatnonzero(counts >= settings.min_uses)

    is_listed = np.array([str(words[i]).lower() in FUNCTION_WORDS for i in ids], bool)
    if counts[ids[is_listed]].sum() > _MIN_LISTED_SHARE * len(corpus):
        ids = ids[~is_listed]
    elif tokenizer_kind != "items":
        max_share = max(_FUNCTION_WORD_SHARE, _FUNCTION_WORD_FACTOR / len(words))
        ids = ids[counts[ids] <= len(corpus) * max_share]
    if corpus.tokenizer and corpus.tokenizer.is_for_prose:
        ids = ids[np.array([not _LETTER_OR_NUMBER.fullmatch(str(words[i])) for i in ids], bool)]

    if not len(ids):
        raise NothingToTrainError(
            f"Every word is too rare to split: no content word of the corpus's {len(corpus):,} tokens is used "
            f"{settings.min_uses} times. Train on more text, or lower `min_uses`."
        )
    return ids


def named_words(corpus: Corpus, words: list[Key], settings: Settings) -> Longs:
    """Return the sorted ids of the words that the user named. Raise if one is unknown or too rare."""
    if not words:
        raise SettingsError("`only` lists no words. Leave it out to examine the commonest.")
    vocabulary = corpus.vocabulary(len(corpus.words))
    ids = [require_row(vocabulary, word) for word in words]
    for word, word_id in zip(words, ids, strict=True):
        if corpus.counts[word_id] < settings.min_uses:
            raise too_rare_error(word, int(corpus.counts[word_id]), settings)
    return np.unique(ids)


def centred_vectors(words: list[Key], model: Embeddings) -> Floats:
    """Return the model's vectors for those words, centred. A word for which it cannot even compose one gets zeros."""
    rows = np.array([row_of(model.data.vocabulary, word) for word in words])
    composed = model.composed(words)
    vectors = model.vectors.take(rows, axis=0, mode="clip")
    for i in np.flatnonzero(rows == len(model)):
        vectors[i] = composed.get(words[i], 0)
    if not model.data.tables.centre:
        is_known = vectors.any(axis=1)
        vectors[is_known] -= vectors[is_known].mean(axis=0)
    return vectors


def require_coverage(words: list[Key], model: Embeddings) -> None:
    """Raise unless the model knows most of these content words. Any language's model knows some function words."""
    unknown = [word for word in words if row_of(model.data.vocabulary, word) == len(model)]
    coverage = 1 - len(unknown) / len(words)
    if coverage < _MIN_COVERAGE:
        raise InputError(
            f"The vectors cover only {coverage:.0%} of the corpus's content words, and lack "
            f"{', '.join(map(repr, unknown[:5]))}. Use a model of its language and letter case, or leave the vectors "
            "out to have them trained."
        )
