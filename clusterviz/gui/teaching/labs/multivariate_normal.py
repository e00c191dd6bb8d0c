"""The lab on the multivariate normal distribution."""

from functools import partial

import numpy as np
from PySide6.QtWidgets import QGridLayout, QLabel

from clusterviz.core.array_types import Floats
from clusterviz.core.errors import InputError
from clusterviz.core.formatting import format_number
from clusterviz.core.parameters import Parameter, ParameterMetadata
from clusterviz.gui.common.fields import NumberField
from clusterviz.gui.common.theme import with_alpha
from clusterviz.gui.common.widgets import create_label, set_label_text, set_widget_metadata
from clusterviz.gui.plotting.cluster_palette import get_cluster_color
from clusterviz.gui.plotting.drawing import UNIT_CIRCLE
from clusterviz.gui.plotting.view_box import DragHandler
from clusterviz.gui.teaching.labs.lab import Lab
from clusterviz.gui.teaching.labs.lab_plot import DataCoordinatePainter, LabPlot, LegendEntries
from clusterviz.teaching.labs.multivariate_normal import (
    MAX_PARAMETER_MAGNITUDE,
    MAX_SAMPLE_SIZE,
    NormalExperiment,
    NormalLabResult,
    compute_semi_axes,
)

_COVARIANCE_ENTRY_METADATA = ParameterMetadata(
    "",
    "An entry of the covariance.",
    minimum=-MAX_PARAMETER_MAGNITUDE,
    maximum=MAX_PARAMETER_MAGNITUDE,
)
_CLOSED_UNIT_CIRCLE = np.vstack([UNIT_CIRCLE[::2], UNIT_CIRCLE[:1]])
_SAMPLE_SIZES = np.unique(np.geomspace(3, MAX_SAMPLE_SIZE, 120).astype(int))
_HANDLE_SIGMAS = 2  # An axis handle is this many standard deviations from the mean.
_MIN_VIEW_RADIUS = 4.5


