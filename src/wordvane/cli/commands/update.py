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
from wordvane.cli.shared.monitor import Monitor
from wordvane.cli.shared.output import note, print_json, print_table
from wordvane.errors import SettingsError

if TYPE_CHECKING:
    from wordvane.embeddings.embeddings import Embeddings
    from wordvane.training.updating.update import Update


def update(
    model: options.Model,
    corpus: reading.Sources,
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
    how: reading.Reading,
    threads: options.Threads = None,
    seed: Annotated[int, typer.Option(help="A seed gives the same bytes, on any number of threads.")] = 1,
    keeping: CheckpointOptions,
    file_format: options.Format = None,
    force: options.Force = False,
    quiet: options.Quiet = False,
    as_json: options.Json = False,
) -> None:
    """Go on training a model on new text, into a new file."""
    from wordvane.formats.exporting import check_export, format_for
    from wordvane.training.updating.respelling import shared_tokenizer, tokenizer_for

    require_whole("top", top, 1)
    if how.phrases:
        raise SettingsError("--phrases does not apply to an update, which joins the model's own phrases. Leave it out.")
    file_format = file_format or format_for(output)
    outputs = options.files_of(output, file_format)
    for file in outputs:
        options.check_output(file, [model, *filter(os.path.isfile, freeze or ())], force)
    kept, old = keeping.beside(output, force), options.open_model(model)
    files, keywords = how.prepare(corpus, outputs, force, tokenizer_for(old))
    shared_tokenizer(old, keywords["tokenizer"])
    frozen = freeze_known or (options.listed_words(old, freeze, "words to freeze", how.encoding)[0] if freeze else [])
    check_export(old.words, old.dim, output, file_format, 2 * len(old))
    with ExitStack() as until_saved:
        with Monitor(quiet, epoch_lines=False) as monitor:
            text = wordvane.Corpus.read(files, **keywords, threads=threads, progress=monitor)
            given = until_saved.enter_context(kept.run())
            given |= {"epochs": epochs, "lr": lr, "min_count": min_count}
            done = wordvane.update(old, text, freeze=frozen, seed=seed, threads=threads, progress=monitor, **given)
        options.note_losses(done.model, file_format)
        wordvane.export(done.model, output, file_format)
    if not quiet:
        _summarize(done, output)
    _show_moves(old, done, top, as_json)


def _summarize(done: "Update", output: str) -> None:
    record = done.model.training
    assert record
    note(f"Read     {count(record.corpus['tokens'], 'token')}, of which the model knew {done.known_share:.1%}")
    examples = f", such as {', '.join(map(str, done.added[:6]))}" * bool(done.added)
    note(f"Added    {count(len(done.added), 'word')} (minimum count {record.settings['min_count']}){examples}")
    epochs = count(record.settings["epochs"], "epoch")
    note(f"Moved    {count(len(done.moved), 'word')}, by {record.method} over {epochs}")
    note(f"Saved    {output}")
    for remark in record.corpus["notes"]:
        note(f"Note: {remark}")


def _show_moves(old: "Embeddings", done: "Update", top: int, as_json: bool) -> None:
    moves = done.moved[:top]
    words = [move.word for move in moves]
    near = [[[word for word, _ in hits] for hits in one.most_similar_each(words, 4)] for one in (old, done.model)]
    rows = list(zip(moves, *near, strict=True))
    if as_json:
        moved = [move._asdict() | {"near_before": before, "near_after": after} for move, before, after in rows]
        print_json({"words": len(done.model), "known_share": done.known_share, "added": done.added, "moved": moved})
    elif rows:
        cells = (
            (move.word, f"{move.distance:.2f}", f"{move.uses:,}", *(", ".join(map(str, side)) for side in sides))
            for move, *sides in rows
        )
        print_table([("Moved most", "Distance", "Uses", "Near before", "Near now"), *cells], "<>><<")
