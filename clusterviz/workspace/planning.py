"""The decision of what work an edit requires. Everything here is pure and fast."""

from dataclasses import dataclass, replace
from typing import Literal

import msgspec

from clusterviz.workspace.algorithm_selection import select_compatible_algorithm
from clusterviz.workspace.dataset import Dataset
from clusterviz.workspace.dataset_spec import DatasetSpec
from clusterviz.workspace.edits import (
    Edit,
    Intervene,
    LoadState,
    ReplaceTable,
    ReplayStoredRun,
    RestoreState,
    SetAlgorithm,
    SetClustering,
    SetDataset,
    SetSpec,
    StartRun,
)
from clusterviz.workspace.run import Intervention
from clusterviz.workspace.state import RunPolicy, WorkspaceState
from clusterviz.workspace.stored_run import StoredRun
from clusterviz.workspace.view_settings import SCORE_COLOR_NAMES

type Action = Literal[
    "none",  # start no task
    "mark_stale",  # start no task, and keep the run although the algorithm has changed
    "prepare",  # prepare `UpdatePlan.spec`, and then plan a `SetDataset`
    "rerun",  # run the algorithm from its first step
    "reuse",  # derive the run from the last step of the current one
    "resume",  # continue the current run from `UpdatePlan.intervention`
    "replay",  # recompute the steps of the current `StoredRun`
]


@dataclass(frozen=True)
class UpdatePlan:
    """The state that follows an edit at once, and the work that completes the edit."""

    action: Action
    state: WorkspaceState
    spec: DatasetSpec | None = None
    intervention: Intervention | None = None

    @property
    def needs_task(self) -> bool:
        return self.action not in ("none", "mark_stale")


def plan_update(state: WorkspaceState, edit: Edit) -> UpdatePlan:
    """Return the plan that applies `edit` to `state`."""
    state = replace(state, has_failed=False)
    match edit:
        case SetAlgorithm():
            return _plan_algorithm_change(state, edit)
        case SetSpec(spec):
            # The scaling that painting fixed ends with the next edit of the data.
            state = replace(_keep_step(state), pending_spec=replace(spec, fixed_scaling={}))
            return _plan_run(state, _get_rerun_policy(state))
        case SetDataset(dataset, is_new_table=True):
            return _plan_new_table(state, dataset)
        case SetDataset(dataset):
            return _plan_prepared_dataset(state, dataset)
        case SetClustering(dataset, algorithm):
            state = _clear_run(_with_dataset(state.with_algorithm(algorithm), dataset))
            return _plan_run(replace(state, target_step_index=None), "always")
        case StartRun(step_index):
            return _plan_run(replace(state, target_step_index=step_index), "always")
        case Intervene(intervention) if state.activity != "preparing":  # that would discard the run
            state = replace(_begin_run(state), target_step_index=intervention.step_index + 1)
            return UpdatePlan("resume", state, intervention=intervention)
        case ReplaceTable(table) if state.activity == "idle":
            dataset = replace(state.dataset, spec=state.dataset.spec.with_added_columns(table))
            run = state.run and replace(state.run, dataset=dataset, _embedded_dataset=None)
            return UpdatePlan("none", replace(state, dataset=dataset, run=run))
        case LoadState(loaded):
            state = replace(
                state, cluster_names=loaded.cluster_names, view_settings=loaded.view_settings
            )
            return UpdatePlan("none", _with_result_of(state, loaded))
        case RestoreState(earlier):
            return _plan_restoration(state, earlier)
        case ReplayStoredRun() if isinstance(state.run, StoredRun):
            return _plan_replay(state)
    return UpdatePlan("none", state)


def _plan_algorithm_change(state: WorkspaceState, edit: SetAlgorithm) -> UpdatePlan:
    was_placing_centers = state.pending_initial_centers is not None
    is_same_class = type(edit.algorithm) is type(state.algorithm)
    changed = state.with_algorithm(edit.algorithm)
    if _can_reuse_run(changed):
        return UpdatePlan("reuse", replace(_begin_run(changed), target_step_index=None))
    if was_placing_centers:
        return _plan_run(replace(changed, target_step_index=0), "always")
    retargeted = _keep_step(changed) if is_same_class else replace(changed, target_step_index=None)
    plan = _plan_run(retargeted, _get_rerun_policy(state))
    if plan.action == "mark_stale" and not state.is_awaiting_first_step:
        return replace(plan, state=replace(plan.state, target_step_index=state.target_step_index))
    return plan


def _plan_prepared_dataset(state: WorkspaceState, dataset: Dataset) -> UpdatePlan:
    old_shape = len(state.dataset.table), state.dataset.features.names
    if (len(dataset.table), dataset.features.names) != old_shape:
        state = replace(state, algorithm=state.algorithm.reset_data_dependent_parameters())
    return _plan_run(_clear_run(_with_dataset(state, dataset)), state.run_policy)


def _plan_new_table(state: WorkspaceState, dataset: Dataset) -> UpdatePlan:
    # The deliberately poor start of the opening demonstration must not reach the user's table.
    defaults = vars(type(state.algorithm)())
    algorithm = state.algorithm.reset_data_dependent_parameters().replace_parameters(
        **{name: defaults[name] for name in state.demo_parameter_names}
    )
    new_state = WorkspaceState(
        dataset,
        select_compatible_algorithm(algorithm, dataset.features),
        view_settings=msgspec.structs.replace(
            _with_dataset(state, dataset).view_settings, projection=""
        ),
    )
    return _plan_run(new_state, "never")


