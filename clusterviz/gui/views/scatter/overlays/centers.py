"""Renderers of the overlays that belong to cluster centers."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter

from clusterviz.algorithms.overlays import (
    CenterHull,
    CenterTrajectories,
    GaussianComponents,
    VoronoiCells,
)
from clusterviz.core.array_types import Floats
from clusterviz.gui.common.theme import blend_colors, with_alpha
from clusterviz.gui.plotting.drawing import (
    UNIT_CIRCLE,
    create_pen,
    draw_lines,
    to_qpoint,
    to_qpolygon,
)
from clusterviz.gui.views.scatter.overlays.density import compute_density_contours
from clusterviz.gui.views.scatter.overlays.renderer import LinearOverlayRenderer, PaintContext
from clusterviz.gui.views.scatter.overlays.voronoi import compute_voronoi_cells
from clusterviz.projections.geometry import compute_convex_hull
from clusterviz.projections.linear import LinearProjection

_MAX_VORONOI_CELLS = 150
_MAX_GAUSSIAN_COMPONENTS = 100
_MAX_TRAJECTORY_SEGMENTS = 2000
_MAX_DETAILED_SEGMENTS = 300


class VoronoiRenderer(LinearOverlayRenderer[VoronoiCells]):
    requires_true_distances = True

    def paint_below_points(self, painter: QPainter, context: PaintContext) -> None:
        if not 0 < len(context.centers) <= _MAX_VORONOI_CELLS:
            return
        view_box = context.view_box
        cells = list(
            map(view_box.to_pixels, compute_voronoi_cells(context.centers, view_box.limits))
        )
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.setPen(Qt.PenStyle.NoPen)
        for cell, color in zip(cells, context.center_colors, strict=True):
            painter.setBrush(with_alpha(color, 0.11 if context.theme.is_dark else 0.08))
            painter.drawConvexPolygon(to_qpolygon(cell))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        edge_ends = np.vstack([np.roll(cell, 1, axis=0) for cell in cells])
        draw_lines(painter, np.vstack(cells), edge_ends, create_pen(context.theme.faint))


class TrajectoryRenderer(LinearOverlayRenderer[CenterTrajectories]):
    def __init__(
        self, overlay: CenterTrajectories, projection: LinearProjection, centers: Floats
    ) -> None:
        super().__init__(overlay, projection, centers)
        sample_count = max(2, _MAX_TRAJECTORY_SEGMENTS // len(centers))
        sample_steps = np.linspace(0, len(overlay.positions) - 1, sample_count)
        sample_indices = np.unique(sample_steps.round().astype(int))
        self._path = projection.project(overlay.positions[sample_indices])

    def paint_above_points(self, painter: QPainter, context: PaintContext) -> None:
        if len(self._path) < 2:
            return
        theme = context.theme
        path = context.view_box.to_pixels(self._path)
        path[-1] = context.view_box.to_pixels(context.centers)
        # Keep both endpoints, and one intermediate vertex per 2 pixels of movement.
        cumulative_distances = np.abs(np.diff(path, axis=0)).max(axis=(1, 2)).cumsum()
        moved_mask = np.diff(cumulative_distances // 2, prepend=0)[:-1] > 0
        path = path[np.r_[True, moved_mask, True], : len(context.center_colors)]
        starts, ends = path[:-1].reshape(-1, 2), path[1:].reshape(-1, 2)
        is_detailed = len(starts) <= _MAX_DETAILED_SEGMENTS
        pen = create_pen(with_alpha(theme.foreground, 0.7), 1.5 if is_detailed else 1)
        draw_lines(painter, starts, ends, pen)
        if is_detailed:
            painter.setPen(create_pen(theme.foreground, 1))
            painter.setBrush(theme.background)
            for pixel in starts[np.linalg.norm(ends - starts, axis=1) > 5]:
                painter.drawEllipse(to_qpoint(pixel), 2.5, 2.5)


class GaussianRenderer(LinearOverlayRenderer[GaussianComponents]):
    """Ellipses at two standard deviations and, if no dimension is hidden, density contours."""

    def __init__(
        self, overlay: GaussianComponents, projection: LinearProjection, centers: Floats
    ) -> None:
        super().__init__(overlay, projection, centers)
        # Each 2 x 2 matrix maps the unit circle to the ellipse at one standard deviation.
        self.ellipses = np.empty((0, 2, 2))
        self.contours = np.empty((0, 2, 2))
        if len(centers) > _MAX_GAUSSIAN_COMPONENTS:
            return
        covariances = overlay.project_covariances(projection.directions)
        variances, eigenvectors = np.linalg.eigh(covariances)
        self.ellipses = eigenvectors * np.sqrt(variances.clip(0))[:, None]
        if projection.preserves_distances and projection.has_metric_axes:
            self.contours = compute_density_contours(
                centers, covariances, overlay.weights, projection.bounds
            )

    def paint_below_points(self, painter: QPainter, context: PaintContext) -> None:
        segments = context.view_box.to_pixels(self.contours)
        pen = create_pen(blend_colors(context.theme.background, context.theme.foreground, 0.25))
        draw_lines(painter, segments[:, 0], segments[:, 1], pen)

    def paint_above_points(self, painter: QPainter, context: PaintContext) -> None:
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for center, ellipse, color in zip(
            context.centers, self.ellipses, context.center_colors, strict=False
        ):
            painter.setPen(create_pen(blend_colors(color, context.theme.foreground, 0.3), 2))
            vertices = center + 2 * UNIT_CIRCLE[::3] @ ellipse.T
            painter.drawPolygon(to_qpolygon(context.view_box.to_pixels(vertices)))


class CenterHullRenderer(LinearOverlayRenderer[CenterHull]):
    def paint_above_points(self, painter: QPainter, context: PaintContext) -> None:
        pixels = context.view_box.to_pixels(context.centers)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.setPen(create_pen(context.theme.muted, 1.5, Qt.PenStyle.DashLine))
        painter.drawPolygon(to_qpolygon(compute_convex_hull(pixels)))
