"""`wordvane contextual`."""

from typing import Annotated, Any

import typer

import wordvane
from wordvane._io.endings import require_native_name
from wordvane._util.validation import require_whole
from wordvane._util.wording import count
from wordvane.cli.shared import options, reading
from wordvane.cli.shared.checkpoints import own_checkpoint
from wordvane.cli.shared.grouping import with_groups
from wordvane.cli.shared.monitor import Monitor, duration
from wordvane.cli.shared.output import note, print_json, print_table
from wordvane.cli.shared.sheet import Sheet

app = typer.Typer(
    no_args_is_help=True, rich_markup_mode=None, help="A vector for each use of a word, from a Transformer."
)

Model = Annotated[
    str,
    typer.Argument(
        metavar="MODEL", help="A file from wordvane contextual train, or a folder or name of Hugging Face's."
    ),
]
Sentence = Annotated[str, typer.Argument(metavar="SENTENCE")]
Device = Annotated[str | None, typer.Option(metavar="cpu|cuda", help="[default: a GPU if there is one]")]


@app.command()
@with_groups
def train(
    context: typer.Context,
    corpus: reading.Sources,
    output: options.Output,
    *,
    minutes: Annotated[float | None, typer.Option(help="The time budget. [default: 10]")] = None,
    epochs: Annotated[float | None, typer.Option(help="Stop sooner after so many passes. [default: 40]")] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on from the checkpoint, FILE.checkpoint.")] = False,
    dim: Annotated[int | None, typer.Option(help="Numbers in a vector. [default: 128]")] = None,
    layers: Annotated[int | None, typer.Option(help="[default: 3]")] = None,
    heads: Annotated[int | None, typer.Option(help="In each layer. [default: 4]")] = None,
    window: Annotated[int | None, typer.Option(help="Pieces that the model sees at once. [default: 64]")] = None,
    pieces: Annotated[int | None, typer.Option(help="The size of its vocabulary. [default: 4000]")] = None,
    mask: Annotated[float | None, typer.Option(help="The share of pieces to guess. [default: 0.35]")] = None,
    batch: Annotated[int | None, typer.Option(help="Windows in a step. [default: 64]")] = None,
    lr: Annotated[float | None, typer.Option(help="The highest rate. [default: 0.016]")] = None,
    how: reading.Reading,
    device: Device = None,
    threads: options.Threads = None,
    seed: Annotated[int, typer.Option(help="Of the first weights, the order of the text and the masks.")] = 1,
    force: options.Force = False,
    quiet: options.Quiet = False,
    as_json: options.Json = False,
) -> None:
    """Train a small Transformer from scratch, to guess masked pieces of the corpus."""
    from wordvane.contextual.training import require_ready

    settings = options.given_settings(wordvane.contextual.Settings, context)
    require_native_name(output, ".wvt")
    options.check_output(output, (), force)
    require_ready(options.checkpoint_of(output), resume, device, how.phrases)
    with own_checkpoint(output, resume) as checkpoint:
        with Monitor(quiet) as monitor:
            text = how.read(corpus, [output], force, monitor, threads)
            model = wordvane.contextual.train(
                text,
                settings,
                checkpoint=checkpoint,
                resume=resume,
                device=device,
                seed=seed,
                threads=threads,
                progress=monitor,
            )
        model.save(output)
    if not quiet:
        facts = model.facts
        note(
            f"Trained  {facts['weights']:,} weights for {facts['epochs']:.2f} epochs, on {model.device}, "
            f"in {duration(monitor.seconds('training'))}"
        )
        note(f"Held-out loss {facts['held_out_loss']:.4f}, over {count(facts['pieces'], 'piece')}")
        note(f"Saved    {output}")
    if as_json:
        print_json(model.facts)


