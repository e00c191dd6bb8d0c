"""A run as a workspace file stores it: the step that was shown and the last step."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clusterviz.algorithms.step import Step
from clusterviz.core.array_types import Floats, Indices, Labels
from clusterviz.workspace.run import Run


@dataclass(frozen=True, eq=False, kw_only=True)
class StoredStep(Step):
    """The outputs of a step, without the algorithm's model."""

    original_index: int  # among all the steps of the run
    original_title: str
    stored_cluster_count: int
    stored_explanation: str
    stored_has_noise: bool
    arrays: Mapping[str, NDArray[Any]] = field(repr=False)  # by their names in the file

    @classmethod
    def from_step(
        cls, step: Step, step_index: int, cached_arrays: Mapping[str, NDArray[Any]]
    ) -> StoredStep:
        """Compute the outputs of `step`, and add the algorithm's own `cached_arrays`."""
        arrays = {
            "shares": step.compute_memberships(),
            "centres": step.center_positions,
            "exemplars": step.exemplar_indices,
            "labels": step.compute_labels(),
            **cached_arrays,
        }
        return cls(
            features=step.features,
            phase=step.phase,
            objective=step.objective,
            stop_reason=step.stop_reason,
            notes=step.notes,
            original_index=step_index,
            original_title=step.title,
            stored_cluster_count=step.cluster_count,
            stored_explanation=step.explanation(),
            stored_has_noise=step.has_noise,
            arrays={name: array for name, array in arrays.items() if array is not None},
        )

    @property
    def title(self) -> str:
        return f"{self.original_title} (as saved)"

    @property
    def cluster_count(self) -> int:
        return self.stored_cluster_count

    @property
    def center_positions(self) -> Floats | None:
        return self.arrays.get("centres")

    @property
    def exemplar_indices(self) -> Indices | None:
        return self.arrays.get("exemplars")

    @property
    def has_noise(self) -> bool:
        return self.stored_has_noise

    def compute_labels(self) -> Labels:
        return self.arrays["labels"]

    def compute_memberships(self) -> Floats | None:
        return self.arrays.get("shares")

    def explanation(self) -> str:
        return self.stored_explanation


@dataclass(eq=False)
class StoredRun(Run):
    """A run of `StoredStep`s, which is shown until `recover_all_steps` has recomputed it."""

    @property
    def is_reusable(self) -> bool:
        return False

    @property
    def can_move_centers(self) -> bool:
        return False

    def get_original_step_index(self, step_index: int) -> int:
        return self._get_stored_step(step_index).original_index

    def recover_all_steps(self) -> Run | None:
        """Rerun the algorithm. Return None unless that reproduces the stored labels."""
        last_step = self._get_stored_step(-1)
        run = Run(
            self.algorithm,
            self.dataset,
            color_indices=self.color_indices,
            named_clusters=self.named_clusters,
            matched_names=self.matched_names,
            center_moves=self.center_moves,
            cluster_edits=self.cluster_edits,
        )
        steps = self.algorithm.restore_run(self.dataset.features, last_step.arrays)
        run.replay_steps(steps, last_step.original_index + 1)
        run.is_finished = self.is_finished
        required_indices = last_step.original_index, *(m.step_index for m in self.interventions)
        if max(required_indices) >= len(run.steps):
            return None
        if bool(run.steps[last_step.original_index].stop_reason) != bool(last_step.stop_reason):
            return None
        has_same_labels = all(
            np.array_equal(step.compute_labels(), run.steps[step.original_index].compute_labels())
            for step in map(self._get_stored_step, range(len(self.steps)))
        )
        return run if has_same_labels else None

    def _get_stored_step(self, step_index: int) -> StoredStep:
        step = self.steps[step_index]
        assert isinstance(step, StoredStep)
        return step
