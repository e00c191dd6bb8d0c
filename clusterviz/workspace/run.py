"""One run of an algorithm on a dataset."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

import numpy as np

from clusterviz.algorithms import editing
from clusterviz.algorithms.base import AnyAlgorithm
from clusterviz.algorithms.capabilities import SupportsCenterMove
from clusterviz.algorithms.step import LazyStepSequence, Step
from clusterviz.core.array_types import Indices
from clusterviz.core.progress import raise_if_cancelled
from clusterviz.numerics.features import Features
from clusterviz.projections.cache import ProjectionCache
from clusterviz.workspace.cluster_names import ClusterName, align_rows, match_cluster_names
from clusterviz.workspace.colors import MAX_MATCHED_COLORS, get_color_indices, match_colors
from clusterviz.workspace.dataset import Dataset
from clusterviz.workspace.dataset_spec import DatasetSpec
from clusterviz.workspace.step_sequence import StepSequence

type StepIterable = Iterable[Step | LazyStepSequence[Step]]
# Returns the previous color index of each row of a spec's table. It can take a pass over the data.
type RowColorGetter = Callable[[DatasetSpec], Indices | None]


class CenterMove(NamedTuple):
    """A center that the user dragged."""

    step_index: int  # the step at which it was dragged
    center_index: int
    point: tuple[float, ...]  # in feature space

    def resume_run(self, algorithm: AnyAlgorithm, step: Step) -> StepIterable:
        assert isinstance(algorithm, SupportsCenterMove)
        return algorithm.resume(step, self.center_index, np.array(self.point))


class ClusterEdit(NamedTuple):
    """A correction that the user made to the clusters."""

    step_index: int  # the step that was corrected
    operation: Literal["merge", "split", "move"]
    clusters: tuple[int, ...]  # those to merge, or else one: to split, or to move `rows` to
    rows: tuple[int, ...] = ()  # of the table

    def resume_run(self, algorithm: AnyAlgorithm, step: Step) -> StepIterable:
        match self.operation:
            case "merge":
                return [editing.merge_clusters(step, self.clusters)]
            case "split":
                return [editing.split_cluster(step, self.clusters[0], algorithm)]
            case "move":
                return [editing.move_rows(step, self.rows, self.clusters[0])]


type Intervention = CenterMove | ClusterEdit


@dataclass(eq=False)
class Run:
    """A worker thread appends the steps, while other threads read those recorded so far."""

    algorithm: AnyAlgorithm
    dataset: Dataset
    steps: StepSequence = field(default_factory=StepSequence)
    color_indices: Indices = field(default_factory=lambda: np.arange(MAX_MATCHED_COLORS))
    is_finished: bool = False
    named_clusters: Mapping[int, ClusterName] = field(default_factory=dict)
    matched_names: tuple[ClusterName, ...] = ()  # the candidates for `named_clusters`
    center_moves: tuple[CenterMove, ...] = ()
    cluster_edits: tuple[ClusterEdit, ...] = ()  # all later than `center_moves`
    _embedded_dataset: Dataset | None = None

    @property
    def is_reusable(self) -> bool:
        """Whether the last step is final, and holds the algorithm's complete model."""
        return self.is_finished

    @property
    def can_move_centers(self) -> bool:
        return isinstance(self.algorithm, SupportsCenterMove)

    @property
    def interventions(self) -> tuple[Intervention, ...]:
        return *self.center_moves, *self.cluster_edits

    @property
    def names_by_cluster(self) -> dict[int, str]:
        """The user's name for each cluster that has one."""
        return {cluster: name.text for cluster, name in self.named_clusters.items()}

    def get_original_step_index(self, step_index: int) -> int:
        """Return the index of step `step_index` among all the steps of the algorithm."""
        return step_index

    def recover_all_steps(self) -> Run | None:
        """Return this run with all of its steps, or None if they cannot be reproduced."""
        return self

    def create_branch(self, intervention: Intervention) -> Run:
        """Return an unfinished run of the steps up to `intervention`, which it records."""
        step_index = intervention.step_index
        kept = [
            *(other for other in self.interventions if other.step_index < step_index),
            intervention,
        ]
        return replace(
            self,
            steps=self.steps.copy_prefix(step_index),
            is_finished=False,
            center_moves=tuple(item for item in kept if isinstance(item, CenterMove)),
            cluster_edits=tuple(item for item in kept if isinstance(item, ClusterEdit)),
        )

    def get_embedded_dataset(self, features: Features) -> Dataset:
        """Return the dataset for `features`, the one embedding that the algorithm computes."""
        if self._embedded_dataset is None:
            projections = ProjectionCache(features)
            projections.compute_system()
            self._embedded_dataset = Dataset(self.dataset.spec, features, projections)
        return self._embedded_dataset

    def record_steps(
        self,
        steps: StepIterable,
        get_previous_colors: RowColorGetter | None = None,
        names: tuple[ClusterName, ...] = (),
        max_step_count: int | None = None,
    ) -> None:
        """Append `steps`, up to a total of `max_step_count`, and match the colors and `names`."""
        row_colors = None if get_previous_colors is None else get_previous_colors(self.dataset.spec)
        for step in steps:
            raise_if_cancelled()
            is_last = isinstance(step, Step) and bool(step.stop_reason)
            if isinstance(step, Step):
                # The second step is the first that has labels.
                if row_colors is not None and (is_last or len(self.steps) == 1):
                    self.color_indices = match_colors(step.labels, row_colors)
                if names and is_last:
                    self.apply_names(names, step)
                    self._restore_named_colors()
            self.steps.append(step)
            if max_step_count is not None and len(self.steps) >= max_step_count and not is_last:
                return
        self.is_finished = True

    def replay_steps(self, steps: StepIterable, step_count: int) -> None:
        """Record `step_count` steps, starting with `steps` and repeating `interventions`."""
        for move in self.interventions:
            self.record_steps(steps, max_step_count=move.step_index + 1)
            if len(self.steps) <= move.step_index:
                return
            self.steps = self.steps.copy_prefix(move.step_index)
            self.is_finished = False
            steps = move.resume_run(self.algorithm, self.steps[-1])
        self.record_steps(steps, max_step_count=step_count)

    def apply_names(self, names: tuple[ClusterName, ...], step: Step) -> None:
        """Assign `names` to the clusters of `step` that have mostly the same rows."""
        self.named_clusters = match_cluster_names(names, self.dataset, step.compute_labels())
        self.matched_names = names

    def get_row_colors(self, spec: DatasetSpec) -> Indices | None:
        """Return the final color index of each row of `spec`, if its rows match the run's."""
        own_spec = self.dataset.spec
        # Generated tables of equal size have their clusters in the same rows.
        if own_spec.table_id is not spec.table_id and len(own_spec.table) != len(spec.table):
            return None
        row_colors = get_color_indices(self.steps[-1].labels, self.color_indices)
        return align_rows(row_colors, own_spec.edited_row_ids, spec, -1)

    def _restore_named_colors(self) -> None:
        """Swap color indices so that each named cluster has the color that it was named in."""
        color_indices = self.color_indices.copy()
        for cluster, name in self.named_clusters.items():
            if cluster < len(color_indices) and name.color_index in color_indices:
                color_indices[color_indices == name.color_index] = color_indices[cluster]
                color_indices[cluster] = name.color_index
        self.color_indices = color_indices
