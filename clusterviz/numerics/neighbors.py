"""Exact k-nearest-neighbor search for any dissimilarity."""

from collections.abc import Callable

import numpy as np

from clusterviz.core.array_types import Floats, Indices
from clusterviz.core.memory import require_memory
from clusterviz.core.parallel import map_slices
from clusterviz.core.progress import raise_if_cancelled, report_progress
from clusterviz.numerics.cells import build_cells, find_neighbors_in_cells
from clusterviz.numerics.dissimilarity import Dissimilarity
from clusterviz.numerics.distance_bounds import (
    HIGH_DIMENSION_THRESHOLD,
)
from clusterviz.numerics.kdtree import build_kdtree, create_traversal_buffers
from clusterviz.numerics.kdtree_types import KdTree, TraversalBuffers
from clusterviz.numerics.metric_spec import (
    MANHATTAN,
    MIN_QUERIES_PER_SLICE,
    SQUARED_EUCLIDEAN,
    MetricSpec,
)

_MAX_LEAF_SEARCH_DIMENSIONS = 2
_MAX_TREE_DIMENSIONS = 12
_MAX_BLOCK_ELEMENTS = 2_000_000
_MATRIX_PRODUCT_SPEEDUP = 50
_VECTOR_SPEEDUP = 8
_SPATIAL_FORMULAS = {"manhattan": MANHATTAN} | dict.fromkeys(
    ("euclidean", "sqeuclidean", "cosine", "correlation", "haversine"), SQUARED_EUCLIDEAN
)


def run_parallel_search(
    tree: KdTree, search: Callable[[TraversalBuffers, int, int], None], neighbor_count: int
) -> None:
    """Call `search(buffers, query_start, query_stop)` in parallel on slices of tree positions.

    `neighbor_count` is the approximate number of points per query, and only affects the slice size.
    """
    row_count = len(tree.row_indices)
    dimension_count = len(tree.columns)
    if len(tree.node_ranges) == 1:
        visited_count: float = row_count
    else:
        visited_count = min(row_count, (neighbor_count + 30) * 2.0 ** min(dimension_count, 30))

    def search_slice(query_slice: slice) -> None:
        report_progress("Finding neighbours", query_slice.start / row_count)
        search(create_traversal_buffers(tree), query_slice.start, query_slice.stop)

    map_slices(
        search_slice, row_count, visited_count * (dimension_count + 8), MIN_QUERIES_PER_SLICE
    )


def find_nearest_neighbors(
    dissimilarity: Dissimilarity, neighbor_count: int
) -> tuple[Indices, Floats]:
    """Return the row indices and dissimilarities of each row's neighbors, nearest first.

    Both arrays are n x `neighbor_count`. A row is not its own neighbor, so `neighbor_count` must be
    from 1 to n - 1.
    """
    metric_spec = dissimilarity.metric_spec
    if _prefers_cells(dissimilarity.dimension_count, metric_spec.formula):
        neighbor_indices, reduced_distances = allocate_neighbor_arrays(
            len(dissimilarity), neighbor_count
        )
        cells = build_cells(dissimilarity.coordinates)
        find_neighbors_in_cells(cells, neighbor_indices, reduced_distances)
    else:
        neighbor_indices, reduced_distances = find_neighbors_in_tree(
            build_kdtree(dissimilarity.coordinates, metric_spec), metric_spec, neighbor_count
        )
    return neighbor_indices, dissimilarity.convert_reduced_distances(reduced_distances)


def find_neighbors_of_rows(
    dissimilarity: Dissimilarity, row_indices: Indices, neighbor_count: int
) -> tuple[Indices, Floats]:
    """Return the lists of `find_nearest_neighbors` for `row_indices` alone, by a linear scan."""
    row_count = len(dissimilarity)
    indices = np.empty((len(row_indices), 0), np.int64)
    distances = np.empty(indices.shape)
    block_size = max(
        _MAX_BLOCK_ELEMENTS // max(len(row_indices), dissimilarity.dimension_count),
        neighbor_count + 1,
    )
    for start in range(0, row_count, block_size):
        raise_if_cancelled()
        block_indices = np.arange(start, min(start + block_size, row_count))
        block = dissimilarity.compute_pairwise(row_indices, block_indices)
        is_own = (row_indices >= start) & (row_indices < start + block_size)
        block[is_own, row_indices[is_own] - start] = np.inf
        nearest = np.argpartition(block, min(neighbor_count, block.shape[1]) - 1, axis=1)[
            :, :neighbor_count
        ]
        indices = np.hstack([indices, start + nearest])
        distances = np.hstack([distances, np.take_along_axis(block, nearest, axis=1)])
    order = np.lexsort((indices, distances))[:, :neighbor_count]
    return np.take_along_axis(indices, order, axis=1), np.take_along_axis(distances, order, axis=1)


def estimate_search_cost(row_count: int, dimension_count: int, metric: str) -> float:
    """Estimate the time of an exact search for few neighbors, in scalar multiply-adds."""
    formula = _SPATIAL_FORMULAS.get(metric)
    if _prefers_cells(dimension_count, formula):
        return row_count**2 * (dimension_count + 30) / _MATRIX_PRODUCT_SPEEDUP
    visited_count = float(row_count)
    if formula is not None:
        visited_count = min(row_count, 30 * 2.0 ** min(dimension_count, 30))
    return row_count * visited_count * (dimension_count + 8) / _VECTOR_SPEEDUP


def _prefers_cells(dimension_count: int, formula: int | None) -> bool:
    return formula == SQUARED_EUCLIDEAN and dimension_count > _MAX_TREE_DIMENSIONS


def find_neighbors_in_tree(
    tree: KdTree, metric_spec: MetricSpec, neighbor_count: int
) -> tuple[Indices, Floats]:
    """Search `tree` like `find_nearest_neighbors`, but return reduced distances."""
    from clusterviz.numerics import neighbor_kernels

    (neighbor_indices, reduced_distances) = allocate_neighbor_arrays(
        len(tree.row_indices), neighbor_count
    )
    dimension_count = len(tree.columns)
    if (
        dimension_count <= _MAX_LEAF_SEARCH_DIMENSIONS
        and metric_spec.supports_spatial_bounds
        and len(neighbor_indices) <= neighbor_kernels.MAX_EXACT_FLOAT32_INTEGER
    ):
        search_kernel = neighbor_kernels.find_neighbors_by_leaf
    elif dimension_count > HIGH_DIMENSION_THRESHOLD:
        search_kernel = neighbor_kernels.find_neighbors_brute_force
    else:
        search_kernel = neighbor_kernels.find_neighbors_by_point

    def search_range(buffers: TraversalBuffers, query_start: int, query_stop: int) -> None:
        search_kernel(
            metric_spec, tree, buffers, query_start, query_stop, neighbor_indices, reduced_distances
        )

    run_parallel_search(tree, search_range, neighbor_count)
    return neighbor_indices, reduced_distances


def allocate_neighbor_arrays(row_count: int, neighbor_count: int) -> tuple[Indices, Floats]:
    require_memory(
        24.0 * row_count * neighbor_count, f"Listing {neighbor_count:,} neighbours of each row"
    )
    shape = (row_count, neighbor_count)
    return np.zeros(shape, np.int64), np.full(shape, np.inf)
