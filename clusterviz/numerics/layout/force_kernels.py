"""Kernels that compute the forces on the points of a planar layout, in float32.

Each point's force depends only on the current coordinates, so slices of points are independent and
the result does not depend on the number of threads. The similarity of two points at the squared
distance s is 1 / (1 + a s^b), where a = b = 1 for t-SNE.
"""

import numpy as np
from numpy.typing import NDArray

from clusterviz.core.array_types import Float32Array, Floats, Indices
from clusterviz.numerics.jit import no_alloc_reduction_kernel, reduction_kernel
from clusterviz.numerics.kdtree_types import KdTree

NEGATIVE_SAMPLE_COUNT = 64
_ONE = np.float32(1)
_ONE_BITS = np.int32(127 << 23)
_MIN_SQUARED_DISTANCE = np.float32(1e-12)
_REPULSION_SOFTENING = np.float32(1e-3)
_MAX_FORCE = np.float32(4)
_MAX_SQUARED_ANGLE = 0.8  # a node is one mass if its diagonal over its distance is below the root
_EDGE_BUFFER_SIZE = 2048


@no_alloc_reduction_kernel
def _approximate_power(base: np.float32, exponent: np.float32) -> np.float32:
    """Return `base ** exponent` to a few percent by scaling its bits, which vectorizes."""
    log_bits = np.float32(np.float32(base).view(np.int32) - _ONE_BITS)
    return np.int32(np.int32(log_bits * exponent) + _ONE_BITS).view(np.float32)


@reduction_kernel
def compute_attraction(
    points: Float32Array,
    offsets: NDArray[np.int32],
    targets: NDArray[np.int32],
    weights: Float32Array,
    a: np.float32,
    b: np.float32,
    row_start: int,
    row_stop: int,
    forces: Float32Array,
) -> None:
    """Set `forces` to the pull along the edges of a CSR matrix, for `row_start:row_stop`.

    The offsets of many rows' edges are gathered first, so that the arithmetic is one long loop.
    """
    max_degree = np.diff(offsets[row_start : row_stop + 1]).max()
    dx = np.empty(_EDGE_BUFFER_SIZE + max_degree, np.float32)
    dy = np.empty_like(dx)
    while row_start < row_stop:
        first_edge = offsets[row_start]
        batch_stop = row_start
        while batch_stop < row_stop and offsets[batch_stop] - first_edge < _EDGE_BUFFER_SIZE:
            x, y = points[batch_stop, 0], points[batch_stop, 1]
            for edge in range(offsets[batch_stop], offsets[batch_stop + 1]):
                target = np.uint32(targets[np.uint64(edge)])
                dx[np.uint64(edge - first_edge)] = points[target, 0] - x
                dy[np.uint64(edge - first_edge)] = points[target, 1] - y
            batch_stop += 1
        batch_weights = weights[first_edge : offsets[batch_stop]]
        for index in range(len(batch_weights)):
            squared_distance = dx[index] * dx[index] + dy[index] * dy[index] + _MIN_SQUARED_DISTANCE
            scaled_power = a * _approximate_power(squared_distance, b)
            factor = (
                batch_weights[index] * b * scaled_power / (squared_distance * (_ONE + scaled_power))
            )
            dx[index] *= factor
            dy[index] *= factor
        for row in range(row_start, batch_stop):
            force_x = force_y = np.float32(0)
            for index in range(offsets[row] - first_edge, offsets[row + 1] - first_edge):
                force_x += dx[np.uint64(index)]
                force_y += dy[np.uint64(index)]
            forces[row, 0] = force_x
            forces[row, 1] = force_y
        row_start = batch_stop


@no_alloc_reduction_kernel
def add_sampled_repulsion(
    points: Float32Array,
    shuffled_columns: Float32Array,
    strengths: Float32Array,
    a: np.float32,
    b: np.float32,
    epoch_key: np.uint64,
    row_start: int,
    row_stop: int,
    forces: Float32Array,
) -> None:
    """Add UMAP's repulsion to `forces`, from a sample of points for each of `row_start:row_stop`.

    A sample is a window of `shuffled_columns` (2 x m), which needs no gather. Its start is a hash
    of the row and `epoch_key`.
    """
    window_count = np.uint64(shuffled_columns.shape[1] - NEGATIVE_SAMPLE_COUNT + 1)
    for row in range(row_start, row_stop):
        key = (np.uint64(row) + epoch_key) * np.uint64(0x9E3779B97F4A7C15)
        key = (key ^ (key >> np.uint64(29))) * np.uint64(0xBF58476D1CE4E5B9)
        start = np.int64((key >> np.uint64(32)) * window_count >> np.uint64(32))
        sample_xs = shuffled_columns[0, start : start + NEGATIVE_SAMPLE_COUNT]
        sample_ys = shuffled_columns[1, start : start + NEGATIVE_SAMPLE_COUNT]
        x, y = points[row, 0], points[row, 1]
        force_x = force_y = np.float32(0)
        for index in range(len(sample_xs)):
            dx = x - sample_xs[index]
            dy = y - sample_ys[index]
            squared_distance = dx * dx + dy * dy + _REPULSION_SOFTENING
            factor = b / (squared_distance * (_ONE + a * _approximate_power(squared_distance, b)))
            force_x += min(max(factor * dx, -_MAX_FORCE), _MAX_FORCE)
            force_y += min(max(factor * dy, -_MAX_FORCE), _MAX_FORCE)
        forces[row, 0] += strengths[row] * force_x
        forces[row, 1] += strengths[row] * force_y


