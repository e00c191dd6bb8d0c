"""The nearest-neighbor chain algorithm, which is exact for Ward, complete and average linkage.

It follows nearest neighbors until two clusters are mutual nearest neighbors, and merges them.
These linkages are reducible (a merge never brings a third cluster closer), so the order in which
such pairs are found does not affect the result.
"""

from typing import NamedTuple

import numpy as np

from clusterviz.algorithms.hierarchical.linkage_types import AVERAGE, COMPLETE, WARD
from clusterviz.core.array_types import Floats, Indices
from clusterviz.numerics.distance_kernels import (
    compute_distances,
    convert_chord_to_arc,
    find_argmin_below,
)
from clusterviz.numerics.jit import kernel, no_alloc_kernel, poll_cancellation
from clusterviz.numerics.kdtree_kernels import (
    NO_TAG,
    begin_point_traversal,
    expand_bounding_boxes,
    scan_next_leaf,
)
from clusterviz.numerics.kdtree_types import KdTree, TraversalBuffers
from clusterviz.numerics.merges import Merges
from clusterviz.numerics.metric_spec import MetricSpec

# A chain of at most this length is discarded after its merge, so that clusters grow evenly and
# their linkage distances stay cheap to compute.
_MAX_DISCARDED_CHAIN_LENGTH = 24


class ClusterState(NamedTuple):
    """The current clusters, as linked lists of rows. A cluster merged into another has size 0."""

    sizes: Floats
    # The height at which each cluster was formed: 0 if all its rows coincide, and -1 for an initial
    # group of several rows.
    heights: Floats
    head_tail_indices: Indices  # the first and last row of each cluster
    next_row_indices: Indices  # for each row, the next row of the same cluster, or -1


class NeighborSearchState(NamedTuple):
    """The state of a search in `matrix` or, if that is empty, in a k-d tree of cluster means."""

    linkage: int
    metric_spec: MetricSpec
    matrix: Floats
    tree: KdTree
    traversal_buffers: TraversalBuffers
    min_cluster_size: float  # a lower bound on the size of every active cluster
    points: Floats
    column_buffer: Floats  # holds the transposed points of one cluster
    distance_buffer: Floats


@no_alloc_kernel
def _gather_cluster_points(
    search: NeighborSearchState, clusters: ClusterState, cluster_index: int
) -> int:
    """Copy the points of a cluster into `search.column_buffer`, and return their count."""
    row = clusters.head_tail_indices[cluster_index, 0]
    point_count = 0
    while row >= 0:
        for axis in range(len(search.column_buffer)):
            search.column_buffer[axis, point_count] = search.points[row, axis]
        row = clusters.next_row_indices[row]
        point_count += 1
    return point_count


@no_alloc_kernel
def _compute_linkage_distance(
    search: NeighborSearchState,
    clusters: ClusterState,
    point_count: int,
    other_index: int,
    max_distance: float,
) -> float:
    """Return the linkage distance from the `point_count` gathered points to another cluster.

    Return infinity as soon as the distance is known to exceed `max_distance`.
    """
    row = clusters.head_tail_indices[other_index, 0]
    accumulator = 0.0
    distances = search.distance_buffer
    divisor = point_count * clusters.sizes[other_index] if search.linkage == AVERAGE else 1.0
    while row >= 0:
        compute_distances(
            search.metric_spec, search.column_buffer, search.points[row], 0, point_count, distances
        )
        for index in range(point_count):
            accumulator = (
                max(accumulator, distances[index])
                if search.linkage == COMPLETE
                else accumulator + distances[index]
            )
        if accumulator > max_distance * divisor:
            return np.inf
        row = clusters.next_row_indices[row]
    return accumulator / divisor


