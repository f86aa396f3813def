"""`wordvane contextual`."""

from contextlib import ExitStack
from typing import Annotated

import typer

import wordvane
from wordvane._io.endings import require_native_name
from wordvane._util.validation import require_whole
from wordvane._util.wording import count
from wordvane.cli.shared import options, reading
from wordvane.cli.shared.checkpoints import CheckpointOptions
from wordvane.cli.shared.models import export_vectors
from wordvane.cli.shared.monitor import Monitor
from wordvane.cli.shared.printing import print_json, print_status
from wordvane.cli.shared.results import Column, Number, ResultOptions, Table, Text
from wordvane.cli.shared.settings_group import SettingsOptions
from wordvane.cli.shared.summary import print_step
from wordvane.contextual.settings import Settings
from wordvane.progress.timing import duration

Transformer = Annotated[
    str,
    typer.Argument(
        metavar="MODEL", help="A file from wordvane contextual train, or a folder or name of Hugging Face's."
    ),
]
Device = Annotated[str | None, typer.Option(metavar="cpu|cuda", help="[default: a GPU if there is one]")]

_ATTENTION_COLUMNS: list[Column] = [Text("Word", "word"), Text("Attends most to", "strongest")]
_PRINTED_USE_COLUMNS: list[Column] = [Number("Cosine", "cosine", "{:.3f}"), Text("Sentence", "marked")]
_SHEET_USE_COLUMNS: list[Column] = [
    Text("Word", "word"),
    Text("Sentence", "sentence"),
    Number("Start", "start"),
    Number("End", "end"),
    Number("Cosine", "cosine"),
]


class TransformerOptions(SettingsOptions):
    """An option for each of `wordvane.contextual.Settings`."""

    settings_class = Settings


def train(
    sources: reading.Sources,
    output: options.Output,
    *,
    transformer_options: TransformerOptions,
    reading_options: reading.ReadingOptions,
    device: Device = None,
    threads: options.Threads = None,
    seed: Annotated[int, typer.Option(help="Of the first weights, the order of the text and the masks.")] = 1,
    checkpoints: CheckpointOptions,
    force: options.Force = False,
    quiet: options.Quiet = False,
    as_json: options.Json = False,
) -> None:
    """Train a small Transformer from scratch, to guess masked pieces of the corpus."""
    from wordvane.contextual.training import require_trainable

    # Whatever can be refused is refused before the corpus is read.
    settings = Settings(**transformer_options.values)
    require_native_name(output, ".wvt")
    require_trainable(device, has_phrases=reading_options.phrases)
    source = reading_options.prepare(sources, [output], force)
    plan = checkpoints.plan(output, force)

    with ExitStack() as until_saved:
        with Monitor(quiet) as monitor:
            corpus = source.read(threads, monitor)
            checkpoint_keywords = until_saved.enter_context(plan.run())
            model = wordvane.contextual.train(
                corpus, settings, device=device, seed=seed, threads=threads, progress=monitor, **checkpoint_keywords
            )
        model.save(output)

    metadata = model.metadata
    if not quiet:
        work = f"{metadata['weights']:,} weights for {metadata['epochs']:.2f} epochs"
        print_step("Trained", f"{work}, on {model.device}, in {duration(monitor.seconds('training'))}")
        print_status(f"Held-out loss {metadata['held_out_loss']:.4f}, over {count(metadata['pieces'], 'piece')}")
        print_step("Saved", output)
    if as_json:
        print_json(metadata)


def vector(
    model_name: Transformer,
    word: options.Word,
    sentences: options.Sentences,
    position: options.Position = None,
    layer: options.Layer = None,
    device: Device = None,
    as_json: options.Json = False,
) -> None:
    """Show a word's vector in a sentence; or, for several sentences, the cosines between its vectors."""
    import numpy as np

    from wordvane.embeddings.search import normalized

    model = wordvane.contextual.load(model_name, layer=layer, device=device)
    vectors = np.stack([model.vector_in_context(word, sentence, position) for sentence in sentences])
    cosines = (normalized(vectors) @ normalized(vectors).T).clip(-1, 1).tolist()
    printed: Table | str
    if len(sentences) == 1:
        printed = " ".join(f"{number:.6g}" for number in vectors[0].tolist())
    else:
        printed = _cosine_table(sentences, cosines)
    ResultOptions(as_json=as_json).show(
        printed,
        json={
            "word": word,
            "layer": model.layer,
            "sentences": sentences,
            "vectors": vectors.tolist(),
            "cosines": cosines,
        },
    )


