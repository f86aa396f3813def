"""Telling a model or a file of vectors from text. They are often saved in the folder of their corpus."""

import re
import struct
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from wordvane._io import storage
from wordvane.errors import InputError
from wordvane.sources.files import open_contents
from wordvane.sources.parquet_files import is_parquet, open_parquet

_FASTTEXT_MAGIC = struct.pack("<i", 793712314)
_NUMPY_MAGIC = b"\x93NUMPY"  # gensim saves large tables so, beside the model
_GENSIM_START = re.compile(rb"\x80[\x02-\x05].{0,20}gensim\.", re.DOTALL)
_HEADER = re.compile(rb"(?:\xef\xbb\xbf)?\d+ (\d+) ?\r?\n")  # word2vec's: the number of words, and their dimension
_NUMBER = re.compile(rb"-?\d+(?:\.\d*)?(?:[eE][-+]?\d+)?")
_CONTROL_CHARACTER = re.compile(rb"[\0-\x08\x0e-\x1a]")
_KEYS_FILE = re.compile(r"(.*)\.ids\.(json|txt)")
_PROJECTOR_FILES = ("vectors.tsv", "metadata.tsv", "projector_config.pbtxt")

_SAMPLE_BYTES = 100_000
_SAMPLE_LINES = 10
_MAX_MEMBERS = 8  # of an .npz file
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
    if len(lines) < (1 if header else 2):
        return False
    dimension = int(header[1]) if header else len(lines[0].split()) - 1
    if dimension < (1 if header else _MIN_DIMENSION):
        return False

    numbers = []
    for line in lines:
        fields = line.split()
        vector = fields[-dimension:]  # its word may hold spaces
        if len(fields) <= dimension or not all(map(_NUMBER.fullmatch, vector)):
            return False
        numbers += vector
    # Whole numbers are ids, and a few prices are a table's. A vector's have more decimals, or some are negative.
    is_likely = header or (dimension > _MIN_DIMENSION and any(number.startswith(b"-") for number in numbers))
    min_decimals = 1 if is_likely else 3
    return 2 * sum(len(number.partition(b".")[2]) >= min_decimals for number in numbers) > len(numbers)


def is_table_of_vectors(header: Sequence[str]) -> bool:
    """Return whether a table has just the columns of the Parquet files that wordvane writes."""
    return list(header[:2]) in (["id", "vector"], ["word", "vector"]) and set(header[2:]) <= {"coverage", "is_integer"}


def is_file_of_vectors(path: Path) -> bool:
    """Return whether a file on disk is passed over when its folder is read, since it has vectors or their keys."""
    if belongs_to_vectors(path):
        return True
    try:
        heads = [next(chunks, b"") for _, chunks in islice(open_contents(path, whole_workbooks=True), _MAX_MEMBERS + 1)]
        if len(heads) == 1 and is_parquet(heads[0]):
            with open_parquet(str(path), path) as parquet:
                return is_table_of_vectors(parquet.schema_arrow.names)
    except InputError:
        return False
    return 0 < len(heads) <= _MAX_MEMBERS and all(holds_vectors(head, may_be_table=True) for head in heads)


def belongs_to_vectors(path: Path) -> bool:
    """Return whether a file has the keys of a .npy file, or is one of the three for TensorBoard's projector."""
    if match := _KEYS_FILE.fullmatch(path.name):
        return path.with_name(f"{match[1]}.npy").exists()
    return path.name in _PROJECTOR_FILES and all(path.with_name(name).exists() for name in _PROJECTOR_FILES)
