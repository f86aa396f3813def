"""`wordvane.map_words`: words on a plane."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from wordvane._util import notebook
from wordvane._util.thread_limits import within_quota
from wordvane._util.validation import require_choice, require_whole
from wordvane.embeddings.embeddings import Embeddings, require_model
from wordvane.embeddings.lookup import Hits, several
from wordvane.embeddings.search import Floats, normalized
from wordvane.errors import SettingsError
from wordvane.text.vocabulary import Key

MapMethod = Literal["pca", "tsne"]

MOST_WORDS = {"pca": 200_000, "tsne": 20_000}
_COMMON, _AROUND = 300, 60  # words on a map, by default
_TSNE_DIM, _TSNE_STEPS = 50, 600


@dataclass(frozen=True, eq=False)
class WordMap:
    """Words with two coordinates each.

    Attributes:
        points: (words, 2).
        explained: Each axis's share of these words' variance. None for t-SNE, whose axes mean nothing.
    """

    words: list[Key]
    points: Floats
    explained: tuple[float, float] | None

    def _repr_html_(self) -> str:
        rows = ((str(word), *point) for word, point in zip(self.words, self.points.tolist(), strict=True))
        return notebook.table("", ("Word", "x", "y"), rows)


class AnalogyMap(NamedTuple):
    """`map` has a, b, c and the best answer. `aim` is where c + (b - a) falls on it."""

    map: WordMap
    aim: Floats
    answers: Hits


@within_quota()
def _principal(vectors: Floats, size: int) -> tuple[Callable[[Floats], Floats], list[float]]:
    """The projection on their main directions, and the share of the variance that each has."""
    mean = vectors.mean(axis=0)
    centred = (vectors - mean).astype(float)
    if len(vectors) < vectors.shape[1]:
        _, lengths, axes = np.linalg.svd(centred, full_matrices=False)
        variances, axes = lengths**2, axes.T
    else:
        variances, axes = (part[..., ::-1] for part in np.linalg.eigh(centred.T @ centred))
    lacking = max(0, size - len(variances))
    axes = np.pad(axes[:, :size], ((0, 0), (0, lacking)))
    axes *= np.sign(axes[np.abs(axes).argmax(axis=0), range(size)])  # the same words always give the same picture
    shares = np.pad(variances.clip(0), (0, lacking))[:size] / max(1e-30, variances.sum())
    return lambda some: ((some - mean) @ axes).astype(np.float32), shares.tolist()


def tsne(vectors: Floats, seed: int) -> Floats:
    """Of vectors at length 1, from their first 50 principal components (van der Maaten 2014)."""
    from sklearn.manifold import TSNE

    reduced = _principal(vectors, max(2, min(_TSNE_DIM, vectors.shape[1])))[0](vectors)
    if not reduced[:, 0].std():
        return reduced[:, :2]
    perplexity = min(30, max(2, len(vectors) / 5), len(vectors) - 1)
    with within_quota():
        points: Floats = TSNE(perplexity=perplexity, max_iter=_TSNE_STEPS, random_state=seed).fit_transform(reduced)
    return points


def choose_words(
    model: Embeddings, words: Iterable[Key] | None, around: Key | None, size: int | None, method: MapMethod
) -> list[Key]:
    """Those that `map_words` maps."""
    require_model(model)
    require_choice("method", method, tuple(MOST_WORDS))
    if words is not None and (around is not None or size is not None):
        raise SettingsError("Give the words to map, or a word to map around and a size, and not both.")
    size = (_COMMON if around is None else _AROUND) if size is None else require_whole("size", size, 2)
    if words is not None:
        chosen = list(dict.fromkeys(map(model.spelling, several(words))))
    elif around is None:
        chosen = model.words[:size]
    else:
        chosen = [model.spelling(around), *(word for word, _ in model.most_similar(around, size - 1))]
    if not 2 <= len(chosen) <= MOST_WORDS[method]:
        raise SettingsError(f"A map by {method} takes from 2 to {MOST_WORDS[method]:,} words, not {len(chosen):,}.")
    return chosen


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
        size: How many; by default 300 of the commonest, or 60 around a word.
        method: `pca` keeps straight lines and large distances. `tsne` keeps only neighbours.
    """
    chosen, seed = choose_words(model, words, around, size, method), require_whole("seed", seed, 0, 2**32 - 1)
    vectors = normalized(model[chosen])
    if method == "tsne":
        return WordMap(chosen, tsne(vectors, seed), None)
    project, (first, second) = _principal(vectors, 2)
    return WordMap(chosen, project(vectors), (first, second))


def _along(vectors: Floats, arrow: Floats) -> tuple[Callable[[Floats], Floats], tuple[float, float]]:
    """The projection on the arrow, and on their main direction across it. PCA would often leave the arrow out."""
    mean, direction = vectors.mean(axis=0), normalized(arrow)
    across = _principal(vectors - np.outer((vectors - mean) @ direction, direction), 1)[0]

    def project(some: Floats) -> Floats:
        along = (some - mean) @ direction
        return np.column_stack([along, across(some - np.outer(along, direction))])

    first, second = (project(vectors).var(axis=0) / max(1e-30, vectors.var(axis=0).sum())).tolist()
    return project, (first, second)


def map_pairs(model: Embeddings, pairs: Iterable[Sequence[Key]]) -> WordMap:
    """The pairs' words, with x along the mean arrow from a first word to a second."""
    require_model(model)
    given = several(pairs)
    if not given or not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in given):
        raise SettingsError("Give pairs of words, as in [('man', 'woman'), ('king', 'queen')].")
    words = choose_words(model, [word for pair in given for word in pair], None, None, "pca")
    starts, ends = (normalized(model[list(side)]) for side in zip(*given, strict=True))
    project, explained = _along(vectors := normalized(model[words]), (ends - starts).mean(axis=0))
    return WordMap(words, project(vectors), explained)


def map_analogy(model: Embeddings, a: Key, b: Key, c: Key, k: int = 10) -> AnalogyMap:
    """For "a is to b as c is to what?", the answers, and a map with x along the arrow from a to b."""
    require_model(model)
    answers = model.analogy(a, b, c, k)
    words = [*map(model.spelling, (a, b, c)), *(word for word, _ in answers[:1])]
    vectors = normalized(model[words])
    project, explained = _along(vectors, arrow := vectors[1] - vectors[0])
    return AnalogyMap(WordMap(words, project(vectors), explained), project(vectors[2:3] + arrow)[0], answers)
