"""The option that writes a command's table to a spreadsheet too."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated, NamedTuple

import typer

import wordvane
from wordvane._util.wording import count
from wordvane.cli.shared import options
from wordvane.cli.shared.output import note


class Sheet(NamedTuple):
    output: Annotated[
        str | None,
        typer.Option("-o", "--output", metavar="FILE", help="Write the table to this .xlsx or .csv file too."),
    ] = None
    force: options.Force = False

    def check(self, *inputs: str | Path | None) -> None:
        if self.output is not None:
            from wordvane.reports.spreadsheets import check_table

            check_table(self.output)
            options.check_output(self.output, inputs, self.force)

    def write(self, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        if self.output is not None:
            rounded = [
                [float(f"{cell:.6g}") if isinstance(cell, float) and abs(cell) < 1 else cell for cell in row]
                for row in rows
            ]
            wordvane.write_table(self.output, header, rounded)
            note(f"Wrote {count(len(rounded), 'row')} to {self.output}.")
