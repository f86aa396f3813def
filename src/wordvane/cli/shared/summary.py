"""The closing summary of a run, on standard error."""

from itertools import compress
from typing import TYPE_CHECKING, Any

from wordvane._util.wording import count
from wordvane.cli.shared.monitor import Monitor, duration, speed
from wordvane.cli.shared.output import note

if TYPE_CHECKING:
    from wordvane.embeddings.embeddings import Embeddings
    from wordvane.embeddings.record import TrainingRecord


def summarize_reading(
    corpus: dict[str, Any], words: int, kept: int, min_count: int, monitor: Monitor, phrases: list[str]
) -> None:
    source = count(corpus["files"], "file") if corpus["files"] else count(corpus["documents"], "text")
    units = count(corpus["units"], corpus["unit"] if " " not in corpus["unit"] else "unit")
    seconds = duration(monitor.seconds("reading"))
    note(f"Read     {count(corpus['tokens'], 'token')} in {units} from {source}, in {seconds}")
    repeated = corpus["unit"].split()[0] if corpus["repeats_are_units"] else "document"
    if corpus["repeats"]:
        about = "" if corpus["repeats_are_exact"] else "about "
        note(f"Found    {about}{count(corpus['repeats'], f'repeated {repeated}')}, which --drop-repeats leaves out")
    if corpus["repeats_dropped"]:
        note(f"Dropped  {count(corpus['repeats_dropped'], f'repeated {repeated}')}")
    if corpus["phrases"] is not None:
        shown = f", such as {', '.join(phrases[:4])}" if phrases else "; a lower --phrase-threshold finds more"
        note(f"Joined   {count(corpus['phrases'], 'phrase')} in {duration(monitor.seconds('phrases'))}{shown}")
    note(
        f"Kept     {words:,} of {count(corpus['distinct_words'], 'word')} (minimum count {min_count}), "
        f"which are {kept / corpus['tokens']:.1%} of the tokens"
    )


def summarize_counting(cells: int, settings: dict[str, Any], monitor: Monitor) -> None:
    seconds, window = duration(monitor.seconds("counting", "merging")), settings["window"]
    left = f" left by {settings['weighting']}" if "weighting" in settings else ""
    note(f"Counted  {count(cells, 'cell')}{left}, window {window}, {settings['weights']} weights, in {seconds}")


def _method(record: "TrainingRecord") -> list[str]:
    settings = record.settings
    if record.method == "svd":
        assert record.matrix
        return [f"{settings['weighting']} of {count(record.matrix.columns, settings['contexts'][:-1])}"]
    if record.method == "glove":
        return [f"x_max {settings['x_max']:g}"]
    loss = f"{settings['loss'].replace('softmax', 'full')} softmax"
    return [
        *(
            [f"{settings['architecture']}, {settings['min_n']}- to {settings['max_n']}-grams"]
            if "min_n" in settings
            else []
        ),
        f"window {settings['window']}{'' if settings['direction'] == 'both' else ' ' + settings['direction']}",
        f"{settings['negatives']} negatives" if settings["negatives"] else loss,
    ]


def summarize(model: "Embeddings", monitor: Monitor, output: str | None) -> None:
    assert model.training is not None
    assert model.counts is not None
    record, kept, seconds = model.training, int(model.counts.sum()), monitor.seconds("training")
    settings, matrix = record.settings, record.matrix
    summarize_reading(record.corpus, len(model), kept, settings["min_count"], monitor, model.phrases)
    if matrix and settings["window"]:
        summarize_counting(matrix.cells, settings, monitor)
    rates = [
        f"{label} {settings[name]:g}" for label, name in (("sample", "sample"), ("rate", "lr")) if settings.get(name)
    ]
    note(f"Trained  {', '.join([record.method, f'dimension {model.dim}', *_method(record), *rates])}")
    took = f"in {duration(seconds)} ({record.manner})"
    if matrix and (values := matrix.singular_values):
        note(
            f"         {took}; singular values {values[0]:.4g} to {values[-1]:.4g} explain {sum(matrix.explained):.1%}"
        )
    else:
        pace = (
            speed(record.examples, seconds, "cells") if matrix else speed(kept * settings["epochs"], seconds, "tokens")
        )
        note(f"         {count(settings['epochs'], 'epoch')} {took}, {pace}")
    if output:
        note(f"Saved    {output}")
    if blank := list(compress(model.words, ~model.input_vectors.any(axis=1).ravel())):
        examples = ", ".join(map(repr, blank[:3]))
        note(f"Note: zero vectors, as no context told anything, for {count(len(blank), 'word')} such as {examples}.")
    for remark in record.corpus["notes"]:
        note(f"Note: {remark}")
