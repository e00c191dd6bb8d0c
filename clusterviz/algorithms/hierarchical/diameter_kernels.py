"""Kernels that compute the exact diameters of the clusters in a hierarchy.

The diameter of a merged cluster is the maximum of its children's diameters and the largest
distance between a point of one child and a point of the other.

`columns` has shape (dimensions, n) and is in leaf order. `boxes` is a binary tree of bounding
boxes over blocks of positions, stored in heap layout with the root at index 1. It is empty if the
metric does not support spatial bounds. All distances are reduced distances.
"""

import numpy as np

from clusterviz.algorithms.hierarchical.leaf_order_types import LeafOrder
from clusterviz.core.array_types import Floats, Indices
from clusterviz.numerics.distance_kernels import (
    MAX_BLOCK_SIZE,
    compute_reduced_distances,
    copy_point,
)
from clusterviz.numerics.jit import kernel, no_alloc_kernel, poll_cancellation
from clusterviz.numerics.kdtree_kernels import (
    compute_bounding_box,
    compute_max_box_distance,
    partition_at_median,
)
from clusterviz.numerics.metric_spec import SQUARED_EUCLIDEAN, MetricSpec

_LEAF_SIZE = 64  # number of positions in each leaf box
_SORT_CHUNK_SIZE = 4096
_MIN_BALL_CLUSTER_SIZE = 256  # clusters of at least this size get a bounding ball


@no_alloc_kernel
def _fit_boxes(columns: Floats, boxes: Floats, start: int, stop: int) -> None:
    """Recompute the boxes that contain any position in the range [`start`, `stop`)."""
    point_count = columns.shape[1]
    leaf_count = len(boxes) // 2
    low, high = start // _LEAF_SIZE, (stop - 1) // _LEAF_SIZE
    for leaf in range(low, high + 1):
        leaf_start = min(leaf * _LEAF_SIZE, point_count)
        leaf_stop = min((leaf + 1) * _LEAF_SIZE, point_count)
        compute_bounding_box(columns, leaf_start, leaf_stop, boxes[leaf_count + leaf])
    low, high = (leaf_count + low) // 2, (leaf_count + high) // 2
    while low:
        for node in range(low, high + 1):
            for axis in range(len(columns)):
                boxes[node, axis, 0] = min(boxes[2 * node, axis, 0], boxes[2 * node + 1, axis, 0])
                boxes[node, axis, 1] = max(boxes[2 * node, axis, 1], boxes[2 * node + 1, axis, 1])
        low, high = low // 2, high // 2


@kernel
def build_bounding_boxes(columns: Floats) -> Floats:
    """Return the box tree of `columns`, with shape (2 * leaf count, dimensions, 2)."""
    leaf_count = 1
    while leaf_count * _LEAF_SIZE < columns.shape[1]:
        leaf_count *= 2
    boxes = np.empty((2 * leaf_count, len(columns), 2))
    _fit_boxes(columns, boxes, 0, leaf_count * _LEAF_SIZE)
    return boxes


@no_alloc_kernel
def _sort_chunk_spatially(columns: Floats, boxes: Floats, order: Indices, start: int) -> None:
    """Reorder the chunk that begins at `start` by median splits, so that its boxes are small.

    `boxes[0]` belongs to no node and serves as a scratch buffer.
    """
    width = _SORT_CHUNK_SIZE
    while width > _LEAF_SIZE:
        for block_start in range(start, start + _SORT_CHUNK_SIZE, width):
            compute_bounding_box(columns, block_start, block_start + width, boxes[0])
            partition_at_median(
                columns, order, boxes[0], block_start, block_start + width // 2, block_start + width
            )
        width //= 2
    _fit_boxes(columns, boxes, start, start + _SORT_CHUNK_SIZE)


