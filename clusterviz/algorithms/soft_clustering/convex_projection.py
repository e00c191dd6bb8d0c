"""Convex hull projections: of the rows onto the archetypes, and of a point onto the data."""

from typing import NamedTuple

import numpy as np

from clusterviz.core.array_types import Floats, Indices
from clusterviz.core.parallel import limit_blas_threads, map_slices
from clusterviz.numerics.pca import project_points

_CANDIDATE_COUNT = 100
# Up to this many array elements, selecting candidates costs more than it saves.
_MAX_FULL_SCAN_CELL_COUNT = 20_000
# A simplex with a smaller ratio of singular values would amplify rounding errors.
_MIN_SINGULAR_VALUE_RATIO = 1e-4


class Support(NamedTuple):
    """The rows with nonzero weight in a convex combination, and their weights."""

    row_indices: Indices = np.zeros(0, np.int64)
    weights: Floats = np.zeros(0)


def _project_targets(
    vertices: Floats, targets: Floats, initial_weights: Floats | None = None
) -> tuple[Floats, Floats]:
    """Project `targets` onto the convex hull of `vertices`.

    Return the convex weights and the residuals (projection minus target). If given,
    `initial_weights` is the warm start and is overwritten.
    """
    from clusterviz.algorithms.soft_clustering.convex_projection_kernels import project_onto_hull

    weights = (
        np.zeros((len(targets), len(vertices))) if initial_weights is None else initial_weights
    )
    residuals = np.zeros(targets.shape)
    project_onto_hull(vertices, targets, weights, residuals)
    return weights, residuals


def project_onto_archetypes(archetypes: Floats, points: Floats) -> tuple[Floats, Floats]:
    """Project `points` onto the convex hull of `archetypes`.

    Return the (n, k) convex weights and the (n, d) residuals (projection minus point). If the
    archetypes form a well-conditioned simplex, barycentric coordinates are solved for directly,
    and only the points outside it need the iterative search.
    """
    origin = archetypes[0]
    k = len(archetypes)
    weights = np.empty((len(points), k))
    residuals = np.empty(points.shape)

    def project_iteratively(row_slice: slice) -> None:
        weights[row_slice], residuals[row_slice] = _project_targets(archetypes, points[row_slice])

    def project_onto_simplex(row_slice: slice) -> None:
        offsets = np.subtract(points[row_slice], origin, out=residuals[row_slice])
        slice_weights = weights[row_slice]
        coordinates = offsets @ basis.T
        slice_weights[:, 1:] = coordinates @ (left_vectors / singular_values).T
        slice_weights[:, 0] = 1 - slice_weights[:, 1:] @ np.ones(k - 1)
        outside_indices = np.flatnonzero((slice_weights < 0) @ np.ones(k, bool))
        slice_weights[outside_indices] = _project_targets(vertices, coordinates[outside_indices])[0]
        np.subtract(slice_weights @ (archetypes - origin), offsets, out=offsets)

    with limit_blas_threads():
        left_vectors, singular_values, basis = np.linalg.svd(
            archetypes[1:] - origin, full_matrices=False
        )
        if (
            1 < k <= len(singular_values) + 1
            and singular_values[-1] > _MIN_SINGULAR_VALUE_RATIO * singular_values[0]
        ):
            vertices = np.vstack([np.zeros(k - 1), left_vectors * singular_values])
            map_slices(project_onto_simplex, len(points), 8 * (archetypes.size + k**3) + 100)
        else:
            map_slices(
                project_iteratively, len(points), archetypes.size * 8 * min(archetypes.shape) + 1000
            )
    return weights, residuals


def project_onto_data_hull(
    points: Floats, target: Floats, support: Support
) -> tuple[Floats, Support]:
    """Project `target` onto the convex hull of `points`, with `support` as the warm start.

    Return the projection and its support. Large inputs use column generation: the projection is
    solved for a few candidate rows, and a pass over all rows finds those that can improve it.
    """
    stride = 1 if points.size <= _MAX_FULL_SCAN_CELL_COUNT else len(points) // _CANDIDATE_COUNT + 1
    candidate_indices = np.arange(0, len(points), stride)
    squared_distance = np.inf
    while True:
        if stride == 1:
            active_indices = candidate_indices
        else:
            active_indices = np.union1d(support.row_indices, candidate_indices)
        initial_weights = np.zeros((1, len(active_indices)))
        initial_weights[0, active_indices.searchsorted(support.row_indices)] = support.weights
        (weights,), (residual,) = _project_targets(
            points[active_indices], target[None], initial_weights
        )
        support = Support(active_indices[weights > 0], weights[weights > 0])
        if len(active_indices) == len(points) or not 0 < residual @ residual < squared_distance:
            return target + residual, support
        squared_distance = residual @ residual
        dot_products = project_points(points, target, residual[None])[:, 0]
        tolerance = (
            1e-11 * np.sqrt(squared_distance) * np.abs(points[active_indices] - target).max()
        )
        candidate_indices = np.flatnonzero(dot_products < squared_distance - tolerance)
        if not len(candidate_indices):
            return target + residual, support
        partition_order = np.argpartition(
            dot_products[candidate_indices], min(len(candidate_indices) - 1, _CANDIDATE_COUNT)
        )
        candidate_indices = candidate_indices[partition_order[:_CANDIDATE_COUNT]]
