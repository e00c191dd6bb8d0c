"""The figures of a report. They are light, and show no selection, whatever the window does."""

from base64 import b64encode
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PySide6.QtCore import QRectF, QSize
from PySide6.QtGui import QImage, QPainter
from PySide6.QtWidgets import QWidget

from clusterviz.algorithms.capabilities import get_metric
from clusterviz.core.errors import InputError
from clusterviz.gui.common.theme import LIGHT_THEME
from clusterviz.gui.export.figure import Figure, build_cluster_legend
from clusterviz.gui.export.figure_recording import FigureRecording, encode_png
from clusterviz.gui.export.hidden_canvas import create_hidden_canvas
from clusterviz.gui.plotting.heat_map_image import HeatMap, HeatMapImage
from clusterviz.gui.plotting.heat_map_painter import HeatMapPainter, compute_margins
from clusterviz.gui.views.scatter.scene import Scene, SceneBuilder, SceneRequest
from clusterviz.gui.views.scatter.toolbar import resolve_axes
from clusterviz.workspace.frame import Frame
from clusterviz.workspace.heat_map import HeatMapColumns
from clusterviz.workspace.view_settings import ViewSettings

_SCATTER_SIZE = 760, 480
_HEAT_MAP_SIZE = QSize(680, 560)
_PIXEL_RATIO = 2
_MIN_HEAT_MAP_COLUMNS = 3
_SCALING_TEXTS = {"columns": "column z-scores", "rows": "row z-scores", "none": "values"}


@dataclass(frozen=True)
class ReportFigure:
    image: QImage | FigureRecording
    caption: str

    @cached_property
    def base64_png(self) -> str:
        image = self.image if isinstance(self.image, QImage) else self.image.to_image(_PIXEL_RATIO)
        return b64encode(encode_png(image)).decode()


@dataclass(frozen=True)
class FigureSources:
    """The part of the figures that a worker thread can compute."""

    scene: Scene
    has_equal_axes: bool
    heat_map: ReportFigure | None

    @classmethod
    def from_frame(cls, frame: Frame, settings: ViewSettings) -> FigureSources:
        return cls(
            _build_scene(frame, settings), settings.equal_axes, _render_heat_map(frame, settings)
        )

    def record_figures(self) -> list[ReportFigure]:
        """Return the figures. This lays out a widget, and so needs the GUI thread."""
        scene = self.scene
        canvas = create_hidden_canvas(
            QWidget(), scene.projection, _SCATTER_SIZE, equal_axes=self.has_equal_axes
        )
        canvas.set_theme(LIGHT_THEME)
        canvas.show_scene(scene)
        recording = Figure(canvas, LIGHT_THEME, build_cluster_legend(scene.frame)).record()
        canvas.deleteLater()
        caption = "The rows by cluster."
        if scene.frame.dataset.features.feature_count > 2:
            caption += " Two axes cannot show every distance between them."
        return list(filter(None, [ReportFigure(recording, caption), self.heat_map]))


def _build_scene(frame: Frame, settings: ViewSettings) -> Scene:
    assert frame.run is not None
    projections = frame.dataset.projections
    system = projections.compute_system(
        projections.get_method(
            settings.projection, settings.projection_parameters, get_metric(frame.run.algorithm)
        )
    )
    axes = resolve_axes(settings, system)
    projection = system.build_projection(*axes)
    extents = np.ptp(projection.bounds, axis=1)
    extents[extents == 0] = extents.max() or 1
    limits = projection.bounds + 0.04 * extents[:, None] * [-1, 1]
    size = np.array(_SCATTER_SIZE, float)
    if settings.equal_axes and projection.has_metric_axes:
        size = (extents * (size / extents).min()).clip(1)
    width, height = size.astype(int).tolist()
    return SceneBuilder().build_scene(
        SceneRequest(
            frame, system, axes, None, None, LIGHT_THEME, limits, (width, height), _PIXEL_RATIO
        )
    )


def _render_heat_map(frame: Frame, settings: ViewSettings) -> ReportFigure | None:
    try:
        columns = HeatMapColumns.from_frame(frame, settings.heat_map_scaling)
    except InputError:  # there are no numeric features, or too many cells
        return None
    if len(columns.names) < _MIN_HEAT_MAP_COLUMNS and frame.tree is None:
        return None
    heat_map = HeatMap.from_frame(frame, columns, settings.heat_map_tracks, LIGHT_THEME)
    width, height = _HEAT_MAP_SIZE.width(), _HEAT_MAP_SIZE.height()
    area = QRectF(0, 0, width, height) - compute_margins(heat_map, height)
    size = round(area.width() * _PIXEL_RATIO), round(area.height() * _PIXEL_RATIO)
    cells = HeatMapImage.from_limits(heat_map, heat_map.full_limits, size, None)
    image = QImage(_HEAT_MAP_SIZE * _PIXEL_RATIO, QImage.Format.Format_RGB32)
    image.fill(LIGHT_THEME.background)
    with QPainter(image) as painter:
        painter.scale(_PIXEL_RATIO, _PIXEL_RATIO)
        HeatMapPainter(
            painter, cells, heat_map.full_limits, area, LIGHT_THEME, height
        ).paint_figure()
    order = "by cluster" if frame.tree is None else "in the order of their dendrogram"
    caption = (
        f"The numeric features as {_SCALING_TEXTS[columns.scaling]}, with the rows {order}. "
        "The columns are ordered by Ward's method."
    )
    return ReportFigure(image, caption)
