"""The stopping curve: the cluster diameter or merge height after each merge."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtGui import QPainter

from clusterviz.algorithms.hierarchical.linkage_tree import LinkageTree
from clusterviz.core.array_types import Floats
from clusterviz.core.formatting import format_number
from clusterviz.gui.plotting.drawing import TOP_MARGIN, draw_curve, draw_placeholder
from clusterviz.gui.plotting.plot import Plot
from clusterviz.gui.views.context import ViewContext
from clusterviz.gui.views.view import View
from clusterviz.workspace.frame import Frame

MEASURE_TITLES = ("Mean diameter", "Largest diameter", "Merge height")
_MIN_VISIBLE_MERGES = 20
_MAX_POINTS = 600


@dataclass(frozen=True, eq=False)
class StoppingCurveData:
    """The values of one measure of `MEASURE_TITLES` over the merges of `tree`."""

    tree: LinkageTree
    values: Floats  # the measure after 0, 1, 2, ... merges
    scale: float  # the maximum of `values`, or 1 if that is 0
    suggested_k: int | None
    other_jumps: tuple[int, ...]

    @classmethod
    def from_tree(cls, tree: LinkageTree, measure_index: int) -> StoppingCurveData:
        if measure_index == 2:
            values = np.concatenate([[0], tree.heights])[-tree.leaf_count :]
        else:
            values = tree.largest_diameters if measure_index else tree.mean_diameters
        suggestion = tree.cut_suggestion
        return cls(tree, values, float(values.max()) or 1.0, suggestion.k, suggestion.other_jumps)

    def sample_range(self, left: float, right: float) -> Floats:
        """Return at most `_MAX_POINTS` points (merge count, value / scale) in an x range."""
        first, last = np.clip([np.floor(left), np.ceil(right)], 0, len(self.values) - 1)
        merge_counts = np.unique(np.linspace(first, last, _MAX_POINTS).round().astype(int))
        return np.column_stack([merge_counts, self.values[merge_counts] / self.scale])


class StoppingCurve(View):
    """A plot of the stopping curve, in which a click or drag moves the cut."""

    title = "Stopping curve"

    def __init__(self, context: ViewContext) -> None:
        super().__init__(context, "stopping_curve")
        self.curve: StoppingCurveData | None = None
        self._measure_index = 0
        self._executor = context.executors.create_executor("replace", shows_progress=True)
        self._request_key: object = None
        self._is_range_locked = False  # True after the user zooms, pans or moves the cut

    def build_widgets(self) -> None:
        self.plot = Plot(self, ("left", "bottom", "top"))
        self.plot.set_title("bottom", "Merges")
        self.plot.set_title("top", "Clusters left")
        self.plot.axes["bottom"].set_tick_scale(integer_ticks=True)
        self.plot.add_layer(self._paint_curve)
        self.plot.install_in_widget(self)
        view_box = self.plot.view_box
        view_box.setMouseEnabled(x=True, y=False)
        view_box.clicked.connect(self._move_cut)
        view_box.begin_drag = lambda _: lambda point, is_released: self._move_cut(point)
        view_box.double_clicked.connect(self._reset_range)
        view_box.sigResized.connect(self._fit_height)
        view_box.sigRangeChangedManually.connect(self._on_zoomed)

    def set_measure(self, measure_index: int) -> None:
        """Plot the measure at `measure_index` in `MEASURE_TITLES`."""
        self._measure_index = measure_index
        self.refresh()

    def draw_frame(self, frame: Frame) -> None:
        tree = frame.tree
        measure_index = self._measure_index
        self.plot.set_theme(self.theme)
        self.plot.set_title("left", MEASURE_TITLES[measure_index])
        if self._request_key != (tree, measure_index) or (
            self.curve is None and self._executor.is_idle and tree
        ):
            self._request_key = tree, measure_index
            self.curve = None
            self._is_range_locked = False
            self._executor.cancel()
            if tree is not None:
                self._executor.submit(
                    lambda: StoppingCurveData.from_tree(tree, measure_index), self._show_curve
                )
        self.plot.set_empty(self.curve is None)
        self._choose_range()
        self.plot.redraw()

    def _show_curve(self, curve: StoppingCurveData) -> None:
        self.curve = curve
        leaf_count = curve.tree.leaf_count
        self.plot.axes["left"].set_tick_scale(0, curve.scale, min_tick=0)
        self.plot.axes["top"].set_tick_scale(leaf_count, -1, integer_ticks=True, min_tick=1)
        margin = 0.5 + 0.02 * leaf_count
        self.plot.view_box.setLimits(
            xMin=-0.5, xMax=leaf_count - 1 + margin, minXRange=min(3, leaf_count)
        )
        self.refresh()

    def _choose_range(self) -> None:
        """Show the last merges, widening the x range by factors of 10 to include the cut."""
        cut = self.frame.cut
        if self.curve is None or cut is None:
            return
        leaf_count = cut.tree.leaf_count
        left, right = self.plot.view_box.limits[0]
        if self._is_range_locked and left <= leaf_count - cut.cluster_count <= right:
            return
        visible_count = max(_MIN_VISIBLE_MERGES, 2 * (self.curve.suggested_k or 0))
        self._is_range_locked = False
        while visible_count < cut.cluster_count:
            visible_count *= 10
        visible_count = min(visible_count, leaf_count)
        self.plot.view_box.setXRange(
            leaf_count - visible_count - 0.5, leaf_count - 1 + max(0.5, 0.02 * visible_count)
        )
        self._fit_height()

    def _fit_height(self) -> None:
        """Fit the y range to the visible part of the curve, with a top margin for labels."""
        if self.curve is not None:
            y_max = self.curve.sample_range(*self.plot.view_box.limits[0])[:, 1].max() or 1
            margin_fraction = min((TOP_MARGIN + 8) / max(self.plot.view_box.height(), 1), 0.5)
            top_margin = 1.05 * y_max * margin_fraction / (1 - margin_fraction)
            self.plot.view_box.setYRange(-0.05 * y_max, y_max + top_margin)

    def _on_zoomed(self) -> None:
        self._is_range_locked = True
        self._fit_height()

    def _reset_range(self) -> None:
        self._is_range_locked = False
        self._choose_range()

    def _move_cut(self, point: Floats) -> None:
        if (cut := self.frame.cut) is not None and self.curve is not None:
            left, right = self.plot.view_box.limits[0]
            merge_count = int(np.clip(round(point[0]), np.ceil(left), np.floor(right)))
            self._is_range_locked = True
            self.commands.seek(cut.get_step_index(cut.tree.leaf_count - merge_count))

    def _paint_curve(self, painter: QPainter) -> None:
        view_box = self.plot.view_box
        theme = self.theme
        curve = self.curve
        cut = self.frame.cut
        if curve is None or cut is None or curve.tree is not cut.tree:
            text = "The stopping curve appears here." if cut is None else "Measuring the diameters…"
            draw_placeholder(painter, text, view_box.rect(), theme)
            return
        merge_count = cut.tree.leaf_count - cut.cluster_count
        points = curve.sample_range(*view_box.limits[0])
        completed_mask = (
            points[:, 0] >= merge_count if cut.is_top_down else points[:, 0] <= merge_count
        )
        value = curve.values[merge_count]
        k = curve.suggested_k
        cursor = merge_count, value / curve.scale
        cursor_label = format_number(value)
        reference_line = (cut.tree.leaf_count - k, f"Suggested: {k}") if k else None
        jump_xs = [cut.tree.leaf_count - count for count in curve.other_jumps]
        draw_curve(
            painter,
            view_box,
            points,
            completed_mask,
            cursor,
            cursor_label,
            theme,
            reference_line,
            jump_xs,
        )
