"""The scatter view, which connects the toolbar, canvas, mouse handlers and scene builder."""

from functools import partial
from typing import Any

import msgspec
import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication

from clusterviz.core.array_types import Floats
from clusterviz.gui.plotting.view_box import DragHandler
from clusterviz.gui.views.context import ViewContext
from clusterviz.gui.views.scatter.canvas import Canvas
from clusterviz.gui.views.scatter.lasso import Lasso
from clusterviz.gui.views.scatter.mouse_handler import ScatterMouseHandler
from clusterviz.gui.views.scatter.projection_loader import ProjectionLoader
from clusterviz.gui.views.scatter.rasterizer import MAX_MARKERS
from clusterviz.gui.views.scatter.scene import Scene, SceneBuilder, SceneRequest
from clusterviz.gui.views.scatter.toolbar import ScatterToolbar, resolve_axes
from clusterviz.gui.views.view import View
from clusterviz.projections.base import ProjectionMethod
from clusterviz.workspace.dataset import Dataset
from clusterviz.workspace.frame import Frame
from clusterviz.workspace.render_state import RenderState
from clusterviz.workspace.view_settings import SCORE_COLOR_NAMES, ViewSettings

_MAX_ANIMATION_DURATION_MS = 450
# Up to this many feature values, building a scene is faster than dispatching it to a thread.
_MAX_SYNCHRONOUS_CELLS = 100_000


