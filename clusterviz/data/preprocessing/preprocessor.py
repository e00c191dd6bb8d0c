"""A fitted preprocessing, which maps the rows of any table into one feature space."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Literal

import numpy as np

from clusterviz.core.array_types import Floats, Indices, Mask
from clusterviz.core.decisions import Decision, RecoveryAction
from clusterviz.core.errors import NoRowsError
from clusterviz.core.formatting import elide_text, format_count, format_list
from clusterviz.core.memory import require_memory
from clusterviz.core.progress import report_progress
from clusterviz.data.preprocessing.column_transforms import CategoryTransform, ColumnTransform
from clusterviz.data.table import Table
from clusterviz.numerics.features import ComponentBasis, Features, Scale, check_magnitude
from clusterviz.numerics.geographic import GeographicTransform
from clusterviz.numerics.pca import project_points

# By column name: the offset, the scale factor and, optionally, the fill value.
type ColumnScaling = Mapping[str, tuple[float, ...]]

_FILL_MISSING = RecoveryAction("Fill with the median", {"missing": "median"})
_DROP_MISSING = RecoveryAction("Leave the rows out", {"missing": "drop"})
_BLOCK_CELL_COUNT = 2**17  # a block of this size is transposed within the processor's cache
_MIN_BLOCK_ROW_COUNT = 4096  # keeps the number of NumPy calls low for wide tables


@dataclass(frozen=True, eq=False)
class Preprocessor:
    """Holds every statistic that was estimated from the fitted table.

    `transform` estimates nothing, so a row has the same features whichever rows accompany it.
    """

    column_transforms: tuple[ColumnTransform, ...]
    kind: Literal["points", "mixed"] = "points"
    scale: Scale = "none"
    fills_missing: bool = False
    # A row of mixed columns with at least this many missing cells is filled or left out.
    sparse_row_threshold: int = 0
    # By column name, the range of encoded values outside which a row is left out.
    outlier_limits: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    globe: GeographicTransform | None = None
    basis: ComponentBasis | None = None
    incomplete_row_fraction: float = 0.0  # of the fitted rows, if those are left out
    decisions: tuple[Decision, ...] = ()  # made in fitting

    @cached_property
    def feature_names(self) -> tuple[str, ...]:
        return tuple(name for t in self.column_transforms for name in t.feature_names)

    @cached_property
    def column_names(self) -> tuple[str, ...]:
        return tuple(transform.name for transform in self.column_transforms)

    @cached_property
    def text_column_names(self) -> frozenset[str]:
        return frozenset(t.name for t in self.column_transforms if isinstance(t, CategoryTransform))

    def with_decisions(self, *decisions: Decision) -> Preprocessor:
        return replace(self, decisions=(*self.decisions, *decisions))

    def get_column_scaling(self) -> ColumnScaling:
        """Return the `held` argument of `prepare` that scales and fills points in the same way."""
        if self.scale == "none" and not self.fills_missing:
            return {}
        return {
            transform.name: tuple(
                float(value)
                for value in (transform.offset, transform.scale_factor, transform.fill_value)
                if value is not None
            )
            for transform in self.column_transforms
        }

    def transform(self, table: Table) -> Features:
        """Return the features of the rows of `table`, whose columns are matched by name.

        A value that has no logarithm counts as missing. Raise `InputError` if a column is absent
        or has another type.
        """
        require_memory(8.0 * len(table) * len(self.feature_names), "Preparing these columns")
        columns = [t.encode(table.get_column(t.name)) for t in self.column_transforms]
        inlier_indices = find_inliers(
            dict(zip(self.column_names, columns, strict=True)), self.outlier_limits
        )
        if inlier_indices is not None:
            columns = [column[inlier_indices] for column in columns]
        if self.kind == "mixed":
            features = self._transform_mixed(columns)
        else:
            features = self._transform_points(columns)
        if inlier_indices is not None:
            features = self._describe_outliers(
                features.with_table_rows(inlier_indices, len(table)), len(inlier_indices)
            )
        if any(transform.log_shift is not None for transform in self.column_transforms):
            shifts = [transform.log_shift for transform in self.column_transforms]
            features = replace(features, log_shifts=self._repeat_per_feature(shifts))
        if self.globe is not None:
            features = features.with_globe(self.globe)
        if self.basis is not None:
            features = _project_onto_basis(features, self.basis)
        return replace(features.with_decisions(*self.decisions), preprocessor=self)

    def _describe_outliers(self, features: Features, inlier_count: int) -> Features:
        subject = format_count(features.table_row_count - inlier_count, "row")
        names = format_list(
            [elide_text(name, 40) for name in self.outlier_limits], conjunction="or"
        )
        action = RecoveryAction("Keep them", {"drop_outliers": ()})
        return features.with_decisions(
            Decision(f"{subject} left out as outliers in {names}.", action)
        )

    def _repeat_per_feature(self, values: Sequence[float | None]) -> Floats:
        """Repeat each column's value for each of its features, with NaN for None."""
        counts = [len(transform.feature_names) for transform in self.column_transforms]
        return np.repeat(np.array(values, dtype=float), counts)

    def _transform_points(self, columns: list[Floats]) -> Features:
        row_count = len(columns[0])
        missing_masks = find_missing_cells(columns)
        row_indices = None
        decisions = []
        if missing_masks and self.fills_missing:
            columns = self._fill_cells(columns, missing_masks)
            cell_count = sum(int(np.count_nonzero(mask)) for mask in missing_masks.values())
            text = f"{format_count(cell_count, 'missing cell')} filled with the median."
            decisions.append(Decision(text, _DROP_MISSING))
        elif missing_masks:
            row_indices = find_complete_rows(missing_masks, self.column_names)
            text = (
                f"{format_count(row_count - len(row_indices), 'row')} left out for missing values."
            )
            decisions.append(Decision(text, _FILL_MISSING))
        values = self._scale_columns(columns, row_indices)
        check_magnitude(values)
        return Features(
            values,
            self.feature_names,
            offset=self._repeat_per_feature([t.offset for t in self.column_transforms]),
            scale_factors=self._repeat_per_feature(
                [t.scale_factor for t in self.column_transforms]
            ),
            table_row_indices=row_indices,
            table_row_count=row_count,
            decisions=tuple(decisions),
            scale=self.scale,
        )

    def _transform_mixed(self, columns: list[Floats]) -> Features:
        missing_masks = find_missing_cells(columns)
        missing_counts = sum(missing_masks.values(), np.zeros(len(columns[0]), np.int64))
        sparse_mask = missing_counts >= self.sparse_row_threshold
        subject = format_count(int(sparse_mask.sum()), "mostly empty row")
        row_indices = None
        decisions = []
        if sparse_mask.any() and self.fills_missing:
            masks = {index: mask & sparse_mask for index, mask in missing_masks.items()}
            columns = self._fill_cells(columns, masks)
            decisions.append(Decision(f"{subject} filled with the median or the mode."))
        elif sparse_mask.any():
            row_indices = np.flatnonzero(~sparse_mask)
            decisions.append(Decision(f"{subject} left out.", _FILL_MISSING))
        values = self._scale_columns(columns, row_indices)
        features = Features.from_unscaled_values(values, self.column_names, "mixed")
        features = replace(
            features, table_row_indices=row_indices, table_row_count=len(sparse_mask)
        )
        return features.with_decisions(*decisions)

    def _fill_cells(self, columns: list[Floats], masks: Mapping[int, Mask]) -> list[Floats]:
        """Return `columns` with the fill value in the cells that `masks` marks, by column index."""
        filled = list(columns)
        for index, mask in masks.items():
            fill_value = self.column_transforms[index].fill_value
            assert fill_value is not None
            filled[index] = np.where(mask, fill_value, columns[index])
        return filled

    def _scale_columns(self, columns: list[Floats], row_indices: Indices | None) -> Floats:
        """Return the scaled n x d matrix of `row_indices`, or of all rows."""
        row_count = len(columns[0]) if row_indices is None else len(row_indices)
        values = np.empty((row_count, len(self.feature_names)))
        boundaries = [0, *accumulate(len(t.feature_names) for t in self.column_transforms)]
        block_size = max(_MIN_BLOCK_ROW_COUNT, _BLOCK_CELL_COUNT // values.shape[1])
        for start in range(0, row_count, block_size):
            report_progress("Preparing the columns", start / row_count)
            block = slice(start, start + block_size)
            rows = block if row_indices is None else row_indices[block]
            for transform, column, (first, stop) in zip(
                self.column_transforms, columns, pairwise(boundaries), strict=True
            ):
                transform.write_features(column[rows], values[block, first:stop])
        return values


def _project_onto_basis(features: Features, basis: ComponentBasis) -> Features:
    component_count = len(basis.components)
    return replace(
        features,
        values=project_points(features.values, basis.mean, basis.components),
        offset=np.zeros(component_count),
        scale_factors=np.ones(component_count),
        log_shifts=None,
        basis=basis,
    )


def find_inliers(
    columns_by_name: Mapping[str, Floats], limits_by_name: Mapping[str, tuple[float, float]]
) -> Indices | None:
    """Return the rows that have no value outside its column's limits, or None if that is all."""
    outlier_masks = [
        (columns_by_name[name] < low) | (columns_by_name[name] > high)
        for name, (low, high) in limits_by_name.items()
    ]
    is_outlier = np.any(outlier_masks, axis=0)
    if not is_outlier.any():
        return None
    if is_outlier.all():
        raise NoRowsError(
            f"Every row is an outlier in {format_list(list(limits_by_name), 5, 'or')}."
        )
    return np.flatnonzero(~is_outlier)


def find_missing_cells(columns: Sequence[Floats]) -> dict[int, Mask]:
    """Return the NaN mask of each of `columns` that has a NaN, by column index."""
    masks = enumerate(map(np.isnan, columns))
    return {index: mask for index, mask in masks if np.count_nonzero(mask)}


def find_complete_rows(missing_masks: Mapping[int, Mask], column_names: Sequence[str]) -> Indices:
    """Return the rows that none of `missing_masks` marks, of which there must be one."""
    row_indices = np.flatnonzero(~np.any(list(missing_masks.values()), axis=0))
    if not len(row_indices):
        names = format_list([column_names[index] for index in missing_masks], conjunction="or")
        raise NoRowsError(
            f"Every row lacks a value in {names}. "
            "Choose fewer columns, or fill missing cells with the median.",
            _FILL_MISSING,
        )
    return row_indices
