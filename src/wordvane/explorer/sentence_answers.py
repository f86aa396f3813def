"""The page's questions about sentences."""

import threading
from collections.abc import Iterable
from contextlib import suppress

from wordvane.embeddings.search import normalized
from wordvane.errors import InputError, WordvaneError
from wordvane.explorer.registry import ModelRegistry
from wordvane.explorer.word_answers import Json, describe_sense
from wordvane.text.uses import Use, find_use, require_word, spans_of

_MOST_USES, _MOST_ATTENDING = 30, 80


def _parts(text: str, marks: Iterable[tuple[int, int, str]]) -> list[tuple[str, str | None]]:
    """The text in runs, each with its mark or None. JavaScript counts characters differently, so it gets no offsets."""
    parts, at = list[tuple[str, str | None]](), 0
    for start, end, mark in marks:
        parts += [(text[at:start], None), (text[start:end], mark)]
        at = end
    return [*parts, (text[at:], None)]


class SentenceAnswers:
    def __init__(self, shelf: ModelRegistry) -> None:
        self._shelf, self._lock = shelf, threading.Lock()  # Hugging Face's tokenizers serve one thread at a time

    def uses(self, word: str, sentences: list[str], transformer: str = "", layer: int | None = None) -> Json:
        require_word(word)
        first = (
            self._shelf.transformer(transformer)
            if self._shelf.transformers
            else next(iter(self._shelf.senses.values()), None)
        )
        tokenizer = first.tokenizer if first else None
        uses = [Use(word, text, *span) for text in sentences for span in spans_of(word, text, tokenizer)]
        if not uses:
            find_use(word, " ".join(sentences), None, tokenizer)  # raises the error that suggests another form
        if len(uses) > _MOST_USES:
            raise InputError(
                f"The page compares up to {_MOST_USES} uses, and these sentences have {len(uses):,}. Cut some."
            )
        cosines = None
        if self._shelf.transformers:
            model = self._shelf.transformer(transformer)
            model = model if layer is None else model.using(layer)
            with self._lock:
                if not (vectors := normalized(model.vectors_of(uses))).any():
                    model.vector_in_context(word, uses[0].text, uses[0].start)  # raises the error that says why
            cosines = (vectors @ vectors.T).clip(-1, 1).tolist()
        return {
            "uses": [
                {"parts": _parts(use.text, [(use.start, use.end, "word")]), "senses": self._senses(use)} for use in uses
            ],
            "cosines": cosines,
            "without": [number for number, text in enumerate(sentences, 1) if not spans_of(word, text, tokenizer)],
        }

    def _senses(self, use: Use) -> list[Json]:
        found = []
        for name, model in self._shelf.senses.items():
            with suppress(WordvaneError):  # a word without senses still has its vectors
                sense = describe_sense(model.sense_in_context(use.word, use.text, use.start, k=4))
                found.append(
                    sense | {"name": name, "chance": float(model.chances(use.word, use.text, use.start).max())}
                )
        return found

    def attention(self, sentence: str, transformer: str = "", layer: int = -1, head: int | None = None) -> Json:
        with self._lock:
            found = self._shelf.transformer(transformer).attention(sentence, layer=layer)
        if len(found.words) > _MOST_ATTENDING:
            raise InputError(
                f"The heat map shows up to {_MOST_ATTENDING} words, and this sentence has {len(found.words):,}."
            )
        return {"words": found.words, "sources": found.sources, "weights": found.of(head).tolist()}

    def entities(self, sentences: list[str]) -> Json:
        return {
            "taggers": [
                {
                    "name": name,
                    "types": tagger.types,
                    "sentences": [
                        _parts(text, ((one.start, one.end, one.type) for one in found))
                        for text, found in zip(sentences, tagger.predict_each(sentences), strict=True)
                    ],
                }
                for name, tagger in self._shelf.taggers.items()
            ]
        }