class NormalLab(Lab[NormalExperiment, NormalLabResult]):
    """Shows a draggable bivariate normal distribution, a sample, and the estimation errors."""

    def build(self) -> None:
        self.add_slider("n")
        self._covariance_fields: dict[tuple[int, int], NumberField] = {}
        matrix_layout = QGridLayout()
        row = self.controls_layout.rowCount()
        for cell in ((0, 0), (0, 1), (1, 0), (1, 1)):
            name = f"s{cell[0] + 1}{cell[1] + 1}"
            field = NumberField(Parameter(name, float, 0.0, _COVARIANCE_ENTRY_METADATA))
            self._covariance_fields[cell] = field
            set_widget_metadata(field, name, f"Covariance {name}", _COVARIANCE_ENTRY_METADATA.help)
            field.edited.connect(partial(self._on_covariance_edited, cell))
            matrix_layout.addWidget(field, *cell)
        self._error_label = set_widget_metadata(create_label(bold=True), "covariance_complaint")
        self.controls_layout.addWidget(QLabel("Σ"), row, 0)
        self.controls_layout.addLayout(matrix_layout, row, 1, 1, 2)
        self.controls_layout.addWidget(self._error_label, row + 1, 0, 1, 3)
        self.add_resample_button()
        self.value_table.add_formula(
            r"p(x) = \frac{\exp(-(x-\mu)^\mathsf{T} \Sigma^{-1} (x-\mu)/2)}{\sqrt{(2\pi)^d "
            r"\,\text{det}\,\Sigma}}"
        )
        self.value_table.add_row("peak", r"p(\mu)")
        self.value_table.add_row("mean", r"\mu")
        self.value_table.add_row("fitted_mean", r"\bar x = \tfrac1N \textstyle\sum x")
        self.value_table.add_row(
            "fitted_covariance",
            r"\Sigma_N = \tfrac1N \textstyle\sum (x-\bar x)(x-\bar x)^\mathsf{T}",
        )
        titles = "Drag the mean and the axes", "x1", "x2"
        self._density_plot = LabPlot(
            self.context, "density", titles, self._paint_density, self._start_handle_drag
        )
        titles = "How far the fit is off", "Points, N", "Error"
        self._error_plot = LabPlot(self.context, "errors", titles, self._paint_estimation_errors)
        for axis in self._error_plot.plot.axes.values():
            axis.set_log_shift(0)
        self.add_plots([self._density_plot, self._error_plot])

    def show_experiment(self, experiment: NormalExperiment) -> None:
        super().show_experiment(experiment)
        set_label_text(self._error_label, "")
        for cell, field in self._covariance_fields.items():
            field.show_value(np.array(experiment.covariance)[cell])

    def show_result(self, result: NormalLabResult) -> None:
        mean = np.array(result.experiment.mean)
        covariance = np.array(result.experiment.covariance)
        peak_density = 1 / (2 * np.pi * np.sqrt(np.linalg.det(covariance)))
        self.value_table.show_values("peak", [format_number(peak_density, 3)])
        for name, rows in (
            ("mean", [mean]),
            ("fitted_mean", [result.fitted_mean]),
            ("fitted_covariance", result.fitted_covariance),
        ):
            self.value_table.show_values(name, ["\n".join(f"{x:.2f}  {y:.2f}" for x, y in rows)])
        if not self.is_dragging:
            view_radius = max(
                _MIN_VIEW_RADIUS, *(np.abs(mean) + 2.6 * np.sqrt(covariance.diagonal()))
            )
            self._density_plot.set_ranges(
                (-view_radius, view_radius), (-view_radius, view_radius), equal_aspect=True
            )
        log_error_scales = np.log10([np.sqrt(covariance.trace()), covariance.trace()])
        self._error_plot.set_ranges(
            (0.4, 3.9), (log_error_scales.min() - 2.6, log_error_scales.max() + 0.5)
        )

    def _on_covariance_edited(self, cell: tuple[int, int], value: float) -> None:
        """Mirror `value` across the diagonal, and apply the matrix if it is a valid covariance.

        Invalid input stays in the fields, because it may be an intermediate state of an edit.
        """
        self._covariance_fields[cell[1], cell[0]].show_value(value)
        covariance = np.reshape(
            [field.value() for field in self._covariance_fields.values()], (2, 2)
        )
        try:
            self.update_parameters(covariance=covariance)
            set_label_text(self._error_label, "")
        except InputError as error:
            set_label_text(self._error_label, f"{error} The plot keeps the last one that was.")

    def _compute_handle_points(self) -> Floats:
        """Return the mean, then the positive and the negative end of each axis, as five rows."""
        mean = np.array(self.experiment.mean)
        semi_axes = compute_semi_axes(np.array(self.experiment.covariance))
        return np.vstack(
            [mean, mean + _HANDLE_SIGMAS * semi_axes, mean - _HANDLE_SIGMAS * semi_axes]
        )

    def _start_handle_drag(self, point: Floats) -> DragHandler | None:
        handles = self._compute_handle_points()
        if (handle_index := self._density_plot.find_handle_near(point, handles)) is None:
            return None
        other_handle = handles[1 + handle_index % 2]
        other_length = float(np.linalg.norm(other_handle - handles[0])) / _HANDLE_SIGMAS

        def on_drag(target: Floats, is_released: bool) -> None:
            self.is_dragging = not is_released
            target = self._density_plot.clip_to_view(target)
            target = target.clip(-MAX_PARAMETER_MAGNITUDE, MAX_PARAMETER_MAGNITUDE)
            if handle_index == 0:
                self.update_parameters(mean=target.round(2))
            else:
                self.request_experiment(
                    self.experiment.with_axis((target - handles[0]) / _HANDLE_SIGMAS, other_length)
                )

        return on_drag

    def _paint_density(self, painter: DataCoordinatePainter) -> None:
        if (result := self.result) is None:
            return
        theme = painter.theme
        fit_color = get_cluster_color(4, painter.theme)
        mean = np.array(result.experiment.mean)
        semi_axes = compute_semi_axes(np.array(result.experiment.covariance))
        point_size = float(np.clip(40 / len(result.sample) ** 0.38, 2, 7))
        painter.draw_points(result.sample, with_alpha(get_cluster_color(0, theme), 0.7), point_size)
        for sigma_count in (1, 2, 3):
            painter.draw_curve(
                mean + sigma_count * _CLOSED_UNIT_CIRCLE @ semi_axes,
                theme.foreground,
                2 if sigma_count == _HANDLE_SIGMAS else 1,
            )
        fitted_axes = compute_semi_axes(result.fitted_covariance)
        fitted_ellipse = result.fitted_mean + _HANDLE_SIGMAS * _CLOSED_UNIT_CIRCLE @ fitted_axes
        painter.draw_curve(fitted_ellipse, fit_color, 3, dashed=True)
        for semi_axis in semi_axes:
            painter.draw_curve(
                np.array([mean - _HANDLE_SIGMAS * semi_axis, mean + _HANDLE_SIGMAS * semi_axis]),
                theme.muted,
                1,
            )
        painter.draw_handles(self._compute_handle_points(), theme.foreground)
        painter.draw_points(result.fitted_mean[None], fit_color, 7, square=True)
        painter.draw_legend(
            [("— density at 1, 2, 3 sd", theme.foreground), ("╌ fit at 2 sd", fit_color)]
        )

    def _paint_estimation_errors(self, painter: DataCoordinatePainter) -> None:
        if (result := self.result) is None:
            return
        sample_sizes = np.append(
            _SAMPLE_SIZES[result.experiment.n > _SAMPLE_SIZES], result.experiment.n
        )
        legend: LegendEntries = []
        for errors, color, text, is_dashed in (
            (result.covariance_errors, get_cluster_color(4, painter.theme), "╌ covariance", True),
            (result.mean_errors, get_cluster_color(0, painter.theme), "— mean", False),
        ):
            points = np.log10(np.column_stack([sample_sizes, errors[sample_sizes - 1].clip(1e-12)]))
            painter.draw_curve(points, color, 2, dashed=is_dashed)
            painter.draw_handles(points[-1:], color)
            legend.append((text, color))
        painter.draw_legend(legend, align_right=True)
