"""The distribution of one column over the clustered rows."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from clusterviz.core.array_types import Floats, Indices, Mask
from clusterviz.core.formatting import elide_text, format_number
from clusterviz.data.table import Column
from clusterviz.workspace.dataset import Dataset

_MAX_BIN_COUNT = 24
_MAX_LABEL_LENGTH = 40


@dataclass(frozen=True, eq=False)
class ColumnBins:
    """A partition of the rows into intervals, or into the values of a discrete column."""

    bin_indices: Indices  # one per row of the features; -1 where the cell is missing
    labels: list[str]  # one per bin
    range_text: str
    is_discrete: bool

    @classmethod
    def from_column(cls, dataset: Dataset, name: str) -> ColumnBins:
        """Bin the column `name`, on the logarithmic scale if it is clustered on that."""
        column = dataset.table.get_column(name)
        if column.numbers is None:
            return _bin_categories(dataset, column)
        values = dataset.features.gather_from_table_rows(column.numbers)
        return _bin_numbers(values, is_logarithmic=name in dataset.spec.log_columns)

    def count_rows(self, row_mask: Mask | None = None) -> Indices:
        """Return the number of rows in each bin, among `row_mask` if it is given."""
        indices = self.bin_indices if row_mask is None else self.bin_indices[row_mask]
        return np.bincount(indices + 1, minlength=len(self.labels) + 1)[1:]


@dataclass(frozen=True, eq=False)
class ColumnSummary:
    """The histogram, the range and the missing count of a column. It holds no value per row."""

    bin_counts: Indices
    selected_counts: Indices | None  # None if there is no selection
    bin_labels: list[str]
    is_discrete: bool
    range_text: str
    missing_count: int  # in the whole table, since those rows are usually not clustered

    @classmethod
    def from_column(cls, dataset: Dataset, name: str, selection_mask: Mask | None) -> ColumnSummary:
        bins = ColumnBins.from_column(dataset, name)
        return cls(
            bins.count_rows(),
            None if selection_mask is None else bins.count_rows(selection_mask),
            bins.labels,
            bins.is_discrete,
            bins.range_text,
            dataset.table.get_column(name).missing_count,
        )


def compute_bin_mask(dataset: Dataset, name: str, first_bin: int, last_bin: int) -> Mask:
    """Return the mask of the rows whose value of column `name` is in an inclusive range of bins."""
    bin_indices = ColumnBins.from_column(dataset, name).bin_indices
    return (bin_indices >= first_bin) & (bin_indices <= last_bin)


def _bin_categories(dataset: Dataset, column: Column) -> ColumnBins:
    """Give the most frequent categories a bin each, and put any others in the last bin."""
    categories = column.categories
    codes = dataset.features.gather_from_table_rows(categories.codes)
    counts = np.bincount(codes + 1, minlength=categories.category_count + 1)[1:]
    present_count = int(np.count_nonzero(counts))
    shown_count = present_count if present_count <= _MAX_BIN_COUNT else _MAX_BIN_COUNT - 1
    shown_codes = np.argsort(-counts, kind="stable")[:shown_count]
    labels = [
        elide_text(str(categories.distinct_values[code]), _MAX_LABEL_LENGTH)
        for code in shown_codes.tolist()
    ]
    if shown_count < present_count:
        labels.append(f"{present_count - shown_count:,} other values")
    bins_by_code = np.full(len(counts) + 1, shown_count)
    bins_by_code[shown_codes] = np.arange(shown_count)
    bins_by_code[-1] = -1
    range_text = f"{present_count:,} {'value' if present_count == 1 else 'values'}"
    return ColumnBins(bins_by_code[codes], labels, range_text, is_discrete=True)


def _bin_numbers(values: Floats, *, is_logarithmic: bool) -> ColumnBins:
    is_finite = np.isfinite(values)
    finite_values = values[is_finite]
    bin_indices = np.full(len(values), -1)
    if not len(finite_values):
        return ColumnBins(bin_indices, [], "", is_discrete=True)
    low, high = float(finite_values.min()), float(finite_values.max())
    range_text = _format_interval(low, high)
    # The first rows rule out most continuous columns without sorting all of them.
    if (
        len(np.unique(finite_values[:1000])) <= _MAX_BIN_COUNT
        and len(distinct_values := np.unique(finite_values)) <= _MAX_BIN_COUNT
    ):
        bin_indices[is_finite] = distinct_values.searchsorted(finite_values)
        labels = [format_number(value, 6, is_data=True) for value in distinct_values.tolist()]
        return ColumnBins(bin_indices, labels, range_text, is_discrete=True)
    fractions = np.linspace(0, 1, _MAX_BIN_COUNT + 1)
    if is_logarithmic and low >= 0:
        shift = float(low == 0)
        edges = np.geomspace(low + shift, high + shift, len(fractions)) - shift
    else:
        edges = low * (1 - fractions) + high * fractions  # `high - low` can overflow
    bin_indices[is_finite] = edges[1:-1].searchsorted(finite_values, side="right")
    labels = [_format_interval(*pair) for pair in pairwise(edges.tolist())]
    return ColumnBins(bin_indices, labels, range_text, is_discrete=False)


def _format_interval(low: float, high: float) -> str:
    texts = dict.fromkeys(format_number(value, 3, is_data=True) for value in (low, high))
    return " to ".join(texts)
