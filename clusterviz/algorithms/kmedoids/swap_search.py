"""The mutable state of k-medoids and its local search operations."""

from collections.abc import Iterator

import numpy as np

from clusterviz.algorithms.kmedoids.kernels import accumulate_swap_costs
from clusterviz.core.array_types import Floats, Indices
from clusterviz.core.parallel import map_slices
from clusterviz.core.progress import raise_if_cancelled, report_progress
from clusterviz.numerics.dissimilarity import Dissimilarity
from clusterviz.numerics.metric_spec import MIN_QUERIES_PER_SLICE

_RELATIVE_TOLERANCE = 1e-10  # costs with a smaller relative difference are treated as equal
_PAIRS_PER_BATCH = 1_000_000
_PAIRS_PER_CHUNK = 2_000_000


def find_two_nearest_medoids(
    dissimilarity: Dissimilarity, medoids: Indices, row_indices: Indices
) -> tuple[Indices, Floats]:
    """Return the labels of the m rows at `row_indices` and a (2, m) array of dissimilarities.

    The dissimilarities are to the nearest and to the second nearest of `medoids`.
    """
    labels = np.empty(len(row_indices), np.int64)
    medoid_distances = np.empty((2, len(row_indices)))
    chunk_size = _PAIRS_PER_CHUNK // len(medoids) + 1
    for chunk_start in range(0, len(row_indices), chunk_size):
        raise_if_cancelled()
        chunk = slice(chunk_start, chunk_start + chunk_size)
        distances = dissimilarity.compute_pairwise(medoids, row_indices[chunk])
        medoid_distances[0, chunk] = distances.min(axis=0)
        is_nearest = distances <= medoid_distances[0, chunk] * (1 + _RELATIVE_TOLERANCE)
        labels[chunk] = is_nearest.argmax(axis=0)
        distances[labels[chunk], np.arange(distances.shape[1])] = np.inf
        medoid_distances[1, chunk] = distances.min(axis=0)
    return labels, medoid_distances


def find_first_minimum(costs: Floats) -> int:
    """Return the first flat index at which `costs` is within tolerance of its minimum.

    The tolerance prevents rounding errors, which depend on the units, from breaking ties.
    """
    return int((costs.ravel() <= costs.min() * (1 + _RELATIVE_TOLERANCE)).argmax())


