"""Estimation of eps from the data.

An eps at the knee of the k-distance curve makes most points core points, but still disconnects thin
clusters. So eps is increased from the knee until the cluster count reaches a plateau. That merges
adjacent clusters, so smaller values are then scored, as long as a third of the points remain core.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from clusterviz.algorithms.density.cluster_expansion import ClusterExpansion, group_duplicate_rows
from clusterviz.algorithms.density.eps_scoring import compute_granularity, score_partition
from clusterviz.algorithms.density.extrapolation import SamplePartition
from clusterviz.core.array_types import Floats, Indices, Labels
from clusterviz.core.parallel import get_thread_count, map_in_parallel
from clusterviz.numerics.dissimilarity import Dissimilarity
from clusterviz.numerics.distance_bounds import HIGH_DIMENSION_THRESHOLD
from clusterviz.numerics.kdtree import build_kdtree
from clusterviz.numerics.neighbors import find_nearest_neighbors
from clusterviz.numerics.sampling import sample_row_indices

_MAX_EXACT_MIN_POINTS = 20
_MAX_NEIGHBOR_COUNT = 20_000_000
_CURVE_SAMPLE_SIZE = 1000
_EPS_INCREASE_FACTORS = 1.15 ** np.arange(10)
_PLATEAU_LENGTH = 3  # consecutive eps candidates with the same cluster count
_EPS_DECREASE_FACTORS = 0.94 ** np.arange(1, 30)
_MIN_IMPROVEMENT_RATIO = 1.03
_MIN_RELATIVE_SCORE = 0.995  # the top score occurs just before two clusters merge


class EpsEstimate(NamedTuple):
    """The selected `eps` and `min_points`, with the reason to show for `eps`."""

    eps: float
    reason: str
    min_points: int
    expansion: ClusterExpansion | None = None  # for all rows, if the estimation computed it


def compute_k_distances(dissimilarity: Dissimilarity, min_points: int) -> Floats:
    """Return the minimum eps at which each row is a core point, in ascending order."""
    neighbor_count = min(max(min_points, 2), len(dissimilarity)) - 1
    if not neighbor_count:
        return np.zeros(1)
    _, neighbor_distances = find_nearest_neighbors(dissimilarity, neighbor_count)
    return np.sort(neighbor_distances[:, -1])


def is_curve_estimated(row_count: int, min_points: int) -> bool:
    """Return whether the k-distances are sampled, because neighbor lists would take gigabytes."""
    return min_points > _MAX_EXACT_MIN_POINTS and row_count * min_points > _MAX_NEIGHBOR_COUNT


def _estimate_k_distances(dissimilarity: Dissimilarity, min_points: int) -> Floats:
    """Compute exact k-distances for a sample, and resample that curve to one value per row."""
    row_count = len(dissimilarity)
    rank = min(min_points, row_count) - 1
    batches = np.array_split(
        sample_row_indices(row_count, _CURVE_SAMPLE_SIZE), _CURVE_SAMPLE_SIZE // 20
    )
    distances = [
        np.partition(dissimilarity.compute_pairwise(row_indices), rank)[:, rank].copy()
        for row_indices in batches
        if len(row_indices)
    ]
    curve = np.sort(np.concatenate(distances))
    return np.asarray(curve[np.arange(row_count) * len(curve) // row_count])


@dataclass(frozen=True, eq=False)
class LazyKDistances:
    """A callable that computes the k-distances on its first call and caches them.

    Unlike a cached closure, it can be pickled.
    """

    dissimilarity: Dissimilarity
    min_points: int

    @cached_property
    def _k_distances(self) -> Floats:
        if is_curve_estimated(len(self.dissimilarity), self.min_points):
            return _estimate_k_distances(self.dissimilarity, self.min_points)
        return compute_k_distances(self.dissimilarity, self.min_points)

    def __call__(self) -> Floats:
        return self._k_distances


def compute_sample_size(feature_count: int, min_points: int) -> int:
    """Return the maximum number of rows on which to search for eps.

    High-dimensional data gets a smaller sample, because each candidate eps examines all its pairs.
    """
    return max(10_000 if feature_count <= HIGH_DIMENSION_THRESHOLD else 3000, 200 * min_points)


def estimate_eps(
    dissimilarity: Dissimilarity,
    k_distances: Floats,
    min_points: int,
    *,
    can_raise_min_points: bool,
) -> EpsEstimate:
    """Estimate eps from the sorted `k_distances` of all rows.

    For a large table, search a sample and extrapolate the result to all rows. The extrapolation
    may increase `min_points` if `can_raise_min_points` is true.
    """
    distinct_indices = np.arange(len(dissimilarity))
    duplicate_counts = np.ones(len(dissimilarity), np.int64)
    # Duplicate rows carry no information about the spacing of the points.
    if k_distances[0] <= dissimilarity.zero_tolerance:
        first_row_indices, group_indices = group_duplicate_rows(dissimilarity)
        if len(first_row_indices) > 2 * min_points:
            distinct_indices = first_row_indices
            # Duplicates beyond `min_points` do not affect the clusters.
            duplicate_counts = np.bincount(group_indices).clip(max=min_points)
    sample_positions = sample_row_indices(
        len(distinct_indices), compute_sample_size(dissimilarity.dimension_count, min_points)
    )
    sample_indices = distinct_indices[sample_positions]
    sample = dissimilarity.select_rows(sample_indices)
    if len(sample) < len(dissimilarity):
        sample_k_distances = compute_k_distances(sample, min_points)
    else:
        sample_k_distances = k_distances
    eps, reason, labels = _search_eps(
        sample, duplicate_counts[sample_positions], sample_k_distances, min_points
    )
    if len(sample_indices) == len(distinct_indices):
        return EpsEstimate(eps, reason, min_points)
    partition = SamplePartition(dissimilarity, sample_indices, labels, eps, min_points)
    # The fraction is capped, because outliers determine the higher quantiles.
    core_fraction = min(float(np.mean(sample_k_distances <= eps)), 0.99)
    distance = np.quantile(k_distances, core_fraction)
    sample_distance = np.quantile(sample_k_distances, core_fraction)
    distance_ratio = float(distance / sample_distance) if 0 < distance < sample_distance else 1.0
    row_ratio = len(distinct_indices) / len(sample_indices)
    candidate = partition.extrapolate_parameters(
        row_ratio, distance_ratio, can_raise_min_points=can_raise_min_points
    )
    return EpsEstimate(candidate.eps, reason, candidate.min_points, candidate.expansion)


def _search_eps(
    dissimilarity: Dissimilarity, duplicate_counts: Indices, k_distances: Floats, min_points: int
) -> tuple[float, str, Labels]:
    """Return eps, the reason for it, and the labels that it produces.

    Row i of `dissimilarity` is clustered as `duplicate_counts[i]` identical rows.
    """
    points = dissimilarity.coordinates
    last_duplicate_indices = duplicate_counts.cumsum() - 1
    repeated_rows = dissimilarity.select_rows(np.arange(len(points)).repeat(duplicate_counts))
    tree = build_kdtree(repeated_rows.coordinates, repeated_rows.metric_spec)

    def compute_labels(eps: float) -> Labels:
        expansion = ClusterExpansion.from_dissimilarity(repeated_rows, eps, min_points, tree)
        return np.asarray(expansion.compute_labels(len(repeated_rows))[last_duplicate_indices])

    plateau_eps, labels = _find_plateau(
        _iter_eps_candidates(compute_labels, _find_knee(k_distances) * _EPS_INCREASE_FACTORS)
    )
    if dissimilarity.metric_spec.supports_spatial_bounds:
        eps_values = plateau_eps * _EPS_DECREASE_FACTORS
        eps_values = eps_values[eps_values > k_distances[len(k_distances) // 3]].tolist()
        min_score = _MIN_IMPROVEMENT_RATIO * compute_granularity(labels)
        scores = map_in_parallel(
            lambda eps: score_partition(points, compute_labels(eps), min_score), eps_values
        )
        if max(scores, default=0) > min_score:
            is_near_best = np.array(scores) >= _MIN_RELATIVE_SCORE * max(scores)
            smallest_eps = eps_values[np.flatnonzero(is_near_best)[-1]]
            reason = "small enough to separate the clusters that touch"
            return smallest_eps, reason, compute_labels(smallest_eps)
    return plateau_eps, "a radius past the k-distance knee where the clusters are stable", labels


def _find_plateau(candidates: Iterator[tuple[float, Labels]]) -> tuple[float, Labels]:
    """Return the middle candidate of the first plateau in the cluster count.

    Return the first candidate if there is no plateau before the cluster count falls below 2.
    """
    history = []
    for candidate in candidates:
        history.append(candidate)
        cluster_counts = [labels.max() + 1 for _, labels in history[-_PLATEAU_LENGTH:]]
        if cluster_counts[-1] <= 1:
            break
        if cluster_counts.count(cluster_counts[0]) == _PLATEAU_LENGTH:
            return history[-_PLATEAU_LENGTH // 2]
    return history[0]


def _iter_eps_candidates(
    compute_labels: Callable[[float], Labels], eps_values: Floats
) -> Iterator[tuple[float, Labels]]:
    """Yield each eps with its labels, in parallel batches, since one expansion uses one thread."""
    batch_size = min(get_thread_count(), _PLATEAU_LENGTH)
    for start in range(0, len(eps_values), batch_size):
        batch = eps_values[start : start + batch_size].tolist()
        yield from zip(batch, map_in_parallel(compute_labels, batch), strict=True)


def _find_knee(k_distances: Floats) -> float:
    """Return the k-distance at which the upper half of the curve is farthest below its chord."""
    upper_half = k_distances[len(k_distances) // 2 :]
    chord_offsets = np.linspace(upper_half[0], upper_half[-1], len(upper_half)) - upper_half
    knee_index = np.flatnonzero(chord_offsets >= chord_offsets.max() - 1e-9 * upper_half[-1])[-1]
    # The margin keeps the pair at exactly this distance within eps despite rounding errors.
    return float(upper_half[knee_index] * (1 + 1e-6))
