"""Distinguishing header rows from data by how their cells differ from the columns below."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import pyarrow as pa

from clusterviz.core.array_types import Floats
from clusterviz.data.inference import patterns
from clusterviz.data.inference.numbers import parse_with_best_mark
from clusterviz.data.inference.patterns import has_unit, is_date, is_missing, is_number, is_value
from clusterviz.data.inference.roles import is_code_name
from clusterviz.data.readers.rows import Row

_MAX_COLUMNS = 200  # further columns are not compared
_MAX_ROWS = 40
_OUTLIER_MARGIN = 3.0
# Above a column of names, these words start a row of numeric headings, such as doses.
_CORNER_NAMES = {"gene", "country", "site", "time", "date", "probe", "compound", "region"}
_CORNER_NAMES |= {"drug", "treatment", "strain", "person", "variable", "line"}
_DASHES = {"-", "--", "---", "–", "—"}
# These types and flags occur in the second and third rows of Orange's .tab files.
DISCRETE_TYPES = {"d", "discrete", "s", "string", "text"}
_COLUMN_TYPES = DISCRETE_TYPES | {"c", "continuous", "numeric", "t", "time"}
NON_FEATURE_FLAGS = {"class", "c", "meta", "m", "ignore", "i", "weight", "w"}


@dataclass(frozen=True, eq=False)
class BodySample:
    """Rows of equal width from the lower part of a sample, which are taken to be data."""

    rows: Sequence[Row]

    @classmethod
    def from_rows(cls, rows: Sequence[Row]) -> BodySample:
        return cls(rows[len(rows) // 3 :][-_MAX_ROWS:])

    @property
    def column_count(self) -> int:
        return len(self.rows[0].cells)

    @cached_property
    def value_column_indices(self) -> list[int]:
        """The indices of the columns that hold mostly numbers or booleans."""
        indices = []
        for index in range(min(self.column_count, _MAX_COLUMNS)):
            cells = [row.cells[index] for row in self.rows if not is_missing(row.cells[index])]
            if 2 * sum(map(is_value, cells)) >= max(len(cells), 1):
                indices.append(index)
        return indices

    def get_value_cells(self, row: Row) -> list[str]:
        return [row.cells[index] for index in self.value_column_indices if index < len(row.cells)]

    def count_values(self, row: Row) -> int:
        """Count the numbers and booleans of `row` in the value columns.

        A cell with a unit, such as "6h", counts only if its column has units.
        """
        cells = zip(self.get_value_cells(row), self._has_units, strict=False)
        return sum(
            is_value(cell) and (has_units or not has_unit(cell)) for cell, has_units in cells
        )

    def count_words(self, row: Row) -> int:
        """Count the non-missing cells of `row` in the value columns that are not values."""
        present_count = sum(not is_missing(cell) for cell in self.get_value_cells(row))
        return present_count - self.count_values(row)

    @cached_property
    def _has_units(self) -> list[bool]:
        return [
            any(has_unit(row.cells[index]) for row in self.rows)
            for index in self.value_column_indices
        ]


def is_header(first_row: Row, rows_below: Sequence[Row], body: BodySample) -> bool:
    """Decide whether `first_row` names the columns."""
    if len(first_row.cells) != body.column_count:
        return not all(map(is_number, first_row.nonempty_cells))
    rows = [row for row in rows_below if len(row.cells) == body.column_count][:_MAX_ROWS]
    if not body.value_column_indices:
        # In a table of only text, a heading is a cell that does not recur in its column.
        repeat_count = sum(
            any(row.cells[index] == cell for row in rows)
            for index, cell in enumerate(first_row.cells)
        )
        return 2 * repeat_count < body.column_count or not repeat_count
    word_count = body.count_words(first_row)
    value_count = body.count_values(first_row)
    if word_count >= value_count:
        return True
    first_cell = first_row.cells[0]
    if (
        word_count
        and 0 in body.value_column_indices
        and not is_value(first_cell)
        and not is_missing(first_cell)
    ):
        return True  # "id,2019,2020"
    return bool(rows) and _is_numeric_header(first_row, rows, body)


def is_header_continuation(row: Row, rows_below: Sequence[Row], body: BodySample) -> bool:
    """Decide whether `row`, directly under a header row, belongs to the header as well."""
    if len(row.cells) != body.column_count or not rows_below or not body.value_column_indices:
        return False
    if is_type_row(row) or is_flag_row(row):
        return True
    cells = [cell.strip() for cell in row.cells[:_MAX_COLUMNS]]
    cells_below = {
        cell.strip() for row_below in rows_below for cell in body.get_value_cells(row_below)
    }
    words = [cell.strip() for cell in body.get_value_cells(row) if not is_missing(cell)]
    if (
        len(words) > 1
        and set(words) != {"1"}
        and all(word == "1" or _is_unit(word) for word in words)
    ):
        return True  # "1" is the unit of a count or a ratio
    if any(is_value(cell) or is_date(cell) for cell in cells):
        return False
    nonempty_cells = [cell for cell in cells if cell]
    if any(map(str.strip, body.get_value_cells(row))) and all(
        cell in _DASHES or _is_unit(cell) for cell in nonempty_cells
    ):
        return not set(nonempty_cells) <= cells_below
    if 2 * len(words) < len(body.value_column_indices) or cells_below & set(words):
        return False
    # "Al,absent,absent" is a data row with invalid cells.
    has_row_name = any(
        cell for index, cell in enumerate(cells) if index not in body.value_column_indices
    )
    are_remarks = all(word.isalpha() and word.islower() and len(word) > 3 for word in words)
    is_data = len(words) == 1 or (has_row_name and (len(set(words)) == 1 or are_remarks))
    return not is_data or all(map(_is_unit, words))


def is_group_row(upper_row: Row, lower_row: Row) -> bool:
    """Decide whether `upper_row` holds merged cells that group the column names in `lower_row`."""
    is_adjacent = upper_row.line_number + 1 == lower_row.line_number
    if not is_adjacent or len(upper_row.cells) != len(lower_row.cells):
        return False
    starts = [index for index, cell in enumerate(upper_row.cells) if cell.strip()]
    names = [cell.strip() for cell in lower_row.cells]
    if not starts or starts == [0] or upper_row.cells[starts[0]].strip().endswith(":"):
        return False
    if len(set(upper_row.nonempty_cells)) == len(names):  # it names every column by itself
        return False
    lower_names = [name for name in names if not is_missing(name)]
    is_complementary = starts[0] == 0 and not names[0]
    if is_complementary or len(set(lower_names)) < len(lower_names):
        return len(starts) > 1
    spans = list(pairwise([*starts, len(names)]))
    # A title followed by a date fails this test: its first cell spans only one named column.
    is_spanning = [stop - start > 1 or not names[start] for start, stop in spans]
    return len(starts) > 1 and all(is_spanning) and len(starts) < len(names)


def is_type_row(row: Row) -> bool:
    """Test whether `row` is the row of column types in an Orange header."""
    cells = [cell.strip() for cell in row.nonempty_cells]
    # A discrete type can also be given by its values, separated by spaces.
    known_count = sum(cell in _COLUMN_TYPES for cell in cells)
    is_valid = all(cell in _COLUMN_TYPES or " " in cell for cell in cells)
    return is_valid and known_count > 1 and not {"c", "continuous"}.isdisjoint(cells)


def is_flag_row(row: Row) -> bool:
    """Test whether `row` is the row of flags, such as "class", in an Orange header."""
    cells = {cell.strip() for cell in row.nonempty_cells}
    return cells <= NON_FEATURE_FLAGS and not {"class", "meta", "ignore"}.isdisjoint(cells)


def combine_names(header_rows: Sequence[Row]) -> tuple[list[str], int]:
    """Return the column names, and how many of `header_rows` they were taken from.

    A row whose names are blank or repeated is completed by the next, as in "Spring pH".
    """
    names = _clean_cells(header_rows[0])
    for used_count, row in enumerate(header_rows[1:], 1):
        lower_names = _clean_cells(row)
        counts = Counter(names)
        is_ambiguous = [not name or counts[name] > 1 for name in names]
        is_ambiguous[0] &= bool(names[0] or lower_names[0])  # row names have no heading
        if not any(
            ambiguous and lower for ambiguous, lower in zip(is_ambiguous, lower_names, strict=True)
        ):
            return names, used_count
        group = ""
        for index, (name, lower_name) in enumerate(zip(names, lower_names, strict=True)):
            names[index] = f"{name or (group if lower_name else '')} {lower_name}".strip()
            if name:
                group = name if lower_name else ""
    return names, len(header_rows)


def _clean_cells(row: Row) -> list[str]:
    return [" ".join(cell.split()) for cell in row.cells]


def _is_unit(cell: str) -> bool:
    return cell[0] in "([" or cell.lower() in patterns.UNITS


def _is_numeric_header(first_row: Row, rows: Sequence[Row], body: BodySample) -> bool:
    """Decide whether the numbers in `first_row` are headings, such as years or doses."""
    corner_cell = first_row.cells[0].strip()
    row_names = [row.cells[0].strip() for row in rows]
    has_text_corner = 0 not in body.value_column_indices
    is_heading = corner_cell.lower() in ("", *_CORNER_NAMES) or (
        is_code_name(corner_cell) and not re.search(r"\d", corner_cell)
    )
    is_unique = all(row_names) and corner_cell.lower() not in map(str.lower, row_names)
    if has_text_corner and is_heading and is_unique:
        return True
    if [cell.strip() for cell in first_row.cells[1 : len(rows) + 1]] == row_names and len(rows) > 2:
        return True  # the labels of a square matrix
    if list(first_row.cells) == ["0", "1"] and all("." in "".join(row.cells) for row in rows):
        return True  # as pandas names two columns
    column_indices = [
        index for index in body.value_column_indices if is_number(first_row.cells[index])
    ]
    if len(column_indices) < 2:
        return False
    (headings,) = _parse_rows([first_row], column_indices)
    values = _parse_rows(rows, column_indices)
    if len(values) > 1 and not np.diagonal([headings, *values]).any():
        return False  # the first row of a dissimilarity matrix
    steps = np.diff(headings)
    is_ordered = bool(np.all(steps > 0) or np.all(steps < 0))
    is_outlying = _count_outliers(headings, values, _OUTLIER_MARGIN) > len(column_indices) / 2
    has_distinct_corner = (has_text_corner or not corner_cell) and _has_different_pattern(
        corner_cell, row_names
    )
    if has_distinct_corner and (is_outlying or (is_ordered and len(column_indices) > 3)):
        return True
    if _is_sequence(headings):
        return not any(map(_is_sequence, values[:3]))
    ordered_count = sum(np.all(np.diff(row) * steps[0] > 0) for row in values)
    is_rare_order = is_ordered and 2 * ordered_count < len(values)
    # A data row is ordered by chance in 2 of n! cases, so few columns need further evidence.
    is_out_of_range = _count_outliers(headings, values, 0) > len(column_indices) / 2
    has_evidence = (
        is_outlying or len(column_indices) > 9 or (is_out_of_range and len(column_indices) > 3)
    )
    return bool(is_rare_order and len(column_indices) > 2 and has_evidence)


def _parse_rows(rows: Sequence[Row], column_indices: Sequence[int]) -> Floats:
    cells = pa.array([row.cells[index] for row in rows for index in column_indices], pa.string())
    numbers = parse_with_best_mark(cells).reshape(len(rows), len(column_indices))
    return np.where(np.abs(numbers) < 1e150, numbers, np.nan)


def _count_outliers(headings: Floats, values: Floats, margin_factor: float) -> int:
    """Count the `headings` over `margin_factor` ranges outside their column of `values`."""
    low = np.fmin.reduce(values)
    high = np.fmax.reduce(values)
    margin = margin_factor * (high - low)
    return int(np.count_nonzero((headings < low - margin) | (headings > high + margin)))


def _has_different_pattern(corner_cell: str, row_names: Sequence[str]) -> bool:
    """Test whether `row_names` share a pattern of letters and digits that `corner_cell` lacks."""

    def get_pattern(cell: str) -> str:
        return re.sub(r"\d+", "0", re.sub(r"[^\W\d]+", "a", cell[:100]))

    name_patterns = set(map(get_pattern, row_names))
    return len(name_patterns) == 1 and get_pattern(corner_cell) not in name_patterns


def _is_sequence(numbers: Floats) -> bool:
    """Test for numbers that enumerate columns: years, 0 1 2, or five evenly spaced values."""
    steps = np.diff(numbers)
    if not np.all(steps > 0):
        return False
    are_years = np.all((numbers >= 1800) & (numbers <= 2100) & (numbers == np.floor(numbers)))
    is_evenly_spaced = np.allclose(steps, steps[0], rtol=1e-6)
    counts_from_zero = numbers[0] == 0 and steps[0] == 1 and len(numbers) > 2
    return bool(are_years or (is_evenly_spaced and (counts_from_zero or len(numbers) >= 5)))
