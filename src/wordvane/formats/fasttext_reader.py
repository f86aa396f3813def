"""Reading fastText's .bin and .ftz: versions 11 and 12, and the files from before it had versions.

A file is its settings, its dictionary, the input matrix (the words' rows, then the buckets') and the output matrix.
"""

import struct

import numpy as np
from numpy.typing import NDArray

from wordvane.embeddings.embeddings import Embeddings
from wordvane.embeddings.ngrams import as_fasttext_sees
from wordvane.embeddings.search import Floats
from wordvane.embeddings.subwords import MAX_NGRAM, Subwords
from wordvane.embeddings.tables import Tables
from wordvane.errors import FormatError
from wordvane.formats.fasttext_settings import HIERARCHICAL, LAYOUT, SUPERVISED, Arguments, as_imported
from wordvane.formats.rows import assemble
from wordvane.formats.stream import Stream

MAGIC, VERSION = struct.pack("<i", 793712314), 12
ENTRY = np.dtype([("count", "<i8"), ("is_label", "u1")])
_CENTROIDS = 256


def is_fasttext(head: bytes) -> bool:
    size = struct.calcsize(f"<{LAYOUT}")
    return head.startswith(MAGIC) or (
        len(head) >= size and Arguments(*struct.unpack(f"<{LAYOUT}", head[:size])).are_plausible()
    )


def _read_dictionary(stream: Stream, codec: str, size: int, words: int) -> tuple[list[str], NDArray[np.int64]]:
    """The words, without the labels that follow them, and their counts."""
    if not 0 < words <= size:
        raise stream.damaged(f"its dictionary has {words:,} words in {size:,} entries")
    spellings, batches = list[str](), []
    for spelt, entries in stream.records(size, b"\0", ENTRY.itemsize, f"the {size:,} entries of its dictionary"):
        spellings += [word[:-1].decode(codec, "surrogateescape") for word in spelt]
        batches.append(entries.view(ENTRY).ravel())
    found = np.concatenate(batches)
    if (found["is_label"] != (np.arange(size) >= words)).any():
        raise stream.damaged("its dictionary cannot be read")
    return spellings[:words], found["count"][:words].copy()


def _read_shape(stream: Stream, rows: int, dim: int, what: str) -> None:
    if (shape := stream.unpack("2q", what)) != (rows, dim):
        raise stream.damaged(f"{what} is {shape[0]:,} × {shape[1]:,}, and should be {rows:,} × {dim:,}")


def _decode(stream: Stream, codes: NDArray[np.uint8], dim: int, what: str) -> Floats:
    """Product quantization: a row is cut into pieces, and each piece is one of its 256 centroids."""
    total, pieces, width, last = stream.unpack("4i", what)
    if (total, pieces, (pieces - 1) * width + last) != (dim, codes.shape[1], dim) or min(width, last) < 1:
        raise stream.damaged(f"the quantizer of {what} does not fit it")
    table = np.empty((len(codes), dim), np.float32)
    for piece in range(pieces):
        centroids = stream.array("<f4", (_CENTROIDS, last if piece == pieces - 1 else width), what)
        table[:, piece * width : piece * width + centroids.shape[1]] = centroids[codes[:, piece]]
    return table


