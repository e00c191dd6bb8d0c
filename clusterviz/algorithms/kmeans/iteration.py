"""The k-means loop, which records the mutable `LloydState` as immutable steps."""

from collections.abc import Generator, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from clusterviz.algorithms.kmeans.assignment import find_nearest_centers
from clusterviz.algorithms.kmeans.lloyd import LloydState
from clusterviz.algorithms.kmeans.relocation import iter_relocations
from clusterviz.algorithms.kmeans.steps import KMeansStep, Partition
from clusterviz.core.array_types import Floats
from clusterviz.core.formatting import format_count
from clusterviz.core.progress import report_progress

_FIXED_POINT_MESSAGE = "Converged: no point changed cluster, so nothing can move again."


def generate_kmeans_steps(
    start_step: KMeansStep, max_iter: int, tol: float, rng: np.random.Generator | None = None
) -> Iterator[KMeansStep]:
    """Yield `start_step` and the steps that follow it.

    If `rng` is given, center relocations are tried after convergence.
    """
    yield start_step
    state = LloydState(start_step.features.values, start_step.positions)
    step, converged = yield from _generate_lloyd_steps(state, start_step, max_iter, tol)
    step = replace(
        step,
        partition=Partition(state.centers, state.cluster_sizes, cached_labels=state.get_labels()),
    )
    if converged and rng is not None and step.cluster_count > 1:
        for center_index, cluster in iter_relocations(state, rng, max_iter, tol):
            yield replace(step, stop_reason="")
            description = (
                f"Cluster {center_index + 1} could spare its centroid and cluster {cluster + 1} "
                f"was "
                "costly, so the centroid was tried there, and k-means converged to a lower Φ."
            )
            step = _create_next_step(
                step, state, "relocate", placement_description=description, stop_reason="Converged."
            )
        step = replace(
            step, stop_reason=f"{step.stop_reason} No other relocation that was tried helped."
        )
    yield step


def _generate_lloyd_steps(
    state: LloydState, start_step: KMeansStep, max_iter: int, tol: float
) -> Generator[KMeansStep, None, tuple[KMeansStep, bool]]:
    """Yield every step but the last, and return the last step and whether the run converged.

    The last step is always an assignment, so that the final labels match the final centers.
    """
    reassigned_count = 0
    if start_step.partition is not None:
        previous_labels = start_step.compute_labels()
        nearest_labels = find_nearest_centers(state.points, state.centers)
        reassigned_count = int((previous_labels != nearest_labels).sum())
    step = _create_next_step(
        start_step,
        state,
        "assign",
        iteration=start_step.iteration + 1,
        reassigned_count=reassigned_count,
    )
    for _ in range(max_iter):
        yield step
        report_progress(f"k-means, iteration {step.iteration}")
        refilled_labels_by_row = state.refill_empty_clusters()
        partition = step.partition
        if refilled_labels_by_row:
            partition = Partition(state.centers, state.cluster_sizes, refilled_labels_by_row)
        improvement = state.update_centers()
        step = _create_next_step(step, state, "update", partition=partition)
        yield step
        reassigned_count = state.assign_points()
        step = _create_next_step(
            step, state, "assign", iteration=step.iteration + 1, reassigned_count=reassigned_count
        )
        if state.has_converged(reassigned_count, improvement, tol):
            tolerance_message = (
                f"Stopped: the last update lowered Φ by less than {tol:g} of itself."
            )
            stop_reason = tolerance_message if reassigned_count else _FIXED_POINT_MESSAGE
            return replace(step, stop_reason=stop_reason), True
    limit_message = (
        f"Stopped at the limit of {format_count(max_iter, 'update')}, before converging."
    )
    return replace(step, stop_reason=limit_message, reached_max_iter=True), False


def _create_next_step(
    previous_step: KMeansStep, state: LloydState, phase: str, **step_fields: Any
) -> KMeansStep:
    step_fields = {
        "iteration": previous_step.iteration,
        "partition": Partition(state.centers, state.cluster_sizes),
        **step_fields,
    }
    return KMeansStep(
        features=previous_step.features,
        phase=phase,
        objective=state.objective,
        positions=state.centers,
        previous=previous_step,
        **step_fields,
    )


def create_center_move_step(step: KMeansStep, center_index: int, position: Floats) -> KMeansStep:
    """Return a start step that follows `step`, with center `center_index` at `position`.

    The points keep their labels until the next assignment.
    """
    positions = step.positions.copy()
    positions[center_index] = step.features.check_position(position)
    partition = step.partition
    objective = step.objective
    if partition is not None and objective is not None:
        members = step.features.values[step.compute_labels() == center_index]
        new_cost = ((members - positions[center_index]) ** 2).sum()
        old_cost = ((members - step.positions[center_index]) ** 2).sum()
        objective = float(max(objective - old_cost, 0) + new_cost)
    return KMeansStep(
        features=step.features,
        phase="start",
        objective=objective,
        positions=positions,
        partition=partition,
        previous=step,
        iteration=step.iteration,
        placement_description=(
            f"You moved centroid {center_index + 1}, and k-means goes on from here."
        ),
    )
