"""Conversion of the columns of an existing table to another column type."""

from collections.abc import Collection
from dataclasses import replace
from typing import get_args

import numpy as np

from clusterviz.core.array_types import Floats
from clusterviz.core.errors import InputError
from clusterviz.core.parameters import check_choice
from clusterviz.data.import_options import ImportOptions
from clusterviz.data.table import Column, ColumnDecision, ColumnType, Role, Table

_BINARY_WORDS = {"yes": 1.0, "no": 0.0, "y": 1.0, "n": 0.0, "t": 1.0, "f": 0.0}


def with_kind(table: Table, name: str, kind: ColumnType) -> Table:
    """Return a table in which one column has another type.

    Parameters
    ----------
    table : Table
        The table, which is not modified.
    name : str
        The name of the column.
    kind : {"number", "text", "date"}
        As numbers, durations become seconds, yes and no become 1 and 0, and value labels become
        their codes. Any other cell is missing, and the table's `notes` count those.

    Returns
    -------
    Table

    Examples
    --------
    >>> cv.with_kind(cv.as_table({"smoker": ["yes", "no"]}), "smoker", "number")["smoker"]
    array([1., 0.])
    """
    check_choice("kind", kind, get_args(ColumnType.__value__))
    return convert_columns(table, [name], kind)


def convert_columns(table: Table, names: Collection[str], kind: ColumnType) -> Table:
    """Return `table` with the columns `names` converted to the column type `kind`."""
    converted_columns = []
    for column in map(table.get_column, names):
        if column.kind == kind:
            continue
        if kind == "number":
            converted_columns.append(_convert_to_numbers(table, column))
        else:
            role: Role = "identifier" if column.role == "identifier" else "label"
            text_column = _convert_to_text(table, column, keep_codes=False)
            converted_columns.append(replace(text_column, kind=kind, role=role))
    return table.replace_columns(converted_columns)


def apply_column_options(table: Table, options: ImportOptions) -> Table:
    """Apply `keep_codes`, `as_text` and `as_number` to a table that has been read without them."""
    table = _keep_missing_codes(table, options.keep_codes)
    table = convert_columns(table, options.as_text, "text")
    return convert_columns(table, options.as_number, "number")


def copy_missing_codes(table: Table, reference: Table, names: Collection[str]) -> Table:
    """Make missing, in the columns `names`, the codes that were inferred in those of `reference`.

    A code such as -999 is inferred from its column, so a few rows alone may not reveal it.
    """
    columns_by_name = {}
    for name in names:
        column, reference_column = table.get_column(name), reference.get_column(name)
        reversals = filter(None, (d.reversal for d in reference_column.type_decisions))
        has_codes = any("keep_codes" in reversal.changes for reversal in reversals)
        if has_codes and column.numbers is not None and reference_column.numbers is not None:
            restored = _convert_to_numbers(reference, reference_column).floats
            is_code = np.isin(column.numbers, restored[np.isnan(reference_column.numbers)])
            columns_by_name[name] = replace(
                column, numbers=np.where(is_code, np.nan, column.numbers)
            )
    return replace(table, columns=tuple(columns_by_name.get(c.name, c) for c in table.columns))


def _keep_missing_codes(table: Table, names: Collection[str]) -> Table:
    """Return `table` with the values restored that were inferred to be missing in `names`."""
    columns = []
    for column in map(table.get_column, names):
        if column.kind == "number":
            restored = _convert_to_numbers(table, column)
            numbers = np.where(np.isnan(column.floats), restored.floats, column.floats)
            decisions = tuple(
                decision
                for decision in column.type_decisions
                if decision.reversal is None or "keep_codes" not in decision.reversal.changes
            )
            columns.append(replace(column, numbers=numbers, type_decisions=decisions))
        else:
            restored = _convert_to_text(table, column, keep_codes=True)
            columns.append(replace(restored, kind=column.kind, role=column.role))
    return table.replace_columns(columns)


def _convert_to_text(table: Table, column: Column, *, keep_codes: bool) -> Column:
    from clusterviz.data.inference.columns import build_text_column
    from clusterviz.data.source_table import SourceColumn

    source = SourceColumn(column.name, column.get_source_values(), value_labels=column.value_labels)
    return build_text_column(source, table.missing_values, keep_codes=keep_codes)


def _convert_to_numbers(table: Table, column: Column) -> Column:
    from clusterviz.data.inference.columns import build_number_column
    from clusterviz.data.source_table import SourceColumn

    numbers, description = _parse_any_numbers(table, column)
    source = SourceColumn(column.name, column.get_source_values(), value_labels=column.value_labels)
    decimal_mark = table.decimal_mark
    converted = build_number_column(source, numbers, table.missing_values, decimal_mark)
    if converted.missing_count == len(converted):
        raise InputError(f"Column {column.name!r} has no cell that is a number or a duration.")
    decisions = [ColumnDecision(description)] if description else []
    if (invalid_count := converted.missing_count - column.missing_count) > 0:
        prefix = "Cells that are not numbers are read as missing in"
        decisions.append(ColumnDecision(prefix, cell_count=invalid_count))
    return replace(converted, type_decisions=tuple(decisions))


def _parse_any_numbers(table: Table, column: Column) -> tuple[Floats, str]:
    """Parse `column` in every supported way, and select the result with the fewest NaN.

    Return the numbers and the prefix of the decision to report, which can be empty.
    """
    import pyarrow as pa
    import pyarrow.compute as pc

    from clusterviz.data.inference.columns import convert_to_floats, is_numeric_type
    from clusterviz.data.inference.durations import parse_durations
    from clusterviz.data.inference.numbers import DECIMAL_MARKS, parse_with_best_mark
    from clusterviz.data.inference.parsing import parse_column
    from clusterviz.data.source_table import to_floats

    values = column.get_source_values()
    if is_numeric_type(values.type):
        return convert_to_floats(values), ""
    cells = pc.utf8_trim_whitespace(column.format_cells())
    table_mark = table.decimal_mark
    parsed = parse_column(cells, DECIMAL_MARKS, table.missing_values)
    codes_by_label = {label.lower(): code for code, label in column.value_labels} or _BINARY_WORDS
    code_indices = pc.index_in(pc.utf8_lower(cells), pa.array(list(codes_by_label)))
    code_values = to_floats(pa.array(list(codes_by_label.values())).take(code_indices))
    if not column.value_labels and np.isnan(code_values).sum() > column.missing_count:
        code_values[:] = np.nan  # in a column with other words, "y" does not mean yes
    plain_numbers = parse_with_best_mark(cells, table_mark)
    candidates = [
        (parsed.values_by_mark[candidate_mark], parsed.description)
        for candidate_mark in (table_mark, *DECIMAL_MARKS)
        if candidate_mark in parsed.values_by_mark
    ]
    candidates += [
        (np.where(np.isnan(code_values), plain_numbers, code_values), ""),
        (parse_durations(cells), "Durations, as h:mm:ss or m:ss, are read as seconds in"),
    ]
    return min(candidates, key=lambda candidate: np.count_nonzero(np.isnan(candidate[0])))