def _read_quantized(stream: Stream, rows: int, dim: int, what: str) -> Floats:
    (has_norms,) = stream.unpack("?", what)
    _read_shape(stream, rows, dim, what)
    (size,) = stream.unpack("i", what)
    if size < rows or size % rows:
        raise stream.damaged(f"the codes of {what} do not fit it")
    codes = stream.array(np.uint8, (rows, size // rows), what)
    stream.require(4 * _CENTROIDS * dim, what)
    table = _decode(stream, codes, dim, what)
    if has_norms:
        with np.errstate(over="ignore", invalid="ignore"):
            table *= _decode(stream, stream.array(np.uint8, (rows, 1), what), 1, what)
    return table


def _read_matrix(stream: Stream, rows: int, dim: int, is_quantized: bool, what: str) -> Floats:
    if is_quantized:
        return _read_quantized(stream, rows, dim, what)
    _read_shape(stream, rows, dim, what)
    return stream.array("<f4", (rows, dim), what)


def _subwords(
    stream: Stream, given: Arguments, rows: Floats, pairs: NDArray[np.int32] | None, codec: str
) -> Subwords | None:
    """`pairs` are a pruned model's: a bucket, and its row."""
    min_n, word_ngrams = max(1, given.min_n), max(1, given.word_ngrams) if given.model == SUPERVISED else 1
    max_n = given.max_n if given.max_n >= min_n else 0
    if not given.buckets or not len(rows) or (not max_n and word_ngrams == 1):
        return None
    if max(max_n, word_ngrams) > MAX_NGRAM:
        raise FormatError(f"{stream.name} has n-grams of {max(max_n, word_ngrams):,}, above the limit of {MAX_NGRAM}.")
    used, places = (
        (np.arange(len(rows), dtype=np.int32),) * 2 if pairs is None else pairs[pairs[:, 0].argsort()].T.copy()
    )
    lengths = (min_n, max_n) if max_n else (1, 0)
    subwords = Subwords(*lengths, given.buckets, used, places, rows, None, pairs is not None, codec, word_ngrams)
    if not subwords.fit(rows):
        raise stream.damaged("its list of the n-grams that pruning left cannot be read")
    return subwords


def read(stream: Stream, codec: str, limit: int | None) -> Embeddings:
    version = stream.unpack("4si", "its header")[1] if stream.peek(4).startswith(MAGIC) else None
    if version not in (None, 11, VERSION):
        raise FormatError(f"{stream.name} is a fastText model of version {version}. Only 11 and 12 are read.")
    given = Arguments(*stream.unpack(LAYOUT, "its header"))
    if not given.are_plausible():
        raise stream.damaged("its settings make no sense")
    supervised, dim = given.model == SUPERVISED, given.dim
    if supervised and version != VERSION:
        given = given._replace(max_n=0)  # as fastText does: classifiers had no n-grams of characters then
    size, known, labels, tokens = stream.unpack("3iq", "its header")
    (pruned,) = stream.unpack("q", "its header") if version else (-1,)
    words, counts = _read_dictionary(stream, codec, size, known)
    pairs = None if pruned < 0 else stream.array("<i4", (pruned, 2), "its list of n-grams")

    quantized = bool(version and stream.unpack("?", "its input matrix")[0])
    rows, output_rows = known + (given.buckets if pairs is None else pruned), labels if supervised else known
    if not quantized:
        stream.require(4 * dim * (rows + output_rows), "its matrices")
    table = _read_matrix(stream, rows, dim, quantized, "its input matrix")
    quantized &= bool(version and stream.unpack("?", "its output matrix")[0])
    if output_rows < 1:
        raise stream.damaged("it is a classifier without labels")
    outputs = None
    if supervised or quantized:
        _read_matrix(stream, output_rows, dim, quantized, "its output matrix")
    elif limit or given.loss == HIERARCHICAL:  # whose output rows are not the words'
        stream.skip(16 + 4 * dim * known, "its output matrix")
    else:
        outputs = _read_matrix(stream, known, dim, False, "its output matrix")
    if stream.peek(1):
        raise stream.damaged("it goes on after its output matrix")

    words, vectors, subwords = (
        words[:limit],
        table[:known][:limit],
        _subwords(stream, given, table[known:], pairs, codec),
    )
    if subwords:
        subwords.compose_in_place(as_fasttext_sees(words), vectors)
    tables = Tables(vectors, outputs, subwords=subwords, pooling="rows" if supervised else "unit")
    notes = [f"It is a classifier. Its vectors were read, and not its {labels:,} labels."] * supervised
    return assemble(stream.name, words, tables, counts[:limit], as_imported(given, tokens), notes)
