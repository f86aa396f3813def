"""A trained tagger. It needs no PyTorch."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane._io import storage
from wordvane._io.endings import require_native_name
from wordvane._io.outputs import PathLike
from wordvane._util.wording import count
from wordvane.embeddings import native
from wordvane.embeddings.embeddings import Embeddings
from wordvane.embeddings.search import Floats, is_finite
from wordvane.errors import SettingsError
from wordvane.sources.documents import is_frame
from wordvane.tagger import crf
from wordvane.tagger.conll import Tagged, read_tagged
from wordvane.tagger.consistency import votes
from wordvane.tagger.features import CAPITALS, EDGE, Encoded, Features
from wordvane.tagger.schemes import Span, spans_of, tag_set, tags_of
from wordvane.tagger.scores import EntityScore, score_entities
from wordvane.tagger.settings import Settings
from wordvane.tagger.splitting import split_sentences

_MODEL = "model."  # before the names of the word vectors' arrays
_TOKENS_AT_A_TIME, _WINDOWS_AT_A_TIME = 200_000, 2_048


class Entity(NamedTuple):
    """`text` is the given text's characters from `start` up to `end`."""

    text: str
    type: str
    start: int
    end: int


def _batches(sentences: Sequence[Sequence[str]], documents: Sequence[int]) -> Iterator[slice]:
    """They end with a document, unless it is very long."""
    start, size = 0, 0
    for stop, sentence in enumerate(sentences, 1):
        size += len(sentence)
        if stop == len(sentences) or size >= _TOKENS_AT_A_TIME * (1 + (documents[stop] == documents[stop - 1])):
            yield slice(start, stop)
            start, size = stop, 0


