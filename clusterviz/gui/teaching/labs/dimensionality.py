"""The lab on the curse of dimensionality."""

from functools import partial

import numpy as np
from PySide6.QtWidgets import QCheckBox

from clusterviz.core.array_types import Floats
from clusterviz.core.formatting import format_number
from clusterviz.gui.common.theme import with_alpha
from clusterviz.gui.common.widgets import set_widget_metadata
from clusterviz.gui.plotting.cluster_palette import get_cluster_color
from clusterviz.gui.plotting.drawing import create_pen, to_qpolygon
from clusterviz.gui.teaching.labs.lab import Lab
from clusterviz.gui.teaching.labs.lab_plot import DataCoordinatePainter, LabPlot
from clusterviz.teaching.labs.dimensionality import (
    MAX_DIMENSIONS,
    DimensionalityExperiment,
    DimensionalityResult,
    DistanceHistogram,
)

_DIMENSIONS = np.geomspace(1, MAX_DIMENSIONS, 80)
_SQUARE_VERTICES = np.array([[-1.0, -1], [1, -1], [1, 1], [-1, 1]])


def _compute_histogram_outline(histogram: DistanceHistogram) -> Floats:
    """Return the vertices of the step outline of `histogram`, with heights in percent."""
    return np.column_stack(
        [histogram.bin_edges.repeat(2), np.pad(100 * histogram.fractions.repeat(2), 1)]
    )


