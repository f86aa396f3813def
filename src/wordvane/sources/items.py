"""Sequences of items' ids: telling them from other data, and splitting those that are typed as lines."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple, Self

from wordvane.errors import InputError
from wordvane.sources.batches import Rows, TextFile, TokenBatch
from wordvane.sources.reading_stats import ReadingStats
from wordvane.sources.table import (
    DELIMITER_NAMES,
    are_padded_ids,
    blocks_of,
    find_separator,
    parse_list,
    split_line,
    whole_id,
)
from wordvane.text.tokenizer import Tokenizer
from wordvane.text.vocabulary import Key

_SAMPLE_LINES = 1_000  # from which the layout is told
TABLE_ENDING = re.compile(r"\.[ct]sv\b[^/\\]*$", re.IGNORECASE)
_PREAMBLE = re.compile(r"(?:(?:\"?# .*|sep=.?|[ \t]*)\n)*+")

# Spellings that no language's words have. A short code such as b12 or mp3 may be a word, and does not count.
_ID = re.compile(
    r"""
      [^a-z\x80-\U0010ffff]* [0-9] [^a-z\x80-\U0010ffff]*    # a number, or a code in capitals: 301, B00X4WHP5E
    | .* [0-9]{4} .*                                         # a long number: tt0111161
    | .* [-_:/\#] [0-9] .*                                   # a number with a prefix: shoe-17
    | (?i: item|product|sku|song|track|movie|page|node ) [0-9]+
    | (?=.*[0-9].*[0-9]) [0-9a-z]{8,}                        # a long code in small letters: b00x4whp5e
    | (?=.*[0-9]) [-0-9a-f]{16,}                             # a hash or a UUID
    """,
    re.VERBOSE,
)
_MAX_ID_LENGTH = 100  # characters that are looked at
_MIN_SHARE_OF_IDS = 0.8
_SAMPLE_WORDS = 1_000
_SAMPLE_CHARACTERS = 10_000
_MIN_IDS_FOR_REFUSAL = 50  # fewer may be a date or a formula at the start of a text


def are_spelt_like_ids(words: Sequence[Key]) -> bool:
    """Return whether most of the first words are integers, or are spelt as no language's words are."""
    sample = words[:_SAMPLE_WORDS]
    ids = sum(isinstance(word, int) or bool(_ID.fullmatch(word[:_MAX_ID_LENGTH])) for word in sample)
    return ids > _MIN_SHARE_OF_IDS * len(sample)


def refuse_ids_as_prose(sample: str, tokenizer: Tokenizer) -> None:
    """Raise if a sample of a corpus is lines of ids, which a tokenizer for prose would split or put in lower case."""
    for excerpt in (sample[-_SAMPLE_CHARACTERS:], sample[:_SAMPLE_CHARACTERS]):  # a book may open with a table
        fields = re.findall(r"[^\s,;|]+", excerpt)
        if not excerpt.isascii() or len(fields) < _MIN_IDS_FOR_REFUSAL or not are_spelt_like_ids(fields):
            return
    words = set(tokenizer(excerpt))
    altered = [field for field in fields if field not in words]
    if 2 * len(altered) > len(fields):
        raise InputError(
            f"The corpus looks like lines of items' ids, such as {altered[0]!r:.60}, which would be split or altered "
            "as prose is. To keep them whole, pass `tokenizer='items'`. If it is prose, pass `plain=True`."
        )


def refuse_sparse_matrix(value: Any) -> None:
    """Raise for a sparse matrix or a list of its rows. Its counts or ratings would be taken for ids."""
    first = value[0] if isinstance(value, list | tuple) and value else value
    if hasattr(first, "nnz"):
        raise InputError(
            "A sparse matrix of users and items is no list of sequences. Pass each user's ids, oldest first. "
            "If the ids are the column numbers of a CSR matrix X, those are np.split(X.indices, X.indptr[1:-1])."
        )


def without_preamble(head: str) -> str:
    """Remove the comments, the blank lines and Excel's `sep=` line that open a file."""
    return head[_PREAMBLE.match(head).end() :]  # type: ignore[union-attr]


class LineSplitter(NamedTuple):
    """How the lines of one file, column or list are split into items.

    Attributes:
        separator: What stands between the items. Any but a space lets an id hold spaces.
        has_padded_ids: Whole numbers are written as floats, as pandas writes those of a column with gaps.
        has_pandas_header: The first line is 0, 1, 2 and so on, with which pandas heads columns that have no names.
        has_pandas_index: Each line opens with the number of its row, which is no item.
    """

    separator: str
    has_padded_ids: bool = False
    has_pandas_header: bool = False
    has_pandas_index: bool = False

    @classmethod
    def for_lines(cls, lines: Sequence[str]) -> Self:
        """Return the splitter that the first of these lines call for."""
        sample = lines[:_SAMPLE_LINES]
        separator = find_separator(sample)
        return cls(separator, are_padded_ids(_split(line, separator) for line in sample))

    @classmethod
    def for_file(cls, name: str, head: str) -> Self:
        """Return the splitter for a file of that name that begins so."""
        lines = without_preamble(head).split("\n", _SAMPLE_LINES)[:_SAMPLE_LINES]
        if len(lines) > 2:
            lines.pop()  # it is empty, or may be cut off
        splitter = cls.for_lines(lines)
        if splitter.separator == " " and TABLE_ENDING.search(name):
            # Most baskets may have one item, with a space in it. The name then says that the rarer delimiter counts.
            lines_with = {delimiter: sum(delimiter in line.strip() for line in lines) for delimiter in ",\t;"}
            commonest = max(lines_with, key=lines_with.__getitem__)
            splitter = splitter._replace(separator=commonest if lines_with[commonest] else " ")
        separator = splitter.separator
        has_index = lines[0].startswith(separator)
        headings = lines[0].split(separator)[has_index:]
        counts_from_zero = len(headings) > 1 and headings == list(map(str, range(len(headings))))
        # A sequence could be 0,1,2 too, so it takes a second sign of pandas.
        has_gaps = any(line.endswith(separator) for line in lines[1:])
        has_header = separator != " " and counts_from_zero and (has_index or has_gaps)
        return splitter._replace(has_pandas_header=has_header, has_pandas_index=has_header and has_index)

    def record(self, stats: ReadingStats) -> None:
        """Add what was decided to the statistics."""
        stats.item_separators.add(DELIMITER_NAMES[self.separator])
        if self.has_padded_ids:
            stats.table_notes.append("Ids that are written as 7.0, as pandas does beside a gap, were read as 7.")
        if self.has_pandas_header:
            left_out = "The numbers of the columns and rows" if self.has_pandas_index else "The numbers of the columns"
            stats.table_notes.append(f"{left_out}, which pandas adds, were left out.")

    def split(self, lines: Iterable[str]) -> list[list[str]]:
        """Return the items of each line."""
        first_item = int(self.has_pandas_index)
        sequences = [_split(line, self.separator)[first_item:] for line in lines]
        return [list(map(whole_id, ids)) for ids in sequences] if self.has_padded_ids else sequences

    def read_file(self, file: TextFile) -> Iterator[TextFile | TokenBatch]:
        """Yield a file's sequences. If only spaces part the items, it stays a text, which is far quicker to read."""
        parts = iter(file.parts)
        if file.is_first:
            start = without_preamble(next(parts, ""))
            parts = chain([start.partition("\n")[2] if self.has_pandas_header else start], parts)
        if self.leaves_text:
            yield file._replace(parts=parts)
            return
        number = 1
        for block in blocks_of(file.name, parts):
            sequences = self.split(block.removesuffix("\n").split("\n"))
            yield TokenBatch(sequences, Rows(range(number, number + len(sequences)), {}))
            number += len(sequences)

    @property
    def leaves_text(self) -> bool:
        """Whether the tokenizer, which splits at spaces, can find a file's items by itself."""
        return self.separator == " " and not self.has_padded_ids


def _split(line: str, separator: str) -> list[str]:
    """Return a line's items. It may be a list as Python prints it."""
    line = line.strip()
    if line.startswith("[") and line.endswith("]"):
        if (printed_list := parse_list(line)) is not None:
            return list(map(str, printed_list))
        if line.count("[") == 1:
            line = line[1:-1]
    return split_line(line, separator)
