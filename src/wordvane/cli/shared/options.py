"""The options, and the handling of files, that commands share."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeVar, cast

import typer

import wordvane
from wordvane._io.outputs import as_path, check_writable, protect
from wordvane.cli.shared.output import note
from wordvane.errors import InputError, OutputError

if TYPE_CHECKING:
    from wordvane.corpus.cooccurrence import Cooccurrence
    from wordvane.embeddings.embeddings import Embeddings

Settings = TypeVar("Settings")

WORDS = "Words between commas, or a .txt, .csv or .xlsx list."

Model = Annotated[str, typer.Argument(metavar="MODEL", help="A file of wordvane, word2vec, GloVe, fastText or gensim.")]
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
Deterministic = Annotated[
    bool, typer.Option("--deterministic", help="The same bytes for a seed, on any number of threads. It is slower.")
]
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
    Literal["wordvane", "word2vec-text", "word2vec-binary", "glove-text", "fasttext-bin", "projector"] | None,
    typer.Option("--format", help="Of the output. [default: word2vec-text for .txt and .vec, else wordvane]"),
]
Among = Annotated[str | None, typer.Option(metavar="FILE", help="Choose only among the words that this file lists.")]
TextColumn = Annotated[str | None, typer.Option(metavar="NAME", help="[default: the one named so, or the longest]")]
LabelColumn = Annotated[str | None, typer.Option(metavar="NAME", help="[default: the one named so, or of few values]")]
Restrict = Annotated[int, typer.Option(help="Use only this many of a model's first words; 0 for all.")]
Limit = Annotated[int | None, typer.Option(metavar="N", help="Load only the model's first N words.")]
Layer = Annotated[
    int | None,
    typer.Option(metavar="N", help="The Transformer's layer: 0 is its input, -1 the last. [default: the model's]"),
]
Word = Annotated[str, typer.Argument(metavar="WORD")]
Position = Annotated[
    int | None, typer.Option(metavar="N", help="The word's character in the sentence, from 0, if it is there twice.")
]
AnalogyMethod = Annotated[Literal["3cosadd", "3cosmul"], typer.Option(help="How analogies are answered.")]


def open_model(
    path: str, vectors: Vectors = None, encoding: str | None = None, limit: int | None = None
) -> "Embeddings":
    if vectors and limit is not None:  # a limit keeps only the table that the model answers from
        return open_model(path, vectors, encoding).shrink(words=limit)
    from wordvane.formats.loading import load_embeddings

    model = load_embeddings(path, encoding=encoding, limit=limit)
    for remark in model.notes:
        note(f"Note: {remark}")
    return model.using(vectors) if vectors else model


def as_key(model: "Embeddings | Cooccurrence", word: str) -> str | int:
    from wordvane.text import vocabulary

    return vocabulary.as_key(model, word)


def known_words(model: "Embeddings", given: Iterable[str], what: str) -> tuple[list[str | int], list[str | int]]:
    """Those that have vectors, and the others, which a note names. If none has one, that is an error."""
    words = [as_key(model, word) for word in given]
    composed = model.composed(words)
    known, unknown = ([word for word in words if (word in model or word in composed) == has] for has in (True, False))
    if len(unknown) == len(words) == 1:
        model[unknown]  # raises the error that suggests spellings
    if not known:
        raise InputError(
            f"The model knows none of the {len(words):,} {what}: {_some(unknown)}. "
            "Check their spelling, and list one on each line."
        )
    if unknown:
        note(
            f"Note: {len(unknown):,} of {len(words):,} {what} are not in the vocabulary, and were left out: "
            f"{_some(unknown, 50)}"
        )
    return known, unknown


def read_candidates(model: "Embeddings", path: str | None, encoding: str | None) -> list[str | int] | None:
    return None if path is None else known_words(model, wordvane.read_words(path, encoding), "candidates")[0]


def _some(words: list[str | int], most: int = 10) -> str:
    return ", ".join(map(repr, words[:most])) + (f" and {len(words) - most:,} more" * (len(words) > most))


def note_composed(words: Iterable[str | int]) -> None:
    if distinct := list(dict.fromkeys(words)):
        note(f"Note: not in the vocabulary, and composed from n-grams: {_some(distinct)}")


def note_losses(model: "Embeddings", file_format: Any) -> None:
    for loss in wordvane.lost_in(model, file_format):
        note(f"Note: {loss}")


def files_of(output: str, file_format: str) -> list[str]:
    """Those that `check_output` is to check. The projector's lie in a folder, which need not exist yet."""
    from wordvane.formats import projector

    return (
        list(map(str, projector.files_in(output)))
        if file_format == "projector" and as_path(output).is_dir()
        else [output]
    )


def checkpoint_of(output: str) -> Path:
    return as_path(f"{output}.checkpoint")


def check_output(path: str, inputs: Iterable[str | Path | None], force: bool) -> None:
    """Find out before the work whether its result can be kept. Without `force`, it will replace no file."""
    output = os.path.expanduser(path)
    if os.path.isfile(output):
        for source in filter(None, inputs):
            with suppress(OSError):  # reading it will say what is wrong
                if os.path.samestat(os.stat(output), os.stat(0 if str(source) == "-" else os.path.expanduser(source))):
                    raise OutputError(
                        f"The output {path} is also an input, which would be lost. Choose another name or folder."
                    )
        if not force:
            raise OutputError(f"{path} exists already. Pass --force to replace it.")
    check_writable(path)
    protect(path, not force)


def write_model(model: "Embeddings", output: str, file_format: Any, source: str, force: bool) -> None:
    from wordvane.formats.exporting import format_for

    file_format = file_format or format_for(output)
    for file in files_of(output, file_format):
        check_output(file, [source], force)
    note_losses(model, file_format)
    wordvane.export(model, output, file_format)
    note(f"Wrote {len(model):,} vectors to {output}.")


def given_settings(kind: type[Settings], context: typer.Context) -> Settings:
    """From the options that were given. Each is named as its setting is."""
    return kind(
        **{one.name: value for one in fields(cast(Any, kind)) if (value := context.params[one.name]) is not None}
    )


def is_list(given: str) -> bool:
    return given.lower().endswith((".txt", ".csv", ".xlsx"))


def listed_words(
    model: "Embeddings", given: Iterable[str], what: str, encoding: str | None
) -> tuple[list[str | int], list[str | int]]:
    """`known_words` of arguments that are each a file, or words between commas."""
    lists = (
        wordvane.read_words(one, encoding) if is_list(one) else [one] if one in model else re.split("[,，、]", one)
        for one in given
    )
    return known_words(model, [word.strip() for one in lists for word in one if word.strip()], what)


def short_names(paths: list[str]) -> dict[str, str]:
    """Each path under its file's name or, if two share one, as it was given."""
    names = [os.path.basename(path.rstrip("/")) for path in paths]
    return {name if names.count(name) == 1 else path: path for name, path in zip(names, paths, strict=True)}
