"""Kernels that condense a spanning tree and select its clusters. See `CondensedTree`."""

import numpy as np

from clusterviz.core.array_types import Floats, Indices, Mask
from clusterviz.numerics.jit import kernel
from clusterviz.numerics.kdtree_kernels import find_root
from clusterviz.numerics.merges import Merges


@kernel
def _build_hierarchy(pairs: Indices) -> tuple[Indices, Indices]:
    """Return the two children of each merge, larger first, and the size of every node.

    The nodes are the points, followed by the merges.
    """
    point_count = len(pairs) + 1
    parents = np.arange(point_count)
    top_nodes = np.arange(point_count)  # by root of the disjoint-set forest
    sizes = np.ones(2 * point_count - 1, np.int64)
    children = np.empty_like(pairs)
    for merge in range(len(pairs)):
        larger = find_root(parents, pairs[merge, 0])
        smaller = find_root(parents, pairs[merge, 1])
        if sizes[top_nodes[larger]] < sizes[top_nodes[smaller]]:
            larger, smaller = smaller, larger
        children[merge, 0] = top_nodes[larger]
        children[merge, 1] = top_nodes[smaller]
        sizes[point_count + merge] = sizes[top_nodes[larger]] + sizes[top_nodes[smaller]]
        parents[smaller] = larger
        top_nodes[larger] = point_count + merge
    return children, sizes


@kernel
def condense_edges(
    edges: Merges, densities: Floats, min_cluster_size: int
) -> tuple[Indices, Floats, Indices, Indices, Floats]:
    """Remove the sorted `edges` from the longest down. `densities` has the λ of each.

    Return each cluster's parent, birth and size, and each point's last cluster and exit level.
    """
    children, node_sizes = _build_hierarchy(edges.pairs)
    point_count = len(children) + 1
    capacity = 2 * (point_count // min_cluster_size) + 1
    parents = np.full(capacity, -1)
    births = np.zeros(capacity)
    sizes = np.full(capacity, point_count)
    cluster_count = 1
    node_clusters = np.zeros(len(node_sizes), np.int64)
    exit_levels = np.zeros(len(node_sizes))  # 0 until the node has left its cluster
    for merge in range(len(children) - 1, -1, -1):
        node = point_count + merge
        is_split = edges.heights[merge] > 0 and node_sizes[children[merge, 1]] >= min_cluster_size
        for side in range(2):
            child = children[merge, side]
            node_clusters[child] = node_clusters[node]
            if exit_levels[node] > 0:
                exit_levels[child] = exit_levels[node]
            elif is_split:
                parents[cluster_count] = node_clusters[node]
                births[cluster_count] = densities[merge]
                sizes[cluster_count] = node_sizes[child]
                node_clusters[child] = cluster_count
                cluster_count += 1
            elif node_sizes[child] < min_cluster_size:
                exit_levels[child] = densities[merge]
    return (
        parents[:cluster_count],
        births[:cluster_count],
        sizes[:cluster_count],
        node_clusters[:point_count].copy(),
        exit_levels[:point_count].copy(),
    )


@kernel
def accumulate_upward(parents: Indices, stabilities: Floats, peak_levels: Floats) -> Floats:
    """Return the best total stability among each cluster's descendants, or 0 for a leaf.

    This also raises each cluster's element of `peak_levels` to the largest in its subtree.
    """
    totals = np.zeros(len(parents))
    for cluster in range(len(parents) - 1, 0, -1):
        totals[parents[cluster]] += max(stabilities[cluster], totals[cluster])
        peak_levels[parents[cluster]] = max(peak_levels[parents[cluster]], peak_levels[cluster])
    return totals


@kernel
def find_marked_ancestors(parents: Indices, is_marked: Mask) -> Indices:
    """Return the highest marked cluster on the path from the root to each cluster, or -1."""
    ancestors = np.full(len(parents), -1)
    for cluster in range(len(parents)):
        if cluster > 0:
            ancestors[cluster] = ancestors[parents[cluster]]
        if ancestors[cluster] < 0 and is_marked[cluster]:
            ancestors[cluster] = cluster
    return ancestors
