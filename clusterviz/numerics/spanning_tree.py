"""Minimum spanning trees, under a dissimilarity or under mutual reachability.

The mutual reachability of two rows is the largest of their dissimilarity and their two core
distances (Campello, Moulavi and Sander, 2013).
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from clusterviz.core.array_types import Floats, Indices
from clusterviz.core.parallel import run_interruptibly
from clusterviz.numerics.cell_types import CellQueries, Cells
from clusterviz.numerics.cells import build_cells, search_outside_groups
from clusterviz.numerics.dissimilarity import Dissimilarity
from clusterviz.numerics.kdtree import build_kdtree
from clusterviz.numerics.kdtree_kernels import tag_nodes
from clusterviz.numerics.kdtree_types import KdTree, TraversalBuffers
from clusterviz.numerics.merges import Merges
from clusterviz.numerics.metric_spec import SQUARED_EUCLIDEAN
from clusterviz.numerics.neighbors import (
    find_nearest_neighbors,
    find_neighbors_in_tree,
    run_parallel_search,
)
from clusterviz.numerics.spanning_tree_kernels import (
    SpanningForest,
    find_first_occurrences,
    find_shortest_external_edges,
    merge_components,
    run_prim,
    update_edges_from_neighbors,
)

_MIN_ROWS_TO_DEDUPLICATE = 1000
_MIN_ROWS_FOR_CELLS = 2500
_NEIGHBOR_COUNT = 8  # precomputed per point, which avoids nearly all searches in the first rounds

# Returns the indices and the dissimilarities of a given number of each row's nearest neighbors.
type NeighborGetter = Callable[[int], tuple[Indices, Floats]]
# Completes the forest's nearest external points that could be below the given component bounds.
type ExternalSearch = Callable[[SpanningForest, Floats], None]


def build_minimum_spanning_tree(dissimilarity: Dissimilarity) -> Merges:
    """Return the edges of the minimum spanning tree, unsorted.

    Duplicate rows would fill each other's precomputed neighbor lists, so they are joined first.
    """
    row_count = len(dissimilarity)
    if (
        row_count < _MIN_ROWS_TO_DEDUPLICATE
        or not dissimilarity.metric_spec.supports_spatial_bounds
    ):
        return _compute_edges(dissimilarity)
    first_occurrences = find_first_occurrences(
        np.ascontiguousarray(dissimilarity.coordinates).view(np.uint64)
    )
    duplicate_indices = np.flatnonzero(first_occurrences != np.arange(row_count))
    if not len(duplicate_indices):
        return _compute_edges(dissimilarity)
    distinct_indices = np.delete(np.arange(row_count), duplicate_indices)
    pairs, heights = _compute_edges(dissimilarity.select_rows(distinct_indices))
    duplicate_pairs = np.column_stack([first_occurrences[duplicate_indices], duplicate_indices])
    duplicate_edges = Merges(duplicate_pairs, np.zeros(len(duplicate_indices)))
    return duplicate_edges.concatenate(Merges(distinct_indices[pairs], heights))


def build_reachability_tree(
    dissimilarity: Dissimilarity, min_points: int, get_neighbors: NeighborGetter
) -> Merges:
    """Return the sorted edges of the minimum spanning tree under mutual reachability.

    A row's core distance is that to its `min_points`-th nearest row, counting itself.
    """
    if len(dissimilarity) == 1:
        return Merges.allocate(0)
    return _compute_edges(
        dissimilarity, min(min_points, len(dissimilarity)), get_neighbors
    ).sort_by_height()


def _compute_edges(
    dissimilarity: Dissimilarity, min_points: int = 1, get_neighbors: NeighborGetter | None = None
) -> Merges:
    """Use Boruvka's algorithm if a k-d tree or cells can speed up its searches, or else Prim's."""
    row_count = len(dissimilarity)
    metric_spec = dissimilarity.metric_spec
    neighbor_count = max(_NEIGHBOR_COUNT, min_points + 2)

    def get_reduced_neighbors(count: int) -> tuple[Indices, Floats]:
        indices, distances = (get_neighbors or partial(find_nearest_neighbors, dissimilarity))(
            count
        )
        return indices, dissimilarity.to_reduced_distances(distances)

    # A k-d tree prunes little unless there are many points for each of a box's 2^d corners.
    min_log2_row_count = max(dissimilarity.dimension_count + 6, 10)
    if metric_spec.supports_spatial_bounds and np.log2(row_count) > min_log2_row_count:
        tree = build_kdtree(dissimilarity.coordinates, metric_spec)
        row_order = tree.row_indices
        search = partial(_search_tree, dissimilarity, tree)
        if get_neighbors is None:  # the same tree serves both searches
            tree_by_position = tree._replace(row_indices=np.arange(row_count))
            neighbors = find_neighbors_in_tree(tree_by_position, metric_spec, neighbor_count)
        else:
            neighbors = _reorder_neighbors(*get_reduced_neighbors(neighbor_count), row_order)
    elif metric_spec.formula == SQUARED_EUCLIDEAN and row_count >= _MIN_ROWS_FOR_CELLS:
        cells = build_cells(dissimilarity.coordinates)
        row_order = cells.row_indices
        search = partial(_search_cells, cells)
        neighbors = _reorder_neighbors(*get_reduced_neighbors(neighbor_count), row_order)
    else:
        floors = np.zeros(row_count)
        if min_points > 1:
            floors = get_reduced_neighbors(min_points - 1)[1][:, -1].copy()
        return _run_prim(dissimilarity, floors)
    floors = neighbors[1][:, min_points - 2].copy() if min_points > 1 else np.zeros(row_count)
    edges = _run_boruvka(*neighbors, floors, search)
    return Merges(row_order[edges.pairs], dissimilarity.convert_reduced_distances(edges.heights))


def _reorder_neighbors(
    indices: Indices, distances: Floats, row_order: Indices
) -> tuple[Indices, Floats]:
    """Convert neighbor lists by row to lists by position, where `row_order` has the rows."""
    positions = np.empty_like(row_order)
    positions[row_order] = np.arange(len(row_order))
    return positions.take(indices.take(row_order, axis=0)), distances.take(row_order, axis=0)


def _run_prim(dissimilarity: Dissimilarity, floors: Floats) -> Merges:
    edges = Merges.allocate(len(dissimilarity) - 1)
    # Prim's single pass counts as two: it uses one thread, and reads every row for each edge.
    precomputed = dissimilarity.precompute_matrix(pass_count=2)
    if precomputed is not dissimilarity:
        floors = dissimilarity.convert_reduced_distances(floors)
    columns = precomputed.copy_transposed_coordinates()
    run_interruptibly(
        "Building the spanning tree",
        partial(run_prim, precomputed.metric_spec, columns, floors, edges),
    )
    return Merges(edges.pairs, precomputed.convert_reduced_distances(edges.heights))


def _run_boruvka(
    neighbor_positions: Indices, neighbor_distances: Floats, floors: Floats, search: ExternalSearch
) -> Merges:
    """Return the edges, found in rounds that each add every component's shortest external edge."""
    point_count = component_count = len(floors)
    edges = Merges.allocate(point_count - 1)
    # Each point starts as its own nearest external point, which makes the first update replace it.
    forest = SpanningForest(np.arange(point_count), np.arange(point_count), floors.copy(), floors)
    while component_count > 1:
        min_edge_lengths = np.full(component_count, np.inf)
        if update_edges_from_neighbors(
            forest, neighbor_positions, neighbor_distances, min_edge_lengths
        ):
            search(forest, min_edge_lengths)
        component_count = merge_components(forest, component_count, edges)
    return edges


