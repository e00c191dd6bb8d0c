"""Scores that distinguish adjacent clusters from the fragments that a small eps produces.

The density has a minimum midway between two adjacent clusters, but not between two fragments.
"""

import numpy as np

from clusterviz.core.array_types import Floats, Indices, Labels
from clusterviz.numerics.group_means import compute_group_means

# Bins 0, 2 and 4 are centered on the first mean (0), the midpoint and the second mean (1).
_BIN_EDGES = np.array([-1, 1, 3, 5, 7, 9]) / 8
_MIN_Z_SCORE = 3
_MIN_DENSITY_RATIO = 1.5
_FRAGMENT_PENALTY = 3


def compute_granularity(labels: Labels) -> float:
    """Return the sum of the square roots of the large clusters' sizes.

    The sum increases when clusters gain rows and when they split.
    """
    return float(np.sqrt(find_large_clusters(labels)[1]).sum())


def score_partition(points: Floats, labels: Labels, min_score: float) -> float:
    """Return the granularity of `labels` minus a penalty for each fragment.

    A fragment is a large cluster with no density minimum between it and the nearest other one.
    Return 0 if there are fewer than two large clusters or the score is at most `min_score`.
    """
    from clusterviz.algorithms.kmeans.assignment import find_nearest_centers

    large_clusters, sizes = find_large_clusters(labels)
    score = compute_granularity(labels)
    if len(large_clusters) < 2 or score <= min_score:
        return 0.0
    means = compute_group_means(points, labels, int(labels.max()) + 1)[large_clusters]
    nearest_mean_indices = find_nearest_centers(points, means)
    for index, mean in enumerate(means):
        squared_distances = np.square(means - mean).sum(axis=1)
        squared_distances[index] = np.inf
        neighbor_index = int(squared_distances.argmin())
        pair_mask = (nearest_mean_indices == index) | (nearest_mean_indices == neighbor_index)
        if not _has_density_minimum_between(points[pair_mask], mean, means[neighbor_index]):
            score -= (1 + _FRAGMENT_PENALTY) * float(np.sqrt(sizes[index]))
            if score <= min_score:
                return 0.0
    return score


def find_large_clusters(labels: Labels) -> tuple[Indices, Indices]:
    """Return the indices and the sizes of the large clusters.

    Small clusters of outliers are excluded, because they appear and disappear at every eps.
    """
    sizes = np.bincount(labels + 1)[1:]
    large_clusters = np.flatnonzero(sizes >= max(10, sizes.max(initial=0) / 30))
    return large_clusters, sizes[large_clusters]


def _has_density_minimum_between(points: Floats, first_mean: Floats, second_mean: Floats) -> bool:
    """Test whether significantly fewer `points` project near the midpoint than near either mean."""
    direction = second_mean - first_mean
    projections = np.einsum("ij,j->i", points - first_mean, direction)
    bin_counts, _ = np.histogram(projections, _BIN_EDGES * (direction @ direction))
    first_count, midpoint_count, second_count = bin_counts[::2]
    peak_count = min(first_count, second_count)
    return bool(
        peak_count > _MIN_DENSITY_RATIO * midpoint_count
        and peak_count - midpoint_count > _MIN_Z_SCORE * np.sqrt(peak_count + midpoint_count)
    )
