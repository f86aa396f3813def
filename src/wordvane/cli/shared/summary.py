"""The closing summary of a training run, on standard error."""

from itertools import compress
from typing import TYPE_CHECKING, Any

from wordvane._util.wording import count
from wordvane.cli.shared.monitor import Monitor
from wordvane.cli.shared.printing import print_notes, print_status
from wordvane.progress.timing import duration, speed

if TYPE_CHECKING:
    from wordvane.embeddings.embeddings import Embeddings
    from wordvane.embeddings.record import TrainingRecord


def print_step(verb: str, details: str) -> None:
    """Print a line of a summary, with the details lined up: "Saved    corpus.wv"."""
    print_status(f"{verb:<8} {details}")


def summarize_reading(corpus: dict[str, Any], phrases: list[str], monitor: Monitor) -> None:
    """Print what was read, and its repeats and phrases. `corpus` is a corpus's summary, as a dict."""
    source = count(corpus["files"], "file") if corpus["files"] else count(corpus["documents"], "text")
    unit_name = "unit" if " " in corpus["unit"] else corpus["unit"]  # several words would take no plural s
    size = f"{count(corpus['tokens'], 'token')} in {count(corpus['units'], unit_name)}"
    print_step("Read", f"{size} from {source}, in {duration(monitor.seconds('reading'))}")

    repeated = "repeated " + (corpus["unit"].split()[0] if corpus["repeats_are_units"] else "document")
    if corpus["repeats"]:
        about = "" if corpus["repeats_are_exact"] else "about "
        print_step("Found", f"{about}{count(corpus['repeats'], repeated)}, which --drop-repeats leaves out")
    if corpus["repeats_dropped"]:
        print_step("Dropped", count(corpus["repeats_dropped"], repeated))

    if corpus["phrases"] is not None:
        ending = f", such as {', '.join(phrases[:4])}" if phrases else "; a lower --phrase-threshold finds more"
        print_step("Joined", f"{count(corpus['phrases'], 'phrase')} in {duration(monitor.seconds('phrases'))}{ending}")


def summarize_vocabulary(corpus: dict[str, Any], kept_words: int, kept_tokens: int, min_count: int) -> None:
    """Print how much of the corpus is left once its rare words are left out."""
    words = f"{kept_words:,} of {count(corpus['distinct_words'], 'word')} (minimum count {min_count})"
    print_step("Kept", f"{words}, which are {kept_tokens / corpus['tokens']:.1%} of the tokens")


def summarize_counting(cells: int, settings: dict[str, Any], monitor: Monitor) -> None:
    """Print the size of a co-occurrence matrix, and how it was counted."""
    size = count(cells, "cell")
    if "weighting" in settings:
        size += f" left by {settings['weighting']}"
    took = duration(monitor.seconds("counting", "merging"))
    print_step("Counted", f"{size}, window {settings['window']}, {settings['weights']} weights, in {took}")


def _main_settings(record: "TrainingRecord") -> list[str]:
    """Describe, of the settings that a reader would ask about first, those that the method has."""
    settings = record.settings
    descriptions = []
    if "weighting" in settings and record.matrix:
        context = settings["contexts"].removesuffix("s")
        descriptions.append(f"{settings['weighting']} of {count(record.matrix.columns, context)}")
    if "x_max" in settings:
        descriptions.append(f"x_max {settings['x_max']:g}")
    if "min_n" in settings:
        descriptions.append(f"{settings['architecture']}, {settings['min_n']}- to {settings['max_n']}-grams")
    if "direction" in settings:
        window = f"window {settings['window']}"
        descriptions.append(window if settings["direction"] == "both" else f"{window} {settings['direction']}")
    if settings.get("negatives"):
        descriptions.append(f"{settings['negatives']} negatives")
    elif "loss" in settings:
        descriptions.append("full softmax" if settings["loss"] == "softmax" else f"{settings['loss']} softmax")
    if settings.get("sample"):
        descriptions.append(f"sample {settings['sample']:g}")
    if settings.get("lr"):
        descriptions.append(f"learning rate {settings['lr']:g}")
    return descriptions


def _has_item_defaults(model: "Embeddings") -> bool:
    """Return whether the settings that were left open were chosen as for items."""
    from wordvane.training.core.items import are_items

    assert model.training is not None
    return model.training.method in ("skipgram", "cbow") and are_items(model.words, model.tokenizer)


def _describe_run(record: "TrainingRecord", kept_tokens: int, seconds: float) -> str:
    """Describe how long training took, with its speed or, for a factorization, its singular values."""
    took = f"in {duration(seconds)} ({record.execution_summary})"
    matrix = record.matrix
    if matrix and matrix.singular_values:
        values = f"{matrix.singular_values[0]:.4g} to {matrix.singular_values[-1]:.4g}"
        return f"{took}; singular values {values} explain {sum(matrix.explained):.1%}"
    epochs = record.settings.get("epochs")
    if epochs is None:
        return took
    pace = speed(record.examples, seconds, "cells") if matrix else speed(kept_tokens * epochs, seconds, "tokens")
    return f"{count(epochs, 'epoch')} {took}, {pace}"


def _note_zero_vectors(model: "Embeddings") -> None:
    is_zero = ~model.input_vectors.any(axis=1).ravel()
    words = list(compress(model.words, is_zero))
    if words:
        examples = ", ".join(map(repr, words[:3]))
        print_status(
            f"Note: zero vectors, as no context told anything, for {count(len(words), 'word')} such as {examples}."
        )


def summarize_training(model: "Embeddings", monitor: Monitor, output: str | None) -> None:
    """Print the whole summary for word vectors that were just trained, and saved to `output` if that is given."""
    record = model.training
    assert record is not None
    assert model.counts is not None
    kept_tokens = int(model.counts.sum())

    summarize_reading(record.corpus, model.phrases, monitor)
    summarize_vocabulary(record.corpus, len(model), kept_tokens, record.settings["min_count"])
    if record.matrix and record.settings["window"]:
        summarize_counting(record.matrix.cells, record.settings, monitor)
    method = f"{record.method} with the defaults for items" if _has_item_defaults(model) else record.method
    print_step("Trained", ", ".join([method, f"dimension {model.dim}", *_main_settings(record)]))
    print_step("", _describe_run(record, kept_tokens, monitor.seconds("training")))
    if output:
        print_step("Saved", output)
    _note_zero_vectors(model)
    print_notes(record.corpus["notes"])
