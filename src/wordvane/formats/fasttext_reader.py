"""Reading fastText's .bin and .ftz: versions 11 and 12, and the files from before it had versions.

A file is its settings, its dictionary, the input matrix (the words' rows, then the buckets') and the output matrix.
In a .ftz, which is a compressed classifier, the matrices are quantized and the n-grams may be pruned.
"""

import struct
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane._util.limits import MAX_NGRAM
from wordvane.embeddings.embeddings import Embeddings
from wordvane.embeddings.ngrams import mask_line_end
from wordvane.embeddings.search import Floats, is_finite
from wordvane.embeddings.subwords import Subwords
from wordvane.embeddings.tables import Tables
from wordvane.errors import FormatError
from wordvane.formats.assembly import assemble
from wordvane.formats.fasttext_settings import (
    ARGUMENTS_LAYOUT,
    HIERARCHICAL,
    MAGIC,
    NOT_PRUNED,
    SUPERVISED,
    VERSION,
    Arguments,
    to_imported_settings,
)
from wordvane.formats.fresh_memory import filled_array
from wordvane.formats.stream import Stream

_ENTRY_FIELDS = np.dtype([("count", "<i8"), ("is_label", "u1")])  # what follows each word in the dictionary
_CENTROIDS = 256  # of each subvector in a quantized matrix
_SHAPE_BYTES = 16  # before a matrix


class _Dictionary(NamedTuple):
    """What is used of fastText's dictionary."""

    words: list[str]  # without a classifier's labels
    counts: NDArray[np.int64]
    labels: int  # how many there are
    tokens: int  # the length of the corpus
    pruned_ngrams: NDArray[np.int32] | None  # (bucket, row) for each n-gram that pruning left; None if not pruned


class _Matrices(NamedTuple):
    """What is used of fastText's two matrices."""

    inputs: Floats
    outputs: Floats | None  # None unless they are wanted, and are the words'
    are_known_finite: bool  # if not, they may still be


def is_fasttext(head: bytes) -> bool:
    """Return whether a file that begins with these bytes is fastText's. The oldest have no magic number."""
    if head.startswith(MAGIC):
        return True
    layout = struct.Struct(f"<{ARGUMENTS_LAYOUT}")
    return len(head) >= layout.size and Arguments(*layout.unpack_from(head)).are_plausible()


def read(stream: Stream, codec: str, limit: int | None) -> Embeddings:
    """Read the first `limit` words, or all, and all n-grams. `codec` is Python's name for the words' encoding."""
    version = _read_version(stream)
    arguments = Arguments(*stream.unpack(ARGUMENTS_LAYOUT, "its header"))
    if not arguments.are_plausible():
        raise stream.damaged("its settings make no sense")
    is_classifier = arguments.model == SUPERVISED
    if is_classifier and version != VERSION:
        arguments = arguments._replace(max_n=0)  # as fastText does: classifiers had no n-grams of characters then
    has_version = version is not None
    dictionary = _read_dictionary(stream, codec, has_version)
    matrices = _read_matrices(stream, arguments, dictionary, has_version=has_version, wants_outputs=not limit)
    if stream.peek(1):
        raise stream.damaged("it goes on after its output matrix")

    words = dictionary.words[:limit]
    vectors = matrices.inputs[: len(words)]
    ngram_rows = matrices.inputs[len(dictionary.words) :]
    subwords = _make_subwords(stream, arguments, ngram_rows, dictionary.pruned_ngrams, codec=codec)
    if subwords:
        subwords.compose_in_place(mask_line_end(words), vectors)
    notes = []
    if is_classifier:
        notes.append(f"It is a classifier. Its vectors were read, and not its {dictionary.labels:,} labels.")
    return assemble(
        stream.name,
        words,
        Tables(vectors, matrices.outputs, subwords=subwords, pooling="rows" if is_classifier else "unit"),
        counts=dictionary.counts[:limit],
        settings=to_imported_settings(arguments, dictionary.tokens),
        notes=notes,
        are_others_finite=matrices.are_known_finite,
    )


def _read_version(stream: Stream) -> int | None:
    """Read the magic number and the version, or return None for a file from before there were any."""
    if not stream.peek(len(MAGIC)).startswith(MAGIC):
        return None
    _, version = stream.unpack("4si", "its header")
    if version not in (11, VERSION):
        raise FormatError(f"{stream.name} is a fastText model of version {version}. Only 11 and 12 are read.")
    return int(version)


