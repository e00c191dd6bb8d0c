"""Numba kernels that reassign points with distance bounds and float32 approximations.

Points are processed in blocks of `LANE_COUNT`. A block's margin is a lower bound on how much
nearer its points are to their own centers than to any other. The block is skipped until the drift
of the centers may exceed that margin (Hamerly, 2010). Float32 dot products then find the nearest
centers. A point whose margin is within the rounding error is recomputed in float64.
"""

from typing import Any, NamedTuple

import numpy as np

from clusterviz.algorithms.kmeans.kernels import find_two_nearest, reassign_row
from clusterviz.core.array_types import Float32Array, Floats, Indices, Labels
from clusterviz.numerics.jit import kernel, no_alloc_kernel, reduction_kernel
from clusterviz.numerics.simd_kernels import (
    LANE_COUNT,
    broadcast_scalar,
    compute_vector_sqrt,
    load_vector,
    multiply_add,
    reduce_min,
    select_if_less,
    store_vector,
)
from clusterviz.numerics.tile_kernels import TILE_SIZE, allocate_tile, load_tile_rows

# In scaled coordinates. A point beyond this gets a squared norm of NaN, so it is always ambiguous.
_MAX_SCALED_NORM = 1e15
_CENTER_BATCH_SIZE = 4


class PointBlocks(NamedTuple):
    """A contiguous range of points that starts at a block boundary."""

    points: Floats
    labels: Labels  # k for an unassigned point and for the padding of the last block
    # Shape (block count, d + 1, LANE_COUNT): the scaled coordinates, then the squared norms.
    float32_points: Float32Array
    margins: Floats  # each block's margin plus the cumulative drift when it was computed
    block_labels: Labels  # the cluster that contains the whole block, or k if there is none


class CenterBuffers(NamedTuple):
    """The centers in both precisions, with the per-cluster state of a reassignment pass."""

    float64_centers: Floats
    float32_centers: Float32Array  # the result of `convert_centers_to_float32`
    scale: float
    cumulative_drift: Floats  # by block label, an upper bound on the total decrease of a margin
    reference_points: Floats  # the origins of the sums in the accumulator


@no_alloc_kernel
def _compute_error_bound(feature_count: int) -> float:
    """Return a bound on the error of a float32 squared distance.

    The bound is relative to the squared norms of the point and the center.
    """
    return (feature_count + 16) * 2.0**-23


@reduction_kernel
def convert_points_to_float32(
    points: Floats, origin: Floats, data_scale: float, float32_points: Float32Array
) -> None:
    """Fill `float32_points` with `(points - origin) / data_scale` and the squared norms.

    The last block is padded with copies of the last point.
    """
    dimension_count = points.shape[1]
    inverse_scale = 1 / data_scale
    for block_index in range(len(float32_points)):
        for lane in range(LANE_COUNT):
            row = np.uint64(min(block_index * LANE_COUNT + lane, len(points) - 1))
            squared_norm = 0.0
            for axis in range(dimension_count):
                value = (points[row, axis] - origin[axis]) * inverse_scale
                float32_points[block_index, axis, lane] = value
                squared_norm += value * value
            float32_points[block_index, dimension_count, lane] = (
                squared_norm if squared_norm < _MAX_SCALED_NORM**2 else np.nan
            )


@kernel
def convert_centers_to_float32(centers: Floats, origin: Floats, data_scale: float) -> Float32Array:
    """Return a row per scaled center: -2 times its coordinates, then its squared norm.

    The squared norm is reduced by the error bound. Infinitely distant centers pad the row count
    to a multiple of `_CENTER_BATCH_SIZE`. If any center exceeds `_MAX_SCALED_NORM`, all squared
    norms are infinite, which makes every point ambiguous.
    """
    k, dimension_count = centers.shape
    float32_centers = np.zeros((k + -k % _CENTER_BATCH_SIZE, dimension_count + 1), np.float32)
    all_in_range = True
    for center_index in range(k):
        squared_norm = 0.0
        for axis in range(dimension_count):
            value = (centers[center_index, axis] - origin[axis]) / data_scale
            float32_centers[center_index, axis] = -2 * value
            squared_norm = squared_norm + value * value
        float32_centers[center_index, dimension_count] = squared_norm * (
            1 - _compute_error_bound(dimension_count)
        )
        all_in_range &= squared_norm < _MAX_SCALED_NORM**2
    for center_index in range(k if all_in_range else 0, len(float32_centers)):
        float32_centers[center_index, dimension_count] = np.inf
    return float32_centers


