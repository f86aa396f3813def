"""Spearman's correlation on pairs of sentences, beside that of tf-idf.

Counting the words that two sentences share is a strong rival to vectors, so no score should be read without it.
"""

from dataclasses import replace
from typing import Any, Literal, NamedTuple, Protocol, get_args, runtime_checkable

import numpy as np

from wordvane._util import metrics
from wordvane._util.validation import require_choice
from wordvane.embeddings.embeddings import Embeddings
from wordvane.embeddings.in_context import InContext
from wordvane.errors import SettingsError
from wordvane.evaluation.intervals import Numbers, number_clusters, number_values
from wordvane.evaluation.scores import Score
from wordvane.evaluation.scoring import score_cosines
from wordvane.evaluation.sentence_sets import SentencePairs
from wordvane.progress import OnProgress
from wordvane.text.tokenizer import Tokenizer

SentencePooling = Literal["frequency", "mean", "own"]

_COSINE_DIGITS = 6  # beyond them, rounding would rank pairs of equal vectors
_PAIRS_PER_BLOCK = 4_096


@runtime_checkable
class TextEmbedder(Protocol):
    """Any model that turns a list of strings into a matrix with a row for each."""

    def embed(self, texts: Any, /) -> Any:
        """Return the texts' vectors."""


class EmbeddedPairs(NamedTuple):
    """What a model makes of pairs of sentences.

    Attributes:
        cosines: Each pair's cosine, or NaN if one of its vectors is zeros.
        pooling: How the vectors were made.
        token_coverage: The share of a sentence's tokens that the model knows, on average; None if it does not say.
    """

    cosines: Numbers
    pooling: str
    token_coverage: float | None


def check_pooling(pooling: SentencePooling | None, has_sentences: bool) -> None:
    """Raise `SettingsError` if the pooling is unknown, or no set has sentences to pool."""
    if pooling is None:
        return
    require_choice("pooling", pooling, get_args(SentencePooling))
    if not has_sentences:
        raise SettingsError(
            "`pooling` applies only to pairs of sentences, such as stsb. Leave it out or, if a file's short texts were "
            "taken for words, pass `pairs='sentences'`."
        )


def score_sentences(
    name: str,
    sentence_set: SentencePairs,
    model: TextEmbedder,
    pooling: SentencePooling | None,
    count_unknown: bool,
    progress: OnProgress | None,
) -> Score:
    """Return Spearman's correlation between people's ratings and the cosines, for the model and for tf-idf.

    With `count_unknown`, a pair with a sentence that has no vector has a cosine of 0. Otherwise both skip it.
    """
    embedded = embed_pairs(sentence_set, model, pooling, progress)
    is_counted = count_unknown | ~np.isnan(embedded.cosines)
    ratings = np.array([rating for _, _, rating in sentence_set.pairs])
    return replace(
        score_cosines(name, sentence_set.pairs, embedded.cosines, count_unknown),
        tfidf=metrics.spearman(ratings[is_counted], tfidf_cosines(sentence_set)[is_counted]),
        pooling=embedded.pooling,
        token_coverage=embedded.token_coverage,
    )


def embed_pairs(
    sentence_set: SentencePairs,
    model: TextEmbedder,
    pooling: SentencePooling | None,
    progress: OnProgress | None = None,
) -> EmbeddedPairs:
    """Embed each distinct sentence once, and return the pairs' cosines."""
    sentences, places = number_values([sentence for pair in sentence_set.pairs for sentence in pair[:2]])
    pooling = pooling or _default_pooling(model)
    token_coverage = None
    if isinstance(model, Embeddings | InContext):
        rule = None if pooling == "own" else pooling
        embed: Any = model.embed
        vectors, coverage = embed(sentences, pooling=rule, return_coverage=True, progress=progress)
        token_coverage = float(coverage.mean())
    else:
        vectors = _embed_by_other_model(model, sentences, pooling)

    blocks = np.split(places.reshape(-1, 2), range(_PAIRS_PER_BLOCK, len(sentence_set.pairs), _PAIRS_PER_BLOCK))
    cosines = np.concatenate([_cosines(vectors[block]) for block in blocks])
    return EmbeddedPairs(cosines, pooling, token_coverage)


