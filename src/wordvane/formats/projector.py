"""A folder for TensorBoard's projector. Its two tables also open on the projector's web page."""

import re
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from wordvane._io.outputs import PathLike, as_path, folder_to_fill, replacing
from wordvane.embeddings.embeddings import Embeddings
from wordvane.errors import OutputError
from wordvane.text.vocabulary import Key

_VECTORS_FILE = "vectors.tsv"
_METADATA_FILE = "metadata.tsv"
_CONFIG_FILE = "projector_config.pbtxt"
_CONFIG = f"""\
embeddings {{
  tensor_name: "words"
  tensor_path: "{_VECTORS_FILE}"
  metadata_path: "{_METADATA_FILE}"
}}
"""

_BLANK = re.compile(r"[\s\ufeff]*")
_UNWRITABLE_CHARACTER = re.compile("[\t\n\r\ud800-\udfff]")


def _label(word: Key) -> str:
    """Return a word as the metadata has it.

    That file has no quoting, and a blank line would shift all later labels. So some words need Python's escapes.
    """
    if _BLANK.fullmatch(str(word)):
        return ascii(word)
    return _UNWRITABLE_CHARACTER.sub(lambda match: ascii(match[0]).strip("'"), str(word))


def count_escaped(words: Sequence[Key]) -> int:
    """Return how many of the words are written with escapes."""
    return sum(_label(word) != str(word) for word in words)


def files_in(folder: PathLike) -> list[Path]:
    """Return the paths of the files that `write` puts in a folder: the vectors, the metadata and the configuration."""
    return [as_path(folder) / name for name in (_VECTORS_FILE, _METADATA_FILE, _CONFIG_FILE)]


def require_writable(dim: int, folder: PathLike) -> None:
    """Raise `OutputError` if the projector cannot show vectors of `dim`, or a file is where the folder should be."""
    if dim < 2:
        raise OutputError("The projector needs at least two dimensions, and this model has one.")
    if as_path(folder).exists() and not as_path(folder).is_dir():
        raise OutputError(f"Cannot write {folder}: the projector's files go in a folder, and this is a file.")


def write(model: Embeddings, folder: PathLike) -> None:
    """Write the three files. They take their places together, once all are written."""
    metadata_lines = list(map(_label, model.words))
    if model.counts is not None:  # one column must have no header, and several must have one
        counted = zip(metadata_lines, model.counts.tolist(), strict=True)
        metadata_lines = ["word\tcount", *(f"{label}\t{count}" for label, count in counted)]
    vector_format = "\t".join(["%.9g"] * model.dim) + "\n"

    with folder_to_fill(folder) as destination, ExitStack() as drafts:
        vectors, metadata, config = (drafts.enter_context(replacing(path)) for path in files_in(destination))
        with vectors.open("w", newline="\n") as file:
            file.writelines(vector_format % tuple(vector.tolist()) for vector in model.vectors)
        metadata.write_text("".join(f"{line}\n" for line in metadata_lines), "utf-8", newline="\n")
        config.write_text(_CONFIG, newline="\n")