@no_alloc_kernel
def _scan_for_farthest(
    metric_spec: MetricSpec,
    columns: Floats,
    query: Floats,
    start: int,
    stop: int,
    max_distance: float,
    distances: Floats,
) -> tuple[int, float]:
    """Return the position in [`start`, `stop`) that is farthest from `query`, and its distance.

    Return -1 and `max_distance` if no distance exceeds it. `distances` is a scratch buffer.
    """
    farthest_position = -1
    for block_start in range(start, stop, MAX_BLOCK_SIZE):
        block_size = min(MAX_BLOCK_SIZE, stop - block_start)
        farther_count = 0
        compute_reduced_distances(
            metric_spec, columns, query, block_start, block_start + block_size, distances
        )
        for offset in range(block_size):
            farther_count += distances[offset] > max_distance
        for offset in range(block_size if farther_count else 0):
            if distances[offset] > max_distance:
                farthest_position = block_start + offset
                max_distance = distances[offset]
    return farthest_position, max_distance


@no_alloc_kernel
def _find_farthest_point(
    metric_spec: MetricSpec,
    columns: Floats,
    boxes: Floats,
    query: Floats,
    start: int,
    stop: int,
    max_distance: float,
    distances: Floats,
    stack: Indices,
) -> tuple[int, float]:
    """Return the result of `_scan_for_farthest`, pruning the boxes within `max_distance`."""
    if not len(boxes) or stop - start <= 2 * _LEAF_SIZE:
        return _scan_for_farthest(metric_spec, columns, query, start, stop, max_distance, distances)
    leaf_count = len(boxes) // 2
    farthest_position = -1
    stack_size = 0
    low, high = leaf_count + start // _LEAF_SIZE, leaf_count + (stop - 1) // _LEAF_SIZE + 1
    while low < high:  # Push the smallest set of nodes that covers the range.
        stack[stack_size] = low
        stack_size += low % 2
        stack[stack_size] = high - 1
        stack_size += high % 2
        low, high = (low + 1) // 2, high // 2
    while stack_size:
        stack_size -= 1
        node = stack[stack_size]
        if compute_max_box_distance(metric_spec.formula, boxes, node, query) <= max_distance:
            continue
        if node < leaf_count:
            left_bound = compute_max_box_distance(metric_spec.formula, boxes, 2 * node, query)
            right_bound = compute_max_box_distance(metric_spec.formula, boxes, 2 * node + 1, query)
            # The child with the larger bound goes on top of the stack.
            is_left_farther = left_bound > right_bound
            stack[stack_size] = 2 * node + is_left_farther
            stack[stack_size + 1] = 2 * node + 1 - is_left_farther
            stack_size += 2
        else:
            leaf_start = max(start, (node - leaf_count) * _LEAF_SIZE)
            leaf_stop = min(stop, (node - leaf_count + 1) * _LEAF_SIZE)
            position, max_distance = _scan_for_farthest(
                metric_spec, columns, query, leaf_start, leaf_stop, max_distance, distances
            )
            farthest_position = position if position >= 0 else farthest_position
    return farthest_position, max_distance


@kernel
def find_farthest_pair(
    metric_spec: MetricSpec,
    columns: Floats,
    boxes: Floats,
    span: Indices,
    max_distance: float,
    progress_buffer: Floats,
) -> tuple[int, int]:
    """Return the positions of the farthest pair that has one point in each child of a merge.

    `span` is the merge's (start, middle, stop). If no distance exceeds `max_distance`, return the
    first position of each child.
    """
    query = np.empty(len(columns))
    distances = np.empty(2 * MAX_BLOCK_SIZE)
    stack = np.empty(200, np.int64)
    pair = span[0], span[1]
    for position in range(span[1], span[2]):
        if poll_cancellation(progress_buffer, np.nan):
            break
        copy_point(columns, position, query)
        farthest_position, max_distance = _find_farthest_point(
            metric_spec, columns, boxes, query, span[0], span[1], max_distance, distances, stack
        )
        pair = (farthest_position, position) if farthest_position >= 0 else pair
    return pair


