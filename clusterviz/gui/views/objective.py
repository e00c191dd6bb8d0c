"""The plot of the objective function over the steps of a run."""

import numpy as np
from PySide6.QtGui import QPainter

from clusterviz.core.array_types import Floats
from clusterviz.core.formatting import format_number
from clusterviz.gui.plotting.drawing import draw_curve, draw_placeholder
from clusterviz.gui.plotting.plot import Plot
from clusterviz.gui.views.context import ViewContext
from clusterviz.gui.views.view import View
from clusterviz.workspace.frame import Frame
from clusterviz.workspace.render_state import RenderState


class ObjectiveView(View):
    """The objective by step, with a cursor on the current step. A click or drag seeks."""

    title = "Objective"
    manual_topic = "exploring.md#views-of-the-algorithm"

    def __init__(self, context: ViewContext) -> None:
        super().__init__(context, "objective")
        self._curve = np.empty((0, 2))
        self._cache_key: object = None

    def is_applicable(self, state: RenderState) -> bool:
        return bool(state.algorithm.objective_name)

    def build_widgets(self) -> None:
        self.plot = Plot(self)
        self.plot.add_layer(self._paint_curve)
        self.plot.axes["bottom"].set_tick_scale(integer_ticks=True)
        self.plot.set_title("bottom", "Step")
        view_box = self.plot.view_box
        view_box.setMouseEnabled(x=False, y=False)
        view_box.clicked.connect(self._seek_to_step)
        view_box.begin_drag = lambda _: lambda point, is_released: self._seek_to_step(point)
        self.plot.install_in_widget(self)

    def draw_frame(self, frame: Frame) -> None:
        run = frame.run
        self.plot.set_theme(self.theme)
        self.plot.set_title("left", self.state.algorithm.objective_name)
        cache_key = None if run is None else (run, len(run.steps))
        if cache_key != self._cache_key or run is None:
            self._cache_key = cache_key
            self._set_curve(np.empty((0, 2)) if run is None else run.steps.collect_objectives())
        self.plot.redraw()

    def _set_curve(self, curve: Floats) -> None:
        """Store the (step index, objective) points `curve`, normalizing the objectives in place."""
        self.plot.set_empty(not len(curve))
        if len(curve):
            low, high = curve[:, 1].min(), curve[:, 1].max()
            last_step_index = curve[-1, 0]
            # A range within rounding error is plotted as a constant.
            span = high - low if high - low > 1e-9 * abs(high) else abs(high) or 1.0
            curve[:, 1] = (curve[:, 1] - low) / span
            self.plot.axes["left"].set_tick_scale(low, span)
            self.plot.view_box.setRange(
                xRange=(-0.02 * last_step_index, 1.02 * last_step_index + 0.01), yRange=(-0.1, 1.1)
            )
        self._curve = curve

    def _seek_to_step(self, point: Floats) -> None:
        if len(self._curve):
            self.commands.seek(max(0, round(point[0])))

    def _paint_curve(self, painter: QPainter) -> None:
        view_box = self.plot.view_box
        theme = self.theme
        frame = self.frame
        if not len(self._curve):
            objective_name = self.state.algorithm.objective_name
            text = f"{objective_name} is plotted here as the run goes on."
            draw_placeholder(painter, text, view_box.rect(), theme)
            return
        current_values = self._curve[self._curve[:, 0] == frame.step_index, 1]
        cursor = frame.step_index, current_values[0] if len(current_values) else np.nan
        cursor_label = format_number(frame.step.objective or 0) if frame.step is not None else ""
        completed_mask = self._curve[:, 0] <= frame.step_index
        draw_curve(painter, view_box, self._curve, completed_mask, cursor, cursor_label, theme)