class Tagger:
    """Finds named entities. Get one from `wordvane.tagger.train` or `load`.

    Attributes:
        types: The kinds of entity.
        settings: What it was trained with.
        history: F1 on the dev split after each epoch. The weights are those of the best.
    """

    def __init__(
        self, features: Features, types: Sequence[str], weights: dict[str, NDArray[Any]], history: Sequence[float] = ()
    ) -> None:
        self._features, self._weights, self._tags = features, weights, tag_set(types, features.settings.crf)
        self.types, self.settings, self.history = tuple(types), features.settings, tuple(history)

    def __repr__(self) -> str:
        return f"<Tagger: {', '.join(self.types)}; by {'character' if self._features.by_character else 'word'}>"

    def summary(self) -> list[tuple[str, str]]:
        """Describe the tagger, as `wordvane info` does."""
        vectors = self._features.model
        rows = [
            ("Tagger", f"of {', '.join(self.types)}, by {'character' if self._features.by_character else 'word'}"),
            ("Vectors", f"{count(len(vectors), 'word')} × {vectors.dim}"),
        ]
        if self.history:
            best = max(self.history)
            epoch = self.history.index(best) + 1
            rows.append(("Dev F1", f"{100 * best:.1f}, after epoch {epoch} of {len(self.history)}"))
        return rows + [(f"  {name}", str(value)) for name, value in asdict(self.settings).items()]

    def scores(self, encoded: Encoded) -> Floats:
        """(tokens, tags), as `Network.forward` gives them."""
        weights, reach = self._weights, self.settings.window
        vectors = encoded.vectors * weights["scale"]
        vectors[:, : self._features.model.dim] += weights["changes"][encoded.words]
        distinct = np.hstack(
            [vectors, weights["capitals"][encoded.capitals], weights["affixes"][encoded.affixes].sum(axis=1)]
        )
        scores = np.empty((len(encoded.places), len(self._tags)), np.float32)
        for start in range(0, len(scores), _WINDOWS_AT_A_TIME):
            places = encoded.places[start : start + _WINDOWS_AT_A_TIME]
            found = distinct[encoded.rows[places[:, None] + np.arange(-reach, reach + 1)]].reshape(len(places), -1)
            if self.settings.hidden:
                found = found @ weights["hidden.weight"].T + weights["hidden.bias"]
                found = np.tanh(found) if self.settings.activation == "tanh" else np.maximum(found, 0)
            scores[start : start + len(places)] = found @ weights["output.weight"].T + weights["output.bias"]
        return scores

    def spans_in(
        self, encoded: Encoded, sentences: Sequence[Sequence[str]], documents: Sequence[int]
    ) -> list[list[Span]]:
        scores, bounds = self.scores(encoded), encoded.bounds
        if self.settings.crf:
            transitions = self._weights["transitions"]
            scores += votes(crf.chances(scores, bounds, transitions), self._tags, sentences, documents)
            best = crf.decode(scores, bounds, transitions)
        else:
            best = scores.argmax(axis=1)
        tags = [self._tags[number] for number in best.tolist()]
        return [spans_of(tags[start:stop]) for start, stop in pairwise(bounds.tolist())]

    def spans(self, sentences: Sequence[Sequence[str]], documents: Sequence[int] | None = None) -> list[list[Span]]:
        """The entities of each list of tokens, by the tokens' positions. `documents` has a number for each list."""
        if any(isinstance(one, str) or not all(isinstance(token, str) for token in one) for one in sentences):
            raise SettingsError("Each sentence must be a list of strings. For raw text, use predict.")
        if documents is not None and len(documents) != len(sentences):
            raise SettingsError(f"documents needs a number for each of the {len(sentences):,} sentences.")
        filled = [i for i, sentence in enumerate(sentences) if len(sentence)]
        tokens, numbers = (
            [sentences[i] for i in filled],
            filled if documents is None else [documents[i] for i in filled],
        )
        found = (
            spans
            for batch in _batches(tokens, numbers)
            for spans in self.spans_in(self._features.encode(tokens[batch]), tokens[batch], numbers[batch])
        )
        return [next(found) if len(sentence) else [] for sentence in sentences]

    def tag(self, sentences: Iterable[Sequence[str]], documents: Sequence[int] | None = None) -> list[list[str]]:
        """The BIO tags of each list of tokens. Each is a document of its own, unless `documents` numbers them."""
        given = list(sentences)
        return [tags_of(spans, len(one), False) for one, spans in zip(given, self.spans(given, documents), strict=True)]

    def predict_each(self, texts: Iterable[str]) -> list[list[Entity]]:
        """`predict` for many texts, far faster than a loop."""
        given: list[Any] = [texts] if isinstance(texts, str) or is_frame(texts) else list(texts)
        if bad := [text for text in given if not isinstance(text, str)]:
            raise SettingsError(f"A text must be a string, not {bad[0]!r:.60}. For lists of tokens, use tag.")
        by_character = self._features.by_character
        sentences = [(i, offsets) for i, text in enumerate(given) for offsets in split_sentences(text, by_character)]
        tokens = [
            [self._features.familiar(given[i][start:stop]) for start, stop in offsets] for i, offsets in sentences
        ]
        entities: list[list[Entity]] = [[] for _ in given]
        for (i, offsets), spans in zip(sentences, self.spans(tokens, [i for i, _ in sentences]), strict=True):
            for span in spans:
                start, end = offsets[span.start][0], offsets[span.stop - 1][1]
                entities[i].append(Entity(given[i][start:end], span.type, start, end))
        return entities

    def predict(self, text: str) -> list[Entity]:
        """The entities in raw English or Chinese text, with their offsets in characters."""
        return self.predict_each([text])[0]

    def evaluate(self, data: Tagged, *, encoding: str | None = None, tag_column: int | None = None) -> EntityScore:
        """Score it on a CoNLL file, or on pairs of tokens and tags."""
        sentences = read_tagged(data, encoding=encoding, tag_column=tag_column, types=self.types)
        tokens, true, documents = zip(*sentences, strict=True)
        return score_entities(true, self.spans(tokens, documents))

    def save(self, path: PathLike) -> None:
        """One file, with the word vectors in it."""
        require_native_name(path, ".tagger")
        features, (model, arrays) = self._features, native.stored(self._features.model.data)
        facts: dict[str, Any] = {
            "model": model,
            "settings": asdict(self.settings),
            "types": self.types,
            "history": self.history,
        }
        facts |= {"by_character": features.by_character, "words": features.words, "affixes": features.affixes}
        arrays = self._weights | {_MODEL + name: array for name, array in arrays.items()}
        storage.save(path, storage.kinds.TAGGER, facts, arrays)


def load(path: PathLike, *, mmap: bool = False) -> Tagger:
    """Open what `Tagger.save` or `wordvane tag train` wrote."""
    facts, arrays = storage.load(path, storage.kinds.TAGGER, mmap=mmap)
    inner = {name.removeprefix(_MODEL): arrays.pop(name) for name in list(arrays) if name.startswith(_MODEL)}
    try:
        model = Embeddings.from_data(native.restored(path, storage.Contents(facts["model"], inner)))
        features = Features(
            model, Settings(**facts["settings"]), facts["by_character"], facts["words"], facts["affixes"]
        )
        tagger = Tagger(features, facts["types"], arrays, facts["history"])
        rows = {
            "changes": EDGE + 1 + len(features.words),
            "affixes": EDGE + 1 + len(features.affixes),
            "capitals": CAPITALS,
        }
        tags = tagger.scores(features.encode([["a"]])).shape[1]  # which tries every other shape
        fits = all(len(arrays[name]) == size for name, size in rows.items())
        fits &= not features.settings.crf or arrays["transitions"].shape == (tags + 1, tags + 1)
    except (LookupError, TypeError, ValueError) as error:
        raise storage.damaged(path, "its settings or weights cannot be read") from error
    if not fits or not all(is_finite(array) for name, array in arrays.items() if name != "transitions"):
        raise storage.damaged(path, "its weights do not fit its settings")
    return tagger
