"""Kernels that search for the neighbors of each point of a k-d tree.

Queries are identified by their positions in the tree, and distances are reduced distances.
"""

import numpy as np

from clusterviz.core.array_types import Float32Array, Floats, Indices, Mask
from clusterviz.numerics.distance_kernels import (
    MAX_BLOCK_SIZE,
    compute_block_size,
    compute_reduced_distances,
    copy_point,
)
from clusterviz.numerics.jit import kernel, no_alloc_kernel
from clusterviz.numerics.kdtree_kernels import (
    NO_TAG,
    begin_leaf_traversal,
    begin_point_traversal,
    compute_min_box_distance,
    find_first_leaf_from,
    find_next_leaf,
    scan_next_leaf,
)
from clusterviz.numerics.kdtree_types import KdTree, TraversalBuffers
from clusterviz.numerics.metric_spec import MetricSpec
from clusterviz.numerics.simd_kernels import (
    LANE_COUNT,
    broadcast_scalar,
    load_vector,
    reduce_min,
    select_if_less,
    store_vector,
)

MAX_EXACT_FLOAT32_INTEGER = 2**24
_PROBE_COUNT = 16


@no_alloc_kernel
def insert_neighbor(
    neighbor_indices: Indices, neighbor_distances: Floats, row_index: int, distance: float
) -> None:
    """Insert `row_index` into a neighbor list sorted by distance, dropping the last entry."""
    rank = len(neighbor_distances) - 1
    while rank > 0 and neighbor_distances[np.uint64(rank - 1)] > distance:
        target_rank = np.uint64(rank)
        source_rank = np.uint64(rank - 1)
        neighbor_distances[target_rank] = neighbor_distances[source_rank]
        neighbor_indices[target_rank] = neighbor_indices[source_rank]
        rank -= 1
    neighbor_distances[rank] = distance
    neighbor_indices[rank] = row_index


@no_alloc_kernel
def _update_neighbors(
    tree: KdTree,
    query_position: int,
    start: int,
    candidate_count: int,
    candidate_distances: Floats,
    neighbor_indices: Indices,
    neighbor_distances: Floats,
) -> None:
    """Insert the points from position `start` on into the neighbor list of `query_position`."""
    query_neighbors = neighbor_indices[tree.row_indices[query_position]]
    query_distances = neighbor_distances[tree.row_indices[query_position]]
    last_rank = neighbor_indices.shape[1] - 1
    for offset in range(candidate_count):
        if (
            candidate_distances[offset] < query_distances[last_rank]
            and start + offset != query_position
        ):
            insert_neighbor(
                query_neighbors,
                query_distances,
                tree.row_indices[start + offset],
                candidate_distances[offset],
            )


@no_alloc_kernel
def find_neighbors_by_point(
    metric_spec: MetricSpec,
    tree: KdTree,
    buffers: TraversalBuffers,
    query_start: int,
    query_stop: int,
    neighbor_indices: Indices,
    neighbor_distances: Floats,
) -> None:
    """Find the neighbors of the positions `query_start:query_stop`, with one traversal per point.

    `neighbor_indices` and `neighbor_distances` have shape (n, k), are indexed by data row, and list
    the nearest neighbor first. `neighbor_distances` must be filled with infinity beforehand.
    """
    for position in range(query_start, query_stop):
        stack_size = begin_point_traversal(metric_spec, tree, buffers, position)
        leaf_size = 1
        query_distances = neighbor_distances[tree.row_indices[position]]
        while leaf_size:
            start, leaf_size, stack_size = scan_next_leaf(
                metric_spec,
                tree,
                buffers,
                stack_size,
                query_distances[-1],
                tree.row_indices,
                NO_TAG,
            )
            _update_neighbors(
                tree,
                position,
                start,
                leaf_size,
                buffers.distances,
                neighbor_indices,
                neighbor_distances,
            )


