"""Numba kernels that bisect points, and measure the density valley along one axis."""

import numpy as np

from clusterviz.core.array_types import Floats, Mask
from clusterviz.numerics.jit import no_alloc_kernel, reduction_kernel

_MAX_VALLEY_BIN_COUNT = 8


@no_alloc_kernel
def _compute_excess(count: float, width: float, valley_count: float, valley_width: float) -> float:
    """Return the log-likelihood ratio for an interval being denser than the valley beside it."""
    if count * valley_width <= valley_count * width:
        return 0.0
    pooled_density = (count + valley_count) / (width + valley_width)
    return float(
        count * np.log(count / width / pooled_density)
        + valley_count * np.log(valley_count / valley_width / pooled_density)
    )


@no_alloc_kernel
def find_deepest_valley(ranks: Floats, edges: Floats) -> float:
    """Return the largest evidence that an interval is sparser than one on each side of it.

    `edges` are strictly increasing order statistics, and `ranks` their ranks.
    """
    bin_count = len(edges) - 1
    max_evidence = 0.0
    for start in range(1, bin_count - 1):
        for stop in range(start + 1, min(bin_count, start + _MAX_VALLEY_BIN_COUNT + 1)):
            count = ranks[stop] - ranks[start]
            width = edges[stop] - edges[start]
            left = right = 0.0
            for outer in range(start):
                side_count = ranks[start] - ranks[outer]
                side_width = edges[start] - edges[outer]
                left = max(left, _compute_excess(side_count, side_width, count, width))
            for outer in range(stop + 1, bin_count + 1 if left > max_evidence else 0):
                side_count = ranks[outer] - ranks[stop]
                side_width = edges[outer] - edges[stop]
                right = max(right, _compute_excess(side_count, side_width, count, width))
            max_evidence = max(max_evidence, min(left, right))
    return max_evidence


@reduction_kernel
def refine_bisection(columns: Floats, metric: Floats, side_mask: Mask, pass_count: int) -> Floats:
    """Run 2-means under the quadratic form `metric`, updating `side_mask` in place.

    `columns` is d x n and centered. Return the projections onto the last discriminant axis.
    """
    dimension_count, row_count = columns.shape
    projections = np.zeros(row_count)
    side_sums = np.empty(dimension_count)
    for _ in range(pass_count):
        side_size = 0.0
        for row in range(row_count):
            side_size += side_mask[row]
        if side_size == 0 or side_size == row_count:
            break
        for axis in range(dimension_count):
            total = 0.0
            for row in range(row_count):
                total += columns[axis, row] * side_mask[row]
            side_sums[axis] = total
        for row in range(row_count):
            projections[row] = 0.0
        threshold = 0.0
        for axis in range(dimension_count):
            weight = 0.0
            for other_axis in range(dimension_count):
                weight += metric[axis, other_axis] * side_sums[other_axis]
            # The sums of the two sides cancel, so this is the midpoint of their means.
            threshold += weight * side_sums[axis] * (1 / side_size - 1 / (row_count - side_size))
            for row in range(row_count):
                projections[row] += weight * columns[axis, row]
        for row in range(row_count):
            side_mask[row] = projections[row] > threshold / 2
    return projections
