"""All-pairs searches for high dimensions, where a k-d tree prunes little.

A float32 matrix product gives a lower and an upper bound on each squared distance. Distances are
computed in float64 only where the bounds are inconclusive, so the results are exact.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from clusterviz.core.array_types import Float32Array, Floats
from clusterviz.core.parallel import limit_blas_threads, map_in_parallel, map_slices
from clusterviz.core.progress import report_progress
from clusterviz.numerics.dissimilarity import Dissimilarity
from clusterviz.numerics.distance_bound_types import DistanceBounds
from clusterviz.numerics.metric_spec import SQUARED_EUCLIDEAN

HIGH_DIMENSION_THRESHOLD = 16
# The shape of a block of products. Both are multiples of 8, so packed bits fill whole bytes.
_BLOCK_ROW_COUNT = 256
_BLOCK_COLUMN_COUNT = 1024


def can_use_distance_bounds(dissimilarity: Dissimilarity) -> bool:
    """Return whether `dissimilarity` is high-dimensional and based on squared distances."""
    return (
        dissimilarity.metric_spec.formula == SQUARED_EUCLIDEAN
        and dissimilarity.dimension_count > HIGH_DIMENSION_THRESHOLD
    )


def _visit_product_blocks(
    dissimilarity: Dissimilarity,
    visit_block: Callable[[DistanceBounds, int, int, Float32Array], None],
) -> None:
    """Call `visit_block(bounds, row_start, column_start, products)` for each block of products.

    The blocks below the diagonal are skipped. Those of the same rows are visited sequentially.
    """
    bounds = build_distance_bounds(dissimilarity.coordinates)
    row_count = len(dissimilarity)

    def visit_row_blocks(row_start: int) -> None:
        row_points = bounds.scaled_points[row_start : row_start + _BLOCK_ROW_COUNT]
        for column_start in range(row_start, row_count, _BLOCK_COLUMN_COUNT):
            report_progress("Finding neighbours", 1 - (1 - row_start / row_count) ** 2)
            column_points = bounds.scaled_points[column_start : column_start + _BLOCK_COLUMN_COUNT]
            visit_block(bounds, row_start, column_start, row_points @ column_points.T)

    with limit_blas_threads():
        map_in_parallel(visit_row_blocks, range(0, row_count, _BLOCK_ROW_COUNT))


def compute_packed_adjacency(dissimilarity: Dissimilarity, threshold: float) -> NDArray[np.uint8]:
    """Return whether each pair's reduced distance is below `threshold`, as a bit matrix.

    The rows have the layout of `numpy.packbits`.
    """
    from clusterviz.numerics.distance_bound_kernels import mark_pairs_within_threshold

    row_count = len(dissimilarity)
    adjacency = np.empty((row_count, -(-row_count // 8)), np.uint8)

    def pack_block(
        bounds: DistanceBounds, row_start: int, column_start: int, products: Float32Array
    ) -> None:
        within_mask = np.empty(products.shape, bool)
        mark_pairs_within_threshold(
            bounds, row_start, column_start, products, threshold, within_mask
        )
        mirrored_blocks = (
            (row_start, column_start, within_mask),
            (column_start, row_start, within_mask.T.copy()),
        )
        for row, column, block_mask in mirrored_blocks:
            packed_block = np.packbits(block_mask, axis=1)
            destination = adjacency[row:, column // 8 :]
            destination[: len(packed_block), : packed_block.shape[1]] = packed_block

    _visit_product_blocks(dissimilarity, pack_block)
    return adjacency


def build_distance_bounds(points: Floats) -> DistanceBounds:
    """Center and scale `points` to float32, and bound the rounding errors of their products.

    The center is a median, because an outlier could shift the mean so far that the bounds of all
    pairs were inconclusive.
    """
    row_count, dimension_count = points.shape
    center = np.median(points[:: row_count // 200 + 1], axis=0)
    scale = float(np.abs([points.min(axis=0), points.max(axis=0)] - center).max()) or 1.0
    scaled_points = np.empty(points.shape, np.float32)
    squared_norms = np.empty(row_count)

    def scale_rows(row_slice: slice) -> None:
        scaled_rows = (points[row_slice] - center) / scale
        scaled_points[row_slice] = scaled_rows
        squared_norms[row_slice] = np.einsum("ij,ij->i", scaled_rows, scaled_rows)

    map_slices(scale_rows, row_count, 16 * dimension_count)
    float32_info = np.finfo(np.float32)
    error_bounds = (dimension_count + 8) * (
        float(float32_info.eps) * squared_norms + 4 * float(float32_info.tiny)
    )
    lower_terms = (squared_norms - error_bounds) * scale**2
    upper_terms = (squared_norms + error_bounds) * scale**2
    return DistanceBounds(
        np.ascontiguousarray(points), scaled_points, lower_terms, upper_terms, -2 * scale**2
    )
