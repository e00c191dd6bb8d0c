"""Choosing one decimal mark for a table from what its columns allow."""

from collections.abc import Mapping

import numpy as np

from clusterviz.core.decisions import Decision, RecoveryAction
from clusterviz.core.errors import InputError
from clusterviz.data.inference.numbers import DecimalMark
from clusterviz.data.inference.parsing import ParsedColumn
from clusterviz.data.table import Cells

_USE_POINT = RecoveryAction("Read as 1,234.5", {"decimal": "point"})
_USE_COMMA = RecoveryAction("Read as 1.234,5", {"decimal": "comma"})


def find_unambiguous_marks(parsed_columns: Mapping[str, ParsedColumn]) -> set[DecimalMark]:
    """Return the decimal marks of the `parsed_columns` that are valid under only one mark."""
    marks_by_column = (parsed.values_by_mark for parsed in parsed_columns.values())
    return {mark for marks in marks_by_column if len(marks) == 1 for mark in marks}


def choose_decimal_mark(
    parsed_columns: Mapping[str, ParsedColumn], cells_by_name: Mapping[str, Cells], separator: str
) -> tuple[DecimalMark, list[Decision]]:
    """Return the mark and the decisions to report, or raise if a value could be read two ways."""
    unambiguous_marks = find_unambiguous_marks(parsed_columns)
    if unambiguous_marks == {"point"}:
        return "point", []
    if unambiguous_marks == {"comma"}:
        return "comma", [Decision("Numbers have decimal commas.", _USE_POINT)]
    decisions: list[Decision] = []
    for name, parsed in parsed_columns.items():
        if (
            len(parsed.values_by_mark) < 2
            or parsed.values_by_mark["point"] is parsed.values_by_mark["comma"]
        ):
            continue
        point_values = parsed.values_by_mark["point"]
        comma_values = parsed.values_by_mark["comma"]
        differs = (point_values != comma_values) & ~np.isnan(point_values)
        if not differs.any():
            continue
        row = int(differs.argmax())
        cell = cells_by_name[name][row].as_py().strip()
        # In a column that also has 980, the zeros of 12.500 suggest a thousands separator rather
        # than a fixed number of decimals.
        looks_grouped = np.any(point_values == comma_values) and np.any(
            comma_values[differs] % 10 == 0
        )
        # Where commas are decimal marks, files are separated by semicolons.
        is_conventional = separator == "," or (
            "." in cell and separator != ";" and not looks_grouped
        )
        if unambiguous_marks or not is_conventional:
            raise InputError(
                f"In column {name!r}, row {row + 1:,}, {cell!r} could be "
                f"{point_values[row]:.15g} or {comma_values[row]:.15g}. "
                "Specify whether the decimal mark is a point or a comma.",
                _USE_POINT,
                _USE_COMMA,
            )
        if not decisions and ("," in cell or looks_grouped):
            text = f"{cell!r} in {name} is read as {point_values[row]:.15g}."
            decisions.append(Decision(text, _USE_COMMA))
    return "point", decisions
