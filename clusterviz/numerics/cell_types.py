"""The array tuples that the cell search kernels take."""

from typing import NamedTuple

from clusterviz.core.array_types import Float32Array, Floats, Indices
from clusterviz.numerics.distance_bound_types import DistanceBounds


class Cells(NamedTuple):
    """Points sorted by their nearest center. A position is the index of a point in that order.

    Lengths and centers are in the units of `bounds.scaled_points`.
    """

    bounds: DistanceBounds  # of the sorted points
    row_indices: Indices  # the row at each position
    offsets: Indices  # the first position of each cell, and then the point count
    centers: Float32Array
    radii: Floats  # the largest distance from each center to its points
    error_bounds: Floats  # of a squared distance between a center and its points in float32


class CellQueries(NamedTuple):
    """The points of one cell whose nearest neighbors outside their own groups are searched for.

    The reduced distance between two points is at least the `floors` of both.
    """

    cell: int
    positions: Indices
    center_scores: Float32Array  # queries x cells: the squared distances less the query's norm
    max_scores: Float32Array  # a query skips the cells whose score is higher
    limit_indices: Indices  # the element of `limits` that each query shares with its group
    limits: Floats  # the reduced distance below which a neighbor is of interest
    group_labels: Indices  # by position
    cell_tags: Indices  # the group of all points of each cell, or -1 if they differ
    floors: Floats  # by position
