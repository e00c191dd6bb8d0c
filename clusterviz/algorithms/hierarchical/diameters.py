"""The diameters and farthest pairs of the clusters in a hierarchy."""

from functools import cached_property, partial

import numpy as np

from clusterviz.algorithms.hierarchical.leaf_order_types import LeafOrder
from clusterviz.core.array_types import Floats
from clusterviz.core.parallel import run_interruptibly
from clusterviz.numerics.dissimilarity import Dissimilarity


class DiameterCalculator:
    """Computes cluster diameters and farthest pairs for the hierarchy in `leaf_order`."""

    def __init__(self, dissimilarity: Dissimilarity, leaf_order: LeafOrder) -> None:
        self._dissimilarity = dissimilarity
        self._leaf_order = leaf_order

    def compute_node_diameters(self) -> Floats:
        """Return the diameter of each of the 2n - 1 nodes."""
        from clusterviz.algorithms.hierarchical.diameter_kernels import compute_node_diameters

        # The kernel modifies both arrays, so the cached ones cannot be used.
        columns, boxes = self._build_columns_and_boxes()
        metric_spec = self._dissimilarity.metric_spec
        reduced_diameters = run_interruptibly(
            "Measuring the diameters",
            partial(compute_node_diameters, metric_spec, columns, boxes, self._leaf_order),
        )
        return self._dissimilarity.convert_reduced_distances(reduced_diameters)

    def find_farthest_pair(self, merge_index: int, min_distance: float) -> tuple[int, int]:
        """Return the farthest pair of rows that has one row in each child of a merge.

        `min_distance` is a known lower bound on their distance, which prunes the search.
        """
        from clusterviz.algorithms.hierarchical.diameter_kernels import find_farthest_pair

        metric_spec = self._dissimilarity.metric_spec
        span = self._leaf_order.spans[merge_index]
        lower_bound = self._dissimilarity.to_reduced_distance(min_distance) * (1 - 1e-9)
        search = partial(
            find_farthest_pair, metric_spec, *self._columns_and_boxes, span, lower_bound
        )
        left_position, right_position = run_interruptibly("Finding the farthest pair", search)
        row_indices = self._leaf_order.row_indices
        return int(row_indices[left_position]), int(row_indices[right_position])

    @cached_property
    def _columns_and_boxes(self) -> tuple[Floats, Floats]:
        return self._build_columns_and_boxes()

    def _build_columns_and_boxes(self) -> tuple[Floats, Floats]:
        from clusterviz.algorithms.hierarchical.diameter_kernels import build_bounding_boxes

        columns = self._dissimilarity.copy_transposed_coordinates(self._leaf_order.row_indices)
        if not self._dissimilarity.metric_spec.supports_spatial_bounds:
            return columns, np.empty((0, 0, 0))
        return columns, build_bounding_boxes(columns)
