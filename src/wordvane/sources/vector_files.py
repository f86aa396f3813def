"""Telling a model or a file of vectors from text. They are often saved in the folder of their corpus."""

import re
import struct

from wordvane._io import storage

_FASTTEXT_MAGIC = struct.pack("<i", 793712314)
_NUMPY_MAGIC = b"\x93NUMPY"  # gensim saves large tables so, beside the model
_GENSIM_START = re.compile(rb"\x80[\x02-\x05].{0,20}gensim\.", re.DOTALL)
_HEADER = re.compile(rb"(?:\xef\xbb\xbf)?\d+ (\d+) ?\r?\n")  # word2vec's: the number of words, and their dimension
_NUMBER = re.compile(rb"-?\d+(?:\.\d*)?(?:[eE][-+]?\d+)?")
_CONTROL_CHARACTER = re.compile(rb"[\0-\x08\x0e-\x1a]")

_SAMPLE_BYTES = 100_000
_SAMPLE_LINES = 10
_MIN_DIMENSION = 2  # of vectors without a header


def holds_vectors(head: bytes, *, may_be_table: bool) -> bool:
    """Return whether a file that begins so is one of wordvane's, or holds vectors in another tool's format.

    With `may_be_table`, tabs do not part the numbers of a vector, since such rows may have a column of text.
    """
    if head.startswith((_FASTTEXT_MAGIC, _NUMPY_MAGIC)) or _GENSIM_START.match(head):
        return True
    if storage.is_container(head):
        return True
    header = _HEADER.match(head)
    body = head[header.end() if header else 0 : _SAMPLE_BYTES]
    if header and _CONTROL_CHARACTER.search(body):  # word2vec's binary format
        return True
    if may_be_table and b"\t" in body:
        return False

    lines = body.split(b"\n", _SAMPLE_LINES)
    if len(lines) > _SAMPLE_LINES or len(head) > _SAMPLE_BYTES:
        lines.pop()  # it is the rest, or is cut off
    lines = list(filter(bytes.strip, lines))
    if not lines or not _numbers_in(lines[0]):  # this settles it quickly for nearly all text
        return False
    vectors = list(map(_numbers_in, lines))
    dimensions = set(map(len, vectors))
    if len(dimensions) != 1:
        return False
    dimension = dimensions.pop()
    numbers = [number for vector in vectors for number in vector]
    # Whole numbers are ids, and a price or two are a table's. The numbers of a vector have several decimals.
    are_fractions = 2 * sum(len(number.partition(b".")[2]) > (0 if header else 2) for number in numbers) > len(numbers)
    if header:
        return are_fractions and dimension == int(header[1])
    return are_fractions and dimension >= _MIN_DIMENSION and len(vectors) > 1


def _numbers_in(line: bytes) -> list[bytes]:
    """Return what follows a line's first field, if that is nothing but numbers."""
    fields = line.split()[1:]
    return fields if all(map(_NUMBER.fullmatch, fields)) else []
