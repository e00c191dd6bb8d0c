"""Export of a table as CSV, Excel or Parquet, preserving the source values."""

import codecs
import io
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clusterviz.core.errors import InputError
from clusterviz.core.parallel import map_in_parallel
from clusterviz.core.progress import report_progress
from clusterviz.data.cell_text import format_values
from clusterviz.data.table import Cells, Column, Table
from clusterviz.persistence.atomic_write import open_atomic_writer
from clusterviz.persistence.export_values import get_typed_values

_CELLS_PER_BATCH = 500_000
_CONCURRENT_BATCH_COUNT = 4
_FORMULA_PATTERN = r"^\s*[-=+@]|^[\t\r]"
# A signed number, duration or quantity, such as "-3.5 °C", has no function or cell reference.
_SAFE_CELL_PATTERN = (
    r"^\s*(?:[-+][$€£]?[0-9.,][0-9.,:' ]*(?:[eE][-+]?[0-9]+)? ?(?:[%$€£*]|[\pL°][\pL/²³]*)?"
    r"|-+|\+)\s*$"
)


def check_table_suffix(path: Path) -> None:
    """Raise `InputError` unless the suffix of `path` is that of a supported table format."""
    if path.suffix.lower() not in ("", ".csv", ".tsv", ".txt", ".xlsx", ".parquet"):
        raise InputError(f"Tables are written as .csv, .tsv, .xlsx or .parquet, not {path.suffix}.")


def write_table(table: Table, path: Path) -> None:
    """Write `table` to `path` atomically, in the format that the suffix of `path` selects."""
    check_table_suffix(path)
    suffix = path.suffix.lower()
    with open_atomic_writer(path) as stream:
        if suffix == ".xlsx":
            from clusterviz.persistence.excel_export import build_workbook

            stream.write(build_workbook(table))
        elif suffix == ".parquet":
            from clusterviz.data.readers.table_archive import write_parquet

            write_parquet(
                pa.table(list(map(get_typed_values, table.columns)), table.column_names), stream
            )
        elif suffix == ".tsv":
            _write_csv(table, stream, "\t")
        else:
            _write_csv(table, stream, ";" if table.has_decimal_comma else ",")


def format_tab_separated(table: Table) -> str:
    """Return the text of `table` as a .tsv file has it."""
    stream = io.BytesIO()
    _write_csv(table, stream, "\t")
    return stream.getvalue().decode("utf-8-sig")


def _write_csv(table: Table, stream: BinaryIO, separator: str) -> None:
    """Write `table` as UTF-8 delimited text, formatting batches of rows in parallel."""
    column_names = pa.array(table.column_names)
    source_arrays = (
        column.get_source_values()
        for column in table.columns
        if column.source_values or column.text
    )
    text_arrays = [
        column_names,
        *(values for values in source_arrays if pa.types.is_string(values.type)),
    ]
    batch_size = max(1, _CELLS_PER_BATCH // len(table.columns))
    if not all(pc.all(pc.string_is_ascii(text), min_count=0).as_py() for text in text_arrays):
        stream.write(codecs.BOM_UTF8)  # Without a BOM, Excel decodes non-ASCII text incorrectly.
    header = separator.join(_escape_cells(column_names, separator).to_pylist())
    stream.write(f"{header}\n".encode())
    plain_number_flags = map_in_parallel(_has_only_plain_numbers, table.columns)

    def format_batch(start: int) -> pa.Buffer:
        row_slice = slice(start, start + batch_size)
        cell_arrays = [
            _format_cells(column, row_slice, decimal_comma=table.has_decimal_comma)
            for column in table.columns
        ]
        cell_arrays = [
            cells if is_plain else _escape_cells(cells, separator)
            for cells, is_plain in zip(cell_arrays, plain_number_flags, strict=True)
        ]
        # The one-column table yields a chunked array whether or not the cells are chunked.
        line_table = pa.table([pc.binary_join_element_wise(*cell_arrays, separator)], [""])
        lines = line_table[0].combine_chunks()
        batch_text = pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "\n")
        return batch_text[0].as_buffer()

    batch_starts = range(0, len(table), batch_size)
    for batch_index in range(0, len(batch_starts), _CONCURRENT_BATCH_COUNT):
        report_progress("Writing", batch_index / len(batch_starts))
        concurrent_starts = batch_starts[batch_index : batch_index + _CONCURRENT_BATCH_COUNT]
        for buffer in map_in_parallel(format_batch, concurrent_starts):
            stream.write(buffer)
            stream.write(b"\n")


def _has_only_plain_numbers(column: Column) -> bool:
    """Return whether `column` has only digits, points and minus signs, so needs no escaping."""
    if column.numbers is None or np.isinf(column.numbers).any():
        return False
    if column.source_values is None or not pa.types.is_string(column.source_values.type):
        return True
    remainders = pc.ascii_trim(column.source_values, "0123456789.-")
    return not pc.max(pc.binary_length(remainders)).as_py()


def _format_cells(column: Column, row_slice: slice, *, decimal_comma: bool) -> Cells:
    """Return the cells of `column` in `row_slice` as unescaped strings."""
    values = column.get_source_values() if column.source_values or column.text else None
    if values is None:
        values = pa.array(column.floats[row_slice], from_pandas=True)
    elif pa.types.is_temporal(values.type) and column.text is not None:
        # This text was formatted for the whole column, so all batches have the same precision.
        values = column.text[row_slice]
    else:
        values = values[row_slice]
    cells = format_values(values).fill_null("")
    is_native_number = column.numbers is not None and not pa.types.is_string(values.type)
    return pc.replace_substring(cells, ".", ",") if decimal_comma and is_native_number else cells


def _escape_cells(cells: Cells, separator: str) -> Cells:
    """Quote `cells` where needed, and prefix an apostrophe to those that resemble a formula."""
    is_formula = pc.and_not(
        pc.match_substring_regex(cells, _FORMULA_PATTERN),
        pc.match_substring_regex(cells, _SAFE_CELL_PATTERN),
    )
    if pc.any(is_formula).as_py():
        cells = pc.if_else(is_formula, pc.binary_join_element_wise("'", cells, ""), cells)
    # Any separator that a spreadsheet might split at could otherwise start a formula.
    needs_quotes = pc.match_substring_regex(cells, f'["\n\r\t;{separator}]|,\\s*[-=+@]')
    if not pc.any(needs_quotes).as_py():
        return cells
    quoted_cells = pc.binary_join_element_wise('"', pc.replace_substring(cells, '"', '""'), '"', "")
    return pc.if_else(needs_quotes, quoted_cells, cells)
