"""The legend for a color column, drawn in the corner of the plot with the fewest points."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QImage, QPainter

from clusterviz.gui.common.theme import with_alpha
from clusterviz.gui.plotting.cluster_palette import get_cluster_color, paint_marker
from clusterviz.gui.plotting.drawing import create_pen
from clusterviz.gui.plotting.view_box import PlotViewBox
from clusterviz.gui.views.scatter.scene import Scene

_MAX_TEXT_WIDTH = 180  # pixels
_ALIGN_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter


def paint_legend(painter: QPainter, scene: Scene, view_box: PlotViewBox) -> None:
    """Paint the category list or color bar of the scene's legend, if it has one."""
    legend = scene.rendering.color_mapping.legend
    theme = scene.theme
    metrics = painter.fontMetrics()
    if legend is None:
        return
    line_height = metrics.height() + 2
    max_entry_count = max(2, min(12, int(view_box.height() / line_height) - 3))
    if legend.gradient is not None:
        entry_count = len(legend.names)
    else:
        entry_count = len(scene.rendering.color_mapping.colors) - 1
    name_limit = max_entry_count if entry_count <= max_entry_count else max_entry_count - 1
    names = legend.names[:name_limit]
    texts = [legend.title, *names]
    if entry_count > len(names):
        texts.append(f"and {entry_count - len(names):,} more")
    texts = [
        metrics.elidedText(text, Qt.TextElideMode.ElideMiddle, _MAX_TEXT_WIDTH) for text in texts
    ]
    width = max(metrics.horizontalAdvance(text) for text in texts) + 36
    line_count = len(texts) if legend.gradient is None else 6
    legend_rect = _find_legend_rect(scene, view_box, width, line_count * line_height + 10)
    painter.setPen(create_pen(theme.faint))
    painter.setBrush(with_alpha(theme.background, 0.92))
    painter.drawRoundedRect(legend_rect, 4, 4)
    painter.translate(legend_rect.left() + 8, legend_rect.top() + 5)
    painter.setPen(theme.muted)
    painter.drawText(QRectF(0, 0, width, line_height), _ALIGN_LEFT, texts[0])
    painter.setPen(theme.foreground)
    # A color bar has its minimum on the bottom line and its maximum on the top line.
    line_indices = range(1, line_count) if legend.gradient is None else (5, 1)
    for line_index, text in zip(line_indices, texts[1:], strict=True):
        painter.drawText(
            QRectF(20, line_index * line_height, width, line_height), _ALIGN_LEFT, text
        )
    if legend.gradient is not None:
        gradient = np.ascontiguousarray(legend.gradient[::-1])
        image = QImage(gradient.data, 1, len(gradient), 3, QImage.Format.Format_RGB888)
        painter.drawImage(QRectF(1, line_height + 4, 12, 5 * line_height - 8), image)
        return
    painter.setPen(Qt.PenStyle.NoPen)
    for color_index in range(len(names)):
        painter.setBrush(get_cluster_color(color_index, theme))
        paint_marker(painter, QPointF(7, (color_index + 1.5) * line_height), color_index, 10)


def _find_legend_rect(scene: Scene, view_box: PlotViewBox, width: float, height: float) -> QRectF:
    """Return the `width` x `height` corner rectangle that covers the fewest sampled points."""
    points = scene.projection.points
    x, y = view_box.to_pixels(points[:: len(points) // 2000 + 1]).T
    candidate_rects = [
        QRectF(left, top, width, height)
        for top in (6, view_box.height() - height - 6)
        for left in (view_box.width() - width - 6, 6)
    ]

    def count_covered_points(rect: QRectF) -> int:
        x_mask = (x > rect.left()) & (x < rect.right())
        return int(np.sum(x_mask & (y > rect.top()) & (y < rect.bottom())))

    return min(candidate_rects, key=count_covered_points)
