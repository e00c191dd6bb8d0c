"""Horizontal cut lines on a dendrogram, with labels positioned to avoid the branches."""

from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter, QPen

from clusterviz.core.array_types import Floats
from clusterviz.gui.common.theme import Theme
from clusterviz.gui.plotting.drawing import draw_label, find_label_position, measure_label

_CANDIDATE_POSITION_COUNT = 24  # the number of label x positions to try along a line


class CutLine(NamedTuple):
    """A labeled horizontal line at the pixel coordinate `y`."""

    y: float
    text: str
    pen: QPen


def paint_cut_lines(
    painter: QPainter, cut_lines: list[CutLine], segments: Floats, area: QRectF, theme: Theme
) -> None:
    """Paint `cut_lines` across `area`, with each label where it overlaps the fewest branches.

    A label is positioned above its line, below it, or at the top of `area`. `segments` has shape
    (m, 2, 2) and holds the lower and upper endpoint of each branch segment in pixels.
    """
    obstacles = [[[0, y], [area.width(), y]] for y, _, _ in cut_lines]
    for y, _, pen in cut_lines[::-1]:
        painter.setPen(pen)
        painter.drawLine(QPointF(0, y), QPointF(area.width(), y))
    for y, text, pen in cut_lines:
        label_size = measure_label(painter, text)
        label_width, label_height = label_size
        candidate_xs = np.linspace(area.width() - label_width, 0, _CANDIDATE_POSITION_COUNT)
        candidate_ys = [y - label_height - 2, y + 2, 0]
        candidates = np.stack(np.meshgrid(candidate_xs, candidate_ys), axis=-1).reshape(-1, 2)
        bottom_ys, top_ys = segments[..., 1].T
        nearby_mask = (top_ys < y + label_height + 2) & (
            (bottom_ys > candidate_ys[0]) | (top_ys < label_height)
        )
        top_left = find_label_position(
            candidates, label_size, area, np.concatenate([segments[nearby_mask], obstacles])
        )
        bounds = draw_label(painter, text, top_left, area, pen.color(), theme)
        obstacles.append([[bounds.left(), bounds.top()], [bounds.right(), bounds.bottom()]])