class DimensionalityLab(Lab[DimensionalityExperiment, DimensionalityResult]):
    """Shows how the shell fraction, norms and distances in a cube depend on its dimension."""

    def build(self) -> None:
        self.table_histogram: DistanceHistogram | None = None
        self._table_executor = self.controller.executors.create_executor("replace")
        for name in ("d", "e", "n"):
            self.add_slider(name)
        self._table_checkbox = QCheckBox("Show the distances in my table")
        set_widget_metadata(
            self._table_checkbox,
            "my_table",
            tooltip="Between up to 500 of its rows, as they are scaled.",
        )
        self._table_checkbox.toggled.connect(self._update_table_histogram)
        self.controller.workspace.dataset_changed.connect(self._update_table_histogram)
        self.controls_layout.addWidget(
            self._table_checkbox, self.controls_layout.rowCount(), 0, 1, 3
        )
        self.add_resample_button()
        self.value_table.add_headings("Exact", "Drawn")
        self.value_table.add_row("fruit", r"P(\text{fruit}) = (1-\varepsilon)^d", 2)
        self.value_table.add_row("rind", r"P(\text{rind}) = 1-(1-\varepsilon)^d", 2)
        self.value_table.add_row("square", r"E[x^\mathsf{T}x] = d/3", 2)
        self.value_table.add_row("gap", r"E[\|x-y\|^2] = 2d/3", 2)
        self.value_table.add_row("spread", r"\text{sd}\|x-y\| \,/\, \text{mean}")

        create_plot = partial(LabPlot, self.context)
        cube_plot = create_plot(
            "fruit", ("Fruit and rind in 2 dimensions", "x1", "x2"), self._paint_interior_and_shell
        )
        shell_plot = create_plot(
            "rind",
            ("The fraction in the rind", "Dimensions, d", "Fraction"),
            self._paint_shell_fraction,
        )
        norm_plot = create_plot(
            "lengths", ("Squared lengths", "Dimensions, d", "Mean"), self._paint_squared_norms
        )
        titles = "Distances between points", "Distance / mean distance", "Pairs, %"
        self._distance_plot = create_plot("distances", titles, self._paint_distances)
        cube_plot.set_ranges((-1.05, 1.75), (-1.05, 1.05), equal_aspect=True)
        shell_plot.set_ranges((-0.1, 3.25), (-0.06, 1.06))
        norm_plot.set_ranges((-0.1, 3.25), (-0.7, 3.1))
        for axis in (shell_plot.plot.axes["bottom"], *norm_plot.plot.axes.values()):
            axis.set_log_shift(0)
        self.add_plots([cube_plot, shell_plot, norm_plot, self._distance_plot])

    def show_result(self, result: DimensionalityResult) -> None:
        experiment = result.experiment
        exact_statistics = experiment.compute_exact_statistics(
            result.dimension_counts.astype(float)
        )
        # Each is a pair of the exact and the simulated value at the experiment's dimension count.
        shell_fractions, squared_norms, squared_distances = (
            (exact[-1], simulated[-1])
            for exact, simulated in zip(exact_statistics, result.simulated_statistics, strict=True)
        )
        interior_fraction = (1 - experiment.e) ** experiment.d
        interior_text = (
            f"{interior_fraction:.4f}" if interior_fraction >= 1e-4 else f"{interior_fraction:.0e}"
        )
        self.value_table.show_values("fruit", [interior_text, f"{1 - shell_fractions[1]:.4f}"])
        self.value_table.show_values("rind", [f"{fraction:.4f}" for fraction in shell_fractions])
        self.value_table.show_values("square", [format_number(value) for value in squared_norms])
        self.value_table.show_values("gap", [format_number(value) for value in squared_distances])
        self.value_table.show_values("spread", [f"{result.histogram.standard_deviation:.1%}"])
        histograms = filter(None, (result.histogram, result.histogram_2d, self.table_histogram))
        max_fraction = max(0.1, *(histogram.fractions.max() for histogram in histograms))
        self._distance_plot.set_ranges((0, 2.55), (0, 110 * max_fraction))

    def _update_table_histogram(self) -> None:
        def show_histogram(histogram: DistanceHistogram | None) -> None:
            self.table_histogram = histogram
            self.show_experiment(self.experiment)

        self._table_executor.cancel()
        if self._table_checkbox.isChecked():
            self.maximize_plot("distances" if self.maximized_plot_name else "")
            features = self.controller.state.dataset.features
            self._table_executor.submit(
                partial(DistanceHistogram.from_features, features), show_histogram
            )
        elif self.table_histogram is not None:
            show_histogram(None)

    def _paint_interior_and_shell(self, painter: DataCoordinatePainter) -> None:
        if self.result is None:
            return
        theme = painter.theme
        interior_half_width = 1 - self.result.experiment.e
        points = self.result.points_2d
        interior_color = get_cluster_color(0, theme)
        shell_color = get_cluster_color(4, theme)
        for half_width, fill_color in (
            (1, with_alpha(shell_color, 0.25)),
            (interior_half_width, theme.background),
        ):
            painter.qt_painter.setPen(create_pen(theme.foreground, 1))
            painter.qt_painter.setBrush(fill_color)
            painter.qt_painter.drawPolygon(
                to_qpolygon(painter.view_box.to_pixels(half_width * _SQUARE_VERTICES))
            )
        is_in_shell = np.abs(points).max(axis=1) > interior_half_width
        point_size = float(np.clip(painter.view_box.height() / np.sqrt(len(points)) / 2.5, 1.5, 7))
        painter.draw_points(points[~is_in_shell], interior_color, point_size)
        painter.draw_points(points[is_in_shell], shell_color, point_size * 1.2, square=True)
        painter.draw_legend(
            [("● fruit", interior_color), ("■ rind", shell_color)], align_right=True
        )

    def _paint_dimension_series(
        self, painter: DataCoordinatePainter, exact: Floats, simulated: Floats, color_index: int
    ) -> None:
        """Draw `exact` as a curve and `simulated` as markers, against log10 of the dimension."""
        assert self.result is not None
        points = np.column_stack([np.log10(self.result.dimension_counts), simulated])
        painter.draw_curve(
            np.column_stack([np.log10(_DIMENSIONS), exact]), painter.theme.foreground, 1.5
        )
        painter.draw_points(
            points[:-1], get_cluster_color(color_index, painter.theme), 7, square=color_index == 4
        )
        painter.draw_handles(points[-1:], painter.theme.foreground)

    def _paint_shell_fraction(self, painter: DataCoordinatePainter) -> None:
        if (result := self.result) is not None:
            exact = result.experiment.compute_exact_statistics(_DIMENSIONS)
            theme = painter.theme
            self._paint_dimension_series(
                painter, exact.shell_fraction, result.simulated_statistics.shell_fraction, 4
            )
            rises_early = bool(exact.shell_fraction[len(_DIMENSIONS) // 2] > 0.5)
            legend = [
                ("— exact", theme.foreground),
                ("■ drawn", get_cluster_color(4, theme)),
                ("○ this d", theme.foreground),
            ]
            painter.draw_legend(legend, align_right=rises_early, align_bottom=rises_early)

    def _paint_squared_norms(self, painter: DataCoordinatePainter) -> None:
        if (result := self.result) is not None:
            exact = result.experiment.compute_exact_statistics(_DIMENSIONS)
            theme = painter.theme
            self._paint_dimension_series(
                painter,
                np.log10(exact.mean_squared_distance),
                np.log10(result.simulated_statistics.mean_squared_distance),
                4,
            )
            self._paint_dimension_series(
                painter,
                np.log10(exact.mean_squared_norm),
                np.log10(result.simulated_statistics.mean_squared_norm),
                0,
            )
            painter.draw_legend(
                [
                    ("■ |x − y|²", get_cluster_color(4, theme)),
                    ("● x′x", get_cluster_color(0, theme)),
                ]
            )
            painter.draw_legend(
                [("— exact", theme.foreground)], align_right=True, align_bottom=True
            )

    def _paint_distances(self, painter: DataCoordinatePainter) -> None:
        if (result := self.result) is None:
            return
        theme = painter.theme
        color = get_cluster_color(0, painter.theme)
        painter.qt_painter.setPen(create_pen(color))
        painter.qt_painter.setBrush(with_alpha(color, 0.45))
        painter.qt_painter.drawPolygon(
            to_qpolygon(painter.view_box.to_pixels(_compute_histogram_outline(result.histogram)))
        )
        legend = [(f"■ d = {result.experiment.d:,}", color)]
        if result.experiment.d != 2:
            bin_centers = (
                result.histogram_2d.bin_edges[1:] - np.diff(result.histogram_2d.bin_edges) / 2
            )
            painter.draw_curve(
                np.column_stack([bin_centers, 100 * result.histogram_2d.fractions]),
                theme.foreground,
                1.5,
                dashed=True,
            )
            legend.append(("╌ d = 2", theme.foreground))
        if self.table_histogram is not None:
            painter.draw_curve(
                _compute_histogram_outline(self.table_histogram), get_cluster_color(4, theme), 2.5
            )
            legend.append(
                (
                    f"— my table: {self.table_histogram.standard_deviation:.0%}",
                    get_cluster_color(4, theme),
                )
            )
        painter.draw_legend(legend, align_right=True)
