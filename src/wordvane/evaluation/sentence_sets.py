"""Reading rated pairs of sentences, and telling them from the sets of words that word_sets.py reads.

A table pairs sentences if two of its headings say so, or if most cells of its longest column have several words.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice, starmap
from statistics import fmean
from typing import Literal, get_args

from wordvane._io.outputs import PathLike
from wordvane._util.validation import require_choice
from wordvane._util.wording import count
from wordvane.errors import InputError, SettingsError
from wordvane.evaluation.layout import Layout, find_layout, has_heading, heads_sentences, is_number, unexpected
from wordvane.evaluation.named import is_public, named_sets
from wordvane.evaluation.plain_sets import read_plain_set
from wordvane.evaluation.word_sets import AnalogySet, SimilaritySet, open_set, parse_set
from wordvane.sources.small_tables import MAX_TITLE_ROWS, column_of, place_of, report_columns, text_rows
from wordvane.sources.table import Row, Table, as_number, has_role
from wordvane.text.chinese import HAN, KANA

PairKind = Literal["words", "sentences"]

_MIN_WORDS = 3  # of a sentence
_MIN_UNSPACED = 6  # characters of a sentence in a script without spaces; a Chinese idiom has four
_UNSPACED = f"[{HAN}{KANA}\u0e00-\u0e7f]"  # Chinese, Japanese and Thai
_SAMPLE_ROWS = 1_000  # spread over the file, from which its columns are told
_MIN_ROWS_FOR_IDS = 12  # fewer may have whole scores that all differ, from 0 to 10

_SCORE_HEADING = r".*(score|similarity|relatedness)|isduplicate|quality"  # as `has_heading` matches it
_RATING_HEADING = r"(gold|human).*|relatednessscore"  # which no model's prediction has, and SICK has beside a label
_TRUTH_VALUES = {"true": "1", "false": "0"}
_STS_BENCHMARK_LINE = re.compile(r"main-\w+\t[^\t]+\t\w+\t\d+\t[\d.]+\t")
_EXPECTED_COLUMNS = "Head the columns 'sentence1', 'sentence2' and 'score'."


@dataclass(frozen=True)
class SentencePairs:
    """Pairs of sentences or longer texts, each with people's rating of how alike their meanings are."""

    pairs: list[tuple[str, str, float]]


def check_pair_kind(kind: PairKind | None, requests: Iterable[object]) -> None:
    """Raise `SettingsError` if the kind is unknown, or none of the sets that were asked for is the user's own."""
    if kind is None:
        return
    require_choice("pairs", kind, get_args(PairKind))
    if all(map(is_public, requests)):
        raise SettingsError("`pairs` applies only to your own files. Leave it out.")


def read_any_set(
    name: str, path: PathLike, encoding: str | None, kind: PairKind | None
) -> SimilaritySet | AnalogySet | SentencePairs:
    """Read pairs of words, pairs of sentences or analogies. `encoding` and `kind` do not apply to a public set."""
    if name in named_sets():
        encoding = None
        kind = None
    if kind != "sentences" and (plain_set := read_plain_set(path, encoding)):
        return plain_set
    table = open_set(path, encoding)
    if kind != "words" and _is_sts_benchmark(table):
        return _parse_sts_benchmark(table)
    rows = text_rows(table)
    if kind == "words" or (kind is None and table.delimiter == " "):
        return parse_set(table, rows)

    items = [row for row in _with_truth_as_numbers(rows) if not _is_comment(row.cells)]
    if table.delimiter == " " or not any(len(row.cells) >= 3 for row in items):
        if kind is None:
            return parse_set(table, rows)
        raise InputError(f"{table.name} needs two sentences and a score in each row, between tabs or commas.")
    layout = find_layout(table, items)
    sentence_columns = _choose_sentence_columns(table, layout, is_named=kind == "sentences")
    if not sentence_columns:
        return parse_set(table, rows)
    return _parse_pairs(table, layout, sentence_columns, _choose_score_column(table, layout, sentence_columns))


def _is_comment(cells: Sequence[str]) -> bool:
    """Return whether a row starts with # and has no score. With one, it is a sentence that starts with a hashtag."""
    first, *rest = filter(None, cells)
    if not first.startswith("#") or any(map(is_number, rest)):
        return False
    return not any(heads_sentences(cell) for cell in rest)  # # may head the rows' numbers