def _plan_restoration(state: WorkspaceState, earlier: WorkspaceState) -> UpdatePlan:
    """Restore `earlier`, and rerun if its run was missing, stale or interrupted by an edit."""
    if earlier.run_id is state.run_id and earlier.is_running and state.is_running_algorithm:
        # The run that was in progress then is still in progress.
        return UpdatePlan("none", state.with_algorithm(earlier.algorithm))
    restored = replace(
        _with_result_of(state, earlier), demo_parameter_names=earlier.demo_parameter_names
    )
    if isinstance(earlier.run, StoredRun) and not earlier.is_run_stale:
        return _plan_replay(restored)
    if earlier.run is None:
        has_same_rows = earlier.dataset.spec.row_revision is state.dataset.spec.row_revision
        if not (earlier.is_running or (has_same_rows and (state.run or state.is_running))):
            return UpdatePlan("none", restored)
        restored = replace(
            restored, cleared_run=state.run, target_step_index=_keep_step(state).target_step_index
        )
    elif earlier.is_run_stale or not earlier.run.is_finished:
        restored = replace(restored, target_step_index=earlier.target_step_index)
    else:
        return UpdatePlan("none", restored)
    return _plan_run(restored, "if_cheap")


def _plan_replay(state: WorkspaceState) -> UpdatePlan:
    return UpdatePlan("replay", replace(_begin_run(state), activity="running"))


def _plan_run(state: WorkspaceState, policy: RunPolicy) -> UpdatePlan:
    """Plan the preparation that `state` lacks, or else the run that `policy` calls for."""
    spec = state.pending_spec
    input_kind = state.algorithm.get_input_kind(state.dataset.table)
    if spec is None and not state.dataset.matches_feature_kind(input_kind):
        spec = replace(state.dataset.spec, input_kind=input_kind)
    if spec is not None:
        return UpdatePlan("prepare", replace(state, activity="preparing", run_policy=policy), spec)
    if state.pending_initial_centers is not None:
        return UpdatePlan("none", _clear_run(state).with_idle_activity())
    if policy == "always" or (policy == "if_cheap" and state.can_auto_run):
        return UpdatePlan("rerun", _begin_run(state))
    if state.activity == "preparing":  # a run in progress, in contrast, continues
        state = state.with_idle_activity()
    return UpdatePlan("mark_stale" if state.is_run_stale else "none", state)


def _get_rerun_policy(state: WorkspaceState) -> RunPolicy:
    """Return whether an edit of `state` is followed by a run."""
    if state.activity == "preparing":
        return state.run_policy
    return "if_cheap" if state.run is not None or state.is_running else "never"


def _can_reuse_run(state: WorkspaceState) -> bool:
    run = state.run
    return (
        run is not None
        and run.is_reusable
        and not run.cluster_edits
        and state.pending_spec is None
        and state.dataset.matches_feature_kind(state.algorithm.get_input_kind(state.dataset.table))
        and state.algorithm.reuse_run(run.algorithm, run.steps[-1]) is not None
    )


def _begin_run(state: WorkspaceState) -> WorkspaceState:
    return replace(state, activity="starting", run_policy="always", run_id=object())


def _keep_step(state: WorkspaceState) -> WorkspaceState:
    """Make the next run open at the current step, or at its end if the current step is the last."""
    if state.is_awaiting_first_step:
        return state
    is_last = state.step_index >= state.step_count - 1
    return replace(state, target_step_index=None if is_last else state.step_index)


def _clear_run(state: WorkspaceState) -> WorkspaceState:
    return replace(state, run=None, step_index=0, cleared_run=state.run or state.cleared_run)


def _with_dataset(state: WorkspaceState, dataset: Dataset) -> WorkspaceState:
    """Return `state` with `dataset`, and without what refers to the previous rows or columns."""
    if dataset.spec.row_revision is not state.dataset.spec.row_revision:
        state = replace(state, run_summaries=())
    if dataset is not state.dataset:
        state = replace(state, selection_mask=None)
    if state.view_settings.color_column not in (
        None,
        *SCORE_COLOR_NAMES,
        *dataset.table.column_names,
    ):
        view_settings = msgspec.structs.replace(state.view_settings, color_column=None)
        state = replace(state, view_settings=view_settings)
    return replace(state, dataset=dataset, pending_spec=None)


def _with_result_of(state: WorkspaceState, other: WorkspaceState) -> WorkspaceState:
    """Return `state` with the dataset, the algorithm, the run and the step of `other`."""
    has_same_rows = other.dataset.spec.row_revision is state.dataset.spec.row_revision
    if other.dataset.spec.table_id is not state.dataset.spec.table_id:
        state = replace(state, demo_parameter_names=frozenset())
    return replace(
        _with_dataset(state.with_idle_activity(), other.dataset).with_algorithm(other.algorithm),
        run=other.run,
        step_index=other.step_index,
        target_step_index=other.step_index,
        run_summaries=state.run_summaries if has_same_rows else other.run_summaries,
        cleared_run=None,
    )
