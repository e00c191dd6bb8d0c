"""The dendrogram view, with a draggable cut line and selectable subtrees."""

import numpy as np
from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QPainter

from clusterviz.algorithms.hierarchical.cut import DendrogramCut
from clusterviz.algorithms.hierarchical.cut_selection import CutSuggestion
from clusterviz.algorithms.hierarchical.linkage_tree import LinkageTree
from clusterviz.core.array_types import Floats, Mask
from clusterviz.core.formatting import format_count
from clusterviz.gui.common.theme import with_alpha
from clusterviz.gui.plotting.cluster_palette import (
    COLOR_COUNT,
    get_cluster_color,
    paint_color_strip,
)
from clusterviz.gui.plotting.dendrogram_geometry import DendrogramLayout, VisibleSegments
from clusterviz.gui.plotting.drawing import (
    create_pen,
    draw_lines,
    draw_placeholder,
    draw_rug,
    to_qpolygon,
)
from clusterviz.gui.plotting.plot import Plot
from clusterviz.gui.plotting.view_box import DragHandler
from clusterviz.gui.views.context import ViewContext, get_selection_mode
from clusterviz.gui.views.hierarchy.cut_lines import CutLine, paint_cut_lines
from clusterviz.gui.views.view import View
from clusterviz.workspace.frame import Frame
from clusterviz.workspace.render_state import RenderState

_HIT_RADIUS = 6  # pixels
_MAX_LABEL_WIDTH = 100  # pixels


