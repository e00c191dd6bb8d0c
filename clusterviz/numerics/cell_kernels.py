"""Kernels that search the cells of a Voronoi partition for nearest neighbors."""

import numpy as np

from clusterviz.core.array_types import Float32Array, Floats, Indices
from clusterviz.numerics.cell_types import CellQueries, Cells
from clusterviz.numerics.distance_kernels import compute_reduced_distances, compute_squared_distance
from clusterviz.numerics.jit import kernel, no_alloc_kernel, no_alloc_reduction_kernel
from clusterviz.numerics.metric_spec import MetricSpec
from clusterviz.numerics.neighbor_kernels import insert_neighbor

_CHUNK_SIZE = 32  # points that one vectorized test rules out
_MAX_PRODUCT_COLUMNS = 1024  # so that a block of products stays in the cache


@no_alloc_reduction_kernel
def _compute_unordered_distance(points: Floats, first: int, second: int) -> float:
    """Return a squared distance. Its sum is vectorized, so its last digit can differ."""
    total = 0.0
    for axis in range(points.shape[1]):
        total += (points[np.uint64(first), axis] - points[np.uint64(second), axis]) ** 2
    return total


@no_alloc_reduction_kernel
def _has_candidate(
    lower_terms: Floats, products: Float32Array, product_factor: float, threshold: float
) -> bool:
    candidate_count = 0
    for offset in range(len(products)):
        candidate_count += lower_terms[offset] + product_factor * products[offset] < threshold
    return candidate_count > 0


@no_alloc_kernel
def _scan_products(
    cells: Cells,
    queries: CellQueries,
    query: int,
    start: int,
    products: Float32Array,
    neighbor_positions: Indices,
    neighbor_distances: Floats,
) -> None:
    """Update the neighbors of `query` from its `products` with the points from `start` on."""
    bounds = cells.bounds
    position = queries.positions[query]
    own_term = bounds.lower_terms[position]
    limit_index = queries.limit_indices[query]
    threshold = min(neighbor_distances[-1], queries.limits[limit_index])
    for chunk_start in range(0, len(products), _CHUNK_SIZE):
        chunk = products[chunk_start : chunk_start + _CHUNK_SIZE]
        lower_terms = bounds.lower_terms[start + chunk_start :]
        if not _has_candidate(lower_terms, chunk, bounds.product_factor, threshold - own_term):
            continue
        for offset in range(len(chunk)):
            other = start + chunk_start + offset
            if (
                own_term + lower_terms[offset] + bounds.product_factor * chunk[offset] < threshold
                and queries.group_labels[other] != queries.group_labels[position]
                and queries.floors[position] < threshold
                and queries.floors[other] < threshold
            ):
                distance = _compute_unordered_distance(bounds.points, position, other)
                distance = max(distance, queries.floors[position], queries.floors[other])
                if distance < threshold:
                    insert_neighbor(neighbor_positions, neighbor_distances, other, distance)
                    threshold = min(threshold, neighbor_distances[-1])
    queries.limits[limit_index] = threshold


@no_alloc_kernel
def _compute_cell_bound(
    cells: Cells, queries: CellQueries, query: int, cell: int, center_distance: float
) -> float:
    """Return a lower bound on the squared distance from `query` to the points of `cell`.

    They lie within the cell's radius, and beyond the plane halfway between the two centers.
    """
    bounds = cells.bounds
    unit = -bounds.product_factor / 2
    error = 4 * (cells.error_bounds[cell] + cells.error_bounds[queries.cell])
    score = np.float64(queries.center_scores[query, cell])
    squared_distance = score + bounds.lower_terms[queries.positions[query]] / unit - error
    gap = np.sqrt(max(squared_distance, 0.0)) - cells.radii[cell]
    if center_distance > 0:
        plane_gap = (score - queries.center_scores[query, queries.cell] - error) / center_distance
        gap = max(gap, plane_gap / 2)
    return float(max(gap, 0.0) ** 2 * unit)


@kernel
def search_cells(
    cells: Cells,
    queries: CellQueries,
    cell_order: Indices,
    center_distances: Floats,
    neighbor_positions: Indices,
    neighbor_distances: Floats,
) -> None:
    """Update each query's sorted neighbor list from the cells in `cell_order`.

    `center_distances` holds the distances from the center of the queries' cell to every center.
    """
    scaled_points = cells.bounds.scaled_points
    query_count = len(queries.positions)
    active_queries = np.empty(query_count, np.int64)
    active_points = np.empty((query_count, scaled_points.shape[1]), np.float32)
    for cell in cell_order:
        active_count = 0
        for query in range(query_count):
            position = queries.positions[query]
            threshold = queries.limits[queries.limit_indices[query]]
            if (
                queries.center_scores[query, cell] <= queries.max_scores[query]
                and queries.floors[position] < threshold
                and queries.cell_tags[cell] != queries.group_labels[position]
                and _compute_cell_bound(cells, queries, query, cell, center_distances[cell])
                < threshold
            ):
                active_queries[active_count] = query
                for axis in range(scaled_points.shape[1]):
                    active_points[active_count, axis] = scaled_points[position, axis]
                active_count += 1
        cell_stop = cells.offsets[cell + 1] if active_count else 0
        for start in range(cells.offsets[cell], cell_stop, _MAX_PRODUCT_COLUMNS):
            stop = min(start + _MAX_PRODUCT_COLUMNS, cell_stop)
            products = np.dot(active_points[:active_count], scaled_points[start:stop].T)
            for index in range(active_count):
                query = active_queries[index]
                _scan_products(
                    cells,
                    queries,
                    query,
                    start,
                    products[index],
                    neighbor_positions[query],
                    neighbor_distances[query],
                )


@no_alloc_kernel
def recompute_distances(
    points: Floats, positions: Indices, neighbor_positions: Indices, neighbor_distances: Floats
) -> None:
    """Sum each listed squared distance in the order that all other kernels use, and sort again."""
    for query in range(len(positions)):
        for rank in range(neighbor_positions.shape[1]):
            other = neighbor_positions[query, rank]
            insert_neighbor(
                neighbor_positions[query, : rank + 1],
                neighbor_distances[query, : rank + 1],
                other,
                compute_squared_distance(points[positions[query]], points[other]),
            )


@kernel
def search_listed_cells(
    metric_spec: MetricSpec,
    columns: Floats,
    offsets: Indices,
    first_position: int,
    cell_lists: Indices,
    neighbor_positions: Indices,
    neighbor_distances: Floats,
) -> None:
    """Search for consecutive points under any metric, each in its row of `cell_lists`."""
    distances = np.empty(2 * np.diff(offsets).max())
    for query in range(len(cell_lists)):
        position = first_position + query
        point = columns[:, position].copy()
        for cell in cell_lists[query]:
            start = offsets[cell]
            compute_reduced_distances(
                metric_spec, columns, point, start, offsets[cell + 1], distances
            )
            for offset in range(offsets[cell + 1] - start):
                if distances[offset] < neighbor_distances[query, -1] and start + offset != position:
                    insert_neighbor(
                        neighbor_positions[query],
                        neighbor_distances[query],
                        start + offset,
                        distances[offset],
                    )
