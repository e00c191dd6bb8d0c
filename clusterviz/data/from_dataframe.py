"""Conversion of data frames (pandas, Polars, Arrow) and dicts of columns to source tables."""

import ast
import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clusterviz.core.errors import InputError
from clusterviz.core.progress import raise_if_cancelled
from clusterviz.data.cell_text import format_values
from clusterviz.data.source_table import FormattedNumber, SourceColumn, SourceTable, collect_columns
from clusterviz.data.table import Cells, check_table_size, deduplicate_names

# NumPy's unit for each frequency of a pandas period that has one.
_PERIOD_UNITS = {"Y": "Y", "A": "Y", "M": "M", "D": "D", "h": "h", "min": "m", "s": "s"}
_WEEKDAYS = ("THU", "FRI", "SAT", "SUN", "MON", "TUE", "WED")  # 1970-01-01 was a Thursday


def convert_frame(frame: Any) -> SourceTable:
    """Convert `frame` without inferring any type. A pandas index becomes identifier columns."""
    if hasattr(frame, "iloc"):
        columns = _convert_pandas(frame)
    elif isinstance(frame, Mapping):
        columns = [_convert_sequence(str(name), values) for name, values in frame.items()]
    else:
        try:
            columns = _convert_arrow(pa.table(frame))
        except (pa.ArrowException, TypeError, ValueError) as error:
            raise InputError(f"The data cannot be converted to a table: {error}.") from None
    if not columns or not len(columns[0].values):
        raise InputError("The data has no rows or no columns.")
    for column in columns:
        if len(column.values) != len(columns[0].values):
            raise InputError(
                f"All columns must have one length, but {columns[0].name!r} has "
                f"{len(columns[0].values):,} values and {column.name!r} has {len(column.values):,}."
            )
    return SourceTable(columns)


def _convert_pandas(frame: Any) -> list[SourceColumn]:
    check_table_size(*frame.shape)
    columns = [_convert_sequence(_format_label(label), series) for label, series in frame.items()]
    if type(frame.index).__name__ == "RangeIndex" and frame.index.name is None:
        return columns
    levels = [
        _convert_sequence("" if name is None else str(name), frame.index.get_level_values(level))
        for level, name in enumerate(frame.index.names)
    ]
    return _prepend_index(levels, columns)


def _format_label(label: object) -> str:
    """Format a column `label`, joining its levels with spaces as for a multi-row header."""
    return " ".join(map(str, label)).strip() if isinstance(label, tuple) else str(label)


def _convert_arrow(table: pa.Table) -> list[SourceColumn]:
    columns = [
        _create_column(field.name, values, field.metadata or {})
        for field, values in zip(table.schema, table.columns, strict=True)
    ]
    pandas_metadata = table.schema.pandas_metadata or {}
    levels = []
    for entry in pandas_metadata.get("index_columns", ()):
        if isinstance(entry, str) and entry in table.column_names:
            level = next(column for column in columns if column.name == entry)
            columns.remove(level)
            levels.append(replace(level, name="") if entry.startswith("__index_level_") else level)
        elif isinstance(entry, dict) and entry["name"] is not None:  # a range, stored by its bounds
            values = entry["start"] + entry["step"] * np.arange(len(table))
            levels.append(SourceColumn(str(entry["name"]), pa.chunked_array([values])))
    if len(pandas_metadata.get("column_indexes", ())) > 1:
        # A multi-level column label is stored as the repr of a tuple.
        columns = [
            replace(column, name=_format_label(ast.literal_eval(column.name))) for column in columns
        ]
    return _prepend_index(levels, columns)


def _prepend_index(levels: list[SourceColumn], columns: list[SourceColumn]) -> list[SourceColumn]:
    """Prepend the index `levels` to `columns` as identifiers. A name clash renames the level."""
    all_names = [column.name for column in columns] + [level.name or "index" for level in levels]
    names = deduplicate_names(all_names)[len(columns) :]
    identifiers = (
        replace(level, name=name, role="identifier")
        for level, name in zip(levels, names, strict=True)
    )
    return [*identifiers, *columns]


