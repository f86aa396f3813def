"""Printing: results to standard output, notes to standard error. Users' words stay text, whatever they hold."""

import json
import re
import sys
import unicodedata
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from wordvane._util.wording import printable
from wordvane.cli.shared.spelling import with_options


def note(text: str) -> None:
    print(printable(with_options(text)), file=sys.stderr, flush=True)


@contextmanager
def warnings_as_notes() -> Iterator[None]:
    """Print the library's warnings as notes, without Python's file name and line."""
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: note(f"Note: {message}")
        yield


def print_json(value: Any) -> None:
    text = json.dumps(value, ensure_ascii=not sys.stdout.encoding.lower().startswith("utf"), indent=2)
    print(re.sub("[\x7f-\x9f\ud800-\udfff]", lambda found: f"\\u{ord(found[0]):04x}", text))


def _width(text: str) -> int:
    return sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF") for c in text)


def print_table(rows: Iterable[Sequence[object]], align: str, indent: str = "") -> None:
    """`align` has a `<` or a `>` for each column."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        gaps = [" " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)]
        padded = (cell + gap if side == "<" else gap + cell for cell, gap, side in zip(row, gaps, align, strict=True))
        print((indent + "  ".join(padded)).rstrip())


def print_hits(title: str, hits: Sequence[tuple[object, float]]) -> None:
    print(printable(title))
    print_table([(word, f"{score:.3f}") for word, score in hits], "<>", "  ")


def hits_as_json(hits: Sequence[tuple[object, float]]) -> list[dict[str, object]]:
    return [{"word": word, "score": round(score, 6)} for word, score in hits]


def percents(interval: Sequence[float]) -> str:
    return " to ".join(f"{100 * end:4.1f}" for end in interval)