@no_alloc_reduction_kernel
def apply_adam_step(
    points: Float32Array,
    forces: Float32Array,
    moments: Float32Array,
    step_size: np.float32,
    start: int,
    stop: int,
    moved_points: Float32Array,
) -> None:
    """Write the flat coordinates `start:stop` after one step of Adam (Kingma and Ba, 2015).

    The rows of `moments` are the running means of the forces and of their squares.
    """
    for index in range(np.uint64(start), np.uint64(stop)):
        force = forces[index]
        mean = moments[0, index] = np.float32(0.5) * (moments[0, index] + force)
        mean_square = np.float32(0.9) * moments[1, index] + np.float32(0.1) * force * force
        moments[1, index] = mean_square
        moved_points[index] = points[index] + step_size * mean / (
            np.sqrt(mean_square) + np.float32(1e-7)
        )


@reduction_kernel
def compute_node_centroids(tree: KdTree) -> Floats:
    """Return the mean point of each node of a two-dimensional `tree`."""
    node_count = len(tree.node_ranges)
    sums = np.empty((node_count, 2))
    centroids = np.empty((node_count, 2))
    for node in range(node_count - 1, -1, -1):
        start, stop = tree.node_ranges[node, 0], tree.node_ranges[node, 1]
        for axis in range(2):
            if 2 * node + 1 < node_count:
                sums[node, axis] = sums[2 * node + 1, axis] + sums[2 * node + 2, axis]
            else:
                sums[node, axis] = tree.columns[axis, start:stop].sum()
            centroids[node, axis] = sums[node, axis] / (stop - start)
    return centroids


@no_alloc_reduction_kernel
def _list_sources(
    tree: KdTree, centroids: Floats, leaf: int, stack: Indices, sources: Float32Array
) -> int:
    """Write the x, the y and the mass of all that repels `leaf` into `sources`, and count them."""
    boxes = tree.bounding_boxes
    source_count = 0
    stack[0] = 0
    stack_size = 1
    while stack_size:
        stack_size -= 1
        node = stack[stack_size]
        start, stop = tree.node_ranges[node, 0], tree.node_ranges[node, 1]
        squared_diagonal = squared_gap = 0.0
        for axis in range(2):
            squared_diagonal += (boxes[node, axis, 1] - boxes[node, axis, 0]) ** 2
            center = centroids[node, axis]
            squared_gap += (
                max(boxes[leaf, axis, 0] - center, center - boxes[leaf, axis, 1], 0.0) ** 2
            )
        # The kernel is flat within a unit distance, so a small node is one mass even when near.
        if squared_diagonal < _MAX_SQUARED_ANGLE * (squared_gap + 0.1):
            sources[0, source_count] = centroids[node, 0]
            sources[1, source_count] = centroids[node, 1]
            sources[2, source_count] = stop - start
            source_count += 1
        elif 2 * node + 1 < len(centroids):
            stack[stack_size] = 2 * node + 1
            stack[stack_size + 1] = 2 * node + 2
            stack_size += 2
        else:
            for position in range(start, stop):
                sources[0, source_count] = tree.columns[0, position]
                sources[1, source_count] = tree.columns[1, position]
                sources[2, source_count] = 1
                source_count += 1
    return source_count


@reduction_kernel
def compute_tree_repulsion(
    tree: KdTree, centroids: Floats, leaf_start: int, leaf_stop: int, forces: Float32Array
) -> float:
    """Set `forces` to t-SNE's unnormalized repulsion, for the points of a range of leaves.

    Return the sum of their similarities to all other points. This is the Barnes-Hut approximation
    (van der Maaten, 2014), with one traversal for all points of a leaf.
    """
    sources = np.empty((3, len(tree.row_indices)), np.float32)
    stack = np.empty(66, np.int64)
    total_similarity = 0.0
    first_leaf = len(centroids) // 2
    for leaf in range(first_leaf + leaf_start, first_leaf + leaf_stop):
        source_count = _list_sources(tree, centroids, leaf, stack, sources)
        xs, ys, masses = sources[0], sources[1], sources[2]
        for position in range(tree.node_ranges[leaf, 0], tree.node_ranges[leaf, 1]):
            x, y = np.float32(tree.columns[0, position]), np.float32(tree.columns[1, position])
            force_x = force_y = similarity_sum = np.float32(0)
            for index in range(source_count):
                dx = x - xs[index]
                dy = y - ys[index]
                similarity = _ONE / (_ONE + dx * dx + dy * dy)
                weighted_similarity = masses[index] * similarity
                similarity_sum += weighted_similarity
                force_x += weighted_similarity * similarity * dx
                force_y += weighted_similarity * similarity * dy
            forces[tree.row_indices[position], 0] = force_x
            forces[tree.row_indices[position], 1] = force_y
            total_similarity += (
                np.float64(similarity_sum) - 1
            )  # less the point's similarity to itself
    return total_similarity
