"""The immutable state of a workspace. `WorkspaceStore` replaces it on every change."""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from clusterviz.algorithms.base import AnyAlgorithm
from clusterviz.algorithms.capabilities import SupportsCenterMove
from clusterviz.core.array_types import Floats, Mask
from clusterviz.data.table import Table
from clusterviz.workspace.cluster_names import ClusterName
from clusterviz.workspace.dataset import Dataset
from clusterviz.workspace.dataset_spec import DatasetSpec
from clusterviz.workspace.run import Run
from clusterviz.workspace.run_summary import RunSummary
from clusterviz.workspace.view_settings import ViewSettings

# The stage of the update task. A run is "starting" until it has a step to show.
type Activity = Literal["idle", "preparing", "starting", "running"]
# Whether the update task ends in a run.
type RunPolicy = Literal["never", "if_cheap", "always"]

_MAX_AUTO_RUN_COST = 1e9  # multiply-adds: about a quarter of a second


@dataclass(frozen=True, eq=False)
class WorkspaceState:
    """The user's choices, their results, and the progress of the update between the two."""

    dataset: Dataset
    algorithm: AnyAlgorithm  # as the form has it, which can be ahead of `run`
    run: Run | None = None
    step_index: int = 0
    selection_mask: Mask | None = None  # over the rows of the features
    view_settings: ViewSettings = field(default_factory=ViewSettings)
    run_summaries: tuple[RunSummary, ...] = ()  # of the finished runs on these rows, oldest first
    cluster_names: tuple[ClusterName, ...] = ()  # oldest first, including those without a cluster
    new_table: Table | None = None  # other rows, which are assigned to the clusters
    demo_parameter_names: frozenset[str] = frozenset()  # set by the opening demonstration

    activity: Activity = "idle"
    run_policy: RunPolicy = "never"
    run_id: object = None  # identifies the run that was last started, before it has a step
    pending_spec: DatasetSpec | None = None  # an edit of the data that is being prepared
    target_step_index: int | None = None  # can be ahead of `run`; None follows its newest step
    cleared_run: Run | None = None  # the last run that was removed, whose colors the next keeps
    has_failed: bool = False  # whether the last update ended in an error

    @property
    def spec(self) -> DatasetSpec:
        """The data options as the controls show them, which can be ahead of `dataset`."""
        return self.pending_spec or self.dataset.spec

    @property
    def step_count(self) -> int:
        return 0 if self.run is None else len(self.run.steps)

    @property
    def is_running(self) -> bool:
        """Whether a run is in progress, or follows the preparation that is."""
        return self.run_policy != "never"

    @property
    def is_running_algorithm(self) -> bool:
        """Whether a run is in progress, as opposed to waiting for a preparation."""
        return self.activity in ("starting", "running")

    @property
    def is_awaiting_first_step(self) -> bool:
        return self.is_running and self.activity != "running"

    @property
    def is_at_last_step(self) -> bool:
        return not self.is_running and self.step_index == self.step_count - 1

    @property
    def is_run_stale(self) -> bool:
        return self.run is not None and self.run.algorithm != self.algorithm

    @property
    def needs_run(self) -> bool:
        """Whether stepping has to start a run. After a failure, it steps through the stale one."""
        is_outdated = self.is_run_stale and not self.has_failed
        return not self.is_running and (self.run is None or is_outdated)

    @property
    def can_auto_run(self) -> bool:
        """Whether a run is cheap enough to start without a request."""
        return self.algorithm.estimate_cost(self.dataset.features) <= _MAX_AUTO_RUN_COST

    @property
    def pending_initial_centers(self) -> Floats | None:
        """The centers placed so far, in the user's units, while fewer than k are placed."""
        algorithm = self.algorithm
        if not isinstance(algorithm, SupportsCenterMove) or isinstance(algorithm.init, str):
            return None
        if len(algorithm.init) >= algorithm.k or self.dataset.features.kind != "points":
            return None
        return np.array(algorithm.init).reshape(-1, len(self.dataset.features.names))

    def with_algorithm(self, algorithm: AnyAlgorithm) -> WorkspaceState:
        """Return the state with `algorithm`, keeping at most k of its placed centers."""
        if isinstance(algorithm, SupportsCenterMove) and not isinstance(algorithm.init, str):
            algorithm = algorithm.replace_parameters(init=algorithm.init[: algorithm.k])
        unchanged_names = frozenset(
            name
            for name in self.demo_parameter_names
            if type(algorithm) is type(self.algorithm)
            and vars(algorithm)[name] == vars(self.algorithm)[name]
        )
        return replace(self, algorithm=algorithm, demo_parameter_names=unchanged_names)

    def with_finished_run(self, previous_run: Run | None) -> WorkspaceState:
        """Run the algorithm on the calling thread, keeping the colors of `previous_run`."""
        run = Run(self.algorithm, self.dataset)
        get_previous_colors = None if previous_run is None else previous_run.get_row_colors
        steps = self.algorithm.start_run(self.dataset.features)
        run.record_steps(steps, get_previous_colors, self.cluster_names)
        return replace(self, run=run, step_index=len(run.steps) - 1)

    def with_idle_activity(self) -> WorkspaceState:
        """Return the state after the end of the update task, whatever its outcome."""
        # If no step arrived, the previous run stays at its step.
        target = self.step_index if self.is_awaiting_first_step else self.target_step_index
        return replace(
            self, activity="idle", run_policy="never", pending_spec=None, target_step_index=target
        )

    def with_resolved_step_index(self) -> WorkspaceState:
        """Move `step_index` as near to `target_step_index` as the recorded steps allow."""
        last_index = max(self.step_count - 1, 0)
        if self.is_awaiting_first_step:
            return replace(self, step_index=min(self.step_index, last_index))
        if self.target_step_index is None:
            return replace(self, step_index=last_index)
        step_index = min(self.target_step_index, last_index)
        target = self.target_step_index if self.is_running else step_index
        return replace(self, step_index=step_index, target_step_index=target)
