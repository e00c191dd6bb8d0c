"""Projections that give coordinates to the rows alone, and so cannot map other positions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from clusterviz.core.array_types import Floats
from clusterviz.numerics.features import Features
from clusterviz.projections.base import Axis, Projection
from clusterviz.projections.linear import LinearCoordinateSystem


@dataclass(frozen=True, eq=False)
class EmbeddingProjection:
    """Centers are drawn at the median of their members, and linear overlays are omitted."""

    axes: tuple[Axis, Axis]
    points: Floats
    bounds: Floats
    unit_length: float
    has_metric_axes: bool

    def has_same_coordinates(self, other: Projection) -> bool:
        return other is self


class EmbeddingCoordinateSystem:
    """Axes for the n x m `coordinates` of the rows of `features`, and for the row number.

    Exported columns are named `column_prefix` followed by the number of the coordinate.
    """

    default_axes = 0, 1

    def __init__(
        self, features: Features, coordinates: Floats, titles: Sequence[str], column_prefix: str
    ) -> None:
        embedded = replace(
            Features.from_unscaled_values(coordinates, titles, "points"),
            table_row_indices=features.table_row_indices,
            table_row_count=features.table_row_count,
        )
        scale = float(coordinates.std(axis=0).max() or 1)
        self._columns = LinearCoordinateSystem(embedded, coordinates.mean(axis=0), scale)
        self._column_prefix = column_prefix

    @property
    def axis_titles(self) -> Sequence[str]:
        return self._columns.axis_titles

    def build_projection(self, x_axis_index: int, y_axis_index: int) -> EmbeddingProjection:
        plane = self._columns.build_projection(x_axis_index, y_axis_index)
        return EmbeddingProjection(
            plane.axes, plane.points, plane.bounds, plane.unit_length, plane.has_metric_axes
        )

    def compute_score_columns(self) -> Mapping[str, Floats]:
        embedded = self._columns.features
        columns = enumerate(embedded.scatter_to_table_rows(embedded.values, np.nan).T, 1)
        return {f"{self._column_prefix}{number}": column for number, column in columns}
