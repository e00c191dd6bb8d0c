"""Lossless conversion of a column to typed values for Parquet and Excel export."""

from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clusterviz.core.array_types import Floats
from clusterviz.data.inference import patterns
from clusterviz.data.inference.numbers import parse_with_best_mark, replace_with_null
from clusterviz.data.source_table import to_mask
from clusterviz.data.table import Cells, Column

_MAX_INTEGER = 1e15


def get_typed_values(column: Column) -> Cells:
    """Return `column` as numbers, booleans or dates if that is lossless, or else as strings."""
    values = column.get_source_values()
    if column.source_values is None and column.numbers is not None:
        return values if column.role == "feature" else _cast_to_integers(column.numbers)
    if not pa.types.is_string(values.type):
        return values
    if column.kind == "date":
        for date_type in (pa.date32(), pa.timestamp("us")):
            with suppress(pa.ArrowInvalid):
                return pc.cast(column.text, date_type)
    if column.numbers is not None and (numbers := _convert_numbers(column, values)) is not None:
        return numbers
    return replace_with_null(values, [""])


def has_codes(column: Column) -> bool:
    """Return whether any source cell has leading zeros, or more digits than a float preserves."""
    if column.source_values is None or not pa.types.is_string(column.source_values.type):
        return False
    return bool(
        pc.any(
            pc.match_substring_regex(column.source_values, r"^\s*(?:0[0-9]+|-?[0-9]{16,})\s*$")
        ).as_py()
    )


def _convert_numbers(column: Column, cells: Cells) -> Cells | None:
    """Return the `cells` of `column` as numbers or booleans, or None if that loses information."""
    cells = pc.utf8_trim_whitespace(cells)
    is_missing = pc.is_in(pc.ascii_lower(cells), pa.array(list(patterns.STANDARD_MISSING)))
    cells = pc.if_else(is_missing, None, cells)
    present_cells = cells.drop_null()
    boolean_words = pa.array(patterns.TRUE_WORDS + patterns.FALSE_WORDS)
    if pc.all(pc.is_in(pc.ascii_lower(present_cells), boolean_words)).as_py():
        return pa.array(column.numbers, from_pandas=True).cast(pa.bool_())
    is_plain_number = pc.match_substring_regex(present_cells, "|".join(patterns.NUMBER.values()))
    if not pc.all(is_plain_number, min_count=0).as_py() or has_codes(column):
        return None
    numbers = column.floats.copy()
    # Missing-value codes such as -999 are exported as they appear in the source.
    is_missing_value_code = np.isnan(numbers) & to_mask(pc.is_valid(cells))
    numbers[is_missing_value_code] = parse_with_best_mark(
        cells.filter(pa.array(is_missing_value_code))
    )
    has_fraction_digits = pc.any(pc.match_substring_regex(present_cells, "[.,]0{1,2}$")).as_py()
    return (
        pa.array(numbers, from_pandas=True) if has_fraction_digits else _cast_to_integers(numbers)
    )


def _cast_to_integers(numbers: Floats) -> Cells:
    """Return `numbers` as int64 if all are integers within `_MAX_INTEGER`, or else as floats."""
    values = pa.array(numbers, from_pandas=True)
    rounded = numbers.clip(-_MAX_INTEGER, _MAX_INTEGER).round()
    return values.cast(pa.int64()) if np.array_equal(numbers, rounded, equal_nan=True) else values
