"""A small chart of line, bar and area series, which can be exported as a figure."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QPainter

from clusterviz.core.array_types import Floats
from clusterviz.gui.common.theme import with_alpha
from clusterviz.gui.plotting.cluster_palette import get_cluster_color
from clusterviz.gui.plotting.drawing import (
    create_pen,
    draw_lines,
    draw_placeholder,
    draw_rug,
    to_qpoint,
    to_qpolygon,
)
from clusterviz.gui.plotting.plot import Plot
from clusterviz.gui.views.context import ViewContext
from clusterviz.gui.views.view import View
from clusterviz.workspace.frame import Frame


@dataclass(frozen=True, eq=False)
class Series:
    """The points of one chart series, and their style."""

    x: Floats
    y: Floats  # a point whose y is NaN is omitted
    style: str = "line"  # "line", "bars", or "area" for a filled polygon
    color_index: int | None = None  # the cluster color index, or None for the accent color


class Chart(View):
    """A view that plots the series passed to `show_series` instead of the current frame."""

    x_clicked = Signal(float)  # the x of the click in data coordinates

    def __init__(self, context: ViewContext, name: str, title: str, x_title: str = "") -> None:
        super().__init__(context, name)
        self.title = title
        self._x_title = x_title
        self.series: list[Series] = []
        self.rug_positions = np.empty(0)  # the x of each selected row
        self._reference_x: float | None = None
        self._placeholder_text = ""
        self._y_title = title
        self._offset = np.zeros(2)
        self._scale = np.ones(2)

    @property
    def shows_clusters(self) -> bool:
        return any(series.color_index is not None for series in self.series)

    def build_widgets(self) -> None:
        self.plot = Plot(self)
        self.plot.setMinimumSize(110, 90)
        self.plot.add_layer(self._paint_series)
        self.plot.view_box.setMouseEnabled(x=False, y=False)
        self.plot.view_box.clicked.connect(self._on_clicked)
        self.plot.install_in_widget(self)

    def show_series(
        self,
        series: Sequence[Series],
        placeholder_text: str = "",
        reference_x: float | None = None,
        y_title: str = "",
        x_title: str = "",
    ) -> None:
        """Plot `series`, with a dashed vertical line at `reference_x` unless it is None.

        A series without a finite y is dropped. If none remains, `placeholder_text` is displayed.
        """
        self.series = [candidate for candidate in series if np.isfinite(candidate.y).any()]
        self._placeholder_text = placeholder_text
        self._reference_x = reference_x
        self._y_title = y_title or self.title
        self._x_title = x_title or self._x_title
        self.refresh()

    def to_plot_coordinates(self, x: Floats | float, y: Floats | float) -> Floats:
        """Broadcast the data coordinates `x` and `y`, and return normalized points (..., 2)."""
        return np.asarray(
            (np.stack(np.broadcast_arrays(x, y), axis=-1) - self._offset) / self._scale
        )

    def draw_frame(self, frame: Frame) -> None:
        plot = self.plot
        plot.set_theme(self.theme)
        plot.set_title("left", self._y_title)
        plot.set_title("bottom", self._x_title)
        plot.set_empty(not self.series)
        if self.series:
            xs = np.concatenate([series.x for series in self.series])
            # Bars and areas start at y = 0, so the y range must include it.
            baseline = [0.0] if any(series.style != "line" for series in self.series) else []
            ys = np.concatenate([*(series.y for series in self.series), baseline])
            y_min, y_max = np.nanmin(ys), np.nanmax(ys)
            has_integer_x = bool(np.all(xs == np.round(xs)) and np.ptp(xs) < 1e8)
            x_offset = 0 if has_integer_x and xs.min() in (0, 1) else xs.min()
            x_scale = 1 if has_integer_x else np.ptp(xs) or 1
            y_scale = y_max - y_min or abs(y_max) / 10 or 1
            self._offset = np.array([x_offset, y_min])
            self._scale = np.array([x_scale, y_scale])
            plot.axes["bottom"].set_tick_scale(
                self._offset[0], self._scale[0], integer_ticks=has_integer_x
            )
            plot.axes["left"].set_tick_scale(self._offset[1], self._scale[1])
            left, right = self.to_plot_coordinates(np.array([xs.min(), xs.max()]), 0)[:, 0]
            margin = max(0.6 if has_integer_x else 0.0, 0.02 * (right - left))
            plot.view_box.setRange(xRange=(left - margin, right + margin), yRange=(-0.07, 1.07))
        plot.redraw()

    def _on_clicked(self, point: Floats) -> None:
        if self.series:
            self.x_clicked.emit(float(point[0] * self._scale[0] + self._offset[0]))

    def _paint_series(self, painter: QPainter) -> None:
        view_box = self.plot.view_box
        theme = self.theme
        if not self.series:
            draw_placeholder(painter, self._placeholder_text, view_box.rect(), theme)
        for series in self.series:
            color = (
                theme.accent
                if series.color_index is None
                else get_cluster_color(series.color_index, theme)
            )
            finite_mask = np.isfinite(series.y)
            xs, ys = series.x[finite_mask], series.y[finite_mask]
            pixels = view_box.to_pixels(self.to_plot_coordinates(xs, ys))
            baseline_pixels = view_box.to_pixels(self.to_plot_coordinates(xs, 0.0))
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(color if series.style == "line" else with_alpha(color, 0.55))
            if series.style == "area":
                painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
                vertices = np.vstack([baseline_pixels[0], pixels, baseline_pixels[-1]])
                painter.drawPolygon(to_qpolygon(vertices))
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                draw_lines(painter, pixels[:-1], pixels[1:], create_pen(color))
            elif series.style == "bars":
                half_width = np.array([0.4 / view_box.pixel_size[0], 0])
                for top, bottom in zip(pixels, baseline_pixels, strict=True):
                    corners = np.array([top - half_width, bottom + half_width])
                    painter.drawRect(to_qpolygon(corners).boundingRect())
            else:
                draw_lines(painter, pixels[:-1], pixels[1:], create_pen(color, 2))
                if len(pixels) <= 40:
                    for pixel in pixels:
                        painter.drawEllipse(to_qpoint(pixel), 3.5, 3.5)
        if self.series:
            rug_xs = view_box.to_pixels(self.to_plot_coordinates(self.rug_positions, 0.0))[:, 0]
            draw_rug(painter, rug_xs, view_box.height() - 7, theme)
        if self.series and self._reference_x is not None:
            x = view_box.to_pixels(self.to_plot_coordinates(self._reference_x, 0.0))[0]
            painter.setPen(create_pen(theme.warning, 1.5, Qt.PenStyle.DashLine))
            painter.drawLine(QPointF(x, 0), QPointF(x, view_box.height()))
