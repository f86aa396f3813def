"""The page's questions about sentences."""

import threading
from collections.abc import Iterable
from contextlib import suppress

from wordvane.embeddings.search import normalized
from wordvane.errors import InputError, WordvaneError
from wordvane.explorer.registry import ModelRegistry
from wordvane.explorer.word_answers import Json, describe_sense
from wordvane.text.tokenizer import Tokenizer
from wordvane.text.uses import Use, find_use, require_word, spans_of

_MAX_USES = 30  # that are compared with each other
_MAX_ATTENTION_WORDS = 80  # on a side of the heat map

Segment = tuple[str, str | None]  # a part of a text, and its label if it has one


def _split_at_spans(text: str, spans: Iterable[tuple[int, int, str]]) -> list[Segment]:
    """Cut a text around labelled spans. JavaScript counts characters differently, so it cannot be given offsets."""
    segments: list[Segment] = []
    position = 0
    for start, end, label in spans:
        segments.append((text[position:start], None))
        segments.append((text[start:end], label))
        position = end
    segments.append((text[position:], None))
    return segments


class SentenceAnswers:
    """Each public method answers a question. Its parameters are the question's fields, and it returns JSON's values."""

    def __init__(self, registry: ModelRegistry) -> None:
        self._registry = registry
        self._lock = threading.Lock()  # Hugging Face's tokenizers serve one thread at a time

    def uses(self, word: str, sentences: list[str], transformer: str = "", layer: int | None = None) -> Json:
        """Return each use of a word in the sentences with its senses, and the cosines between the uses."""
        require_word(word)
        tokenizer = self._tokenizer(transformer)
        spans = [spans_of(word, text, tokenizer) for text in sentences]
        uses = [Use(word, text, *span) for text, in_text in zip(sentences, spans, strict=True) for span in in_text]
        if not uses:
            find_use(word, " ".join(sentences), None, tokenizer)  # raises the error that suggests another form
        if len(uses) > _MAX_USES:
            raise InputError(
                f"The page compares up to {_MAX_USES} uses, and these sentences have {len(uses):,}. Cut some."
            )
        cosines = self._cosines(uses, transformer, layer) if self._registry.transformers else None
        return {
            "uses": [
                {"parts": _split_at_spans(use.text, [(use.start, use.end, "word")]), "senses": self._senses(use)}
                for use in uses
            ],
            "cosines": cosines,
            "without": [number for number, in_text in enumerate(spans, 1) if not in_text],
        }

    def _tokenizer(self, transformer: str) -> Tokenizer | None:
        """Return the tokenizer that finds a word in a sentence: the Transformer's, or else the first senses'."""
        if self._registry.transformers:
            return self._registry.transformer(transformer).tokenizer
        if self._registry.senses:
            return next(iter(self._registry.senses.values())).tokenizer
        return None

    def _cosines(self, uses: list[Use], transformer: str, layer: int | None) -> list[list[float]]:
        """Return the cosine between the Transformer's vectors for every two uses."""
        model = self._registry.transformer(transformer)
        if layer is not None:
            model = model.using(layer)
        with self._lock:
            vectors = normalized(model.vectors_of(uses))
            if not vectors.any():
                model.vector_in_context(uses[0].word, uses[0].text, uses[0].start)  # raises the error that says why
        cosines: list[list[float]] = (vectors @ vectors.T).clip(-1, 1).tolist()
        return cosines

    def _senses(self, use: Use) -> list[Json]:
        """Return the sense that each file of senses picks for a use, with its chance."""
        picks = []
        for name, model in self._registry.senses.items():
            with suppress(WordvaneError):  # a word without senses still has its vectors
                sense = model.sense_in_context(use.word, use.text, use.start, k=4)
                chance = float(model.chances(use.word, use.text, use.start).max())
                picks.append(describe_sense(sense) | {"name": name, "chance": chance})
        return picks

    def attention(self, sentence: str, transformer: str = "", layer: int = -1, head: int | None = None) -> Json:
        """Return how much each word attends to each other, in one head or as the mean of a layer's heads."""
        with self._lock:
            attention = self._registry.transformer(transformer).attention(sentence, layer=layer)
        if len(attention.words) > _MAX_ATTENTION_WORDS:
            raise InputError(
                f"The heat map shows up to {_MAX_ATTENTION_WORDS} words, "
                f"and this sentence has {len(attention.words):,}."
            )
        return {"words": attention.words, "sources": attention.sources, "weights": attention.of(head).tolist()}

    def entities(self, sentences: list[str]) -> Json:
        """Return the sentences as each tagger labels them."""
        taggers = []
        for name, tagger in self._registry.taggers.items():
            labelled = [
                _split_at_spans(text, [(entity.start, entity.end, entity.type) for entity in entities])
                for text, entities in zip(sentences, tagger.predict_each(sentences), strict=True)
            ]
            taggers.append({"name": name, "types": tagger.types, "sentences": labelled})
        return {"taggers": taggers}