@no_alloc_kernel
def _find_nearest_cluster_in_tree(
    search: NeighborSearchState, clusters: ClusterState, cluster_index: int, max_distance: float
) -> tuple[int, float]:
    """Implement `_find_nearest_cluster` with the k-d tree of cluster means.

    The distance between two means is a lower bound on complete and average linkage. Ward linkage
    is that distance scaled by a weight that depends only on the cluster sizes.
    """
    metric_spec = search.metric_spec
    tree = search.tree
    buffers = search.traversal_buffers
    is_ward = search.linkage == WARD
    size = clusters.sizes[cluster_index]
    distances = buffers.distances
    nearest_cluster = -1
    min_weight = (
        2 * size * search.min_cluster_size / (size + search.min_cluster_size) if is_ward else 1.0
    )
    gathered_count = 0
    needs_sqrt = metric_spec.needs_sqrt and not is_ward
    stack_size = begin_point_traversal(metric_spec, tree, buffers, cluster_index)
    while True:
        threshold = (max_distance * max_distance if needs_sqrt else max_distance) / min_weight
        start, leaf_size, stack_size = scan_next_leaf(
            metric_spec, tree, buffers, stack_size, threshold, tree.row_indices, NO_TAG
        )
        if not leaf_size:
            return nearest_cluster, max_distance
        if start <= cluster_index < start + leaf_size:
            distances[cluster_index - start] = np.inf
        if find_argmin_below(distances, leaf_size, threshold) < 0:
            continue
        sizes = clusters.sizes[start : start + leaf_size]
        for offset in range(leaf_size if is_ward else 0):
            # The product is NaN for a cluster that has been merged into another.
            distances[offset] *= 2 * size * sizes[offset] / (size + sizes[offset])
        offset = find_argmin_below(
            distances, leaf_size, max_distance * max_distance if needs_sqrt else max_distance
        )
        while offset >= 0:
            if is_ward or clusters.heights[cluster_index] == clusters.heights[start + offset] == 0:
                linkage_distance = (
                    convert_chord_to_arc(metric_spec, np.sqrt(distances[offset]))
                    if needs_sqrt
                    else distances[offset]
                )
            else:
                # The points are gathered on first use.
                gathered_count = gathered_count or _gather_cluster_points(
                    search, clusters, cluster_index
                )
                linkage_distance = _compute_linkage_distance(
                    search, clusters, gathered_count, start + offset, max_distance
                )
            if linkage_distance < max_distance:
                nearest_cluster = start + offset
                max_distance = linkage_distance
            distances[offset] = np.inf
            offset = (
                -1
                if is_ward
                else find_argmin_below(
                    distances,
                    leaf_size,
                    max_distance * max_distance if needs_sqrt else max_distance,
                )
            )


@no_alloc_kernel
def _find_nearest_cluster(
    search: NeighborSearchState, clusters: ClusterState, cluster_index: int, max_distance: float
) -> tuple[int, float]:
    """Return the nearest other cluster and its linkage distance.

    Return -1 and `max_distance` if no cluster is nearer than `max_distance`.
    """
    if not len(search.matrix):
        return _find_nearest_cluster_in_tree(search, clusters, cluster_index, max_distance)
    distances = search.matrix[cluster_index]
    nearest_cluster = -1
    for other_index in range(len(distances)):
        if (
            distances[other_index] < max_distance
            and clusters.sizes[other_index] > 0
            and other_index != cluster_index
        ):
            nearest_cluster = other_index
            max_distance = distances[other_index]
    return nearest_cluster, max_distance


