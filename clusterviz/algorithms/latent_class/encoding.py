"""The sufficient statistics of mixed rows, in which a class's log-likelihood is linear."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING

import numpy as np

from clusterviz.core.array_types import Floats, Indices
from clusterviz.core.formatting import format_number
from clusterviz.core.memory import require_memory
from clusterviz.core.progress import raise_if_cancelled
from clusterviz.data.preprocessing.column_transforms import CategoryTransform, NumericTransform
from clusterviz.data.preprocessing.preprocessor import Preprocessor
from clusterviz.numerics.features import Features

if TYPE_CHECKING:
    from scipy.sparse import csr_array

MAX_LEVEL_COUNT = 11  # a numeric column with more distinct values is continuous
_MIN_ROWS_PER_LEVEL = 4
_MIN_RELATIVE_VARIANCE = 1e-4  # of a class in a continuous column, relative to the column's


@dataclass(frozen=True, eq=False)
class DiscreteColumn:
    """A column with a probability for each of its `levels`, which are sorted feature values."""

    name: str
    levels: Floats
    level_names: tuple[str, ...]
    is_ordered: bool

    @property
    def statistic_count(self) -> int:
        return len(self.levels)

    def encode_values(self, values: Floats) -> tuple[Indices, Floats]:
        """Return each value's indicator index and weight, as n x 1 arrays.

        A number counts as its nearest level. An unseen category has weight 0, like a missing cell.
        """
        indices = ((self.levels[1:] + self.levels[:-1]) / 2).searchsorted(values)
        is_known = ~np.isnan(values) if self.is_ordered else self.levels[indices] == values
        return indices[:, None], is_known[:, None].astype(np.float64)


@dataclass(frozen=True, eq=False)
class ContinuousColumn:
    """A column with a normal distribution in each class."""

    transform: NumericTransform
    min_variance: float
    statistic_count = 3

    @property
    def name(self) -> str:
        return self.transform.name

    def encode_values(self, values: Floats) -> tuple[Indices, Floats]:
        """Return the indices and the values of 1, x and x², which are 0 for a missing cell."""
        powers = np.column_stack([~np.isnan(values), values, values * values])
        return np.broadcast_to(np.arange(3), powers.shape), np.nan_to_num(powers)


type EncodedColumn = DiscreteColumn | ContinuousColumn


@dataclass(frozen=True, eq=False)
class Encoding:
    """The distribution type of each column of some mixed `values`."""

    columns: tuple[EncodedColumn, ...]
    values: Floats = field(repr=False)

    @classmethod
    def from_features(cls, features: Features) -> Encoding:
        assert isinstance(features.preprocessor, Preprocessor)
        transforms = features.preprocessor.column_transforms
        return cls(
            tuple(map(_describe_column, transforms, features.values.T, strict=True)),
            features.values,
        )

    @cached_property
    def column_slices(self) -> list[slice]:
        """The range of statistics that belongs to each column."""
        boundaries = accumulate((column.statistic_count for column in self.columns), initial=0)
        return [slice(start, stop) for start, stop in pairwise(boundaries)]

    def get_statistics(self, values: Floats) -> csr_array:
        """Return the sparse n x m statistics of `values`. Those of the fitted rows are cached."""
        return self._fitted_statistics if values is self.values else self._encode_rows(values)

    @cached_property
    def _fitted_statistics(self) -> csr_array:
        return self._encode_rows(self.values)

    def _encode_rows(self, values: Floats) -> csr_array:
        from scipy.sparse import csr_array

        require_memory(100.0 * values.size, "Encoding the responses")
        index_blocks = []
        weight_blocks = []
        for column, column_slice, column_values in zip(
            self.columns, self.column_slices, values.T, strict=True
        ):
            raise_if_cancelled()
            indices, weights = column.encode_values(column_values)
            index_blocks.append(indices + column_slice.start)
            weight_blocks.append(weights)
        weights = np.hstack(weight_blocks)
        row_offsets = np.arange(len(values) + 1) * weights.shape[1]
        return csr_array(
            (weights.ravel(), np.hstack(index_blocks).ravel(), row_offsets),
            (len(values), self.column_slices[-1].stop),
        )


def _describe_column(
    transform: NumericTransform | CategoryTransform, values: Floats
) -> EncodedColumn:
    raise_if_cancelled()
    values = values[~np.isnan(values)]
    levels = np.unique(values) if len(values) else np.zeros(1)
    if isinstance(transform, CategoryTransform):
        names = transform.categories.take(levels.astype(np.int64)).to_pylist()
        return DiscreteColumn(transform.name, levels, tuple(names), is_ordered=False)
    if len(levels) <= max(min(MAX_LEVEL_COUNT, len(values) // _MIN_ROWS_PER_LEVEL), 2):
        numbers = transform.decode_features(levels).round(9)
        names = [format_number(number, 6, is_data=True) for number in numbers]
        return DiscreteColumn(transform.name, levels, tuple(names), is_ordered=True)
    # A class that sits on one repeated value would have an unbounded likelihood. Rounding to the
    # typical spacing of the values adds this variance, so no class can be narrower.
    rounding_variance = np.median(np.diff(levels)) ** 2 / 12
    min_variance = max(rounding_variance, _MIN_RELATIVE_VARIANCE * values.var())
    return ContinuousColumn(transform, float(min_variance))
