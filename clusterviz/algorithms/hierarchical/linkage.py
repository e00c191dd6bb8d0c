"""Agglomerative merging, by the fastest exact algorithm for the linkage and the data."""

from dataclasses import replace
from functools import partial

import numpy as np

from clusterviz.algorithms.hierarchical import linkage_distance_kernels
from clusterviz.algorithms.hierarchical.linkage_types import SINGLE, WARD
from clusterviz.algorithms.hierarchical.nn_chain_kernels import (
    ClusterState,
    NeighborSearchState,
    merge_along_chains,
)
from clusterviz.core.array_types import Floats, Indices
from clusterviz.core.memory import has_enough_memory, require_square_matrix_memory
from clusterviz.core.parallel import map_slices, run_interruptibly
from clusterviz.numerics.dissimilarity import MAX_MATRIX_ROWS, Dissimilarity, symmetrize_matrix
from clusterviz.numerics.group_means import compute_group_means
from clusterviz.numerics.kdtree import build_kdtree, create_traversal_buffers
from clusterviz.numerics.merges import Merges
from clusterviz.numerics.spanning_tree import build_minimum_spanning_tree

_PROGRESS_MESSAGE = "Merging clusters"


def compute_agglomerative_merges(
    dissimilarity: Dissimilarity, linkage: int, groups: Indices
) -> Merges:
    """Return the merges that join the initial clusters, in ascending order of height.

    `groups` holds each row's initial cluster, numbered from 0. For single linkage, the result may
    include merges of rows that are already in the same group.
    """
    if linkage == SINGLE:
        return build_minimum_spanning_tree(dissimilarity).sort_by_height()
    if linkage == WARD:
        dissimilarity = dissimilarity.to_chord_distance()
    return _run_nn_chain(dissimilarity, linkage, groups).sort_by_height()


def compute_linkage_distances(
    dissimilarity: Dissimilarity, linkage: int, labels: Indices
) -> Floats:
    """Return the symmetric matrix of linkage distances between the clusters in `labels`."""
    sizes = np.bincount(labels)
    cluster_count = len(sizes)
    if linkage == WARD:
        dissimilarity = dissimilarity.to_chord_distance()
    require_square_matrix_memory(cluster_count, "The dissimilarity matrix")
    if cluster_count == len(labels):
        return dissimilarity.select_rows(np.argsort(labels)).compute_matrix()
    if linkage == WARD:
        means = compute_group_means(dissimilarity.coordinates, labels, cluster_count)
        ward_distances = replace(dissimilarity, coordinates=means).compute_matrix()
        for row, size in zip(ward_distances, sizes, strict=True):
            row *= np.sqrt(2 / (1 / sizes + 1 / size))
        return ward_distances
    columns = dissimilarity.copy_transposed_coordinates(np.argsort(labels, kind="stable"))
    starts = np.concatenate([[0], sizes.cumsum()])
    matrix = np.zeros((cluster_count, cluster_count))
    cost_per_cluster = (columns.size + 4 * len(labels)) * len(labels) / cluster_count

    def fill_matrix(progress_buffer: Floats) -> None:
        map_slices(
            lambda cluster_slice: linkage_distance_kernels.fill_linkage_distances(
                linkage,
                dissimilarity.metric_spec,
                columns,
                starts,
                cluster_slice.start,
                cluster_slice.stop,
                matrix,
                progress_buffer,
            ),
            cluster_count,
            cost_per_cluster,
        )

    run_interruptibly("Measuring between clusters", fill_matrix)
    return symmetrize_matrix(matrix)


