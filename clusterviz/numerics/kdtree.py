"""A k-d tree for any metric.

If bounding boxes do not bound the metric, the tree is a single leaf and searches are linear scans.
"""

from functools import partial

import numpy as np

from clusterviz.core.array_types import Floats
from clusterviz.core.parallel import map_in_parallel, run_interruptibly
from clusterviz.numerics.kdtree_types import KdTree, TraversalBuffers
from clusterviz.numerics.metric_spec import MetricSpec

_PARALLEL_SPLIT_DEPTH = 3  # each subtree at this depth is built by one task
_MIN_PARALLEL_ELEMENTS = 20_000  # rows x dimensions
_STACK_CAPACITY = 66


def build_kdtree(coordinates: Floats, metric_spec: MetricSpec) -> KdTree:
    """Build a k-d tree over the n x d array `coordinates`."""
    from clusterviz.numerics.kdtree_kernels import split_nodes

    row_count, dimension_count = coordinates.shape
    # Bounding boxes prune less in higher dimensions, so the leaves are larger there.
    leaf_size = min(32 * max(1, dimension_count // 2), 256)
    if metric_spec.supports_spatial_bounds:
        leaf_count = 1 << int(np.ceil(np.log2(max(1, row_count / leaf_size))))
    else:
        leaf_count = 1
    tree = KdTree(
        row_indices=np.arange(row_count, dtype=np.int64),
        columns=coordinates.T.copy(),
        node_ranges=np.zeros((2 * leaf_count - 1, 2), np.int64),
        bounding_boxes=np.empty((2 * leaf_count - 1, dimension_count, 2)),
        max_leaf_size=-(-row_count // leaf_count),
    )
    tree.node_ranges[0, 1] = row_count
    depth = leaf_count.bit_length()
    parallel_depth = (
        min(depth - 1, _PARALLEL_SPLIT_DEPTH) if coordinates.size > _MIN_PARALLEL_ELEMENTS else 0
    )

    def split_levels(progress_buffer: Floats) -> None:
        for level in range(parallel_depth + 1):
            level_count = 1 if level < parallel_depth else depth - parallel_depth
            roots = range((1 << level) - 1, (2 << level) - 1)
            map_in_parallel(
                partial(
                    split_nodes, tree, level_count=level_count, progress_buffer=progress_buffer
                ),
                roots,
            )

    run_interruptibly("Building the k-d tree", split_levels)
    return tree


def create_traversal_buffers(tree: KdTree) -> TraversalBuffers:
    """Allocate the scratch arrays for traversing `tree` on one thread."""
    query, query_upper = np.empty((2, len(tree.columns)))
    return TraversalBuffers(
        query=query,
        query_upper=query_upper,
        node_stack=np.empty(_STACK_CAPACITY, np.int64),
        bound_stack=np.empty(_STACK_CAPACITY),
        distances=np.empty(2 * tree.max_leaf_size),
    )
