"""Export of a table as an XLSX workbook. Text is never written as a formula."""

import datetime
import io
import re
import traceback
from collections.abc import Sequence
from decimal import Decimal
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import xlsxwriter

from clusterviz.core.errors import InputError
from clusterviz.core.parallel import run_in_daemon_thread
from clusterviz.core.progress import report_progress
from clusterviz.data.cell_text import format_values
from clusterviz.data.inference import patterns
from clusterviz.data.inference.columns import convert_to_floats
from clusterviz.data.inference.durations import parse_durations
from clusterviz.data.inference.numbers import DecimalMark, parse_with_best_mark
from clusterviz.data.table import Cells, Table
from clusterviz.persistence.export_values import get_typed_values, has_codes

_MAX_ROWS = 1_048_575
_MAX_COLUMNS = 16_384
_MAX_CHARACTERS = 32_767
_MAX_DIGITS = 15
_MIN_EXPONENT_DISPLAY = 1e11  # The General format uses scientific notation from this value.
_CELLS_PER_BATCH = 20_000
_TEMPORAL_FORMATS = {
    datetime.date: "yyyy-mm-dd",
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",
    datetime.time: "hh:mm:ss",
    datetime.timedelta: "[h]:mm:ss",
}
_DURATION_PATTERN = r"^[0-9]{1,6}:[0-5][0-9]:[0-5][0-9](?:\.[0-9]{1,3})?$"
_AFFIXED_NUMBER_PATTERN = (
    f"^(?P<sign>[-−]?)(?P<prefix>(?:{patterns.CURRENCY} ?)?)(?P<number>[-−]?[0-9.,]*[0-9])"
    f"(?P<suffix>(?:{patterns.SPACE}?[^0-9 ]+)?)$"
)


class _ExactFloat(float):
    """A float that is formatted without loss of precision."""

    def __format__(self, specification: str) -> str:
        """Ignore `specification`: XlsxWriter requests 16 digits, but some floats need 17."""
        return repr(float(self)).removesuffix(".0").upper()


class _StyledNumber(NamedTuple):
    """A cell value with its Excel number format."""

    value: float
    number_format: str


def build_workbook(table: Table) -> bytes:
    """Return the content of an XLSX file that has `table` as its only sheet."""
    if len(table) > _MAX_ROWS or len(table.columns) > _MAX_COLUMNS:
        raise InputError(
            f"Excel holds at most {_MAX_ROWS:,} rows and {_MAX_COLUMNS:,} columns. "
            "Export to CSV or Parquet."
        )
    output = io.BytesIO()
    with TemporaryDirectory(ignore_cleanup_errors=True) as temporary_directory:
        workbook = xlsxwriter.Workbook(
            output, {"constant_memory": True, "use_zip64": True, "tmpdir": temporary_directory}
        )
        _write_sheet(_SheetWriter(workbook), table)
        try:
            run_in_daemon_thread(workbook.close)
        except xlsxwriter.exceptions.FileCreateError as error:
            # Clearing the frames releases and closes the partly written archive.
            traceback.clear_frames(error.args[0].__traceback__)
            raise error.args[0] from None
    return output.getvalue()


def _write_sheet(writer: _SheetWriter, table: Table) -> None:
    writer.write_row(0, table.column_names)
    decimal_mark = table.decimal_mark
    columns = [
        (
            _convert_for_excel(get_typed_values(column)),
            column.kind == "number" and not has_codes(column),
        )
        for column in table.columns
    ]
    batch_size = _CELLS_PER_BATCH // len(columns) + 1
    for start in range(0, len(table), batch_size):
        report_progress("Writing", start / len(table))
        batches = []
        for values, is_numeric in columns:
            batch = values[start : start + batch_size]
            if is_numeric and pa.types.is_string(batch.type):
                batches.append(_format_numbers(batch, decimal_mark))
            else:
                batches.append(batch.to_pylist())
        for row, cells in enumerate(zip(*batches, strict=True), start + 1):
            writer.write_row(row, cells)


def _convert_for_excel(values: Cells) -> Cells:
    """Convert `values` to a type that Excel supports.

    Times with a time zone or with sub-millisecond precision become text.
    """
    if (
        pa.types.is_string(values.type)
        and pc.all(pc.match_substring_regex(values, _DURATION_PATTERN)).as_py()
    ):
        milliseconds = pa.array(np.round(1000 * parse_durations(values)), from_pandas=True)
        return milliseconds.cast(pa.int64()).cast(pa.duration("ms"))
    if pa.types.is_float32(values.type):
        return pa.array(convert_to_floats(values), from_pandas=True)
    if not hasattr(values.type, "unit"):
        return values
    millisecond_types = {
        pa.TimestampType: pa.timestamp("ms"),
        pa.DurationType: pa.duration("ms"),
    }
    try:
        if getattr(values.type, "tz", None) is None:
            return values.cast(millisecond_types.get(type(values.type), pa.time32("ms")))
    except pa.ArrowInvalid:
        pass
    return format_values(values)


