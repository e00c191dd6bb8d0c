"""Biplot arrows, which show the direction of each feature in the projection plane."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSizeF
from PySide6.QtGui import QPainter

from clusterviz.core.formatting import elide_text
from clusterviz.gui.common.theme import Theme
from clusterviz.gui.plotting.drawing import draw_arrow, draw_label, to_qpoint
from clusterviz.gui.plotting.view_box import PlotViewBox
from clusterviz.projections.linear import LinearProjection

_MAX_ARROWS = 10  # only the longest arrows are drawn


def paint_arrows(
    painter: QPainter, projection: LinearProjection, theme: Theme, view_box: PlotViewBox
) -> None:
    """Paint a labeled arrow from the origin for each of the `_MAX_ARROWS` longest directions."""
    lengths = np.linalg.norm(projection.directions, axis=0)
    scale = 0.45 * np.ptp(projection.bounds, axis=1).min() / (lengths.max() or 1)
    origin = view_box.to_pixels(np.zeros(2))
    label_rects: list[QRectF] = []
    for feature_index in np.argsort(-lengths)[:_MAX_ARROWS]:
        tip = view_box.to_pixels(scale * projection.directions[:, feature_index])
        if (length := np.linalg.norm(tip - origin)) < 8:
            continue
        direction = (tip - origin) / length
        name = elide_text(projection.coordinate_system.features.axis_names[feature_index], 30)
        draw_arrow(painter, origin, tip, theme.foreground, 1.5)
        width = painter.fontMetrics().horizontalAdvance(name) + 10
        x_offset = 2 if direction[0] > 0 else -width - 2
        top_left = to_qpoint(tip) + QPointF(x_offset, 10 * direction[1] - 10)
        while any(QRectF(top_left, QSizeF(width, 16)).intersects(rect) for rect in label_rects):
            top_left += QPointF(0, -4 if direction[1] < 0 else 4)
        label_rects.append(
            draw_label(painter, name, top_left, view_box.rect(), theme.foreground, theme)
        )
