"""Principal component analysis."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from clusterviz.core.array_types import Floats
from clusterviz.core.errors import InputError
from clusterviz.core.parallel import limit_blas_threads, map_slices, sum_slices
from clusterviz.core.progress import raise_if_cancelled
from clusterviz.numerics.features import Features

# Forming the scatter matrix halves the number of significant digits. Variances below this
# fraction of the largest are noticeably inaccurate.
_MIN_ACCURATE_VARIANCE_RATIO = 1e-8
_BLOCK_ELEMENT_COUNT = 100_000
_MIN_BLOCK_ROWS = 256


@dataclass(frozen=True, eq=False)
class PCAResult:
    """Principal components in the clustered space. The largest loading of each is positive."""

    components: Floats  # q x d
    singular_values: Floats
    explained: Floats  # each component's fraction of the total variance
    mean: Floats
    features: Features = field(repr=False)

    @cached_property
    def scores(self) -> Floats:
        """The scores, with a row per table row and a column per component; NaN if excluded."""
        scores = project_points(self.features.values, self.mean, self.components)
        return self.features.scatter_to_table_rows(scores, np.nan)


def _iter_centered_blocks(points: Floats, origin: Floats) -> Iterator[tuple[slice, Floats]]:
    """Yield the row slice and the values of each cache-sized block of `points - origin`.

    Each block is overwritten by the next.
    """
    block_size = min(len(points), max(_MIN_BLOCK_ROWS, _BLOCK_ELEMENT_COUNT // len(origin)))
    # Tiling `origin` lets the subtraction run as one flat loop instead of broadcasting.
    tiled_origin = np.tile(origin, (block_size, 1))
    block = np.empty((block_size, len(origin)))
    for row_start in range(0, len(points), block_size):
        raise_if_cancelled()
        row_slice = slice(row_start, row_start + block_size)
        row_count = min(block_size, len(points) - row_start)
        yield (
            row_slice,
            np.subtract(points[row_slice], tiled_origin[:row_count], out=block[:row_count]),
        )


def project_points(points: Floats, origin: Floats, directions: Floats) -> Floats:
    """Return `(points - origin) @ directions.T`, computed in parallel slices."""
    scores = np.empty((len(points), len(directions)))
    projection = directions.T.copy()

    def project_slice(row_slice: slice) -> None:
        for block_slice, block in _iter_centered_blocks(points[row_slice], origin):
            np.matmul(block, projection, out=scores[row_slice][block_slice])

    with limit_blas_threads(points.size):
        map_slices(project_slice, len(points), points.shape[1] * (len(directions) / 8 + 4))
    return scores


def compute_column_means(points: Floats) -> Floats:
    """Return the column means, summed relative to the first row to avoid rounding errors."""
    first_row = points[0]
    partial_sums = map_slices(
        lambda row_slice: np.einsum("ij->j", points[row_slice] - first_row),
        len(points),
        200 * len(first_row),
    )
    return np.asarray(first_row + np.sum(partial_sums, axis=0) / len(points))


def compute_pca(features: Features, q: int | None = None) -> PCAResult:
    """Compute the first `q` principal components of `features`, or all if `q` is None."""
    points = features.values
    max_component_count = min(points.shape)
    if q is None:
        q = max_component_count
    elif not isinstance(q, int | np.integer) or not 1 <= q <= max_component_count:
        raise InputError(f"q must be a whole number from 1 to {max_component_count}, not {q!r}.")
    with limit_blas_threads(points.size):
        decompose = _decompose_tall if len(points) > features.feature_count else _decompose_wide
        mean, singular_values, directions = decompose(points, q)
    directions = directions[:q]
    # Round the loadings, so that rounding errors among ties do not determine the sign.
    largest_loadings = directions[np.arange(q), np.abs(directions).round(10).argmax(axis=1)]
    variances = singular_values**2
    return PCAResult(
        components=directions * np.sign(largest_loadings)[:, None] + 0.0,
        singular_values=singular_values[:q],
        explained=variances[:q] / (variances.sum() or 1),
        mean=mean,
        features=features,
    )


def _decompose_tall(points: Floats, component_count: int) -> tuple[Floats, Floats, Floats]:
    """Return the mean, singular values and directions, computed from the d x d scatter matrix.

    All singular values are returned, and at least the first `component_count` directions are
    accurate.
    """
    mean, scatter_matrix = _compute_mean_and_scatter(points)
    variances, eigenvectors = np.linalg.eigh(scatter_matrix)
    variances = variances[::-1]
    directions = eigenvectors.T[::-1]
    low_variance_mask = variances < variances[0] * _MIN_ACCURATE_VARIANCE_RATIO
    if low_variance_mask[:component_count].any():
        # Decomposing the low-variance subspace separately restores its precision.
        residual_scores = project_points(points, mean, directions[low_variance_mask])
        variances[low_variance_mask], rotation = np.linalg.eigh(
            _compute_mean_and_scatter(residual_scores)[1]
        )
        variances[low_variance_mask] = variances[low_variance_mask][::-1]
        directions[low_variance_mask] = rotation.T[::-1] @ directions[low_variance_mask]
    return mean, np.sqrt(variances.clip(0)), directions


def _decompose_wide(points: Floats, component_count: int) -> tuple[Floats, Floats, Floats]:
    """Return the mean, singular values and directions, computed from the n x n Gram matrix.

    Fall back to the SVD if one of the first `component_count` components would be inaccurate.
    """
    mean = compute_column_means(points)
    centered_points = points - mean
    variances, left_vectors = np.linalg.eigh(centered_points @ centered_points.T)
    variances = variances[::-1]
    left_vectors = left_vectors.T[::-1]
    if not variances[component_count - 1] > variances[0] * _MIN_ACCURATE_VARIANCE_RATIO**0.5:
        return mean, *np.linalg.svd(centered_points, full_matrices=False)[1:]
    singular_values = np.sqrt(variances.clip(0))
    scaled_directions = left_vectors[:component_count] @ centered_points
    return mean, singular_values, scaled_directions / singular_values[:component_count, None]


def _compute_mean_and_scatter(points: Floats) -> tuple[Floats, Floats]:
    """Return the mean and the scatter matrix of `points`, computed in one pass.

    The sums are relative to the mean of a sample, which is close enough to the true mean to avoid
    cancellation.
    """
    origin = compute_column_means(points[:: len(points) // 1000 + 1])
    dimension_count = points.shape[1]

    def accumulate_moments(row_slice: slice) -> tuple[Floats, Floats]:
        sums = np.zeros(dimension_count)
        product_sums = np.zeros((dimension_count, dimension_count))
        for _, block in _iter_centered_blocks(points[row_slice], origin):
            sums += np.ones(len(block)) @ block
            product_sums += block.T @ block
        return sums, product_sums

    sums, product_sums = sum_slices(
        accumulate_moments,
        len(points),
        dimension_count * (dimension_count / 16 + 4),
        _MIN_BLOCK_ROWS,
    )
    return origin + sums / len(points), product_sums - np.outer(sums, sums / len(points))
