"""Which words of a corpus are examined, and what a model knows of them."""

import re

import numpy as np

from wordvane.corpus.corpus import Corpus
from wordvane.embeddings.embeddings import Embeddings
from wordvane.embeddings.search import Floats
from wordvane.errors import InputError, NothingToTrainError, SettingsError
from wordvane.senses.contexts import row_of
from wordvane.senses.inventory import Longs
from wordvane.senses.prototypes import too_rare
from wordvane.senses.settings import Settings
from wordvane.text.function_words import FUNCTION_WORDS
from wordvane.text.vocabulary import Key

_LISTED_SHARE = 0.1  # of the tokens, from which on the list of function words is taken to fit the language
# In another, they are the words with this share. In a small vocabulary all have it, so it takes ten times the mean too.
_FUNCTION_SHARE = 2e-3
_LEAST_COVERAGE = 0.5


def content_words(corpus: Corpus, settings: Settings) -> Longs:
    words, counts = corpus.words, corpus.counts
    rows = np.flatnonzero(counts >= settings.min_uses)
    is_listed = np.array([str(words[row]).lower() in FUNCTION_WORDS for row in rows], bool)
    if counts[rows[is_listed]].sum() > _LISTED_SHARE * len(corpus):
        rows = rows[~is_listed]
    elif not corpus.tokenizer or corpus.tokenizer.kind != "items":
        rows = rows[counts[rows] <= len(corpus) * max(_FUNCTION_SHARE, 10 / len(words))]
    if corpus.tokenizer and corpus.tokenizer.kind == "words":
        rows = rows[np.array([not re.fullmatch(r"[a-z]|[\d.,]+", str(words[row])) for row in rows], bool)]
    if not len(rows):
        raise NothingToTrainError(
            f"Every word is too rare to split: no content word of the corpus's {len(corpus):,} tokens is used "
            f"{settings.min_uses} times. Train on more text, or lower --min-uses."
        )
    return rows


def named_words(corpus: Corpus, words: list[Key], settings: Settings) -> Longs:
    vocabulary = corpus.vocabulary(len(corpus.words))
    rows = [row if (row := row_of(vocabulary, word)) < len(corpus.words) else vocabulary.row(word) for word in words]
    for word, row in zip(words, rows, strict=True):
        if corpus.counts[row] < settings.min_uses:
            raise too_rare(word, int(corpus.counts[row]), settings)
    if not rows:
        raise SettingsError("only lists no words. Leave it out to examine the commonest.")
    return np.unique(rows)


def vectors_for(words: list[Key], model: Embeddings) -> Floats:
    """Centred, and zeros for words that the model lacks."""
    rows, composed = np.array([row_of(model.data.vocabulary, word) for word in words]), model.composed(words)
    vectors = model.vectors.take(rows, axis=0, mode="clip")
    for i in np.flatnonzero(rows == len(model)):
        vectors[i] = composed.get(words[i], 0)
    known = vectors.any(axis=1)
    if not model.data.tables.centre:
        vectors[known] -= vectors[known].mean(axis=0)
    return vectors


def require_overlap(words: list[Key], model: Embeddings) -> None:
    """Of content words: a model of any language knows a few of English's commonest."""
    lacking = [word for word in words if row_of(model.data.vocabulary, word) == len(model)]
    if (share := 1 - len(lacking) / len(words)) < _LEAST_COVERAGE:
        raise InputError(
            f"The vectors cover only {share:.0%} of the corpus's content words, and lack "
            f"{', '.join(map(repr, lacking[:5]))}. Use a model of its language and letter case, or leave the vectors "
            "out to have them trained."
        )
