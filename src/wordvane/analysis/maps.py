"""`wordvane.map_words`, `map_pairs` and `map_analogy`: words on a plane."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from wordvane._util import notebook
from wordvane._util.hints import hints_keywords
from wordvane._util.thread_limits import within_quota
from wordvane._util.validation import require_choice, require_whole
from wordvane.analysis.projections import ArrowProjection, fit_pca
from wordvane.embeddings.embeddings import Embeddings, require_model
from wordvane.embeddings.lookup import Hits, as_query_list
from wordvane.embeddings.search import Floats, normalized
from wordvane.errors import SettingsError
from wordvane.text.vocabulary import Key

MapMethod = Literal["pca", "tsne"]

_MAX_WORDS = {"pca": 200_000, "tsne": 20_000}
_DEFAULT_SIZE = 300  # of a map of the commonest words
_DEFAULT_SIZE_AROUND = 60  # of a map around one word
_TSNE_INPUT_DIM = 50
_TSNE_ITERATIONS = 600
_MAX_PERPLEXITY = 30


@dataclass(frozen=True, eq=False)
class WordMap:
    """Words with two coordinates each.

    Attributes:
        words: The words, as the model spells them.
        points: Their coordinates, of shape (words, 2).
        explained: Each axis's share of these words' variance. None for t-SNE, whose axes mean nothing.
    """

    words: list[Key]
    points: Floats
    explained: tuple[float, float] | None

    def _repr_html_(self) -> str:
        rows = ((str(word), *point) for word, point in zip(self.words, self.points.tolist(), strict=True))
        return notebook.table("", ("Word", "x", "y"), rows)


class AnalogyMap(NamedTuple):
    """The picture of "a is to b as c is to what?".

    Attributes:
        map: A map of a, b, c and the best answer.
        aim: The point where c + (b - a) falls on it.
        answers: The best answers, with their scores.
    """

    map: WordMap
    aim: Floats
    answers: Hits


@hints_keywords
def map_words(
    model: Embeddings,
    words: Iterable[Key] | None = None,
    *,
    around: Key | None = None,
    size: int | None = None,
    method: MapMethod = "pca",
    seed: int = 1,
) -> WordMap:
    """Place words on a plane by their directions: those given, a word's neighbours, or the commonest.

    Args:
        model: The model whose vectors are used.
        words: The words to map. Give these, or `around` and `size`, and not both.
        around: Map this word and its nearest neighbours.
        size: How many words; by default 300 of the commonest, or 60 around a word.
        method: "pca" keeps straight lines and large distances. "tsne" keeps only neighbours (van der Maaten and
            Hinton 2008).
        seed: The seed of t-SNE.

    Returns:
        The words with their coordinates.

    Raises:
        UnknownWordError: The model has no vector for a word.
        SettingsError: There are under 2 words or too many for the method, or the arguments do not go together.

    Example:
        >>> word_map = wv.map_words(wv.load("corpus.wv"), around="water", size=20)
        >>> word_map.words[0], word_map.points.shape
        ('water', (20, 2))
    """
    words = choose_words(model, words, around, size, method)
    seed = require_whole("seed", seed, 0, 2**32 - 1)
    vectors = normalized(model[words])
    if method == "tsne":
        return WordMap(words, tsne(vectors, seed), explained=None)
    pca = fit_pca(vectors, 2)
    return WordMap(words, pca.transform(vectors), explained=(pca.explained[0], pca.explained[1]))


@hints_keywords
def map_pairs(model: Embeddings, pairs: Iterable[Sequence[Key]]) -> WordMap:
    """Place pairs of words on a plane, with x along the mean arrow from a first word to a second.

    So the arrows of like relations point right and run parallel. y is the words' main direction across the arrow.

    Args:
        model: The model whose vectors are used.
        pairs: The pairs of words.

    Returns:
        The distinct words, in order, with their coordinates.

    Raises:
        UnknownWordError: The model has no vector for a word.
        SettingsError: `pairs` is not a list of pairs, or has under 2 distinct words.

    Example:
        >>> model = wv.Embeddings(["man", "woman", "king", "queen"], [[-1, 2, 0], [1, 2, 0], [-1, 0, 2], [1, 0, 2]])
        >>> word_map = wv.map_pairs(model, [("man", "woman"), ("king", "queen")])
        >>> [round(x, 2) for x, y in word_map.points.tolist()]
        [-0.45, 0.45, -0.45, 0.45]
    """
    require_model(model)
    pairs = as_query_list(pairs)
    if not pairs or not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in pairs):
        raise SettingsError("Give pairs of words, as in [('man', 'woman'), ('king', 'queen')].")
    words = choose_words(model, [word for pair in pairs for word in pair], around=None, size=None, method="pca")
    starts = normalized(model[[first for first, _ in pairs]])
    ends = normalized(model[[second for _, second in pairs]])
    vectors = normalized(model[words])
    projection = ArrowProjection(vectors, arrow=(ends - starts).mean(axis=0))
    return WordMap(words, projection.transform(vectors), projection.explained)


@hints_keywords
def map_analogy(model: Embeddings, a: Key, b: Key, c: Key, k: int = 10) -> AnalogyMap:
    """Answer "a is to b as c is to what?", and map the four words with x along the arrow from a to b.

    Args:
        model: The model whose vectors are used.
        a: The first word of the known pair.
        b: Its second word.
        c: The first word of the pair to complete.
        k: How many answers to list. Only the best is mapped.

    Returns:
        The map, the point that the analogy aims at, and the answers.

    Raises:
        UnknownWordError: The model has no vector for a word.
        InputError: The question has no direction, as when a word's vector is all zeros.
        SettingsError: `k` is not a positive whole number.

    Example:
        >>> model = wv.Embeddings(["man", "woman", "king", "queen"], [[-1, 2, 0], [1, 2, 0], [-1, 0, 2], [1, 0, 2]])
        >>> word_map, aim, answers = wv.map_analogy(model, "man", "woman", "king")
        >>> word_map.words[3], np.allclose(aim, word_map.points[3], atol=1e-6)
        ('queen', True)
    """
    require_model(model)
    answers = model.analogy(a, b, c, k)
    words = [model.spelling(word) for word in (a, b, c)]
    if answers:
        words.append(answers[0][0])
    vectors = normalized(model[words])
    arrow = vectors[1] - vectors[0]
    projection = ArrowProjection(vectors, arrow)
    word_map = WordMap(words, projection.transform(vectors), projection.explained)
    aim = projection.transform(vectors[2:3] + arrow)[0]
    return AnalogyMap(word_map, aim, answers)


def choose_words(
    model: Embeddings, words: Iterable[Key] | None, around: Key | None, size: int | None, method: MapMethod
) -> list[Key]:
    """Check the arguments of `map_words`, and return the words that it maps."""
    require_model(model)
    require_choice("method", method, tuple(_MAX_WORDS))
    if words is not None and (around is not None or size is not None):
        raise SettingsError("Give the words to map, or a word to map around and a size, and not both.")
    if size is not None:
        size = require_whole("size", size, 2)

    if words is not None:
        chosen = list(dict.fromkeys(map(model.spelling, as_query_list(words))))
    elif around is not None:
        neighbours = model.most_similar(around, (size or _DEFAULT_SIZE_AROUND) - 1)
        chosen = [model.spelling(around), *(word for word, _ in neighbours)]
    else:
        chosen = model.words[: size or _DEFAULT_SIZE]
    if not 2 <= len(chosen) <= _MAX_WORDS[method]:
        raise SettingsError(f"A map by {method} takes from 2 to {_MAX_WORDS[method]:,} words, not {len(chosen):,}.")
    return chosen


def tsne(vectors: Floats, seed: int) -> Floats:
    """Return (vectors, 2): the Barnes-Hut t-SNE (van der Maaten 2014) of vectors at length 1.

    As in the paper, it starts from their first 50 principal components.
    """
    from sklearn.manifold import TSNE

    components = max(2, min(_TSNE_INPUT_DIM, vectors.shape[1]))
    reduced = fit_pca(vectors, components).transform(vectors)
    if not reduced[:, 0].std():  # all the vectors are the same
        return reduced[:, :2]
    perplexity = min(_MAX_PERPLEXITY, max(2, len(vectors) / 5), len(vectors) - 1)
    with within_quota():
        points = TSNE(perplexity=perplexity, max_iter=_TSNE_ITERATIONS, random_state=seed).fit_transform(reduced)
    return np.asarray(points)
