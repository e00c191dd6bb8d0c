"""The states of an iterative layout, as coordinate systems that share one plot range."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from clusterviz.core.array_types import Float32Array, Floats
from clusterviz.numerics.features import Features
from clusterviz.projections.base import Axis, Projection
from clusterviz.projections.geometry import compute_bounds

_BOUNDS = np.array([[-1.0, 1.0], [-1.0, 1.0]])


@dataclass(frozen=True, eq=False)
class LayoutStep:
    """The positions of the rows after `iteration` of `iteration_count` iterations."""

    features: Features = field(repr=False)
    coordinates: Float32Array = field(repr=False)  # one row per row of `features`
    iteration: int
    iteration_count: int

    @property
    def embedding(self) -> Floats:
        """The n x 2 coordinates of the input rows, with NaN for a row that was left out."""
        return self.features.scatter_to_table_rows(self.coordinates.astype(np.float64), np.nan)

    @property
    def is_final(self) -> bool:
        return self.iteration == self.iteration_count


@dataclass(frozen=True, eq=False)
class LayoutProjection:
    """The rows scaled to fit a fixed square, so that the view stays still while they move."""

    features: Features
    axes: tuple[Axis, Axis]
    points: Floats

    unit_length = 1.0
    has_metric_axes = True

    @property
    def bounds(self) -> Floats:
        return _BOUNDS

    def has_same_coordinates(self, other: Projection) -> bool:
        return (
            isinstance(other, LayoutProjection)
            and other.features is self.features
            and [axis.title for axis in other.axes] == [axis.title for axis in self.axes]
        )


@dataclass(frozen=True, eq=False)
class LayoutCoordinateSystem:
    """The two axes of one step of the method `title`. Their units have no meaning."""

    step: LayoutStep
    title: str

    default_axes = 0, 1

    @property
    def axis_titles(self) -> list[str]:
        return [f"{self.title} 1", f"{self.title} 2"]

    def build_projection(self, x_axis_index: int, y_axis_index: int) -> LayoutProjection:
        points = self.step.coordinates[:, [x_axis_index, y_axis_index]].astype(
            np.float64, order="C"
        )
        bounds = compute_bounds(points)
        points -= bounds.mean(axis=1)
        points /= np.ptp(bounds, axis=1).max() / 2 or 1
        x_axis, y_axis = (
            Axis(self.axis_titles[index], 0, 1, has_scale=False)
            for index in (x_axis_index, y_axis_index)
        )
        return LayoutProjection(self.step.features, (x_axis, y_axis), points)

    def compute_score_columns(self) -> Mapping[str, Floats]:
        prefix = self.title.replace("-", "")
        return {
            f"{prefix}{number}": column for number, column in enumerate(self.step.embedding.T, 1)
        }
