"""A titled plot of a lab, and the painter that draws on it."""

from collections.abc import Callable, Sequence

import numpy as np
from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QSizePolicy

from clusterviz.core.array_types import Floats
from clusterviz.gui.common.theme import Theme
from clusterviz.gui.common.widgets import create_label
from clusterviz.gui.plotting.drawing import create_pen, draw_label, draw_lines, to_qpoint
from clusterviz.gui.plotting.plot import Plot
from clusterviz.gui.plotting.view_box import DragHandler, PlotViewBox
from clusterviz.gui.views.context import ViewContext
from clusterviz.gui.views.view import View
from clusterviz.workspace.frame import Frame

type LegendEntries = list[tuple[str, QColor]]
_HIT_RADIUS_PIXELS = 16


class DataCoordinatePainter:
    """A wrapper around `QPainter` that takes points in data coordinates."""

    def __init__(self, qt_painter: QPainter, view_box: PlotViewBox, theme: Theme) -> None:
        self.qt_painter = qt_painter
        self.view_box = view_box
        self.theme = theme

    def draw_curve(
        self, points: Floats, color: QColor, width: float = 2, *, dashed: bool = False
    ) -> None:
        pixels = self.view_box.to_pixels(points)
        if dashed:
            self.qt_painter.setPen(create_pen(color, width, Qt.PenStyle.DashLine))
            self.qt_painter.drawPolyline([to_qpoint(pixel) for pixel in pixels])
        else:
            draw_lines(self.qt_painter, pixels[:-1], pixels[1:], create_pen(color, width))

    def draw_points(
        self, points: Floats, color: QColor, size: float, *, square: bool = False
    ) -> None:
        pen = create_pen(color, size)
        pen.setCapStyle(Qt.PenCapStyle.SquareCap if square else Qt.PenCapStyle.RoundCap)
        self.qt_painter.setPen(pen)
        self.qt_painter.setRenderHint(QPainter.RenderHint.Antialiasing, len(points) <= 1000)
        self.qt_painter.drawPoints(
            [QPointF(x, y) for x, y in self.view_box.to_pixels(points).tolist()]
        )
        self.qt_painter.setRenderHint(QPainter.RenderHint.Antialiasing)

    def draw_handles(self, points: Floats, color: QColor) -> None:
        self.qt_painter.setPen(create_pen(color, 2.5))
        self.qt_painter.setBrush(self.theme.background)
        for pixel in self.view_box.to_pixels(points):
            self.qt_painter.drawEllipse(to_qpoint(pixel), 6, 6)

    def draw_label(
        self, text: str, anchor: Floats, color: QColor, direction: Sequence[float]
    ) -> None:
        """Draw `text` beside `anchor`, offset in `direction`: (right, up), each about -1 to 1."""
        text_size = self.qt_painter.fontMetrics().size(0, text)
        half_size = np.array([text_size.width() + 10, text_size.height() + 4]) / 2
        top_left = (
            self.view_box.to_pixels(anchor) - half_size + (half_size + 6) * direction * [1, -1]
        )
        draw_label(
            self.qt_painter, text, to_qpoint(top_left), self.view_box.rect(), color, self.theme
        )

    def draw_legend(
        self, entries: LegendEntries, *, align_right: bool = False, align_bottom: bool = False
    ) -> None:
        """Draw `entries` in a corner. Each text begins with the symbol of its line or marker."""
        line_height = self.qt_painter.fontMetrics().height() + 3
        top = self.view_box.height() - len(entries) * line_height - 4 if align_bottom else 0
        width = max(self.qt_painter.fontMetrics().horizontalAdvance(text) for text, _ in entries)
        for index, (text, color) in enumerate(entries):
            top_left = QPointF(
                self.view_box.width() - width - 10 if align_right else 3, top + index * line_height
            )
            draw_label(self.qt_painter, text, top_left, self.view_box.rect(), color, self.theme)


class LabPlot(View):
    """A plot with fixed axis ranges, drawn by a callback and optionally draggable."""

    maximize_toggled = Signal(str)

    def __init__(
        self,
        context: ViewContext,
        name: str,
        titles: tuple[str, str, str],
        paint: Callable[[DataCoordinatePainter], None],
        start_drag: Callable[[Floats], DragHandler | None] = lambda point: None,
    ) -> None:
        """Create the plot. `titles` holds the titles of the plot, the x axis and the y axis."""
        super().__init__(context, name)
        self.title = titles[0]
        self._ranges = np.array([[0.0, 1], [0, 1]])
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.plot = Plot(self)
        self.plot.set_title("bottom", titles[1])
        self.plot.set_title("left", titles[2])
        self.plot.add_layer(
            lambda painter: paint(DataCoordinatePainter(painter, self.plot.view_box, self.theme))
        )
        view_box = self.plot.view_box
        view_box.setMouseEnabled(False, False)
        view_box.begin_drag = start_drag
        view_box.double_clicked.connect(lambda _: self.maximize_toggled.emit(name))
        view_box.sigResized.connect(self._apply_ranges)

    @property
    def caption(self) -> str:
        return self.title

    def build_widgets(self) -> None:
        heading = create_label(self.title, bold=True)
        heading.setContentsMargins(10, 4, 4, 2)
        self.plot.install_in_widget(self, heading)

    def draw_frame(self, frame: Frame) -> None:
        self.plot.set_theme(self.theme)
        self.plot.redraw()

    def set_ranges(
        self, x_range: Sequence[float], y_range: Sequence[float], *, equal_aspect: bool = False
    ) -> None:
        self._ranges = np.array([x_range, y_range], float)
        self.plot.view_box.setAspectLocked(equal_aspect)
        self._apply_ranges()

    def find_handle_near(self, point: Floats, handles: Floats) -> int | None:
        """Return the index of the handle nearest to `point`, or None if it is out of range."""
        pixel_distances = np.linalg.norm((handles - point) / self.plot.view_box.pixel_size, axis=1)
        return (
            int(pixel_distances.argmin()) if pixel_distances.min() <= _HIT_RADIUS_PIXELS else None
        )

    def clip_to_view(self, point: Floats) -> Floats:
        """Clip `point` to the visible range, so that a dragged handle stays visible."""
        limits = self.plot.view_box.limits
        return np.asarray(point.clip(limits[:, 0], limits[:, 1]))

    def _apply_ranges(self) -> None:
        self.plot.view_box.setRange(
            xRange=self._ranges[0].tolist(), yRange=self._ranges[1].tolist()
        )
