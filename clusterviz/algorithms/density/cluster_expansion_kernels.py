"""Kernels for DBSCAN's breadth-first cluster expansion.

Subtrees without unvisited points are pruned, so a large eps does not increase the cost.
"""

import numpy as np

from clusterviz.core.array_types import Floats, Indices, Mask
from clusterviz.numerics.jit import kernel, no_alloc_kernel, poll_cancellation
from clusterviz.numerics.kdtree_kernels import (
    begin_point_traversal,
    find_child_containing,
    scan_next_leaf,
)
from clusterviz.numerics.kdtree_types import KdTree, TraversalBuffers
from clusterviz.numerics.metric_spec import MetricSpec


@no_alloc_kernel
def _mark_visited(tree: KdTree, unvisited_counts: Indices, position: int) -> None:
    """Decrement the unvisited count of every node that contains `position`."""
    node = 0
    while node < len(unvisited_counts):
        unvisited_counts[node] -= 1
        node = find_child_containing(tree, node, position)


@kernel
def expand_clusters(
    metric_spec: MetricSpec,
    tree: KdTree,
    buffers: TraversalBuffers,
    max_distance: float,
    core_mask: Mask,
    seed_positions: Indices,
    progress_buffer: Floats,
) -> tuple[Indices, Indices]:
    """Expand a cluster from each of `seed_positions` that no earlier cluster has reached.

    Return the tree positions in visiting order, and the depth of each in the breadth-first search
    from its seed. `max_distance` is an exclusive bound on the reduced distance to a neighbor.
    """
    point_count = len(core_mask)
    queue_tail = 0
    queue_head = 0
    queue = np.empty(point_count, np.int64)
    depths = np.empty(point_count, np.int64)
    is_visited = np.zeros(point_count, np.bool_)
    unvisited_counts = np.empty(len(tree.node_ranges), np.int64)
    for node in range(len(unvisited_counts)):
        unvisited_counts[node] = tree.node_ranges[node, 1] - tree.node_ranges[node, 0]
    for seed in seed_positions:
        if not is_visited[seed]:
            queue[queue_tail] = seed
            depths[queue_tail] = 0
            is_visited[seed] = True
            queue_tail += 1
            _mark_visited(tree, unvisited_counts, seed)
        while queue_head < queue_tail and not poll_cancellation(
            progress_buffer, queue_head / point_count
        ):
            position = queue[queue_head]
            neighbor_depth = depths[queue_head] + 1
            queue_head += 1
            stack_size = begin_point_traversal(metric_spec, tree, buffers, position)
            leaf_size = int(core_mask[position])  # 0 skips the search for a border point
            while leaf_size:
                start, leaf_size, stack_size = scan_next_leaf(
                    metric_spec, tree, buffers, stack_size, max_distance, unvisited_counts, 0
                )
                for offset in range(leaf_size):
                    neighbor = start + offset
                    if (buffers.distances[offset] < max_distance) & ~is_visited[
                        np.uint64(neighbor)
                    ]:
                        queue[queue_tail] = neighbor
                        depths[queue_tail] = neighbor_depth
                        is_visited[neighbor] = True
                        queue_tail += 1
                        _mark_visited(tree, unvisited_counts, neighbor)
    return queue[:queue_tail], depths[:queue_tail]
