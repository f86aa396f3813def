"""Files of aliases: an alias, and the word to put in its place, on each row."""

from wordvane._io.outputs import PathLike
from wordvane.errors import InputError
from wordvane.sources.table import read_table

_ALIAS_HEADINGS = ("alias", "aliases", "variant", "别名", "别称", "別名", "別稱")


def read_aliases(path: PathLike, encoding: str | None = None) -> list[tuple[str, str]]:
    r"""Read pairs of an alias and its word from a table of two columns, in any format.

    The aliases come first, unless a header calls the second column "alias". A title may stand above them.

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
    rows = []
    for number, all_cells in read_table(path, encoding, spaces=True).rows(everything=True):
        cells = [str(cell).strip() for cell in all_cells if cell is not None and str(cell).strip()]
        if cells and not cells[0].startswith("#"):
            rows.append((number, cells))
    if [len(cells) == 2 for _, cells in rows[:2]] == [False, True] and len(rows[0][1]) == 1:
        del rows[0]

    for number, cells in rows:
        if len(cells) != 2:
            raise InputError(
                f"{path}, line {number:,}: expected an alias and its word, found {cells!r:.60}. "
                "Give each alias a row of its own, with a comma or a tab before the word."
            )
    pairs = [(alias, word) for _, (alias, word) in rows]
    if pairs and pairs[0][0].casefold() in _ALIAS_HEADINGS:
        del pairs[0]
    elif pairs and pairs[0][1].casefold() in _ALIAS_HEADINGS:
        pairs = [(alias, word) for word, alias in pairs[1:]]
    if not pairs:
        raise InputError(f"{path} holds no aliases. Each row needs an alias, and the word to put in its place.")
    return pairs
