"""Small scatter plots of a clustering, rendered on a worker thread."""

import numpy as np
from PySide6.QtCore import QPointF, QSize, Qt
from PySide6.QtGui import QImage, QPainter

from clusterviz.core.array_types import Floats, Indices
from clusterviz.gui.common.theme import Theme
from clusterviz.gui.plotting.cluster_palette import get_cluster_color, paint_marker
from clusterviz.workspace.dataset import Dataset

MAX_THUMBNAIL_POINTS = 500
_MARGIN = 4


def compute_default_points(dataset: Dataset) -> Floats:
    """Return the n x 2 coordinates that the scatter shows by default."""
    coordinate_system = dataset.projections.compute_system()
    return coordinate_system.build_projection(*coordinate_system.default_axes).points


def render_thumbnail(
    points: Floats, color_indices: Indices, size: QSize, theme: Theme, pixel_ratio: float
) -> QImage:
    """Render a scatter plot of `points`, of shape (n, 2), with the same scale on both axes."""
    extent = np.array([size.width(), size.height()])
    low, high = points.min(axis=0), points.max(axis=0)
    scale = ((high - low) / (extent - 2 * _MARGIN)).max() or 1
    pixels = (points - (low + high) / 2) / [scale, -scale] + extent / 2
    image = QImage(size * theme.zoom * pixel_ratio, QImage.Format.Format_RGB32)
    image.fill(theme.background)
    with QPainter(image) as painter:
        painter.scale(theme.zoom * pixel_ratio, theme.zoom * pixel_ratio)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        for color_index in np.unique(color_indices).tolist():
            painter.setBrush(get_cluster_color(color_index, theme))
            for x, y in pixels[color_indices == color_index].tolist():
                paint_marker(painter, QPointF(x, y), color_index, 5 if len(points) < 200 else 3)
    image.setDevicePixelRatio(pixel_ratio)
    return image
