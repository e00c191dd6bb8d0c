"""The only writer of the workspace state. It does not import Qt."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal, Protocol

import msgspec
from psygnal import Signal

from clusterviz.core.array_types import Mask
from clusterviz.core.errors import InputError
from clusterviz.core.progress import ProgressMonitor
from clusterviz.data.table import Table
from clusterviz.workspace.dataset import Dataset
from clusterviz.workspace.edits import (
    Edit,
    Intervene,
    LoadState,
    ReplaceTable,
    RestoreState,
    SetAlgorithm,
    SetClustering,
    SetDataset,
    StartRun,
)
from clusterviz.workspace.naming import Renaming
from clusterviz.workspace.planning import UpdatePlan, plan_update
from clusterviz.workspace.run import Run
from clusterviz.workspace.run_summary import RunSummary, append_summary
from clusterviz.workspace.state import WorkspaceState
from clusterviz.workspace.undo import UndoHistory
from clusterviz.workspace.update_task import UpdateTask
from clusterviz.workspace.view_settings import ViewSettings

type SelectionMode = Literal["replace", "add", "subtract"]


class Executor(Protocol):
    """Runs one task at a time, and calls back on the store's thread. A new task cancels the old."""

    @property
    def monitor(self) -> ProgressMonitor | None:
        """The monitor of the task in progress, or None if it has ended or was cancelled."""

    def submit(
        self,
        function: Callable[[], None],
        on_success: Callable[[None], object],
        on_error: Callable[[InputError], object],
    ) -> None: ...

    def cancel(self) -> None: ...


@dataclass(eq=False)
class _Job:
    """A task, the executor that it was submitted to, and its error if it has failed."""

    task: UpdateTask
    executor: Executor
    error: InputError | None = None


