"""`wordvane embed`."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from wordvane._io.endings import ending_inside, refuse_promise
from wordvane._io.outputs import as_path
from wordvane._util.limits import ARRAY_FORMATS, Format
from wordvane._util.machine import describe_bytes, usable_threads
from wordvane._util.wording import count, percent, printable
from wordvane.cli.shared import options, reading
from wordvane.cli.shared.embedding_tally import EmbeddingTally
from wordvane.cli.shared.models import open_any_model, unsuitable_model
from wordvane.cli.shared.monitor import Monitor
from wordvane.cli.shared.output_files import check_output, model_files
from wordvane.cli.shared.printing import print_json, print_notes
from wordvane.errors import InputError, SettingsError
from wordvane.progress import OnProgress, Progress

if TYPE_CHECKING:
    from wordvane.embeddings.search import Floats
    from wordvane.embeddings.texts import TextPooling
    from wordvane.formats.arrays.batches import VectorBatch
    from wordvane.sources.row_reader import RowBatch


def embed(
    model_path: Annotated[
        str, typer.Argument(metavar="MODEL", help="Word vectors, a static model or a pretrained Transformer.")
    ],
    sources: Annotated[
        list[str] | None,
        typer.Argument(metavar="TEXTS...", help="Text files, tables or folders; - or nothing is standard input."),
    ] = None,
    *,
    output: Annotated[
        str, typer.Option("-o", "--output", metavar="FILE", help="The .parquet, .npy, .npz or .wv file to write.")
    ],
    column: reading.Column = None,
    id_column: Annotated[
        str | None, typer.Option("--id", metavar="COLUMN", help="The column of the ids. [default: the rows' numbers]")
    ] = None,
    where: reading.Where = None,
    unit: Annotated[
        Literal["line", "paragraph", "file"], typer.Option(help="What gets a vector, in a text file.")
    ] = "line",
    pooling: Annotated[
        Literal["mean", "frequency"] | None,
        typer.Option(help="Weigh a text's words alike, or common ones less. [default: the model's own rule]"),
    ] = None,
    normalize: Annotated[bool, typer.Option("--normalize", help="Scale each vector to length 1.")] = False,
    plain: reading.Plain = False,
    encoding: options.Encoding = None,
    encoding_errors: reading.EncodingErrors = "strict",
    threads: options.Threads = None,
    force: options.Force = False,
    as_json: options.Json = False,
    quiet: options.Quiet = False,
) -> None:
    """Write a vector for each line of a text file, or each row of a table, in order and with its id."""
    from wordvane.formats.arrays.writing import write_batches
    from wordvane.sources.row_reader import RowReader

    file_format = _format_for(output)
    paths = _paths_of(sources)
    written = model_files(output, file_format)
    files = reading.find_all_files(paths)
    _check_outputs(written, model_path, paths, files, force)
    if threads is not None:
        usable_threads(threads)  # it is checked even if a small job uses none

    model = open_any_model(model_path)
    if not hasattr(model, "embed"):
        raise unsuitable_model(model_path)
    reader = RowReader(
        column=column,
        where=where,
        unit=unit,
        plain=plain,
        encoding=encoding,
        encoding_errors=encoding_errors,
        id_column=id_column,
        are_ids=getattr(getattr(model, "tokenizer", None), "kind", None) == "items",
    )
    tally = EmbeddingTally(counts_repeats=id_column is not None)
    settings = {"pooling": pooling, "normalize": normalize, "threads": threads, "files": files}
    with Monitor(quiet) as monitor:
        write_batches(output, file_format, _embedded(model, reader.read(paths), settings, tally, monitor), "id")

    if not quiet:
        print_notes([*reader.notes(), *tally.notes()])
    if as_json:
        ids_file = written[1] if len(written) > 1 else None
        print_json({**tally.summary(), "output": output, "format": file_format, "ids_file": ids_file})
    elif not quiet:
        _print_summary(tally, written)


def _format_for(output: str) -> Format:
    """Return the format that the output's name asks for, or raise if this command cannot write that."""
    from wordvane.formats.exporting import format_for

    ending = ending_inside(output)
    if ending.removeprefix(".") not in ARRAY_FORMATS:
        advice = "End the name in .parquet, .npy, .npz or .wv. From those, wordvane convert writes other formats"
        if ending == ".bin":
            raise SettingsError(f"Cannot write {output}: the ending .bin does not say which format is meant. {advice}.")
        refuse_promise(output, ending, "in wordvane's own format", advice)
    return format_for(output)


