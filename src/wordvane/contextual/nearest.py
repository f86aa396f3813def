"""The uses in a corpus that are nearest to a given one."""

import heapq
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from wordvane.embeddings.directions import NoDirectionError
from wordvane.embeddings.in_context import InContext
from wordvane.embeddings.search import Floats, normalized
from wordvane.errors import InputError, SettingsError
from wordvane.progress import OnProgress, Progress
from wordvane.sources.delimited import Column
from wordvane.sources.documents import Opener, Source
from wordvane.sources.sentences import BETWEEN_SENTENCES, paragraph_blocks
from wordvane.text.tokenizer import Tokenizer
from wordvane.text.uses import Use, spans_of
from wordvane.text.vocabulary import Key

_USES_AT_A_TIME = 256
_LONGEST, _REACH = 400, 150  # characters: a longer sentence is shown, and read, only so far on each side of the word


class Occurrence(NamedTuple):
    """`sentence[start:end]` is the word."""

    word: str
    sentence: str
    start: int
    end: int
    cosine: float


def _excerpt(sentence: str, start: int, end: int) -> Use:
    """Text without stops has no sentences. It is cut in steps, so that neighbouring words share an excerpt."""
    first, last = 0, len(sentence)
    if len(sentence) > _LONGEST:
        first, last = max(0, start // _REACH - 1) * _REACH, (end // _REACH + 2) * _REACH
        first += sentence[first : first + 20].find(" ") + 1 if first else 0
        last += max(0, sentence[last : last + 20].find(" "))
    return Use(sentence[start:end], sentence[first:last], start - first, end - first)


def uses_in(
    corpus: Source,
    word: Key,
    tokenizer: Tokenizer | None,
    word_spans: Callable[[str], list[tuple[int, int]]] | None,
    column: Column | Sequence[Column] | None = None,
    plain: bool = False,
    encoding: str | None = None,
    encoding_errors: str = "strict",
    **others: Any,
) -> Iterator[Use]:
    """Of the word; or, with `word_spans`, of all words."""
    for name in others:
        raise SettingsError(f"nearest takes no {name}. For another layer, call it on model.using(layer).")
    is_used, are_ids = False, bool(tokenizer and tokenizer.kind == "items")
    for block in paragraph_blocks(Opener(encoding, encoding_errors, column, plain, are_ids), corpus):
        lines = block.split("\n")
        if not word_spans:
            starts = np.cumsum([len(line) + 1 for line in lines])
            lines = [
                lines[i]
                for i in np.unique(np.searchsorted(starts, [at for at, _ in spans_of(word, block, tokenizer)], "right"))
            ]
        for sentence in (" ".join(one.split()) for line in lines for one in BETWEEN_SENTENCES.split(line)):
            for start, end in word_spans(sentence) if word_spans else spans_of(word, sentence, tokenizer):
                if not word_spans or any(map(str.isalnum, sentence[start:end])):
                    is_used = True
                    yield _excerpt(sentence, start, end)
    if not is_used:
        raise InputError(
            "The corpus has no words." if word_spans else f"The corpus never uses {word!r}. Try --any-word."
        )


def search(model: InContext, query: Floats, uses: Iterator[Use], k: int, report: OnProgress) -> list[Occurrence]:
    """A sentence that the corpus repeats is given once."""
    if not query.any():
        raise NoDirectionError("The word's vector is all zeros here, so no use is nearer to it. Choose another word.")
    best, done = dict[Use, float](), 0
    while some := list(islice(uses, _USES_AT_A_TIME)):
        vectors, done = model.vectors_of(some), done + len(some)
        cosines = (normalized(vectors) @ normalized(query)).tolist()
        best |= {use: cosine for use, cosine, vector in zip(some, cosines, vectors, strict=True) if vector.any()}
        best = dict(heapq.nlargest(k, best.items(), key=lambda found: found[1]))
        report(Progress("encoding", done, unit="uses"))
    return [Occurrence(use.form, use.text, use.start, use.end, min(1.0, cosine)) for use, cosine in best.items()]
