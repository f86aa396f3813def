"""The page's questions about words."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal

import numpy as np

from wordvane._util.validation import require_whole
from wordvane.analysis.axes import Axis
from wordvane.analysis.groups import group_words
from wordvane.analysis.losses import loss_curves
from wordvane.analysis.maps import WordMap, choose_words, map_analogy, map_words
from wordvane.analysis.ngram_parts import ngram_parts
from wordvane.contextual.model import Contextual
from wordvane.embeddings.directions import NoDirectionError
from wordvane.embeddings.embeddings import Embeddings
from wordvane.embeddings.search import normalized
from wordvane.errors import UnknownWordError, WordvaneError
from wordvane.explorer.registry import ModelRegistry
from wordvane.explorer.tsne_jobs import TsneJobs
from wordvane.senses.atoms import Atom
from wordvane.senses.prototypes import Sense
from wordvane.text.vocabulary import Key, as_key

Json = dict[str, Any]
Respell = Callable[[str], str]  # rewrites a message of the library's for someone who started the command

_MAX_NEIGHBOURS = 200
_MAX_MAPPED_WORDS = 20_000
_MAX_GROUPS = 8  # that are coloured on a map
_MIN_WORDS_PER_GROUP = 12
_SAMPLE_WORDS = 12  # that the page offers to start from


def _describe_hits(model: Embeddings, hits: Iterable[tuple[Key, float]]) -> list[Json]:
    return [{"word": str(word), "score": score, "count": model.count(word)} for word, score in hits]


def _describe_word(model: Embeddings, word: Key) -> Json:
    """Return a word's spelling, count and rank. A word that is composed from n-grams has no rank."""
    rank = model.index(word) + 1 if word in model else None
    return {"word": str(model.spelling(word)), "count": model.count(word), "rank": rank}


def _describe_map(word_map: WordMap) -> Json:
    points = word_map.points.astype(float).round(5).tolist()
    return {"words": [str(word) for word in word_map.words], "points": points, "explained": word_map.explained}


def describe_sense(sense: Sense | Atom) -> Json:
    """Return the fields of a sense or an atom, with its neighbours as plain words."""
    return vars(sense) | {"word": str(sense.word), "neighbours": [str(word) for word, _ in sense.neighbours]}


def _describe_model(name: str, model: Embeddings | Contextual) -> Json:
    return {"name": name, "summary": model.summary(), "curves": [curve._asdict() for curve in loss_curves(model)]}


