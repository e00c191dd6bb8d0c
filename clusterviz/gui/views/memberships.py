"""The soft cluster memberships of the rows, as stacked bars."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from PySide6.QtGui import QPainter

from clusterviz.core.array_types import Floats, Indices
from clusterviz.gui.common.theme import Theme
from clusterviz.gui.plotting.cluster_palette import Colors, get_cluster_colors
from clusterviz.gui.plotting.drawing import (
    create_pen,
    draw_image,
    draw_label,
    draw_lines,
    draw_placeholder,
    to_qpoint,
)
from clusterviz.gui.plotting.plot import Plot
from clusterviz.gui.views.context import ViewContext
from clusterviz.gui.views.view import View
from clusterviz.workspace.frame import Frame
from clusterviz.workspace.render_state import RenderState

_IMAGE_HEIGHT = 240  # pixels
_MAX_BARS = 1200
_MAX_OUTLINED_CLUSTERS = 12


@dataclass(frozen=True, eq=False)
class MembershipBars:
    """The stacked bars of the rows `row_order[start_index:stop_index]`, and their image."""

    frame: Frame
    row_order: Indices
    start_index: int
    stop_index: int
    memberships: Floats  # shape (bars, k); above `_MAX_BARS` rows, a bar is a mean of rows
    pixels: Colors


def _compute_bars(
    frame: Frame, row_order: Indices | None, limits: Floats, theme: Theme
) -> MembershipBars:
    """Compute the bars in the x range `limits`.

    If `row_order` is None, sort the rows by cluster and then by descending maximum membership.
    """
    assert frame.memberships is not None
    assert frame.labels is not None
    if row_order is None:
        row_order = np.argsort(frame.labels - frame.memberships.max(axis=1) / 2, kind="stable")
    start = int(np.clip(limits[0] + 0.5, 0, len(row_order) - 1))
    stop = int(np.clip(limits[1] + 1.5, start + 1, len(row_order)))
    bin_edges = np.unique(np.linspace(0, stop - start, _MAX_BARS + 1).astype(int))
    membership_sums = np.add.reduceat(frame.memberships[row_order[start:stop]], bin_edges[:-1])
    memberships = membership_sums / np.diff(bin_edges)[:, None]
    cumulative_fractions = memberships.cumsum(axis=1) / memberships.sum(axis=1, keepdims=True)
    segment_tops = np.round(cumulative_fractions * _IMAGE_HEIGHT).astype(int)
    segment_heights = np.diff(segment_tops, prepend=0)
    bar_count = len(segment_tops)
    color_indices = np.repeat(np.tile(frame.color_indices, bar_count), segment_heights.ravel())
    pixels = get_cluster_colors(color_indices.reshape(bar_count, _IMAGE_HEIGHT).T[::-1], theme)
    return MembershipBars(frame, row_order, start, stop, memberships, np.ascontiguousarray(pixels))


class MembershipView(View):
    """A stacked bar of memberships for each row, grouped by cluster."""

    title = "Memberships"
    manual_topic = "exploring.md#views-of-the-algorithm"

    def __init__(self, context: ViewContext) -> None:
        super().__init__(context, "shares")
        self.bars: MembershipBars | None = None
        self._executor = context.executors.create_executor("follow")
        self._row_count = 0

    @property
    def shows_clusters(self) -> bool:
        return True

    def is_applicable(self, state: RenderState) -> bool:
        return state.algorithm.has_memberships

    def build_widgets(self) -> None:
        self.plot = Plot(self)
        self.plot.add_layer(self._paint_bars)
        self.plot.set_title("left", "Membership weight")
        self.plot.set_title("bottom", "Rows, by their largest weight")
        self.plot.install_in_widget(self)
        self.plot.view_box.setMouseEnabled(x=True, y=False)
        self.plot.view_box.double_clicked.connect(self._fit_view)
        self.plot.view_box.view_changed.connect(self.refresh)

    def draw_frame(self, frame: Frame) -> None:
        self.plot.set_theme(self.theme)
        self.plot.set_empty(frame.memberships is None)
        if frame.memberships is None:
            self._executor.cancel()
            self.bars = None
            self.plot.redraw()
            return
        if self._row_count != len(frame.memberships):
            self._row_count = len(frame.memberships)
            self._fit_view()
        cached_order = (
            self.bars.row_order if self.bars is not None and self.bars.frame is frame else None
        )
        self._executor.submit(
            partial(_compute_bars, frame, cached_order, self.plot.view_box.limits[0], self.theme),
            self._show_bars,
        )

    def _fit_view(self) -> None:
        self.plot.view_box.setLimits(
            xMin=-0.5, xMax=self._row_count - 0.5, minXRange=min(3, self._row_count)
        )
        self.plot.view_box.setRange(xRange=(-0.5, self._row_count - 0.5), yRange=(-0.08, 1.08))

    def _show_bars(self, bars: MembershipBars) -> None:
        self.bars = bars
        features = bars.frame.dataset.features
        self.plot.axes["bottom"].set_tick_labels(
            lambda position: features.get_row_name(int(bars.row_order.take(position, mode="clip")))
        )
        self.plot.redraw()

    def _paint_bars(self, painter: QPainter) -> None:
        view_box = self.plot.view_box
        bars = self.bars
        if bars is None:
            draw_placeholder(
                painter,
                "Each row's membership weights appear here during a run.",
                view_box.rect(),
                self.theme,
            )
        else:
            corners = np.array([[bars.start_index - 0.5, 0], [bars.stop_index - 0.5, 1]])
            draw_image(painter, bars.pixels, view_box.to_pixels(corners))
            self._paint_borders(painter, bars)

    def _paint_borders(self, painter: QPainter, bars: MembershipBars) -> None:
        """Paint cluster borders and numbers, so that clusters are distinguishable without color."""
        view_box = self.plot.view_box
        theme = self.theme
        bar_count, cluster_count = bars.memberships.shape
        if cluster_count > _MAX_OUTLINED_CLUSTERS:
            return
        bar_edges = np.linspace(bars.start_index - 0.5, bars.stop_index - 0.5, bar_count + 1)
        segment_tops = bars.memberships.cumsum(axis=1)
        dominant_clusters = bars.memberships.argmax(axis=1)
        for cluster in range(cluster_count):
            border = view_box.to_pixels(
                np.column_stack([bar_edges.repeat(2)[1:-1], segment_tops[:, cluster].repeat(2)])
            )
            pen = create_pen(theme.background)
            draw_lines(painter, border[:-1], border[1:], pen, antialias=False)
            bar_indices = np.flatnonzero(dominant_clusters == cluster)
            # Label the cluster only if its bars span more than 24 pixels.
            if len(bar_indices) * view_box.width() > 24 * bar_count:
                bar_index = bar_indices[len(bar_indices) // 3]
                x = bar_edges[bar_index : bar_index + 2].mean()
                y = segment_tops[bar_index, cluster] - bars.memberships[bar_index, cluster] / 2
                top_left = to_qpoint(view_box.to_pixels(np.array([x, y])) - 9)
                draw_label(
                    painter, str(cluster + 1), top_left, view_box.rect(), theme.foreground, theme
                )