def _default_pooling(model: TextEmbedder) -> SentencePooling:
    """Return "frequency" for word vectors, which match sentences best that way; and "own" for a model of sentences."""
    if not isinstance(model, Embeddings):
        return "own"
    is_static_model = model.data.vocabulary.pieces is not None
    is_classifier = model.data.tables.pooling == "rows"
    return "own" if is_static_model or is_classifier else "frequency"


def _embed_by_other_model(model: TextEmbedder, sentences: list[str], pooling: SentencePooling) -> Numbers:
    """Return the vectors of a model that is not wordvane's, once they are seen to be a row of numbers for each."""
    model_name = type(model).__name__
    if pooling != "own":
        raise SettingsError(f"A {model_name} can only pool by its own rule. Leave out `pooling`.")
    vectors = np.asarray(model.embed(sentences))
    is_matrix = vectors.ndim == 2 and len(vectors) == len(sentences) and vectors.dtype.kind in "fiu"
    if not is_matrix or not np.isfinite(vectors).all():
        raise SettingsError(
            f"{model_name}.embed must return a matrix of finite numbers with a row for each of {len(sentences):,} "
            f"texts. It returned shape {vectors.shape} of {vectors.dtype}."
        )
    return vectors


def _cosines(pairs: Numbers) -> Numbers:
    """Return the cosines of (pairs, 2, dim), with NaN where a vector is zeros."""
    first, second = pairs.astype(float).swapaxes(0, 1)
    lengths = np.linalg.norm(first, axis=1) * np.linalg.norm(second, axis=1)
    cosines = np.einsum("pd,pd->p", first, second) / np.where(lengths > 0, lengths, np.nan)
    return np.asarray(cosines.round(_COSINE_DIGITS))


def tfidf_cosines(sentence_set: SentencePairs) -> Numbers:
    """Return each pair's cosine under tf-idf, with scikit-learn's defaults and the words of `wordvane.Tokenizer()`.

        weight(word, sentence) = its count there · (1 + ln((1 + sentences) / (1 + sentences that have the word)))

    The sentences are the set's own, so the baseline is the same for every model.
    """
    tokenizer = Tokenizer()
    token_lists = [tokenizer(sentence) for pair in sentence_set.pairs for sentence in pair[:2]]
    word_numbers = number_clusters(token_lists, width=1).ravel()
    word_count = word_numbers.max(initial=0) + 1
    sentence_numbers = np.arange(len(token_lists)).repeat(list(map(len, token_lists)))

    # A cell is a word in a sentence, and its key is sentence · words + word. Pair i has the sentences 2i and 2i + 1.
    keys, counts = np.unique(sentence_numbers * word_count + word_numbers, return_counts=True)
    sentences, words = np.divmod(keys, word_count)
    inverse_frequencies = 1 + np.log((1 + len(token_lists)) / (1 + np.bincount(words)))
    weights = counts * inverse_frequencies[words]
    weights /= np.sqrt(np.bincount(sentences, weights**2))[sentences]

    # A word that both sentences have makes two cells, whose keys differ by the number of words.
    first_cells = np.flatnonzero(sentences % 2 == 0)
    second_cells = keys.searchsorted(keys[first_cells] + word_count).clip(max=len(keys) - 1)
    is_shared = keys[second_cells] == keys[first_cells] + word_count
    products = weights[first_cells] * weights[second_cells] * is_shared
    cosines = np.bincount(sentences[first_cells] // 2, products, minlength=len(sentence_set.pairs))
    return np.asarray(cosines.round(_COSINE_DIGITS), float)
