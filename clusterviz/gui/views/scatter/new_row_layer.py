"""Rings at the rows of another table, in the colors of the clusters that they are assigned to."""

import numpy as np
from PySide6.QtGui import QPainter

from clusterviz.gui.plotting.cluster_palette import get_cluster_color
from clusterviz.gui.plotting.drawing import create_pen, to_qpoint
from clusterviz.gui.views.context import ViewContext
from clusterviz.gui.views.scatter.canvas import Canvas
from clusterviz.projections.linear import LinearProjection
from clusterviz.workspace.assignment import Assignment

_MAX_RING_COUNT = 1000


class NewRowLayer:
    def __init__(self, context: ViewContext, canvas: Canvas) -> None:
        self._context = context
        self._canvas = canvas
        self._assignment: Assignment | None = None
        self._layer = canvas.add_layer(self._paint_rings, z_value=1)
        context.state_changed.connect(self._on_state_changed)

    def _on_state_changed(self) -> None:
        if self._context.state.assignment is not self._assignment:
            self._assignment = self._context.state.assignment
            self._layer.update()

    def _paint_rings(self, painter: QPainter) -> None:
        scene = self._canvas.current_scene
        assignment = self._assignment
        if scene is None or assignment is None or scene.frame is not assignment.frame:
            return
        features = assignment.features
        rows = np.arange(0, len(features), len(features) // _MAX_RING_COUNT + 1)
        if isinstance(scene.projection, LinearProjection):
            points = scene.projection.project(features.values[rows])
        else:  # it has coordinates for the clustered rows only
            points = scene.projection.points[assignment.nearest_rows[rows]]
        table_rows = (
            rows if features.table_row_indices is None else features.table_row_indices[rows]
        )
        color_indices = np.append(scene.frame.color_indices, -1)[assignment.labels[table_rows]]
        painter.setBrush(scene.theme.background)
        for pixel, color_index in zip(
            self._canvas.view_box.to_pixels(points), color_indices.tolist(), strict=True
        ):
            painter.setPen(create_pen(get_cluster_color(color_index, scene.theme), 2))
            painter.drawEllipse(to_qpoint(pixel), 4, 4)
