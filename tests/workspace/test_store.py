from dataclasses import replace

import numpy as np
import pytest

import clusterviz as cv
from clusterviz.core.progress import ProgressMonitor
from clusterviz.persistence.workspace_file import load_workspace, save_workspace
from clusterviz.workspace import undo
from clusterviz.workspace.edits import (
    Intervene,
    LoadState,
    ReplayStoredRun,
    SetAlgorithm,
    SetSpec,
    StartRun,
)
from clusterviz.workspace.render_state import RenderState, build_frame_without_run
from clusterviz.workspace.run import CenterMove
from clusterviz.workspace.state import WorkspaceState
from clusterviz.workspace.store import WorkspaceStore
from clusterviz.workspace.stored_run import StoredRun
from clusterviz.workspace.view_settings import ViewSettings


class ManualExecutor:
    """Holds one task until `finish_task` runs it on the test's thread."""

    def __init__(self):
        self.monitor = None
        self.finished_count = 0

    def submit(self, function, on_success, on_error):
        self.monitor = ProgressMonitor()
        self._task = function, on_success, on_error

    def cancel(self):
        self.monitor = None

    def finish_task(self):
        if self.monitor is None:
            return
        function, on_success, on_error = self._task
        self.monitor = None
        self.finished_count += 1
        try:
            function()
        except cv.InputError as error:
            on_error(error)
        else:
            on_success(None)


@pytest.fixture
def executor():
    return ManualExecutor()


@pytest.fixture
def second_executor():
    """The executor of a preparation that starts while a run is in progress."""
    return ManualExecutor()


@pytest.fixture
def store(create_state, executor, second_executor):
    return WorkspaceStore(create_state(has_run=True), iter([executor, second_executor]).__next__)


@pytest.fixture
def apply(store, executor):
    """Return a function that dispatches an edit and finishes its task."""

    def apply_edit(edit, gesture=None):
        store.dispatch(edit, gesture)
        executor.finish_task()

    return apply_edit


def exclude_column(store, name):
    return SetSpec(store.state.spec.apply_changes({"exclude": [name]}))


def test_preparation_and_clustering_are_one_task_and_one_state_change(store, executor):
    states = []
    store.dispatch(SetAlgorithm(cv.KMedoids(metric="gower")))
    store.changed.connect(lambda _, state: states.append(state))
    executor.finish_task()
    [state] = states
    assert executor.finished_count == 1
    assert (state.dataset.features.kind, state.run.dataset) == ("mixed", state.dataset)
    assert state.is_at_last_step


def test_edits_made_during_a_preparation_are_combined(store, executor):
    store.dispatch(exclude_column(store, "x1"))
    store.dispatch(exclude_column(store, "x2"))
    store.dispatch(SetAlgorithm(cv.KMeans(k=2)))
    executor.finish_task()
    assert store.state.dataset.features.names == ("x3",)
    assert store.state.run.algorithm == cv.KMeans(k=2)


def test_failed_run_keeps_the_previous_run_at_its_step(store, apply):
    failures = []
    store.failed.connect(lambda error, spec: failures.append((str(error), spec)))
    store.seek(1)
    run = store.state.run
    apply(SetAlgorithm(cv.KMeans(k=61)))
    [(message, spec)] = failures
    assert ("only 60 distinct rows" in message, spec) == (True, None)
    assert (store.state.run, store.state.step_index) == (run, 1)
    assert (store.state.is_run_stale, store.state.needs_run) == (True, False)


def test_failed_preparation_changes_nothing(store, apply):
    failed_specs = []
    store.failed.connect(lambda _, spec: failed_specs.append(spec))
    before = store.state
    apply(SetSpec(before.spec.with_log_transform(["x1"], is_enabled=True)))
    assert [spec.log_columns for spec in failed_specs] == [("x1",)]
    assert (store.state.spec, store.state.run, store.can_undo) == (before.spec, before.run, False)


@pytest.mark.parametrize("method_name", ["cancel_update", "undo"])
def test_pending_edit_can_be_abandoned(store, executor, method_name):
    before = store.state
    store.dispatch(exclude_column(store, "x1"))
    getattr(store, method_name)()
    assert executor.monitor is None
    assert (store.state.spec, store.state.run) == (before.spec, before.run)
    assert (store.state.activity, store.state.step_index) == ("idle", before.step_index)


def test_seek_ahead_of_a_run_takes_effect_when_the_step_exists(store, executor):
    store.dispatch(StartRun(0))
    store.seek(2)
    executor.finish_task()
    assert store.state.step_index == 2
    store.seek(10**6)
    assert store.state.is_at_last_step


@pytest.mark.parametrize(
    "create_edit",
    [
        lambda store: SetAlgorithm(cv.KMeans(k=5)),
        lambda store: SetAlgorithm(cv.KMedoids(metric="gower")),
        lambda store: exclude_column(store, "x1"),
        lambda store: Intervene(CenterMove(1, 0, (9.0, 9.0, 9.0))),
    ],
    ids=["parameter", "metric", "column", "center"],
)
def test_undo_and_redo_restore_results_without_recomputing(store, executor, apply, create_edit):
    def get_result(state):
        return state.dataset, state.algorithm, state.run, state.step_index

    before = get_result(store.state)
    apply(create_edit(store))
    after = get_result(store.state)
    assert after != before
    store.undo()
    assert (get_result(store.state), store.can_undo) == (before, False)
    store.redo()
    assert (get_result(store.state), store.can_redo) == (after, False)
    assert (executor.monitor, executor.finished_count) == (None, 1)


def test_undo_to_a_state_whose_run_was_interrupted_reruns_it(store, executor, apply):
    store.dispatch(SetAlgorithm(cv.KMeans(k=4)))
    apply(SetAlgorithm(cv.KMeans(k=5)))
    store.undo()
    executor.finish_task()
    assert store.state.run.algorithm == store.state.algorithm == cv.KMeans(k=4)