@no_alloc_kernel
def _update_ranking(ranking: Any, value: Any, center_index: int) -> Any:
    """Merge `value`, the vector for `center_index`, into `ranking` and return the result.

    A ranking holds, per lane, the best center's index and the two smallest values.
    """
    best_index, best_value, second_value = ranking
    displaced_value = select_if_less(value, best_value, best_value, value)
    return (
        select_if_less(value, best_value, broadcast_scalar(center_index), best_index),
        select_if_less(best_value, value, best_value, value),
        select_if_less(displaced_value, second_value, displaced_value, second_value),
    )


@no_alloc_kernel
def _approximate_nearest_centers(
    float32_points: Float32Array, offset: int, centers: Float32Array, nearest: Float32Array
) -> None:
    """Find the nearest centers for the block at the flat index `offset` of `float32_points`.

    `nearest` receives `LANE_COUNT` center indices, then a lower bound on each point's margin,
    which is 0 if the point is ambiguous.
    """
    dimension_count = centers.shape[1] - 1
    ranking = broadcast_scalar(0), broadcast_scalar(np.inf), broadcast_scalar(np.inf)
    for batch_start in range(0, len(centers), _CENTER_BATCH_SIZE):
        center_a = centers[batch_start]
        center_b = centers[batch_start + 1]
        center_c = centers[batch_start + 2]
        center_d = centers[batch_start + 3]
        # A score is the squared distance minus the point's squared norm.
        score_a = broadcast_scalar(center_a[dimension_count])
        score_b = broadcast_scalar(center_b[dimension_count])
        score_c = broadcast_scalar(center_c[dimension_count])
        score_d = broadcast_scalar(center_d[dimension_count])
        for axis in range(dimension_count):
            x = load_vector(float32_points, offset + axis * LANE_COUNT)
            score_a = multiply_add(score_a, x, broadcast_scalar(center_a[axis]))
            score_b = multiply_add(score_b, x, broadcast_scalar(center_b[axis]))
            score_c = multiply_add(score_c, x, broadcast_scalar(center_c[axis]))
            score_d = multiply_add(score_d, x, broadcast_scalar(center_d[axis]))
        ranking = _update_ranking(
            _update_ranking(ranking, score_a, batch_start), score_b, batch_start + 1
        )
        ranking = _update_ranking(
            _update_ranking(ranking, score_c, batch_start + 2), score_d, batch_start + 3
        )
    squared_norms = load_vector(float32_points, offset + dimension_count * LANE_COUNT)
    error_bound = _compute_error_bound(dimension_count)
    # The nearest center's squared norm is at most twice the point's squared norm plus twice their
    # squared distance.
    nearest_upper_bound = compute_vector_sqrt(
        multiply_add(
            multiply_add(
                broadcast_scalar(1e-30), squared_norms, broadcast_scalar(1 + 5 * error_bound)
            ),
            ranking[1],
            broadcast_scalar(1),
        )
    )
    second_lower_bound = compute_vector_sqrt(
        multiply_add(
            multiply_add(
                broadcast_scalar(-1e-30), squared_norms, broadcast_scalar(1 - error_bound)
            ),
            ranking[2],
            broadcast_scalar(1),
        )
    )
    store_vector(nearest, 0, ranking[0])
    margins = multiply_add(
        second_lower_bound, nearest_upper_bound, broadcast_scalar(-1 - 4 * error_bound)
    )
    store_vector(
        nearest,
        LANE_COUNT,
        select_if_less(broadcast_scalar(0), margins, margins, broadcast_scalar(0)),
    )