def _paths_of(sources: list[str] | None) -> list[Path]:
    """Return what is to be read: standard input if nothing is named, unless that would wait for typing."""
    if not sources and (sys.stdin is None or sys.stdin.isatty()):
        raise SettingsError("Name the file of texts after the model, or pipe the texts in.")
    return list(map(as_path, sources or ["-"]))


def _check_outputs(outputs: list[str], model_path: str, paths: list[Path], files: list[Path], force: bool) -> None:
    """Raise if an output may not be written. An earlier run's, in a folder of texts, is not read and so is no input."""
    from wordvane.sources.vector_files import is_file_of_vectors

    for output in outputs:
        has_vectors = files != paths and as_path(output).is_file() and is_file_of_vectors(as_path(output))
        check_output(output, [as_path(model_path), *(paths if has_vectors else files)], force)


def _embedded(
    model: Any, batches: Iterator["RowBatch"], settings: dict[str, Any], tally: EmbeddingTally, progress: OnProgress
) -> Iterator["VectorBatch"]:
    """Yield the vectors of each batch of rows, and count them. Raise if there are no rows."""
    from wordvane.formats.arrays.batches import VectorBatch

    waiting: deque[RowBatch] = deque()  # read, but not yet embedded

    def texts() -> Iterator[list[Any]]:
        for rows in batches:
            waiting.append(rows)
            yield rows.texts

    def report(done_in_batch: int = 0) -> None:
        progress(Progress("embedding", tally.texts + done_in_batch, unit="texts"))

    for vectors, coverage in _vectors_of(model, texts(), report, **settings):
        rows = waiting.popleft()
        tally.add(rows, vectors, coverage)
        report()
        yield VectorBatch(rows.ids, vectors, {"coverage": coverage})
    if not tally.texts:
        raise InputError("There are no texts to embed: the input has no lines or rows. Nothing was written.")


def _vectors_of(
    model: Any,
    batches: Iterator[list[Any]],
    report: Callable[[int], None],
    *,
    pooling: "TextPooling | None",
    normalize: bool,
    threads: int | None,
    files: list[Path],
) -> Iterator[tuple["Floats", "Floats"]]:
    """Return the vectors and the coverage of each batch.

    Word vectors embed the next batches while one is written. A Transformer may take a minute over a batch, so it
    reports how many of its texts are done.
    """
    from wordvane.embeddings.embeddings import Embeddings
    from wordvane.embeddings.texts.api import embed_batches, embedder_for
    from wordvane.embeddings.texts.streaming import bytes_of_files

    if isinstance(model, Embeddings):
        return embed_batches(
            embedder_for(model, pooling, None, None), batches, normalize, threads, bytes_of_files(files)
        )
    return (
        model.embed(
            texts,
            pooling=pooling,
            normalize=normalize,
            return_coverage=True,
            threads=threads,
            progress=lambda progress: report(progress.tokens),
        )
        for texts in batches
    )


def _print_summary(tally: EmbeddingTally, written: list[str]) -> None:
    size = describe_bytes(sum(os.path.getsize(os.path.expanduser(file)) for file in written))
    ids = f", with their ids in {written[1]}" if len(written) > 1 else ""
    print(printable(f"Wrote {count(tally.texts, 'text')} × {tally.dim} to {written[0]}{ids}: {size}."))
    if tally.coverage is not None:
        print(f"Known: {percent(tally.coverage)}% of a text's tokens, on average.")
    unknown = tally.zeros - tally.empty
    causes = f" ({tally.empty:,} empty, {unknown:,} with nothing that the model knows)" if tally.zeros else ""
    print(f"Zeros: {count(tally.zeros, 'text')}{causes}.")
