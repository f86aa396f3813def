"""Telling formats apart by their first bytes. Names prove nothing: three tools call their files .bin."""

import os
import re
from pathlib import Path
from typing import Literal

import numpy as np
import webencodings

from wordvane._io import storage
from wordvane.errors import FormatError
from wordvane.formats import fasttext_reader, word2vec_text
from wordvane.formats.arrays import npy
from wordvane.formats.stream import CHUNK_BYTES, Stream
from wordvane.sources.decoding import find_encoding
from wordvane.sources.files import is_zip, open_plain, reading_errors
from wordvane.sources.parquet_files import is_parquet

ReadableFormat = Literal["wordvane", "fasttext", "pickle", "npy", "parquet", "word2vec-binary", "word2vec-text"]

_PICKLE_START = rb"\x80[\x02-\x05]"  # the opcode PROTO, and a protocol from 2 to 5
_SAMPLE_BYTES = 4_096  # that a guess from the content looks at
_GLOVE_COOCCURRENCE = np.dtype([("words", "<i4", 2), ("value", "<f8")])  # a record of GloVe's counts

# Files that are taken for models but are not read: how each begins, and what to say that it is.
_UNREADABLE_FILES = {
    rb"SQLite format 3\0": "a SQLite database, such as a Magnitude file, which is not read",
    rb"FiFu": "a finalfusion file, which is not read. Convert it to word2vec's format with finalfusion",
    rb"\x89HDF\r\n": "an HDF5 file, which is not read",
    rb"GGUF": "a GGUF file, which is not read",
    rb".{257}ustar": "a tar archive. Unpack it, and load the model inside",
    rb"7z\xbc\xaf|Rar!\x1a": "a 7z or RAR archive. Unpack it, and load the model inside",
    rb"version https://git-lfs": "a Git LFS pointer, and not the model itself. Run git lfs pull",
    rb"\s*<(?i:!doctype html|html)": "a web page, and not the model itself. Download it again",
    rb"\d+ \d+\s+\S+ \d+:[-\d.]": "a sparse matrix of column:value fields, as Chinese-Word-Vectors' ppmi files are. "
    "It is not read; use their sgns files",
}
# The same for folders: a file that gives each away.
_UNREADABLE_FOLDERS = {
    "config.json": "a Hugging Face model, whose rows belong to word pieces. It is not read",
    "vocab/key2row": "a spaCy pipeline, which is not read",
}


def detect_format(stream: Stream, encoding: str | None) -> ReadableFormat:
    """Return a file's format, without moving on in it. If that is not read, raise an error that says what the file is.

    "word2vec-text" includes GloVe's text, which has no header.
    """
    head = stream.peek(CHUNK_BYTES)
    if storage.is_container(head):
        return "wordvane"
    if fasttext_reader.is_fasttext(head):
        return "fasttext"
    if re.match(_PICKLE_START, head):
        return "pickle"
    if head.startswith(npy.MAGIC):
        return "npy"
    if is_parquet(head):
        return "parquet"

    text, _ = webencodings.decode(head[:_SAMPLE_BYTES], find_encoding(encoding), "replace")
    if "\0" not in text:  # which would show already that it is no text. Floats' bytes are slow to decode
        text, _ = webencodings.decode(head, find_encoding(encoding), "replace")
    first_line, second_line, _ = re.split("\r\n?|\n", text.lstrip(" \t\r\n") + "\n\n\n", maxsplit=2)
    header = word2vec_text.parse_header(first_line)
    may_be_text = "\0" not in text
    is_lfs_pointer = head.startswith(b"version https:")
    if not header and may_be_text and word2vec_text.count_numbers(first_line) and not is_lfs_pointer:
        return "word2vec-text"

    description = _describe_unreadable(head)
    if description:
        raise FormatError(f"{stream.name} is {description}.")
    if header:
        # Floats' bytes can spell anything for a moment, but not a whole line of numbers and then only text.
        looks_like_text = word2vec_text.count_numbers(second_line) == header.dim or _is_plain(text[:_SAMPLE_BYTES])
        return "word2vec-text" if may_be_text and looks_like_text else "word2vec-binary"

    beginning = f"begins with {first_line[:40]!r}" if head else "is empty"
    raise FormatError(
        f"{stream.name} is not a model: it {beginning}. "
        "Readable are the files of wordvane, word2vec, fastText and gensim, GloVe's text, .npy, .npz and Parquet. "
        "To make a model from text, use `wv.train`."
    )


def is_model(stream: Stream, encoding: str | None) -> bool:
    """Return whether a member of a zip file is a model, and not one of the files that come with models."""
    try:
        file_format = detect_format(stream, encoding)
    except FormatError:
        return False
    if file_format in ("npy", "parquet"):  # such as gensim's side files. They are read only if they are named
        return False
    return file_format != "word2vec-text" or word2vec_text.begins_like_vectors(stream, encoding)


def is_zip_file(path: Path) -> bool:
    """Return whether a path is a zip file. A pipe can be read only once, so it is not peeked into."""
    if not os.path.isfile(path):
        return False
    with open_plain(path) as file, reading_errors(str(path)):
        return is_zip(file)


def is_transformer_folder(path: Path) -> bool:
    """Return whether a path is the folder of a Hugging Face Transformer, whose config.json names its type of model."""
    try:
        config = (path / "config.json").read_bytes()
    except (OSError, ValueError):
        return False
    model_type = re.search(rb'"model_type"\s*:\s*"([^"]*)"', config)
    return model_type is not None and model_type[1] != b"model2vec"  # which has such a file, but is only a table


def folder_error(path: Path) -> FormatError:
    """Return the error for a folder that was given in place of a file of word vectors."""
    if is_transformer_folder(path):
        return FormatError(
            f"{path} is a Hugging Face model, whose rows belong to word pieces and are not word vectors. "
            f"{storage.kinds.TRANSFORMER.use}"
        )
    for telltale, description in _UNREADABLE_FOLDERS.items():
        if (path / telltale).exists():
            return FormatError(f"{path} is {description}.")
    return FormatError(f"{path} is a folder. Name the model's file.")


def _is_plain(text: str) -> bool:
    """Return whether a text is free of invalid bytes, and of control characters other than tabs and line ends."""
    return not any(character == "\ufffd" or (character < " " and character not in "\t\r\n") for character in text)


def _describe_unreadable(head: bytes) -> str | None:
    """Return what a file that begins so is, if it is of a known format that is not read."""
    for pattern, description in _UNREADABLE_FILES.items():
        if re.match(pattern, head, re.DOTALL):
            return description
    return _describe_glove_binary(head)


def _describe_glove_binary(head: bytes) -> str | None:
    """Return which of GloVe's binary files begins so, if any. They have no header, so only their numbers can tell."""
    record_count = min(len(head), _SAMPLE_BYTES) // _GLOVE_COOCCURRENCE.itemsize
    if record_count < 4:
        return None
    records = np.frombuffer(head, _GLOVE_COOCCURRENCE, record_count)
    with np.errstate(invalid="ignore"):
        magnitudes = np.abs(records.view("<f8"))  # its parameters are nothing but doubles
        if ((magnitudes > 1e-12) & (magnitudes < 1e4)).all():
            return "GloVe's binary parameters, which have no words. Load the .txt file of the same run (-binary 2)"
        has_word_ids = ((records["words"] > 0) & (records["words"] < 2**26)).all()
        if has_word_ids and (records["value"] > 1e-4).all():
            return "GloVe's co-occurrence counts, and not vectors. Load the .txt file that its training writes"
    return None
