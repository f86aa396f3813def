"""Choosing a table's rows by their cells."""

import difflib
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from typing import Any

from wordvane.errors import InputError, SettingsError
from wordvane.sources.table.cells import as_number, is_list, parse_list, spell
from wordvane.sources.table.headings import Column, as_columns, fold_heading

Where = Mapping[Any, Any] | str | Sequence[str]

_CONDITION = re.compile(r"\s*(.+?)\s*(==|!=|>=|<=|=|>|<)\s*(.*?)\s*", re.DOTALL)
_FORMS = "Write it as party=Whig, party!=Whig, year=1900..1950 or year>=1900"
_ZERO_FRACTION = re.compile(r"(-?\d+)\.0+")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?")
_DOTTED_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d+)?")
_DECIMAL_COMMA = re.compile(r"[-+]?[\d.]+,\d+")
_PLAIN_DECIMAL_COMMA = re.compile(r"-?\d+,\d\d?")  # which cannot mark thousands
_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_INFINITY = Decimal("Infinity")

_MAX_KNOWN_VALUES = 10_000  # of a column, among which near ones are looked for
_MAX_VALUE_LENGTH = 100
_LISTED_VALUES = 8


def _comparable(value: Any) -> str:
    """Spell a value alike from any format: 7, 7.0 and "7" agree, as do True and "TRUE". 007 stays an id of its own."""
    text = spell(value).strip()
    if text.lower() in ("true", "false"):
        return text.lower()
    whole = _ZERO_FRACTION.fullmatch(text)
    return whole[1] if whole else text


class _Values:
    """The condition that a cell is one of some values, or with `is_negated` none of them."""

    def __init__(self, column: Column, values: Iterable[Any], *, is_negated: bool = False) -> None:
        self.column = column
        self.values = set(map(_comparable, values))
        self.is_negated = is_negated
        self._found: set[str] = set()
        self._known: set[str] = set()  # some of the column's values

    def passing(self, cells: set[str]) -> set[str]:
        """Return the cells that are among the values, whether or not the condition is negated."""
        matches = cells & self.values
        self._found |= matches
        if self._found != self.values and len(self._known) < _MAX_KNOWN_VALUES:
            self._known.update(cell[:_MAX_VALUE_LENGTH] for cell in cells)
        return matches

    def check(self) -> None:
        """Raise if a value was in no row, since it is then likely to be mistyped."""
        for value in sorted(self.values - self._found):
            if self.is_negated and not value:
                continue
            by_folded = {fold_heading(known): known for known in sorted(self._known)}
            folded = fold_heading(value)
            near = difflib.get_close_matches(folded, by_folded, _LISTED_VALUES)
            near += [known for known in by_folded if folded and known and (folded in known or known in folded)]
            shown = list(dict.fromkeys(near or by_folded))[:_LISTED_VALUES]
            listed = ", ".join(repr(by_folded[known]) for known in shown)
            advice = " For several values, give a condition for each." if re.search("[,|]", value) else ""
            if re.fullmatch(r"\d+ ?- ?\d+", value):
                advice = f" For a range, write {re.sub(' ?- ?', '..', value)}."
            raise InputError(
                f"No row has {value!r} in the column {self.column!r}. "
                f"{'The nearest values are' if near else 'Its values include'} {listed}. Check `where`.{advice}"
            )