def _sample_words(model: Embeddings) -> list[str]:
    """Return words to start from: common ones, but past the function words."""
    first_row = min(300, len(model) // 5)
    last_row = min(4_000, len(model)) - 1
    rows = np.linspace(first_row, last_row, _SAMPLE_WORDS).astype(int)
    return list(dict.fromkeys(str(model.words[row]) for row in rows))


def _colour_groups(model: Embeddings, words: Sequence[Key]) -> Json:
    """Group a map's words. Return each word's group, and the three most typical words of each group as its name."""
    nonzero = int(model[words].any(axis=1).sum())
    group_count = min(_MAX_GROUPS, max(1, nonzero // _MIN_WORDS_PER_GROUP))
    groups = group_words(model, words, groups=group_count) if nonzero else []
    group_of = {word: number for number, hits in enumerate(groups) for word, _ in hits}
    return {
        "groups": [group_of.get(word, 0) for word in words],
        "names": [[str(word) for word, _ in hits[:3]] for hits in groups],
    }


class WordAnswers:
    """Each public method answers a question. Its parameters are the question's fields, and it returns JSON's values.

    The parameter `model` is always a name in the registry.
    """

    def __init__(self, registry: ModelRegistry, jobs: TsneJobs, respell: Respell = str) -> None:
        self._registry = registry
        self._jobs = jobs
        self._respell = respell

    def registry(self) -> Json:
        """Return what is open, which the page asks first."""
        return {
            "models": [
                {"name": name, "words": len(model), "dim": model.dim, "samples": _sample_words(model)}
                for name, model in self._registry.models.items()
            ],
            "senses": list(self._registry.senses),
            "transformers": [
                {"name": name, "layers": model.layers, "heads": model.heads, "layer": model.layer}
                for name, model in self._registry.transformers.items()
            ],
            "taggers": list(self._registry.taggers),
        }

    def complete(self, model: str, start: str) -> Json:
        """Return words that begin with what has been typed."""
        vectors = self._registry.model(model)
        return {"words": [_describe_word(vectors, word) for word in vectors.completions(start, 8)]}

    def neighbours(self, model: str, word: str, k: int = 20) -> Json:
        """Return a word's nearest words, and a map of them all."""
        vectors = self._registry.model(model)
        key = as_key(vectors, word)
        hits = vectors.most_similar(key, require_whole("The number of neighbours", k, 1, _MAX_NEIGHBOURS))
        mapped_words = [key, *(neighbour for neighbour, _ in hits)]
        word_map = _describe_map(map_words(vectors, mapped_words)) if hits else None
        return _describe_word(vectors, key) | {"neighbours": _describe_hits(vectors, hits), "map": word_map}

    def map(
        self, model: str, around: str = "", find: str = "", size: int = 1_000, method: Literal["pca", "tsne"] = "pca"
    ) -> Json:
        """Return a map of the commonest words, or of those `around` a word; or how long t-SNE has run so far."""
        vectors = self._registry.model(model)
        size = require_whole("The number of words", size, 2, _MAX_MAPPED_WORDS)
        centre = as_key(vectors, around) if around else None

        def words() -> list[Key]:
            return choose_words(vectors, None, centre, size, method)

        if method == "pca":
            word_map = map_words(vectors, words())
        else:
            points_or_seconds = self._jobs.ask((id(vectors), centre, size), lambda: normalized(vectors[words()]))
            if isinstance(points_or_seconds, float):
                return {"waited": points_or_seconds}
            word_map = WordMap(words(), points_or_seconds, None)
        sought = vectors.spelling(as_key(vectors, find))
        return {
            **_describe_map(word_map),
            "sought": word_map.words.index(sought) if sought in word_map.words else None,
            "counts": [vectors.count(word) for word in word_map.words],
            **_colour_groups(vectors, word_map.words),
        }

    def analogy(self, model: str, a: str, b: str, c: str) -> Json:
        """Return the answers to "a is to b as c is to what?", and a map with the point that the offset aims at."""
        vectors = self._registry.model(model)
        analogy = map_analogy(vectors, as_key(vectors, a), as_key(vectors, b), as_key(vectors, c), 8)
        return _describe_map(analogy.map) | {
            "aim": analogy.aim.tolist(),
            "composed": list(vectors.composed([a, b, c])),
            "answers": _describe_hits(vectors, analogy.answers),
        }

    def axis(self, model: str, left: list[str], right: list[str], words: list[str]) -> Json:
        """Return the words' places between two poles or, without words, those of the most extreme ones."""
        vectors = self._registry.model(model)
        axis = Axis(vectors, [as_key(vectors, word) for word in left], [as_key(vectors, word) for word in right])
        keys = [as_key(vectors, word) for word in words]
        composed = vectors.composed(keys)
        known = [key for key in keys if key in vectors or key in composed]
        # If none is known, placing them raises the error that suggests spellings.
        places = axis.place(known or keys) if keys else axis.extremes(10)
        return {
            "places": [place._asdict() | {"word": str(place.word)} for place in places],
            "composed": list(vectors.composed([*axis.left, *axis.right, *keys])),
            "unknown": [str(key) for key in keys if key not in known],
        }

    def inside(self, model: str, word: str) -> Json:
        """Return a word's n-grams, if the model has them, and its senses in each file of senses or atoms."""
        vectors = self._registry.model(model)
        key = as_key(vectors, word)
        if not any(key in senses for senses in self._registry.senses.values()):
            vectors[key]  # raises the error that suggests spellings
        sense_lists: list[Json] = []
        for name, senses in self._registry.senses.items():
            try:
                sense_lists.append({"name": name, "senses": [describe_sense(sense) for sense in senses.senses(key)]})
            except WordvaneError as error:
                sense_lists.append({"name": name, "error": self._respell(str(error))})
        subwords = vectors.data.tables.subwords
        ngrams = [part._asdict() for part in ngram_parts(vectors, key)] if subwords and subwords.max_n else None
        return _describe_word(vectors, key) | {"ngrams": ngrams, "lists": sense_lists}

    def models(self, word: str = "") -> Json:
        """Return every model's summary and losses, and the neighbours that each gives a word."""
        return {
            "models": [
                _describe_model(name, model) | self._neighbours_or_error(model, word)
                for name, model in self._registry.models.items()
            ],
            "transformers": [_describe_model(name, model) for name, model in self._registry.transformers.items()],
        }

    def _neighbours_or_error(self, model: Embeddings, word: str) -> Json:
        """Return a word's neighbours, or why this model has none, so that the other models are still shown."""
        if not word:
            return {"neighbours": None}
        try:
            return {"neighbours": _describe_hits(model, model.most_similar(as_key(model, word), 12))}
        except (UnknownWordError, NoDirectionError) as error:
            return {"error": self._respell(str(error))}
