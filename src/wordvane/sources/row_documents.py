"""A table's rows as documents: without the empty ones, with several columns joined, and with markup stripped."""

from collections.abc import Iterator, Sequence
from itertools import compress, groupby
from typing import Any

from wordvane.sources import markup, table
from wordvane.sources.batches import Rows, TextBatch, TokenBatch
from wordvane.sources.items import LineSplitter
from wordvane.sources.reading_stats import ReadingStats


class TextConverter:
    """Splits the texts of one column or list into items, or else strips their markup. It decides how only once.

    Args:
        sample: Texts to decide by. If there are none, the first to be converted decide.
        are_ids: The texts are sequences of items.
        plain: Markup is to be kept.
    """

    def __init__(self, sample: Sequence[str], *, are_ids: bool, plain: bool) -> None:
        self.are_ids = are_ids
        self._sample = sample
        self._is_decided = plain and not are_ids
        self._splitter: LineSplitter | None = None
        self._markup: markup.Markup | None = None

    def decide(self, texts: list[str]) -> None:
        """Decide how to convert, by the sample or else by these texts, unless that has been done."""
        if self._is_decided:
            return
        sample = self._sample or texts
        self._is_decided = any(map(str.strip, sample))
        if self.are_ids:
            self._splitter = LineSplitter.for_lines(sample)
        else:
            self._markup = markup.find_markup_in_texts(sample)

    def convert(self, texts: list[str]) -> list[Any]:
        """Return the texts as lists of items, or as texts without markup."""
        self.decide(texts)
        if self._splitter:
            return self._splitter.split(texts)
        return markup.strip_texts(self._markup, texts) if self._markup else texts

    def record(self, stats: ReadingStats, place: str) -> None:
        """Add what was decided to the statistics. `place` says where the texts were."""
        if self._splitter:
            self._splitter.record(stats)
        if self._markup:
            stats.markup.append((self._markup, place))


def row_batches(
    batch: table.Batch, converters: Sequence[TextConverter], stats: ReadingStats
) -> Iterator[TextBatch | TokenBatch]:
    """Yield a row of texts as one document, whose units are its cells. Other rows give a document for each cell."""
    columns = []
    are_tokens = []
    for cells, holds_tokens, converter in zip(batch.columns, batch.are_tokens, converters, strict=True):
        columns.append(cells if holds_tokens else converter.convert(cells))
        are_tokens.append(holds_tokens or converter.are_ids)
    rows = Rows(batch.numbers, batch.kept)
    if len(columns) > 1 and any(are_tokens):
        yield from _cell_batches(columns, rows, stats)
        return

    documents: list[Any] = columns[0] if len(columns) == 1 else list(map("\n\n".join, zip(*columns, strict=True)))
    is_filled = documents if are_tokens[0] else list(map(str.strip, documents))
    if not all(is_filled):
        rows = rows.only(is_filled)
        documents = list(compress(documents, is_filled))
        stats.empty_rows += len(is_filled) - len(documents)
    if documents:
        yield TokenBatch(documents, rows) if are_tokens[0] else TextBatch(documents, rows)


def _cell_batches(columns: list[list[Any]], rows: Rows, stats: ReadingStats) -> Iterator[TextBatch | TokenBatch]:
    """Yield each cell that is not empty as a document, row by row."""
    filled_cells = []  # each with the index of its row
    for index, row in enumerate(zip(*columns, strict=True)):
        cells = [(index, cell) for cell in row if (cell.strip() if isinstance(cell, str) else cell)]
        filled_cells += cells
        stats.empty_rows += not cells
    for are_texts, run in groupby(filled_cells, lambda pair: isinstance(pair[1], str)):
        indexes, documents = zip(*run, strict=True)
        run_rows = rows.at(indexes)
        yield TextBatch(list(documents), run_rows) if are_texts else TokenBatch(list(documents), run_rows)
