"""The Qt adapter of the `WorkspaceStore`: its executors, its polling timer and its signals."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

from clusterviz.algorithms.base import AnyAlgorithm
from clusterviz.core.errors import InputError
from clusterviz.gui.common.task_executor import ExecutorManager
from clusterviz.gui.controllers.notifications import NotificationModel, bind_recovery_actions
from clusterviz.workspace.dataset import prepare_dataset
from clusterviz.workspace.dataset_spec import DATASET_SPEC_OPTIONS, DatasetSpec
from clusterviz.workspace.edits import (
    Edit,
    LoadState,
    SetAlgorithm,
    SetClustering,
    SetSpec,
    StartRun,
)
from clusterviz.workspace.run import Run
from clusterviz.workspace.run_summary import RunSummary
from clusterviz.workspace.state import WorkspaceState
from clusterviz.workspace.store import WorkspaceStore

_POLL_INTERVAL_MS = 50


class WorkspaceController(QObject):
    """Each specific signal is derived from the difference between two states."""

    dataset_changed = Signal()
    spec_changed = Signal()  # also while the new spec is being prepared
    algorithm_changed = Signal()
    changed = Signal()  # follows the others, and is also emitted as a run grows or a load ends

    def __init__(
        self, state: WorkspaceState, executors: ExecutorManager, notifications: NotificationModel
    ) -> None:
        super().__init__(executors)
        self._notifications = notifications
        self._load_executor = executors.create_executor("replace", shows_progress=True)
        self._summary_executor = executors.create_executor("queue")
        create_executor = partial(executors.create_executor, "replace", shows_progress=True)
        self.store = WorkspaceStore(state, create_executor)
        self._deferred_run: StartRun | None = None  # requested while a table was loading
        self._summarized_run: Run | None = None
        self._poll_timer = QTimer(self, interval=_POLL_INTERVAL_MS)
        self._poll_timer.timeout.connect(self.store.poll)
        self._load_executor.changed.connect(self._on_load_executor_changed)
        self.store.changed.connect(self._on_state_changed)
        self.store.failed.connect(self._report_failure)

    @property
    def state(self) -> WorkspaceState:
        return self.store.state

    @property
    def is_loading(self) -> bool:
        """Whether the dataset is about to be replaced."""
        return self._load_executor.monitor is not None or self.state.activity == "preparing"

    @property
    def is_running(self) -> bool:
        return self._deferred_run is not None or self.state.is_running

    def dispatch(self, edit: Edit, gesture: object = None) -> None:
        """Dismiss any notification and apply `edit`. An edit of the data cancels a load."""
        self._notifications.clear()
        self.store.dispatch(edit, gesture)
        if isinstance(edit, SetSpec | LoadState):
            self._load_executor.cancel()

    def set_algorithm(self, algorithm: AnyAlgorithm) -> None:
        self.dispatch(SetAlgorithm(algorithm))

    def start_run(self, step_index: int | None = None) -> None:
        """Run the algorithm, on the table that is being loaded if there is one."""
        if self._load_executor.monitor is None:
            self.dispatch(StartRun(step_index))
        else:
            self._deferred_run = StartRun(step_index)
            self.changed.emit()

    def show_result(self, algorithm: AnyAlgorithm) -> None:
        """Run `algorithm`, however expensive that is, and show its last step."""
        self.set_algorithm(algorithm)
        if self.state.is_awaiting_first_step and self.state.run_policy == "always":
            self.store.seek(None)
        else:
            self.start_run()

    def show_clustering(self, spec: DatasetSpec, algorithm: AnyAlgorithm) -> None:
        """Prepare `spec` and run `algorithm` on it, as one edit."""
        if spec.has_same_options(self.state.spec):
            self._cancel_load()
            self.show_result(algorithm)
        elif spec.row_revision is self.state.spec.row_revision:
            self.load(
                partial(prepare_dataset, spec),
                lambda dataset: self.dispatch(SetClustering(dataset, algorithm)),
            )

    def undo(self) -> None:
        self._cancel_load()
        self._notifications.clear()
        self.store.undo()

    def redo(self) -> None:
        self._cancel_load()
        self._notifications.clear()
        self.store.redo()

    def cancel_update(self) -> None:
        self._cancel_load()
        self.store.cancel_update()

    def load[ResultT](
        self,
        function: Callable[[], ResultT],
        on_success: Callable[[ResultT], object],
        on_error: Callable[[InputError], object] | None = None,
    ) -> None:
        """Run `function`, which reads, generates or converts a table, in place of any such task."""

        def report_error(error: InputError) -> None:
            self._deferred_run = None
            (on_error or self._notifications.report_error)(error)

        self._notifications.clear()
        self._load_executor.submit(function, on_success, report_error)

    def _cancel_load(self) -> None:
        self._deferred_run = None
        self._load_executor.cancel()

    def _on_load_executor_changed(self) -> None:
        if self._load_executor.monitor is None and self._deferred_run is not None:
            edit = self._deferred_run
            self._deferred_run = None
            self.store.dispatch(edit)
        self.changed.emit()

    def _on_state_changed(self, previous: WorkspaceState, current: WorkspaceState) -> None:
        if self.state.activity == "idle":
            self._poll_timer.stop()
        elif not self._poll_timer.isActive():
            self._poll_timer.start()
        if current.spec is not previous.spec or current.dataset is not previous.dataset:
            self.spec_changed.emit()
        if current.algorithm is not previous.algorithm:
            self.algorithm_changed.emit()
        if current.dataset is not previous.dataset:
            self.dataset_changed.emit()
        self.changed.emit()
        if (run := current.run) is not None and run.is_reusable and run is not self._summarized_run:
            self._summarized_run = run
            add_summary = partial(self.store.add_run_summary, run)
            self._summary_executor.submit(partial(RunSummary.from_run, run), add_summary)

    def _report_failure(self, error: InputError, failed_spec: DatasetSpec | None) -> None:
        if failed_spec is None:
            recovery_actions = bind_recovery_actions(error, self._apply_changes_and_run)
        else:
            # A failed edit has changed nothing, so no column needs to be left out.
            recovery_actions = bind_recovery_actions(
                error,
                lambda changes: self.dispatch(SetSpec(failed_spec.apply_changes(changes))),
                DATASET_SPEC_OPTIONS - {"exclude"},
            )
        self._notifications.report_error(error, recovery_actions)

    def _apply_changes_and_run(self, changes: dict[str, Any]) -> None:
        if not changes.keys() <= DATASET_SPEC_OPTIONS:
            self.set_algorithm(self.state.algorithm.replace_parameters(**changes))
        elif changes:
            self.dispatch(SetSpec(self.state.spec.apply_changes(changes)))
        self.start_run()
