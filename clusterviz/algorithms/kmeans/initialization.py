"""Initialization methods of k-means, each of which returns the indices of k distinct rows."""

import numpy as np

from clusterviz.algorithms.base import create_distinct_rows_error
from clusterviz.algorithms.kmeans import kernels
from clusterviz.algorithms.kmeans.assignment import estimate_cost_per_point
from clusterviz.core.array_types import Floats, Indices
from clusterviz.core.parallel import map_slices
from clusterviz.core.progress import raise_if_cancelled, report_progress
from clusterviz.numerics.tile_kernels import fill_squared_distances

_BLOCK_SIZE = 4096


def select_distinct_rows(
    points: Floats, k: int, preferred_indices: Indices | None = None
) -> Indices:
    """Return the indices of `k` distinct rows of `points`, trying `preferred_indices` first.

    Raise `InputError` if there are fewer than `k` distinct rows.
    """
    selected_indices = np.empty(min(k, len(points)), np.int64)
    selected_count = 0
    if preferred_indices is not None:
        selected_count = kernels.collect_distinct_rows(
            points, preferred_indices, selected_indices, selected_count
        )
    for block_start in range(0, len(points), _BLOCK_SIZE):
        if selected_count == k:
            break
        raise_if_cancelled()
        block_indices = np.arange(
            block_start, min(block_start + _BLOCK_SIZE, len(points)), dtype=np.int64
        )
        selected_count = kernels.collect_distinct_rows(
            points, block_indices, selected_indices, selected_count
        )
    if selected_count < k:
        raise create_distinct_rows_error(k, selected_count)
    return selected_indices


def select_random_rows(points: Floats, k: int, rng: np.random.Generator) -> Indices:
    """Select `k` distinct rows at random."""
    sampled_indices = rng.choice(len(points), min(len(points), 4 * k + 64), replace=False)
    return select_distinct_rows(points, k, sampled_indices)


def select_farthest_rows(points: Floats, k: int, rng: np.random.Generator) -> Indices:
    """Select `k` rows by farthest-first traversal from a random row (Gonzalez, 1985)."""
    return _select_rows_greedily(points, k, rng, trial_count=0)


def select_kmeans_plus_plus_rows(points: Floats, k: int, rng: np.random.Generator) -> Indices:
    """Select `k` rows by greedy k-means++ (Arthur and Vassilvitskii, 2007)."""
    return _select_rows_greedily(points, k, rng, trial_count=2 + int(np.log(k)))


def _select_rows_greedily(
    points: Floats, k: int, rng: np.random.Generator, trial_count: int
) -> Indices:
    """Select a random row, then repeatedly the best of `trial_count` sampled candidates.

    Candidates are weighted by their squared distance to the nearest selected row. If
    `trial_count` is 0, the only candidate is the farthest row.
    """
    min_squared_distances = np.full(len(points), np.inf)  # to the nearest selected row
    candidate_distances = np.empty((max(trial_count, 1), len(points)))
    selected_indices = np.empty(k, np.int64)
    for index in range(k):
        report_progress("Choosing initial centroids", index / k)
        if index == 0:
            candidate_indices = rng.integers(len(points), size=1)
        elif trial_count:
            candidate_indices = sample_weighted_indices(min_squared_distances, trial_count, rng)
        else:
            candidate_indices = np.array([min_squared_distances.argmax()])
        objectives = _evaluate_candidates(
            points, points[candidate_indices], min_squared_distances, candidate_distances
        )
        best_candidate = objectives.argmin()
        selected_indices[index] = candidate_indices[best_candidate]
        min_squared_distances[:] = candidate_distances[best_candidate]
    return selected_indices


def _evaluate_candidates(
    points: Floats, candidates: Floats, min_squared_distances: Floats, candidate_distances: Floats
) -> Floats:
    """Return the objective that would result from adding each of `candidates` as a center.

    Row i of `candidate_distances` receives `min_squared_distances` as updated for candidate i.
    """

    def evaluate_slice(row_slice: slice) -> Floats:
        fill_squared_distances(points[row_slice], candidates, candidate_distances, row_slice.start)
        distances = candidate_distances[: len(candidates), row_slice]
        np.minimum(distances, min_squared_distances[row_slice], out=distances)
        return np.asarray(distances.sum(axis=1))

    cost_per_point = estimate_cost_per_point(candidates) + 16 * points.shape[1]
    return np.asarray(np.sum(map_slices(evaluate_slice, len(points), cost_per_point), axis=0))


def sample_weighted_indices(
    weights: Floats, sample_count: int, rng: np.random.Generator
) -> Indices:
    """Sample `sample_count` indices with replacement, in proportion to `weights`.

    Sampling a block and then an index within it avoids a cumulative sum over all weights.
    """
    block_starts = np.arange(0, len(weights), _BLOCK_SIZE)

    def sample_index(option_weights: Floats) -> int:
        cumulative_weights = option_weights.cumsum()
        return int(cumulative_weights.searchsorted(cumulative_weights[-1] * (1 - rng.random())))

    block_weights = np.add.reduceat(weights, block_starts)
    sampled_starts = [block_starts[sample_index(block_weights)] for _ in range(sample_count)]
    return np.array(
        [start + sample_index(weights[start : start + _BLOCK_SIZE]) for start in sampled_starts]
    )


INITIALIZERS = {
    "auto": select_kmeans_plus_plus_rows,
    "kmeans++": select_kmeans_plus_plus_rows,
    "random": select_random_rows,
    "farthest": select_farthest_rows,
}