@no_alloc_kernel
def _insert_candidate_simd(
    candidate_position: float,
    candidate_distances: Floats,
    neighbor_distances: Floats,
    neighbor_positions: Float32Array,
) -> None:
    """Insert one candidate into all neighbor lists of a leaf, without branching on its rank.

    `neighbor_distances` and `neighbor_positions` have a row per rank and a column per list.
    """
    rank_count, list_count = neighbor_distances.shape
    for list_start in range(0, list_count, LANE_COUNT):
        distances = load_vector(candidate_distances, list_start)
        positions = broadcast_scalar(candidate_position)
        if reduce_min(
            select_if_less(
                distances,
                load_vector(neighbor_distances, (rank_count - 1) * list_count + list_start),
                broadcast_scalar(0),
                broadcast_scalar(1),
            )
        ):
            continue
        for flat_index in range(list_start, neighbor_distances.size, list_count):
            stored_distances = load_vector(neighbor_distances, flat_index)
            stored_positions = load_vector(neighbor_positions, flat_index)
            store_vector(
                neighbor_distances,
                flat_index,
                select_if_less(distances, stored_distances, distances, stored_distances),
            )
            store_vector(
                neighbor_positions,
                flat_index,
                select_if_less(distances, stored_distances, positions, stored_positions),
            )
            positions = select_if_less(distances, stored_distances, stored_positions, positions)
            distances = select_if_less(stored_distances, distances, distances, stored_distances)


@no_alloc_kernel
def _find_leaf_neighbors(
    metric_spec: MetricSpec,
    tree: KdTree,
    buffers: TraversalBuffers,
    leaf: int,
    neighbor_distances: Floats,
    neighbor_positions: Float32Array,
    distance_buffer: Floats,
) -> None:
    """Fill the neighbor lists of all points of `leaf` in one traversal."""
    start = tree.node_ranges[leaf, 0]
    stop = tree.node_ranges[leaf, 1]
    candidate = buffers.distances[: len(tree.columns)]
    stack_size = begin_leaf_traversal(metric_spec, tree, buffers, leaf)
    threshold = np.inf
    for rank in range(len(neighbor_distances)):
        for offset in range(neighbor_distances.shape[1]):
            neighbor_distances[rank, offset] = np.inf if offset < stop - start else -np.inf
    while stack_size:
        node, stack_size = find_next_leaf(
            metric_spec.formula,
            tree,
            buffers,
            buffers.query_upper,
            stack_size,
            threshold,
            tree.row_indices,
            NO_TAG,
        )
        for candidate_position in range(
            tree.node_ranges[node, 0], tree.node_ranges[node, 1] if node >= 0 else 0
        ):
            copy_point(tree.columns, candidate_position, candidate)
            if (
                compute_min_box_distance(
                    metric_spec.formula, tree.bounding_boxes, leaf, candidate, candidate
                )
                < threshold
            ):
                compute_reduced_distances(
                    metric_spec, tree.columns, candidate, start, stop, distance_buffer
                )
                if node == leaf:
                    distance_buffer[candidate_position - start] = np.inf
                _insert_candidate_simd(
                    candidate_position, distance_buffer, neighbor_distances, neighbor_positions
                )
        threshold = 0.0
        for distance in neighbor_distances[-1]:
            threshold = distance if distance > threshold else threshold