def _format_numbers(cells: Cells, decimal_mark: DecimalMark) -> list[Any]:
    """Convert "12%", "$5" and "-3.5 °C" to numbers whose format shows the sign or the unit."""
    parts = pc.extract_regex(pc.utf8_trim_whitespace(cells), _AFFIXED_NUMBER_PATTERN)
    signed_numbers = pc.binary_join_element_wise(
        pc.struct_field(parts, "sign"), pc.struct_field(parts, "number"), ""
    )
    numbers = parse_with_best_mark(signed_numbers, decimal_mark).tolist()
    return [
        cell if part is None or np.isnan(number) else _format_number(cell, number, part)
        for cell, number, part in zip(cells.to_pylist(), numbers, parts.to_pylist(), strict=True)
    ]


def _format_number(cell: str, number: float, parts: dict[str, str]) -> Any:
    """Return `number` with its prefix and suffix as a format, or `cell` for an unknown unit."""
    prefix = parts["prefix"]
    suffix = parts["suffix"]
    unit = suffix.strip()
    is_unit = unit.lower() in patterns.UNITS or re.fullmatch(patterns.CURRENCY, unit)
    if unit and not is_unit:
        return cell
    if unit == "%":
        exact_number = Decimal(repr(number)).normalize()
        decimal_count = max(-int(exact_number.as_tuple().exponent), 0)
        return _StyledNumber(
            float(exact_number.scaleb(-2)), f"0.{'0' * decimal_count}".rstrip(".") + "%"
        )
    if not prefix and not unit:
        return number
    return _StyledNumber(number, f'"{prefix}"General"{suffix}"'.replace('""', ""))


class _SheetWriter:
    """Writes rows to a new worksheet, choosing each cell's Excel type and number format."""

    def __init__(self, workbook: Any) -> None:
        self._workbook = workbook
        self._sheet = workbook.add_worksheet()
        self._sheet.freeze_panes(1, 0)
        self._styles: dict[str, Any] = {}

    def write_row(self, row: int, cells: Sequence[Any]) -> None:
        for column, cell in enumerate(cells):
            if cell is not None:
                self._write_cell(row, column, cell)

    def _write_cell(self, row: int, column: int, cell: Any) -> None:
        if isinstance(cell, bool):
            self._sheet.write_boolean(row, column, cell)
        elif isinstance(cell, _StyledNumber):
            self._sheet.write_number(row, column, cell.value, self._get_style(cell.number_format))
        elif isinstance(cell, int | float | Decimal) and _is_exact_in_excel(cell):
            value = _ExactFloat(cell)
            is_long_integer = (
                _MIN_EXPONENT_DISPLAY <= abs(value) < 10**_MAX_DIGITS and value.is_integer()
            )
            self._sheet.write_number(
                row, column, value, self._get_style("0") if is_long_integer else None
            )
        elif type(cell) in _TEMPORAL_FORMATS and _is_in_excel_range(cell):
            self._sheet.write_datetime(
                row, column, cell, self._get_style(_TEMPORAL_FORMATS[type(cell)])
            )
        else:
            self._write_text(row, column, f"{cell:f}" if isinstance(cell, Decimal) else str(cell))

    def _write_text(self, row: int, column: int, text: str) -> None:
        if len(text) > _MAX_CHARACTERS:
            raise InputError(f"A cell in row {row:,} is too long for Excel. Export to CSV.")
        if text.startswith("<r>"):  # XlsxWriter would treat this as rich-text markup.
            self._sheet.write_rich_string(row, column, "<", "r", text[2:])
        else:
            self._sheet.write_string(row, column, text)

    def _get_style(self, number_format: str) -> Any:
        if number_format not in self._styles:
            self._styles[number_format] = self._workbook.add_format({"num_format": number_format})
        return self._styles[number_format]


def _is_exact_in_excel(number: float | Decimal) -> bool:
    """Return whether `number` is a finite float or has at most `_MAX_DIGITS` digits."""
    if isinstance(number, float):
        return bool(np.isfinite(number))
    integer_digits, _, fraction_digits = f"{Decimal(number):f}".partition(".")
    return len((integer_digits + fraction_digits.rstrip("0")).lstrip("-0")) <= _MAX_DIGITS


def _is_in_excel_range(value: Any) -> bool:
    """Return whether the temporal `value` is neither negative nor dated 1900 or earlier."""
    if isinstance(value, datetime.timedelta):
        return value >= datetime.timedelta(0)
    return not isinstance(value, datetime.date) or value.year > 1900
