"""Euclidean searches in many dimensions, over a partition of the points into Voronoi cells.

A float32 matrix product screens the points of a cell, and the triangle inequality rules out whole
cells, so clustered data needs a fraction of all pairs and the result is still exact. Limiting each
point to its nearest cells makes the search approximate (an inverted file; Jégou et al., 2011).
"""

from collections.abc import Callable

import numpy as np

from clusterviz.core.array_types import Float32Array, Floats, Indices
from clusterviz.core.parallel import limit_scipy_blas_threads, map_in_parallel, map_slices
from clusterviz.core.progress import report_progress
from clusterviz.numerics.cell_types import CellQueries, Cells
from clusterviz.numerics.distance_bound_types import DistanceBounds
from clusterviz.numerics.distance_bounds import build_distance_bounds
from clusterviz.numerics.group_means import compute_group_means
from clusterviz.numerics.sampling import sample_row_indices

_MIN_CELL_SIZE = 256  # on average; a smaller matrix product is inefficient
_SAMPLE_ROWS_PER_CELL = 32
_LLOYD_ITERATION_COUNT = 3
_MAX_QUERY_COUNT = 512  # per task
_MAX_CALL_COST = 1e9  # multiply-adds between cancellation checks

# Receives the queries, and the positions and reduced distances of their neighbors.
type ResultHandler = Callable[[CellQueries, Indices, Floats], None]


