"""Searching a corpus for the uses of a word that are nearest to a given one."""

import heapq
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from wordvane.contextual.encoder import Encoder
from wordvane.embeddings.directions import NoDirectionError
from wordvane.embeddings.in_context import InContext
from wordvane.embeddings.search import Floats, normalized
from wordvane.errors import InputError, SettingsError
from wordvane.progress import OnProgress, Progress
from wordvane.sources.documents import DocumentReader, Source
from wordvane.sources.sentences import BETWEEN_SENTENCES, paragraph_blocks
from wordvane.text.tokenizer import Tokenizer
from wordvane.text.uses import Use, spans_of
from wordvane.text.vocabulary import Key

_USES_PER_BATCH = 256
_MAX_SENTENCE_LENGTH = 400  # characters; of a longer sentence, only an excerpt is read and shown
_EXCERPT_STEP = 150  # characters; an excerpt reaches from one to two steps on each side of the word
_MAX_WORD_LENGTH = 20  # characters; an excerpt's end moves so far to fall between words
_READING_OPTIONS = ("column", "where", "plain", "encoding", "encoding_errors")


class Occurrence(NamedTuple):
    """A use of a word in a corpus.

    Attributes:
        word: The word, as the corpus spells it there.
        sentence: Its sentence, or an excerpt of a very long one.
        start: Where the word starts in `sentence`, in characters.
        end: Where it ends.
        cosine: Its vector's cosine with that of the use that was asked about.
    """

    word: str
    sentence: str
    start: int
    end: int
    cosine: float


def _use_at(sentence: str, start: int, end: int) -> Use:
    """Return the use at those characters, in its sentence or in an excerpt of it.

    Text without full stops is one long sentence. It is cut in steps, so that neighbouring words share an excerpt.
    """
    word = sentence[start:end]
    if len(sentence) <= _MAX_SENTENCE_LENGTH:
        return Use(word, sentence, start, end)
    excerpt_start = max(0, start // _EXCERPT_STEP - 1) * _EXCERPT_STEP
    excerpt_end = (end // _EXCERPT_STEP + 2) * _EXCERPT_STEP
    if excerpt_start:
        excerpt_start += sentence[excerpt_start : excerpt_start + _MAX_WORD_LENGTH].find(" ") + 1
    excerpt_end += max(0, sentence[excerpt_end : excerpt_end + _MAX_WORD_LENGTH].find(" "))
    return Use(word, sentence[excerpt_start:excerpt_end], start - excerpt_start, end - excerpt_start)


def _lines_with(word: Key, block: str, tokenizer: Tokenizer | None) -> list[str]:
    """Return the block's lines that have the word. One search of the whole block is quicker than one of each line."""
    lines = block.split("\n")
    line_ends = np.cumsum([len(line) + 1 for line in lines])
    word_starts = [start for start, _ in spans_of(word, block, tokenizer)]
    return [lines[number] for number in np.unique(np.searchsorted(line_ends, word_starts, "right"))]


def _sentences(lines: list[str]) -> Iterator[str]:
    """Yield the lines' sentences, with single spaces."""
    for line in lines:
        for sentence in BETWEEN_SENTENCES.split(line):
            yield " ".join(sentence.split())


def _uses_in_block(encoder: Encoder, block: str, word: Key | None) -> Iterator[Use]:
    """Yield a block of text's uses of the word, or with None those of all words but punctuation."""
    if word is None:
        for sentence in _sentences(block.split("\n")):
            for start, end in encoder.word_spans(sentence):
                if any(map(str.isalnum, sentence[start:end])):
                    yield _use_at(sentence, start, end)
    else:
        for sentence in _sentences(_lines_with(word, block, encoder.tokenizer)):
            for start, end in spans_of(word, sentence, encoder.tokenizer):
                yield _use_at(sentence, start, end)


def uses_in_corpus(encoder: Encoder, corpus: Source, word: Key | None, reading: dict[str, Any]) -> Iterator[Use]:
    """Yield the corpus's uses of the word, or with None those of all words. Raise if there are none."""
    for name in reading:
        if name not in _READING_OPTIONS:
            raise SettingsError(f"nearest takes no {name}. For another layer, call it on model.using(layer).")
    has_items = encoder.tokenizer is not None and encoder.tokenizer.kind == "items"
    opener = DocumentReader(are_ids=has_items, **reading)

    has_uses = False
    for block in paragraph_blocks(opener, corpus):
        for use in _uses_in_block(encoder, block, word):
            has_uses = True
            yield use
    if has_uses:
        return
    if word is None:
        raise InputError("The corpus has no words.")
    raise InputError(f"The corpus never uses {word!r}. Try `any_word=True`.")


def nearest_uses(model: InContext, query: Floats, uses: Iterator[Use], k: int, report: OnProgress) -> list[Occurrence]:
    """Return the k distinct uses whose vectors have the highest cosines with the query."""
    if not query.any():
        raise NoDirectionError("The word's vector is all zeros here, so no use is nearer to it. Choose another word.")
    best: dict[Use, float] = {}
    done = 0
    while batch := list(islice(uses, _USES_PER_BATCH)):
        vectors = model.vectors_of(batch)
        cosines = (normalized(vectors) @ normalized(query)).tolist()
        for use, cosine, vector in zip(batch, cosines, vectors, strict=True):
            if vector.any():
                best[use] = cosine
        best = dict(heapq.nlargest(k, best.items(), key=lambda item: item[1]))
        done += len(batch)
        report(Progress("encoding", done, unit="uses"))
    return [
        Occurrence(word=use.form, sentence=use.text, start=use.start, end=use.end, cosine=min(1.0, cosine))
        for use, cosine in best.items()
    ]
