"""Telling formats apart by their first bytes. Names prove nothing: three tools call their files .bin."""

import re
from pathlib import Path
from typing import Literal

import numpy as np
import webencodings

from wordvane._io import storage
from wordvane.errors import FormatError
from wordvane.formats import fasttext_reader
from wordvane.formats.rows import HEADER
from wordvane.formats.stream import CHUNK, Stream
from wordvane.formats.word2vec_text import count_numbers
from wordvane.sources.decoding import find_encoding

Kind = Literal["wordvane", "fasttext", "pickle", "binary", "text"]

_READABLE = "Readable are the files of wordvane, word2vec, fastText and gensim, and GloVe's text."
_UNREAD = {
    rb"\x93NUMPY": "a NumPy array, which has no words. If it is a gensim model's side file, load the model. "
    "Otherwise use wordvane.Embeddings(words, numpy.load(path))",
    rb"SQLite format 3\0": "a SQLite database, such as a Magnitude file, which is not read",
    rb"FiFu": "a finalfusion file, which is not read. Convert it to word2vec's format with finalfusion",
    rb"\x89HDF\r\n": "an HDF5 file, which is not read",
    rb"GGUF": "a GGUF file, which is not read",
    rb"PAR1": "a Parquet table. To make a model from its text, use wordvane train with --column",
    rb".{257}ustar": "a tar archive. Unpack it, and load the model inside",
    rb"7z\xbc\xaf|Rar!\x1a": "a 7z or RAR archive. Unpack it, and load the model inside",
    rb"version https://git-lfs": "a Git LFS pointer, and not the model itself. Run git lfs pull",
    rb"\s*<(?i:!doctype html|html)": "a web page, and not the model itself. Download it again",
    rb"\d+ \d+\s+\S+ \d+:[-\d.]": "a sparse matrix of column:value fields, as Chinese-Word-Vectors' ppmi files are. "
    "It is not read; use their sgns files",
}
_FOLDERS = {
    "modules.json": "a model2vec or sentence-transformers model, whose rows belong to word pieces. It is not read",
    "config.json": "a Hugging Face model, whose rows belong to word pieces. It is not read",
    "vocab/key2row": "a spaCy pipeline, which is not read",
}


def refuse_folder(path: Path) -> FormatError:
    what = next((what for mark, what in _FOLDERS.items() if (path / mark).exists()), "a folder. Name the model's file")
    return FormatError(f"{path} is {what}.")


def _is_plain(text: str) -> bool:
    return not any(character == "\ufffd" or (character < " " and character not in "\t\r\n") for character in text)


def _glove_file(head: bytes) -> str | None:
    """They have no header, and are told by their numbers' being in range."""
    records = np.frombuffer(head[: min(len(head) // 16 * 16, 4096)], [("words", "<i4", 2), ("value", "<f8")])
    if len(records) < 4:
        return None
    with np.errstate(invalid="ignore"):
        sizes = np.abs(records.view("<f8"))
        if ((sizes > 1e-12) & (sizes < 1e4)).all():
            return "GloVe's binary parameters, which have no words. Load the .txt file of the same run (-binary 2)"
        if ((records["words"] > 0) & (records["words"] < 2**26)).all() and (records["value"] > 1e-4).all():
            return "GloVe's co-occurrence counts, and not vectors. Load the .txt file that its training writes"
    return None


def kind_of(stream: Stream, encoding: str | None) -> Kind:
    head = stream.peek(CHUNK)
    if storage.is_container(head):
        return "wordvane"
    if fasttext_reader.is_fasttext(head):
        return "fasttext"
    if re.match(rb"\x80[\x02-\x05]", head):
        return "pickle"
    text = webencodings.decode(head, find_encoding(encoding), "replace")[0]
    first, second, _ = re.split("\r\n?|\n", text.lstrip(" \t\r\n") + "\n\n\n", maxsplit=2)
    header = HEADER.fullmatch(first)
    if not header and "\0" not in text and count_numbers(first) and not head.startswith(b"version https:"):
        return "text"
    if what := next((what for mark, what in _UNREAD.items() if re.match(mark, head, re.DOTALL)), _glove_file(head)):
        raise FormatError(f"{stream.name} is {what}.")
    if header:
        # Floats' bytes can spell anything for a moment, but not a whole line of numbers and then only text.
        is_text = count_numbers(second) == int(header[2]) or _is_plain(text[:4096])
        return "text" if is_text and "\0" not in text else "binary"
    found = f"begins with {first[:40]!r}" if head else "is empty"
    raise FormatError(
        f"{stream.name} is not a model: it {found}. {_READABLE} To make a model from text, use wordvane train."
    )