def _with_truth_as_numbers(rows: list[Row]) -> list[Row]:
    """Return the rows with 1 and 0 in each column that mostly has True and False, as pandas and Excel write them."""
    sample = rows[:: len(rows) // _SAMPLE_ROWS + 1]
    found = Counter(c for row in sample for c, cell in enumerate(row.cells) if cell.lower() in _TRUTH_VALUES)
    columns = {column for column, cells in found.items() if 2 * cells > len(sample)}
    if not columns:
        return rows

    def as_digit(column: int, cell: str) -> str:
        return _TRUTH_VALUES.get(cell.lower(), cell) if column in columns else cell

    return [Row(row.number, list(starmap(as_digit, enumerate(row.cells)))) for row in rows]


def _is_sentence(cell: str) -> bool:
    """Return whether a cell is longer than a word or a usual phrase."""
    if len(cell.split(maxsplit=_MIN_WORDS)) >= _MIN_WORDS:
        return True
    return not cell.isascii() and len(re.findall(_UNSPACED, cell)) >= _MIN_UNSPACED


def _choose_sentence_columns(table: Table, layout: Layout, is_named: bool) -> list[int]:
    """Return the two columns of sentences, or none if the table has words. `is_named` is the user's word for it."""
    headed = [column for column, heading in enumerate(layout.header) if heads_sentences(heading)]
    headed_as_words = layout.headed("numbered_word")
    names_words = any(layout.header[column].lower().startswith(("word", "词", "詞")) for column in headed_as_words)
    if names_words and not is_named:
        return []
    if len(headed) == 2:
        return headed

    sample = layout.rows[:: len(layout.rows) // _SAMPLE_ROWS + 1]
    candidates = headed_as_words if len(headed_as_words) == 2 else layout.text_columns
    cells = {column: found for column in candidates if (found := column_of(sample, column))}
    with_sentences = [column for column in cells if 2 * sum(map(_is_sentence, cells[column])) > len(cells[column])]
    # One column of sentences is a comment if two others hold the words; and without scores, these are analogies.
    is_comment = len(with_sentences) == 1 and len(cells) > 2
    are_analogies = not layout.numeric_columns and len(cells) >= 4 and len(with_sentences) != 2
    if not is_named and (not with_sentences or is_comment or are_analogies):
        return []
    if len(cells) < 2 or len(with_sentences) > 2:
        found_columns = count(len(with_sentences), "column")
        raise InputError(f"{table.name} has {found_columns} of sentences, and a pair has two. {_EXPECTED_COLUMNS}")
    longest_first = sorted(cells, key=lambda column: (column not in with_sentences, -fmean(map(len, cells[column]))))
    return sorted(longest_first[:2])


def _choose_score_column(table: Table, layout: Layout, sentence_columns: list[int]) -> int:
    """Return the column of scores: the one that is headed so, or else the only one with numbers that are no ids.

    `label` beside `similarity` is an error, since either may be people's ratings, and the other a model's.
    """
    numeric = [column for column in layout.numeric_columns if column not in sentence_columns]
    headings = {column: layout.header[column] for column in numeric if column < len(layout.header)}
    named = [column for column in headings if has_heading(headings[column], "score")]
    ratings = [column for column in headings if has_heading(headings[column], _RATING_HEADING)]
    scores = [column for column in headings if has_heading(headings[column], _SCORE_HEADING)]
    usual = [column for column in headings if has_role(headings[column], "score", "label")]
    candidates = named or ratings or sorted({*scores, *usual}) or numeric
    if len(candidates) > 1:
        candidates = [column for column in candidates if not _are_ids(column_of(layout.rows, column))] or candidates
    if len(candidates) != 1:
        names = " and ".join(repr(headings[column]) for column in candidates if column in headings)
        raise InputError(
            f"{table.name} has pairs of sentences, and {count(len(candidates), 'column')} of numbers that can be their "
            f"scores{': ' if names else ''}{names}. {_EXPECTED_COLUMNS}"
        )
    return candidates[0]


def _are_ids(cells: Sequence[str]) -> bool:
    """Return whether the cells are whole numbers that all differ, and too many for that to be chance."""
    return len(set(cells)) == len(cells) >= _MIN_ROWS_FOR_IDS and all(map(str.isdecimal, cells))


def _parse_pairs(table: Table, layout: Layout, sentence_columns: list[int], score_column: int) -> SentencePairs:
    """Return the pairs in those columns. Every row must have one."""
    first, second = sentence_columns
    last_column = max(second, score_column)
    pairs = []
    for row in layout.rows:
        cells = row.cells
        if any(cells[layout.width :]):
            advice = f" (a sentence with {table.delimiter!r} in it must be in double quotes)" if table.delimiter else ""
            raise unexpected(table, row, f"{layout.width} cells{advice}")
        if len(cells) <= last_column or not cells[first] or not cells[second]:
            raise unexpected(table, row, "two sentences and a score")
        score = as_number(cells[score_column])
        if score is None:
            place = place_of(table, row.number)
            raise InputError(f"{place}: the score {cells[score_column]!r:.40} is no number. Mend or remove the row.")
        pairs.append((cells[first], cells[second], score))
    if not pairs:
        raise InputError(f"{table.name} has a header and no pairs.")
    if len(pairs) > 2 and len({score for _, _, score in pairs}) == 1:
        raise InputError(
            f"Every pair in {table.name} has the score {pairs[0][2]:g}, so none ranks above another. "
            "Use a split whose scores are not hidden, or add pairs that are less alike."
        )
    columns = {"the sentences": sentence_columns, "the scores": [score_column]}
    report_columns(table, layout.header, f"{count(len(pairs), 'pair')} of sentences", columns)
    return SentencePairs(pairs)


def _is_sts_benchmark(table: Table) -> bool:
    """Return whether a table has the original layout of the STS benchmark (Cer et al. 2017)."""
    return table.format == "delimited" and any(map(_STS_BENCHMARK_LINE.match, islice(table.lines(), MAX_TITLE_ROWS)))


def _parse_sts_benchmark(table: Table) -> SentencePairs:
    """Return the pairs of lines that have a genre, a file, a year, an id, a score and two sentences.

    There is no header, quotes are the sentences' own, and some lines go on with the sentences' sources.
    """
    lines = [(number, line) for number, line in enumerate(table.lines(), 1) if line.strip()]
    rows = [Row(number, [cell.strip() for cell in line.split("\t")[:7]]) for number, line in lines]
    layout = Layout(header=[], rows=rows, text_columns=[5, 6], numeric_columns=[4], has_row_numbers=False, width=7)
    return _parse_pairs(table, layout, sentence_columns=[5, 6], score_column=4)
