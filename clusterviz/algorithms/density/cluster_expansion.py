"""The clusters of DBSCAN (Ester et al., 1996), and the order in which their rows are visited."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from clusterviz.core.array_types import Indices, Labels, Mask
from clusterviz.core.memory import has_enough_memory
from clusterviz.core.parallel import map_slices, run_interruptibly
from clusterviz.core.progress import report_progress
from clusterviz.numerics.dissimilarity import Dissimilarity
from clusterviz.numerics.distance_bounds import can_use_distance_bounds, compute_packed_adjacency
from clusterviz.numerics.kdtree import build_kdtree, create_traversal_buffers
from clusterviz.numerics.kdtree_types import KdTree
from clusterviz.numerics.metric_spec import MetricSpec
from clusterviz.numerics.neighbors import run_parallel_search

_MAX_SCREENED_ROWS = 100_000  # the adjacency bits of this many rows take 1.25 GB
_RELATIVE_SCREENING_COST = 0.3  # per pair, relative to computing its distance in a k-d tree
_PROGRESS_MESSAGE = "Growing the clusters"
# The core mask, the row indices in visiting order, and the search depth of each visited row.
type _ExpansionArrays = tuple[Mask, Indices, Indices]


@dataclass(frozen=True, eq=False)
class ClusterExpansion:
    """The result of expanding each cluster by breadth-first search.

    Clusters are seeded in row order, and a border row belongs to the first cluster that reaches
    it. A frontier is the set of rows at one depth of one cluster's search.
    """

    core_mask: Mask
    visited_indices: Indices  # the rows that are not noise, in visiting order
    visited_labels: Labels  # the label of each row in `visited_indices`
    frontier_offsets: Indices  # each frontier's start in `visited_indices`, then the total length

    @classmethod
    def from_dissimilarity(
        cls, dissimilarity: Dissimilarity, eps: float, min_points: int, tree: KdTree | None = None
    ) -> ClusterExpansion:
        """Run DBSCAN. `tree` is a k-d tree of the same rows, and is built if it is omitted."""
        # The searches use an exclusive bound, but a distance of exactly `eps` must be included.
        max_distance = float(np.nextafter(dissimilarity.to_reduced_distance(eps), np.inf))
        if tree is None:
            tree = build_kdtree(dissimilarity.coordinates, dissimilarity.metric_spec)
        if _should_screen_pairs(dissimilarity, tree, max_distance):
            core_mask, visited_indices, depths = _expand_with_adjacency_bits(
                compute_packed_adjacency(dissimilarity, max_distance), min_points
            )
        else:
            core_mask, visited_indices, depths = _expand_with_kdtree(
                dissimilarity.metric_spec, tree, max_distance, min_points
            )
        is_seed = depths == 0
        frontier_starts = np.flatnonzero((np.diff(depths, prepend=0) != 0) | is_seed)
        frontier_offsets = np.append(frontier_starts, len(visited_indices))
        visited_labels = np.cumsum(is_seed, dtype=np.int32) - 1
        return cls(core_mask, visited_indices, visited_labels, frontier_offsets)

    def compute_labels(self, visited_count: int) -> Labels:
        """Return the labels after the first `visited_count` visits, with -1 for all other rows."""
        labels = np.full(len(self.core_mask), -1, np.int32)
        labels[self.visited_indices[:visited_count]] = self.visited_labels[:visited_count]
        return labels


def _should_screen_pairs(dissimilarity: Dissimilarity, tree: KdTree, max_distance: float) -> bool:
    """Return whether an adjacency bit matrix is feasible and faster than searching `tree`."""
    from clusterviz.numerics.neighbor_kernels import estimate_visited_fraction

    row_count = len(dissimilarity)
    is_feasible = (
        can_use_distance_bounds(dissimilarity)
        and row_count <= _MAX_SCREENED_ROWS
        and has_enough_memory(row_count * row_count / 8)
    )
    if not is_feasible:
        return False
    visited_fraction = estimate_visited_fraction(
        dissimilarity.metric_spec, tree, create_traversal_buffers(tree), max_distance
    )
    return visited_fraction > _RELATIVE_SCREENING_COST


def _expand_with_kdtree(
    metric_spec: MetricSpec, tree: KdTree, max_distance: float, min_points: int
) -> _ExpansionArrays:
    """Find the core points and expand the clusters by radius searches in `tree`."""
    from clusterviz.algorithms.density.cluster_expansion_kernels import expand_clusters
    from clusterviz.numerics.neighbor_kernels import find_core_points

    row_count = len(tree.row_indices)
    core_mask_by_position = np.empty(row_count, bool)
    run_parallel_search(
        tree,
        lambda buffers, start, stop: find_core_points(
            metric_spec, tree, buffers, start, stop, max_distance, min_points, core_mask_by_position
        ),
        min_points,
    )
    positions = np.empty(row_count, np.int64)
    positions[tree.row_indices] = np.arange(row_count)
    core_mask = core_mask_by_position[positions]
    visited_positions, depths = run_interruptibly(
        _PROGRESS_MESSAGE,
        partial(
            expand_clusters,
            metric_spec,
            tree,
            create_traversal_buffers(tree),
            max_distance,
            core_mask_by_position,
            positions[core_mask],
        ),
    )
    return core_mask, tree.row_indices[visited_positions], depths


def _expand_with_adjacency_bits(
    adjacency_bits: NDArray[np.uint8], min_points: int
) -> _ExpansionArrays:
    """Expand the clusters with `adjacency_bits`, which has one bit for each pair of rows.

    The next frontier is the unvisited rows in the bitwise OR over the current frontier's core rows.
    """
    row_count = len(adjacency_bits)
    neighbor_counts = map_slices(
        lambda row_slice: np.bitwise_count(adjacency_bits[row_slice]).sum(axis=1),
        row_count,
        row_count,
    )
    core_mask = np.concatenate(neighbor_counts) >= min_points
    unvisited_mask = np.ones(row_count, bool)
    visited_indices, depths = np.empty((2, row_count), np.int64)
    visited_count = 0
    for seed in np.flatnonzero(core_mask):
        if not unvisited_mask[seed]:
            continue
        frontier = np.full(1, seed)
        depth = 0
        while len(frontier):
            report_progress(_PROGRESS_MESSAGE, visited_count / row_count)
            frontier_slice = slice(visited_count, visited_count + len(frontier))
            visited_indices[frontier_slice] = frontier
            depths[frontier_slice] = depth
            unvisited_mask[frontier] = False
            visited_count += len(frontier)
            depth += 1
            neighbor_bits = np.zeros(adjacency_bits.shape[1], np.uint8)
            for row in frontier[core_mask[frontier]].tolist():
                neighbor_bits |= adjacency_bits[row]
            neighbor_mask = np.unpackbits(neighbor_bits, count=row_count).view(bool)
            frontier = np.flatnonzero(neighbor_mask & unvisited_mask)
    return core_mask, visited_indices[:visited_count], depths[:visited_count]


def group_duplicate_rows(dissimilarity: Dissimilarity) -> tuple[Indices, Indices]:
    """Return the first row index of each group of duplicate rows, and each row's group index."""
    expansion = ClusterExpansion.from_dissimilarity(
        dissimilarity, dissimilarity.zero_tolerance, min_points=1
    )
    group_indices = expansion.compute_labels(len(dissimilarity))
    _, first_row_indices = np.unique(group_indices, return_index=True)
    return first_row_indices, group_indices.astype(np.int64)
