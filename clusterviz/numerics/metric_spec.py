"""The description of a metric that is passed to kernels."""

from typing import NamedTuple

from clusterviz.core.array_types import Floats

SQUARED_EUCLIDEAN, MANHATTAN, GOWER, PRECOMPUTED, JACCARD, BRAY_CURTIS = range(6)
# With fewer queries per slice, memory access would take longer than the distance computation.
MIN_QUERIES_PER_SLICE = 16


class MetricSpec(NamedTuple):
    """A distance formula, and the conversion of its result to a dissimilarity.

    The result of `formula` is the reduced distance. It has the same order as the dissimilarity, so
    kernels compare reduced distances and convert only those that they return.
    """

    formula: int
    needs_sqrt: bool  # whether the dissimilarity is the square root of the reduced distance
    matrix: Floats  # for PRECOMPUTED, where the only coordinate of a row is its index
    # If positive, the square root is a chord of this sphere, and is converted to its arc length.
    sphere_radius: float = 0.0

    @property
    def supports_spatial_bounds(self) -> bool:
        """Whether bounding boxes and means of the coordinates give bounds on the distance."""
        return self.formula in (SQUARED_EUCLIDEAN, MANHATTAN)
