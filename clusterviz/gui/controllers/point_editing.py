"""Application of brush strokes. Each batch of edits becomes a dataset and a run in one task."""

from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject, Signal

from clusterviz.algorithms.capabilities import get_cluster_count
from clusterviz.core.errors import InputError
from clusterviz.data.synthetic.blobs import Blobs
from clusterviz.gui.common.task_executor import ExecutorManager
from clusterviz.gui.controllers.data import DatasetController
from clusterviz.gui.controllers.loading import TableLoader
from clusterviz.gui.controllers.notifications import NotificationModel, bind_recovery_actions
from clusterviz.gui.controllers.workspace import WorkspaceController
from clusterviz.projections.base import Projection
from clusterviz.projections.linear import LinearProjection
from clusterviz.workspace.canvas import CANVAS_KEY
from clusterviz.workspace.dataset import Dataset
from clusterviz.workspace.edits import LoadState
from clusterviz.workspace.point_editing import (
    PointEdit,
    apply_point_edits,
    check_points_editable,
    get_linear_system,
)
from clusterviz.workspace.state import WorkspaceState


def _build_edited_state(state: WorkspaceState, edits: list[PointEdit]) -> WorkspaceState | None:
    """Return the edited dataset with a finished run if that is cheap, or None for no change."""
    dataset = apply_point_edits(state.dataset, edits)
    if dataset is state.dataset:
        return None
    algorithm = state.algorithm
    if len(dataset.table) != len(state.dataset.table):
        algorithm = algorithm.reset_row_dependent_parameters()
    edited_state = WorkspaceState(dataset, algorithm, cluster_names=state.cluster_names)
    if edited_state.can_auto_run and edited_state.pending_initial_centers is None:
        with suppress(InputError):  # the ordinary run after the stroke reports it
            return edited_state.with_finished_run(state.run)
    return edited_state


class PointEditController(QObject):
    """Each stroke is one entry of the undo history."""

    pending_edits_changed = Signal()

    def __init__(
        self,
        workspace: WorkspaceController,
        executors: ExecutorManager,
        notifications: NotificationModel,
        data: DatasetController,
        loader: TableLoader,
    ) -> None:
        super().__init__(executors)
        self._workspace = workspace
        self._notifications = notifications
        self._data = data
        self._loader = loader
        self._executor = executors.create_executor("replace")
        self._queued_edits: deque[tuple[object, PointEdit]] = deque()  # each with its stroke
        self._in_flight_edits: list[PointEdit] = []
        self._current_stroke: object = None  # None while the mouse button is up
        self._painted_dataset: Dataset | None = None  # the last that a stroke produced
        self._should_activate_after_load = False
        workspace.dataset_changed.connect(self._on_dataset_changed)
        workspace.changed.connect(self._on_state_changed)

    @property
    def is_active(self) -> bool:
        return self._workspace.state.view_settings.tool == "paint"

    @property
    def pending_edits(self) -> tuple[PointEdit, ...]:
        return *self._in_flight_edits, *(edit for _, edit in self._queued_edits)

    def set_active(self, is_active: bool) -> None:
        """Start or stop painting. If the data cannot be painted, say why instead."""
        store = self._workspace.store
        if not is_active:
            store.update_view_settings(**({"tool": ""} if self.is_active else {}))
            return
        try:
            check_points_editable(store.state.dataset)
        except InputError as error:
            self._offer_recovery_actions(error)
            self.set_active(False)
        else:
            self._notifications.clear()
            # Other axes, such as principal components, would turn with each edit.
            store.update_view_settings(tool="paint", projection="", axes=None)

    def enqueue_edit(self, projection: Projection, edit: PointEdit, *, is_stroke_end: bool) -> None:
        """Queue `edit`, unless `projection` no longer has the coordinates of the dataset."""
        if not self.is_active or not isinstance(projection, LinearProjection):
            return
        current_system = get_linear_system(self._workspace.state.dataset)
        if projection.coordinate_system.origin is not current_system.origin:
            return
        stroke = self._current_stroke or object()
        self._current_stroke = None if is_stroke_end else stroke
        self._queued_edits.append((stroke, edit))
        self._apply_next_batch()
        self.pending_edits_changed.emit()

    def _offer_recovery_actions(self, error: InputError) -> None:
        def apply_and_activate(apply_change: Callable[[], object]) -> None:
            apply_change()
            self._should_activate_after_load = True

        features = self._workspace.state.dataset.features
        changes = bind_recovery_actions(error, self._data.apply_changes)
        if self._workspace.state.dataset.has_plain_columns and len(features.names) > 2:
            changes["Use the first two"] = partial(
                self._data.set_feature_columns, features.names[:2]
            )
        changes["Paint on new blobs"] = partial(self._loader.generate_table, Blobs(n=60))
        self._notifications.report_error(
            error, {label: partial(apply_and_activate, change) for label, change in changes.items()}
        )

    def _apply_next_batch(self) -> None:
        """Apply the queued edits of one stroke or, after the last stroke, start a missing run."""
        state = self._workspace.state
        if self._in_flight_edits or self._workspace.is_loading:
            return
        if not self._queued_edits:
            # The first points on an empty canvas are too few for k, which is not an error.
            min_row_count = get_cluster_count(state.algorithm) or 2
            is_canvas = state.spec.table_key == CANVAS_KEY
            has_enough_rows = not is_canvas or len(state.dataset.features) >= min_row_count
            is_missing_run = state.run is None and not state.is_running
            if self._current_stroke is None and is_missing_run and has_enough_rows:
                self._workspace.start_run()
            return
        stroke, _ = self._queued_edits[0]
        while self._queued_edits and self._queued_edits[0][0] is stroke:
            self._in_flight_edits.append(self._queued_edits.popleft()[1])
        self._executor.submit(
            partial(_build_edited_state, state, self._in_flight_edits),
            partial(self._on_edits_applied, stroke, state),
            self._on_edit_error,
        )

    def _on_edits_applied(
        self, stroke: object, base_state: WorkspaceState, edited_state: WorkspaceState | None
    ) -> None:
        state = self._workspace.state
        if edited_state is not None:
            if state.algorithm is not base_state.algorithm:  # the form was edited in the meantime
                edited_state = WorkspaceState(edited_state.dataset, state.algorithm)
            edited_state = replace(
                edited_state, cluster_names=state.cluster_names, view_settings=state.view_settings
            )
            self._painted_dataset = edited_state.dataset
            self._workspace.dispatch(LoadState(edited_state), gesture=stroke)
        self._in_flight_edits = []
        self._apply_next_batch()
        self.pending_edits_changed.emit()

    def _on_edit_error(self, error: InputError) -> None:
        self._discard_pending_edits()
        self._notifications.report_error(error)

    def _discard_pending_edits(self) -> None:
        self._executor.cancel()
        self._queued_edits.clear()
        self._in_flight_edits = []
        self._current_stroke = None
        self.pending_edits_changed.emit()

    def _on_dataset_changed(self) -> None:
        if self._workspace.state.dataset is not self._painted_dataset:
            self._discard_pending_edits()
        self._painted_dataset = None

    def _on_state_changed(self) -> None:
        if self.is_active:
            try:
                check_points_editable(self._workspace.state.dataset)
            except InputError:
                self.set_active(False)
        if self._workspace.is_loading:
            return
        if self._should_activate_after_load:
            self._should_activate_after_load = False
            self.set_active(True)
        elif self._queued_edits:
            self._apply_next_batch()