def choose_cell_count(row_count: int) -> int:
    return max(1, min(row_count // _MIN_CELL_SIZE, round(2 * row_count**0.5)))


def build_cells(points: Floats) -> Cells:
    """Partition `points` by a few iterations of Lloyd's algorithm on a sample."""
    bounds = build_distance_bounds(points)
    scaled_points = bounds.scaled_points
    cell_count = choose_cell_count(len(points))
    sample = scaled_points[sample_row_indices(len(points), _SAMPLE_ROWS_PER_CELL * cell_count)]
    centers = sample[sample_row_indices(len(sample), cell_count, seed=1)]
    with limit_scipy_blas_threads():
        for _ in range(_LLOYD_ITERATION_COUNT):
            labels = _find_nearest_centers(sample, centers)
            means = compute_group_means(sample.astype(np.float64), labels, len(centers))
            centers = means[~np.isnan(means[:, 0])].astype(np.float32)
        labels = _find_nearest_centers(scaled_points, centers)
    sizes = np.bincount(labels, minlength=len(centers))
    centers = centers[sizes > 0]
    offsets = np.append(0, sizes[sizes > 0].cumsum())
    order = np.argsort(labels, kind="stable")
    bounds = DistanceBounds(
        bounds.points[order],
        scaled_points[order],
        bounds.lower_terms[order],
        bounds.upper_terms[order],
        bounds.product_factor,
    )
    radii = np.empty(len(centers))
    error_bounds = np.empty(len(centers))
    float32_info = np.finfo(np.float32)
    for cell, center in enumerate(centers.astype(np.float64)):
        members = bounds.scaled_points[offsets[cell] : offsets[cell + 1]]
        radii[cell] = np.sqrt(np.square(members - center).sum(axis=1).max())
        max_norm = np.linalg.norm(center) + radii[cell]
        error_bounds[cell] = (
            2 * (len(center) + 8) * (float32_info.eps * max_norm**2 + float32_info.tiny)
        )
    return Cells(bounds, order, offsets, centers, radii, error_bounds)


def compute_center_scores(scaled_points: Float32Array, centers: Float32Array) -> Float32Array:
    """Return the squared distances from points to centers, less each point's squared norm."""
    scores = scaled_points @ (-2 * centers).T
    scores += np.einsum("ij,ij->i", centers, centers)
    return scores


def _find_nearest_centers(scaled_points: Float32Array, centers: Float32Array) -> Indices:
    def assign_rows(row_slice: slice) -> Indices:
        report_progress("Partitioning the rows", row_slice.start / len(scaled_points))
        return np.asarray(compute_center_scores(scaled_points[row_slice], centers).argmin(axis=1))

    return np.concatenate(map_slices(assign_rows, len(scaled_points), centers.size))


def search_outside_groups(
    cells: Cells,
    positions: Indices,
    neighbor_count: int,
    handle_result: ResultHandler,
    *,
    group_labels: Indices,
    group_limits: Floats,
    floors: Floats,
    probe_count: int | None = None,
) -> None:
    """Search for the neighbors of the sorted `positions` outside their groups, in parallel.

    Only neighbors nearer than `group_limits` are found. Each task lowers a copy of those limits, so
    the threads cannot affect each other. With `probe_count`, a point searches that many cells.
    """
    from clusterviz.numerics.cell_kernels import search_cells

    starts = cells.offsets[:-1]
    min_labels = np.minimum.reduceat(group_labels, starts)
    cell_tags = np.where(min_labels == np.maximum.reduceat(group_labels, starts), min_labels, -1)
    centers = cells.centers.astype(np.float64)
    boundaries = positions.searchsorted(cells.offsets)
    tasks = [
        (cell, start, min(start + _MAX_QUERY_COUNT, boundaries[cell + 1]))
        for cell in range(len(centers))
        for start in range(boundaries[cell], boundaries[cell + 1], _MAX_QUERY_COUNT)
    ]

    def run_task(task: tuple[int, int, int]) -> None:
        cell, start, stop = task
        query_positions = positions[start:stop]
        scores = compute_center_scores(cells.bounds.scaled_points[query_positions], cells.centers)
        center_distances = np.linalg.norm(centers - centers[cell], axis=1)
        cell_order = np.argsort(center_distances, kind="stable")
        max_scores = np.full(len(scores), np.inf, np.float32)
        if probe_count is not None and probe_count < len(centers):
            max_scores = np.partition(scores, probe_count - 1, axis=1)[:, probe_count - 1].copy()
            cell_order = cell_order[(scores <= max_scores[:, None]).any(axis=0)[cell_order]]
        groups, limit_indices = np.unique(group_labels[query_positions], return_inverse=True)
        queries = CellQueries(
            cell,
            query_positions,
            scores,
            max_scores,
            limit_indices,
            group_limits[groups],
            group_labels,
            cell_tags,
            floors,
        )
        neighbor_positions = np.full((len(scores), neighbor_count), -1)
        neighbor_distances = np.full(neighbor_positions.shape, np.inf)
        cost = len(scores) * cells.bounds.points.size * len(cell_order) / len(centers)
        for cell_batch in np.array_split(cell_order, int(cost / _MAX_CALL_COST) + 1):
            report_progress("Finding neighbours", start / len(positions))
            search_cells(
                cells, queries, cell_batch, center_distances, neighbor_positions, neighbor_distances
            )
        handle_result(queries, neighbor_positions, neighbor_distances)

    with limit_scipy_blas_threads():
        map_in_parallel(run_task, tasks)


def find_neighbors_in_cells(
    cells: Cells,
    neighbor_indices: Indices,
    reduced_distances: Floats,
    probe_count: int | None = None,
) -> None:
    """Fill the two n x k arrays with each row's neighbors and their squared distances.

    A row whose probed cells hold fewer than k other points is searched again without that limit.
    """
    from clusterviz.numerics.cell_kernels import recompute_distances

    row_count, neighbor_count = neighbor_indices.shape
    is_incomplete = np.ones(row_count, bool)

    def store_neighbors(queries: CellQueries, positions: Indices, distances: Floats) -> None:
        is_incomplete[queries.positions] = positions[:, -1] < 0
        recompute_distances(cells.bounds.points, queries.positions, positions, distances)
        rows = cells.row_indices[queries.positions]
        neighbor_indices[rows] = cells.row_indices[positions]
        reduced_distances[rows] = distances

    for limit in dict.fromkeys([probe_count, None]):
        search_outside_groups(
            cells,
            np.flatnonzero(is_incomplete),
            neighbor_count,
            store_neighbors,
            group_labels=np.arange(row_count),
            group_limits=np.full(row_count, np.inf),
            floors=np.zeros(row_count),
            probe_count=limit,
        )
