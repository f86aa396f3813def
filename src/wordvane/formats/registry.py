"""`load` and `export`: telling the formats apart."""

import re
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import chain
from pathlib import Path
from typing import IO, Literal, get_args

from wordvane import storage
from wordvane.embeddings import native
from wordvane.embeddings.embeddings import Embeddings
from wordvane.errors import FormatError, InputError, require_choice
from wordvane.outputs import PathLike, as_path, check_writable, replacing
from wordvane.text.vocabulary import Key

Format = Literal["wordvane", "word2vec-text", "word2vec-binary", "glove-text"]

_PACKINGS = {".gz": "gz", ".bz2": "bz2", ".xz": "xz", ".zst": "zst"}
_UNREAD = {
    b"\xba\x16\x4f\x2f": "a fastText model, which is not read. Load its .vec file",
    **dict.fromkeys(
        [b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05"],
        "a pickle, such as a gensim model, which is not read. In gensim, write it with save_word2vec_format",
    ),
    b"\x93NUMPY": "a NumPy array, which has no words. Use wordvane.Embeddings(words, numpy.load(path))",
}


def load(path: PathLike, *, encoding: str | None = None) -> Embeddings:
    """Open a native model, word2vec text or binary, or headerless text, by its content and whatever its name.

    The other tools' files may be compressed. `encoding` is for text that is not UTF-8 and has no byte-order mark.
    """
    path = as_path(path)
    try:
        if path.is_file():  # a pipe can be read only once
            with path.open("rb") as file:
                if storage.is_container(file.read(16)):
                    return Embeddings.from_parts(native.read(path))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error

    from wordvane.text.files import open_contents

    with closing(open_contents(path)) as contents:
        models = (_load_foreign(name, chunks, encoding) for name, chunks in contents)
        model = next(models, None)
        if model is None or next(contents, None):
            raise FormatError(f"{path} must hold exactly one file. Unpack it, and load the one that you want.")
        return model


def _load_foreign(name: str, chunks: Iterator[bytes], encoding: str | None) -> Embeddings:
    import webencodings

    from wordvane.formats import word2vec_binary, word2vec_text
    from wordvane.formats.rows import HEADER
    from wordvane.text.decoding import find_encoding

    head = next(chunks, b"")
    if storage.is_container(head):
        raise FormatError(
            f"{name} is a wordvane model, which is memory-mapped and so must be a plain file. Unpack it first."
        )
    for magic, what in _UNREAD.items():
        if head.startswith(magic):
            raise FormatError(f"{name} is {what}.")
    text = webencodings.decode(head, find_encoding(encoding), "replace")[0]
    first, second, _ = re.split("\r\n?|\n", text.lstrip(" \t\r\n") + "\n\n\n", maxsplit=2)
    if header := HEADER.fullmatch(first):
        # Floats' bytes can spell anything for a moment, but not a whole line of numbers and then only text.
        is_text = word2vec_text.count_numbers(second) == int(header[2]) or _is_plain(text[:4096])
        if not is_text or "\0" in text:
            return word2vec_binary.read(
                name, chain([head.partition(b"\n")[2]], chunks), int(header[1]), int(header[2]), encoding
            )
    elif "\0" in text or not word2vec_text.count_numbers(first):
        found = f"begins with {first[:40]!r}" if head else "is empty"
        raise FormatError(
            f"{name} is not a model: it {found}. Readable are wordvane's own files, word2vec text and binary, "
            "and lines of a word and its numbers. To make a model from text, use wordvane train."
        )
    return word2vec_text.read(name, chain([head], chunks), encoding)


def _is_plain(text: str) -> bool:
    return not any(character == "\ufffd" or (character < " " and character not in "\t\r\n") for character in text)


def format_for(path: PathLike) -> Format:
    """What a command writes when it is not told: text if the name asks for it, else the native file."""
    return "word2vec-text" if re.search(r"\.(txt|vec)(\.(gz|bz2|xz|zst))?$", str(path).lower()) else "wordvane"


def check_export(words: Sequence[Key], dim: int, path: PathLike, format: Format, rows: int) -> None:
    """Raise now what exporting a model of these words, with so many rows in all its tables, would raise later."""
    from wordvane.formats.rows import encode_words

    if format != "wordvane":
        encode_words(words)
    is_plain_text = format.endswith("text") and Path(path).suffix.lower() not in _PACKINGS
    check_writable(
        path, dim * (4 * rows if format == "wordvane" else len(words) * (12 if is_plain_text else 4)) + 16 * len(words)
    )


def export(model: Embeddings, path: PathLike, format: Format) -> None:
    """Write the model. The other tools' formats hold only its words and `vectors`, and are compressed if so named."""
    require_choice("format", format, get_args(Format))
    if format == "wordvane":
        model.save(path)
        return

    from xopen import xopen

    from wordvane.formats import word2vec_binary, word2vec_text

    packing = _PACKINGS.get(as_path(path).suffix.lower())
    file: IO[bytes]
    with replacing(path) as draft, xopen(draft, "wb", threads=0, format=packing) as file:
        if format == "word2vec-binary":
            word2vec_binary.write(model, file)
        else:
            word2vec_text.write(model, file, header=format == "word2vec-text")
