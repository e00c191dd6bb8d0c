"""Kernels that filter pairs of points by the bounds from a block of dot products.

`products[i, j]` belongs to the points `row_start + i` and `column_start + j`. All distances are
squared Euclidean distances. See `DistanceBounds`.
"""

from clusterviz.core.array_types import Float32Array, Mask
from clusterviz.numerics.distance_bound_types import DistanceBounds
from clusterviz.numerics.distance_kernels import compute_squared_distance
from clusterviz.numerics.jit import no_alloc_kernel


@no_alloc_kernel
def mark_pairs_within_threshold(
    bounds: DistanceBounds,
    row_start: int,
    column_start: int,
    products: Float32Array,
    threshold: float,
    within_mask: Mask,
) -> None:
    """Set `within_mask` to whether the distance of each pair in the block is below `threshold`.

    The exact distance is computed only if the pair's bounds enclose `threshold`.
    """
    points = bounds.points
    lower_terms = bounds.lower_terms[column_start:]
    upper_terms = bounds.upper_terms[column_start:]
    for row in range(row_start, row_start + len(products)):
        row_products = products[row - row_start]
        row_mask = within_mask[row - row_start]
        undecided_count = 0
        lower_threshold = threshold - bounds.lower_terms[row]
        upper_threshold = threshold - bounds.upper_terms[row]
        for offset in range(len(row_products)):
            product = bounds.product_factor * row_products[offset]
            row_mask[offset] = lower_terms[offset] + product <= lower_threshold
            undecided_count += (lower_terms[offset] + product <= lower_threshold) & (
                upper_terms[offset] + product >= upper_threshold
            )
        for offset in range(len(row_products) if undecided_count else 0):
            if row_mask[offset] & (
                upper_terms[offset] + bounds.product_factor * row_products[offset]
                >= upper_threshold
            ):
                row_mask[offset] = (
                    compute_squared_distance(points[row], points[column_start + offset]) < threshold
                )
