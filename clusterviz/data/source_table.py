"""The table that a reader returns, before any column type is inferred."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import batched
from typing import Any

import numpy as np
import pyarrow as pa

from clusterviz.core.array_types import Floats, Mask
from clusterviz.core.decisions import Decision
from clusterviz.core.progress import report_progress
from clusterviz.data.cell_text import format_values
from clusterviz.data.table import Cells, Role, check_table_size

_CELLS_PER_BATCH = 20_000
_MIN_VECTORIZED_COUNT = 50


class FormattedNumber(str):
    """The text, with a decimal point, of a cell that a workbook stores as a number."""


@dataclass(frozen=True, eq=False)
class SourceColumn:
    """The values of one column, with what the source declares about them."""

    name: str  # empty if the source gives none
    values: Cells = field(repr=False)  # of any Arrow type
    # Marks the strings that were stored as numbers. Their decimal mark is always a point.
    stored_number_mask: Mask | None = None
    is_categorical: bool = False  # whether every value is a category, even "1" or "NA"
    role: Role | None = None
    missing_ranges: Sequence[tuple[float, float]] = ()  # inclusive bounds of missing-value codes
    missing_texts: Sequence[str] = ()  # the missing-value codes among strings
    value_labels: tuple[tuple[float, str], ...] = ()

    def find_declared_missing(self, numbers: Floats) -> Mask:
        """Return a mask of the `numbers` that lie in one of `missing_ranges`."""
        is_missing = np.zeros(len(numbers), bool)
        for low, high in self.missing_ranges:
            is_missing |= (numbers >= low) & (numbers <= high)
        return is_missing

    def filter(self, row_mask: Mask) -> SourceColumn:
        is_stored = self.stored_number_mask
        return replace(
            self,
            values=self.values.filter(pa.array(row_mask)),
            stored_number_mask=None if is_stored is None else is_stored[row_mask],
        )


@dataclass(frozen=True, eq=False)
class SourceTable:
    """The columns that a reader returns, with the decisions that it made."""

    columns: list[SourceColumn]
    format_description: str = ""  # a short description of the file format
    decisions: tuple[Decision, ...] = ()
    separator: str = ","  # the field separator, which is evidence for the decimal mark

    def __len__(self) -> int:
        return len(self.columns[0].values)

    def get_row(self, index: int) -> list[str]:
        """Return the trimmed cells of row `index`. Every column must hold strings."""
        return [(column.values[index].as_py() or "").strip() for column in self.columns]

    def drop_rows(self, row_indices: Any, decision: Decision | None) -> SourceTable:
        """Return the table without `row_indices` (indices or a slice), recording `decision`."""
        row_mask = np.ones(len(self), bool)
        row_mask[row_indices] = False
        table = replace(self, columns=[column.filter(row_mask) for column in self.columns])
        return table if decision is None else table.add_decisions(decision)

    def drop_last_rows(self, row_count: int, decision: Decision | None = None) -> SourceTable:
        return self.drop_rows(slice(-row_count, None), decision) if row_count else self

    def add_decisions(self, *decisions: Decision) -> SourceTable:
        return replace(self, decisions=(*self.decisions, *decisions))


def collect_columns(
    names: Sequence[str],
    rows: Iterator[Sequence[Any]],
    format_cell: Callable[[Any], str | None] = lambda cell: cell,
    expected_row_count: int = 0,
) -> list[SourceColumn]:
    """Convert `rows` to one string column per entry of `names`, applying `format_cell`.

    The rows are converted in batches, since Python objects take several times the memory of Arrow
    arrays. `expected_row_count` is used only to report progress.
    """
    chunks: list[list[Cells]] = [[] for _ in names]
    masks: list[list[Mask]] = [[np.zeros(0, bool)] for _ in names]
    row_count = 0
    for batch in batched(rows, _CELLS_PER_BATCH // len(names) + 1, strict=False):
        row_count += len(batch)
        check_table_size(row_count, len(names))
        report_progress(
            "Reading", min(row_count / expected_row_count, 1) if expected_row_count else None
        )
        for index, values in enumerate(zip(*batch, strict=True)):
            if len(values) > _MIN_VECTORIZED_COUNT and set(map(type, values)) == {float}:
                chunks[index].append(format_values(pa.array(values, pa.float64())))
                masks[index].append(np.ones(len(values), bool))
            else:
                cells = list(map(format_cell, values))
                chunks[index].append(pa.array(cells, pa.string()))
                masks[index].append(np.array([type(cell) is FormattedNumber for cell in cells]))
    return [
        SourceColumn(name, pa.chunked_array(chunk_list, pa.string()), np.concatenate(mask_list))
        for name, chunk_list, mask_list in zip(names, chunks, masks, strict=True)
    ]


def to_floats(values: Cells) -> Floats:
    """Cast `values` to a writable float64 array, with NaN for null, or raise `ArrowInvalid`."""
    numbers = np.empty(len(values))
    start = 0
    # Casting one chunk at a time lets each result be copied while it is in the CPU cache.
    for chunk in values.chunks if isinstance(values, pa.ChunkedArray) else [values]:
        floats = chunk.cast(pa.float64(), safe=False)
        numbers[start : start + len(chunk)] = floats.to_numpy(zero_copy_only=False)
        start += len(chunk)
    return numbers


def to_mask(booleans: Cells) -> Mask:
    """Convert an Arrow boolean array to NumPy, with False for null."""
    return np.asarray(booleans.fill_null(False).to_numpy(zero_copy_only=False))
