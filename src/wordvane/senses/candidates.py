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
from wordvane.text.vocabulary import Key

_FUNCTION_SHARE = 2e-3  # of all tokens. In a small vocabulary every word has that, so it also takes ten times the mean
_LEAST_COVERAGE = 0.5


def content_words(corpus: Corpus, settings: Settings) -> Longs:
    most = len(corpus) * max(_FUNCTION_SHARE, 10 / len(corpus.words))
    rows = np.flatnonzero((corpus.counts >= settings.min_uses) & (corpus.counts <= most))
    if corpus.tokenizer and corpus.tokenizer.kind == "words":
        rows = rows[[not re.fullmatch(r"[a-z]|[\d.,]+", str(corpus.words[row])) for row in rows]]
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
    rows, composed = np.array([row_of(model.parts.vocabulary, word) for word in words]), model.composed(words)
    vectors = model.vectors.take(rows, axis=0, mode="clip")
    for i in np.flatnonzero(rows == len(model)):
        vectors[i] = composed.get(words[i], 0)
    known = vectors.any(axis=1)
    if not model.parts.tables.centre:
        vectors[known] -= vectors[known].mean(axis=0)
    return vectors


def require_overlap(corpus: Corpus, model: Embeddings) -> None:
    words, counts = corpus.words[:5_000], corpus.counts[:5_000]
    known = np.array([row_of(model.parts.vocabulary, word) < len(model) for word in words])
    if (share := counts @ known / counts.sum()) < _LEAST_COVERAGE:
        lacking = ", ".join(repr(words[row]) for row in np.flatnonzero(~known)[:5])
        raise InputError(
            f"The vectors cover only {share:.0%} of the corpus, and lack {lacking}. Use a model of its language and "
            "letter case, or leave the vectors out to have them trained."
        )
