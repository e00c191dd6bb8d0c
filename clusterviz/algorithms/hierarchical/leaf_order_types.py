"""The array tuple that the kernels over a finished hierarchy take."""

from typing import NamedTuple

from clusterviz.core.array_types import Indices


class LeafOrder(NamedTuple):
    """The layout of a hierarchy. Rows are the nodes 0 to n - 1, and merge j creates node n + j."""

    children: Indices  # shape (n - 1, 2): the larger and the smaller child of each merge
    spans: Indices  # shape (n - 1, 3): the larger child's start, the smaller's start, and the stop
    row_indices: Indices  # the row at each position
