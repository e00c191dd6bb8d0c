"""Local search that moves a center with a low removal cost into a cluster with a high cost."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from clusterviz.algorithms.kmeans.assignment import estimate_cost_per_point, find_nearest_centers
from clusterviz.algorithms.kmeans.initialization import sample_weighted_indices
from clusterviz.algorithms.kmeans.lloyd import LloydState
from clusterviz.core.array_types import Floats
from clusterviz.core.progress import report_progress

# A relocation is accepted if it lowers the objective by this fraction of the mean cluster cost.
_MIN_IMPROVEMENT = 1e-3
# A trial is abandoned if this many more iterations at its current rate would miss the target.
_EXTRAPOLATION_ITERATION_COUNT = 10
# From this many multiply-adds per iteration, fewer relocations are attempted.
_ITERATION_COST_THRESHOLD = 1e7


def iter_relocations(
    state: LloydState, rng: np.random.Generator, max_iter: int, tol: float
) -> Iterator[tuple[int, int]]:
    """Yield (moved center, split cluster) each time `state` reaches a lower objective.

    On exhaustion, `state` may hold a rejected trial, so the caller must record it at each yield.
    """
    k = len(state.centers)
    iteration_cost = len(state.points) * estimate_cost_per_point(state.centers)
    max_attempt_count = 12 if iteration_cost < _ITERATION_COST_THRESHOLD else 3
    while k > 1 and state.objective > 0:
        previous_centers = state.centers
        target_objective = state.objective * (1 - _MIN_IMPROVEMENT / k)
        candidates = islice(_iter_candidate_relocations(state, rng), max_attempt_count)
        for attempt, (moved_center, split_cluster, trial_centers) in enumerate(candidates):
            report_progress("Trying to relocate a centroid", attempt / max_attempt_count)
            if _try_relocation(state, trial_centers, target_objective, max_iter, tol):
                _renumber_centers(state, previous_centers)
                yield moved_center, split_cluster
                break
        else:
            return


def _renumber_centers(state: LloydState, previous_centers: Floats) -> None:
    """Permute the centers to match `previous_centers` greedily, the closest pair first."""
    nearest_previous_indices = find_nearest_centers(state.centers, previous_centers)
    mismatched_indices = np.flatnonzero(
        nearest_previous_indices != np.arange(len(previous_centers))
    )
    affected_indices = np.union1d(mismatched_indices, nearest_previous_indices[mismatched_indices])
    distances = np.array(
        [
            np.linalg.norm(previous_centers[affected_indices] - center, axis=1)
            for center in state.centers[affected_indices]
        ]
    )
    permutation = np.arange(len(previous_centers))
    for _ in affected_indices:
        new_index, old_index = divmod(int(distances.argmin()), len(affected_indices))
        permutation[affected_indices[old_index]] = affected_indices[new_index]
        distances[new_index] = np.inf
        distances[:, old_index] = np.inf
    if (permutation != np.arange(len(permutation))).any():
        state.set_centers(state.centers[permutation])
        state.assign_points()


def _iter_candidate_relocations(
    state: LloydState, rng: np.random.Generator
) -> Iterator[tuple[int, int, Floats]]:
    """Yield (moved center, split cluster, trial centers), the most promising first.

    Candidates are ordered by the sum of two ranks: the center's removal cost, ascending, and the
    cluster's cost, descending.
    """
    points = state.points
    centers = state.centers
    cluster_costs = state.cluster_costs
    distances = np.empty((len(points), 2))
    labels = find_nearest_centers(points, centers, distances)
    removal_costs = np.bincount(labels, distances[:, 1] - distances[:, 0], len(centers))
    centers_by_removal_cost = np.argsort(removal_costs, kind="stable")
    clusters_by_cost = np.argsort(-cluster_costs, kind="stable")
    for rank_sum in range(2 * len(centers) - 1):
        for center_rank in range(
            max(0, rank_sum - len(centers) + 1), min(rank_sum + 1, len(centers))
        ):
            moved_center = int(centers_by_removal_cost[center_rank])
            split_cluster = int(clusters_by_cost[rank_sum - center_rank])
            if moved_center != split_cluster and cluster_costs[split_cluster] > 0:
                member_indices = np.flatnonzero(labels == split_cluster)
                sampled_index = sample_weighted_indices(distances[member_indices, 0], 1, rng)[0]
                row = member_indices[sampled_index]
                # A small offset makes the two centers bisect the cluster. With a large one, a
                # center would get only peripheral points.
                offset = (points[row] - centers[split_cluster]) / 4
                trial_centers = centers.copy()
                trial_centers[moved_center] = centers[split_cluster] + offset
                trial_centers[split_cluster] = centers[split_cluster] - offset
                yield moved_center, split_cluster, trial_centers


def _try_relocation(
    state: LloydState, centers: Floats, target_objective: float, max_iter: int, tol: float
) -> bool:
    """Run Lloyd's algorithm from `centers`, and return whether it beats `target_objective`."""
    state.set_centers(centers)
    state.assign_points()
    for _ in range(max_iter):
        previous_objective = state.objective
        state.refill_empty_clusters()
        improvement = state.update_centers()
        if state.has_converged(state.assign_points(), improvement, tol):
            break
        last_decrease = previous_objective - state.objective
        if state.objective - target_objective > _EXTRAPOLATION_ITERATION_COUNT * last_decrease:
            return False
    return state.objective < target_objective and bool(state.cluster_sizes.all())
