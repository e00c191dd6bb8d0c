"""The mutable state of Lloyd's algorithm (1982): labels, centers and running sums."""

import numpy as np

from clusterviz.algorithms.kmeans import kernels
from clusterviz.algorithms.kmeans.assignment import (
    NearestCenterSearch,
    estimate_cost_per_point,
    find_nearest_centers,
)
from clusterviz.core.array_types import Floats, Indices, Labels
from clusterviz.core.parallel import sum_slices

# The objective is a difference of running sums. They are recomputed when they exceed it by this
# ratio, which limits the cancellation error.
_MAX_CANCELLATION_RATIO = 1e4
_MIN_PRUNING_COST = 200_000  # multiply-adds per assignment pass


def _create_search(points: Floats, centers: Floats) -> NearestCenterSearch:
    if len(points) * estimate_cost_per_point(centers) < _MIN_PRUNING_COST:
        return NearestCenterSearch(points, len(centers))
    from clusterviz.algorithms.kmeans.pruning import PrunedCenterSearch

    return PrunedCenterSearch(points, len(centers))


class LloydState:
    """An assignment of points to centers. The constructor performs the first assignment.

    The running sums are updated only for reassigned points. They are taken about a reference point
    near each cluster, so that neither a large offset nor a distant cluster reduces precision.
    `centers` is replaced and never mutated, so steps may hold a reference to it.
    """

    cluster_costs: Floats  # each cluster's sum of squared distances to its center
    _max_sum_of_squares: float  # the peak of the accumulated squares since the last recomputation

    def __init__(self, points: Floats, centers: Floats) -> None:
        self.points = points
        self.centers = centers
        self._search = _create_search(points, centers)
        _, accumulator = self._search.reassign_points(centers, centers)
        self._reset_accumulator(centers, accumulator)

    @property
    def cluster_sizes(self) -> Indices:
        return self._accumulator[:, -1].astype(np.int64)

    @property
    def objective(self) -> float:
        return float(self.cluster_costs.sum())

    def get_labels(self) -> Labels:
        return self._search.get_labels_by_row()

    def assign_points(self) -> int:
        """Assign each point to its nearest center, and return the number of changed labels."""
        reassigned_count, accumulator_delta = self._search.reassign_points(
            self.centers, self._reference_points
        )
        self._accumulator += accumulator_delta
        self._refresh_costs()
        return reassigned_count

    def refill_empty_clusters(self) -> dict[int, int]:
        """Move into each empty cluster the point that is farthest from its nearest center.

        No point is taken from a singleton cluster. Return the new labels by row index.
        """
        empty_clusters = np.flatnonzero(self.cluster_sizes == 0)
        if not len(empty_clusters):
            return {}
        points = self._search.points
        labels = self._search.labels
        refilled_labels_by_row = {}
        distances = np.empty((len(points), 2))
        find_nearest_centers(points, self.centers, distances)
        for cluster in empty_clusters.tolist():
            movable_mask = self.cluster_sizes[labels] > 1
            point_index = int(np.where(movable_mask, distances[:, 0], -1).argmax())
            for affected_cluster, sign in ((int(labels[point_index]), -1.0), (cluster, 1.0)):
                kernels.accumulate_row(
                    points,
                    point_index,
                    affected_cluster,
                    sign,
                    self._reference_points,
                    self._accumulator,
                )
            labels[point_index] = cluster
            refilled_labels_by_row[self._search.get_row_index(point_index)] = cluster
            self._search.invalidate_bound(point_index)
        return refilled_labels_by_row

    def update_centers(self) -> float:
        """Move each center to its cluster's mean, and return the objective's relative decrease.

        No cluster may be empty.
        """
        previous_reference_points = self._reference_points
        previous_objective = self.objective
        self.set_centers(self._compute_means())
        if self._reference_points is not previous_reference_points:
            # The sums were recomputed about the means, so they now give more accurate means.
            self.set_centers(self._compute_means())
        return 1 - self.objective / previous_objective if previous_objective else 0.0

    def has_converged(self, reassigned_count: int, improvement: float, tol: float) -> bool:
        """Return whether to stop, given the last `improvement` and `reassigned_count`.

        A state with an empty cluster has not converged.
        """
        return bool(self.cluster_sizes.all()) and (
            reassigned_count == 0 or (tol > 0 and improvement < tol)
        )

    def set_centers(self, centers: Floats) -> None:
        """Replace the centers and update the costs, without reassigning any point."""
        self._search.record_center_shifts(np.linalg.norm(centers - self.centers, axis=1))
        self.centers = centers
        self._refresh_costs()

    def _compute_means(self) -> Floats:
        return self._reference_points + self._accumulator[:, :-2] / self._accumulator[:, -1:]

    def _refresh_costs(self) -> None:
        """Derive `cluster_costs` from the accumulator, recomputing it if precision is lost."""
        offset_sums = self._accumulator[:, :-2]
        sums_of_squares = self._accumulator[:, -2]
        sizes = self._accumulator[:, -1]
        center_offsets = self.centers - self._reference_points
        self.cluster_costs = sums_of_squares + np.einsum(
            "ij,ij->i", center_offsets, sizes[:, None] * center_offsets - 2 * offset_sums
        )
        self._max_sum_of_squares = max(self._max_sum_of_squares, sums_of_squares.sum())
        if self._max_sum_of_squares > _MAX_CANCELLATION_RATIO * self.cluster_costs.sum():
            self._recompute_accumulator()

    def _recompute_accumulator(self) -> None:
        """Recompute the sums from all points, with the current centers as reference points."""
        points = self._search.points
        labels = self._search.labels
        k, dimension_count = self.centers.shape

        def accumulate_slice(row_slice: slice) -> list[Floats]:
            accumulator = np.zeros((k, dimension_count + 2))
            kernels.accumulate_rows(points[row_slice], labels[row_slice], self.centers, accumulator)
            return [accumulator]

        self._reset_accumulator(
            self.centers, *sum_slices(accumulate_slice, len(points), 8 * dimension_count)
        )

    def _reset_accumulator(self, reference_points: Floats, accumulator: Floats) -> None:
        self._reference_points = reference_points
        self._accumulator = accumulator
        self.cluster_costs = accumulator[:, -2].copy()
        self._max_sum_of_squares = self.cluster_costs.sum()