@app.command()
def vector(
    model: Model,
    word: options.Word,
    sentences: Annotated[list[str], typer.Argument(metavar="SENTENCE...")],
    position: options.Position = None,
    layer: options.Layer = None,
    device: Device = None,
    as_json: options.Json = False,
) -> None:
    """Show a word's vector in a sentence; or, for several sentences, the cosines between its vectors."""
    import numpy as np

    from wordvane.embeddings.search import normalized

    loaded = wordvane.contextual.load(model, layer=layer, device=device)
    vectors = np.stack([loaded.vector_in_context(word, sentence, position) for sentence in sentences])
    cosines = (normalized(vectors) @ normalized(vectors).T).clip(-1, 1).tolist()
    if as_json:
        found = {"sentences": sentences, "vectors": vectors.tolist(), "cosines": cosines}
        print_json({"word": word, "layer": loaded.layer} | found)
    elif len(sentences) == 1:
        print(" ".join(f"{number:.6g}" for number in vectors[0].tolist()))
    else:
        rows = [(i + 1, *(f"{cosine:.2f}" for cosine in cosines[i]), one) for i, one in enumerate(sentences)]
        print_table([("", *range(1, len(rows) + 1), ""), *rows], ">" * (len(rows) + 1) + "<")


@app.command()
@with_groups
def attention(
    model: Model,
    sentence: Sentence,
    *,
    layer: Annotated[int, typer.Option(metavar="N", help="From 1; -1 is the last.")] = -1,
    head: Annotated[int | None, typer.Option(metavar="N", help="From 1. [default: the mean of all]")] = None,
    top: options.Top = 5,
    device: Device = None,
    sheet: Sheet,
    as_json: options.Json = False,
) -> None:
    """Show what each word attends to most. --json and -o give all the weights."""
    from wordvane.embeddings.search import top_rows

    sheet.check(model)
    top, loaded = require_whole("--top", top, 1), wordvane.contextual.load(model, device=device)
    found = loaded.attention(sentence, layer=layer)
    words, sources, weights = found.words, found.sources, found.of(head)
    sheet.write(("Word", *sources), ((word, *row) for word, row in zip(words, weights.tolist(), strict=True)))
    if as_json:
        print_json({"words": words, "sources": sources, "weights": weights.tolist()})
    else:
        most = ("  ".join(f"{sources[j]} {row[j]:.2f}" for j in top_rows(row, top)) for row in weights)
        print_table(zip(words, most, strict=True), "<<")


@app.command()
@with_groups
def nearest(
    model: Model,
    word: options.Word,
    sentence: Sentence,
    corpus: reading.Sources,
    *,
    top: Annotated[int, typer.Option("-k", "--top", help="How many uses to show.")] = 10,
    any_word: Annotated[
        bool, typer.Option("--any-word", help="Search the uses of all words, which is far slower.")
    ] = False,
    position: options.Position = None,
    layer: options.Layer = None,
    column: reading.Column = None,
    plain: reading.Plain = False,
    encoding: options.Encoding = None,
    encoding_errors: reading.EncodingErrors = "strict",
    device: Device = None,
    sheet: Sheet,
    as_json: options.Json = False,
) -> None:
    """Show the uses of a word in a corpus that are nearest to its use in a sentence."""
    from wordvane.sources.files import find_files

    files = [file for path in corpus for file in find_files(path)]
    sheet.check(model, *files)
    loaded = wordvane.contextual.load(model, layer=layer, device=device)
    how: dict[str, Any] = {"column": column, "plain": plain, "encoding": encoding, "encoding_errors": encoding_errors}
    with Monitor() as monitor:
        found = loaded.nearest(
            word, sentence, files, top, position=position, any_word=any_word, progress=monitor, **how
        )
    sheet.write(("Word", "Sentence", "Start", "End", "Cosine"), found)
    if as_json:
        print_json([one._asdict() for one in found])
    else:
        marked = (f"{text[:start]}[{form}]{text[end:]}" for form, text, start, end, _ in found)
        print_table(((f"{one.cosine:.3f}", text) for one, text in zip(found, marked, strict=True)), "><")


@app.command()
def export(
    model: Model, output: options.Output, file_format: options.Format = None, force: options.Force = False
) -> None:
    """Write the embedding matrix as an ordinary model."""
    from wordvane.formats.exporting import format_for

    file_format = file_format or format_for(output)
    options.write_model(wordvane.contextual.load(model, device="cpu").embeddings, output, file_format, model, force)
