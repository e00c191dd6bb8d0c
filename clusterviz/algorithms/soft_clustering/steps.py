"""The model interface, the step class and the iteration loop of the soft clustering methods."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import ClassVar, NamedTuple, Self

import numpy as np

from clusterviz.algorithms.overlays import CenterTrajectories, Overlay
from clusterviz.algorithms.step import CenterStep
from clusterviz.core.array_types import Floats, Labels
from clusterviz.core.formatting import format_change, format_count, format_number, format_quantity
from clusterviz.core.memory import require_memory
from clusterviz.core.progress import report_progress
from clusterviz.numerics.features import Features


class PhaseDescriptions(NamedTuple):
    """The phase names and the explanation texts of a model's steps."""

    objective_name: str
    membership_phase: str
    membership_description: str
    update_phase: str
    update_description: str


@dataclass(frozen=True, eq=False)
class MembershipModel(ABC):
    """The immutable parameters of a soft clustering, from which memberships are computed."""

    descriptions: ClassVar[PhaseDescriptions]

    positions: Floats  # the (k, d) centers in the feature space

    @abstractmethod
    def compute_memberships(self, points: Floats) -> Floats:
        """Compute the (n, k) membership matrix of `points`."""

    @abstractmethod
    def run_iteration(self, points: Floats) -> tuple[float, Self, float | None]:
        """Compute the memberships of `points`, and fit an updated model to them.

        Return this model's objective, the updated model, and the updated model's objective under
        the same memberships. The last is None if the objective depends only on the model.
        """

    def classify_rows(self, features: Features) -> Labels:
        """Return the cluster of highest membership for each row of `features`."""
        return CenterStep.compute_hard_labels(self.compute_memberships(features.values))

    def compute_improvement(
        self, previous_objective: float, objective: float, points: Floats
    ) -> float:
        """Return the dimensionless improvement from `previous_objective` to `objective`."""
        return 1 - objective / previous_objective if previous_objective > 0 else 0.0

    def get_overlays(self) -> tuple[Overlay, ...]:
        return ()

    def get_warnings(self, features: Features) -> tuple[str, ...]:
        """Return the warnings about this model as a fit to `features`."""
        return ()


@dataclass(frozen=True, eq=False)
class LikelihoodModel(MembershipModel):
    """A mixture, whose objective is the log-likelihood."""

    @property
    @abstractmethod
    def parameter_count(self) -> int:
        """The number of free parameters."""

    def compute_improvement(
        self, previous_objective: float, objective: float, points: Floats
    ) -> float:
        """Return the increase in log-likelihood per point."""
        return (objective - previous_objective) / len(points)


@dataclass(frozen=True, eq=False, kw_only=True)
class SoftClusteringStep[ModelType: MembershipModel](CenterStep):
    """A step of a soft clustering: a start, a membership computation or a model update."""

    model: ModelType
    # The model that determines the memberships. In an update step, it is the previous model.
    membership_model: ModelType | None = field(default=None, repr=False)

    @property
    def center_positions(self) -> Floats:
        return self.model.positions

    @property
    def memberships(self) -> Floats | None:
        """The memberships of each input row, which are NaN for excluded rows."""
        memberships = self.compute_memberships()
        if memberships is None:
            return None
        return self.features.scatter_to_table_rows(memberships, np.nan)

    def compute_memberships(self) -> Floats | None:
        if self.membership_model is None:
            return None
        return self.membership_model.compute_memberships(self.features.values)

    def compute_labels(self) -> Labels:
        memberships = self.compute_memberships()
        if memberships is None:
            return np.full(len(self.features), -1, np.int32)
        return self.compute_hard_labels(memberships)

    def get_overlays(self) -> tuple[Overlay, ...]:
        return CenterTrajectories(self.get_center_trajectories()), *self.model.get_overlays()

    def describe_update(self) -> str:
        """Return a sentence on the largest change from the previous model."""
        assert self.previous is not None
        shifts = np.linalg.norm(self.model.positions - self.previous.model.positions, axis=1)
        distance_text = format_quantity(shifts.max(), self.features.distance_unit, 3)
        return f"Number {shifts.argmax() + 1} moved most, by {distance_text}."

    def explanation(self) -> str:
        descriptions = self.model.descriptions
        if self.previous is None or self.phase == "start":
            return self.placement_description
        phase_text = descriptions.membership_description
        if self.phase == descriptions.update_phase:
            phase_text = f"{descriptions.update_description} {self.describe_update()}"
        change_text = format_change(
            descriptions.objective_name, self.previous.objective, self.objective
        )
        return f"{phase_text} {change_text}"


def generate_soft_clustering_steps[ModelType: MembershipModel](
    start_step: SoftClusteringStep[ModelType], max_iter: int, tol: float
) -> Iterator[SoftClusteringStep[ModelType]]:
    """Yield `start_step`, then alternating membership and update steps.

    The last step is a membership step, so that the final memberships match the final model.
    """
    points = start_step.features.values
    model = start_step.model
    descriptions = start_step.model.descriptions
    require_memory(
        24.0 * len(points) * start_step.cluster_count, "The matrix of membership weights"
    )
    yield start_step
    step = start_step
    stop_reason = ""
    reached_max_iter = False
    objective, next_model, next_update_objective = model.run_iteration(points)
    for update_count in range(1, max_iter + 2):
        step = replace(
            step,
            phase=descriptions.membership_phase,
            objective=objective,
            membership_model=model,
            previous=step,
            iteration=step.iteration + 1,
        )
        if stop_reason:
            break
        yield step
        report_progress(f"Iteration {step.iteration}")
        previous_objective = objective
        model = next_model
        update_objective = next_update_objective
        objective, next_model, next_update_objective = model.run_iteration(points)
        if update_objective is None:
            update_objective = objective
        step = replace(
            step,
            phase=descriptions.update_phase,
            objective=update_objective,
            model=model,
            previous=step,
        )
        yield step
        if model.compute_improvement(previous_objective, objective, points) <= tol:
            stop_reason = f"Converged: the last update gained no more than the tolerance, {tol:g}."
        elif update_count == max_iter:
            stop_reason = (
                f"Stopped at the limit of {format_count(max_iter, 'update')}, before converging."
            )
            reached_max_iter = True
    yield replace(
        step,
        stop_reason=stop_reason,
        notes=model.get_warnings(start_step.features),
        reached_max_iter=reached_max_iter,
    )


def compute_bic[ModelType: LikelihoodModel](step: SoftClusteringStep[ModelType]) -> float:
    assert step.objective is not None
    return float(step.model.parameter_count * np.log(len(step.features)) - 2 * step.objective)


def append_bic[ModelType: LikelihoodModel](
    step: SoftClusteringStep[ModelType],
) -> SoftClusteringStep[ModelType]:
    """Return `step` with the BIC appended to its `stop_reason`, if it has one."""
    if not step.stop_reason:
        return step
    bic_text = format_number(compute_bic(step), 6)
    return replace(step, stop_reason=f"{step.stop_reason} BIC is {bic_text}; lower is better.")
