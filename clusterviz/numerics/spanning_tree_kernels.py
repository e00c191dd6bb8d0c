"""Kernels for Prim's and Boruvka's algorithms. All edge lengths are reduced distances."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from clusterviz.core.array_types import Floats, Indices
from clusterviz.numerics.distance_kernels import (
    MAX_BLOCK_SIZE,
    compute_reduced_distances,
    copy_point,
    find_argmin_below,
    swap_points,
)
from clusterviz.numerics.jit import kernel, no_alloc_kernel, poll_cancellation
from clusterviz.numerics.kdtree_kernels import (
    begin_leaf_traversal,
    begin_point_traversal,
    compute_min_box_distance,
    find_first_leaf_from,
    find_next_leaf,
    find_root,
    scan_next_leaf,
)
from clusterviz.numerics.kdtree_types import KdTree, TraversalBuffers
from clusterviz.numerics.merges import Merges
from clusterviz.numerics.metric_spec import MetricSpec


class SpanningForest(NamedTuple):
    """The state of Boruvka's algorithm, with points indexed by their position in search order.

    A point is external to a component if it belongs to a different component.
    """

    component_labels: Indices
    nearest_external_indices: Indices  # the nearest external point of each point, or -1 if unknown
    external_distances: Floats  # the distance to that point, or a lower bound if it is unknown
    floors: Floats  # no edge of a point is shorter than its floor, which is its core distance


@kernel
def run_prim(
    metric_spec: MetricSpec, columns: Floats, floors: Floats, edges: Merges, progress_buffer: Floats
) -> None:
    """Fill `edges` by Prim's algorithm in linear memory, computing each pairwise distance once.

    This permutes `columns` and `floors`, so that the points outside the tree come first.
    """
    point_count = columns.shape[1]
    row_indices = np.arange(point_count)
    nearest_rows = np.zeros(point_count, np.int64)
    nearest_distances = np.full(point_count, np.inf)
    query = np.empty(len(columns))
    distances = np.empty(2 * MAX_BLOCK_SIZE)
    added_position = 0
    for remaining_count in range(point_count - 1, 0, -1):
        if poll_cancellation(progress_buffer, 1 - (remaining_count / point_count) ** 2):
            return
        added_row = row_indices[added_position]
        added_floor = floors[added_position]
        floors[added_position] = floors[remaining_count]
        min_distance = np.inf
        copy_point(columns, added_position, query)
        swap_points(columns, added_position, remaining_count)
        row_indices[added_position] = row_indices[remaining_count]
        nearest_rows[added_position] = nearest_rows[remaining_count]
        nearest_distances[added_position] = nearest_distances[remaining_count]
        for start in range(0, remaining_count, MAX_BLOCK_SIZE):
            stop = min(start + MAX_BLOCK_SIZE, remaining_count)
            compute_reduced_distances(metric_spec, columns, query, start, stop, distances)
            block_distances = nearest_distances[start:stop]
            block_rows = nearest_rows[start:stop]
            block_floors = floors[start:stop]
            for offset in range(stop - start):
                floor = block_floors[offset] if block_floors[offset] > added_floor else added_floor
                distance = distances[offset] if distances[offset] > floor else floor
                is_closer = distance < block_distances[offset]
                block_distances[offset], block_rows[offset] = (
                    distance if is_closer else block_distances[offset],
                    added_row if is_closer else block_rows[offset],
                )
            best_offset = find_argmin_below(block_distances, stop - start, min_distance)
            if best_offset >= 0:
                added_position = start + best_offset
                min_distance = block_distances[best_offset]
        edge_index = point_count - 1 - remaining_count
        edges.pairs[edge_index, 0] = nearest_rows[added_position]
        edges.pairs[edge_index, 1] = row_indices[added_position]
        edges.heights[edge_index] = min_distance


@no_alloc_kernel
def _find_nearest_external_point(
    metric_spec: MetricSpec,
    tree: KdTree,
    buffers: TraversalBuffers,
    forest: SpanningForest,
    node_tags: Indices,
    position: int,
    max_distance: float,
) -> tuple[int, float]:
    """Return the nearest point outside the component of `position`, and its distance.

    Return -1 and `max_distance` if no such point is nearer than `max_distance`.
    """
    stack_size = begin_point_traversal(metric_spec, tree, buffers, position)
    component = forest.component_labels[position]
    own_floor = forest.floors[position]
    nearest_position = -1
    while own_floor < max_distance:
        start, leaf_size, stack_size = scan_next_leaf(
            metric_spec, tree, buffers, stack_size, max_distance, node_tags, component
        )
        if not leaf_size:
            break
        leaf_components = forest.component_labels[start : start + leaf_size]
        leaf_floors = forest.floors[start : start + leaf_size]
        for offset in range(leaf_size):
            distance = max(buffers.distances[offset], leaf_floors[offset], own_floor)
            distance = distance if leaf_components[offset] != component else np.inf
            nearest_position = start + offset if distance < max_distance else nearest_position
            max_distance = distance if distance < max_distance else max_distance
    return nearest_position, max_distance


@no_alloc_kernel
def update_edges_from_neighbors(
    forest: SpanningForest,
    neighbor_indices: Indices,
    neighbor_distances: Floats,
    min_edge_lengths: Floats,
) -> bool:
    """Lower each component's entry in `min_edge_lengths`, using only edges that need no search.

    A point whose nearest external point has joined its component takes the nearest external point
    among `neighbor_indices`, if no point beyond that list can be nearer. Return whether some point
    is left without one.
    """
    component_labels, external_indices, external_distances, floors = forest
    needs_search = False
    for position in range(len(component_labels)):
        component = component_labels[position]
        if (
            external_indices[position] >= 0
            and component_labels[external_indices[position]] == component
        ):
            external_indices[position] = -1
            list_radius = neighbor_distances[position, -1]
            best_distance = np.inf
            is_within_list = external_distances[position] <= list_radius
            for rank in range(neighbor_indices.shape[1] if is_within_list else 0):
                lower_bound = max(neighbor_distances[position, rank], floors[position])
                if lower_bound >= best_distance:
                    break
                other = neighbor_indices[position, rank]
                distance = max(lower_bound, floors[other])
                is_better = distance < best_distance and distance <= list_radius
                if is_better and component_labels[other] != component:
                    external_indices[position] = other
                    best_distance = distance
            if is_within_list:
                external_distances[position] = min(best_distance, list_radius)
        if external_indices[position] >= 0:
            min_edge_lengths[component] = min(
                min_edge_lengths[component], external_distances[position]
            )
        else:
            needs_search = True
    return needs_search


@no_alloc_kernel
def _compute_leaf_external_distance(
    metric_spec: MetricSpec,
    tree: KdTree,
    buffers: TraversalBuffers,
    leaf: int,
    forest: SpanningForest,
    node_tags: Indices,
    max_distance: float,
) -> float:
    """Return the distance from the bounding box of `leaf` to the nearest external point.

    All points of `leaf` must be in one component. The result is at most `max_distance`.
    """
    stack_size = begin_leaf_traversal(metric_spec, tree, buffers, leaf)
    component = node_tags[leaf]
    point = buffers.distances[: len(tree.columns)]
    while stack_size:
        node, stack_size = find_next_leaf(
            metric_spec.formula,
            tree,
            buffers,
            buffers.query_upper,
            stack_size,
            max_distance,
            node_tags,
            component,
        )
        for position in range(
            tree.node_ranges[node, 0], tree.node_ranges[node, 1] if node >= 0 else 0
        ):
            if forest.component_labels[position] != component:
                copy_point(tree.columns, position, point)
                max_distance = min(
                    max_distance,
                    compute_min_box_distance(
                        metric_spec.formula, tree.bounding_boxes, leaf, point, point
                    ),
                )
    return max_distance


@no_alloc_kernel
def find_shortest_external_edges(
    metric_spec: MetricSpec,
    tree: KdTree,
    buffers: TraversalBuffers,
    start: int,
    stop: int,
    forest: SpanningForest,
    node_tags: Indices,
    min_edge_lengths: Floats,
) -> None:
    """Search for external edges from the leaves that begin in [`start`, `stop`).

    Only points that could still have their component's shortest edge are searched. Update `forest`
    and lower `min_edge_lengths` with the results. `node_tags` has the component of all points of
    each node, or -1 if they differ.
    """
    component_labels, external_indices, external_distances, _ = forest
    for leaf in range(find_first_leaf_from(tree, start), find_first_leaf_from(tree, stop)):
        lower_bound = -1.0 if node_tags[leaf] >= 0 else 0.0  # -1 means not yet computed
        for position in range(tree.node_ranges[leaf, 0], tree.node_ranges[leaf, 1]):
            component = component_labels[position]
            if (
                external_indices[position] >= 0
                or external_distances[position] >= min_edge_lengths[component]
            ):
                continue
            if lower_bound < 0:
                lower_bound = _compute_leaf_external_distance(
                    metric_spec, tree, buffers, leaf, forest, node_tags, min_edge_lengths[component]
                )
            if lower_bound < min_edge_lengths[component]:
                external_indices[position], min_edge_lengths[component] = (
                    _find_nearest_external_point(
                        metric_spec,
                        tree,
                        buffers,
                        forest,
                        node_tags,
                        position,
                        min_edge_lengths[component],
                    )
                )
            external_distances[position] = max(lower_bound, min_edge_lengths[component])


@kernel
def find_first_occurrences(row_bits: NDArray[np.uint64]) -> Indices:
    """Return, for each row of `row_bits`, the index of the first bitwise identical row."""
    hash_bit_count = int(np.log2(len(row_bits))) + 2
    hash_table = np.full(1 << hash_bit_count, -1, np.int32)
    first_occurrences = np.arange(len(row_bits))
    for row in range(len(row_bits)):
        row_hash = np.uint64(0)
        for word in row_bits[row]:
            row_hash = (row_hash ^ word ^ (word >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
        slot = np.int64(row_hash >> np.uint64(64 - hash_bit_count))
        while hash_table[slot] >= 0 and first_occurrences[row] == row:
            is_equal = True
            for axis in range(row_bits.shape[1]):
                is_equal &= row_bits[row, axis] == row_bits[hash_table[slot], axis]
            first_occurrences[row] = hash_table[slot] if is_equal else row
            slot = (slot + 1) % len(hash_table)
        if first_occurrences[row] == row:
            hash_table[slot] = row
    return first_occurrences


@kernel
def merge_components(forest: SpanningForest, component_count: int, edges: Merges) -> int:
    """Append each component's shortest external edge to `edges`, unless it would close a cycle.

    Renumber the merged components from 0, and return their count.
    """
    component_labels = forest.component_labels
    external_indices = forest.nearest_external_indices
    external_distances = forest.external_distances
    min_edge_lengths = np.full(component_count, np.inf)
    edge_sources = np.zeros(component_count, np.int64)
    parents = np.arange(component_count)
    for position in range(len(component_labels)):
        if (
            external_indices[position] >= 0
            and external_distances[position] < min_edge_lengths[component_labels[position]]
        ):
            min_edge_lengths[component_labels[position]] = external_distances[position]
            edge_sources[component_labels[position]] = position
    edge_count = len(component_labels) - component_count
    for component in range(component_count):
        source = edge_sources[component]
        target = external_indices[edge_sources[component]]
        source_root = find_root(parents, component)
        target_root = find_root(parents, component_labels[target])
        if source_root != target_root:
            parents[max(source_root, target_root)] = min(source_root, target_root)
            edges.pairs[edge_count, 0] = source
            edges.pairs[edge_count, 1] = target
            edges.heights[edge_count] = min_edge_lengths[component]
            edge_count += 1
    # Overwrite `parents` with the new labels. A parent has a lower index than its children, so it
    # is relabeled before them.
    root_count = 0
    for component in range(component_count):
        is_root = parents[component] == component
        parents[component] = root_count if is_root else parents[parents[component]]
        root_count += is_root
    for position in range(len(component_labels)):
        component_labels[position] = parents[component_labels[position]]
    return root_count
