"""The fitted mapping from the cells of one column to feature values."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from clusterviz.core.array_types import Floats
from clusterviz.core.errors import create_column_error
from clusterviz.core.formatting import elide_text
from clusterviz.data.table import Cells, Column


@dataclass(frozen=True)
class NumericTransform:
    """Maps `x` to `(x - offset) / scale_factor`, after `log10(x + log_shift)` if that is set."""

    name: str
    offset: float = 0.0
    scale_factor: float = 1.0
    log_shift: float | None = None
    fill_value: float | None = None  # replaces a missing cell; on the scale of `encode`

    def encode(self, column: Column) -> Floats:
        """Return the unscaled values of `column`, with NaN where missing or without a logarithm."""
        if column.numbers is None:
            if column.missing_count == len(column):  # an empty column has no type
                return np.full(len(column), np.nan)
            raise create_column_error(f"Column {self.name!r} does not hold numbers.", self.name)
        return self.encode_numbers(column.numbers)

    def encode_numbers(self, numbers: Floats) -> Floats:
        if self.log_shift is None:
            return numbers
        shifted = numbers + self.log_shift
        return np.log10(shifted, out=np.full(len(shifted), np.nan), where=shifted > 0)

    def decode_features(self, values: Floats) -> Floats:
        """Convert scaled `values` back to the column's own units."""
        encoded = values * self.scale_factor + self.offset
        return encoded if self.log_shift is None else 10**encoded - self.log_shift

    @property
    def feature_names(self) -> tuple[str, ...]:
        return (self.name,)

    def write_features(self, encoded: Floats, output: Floats) -> None:
        """Write the scaled `encoded` values to the n x 1 array `output`."""
        np.divide(encoded - self.offset, self.scale_factor, out=output[:, 0])


@dataclass(frozen=True, eq=False)
class CategoryTransform:
    """Maps each category to its index in `categories`, and an unseen one to a larger code."""

    name: str
    categories: Cells
    fill_value: float | None = None  # the code that replaces a missing cell
    scale_factor: float = 1.0

    offset = 0.0
    log_shift = None

    @property
    def feature_names(self) -> tuple[str, ...]:
        return (self.name,)

    def write_features(self, encoded: Floats, output: Floats) -> None:
        output[:, 0] = encoded

    def encode(self, column: Column) -> Floats:
        """Return the category codes of `column`, with NaN where missing."""
        import pyarrow.compute as pc

        if column.text is None:
            raise create_column_error(f"Column {self.name!r} does not hold text.", self.name)
        own = column.categories
        codes = pc.index_in(own.distinct_values, self.categories).fill_null(-1).to_numpy()
        unseen_codes = len(self.categories) + np.arange(len(codes))
        # The appended NaN is at index -1, which is the code of a missing cell.
        return np.asarray(np.append(np.where(codes < 0, unseen_codes, codes), np.nan)[own.codes])


@dataclass(frozen=True, eq=False)
class OneHotTransform(CategoryTransform):
    """Maps each category to an indicator divided by `scale_factor`, and an unseen one to zeros."""

    has_other_feature: bool = False  # whether one more indicator stands for all other categories

    @cached_property
    def feature_names(self) -> tuple[str, ...]:
        values = [elide_text(value, 40) for value in self.categories.to_pylist()]
        if self.has_other_feature:
            values.append("(other)")
        return tuple(f"{self.name}={value}" for value in values)

    def write_features(self, encoded: Floats, output: Floats) -> None:
        codes = encoded.clip(max=len(self.categories))
        np.divide(codes[:, None] == np.arange(output.shape[1]), self.scale_factor, out=output)


type ColumnTransform = NumericTransform | CategoryTransform


def find_log_shift(column: Column) -> float:
    """Return 1 for a column that has zeros, as counts do, so that it becomes log(1 + x)."""
    if column.numbers is None or (minimum := np.nanmin(column.numbers)) < 0:
        cause = "does not hold numbers" if column.numbers is None else "has negative numbers"
        raise create_column_error(
            f"Column {column.name!r} {cause}, so it has no logarithm.", column.name
        )
    return float(minimum == 0)


def check_finite(column: Column, minimum: float, maximum: float) -> None:
    """Raise an error that names the row if the range of `column` is infinite or overflows."""
    if np.isfinite(float(maximum) - float(minimum)):
        return
    row_index = int(np.nanargmax(np.abs(column.floats)))
    cause = "an infinite value" if np.isinf(column.floats[row_index]) else "too large a value"
    raise create_column_error(
        f"Column {column.name!r} has {cause} in row {row_index + 1:,}. "
        "Correct that cell or leave the column out.",
        column.name,
    )
