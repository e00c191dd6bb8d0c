"""Renderers of the overlays that belong to rows."""

from typing import Self

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter

from clusterviz.algorithms.overlays import (
    AveragedPairs,
    EpsCircles,
    GraphEdges,
    GroupOutlines,
    HighlightedRows,
    LinkedPair,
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
from clusterviz.gui.views.scatter.overlays.renderer import (
    LinearOverlayRenderer,
    OverlayRenderer,
    PaintContext,
)
from clusterviz.projections.base import Projection
from clusterviz.projections.geometry import compute_convex_hull

_MAX_EDGES = 12_000
_MAX_EDGE_PIXELS = 1_500_000  # the total length of the edges drawn in one repaint
_MAX_CIRCLE_PIXELS = 2e6  # the total area of the circles filled in one repaint
_OUTLINE_PADDING = 10  # pixels


class EdgeRenderer(OverlayRenderer[GraphEdges, Projection]):
    depends_on_limits = True

    def restrict_to_limits(self, limits: Floats) -> Self:
        """Keep a strided sample of the edges with an endpoint in view, if there are too many."""
        endpoint_indices = self.overlay.endpoint_indices
        if len(endpoint_indices) <= _MAX_EDGES:
            return self
        x, y = self.projection.points.T
        (left, right), (bottom, top) = limits
        is_visible = (x >= left) & (x <= right) & (y >= bottom) & (y <= top)
        indices = np.flatnonzero(
            is_visible[endpoint_indices[:, 0]] | is_visible[endpoint_indices[:, 1]]
        )
        indices = indices[:: len(indices) // _MAX_EDGES + 1]
        edges = GraphEdges(endpoint_indices[indices], self.overlay.weights[indices])
        return type(self)(edges, self.projection, np.empty((0, 2)))

    def paint_below_points(self, painter: QPainter, context: PaintContext) -> None:
        theme = context.theme
        pixels = context.view_box.to_pixels(self.projection.points[self.overlay.endpoint_indices])
        total_length = np.abs(pixels[:, 0] - pixels[:, 1]).clip(0, 2000).sum()
        stride = int(total_length / _MAX_EDGE_PIXELS) + 1
        pixels = pixels[::stride]
        weight_bins = np.digitize(self.overlay.weights[::stride], [0.05, 0.4])
        for bin_index, contrast in enumerate((0.2, 0.38, 0.62)):
            lines = pixels[weight_bins == bin_index]
            blend_fraction = contrast / 2 if context.has_clusters else contrast
            pen = create_pen(blend_colors(theme.background, theme.foreground, blend_fraction))
            draw_lines(painter, lines[:, 0], lines[:, 1], pen, antialias=len(pixels) < 5000)


class EpsCircleRenderer(LinearOverlayRenderer[EpsCircles]):
    requires_true_distances = True

    @classmethod
    def supports_projection(cls, projection: Projection) -> bool:
        return super().supports_projection(projection) and projection.has_metric_axes

    def paint_below_points(self, painter: QPainter, context: PaintContext) -> None:
        row_indices = self.overlay.row_indices
        plot_radii = np.broadcast_to(
            self.overlay.eps / self.projection.unit_length, len(row_indices)
        )
        radii = (plot_radii[:, None] / context.view_box.pixel_size).clip(0, 1e4)
        painter.setPen(create_pen(with_alpha(context.theme.accent, 0.6)))
        painter.setBrush(with_alpha(context.theme.accent, 0.07))
        circle_count = max(
            1, np.count_nonzero((4 * radii.prod(axis=1)).cumsum() <= _MAX_CIRCLE_PIXELS)
        )
        pixels = context.view_box.to_pixels(self.projection.points[row_indices[:circle_count]])
        for pixel, (x_radius, y_radius) in zip(pixels, radii.tolist(), strict=False):
            painter.drawEllipse(to_qpoint(pixel), x_radius, y_radius)


class OutlineRenderer(OverlayRenderer[GroupOutlines, Projection]):
    """A padded convex hull around each group: solid for the first, and dashed for the second."""

    def __init__(self, overlay: GroupOutlines, projection: Projection, centers: Floats) -> None:
        super().__init__(overlay, projection, centers)
        self.hulls = [compute_convex_hull(projection.points[rows]) for rows in overlay.groups]

    def get_segments(self) -> Floats:
        return np.concatenate([np.stack([hull, np.roll(hull, 1, 0)], 1) for hull in self.hulls])

    def paint_above_points(self, painter: QPainter, context: PaintContext) -> None:
        painter.setBrush(Qt.BrushStyle.NoBrush)
        pen_styles = Qt.PenStyle.SolidLine, Qt.PenStyle.DashLine
        for hull, pen_style in zip(self.hulls, pen_styles, strict=True):
            pixels = context.view_box.to_pixels(hull)
            # The Minkowski sum with a circle: offset the extreme vertex in each direction.
            extreme_pixels = pixels[(pixels @ UNIT_CIRCLE.T).argmax(axis=0)]
            painter.setPen(create_pen(with_alpha(context.theme.foreground, 0.75), 1.5, pen_style))
            painter.drawPolygon(to_qpolygon(extreme_pixels + _OUTLINE_PADDING * UNIT_CIRCLE))


class AveragedPairRenderer(OverlayRenderer[AveragedPairs, Projection]):
    def get_segments(self) -> Floats:
        return self.projection.points[self.overlay.row_indices]

    def paint_above_points(self, painter: QPainter, context: PaintContext) -> None:
        segments = context.view_box.to_pixels(self.get_segments())
        pen = create_pen(with_alpha(context.theme.foreground, 0.7), 1.2)
        draw_lines(painter, segments[:, 0], segments[:, 1], pen)


class LinkedPairRenderer(OverlayRenderer[LinkedPair, Projection]):
    def get_segments(self) -> Floats:
        return self.projection.points.take([self.overlay.row_indices], axis=0)

    def paint_above_points(self, painter: QPainter, context: PaintContext) -> None:
        start, end = map(to_qpoint, context.view_box.to_pixels(self.get_segments()[0]))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for color, width in ((context.theme.background, 5), (context.theme.foreground, 2.5)):
            painter.setPen(create_pen(color, width))
            painter.drawLine(start, end)
            painter.drawEllipse(start, 2, 2)
            painter.drawEllipse(end, 2, 2)


class HighlightRenderer(OverlayRenderer[HighlightedRows, Projection]):
    def paint_above_points(self, painter: QPainter, context: PaintContext) -> None:
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for pixel in context.view_box.to_pixels(self.projection.points[self.overlay.row_indices]):
            for color, width in ((context.theme.background, 5), (context.theme.foreground, 2.5)):
                painter.setPen(create_pen(color, width))
                painter.drawEllipse(to_qpoint(pixel), 9, 9)
