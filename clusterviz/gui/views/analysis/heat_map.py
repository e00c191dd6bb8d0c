"""The clustered heat map of the rows by their features."""

from collections.abc import Iterator
from functools import partial
from typing import get_args

import numpy as np
from PySide6.QtGui import QCursor, QPainter
from PySide6.QtWidgets import QToolTip

from clusterviz.core.array_types import Floats
from clusterviz.gui.common.widgets import CompactComboBox, format_tooltip
from clusterviz.gui.plotting.drawing import draw_placeholder
from clusterviz.gui.plotting.heat_map_image import HeatMap, HeatMapImage
from clusterviz.gui.plotting.heat_map_painter import HeatMapPainter, compute_margins
from clusterviz.gui.plotting.plot import Plot
from clusterviz.gui.plotting.view_box import DragHandler
from clusterviz.gui.views.analysis.analysis_view import AnalysisView
from clusterviz.gui.views.analysis.layout import arrange_widgets
from clusterviz.gui.views.context import ViewContext, get_selection_mode
from clusterviz.workspace.frame import Frame
from clusterviz.workspace.heat_map import HeatMapColumns
from clusterviz.workspace.render_state import RenderState
from clusterviz.workspace.view_settings import HeatMapScaling

_SCALINGS = get_args(HeatMapScaling.__value__)
_MAX_TRACK_COUNT = 4


