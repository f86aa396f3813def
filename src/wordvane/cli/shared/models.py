"""Opening and saving models, with the notes that the user should see."""

import os
from typing import TYPE_CHECKING, Any

import wordvane
from wordvane._io.outputs import as_path
from wordvane.cli.shared import options
from wordvane.cli.shared.output_files import check_output, model_files
from wordvane.cli.shared.printing import print_notes, print_status
from wordvane.errors import FormatError

if TYPE_CHECKING:
    from wordvane._io.storage.kinds import Kind
    from wordvane._util.limits import Format
    from wordvane.embeddings.embeddings import Embeddings


def open_vectors(
    path: str, vectors: options.Vectors = None, encoding: str | None = None, limit: int | None = None
) -> "Embeddings":
    """Open word vectors, and print their notes. Any other kind of model is an error."""
    from wordvane.formats.loading import load_embeddings

    if vectors and limit is not None:  # loading with a limit would keep only the table that the model answers from
        return open_vectors(path, vectors, encoding).shrink(words=limit)
    model = load_embeddings(path, encoding=encoding, limit=limit)
    print_notes(model.notes)
    return model.using(vectors) if vectors else model


def _kind(path: str) -> "Kind":
    from wordvane.formats.loading import kind_of_model

    return kind_of_model(as_path(path))


def open_any_model(
    path: str, vectors: options.Vectors = None, encoding: str | None = None, limit: int | None = None
) -> Any:
    """Open whatever `wordvane.load` opens. The options are for word vectors, and other models take no notice."""
    from wordvane._io.storage import kinds

    if _kind(path) is kinds.EMBEDDINGS:
        return open_vectors(path, vectors, encoding, limit)
    return wordvane.load(path)


def unsuitable_model(path: str) -> FormatError:
    """Return the error for a model of a kind that the command has no use for. It names the command that has."""
    kind = _kind(path)
    return FormatError(f"{path} holds {kind.name!r}, which this command does not take. {kind.use}")


def short_names(paths: list[str]) -> dict[str, str]:
    """Return each path under its file's name or, if two share a name, under the whole path."""
    names = [os.path.basename(path.rstrip("/")) for path in paths]
    return {name if names.count(name) == 1 else path: path for name, path in zip(names, paths, strict=True)}


def save_vectors(model: "Embeddings", output: str, file_format: "Format", quiet: bool = False) -> None:
    """Say what the format cannot hold, and write the model."""
    if not quiet:
        print_notes(wordvane.lost_in(model, file_format))
    wordvane.export(model, output, file_format)


def export_vectors(model: "Embeddings", output: str, file_format: "Format", source: str, force: bool) -> None:
    """Check the output, and write to it the vectors that were taken out of the file `source`."""
    for file in model_files(output, file_format):
        check_output(file, [source], force)
    save_vectors(model, output, file_format)
    print_status(f"Wrote {len(model):,} vectors to {output}.")
