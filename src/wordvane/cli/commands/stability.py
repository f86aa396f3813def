"""`wordvane stability`."""

from contextlib import ExitStack
from typing import TYPE_CHECKING, Annotated, Literal

import typer

import wordvane
from wordvane._io.endings import require_native_name
from wordvane.cli.shared import options, reading
from wordvane.cli.shared.checkpoints import CheckpointOptions
from wordvane.cli.shared.grouping import with_groups
from wordvane.cli.shared.method import MethodOptions
from wordvane.cli.shared.monitor import Monitor, duration
from wordvane.cli.shared.output import note, print_json, print_table

if TYPE_CHECKING:
    from wordvane.stability import Estimate

app = typer.Typer(
    no_args_is_help=True, rich_markup_mode=None, help="Tell a finding from noise, by training on resampled documents."
)

Runs = Annotated[str, typer.Argument(metavar="RUNS", help="A file of wordvane stability train.")]
_HEADER = ("95% of runs", "Runs")


def _cells(estimate: "Estimate", sign: str = "") -> tuple[str, str, int]:
    return f"{estimate.mean:{sign}.3f}", f"{estimate.low:{sign}.3f} to {estimate.high:{sign}.3f}", estimate.runs


@app.command()
@with_groups
def train(
    corpus: reading.Sources,
    output: options.Output,
    *,
    runs: Annotated[int, typer.Option(help="How many models to train.")] = 20,
    resample: Annotated[
        Literal["auto", "documents", "units"],
        typer.Option(help="Files and rows, or single lines. auto: documents if there are 30, or else blocks of lines."),
    ] = "auto",
    choice: MethodOptions,
    how: reading.Reading,
    threads: options.Threads = None,
    seed: Annotated[int, typer.Option(help="Of the draws and of the training.")] = 1,
    deterministic: options.Deterministic = False,
    keeping: CheckpointOptions,
    force: options.Force = False,
    quiet: options.Quiet = False,
) -> None:
    """Train several models, each on another draw of the corpus's documents."""
    require_native_name(output, ".runs")
    method = choice.settings()
    files, keywords = how.prepare(corpus, [output], force)
    kept = keeping.beside(output, force)
    with ExitStack() as until_saved:
        with Monitor(quiet) as monitor:
            text = wordvane.Corpus.read(files, **keywords, threads=threads, progress=monitor)
            given = until_saved.enter_context(kept.run())
            given |= {"runs": runs, "resample": resample, "seed": seed}
            trained = wordvane.stability.train(
                text, method, threads=threads, deterministic=deterministic, progress=monitor, **given
            )
        trained.save(output)
    if not quiet:
        for name, value in [*trained.summary(), ("Took", duration(monitor.seconds("training"))), ("Saved", output)]:
            note(f"{name:<10} {value}")
        for remark in trained.facts["corpus"]["notes"]:
            note(f"Note: {remark}")


@app.command()
def similar(runs: Runs, word: options.Word, top: options.Top = 10, as_json: options.Json = False) -> None:
    """How often each word is among a word's nearest."""
    loaded = wordvane.stability.load(runs)
    found = loaded.neighbours(options.as_key(loaded.models[0], word), top)
    if as_json:
        print_json([{"word": one.word, "share": one.share, "cosine": one.cosine._asdict()} for one in found])
        return
    rows = ((one.word, f"{one.share:.0%}", *_cells(one.cosine)) for one in found[: 2 * top])
    print_table([("Word", f"In the top {top}", "Cosine", *_HEADER), *rows], "<>>>>")
    if len(found) > 2 * top:
        note(f"Note: {len(found) - 2 * top:,} more words recur as seldom or less. --json lists them.")


@app.command()
def pair(
    runs: Runs,
    word: options.Word,
    others: Annotated[list[str], typer.Argument(metavar="OTHER...")],
    as_json: options.Json = False,
) -> None:
    """The cosine of a word with others, and how far it varies."""
    loaded = wordvane.stability.load(runs)
    first, *rest = (options.as_key(loaded.models[0], one) for one in (word, *others))
    found = {other: loaded.similarity(first, other) for other in rest}
    if as_json:
        print_json([{"word": first, "other": other, **one._asdict()} for other, one in found.items()])
    else:
        print_table([(word, "Cosine", *_HEADER), *((other, *_cells(one)) for other, one in found.items())], "<>>>")


@app.command()
def axis(
    runs: Runs,
    words: Annotated[list[str], typer.Argument(metavar="WORD...", help="The words, or lists, to place.")],
    *,
    left: Annotated[str, typer.Option(metavar="WORDS", help=f"One pole. {options.WORDS}")],
    right: Annotated[str, typer.Option(metavar="WORDS", help="The other pole.")],
    encoding: options.Encoding = None,
    as_json: options.Json = False,
) -> None:
    """Words' places between two poles, and how far they vary."""
    loaded = wordvane.stability.load(runs)
    given = {"words": words, "left words": [left], "right words": [right]}
    lists = [options.listed_words(loaded.models[0], some, what, encoding) for what, some in given.items()]
    places = loaded.place(*(known for known, _ in lists))
    sides = {word: "left" if one.high < 0 else "right" if one.low > 0 else "unclear" for word, one in places.items()}
    if as_json:
        facts = [{"word": word, "side": sides[word], **one._asdict()} for word, one in places.items()]
        print_json({"places": facts, "unknown": [word for _, unknown in lists for word in unknown]})
    else:
        rows = ((word, *_cells(one, "+"), sides[word]) for word, one in places.items())
        print_table([("Word", "Position", *_HEADER, "ParamState"), *rows], "<>>><")
