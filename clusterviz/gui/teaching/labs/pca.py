"""The lab on principal component analysis."""

import numpy as np
from PySide6.QtWidgets import QLabel

from clusterviz.core.array_types import Floats
from clusterviz.gui.common.fields import ChoiceField
from clusterviz.gui.plotting.cluster_palette import get_cluster_color
from clusterviz.gui.plotting.drawing import create_pen, draw_lines
from clusterviz.gui.plotting.view_box import DragHandler
from clusterviz.gui.teaching.labs.lab import Lab
from clusterviz.gui.teaching.labs.lab_plot import DataCoordinatePainter, LabPlot, LegendEntries
from clusterviz.teaching.labs.pca import PCAExperiment, PCALabResult

_ANGLES = np.linspace(0, 180, 91)


class PCALab(Lab[PCAExperiment, PCALabResult]):
    """Shows the variance and reconstruction error of a projection onto a rotatable line."""

    def build(self) -> None:
        self.add_slider("angle", logarithmic=False)
        self._cloud_field = ChoiceField(self.get_parameter("cloud"))
        row = self.controls_layout.rowCount()
        self._cloud_field.edited.connect(lambda cloud: self.update_parameters(cloud=cloud))
        self.controls_layout.addWidget(QLabel("Cloud"), row, 0)
        self.controls_layout.addWidget(self._cloud_field, row, 1, 1, 2)
        self.add_button(
            "Snap to PC1",
            "snap",
            "Turn the line to the first component.",
            self._snap_to_first_component,
        )
        self._resample_button = self.add_resample_button()
        self.value_table.add_row(
            "variance", r"\text{variance} = \tfrac1N \textstyle\sum (v^\mathsf{T}x)^2"
        )
        self.value_table.add_row(
            "error", r"\text{error} = \tfrac1N \textstyle\sum \|x - vv^\mathsf{T}x\|^2"
        )
        self.value_table.add_row("total", r"\text{variance} + \text{error}")
        self.value_table.add_row("singular", r"X = UDV^\mathsf{T}: \quad d_1,\ d_2")
        self.value_table.add_row("most", r"\text{max. variance} = d_1^2 / N")
        titles = "Drag to turn the line", "x1, centred", "x2, centred"
        self._projection_plot = LabPlot(
            self.context, "projection", titles, self._paint_projection, self._start_rotation_drag
        )
        titles = "The trade-off", "Angle, degrees", "Mean square"
        self._trade_off_plot = LabPlot(
            self.context, "trade_off", titles, self._paint_trade_off, self._start_angle_drag
        )
        self.add_plots([self._projection_plot, self._trade_off_plot])

    def show_result(self, result: PCALabResult) -> None:
        angle = result.experiment.angle
        d1, d2 = result.singular_values
        variance = result.compute_variance(angle)
        error = result.compute_reconstruction_error(angle)
        self._resample_button.setEnabled(result.experiment.cloud != "five")
        self._cloud_field.show_value(result.experiment.cloud)
        self.value_table.show_values("variance", [f"{variance:.2f}"])
        self.value_table.show_values("error", [f"{error:.2f}"])
        self.value_table.show_values("total", [f"{variance + error:.2f}"])
        self.value_table.show_values("singular", [f"{d1:.2f}, {d2:.2f}"])
        self.value_table.show_values("most", [f"{d1**2 / len(result.points):.2f}"])
        view_radius = 1.08 * np.linalg.norm(result.points, axis=1).max()
        self._projection_plot.set_ranges(
            (-view_radius, view_radius), (-view_radius, view_radius), equal_aspect=True
        )
        self._trade_off_plot.set_ranges((-4, 190), (0, 1.3 * float(variance + error)))

    def _snap_to_first_component(self) -> None:
        self.update_parameters(angle=round(self.experiment.compute_result().best_angle, 2))

    def _start_rotation_drag(self, point: Floats) -> DragHandler:
        return lambda target, _: self.update_parameters(
            angle=round(np.degrees(np.arctan2(target[1], target[0])) % 180, 1)
        )

    def _start_angle_drag(self, point: Floats) -> DragHandler:
        return lambda target, _: self.update_parameters(angle=round(np.clip(target[0], 0, 180), 1))

    def _paint_projection(self, painter: DataCoordinatePainter) -> None:
        if (result := self.result) is None:
            return
        theme = painter.theme
        view_box = painter.view_box
        direction = result.compute_direction(result.experiment.angle)
        projection_color = get_cluster_color(0, theme)
        error_color = get_cluster_color(4, theme)
        projected_points = np.outer(result.points @ direction, direction)
        point_size = 6 if len(result.points) > 10 else 10
        draw_lines(
            painter.qt_painter,
            view_box.to_pixels(result.points),
            view_box.to_pixels(projected_points),
            create_pen(error_color, point_size / 5),
        )
        painter.draw_curve(np.outer([-50, 50], direction), theme.foreground, 1.5)
        painter.draw_points(projected_points, projection_color, point_size, square=True)
        painter.draw_points(result.points, theme.foreground, point_size)
        painter.draw_handles(
            np.outer([-1, 1], direction) * np.linalg.norm(result.points, axis=1).max(),
            theme.foreground,
        )
        painter.draw_legend(
            [
                ("● point", theme.foreground),
                ("■ projected", projection_color),
                ("— error", error_color),
            ]
        )

    def _paint_trade_off(self, painter: DataCoordinatePainter) -> None:
        if (result := self.result) is None:
            return
        theme = painter.theme
        angle = result.experiment.angle
        legend: LegendEntries = []
        max_variance = result.compute_variance(result.best_angle)
        painter.draw_curve(
            np.array([[result.best_angle, 0], [result.best_angle, max_variance]]), theme.muted, 1
        )
        painter.draw_label(
            "PC1", np.array([result.best_angle, max_variance]), theme.foreground, (0, 1)
        )
        for compute_measure, color, text, is_dashed in (
            (result.compute_variance, get_cluster_color(0, theme), "— variance", False),
            (result.compute_reconstruction_error, get_cluster_color(4, theme), "╌ error", True),
        ):
            painter.draw_curve(
                np.column_stack([_ANGLES, compute_measure(_ANGLES)]), color, 2.5, dashed=is_dashed
            )
            painter.draw_handles(np.array([[angle, compute_measure(angle)]]), color)
            legend.append((text, color))
        painter.draw_legend(legend, align_right=True)