def _search_tree(
    dissimilarity: Dissimilarity, tree: KdTree, forest: SpanningForest, min_edge_lengths: Floats
) -> None:
    node_tags = np.empty(len(tree.node_ranges), np.int64)
    tag_nodes(tree, forest.component_labels, node_tags)

    def search_range(buffers: TraversalBuffers, start: int, stop: int) -> None:
        """Search with a copy of the bounds, so that other threads cannot affect tie-breaking."""
        find_shortest_external_edges(
            dissimilarity.metric_spec,
            tree,
            buffers,
            start,
            stop,
            forest,
            node_tags,
            min_edge_lengths.copy(),
        )

    run_parallel_search(tree, search_range, 1)


def _search_cells(cells: Cells, forest: SpanningForest, min_edge_lengths: Floats) -> None:
    def store_edges(queries: CellQueries, positions: Indices, distances: Floats) -> None:
        """Keep the shortest edges. For the other points, the search yields only a lower bound."""
        limits = queries.limits[queries.limit_indices]
        forest.nearest_external_indices[queries.positions] = np.where(
            distances[:, 0] <= limits, positions[:, 0], -1
        )
        forest.external_distances[queries.positions] = limits

    is_candidate = forest.external_distances < min_edge_lengths[forest.component_labels]
    search_outside_groups(
        cells,
        np.flatnonzero(is_candidate & (forest.nearest_external_indices < 0)),
        1,
        store_edges,
        group_labels=forest.component_labels,
        group_limits=min_edge_lengths,
        floors=forest.floors,
    )
