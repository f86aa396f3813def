"""Writing fastText's .bin, version 12."""

import struct
from collections.abc import Iterator, Sequence
from typing import IO

import numpy as np

from wordvane.embeddings.embeddings import Embeddings
from wordvane.embeddings.ngrams import as_fasttext_sees
from wordvane.embeddings.search import Floats
from wordvane.embeddings.shrinking import answering_part
from wordvane.embeddings.subwords import Subwords
from wordvane.embeddings.tables import Tables
from wordvane.formats.fasttext_reader import MAGIC, VERSION
from wordvane.formats.fasttext_settings import LAYOUT, header_for
from wordvane.formats.rows import spell_words
from wordvane.text.vocabulary import Key

_ROWS_AT_A_TIME = 16_384


def can_hold(subwords: Subwords | None) -> bool:
    """fastText reads pruned n-grams only from a quantized classifier."""
    return subwords is not None and bool(subwords.max_n) and not subwords.pruned


def holds_outputs(tables: Tables) -> bool:
    """Output rows go only with the input vectors as they were trained, and only if they are the words'."""
    return tables.use == "input" and not tables.centre and tables.tree is None


def spell_fasttext(words: Sequence[Key], encoding: str = "utf-8") -> list[bytes]:
    return spell_words(words, "\0|^$", "empty or have a NUL", encoding)


def _input_rows(words: Sequence[Key], vectors: Floats, subwords: Subwords | None) -> Iterator[Floats]:
    """Each word's own row is solved for, so that fastText composes the vector that this model answers with."""
    for start in range(0, len(words), _ROWS_AT_A_TIME):
        span = slice(start, start + _ROWS_AT_A_TIME)
        yield (
            subwords.own_rows(as_fasttext_sees(list(map(str, words[span]))), vectors[span])
            if subwords
            else vectors[span]
        )
    if subwords:
        for start in range(0, subwords.buckets, _ROWS_AT_A_TIME):
            rows, found = subwords.rows_of(np.arange(start, min(subwords.buckets, start + _ROWS_AT_A_TIME), dtype="i4"))
            block = np.zeros((len(found), vectors.shape[1]), np.float32)
            block[found] = subwords.rows[rows]
            yield block


def _output_rows(model: Embeddings) -> Iterator[Floats]:
    """Zeros, unless the model has output rows that go with the vectors written."""
    tables = model.data.tables
    fit = holds_outputs(tables)
    for start in range(0, len(model), _ROWS_AT_A_TIME):
        span = slice(start, start + _ROWS_AT_A_TIME)
        yield tables.outputs[span] if fit and tables.outputs is not None else np.zeros_like(tables.inputs[span])


def write(model: Embeddings, file: IO[bytes]) -> None:
    subwords, size = answering_part(model).tables.subwords, len(model)
    subwords = subwords if can_hold(subwords) else None
    words = spell_fasttext(model.words, subwords.encoding if subwords else "utf-8")
    given, tokens = header_for(model, subwords)
    counts = range(size, 0, -1) if model.counts is None else model.counts.tolist()
    file.write(MAGIC + struct.pack(f"<i{LAYOUT}3i2q", VERSION, *given, size, size, 0, tokens or sum(counts), -1))
    file.writelines(word + struct.pack("<xqx", count) for word, count in zip(words, counts, strict=True))
    inputs = _input_rows(model.words, model.vectors, subwords)
    for rows, blocks in ((size + given.buckets, inputs), (size, _output_rows(model))):
        file.write(struct.pack("<?2q", False, rows, model.dim))
        file.writelines(block.astype("<f4").tobytes() for block in blocks)