@kernel
def find_neighbors_by_leaf(
    metric_spec: MetricSpec,
    tree: KdTree,
    buffers: TraversalBuffers,
    query_start: int,
    query_stop: int,
    neighbor_indices: Indices,
    neighbor_distances: Floats,
) -> None:
    """Find neighbors like `find_neighbors_by_point`, with one traversal per leaf.

    This suits low dimensions, where the points of a leaf share most of their candidates. Positions
    are stored as float32, so the tree may have at most `MAX_EXACT_FLOAT32_INTEGER` points.
    """
    shape = neighbor_indices.shape[1], tree.max_leaf_size + -tree.max_leaf_size % LANE_COUNT
    leaf_distances = np.empty(shape)
    leaf_positions = np.zeros(shape, np.float32)
    distance_buffer = np.zeros(2 * shape[1])
    row_indices = tree.row_indices
    node_ranges = tree.node_ranges
    for leaf in range(
        find_first_leaf_from(tree, query_start), find_first_leaf_from(tree, query_stop)
    ):
        _find_leaf_neighbors(
            metric_spec, tree, buffers, leaf, leaf_distances, leaf_positions, distance_buffer
        )
        for offset in range(node_ranges[leaf, 1] - node_ranges[leaf, 0]):
            row = row_indices[node_ranges[leaf, 0] + offset]
            for rank in range(len(leaf_distances)):
                neighbor_distances[row, rank] = leaf_distances[rank, offset]
                neighbor_indices[row, rank] = row_indices[int(leaf_positions[rank, offset])]


@kernel
def find_neighbors_brute_force(
    metric_spec: MetricSpec,
    tree: KdTree,
    buffers: TraversalBuffers,
    query_start: int,
    query_stop: int,
    neighbor_indices: Indices,
    neighbor_distances: Floats,
) -> None:
    """Find neighbors like `find_neighbors_by_point`, by comparing all pairs of points.

    This suits high dimensions, where bounding boxes prune little. Each block of points is compared
    with all queries while it is in the cache.
    """
    queries = np.empty((query_stop - query_start, len(tree.columns)))
    distance_buffer = np.empty(2 * MAX_BLOCK_SIZE)
    for position in range(query_start, query_stop):
        copy_point(tree.columns, position, queries[position - query_start])
    for start in range(0, len(tree.row_indices), compute_block_size(tree.columns)):
        stop = min(start + compute_block_size(tree.columns), len(tree.row_indices))
        for position in range(query_start, query_stop):
            compute_reduced_distances(
                metric_spec,
                tree.columns,
                queries[position - query_start],
                start,
                stop,
                distance_buffer,
            )
            _update_neighbors(
                tree,
                position,
                start,
                stop - start,
                distance_buffer,
                neighbor_indices,
                neighbor_distances,
            )


@no_alloc_kernel
def estimate_visited_fraction(
    metric_spec: MetricSpec, tree: KdTree, buffers: TraversalBuffers, threshold: float
) -> float:
    """Estimate the fraction of the points that a range search within `threshold` visits."""
    point_count = len(tree.row_indices)
    visited_count = 0
    for probe in range(_PROBE_COUNT):
        stack_size = begin_point_traversal(
            metric_spec, tree, buffers, probe * point_count // _PROBE_COUNT
        )
        while stack_size:
            node, stack_size = find_next_leaf(
                metric_spec.formula,
                tree,
                buffers,
                buffers.query,
                stack_size,
                threshold,
                tree.row_indices,
                NO_TAG,
            )
            visited_count += (
                tree.node_ranges[node, 1] - tree.node_ranges[node, 0] if node >= 0 else 0
            )
    return visited_count / (_PROBE_COUNT * point_count)


@no_alloc_kernel
def find_core_points(
    metric_spec: MetricSpec,
    tree: KdTree,
    buffers: TraversalBuffers,
    query_start: int,
    query_stop: int,
    threshold: float,
    min_points: int,
    core_mask: Mask,
) -> None:
    """Set `core_mask` for the positions `query_start:query_stop`.

    A core point has at least `min_points` points, including itself, at a reduced distance below
    `threshold`.
    """
    for position in range(query_start, query_stop):
        stack_size = begin_point_traversal(metric_spec, tree, buffers, position)
        leaf_size = 1
        neighbor_count = 0
        while leaf_size and neighbor_count < min_points:
            _, leaf_size, stack_size = scan_next_leaf(
                metric_spec, tree, buffers, stack_size, threshold, tree.row_indices, NO_TAG
            )
            for offset in range(leaf_size):
                neighbor_count += buffers.distances[offset] < threshold
        core_mask[position] = neighbor_count >= min_points
