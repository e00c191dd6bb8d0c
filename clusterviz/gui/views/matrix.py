"""A heat map of a pairwise matrix, with the rows in leaf order or cluster order."""

from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from clusterviz.algorithms.overlays import OrderedMatrix
from clusterviz.core.array_types import Floats, Indices
from clusterviz.core.formatting import format_number
from clusterviz.gui.common.widgets import create_label, set_widget_metadata
from clusterviz.gui.plotting.cluster_palette import Colors, paint_color_strip, sample_colormap
from clusterviz.gui.plotting.drawing import create_pen, draw_image, draw_placeholder, to_qpolygon
from clusterviz.gui.plotting.plot import Plot
from clusterviz.gui.views.context import ViewContext
from clusterviz.gui.views.view import View
from clusterviz.workspace.frame import Frame

_MAX_CELLS_PER_SIDE = 500
_MAX_BLOCKS = 60


@dataclass(frozen=True, eq=False)
class MatrixViewport:
    """The visible part of the matrix, downsampled and rendered."""

    frame: Frame
    title: str
    row_order: Indices
    index_ranges: Indices  # shape (2, 2): the half-open column range, then the row range
    values: Floats
    pixels: Colors
    color_scale_max: float  # the magnitude at the upper end of the color scale
    block_offsets: Indices  # the start of each diagonal block in `row_order`, then the row count


def _compute_viewport(
    frame: Frame, overlay: OrderedMatrix, limits: Floats, max_size: int
) -> MatrixViewport:
    """Render the part of the matrix within `limits`, with at most `max_size` cells per side."""
    assert frame.labels is not None
    tree = frame.tree
    block_labels = frame.labels if overlay.block_labels is None else overlay.block_labels
    row_order = (
        np.argsort(block_labels, kind="stable") if tree is None else tree.leaf_order.row_indices
    )
    rounded_limits = np.floor(limits + 0.5).astype(np.int64)
    index_ranges = (rounded_limits + np.array([0, 1])).clip(0, len(row_order))
    index_ranges[:, 0] = np.minimum(index_ranges[:, 0], index_ranges[:, 1] - 1).clip(0)
    values = overlay.matrix.compute_downsampled_matrix(
        row_order[slice(*index_ranges[1])], row_order[slice(*index_ranges[0])], max_size
    )
    magnitudes = np.abs(values)
    # In a sparse matrix the sparsity pattern matters, so the scale saturates at the median entry.
    quantile = 0.99 if np.count_nonzero(magnitudes) > magnitudes.size / 4 else 0.5
    color_scale_max = (
        float(np.quantile(magnitudes[magnitudes > 0], quantile, method="higher"))
        if magnitudes.any()
        else 1.0
    )
    colormap_indices = (np.minimum(magnitudes / color_scale_max, 1) * 255).astype(np.uint8)
    pixels = sample_colormap(0.0, 1.0, 256)[colormap_indices]
    block_offsets = np.flatnonzero(np.diff(block_labels[row_order], prepend=-2, append=-2))
    return MatrixViewport(
        frame,
        overlay.matrix.title,
        row_order,
        index_ranges,
        values,
        pixels,
        color_scale_max,
        block_offsets,
    )