def _cosine_table(sentences: list[str], cosines: list[list[float]]) -> Table:
    """Return the square of cosines, with its rows and columns numbered, and each sentence at the end of its row."""
    cosine_columns = [Number(str(index + 1), index, "{:.2f}") for index in range(len(sentences))]
    rows = [
        dict(enumerate(cosines[index])) | {"number": index + 1, "sentence": sentence}
        for index, sentence in enumerate(sentences)
    ]
    return Table([Number("", "number"), *cosine_columns, Text("", "sentence")], rows)


def attention(
    model_name: Transformer,
    sentence: options.Sentence,
    *,
    layer: options.AttentionLayer = -1,
    head: options.AttentionHead = None,
    top: options.Top = 5,
    device: Device = None,
    results: ResultOptions,
) -> None:
    """Show what each word attends to most. --json and -o give all the weights."""
    from wordvane.embeddings.search import top_rows

    results.check(model_name)
    require_whole("--top", top, 1)
    model = wordvane.contextual.load(model_name, device=device)
    attention = model.attention(sentence, layer=layer)
    weights = attention.of(head)  # (words, sources)

    rows = []
    for word, word_weights in zip(attention.words, weights, strict=True):
        strongest = [f"{attention.sources[index]} {word_weights[index]:.2f}" for index in top_rows(word_weights, top)]
        rows.append(dict(enumerate(word_weights.tolist())) | {"word": word, "strongest": "  ".join(strongest)})
    weight_columns = [Number(source, index) for index, source in enumerate(attention.sources)]
    results.show(
        Table(_ATTENTION_COLUMNS, rows, print_headings=False),
        sheet=Table([Text("Word", "word"), *weight_columns], rows),
        json={"words": attention.words, "sources": attention.sources, "weights": weights.tolist()},
    )


def nearest(
    model_name: Transformer,
    word: options.Word,
    sentence: options.Sentence,
    sources: reading.Sources,
    *,
    top: Annotated[int, typer.Option("-k", "--top", help="How many uses to show.")] = 10,
    any_word: Annotated[
        bool, typer.Option("--any-word", help="Search the uses of all words, which is far slower.")
    ] = False,
    position: options.Position = None,
    layer: options.Layer = None,
    column: reading.Column = None,
    where: reading.Where = None,
    plain: reading.Plain = False,
    encoding: options.Encoding = None,
    encoding_errors: reading.EncodingErrors = "strict",
    device: Device = None,
    results: ResultOptions,
) -> None:
    """Show the uses of a word in a corpus that are nearest to its use in a sentence."""
    files = reading.find_all_files(sources)
    results.check(model_name, *files)
    model = wordvane.contextual.load(model_name, layer=layer, device=device)
    with Monitor() as monitor:
        uses = model.nearest(
            word,
            sentence,
            files,
            top,
            position=position,
            any_word=any_word,
            column=column,
            where=where,
            plain=plain,
            encoding=encoding,
            encoding_errors=encoding_errors,
            progress=monitor,
        )
    rows = [use._asdict() for use in uses]
    printed_rows = [
        {"cosine": use.cosine, "marked": f"{use.sentence[: use.start]}[{use.word}]{use.sentence[use.end :]}"}
        for use in uses
    ]
    results.show(
        Table(_PRINTED_USE_COLUMNS, printed_rows, print_headings=False),
        sheet=Table(_SHEET_USE_COLUMNS, rows),
        json=rows,
    )


def export(
    model_name: Transformer, output: options.Output, file_format: options.Format = None, force: options.Force = False
) -> None:
    """Write the embedding matrix as an ordinary model."""
    from wordvane.formats.exporting import format_for

    file_format = file_format or format_for(output)
    model = wordvane.contextual.load(model_name, device="cpu")
    export_vectors(model.embeddings, output, file_format, model_name, force)


SUBCOMMANDS = {"train": train, "vector": vector, "attention": attention, "nearest": nearest, "export": export}