@no_alloc_kernel
def _merge_clusters(
    search: NeighborSearchState, clusters: ClusterState, target_index: int, source_index: int
) -> None:
    """Merge cluster `source_index` into `target_index`, and update the matrix or the k-d tree."""
    sizes = clusters.sizes
    head_tail_indices = clusters.head_tail_indices
    matrix = search.matrix
    means = search.tree.columns
    target_size = sizes[target_index]
    source_size = sizes[source_index]
    source_fraction = source_size / (target_size + source_size)
    sizes[target_index] = sizes[target_index] + sizes[source_index]
    sizes[source_index] = 0
    clusters.next_row_indices[head_tail_indices[target_index, 1]] = head_tail_indices[
        source_index, 0
    ]
    head_tail_indices[target_index, 1] = head_tail_indices[source_index, 1]
    for other_index in range(len(matrix)):
        if sizes[other_index] > 0 and other_index != target_index:
            target_distance = matrix[target_index, other_index]
            source_distance = matrix[source_index, other_index]
            merged_distance = (
                max(target_distance, source_distance)
                if search.linkage == COMPLETE
                else target_distance + (source_distance - target_distance) * source_fraction
            )
            if search.linkage == WARD:  # Apply the Lance-Williams formula.
                other_size = sizes[other_index]
                target_term = target_distance * (target_size + other_size)
                source_term = source_distance * (source_size + other_size)
                pair_term = matrix[target_index, source_index] * other_size
                total_size = sizes[target_index] + other_size
                merged_distance = (target_term + source_term - pair_term) / total_size
            matrix[target_index, other_index] = matrix[other_index, target_index] = merged_distance
    if not len(matrix):
        for axis in range(len(means)):
            means[axis, target_index] += (
                means[axis, source_index] - means[axis, target_index]
            ) * source_fraction
            means[axis, source_index] = np.inf
        expand_bounding_boxes(search.tree, target_index)


@kernel
def merge_along_chains(
    search: NeighborSearchState,
    clusters: ClusterState,
    merges: Merges,
    merge_index: int,
    stop_index: int,
    progress_buffer: Floats,
) -> None:
    """Fill `merges` in the range [`merge_index`, `stop_index`). Ward heights are squared."""
    sizes = clusters.sizes
    cluster_count = len(clusters.sizes)
    chain = np.empty(cluster_count, np.int64)
    link_distances = np.empty(cluster_count)  # from each chain element to its predecessor
    is_in_chain = np.zeros(cluster_count, np.bool_)
    # A cached nearest neighbor stays valid for as long as its size is unchanged.
    cached_neighbors = np.zeros(cluster_count, np.int64)
    cached_distances = np.empty(cluster_count)
    cached_sizes = np.full(cluster_count, -1.0)
    chain_length = 0
    cursor = 0
    while merge_index < stop_index and not poll_cancellation(
        progress_buffer, merge_index / len(merges.heights)
    ):
        if not chain_length:
            while not sizes[cursor % cluster_count]:
                cursor += 1
            chain[0] = cursor % cluster_count
            link_distances[0] = np.inf
            chain_length = 1
            is_in_chain[chain[0]] = True
            cursor += 1
        tail = chain[chain_length - 1]
        link_distance = link_distances[chain_length - 1]
        neighbor = cached_neighbors[tail]
        distance = cached_distances[tail]
        if cached_sizes[tail] != sizes[neighbor]:
            neighbor, distance = _find_nearest_cluster(search, clusters, tail, link_distance)
        if neighbor >= 0 and distance < link_distance and not is_in_chain[neighbor]:
            cached_neighbors[tail] = neighbor
            cached_distances[tail] = distance
            cached_sizes[tail] = sizes[neighbor]
            chain[chain_length] = neighbor
            link_distances[chain_length] = distance
            is_in_chain[neighbor] = True
            chain_length += 1
            continue
        neighbor = chain[chain_length - 2]
        target, source = (tail, neighbor) if sizes[tail] > sizes[neighbor] else (neighbor, tail)
        # Rounding errors must not make a merge lower than the merges that formed its children.
        height = max(link_distance, clusters.heights[target], clusters.heights[source])
        merges.pairs[merge_index, 0] = clusters.head_tail_indices[target, 0]
        merges.pairs[merge_index, 1] = clusters.head_tail_indices[source, 0]
        merges.heights[merge_index] = clusters.heights[target] = height
        _merge_clusters(search, clusters, target, source)
        cached_sizes[target] = -1.0
        merge_index += 1
        retained_length = chain_length - 2 if chain_length > _MAX_DISCARDED_CHAIN_LENGTH else 0
        for index in range(retained_length, chain_length):
            is_in_chain[chain[index]] = False
        chain_length = retained_length
