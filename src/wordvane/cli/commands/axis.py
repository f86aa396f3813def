"""`wordvane axis`."""

from dataclasses import asdict
from typing import Annotated

import typer

import wordvane
from wordvane._util.wording import printable
from wordvane.cli.shared import options
from wordvane.cli.shared.output import print_json, print_table
from wordvane.cli.shared.sheet import Sheet
from wordvane.errors import SettingsError

_REACH = 12  # characters on each side of the drawn axis


def axis(
    model: options.Model,
    words: Annotated[
        list[str] | None,
        typer.Argument(metavar="[WORD]...", help="The words, or lists, to place. [default: the most extreme]"),
    ] = None,
    *,
    left: Annotated[str, typer.Option(metavar="WORDS", help=f"One pole. {options.WORDS}")],
    right: Annotated[str, typer.Option(metavar="WORDS", help="The other pole.")],
    versus: Annotated[
        str | None, typer.Option(metavar="WORDS", help="Run WEAT: do the words lie further left than these do?")
    ] = None,
    top: Annotated[int, typer.Option("-k", "--top", help="Without words, show so many at each end.")] = 10,
    seed: Annotated[int, typer.Option(help="Of the permutation test.")] = 1,
    vectors: options.Vectors = None,
    encoding: options.Encoding = None,
    sheet: Sheet,
    as_json: options.Json = False,
) -> None:
    """Place words between two poles, and test whether two sets of them lie apart."""
    if versus is not None and not words:
        raise SettingsError("--versus needs words to set against: wordvane axis MODEL WORD... --versus WORDS.")
    sheet.check(model, *filter(options.is_list, [*(words or ()), left, right, versus or ""]))
    loaded, unknown = options.open_model(model, vectors), list[str | int]()

    def known(given: list[str], what: str) -> list[str | int]:
        found, missing = options.listed_words(loaded, given, what, encoding)
        unknown.extend(missing)
        return found

    line = wordvane.Axis(loaded, known([left], "left words"), known([right], "right words"))
    first, second = known(words, "words") if words else [], [] if versus is None else known([versus], "other words")
    places = line.place(first + second) if first else line.extremes(top)
    test = line.weat(first, second, seed=seed) if second else None
    header = ("Word", "Position", "Deviations", "Percentile", "Count")
    sheet.write(header, ((str(word), *numbers) for word, *numbers in places))
    if as_json:
        facts = {
            "left": line.left,
            "right": line.right,
            "unknown": unknown,
            "places": [one._asdict() for one in places],
        }
        print_json(facts | {"weat": test and asdict(test)})
        return
    options.note_composed(word for word in [*line.left, *line.right, *first, *second] if word not in loaded)
    furthest = max(abs(place.position) for place in places) or 1
    rows = [(*header, f"{line.left[0]} ← → {line.right[0]}")]
    for word, position, deviations, percentile, uses in places:
        marks = [*"·" * _REACH, "|", *"·" * _REACH]
        marks[_REACH + round(_REACH * position / furthest)] = "●"
        rows.append(
            (
                str(word),
                f"{position:+.3f}",
                f"{deviations:+.1f}",
                f"{percentile:.1f}",
                "-" if uses is None else f"{uses:,}",
                "".join(marks),
            )
        )
    print_table(rows, "<>>>><")
    if test:
        splits = "all splits" if test.is_exact else "100,000 random splits"
        print(printable(f"WEAT: effect size {test.effect_size:.2f}, one-sided p = {test.p_value:.2g} by {splits}"))
