"""The k-distance plot, which is used to choose the eps of DBSCAN."""

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QPainter

from clusterviz.algorithms.density.dbscan import DBSCAN, DEFAULT_MIN_POINTS
from clusterviz.algorithms.density.eps_estimation import is_curve_estimated
from clusterviz.algorithms.overlays import EpsNeighborhood
from clusterviz.core.array_types import Floats
from clusterviz.core.formatting import format_number, format_ordinal, format_percent
from clusterviz.gui.plotting.drawing import create_pen, draw_label, draw_lines, draw_placeholder
from clusterviz.gui.plotting.plot import Plot
from clusterviz.gui.plotting.view_box import DragHandler
from clusterviz.gui.views.context import ViewContext
from clusterviz.gui.views.view import View
from clusterviz.workspace.frame import Frame

_MAX_POINTS = 800


class KDistanceView(View):
    """The sorted distances from each row to its k-th nearest point, with a draggable eps line."""

    title = "k-distance"
    manual_topic = "exploring.md#views-of-the-algorithm"
    overlay_type = EpsNeighborhood

    def __init__(self, context: ViewContext) -> None:
        super().__init__(context, "k_distance")
        self.scale = 1.0  # the distance at y = 1
        self._executor = context.executors.create_executor("replace", shows_progress=True)
        self._distances: Floats | None = None
        self._request_key: object = None
        self._drag_eps: float | None = None  # the eps at the mouse position during a drag

    def build_widgets(self) -> None:
        self.plot = Plot(self)
        self.plot.add_layer(self._paint_curve)
        self.plot.set_title("bottom", "Rows, sorted; those under the line are core points")
        self.plot.axes["bottom"].set_tick_scale(integer_ticks=True)
        self.plot.view_box.setMouseEnabled(x=False, y=False)
        self.plot.view_box.begin_drag = self._begin_drag
        self.plot.view_box.clicked.connect(self._set_eps)
        self.plot.install_in_widget(self)

    def draw_frame(self, frame: Frame) -> None:
        neighborhood = frame.find_overlay(EpsNeighborhood)
        self.plot.set_theme(self.theme)
        request_key = (
            None
            if neighborhood is None
            else (frame.dataset, neighborhood.min_points, neighborhood.dissimilarity.metric)
        )
        if request_key != self._request_key or (self._distances is None and self._executor.is_idle):
            self._request_key = request_key
            self._distances = None
            self._executor.cancel()
            if neighborhood is not None:
                self._executor.submit(neighborhood.get_k_distances, self._show_distances)
        if neighborhood is not None and self._distances is not None and self._drag_eps is None:
            self._fit_view(neighborhood, self._distances)
        self.plot.set_empty(self._distances is None)
        cursor_shape = (
            Qt.CursorShape.ArrowCursor if self._distances is None else Qt.CursorShape.SplitVCursor
        )
        self.plot.viewport().setCursor(cursor_shape)
        self.plot.redraw()

    def _show_distances(self, distances: Floats) -> None:
        self._distances = distances
        self.refresh()

    def _fit_view(self, neighborhood: EpsNeighborhood, distances: Floats) -> None:
        """Fit the axes to the sorted `distances`, clipping outliers that would flatten the knee."""
        percentile_90 = distances[len(distances) * 9 // 10]
        max_visible_distance = min(distances[-1], 4 * percentile_90) or distances[-1]
        self.scale = float(max(1.1 * max_visible_distance, 1.25 * neighborhood.eps)) or 1.0
        # `min_points` counts the point itself.
        neighbor_rank = format_ordinal(max(neighborhood.min_points - 1, 1))
        self.plot.set_title("left", f"Distance to the {neighbor_rank} nearest neighbour")
        self.plot.axes["left"].set_tick_scale(0, self.scale, min_tick=0)
        self.plot.view_box.setRange(xRange=(0, 1.01 * len(distances)), yRange=(-0.03, 1))

    def _get_eps_at(self, point: Floats) -> float:
        """Return the positive eps at `point`, rounded to three significant digits."""
        return float(f"{max(point[1], 0.002) * self.scale:.3g}")

    def _set_eps(self, point: Floats, *, gesture: object = None, is_final: bool = True) -> None:
        """Set eps to the value at `point` and, if `is_final`, rerun a stale run."""
        algorithm = self.state.selected_algorithm
        if self._distances is not None and isinstance(algorithm, DBSCAN):
            parameter_updates: dict[str, float] = {"eps": self._get_eps_at(point)}
            neighborhood = self.frame.find_overlay(EpsNeighborhood)
            if (
                neighborhood
                and neighborhood.min_points > DEFAULT_MIN_POINTS
                and algorithm.min_points is None
            ):
                # Pin the automatic `min_points`, because the curve was computed with it.
                parameter_updates["min_points"] = neighborhood.min_points
            algorithm = algorithm.replace_parameters(**parameter_updates)
            self.commands.set_algorithm(algorithm, gesture=gesture, force_run=is_final)

    def _begin_drag(self, point: Floats) -> DragHandler:
        gesture = object()

        def drag_eps_line(target_point: Floats, is_released: bool) -> None:
            self._drag_eps = None if is_released else self._get_eps_at(target_point)
            self._set_eps(target_point, gesture=gesture, is_final=is_released)
            self.plot.redraw()

        return drag_eps_line

    def _paint_curve(self, painter: QPainter) -> None:
        view_box = self.plot.view_box
        theme = self.theme
        neighborhood = self.frame.find_overlay(EpsNeighborhood)
        distances = self._distances
        if neighborhood is None or distances is None:
            draw_placeholder(painter, "The k-distance curve appears here.", view_box.rect(), theme)
            return
        if neighborhood.min_points > len(distances):
            text = f"There are fewer than {neighborhood.min_points:,} rows."
            draw_placeholder(painter, text, view_box.rect(), theme)
            return
        eps = self._drag_eps or neighborhood.eps
        ranks = np.unique(np.linspace(0, len(distances) - 1, _MAX_POINTS).round().astype(int))
        pixels = view_box.to_pixels(np.column_stack([ranks + 1, distances[ranks] / self.scale]))
        core_pixels = pixels[distances[ranks] <= eps]
        for polyline, color in ((pixels, theme.disabled), (core_pixels, theme.accent)):
            draw_lines(painter, polyline[:-1], polyline[1:], create_pen(color, 2))
        y = view_box.to_pixels(np.array([0, eps / self.scale]))[1]
        painter.setPen(create_pen(theme.warning, 2))
        painter.drawLine(QPointF(0, y), QPointF(view_box.width(), y))
        core_fraction = distances.searchsorted(eps, side="right") / len(distances)
        qualifier = "about " if is_curve_estimated(len(distances), neighborhood.min_points) else ""
        core_text = f"{qualifier}{format_percent(core_fraction)} are core points"
        text = f"↕ ε = {format_number(eps, 3)}: {core_text}"
        label_position = QPointF(6, y - 23 if y > 24 else y + 3)
        draw_label(painter, text, label_position, view_box.rect(), theme.warning, theme)