class HeatMapView(AnalysisView[HeatMapColumns]):
    """A click selects a row, and Shift-drag a range of them. The wheel zooms."""

    title = "Heat map"
    manual_topic = "exploring.md#heat-map"

    def __init__(self, context: ViewContext) -> None:
        super().__init__(context, "heat_map")
        self.image: HeatMapImage | None = None
        self._image_executor = context.executors.create_executor("follow")
        self._heat_map_key: object = None
        self._track_choices: list[str] = []

    @property
    def shows_clusters(self) -> bool:
        return True

    def is_applicable(self, state: RenderState) -> bool:
        return state.frame.dataset.features.kind in ("points", "mixed")

    def select_inputs(self, state: RenderState) -> tuple[object, ...]:
        return *super().select_inputs(state), state.selection_mask, state.view_settings

    def build_widgets(self) -> None:
        self._track_combo = CompactComboBox(
            "heat_map_track", "Show a column beside the rows. Choose it again to remove it."
        )
        self._track_combo.activated.connect(self._toggle_track)
        self._scaling_combo = CompactComboBox("heat_map_scaling", "What the colours stand for.", 13)
        self._scaling_combo.set_items(["Column z-scores", "Row z-scores", "Values"], 0)
        self._scaling_combo.activated.connect(
            lambda index: self.commands.update_view_settings(heat_map_scaling=_SCALINGS[index])
        )
        self.plot = Plot(self, ())
        self.plot.add_layer(self._paint_heat_map, z_value=-200, covers_margins=True)
        self.plot.hovered.connect(self._show_tooltip)
        view_box = self.plot.view_box
        view_box.invertY()
        view_box.view_changed.connect(self._request_image)
        view_box.double_clicked.connect(self._fit_view)
        view_box.clicked.connect(lambda point: self._select_range(point[1], point, True))
        view_box.begin_drag = self._begin_drag
        arrange_widgets(self, [self._track_combo, self._scaling_combo], self.plot)

    def get_cache_key(self, frame: Frame) -> object:
        return frame.dataset.features, self.state.view_settings.heat_map_scaling

    def compute_results(self, frame: Frame) -> Iterator[HeatMapColumns]:
        return map(
            partial(HeatMapColumns.from_frame, frame), [self.state.view_settings.heat_map_scaling]
        )

    def show_result(self) -> None:
        columns = sorted(self.frame.dataset.table.columns, key=lambda c: c.role == "feature")
        if (names := [column.name for column in columns]) != self._track_choices:
            self._track_choices = names
            self._track_combo.set_items(["Add or remove a track…", *names], 0)
        self._scaling_combo.setCurrentIndex(
            _SCALINGS.index(self.state.view_settings.heat_map_scaling)
        )
        self.plot.set_theme(self.theme)
        if self.result is None:
            self._image_executor.cancel()
            self.image = None
            self.plot.redraw()
        self._request_image()

    def _toggle_track(self, index: int) -> None:
        self._track_combo.setCurrentIndex(0)
        if index:
            name = self._track_choices[index - 1]
            tracks = self.state.view_settings.heat_map_tracks
            tracks = tuple(t for t in tracks if t != name) if name in tracks else (*tracks, name)
            self.commands.update_view_settings(heat_map_tracks=tracks[-_MAX_TRACK_COUNT:])

    def _request_image(self) -> None:
        if (columns := self.result) is None or not self.isVisible():
            return
        frame, theme = self.frame, self.theme
        track_names = self.state.view_settings.heat_map_tracks
        selection_mask = self.state.selection_mask
        view_box = self.plot.view_box
        limits = None if self.image is None else view_box.limits
        scale = self.devicePixelRatioF() * theme.zoom
        size = round(view_box.width() * scale), round(view_box.height() * scale)
        key = frame, columns, track_names, theme
        known = self.image.heat_map if self.image and key == self._heat_map_key else None

        def compute_image() -> HeatMapImage:
            heat_map = known or HeatMap.from_frame(frame, columns, track_names, theme)
            shown_limits = heat_map.full_limits if limits is None else limits
            return HeatMapImage.from_limits(heat_map, shown_limits, size, selection_mask)

        def show_image(image: HeatMapImage) -> None:
            is_first = self.image is None
            self.image = image
            self._heat_map_key = key
            self.plot.set_margins(compute_margins(image.heat_map, self.plot.range.height()))
            if is_first:
                self._fit_view()
            self.plot.redraw()

        self._image_executor.submit(compute_image, show_image)

    def _fit_view(self) -> None:
        if self.image is not None:
            (left, right), (top, bottom) = self.image.heat_map.full_limits.tolist()
            view_box = self.plot.view_box
            min_ranges = {"minXRange": min(8, right - left), "minYRange": min(8, bottom - top)}
            view_box.setLimits(xMin=left, xMax=right, yMin=top, yMax=bottom, **min_ranges)
            view_box.setRange(xRange=(left, right), yRange=(top, bottom))

    def _begin_drag(self, point: Floats) -> DragHandler | None:
        return None if get_selection_mode() == "replace" else partial(self._select_range, point[1])

    def _select_range(self, start: float, point: Floats, is_finished: bool) -> None:
        if self.image is not None and is_finished:
            heat_map = self.image.heat_map
            first, last = np.sort([start, point[1]]).round().clip(0, len(heat_map.row_order) - 1)
            row_mask = np.zeros(len(heat_map.row_order), bool)
            row_mask[heat_map.row_order[int(first) : int(last) + 1]] = True
            self.commands.select_rows(heat_map.frame.dataset, row_mask, get_selection_mode())

    def _show_tooltip(self, point: Floats | None) -> None:
        if self.image is None or point is None:
            QToolTip.hideText()
            return
        heat_map = self.image.heat_map
        dataset = heat_map.frame.dataset
        row = int(heat_map.row_order.take(round(point[1]), mode="clip"))
        name = heat_map.columns.names[
            int(np.clip(round(point[0]), 0, len(heat_map.columns.names) - 1))
        ]
        cell_text = dataset.table.get_column(name).format_cell(
            dataset.features.get_table_row_index(row)
        )
        text = f"{dataset.features.get_row_name(row)}, {name}: {cell_text or 'missing'}"
        QToolTip.showText(QCursor.pos(), format_tooltip(text), self.plot)

    def _paint_heat_map(self, painter: QPainter) -> None:
        view_box = self.plot.view_box
        if self.image is None:
            draw_placeholder(painter, self.status_message, view_box.geometry(), self.theme)
        else:
            area, height = view_box.geometry(), self.plot.range.height()
            HeatMapPainter(
                painter, self.image, view_box.limits, area, self.theme, height
            ).paint_figure()