class Dendrogram(View):
    """A dendrogram whose x is the leaf position and whose y is a fraction of the root height."""

    title = "Dendrogram"

    def __init__(self, context: ViewContext) -> None:
        super().__init__(context, "dendrogram")
        self.segments: VisibleSegments | None = None
        self.suggestion: CutSuggestion | None = None
        self._executor = context.executors.create_executor("follow")
        self._suggestion_executor = context.executors.create_executor("replace")
        self._tree: LinkageTree | None = None
        self._request_key: object = None
        self._drag_height: float | None = None  # the height of the cut line during a drag
        self._selected_subtree: tuple[Mask, int] | None = None  # the row mask and the node index
        self._leaf_labels: list[tuple[int, str]] = []  # the position and text of each label
        self._has_horizontal_labels = False

    @property
    def cut(self) -> DendrogramCut | None:
        """The cut of the current frame, or None until the segments of its tree are computed."""
        cut = self.frame.cut
        return cut if cut and self.segments and self.segments.layout.tree is cut.tree else None

    @property
    def shows_clusters(self) -> bool:
        return True

    def select_inputs(self, state: RenderState) -> tuple[object, ...]:
        return *super().select_inputs(state), state.selection_mask, state.view_settings.tool

    def build_widgets(self) -> None:
        self.plot = Plot(self, ("left",))
        self.plot.set_title("left", "Merge height")
        self.plot.add_layer(self._paint_dendrogram)
        self.plot.install_in_widget(self)
        self.plot.hovered.connect(self._on_hovered)
        self.plot.view_box.view_changed.connect(self.refresh)
        view_box = self.plot.view_box
        view_box.setMouseEnabled(x=True, y=False)
        view_box.begin_drag = self._begin_drag
        view_box.clicked.connect(self._select_subtree)
        view_box.double_clicked.connect(self._fit_view)

    def draw_frame(self, frame: Frame) -> None:
        tree = frame.tree
        view_box = self.plot.view_box
        self.plot.set_theme(self.theme)
        self.plot.set_empty(tree is None)
        self.plot.redraw()
        if tree is not self._tree:
            self._tree = tree
            self.segments = None
            self.suggestion = None
            self._executor.cancel()
            self._suggestion_executor.cancel()
            self._fit_view()
        left, right = view_box.limits[0]
        size = view_box.width(), view_box.height()
        previous_key = self._request_key
        self._request_key = tree, left, right, size
        if tree is not None and previous_key != self._request_key:
            cached_layout = None if self.segments is None else self.segments.layout

            def compute_segments() -> VisibleSegments:
                layout = cached_layout or DendrogramLayout.from_tree(tree)
                return layout.compute_visible_segments(left, right, size)

            self._executor.submit(compute_segments, self._show_segments)

    def get_cut_height(self, cluster_count: int) -> float:
        """Return the normalized height of the cut that gives `cluster_count` clusters.

        It is midway between the adjacent merges, or just above the root for one cluster.
        """
        assert self.segments is not None
        if cluster_count == 1:
            return 1.04
        layout = self.segments.layout
        node_heights = layout.node_positions[:, 1]
        last_merged_node = 2 * layout.tree.row_count - cluster_count - 1
        return float(node_heights[last_merged_node:][:2].mean())

    def _fit_view(self) -> None:
        if self._tree is not None:
            margin = 0.5 + 0.015 * self._tree.row_count
            left, right = -margin, self._tree.row_count - 1 + margin
            self.plot.view_box.setLimits(xMin=left, xMax=right, minXRange=min(4, right - left))
            self.plot.view_box.setXRange(left, right)

    def _show_segments(self, segments: VisibleSegments) -> None:
        """Store `segments`, lay out the leaf labels and fit the y range to both."""
        self.segments = segments
        view_box = self.plot.view_box
        font_metrics = self.plot.fontMetrics()
        tree = self.segments.layout.tree
        self._leaf_labels = []
        left, right = view_box.limits[0]
        if view_box.pixel_size[0] * (font_metrics.height() - 2) <= 1:
            for position in range(max(0, int(left)), min(tree.row_count, int(right) + 1)):
                row_name = tree.features.get_row_name(tree.leaf_order.row_indices[position])
                elided_name = font_metrics.elidedText(
                    row_name, Qt.TextElideMode.ElideRight, _MAX_LABEL_WIDTH
                )
                self._leaf_labels.append((position, elided_name))
        max_label_width = max(
            (font_metrics.horizontalAdvance(text) + 4 for _, text in self._leaf_labels), default=0
        )
        self._has_horizontal_labels = max_label_width * view_box.pixel_size[0] < 1
        if self._has_horizontal_labels:
            label_height = font_metrics.height() if self._leaf_labels else 0
        else:
            label_height = max_label_width
        bottom_margin = label_height + 12
        available_height = view_box.height() - bottom_margin
        # Reserve 26 pixels above the tree for the label of the cut line.
        tree_height_fraction = max(1 - 26 / max(available_height, 1), 0.8)
        y_max = 1.04 * segments.max_height / tree_height_fraction
        view_box.setYRange(-y_max * bottom_margin / max(available_height, 20), y_max)
        self.plot.axes["left"].set_tick_scale(0, self.segments.layout.root_height, min_tick=0)
        self.plot.redraw()
        if self.suggestion is None and self._suggestion_executor.monitor is None:
            self._suggestion_executor.submit(lambda: tree.cut_suggestion, self._show_suggestion)

    def _show_suggestion(self, suggestion: CutSuggestion) -> None:
        self.suggestion = suggestion
        self.plot.redraw()

    def _get_cut_pixel_y(self, cut: DendrogramCut) -> float:
        """Return the pixel y of the cut line, clamped to the top edge of the view."""
        height = (
            self.get_cut_height(cut.cluster_count)
            if self._drag_height is None
            else self._drag_height
        )
        return max(3.0, float(self.plot.view_box.to_pixels(np.array([0, height]))[1]))

    def _is_on_cut(self, point: Floats | None) -> bool:
        if point is None or self.cut is None:
            return False
        pixel_y = self.plot.view_box.to_pixels(point)[1]
        return bool(abs(pixel_y - self._get_cut_pixel_y(self.cut)) <= _HIT_RADIUS)

    def _on_hovered(self, point: Floats | None) -> None:
        cursor_shape = (
            Qt.CursorShape.SplitVCursor if self._is_on_cut(point) else Qt.CursorShape.ArrowCursor
        )
        self.plot.viewport().setCursor(cursor_shape)

    def _begin_drag(self, point: Floats) -> DragHandler | None:
        cut = self.cut
        segments = self.segments
        if cut is None or segments is None or not self._is_on_cut(point):
            return None

        def drag_cut(target_point: Floats, is_released: bool) -> None:
            self._drag_height = None if is_released else max(float(target_point[1]), 0)
            merge_height = target_point[1] * segments.layout.root_height
            merge_count = int(cut.tree.heights.searchsorted(merge_height))
            self.commands.seek(cut.get_step_index(cut.tree.row_count - merge_count))
            self.plot.redraw()

        return drag_cut

    def _select_subtree(self, point: Floats) -> None:
        """Select the rows under the branch at `point`, or clear the selection if there is none."""
        if self.cut is None or self.segments is None:
            return
        node = self.segments.find_nearest_node(point, self.plot.view_box.pixel_size)
        self._selected_subtree = None
        if node is not None:
            row_mask = np.zeros(self.cut.tree.row_count, bool)
            start, stop = self.segments.layout.get_leaf_span(node)
            row_mask[self.cut.tree.leaf_order.row_indices[start:stop]] = True
            self._selected_subtree = row_mask, node
            self.commands.select_rows(self.frame.dataset, row_mask, get_selection_mode())
        else:
            self.commands.clear_selection()

    def _paint_dendrogram(self, painter: QPainter) -> None:
        view_box = self.plot.view_box
        theme = self.theme
        cut = self.cut
        segments = self.segments
        if cut is None or segments is None:
            if self._tree is None:
                draw_placeholder(painter, "The dendrogram appears here.", view_box.rect(), theme)
            return
        if (
            self._selected_subtree is not None
            and self._selected_subtree[0] is self.state.selection_mask
        ):
            node = self._selected_subtree[1]
            start, stop = segments.layout.get_leaf_span(node)
            corners = [[start - 0.5, segments.layout.node_positions[node, 1]], [stop - 0.5, 0]]
            subtree_rect = to_qpolygon(view_box.to_pixels(np.array(corners))).boundingRect()
            painter.fillRect(subtree_rect.adjusted(0, -5, 0, 9), with_alpha(theme.accent, 0.18))
        self._paint_branches(painter, cut, segments)
        if cut.merge_index is not None:
            painter.setPen(create_pen(theme.foreground, 2.5))
            merge_polyline = segments.layout.get_merge_polyline(cut.merge_index)
            painter.drawPolyline(to_qpolygon(view_box.to_pixels(merge_polyline)))
        self._paint_leaf_labels(painter)
        self._paint_cuts(painter, cut, segments)

    def _paint_branches(
        self, painter: QPainter, cut: DendrogramCut, segments: VisibleSegments
    ) -> None:
        """Paint the branches, the strip of cluster colors under them and the selection rug."""
        view_box = self.plot.view_box
        theme = self.theme
        labels = self.frame.labels
        row_order = cut.tree.leaf_order.row_indices
        assert labels is not None
        segment_pixels = view_box.to_pixels(segments.lines.reshape(-1, 2, 2))
        segment_labels = labels[row_order[segments.lines[:, 0].astype(int)]]
        color_indices = self.frame.color_indices[segment_labels] % COLOR_COUNT
        # The color index -1 marks the merges above the cut.
        color_indices[segments.merge_indices >= cut.tree.row_count - cut.cluster_count] = -1
        line_width = 2 if view_box.pixel_size[0] < 0.2 else 1
        hides_future_merges = self.state.view_settings.tool == "predict" and not cut.is_top_down
        visible_color_indices = (
            color_indices[color_indices >= 0] if hides_future_merges else color_indices
        )
        for color_index in np.unique(visible_color_indices).tolist():
            color = theme.disabled if color_index < 0 else get_cluster_color(color_index, theme)
            endpoints = segment_pixels[color_indices == color_index]
            pen = create_pen(color, line_width)
            draw_lines(painter, endpoints[:, 0], endpoints[:, 1], pen, antialias=False)

        left, right = view_box.limits[0].clip(-0.5, len(row_order) - 0.5)
        baseline = to_qpolygon(view_box.to_pixels(np.array([[left, 0], [right, 0]]))).boundingRect()
        leaf_positions = np.linspace(left, right, int(baseline.width()) + 1).round().astype(int)
        row_indices = row_order.take(leaf_positions, mode="clip")  # one row per pixel column
        strip_color_indices = self.frame.color_indices[labels[row_indices]]
        paint_color_strip(painter, baseline.adjusted(0, 3, 0, 9), strip_color_indices, theme)
        selection_mask = self.state.selection_mask
        if selection_mask is not None and len(selection_mask) == len(row_order):
            pixel_offsets = np.flatnonzero(selection_mask[row_indices]).astype(float)
            draw_rug(painter, baseline.left() + pixel_offsets, baseline.top() + 3, theme)

    def _paint_leaf_labels(self, painter: QPainter) -> None:
        painter.save()
        painter.setPen(self.theme.muted)
        painter.rotate(0 if self._has_horizontal_labels else -90)
        rotated_alignment = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        for position, text in self._leaf_labels:
            x, y = self.plot.view_box.to_pixels(np.array([position, 0.0]))
            if self._has_horizontal_labels:
                painter.drawText(
                    QRectF(x - 100, y + 11, 200, 30), Qt.AlignmentFlag.AlignHCenter, text
                )
            else:
                painter.drawText(QRectF(-y - 13 - 200, x - 15, 200, 30), rotated_alignment, text)
        painter.restore()

    def _paint_cuts(self, painter: QPainter, cut: DendrogramCut, segments: VisibleSegments) -> None:
        """Paint the current cut line, and the suggested one if it differs and is in view."""
        view_box = self.plot.view_box
        theme = self.theme
        cut_y = self._get_cut_pixel_y(cut)
        suggested_k = None if self.suggestion is None else self.suggestion.k
        text = format_count(cut.cluster_count, "cluster")
        if suggested_k == cut.cluster_count:
            text += " (suggested)"
        cut_lines = [CutLine(cut_y, f"↕ {text}", create_pen(theme.warning, 2))]
        if suggested_k and suggested_k != cut.cluster_count:
            suggested_y = view_box.to_pixels(np.array([0, self.get_cut_height(suggested_k)]))[1]
            if suggested_y > 0:
                dashed_pen = create_pen(theme.accent, 1.2, Qt.PenStyle.DashLine)
                cut_lines.append(CutLine(suggested_y, f"Suggested: {suggested_k}", dashed_pen))
        painter.setPen(create_pen(with_alpha(theme.accent, 0.6), 1, Qt.PenStyle.DotLine))
        for k in () if self.suggestion is None else self.suggestion.other_jumps:
            if (y := view_box.to_pixels(np.array([0, self.get_cut_height(k)]))[1]) > 0:
                painter.drawLine(QLineF(0, y, view_box.width(), y))
        segment_pixels = view_box.to_pixels(segments.lines.reshape(-1, 2, 2))
        paint_cut_lines(painter, cut_lines, segment_pixels, view_box.rect(), theme)
