"""The plot layers that display the points."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPainter

from clusterviz.core.array_types import Floats
from clusterviz.gui.common.theme import Theme
from clusterviz.gui.plotting.drawing import to_qpoint
from clusterviz.gui.plotting.plot import Plot
from clusterviz.gui.views.scatter.markers import Markers
from clusterviz.gui.views.scatter.rasterizer import PointRendering


class PointLayer:
    """The plot layers that paint a `PointRendering` as markers or as an image."""

    def __init__(self, plot: Plot) -> None:
        self.rendering: PointRendering | None = None
        self._view_box = plot.view_box
        self._uses_vector_rendering = False
        self._markers: Markers | None = None
        plot.add_layer(self._paint_image, z_value=-1)
        plot.add_layer(self._paint_markers, z_value=0)

    def show_points(
        self, points: Floats, rendering: PointRendering, theme: Theme, *, compact: bool
    ) -> None:
        """Set the `rendering` of `points` (n x 2) to paint. `compact` selects smaller markers."""
        self.rendering = rendering
        self._markers = None
        row_indices = (
            rendering.row_indices if rendering.image is None else rendering.selected_indices
        )
        if row_indices is not None:
            self._markers = Markers(
                points, row_indices, rendering.color_mapping, theme, compact=compact
            )

    @contextmanager
    def use_vector_rendering(self) -> Iterator[None]:
        """Paint markers as vector paths instead of sprites within this context."""
        self._uses_vector_rendering = True
        try:
            yield
        finally:
            self._uses_vector_rendering = False

    def _paint_markers(self, painter: QPainter) -> None:
        if self._markers is None:
            return
        if self._uses_vector_rendering:
            self._markers.paint_paths(painter, self._view_box)
        else:
            self._markers.paint_sprites(painter, self._view_box)

    def _paint_image(self, painter: QPainter) -> None:
        """Paint the image scaled to its limits, so that it follows a pan or zoom until replaced."""
        if self.rendering is None or self.rendering.image is None or self.rendering.limits is None:
            return
        (left, right), (bottom, top) = self.rendering.limits
        corners = self._view_box.to_pixels(np.array([[left, top], [right, bottom]]))
        pixels = self.rendering.image
        height, width = pixels.shape
        image = QImage(pixels.data, width, height, QImage.Format.Format_ARGB32_Premultiplied)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.drawImage(QRectF(to_qpoint(corners[0]), to_qpoint(corners[1])), image)
