"""Cluster centers: spokes below the points, and animated markers above them."""

import numpy as np
from PySide6.QtCore import QEasingCurve, QObject, QRectF, Qt, QVariantAnimation
from PySide6.QtGui import QColor, QPainter

from clusterviz.core.array_types import Floats, Mask
from clusterviz.gui.common.theme import Theme, with_alpha
from clusterviz.gui.plotting.cluster_palette import get_cluster_color
from clusterviz.gui.plotting.drawing import (
    create_pen,
    draw_lines,
    to_qpoint,
)
from clusterviz.gui.plotting.plot import Plot
from clusterviz.gui.views.scatter.scene import Scene

_MAX_LABELED_CENTERS = 60
_MAX_PAINTED_CENTERS = 1500
_HIT_RADIUS = 14  # pixels
_MIN_LABEL_SPACING = 36  # pixels; at a smaller spacing, labeled markers would occlude the points


class CenterLayer(QObject):
    """The plot layers that paint the cluster centers and animate them between steps."""

    def __init__(self, plot: Plot) -> None:
        super().__init__(plot)
        self.show_spokes = False
        self._plot = plot
        self._view_box = plot.view_box
        self._scene: Scene | None = None
        self._start_positions = self._end_positions = np.empty((0, 2))
        self._animation = QVariantAnimation(self, startValue=0.0, endValue=1.0)
        self._animation.setEasingCurve(QEasingCurve.Type.InOutCubic)
        self._animation.valueChanged.connect(plot.redraw)
        plot.add_layer(self._paint_spokes, z_value=-2)
        plot.add_layer(self._paint_markers, z_value=2)

    @property
    def positions(self) -> Floats:
        """Return the displayed center positions (k x 2), interpolated during an animation."""
        if self._animation.state() != QVariantAnimation.State.Running:
            return self._end_positions
        return np.asarray(
            self._start_positions
            + (self._end_positions - self._start_positions) * self._animation.currentValue()
        )

    def show_scene(self, scene: Scene, animation_duration_ms: int) -> None:
        """Display the centers of `scene`, animated if it is adjacent to the previous scene."""
        previous_scene = self._scene
        self._scene = scene
        if previous_scene is not None and (previous_scene.frame, previous_scene.projection) == (
            scene.frame,
            scene.projection,
        ):
            return
        target_positions = scene.centers
        if np.array_equal(target_positions, self._end_positions):
            return
        self._start_positions = self.positions
        self._end_positions = target_positions
        self._animation.stop()
        if (
            animation_duration_ms
            and previous_scene is not None
            and scene.is_adjacent_to(previous_scene)
            and self._start_positions.shape == target_positions.shape
        ):
            self._animation.setDuration(animation_duration_ms)
            self._animation.start()

    def set_drag_position(self, center_index: int, point: Floats) -> None:
        """Display the center `center_index` at `point` while it is being dragged."""
        self._animation.stop()
        self._end_positions = self._end_positions.copy()
        self._end_positions[center_index] = point
        self._plot.redraw()

    def find_nearest_center(self, point: Floats) -> int | None:
        """Return the index of the nearest center within `_HIT_RADIUS` pixels of `point`, if any."""
        distances = np.linalg.norm((self.positions - point) / self._view_box.pixel_size, axis=1)
        if len(distances) and distances.min() <= _HIT_RADIUS:
            return int(distances.argmin())
        return None

    def get_colors(self, scene: Scene) -> list[QColor]:
        color_indices = scene.frame.color_indices[:_MAX_PAINTED_CENTERS].tolist()
        return [get_cluster_color(color_index, scene.theme) for color_index in color_indices]

    def _paint_spokes(self, painter: QPainter) -> None:
        scene = self._scene
        centers = self.positions
        if scene is None or not len(centers):
            return
        colors = self.get_colors(scene)
        row_indices = scene.rendering.row_indices
        labels = scene.frame.labels
        if self.show_spokes and row_indices is not None and labels is not None:
            for cluster, color in enumerate(colors):
                member_indices = row_indices[labels[row_indices] == cluster]
                member_pixels = self._view_box.to_pixels(scene.projection.points[member_indices])
                center_pixel = self._view_box.to_pixels(centers[cluster])
                spoke_ends = np.broadcast_to(center_pixel, member_pixels.shape)
                draw_lines(painter, member_pixels, spoke_ends, create_pen(with_alpha(color, 0.4)))

    def _paint_markers(self, painter: QPainter) -> None:
        scene = self._scene
        if scene is None or not len(self._end_positions):
            return
        theme = scene.theme
        pixels = self._view_box.to_pixels(self.positions)
        font = painter.font()
        font.setBold(True)
        painter.setFont(font)
        has_labels = len(pixels) <= 20 or (
            len(pixels) <= _MAX_LABELED_CENTERS
            and _compute_median_spacing(pixels) > _MIN_LABEL_SPACING
        )
        if len(pixels) <= 20:
            radius = 11.0
        else:
            radius = 9.0 if has_labels else 4.0
            font.setPixelSize(10)
            painter.setFont(font)
        if has_labels:
            occlusion_mask = self._compute_occlusion_mask(scene, pixels, radius)
        else:
            occlusion_mask = np.zeros(len(pixels), bool)
        for index, (pixel, color) in enumerate(zip(pixels, self.get_colors(scene), strict=False)):
            if occlusion_mask[index]:
                # Draw an unfilled circle, so that the points stay visible, and offset the marker.
                painter.setPen(create_pen(theme.foreground, 1.8))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.drawEllipse(to_qpoint(pixel), radius + 2, radius + 2)
                view_center = [self._view_box.width() / 2, self._view_box.height() / 2]
                inward_direction = np.where(pixel < view_center, 1, -1)
                pixel = pixel + inward_direction * (1.5 * radius + 2)
            label = str(index + 1) if has_labels else ""
            _paint_center_marker(painter, pixel, radius, color, label, theme)

    def _compute_occlusion_mask(self, scene: Scene, pixels: Floats, radius: float) -> Mask:
        """Return a mask of the centers whose marker would occlude over half an average cluster."""
        row_indices = scene.rendering.row_indices
        if row_indices is None:
            return np.zeros(len(pixels), bool)
        sample_indices = row_indices[:: len(row_indices) // 300 + 1]
        sample_pixels = self._view_box.to_pixels(scene.projection.points[sample_indices])
        distances = np.linalg.norm(pixels[:, None] - sample_pixels, axis=2)
        occluded_counts = (distances < radius).sum(axis=1)
        return np.asarray(occluded_counts > max(0.5 * len(sample_pixels) / len(pixels), 3))


def _paint_center_marker(
    painter: QPainter, pixel: Floats, radius: float, color: QColor, label: str, theme: Theme
) -> None:
    center = to_qpoint(pixel)
    if label:
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme.background)
        painter.drawEllipse(center, radius + 2.5, radius + 2.5)
    painter.setPen(create_pen(theme.foreground, 1.8 if label else 1))
    painter.setBrush(color)
    painter.drawEllipse(center, radius, radius)
    if label:
        luma = 0.3 * color.redF() + 0.6 * color.greenF() + 0.1 * color.blueF()
        painter.setPen(QColor("black" if luma > 0.52 else "white"))
        text_rect = QRectF(center.x() - 20, center.y() - 20, 40, 40)
        painter.drawText(text_rect, Qt.AlignmentFlag.AlignCenter, label)


def _compute_median_spacing(pixels: Floats) -> float:
    """Return the median nearest-neighbor distance of `pixels` (k x 2)."""
    distances = np.linalg.norm(pixels[:, None] - pixels, axis=2)
    return float(np.median(np.sort(distances)[:, 1]))
