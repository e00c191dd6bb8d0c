"""The plot widget that paints a `Scene`, used by the scatter view and the animation export."""

from contextlib import AbstractContextManager

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QWidget

from clusterviz.algorithms.overlays import GraphEdges
from clusterviz.core.array_types import Floats
from clusterviz.gui.plotting.drawing import to_qpoint
from clusterviz.gui.plotting.plot import Plot, Side
from clusterviz.gui.views.scatter.biplot import paint_arrows
from clusterviz.gui.views.scatter.center_layer import CenterLayer
from clusterviz.gui.views.scatter.cluster_labels import paint_cluster_labels
from clusterviz.gui.views.scatter.legend import paint_legend
from clusterviz.gui.views.scatter.overlays.renderer import PaintContext
from clusterviz.gui.views.scatter.point_labels import paint_point_labels
from clusterviz.gui.views.scatter.point_layer import PointLayer
from clusterviz.gui.views.scatter.scene import Scene
from clusterviz.projections.base import Projection
from clusterviz.projections.linear import LinearProjection

_PADDING = 18  # pixels; fits a center marker on the outermost point


class Canvas(Plot):
    """A plot with layers for the points, centers, overlays and legend of a `Scene`."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.current_scene: Scene | None = None
        self.projection: Projection | None = None
        self.show_arrows = False
        self.label_rects: dict[int, QRectF] = {}  # by cluster, in pixels
        self.point_layer = PointLayer(self)
        self.center_layer = CenterLayer(self)
        self.add_layer(self._paint_background, z_value=-3)
        self.add_layer(self._paint_overlays, z_value=1)
        self.add_layer(self._paint_foreground, z_value=3)

    def use_vector_rendering(self) -> AbstractContextManager[None]:
        return self.point_layer.use_vector_rendering()

    def set_projection(self, projection: Projection) -> None:
        """Set `projection` and update the tick scales and titles of both axes."""
        if projection is self.projection:
            return
        self.projection = projection
        sides: tuple[Side, Side] = "bottom", "left"
        for side, axis in zip(sides, projection.axes, strict=True):
            self.axes[side].set_tick_scale(
                axis.origin, axis.scale, integer_ticks=axis.is_row_number
            )
            self.axes[side].set_log_shift(axis.log_shift)
            self.set_title(side, axis.title)
        self.set_empty(not projection.axes[0].has_scale)

    def fit_view(self, equal_axes: bool) -> None:
        """Set the view range to the bounds of the projected points plus a margin.

        `equal_axes` locks the aspect ratio, provided that the projection has metric axes.
        """
        if self.projection is None:
            return
        bounds = self.projection.bounds
        view_size = np.maximum([self.view_box.width(), self.view_box.height()], 4 * _PADDING)
        margin_fractions = np.maximum(0.04, _PADDING / (view_size - 2 * _PADDING))
        margins = np.ptp(bounds, axis=1) * margin_fractions
        margins[margins == 0] = margins.max() or 1
        self.view_box.setAspectLocked(equal_axes and self.projection.has_metric_axes)
        ranges = bounds + margins[:, None] * [-1, 1]
        self.view_box.setRange(xRange=ranges[0].tolist(), yRange=ranges[1].tolist())

    def show_scene(self, scene: Scene, animation_duration_ms: int = 0) -> None:
        """Display `scene`, animating its centers over `animation_duration_ms` (0 for none)."""
        self.current_scene = scene
        is_graph = scene.frame.find_overlay(GraphEdges) is not None
        is_unclustered_graph = is_graph and not len(scene.frame.cluster_sizes)
        self.point_layer.show_points(
            scene.projection.points, scene.rendering, scene.theme, compact=is_unclustered_graph
        )
        self.center_layer.show_scene(scene, animation_duration_ms)
        self.redraw()

    def find_cluster_at(self, point: Floats) -> int | None:
        """Return the cluster whose label or center marker is at `point`, if any."""
        pixel = to_qpoint(self.view_box.to_pixels(point))
        matches = (cluster for cluster, rect in self.label_rects.items() if rect.contains(pixel))
        return next(matches, self.center_layer.find_nearest_center(point))

    def _create_paint_context(self, scene: Scene) -> PaintContext:
        return PaintContext(
            self.view_box,
            scene.theme,
            self.center_layer.positions,
            self.center_layer.get_colors(scene) if len(scene.centers) else [],
            has_clusters=bool(len(scene.frame.cluster_sizes)),
        )

    def _paint_background(self, painter: QPainter) -> None:
        if (scene := self.current_scene) is not None and scene.renderers:
            context = self._create_paint_context(scene)
            for renderer in scene.renderers:
                renderer.paint_below_points(painter, context)

    def _paint_overlays(self, painter: QPainter) -> None:
        if (scene := self.current_scene) is not None and scene.renderers:
            context = self._create_paint_context(scene)
            for renderer in scene.renderers:
                renderer.paint_above_points(painter, context)

    def _paint_foreground(self, painter: QPainter) -> None:
        if (scene := self.current_scene) is not None:
            self.label_rects = paint_cluster_labels(painter, scene, self.view_box)
            paint_point_labels(painter, scene, self.view_box)
            if self.show_arrows and isinstance(scene.projection, LinearProjection):
                paint_arrows(painter, scene.projection, scene.theme, self.view_box)
            paint_legend(painter, scene, self.view_box)
