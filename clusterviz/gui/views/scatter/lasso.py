"""Lasso and rectangle selection of points."""

from functools import partial

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter

from clusterviz.core.array_types import Floats, Mask
from clusterviz.core.progress import raise_if_cancelled
from clusterviz.gui.common.theme import with_alpha
from clusterviz.gui.plotting.drawing import create_pen, to_qpolygon
from clusterviz.gui.plotting.view_box import DragHandler
from clusterviz.gui.views.context import ViewContext, get_selection_mode
from clusterviz.gui.views.scatter.canvas import Canvas


def compute_polygon_mask(points: Floats, vertices: Floats) -> Mask:
    """Return a mask of the `points` (n x 2) inside the polygon `vertices`, by the even-odd rule.

    The points are sorted by y, so that each edge is tested only against the points in its y range.
    """
    x, y = points.T
    low, high = vertices.min(axis=0), vertices.max(axis=0)
    candidate_indices = np.flatnonzero(
        (x >= low[0]) & (x <= high[0]) & (y >= low[1]) & (y <= high[1])
    )
    candidate_indices = candidate_indices[np.argsort(y[candidate_indices])]
    x, y = x[candidate_indices], y[candidate_indices]
    crossing_parity = np.zeros(len(candidate_indices), bool)
    for (x0, y0), (x1, y1) in zip(vertices, np.roll(vertices, 1, axis=0), strict=True):
        raise_if_cancelled()
        if y0 != y1:
            y_slice = slice(*y.searchsorted(sorted([y0, y1])))
            crossing_parity[y_slice] ^= x[y_slice] < x0 + (y[y_slice] - y0) * (x1 - x0) / (y1 - y0)
    inside_mask = np.zeros(len(points), bool)
    inside_mask[candidate_indices] = crossing_parity
    return inside_mask


class Lasso:
    """A mouse handler that selects the points inside a freehand polygon or a rectangle."""

    def __init__(self, context: ViewContext, canvas: Canvas) -> None:
        self._commands = context.commands
        self._canvas = canvas
        self._executor = context.executors.create_executor("replace")
        self._vertices = np.empty((0, 2))
        self._layer = canvas.add_layer(self._paint_outline, z_value=8)

    def begin_drag(self, start: Floats, *, is_rectangle: bool) -> DragHandler:
        """Begin an outline at `start` and return a handler that selects its points on release."""
        scene = self._canvas.current_scene
        mode = get_selection_mode()
        self._vertices = start[None]

        def handle_drag(point: Floats, is_finished: bool) -> None:
            rectangle = np.array([start, [point[0], start[1]], point, [start[0], point[1]]])
            self._vertices = rectangle if is_rectangle else np.vstack([self._vertices, point])
            if is_finished and scene is not None:
                compute_mask = partial(
                    compute_polygon_mask, scene.projection.points, self._vertices
                )
                select_rows = partial(self._commands.select_rows, scene.frame.dataset, mode=mode)
                self._executor.submit(compute_mask, select_rows)
                self._vertices = np.empty((0, 2))
            self._layer.update()

        return handle_drag

    def _paint_outline(self, painter: QPainter) -> None:
        if len(self._vertices) and self._canvas.current_scene is not None:
            accent = self._canvas.current_scene.theme.accent
            painter.setPen(create_pen(accent, 1, Qt.PenStyle.DashLine))
            painter.setBrush(with_alpha(accent, 0.1))
            painter.drawPolygon(to_qpolygon(self._canvas.view_box.to_pixels(self._vertices)))
