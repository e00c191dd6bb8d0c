"""Swapping the rows and the columns of a source table."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clusterviz.core.array_types import Mask
from clusterviz.core.decisions import Decision, RecoveryAction
from clusterviz.core.errors import InputError
from clusterviz.core.formatting import format_list
from clusterviz.core.progress import report_progress
from clusterviz.data.cell_text import format_values
from clusterviz.data.inference import patterns
from clusterviz.data.inference.columns import is_numeric_type
from clusterviz.data.inference.roles import is_identifier_name
from clusterviz.data.source_table import SourceColumn, SourceTable
from clusterviz.data.table import check_table_size, deduplicate_names

_SAMPLE_SIZE = 50


def transpose_table(table: SourceTable) -> SourceTable:
    """Make each column a row. A first column of names supplies the new column names.

    Further text columns, such as gene descriptions, would put text into every new column, so
    they are left out.
    """
    first_column = table.columns[0]
    has_header = any(column.name for column in table.columns)
    has_names = (
        not _is_numeric(first_column)
        or is_identifier_name(first_column.name)
        or (has_header and not first_column.name)
    )
    columns = table.columns[1:] if has_names else table.columns
    numeric_columns = list(filter(_is_numeric, columns))
    if 2 * len(numeric_columns) > len(columns) > len(numeric_columns):
        text_names = [
            column.name or "one without a name" for column in columns if not _is_numeric(column)
        ]
        text = f"Text columns left out before transposing: {format_list(text_names)}."
        table = table.add_decisions(
            Decision(text, RecoveryAction("Do not transpose", {"transpose": False}))
        )
        columns = numeric_columns
    if not columns:
        raise InputError("transpose needs a column of values beside the column of names.")
    row_count = len(table)
    check_table_size(len(columns), row_count + 1 if has_header else row_count)
    names = (
        format_values(first_column.values).fill_null("").to_pylist()
        if has_names
        else [""] * row_count
    )
    cells = pa.concat_arrays([format_values(column.values).combine_chunks() for column in columns])
    is_stored = np.concatenate([_find_stored_numbers(column) for column in columns])
    transposed_columns = []
    if has_header:
        row_names = pa.chunked_array([deduplicate_names([column.name for column in columns])])
        transposed_columns.append(
            SourceColumn("sample", row_names, is_categorical=True, role="identifier")
        )
    for row, name in enumerate(names):
        report_progress("Transposing", row / row_count)
        indices = np.arange(row, len(cells), row_count)
        values = pa.chunked_array([cells.take(indices)])
        transposed_columns.append(SourceColumn(name.strip(), values, is_stored[indices]))
    return replace(table, columns=transposed_columns)


def _is_numeric(column: SourceColumn) -> bool:
    if column.is_categorical or column.role == "identifier":
        return False
    sample = format_values(column.values[:_SAMPLE_SIZE]).drop_null().to_pylist()
    present_cells = [cell for cell in sample if not patterns.is_missing(cell)]
    return 2 * sum(map(patterns.is_value, present_cells)) >= len(present_cells)


def _find_stored_numbers(column: SourceColumn) -> Mask:
    if column.stored_number_mask is not None:
        return column.stored_number_mask
    if is_numeric_type(column.values.type) and not pa.types.is_boolean(column.values.type):
        return np.asarray(pc.is_valid(column.values).to_numpy())
    return np.zeros(len(column.values), bool)
