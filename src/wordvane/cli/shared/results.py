"""The one way from a result to a printed table, JSON or a spreadsheet.

A row is a dict of plain values, which is often also its form in JSON. A command declares the columns that show them:

    rows = [{"word": "queen", "score": 0.7118}]
    table = Table([Text("Word", "word"), Number("Score", "score", "{:.3f}")], rows)
    results.show(table, sheet=table, json=rows)

`results` is the command's `ResultOptions`, which decide what is printed and written.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

import typer

import wordvane
from wordvane._util.wording import count, display_width, printable
from wordvane.cli.shared import options
from wordvane.cli.shared.output_files import check_output
from wordvane.cli.shared.printing import print_json, print_status
from wordvane.cli.shared.words import join_words, note_composed

Row = Mapping[Any, Any]  # the cell is empty where a row lacks a column's key
Alignment = Literal["left", "right"]


class Text(NamedTuple):
    """A column of text, or of lists of words, which get commas between them.

    An item's id is text too, so that a spreadsheet does not take it for an amount.
    """

    heading: str
    key: str
    align: Alignment = "left"

    def for_print(self, row: Row) -> str:
        return self.for_sheet(row) or ""

    def for_sheet(self, row: Row) -> str | None:
        value = row.get(self.key)
        if value is None:
            return None
        return join_words(value) if isinstance(value, list) else str(value)


class Number(NamedTuple):
    """A column of numbers. They are printed by `format`, and None as a dash. A spreadsheet gets them as numbers."""

    heading: str
    key: str | int
    format: str | Callable[[Any], str] = "{}"  # a template for str.format, or a function
    align: Alignment = "right"

    def for_print(self, row: Row) -> str:
        if self.key not in row:
            return ""
        value = row[self.key]
        if value is None:
            return "-"
        return self.format.format(value) if isinstance(self.format, str) else self.format(value)

    def for_sheet(self, row: Row) -> object:
        value = row.get(self.key)
        if isinstance(value, float) and abs(value) < 1:
            return float(f"{value:.6g}")  # a score's further digits are noise
        return value


Column = Text | Number


class Table(NamedTuple):
    """Rows, and the columns that show them."""

    columns: Sequence[Column]
    rows: Iterable[Row]
    print_headings: bool = True  # a spreadsheet always has them
    indent: str = ""


def _pad(text: str, width: int, align: Alignment) -> str:
    padding = " " * (width - display_width(text))
    return text + padding if align == "left" else padding + text


def print_table(table: Table) -> None:
    """Print a table with its columns lined up."""
    lines = [[printable(column.for_print(row)) for column in table.columns] for row in table.rows]
    if table.print_headings:
        lines.insert(0, [printable(column.heading) for column in table.columns])
    widths = [max(map(display_width, cells)) for cells in zip(*lines, strict=True)]
    alignments = [column.align for column in table.columns]
    for cells in lines:
        line = table.indent + "  ".join(map(_pad, cells, widths, alignments))
        print(line.rstrip())


def write_sheet(table: Table, path: str) -> None:
    """Write a table as .xlsx or .csv, and say so."""
    rows = [[column.for_sheet(row) for column in table.columns] for row in table.rows]
    wordvane.write_table(path, [column.heading for column in table.columns], rows)
    print_status(f"Wrote {count(len(rows), 'row')} to {path}.")


class ResultOptions(NamedTuple):
    """Where a result goes. A command that writes no spreadsheet has only --json, and makes these from that."""

    output: Annotated[
        str | None,
        typer.Option("-o", "--output", metavar="FILE", help="Write the table to this .xlsx or .csv file too."),
    ] = None
    force: options.Force = False
    as_json: options.Json = False

    def check(self, *inputs: str | Path | None) -> None:
        """Raise now, before the work, if the spreadsheet could not be written or would replace one of the inputs."""
        if self.output is not None:
            from wordvane.reports.spreadsheets import check_table

            check_table(self.output)
            check_output(self.output, inputs, self.force)

    def show(
        self, *printed: Table | str, json: Any, sheet: Table | None = None, composed: Iterable[str | int] = ()
    ) -> None:
        """Print a result as text or as JSON, and write its spreadsheet if one was asked for.

        Args:
            printed: The tables and lines to print, in order.
            json: What --json prints instead.
            sheet: The table that -o writes.
            composed: Words whose vectors were made from n-grams. A note names them, except with --json.
        """
        if self.output is not None:
            assert sheet is not None, "a command that takes -o must pass its sheet"
            write_sheet(sheet, self.output)
        if self.as_json:
            print_json(json)
            return
        note_composed(composed)
        for part in printed:
            if isinstance(part, Table):
                print_table(part)
            else:
                print(printable(part))


def percent_range(interval: Sequence[float]) -> str:
    """Format an interval of shares in percent: "30.5 to 98.3"."""
    low, high = interval
    return f"{100 * low:4.1f} to {100 * high:4.1f}"


Hits = Iterable[tuple[Any, float]]  # words with their scores


def hits_table(hits: Hits) -> Table:
    """Return the table of words and scores that is printed under a query."""
    columns: list[Column] = [Text("Word", "word"), Number("Score", "score", "{:.3f}")]
    rows = [{"word": word, "score": score} for word, score in hits]
    return Table(columns, rows, print_headings=False, indent="  ")


def hits_as_json(hits: Hits) -> list[dict[str, Any]]:
    """Return words and scores in the form that all commands' JSON has them."""
    return [{"word": word, "score": round(score, 6)} for word, score in hits]
