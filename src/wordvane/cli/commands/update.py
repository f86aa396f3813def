"""`wordvane update`."""

import os
from contextlib import ExitStack
from typing import TYPE_CHECKING, Annotated

import typer

import wordvane
from wordvane._util.validation import require_whole
from wordvane._util.wording import count
from wordvane.cli.shared import options, reading
from wordvane.cli.shared.checkpoints import CheckpointOptions
from wordvane.cli.shared.models import open_vectors, save_vectors
from wordvane.cli.shared.monitor import Monitor
from wordvane.cli.shared.output_files import check_output, model_files
from wordvane.cli.shared.printing import print_notes
from wordvane.cli.shared.results import Column, Number, ResultOptions, Table, Text
from wordvane.cli.shared.summary import print_step
from wordvane.cli.shared.words import Key, join_words, look_up_lists, nearest_words
from wordvane.errors import SettingsError

if TYPE_CHECKING:
    from wordvane.embeddings.embeddings import Embeddings
    from wordvane.training.updating.update import Update

_COLUMNS: list[Column] = [
    Text("Moved most", "word"),
    Number("Distance", "distance", "{:.2f}"),
    Number("Uses", "uses", "{:,}"),
    Text("Near before", "near_before"),
    Text("Near now", "near_after"),
]


def update(
    model_path: options.Model,
    sources: reading.Sources,
    output: options.Output,
    *,
    freeze: Annotated[
        list[str] | None,
        typer.Option(metavar="WORDS", help="Keep these vectors: words between commas, or a .txt, .csv or .xlsx list."),
    ] = None,
    freeze_known: Annotated[bool, typer.Option("--freeze-known", help="Keep them all, and only add words.")] = False,
    epochs: Annotated[
        int | None, typer.Option(help="Passes in each of the two stages. [default: to suit the text]")
    ] = None,
    lr: Annotated[float | None, typer.Option(help="The higher, the further known words move. [default: 0.005]")] = None,
    min_count: Annotated[
        int | None, typer.Option(help="Rarer new words do not join. [default: to suit the text]")
    ] = None,
    top: Annotated[int, typer.Option("-k", "--top", help="How many of the words that moved to show.")] = 10,
    reading_options: reading.ReadingOptions,
    threads: options.Threads = None,
    seed: Annotated[int, typer.Option(help="A seed gives the same bytes, on any number of threads.")] = 1,
    checkpoints: CheckpointOptions,
    file_format: options.Format = None,
    force: options.Force = False,
    quiet: options.Quiet = False,
    as_json: options.Json = False,
) -> None:
    """Go on training a model on new text, into a new file."""
    from wordvane.formats.exporting import check_export, format_for
    from wordvane.training.updating.respelling import shared_tokenizer, tokenizer_for

    # Whatever can be refused is refused before the corpus is read.
    require_whole("--top", top, 1)
    if reading_options.phrases:
        raise SettingsError("--phrases does not apply to an update, which joins the model's own phrases. Leave it out.")
    file_format = file_format or format_for(output)
    outputs = model_files(output, file_format)
    for file in outputs:
        check_output(file, [model_path, *filter(os.path.isfile, freeze or ())], force)
    plan = checkpoints.plan(output, force)
    old_model = open_vectors(model_path)
    source = reading_options.prepare(sources, outputs, force, tokenizer_for(old_model))
    shared_tokenizer(old_model, source.keywords["tokenizer"])  # raises if the options do not suit the model
    frozen: bool | list[Key] = []
    if freeze_known:
        frozen = True
    elif freeze:
        frozen = look_up_lists(old_model, freeze, "words to freeze", reading_options.encoding).known
    check_export(old_model.words, old_model.dim, output, file_format, 2 * len(old_model))

    with ExitStack() as until_saved:
        with Monitor(quiet, epoch_lines=False) as monitor:
            corpus = source.read(threads, monitor)
            checkpoint_keywords = until_saved.enter_context(plan.run())
            result = wordvane.update(
                old_model,
                corpus,
                freeze=frozen,
                epochs=epochs,
                lr=lr,
                min_count=min_count,
                seed=seed,
                threads=threads,
                progress=monitor,
                **checkpoint_keywords,
            )
        save_vectors(result.model, output, file_format)
    if not quiet:
        _summarize(result, output)
    _show_moves(old_model, result, top, ResultOptions(as_json=as_json))


def _summarize(result: "Update", output: str) -> None:
    """Print how many words were read, added and moved."""
    record = result.model.training
    assert record
    print_step("Read", f"{count(record.corpus['tokens'], 'token')}, of which the model knew {result.known_share:.1%}")
    added = f"{count(len(result.added), 'word')} (minimum count {record.settings['min_count']})"
    if result.added:
        added += f", such as {join_words(result.added[:6])}"
    print_step("Added", added)
    epochs = count(record.settings["epochs"], "epoch")
    print_step("Moved", f"{count(len(result.moved), 'word')}, by {record.method} over {epochs}")
    print_step("Saved", output)
    print_notes(record.corpus["notes"])


def _show_moves(old_model: "Embeddings", result: "Update", top: int, results: ResultOptions) -> None:
    """Show the words that moved most, with their neighbours before and after."""
    moves = result.moved[:top]
    words = [move.word for move in moves]
    near_before = nearest_words(old_model, words)
    near_after = nearest_words(result.model, words)
    rows = [
        move._asdict() | {"near_before": before, "near_after": after}
        for move, before, after in zip(moves, near_before, near_after, strict=True)
    ]
    results.show(
        Table(_COLUMNS, rows, print_headings=bool(rows)),
        json={"words": len(result.model), "known_share": result.known_share, "added": result.added, "moved": rows},
    )
