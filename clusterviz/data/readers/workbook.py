"""Reading a sheet of an Excel or OpenDocument workbook."""

import datetime
import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from decimal import Decimal
from itertools import islice
from typing import Any

import python_calamine as calamine

from clusterviz.core.decisions import Decision, RecoveryAction
from clusterviz.core.errors import InputError, wrap_parser_errors
from clusterviz.core.formatting import format_list
from clusterviz.core.memory import require_memory
from clusterviz.core.parallel import run_in_daemon_thread
from clusterviz.core.progress import report_progress
from clusterviz.data.cell_text import format_duration
from clusterviz.data.import_options import ImportOptions
from clusterviz.data.readers.cleanup import clean_table
from clusterviz.data.readers.layout import find_layout
from clusterviz.data.readers.number_formats import (
    PERCENT,
    CellFormats,
    parse_column_letters,
    read_cell_formats,
)
from clusterviz.data.readers.rows import Row
from clusterviz.data.readers.triangles import read_triangle
from clusterviz.data.source_table import FormattedNumber, SourceTable, collect_columns
from clusterviz.data.table import check_table_size
from clusterviz.data.zip_validation import check_archive

_SAMPLE_ROWS = 200
_BYTES_PER_CELL = 50.0  # calamine stores a sheet densely, including its empty cells


def read_sheet_names(raw: bytes) -> list[str]:
    with _open_workbook(raw) as workbook:
        return list(workbook.sheet_names)


def read_sheet(raw: bytes, name: str | None, options: ImportOptions) -> SourceTable:
    """Read the sheet `name` or, if it is None, the visible sheet that holds the most numbers."""
    with _open_workbook(raw) as workbook:
        sheet_names = workbook.sheet_names
        if name is not None and name not in sheet_names:
            known_names = format_list([repr(sheet_name) for sheet_name in sheet_names])
            raise InputError(f"It has no sheet {name!r}, only {known_names}.")
        worksheets = [
            metadata
            for metadata in workbook.sheets_metadata
            if metadata.typ == calamine.SheetTypeEnum.WorkSheet
        ]
        visible_names = [
            metadata.name
            for metadata in worksheets
            if metadata.visible == calamine.SheetVisibleEnum.Visible
        ]
        candidate_names = [name] if name else visible_names or sheet_names
        sheets = (_load_sheet(workbook, sheet_name) for sheet_name in candidate_names)
        sheet = max(sheets, key=_estimate_number_count)
        if not sheet.height:
            raise InputError(f"The sheet {sheet.name!r} is empty.")
        check_table_size(sheet.height, sheet.width)
        is_zip = raw.startswith(b"PK")
        formats = read_cell_formats(zipfile.ZipFile(io.BytesIO(raw)), sheet.name) if is_zip else {}
        table = _read_cells(sheet, formats, options)
    format_description = f"Sheet {sheet.name!r}"
    if len(sheet_names) > 1:
        format_description += f", one of {len(sheet_names)}"
    if name is None and len(visible_names) > 1:
        text = f"Of {len(visible_names)} sheets, {sheet.name!r} has the most numbers."
        table = table.add_decisions(Decision(text, RecoveryAction("Change")))
    return replace(table, format_description=format_description)


@contextmanager
def _open_workbook(raw: bytes) -> Iterator[calamine.CalamineWorkbook]:
    with wrap_parser_errors("It is not a workbook, or it is damaged"):
        if raw.startswith(b"PK"):
            _check_archive(zipfile.ZipFile(io.BytesIO(raw)))
        try:
            yield run_in_daemon_thread(
                lambda: calamine.CalamineWorkbook.from_filelike(io.BytesIO(raw))
            )
        except calamine.PasswordError:
            raise InputError("It is protected by a password.") from None


def _check_archive(archive: zipfile.ZipFile) -> None:
    """Validate `archive`, and check that the declared range of each XLSX sheet fits in memory."""
    check_archive(archive)
    for entry in archive.namelist():
        if entry.startswith("xl/worksheets/") and entry.endswith(".xml"):
            with archive.open(entry) as sheet:
                match = re.search(rb'dimension ref="\w+:([A-Z]+)(\d+)"', sheet.read(4096))
            if match:
                cell_count = parse_column_letters(match[1]) * int(match[2])
                subject = f"A sheet that extends to cell {(match[1] + match[2]).decode()}"
                require_memory(_BYTES_PER_CELL * cell_count, subject)


def _load_sheet(workbook: calamine.CalamineWorkbook, name: str) -> calamine.CalamineSheet:
    report_progress("Opening the sheets")
    return run_in_daemon_thread(lambda: workbook.get_sheet_by_name(name, load_merged_cells=False))


def _estimate_number_count(sheet: calamine.CalamineSheet) -> float:
    """Estimate the count of numbers in `sheet` from its first rows.

    Any other non-empty cell has a weight of 0.1, which breaks ties.
    """
    rows = list(islice(sheet.iter_rows(), _SAMPLE_ROWS)) if sheet.height else []
    cells = (cell for row in rows for cell in row if cell != "")
    weighted_count = sum(1 if type(cell) in (int, float) else 0.1 for cell in cells)
    return weighted_count * sheet.height / max(len(rows), 1)


def _read_cells(
    sheet: calamine.CalamineSheet, formats: CellFormats, options: ImportOptions
) -> SourceTable:
    def iter_values(first_index: int) -> Iterator[list[Any]]:
        # The rows start at the top of the sheet, but the columns at the first non-empty column.
        first_column = sheet.start[1] if sheet.start else 0
        for index, values in islice(enumerate(sheet.iter_rows()), first_index, None):
            for column, cell_format in formats.get(index, {}).items():
                if 0 <= (position := column - first_column) < len(values):
                    values[position] = _apply_format(_format_cell(values[position]), cell_format)
            yield values

    def iter_rows() -> Iterator[Row]:
        skipped_count = options.skip_rows or 0
        for line_number, values in enumerate(iter_values(skipped_count), skipped_count + 1):
            yield Row(line_number, list(map(_format_cell, values)))

    sample = list(islice((row for row in iter_rows() if row.nonempty_cells), _SAMPLE_ROWS))
    if options.header == "auto" and (triangle := read_triangle(sample, iter_rows)):
        return triangle
    layout = find_layout(sample, options)
    body = iter_values(layout.first_data_line - 1)
    columns = collect_columns(layout.names, body, _format_cell, sheet.height)
    table = SourceTable(columns, decisions=layout.decisions)
    return clean_table(table.drop_last_rows(options.footer_rows or 0), layout, options)


def _format_cell(value: object) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    if isinstance(value, int | float):
        return FormattedNumber(repr(value).removesuffix(".0"))
    if isinstance(value, datetime.timedelta):
        return format_duration(value // datetime.timedelta(milliseconds=1), 3)
    return str(value) if isinstance(value, datetime.date | datetime.time) else "#N/A"


def _apply_format(cell: str, cell_format: str) -> str:
    """Apply `cell_format` to `cell` without rounding, if the cell is a stored number."""
    if not isinstance(cell, FormattedNumber):
        return cell
    if cell_format == PERCENT:
        return FormattedNumber(f"{Decimal(cell).scaleb(2):f}%")
    digit_count = cell_format.count("0")
    if not cell.isdecimal() or len(cell) > digit_count:
        return cell
    digits = iter(cell.zfill(digit_count))
    return "".join(next(digits) if character == "0" else character for character in cell_format)
