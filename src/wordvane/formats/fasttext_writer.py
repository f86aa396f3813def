"""Writing fastText's .bin, version 12. fasttext_reader.py describes its parts."""

import struct
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import IO

import numpy as np
from numpy.typing import NDArray

from wordvane._io.background import write_blocks
from wordvane._util.machine import usable_threads
from wordvane._util.parallel import in_order
from wordvane.embeddings.embeddings import Embeddings
from wordvane.embeddings.ngrams import mask_line_end
from wordvane.embeddings.search import Floats
from wordvane.embeddings.shrinking import data_for_queries
from wordvane.embeddings.subwords import Subwords
from wordvane.embeddings.tables import Tables
from wordvane.formats.fasttext_settings import ARGUMENTS_LAYOUT, MAGIC, NOT_PRUNED, VERSION, header_for
from wordvane.formats.keys import fasttext_keys

_NUMBERS_PER_BLOCK = 1 << 20
_MAX_THREADS = 4  # more would wait for each other


def can_hold_ngrams(subwords: Subwords) -> bool:
    """Return whether these n-grams can be written. Only a classifier may have pruned ones, or runs of words."""
    return subwords.max_n > 0 and not subwords.pruned


def can_hold_outputs(tables: Tables) -> bool:
    """Return whether output rows can be written: they must be the words', and go with the inputs as trained."""
    return tables.use == "input" and not tables.centre and tables.tree is None


def write(model: Embeddings, file: IO[bytes]) -> None:
    """Write a file from which fastText and gensim compose this model's vectors, those of unseen words included."""
    subwords = data_for_queries(model).tables.subwords
    if subwords and not can_hold_ngrams(subwords):
        subwords = None
    keys = fasttext_keys(model.words, subwords.encoding if subwords else "utf-8")
    arguments, tokens = header_for(model, subwords)
    words = len(model)
    # fastText expects falling counts, so a model that has none gets its words' ranks in reverse.
    counts = np.arange(words, 0, -1) if model.counts is None else model.counts

    file.write(MAGIC)
    file.write(struct.pack(f"<i{ARGUMENTS_LAYOUT}", VERSION, *arguments))
    # The dictionary begins with how many entries, words, labels, tokens and pruned n-grams it has.
    file.write(struct.pack("<3i2q", words, words, 0, tokens or int(counts.sum()), NOT_PRUNED))
    file.write(_dictionary_entries(keys, counts))
    _write_matrix(file, words + arguments.buckets, model.dim, _input_blocks(model, subwords))
    _write_matrix(file, words, model.dim, _output_blocks(model))


def _dictionary_entries(keys: list[bytes], counts: NDArray[np.int64]) -> bytes:
    """Return each word, a NUL, its count, and a zero byte to say that it is no label."""
    fields = np.zeros(len(keys), [("end", "u1"), ("count", "<i8"), ("is_label", "u1")])
    fields["count"] = counts
    pieces = [b""] * (2 * len(keys))
    pieces[0::2] = keys
    pieces[1::2] = fields.view((np.void, fields.itemsize)).tolist()
    return b"".join(pieces)


def _write_matrix(file: IO[bytes], rows: int, dim: int, blocks: Iterable[Floats]) -> None:
    is_quantized = False
    file.write(struct.pack("<?2q", is_quantized, rows, dim))
    write_blocks(file, (np.ascontiguousarray(block, "<f4") for block in blocks))


def _input_blocks(model: Embeddings, subwords: Subwords | None) -> Iterator[Floats]:
    """Yield the input matrix in blocks: the words' own rows, and then a row for every bucket.

    Each word's own row is solved for, so that fastText composes the vector that this model answers with.
    """
    vectors = model.vectors
    spans = model.data.tables.spans()
    if not subwords:
        yield from (vectors[span] for span in spans)
        return
    words = mask_line_end(list(map(str, model.words)))
    if vectors.size <= _NUMBERS_PER_BLOCK:  # too few to repay threads
        yield subwords.own_rows(words, vectors)
    else:
        threads = min(_MAX_THREADS, usable_threads(None))
        for _, own_rows in in_order(spans, lambda span: subwords.own_rows(words[span], vectors[span]), threads):
            yield own_rows
    yield from _bucket_blocks(subwords)


def _bucket_blocks(subwords: Subwords) -> Iterator[Floats]:
    """Yield a row for every bucket, with zeros for the unused ones."""
    dim = subwords.rows.shape[1]
    starts = range(0, subwords.buckets, max(1, _NUMBERS_PER_BLOCK // dim))
    bounds = subwords.used_buckets.searchsorted([*starts, subwords.buckets]).tolist()
    for start, (first, last) in zip(starts, pairwise(bounds), strict=True):
        size = min(starts.step, subwords.buckets - start)
        rows = subwords.bucket_rows[first:last]
        if len(rows) == size and (np.diff(rows) == 1).all():  # they lie in the table as the file has them
            yield subwords.rows[rows[0] : rows[0] + size]
            continue
        block = np.zeros((size, dim), np.float32)
        block[subwords.used_buckets[first:last] - start] = subwords.rows.take(rows, axis=0)
        yield block


def _output_blocks(model: Embeddings) -> Iterator[Floats]:
    """Yield the output matrix in blocks. It is zeros, unless the model has output rows that can be written."""
    tables = model.data.tables
    outputs = tables.outputs if can_hold_outputs(tables) else None
    for span in tables.spans():
        yield np.zeros_like(tables.inputs[span]) if outputs is None else outputs[span]
