"""Adding, moving and erasing rows with the mouse. Coordinates are in feature space."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from clusterviz.core.array_types import Floats, Indices, Mask
from clusterviz.core.decisions import RecoveryAction
from clusterviz.core.errors import InputError
from clusterviz.data.table import Column, Table, check_table_size
from clusterviz.projections.cache import ProjectionCache
from clusterviz.projections.linear import LinearCoordinateSystem
from clusterviz.projections.pca import PCAMethod
from clusterviz.workspace.dataset import Dataset

# Coordinates are rounded to this many digits of the data's scale, which exceeds mouse precision.
_SIGNIFICANT_DIGITS = 4


@dataclass(frozen=True, eq=False)
class AddPoints:
    """An edit that appends one row for each row of `points`."""

    points: Floats


@dataclass(frozen=True, eq=False)
class MovePoint:
    """An edit that moves the row with the ID `row_id`."""

    row_id: int
    points: Floats  # The new coordinates, with shape (1, 2).


@dataclass(frozen=True, eq=False)
class ErasePoints:
    """An edit that erases the points covered by an ellipse as it moves from `start` to `end`."""

    start: Floats
    end: Floats
    radii: Floats

    def compute_erased_mask(self, points: Floats) -> Mask:
        """Return the mask of the `points` that this edit erases."""
        offsets = (points - self.start) / self.radii
        segment = (self.end - self.start) / self.radii
        segment_fractions = (offsets @ segment / (segment @ segment or 1)).clip(0, 1)
        return np.asarray(
            np.linalg.norm(offsets - segment_fractions[:, None] * segment, axis=1) <= 1
        )


type PointEdit = AddPoints | MovePoint | ErasePoints


def check_points_editable(dataset: Dataset) -> None:
    """Raise `InputError` unless `dataset` has two numeric features, planar and not log-scaled."""
    features = dataset.features
    if not dataset.has_plain_columns:
        raise InputError("Painting needs two columns of numbers and a distance between points.")
    if features.globe is not None:
        raise InputError(
            "Painting needs two columns of plain numbers, not positions on the globe.",
            RecoveryAction("Standardise them", {"scale": "standardise"}),
        )
    if features.feature_count != 2:
        raise InputError(
            f"Painting needs two features, and this table has {features.feature_count:,}."
        )
    if features.log_shifts is not None:
        raise InputError("Painting needs columns that are not on a log scale.")


def apply_point_edits(dataset: Dataset, edits: Sequence[PointEdit]) -> Dataset:
    """Return `dataset` with `edits` applied, keeping its scaling and its coordinate system.

    Return the same object if nothing changes. The last remaining point is never erased.
    """
    spec = dataset.spec
    features = dataset.features
    row_ids = dataset.spec.row_ids
    added_points = np.vstack(
        [np.empty((0, 2)), *(edit.points for edit in edits if isinstance(edit, AddPoints))]
    )
    moved_points = {
        edit.row_id: edit.points
        for edit in edits
        if isinstance(edit, MovePoint) and edit.row_id in row_ids
    }
    erased_mask = np.zeros(len(features), bool)
    for edit in edits:
        if isinstance(edit, ErasePoints):
            erased_mask |= edit.compute_erased_mask(features.values)
    if len(features) and erased_mask.all():
        erased_mask[0] = False
    if not (len(added_points) or moved_points or erased_mask.any()):
        return dataset

    row_count = len(row_ids)
    check_table_size(row_count + len(added_points), len(spec.table.columns))
    edited_indices = np.append(
        row_ids.searchsorted(list(moved_points)), row_count + np.arange(len(added_points))
    )
    erased_table_rows = features.scatter_to_table_rows(erased_mask, False)
    retained_indices = np.flatnonzero(
        ~np.append(erased_table_rows, np.zeros(len(added_points), bool))
    )
    table = _build_edited_table(
        dataset,
        len(added_points),
        edited_indices,
        np.vstack([*moved_points.values(), added_points]),
        retained_indices,
    )
    row_mask = spec.row_mask
    if spec.preprocessing.sample is not None or spec.preprocessing.drop_outliers:
        # Fix the rows, because each added row would otherwise change the sample or the fences.
        row_mask = features.scatter_to_table_rows(np.ones(len(features), bool), False)
    if row_mask is not None:
        row_mask = np.append(row_mask, np.ones(len(added_points), bool))[retained_indices]
    edited_spec = replace(
        spec,
        table=table,
        preprocessing=spec.preprocessing.replace_parameters(
            sample=None, square="rows", drop_outliers=()
        ),
        generator=None,
        source=None,
        type_conversions=(),
        row_mask=row_mask,
        row_revision=object(),
        fixed_scaling=dataset.get_column_scaling(),
        edited_row_ids=np.append(
            row_ids, row_ids.max(initial=-1) + 1 + np.arange(len(added_points))
        )[retained_indices],
    )
    features = Dataset.from_spec(edited_spec).features
    reference = get_linear_system(dataset)
    system = PCAMethod().compute_coordinate_system(features)
    system = replace(system, origin=reference.origin, scale=reference.scale)
    return Dataset(edited_spec, features, ProjectionCache(features, system))


def get_linear_system(dataset: Dataset) -> LinearCoordinateSystem:
    """Return the default coordinate system of an editable `dataset`, in which strokes are made."""
    system = dataset.projections.compute_system()
    assert isinstance(system, LinearCoordinateSystem)
    return system


def _build_edited_table(
    dataset: Dataset,
    added_count: int,
    edited_indices: Indices,
    points: Floats,
    retained_indices: Indices,
) -> Table:
    """Return the table of `dataset` after three edits, in this order.

    Append `added_count` rows, set the rows `edited_indices` to `points`, and keep only the rows
    `retained_indices`.
    """
    features = dataset.features
    values = dataset.features.inverse_transform(points)
    columns = []
    for column in dataset.table.columns:
        if added_count:
            column = column.append_missing(added_count)
        if column.name in features.names and len(edited_indices):
            feature_index = features.names.index(column.name)
            column_scale = get_linear_system(dataset).scale * features.scale_factors[feature_index]
            decimal_count = _SIGNIFICANT_DIGITS - int(np.log10(column_scale) // 1) - 1
            new_values = np.array(
                [round(value, decimal_count) for value in values[:, feature_index].tolist()]
            )
            column = _set_values(
                column, edited_indices, new_values, decimal_comma=dataset.table.has_decimal_comma
            )
        columns.append(
            column if len(retained_indices) == len(column) else column.take(retained_indices)
        )
    return replace(dataset.table, columns=tuple(columns))


def _set_values(
    column: Column, row_indices: Indices, values: Floats, *, decimal_comma: bool
) -> Column:
    """Return `column` with `values` at `row_indices`, keeping the other rows' source values."""
    numbers = column.floats.copy()
    numbers[row_indices] = values
    if column.source_values is None:
        return replace(column, numbers=numbers)
    import pyarrow as pa
    import pyarrow.compute as pc

    from clusterviz.data.cell_text import format_values

    new_cells = format_values(pa.array(values[np.argsort(row_indices)]))
    if decimal_comma:
        new_cells = pc.replace_substring(new_cells, ".", ",")
    is_edited = np.zeros(len(column), bool)
    is_edited[row_indices] = True
    cells = pc.replace_with_mask(column.format_cells(), pa.array(is_edited), new_cells)
    return replace(column, numbers=numbers, source_values=cells)
