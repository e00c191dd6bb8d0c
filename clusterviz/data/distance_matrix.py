"""Detection and validation of square tables that hold dissimilarities or graph weights."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from clusterviz.core.array_types import Floats
from clusterviz.core.decisions import Decision, RecoveryAction
from clusterviz.core.errors import InputError
from clusterviz.core.formatting import format_distinct_pair, format_number
from clusterviz.core.memory import require_memory
from clusterviz.core.progress import raise_if_cancelled
from clusterviz.data.table import Column, Table
from clusterviz.numerics.features import FeatureKind, Features, check_magnitude

type SquareTableMode = Literal["auto", "rows", "similarity", "average"]

_RELATIVE_TOLERANCE = 1e-6  # relative to the largest entry; covers float32 rounding error
_BLOCK_ROW_COUNT = 256
_READ_AS_POINTS = RecoveryAction("Rows are points", {"square": "rows"})


def has_matrix_diagonal(columns: Sequence[Column]) -> bool:
    """Test whether the numeric `columns` form a square whose diagonal is all 0, 1 or missing."""
    numbers = [column.numbers for column in columns if column.numbers is not None]
    size = len(columns[0])
    if len(numbers) not in (size, size + 1):  # the first column can hold numeric labels
        return False
    return _is_zero_or_unit_diagonal(
        np.array([values[row] for row, values in enumerate(numbers[-size:])])
    )


def convert_square_table(
    table: Table, kind: FeatureKind | None, square_mode: SquareTableMode
) -> Features | None:
    """Convert `table` to matrix features, or return None if its rows are points.

    The table is a matrix if `kind` or `square_mode` requires one, or if one is detected. Missing
    entries are filled from the transpose, so one triangle may be empty.
    """
    columns = [column for column in table.columns if column.numbers is not None]
    if len(columns) == len(table) + 1 and _is_label_column(columns[0], columns[1:]):
        columns = columns[1:]
    if len(columns) != len(table):
        if kind is None and square_mode == "auto":
            return None
        raise _create_not_square_error(len(table), len(columns))
    if kind is None and square_mode == "auto" and not has_matrix_diagonal(columns):
        return None
    diagonal = np.array([column.floats[row] for row, column in enumerate(columns)])
    require_memory(16.0 * len(table) ** 2, "This matrix")
    values = np.column_stack([column.floats for column in columns])
    is_missing = np.isnan(values)
    if is_missing.any():
        values[is_missing] = values.T[is_missing]
        np.fill_diagonal(values, np.nan_to_num(diagonal))
    names = [column.name for column in columns]

    def get_row_name(row: int) -> str:
        table_row_name = table.get_row_name(row) if table.columns[0] is not columns[0] else ""
        if table_row_name:
            return table_row_name
        is_placeholder = names[row] in (f"column {row + 1}", f"x{row + 1}")
        return "" if is_placeholder else names[row]

    features = replace(
        Features.from_unscaled_values(values, names, "points"), row_name_getter=get_row_name
    )
    return convert_square_features(features, kind, square_mode)


def _is_label_column(first_column: Column, other_columns: Sequence[Column]) -> bool:
    """Test whether `first_column` is an identifier or lists the names of `other_columns`."""
    labels = (first_column.format_cell(row) for row in range(len(first_column)))
    repeats_names = all(
        label == other.name for label, other in zip(labels, other_columns, strict=True)
    )
    return first_column.role == "identifier" or repeats_names


def convert_square_features(
    features: Features, kind: FeatureKind | None, square_mode: SquareTableMode
) -> Features | None:
    """Validate and symmetrize `features` as a dissimilarity matrix or as graph weights.

    Return None if neither `kind` nor `square_mode` requires a matrix and none is detected.
    """
    values = features.values
    if kind is None and square_mode == "auto" and not _is_pairwise_matrix(values):
        return None
    if len(values) != values.shape[1]:
        raise _create_not_square_error(*values.shape)
    if np.isnan(values).any():
        pair = np.argwhere(np.isnan(values))[0].tolist()
        raise InputError(f"The matrix has no value for {features.format_row_references(pair)}.")
    check_magnitude(values)
    recovery_actions = [] if kind else [_READ_AS_POINTS]
    tolerance = _RELATIVE_TOLERANCE * max(values.max(), -values.min())
    if square_mode != "average" and (asymmetric_pair := _find_asymmetric_pair(values, tolerance)):
        entry_text, transposed_text = format_distinct_pair(
            values[asymmetric_pair], values[asymmetric_pair[::-1]]
        )
        row_references = features.format_row_references(asymmetric_pair)
        raise InputError(
            f"The matrix is not symmetric: for {row_references} it has "
            f"{entry_text} against {transposed_text}. Correct it, or average its two halves.",
            RecoveryAction("Average the halves", {"square": "average"}),
            *recovery_actions,
        )
    require_memory(8.0 * values.size, "This matrix")
    values = np.add(values, values.T, out=np.empty(values.shape))
    values /= 2
    if square_mode == "similarity" and kind != "graph":
        np.subtract(1, values, out=values)
    if kind != "graph":
        _check_diagonal(features, values.diagonal(), tolerance, square_mode, recovery_actions)
    np.fill_diagonal(values, 0)
    if values.min() < -tolerance:
        pair = np.argwhere(values < -tolerance)[0].tolist()
        raise InputError(f"The matrix is negative for {features.format_row_references(pair)}.")
    if kind == "graph":
        decision = Decision("Read as the weights of a graph's edges.")
    else:
        suffix = ", 1 − similarity" if square_mode == "similarity" else ""
        decision = Decision(f"Read as dissimilarities{suffix}.", None if kind else _READ_AS_POINTS)
    return replace(
        features, values=values.clip(0, out=values), kind=kind or "matrix", decisions=(decision,)
    )


def _is_zero_or_unit_diagonal(diagonal: Floats) -> bool:
    is_zero = np.all(np.isnan(diagonal) | (np.abs(diagonal) < 1e-7))
    return len(diagonal) >= 3 and bool(is_zero or np.allclose(diagonal, 1))


def _is_pairwise_matrix(values: Floats) -> bool:
    """Test whether `values` holds dissimilarities (even asymmetric) or symmetric similarities."""
    if len(values) != values.shape[1] or not _is_zero_or_unit_diagonal(values.diagonal()):
        return False
    if not np.isfinite(values).all() or np.count_nonzero(values) <= len(values):
        return False
    if values[0, 0] < 0.5:
        tolerance = _RELATIVE_TOLERANCE * values.max()
        return bool(values.min() >= -tolerance and np.abs(values.diagonal()).max() <= tolerance)
    return (
        np.abs(values).max() <= 1 + _RELATIVE_TOLERANCE
        and _find_asymmetric_pair(values, _RELATIVE_TOLERANCE) is None
    )


def _find_asymmetric_pair(values: Floats, tolerance: float) -> tuple[int, int] | None:
    """Return the first (row, column) whose entry and its transpose differ by over `tolerance`."""
    for start in range(0, len(values), _BLOCK_ROW_COUNT):
        raise_if_cancelled()
        row_slice = slice(start, start + _BLOCK_ROW_COUNT)
        is_asymmetric = np.abs(values[row_slice, start:] - values[start:, row_slice].T) > tolerance
        if is_asymmetric.any():
            row, column = np.argwhere(is_asymmetric)[0] + start
            return int(row), int(column)
    return None


def _check_diagonal(
    features: Features,
    diagonal: Floats,
    tolerance: float,
    square_mode: str,
    recovery_actions: Sequence[RecoveryAction],
) -> None:
    """Raise `InputError` if an entry of `diagonal` differs from 0 by more than `tolerance`."""
    row = int(np.abs(diagonal).argmax())
    if abs(diagonal[row]) <= tolerance:
        return
    entry_text = format_number(features.values[row, row])
    message_prefix = f"The diagonal holds {entry_text} at {features.format_row_references([row])}"
    if square_mode == "similarity":
        raise InputError(f"{message_prefix}, where a similarity would be 1.")
    raise InputError(
        f"{message_prefix}, where a dissimilarity would be 0. "
        "If these are similarities s, use 1 - s.",
        RecoveryAction("Use 1 − s", {"square": "similarity"}),
        *recovery_actions,
    )


def _create_not_square_error(row_count: int, column_count: int) -> InputError:
    return InputError(
        f"A given matrix must be square, but this one is {row_count:,} × {column_count:,}."
    )
