"""Kernels that cut a spanning tree. Its nodes are numbered in preorder, so a subtree is a range."""

import numpy as np

from clusterviz.core.array_types import Indices
from clusterviz.numerics.jit import kernel


@kernel
def sum_subtrees(parents: Indices, values: Indices) -> Indices:
    """Return the sum of `values` over each node's subtree."""
    totals = values.copy()
    for node in range(len(parents) - 1, 0, -1):
        totals[parents[node]] += totals[node]
    return totals


@kernel
def cut_next_edge(
    parents: Indices,
    subtree_sizes: Indices,
    candidates: Indices,
    min_size: float,
    counts: Indices,
    roots: Indices,
) -> int:
    """Cut above the first of `candidates` that leaves `min_size` on both sides.

    `counts` has the counted points of each subtree within its component, and `roots` the top node
    of each node's component; both are updated. Return the index in `candidates`, or -1.
    """
    for index in range(len(candidates)):
        node = candidates[index]
        root = roots[node]
        if node != root and min(counts[node], counts[root] - counts[node]) >= min_size:
            ancestor = node
            while ancestor != root:
                ancestor = parents[ancestor]
                counts[ancestor] -= counts[node]
            for member in range(node, node + subtree_sizes[node]):
                roots[member] = node if roots[member] == root else roots[member]
            return index
    return -1


@kernel
def compute_preorder(pairs: Indices) -> Indices:
    """Return each point's number in a depth-first traversal, from point 0, of the edges `pairs`."""
    point_count = len(pairs) + 1
    endpoints = pairs.ravel()
    # Each point has a linked list of its positions in `endpoints`.
    list_heads = np.full(point_count, -1)
    next_positions = np.empty(len(endpoints), np.int64)
    for position in range(len(endpoints)):
        next_positions[position] = list_heads[endpoints[position]]
        list_heads[endpoints[position]] = position
    numbers = np.full(point_count, -1)
    stack = np.zeros(point_count, np.int64)
    stack_size = 1
    for number in range(point_count):
        stack_size -= 1
        point = stack[stack_size]
        numbers[point] = number
        position = list_heads[point]
        while position >= 0:
            if numbers[endpoints[position ^ 1]] < 0:
                stack[stack_size] = endpoints[position ^ 1]
                stack_size += 1
            position = next_positions[position]
    return numbers
