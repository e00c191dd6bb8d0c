"""The data for one repaint of the scatter plot, which can be computed on a worker thread."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from clusterviz.core.array_types import Floats, Mask
from clusterviz.gui.common.theme import Theme
from clusterviz.gui.plotting.color_mapping import (
    DIMMED,
    NORMAL,
    ColorMapping,
    map_colors_by_cluster,
    map_colors_by_column,
)
from clusterviz.gui.views.scatter.overlays.registry import AnyRenderer, create_renderers
from clusterviz.gui.views.scatter.rasterizer import PointRendering, Rasterizer
from clusterviz.projections.base import CoordinateSystem, Projection
from clusterviz.workspace.frame import Frame
from clusterviz.workspace.view_settings import SCORE_COLOR_NAMES

_MAX_NUMBERED_CLUSTERS = 20
_MIN_NUMBERED_SIZE = 5  # a label would hide a smaller cluster
_MAX_SAMPLE_ROWS = 5000
_MAX_SELECTED_MARKERS = 300  # so few pixels would be hard to find in an image


@dataclass(frozen=True, eq=False)
class Scene:
    """A frame with its projection, rendered points and overlay geometry."""

    frame: Frame
    projection: Projection
    rendering: PointRendering
    theme: Theme
    centers: Floats  # in plot coordinates
    label_positions: Mapping[int, Floats]  # by cluster, in plot coordinates
    request: SceneRequest
    renderers: list[AnyRenderer]  # of the overlays that this projection can show

    @property
    def depends_on_limits(self) -> bool:
        return any(renderer.depends_on_limits for renderer in self.renderers)

    def is_adjacent_to(self, other: Scene) -> bool:
        """Return whether `other` is an adjacent step of the same run in the same projection."""
        return (
            self.frame.run is not None
            and self.frame.run is other.frame.run
            and self.projection is other.projection
            and abs(self.frame.step_index - other.frame.step_index) == 1
        )


@dataclass(frozen=True, eq=False)
class SceneRequest:
    """The frame and the view state from which a `Scene` is built."""

    frame: Frame
    coordinate_system: CoordinateSystem
    axes: tuple[int, int]
    color_column: str | None  # the column to color by, or None to color by cluster
    selection_mask: Mask | None
    theme: Theme
    limits: Floats
    size: tuple[int, int]
    pixel_ratio: float


class SceneBuilder:
    """A scene factory that caches the last projection, colors and geometry. Not thread-safe."""

    def __init__(self) -> None:
        self._rasterizer = Rasterizer()
        self._projection_cache: dict[object, Projection] = {}
        self._color_mapping_cache: list[tuple[object, ColorMapping]] = []
        self._geometry_cache: dict[object, tuple[Floats, list[AnyRenderer]]] = {}

    def get_projection(self, request: SceneRequest) -> Projection:
        """Return the projection for the axes of `request`, building it if uncached."""
        coordinate_system = request.coordinate_system
        key = coordinate_system, request.axes
        if key not in self._projection_cache:
            self._projection_cache = {key: coordinate_system.build_projection(*request.axes)}
        return self._projection_cache[key]

    def build_scene(self, request: SceneRequest) -> Scene:
        """Build the scene for `request`. Rows outside its selection, if it has one, are dimmed."""
        projection = self.get_projection(request)
        color_mapping = self._get_color_mapping(request)
        if request.selection_mask is not None:
            emphasis = np.where(request.selection_mask, np.uint8(NORMAL), np.uint8(DIMMED))
            color_mapping = replace(color_mapping, emphasis=emphasis)
        rendering = self._rasterizer.render_points(
            projection,
            color_mapping,
            request.limits,
            request.size,
            request.pixel_ratio,
            request.theme,
        )
        if rendering.image is not None and request.selection_mask is not None:
            selected_indices = np.flatnonzero(request.selection_mask)
            if len(selected_indices) <= _MAX_SELECTED_MARKERS:
                rendering = replace(rendering, selected_indices=selected_indices)
        frame = request.frame
        if (frame, projection) not in self._geometry_cache:
            centers = frame.locate_centers(projection)
            renderers = create_renderers(frame.overlays, projection, centers)
            self._geometry_cache = {(frame, projection): (centers, renderers)}
        centers, renderers = self._geometry_cache[frame, projection]
        renderers = [renderer.restrict_to_limits(request.limits) for renderer in renderers]
        is_by_cluster = request.color_column is None
        label_positions = _locate_labels(frame, projection, centers) if is_by_cluster else {}
        return Scene(
            frame,
            projection,
            rendering,
            request.theme,
            centers,
            label_positions,
            request,
            renderers,
        )

    def _get_color_mapping(self, request: SceneRequest) -> ColorMapping:
        frame = request.frame
        column_name = request.color_column
        theme = request.theme
        is_score = column_name in SCORE_COLOR_NAMES
        key = (frame if column_name is None or is_score else frame.dataset), column_name, theme
        if not self._color_mapping_cache or self._color_mapping_cache[0][0] != key:
            features = frame.dataset.features
            if column_name is None or (is_score and not frame.is_result):
                color_mapping = map_colors_by_cluster(frame, theme)
            elif is_score:
                column = frame.compute_score_columns()[SCORE_COLOR_NAMES.index(column_name)]
                column = replace(column, name=column_name.strip("()").capitalize())
                color_mapping = map_colors_by_column(column, features, theme)
            else:
                column = frame.dataset.table.get_column(column_name)
                color_mapping = map_colors_by_column(column, features, theme)
            self._color_mapping_cache = [(key, color_mapping)]
        return self._color_mapping_cache[0][1]


def _locate_labels(frame: Frame, projection: Projection, centers: Floats) -> dict[int, Floats]:
    """Return the plot position of each cluster that gets a label.

    That is its center if it has one, and otherwise the member nearest to its median, since the
    median of a ring is outside it.
    """
    names = frame.names_by_cluster
    if len(centers) or frame.labels is None:
        return {cluster: centers[cluster] for cluster in names if cluster < len(centers)}
    clusters = set(names)
    if len(frame.cluster_sizes) <= _MAX_NUMBERED_CLUSTERS:
        clusters.update(np.flatnonzero(frame.cluster_sizes >= _MIN_NUMBERED_SIZE).tolist())
    stride = len(frame.labels) // _MAX_SAMPLE_ROWS + 1
    positions = {}
    for cluster in sorted(clusters):
        members = projection.points[::stride][frame.labels[::stride] == cluster]
        if not len(members):
            members = projection.points[frame.labels == cluster]
        if len(members):
            offsets = members - np.median(members, axis=0)
            positions[cluster] = members[np.square(offsets).sum(axis=1).argmin()]
    return positions
