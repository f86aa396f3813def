"""A folder for TensorBoard's projector. Its two tables also open on the projector's web page."""

import re
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from wordvane._io.outputs import PathLike, as_path, folder_to_fill, replacing
from wordvane.embeddings.embeddings import Embeddings
from wordvane.errors import OutputError
from wordvane.text.vocabulary import Key

FILES = ("vectors.tsv", "metadata.tsv", "projector_config.pbtxt")
_CONFIG = 'embeddings {{\n  tensor_name: "words"\n  tensor_path: "{}"\n  metadata_path: "{}"\n}}\n'
_BLANK = r"[\s\ufeff]*"


def label(word: Key) -> str:
    """There is no quoting, and a blank line would shift all later labels, so such words are written with escapes."""
    if re.fullmatch(_BLANK, str(word)):
        return ascii(word)
    return re.sub("[\t\n\r\ud800-\udfff]", lambda found: ascii(found[0])[1:-1], str(word))


def count_escaped(words: Sequence[Key]) -> int:
    return sum(label(word) != str(word) for word in words)


def files_in(folder: PathLike) -> list[Path]:
    return [as_path(folder) / name for name in FILES]


def require_fit(dim: int, folder: PathLike) -> None:
    if dim < 2:
        raise OutputError("The projector needs at least two dimensions, and this model has one.")
    if as_path(folder).exists() and not as_path(folder).is_dir():
        raise OutputError(f"Cannot write {folder}: the projector's files go in a folder, and this is a file.")


def write(model: Embeddings, folder: PathLike) -> None:
    """The three files take their places together, once all are written."""
    labels, numbers = list(map(label, model.words)), "\t".join(["%.9g"] * model.dim) + "\n"
    if model.counts is not None:  # one column must have no header, and several must have one
        labels = ["word\tcount", *map("{}\t{}".format, labels, model.counts.tolist())]
    with folder_to_fill(folder) as place, ExitStack() as drafts:
        vectors, metadata, config = (drafts.enter_context(replacing(path)) for path in files_in(place))
        with vectors.open("w", newline="\n") as file:
            file.writelines(numbers % tuple(vector.tolist()) for vector in model.vectors)
        metadata.write_text("".join(f"{line}\n" for line in labels), "utf-8", newline="\n")
        config.write_text(_CONFIG.format(*FILES), newline="\n")