def _read_dictionary(stream: Stream, codec: str, has_version: bool) -> _Dictionary:
    """Read the dictionary, whose entries are the words and then the labels."""
    entry_count, word_count, label_count, tokens = stream.unpack("3iq", "its header")
    pruned_count = NOT_PRUNED
    if has_version:
        (pruned_count,) = stream.unpack("q", "its header")
    if not 0 < word_count <= entry_count:
        raise stream.damaged(f"its dictionary has {word_count:,} words in {entry_count:,} entries")

    words: list[str] = []
    blocks = []
    what = f"the {entry_count:,} entries of its dictionary"
    for keys, fields in stream.records(entry_count, terminator=b"\0", width=_ENTRY_FIELDS.itemsize, what=what):
        words += b"".join(keys).decode(codec, "surrogateescape").split("\0")[:-1]
        blocks.append(fields.view(_ENTRY_FIELDS).ravel())
    entries = np.concatenate(blocks)
    should_be_label = np.arange(entry_count) >= word_count
    if len(words) != entry_count or (entries["is_label"] != should_be_label).any():
        raise stream.damaged("its dictionary cannot be read")

    pruned_ngrams = None
    if pruned_count >= 0:
        pruned_ngrams = stream.array("<i4", (pruned_count, 2), "its list of n-grams")
    return _Dictionary(
        words=words[:word_count],
        counts=entries["count"][:word_count].copy(),
        labels=label_count,
        tokens=tokens,
        pruned_ngrams=pruned_ngrams,
    )


def _read_matrices(
    stream: Stream, arguments: Arguments, dictionary: _Dictionary, *, has_version: bool, wants_outputs: bool
) -> _Matrices:
    """Read the input matrix; and the output matrix if it is wanted and has the words' rows, or else move past it."""
    dim = arguments.dim
    is_classifier = arguments.model == SUPERVISED
    ngram_rows = arguments.buckets if dictionary.pruned_ngrams is None else len(dictionary.pruned_ngrams)
    input_rows = len(dictionary.words) + ngram_rows
    output_rows = dictionary.labels if is_classifier else len(dictionary.words)

    def read_quantized_flag(what: str) -> bool:
        return has_version and bool(stream.unpack("?", what)[0])

    verdicts: list[bool] = []  # on whether each part is finite, which is quickest to see as it is read

    def read_dense_matrix(rows: int, what: str) -> Floats:
        _require_shape(stream, rows, dim, what)
        return stream.array("<f4", (rows, dim), what, check=lambda part: verdicts.append(is_finite(part)))

    are_inputs_quantized = read_quantized_flag("its input matrix")
    if are_inputs_quantized:
        inputs = _read_quantized_matrix(stream, input_rows, dim, "its input matrix")
        are_outputs_quantized = read_quantized_flag("its output matrix")
    else:
        stream.require(4 * dim * (input_rows + output_rows), "its matrices")
        inputs = read_dense_matrix(input_rows, "its input matrix")
        read_quantized_flag("its output matrix")  # fastText heeds it only if the inputs are quantized
        are_outputs_quantized = False
    if output_rows < 1:
        raise stream.damaged("it is a classifier without labels")

    outputs = None
    if are_outputs_quantized:
        _read_quantized_matrix(stream, output_rows, dim, "its output matrix")
    elif is_classifier:  # whose output rows are the labels'
        read_dense_matrix(output_rows, "its output matrix")
    elif not wants_outputs or arguments.loss == HIERARCHICAL:  # whose output rows are the tree's nodes'
        stream.skip(_SHAPE_BYTES + 4 * dim * output_rows, "its output matrix")
    else:
        outputs = read_dense_matrix(output_rows, "its output matrix")
    return _Matrices(inputs, outputs, are_known_finite=not are_inputs_quantized and all(verdicts))


def _require_shape(stream: Stream, rows: int, dim: int, what: str) -> None:
    """Read a matrix's shape, and raise unless it is (rows, dim)."""
    stored_rows, stored_dim = stream.unpack("2q", what)
    if stored_rows != rows or stored_dim != dim:
        raise stream.damaged(f"{what} is {stored_rows:,} × {stored_dim:,}, and should be {rows:,} × {dim:,}")