class _Range:
    """The condition that a cell is a number, or a day, between two ends. An empty end is open."""

    is_negated = False

    def __init__(self, column: Column, low: str, high: str, *, includes_ends: bool = True) -> None:
        self.column = column
        self.noun = "date" if _DAY.match(low or high) else "number"
        self.other_cell: str | None = None  # one that is neither empty nor comparable
        self._low = self._place_of_end(low) if low else -_INFINITY
        self._high = self._place_of_end(high) if high else _INFINITY
        if self._low > self._high:
            raise SettingsError(f"`where` has a range from {low} down to {high}. Put the lower end first.")
        self._includes_ends = includes_ends
        self._extremes: list[tuple[Decimal, str]] = []  # the least cell so far and the greatest, after their places
        self._has_matched = False

    def _place_of(self, cell: str) -> Decimal | None:
        """Return what a cell is compared by, or None. A whole number keeps all its digits, and a date only its day."""
        if self.noun == "date":
            day = _DAY.match(cell)
            return Decimal(day[0].replace("-", "")) if day else None
        number = as_number(cell)
        if number is None:
            return None
        return Decimal(cell if cell.removeprefix("-").isdecimal() else repr(number))

    def _place_of_end(self, end: str) -> Decimal:
        is_unclear = _THOUSANDS.fullmatch(end) or (_DAY.match(end) and not _DAY.fullmatch(end))
        place = None if is_unclear else self._place_of(end)
        if place is None:
            raise SettingsError(
                f"`where` has a range that ends at {end!r:.60}. Its ends must be plain numbers, or days such as "
                f"2020-01-31. {_FORMS}."
            )
        return place

    def passing(self, cells: set[str]) -> set[str]:
        """Return the cells that are in the range."""
        placed_cells = []
        for cell in sorted(cells):
            if _THOUSANDS.fullmatch(cell):
                raise InputError(
                    f"The column {self.column!r} has {cell!r}, whose comma may mark thousands or decimals. "
                    "Save its numbers without commas, or leave out `where`."
                )
            place = self._place_of(cell)
            if place is not None:
                placed_cells.append((place, cell))
            elif cell and self.other_cell is None and parse_list(cell) is None:
                self.other_cell = cell
        if placed_cells:
            self._extremes = [min(placed_cells + self._extremes), max(placed_cells + self._extremes)]
        if self._includes_ends:
            matches = {cell for place, cell in placed_cells if self._low <= place <= self._high}
        else:
            matches = {cell for place, cell in placed_cells if self._low < place < self._high}
        self._has_matched |= bool(matches)
        return matches

    def check(self) -> None:
        """Raise if no row was in the range."""
        if not self._extremes:
            raise InputError(
                f"`where` has a range for the column {self.column!r}, which holds no {self.noun}s, but cells such as "
                f"{self.other_cell or ''!r:.60}. A range is of numbers, or of days such as 2020-01-31."
            )
        if not self._has_matched:
            (_, least), (_, greatest) = self._extremes
            raise InputError(
                f"No row is in the range that `where` gives for the column {self.column!r}. "
                f"Its {self.noun}s run from {least} to {greatest}."
            )


class _NumberMarks:
    """Watches a column whose numbers are compared, for signs that its points mark thousands, as in 1.500 beside 2,5."""

    def __init__(self, column: Column) -> None:
        self.column = column
        self._dotted: str | None = None  # a cell whose point may mark thousands
        self._proof: str | None = None  # one whose point cannot be a decimal one, or that has a decimal comma

    def check(self, cells: list[Any]) -> None:
        """Raise if these cells, with the earlier ones, show such points."""
        marked = {cell.strip() for cell in cells if isinstance(cell, str) and ("." in cell or "," in cell)}
        dotted = sorted(filter(_DOTTED_THOUSANDS.fullmatch, marked))
        proofs = [*filter(_DECIMAL_COMMA.fullmatch, marked), *(cell for cell in dotted if cell.count(".") > 1)]
        self._dotted = self._dotted or min(dotted, default=None)
        self._proof = self._proof or min(proofs, default=None)
        if self._dotted and self._proof:
            examples = " and ".join(map(repr, dict.fromkeys([self._dotted, self._proof])))
            raise InputError(
                f"The column {self.column!r} has {examples}, so a point there may mark thousands or decimals. "
                "Save its numbers without marks for thousands, or leave out `where`."
            )


def _compares_numbers(condition: _Values | _Range) -> bool:
    if isinstance(condition, _Range):
        return condition.noun == "number"
    return any(as_number(value) is not None for value in condition.values)


def _as_range(column: Column, value: Any) -> _Range | None:
    """Return the range that a pair of numbers or days is, or a string such as 1900..1950; or None."""
    if isinstance(value, range) and value.step == 1:
        ends = [str(value.start), str(value.stop - 1)]
    elif isinstance(value, tuple):
        ends = ["" if end in (-math.inf, math.inf) else spell(end) for end in value]
    elif isinstance(value, str):
        ends = [end.strip() for end in value.split("..")]
    else:
        return None
    are_ends = all(as_number(end) is not None or _DAY.match(end) for end in ends if end)
    return _Range(column, *ends) if len(ends) == 2 and any(ends) and are_ends else None


def _parse_entry(column: Column, value: Any) -> _Values | _Range:
    """Return the condition that an entry of a mapping is."""
    as_columns(column, "A key of `where`")
    is_several = isinstance(value, Iterable) and not isinstance(value, str)
    values = list(value) if is_several else [value]
    if not values or callable(value) or isinstance(value, Mapping | bytes):
        raise SettingsError(
            f"`where` has {value!r:.60} for {column!r}. Give a value, a list of values, or a range as (low, high)."
        )
    return _as_range(column, value) or _Values(column, values)


def _parse_string(text: Any) -> _Values | _Range:
    """Return the condition that a string such as `year>=1900` is."""
    match = _CONDITION.fullmatch(text) if isinstance(text, str) else None
    if match is None:
        raise SettingsError(f"`where` has {text!r:.60}, which is no condition. {_FORMS}.")
    column, operator, value = match.groups()
    if quoted := re.fullmatch(r"""(["'])(.*)\1""", value):
        value = quoted[2]
    if operator == "!=":
        return _Values(column, [value], is_negated=True)
    if operator in ("=", "=="):
        return _Values(column, [value]) if quoted else _parse_entry(column, value)
    if not value:
        raise SettingsError(f"`where` has {text!r:.60}, with nothing to compare. {_FORMS}.")
    low, high = (value, "") if operator.startswith(">") else ("", value)
    return _Range(column, low, high, includes_ends=operator.endswith("="))