def test_edits_of_one_gesture_share_an_undo_entry(store, apply):
    gesture = object()
    for k in (4, 5, 6):
        apply(SetAlgorithm(cv.KMeans(k=k)), gesture)
    store.undo()
    assert (store.state.algorithm.k, store.can_undo) == (3, False)


def test_undo_history_is_limited_by_memory(store, apply, monkeypatch):
    run_size = store.state.algorithm.estimate_retained_bytes(store.state.dataset.features)
    monkeypatch.setattr(undo, "_MAX_HISTORY_BYTES", 2.9 * run_size)
    for k in range(4, 10):
        apply(SetAlgorithm(cv.KMeans(k=k)))
    while store.can_undo:
        store.undo()
    assert store.state.algorithm.k == 7


def test_another_table_clears_the_undo_history(store, apply, create_state):
    apply(SetAlgorithm(cv.KMeans(k=4)))
    apply(LoadState(create_state()))
    assert not store.can_undo


def test_selection_modes_and_outdated_dataset(store, apply):
    dataset = store.state.dataset
    row_indices = np.arange(60)
    store.select_rows(dataset, row_indices < 3)
    store.select_rows(dataset, row_indices == 9, "add")
    store.select_rows(dataset, row_indices == 0, "subtract")
    assert np.flatnonzero(store.state.selection_mask).tolist() == [1, 2, 9]
    apply(exclude_column(store, "x1"))
    store.select_rows(dataset, row_indices < 3)
    assert store.state.selection_mask is None


def test_edit_made_by_a_listener_is_announced_after_the_current_one(store):
    announced_steps = []
    store.changed.connect(lambda _, state: state.step_index == 1 and store.seek(2))
    store.changed.connect(lambda _, state: announced_steps.append(state.step_index))
    store.seek(1)
    assert announced_steps == [1, 2]


def test_stored_run_is_shown_at_once_and_then_replaced(store, executor, tmp_path):
    view_settings = ViewSettings(view="profiles", color_column="x2", spokes=True)
    saved = replace(store.state, step_index=2, view_settings=view_settings)
    save_workspace(saved, tmp_path / "saved.clusterviz")
    store.dispatch(LoadState(load_workspace(tmp_path / "saved.clusterviz")))
    store.dispatch(ReplayStoredRun())
    assert isinstance(store.state.run, StoredRun)
    executor.finish_task()
    assert (store.state.step_count, store.state.step_index) == (saved.step_count, 2)
    assert store.state.view_settings == view_settings


def test_render_state_never_pairs_a_frame_with_the_selection_of_other_rows(store, apply):
    old_frame = build_frame_without_run(store.state)
    old_render_state = RenderState.from_workspace(store.state, old_frame)
    apply(SetSpec(replace(store.state.spec, row_mask=np.arange(60) < 20)))
    store.select_rows(store.state.dataset, np.ones(20, bool))
    lagging = RenderState.from_workspace(store.state, old_frame, old_render_state)
    current = RenderState.from_workspace(store.state, build_frame_without_run(store.state), lagging)
    assert lagging.selection_mask is None
    assert current.selection_mask is store.state.selection_mask


@pytest.mark.parametrize("outcome", ["failure", "undo", "success"])
def test_run_continues_unless_a_data_edit_succeeds(store, executor, second_executor, outcome):
    store.dispatch(SetAlgorithm(cv.KMeans(k=4)))
    row_mask = np.arange(60) < (0 if outcome == "failure" else 30)
    store.dispatch(SetSpec(replace(store.state.spec, row_mask=row_mask)))
    if outcome == "undo":
        store.undo()
    second_executor.finish_task()
    assert (executor.monitor is None) == (outcome == "success")
    executor.finish_task()
    assert (store.state.run.algorithm.k, store.state.is_at_last_step) == (4, True)
    assert len(store.state.dataset.features) == (30 if outcome == "success" else 60)


def test_undo_of_a_parameter_leaves_its_expensive_run_in_progress(store, executor, monkeypatch):
    monkeypatch.setattr(WorkspaceState, "can_auto_run", False)
    store.dispatch(SetAlgorithm(cv.KMeans(k=4)))
    store.dispatch(StartRun())
    store.dispatch(SetAlgorithm(cv.KMeans(k=5)))
    store.undo()
    executor.finish_task()
    assert store.state.run.algorithm == store.state.algorithm == cv.KMeans(k=4)


def test_center_move_does_not_discard_a_pending_data_edit(store, executor):
    store.dispatch(exclude_column(store, "x1"))
    store.dispatch(Intervene(CenterMove(1, 0, (9.0, 9.0, 9.0))))
    executor.finish_task()
    assert store.state.dataset.features.names == ("x2", "x3")


@pytest.mark.parametrize("edit", [StartRun(), SetAlgorithm(cv.KMeans(k=3))])
def test_rerun_that_discards_center_moves_can_be_undone(store, apply, edit):
    apply(Intervene(CenterMove(1, 0, (9.0, 9.0, 9.0))))
    apply(edit)
    assert not store.state.run.center_moves
    store.undo()
    assert store.state.run.center_moves


def test_undo_restarts_an_interrupted_replay(store, executor, apply, tmp_path):
    step_count = store.state.step_count
    save_workspace(store.state, tmp_path / "saved.clusterviz")
    store.dispatch(LoadState(load_workspace(tmp_path / "saved.clusterviz")))
    store.dispatch(ReplayStoredRun())
    apply(SetAlgorithm(cv.KMeans(k=5)))
    store.undo()
    executor.finish_task()
    assert store.state.step_count == step_count
