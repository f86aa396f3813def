"""Files of aliases: an alias, and the word to put in its place, on each row."""

import re

from wordvane._io.outputs import PathLike
from wordvane._util.hints import hints_keywords
from wordvane.errors import InputError
from wordvane.sources.table import Row, read_table

_ALIAS_HEADING = re.compile(r"(alias(es)?|variant|[别別][名称稱])[ _]?\d*", re.IGNORECASE)


@hints_keywords
def read_aliases(path: PathLike, encoding: str | None = None) -> list[tuple[str, str]]:
    r"""Read pairs of an alias and its word from a table in any format.

    The alias comes first. If a header calls one column or several "alias", the word is in the first of the others.

    Args:
        path: The file. Tabs, commas, semicolons, bars or spaces may part the columns of a text file.
        encoding: That of a file without a byte-order mark; UTF-8 by default.

    Returns:
        The pairs, as `Tokenizer` takes them for its `aliases`.

    Raises:
        InputError: If the file cannot be read, a row is no pair, or there are no pairs.

    Example:
        >>> from pathlib import Path
        >>> _ = Path("aliases.csv").write_text("alias,word\ncolour,color\n")
        >>> wv.read_aliases("aliases.csv")
        [('colour', 'color')]
    """
    all_rows = read_table(path, encoding, spaces=True).rows(everything=True)
    rows = [Row(number, ["" if cell is None else str(cell).strip() for cell in cells]) for number, cells in all_rows]
    rows = [row for row in rows if any(row.cells) and not row.cells[0].startswith("#")]
    if len(rows) > 1 and len(_filled(rows[0])) == 1:  # a title
        del rows[0]

    has_header = bool(rows) and any(map(_ALIAS_HEADING.fullmatch, rows[0].cells))
    pairs = _pairs_below_header(path, rows[0].cells, rows[1:]) if has_header else [_as_pair(path, row) for row in rows]
    if not pairs:
        raise InputError(f"{path} holds no aliases. Each row needs an alias, and the word to put in its place.")
    return pairs


def _filled(row: Row) -> list[str]:
    return list(filter(None, row.cells))


def _no_pair(path: PathLike, row: Row) -> InputError:
    return InputError(
        f"{path}, line {row.number:,}: expected an alias and its word, found {_filled(row)!r:.60}. "
        "Give each alias a row of its own, with a comma or a tab before the word."
    )


def _as_pair(path: PathLike, row: Row) -> tuple[str, str]:
    """Return the two cells of a row, or raise if it has more or fewer."""
    if len(_filled(row)) != 2:
        raise _no_pair(path, row)
    alias, word = _filled(row)
    return alias, word


def _pairs_below_header(path: PathLike, header: list[str], rows: list[Row]) -> list[tuple[str, str]]:
    """Return a pair for each cell in a column of aliases."""
    alias_columns = [index for index, heading in enumerate(header) if _ALIAS_HEADING.fullmatch(heading)]
    other_columns = [index for index, heading in enumerate(header) if heading and index not in alias_columns]
    pairs = []
    for row in rows:
        cells = row.cells + [""] * (len(header) - len(row.cells))
        aliases = [cells[index] for index in alias_columns if cells[index]]
        if not aliases or not other_columns or not cells[other_columns[0]] or any(cells[len(header) :]):
            raise _no_pair(path, row)
        pairs += [(alias, cells[other_columns[0]]) for alias in aliases]
    return pairs
