"""Reading SPSS, Stata and SAS files, with their value labels and declared missing values."""

import pickle
import subprocess
import sys
from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clusterviz.core.decisions import Decision, RecoveryAction
from clusterviz.core.errors import InputError, wrap_parser_errors
from clusterviz.core.formatting import format_list
from clusterviz.core.memory import require_memory
from clusterviz.core.parallel import run_in_daemon_thread
from clusterviz.core.progress import raise_if_cancelled, report_progress
from clusterviz.data.from_dataframe import convert_frame
from clusterviz.data.inference.columns import is_numeric_type
from clusterviz.data.source_table import SourceColumn, SourceTable, to_floats
from clusterviz.data.table import check_byte_count, check_table_size

_READER_NAMES = {
    "SPSS": "read_sav",
    "SPSS portable": "read_por",
    "Stata": "read_dta",
    "SAS": "read_sas7bdat",
    "SAS transport": "read_xport",
}
_BYTES_PER_CELL = 60.0  # pyreadstat returns Python objects
_MIN_SCALE_LEVELS = 3


def read_statistical_file(path: Path, format_name: str, encoding: str) -> SourceTable:
    """Read the file at `path` in a subprocess. `format_name` is a key of `_READER_NAMES`."""
    script = Path(__file__).with_name("statistical_process.py")
    command = [sys.executable, "-P", str(script), _READER_NAMES[format_name], str(path)]
    if encoding != "auto" and format_name != "SPSS portable":
        command.append(encoding.removesuffix("-sig"))
    report_progress("Reading")
    with (
        wrap_parser_errors(f"It is damaged, or not a {format_name} file in a known encoding"),
        subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        ) as process,
    ):
        try:
            return run_in_daemon_thread(partial(_receive_table, process.stdout, format_name))
        finally:
            process.kill()


def _receive_table(stream: Any, format_name: str) -> SourceTable:
    """Build a table from the pickles that statistical_process.py writes to `stream`."""

    def receive_value() -> Any:
        try:
            value = pickle.load(stream)
        except EOFError:
            raise ValueError("the reader crashed on it") from None
        if isinstance(value, Exception):
            raise value
        return value

    row_count, column_count = receive_value()
    check_table_size(row_count, column_count)
    check_byte_count(8.0 * row_count * column_count)
    require_memory(_BYTES_PER_CELL * row_count * column_count, "It")
    names, metadata = receive_value()
    columns = [convert_frame({name: receive_value()}).columns[0] for name in names]
    if not columns:
        raise InputError("It has no variables.")
    return _apply_metadata(SourceTable(columns, format_name), SimpleNamespace(**metadata))


def _apply_metadata(table: SourceTable, metadata: SimpleNamespace) -> SourceTable:
    """Apply the value labels, missing ranges and storage types in `metadata` to `table`."""
    labels_by_name = metadata.variable_value_labels
    label_set_counts = Counter(frozenset(labels.items()) for labels in labels_by_name.values())
    columns = []
    scale_names = []
    for column in table.columns:
        raise_if_cancelled()
        labels = labels_by_name.get(column.name, {})
        ranges = [
            (bounds["lo"], bounds["hi"]) for bounds in metadata.missing_ranges.get(column.name, ())
        ]
        if pa.types.is_string(column.values.type):
            columns.append(_apply_string_labels(column, labels, [low for low, _ in ranges]))
        elif is_numeric_type(column.values.type):
            if metadata.readstat_variable_types.get(column.name) == "float":
                column = replace(column, values=column.values.cast(pa.float32()))
            # Items that share one set of labels are a rating scale, whatever their declared level.
            is_shared = (
                label_set_counts[frozenset(labels.items())] > 1 and len(labels) >= _MIN_SCALE_LEVELS
            )
            is_scale = is_shared or metadata.variable_measure.get(column.name) == "ordinal"
            columns.append(_apply_numeric_labels(column, labels, ranges, is_scale=is_scale))
            if is_scale and labels:
                scale_names.append(column.name)
        else:
            columns.append(column)
    table = replace(table, columns=columns)
    if scale_names:
        text = f"Labelled rating scales are read as their numbers in {format_list(scale_names)}."
        table = table.add_decisions(
            Decision(text, RecoveryAction("Read as text", {"as_text": scale_names}))
        )
    return table


def _apply_string_labels(
    column: SourceColumn, labels: dict[Any, str], missing_values: list[str]
) -> SourceColumn:
    missing_texts = [labels.get(value, value) for value in missing_values]
    if not labels:
        return replace(column, missing_texts=missing_texts)
    indices = pc.index_in(column.values, pa.array(list(map(str, labels))))
    values = pc.coalesce(pa.array(list(labels.values())).take(indices), column.values)
    return replace(column, values=values, is_categorical=True, missing_texts=missing_texts)


def _apply_numeric_labels(
    column: SourceColumn,
    labels: dict[Any, str],
    missing_ranges: list[tuple[float, float]],
    *,
    is_scale: bool,
) -> SourceColumn:
    """Attach `labels` and `missing_ranges` to `column`.

    The column becomes categorical if all its non-missing values have labels, unless `is_scale`.
    """
    value_labels = tuple(
        (float(code), label) for code, label in labels.items() if not isinstance(code, str)
    )
    column = replace(column, value_labels=value_labels, missing_ranges=missing_ranges)
    codes = to_floats(column.values)
    codes[column.find_declared_missing(codes)] = np.nan
    is_labeled = np.isin(codes, [code for code, _ in value_labels])
    is_fully_labeled = is_labeled.any() and np.all(is_labeled | np.isnan(codes))
    return replace(column, is_categorical=bool(is_fully_labeled) and not is_scale)
