"""The eigenvalue plot of spectral clustering."""

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QPainter

from clusterviz.algorithms.overlays import Spectrum
from clusterviz.core.formatting import format_number
from clusterviz.gui.common.theme import with_alpha
from clusterviz.gui.plotting.drawing import (
    create_pen,
    draw_label,
    draw_placeholder,
    to_qpoint,
    to_qpolygon,
)
from clusterviz.gui.plotting.plot import Plot
from clusterviz.gui.views.context import ViewContext
from clusterviz.gui.views.view import View
from clusterviz.workspace.frame import Frame


class SpectrumView(View):
    """The smallest eigenvalues, with the eigengap after the used ones highlighted."""

    title = "Eigenvalues"
    manual_topic = "exploring.md#views-of-the-algorithm"
    overlay_type = Spectrum

    def __init__(self, context: ViewContext) -> None:
        super().__init__(context, "spectrum")
        self._points = np.empty((0, 2))

    def build_widgets(self) -> None:
        self.plot = Plot(self)
        self.plot.add_layer(self._paint_eigenvalues)
        self.plot.set_title("left", "Eigenvalue")
        self.plot.set_title("bottom", "Index, from the smallest")
        self.plot.axes["bottom"].set_tick_scale(integer_ticks=True)
        self.plot.view_box.setMouseEnabled(x=False, y=False)
        self.plot.install_in_widget(self)

    def draw_frame(self, frame: Frame) -> None:
        spectrum = frame.find_overlay(Spectrum)
        self.plot.set_theme(self.theme)
        self.plot.set_empty(spectrum is None)
        if spectrum is not None:
            eigenvalues = spectrum.eigenvalues
            scale = float(eigenvalues.max()) or 1.0
            ranks = np.arange(1, len(eigenvalues) + 1)
            self._points = np.column_stack([ranks, eigenvalues / scale])
            self.plot.axes["left"].set_tick_scale(0, scale, min_tick=0)
            self.plot.view_box.setRange(xRange=(0.5, len(eigenvalues) + 0.5), yRange=(-0.08, 1.1))
        self.plot.redraw()

    def _paint_eigenvalues(self, painter: QPainter) -> None:
        view_box = self.plot.view_box
        theme = self.theme
        spectrum = self.frame.find_overlay(Spectrum)
        if spectrum is None:
            draw_placeholder(
                painter, "The eigenvalues appear here once found.", view_box.rect(), theme
            )
            return
        pixels = view_box.to_pixels(self._points)
        k = spectrum.used_count
        if k < len(pixels):
            eigengap_rect = to_qpolygon(pixels[k - 1 : k + 1]).boundingRect()
            eigengap_rect.setLeft(0)
            eigengap_rect.setRight(view_box.width())
            painter.fillRect(eigengap_rect, with_alpha(theme.warning, 0.16))
            eigengap = spectrum.eigenvalues[k] - spectrum.eigenvalues[k - 1]
            text = f"Eigengap after {k}: {format_number(eigengap, 3)}"
            label_position = QPointF(6, eigengap_rect.top() - 23)
            draw_label(painter, text, label_position, view_box.rect(), theme.warning, theme)
        for index, pixel in enumerate(pixels):
            painter.setPen(create_pen(theme.accent if index < k else theme.muted, 2))
            painter.setBrush(theme.accent if index < k else Qt.BrushStyle.NoBrush)
            painter.drawEllipse(to_qpoint(pixel), 4.5, 4.5)