def _run_nn_chain(dissimilarity: Dissimilarity, linkage: int, groups: Indices) -> Merges:
    """Run the nearest-neighbor chain algorithm, and return the unsorted merges.

    While there are many clusters, the search uses a k-d tree of their means, which is rebuilt
    whenever the cluster count halves. The remaining merges use a matrix of linkage distances.
    """
    clusters = _build_clusters(groups)
    metric_spec = dissimilarity.metric_spec
    points = dissimilarity.coordinates
    initial_count = len(clusters.sizes)
    cluster_count = initial_count
    merges = Merges.allocate(initial_count - 1)
    max_matrix_size = _choose_matrix_size(dissimilarity, linkage)
    if cluster_count > max_matrix_size:
        # Center the points: a large offset costs precision in means, unlike in row differences.
        points = points - np.median(points[:: len(points) // 100 + 1], axis=0)
        means = compute_group_means(points, groups, cluster_count)
    column_buffer = np.empty(points.shape[::-1])
    distance_buffer = np.empty(2 * len(points))
    while cluster_count > 1:
        if cluster_count > max_matrix_size:
            tree = build_kdtree(means, metric_spec)
            matrix = np.empty((0, 0))
            target_count = max(cluster_count // 2, max_matrix_size)
            clusters = _select_clusters(clusters, tree.row_indices)
        else:
            labels = linkage_distance_kernels.compute_member_labels(
                clusters.head_tail_indices, clusters.next_row_indices
            )
            matrix = compute_linkage_distances(dissimilarity, linkage, labels)
            if linkage == WARD:
                matrix *= matrix
            tree = build_kdtree(points[:1], metric_spec)  # a placeholder that is never searched
            target_count = 1
        search = NeighborSearchState(
            linkage,
            metric_spec,
            matrix,
            tree,
            create_traversal_buffers(tree),
            clusters.sizes.min(),
            points,
            column_buffer,
            distance_buffer,
        )
        start_index = initial_count - cluster_count
        stop_index = initial_count - target_count
        run_interruptibly(
            _PROGRESS_MESSAGE,
            partial(merge_along_chains, search, clusters, merges, start_index, stop_index),
        )
        active_indices = np.flatnonzero(clusters.sizes)
        if target_count > 1:
            means = tree.columns.T[active_indices]
            clusters = _select_clusters(clusters, active_indices)
        cluster_count = target_count
    return Merges(merges.pairs, np.sqrt(merges.heights)) if linkage == WARD else merges


def _choose_matrix_size(dissimilarity: Dissimilarity, linkage: int) -> int:
    """Return the largest cluster count at which the search uses a matrix instead of a k-d tree."""
    row_count = len(dissimilarity)
    dimension_count = dissimilarity.dimension_count
    if not dissimilarity.metric_spec.supports_spatial_bounds:
        return row_count
    is_high_dimensional = dimension_count > (30 if linkage == WARD else 15)
    if is_high_dimensional and has_enough_memory(8.0 * min(row_count, MAX_MATRIX_ROWS) ** 2):
        return MAX_MATRIX_ROWS
    if linkage == WARD:
        return 1
    return int(np.clip((0.05 if dimension_count <= 3 else 0.3) * row_count, 1000, 10_000))


def _build_clusters(groups: Indices) -> ClusterState:
    """Return the initial state, with one cluster for each label in `groups`."""
    order = np.argsort(groups, kind="stable")
    sizes = np.bincount(groups)
    head_tail_indices = order[np.column_stack([sizes.cumsum() - sizes, sizes.cumsum() - 1])]
    next_row_indices = np.empty(len(groups), np.int64)
    next_row_indices[order] = np.roll(order, -1)
    next_row_indices[head_tail_indices[:, 1]] = -1
    heights = np.where(sizes > 1, -1.0, 0.0)
    return ClusterState(sizes.astype(np.float64), heights, head_tail_indices, next_row_indices)


def _select_clusters(clusters: ClusterState, cluster_indices: Indices) -> ClusterState:
    sizes, heights, head_tail_indices, next_row_indices = clusters
    return ClusterState(
        sizes[cluster_indices],
        heights[cluster_indices],
        head_tail_indices[cluster_indices],
        next_row_indices,
    )