class MatrixView(View):
    """A zoomable heat map of the frame's pairwise matrix, with its diagonal blocks outlined."""

    title = "Matrix"
    manual_topic = "exploring.md#views-of-the-algorithm"
    overlay_type = OrderedMatrix

    def __init__(self, context: ViewContext) -> None:
        super().__init__(context, "matrix")
        self.matrix_viewport: MatrixViewport | None = None
        self._executor = context.executors.create_executor("follow")
        self._row_count = 0

    @property
    def caption(self) -> str:
        return self._caption_label.text()

    @property
    def shows_clusters(self) -> bool:
        return True

    def build_widgets(self) -> None:
        self._caption_label = set_widget_metadata(create_label(muted=True), "matrix_caption")
        self._caption_label.setContentsMargins(8, 4, 4, 4)
        self.plot = Plot(self)
        self.plot.add_layer(self._paint_matrix)
        self.plot.axes["bottom"].add_strip(self._paint_clusters)
        self.plot.install_in_widget(self, self._caption_label)
        self.plot.view_box.view_changed.connect(self.refresh)
        self.plot.view_box.invertY()
        self.plot.view_box.double_clicked.connect(self._fit_view)

    def draw_frame(self, frame: Frame) -> None:
        self.plot.set_theme(self.theme)
        overlay = frame.find_overlay(OrderedMatrix)
        self.plot.set_empty(overlay is None)
        if overlay is None:
            self._executor.cancel()
            self.matrix_viewport = None
            self._caption_label.clear()
            self.plot.redraw()
            return
        if self._row_count != len(frame.dataset.features):
            self._row_count = len(frame.dataset.features)
            self._fit_view()
        device_height = self.plot.view_box.height() * self.devicePixelRatioF()
        max_size = int(np.clip(device_height, 50, _MAX_CELLS_PER_SIDE))
        self._executor.submit(
            partial(_compute_viewport, frame, overlay, self.plot.view_box.limits, max_size),
            self._show_viewport,
        )

    def _fit_view(self) -> None:
        low, high = -0.5, self._row_count - 0.5
        min_range = min(3, self._row_count)
        view_box = self.plot.view_box
        view_box.setLimits(
            xMin=low, xMax=high, yMin=low, yMax=high, minXRange=min_range, minYRange=min_range
        )
        view_box.setRange(xRange=(low, high), yRange=(low, high))

    def _show_viewport(self, viewport: MatrixViewport) -> None:
        self.matrix_viewport = viewport
        features = viewport.frame.dataset.features
        for axis in self.plot.axes.values():
            axis.set_tick_labels(
                lambda position: features.get_row_name(
                    viewport.row_order[np.clip(position, 0, len(features) - 1)]
                )
            )
        visible_row_count = int(np.ptp(viewport.index_ranges[1]))
        order_name = "cluster" if viewport.frame.cut is None else "leaf"
        caption = (
            f"{viewport.title} in {order_name} order, from 0 "
            f"(dark) to {format_number(viewport.color_scale_max, 3)} or more (yellow) in size."
        )
        if len(viewport.values) < visible_row_count:
            caption += (
                f" {visible_row_count:,} rows reduced to {len(viewport.values)}; zoom in for all."
            )
        self._caption_label.setText(caption)
        self.plot.redraw()

    def _paint_matrix(self, painter: QPainter) -> None:
        viewport = self.matrix_viewport
        view_box = self.plot.view_box
        if viewport is None:
            draw_placeholder(
                painter, "The matrix appears here during a run.", view_box.rect(), self.theme
            )
            return
        image_corners = view_box.to_pixels(viewport.index_ranges.T.astype(float) - 0.5)
        area = draw_image(painter, viewport.pixels, image_corners)
        row_count, column_count = viewport.values.shape
        cell = QRectF(0, 0, area.width() / column_count, area.height() / row_count)
        if cell.width() >= 26 and cell.height() >= 10:
            self._paint_values(painter, viewport, area, cell)
        painter.setPen(create_pen(QColor("white"), 1.2))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        if len(viewport.block_offsets) <= _MAX_BLOCKS:
            for block_range in pairwise(viewport.block_offsets - 0.5):
                block_corners = view_box.to_pixels(np.array([block_range, block_range]).T)
                painter.drawRect(to_qpolygon(block_corners).boundingRect())

    def _paint_clusters(self, painter: QPainter, strip: QRectF) -> None:
        """Paint the cluster color of each visible column into `strip`."""
        viewport = self.matrix_viewport
        if viewport is not None and (labels := viewport.frame.labels) is not None:
            left, right = self.plot.view_box.limits[0]
            positions = np.linspace(left, right, int(strip.width())).round().astype(int)
            column_labels = labels[viewport.row_order.take(positions, mode="clip")]
            # The appended element maps the label -1 to the color index -1.
            color_indices = np.append(viewport.frame.color_indices, -1)[column_labels]
            paint_color_strip(painter, strip, color_indices, self.theme)

    def _paint_values(
        self, painter: QPainter, viewport: MatrixViewport, area: QRectF, cell: QRectF
    ) -> None:
        """Paint the value of each cell as text, where the text fits the size of `cell`."""
        font = painter.font()
        font.setPixelSize(int(min(cell.height() - 1, cell.width() / 3.4, 15)))
        painter.setFont(font)
        for (row, column), value in np.ndenumerate(viewport.values):
            cell.moveTo(area.left() + column * cell.width(), area.top() + row * cell.height())
            text = format_number(float(value), 4 if cell.width() > 55 else 3)
            if painter.fontMetrics().horizontalAdvance(text) < cell.width():
                painter.setPen(
                    QColor("black" if abs(value) > 0.55 * viewport.color_scale_max else "white")
                )
                painter.drawText(cell, Qt.AlignmentFlag.AlignCenter, text)
