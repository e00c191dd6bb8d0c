"""Lines from a single selected point to its true nearest neighbors."""

from functools import partial

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter

from clusterviz.core.array_types import Indices
from clusterviz.gui.plotting.drawing import create_pen, draw_lines, to_qpoint
from clusterviz.gui.views.context import ViewContext
from clusterviz.gui.views.scatter.canvas import Canvas
from clusterviz.numerics.features import Features
from clusterviz.numerics.neighbor_graph import get_neighbor_index
from clusterviz.numerics.neighbors import find_neighbors_of_rows
from clusterviz.projections.preservation import get_compared_neighbor_count


def _find_linked_rows(features: Features, metric: str, row_indices: Indices) -> Indices:
    dissimilarity = get_neighbor_index(features, metric).dissimilarity
    neighbor_count = get_compared_neighbor_count(len(features))
    return np.append(
        row_indices, find_neighbors_of_rows(dissimilarity, row_indices, neighbor_count)[0]
    )


class NeighborLinks:
    def __init__(self, context: ViewContext, canvas: Canvas) -> None:
        self.row_indices = np.zeros(0, np.int64)  # the selected row, and then its neighbors
        self._context = context
        self._canvas = canvas
        self._executor = context.executors.create_executor("replace")
        self._features: Features | None = None
        self._inputs: tuple[object, ...] = ()
        self._layer = canvas.add_layer(self._paint_links, z_value=4)
        context.state_changed.connect(self._on_state_changed)

    def _on_state_changed(self) -> None:
        state = self._context.state
        mask = state.selection_mask
        if self._inputs and self._inputs[0] is mask and self._inputs[1] == state.metric:
            return
        self._inputs = mask, state.metric
        self._executor.cancel()
        self._set_rows(self.row_indices[:0])
        self._features = None
        if mask is not None and len(mask) > 1 and np.count_nonzero(mask) == 1:
            self._features = state.frame.dataset.features
            find_rows = partial(
                _find_linked_rows, self._features, state.metric, np.flatnonzero(mask)
            )
            self._executor.submit(find_rows, self._set_rows)

    def _set_rows(self, row_indices: Indices) -> None:
        self.row_indices = row_indices
        self._layer.update()

    def _paint_links(self, painter: QPainter) -> None:
        scene = self._canvas.current_scene
        if (
            scene is None
            or scene.frame.dataset.features is not self._features
            or not len(self.row_indices)
        ):
            return
        pixels = self._canvas.view_box.to_pixels(scene.projection.points[self.row_indices])
        pen = create_pen(scene.theme.foreground, 1.2)
        draw_lines(painter, np.broadcast_to(pixels[0], pixels[1:].shape), pixels[1:], pen)
        painter.setPen(pen)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for pixel in pixels[1:]:
            painter.drawEllipse(to_qpoint(pixel), 5, 5)