def _convert_sequence(name: str, values: Any) -> SourceColumn:
    raise_if_cancelled()
    if isinstance(values, str | bytes) or not hasattr(values, "__iter__"):
        raise InputError(f"Column {name!r} must be a sequence, not {type(values).__name__}.")
    dtype = getattr(values, "dtype", None)
    if getattr(dtype, "kind", "") == "c":
        raise InputError(f"Column {name!r} holds complex numbers, which are not supported.")
    if hasattr(dtype, "fill_value"):  # a pandas sparse array
        values = np.asarray(values)
    if not hasattr(values, "__len__"):
        values = list(values)
    with suppress(pa.ArrowException, OverflowError, TypeError, ValueError):
        array = (
            values if isinstance(values, pa.ChunkedArray) else pa.array(values, from_pandas=True)
        )
        return _create_column(name, pa.table([array], [""])[0], {})
    return collect_columns([name], ([value] for value in values), _format_object)[0]


def _format_object(value: object) -> str | None:
    """Format a value of a column that mixes types."""
    if value is None or (not isinstance(value, str) and str(value) in ("nan", "NaT", "<NA>")):
        return None
    if isinstance(value, int | float | np.integer | np.floating) and not isinstance(value, bool):
        return FormattedNumber(value)
    return str(value).encode(errors="replace").decode()


def _create_column(name: str, values: Cells, metadata: Mapping[bytes, bytes]) -> SourceColumn:
    """Cast `values` to a type that later steps support. `metadata` is the Arrow field metadata."""
    value_type = values.type
    # Unless pandas is imported, Arrow represents a period as an integer with field metadata.
    if metadata.get(b"ARROW:extension:name") == b"pandas.period":
        frequency = json.loads(metadata[b"ARROW:extension:metadata"])["freq"]
        return SourceColumn(name, _format_periods(values, frequency), is_categorical=True)
    if getattr(value_type, "extension_name", "") == "pandas.period":
        ordinals = pa.chunked_array([chunk.storage for chunk in values.chunks])
        return SourceColumn(name, _format_periods(ordinals, value_type.freq), is_categorical=True)
    if pa.types.is_dictionary(value_type):
        decoded_column = _create_column(name, values.cast(value_type.value_type), {})
        return replace(decoded_column, is_categorical=True)
    if pa.types.is_float16(value_type):
        values = values.cast(pa.float32())
    elif pa.types.is_null(value_type):
        values = values.cast(pa.float64())
    elif isinstance(value_type, pa.BaseExtensionType):
        texts = [None if value is None else str(value) for value in values.to_pylist()]
        values = pa.chunked_array([texts], pa.string())
    elif not (pa.types.is_primitive(value_type) or pa.types.is_decimal(value_type)):
        values = format_values(values)
    return SourceColumn(name, values)


def _format_periods(ordinals: Cells, frequency: str) -> Cells:
    """Format the pandas period `ordinals`, which count from 1970, as pandas prints them."""
    base, _, anchor = frequency.partition("-")
    counts = ordinals.fill_null(0).to_numpy()
    if base == "Q":
        texts = [f"{1970 + count // 4}Q{count % 4 + 1}" for count in counts.tolist()]
    elif base == "W":
        anchor_offset = (_WEEKDAYS.index(anchor) - 3) % 7
        last_days = (7 * (counts - 1) + anchor_offset + 3).astype("datetime64[D]")
        texts = [f"{day - np.timedelta64(6, 'D')}/{day}" for day in last_days]
    elif base in _PERIOD_UNITS:
        texts = np.datetime_as_string(counts.astype(f"datetime64[{_PERIOD_UNITS[base]}]")).tolist()
    else:
        raise InputError(
            f"Periods of frequency {frequency!r} are not supported; convert them to dates."
        )
    return pc.if_else(pc.is_valid(ordinals), pa.chunked_array([texts], pa.string()), None)
