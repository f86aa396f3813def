"""`wordvane cooccur`."""

import math
from dataclasses import asdict
from typing import Annotated, Literal

import typer

import wordvane
from wordvane._io.endings import require_native_name
from wordvane._util.limits import MAX_WINDOW
from wordvane._util.machine import memory_budget, usable_threads
from wordvane._util.validation import require_whole
from wordvane.cli.shared import options, reading
from wordvane.cli.shared.monitor import Monitor
from wordvane.cli.shared.printing import print_json, print_notes
from wordvane.cli.shared.results import Number, ResultOptions, Table, Text
from wordvane.cli.shared.summary import print_step, summarize_counting, summarize_reading, summarize_vocabulary
from wordvane.cli.shared.words import as_key

CountsFile = Annotated[str, typer.Argument(metavar="COUNTS", help="A file from wordvane cooccur count.")]
Probes = Annotated[list[str] | None, typer.Argument(metavar="[K]...", help="The context words to show.")]

# The context word is k, as in table 1 of Pennington, Socher and Manning (2014).
_PRINTED_WORD = Text("k", "word")
_SHEET_WORD = Text("Word", "word")


def count(
    sources: reading.Sources,
    output: options.Output,
    *,
    window: Annotated[int, typer.Option(help="How far apart a pair may be.")] = 5,
    weights: Annotated[
        Literal["flat", "distance", "linear"],
        typer.Option(help="A pair at distance d counts 1, 1/d, or less in a straight line."),
    ] = "flat",
    min_count: reading.MinCount = None,
    memory: options.Memory = None,
    reading_options: reading.ReadingOptions,
    threads: options.Threads = None,
    force: options.Force = False,
    quiet: options.Quiet = False,
    as_json: options.Json = False,
) -> None:
    """Count the pairs of words in text, and save the matrix."""
    # Whatever can be refused is refused before the corpus is read.
    require_whole("window", window, 1, MAX_WINDOW)
    if min_count is not None:
        require_whole("min_count", min_count, 1)
    require_native_name(output, ".counts")
    budget = memory_budget(memory)
    threads = usable_threads(threads)
    source = reading_options.prepare(sources, [output], force)

    with Monitor(quiet) as monitor:
        corpus = source.read(threads, monitor)
        counts = wordvane.Cooccurrence.count(
            corpus,
            window=window,
            weights=weights,
            min_count=min_count,
            memory=budget,
            threads=threads,
            progress=monitor,
        )
    counts.save(output)
    if not quiet:
        corpus_summary = asdict(corpus.summary)
        kept_tokens = int(corpus.counts[: len(counts)].sum())
        summarize_reading(corpus_summary, corpus.phrases, monitor)
        summarize_vocabulary(corpus_summary, len(counts), kept_tokens, counts.settings["min_count"])
        summarize_counting(counts.cells, counts.settings, monitor)
        print_step("Saved", output)
        print_notes(corpus.summary.notes)
    if as_json:
        print_json({"words": len(counts), "cells": counts.cells, **counts.settings})


def conditional_probabilities(
    counts_path: CountsFile,
    word: options.Word,
    probes: Probes = None,
    top: Annotated[int, typer.Option("-k", "--top", help="Without K, show so many of the commonest.")] = 10,
    *,
    results: ResultOptions,
) -> None:
    """Show P(k | WORD)."""
    results.check(counts_path)
    counts = wordvane.Cooccurrence.load(counts_path, mmap=True)
    key = as_key(counts, word)
    probe_keys = [as_key(counts, probe) for probe in probes or ()]
    rows = [context._asdict() for context in counts.contexts(key, probe_keys or None, top)]
    numbers = [Number("Count", "count", _format_count), Number(f"P(k | {word})", "probability", "{:.2e}")]
    results.show(
        Table([_PRINTED_WORD, *numbers], rows),
        sheet=Table([_SHEET_WORD, *numbers], rows),
        json={"word": key, "contexts": rows},
    )


def ratio(
    counts_path: CountsFile,
    a: Annotated[str, typer.Argument(metavar="A")],
    b: Annotated[str, typer.Argument(metavar="B")],
    probes: Probes = None,
    top: Annotated[int, typer.Option("-k", "--top", help="Without K, show so many telling words for each side.")] = 5,
    *,
    results: ResultOptions,
) -> None:
    """Show P(k | A) / P(k | B), with the counts behind it."""
    results.check(counts_path)
    counts = wordvane.Cooccurrence.load(counts_path, mmap=True)
    key_a = as_key(counts, a)
    key_b = as_key(counts, b)
    probe_keys = [as_key(counts, probe) for probe in probes or ()]
    rows = [row._asdict() for row in counts.ratios(key_a, key_b, probe_keys or None, top)]
    numbers = [
        Number(f"With {a}", "count_a", _format_count),
        Number(f"With {b}", "count_b", _format_count),
        Number(f"P(k | {a})", "probability_a", "{:.2e}"),
        Number(f"P(k | {b})", "probability_b", "{:.2e}"),
        Number("Ratio", "ratio", _format_ratio),
    ]
    # JSON has neither infinity nor NaN.
    json_rows = [row if math.isfinite(row["ratio"]) else row | {"ratio": None} for row in rows]
    results.show(
        Table([_PRINTED_WORD, *numbers], rows),
        sheet=Table([_SHEET_WORD, *numbers], rows),
        json={"a": key_a, "b": key_b, "ratios": json_rows},
    )


def _format_count(value: float) -> str:
    """Format a count, which has a fraction only if pairs were weighted by their distance."""
    return f"{value:,.2f}".removesuffix(".00")


def _format_ratio(value: float) -> str:
    if math.isnan(value):
        return "-"
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


SUBCOMMANDS = {"count": count, "given": conditional_probabilities, "ratio": ratio}
