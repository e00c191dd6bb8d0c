"""Execution of an `UpdatePlan` on a worker thread: preparation and clustering in one task."""

from collections import deque
from functools import partial

from clusterviz.algorithms.step import Step
from clusterviz.core.array_types import Indices
from clusterviz.core.decisions import RecoveryAction
from clusterviz.core.errors import InputError
from clusterviz.workspace.colors import get_color_indices
from clusterviz.workspace.dataset import Dataset, prepare_dataset
from clusterviz.workspace.dataset_spec import DatasetSpec
from clusterviz.workspace.edits import SetDataset
from clusterviz.workspace.planning import UpdatePlan, plan_update
from clusterviz.workspace.run import ClusterEdit, Intervention, Run, StepIterable
from clusterviz.workspace.state import WorkspaceState
from clusterviz.workspace.stored_run import StoredRun

_REPLAY_MISMATCH_MESSAGE = (
    "This is the result as it was saved. Running it here gives another, so its steps are not shown."
)


class UpdateTask:
    """The worker calls `execute`, while the store's thread reads the results so far."""

    def __init__(self, plan: UpdatePlan) -> None:
        self.plan = plan
        self.prepared_datasets: deque[Dataset] = deque()
        self.current_spec: DatasetSpec | None = None  # being prepared, or the one that failed
        self._run: Run | None = None
        self._inherited_step_count = 0  # the steps that `_run` copied from the previous run

    @property
    def started_run(self) -> Run | None:
        """The new run, once it has a step of its own. Its dataset has been published by then."""
        run = self._run
        return run if run is not None and len(run.steps) > self._inherited_step_count else None

    def execute(self) -> None:
        plan = self.plan
        while plan.spec is not None:
            self.current_spec = plan.spec
            dataset = prepare_dataset(plan.spec)
            self.current_spec = None
            self.prepared_datasets.append(dataset)
            plan = plan_update(plan.state, SetDataset(dataset))
        state = plan.state
        match plan.action, state.run:
            case "rerun", _:
                self._record_run(state, state.algorithm.start_run(state.dataset.features))
            case "reuse", Run() as run:
                steps = state.algorithm.reuse_run(run.algorithm, run.steps[-1])
                assert steps is not None
                self._record_run(state, steps)
            case "resume", Run() as run if plan.intervention is not None:
                self._resume_run(state, run, plan.intervention)
            case "replay", StoredRun() as run:
                self._run = run.recover_all_steps()
                if self._run is None:
                    raise InputError(_REPLAY_MISMATCH_MESSAGE, RecoveryAction("Run again", {}))

    def _record_run(self, state: WorkspaceState, steps: StepIterable) -> None:
        last_summary = state.run_summaries[-1] if state.run_summaries else None
        color_source = state.run or state.cleared_run or last_summary
        get_previous_colors = None if color_source is None else color_source.get_row_colors
        self._run = Run(state.algorithm, state.dataset)
        self._run.record_steps(steps, get_previous_colors, state.cluster_names)

    def _resume_run(self, state: WorkspaceState, run: Run, intervention: Intervention) -> None:
        new_run = run.create_branch(intervention)
        step = new_run.steps[-1]
        self._inherited_step_count = len(new_run.steps)
        self._run = new_run
        get_previous_colors = None
        if isinstance(intervention, ClusterEdit):  # which can renumber the clusters
            get_previous_colors = partial(_get_step_colors, step, run.color_indices)
        steps = intervention.resume_run(run.algorithm, step)
        new_run.record_steps(steps, get_previous_colors, state.cluster_names)


def _get_step_colors(step: Step, color_indices: Indices, _: DatasetSpec) -> Indices:
    return get_color_indices(step.labels, color_indices)
