"""`wordvane tag`."""

import os
from dataclasses import asdict, fields
from typing import Annotated, Literal

import typer

from wordvane._io.endings import require_native_name
from wordvane.cli.shared import options
from wordvane.cli.shared.grouping import with_groups
from wordvane.cli.shared.monitor import Monitor, duration
from wordvane.cli.shared.output import note, print_json, print_table
from wordvane.cli.shared.sheet import Sheet
from wordvane.errors import SettingsError

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="Train, score and run a tagger of named entities.")

Tagger = Annotated[str, typer.Argument(metavar="TAGGER", help="A file from wordvane tag train.")]
Data = Annotated[str, typer.Argument(metavar="FILE", help="CoNLL columns, in IOB1, BIO or BIOES.")]
TagColumn = Annotated[
    int | None, typer.Option(metavar="N", help="The tags' column, from 1. [default: the last of tags]")
]
_ON = "[default: on; off with --textbook]"


@app.command()
def train(
    context: typer.Context,
    data: Data,
    dev: Annotated[str, typer.Option(metavar="FILE", help="The split that tells when to stop.")],
    vectors: Annotated[str, typer.Option(metavar="MODEL", help="Any model's file; or random, as the control.")],
    output: options.Output,
    textbook: Annotated[bool, typer.Option("--textbook", help="The plain window model, with a softmax.")] = False,
    window: Annotated[int | None, typer.Option(help="Tokens on each side. [default: 3; 2 with --textbook]")] = None,
    hidden: Annotated[int | None, typer.Option(help="Hidden units; 0 for a linear model. [default: 300]")] = None,
    activation: Annotated[
        Literal["tanh", "relu"] | None, typer.Option(help="Of those units. [default: relu; tanh with --textbook]")
    ] = None,
    freeze: Annotated[bool, typer.Option("--freeze", help="Do not fine-tune the word vectors.")] = False,
    capitals: Annotated[
        bool | None, typer.Option("--capitals/--no-capitals", help=f"See capitalization. {_ON}")
    ] = None,
    affixes: Annotated[
        bool | None, typer.Option("--affixes/--no-affixes", help=f"See affixes and shapes. {_ON}")
    ] = None,
    unseen: Annotated[
        bool | None, typer.Option("--unseen/--no-unseen", help=f"Make vectors for unknown words. {_ON}")
    ] = None,
    crf: Annotated[bool | None, typer.Option("--crf/--no-crf", help=f"Score whole sentences of tags. {_ON}")] = None,
    dropout: Annotated[float | None, typer.Option(help="Of the inputs. [default: 0.3]")] = None,
    epochs: Annotated[int | None, typer.Option(help="At most. [default: 50]")] = None,
    patience: Annotated[int | None, typer.Option(help="Stop after so many epochs without a gain. [default: 5]")] = None,
    lr: Annotated[float | None, typer.Option(help="Adam's rate. [default: 0.002]")] = None,
    tag_column: TagColumn = None,
    encoding: options.Encoding = None,
    threads: options.Threads = None,
    seed: Annotated[int, typer.Option(help="With the same threads, a seed gives the same tagger.")] = 1,
    force: options.Force = False,
    quiet: options.Quiet = False,
    as_json: options.Json = False,
) -> None:
    """Train a tagger, and keep the epoch that is best on the dev split."""
    from wordvane import tagger

    given = {one.name: value for one in fields(tagger.Settings) if (value := context.params[one.name]) is not None}
    settings = (tagger.Settings.textbook if textbook else tagger.Settings)(**given)
    require_native_name(output, ".tagger")
    options.check_output(output, (data, dev, vectors), force)
    model = None if vectors == "random" else options.open_model(vectors)
    with Monitor(quiet) as monitor:
        trained = tagger.train(
            data,
            dev,
            model,
            settings,
            seed=seed,
            threads=threads,
            encoding=encoding,
            tag_column=tag_column,
            progress=monitor,
        )
    trained.save(output)
    best, epochs = max(trained.history), len(trained.history)
    if not quiet:
        note(
            f"Trained  a tagger of {', '.join(trained.types)} for {epochs} epochs, "
            f"in {duration(monitor.seconds('training'))}"
        )
        note(f"Kept     epoch {trained.history.index(best) + 1}, with F1 {100 * best:.1f} on the dev split")
        note(f"Saved    {output}")
    if as_json:
        print_json({"types": trained.types, "dev_f1": best, "history": trained.history, "settings": asdict(settings)})


@app.command()
@with_groups
def evaluate(
    tagger: Tagger,
    data: Data,
    *,
    tag_column: TagColumn = None,
    encoding: options.Encoding = None,
    sheet: Sheet,
    as_json: options.Json = False,
) -> None:
    """Show entity-level precision, recall and F1, for each type and for all."""
    from wordvane.tagger import load

    sheet.check(tagger, data)
    score = load(tagger).evaluate(data, encoding=encoding, tag_column=tag_column)
    header = ("Type", "Precision", "Recall", "F1", "Entities")
    rows = [
        (name, one.precision, one.recall, one.f1, one.entities) for name, one in (*score.types.items(), ("All", score))
    ]
    sheet.write(header, rows)
    if as_json:
        print_json(asdict(score))
    else:
        print_table(
            [
                header,
                *((name, *(f"{100 * share:.2f}" for share in shares), f"{size:,}") for name, *shares, size in rows),
            ],
            "<>>>>",
        )


@app.command()
@with_groups
def predict(
    tagger: Tagger,
    texts: Annotated[list[str] | None, typer.Argument(metavar="[TEXT]...", help="Raw English or Chinese text.")] = None,
    *,
    file: Annotated[
        list[str] | None,
        typer.Option(metavar="FILE", help="Read the text from this file, or - for standard input; repeatable."),
    ] = None,
    encoding: options.Encoding = None,
    sheet: Sheet,
    as_json: options.Json = False,
) -> None:
    """Find the entities in text, with their offsets in characters."""
    from wordvane.sources.decoding import read_text
    from wordvane.tagger import load

    files = file or ([] if texts else ["-"])
    if named := [text for text in texts or () if os.path.isfile(text)]:
        raise SettingsError(f"{named[0]!r} is a file, and would be taken for the text itself. Pass --file {named[0]}.")
    sheet.check(tagger, *files)
    loaded, sources = load(tagger), [*range(1, len(texts or ()) + 1), *files]
    found = loaded.predict_each([*(texts or ()), *(read_text(name, encoding, keep_line_ends=True) for name in files)])
    header = ("Text", "Start", "End", "Type", "Entity")
    rows = [
        (source, one.start, one.end, one.type, one.text)
        for source, each in zip(sources, found, strict=True)
        for one in each
    ]
    sheet.write(header, rows)
    if as_json:
        print_json(
            [
                {"source": source, "entities": [one._asdict() for one in each]}
                for source, each in zip(sources, found, strict=True)
            ]
        )
    else:
        print_table([header, *rows], "<>><<")