@no_alloc_kernel
def _has_unequal_lane(left: Any, right: Any) -> bool:
    return bool(
        reduce_min(
            select_if_less(
                left,
                right,
                broadcast_scalar(0),
                select_if_less(right, left, broadcast_scalar(0), broadcast_scalar(1)),
            )
        )
        == 0
    )


@kernel
def _reassign_exactly(
    blocks: PointBlocks, row_indices: Indices, centers: CenterBuffers, accumulator: Floats
) -> int:
    """Reassign `row_indices` by float64 distances, and return the number of changed labels."""
    tile = allocate_tile(blocks.points.shape[1])
    pair_distances = allocate_tile(2)
    nearest = allocate_tile(3)
    reassigned_count = 0
    for tile_start in range(0, len(row_indices), TILE_SIZE):
        tile_rows = row_indices[tile_start : tile_start + TILE_SIZE]
        load_tile_rows(tile, blocks.points, tile_rows)
        find_two_nearest(tile, centers.float64_centers, pair_distances, nearest)
        for slot in range(len(tile_rows)):
            if blocks.labels[tile_rows[slot]] != nearest[0, slot]:
                reassigned_count += reassign_row(
                    blocks.points,
                    blocks.labels,
                    tile_rows[slot],
                    int(nearest[0, slot]),
                    centers.reference_points,
                    accumulator,
                )
    return reassigned_count


@no_alloc_kernel
def _reassign_approximately(
    blocks: PointBlocks,
    centers: CenterBuffers,
    accumulator: Floats,
    nearest: Float32Array,
    ambiguous_indices: Indices,
) -> tuple[int, int]:
    """Reassign the unambiguous points of each block whose margin has expired.

    Return the number of changed labels and the number of entries written to `ambiguous_indices`.
    """
    labels = blocks.labels
    cumulative_drift = centers.cumulative_drift
    ambiguous_count = 0
    reassigned_count = 0
    for block_index in range(len(blocks.margins)):
        if (
            blocks.margins[block_index]
            > cumulative_drift[np.uint32(blocks.block_labels[block_index])]
        ):
            continue
        _approximate_nearest_centers(
            blocks.float32_points,
            block_index * blocks.float32_points.shape[1] * LANE_COUNT,
            centers.float32_centers,
            nearest,
        )
        row_start = block_index * LANE_COUNT
        nearest_labels = load_vector(nearest, 0)
        min_margin = reduce_min(load_vector(nearest, LANE_COUNT))
        if min_margin == 0 or _has_unequal_lane(nearest_labels, load_vector(labels, row_start)):
            for lane in range(min(LANE_COUNT, len(blocks.points) - row_start)):
                if nearest[LANE_COUNT + lane] == 0:
                    ambiguous_indices[ambiguous_count] = row_start + lane
                    ambiguous_count = ambiguous_count + 1
                elif labels[np.uint64(row_start + lane)] != np.int32(nearest[lane]):
                    reassigned_count += reassign_row(
                        blocks.points,
                        blocks.labels,
                        row_start + lane,
                        int(nearest[lane]),
                        centers.reference_points,
                        accumulator,
                    )
        block_label = (
            len(cumulative_drift) - 1
            if _has_unequal_lane(nearest_labels, broadcast_scalar(nearest[0]))
            else int(nearest[0])
        )
        blocks.block_labels[block_index] = block_label
        blocks.margins[block_index] = (
            min_margin * centers.scale + cumulative_drift[np.uint64(block_label)]
        ) * (1 - 1e-11)
    return reassigned_count, ambiguous_count


@kernel
def reassign_blocks(blocks: PointBlocks, centers: CenterBuffers, accumulator: Floats) -> int:
    """Assign the points of `blocks` to their nearest centers, updating `accumulator`.

    Return the number of changed labels.
    """
    nearest = np.empty(2 * LANE_COUNT, np.float32)
    ambiguous_indices = np.empty(len(blocks.labels), np.int64)
    reassigned_count, ambiguous_count = _reassign_approximately(
        blocks, centers, accumulator, nearest, ambiguous_indices
    )
    return reassigned_count + _reassign_exactly(
        blocks, ambiguous_indices[:ambiguous_count], centers, accumulator
    )
