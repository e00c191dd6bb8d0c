"""The connection between the controllers and the views: a `RenderState` one way, commands back."""

from dataclasses import replace
from typing import Any

from PySide6.QtCore import QObject, QPoint, Signal
from PySide6.QtWidgets import QWidget

from clusterviz.algorithms.base import AnyAlgorithm
from clusterviz.core.array_types import Floats, Mask
from clusterviz.gui.controllers.controller import Controller
from clusterviz.gui.views.context import ViewContext
from clusterviz.projections.base import Projection
from clusterviz.workspace.dataset import Dataset
from clusterviz.workspace.dataset_spec import DatasetSpec
from clusterviz.workspace.edits import Intervene, SetAlgorithm
from clusterviz.workspace.frame import Frame
from clusterviz.workspace.point_editing import PointEdit
from clusterviz.workspace.render_state import RenderState
from clusterviz.workspace.run import CenterMove
from clusterviz.workspace.run_summary import RunSummary
from clusterviz.workspace.store import SelectionMode


class ViewBinding(QObject):
    """Keeps `context` current, and implements its `ViewCommands`."""

    new_rows_export_requested = Signal()
    figure_menu_requested = Signal(object, object)  # a view, and a global position

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self._controller = controller
        self._workspace = controller.workspace
        self.data = controller.data
        self.context = ViewContext(self._build_state(None), self, controller.executors)
        for signal in (
            controller.playback.frame_changed,
            controller.playback.timeline_changed,  # which follows every change of the workspace
            controller.naming.names_matched,
            controller.display_mode.changed,
            controller.quiz.changed,
            controller.new_rows.changed,
            controller.point_editing.pending_edits_changed,
        ):
            signal.connect(self._update_context)

    def seek(self, step_index: int) -> None:
        self._controller.playback.seek(step_index)

    def select_rows(self, dataset: Dataset, row_mask: Mask, mode: SelectionMode) -> None:
        self._workspace.store.select_rows(dataset, row_mask, mode)

    def clear_selection(self) -> None:
        self._workspace.store.clear_selection()

    def update_view_settings(self, **changes: Any) -> None:
        self._workspace.store.update_view_settings(**changes)

    def set_algorithm(
        self, algorithm: AnyAlgorithm, *, gesture: object = None, force_run: bool = False
    ) -> None:
        self._workspace.dispatch(SetAlgorithm(algorithm), gesture)
        if force_run and self._workspace.state.needs_run:
            self._workspace.start_run()

    def show_result(self, algorithm: AnyAlgorithm) -> None:
        self._workspace.show_result(algorithm)

    def show_clustering(self, spec: DatasetSpec, algorithm: AnyAlgorithm) -> None:
        self._controller.playback.set_playing(False)
        self._workspace.show_clustering(spec, algorithm)

    def play_run(self, algorithm: AnyAlgorithm) -> None:
        self._workspace.set_algorithm(algorithm)
        self._workspace.start_run(0)
        self._controller.playback.set_playing(True)

    def add_initial_center(self, dataset: Dataset, position: Floats) -> None:
        state = self._workspace.state
        if dataset is state.dataset and (centers := state.pending_initial_centers) is not None:
            new_center = dataset.features.inverse_transform(position)
            algorithm = state.algorithm.replace_parameters(init=[*centers, new_center])
            self._workspace.set_algorithm(algorithm)

    def move_center(self, frame: Frame, center_index: int, position: Floats) -> None:
        if frame.run is not None and frame.run is self._workspace.state.run:
            move = CenterMove(frame.step_index, center_index, tuple(position.tolist()))
            self._workspace.dispatch(Intervene(move))

    def rename_cluster(self, frame: Frame, cluster: int, text: str) -> None:
        self._controller.naming.set_name(frame, cluster, text)

    def edit_points(self, projection: Projection, edit: PointEdit, *, is_stroke_end: bool) -> None:
        self._controller.point_editing.enqueue_edit(projection, edit, is_stroke_end=is_stroke_end)

    def pin_run(self, summary: RunSummary, name: str) -> None:
        self._workspace.store.pin_run(summary, " ".join(name.split()))

    def export_new_rows(self) -> None:
        self.new_rows_export_requested.emit()

    def remove_new_rows(self) -> None:
        self._workspace.store.set_new_table(None)

    def undo(self) -> None:
        self._workspace.undo()

    def submit_guess(
        self, frame: Frame, projection: Projection, point: Floats, pixel_size: Floats
    ) -> bool:
        is_current = frame.dataset is self._controller.playback.frame.dataset
        return is_current and self._controller.quiz.handle_click(point, projection, pixel_size)

    def show_figure_menu(self, view: QWidget, global_position: QPoint) -> None:
        self.figure_menu_requested.emit(view, global_position)

    def _update_context(self) -> None:
        self.context.set_state(self._build_state(self.context.state))

    def _build_state(self, previous: RenderState | None) -> RenderState:
        controller = self._controller
        assignment = controller.new_rows.assignment
        is_current = assignment is not None and assignment.frame is controller.playback.frame
        return replace(
            RenderState.from_workspace(controller.state, controller.playback.frame, previous),
            is_presenting=controller.display_mode.is_presenting,
            step_interval_ms=controller.playback.step_interval_ms,
            assignment=assignment if is_current else None,
            assignment_error=controller.new_rows.error_message,
            quiz_guess=controller.quiz.guess,
            pending_point_edits=controller.point_editing.pending_edits,
        )