def _spellings_of(cell: Any) -> tuple[str, ...]:
    """Return what a single cell is compared by: itself, 3.5 for 3,5, and the elements of a printed list."""
    elements = parse_list(cell) if isinstance(cell, str) else None
    if isinstance(cell, str) and _PLAIN_DECIMAL_COMMA.fullmatch(cell):
        return cell, _comparable(cell.replace(",", "."))
    if elements is None:
        return (_comparable(cell),)
    return tuple(map(_comparable, [*(elements or [""]), cell]))


def _matching_rows(condition: _Values | _Range, cells: list[Any]) -> list[bool]:
    """Return whether each cell has one of a condition's values. A list has if one of its elements has."""
    types = set(map(type, cells)) - {type(None)}
    if types <= {str, int, float} or types == {bool}:  # then each distinct cell is looked at once. True equals 1
        spellings = {cell: _spellings_of(cell) for cell in set(cells)}
        passing = condition.passing(set().union(*spellings.values()))
        verdicts = {cell: not passing.isdisjoint(spelled) for cell, spelled in spellings.items()}
        return list(map(verdicts.__getitem__, cells))
    lists = (cell if is_list(cell) else [cell] for cell in cells)
    rows = [set(map(_comparable, elements)) or {""} for elements in lists]
    passing = condition.passing(set().union(*rows))
    return [not passing.isdisjoint(row) for row in rows]


class RowFilter:
    """The conditions of `where`, and what they have met so far, in one table or in several.

    A row must meet all of them, except that several of the form `column=...` for one column are alternatives.

    Attributes:
        columns: Those that the conditions name.
        rows_seen: How many rows have been tested.
        rows_chosen: How many of them passed.
    """

    def __init__(self, where: Where | None = None) -> None:
        self._groups: list[list[_Values | _Range]] = []  # a row must meet one condition of each group
        if isinstance(where, Mapping):
            self._groups = [[_parse_entry(column, value)] for column, value in where.items()]
        elif isinstance(where, str | list | tuple):
            self._add_strings([where] if isinstance(where, str) else where)
        elif where is not None:
            raise SettingsError(f"`where` must be a mapping, or strings such as 'party=Whig', not {where!r:.60}.")
        self._conditions = [condition for group in self._groups for condition in group]
        self.columns = tuple(dict.fromkeys(condition.column for condition in self._conditions))
        numeric_columns = dict.fromkeys(condition.column for condition in filter(_compares_numbers, self._conditions))
        self._number_marks = list(map(_NumberMarks, numeric_columns))
        self.rows_seen = 0
        self.rows_chosen = 0

    def _add_strings(self, texts: Iterable[str]) -> None:
        alternatives: dict[str, list[_Values | _Range]] = {}  # by column
        for text in texts:
            condition = _parse_string(text)
            if re.match("[^<>!=]*=", text):
                alternatives.setdefault(fold_heading(condition.column), []).append(condition)
            else:
                self._groups.append([condition])
        self._groups += alternatives.values()

    def __bool__(self) -> bool:
        return bool(self._groups)

    @property
    def notes(self) -> list[str]:
        """What a summary should say of cells that could not be compared."""
        ranges = {condition.column: condition for condition in self._conditions if isinstance(condition, _Range)}
        return [
            f"Rows whose {column!r} is no {condition.noun}, such as {condition.other_cell!r:.40}, were left out."
            for column, condition in ranges.items()
            if condition.other_cell
        ]

    def choose(self, cells: Mapping[Column, list[Any]]) -> list[bool]:
        """Return whether each row of a batch passes, given the cells of `columns`."""
        for marks in self._number_marks:
            marks.check(cells[marks.column])
        verdicts_by_group = []
        for group in self._groups:
            matches = [_matching_rows(condition, cells[condition.column]) for condition in group]
            verdicts = list(map(any, zip(*matches, strict=True)))
            verdicts_by_group.append([not verdict for verdict in verdicts] if group[0].is_negated else verdicts)
        chosen = list(map(all, zip(*verdicts_by_group, strict=True)))
        self.rows_seen += len(chosen)
        self.rows_chosen += sum(chosen)
        return chosen

    def check(self) -> None:
        """Raise an `InputError`, once all rows have been seen, if a value or a range matched none, or no row passed."""
        if not self.rows_seen:
            return
        for condition in self._conditions:
            condition.check()
        if not self.rows_chosen:
            raise InputError(f"None of the {self.rows_seen:,} rows meets all the conditions of `where`. Leave one out.")
