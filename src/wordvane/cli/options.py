"""The options, and the handling of files, that commands share."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

import wordvane
from wordvane.cli.output import note
from wordvane.errors import InputError, OutputError
from wordvane.outputs import check_writable

if TYPE_CHECKING:
    from wordvane.corpus.cooccurrence import Cooccurrence
    from wordvane.embeddings.embeddings import Embeddings

Model = Annotated[str, typer.Argument(metavar="MODEL", help="A wordvane, word2vec or GloVe file.")]
Output = Annotated[str, typer.Option("-o", "--output", metavar="FILE", help="The file to write.")]
Force = Annotated[bool, typer.Option("--force", help="Replace an existing output.")]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Top = Annotated[int, typer.Option("-k", "--top", help="How many words to show.")]
Encoding = Annotated[
    str | None, typer.Option(metavar="NAME", help="Of text files without a byte-order mark. [default: utf-8]")
]
Vectors = Annotated[
    Literal["input", "output", "mean", "sum"] | None,
    typer.Option(
        help="Answer from the word (input) or context (output) table, or both. "
        "[default: the model's; input, but mean for cbow and sum for glove]"
    ),
]
Threads = Annotated[int | None, typer.Option(help="[default: all cores]")]
Quiet = Annotated[bool, typer.Option("-q", "--quiet", help="No progress and no summary.")]
Memory = Annotated[
    str | None,
    typer.Option(
        metavar="SIZE",
        help="The budget for co-occurrence counts, such as 256MB; the rest goes to disk. "
        "[default: a quarter of memory]",
    ),
]
Format = Annotated[
    Literal["wordvane", "word2vec-text", "word2vec-binary", "glove-text"] | None,
    typer.Option("--format", help="Of the output. [default: word2vec-text for .txt and .vec, else wordvane]"),
]
Among = Annotated[
    str | None, typer.Option(metavar="FILE", help="Choose only among the words in this file, one a line.")
]
AnalogyMethod = Annotated[Literal["3cosadd", "3cosmul"], typer.Option(help="How analogies are answered.")]


def open_model(path: str, vectors: Vectors = None, encoding: str | None = None) -> "Embeddings":
    model = wordvane.load(path, encoding=encoding)
    for remark in model.notes:
        note(f"Note: {remark}")
    return model.using(vectors) if vectors else model


def as_key(model: "Embeddings | Cooccurrence", word: str) -> str | int:
    """A command line has no integers, but a model of items may."""
    return int(word) if word not in model and re.fullmatch("-?[0-9]{1,40}", word) and int(word) in model else word


def read_candidates(model: "Embeddings", path: str | None, encoding: str | None) -> list[str | int] | None:
    if path is None:
        return None
    from wordvane.text.decoding import read_text

    words = [as_key(model, line.strip()) for line in read_text(path, encoding).split("\n") if line.strip()]
    composed = model.composed(words)
    known = [word for word in words if word in model or word in composed]
    if not known:
        raise InputError(f"The model knows none of the {len(words):,} candidates in {path}. Put one word on each line.")
    if unknown := [word for word in words if word not in model and word not in composed]:
        examples = ", ".join(map(repr, unknown[:5]))
        note(f"Note: {len(unknown):,} of {len(words):,} candidates are not in the vocabulary: {examples}")
    return known


def note_composed(words: Iterable[str | int]) -> None:
    if distinct := list(dict.fromkeys(words)):
        shown = ", ".join(map(repr, distinct[:10])) + (f" and {len(distinct) - 10:,} more" * (len(distinct) > 10))
        note(f"Note: not in the vocabulary, and composed from n-grams: {shown}")


def note_losses(model: "Embeddings", file_format: str) -> None:
    if model.parts.tables.subwords and file_format != "wordvane":
        note(f"Note: {file_format} holds no n-grams, so that file has no vectors for unseen words.")


def check_output(path: str, inputs: Iterable[Path], force: bool) -> None:
    """Find out before the work whether its result can be kept."""
    output = os.path.expanduser(path)
    if os.path.isfile(output):
        for source in inputs:
            with suppress(OSError):  # reading it will say what is wrong
                if os.path.samestat(os.stat(output), os.stat(0 if str(source) == "-" else source)):
                    raise OutputError(
                        f"The output {path} is also an input, which would be lost. Choose another name or folder."
                    )
        if not force:
            raise OutputError(f"{path} exists already. Pass --force to replace it.")
    check_writable(path)
