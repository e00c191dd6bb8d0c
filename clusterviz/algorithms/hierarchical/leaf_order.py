"""The leaf order of a hierarchy, in which every cluster is a contiguous range of positions."""

import numpy as np

from clusterviz.algorithms.hierarchical.leaf_order_types import LeafOrder
from clusterviz.core.errors import InputError
from clusterviz.numerics.merges import Merges


def compute_leaf_order(merges: Merges, row_count: int) -> tuple[LeafOrder, Merges]:
    """Return the leaf order, and `merges` without those whose rows were already in one cluster."""
    from clusterviz.algorithms.hierarchical.leaf_order_kernels import fill_leaf_order

    leaf_order = LeafOrder(
        children=np.zeros((row_count - 1, 2), np.int64),
        spans=np.zeros((row_count - 1, 3), np.int64),
        row_indices=np.zeros(row_count, np.int64),
    )
    used_indices = fill_leaf_order(merges.pairs, leaf_order)
    if len(used_indices) < row_count - 1:
        raise InputError(f"The merges do not connect all {row_count:,} rows into one tree.")
    return leaf_order, Merges(merges.pairs.take(used_indices, axis=0), merges.heights[used_indices])