def _read_quantized_matrix(stream: Stream, rows: int, dim: int, what: str) -> Floats:
    """Read a quantized matrix, and return it decoded. The rows' lengths may have been quantized apart from them."""
    (has_norms,) = stream.unpack("?", what)
    _require_shape(stream, rows, dim, what)
    (code_count,) = stream.unpack("i", what)
    if code_count < rows or code_count % rows:
        raise stream.damaged(f"the codes of {what} do not fit it")
    codes = stream.array(np.uint8, (rows, code_count // rows), what)
    stream.require(4 * _CENTROIDS * dim, what)
    matrix = _decode_with_quantizer(stream, codes, dim, what)
    if has_norms:
        norm_codes = stream.array(np.uint8, (rows, 1), what)
        with np.errstate(over="ignore", invalid="ignore"):
            matrix *= _decode_with_quantizer(stream, norm_codes, 1, what)
    return matrix


def _decode_with_quantizer(stream: Stream, codes: NDArray[np.uint8], dim: int, what: str) -> Floats:
    """Read a product quantizer (Jégou, Douze and Schmid 2011), and return the rows that the codes stand for.

    A row is cut into subvectors, and each code picks one of its subvector's 256 centroids.
    """
    stored_dim, subvectors, width, last_width = stream.unpack("4i", what)
    covers_row = (subvectors - 1) * width + last_width == dim and min(width, last_width) >= 1
    if stored_dim != dim or subvectors != codes.shape[1] or not covers_row:
        raise stream.damaged(f"the quantizer of {what} does not fit it")
    centroids = stream.array("<f4", (_CENTROIDS * dim,), what)
    # The last subvector may be narrower than the others. Each of the two kinds has a table of all its centroids.
    last_start = dim - last_width
    last_centroids = centroids[_CENTROIDS * last_start :].reshape(_CENTROIDS, last_width)
    other_centroids = centroids[: _CENTROIDS * last_start].reshape(-1, width)
    first_centroids = _CENTROIDS * np.arange(subvectors - 1)  # of each of the other subvectors

    def decode_part(first_row: int, part: Floats) -> None:
        part_codes = codes[first_row : first_row + len(part)]
        others = other_centroids.take(part_codes[:, :-1] + first_centroids, axis=0)
        part[:, :last_start] = others.reshape(len(part), last_start)
        part[:, last_start:] = last_centroids.take(part_codes[:, -1], axis=0)

    return filled_array((len(codes), dim), np.float32, decode_part)


def _make_subwords(
    stream: Stream, arguments: Arguments, rows: Floats, pruned_ngrams: NDArray[np.int32] | None, *, codec: str
) -> Subwords | None:
    """Return the subwords that have these rows, or None if the model has n-grams neither of characters nor of words."""
    min_n = max(1, arguments.min_n)
    max_n = arguments.max_n
    if max_n < min_n:  # no n-grams of characters
        min_n = 1
        max_n = 0
    word_ngrams = max(1, arguments.word_ngrams) if arguments.model == SUPERVISED else 1
    if not arguments.buckets or not len(rows) or (max_n == 0 and word_ngrams == 1):
        return None
    longest = max(max_n, word_ngrams)
    if longest > MAX_NGRAM:
        raise FormatError(f"{stream.name} has n-grams of {longest:,}, above the limit of {MAX_NGRAM}.")

    if pruned_ngrams is None:
        used_buckets = np.arange(len(rows), dtype=np.int32)
        bucket_rows = used_buckets
    else:
        by_bucket = pruned_ngrams[pruned_ngrams[:, 0].argsort()]
        used_buckets, bucket_rows = by_bucket.T.copy()
    subwords = Subwords(
        min_n=min_n,
        max_n=max_n,
        buckets=arguments.buckets,
        used_buckets=used_buckets,
        bucket_rows=bucket_rows,
        rows=rows,
        pruned=pruned_ngrams is not None,
        encoding=codec,
        word_ngrams=word_ngrams,
    )
    if subwords.pruned and not subwords.is_consistent(arguments.dim):
        raise stream.damaged("its list of the n-grams that pruning left cannot be read")
    return subwords
