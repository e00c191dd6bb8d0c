"""The array tuples that the k-d tree kernels take."""

from typing import NamedTuple

from clusterviz.core.array_types import Floats, Indices


class KdTree(NamedTuple):
    """A complete binary tree stored in arrays, in which node i has children 2i + 1 and 2i + 2.

    A position is the index of a point in tree order.
    """

    row_indices: Indices  # the row at each position
    columns: Floats  # d x n: the coordinates by position
    node_ranges: Indices  # nodes x 2: the start and stop positions
    bounding_boxes: Floats  # nodes x d x 2: the minimum and the maximum coordinate
    max_leaf_size: int


class TraversalBuffers(NamedTuple):
    """The scratch arrays for one tree traversal at a time."""

    query: Floats
    query_upper: Floats  # the upper corner, if the query is a box
    node_stack: Indices  # the nodes that remain to be visited
    bound_stack: Floats  # the minimum reduced distance to each node of `node_stack`
    distances: Floats
