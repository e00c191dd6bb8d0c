"""Kernels that traverse a hierarchy in merge order, without recursion."""

import numpy as np

from clusterviz.algorithms.hierarchical.leaf_order_types import LeafOrder
from clusterviz.core.array_types import Floats, Indices
from clusterviz.numerics.jit import kernel
from clusterviz.numerics.kdtree_kernels import find_root


@kernel
def fill_leaf_order(pairs: Indices, leaf_order: LeafOrder) -> Indices:
    """Fill `leaf_order` from the row `pairs`, and return the indices of the pairs that were used.

    A pair whose rows are already in one cluster is skipped. The result is empty if the pairs do
    not connect all rows. Of two clusters of equal size, the one whose union-find root has the
    lower row index counts as the larger.
    """
    row_count = len(leaf_order.row_indices)
    merge_index = 0
    parents = np.arange(row_count)
    nodes_by_root = np.arange(row_count)
    used_pair_indices = np.empty(row_count - 1, np.int64)
    sizes = np.ones(2 * row_count - 1, np.int64)
    starts = np.zeros(2 * row_count - 1, np.int64)
    for pair_index in range(len(pairs)):
        left_root = find_root(parents, pairs[pair_index, 0])
        right_root = find_root(parents, pairs[pair_index, 1])
        if left_root == right_root:
            continue
        size_difference = sizes[nodes_by_root[left_root]] - sizes[nodes_by_root[right_root]]
        if size_difference < 0 or (size_difference == 0 and right_root < left_root):
            left_root, right_root = right_root, left_root
        leaf_order.children[merge_index, 0] = nodes_by_root[left_root]
        leaf_order.children[merge_index, 1] = nodes_by_root[right_root]
        sizes[row_count + merge_index] = (
            sizes[nodes_by_root[left_root]] + sizes[nodes_by_root[right_root]]
        )
        parents[right_root] = left_root
        nodes_by_root[left_root] = row_count + merge_index
        used_pair_indices[merge_index] = pair_index
        merge_index += 1
    if merge_index < row_count - 1:
        return used_pair_indices[:0]
    for merge_index in range(row_count - 2, -1, -1):
        larger_child = leaf_order.children[merge_index, 0]
        smaller_child = leaf_order.children[merge_index, 1]
        start = starts[row_count + merge_index]
        span = leaf_order.spans[merge_index]
        starts[larger_child] = start
        starts[smaller_child] = start + sizes[larger_child]
        span[0] = start
        span[1] = starts[smaller_child]
        span[2] = start + sizes[row_count + merge_index]
    for row in range(row_count):
        leaf_order.row_indices[starts[row]] = row
    return used_pair_indices


@kernel
def compute_node_positions(leaf_order: LeafOrder) -> Floats:
    """Return the coordinate of each of the 2n - 1 nodes along the dendrogram's leaf axis.

    A leaf is at its position in leaf order, and an internal node is midway between its children.
    """
    row_count = len(leaf_order.row_indices)
    node_positions = np.empty(2 * row_count - 1)
    for position in range(row_count):
        node_positions[leaf_order.row_indices[position]] = position
    for merge_index in range(row_count - 1):
        left, right = leaf_order.children[merge_index, 0], leaf_order.children[merge_index, 1]
        node_positions[row_count + merge_index] = (node_positions[left] + node_positions[right]) / 2
    return node_positions
