"""The default projection of positions on the globe: a map of longitude against latitude."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from clusterviz.core.array_types import Floats
from clusterviz.numerics.features import Features
from clusterviz.numerics.geographic import EARTH_RADIUS_KM, shift_angles_toward
from clusterviz.projections.base import Axis
from clusterviz.projections.geometry import compute_bounds
from clusterviz.projections.linear import LinearCoordinateSystem, LinearProjection
from clusterviz.projections.pca import PCAMethod

_KM_PER_DEGREE = np.radians(EARTH_RADIUS_KM)
_MAX_STANDARD_PARALLEL = 80.0  # degrees
_MIN_SEAM_GAIN = 90.0  # degrees of longitude that moving the map's edge must save


class MapMethod:
    name = "map"
    title = "Map"

    def is_applicable(self, features: Features) -> bool:
        return features.is_on_sphere

    def compute_coordinate_system(self, features: Features) -> MapCoordinateSystem:
        linear = PCAMethod().compute_coordinate_system(features)
        return MapCoordinateSystem(features, linear.origin, linear.scale, linear.pca)


@dataclass(frozen=True, eq=False)
class MapCoordinateSystem(LinearCoordinateSystem):
    """An equirectangular map, true to scale at the data's mean latitude. Axis 0 is longitude.

    The map is linear in degrees, so centers can be drawn and dragged on it.
    """

    @cached_property
    def axis_titles(self) -> list[str]:
        return [self.features.names[index] for index in self._column_order]

    @property
    def default_axes(self) -> tuple[int, int]:
        return 0, 1

    def build_projection(self, x_axis_index: int, y_axis_index: int) -> LinearProjection:
        axis_indices = [x_axis_index, y_axis_index]
        x_axis, y_axis = (
            Axis(self.axis_titles[index], self._center[index], self._degrees_per_unit[index])
            for index in axis_indices
        )
        points = np.ascontiguousarray(self.to_map(self.features.values)[:, axis_indices])
        directions = np.eye(self.features.feature_count)[axis_indices] / self.scale
        return _MapProjection(
            self, (x_axis, y_axis), directions, points, compute_bounds(points), self, axis_indices
        )

    def to_map(self, positions: Floats) -> Floats:
        """Convert `positions` from feature space to plot coordinates of longitude and latitude."""
        offsets = self.features.inverse_transform(positions)[..., self._column_order] - self._center
        offsets[..., 0] = shift_angles_toward(offsets[..., 0], 0)
        return np.asarray(offsets / self._degrees_per_unit)

    def from_map(self, point: Floats) -> Floats:
        """Invert `to_map` for one point."""
        degrees = point * self._degrees_per_unit + self._center
        degrees[1] = degrees[1].clip(-90, 90)
        return self.features.transform(degrees[self._column_order])

    @property
    def _column_order(self) -> list[int]:
        """The indices of the longitude column and the latitude column."""
        assert self.features.globe is not None
        latitude_index = self.features.globe.latitude_index
        return [1 - latitude_index, latitude_index]

    @cached_property
    def _center(self) -> Floats:
        """The longitude that puts the map's edge in a gap of the data, and the mean latitude."""
        degrees = self.features.inverse_transform(self.features.values)
        longitudes, latitudes = degrees.T[self._column_order]
        occupied = np.unique(longitudes.round())
        gaps = np.diff(occupied, append=occupied[0] + 360)
        if gaps.max() < gaps[-1] + _MIN_SEAM_GAIN:
            central_longitude = (longitudes.min() + longitudes.max()) / 2
        else:
            central_longitude = occupied[gaps.argmax()] + gaps.max() / 2 + 180
        return np.array([central_longitude, latitudes.mean()])

    @cached_property
    def _degrees_per_unit(self) -> Floats:
        """The degrees of longitude and of latitude per plot unit."""
        parallel = np.radians(min(abs(self._center[1]), _MAX_STANDARD_PARALLEL))
        return np.asarray(self.scale / _KM_PER_DEGREE / np.array([np.cos(parallel), 1.0]))


@dataclass(frozen=True, eq=False)
class _MapProjection(LinearProjection):
    map_system: MapCoordinateSystem
    axis_indices: list[int]

    def project(self, positions: Floats) -> Floats:
        return self.map_system.to_map(positions)[..., self.axis_indices]

    def move_position(self, position: Floats, target_point: Floats) -> Floats:
        point = self.map_system.to_map(position)
        point[self.axis_indices] = target_point
        return self.map_system.from_map(point)

    def to_feature_position(self, point: Floats, pixel_size: Floats) -> Floats:
        return self.move_position(self.coordinate_system.origin, point)
