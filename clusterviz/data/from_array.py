"""Conversion of a numeric array to a table."""

import numpy as np
from numpy.typing import ArrayLike

from clusterviz.core.array_types import Labels
from clusterviz.data.table import Column, Table, check_table_size
from clusterviz.numerics.features import to_float_matrix


def convert_array_to_table(
    array: ArrayLike, name: str = "Array", true_labels: Labels | None = None
) -> Table:
    """Convert `array` to a table in which every column is an unscaled feature.

    The zero-based `true_labels`, if given, become a one-based column named "label".
    """
    values = to_float_matrix(array)
    check_table_size(*values.shape)
    columns = [
        Column(f"x{index + 1}", "number", "feature", values[:, index].copy())
        for index in range(values.shape[1])
    ]
    if true_labels is not None:
        columns.append(Column("label", "number", "label", true_labels + np.float64(1)))
    return Table(name, tuple(columns), scale="none")