@kernel
def compute_node_diameters(
    metric_spec: MetricSpec,
    columns: Floats,
    boxes: Floats,
    leaf_order: LeafOrder,
    progress_buffer: Floats,
) -> Floats:
    """Return the diameter of each of the 2n - 1 nodes. This modifies `columns` and `boxes`.

    Each large cluster has a bounding ball. A point that joins it needs no search if the ball shows
    that the point cannot increase the diameter.

    Single linkage puts nearby points far apart in leaf order, so each chunk of positions is sorted
    spatially as soon as it lies within one cluster.
    """
    point_count = len(leaf_order.row_indices)
    dimension_count = len(columns)
    diameters = np.zeros(2 * point_count - 1)
    box = np.empty((dimension_count, 2))
    query = np.empty(dimension_count)
    distances = np.empty(2 * MAX_BLOCK_SIZE)
    stack = np.empty(200, np.int64)
    # Large clusters start at least `_MIN_BALL_CLUSTER_SIZE` positions apart, so none share a ball.
    ball_count = point_count // _MIN_BALL_CLUSTER_SIZE + 1
    centers = np.empty((ball_count, dimension_count))
    radii = np.empty(ball_count)
    fitted_starts = np.full(ball_count, -1)
    fitted_sizes = np.zeros(ball_count, np.int64)
    permuted_row_indices = leaf_order.row_indices.copy()
    # The triangle inequality holds for reduced distances raised to this exponent.
    exponent = 0.5 if metric_spec.formula == SQUARED_EUCLIDEAN else 1.0
    for merge_index in range(point_count - 1):
        start = leaf_order.spans[merge_index, 0]
        middle = leaf_order.spans[merge_index, 1]
        stop = leaf_order.spans[merge_index, 2]
        diameter = max(
            diameters[leaf_order.children[merge_index, 0]],
            diameters[leaf_order.children[merge_index, 1]],
        )
        ball = start // _MIN_BALL_CLUSTER_SIZE
        has_ball = len(boxes) > 0 and middle - start >= _MIN_BALL_CLUSTER_SIZE
        skip_radius = -1.0
        if has_ball and (
            fitted_starts[ball] != start or middle - start > 1.25 * fitted_sizes[ball]
        ):
            compute_bounding_box(columns, start, middle, box)
            for axis in range(dimension_count):
                centers[ball, axis] = (box[axis, 0] + box[axis, 1]) / 2
            radii[ball] = _scan_for_farthest(
                metric_spec, columns, centers[ball], start, middle, 0.0, distances
            )[1]
            fitted_starts[ball] = start
            fitted_sizes[ball] = middle - start
        radius = radii[ball] ** exponent if has_ball else 0.0
        previous_diameter = -1.0
        for position in range(middle, stop):
            if poll_cancellation(progress_buffer, merge_index / point_count):
                return diameters
            if has_ball:
                if diameter != previous_diameter:
                    skip_radius = max(0.0, diameter**exponent * (1 - 1e-9) - radius) ** (
                        1 / exponent
                    )
                    previous_diameter = diameter
                compute_reduced_distances(
                    metric_spec, columns, centers[ball], position, position + 1, distances
                )
                radii[ball] = max(radii[ball], distances[0])
                if distances[0] < skip_radius:
                    continue
            copy_point(columns, position, query)
            diameter = _find_farthest_point(
                metric_spec, columns, boxes, query, start, middle, diameter, distances, stack
            )[1]
        chunk_start = (middle - 1) // _SORT_CHUNK_SIZE * _SORT_CHUNK_SIZE
        if len(boxes) and start <= chunk_start and middle < chunk_start + _SORT_CHUNK_SIZE <= stop:
            _sort_chunk_spatially(columns, boxes, permuted_row_indices, chunk_start)
        diameters[point_count + merge_index] = diameter
    return diameters
