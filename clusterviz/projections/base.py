"""The interfaces of projections.

A `ProjectionMethod` computes a `CoordinateSystem`, whose axes the user chooses from, and two of
its axes give a `Projection`. Plot coordinates are centered and of order 1, whatever the offset and
the unit of the data, because Qt cannot draw far from that range.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from clusterviz.core.array_types import Floats
from clusterviz.numerics.features import Features


@dataclass(frozen=True)
class Axis:
    """An axis on which `coordinate * scale + origin` is the value in the user's units."""

    title: str
    origin: float
    scale: float
    log_shift: float = np.nan  # unless NaN, that value is log10(the user's value + log_shift)
    is_row_number: bool = False
    has_scale: bool = True  # False if the values have no meaning, so that no ticks are drawn


class Projection(Protocol):
    """The rows as points in a plane."""

    @property
    def axes(self) -> tuple[Axis, Axis]: ...

    @property
    def points(self) -> Floats:
        """The n x 2 plot coordinates of the rows."""

    @property
    def bounds(self) -> Floats:
        """The minimum and the maximum of x, and then of y, with shape (2, 2)."""

    @property
    def unit_length(self) -> float:
        """The distance that one plot unit stands for."""

    @property
    def has_metric_axes(self) -> bool:
        """Whether both axes have the same unit, so that equal axes are meaningful."""

    def has_same_coordinates(self, other: Projection) -> bool:
        """Test whether each plot coordinate has the same meaning in `other`."""


class CoordinateSystem(Protocol):
    """The axes that a projection method provides for some features."""

    @property
    def axis_titles(self) -> Sequence[str]: ...

    @property
    def default_axes(self) -> tuple[int, int]: ...

    def build_projection(self, x_axis_index: int, y_axis_index: int) -> Projection:
        """Project the rows onto two axes. This takes a pass over the data."""

    def compute_score_columns(self) -> Mapping[str, Floats]:
        """Return the coordinates to export by column name, with one value per table row."""


class ProjectionMethod(Protocol):
    """An entry of `projections.registry`."""

    @property
    def name(self) -> str:
        """The identifier in workspace and lesson files."""

    @property
    def title(self) -> str: ...

    def is_applicable(self, features: Features) -> bool: ...

    def compute_coordinate_system(self, features: Features) -> CoordinateSystem:
        """Compute the axes for `features`. This runs on a worker thread, and can be slow."""
