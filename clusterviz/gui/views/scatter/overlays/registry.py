"""The renderer of each overlay type. The other types are drawn by views of their own."""

from collections.abc import Iterable
from typing import Any

from clusterviz.algorithms import overlays
from clusterviz.core.array_types import Floats
from clusterviz.gui.views.scatter.overlays import centers, rows
from clusterviz.gui.views.scatter.overlays.renderer import OverlayRenderer
from clusterviz.projections.base import Projection

type AnyRenderer = OverlayRenderer[Any, Any]

RENDERER_CLASSES: dict[type[overlays.Overlay], type[AnyRenderer]] = {
    overlays.VoronoiCells: centers.VoronoiRenderer,
    overlays.CenterTrajectories: centers.TrajectoryRenderer,
    overlays.GaussianComponents: centers.GaussianRenderer,
    overlays.CenterHull: centers.CenterHullRenderer,
    overlays.GraphEdges: rows.EdgeRenderer,
    overlays.EpsCircles: rows.EpsCircleRenderer,
    overlays.GroupOutlines: rows.OutlineRenderer,
    overlays.AveragedPairs: rows.AveragedPairRenderer,
    overlays.LinkedPair: rows.LinkedPairRenderer,
    overlays.HighlightedRows: rows.HighlightRenderer,
}


def create_renderers(
    step_overlays: Iterable[overlays.Overlay], projection: Projection, center_points: Floats
) -> list[AnyRenderer]:
    """Return a renderer for each of `step_overlays` that can be drawn in `projection`."""
    return [
        renderer_class(overlay, projection, center_points)
        for overlay in step_overlays
        if (renderer_class := RENDERER_CLASSES.get(type(overlay))) is not None
        and renderer_class.supports_projection(projection)
    ]
