"""Dropping the rows and columns of a text file or a sheet that are not data."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from clusterviz.core.array_types import Indices
from clusterviz.core.decisions import Decision, RecoveryAction
from clusterviz.core.errors import InputError
from clusterviz.core.formatting import elide_text, format_count, format_list
from clusterviz.data.import_options import ImportOptions
from clusterviz.data.inference.patterns import is_missing, is_number, is_value
from clusterviz.data.readers.layout import HeaderLayout
from clusterviz.data.readers.rows import is_comment
from clusterviz.data.readers.totals import find_total_rows
from clusterviz.data.source_table import SourceColumn, SourceTable, to_mask

_KEEP_ROWS = RecoveryAction("Keep", {"keep_rows": True})
_MAX_FOOTER_ROWS = 50
_MAX_NAME_WORDS = 3  # as in "Papua New Guinea"


def clean_table(table: SourceTable, layout: HeaderLayout, options: ImportOptions) -> SourceTable:
    """Drop empty rows, repeated headers, comments, footers, totals and unnamed empty columns."""
    table = replace(table, columns=layout.apply_declarations(table.columns))
    if not options.keep_rows:
        table = _drop_empty_rows(table)
        table = _drop_repeated_headers(table, layout)
        table = _drop_comments(table)
    if options.footer_rows is None:
        table = _drop_footer(table)
    if not len(table):
        raise InputError("It has column names but no rows.")
    if not options.keep_rows and (total_labels := find_total_rows(table)):
        labels = [
            repr(elide_text(label, 30)) if label else "unnamed" for label in total_labels.values()
        ]
        count_text = format_count(len(labels), "row")
        text = f"{count_text} of totals or means left out: {format_list(labels)}."
        table = table.drop_rows(list(total_labels), Decision(text, _KEEP_ROWS))
    columns = [column for column in table.columns if column.name or not _is_empty(column)]
    return replace(table, columns=columns or table.columns)


def _find_equal_rows(table: SourceTable, cells: Sequence[str]) -> Indices:
    """Return the indices of the rows of `table` that equal `cells`, filtering column by column."""
    row_indices = None
    for column, cell in zip(table.columns, cells, strict=True):
        candidates = column.values if row_indices is None else column.values.take(row_indices)
        is_equal = pc.equal(candidates, cell)
        if not cell:
            is_equal = pc.or_(is_equal, pc.ascii_is_space(candidates))
        matches = np.flatnonzero(to_mask(is_equal))
        row_indices = matches if row_indices is None else row_indices[matches]
        if not len(row_indices):
            break
    assert row_indices is not None
    return row_indices


def _drop_empty_rows(table: SourceTable) -> SourceTable:
    row_indices = _find_equal_rows(table, [""] * len(table.columns))
    if not len(row_indices):
        return table
    # Trailing empty rows are padding, so they are not reported.
    trailing_indices = len(table) - len(row_indices) + np.arange(len(row_indices))
    inner_count = np.count_nonzero(row_indices < trailing_indices)
    text = f"{format_count(int(inner_count), 'row')} of empty cells skipped."
    return table.drop_rows(row_indices, Decision(text, _KEEP_ROWS) if inner_count else None)


def _drop_repeated_headers(table: SourceTable, layout: HeaderLayout) -> SourceTable:
    for header_row in layout.header_rows:
        cells = header_row.nonempty_cells
        could_be_data = all(is_number(cell) or is_missing(cell) for cell in cells[:200])
        if len(header_row.cells) != len(table.columns) or could_be_data:
            continue
        if len(row_indices := _find_equal_rows(table, header_row.cells)):
            text = f"{format_count(len(row_indices), 'repeated header line')} skipped."
            table = table.drop_rows(row_indices, Decision(text, _KEEP_ROWS))
    return table


def _drop_comments(table: SourceTable) -> SourceTable:
    """Drop the comments that happen to have as many fields as the data."""
    candidates = np.flatnonzero(to_mask(pc.starts_with(table.columns[0].values, "# ")))
    if 2 * len(candidates) > len(table):
        return table
    cells_by_row = {row: table.get_row(row) for row in candidates[:1000].tolist()}
    row_indices = [
        row
        for row, cells in cells_by_row.items()
        if is_comment(cells) and not any(map(is_value, cells[1:]))
    ]
    if not row_indices:
        return table
    return table.drop_rows(
        row_indices,
        Decision(f"{format_count(len(row_indices), 'comment line')} skipped.", _KEEP_ROWS),
    )


def _drop_footer(table: SourceTable) -> SourceTable:
    """Drop the trailing rows that hold a remark in their first cell and nothing else."""
    if len(table.columns) < 2:
        return table
    remarks: list[str] = []
    while len(remarks) < min(len(table) - 2, _MAX_FOOTER_ROWS):
        first_cell, *other_cells = table.get_row(len(table) - 1 - len(remarks))
        if any(other_cells) or is_value(first_cell) or is_missing(first_cell):
            break
        remarks.append(first_cell)
    # A name whose other cells are missing is data. A remark has more words than the names above.
    cells_above = table.columns[0].values[: len(table) - len(remarks)]
    names = [cell or "" for cell in cells_above[-20:].to_pylist()]
    max_word_count = max(len(name.split()) for name in names) if names else 0
    while remarks and not (
        len(remarks[-1].split()) > max(max_word_count + 1, _MAX_NAME_WORDS)
        or (":" in remarks[-1] and ":" not in names[-1])
        or all(map(is_number, names))
    ):
        remarks.pop()
    if not remarks:
        return table
    return table.drop_last_rows(len(remarks), describe_footer(remarks[-1]))


def describe_footer(first_remark: str) -> Decision:
    """Return the decision that reports a skipped footer starting with `first_remark`."""
    text = f"Text under the table skipped: {elide_text(first_remark, 60)!r}."
    return Decision(text, RecoveryAction("Keep", {"footer_rows": 0}))


def _is_empty(column: SourceColumn) -> bool:
    if (column.values[0].as_py() or "").strip():
        return False
    return not pc.max(pc.ascii_trim_whitespace(column.values)).as_py()
