"""`wordvane tag`."""

import os
from dataclasses import asdict
from typing import Annotated

import typer

import wordvane
from wordvane._io.endings import require_native_name
from wordvane.cli.shared import options
from wordvane.cli.shared.models import open_vectors
from wordvane.cli.shared.monitor import Monitor
from wordvane.cli.shared.output_files import check_output
from wordvane.cli.shared.printing import print_json
from wordvane.cli.shared.results import Column, Number, ResultOptions, Table, Text
from wordvane.cli.shared.settings_group import SettingsOptions
from wordvane.cli.shared.summary import print_step
from wordvane.errors import SettingsError
from wordvane.progress.timing import duration
from wordvane.tagger.settings import Settings

TaggerFile = Annotated[str, typer.Argument(metavar="TAGGER", help="A file from wordvane tag train.")]
TaggedFile = Annotated[str, typer.Argument(metavar="FILE", help="CoNLL columns, in IOB1, BIO or BIOES.")]
TagColumn = Annotated[
    int | None, typer.Option(metavar="N", help="The tags' column, from 1. [default: the one that marks most]")
]


def _percent(share: float) -> str:
    """Format a share to two decimals, as CoNLL's scoring script does."""
    return f"{100 * share:.2f}"


_SCORE_COLUMNS: list[Column] = [
    Text("Type", "type"),
    Number("Precision", "precision", _percent),
    Number("Recall", "recall", _percent),
    Number("F1", "f1", _percent),
    Number("Entities", "entities", "{:,}"),
]
_ENTITY_COLUMNS: list[Column] = [
    Number("Text", "source", align="left"),  # an argument's number, or a file's name
    Number("Start", "start"),
    Number("End", "end"),
    Text("Type", "type"),
    Text("Entity", "text"),
]


class TaggerOptions(SettingsOptions):
    """An option for each of `wordvane.tagger.Settings`."""

    settings_class = Settings


def train(
    tagged_path: TaggedFile,
    *,
    dev: Annotated[str, typer.Option(metavar="FILE", help="The split that tells when to stop.")],
    vectors: Annotated[str, typer.Option(metavar="MODEL", help="Any model's file; or random, as the control.")],
    output: options.Output,
    textbook: Annotated[bool, typer.Option("--textbook", help="The plain window model, with a softmax.")] = False,
    tagger_options: TaggerOptions,
    tag_column: TagColumn = None,
    encoding: options.Encoding = None,
    threads: options.Threads = None,
    seed: Annotated[int, typer.Option(help="With the same threads, a seed gives the same tagger.")] = 1,
    force: options.Force = False,
    quiet: options.Quiet = False,
    as_json: options.Json = False,
) -> None:
    """Train a tagger, and keep the epoch that is best on the dev split."""
    settings = Settings.textbook(**tagger_options.values) if textbook else Settings(**tagger_options.values)
    require_native_name(output, ".tagger")
    check_output(output, (tagged_path, dev, vectors), force)
    model = None if vectors == "random" else open_vectors(vectors)
    with Monitor(quiet) as monitor:
        tagger = wordvane.tagger.train(
            tagged_path,
            dev,
            model,
            settings,
            seed=seed,
            threads=threads,
            encoding=encoding,
            tag_column=tag_column,
            progress=monitor,
        )
    tagger.save(output)

    best_f1 = max(tagger.history)
    if not quiet:
        took = duration(monitor.seconds("training"))
        best_epoch = tagger.history.index(best_f1) + 1
        print_step("Trained", f"a tagger of {', '.join(tagger.types)} for {len(tagger.history)} epochs, in {took}")
        print_step("Kept", f"epoch {best_epoch}, with F1 {100 * best_f1:.1f} on the dev split")
        print_step("Saved", output)
    if as_json:
        print_json({"types": tagger.types, "dev_f1": best_f1, "history": tagger.history, "settings": asdict(settings)})


def evaluate(
    tagger_path: TaggerFile,
    tagged_path: TaggedFile,
    *,
    tag_column: TagColumn = None,
    encoding: options.Encoding = None,
    results: ResultOptions,
) -> None:
    """Show entity-level precision, recall and F1, for each type and for all."""
    results.check(tagger_path, tagged_path)
    tagger = wordvane.tagger.load(tagger_path)
    overall = asdict(tagger.evaluate(tagged_path, encoding=encoding, tag_column=tag_column))
    rows = [{"type": name, **score} for name, score in overall["types"].items()]
    rows.append({"type": "All", **overall})
    table = Table(_SCORE_COLUMNS, rows)
    results.show(table, sheet=table, json=overall)


def predict(
    tagger_path: TaggerFile,
    texts: Annotated[list[str] | None, typer.Argument(metavar="[TEXT]...", help="Raw English or Chinese text.")] = None,
    *,
    files: Annotated[
        list[str] | None,
        typer.Option(
            "--file", metavar="FILE", help="Read the text from this file, or - for standard input; repeatable."
        ),
    ] = None,
    encoding: options.Encoding = None,
    results: ResultOptions,
) -> None:
    """Find the entities in text, with their offsets in characters."""
    from wordvane.sources.decoding import read_text

    texts = texts or []
    if not files:
        files = [] if texts else ["-"]
    for text in texts:
        if os.path.isfile(text):
            raise SettingsError(f"{text!r} is a file, and would be taken for the text itself. Pass --file {text}.")
    results.check(tagger_path, *files)
    tagger = wordvane.tagger.load(tagger_path)
    file_texts = [read_text(file, encoding, keep_line_ends=True) for file in files]
    predictions = tagger.predict_each([*texts, *file_texts])

    sources = [*range(1, len(texts) + 1), *files]
    records = []
    rows = []
    for source, entities in zip(sources, predictions, strict=True):
        records.append({"source": source, "entities": [entity._asdict() for entity in entities]})
        rows += [{"source": source, **entity._asdict()} for entity in entities]
    table = Table(_ENTITY_COLUMNS, rows)
    results.show(table, sheet=table, json=records)


SUBCOMMANDS = {"train": train, "evaluate": evaluate, "predict": predict}