class ScatterView(View):
    """A view that plots the rows of a frame on two selectable axes."""

    title = "Scatter"
    manual_topic = "exploring.md#reading-the-scatter"

    def __init__(self, context: ViewContext, name: str) -> None:
        super().__init__(context, name)
        self._scene_builder = SceneBuilder()
        self._executor = context.executors.create_executor("follow")
        self.last_request: SceneRequest | None = None
        self._projection_loader = ProjectionLoader(context.executors, self)
        self._projection_loader.changed.connect(self.refresh)
        self._is_auto_fit = True  # until the user pans or zooms
        self._has_equal_axes = True

    @property
    def scene(self) -> Scene | None:
        return self.plot.current_scene

    @property
    def shows_clusters(self) -> bool:
        return self.last_request is None or self.last_request.color_column is None

    @property
    def view_settings(self) -> ViewSettings:
        return self.state.view_settings

    @property
    def _metric(self) -> str:
        """The metric of a neighbor embedding."""
        return "auto"

    def update_view_settings(self, changes: dict[str, Any]) -> None:
        self.commands.update_view_settings(**changes)

    def select_inputs(self, state: RenderState) -> tuple[object, ...]:
        own_settings = msgspec.structs.replace(self.view_settings, view="")
        return *super().select_inputs(state), state.selection_mask, own_settings, self._metric

    def build_widgets(self) -> None:
        self.toolbar = ScatterToolbar()
        self.plot = Canvas(self)
        self.mouse_handler = ScatterMouseHandler(self.context, self.plot, self.plot.center_layer)
        self.plot.install_in_widget(self, self.toolbar)
        self.toolbar.edited.connect(self._on_toolbar_edited)
        self.toolbar.fit_requested.connect(self.fit_view)
        view_box = self.plot.view_box
        self._lasso = Lasso(self.context, self.plot)
        view_box.begin_drag = self._begin_drag
        view_box.view_changed.connect(self._refresh_if_outdated)
        # Unlike `view_changed`, this signal is not debounced: rendering starts before the repaint.
        view_box.sigRangeChangedManually.connect(self._refresh_if_outdated)
        view_box.double_clicked.connect(self._on_double_clicked)
        view_box.sigRangeChangedManually.connect(self._on_range_changed_manually)
        view_box.sigResized.connect(self._on_resized)

    def draw_frame(self, frame: Frame) -> None:
        """Build and show the scene for `frame`, on a worker thread unless the dataset is small."""
        self.plot.set_theme(self.theme)
        settings = self.view_settings
        method = self.get_projection_method(frame.dataset)
        system = self._projection_loader.request_system(frame.dataset.projections, method)
        if system is None:
            return
        self.toolbar.show_settings(settings, frame.dataset, system)
        if settings.equal_axes != self._has_equal_axes:
            self.fit_view()
        is_score = settings.color_column in SCORE_COLOR_NAMES
        has_color_column = is_score or settings.color_column in frame.dataset.table.column_names
        request = self.last_request = SceneRequest(
            frame=frame,
            coordinate_system=system,
            axes=resolve_axes(settings, system),
            color_column=settings.color_column if has_color_column else None,
            selection_mask=self.state.selection_mask,
            theme=self.theme,
            limits=self.plot.view_box.limits,
            size=self._view_size,
            pixel_ratio=self.devicePixelRatioF() * self.theme.zoom,
        )
        features = frame.dataset.features
        is_narrow = features.kind != "points" or features.values.size <= _MAX_SYNCHRONOUS_CELLS
        is_quick = features.table_row_count <= MAX_MARKERS and is_narrow and not is_score
        if is_quick and self._executor.is_idle:
            self._show_scene(self._scene_builder.build_scene(request))
        else:
            self._executor.submit(
                partial(self._scene_builder.build_scene, request), self._show_scene
            )

    def fit_view(self) -> None:
        """Fit the view to all points, and refit on each resize until the user pans or zooms."""
        self._is_auto_fit = True
        self._has_equal_axes = self.view_settings.equal_axes
        self.plot.fit_view(equal_axes=self._has_equal_axes)

    def get_projection_method(self, dataset: Dataset) -> ProjectionMethod:
        settings = self.view_settings
        return dataset.projections.get_method(
            settings.projection, settings.projection_parameters, self._metric
        )

    def _on_toolbar_edited(self, changes: dict[str, Any]) -> None:
        is_same_projection = changes.get("projection") == self.view_settings.projection
        self.update_view_settings(changes)
        if is_same_projection and not self._projection_loader.is_active:
            self._projection_loader.restart()  # it may have been canceled

    def _show_scene(self, scene: Scene) -> None:
        previous_projection = self.plot.projection
        self.plot.set_projection(scene.projection)
        if previous_projection is None or not scene.projection.has_same_coordinates(
            previous_projection
        ):
            self.fit_view()
            if len(scene.projection.points) > MAX_MARKERS:  # it was rendered for the old limits
                self.refresh()
                return
        self.plot.show_arrows = self.view_settings.arrows
        self.plot.center_layer.show_spokes = self.view_settings.spokes
        self.plot.show_scene(
            scene,
            min(_MAX_ANIMATION_DURATION_MS, self.state.step_interval_ms * 3 // 4),
        )
        self.mouse_handler.set_scene(scene)

    def _begin_drag(self, point: Floats) -> DragHandler | None:
        tool = self.view_settings.drag_tool
        modifiers = QGuiApplication.keyboardModifiers()
        if tool != "pan" or modifiers != Qt.KeyboardModifier.NoModifier:
            return self._lasso.begin_drag(point, is_rectangle=tool == "box")
        return self.mouse_handler.begin_drag(point)

    def _on_double_clicked(self, point: Floats) -> None:
        cluster = self.plot.find_cluster_at(point)
        if cluster is not None and cluster < len(self.frame.cluster_sizes):
            self.prompt_cluster_name(cluster)
        else:
            self.fit_view()

    def _on_range_changed_manually(self) -> None:
        self._is_auto_fit = False

    def _on_resized(self) -> None:
        if self._is_auto_fit:
            self.fit_view()

    def _refresh_if_outdated(self) -> None:
        if self._is_outdated():
            self.refresh()

    def _is_outdated(self) -> bool:
        """Return whether the scene must be rebuilt for the current view limits and size.

        Markers are positioned on each repaint, but edges and images are specific to the limits.
        """
        scene = self.scene
        view_box = self.plot.view_box
        last_request = self.last_request
        projection = self.plot.projection
        if last_request is None or projection is None:
            return False
        is_resized = last_request.size != self._view_size
        if not is_resized and np.array_equal(last_request.limits, view_box.limits):
            return False
        if len(projection.points) <= MAX_MARKERS:
            return scene is None or scene.depends_on_limits
        if (
            is_resized
            or not self._executor.is_idle
            or scene is None
            or scene.projection is not projection
        ):
            return True
        return scene.depends_on_limits or not scene.rendering.is_reusable_for(view_box.limits)

    @property
    def _view_size(self) -> tuple[int, int]:
        return round(self.plot.view_box.width()), round(self.plot.view_box.height())
