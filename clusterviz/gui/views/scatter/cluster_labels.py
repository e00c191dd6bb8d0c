"""Labels that put each cluster's number and name on the scatter plot."""

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter

from clusterviz.core.formatting import elide_text
from clusterviz.gui.plotting.cluster_palette import get_cluster_color
from clusterviz.gui.plotting.drawing import (
    create_pen,
    draw_label,
    find_label_position,
    measure_label,
)
from clusterviz.gui.plotting.view_box import PlotViewBox
from clusterviz.gui.views.scatter.scene import Scene

_MAX_AVOIDED_CENTERS = 60
_MAX_NAME_LENGTH = 28
_DIRECTIONS = np.array([(0, -1), (0, 1), (1, 0), (-1, 0), (1, -1), (-1, -1), (1, 1), (-1, 1)])
_CENTER_CLEARANCE = 15  # pixels
_MEMBER_CLEARANCES = 6, 18
_LABEL_OVERLAP_WEIGHT = 40  # covering another label counts as covering this many points


def paint_cluster_labels(
    painter: QPainter, scene: Scene, view_box: PlotViewBox
) -> dict[int, QRectF]:
    """Paint each label where it covers the fewest points, and return its rectangle by cluster."""
    rects: dict[int, QRectF] = {}
    if not scene.label_positions:
        return rects
    area = view_box.rect()
    points = scene.projection.points
    pixels = view_box.to_pixels(points[:: len(points) // 300 + 1])
    centers = view_box.to_pixels(scene.centers[:_MAX_AVOIDED_CENTERS])
    center_boxes = np.stack([centers - 11, centers + 11], axis=1)
    obstacles = [
        np.stack([pixels - 5, pixels + 5], axis=1),
        center_boxes.repeat(_LABEL_OVERLAP_WEIGHT, 0),
    ]
    has_centers = bool(len(scene.centers))
    for cluster, position in scene.label_positions.items():
        anchor = view_box.to_pixels(position)
        if not area.contains(*anchor.tolist()):
            continue
        # A center's marker already has the number.
        text = (
            scene.frame.names_by_cluster.get(cluster, "")
            if has_centers
            else scene.frame.format_cluster_label(cluster)
        )
        text = elide_text(text, _MAX_NAME_LENGTH)
        size = measure_label(painter, text)
        clearances = (_CENTER_CLEARANCE,) if has_centers else _MEMBER_CLEARANCES
        offsets = np.vstack([_DIRECTIONS * (size / 2 + clearance) for clearance in clearances])
        top_left = find_label_position(
            anchor + offsets - size / 2, size, area, np.concatenate(obstacles)
        )
        rect = rects[cluster] = draw_label(
            painter, text, top_left, area, scene.theme.foreground, scene.theme
        )
        color = get_cluster_color(int(scene.frame.color_indices[cluster]), scene.theme)
        painter.setPen(create_pen(color, 1.8))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRoundedRect(rect, 3, 3)
        obstacles.append(
            np.array(rect.getCoords()).reshape(1, 2, 2).repeat(_LABEL_OVERLAP_WEIGHT, 0)
        )
    return rects
