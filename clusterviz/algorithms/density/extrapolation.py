"""Extrapolation of the DBSCAN parameters that were chosen on a sample to all rows.

Additional rows fill the sparse regions between clusters, so the sample's eps can merge them. A
smaller eps keeps them separate, but splits their sparse borders into hundreds of fragments. Raising
`min_points` in proportion to the row count preserves the density threshold, and so the partition.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from clusterviz.algorithms.density.cluster_expansion import ClusterExpansion
from clusterviz.algorithms.density.eps_scoring import find_large_clusters
from clusterviz.core.array_types import Indices, Labels
from clusterviz.numerics.comparison_metrics import compute_contingency_table
from clusterviz.numerics.dissimilarity import Dissimilarity
from clusterviz.numerics.kdtree import build_kdtree
from clusterviz.numerics.kdtree_types import KdTree

_THRESHOLD_FACTORS = 1.0, 1.5, 2.25  # multiples of the sample's density threshold
_MAX_NEIGHBOR_RATIO = 50.0  # a higher ratio slows the searches, so eps is reduced instead
_BISECTION_COUNT = 5


class ParameterCandidate(NamedTuple):
    """Values of `eps` and `min_points`, with the clusters that they produce on all rows."""

    eps: float
    min_points: int
    expansion: ClusterExpansion


@dataclass(frozen=True, eq=False)
class SamplePartition:
    """The `labels` that `eps` and `min_points` produce on the `row_indices` of `dissimilarity`."""

    dissimilarity: Dissimilarity
    row_indices: Indices
    labels: Labels
    eps: float
    min_points: int

    def extrapolate_parameters(
        self, row_ratio: float, distance_ratio: float, *, can_raise_min_points: bool
    ) -> ParameterCandidate:
        """Return parameters that preserve the sample's large clusters on all rows.

        `row_ratio` is the row count divided by the sample size. `distance_ratio` is the k-distance
        among all rows divided by the k-distance within the sample.
        """
        baseline = self._evaluate_parameters(self.eps, self.min_points)
        is_separated = self._has_separate_clusters(baseline)
        has_new_clusters = baseline.expansion.visited_labels.max(initial=-1) > self.labels.max()
        if can_raise_min_points and (has_new_clusters or not is_separated):
            for candidate in self._iter_raised_thresholds(row_ratio, distance_ratio):
                if self._has_separate_clusters(candidate):
                    return candidate
        if is_separated:
            return baseline
        return self._shrink_eps(self.eps * distance_ratio**2) or baseline

    def _shrink_eps(self, min_eps: float) -> ParameterCandidate | None:
        """Bisect for the largest eps above `min_eps` that keeps the large clusters separate."""
        best_candidate = None
        low, high = min_eps, self.eps
        for _ in range(_BISECTION_COUNT):
            candidate = self._evaluate_parameters(float(np.sqrt(low * high)), self.min_points)
            overlaps = self._count_overlaps(candidate)
            if _has_merged_clusters(overlaps):
                high = candidate.eps
                continue
            low = candidate.eps
            if self._are_large_clusters_preserved(overlaps):
                best_candidate = candidate
        return best_candidate

    @cached_property
    def _tree(self) -> KdTree:
        return build_kdtree(self.dissimilarity.coordinates, self.dissimilarity.metric_spec)

    def _iter_raised_thresholds(
        self, row_ratio: float, distance_ratio: float
    ) -> Iterator[ParameterCandidate]:
        """Yield one candidate with a raised `min_points` for each of `_THRESHOLD_FACTORS`.

        The neighbor count within eps is assumed to follow the power law that the two ratios imply.
        """
        neighbor_ratio = min(row_ratio, _MAX_NEIGHBOR_RATIO)
        eps = self.eps * distance_ratio ** (1 - np.log(neighbor_ratio) / np.log(row_ratio))
        for factor in _THRESHOLD_FACTORS:
            neighbor_count = int(np.ceil((self.min_points - 1) * neighbor_ratio * factor))
            yield self._evaluate_parameters(float(eps), neighbor_count + 1)

    def _evaluate_parameters(self, eps: float, min_points: int) -> ParameterCandidate:
        return ParameterCandidate(
            eps,
            min_points,
            ClusterExpansion.from_dissimilarity(self.dissimilarity, eps, min_points, self._tree),
        )

    def _count_overlaps(self, candidate: ParameterCandidate) -> Indices:
        """Count, for each large cluster of the sample, its rows in each cluster of `candidate`."""
        labels = candidate.expansion.compute_labels(len(self.dissimilarity))[self.row_indices]
        large_clusters = find_large_clusters(self.labels)[0]
        # Noise is shifted to column 0, so the table keeps all its rows even if every label is -1.
        return compute_contingency_table(self.labels, labels + 1)[large_clusters, 1:]

    def _are_large_clusters_preserved(self, overlaps: Indices) -> bool:
        """Test whether most rows of each large cluster of the sample are in one cluster."""
        sizes = find_large_clusters(self.labels)[1]
        return bool(np.all(2 * overlaps.max(axis=1, initial=0) > sizes))

    def _has_separate_clusters(self, candidate: ParameterCandidate) -> bool:
        """Test whether most of each large cluster of the sample is in a cluster of its own."""
        overlaps = self._count_overlaps(candidate)
        return self._are_large_clusters_preserved(overlaps) and not _has_merged_clusters(overlaps)


def _has_merged_clusters(overlaps: Indices) -> bool:
    """Test whether two rows of `overlaps` have their maximum in the same column."""
    if not overlaps.size:
        return False
    best_columns = overlaps[overlaps.any(axis=1)].argmax(axis=1)
    return len(np.unique(best_columns)) < len(best_columns)
