"""Row name labels: for every row of a small table with row names, otherwise for the exemplars."""

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter

from clusterviz.core.array_types import Floats
from clusterviz.gui.common.theme import with_alpha
from clusterviz.gui.plotting.view_box import PlotViewBox
from clusterviz.gui.views.scatter.scene import Scene
from clusterviz.teaching.lessons import MAX_NAMED_POINTS

_POINT_RADIUS = 11  # pixels, including the outline
_CENTER_RADIUS = 14  # pixels, including the outline
_LABEL_DIRECTIONS = [(0, -1), (1, 0), (-1, 0), (0, 1), (1, -1), (1, 1), (-1, -1), (-1, 1)]


def paint_point_labels(painter: QPainter, scene: Scene, view_box: PlotViewBox) -> None:
    """Paint each label in the first unobstructed `_LABEL_DIRECTIONS` direction, or omit it."""
    features = scene.frame.dataset.features
    table = scene.frame.dataset.table
    is_small_table = len(features) <= MAX_NAMED_POINTS
    row_indices = scene.frame.exemplar_indices
    if is_small_table and table.has_row_names:
        row_indices = np.arange(len(features))
    if row_indices is None or len(row_indices) > MAX_NAMED_POINTS:
        return
    centers = view_box.to_pixels(scene.centers[:100])
    pixels = view_box.to_pixels(scene.projection.points[row_indices])
    obstacles = [_create_square(x, y, _CENTER_RADIUS - 1) for x, y in centers.tolist()]
    obstacles += [_create_square(x, y, _POINT_RADIUS - 4) for x, y in pixels.tolist()]
    obstacles += [
        _create_square(x, y, 2)
        for x, y in view_box.to_pixels(_sample_overlay_lines(scene)).tolist()
    ]
    for row, pixel in zip(row_indices, pixels, strict=True):
        name = features.get_row_name(row)
        is_under_center = len(centers) and np.abs(centers - pixel).max(axis=1).min() < _POINT_RADIUS
        marker_radius = _CENTER_RADIUS if is_under_center else _POINT_RADIUS
        size = np.array(
            [painter.fontMetrics().horizontalAdvance(name) + 4, painter.fontMetrics().height()]
        )
        for direction in _LABEL_DIRECTIONS:
            label_center = pixel + np.array(direction) * (size / 2 + marker_radius + 1)
            top_left = label_center - size / 2
            label_rect = QRectF(*top_left.tolist(), *size.tolist())
            if view_box.rect().contains(label_rect) and not any(
                map(label_rect.intersects, obstacles)
            ):
                obstacles.append(label_rect)
                background_alpha = 0 if is_small_table else 0.85
                painter.fillRect(label_rect, with_alpha(scene.theme.background, background_alpha))
                painter.setPen(scene.theme.foreground)
                painter.drawText(label_rect, Qt.AlignmentFlag.AlignCenter, name)
                break


def _sample_overlay_lines(scene: Scene) -> Floats:
    """Return sample points (m x 2) along the pair lines and group outlines of `scene`."""
    segment_arrays = (renderer.get_segments() for renderer in scene.renderers)
    segments = np.concatenate([np.empty((0, 2, 2)), *segment_arrays])
    samples_per_segment = min(40, 2 + 400 // (len(segments) + 1))
    return np.linspace(segments[:, 0], segments[:, 1], samples_per_segment).reshape(-1, 2)


def _create_square(x: float, y: float, radius: float) -> QRectF:
    return QRectF(x - radius, y - radius, 2 * radius, 2 * radius)
