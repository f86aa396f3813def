"""`wordvane cooccur`."""

import math
from dataclasses import asdict
from typing import Annotated, Literal

import typer

import wordvane
from wordvane._io.endings import require_native_name
from wordvane._util.machine import memory_budget, usable_threads
from wordvane._util.validation import require_whole
from wordvane.cli.shared import options, reading
from wordvane.cli.shared.grouping import with_groups
from wordvane.cli.shared.monitor import Monitor
from wordvane.cli.shared.output import note, print_json, print_table
from wordvane.cli.shared.sheet import Sheet
from wordvane.cli.shared.summary import summarize_counting, summarize_reading

app = typer.Typer(
    no_args_is_help=True, rich_markup_mode=None, help="Count which words occur together, and look them up."
)

Counts = Annotated[str, typer.Argument(metavar="COUNTS", help="A file from wordvane cooccur count.")]
Probes = Annotated[list[str] | None, typer.Argument(metavar="[K]...", help="The context words to show.")]


@app.command()
@with_groups
def count(
    corpus: reading.Sources,
    output: options.Output,
    *,
    window: Annotated[int, typer.Option(help="How far apart a pair may be.")] = 5,
    weights: Annotated[
        Literal["flat", "distance", "linear"],
        typer.Option(help="A pair at distance d counts 1, 1/d, or less in a straight line."),
    ] = "flat",
    min_count: reading.MinCount = None,
    memory: options.Memory = None,
    how: reading.Reading,
    threads: options.Threads = None,
    force: options.Force = False,
    quiet: options.Quiet = False,
    as_json: options.Json = False,
) -> None:
    """Count the pairs of words in text, and save the matrix."""
    from wordvane.corpus.windows import MAX_WINDOW

    require_whole("window", window, 1, MAX_WINDOW)
    require_whole("min_count", 1 if min_count is None else min_count, 1)
    require_native_name(output, ".counts")
    budget, threads = memory_budget(memory), usable_threads(threads)
    with Monitor(quiet) as monitor:
        text = how.read(corpus, [output], force, monitor, threads)
        counts = wordvane.Cooccurrence.count(
            text, window=window, weights=weights, min_count=min_count, memory=budget, threads=threads, progress=monitor
        )
    counts.save(output)
    if not quiet:
        kept = int(text.counts[: len(counts)].sum())
        summarize_reading(asdict(text.summary), len(counts), kept, counts.settings["min_count"], monitor, text.phrases)
        summarize_counting(counts.cells, counts.settings, monitor)
        note(f"Saved    {output}")
        for remark in text.summary.notes:
            note(f"Note: {remark}")
    if as_json:
        print_json({"words": len(counts), "cells": counts.cells, **counts.settings})


@app.command()
@with_groups
def given(
    counts: Counts,
    word: Annotated[str, typer.Argument(metavar="WORD")],
    probes: Probes = None,
    top: Annotated[int, typer.Option("-k", "--top", help="Without K, show so many of the commonest.")] = 10,
    *,
    sheet: Sheet,
    as_json: options.Json = False,
) -> None:
    """Show P(k | WORD)."""
    sheet.check(counts)
    loaded = wordvane.Cooccurrence.load(counts, mmap=True)
    key, *keys = (options.as_key(loaded, one) for one in (word, *(probes or ())))
    found = loaded.contexts(key, keys or None, top)
    sheet.write(("Word", "Count", f"P(k | {word})"), ((str(near), *numbers) for near, *numbers in found))
    if as_json:
        print_json({"word": key, "contexts": [context._asdict() for context in found]})
    else:
        rows = [(context.word, _amount(context.count), f"{context.probability:.2e}") for context in found]
        print_table([("k", "Count", f"P(k | {word})"), *rows], "<>>")


@app.command()
@with_groups
def ratio(
    counts: Counts,
    a: Annotated[str, typer.Argument(metavar="A")],
    b: Annotated[str, typer.Argument(metavar="B")],
    probes: Probes = None,
    top: Annotated[int, typer.Option("-k", "--top", help="Without K, show so many telling words for each side.")] = 5,
    *,
    sheet: Sheet,
    as_json: options.Json = False,
) -> None:
    """Show P(k | A) / P(k | B), with the counts behind it."""
    sheet.check(counts)
    loaded = wordvane.Cooccurrence.load(counts, mmap=True)
    first, second, *keys = (options.as_key(loaded, one) for one in (a, b, *(probes or ())))
    found = loaded.ratios(first, second, keys or None, top)
    headings = (f"With {a}", f"With {b}", f"P(k | {a})", f"P(k | {b})", "Ratio")
    sheet.write(("Word", *headings), ((str(near), *numbers) for near, *numbers in found))
    if as_json:  # which has no infinity or NaN
        rows = [row._asdict() | {"ratio": row.ratio if math.isfinite(row.ratio) else None} for row in found]
        print_json({"a": first, "b": second, "ratios": rows})
        return
    table = [("k", *headings)]
    for word, count_a, count_b, share_a, share_b, quotient in found:
        shown = "-" if math.isnan(quotient) else f"{quotient:,.0f}" if quotient >= 100 else f"{quotient:.3g}"
        table.append((str(word), _amount(count_a), _amount(count_b), f"{share_a:.2e}", f"{share_b:.2e}", shown))
    print_table(table, "<>>>>>")


def _amount(value: float) -> str:
    return f"{value:,.2f}".removesuffix(".00")
