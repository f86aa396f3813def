"""`wordvane axis`."""

from dataclasses import asdict
from typing import Annotated

import typer

import wordvane
from wordvane.cli.shared import options
from wordvane.cli.shared.models import open_vectors
from wordvane.cli.shared.results import Column, Number, ResultOptions, Table, Text
from wordvane.cli.shared.words import Key, is_list_file, look_up_lists
from wordvane.errors import SettingsError

_HALF_WIDTH = 12  # characters on each side of the drawn axis's middle

_COLUMNS: list[Column] = [
    Text("Word", "word"),
    Number("Position", "position", "{:+.3f}"),
    Number("Deviations", "deviations", "{:+.1f}"),
    Number("Percentile", "percentile", "{:.1f}"),
    Number("Count", "count", "{:,}"),
]


def axis(
    model_path: options.Model,
    words: Annotated[
        list[str] | None,
        typer.Argument(metavar="[WORD]...", help="The words, or lists, to place. [default: the most extreme]"),
    ] = None,
    *,
    left: options.LeftPole,
    right: options.RightPole,
    versus: Annotated[
        str | None, typer.Option(metavar="WORDS", help="Run WEAT: do the words lie further left than these do?")
    ] = None,
    top: Annotated[int, typer.Option("-k", "--top", help="Without words, show so many at each end.")] = 10,
    seed: Annotated[int, typer.Option(help="Of the permutation test.")] = 1,
    vectors: options.Vectors = None,
    encoding: options.Encoding = None,
    results: ResultOptions,
) -> None:
    """Place words between two poles, and test whether two sets of them lie apart."""
    if versus is not None and not words:
        raise SettingsError("--versus needs words to set against: wordvane axis MODEL WORD... --versus WORDS.")
    results.check(model_path, *filter(is_list_file, [*(words or ()), left, right, versus or ""]))
    model = open_vectors(model_path, vectors)
    unknown: list[Key] = []

    def known_words(arguments: list[str], label: str) -> list[Key]:
        lookup = look_up_lists(model, arguments, label, encoding)
        unknown.extend(lookup.unknown)
        return lookup.known

    word_axis = wordvane.Axis(model, known_words([left], "left words"), known_words([right], "right words"))
    targets = known_words(words, "words") if words else []
    other_targets = [] if versus is None else known_words([versus], "other words")
    places = word_axis.place(targets + other_targets) if targets else word_axis.extremes(top)
    weat = word_axis.weat(targets, other_targets, seed=seed) if other_targets else None

    rows = [place._asdict() for place in places]
    furthest = max(abs(place.position) for place in places) or 1
    poles = f"{word_axis.left[0]} ← → {word_axis.right[0]}"
    drawing = Number(poles, "position", lambda position: _draw(position, furthest), align="left")
    printed: list[Table | str] = [Table([*_COLUMNS, drawing], rows)]
    if weat:
        splits = "all splits" if weat.is_exact else "100,000 random splits"
        printed.append(f"WEAT: effect size {weat.effect_size:.2f}, one-sided p = {weat.p_value:.2g} by {splits}")
    results.show(
        *printed,
        sheet=Table(_COLUMNS, rows),
        json={
            "left": word_axis.left,
            "right": word_axis.right,
            "unknown": unknown,
            "places": rows,
            "weat": asdict(weat) if weat else None,
        },
        composed=[word for word in [*word_axis.left, *word_axis.right, *targets, *other_targets] if word not in model],
    )


def _draw(position: float, furthest: float) -> str:
    """Draw a position on an axis that reaches to `furthest` on each side: "···|·●·"."""
    marks = list("·" * _HALF_WIDTH + "|" + "·" * _HALF_WIDTH)
    marks[_HALF_WIDTH + round(_HALF_WIDTH * position / furthest)] = "●"
    return "".join(marks)
