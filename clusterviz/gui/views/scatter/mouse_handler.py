"""Mouse interaction on the scatter plot: row tooltips, and placing and dragging centers."""

from functools import partial

import numpy as np
from PySide6.QtCore import QObject, QPointF, Qt
from PySide6.QtGui import QPainter

from clusterviz.core.array_types import Floats
from clusterviz.gui.plotting.drawing import create_pen, draw_label, to_qpoint
from clusterviz.gui.plotting.plot import Plot
from clusterviz.gui.plotting.view_box import DragHandler
from clusterviz.gui.views.context import ViewContext, get_selection_mode
from clusterviz.gui.views.scatter.center_layer import CenterLayer
from clusterviz.gui.views.scatter.scene import Scene
from clusterviz.projections.geometry import find_nearest_point
from clusterviz.projections.linear import LinearProjection

_HIT_RADIUS = 10  # pixels
_CLICK_RADIUS = 6


class ScatterMouseHandler(QObject):
    """A handler for hover, click and center drag events on a scatter plot."""

    def __init__(self, context: ViewContext, plot: Plot, center_layer: CenterLayer) -> None:
        super().__init__(plot)
        self._context = context
        self._plot = plot
        self._center_layer = center_layer
        self._executor = context.executors.create_executor("follow")
        self._scene: Scene | None = None
        self._hovered_row: int | None = None
        self.is_suspended = False  # True during point editing
        self._layer = plot.add_layer(self._paint_tooltip, z_value=9)
        plot.hovered.connect(self._on_hovered)
        plot.view_box.clicked.connect(self._on_clicked)

    @property
    def tooltip_lines(self) -> list[str]:
        """Return the tooltip lines for the hovered row, or an empty list if there is none."""
        if self._scene is None or self._hovered_row is None:
            return []
        heading, *value_lines = self._scene.frame.dataset.describe_row(self._hovered_row)
        membership = self._scene.frame.describe_membership(self._hovered_row)
        return [f"{heading}, {membership}" if membership else heading, *value_lines]

    def set_scene(self, scene: Scene) -> None:
        """Set `scene`, and clear the hovered row if the projection has changed."""
        if self._scene is not None and self._scene.projection is not scene.projection:
            self._executor.cancel()
            self._hovered_row = None
        self._scene = scene

    def _find_draggable_center(self, point: Floats) -> int | None:
        scene = self._scene
        if scene is None or scene.frame.run is None or not scene.frame.run.can_move_centers:
            return None
        if not isinstance(scene.projection, LinearProjection):
            return None
        return self._center_layer.find_nearest_center(point)

    def _on_hovered(self, point: Floats | None) -> None:
        if self.is_suspended:
            self._set_hovered_row(None)
            return
        cursor = Qt.CursorShape.ArrowCursor
        if point is not None and self._context.state.is_placing_centers:
            cursor = Qt.CursorShape.CrossCursor
        elif point is not None and self._find_draggable_center(point) is not None:
            cursor = Qt.CursorShape.OpenHandCursor
            point = None  # suppresses the tooltip over a draggable center
        self._plot.viewport().setCursor(cursor)
        if point is None or self._scene is None:
            self._executor.cancel()
            self._set_hovered_row(None)
        else:
            find_row = partial(
                find_nearest_point,
                self._scene.projection.points,
                point,
                self._plot.view_box.pixel_size,
                _HIT_RADIUS,
            )
            self._executor.submit(find_row, self._set_hovered_row)

    def _set_hovered_row(self, row: int | None) -> None:
        if row != self._hovered_row:
            self._hovered_row = row
            self._layer.update()

    def _on_clicked(self, point: Floats) -> None:
        state = self._context.state
        scene = self._scene
        if scene is not None and state.is_placing_centers:
            pixel_size = self._plot.view_box.pixel_size
            if isinstance(scene.projection, LinearProjection):
                position = scene.projection.to_feature_position(point, pixel_size)
            else:
                row_index = find_nearest_point(scene.projection.points, point, pixel_size, np.inf)
                position = scene.frame.dataset.features.values[row_index]
            self._context.commands.add_initial_center(scene.frame.dataset, position)
        elif scene is not None and self._center_layer.find_nearest_center(point) is None:
            pixel_size = self._plot.view_box.pixel_size
            row_index = find_nearest_point(
                scene.projection.points, point, pixel_size, _CLICK_RADIUS
            )
            if row_index is not None:
                row_mask = np.arange(len(scene.projection.points)) == row_index
                self._context.commands.select_rows(
                    scene.frame.dataset, row_mask, get_selection_mode()
                )
            elif state.selection_mask is not None:
                self._context.commands.clear_selection()

    def begin_drag(self, point: Floats) -> DragHandler | None:
        """Return a handler that drags the center at `point`, or None if no center is draggable."""
        scene = self._scene
        center_index = self._find_draggable_center(point)
        if scene is None or center_index is None:
            return None
        self._context.commands.seek(scene.frame.step_index)
        drag_offset = self._center_layer.positions[center_index] - point

        def handle_drag(target: Floats, is_finished: bool) -> None:
            current_scene = self._scene or scene
            if (current_scene.frame.run, current_scene.projection) != (
                scene.frame.run,
                scene.projection,
            ):
                return  # the run or the projection changed during the drag
            self._center_layer.set_drag_position(center_index, target + drag_offset)
            if is_finished:
                assert scene.frame.center_positions is not None
                assert isinstance(scene.projection, LinearProjection)
                position = scene.projection.move_position(
                    scene.frame.center_positions[center_index], target + drag_offset
                )
                self._context.commands.move_center(scene.frame, center_index, position)

        return handle_drag

    def _paint_tooltip(self, painter: QPainter) -> None:
        if self._scene is None or self._hovered_row is None:
            return
        view_box = self._plot.view_box
        theme = self._scene.theme
        text = "\n".join(self.tooltip_lines)
        anchor = to_qpoint(view_box.to_pixels(self._scene.projection.points[self._hovered_row]))
        painter.setPen(create_pen(theme.foreground, 2))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawEllipse(anchor, 8, 8)
        width = painter.fontMetrics().size(0, text).width() + 10
        fits_on_right = anchor.x() + width + 14 < view_box.width()
        top_left = anchor + QPointF(14 if fits_on_right else -14 - width, 10)
        label_rect = draw_label(painter, text, top_left, view_box.rect(), theme.foreground, theme)
        painter.setPen(create_pen(theme.faint))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRoundedRect(label_rect, 3, 3)