class MedoidSearchState:
    """The medoids, with each row's label and its dissimilarities to the two nearest medoids.

    `medoids` is replaced and never mutated, so steps may hold a reference to it.
    """

    def __init__(self, dissimilarity: Dissimilarity, medoids: Indices) -> None:
        self.dissimilarity = dissimilarity
        self.medoids = medoids
        row_count = len(dissimilarity)
        self.labels = np.zeros(row_count, np.int64)
        self.medoid_distances = np.full((2, row_count), np.inf)
        if len(medoids):
            self.labels, self.medoid_distances = find_two_nearest_medoids(
                dissimilarity, medoids, np.arange(row_count)
            )
        self._sorted_cache: tuple[Floats, Indices, Floats] | None = None

    @property
    def objective(self) -> float:
        return float(self.medoid_distances[0].sum())

    def set_medoid(self, cluster: int, row: int) -> None:
        """Make `row` the medoid of `cluster`. If `cluster` is `len(medoids)`, add a cluster."""
        replaced_medoids = self.medoids[cluster : cluster + 1]
        self.medoids = np.concatenate([self.medoids[:cluster], [row], self.medoids[cluster + 1 :]])
        distances = self.dissimilarity.compute_pairwise(np.append(replaced_medoids, row))
        affected_rows = np.flatnonzero(distances.min(axis=0) <= self.medoid_distances[1])
        self.labels[affected_rows], self.medoid_distances[:, affected_rows] = (
            find_two_nearest_medoids(self.dissimilarity, self.medoids, affected_rows)
        )
        self._sorted_cache = None

    def add_best_medoid(self, candidate_indices: Indices) -> None:
        """Add as a new medoid the candidate that gives the lowest objective."""
        objectives = self._compute_row_swap_costs(candidate_indices)[:, -1]
        self.set_medoid(len(self.medoids), candidate_indices[find_first_minimum(objectives)])

    def iter_swaps(self, candidate_indices: Indices) -> Iterator[tuple[int, int]]:
        """Apply the best swap of each batch of candidates until none lowers the objective.

        Yield the cluster and its previous medoid after each swap. With a single batch, this is PAM.
        """
        batch_size = max(32, _PAIRS_PER_BATCH // len(self.labels))
        batches = [
            candidate_indices[batch_start : batch_start + batch_size]
            for batch_start in range(0, len(candidate_indices), batch_size)
        ]
        iteration = 0
        unimproved_batch_count = 0
        while unimproved_batch_count < len(batches):
            report_progress("Trying swaps", unimproved_batch_count / len(batches))
            batch = batches[iteration % len(batches)]
            iteration += 1
            unimproved_batch_count += 1
            swap_costs = self._compute_row_swap_costs(batch)
            objectives = swap_costs[:, :-1] + swap_costs[:, -1:]
            candidate, cluster = divmod(find_first_minimum(objectives), len(self.medoids))
            if objectives[candidate, cluster] < self.objective * (1 - 2 * _RELATIVE_TOLERANCE):
                old_medoid = int(self.medoids[cluster])
                unimproved_batch_count = 0
                self.set_medoid(cluster, batch[candidate])
                yield cluster, old_medoid

    def find_cluster_medoids(self, max_candidate_count: int) -> tuple[Indices, float]:
        """Return each cluster's member with the lowest total dissimilarity, and the objective.

        The candidates are the current medoid and the `max_candidate_count` members nearest to it.
        """
        medoids = self.medoids.copy()
        objective = 0.0
        for cluster, medoid in enumerate(self.medoids):
            member_indices = np.flatnonzero(self.labels == cluster)
            distance_order = np.argsort(self.medoid_distances[0, member_indices], kind="stable")
            nearest_members = member_indices[distance_order[:max_candidate_count]]
            candidates = np.append(medoid, np.sort(nearest_members))
            cluster_state = MedoidSearchState(
                self.dissimilarity.select_rows(member_indices), self.medoids[:0]
            )
            candidate_points = self.dissimilarity.coordinates[candidates]
            candidate_costs = cluster_state._compute_swap_costs(candidate_points)[:, -1]
            medoids[cluster] = candidates[find_first_minimum(candidate_costs)]
            objective = objective + candidate_costs.min()
        return medoids, float(objective)

    def find_rows_near_medoids(self, rows_per_medoid: int) -> Indices:
        """Return the sorted indices of the `rows_per_medoid` members nearest to each medoid.

        For a smaller cluster, the selection continues into the next cluster.
        """
        sort_order = np.lexsort((self.medoid_distances[0], self.labels))
        cluster_offsets = np.searchsorted(self.labels[sort_order], np.arange(len(self.medoids)))
        sorted_indices = cluster_offsets[:, None] + np.arange(rows_per_medoid)
        return np.unique(sort_order.take(sorted_indices, mode="clip"))

    def _compute_row_swap_costs(self, candidate_indices: Indices) -> Floats:
        return self._compute_swap_costs(self.dissimilarity.coordinates[candidate_indices])

    def _compute_swap_costs(self, points: Floats) -> Floats:
        """Return the (m, k + 1) costs of m candidate `points`; see `accumulate_swap_costs`."""
        if self._sorted_cache is None:
            sort_order = np.argsort(self.labels.astype(np.uint16), kind="stable")
            cluster_sizes = np.bincount(self.labels, minlength=len(self.medoids))
            cluster_offsets = np.append(0, cluster_sizes.cumsum())
            self._sorted_cache = (
                self.dissimilarity.copy_transposed_coordinates(sort_order),
                cluster_offsets,
                self.medoid_distances.take(sort_order, axis=1),
            )
        metric_spec = self.dissimilarity.metric_spec
        columns, cluster_offsets, medoid_distances = self._sorted_cache
        costs = np.zeros((len(points), len(cluster_offsets)))
        map_slices(
            lambda candidate_slice: accumulate_swap_costs(
                metric_spec,
                points[candidate_slice],
                columns,
                cluster_offsets,
                medoid_distances,
                costs[candidate_slice],
            ),
            len(points),
            columns.size + 6 * len(self.labels),
            MIN_QUERIES_PER_SLICE,
        )
        return costs