class WorkspaceStore:
    """Applies edits, runs the tasks that they require, and keeps the undo history.

    Call every method on one thread, and call `poll` periodically while the state is not idle.
    """

    # The previous and the new state. An edit made by a slot is announced after the current one.
    changed = Signal(object, object, reemission="queued")
    # An `InputError`, and the `DatasetSpec` that could not be prepared, or None if a run failed.
    failed = Signal(object, object)

    def __init__(self, state: WorkspaceState, create_executor: Callable[[], Executor]) -> None:
        self._state = state
        self._executors = create_executor(), create_executor()
        self._history = UndoHistory()
        self._job: _Job | None = None
        # A run continues beside a preparation, which can fail. This is its job and its state.
        self._background: tuple[_Job, WorkspaceState] | None = None

    @property
    def state(self) -> WorkspaceState:
        return self._state

    @property
    def can_undo(self) -> bool:
        return bool(self._history.undo_stack) or self._state.pending_spec is not None

    @property
    def can_redo(self) -> bool:
        return bool(self._history.redo_stack)

    def dispatch(self, edit: Edit, gesture: object = None) -> None:
        """Apply `edit`. Consecutive edits with the same `gesture` object are undone together."""
        plan = plan_update(self._state, edit)
        if _is_undoable(self._state, edit, plan, gesture):
            self._history.push_state(self._state, gesture)
        if plan.action == "prepare" and self._job and self._state.is_running_algorithm:
            self._background = self._job, self._state
            self._job = None
        if plan.needs_task or plan.state.activity == "idle":
            self._cancel_job()
        if plan.state.activity != "preparing":
            self._cancel_background_job()
        if plan.needs_task:
            self._submit_job(UpdateTask(plan))
        self._publish(plan.state)

    def undo(self) -> None:
        """Revert the last edit. One that is still being prepared is cancelled instead."""
        if self._state.pending_spec is not None:
            self._cancel_job()
            self._publish(self._resume_background_job(self._state.with_idle_activity()))
        elif self.can_undo:
            self.dispatch(RestoreState(self._history.undo(self._state)))

    def redo(self) -> None:
        if self.can_redo:
            self.dispatch(RestoreState(self._history.redo(self._state)))

    def cancel_update(self) -> None:
        """Stop the tasks in progress, and keep the steps that they have recorded."""
        for executor in self._executors:
            executor.cancel()
        while self._job is not None:
            self.poll()

    def poll(self) -> None:
        """Publish what the task in progress has produced since the last call."""
        if (job := self._job) is None:
            return
        task = job.task
        state = self._state
        run = task.started_run  # read first, so that its dataset is among the prepared ones
        while task.prepared_datasets:
            self._cancel_background_job()
            if state.pending_spec is not None:
                self._history.push_state(replace(state, pending_spec=None, run_policy="never"))
            state = plan_update(state, SetDataset(task.prepared_datasets.popleft())).state
        if run is not None and run is not state.run:
            state = _show_run(state, run, is_replay=task.plan.action == "replay")
        if job.executor.monitor is None:
            self._job = None
            state = replace(state.with_idle_activity(), has_failed=job.error is not None)
            state = self._resume_background_job(state)
        self._publish(state)
        if job.error is not None:
            self.failed.emit(job.error, task.current_spec)

    def seek(self, step_index: int | None) -> None:
        """Show `step_index` as soon as the run has it. None follows the newest step."""
        self._publish(replace(self._state, target_step_index=step_index))

    def select_rows(
        self, dataset: Dataset, row_mask: Mask, mode: SelectionMode = "replace"
    ) -> None:
        """Combine `row_mask` with the selection, unless `dataset` is no longer the current one."""
        if dataset.spec is not self._state.dataset.spec:
            return
        selected = self._state.selection_mask
        if mode == "add" and selected is not None:
            row_mask = selected | row_mask
        elif mode == "subtract":
            if selected is None:
                return
            row_mask = selected & ~row_mask
        self._publish(replace(self._state, selection_mask=row_mask if row_mask.any() else None))

    def clear_selection(self) -> None:
        self._publish(replace(self._state, selection_mask=None))

    def set_view_settings(self, view_settings: ViewSettings) -> None:
        self._publish(replace(self._state, view_settings=view_settings))

    def update_view_settings(self, **changes: Any) -> None:
        self.set_view_settings(msgspec.structs.replace(self._state.view_settings, **changes))

    def rename_cluster(self, renaming: Renaming) -> None:
        """Apply `renaming`, unless another table has been opened since."""
        state = self._state
        if renaming.frame.dataset.spec.table_id is state.dataset.spec.table_id:
            names = renaming.apply_to_names(state.cluster_names)
            self._publish(replace(state, cluster_names=names))

    def add_run_summary(self, run: Run, summary: RunSummary) -> None:
        """List `summary` of `run`, unless it is a duplicate or the rows have changed since."""
        state = self._state
        has_same_rows = run.dataset.spec.row_revision is state.dataset.spec.row_revision
        if has_same_rows and not any(map(summary.is_duplicate_of, state.run_summaries)):
            summaries = append_summary(state.run_summaries, summary)
            self._publish(replace(state, run_summaries=summaries))

    def pin_run(self, summary: RunSummary, name: str) -> None:
        """Keep `summary` in the list under `name`, or let it expire again if that is empty."""
        summaries = self._state.run_summaries
        pinned = tuple(replace(item, name=name) if item is summary else item for item in summaries)
        self._publish(replace(self._state, run_summaries=pinned))

    def set_new_table(self, table: Table | None) -> None:
        """Show the rows of `table` as assigned to the clusters, or stop showing any."""
        self._publish(replace(self._state, new_table=table))

    def _submit_job(self, task: UpdateTask) -> None:
        def on_error(error: InputError) -> None:
            job.error = error
            self.poll()

        busy_executor = self._background and self._background[0].executor
        executor = next(executor for executor in self._executors if executor is not busy_executor)
        job = self._job = _Job(task, executor)
        executor.submit(task.execute, lambda _: self.poll(), on_error)

    def _cancel_job(self) -> None:
        if self._job is not None:
            self._job.executor.cancel()
            self._job = None

    def _cancel_background_job(self) -> None:
        if self._background is not None:
            self._background[0].executor.cancel()
            self._background = None

    def _resume_background_job(self, state: WorkspaceState) -> WorkspaceState:
        """Make the background job, if there is one, the current job again."""
        if self._background is None:
            return state
        self._job, earlier = self._background
        self._background = None
        return replace(
            state,
            activity=earlier.activity,
            run_policy=earlier.run_policy,
            target_step_index=earlier.target_step_index,
        )

    def _publish(self, state: WorkspaceState) -> None:
        previous_state = self._state
        self._state = state.with_resolved_step_index()
        if state.dataset.spec.table_id is not previous_state.dataset.spec.table_id:
            self._history = UndoHistory()
        self.changed.emit(previous_state, self._state)


def _is_undoable(state: WorkspaceState, edit: Edit, plan: UpdatePlan, gesture: object) -> bool:
    """Test whether `edit` gets an undo entry now. A `SetSpec` gets one when it has succeeded."""
    has_interventions = state.run is not None and bool(state.run.interventions)
    discards_interventions = has_interventions and plan.action == "rerun"
    match edit:
        case SetAlgorithm(algorithm) if algorithm != state.algorithm:
            return True
        case SetAlgorithm() | StartRun():
            return discards_interventions and not state.is_awaiting_first_step
        case SetClustering():
            return True
        case ReplaceTable():
            return plan.state.dataset is not state.dataset
        case Intervene():
            return plan.action == "resume"
        case LoadState():  # only a stroke of the brush is a gesture
            return gesture is not None
    return False


def _show_run(state: WorkspaceState, run: Run, *, is_replay: bool) -> WorkspaceState:
    """Return `state` with `run`. A replay takes over the step and the names of its `StoredRun`."""
    if is_replay and state.run is not None:
        run.named_clusters = state.run.named_clusters
        run.matched_names = state.run.matched_names
        target = state.run.get_original_step_index(state.step_index)
        state = replace(state, target_step_index=target)
    return replace(state, run=run, activity="running", cleared_run=None)
