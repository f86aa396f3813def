"""The page's questions about words. A function's parameters are the question's fields, and it gives JSON's values."""

from collections.abc import Iterable
from typing import Any, Literal

import numpy as np

from wordvane._util.validation import require_whole
from wordvane.analysis.axes import Axis
from wordvane.analysis.groups import group_words
from wordvane.analysis.losses import loss_curves
from wordvane.analysis.maps import WordMap, choose_words, map_analogy, map_words
from wordvane.analysis.ngram_parts import ngram_parts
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

_MOST_NEIGHBOURS, _MOST_MAPPED, _MOST_GROUPS, _SAMPLES = 200, 20_000, 8, 12


def _hits(model: Embeddings, hits: Iterable[tuple[Key, float]]) -> list[Json]:
    return [{"word": str(word), "score": score, "count": model.count(word)} for word, score in hits]


def _about(model: Embeddings, word: Key) -> Json:
    rank = model.index(word) + 1 if word in model else None
    return {"word": str(model.spelling(word)), "count": model.count(word), "rank": rank}


def _plane(found: WordMap) -> Json:
    points = found.points.astype(float).round(5).tolist()
    return {"words": list(map(str, found.words)), "points": points, "explained": found.explained}


def _samples(model: Embeddings) -> list[str]:
    """Words to start from: common ones, but past the function words."""
    first, last = min(300, len(model) // 5), min(4_000, len(model)) - 1
    return list(dict.fromkeys(str(model.words[row]) for row in np.linspace(first, last, _SAMPLES).astype(int)))


def describe_sense(sense: Sense | Atom) -> Json:
    return vars(sense) | {"word": str(sense.word), "neighbours": [str(word) for word, _ in sense.neighbours]}


class WordAnswers:
    def __init__(self, shelf: ModelRegistry, jobs: TsneJobs) -> None:
        self._shelf, self._jobs = shelf, jobs

    def shelf(self) -> Json:
        shelf = self._shelf
        return {
            "models": [
                {"name": name, "words": len(one), "dim": one.dim, "samples": _samples(one)}
                for name, one in shelf.models.items()
            ],
            "senses": list(shelf.senses),
            "transformers": [
                {"name": name, "layers": one.layers, "heads": one.heads, "layer": one.layer}
                for name, one in shelf.transformers.items()
            ],
            "taggers": list(shelf.taggers),
        }

    def complete(self, model: str, start: str) -> Json:
        chosen = self._shelf.model(model)
        return {"words": [_about(chosen, word) for word in chosen.completions(start, 8)]}

    def neighbours(self, model: str, word: str, k: int = 20) -> Json:
        chosen = self._shelf.model(model)
        key = as_key(chosen, word)
        hits = chosen.most_similar(key, require_whole("The number of neighbours", k, 1, _MOST_NEIGHBOURS))
        plane = _plane(map_words(chosen, [key, *(near for near, _ in hits)])) if hits else None
        return _about(chosen, key) | {"neighbours": _hits(chosen, hits), "map": plane}

    def map(
        self, model: str, around: str = "", find: str = "", size: int = 1_000, method: Literal["pca", "tsne"] = "pca"
    ) -> Json:
        chosen, size = self._shelf.model(model), require_whole("The number of words", size, 2, _MOST_MAPPED)
        centre = as_key(chosen, around) if around else None

        def words() -> list[Key]:
            return choose_words(chosen, None, centre, size, method)

        if method == "pca":
            found = map_words(chosen, words())
        elif isinstance(
            points := self._jobs.ask((id(chosen), centre, size), lambda: normalized(chosen[words()])), float
        ):
            return {"waited": points}
        else:
            found = WordMap(words(), points, None)
        usable = int(chosen[found.words].any(axis=1).sum())
        groups = group_words(chosen, found.words, groups=min(_MOST_GROUPS, max(1, usable // 12))) if usable else []
        numbers = {word: number for number, hits in enumerate(groups) for word, _ in hits}
        sought = chosen.spelling(as_key(chosen, find))
        return _plane(found) | {
            "sought": found.words.index(sought) if sought in found.words else None,
            "counts": [chosen.count(word) for word in found.words],
            "groups": [numbers.get(word, 0) for word in found.words],
            "names": [[str(word) for word, _ in hits[:3]] for hits in groups],
        }

    def analogy(self, model: str, a: str, b: str, c: str) -> Json:
        chosen = self._shelf.model(model)
        found = map_analogy(chosen, as_key(chosen, a), as_key(chosen, b), as_key(chosen, c), 8)
        return _plane(found.map) | {
            "aim": found.aim.tolist(),
            "composed": list(chosen.composed([a, b, c])),
            "answers": _hits(chosen, found.answers),
        }

    def axis(self, model: str, left: list[str], right: list[str], words: list[str]) -> Json:
        chosen = self._shelf.model(model)
        line, keys = (
            Axis(chosen, *([as_key(chosen, word) for word in pole] for pole in (left, right))),
            [as_key(chosen, word) for word in words],
        )
        composed = chosen.composed(keys)
        known = [key for key in keys if key in chosen or key in composed]
        places = line.place(known or keys) if keys else line.extremes(10)
        return {
            "places": [place._asdict() | {"word": str(place.word)} for place in places],
            "composed": list(chosen.composed([*line.left, *line.right, *keys])),
            "unknown": [str(key) for key in keys if key not in known],
        }

    def inside(self, model: str, word: str) -> Json:
        chosen = self._shelf.model(model)
        key, subwords, lists = as_key(chosen, word), chosen.data.tables.subwords, list[Json]()
        if not any(key in one for one in self._shelf.senses.values()):
            chosen[key]  # raises the error that suggests spellings
        for name, one in self._shelf.senses.items():
            try:
                lists.append({"name": name, "senses": list(map(describe_sense, one.senses(key)))})
            except WordvaneError as error:
                lists.append({"name": name, "error": str(error)})
        ngrams = [part._asdict() for part in ngram_parts(chosen, key)] if subwords and subwords.max_n else None
        return _about(chosen, key) | {"ngrams": ngrams, "lists": lists}

    def models(self, word: str = "") -> Json:
        columns = list[Json]()
        for name, model in self._shelf.models.items():
            columns.append(
                {"name": name, "summary": model.summary(), "curves": [one._asdict() for one in loss_curves(model)]}
            )
            try:
                columns[-1]["neighbours"] = _hits(model, model.most_similar(as_key(model, word), 12)) if word else None
            except (UnknownWordError, NoDirectionError) as error:
                columns[-1]["error"] = str(error)
        others = self._shelf.transformers.items()
        return {
            "models": columns,
            "transformers": [
                {"name": name, "summary": one.summary(), "curves": [curve._asdict() for curve in loss_curves(one)]}
                for name, one in others
            ],
        }
