"""Numba kernels of k-means, each of which processes one slice of the rows.

An `accumulator` has shape (k, d + 2). A cluster's row holds the sum of its points' offsets from
its reference point, then the sum of their squared norms, then the point count. Distance ties go
to the center with the lower index.
"""

import numpy as np

from clusterviz.core.array_types import Floats, Indices, Integer, Labels
from clusterviz.numerics.jit import kernel, no_alloc_kernel, no_alloc_reduction_kernel
from clusterviz.numerics.tile_kernels import (
    TILE_SIZE,
    allocate_tile,
    compute_tile_squared_distances,
    load_tile_range,
)


@kernel
def find_two_nearest(
    tile: Floats, centers: Floats, pair_distances: Floats, nearest: Floats
) -> None:
    """Find the two nearest `centers` of each point in `tile`.

    The three rows of `nearest` receive the index of the nearest center, its squared distance and
    the second smallest squared distance. `pair_distances` is a scratch buffer with two rows.
    """
    for slot in range(TILE_SIZE):
        nearest[0, slot] = 0.0
        nearest[1, slot] = np.inf
        nearest[2, slot] = np.inf
    for center_index in range(0, len(centers), 2):
        compute_tile_squared_distances(tile, centers, center_index, pair_distances)
        padding_penalty = 0.0 if center_index + 1 < len(centers) else np.inf
        for slot in range(TILE_SIZE):
            even_distance = pair_distances[0, slot]
            odd_distance = pair_distances[1, slot] + padding_penalty
            low = odd_distance if odd_distance < even_distance else even_distance
            high = even_distance if odd_distance < even_distance else odd_distance
            low_index = center_index + (1.0 if odd_distance < even_distance else 0.0)
            best_index = nearest[0, slot]
            best_distance = nearest[1, slot]
            second_distance = nearest[2, slot]
            displaced_distance = best_distance if low < best_distance else low
            second_distance = high if high < second_distance else second_distance
            nearest[0, slot] = low_index if low < best_distance else best_index
            nearest[1, slot] = low if low < best_distance else best_distance
            nearest[2, slot] = (
                displaced_distance if displaced_distance < second_distance else second_distance
            )


@kernel
def fill_nearest_labels(points: Floats, centers: Floats, labels: Labels, distances: Floats) -> None:
    """Fill `labels` with the index of each point's nearest center.

    Unless it has no rows, `distances` (n, 2) receives the two smallest squared distances.
    """
    tile = allocate_tile(points.shape[1])
    pair_distances = allocate_tile(2)
    nearest = allocate_tile(3)
    for row_start in range(0, len(points), TILE_SIZE):
        row_count = load_tile_range(tile, points, row_start)
        find_two_nearest(tile, centers, pair_distances, nearest)
        for slot in range(row_count):
            labels[np.uint64(row_start + slot)] = nearest[0, slot]
        for slot in range(row_count if len(distances) else 0):
            distances[row_start + slot, 0] = nearest[1, slot]
            distances[row_start + slot, 1] = nearest[2, slot]


@no_alloc_reduction_kernel
def accumulate_row(
    points: Floats,
    row: int,
    cluster: Integer,
    sign: float,
    reference_points: Floats,
    accumulator: Floats,
) -> None:
    """Add `points[row]` to `accumulator[cluster]` if `sign` is 1, or subtract it if -1."""
    dimension_count = points.shape[1]
    squared_distance = 0.0
    row_index = np.uint64(row)
    cluster_index = np.uint64(cluster)
    for axis in range(dimension_count):
        difference = points[row_index, axis] - reference_points[cluster_index, axis]
        accumulator[cluster_index, axis] += sign * difference
        squared_distance += difference * difference
    accumulator[cluster_index, dimension_count] += sign * squared_distance
    accumulator[cluster_index, dimension_count + 1] += sign


@no_alloc_kernel
def accumulate_rows(
    points: Floats, labels: Labels, reference_points: Floats, accumulator: Floats
) -> None:
    """Add each of `points` to the row of `accumulator` that `labels` gives."""
    for row in range(len(points)):
        accumulate_row(points, row, np.int64(labels[row]), 1.0, reference_points, accumulator)


@no_alloc_kernel
def reassign_row(
    points: Floats,
    labels: Labels,
    row: int,
    new_cluster: Integer,
    reference_points: Floats,
    accumulator: Floats,
) -> int:
    """Move `row` to `new_cluster` in `labels` and `accumulator`, and return the move count, 1.

    A label of k means that the row is unassigned.
    """
    if labels[row] < len(reference_points):
        accumulate_row(points, row, np.int64(labels[row]), -1.0, reference_points, accumulator)
    accumulate_row(points, row, new_cluster, 1.0, reference_points, accumulator)
    labels[row] = new_cluster
    return 1


@no_alloc_kernel
def relabel_rows(
    points: Floats,
    labels: Labels,
    new_labels: Labels,
    reference_points: Floats,
    accumulator: Floats,
) -> int:
    """Apply `new_labels` to `labels` and `accumulator`, and return the number of changed rows."""
    reassigned_count = 0
    for row in range(len(points)):
        if labels[row] != new_labels[row]:
            reassigned_count += reassign_row(
                points, labels, row, np.int64(new_labels[row]), reference_points, accumulator
            )
    return reassigned_count


@kernel
def collect_distinct_rows(
    points: Floats, candidate_indices: Indices, selected_indices: Indices, selected_count: int
) -> int:
    """Append to `selected_indices[:selected_count]` each candidate that duplicates none of them.

    Stop when `selected_indices` is full, and return the new `selected_count`.
    """
    for row in candidate_indices:
        if selected_count == len(selected_indices):
            break
        is_duplicate = False
        for selected_row in selected_indices[:selected_count]:
            axis = 0
            while axis < points.shape[1] and points[row, axis] == points[selected_row, axis]:
                axis += 1
            if axis == points.shape[1]:
                is_duplicate = True
                break
        if not is_duplicate:
            selected_indices[selected_count] = row
            selected_count += 1
    return selected_count
