"""HDBSCAN's condensed tree, drawn as icicles whose area is a cluster's stability."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QPainter

from clusterviz.algorithms.density.condensed_tree import CondensedTree, CondensedTreeState
from clusterviz.core.array_types import Floats, Indices
from clusterviz.gui.common.theme import blend_colors
from clusterviz.gui.plotting.cluster_palette import get_cluster_color
from clusterviz.gui.plotting.drawing import create_pen, draw_lines, draw_placeholder, to_qpolygon
from clusterviz.gui.plotting.plot import Plot
from clusterviz.gui.views.context import ViewContext, get_selection_mode
from clusterviz.gui.views.view import View
from clusterviz.workspace.frame import Frame

_MAX_NODE_COUNT = 400  # the largest are drawn
_LEVEL_COUNT = 40  # of a node's outline
_HIT_RADIUS = 5  # pixels


@dataclass(frozen=True, eq=False)
class Icicles:
    """The outline of each drawn node. x is a fraction of the rows, and y one of `max_level`."""

    tree: CondensedTree
    max_level: float
    nodes: Indices
    centers: Floats  # the x of every node of the tree
    levels: Floats  # drawn nodes x `_LEVEL_COUNT`, from birth to death
    half_widths: Floats  # at those levels

    @classmethod
    def from_tree(cls, tree: CondensedTree) -> Icicles:
        row_count = len(tree.row_nodes)
        starts = np.zeros(len(tree.parents))
        # The two children share their parent's width in proportion to their sizes.
        widths = np.ones(len(tree.parents))
        for larger in range(1, len(tree.parents), 2):
            parent = tree.parents[larger]
            sizes = tree.sizes[larger : larger + 2]
            widths[larger : larger + 2] = widths[parent] * sizes / sizes.sum()
            starts[larger : larger + 2] = starts[parent], starts[parent] + widths[larger]
        # A few very dense points must not flatten the splits.
        max_level = max(1.15 * tree.births.max(), float(np.quantile(tree.exit_levels, 0.9))) or 1.0
        nodes = np.sort(np.argsort(-tree.sizes, kind="stable")[:_MAX_NODE_COUNT])
        deaths = np.minimum(tree.last_levels, 2 * max_level)
        levels = np.linspace(tree.births[nodes], deaths[nodes], _LEVEL_COUNT, axis=1)
        order = np.lexsort((tree.exit_levels, tree.row_nodes))
        offsets = tree.row_nodes[order].searchsorted(np.arange(len(tree.parents) + 1))
        sorted_levels = tree.exit_levels[order]
        counts = [
            tree.sizes[node] - sorted_levels[offsets[node] : offsets[node + 1]].searchsorted(row)
            for node, row in zip(nodes, levels, strict=True)
        ]
        half_widths = 0.45 * np.array(counts) / row_count
        return cls(tree, max_level, nodes, starts + widths / 2, levels / max_level, half_widths)

    def find_node(self, point: Floats, tolerance: Floats) -> int | None:
        """Return the nearest drawn node whose bounding box is within `tolerance` of `point`."""
        x_gaps = np.abs(point[0] - self.centers[self.nodes]) - self.half_widths[:, 0]
        y_gaps = np.maximum(self.levels[:, 0] - point[1], point[1] - self.levels[:, -1])
        gaps = np.maximum(x_gaps / tolerance[0], y_gaps / tolerance[1])
        return int(self.nodes[gaps.argmin()]) if gaps.min() <= 1 else None


class CondensedTreeView(View):
    """Each cluster narrows downward as it loses points. A click selects its rows."""

    title = "Condensed tree"
    manual_topic = "exploring.md#views-of-the-algorithm"
    overlay_type = CondensedTreeState

    def __init__(self, context: ViewContext) -> None:
        super().__init__(context, "condensed_tree")
        self.icicles: Icicles | None = None
        self._tree: CondensedTree | None = None
        self._executor = context.executors.create_executor("replace")

    @property
    def shows_clusters(self) -> bool:
        return True

    def build_widgets(self) -> None:
        self.plot = Plot(self, ("left",))
        self.plot.set_title("left", "Density, λ = 1 / distance")
        self.plot.add_layer(self._paint_tree)
        self.plot.view_box.invertY()
        self.plot.view_box.clicked.connect(self._select_node)
        self.plot.view_box.double_clicked.connect(self._fit_view)
        self.plot.install_in_widget(self)

    def draw_frame(self, frame: Frame) -> None:
        state = frame.find_overlay(CondensedTreeState)
        self.plot.set_theme(self.theme)
        self.plot.set_empty(state is None)
        if state is not None and state.tree is not self._tree:
            self._tree = state.tree
            self._executor.submit(partial(Icicles.from_tree, state.tree), self._show_icicles)
        self.plot.redraw()

    def _show_icicles(self, icicles: Icicles) -> None:
        self.icicles = icicles
        self.plot.axes["left"].set_tick_scale(0, icicles.max_level, min_tick=0)
        self._fit_view()
        self.plot.redraw()

    def _fit_view(self) -> None:
        self.plot.view_box.setRange(xRange=(0, 1), yRange=(-0.03, 1.03))

    def _get_drawn_state(self) -> CondensedTreeState | None:
        state = self.frame.find_overlay(CondensedTreeState)
        return state if state and self.icicles and self.icicles.tree is state.tree else None

    def _select_node(self, point: Floats) -> None:
        if self.icicles is None or self._get_drawn_state() is None:
            return
        node = self.icicles.find_node(point, _HIT_RADIUS * self.plot.view_box.pixel_size)
        if node is None:
            self.commands.clear_selection()
        else:
            row_mask = self.icicles.tree.compute_subtree_mask(node)
            self.commands.select_rows(self.frame.dataset, row_mask, get_selection_mode())

    def _paint_tree(self, painter: QPainter) -> None:
        view_box = self.plot.view_box
        theme = self.theme
        icicles = self.icicles
        if icicles is None or (state := self._get_drawn_state()) is None:
            text = "The condensed tree appears here once edges are removed."
            draw_placeholder(painter, text, view_box.rect(), theme)
            return
        children = icicles.nodes[1:]
        birth_ys = icicles.levels[1:, 0]
        starts = np.column_stack([icicles.centers[children], birth_ys])
        ends = np.column_stack([icicles.centers[state.tree.parents[children]], birth_ys])
        draw_lines(
            painter, view_box.to_pixels(starts), view_box.to_pixels(ends), create_pen(theme.muted)
        )
        for node, levels, half_widths in zip(
            icicles.nodes, icicles.levels, icicles.half_widths, strict=True
        ):
            cluster = state.node_labels[node]
            color = theme.faint
            if cluster >= 0:
                color = get_cluster_color(int(self.frame.color_indices[cluster]), theme)
                if node and state.node_labels[state.tree.parents[node]] == cluster:
                    color = blend_colors(theme.background, color, 0.45)  # a subcluster
            is_compared = node == state.compared_node
            painter.setPen(
                create_pen(theme.foreground, 2) if is_compared else create_pen(color, 0.5)
            )
            painter.setBrush(color)
            xs = icicles.centers[node] + np.append(-half_widths, half_widths[::-1])
            outline = np.column_stack([xs, np.append(levels, levels[::-1])])
            painter.drawPolygon(to_qpolygon(view_box.to_pixels(outline)))
        if state.level is not None:
            y = float(view_box.to_pixels(np.array([0, state.level / icicles.max_level]))[1])
            painter.setPen(create_pen(theme.warning, 1.5, Qt.PenStyle.DashLine))
            painter.drawLine(QPointF(0, y), QPointF(view_box.width(), y))
