"""The brush, which converts mouse input to point edits and previews the pending edits."""

from functools import partial
from typing import Protocol

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter

from clusterviz.core.array_types import Floats
from clusterviz.gui.plotting.drawing import create_pen, to_qpoint
from clusterviz.gui.plotting.view_box import DragHandler
from clusterviz.gui.views.context import ViewContext
from clusterviz.gui.views.scatter.canvas import Canvas
from clusterviz.gui.views.scatter.paint_toolbar import PaintToolbar
from clusterviz.projections.geometry import find_nearest_point
from clusterviz.projections.linear import LinearProjection
from clusterviz.workspace.point_editing import AddPoints, ErasePoints, MovePoint, PointEdit

_HIT_RADIUS = 14  # pixels; the maximum distance from the cursor to the point to move
_POINT_SPACING = 14  # pixels between the points of a drawn line
_SPRAY_POINT_COUNT = 6  # points per spray position


class _EditFactory(Protocol):
    """A function that returns the edit for a stroke segment and the start of the next segment."""

    def __call__(
        self, start: Floats, end: Floats, *, is_stroke_start: bool
    ) -> tuple[PointEdit, Floats]: ...


class Brush:
    """A mouse handler that adds, sprays, moves or erases points with the toolbar's tool."""

    def __init__(self, context: ViewContext, canvas: Canvas, toolbar: PaintToolbar) -> None:
        self._context = context
        self._canvas = canvas
        self._toolbar = toolbar
        self._rng = np.random.default_rng()
        self._cursor_position: Floats | None = None
        self._layer = canvas.add_layer(self._paint_preview, z_value=9)
        canvas.hovered.connect(self._on_hovered)

    def handle_click(self, point: Floats) -> None:
        """Apply the current tool at `point` as a zero-length stroke, except for the move tool."""
        if self._toolbar.tool == "move":
            return
        drag_handler = self.begin_drag(point)
        if drag_handler is not None:
            drag_handler(point, True)

    def begin_drag(self, start: Floats) -> DragHandler | None:
        """Begin a stroke at `start` and return its drag handler, or None if it cannot begin.

        The handler ignores events once the plot coordinates have changed.
        """
        projection = self._canvas.projection
        if not isinstance(projection, LinearProjection) or projection.directions.shape != (2, 2):
            return None
        stroke_handler = self._begin_stroke(start)
        if stroke_handler is None:
            return None

        def handle_drag(point: Floats, is_finished: bool) -> None:
            if projection.has_same_coordinates(self._canvas.projection or projection):
                stroke_handler(point, is_finished)

        return handle_drag

    @property
    def _is_active(self) -> bool:
        return self._context.state.view_settings.tool == "paint"

    @property
    def _projection(self) -> LinearProjection:
        """The projection on the canvas, which is linear during a stroke."""
        assert isinstance(self._canvas.projection, LinearProjection)
        return self._canvas.projection

    def _begin_stroke(self, start: Floats) -> DragHandler | None:
        if self._toolbar.tool == "move":
            return self._begin_point_drag(start)
        edit_factories: dict[str, _EditFactory] = {
            "add": self._create_add_edit,
            "spray": self._create_spray_edit,
            "erase": self._create_erase_edit,
        }
        create_edit = edit_factories[self._toolbar.tool]
        segment_start = start
        is_stroke_start = True

        def handle_drag(point: Floats, is_finished: bool) -> None:
            nonlocal segment_start, is_stroke_start
            edit, segment_start = create_edit(segment_start, point, is_stroke_start=is_stroke_start)
            is_stroke_start = False
            self._context.commands.edit_points(self._projection, edit, is_stroke_end=is_finished)
            self._on_hovered(point)

        return handle_drag

    def _to_feature_coordinates(self, points: Floats) -> Floats:
        projection = self._projection
        origin = projection.coordinate_system.origin
        positions = [projection.move_position(origin, point) for point in points]
        return np.array(positions).reshape(-1, 2)

    def _interpolate_stroke(
        self, start: Floats, end: Floats, spacing: float, *, is_stroke_start: bool
    ) -> tuple[Floats, Floats]:
        """Return points `spacing` pixels apart from `start` toward `end`, and the last of them.

        `start` is included only if `is_stroke_start`. With no points, the last point is `start`.
        """
        length = float(np.linalg.norm((end - start) / self._canvas.view_box.pixel_size))
        first_step = 0 if is_stroke_start else 1
        last_step = min(length // spacing, 500)
        fractions = np.arange(first_step, last_step + 1) * spacing / (length or 1)
        points = start + fractions[:, None] * (end - start)
        return points, points[-1] if len(points) else start

    def _create_add_edit(
        self, start: Floats, end: Floats, *, is_stroke_start: bool
    ) -> tuple[AddPoints, Floats]:
        points, last_point = self._interpolate_stroke(
            start, end, _POINT_SPACING, is_stroke_start=is_stroke_start
        )
        return AddPoints(self._to_feature_coordinates(points)), last_point

    def _create_spray_edit(
        self, start: Floats, end: Floats, *, is_stroke_start: bool
    ) -> tuple[AddPoints, Floats]:
        centers, last_center = self._interpolate_stroke(
            start, end, self._toolbar.radius / 2, is_stroke_start=is_stroke_start
        )
        noise = self._rng.standard_normal((_SPRAY_POINT_COUNT * len(centers), 2))
        pixel_offsets = noise * self._toolbar.radius / 2.2
        offsets = pixel_offsets * self._canvas.view_box.pixel_size
        points = centers.repeat(_SPRAY_POINT_COUNT, axis=0) + offsets
        return AddPoints(self._to_feature_coordinates(points)), last_center

    def _create_erase_edit(
        self, start: Floats, end: Floats, *, is_stroke_start: bool
    ) -> tuple[ErasePoints, Floats]:
        corner = end + self._toolbar.radius * self._canvas.view_box.pixel_size
        start_position, end_position, corner_position = self._to_feature_coordinates(
            np.array([start, end, corner])
        )
        radii = np.abs(corner_position - end_position)
        return ErasePoints(start_position, end_position, radii), end

    def _begin_point_drag(self, point: Floats) -> DragHandler | None:
        scene = self._canvas.current_scene
        if scene is None:
            return None
        row = find_nearest_point(
            scene.projection.points, point, self._canvas.view_box.pixel_size, _HIT_RADIUS
        )
        if row is None:
            return None
        dataset = scene.frame.dataset
        row_id = int(dataset.spec.row_ids[dataset.features.get_table_row_index(row)])
        return partial(self._move_point, row_id, scene.projection.points[row] - point)

    def _move_point(
        self, row_id: int, drag_offset: Floats, target: Floats, is_finished: bool
    ) -> None:
        positions = self._to_feature_coordinates((target + drag_offset)[None])
        self._context.commands.edit_points(
            self._projection, MovePoint(row_id, positions), is_stroke_end=is_finished
        )
        self._layer.update()

    def _on_hovered(self, point: Floats | None) -> None:
        if self._is_active:
            self._cursor_position = point
            is_move_tool = self._toolbar.tool == "move"
            cursor = Qt.CursorShape.OpenHandCursor if is_move_tool else Qt.CursorShape.CrossCursor
            self._canvas.viewport().setCursor(cursor)
            self._layer.update()

    def _paint_preview(self, painter: QPainter) -> None:
        scene = self._canvas.current_scene
        view_box = self._canvas.view_box
        if scene is None or not self._is_active:
            return
        painter.setPen(create_pen(scene.theme.foreground, 1.2))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        if isinstance(scene.projection, LinearProjection) and scene.projection.directions.shape == (
            2,
            2,
        ):
            pending_edits = list(self._context.state.pending_point_edits)
            add_edits = [edit for edit in pending_edits if isinstance(edit, AddPoints)]
            for edit in add_edits + pending_edits[-1:]:
                if isinstance(edit, ErasePoints):
                    continue
                for pixel in view_box.to_pixels(scene.projection.project(edit.points)):
                    painter.drawEllipse(to_qpoint(pixel), 4, 4)
        if self._cursor_position is not None and self._toolbar.tool in ("spray", "erase"):
            painter.setPen(create_pen(scene.theme.accent, 1.5, Qt.PenStyle.DashLine))
            painter.drawEllipse(
                to_qpoint(view_box.to_pixels(self._cursor_position)),
                self._toolbar.radius,
                self._toolbar.radius,
            )
