"""The interface of overlay renderers."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from PySide6.QtGui import QColor, QPainter

from clusterviz.algorithms.overlays import Overlay
from clusterviz.core.array_types import Floats
from clusterviz.gui.common.theme import Theme
from clusterviz.gui.plotting.view_box import PlotViewBox
from clusterviz.projections.base import Projection
from clusterviz.projections.linear import LinearProjection


@dataclass(frozen=True, eq=False)
class PaintContext:
    """The values that can differ between two repaints of one step."""

    view_box: PlotViewBox
    theme: Theme
    centers: Floats  # in plot coordinates, as displayed during an animation or a drag
    center_colors: list[QColor]
    has_clusters: bool


class OverlayRenderer[OverlayT: Overlay, ProjectionT: Projection]:
    """Computes its geometry on construction, on a worker thread, and paints on the GUI thread."""

    depends_on_limits = False  # whether `restrict_to_limits` must follow each pan and zoom

    def __init__(self, overlay: OverlayT, projection: ProjectionT, centers: Floats) -> None:
        self.overlay = overlay
        self.projection = projection

    @classmethod
    def supports_projection(cls, projection: Projection) -> bool:
        """Test whether the overlay would be true in `projection`."""
        return True

    def restrict_to_limits(self, limits: Floats) -> Self:
        """Return a renderer of the part of the overlay that is within `limits`."""
        return self

    def get_segments(self) -> Floats:
        """Return the line segments (m x 2 x 2) that point labels must avoid."""
        return np.empty((0, 2, 2))

    def paint_below_points(self, painter: QPainter, context: PaintContext) -> None:
        pass

    def paint_above_points(self, painter: QPainter, context: PaintContext) -> None:
        pass


class LinearOverlayRenderer[OverlayT: Overlay](OverlayRenderer[OverlayT, LinearProjection]):
    """A renderer of positions other than rows, which only a `LinearProjection` can map."""

    requires_true_distances = False

    @classmethod
    def supports_projection(cls, projection: Projection) -> bool:
        return isinstance(projection, LinearProjection) and (
            projection.preserves_distances or not cls.requires_true_distances
        )
