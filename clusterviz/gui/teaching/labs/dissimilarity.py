"""The lab on dissimilarity measures."""

from collections.abc import Callable
from functools import partial

import numpy as np

from clusterviz.core.array_types import Floats
from clusterviz.gui.plotting.cluster_palette import get_cluster_color
from clusterviz.gui.plotting.drawing import UNIT_CIRCLE, draw_arrow
from clusterviz.gui.plotting.view_box import DragHandler
from clusterviz.gui.teaching.labs.lab import Lab
from clusterviz.gui.teaching.labs.lab_plot import DataCoordinatePainter, LabPlot, LegendEntries
from clusterviz.teaching.labs.dissimilarity import (
    MAX_COORDINATE,
    DissimilarityExperiment,
    DissimilarityLabResult,
)

_VECTOR_NAMES = "xy"
_COLOR_INDICES = (0, 4)


def _compute_profile_points(vectors: Floats) -> Floats:
    """Return the (coordinate number, value) points of `vectors`, with shape (n, d, 2)."""
    return np.stack(np.broadcast_arrays(np.arange(1.0, vectors.shape[1] + 1), vectors), axis=-1)


class DissimilarityLab(Lab[DissimilarityExperiment, DissimilarityLabResult]):
    """Shows the distance, cosine and correlation of two draggable vectors."""

    def build(self) -> None:
        for text, object_name, tooltip, transform in (
            (
                "Centre",
                "centre",
                "Subtract each vector's own mean.",
                DissimilarityExperiment.with_centered_vectors,
            ),
            (
                "Length 1",
                "normalise",
                "Divide each by its length.",
                DissimilarityExperiment.with_unit_vectors,
            ),
            (
                "Reset",
                "reset_vectors",
                "Go back to the first two.",
                lambda _: DissimilarityExperiment(),
            ),
        ):
            self.add_button(text, object_name, tooltip, partial(self._apply_transform, transform))
        self.value_table.add_row("distance", r"\text{distance} = \|x-y\|")
        self.value_table.add_row("cosine", r"\cos\theta = \dfrac{x^\mathsf{T}y}{\|x\|\,\|y\|}")
        self.value_table.add_row(
            "normalized_squared_distance", r"\left\|\dfrac{x}{\|x\|} - \dfrac{y}{\|y\|}\right\|^2"
        )
        self.value_table.add_row("identity", r"= 2(1-\cos\theta)")
        self.value_table.add_row("correlation", r"r = \cos(x-\bar x,\ y-\bar y)")
        titles = "Drag the vectors", "In the plane of x and y", ""
        self._vector_plot = LabPlot(
            self.context, "vectors", titles, self._paint_vectors, self._start_tip_drag
        )
        titles = "Or drag their profiles", "Coordinate", "Value"
        self._profile_plot = LabPlot(
            self.context, "vector_profiles", titles, self._paint_profiles, self._start_value_drag
        )
        self._profile_plot.plot.axes["bottom"].set_tick_scale(integer_ticks=True)
        self.add_plots([self._vector_plot, self._profile_plot])

    def show_result(self, result: DissimilarityLabResult) -> None:
        for name in ("distance", "cosine", "normalized_squared_distance", "correlation"):
            self.value_table.show_values(name, [f"{getattr(result, name):z.3f}"])
        self.value_table.show_values("identity", [f"{2 * (1 - result.cosine):.3f}"])
        if not self.is_dragging:
            bounding_points = np.vstack([result.pair @ result.basis.T, [[-1, -1], [1, 1]]])
            margin = 0.15 * np.ptp(bounding_points, axis=0).max()
            x_range, y_range = np.transpose(
                [bounding_points.min(axis=0) - margin, bounding_points.max(axis=0) + margin]
            )
            self._vector_plot.set_ranges(x_range, y_range, equal_aspect=True)
            value_margin = 0.3 * np.abs(result.pair).max() + 0.1
            value_range = (
                min(result.pair.min(), 0) - 1.5 * value_margin,
                max(result.pair.max(), 0) + value_margin,
            )
            self._profile_plot.set_ranges((0.6, 5.4), value_range)

    def _apply_transform(
        self, transform: Callable[[DissimilarityExperiment], DissimilarityExperiment]
    ) -> None:
        self.request_experiment(transform(self.experiment))

    def _start_tip_drag(self, point: Floats) -> DragHandler | None:
        result = self.result
        if result is None:
            return None
        vector_index = self._vector_plot.find_handle_near(point, result.pair @ result.basis.T)
        if vector_index is None:
            return None
        return self._create_drag_handler(
            vector_index, lambda target: self._vector_plot.clip_to_view(target) @ result.basis
        )

    def _start_value_drag(self, point: Floats) -> DragHandler | None:
        def compute_value(target: Floats) -> Floats:
            value: Floats = self._profile_plot.clip_to_view(target)[1]
            return value.clip(-MAX_COORDINATE, MAX_COORDINATE)

        pair = np.array(self.experiment.pair)
        handles = _compute_profile_points(pair).reshape(-1, 2)
        handle_index = self._profile_plot.find_handle_near(point, handles)
        if handle_index is None:
            return None
        return self._create_drag_handler(divmod(handle_index, pair.shape[1]), compute_value)

    def _create_drag_handler(
        self, index: int | tuple[int, int], compute_value: Callable[[Floats], Floats]
    ) -> DragHandler:
        """Return a handler that sets `pair[index]` to `compute_value` of the pointer position."""

        def on_drag(target: Floats, is_released: bool) -> None:
            pair = np.array(self.experiment.pair)
            self.is_dragging = not is_released
            pair[index] = compute_value(target)
            self.request_experiment(self.experiment.with_pair(pair))
            if is_released:  # Refit the plot ranges, even if the experiment is unchanged.
                self.show_experiment(self.experiment)

        return on_drag

    def _paint_vectors(self, painter: DataCoordinatePainter) -> None:
        if (result := self.result) is None:
            return
        theme = painter.theme
        tips = result.pair @ result.basis.T
        origin = painter.view_box.to_pixels(np.zeros(2))
        painter.draw_curve(np.vstack([UNIT_CIRCLE, UNIT_CIRCLE[:1]]), theme.disabled, 1)
        painter.draw_curve(tips, theme.foreground, 1.5, dashed=True)
        if result.cosine < 0.995:
            start_angle, end_angle = np.unwrap(np.arctan2(tips[:, 1], tips[:, 0]))
            angles = np.linspace(start_angle, end_angle, 31)
            arc = np.column_stack([np.cos(angles), np.sin(angles)])
            radius = min(1, 0.35 * np.linalg.norm(tips, axis=1).min())
            painter.draw_curve(radius * arc, theme.foreground, 2)
            painter.draw_label("θ", radius * arc[15], theme.foreground, arc[15])
        for index in np.argsort(-np.linalg.norm(tips, axis=1)):  # Draw the shorter vector last.
            tip = tips[index]
            name = _VECTOR_NAMES[index]
            color = get_cluster_color(_COLOR_INDICES[index], theme)
            draw_arrow(painter.qt_painter, origin, painter.view_box.to_pixels(tip), color, 3)
            painter.draw_label(name, tip, color, (0, 1.2 if index else -1.2))
        painter.draw_handles(tips, theme.foreground)
        painter.draw_legend([("╌ distance", theme.foreground), ("○ length 1", theme.muted)])

    def _paint_profiles(self, painter: DataCoordinatePainter) -> None:
        if (result := self.result) is None:
            return
        legend: LegendEntries = []
        painter.draw_curve(np.array([[0.0, 0], [9, 0]]), painter.theme.faint, 1)
        for points, text, color_index in zip(
            _compute_profile_points(result.pair), ("— x", "╌ y"), _COLOR_INDICES, strict=True
        ):
            color = get_cluster_color(color_index, painter.theme)
            painter.draw_curve(points, color, 2.5, dashed=bool(legend))
            painter.draw_handles(points, color)
            legend.append((text, color))
        painter.draw_legend(legend, align_bottom=True)
