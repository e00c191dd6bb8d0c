"""Projections onto columns and principal components, which map any position and can be inverted."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from clusterviz.core.array_types import Floats
from clusterviz.numerics.features import Features
from clusterviz.numerics.pca import PCAResult, project_points
from clusterviz.projections.base import Axis, Projection
from clusterviz.projections.geometry import compute_bounds, find_nearest_point


@dataclass(frozen=True, eq=False)
class LinearCoordinateSystem:
    """Axes for the principal components, then for the features, then for the row number.

    All axes but the last share `scale`, so distances keep their proportions.
    """

    features: Features
    origin: Floats  # the position in feature space that is plotted at zero
    scale: float  # the feature-space length of one plot unit
    pca: PCAResult | None = None

    @cached_property
    def axis_titles(self) -> list[str]:
        component_titles = []
        if self.pca is not None and self.features.feature_count > 1 and not self.features.basis:
            fractions = enumerate(self.pca.explained.tolist(), 1)
            component_titles = [f"PC{number} ({fraction:.1%})" for number, fraction in fractions]
        return [*component_titles, *self.features.axis_names, "Row number"]

    @property
    def default_axes(self) -> tuple[int, int]:
        first_index = 0 if self.features.feature_count > 2 else self._component_count
        return first_index, first_index + 1

    def build_projection(self, x_axis_index: int, y_axis_index: int) -> LinearProjection:
        x_axis, x_direction = self._build_axis(x_axis_index)
        y_axis, y_direction = self._build_axis(y_axis_index)
        directions = np.array([x_direction, y_direction]) / self.scale
        points = project_points(self.features.values, self.origin, directions)
        for index, axis in enumerate((x_axis, y_axis)):
            if axis.is_row_number:
                table_row_numbers = np.arange(1, self.features.table_row_count + 1)
                row_numbers = self.features.gather_from_table_rows(table_row_numbers)
                points[:, index] = (row_numbers - axis.origin) / axis.scale
        return LinearProjection(self, (x_axis, y_axis), directions, points, compute_bounds(points))

    def compute_score_columns(self) -> Mapping[str, Floats]:
        scores = () if self.pca is None else self.pca.scores.T
        return {f"PC{number}": column for number, column in enumerate(scores, 1)}

    @property
    def _component_count(self) -> int:
        return len(self.axis_titles) - self.features.feature_count - 1

    def _build_axis(self, axis_index: int) -> tuple[Axis, Floats]:
        """Return an axis and its unit vector in feature space, which is zero for the row number."""
        features = self.features
        title = self.axis_titles[axis_index]
        feature_index = axis_index - self._component_count
        if feature_index < 0:
            assert self.pca is not None
            component = self.pca.components[axis_index]
            origin = float((self.origin - self.pca.mean) @ component)
            return Axis(title, origin, self.scale), component
        direction = np.zeros(features.feature_count)
        if feature_index == features.feature_count:
            row_count = features.table_row_count
            return Axis(title, (row_count + 1) / 2, row_count / 2, is_row_number=True), direction
        direction[feature_index] = 1
        scale_factor = features.scale_factors[feature_index]
        origin = self.origin[feature_index] * scale_factor + features.offset[feature_index]
        log_shift = np.nan if features.log_shifts is None else features.log_shifts[feature_index]
        if not np.isnan(log_shift):
            title += " (log scale)"
        return Axis(title, origin, self.scale * scale_factor, log_shift), direction


@dataclass(frozen=True, eq=False)
class LinearProjection:
    """A projection that also maps positions other than rows, in both directions."""

    coordinate_system: LinearCoordinateSystem
    axes: tuple[Axis, Axis]
    directions: Floats  # 2 x d, from feature space to plot coordinates
    points: Floats
    bounds: Floats

    @property
    def unit_length(self) -> float:
        return self.coordinate_system.scale

    @property
    def has_metric_axes(self) -> bool:
        return not any(axis.is_row_number for axis in self.axes)

    @cached_property
    def preserves_distances(self) -> bool:
        """Whether distances in the plane equal those in feature space."""
        feature_count = self.directions.shape[1]
        basis = self.directions * self.coordinate_system.scale
        return feature_count <= 2 and np.allclose(basis.T @ basis, np.eye(feature_count))

    def has_same_coordinates(self, other: Projection) -> bool:
        return other is self or (
            isinstance(other, LinearProjection)
            and self.coordinate_system.origin is other.coordinate_system.origin
            and self.has_metric_axes
            and np.array_equal(self.directions, other.directions)
        )

    def project(self, positions: Floats) -> Floats:
        """Return the plot coordinates of `positions`, which are in feature space."""
        return np.asarray((positions - self.coordinate_system.origin) @ self.directions.T)

    def move_position(self, position: Floats, target_point: Floats) -> Floats:
        """Return `position` shifted within the plane so that it is plotted at `target_point`."""
        shift = np.linalg.pinv(self.directions) @ (target_point - self.project(position))
        return np.asarray(position + shift)

    def to_feature_position(self, point: Floats, pixel_size: Floats) -> Floats:
        """Return the position at `point` or, if dimensions are hidden, that of the nearest row."""
        if self.preserves_distances:
            return self.move_position(self.coordinate_system.origin, point)
        row_index = find_nearest_point(self.points, point, pixel_size, np.inf)
        return np.array(self.coordinate_system.features.values[row_index])
