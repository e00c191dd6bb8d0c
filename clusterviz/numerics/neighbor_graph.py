"""The nearest-neighbor graph of some features, computed once for each metric and then shared."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import numpy as np

from clusterviz.core.array_types import Floats, Indices
from clusterviz.numerics.approximate_neighbors import find_approximate_neighbors
from clusterviz.numerics.dissimilarity import Dissimilarity, resolve_metric
from clusterviz.numerics.features import Features
from clusterviz.numerics.merges import Merges
from clusterviz.numerics.neighbors import estimate_search_cost, find_nearest_neighbors

if TYPE_CHECKING:
    from scipy.sparse import csr_array

DEFAULT_NEIGHBOR_COUNT = 15
_MAX_EXACT_COST = 2e9  # in the units of `estimate_search_cost`: about two seconds
_MAX_EXACT_ROW_COST = 2e4
_MAX_CACHED_TREES = 3


@dataclass(frozen=True, eq=False)
class NeighborGraph:
    """Each row's nearest other rows, nearest first. Both arrays are n x k."""

    indices: Indices
    distances: Floats
    recall: float | None = None  # measured on a sample; None if the graph is exact

    @property
    def neighbor_count(self) -> int:
        return int(self.indices.shape[1])

    def truncate(self, neighbor_count: int) -> NeighborGraph:
        """Return the graph of the first `neighbor_count` neighbors, in contiguous arrays."""
        return NeighborGraph(
            np.ascontiguousarray(self.indices[:, :neighbor_count]),
            np.ascontiguousarray(self.distances[:, :neighbor_count]),
            self.recall,
        )

    def to_sparse_matrix(self, weights: Any) -> csr_array:
        """Return the directed n x n adjacency matrix with the n x k `weights`."""
        from scipy.sparse import csr_array

        row_count = len(self.indices)
        index_type = np.int32 if 2 * self.indices.size < 2**31 else np.int64
        offsets = np.arange(row_count + 1, dtype=index_type) * self.neighbor_count
        columns = self.indices.ravel().astype(index_type)
        return csr_array((weights.ravel(), columns, offsets), (row_count, row_count))

    def describe_accuracy(self) -> str:
        """Return a sentence on the recall, or "" if the graph is exact."""
        if self.recall is None:
            return ""
        return f"The neighbours are approximate: {self.recall:.0%} of a sample's were found."


class NeighborIndex:
    """The graphs and the spanning trees of one dissimilarity, each computed on first use.

    No result depends on what was computed before it. Two threads may compute the same graph, so
    that neither waits for the other.
    """

    def __init__(self, dissimilarity: Dissimilarity) -> None:
        self.dissimilarity = dissimilarity
        cost = estimate_search_cost(
            len(dissimilarity), dissimilarity.dimension_count, dissimilarity.metric
        )
        # A cheap search per row is never worth approximating, however many rows there are.
        self._is_exact_affordable = cost <= max(
            _MAX_EXACT_COST, _MAX_EXACT_ROW_COST * len(dissimilarity)
        )
        self._exact_graph = NeighborGraph(
            np.empty((len(dissimilarity), 0), np.int64), np.empty((len(dissimilarity), 0))
        )
        self._approximate_graphs: dict[int, NeighborGraph] = {}
        self._subset: tuple[Indices, NeighborIndex] | None = None
        self._trees_by_min_points: dict[int, Merges] = {}

    def select_rows(self, row_indices: Indices) -> NeighborIndex:
        """Return the index of a subset of the rows. The last one is kept, with its graphs."""
        subset = self._subset
        if subset is None or not np.array_equal(subset[0], row_indices):
            subset = self._subset = (
                row_indices,
                NeighborIndex(self.dissimilarity.select_rows(row_indices)),
            )
        return subset[1]

    def get_exact_graph(self, neighbor_count: int) -> NeighborGraph:
        """Return the exact graph of `neighbor_count` neighbors, or of all other rows if fewer."""
        neighbor_count = min(neighbor_count, len(self.dissimilarity) - 1)
        graph = self._exact_graph
        if graph.neighbor_count < neighbor_count:
            graph = NeighborGraph(*find_nearest_neighbors(self.dissimilarity, neighbor_count))
            self._exact_graph = graph
        return graph.truncate(neighbor_count)

    def get_graph(self, neighbor_count: int) -> NeighborGraph:
        """Return the exact graph if that is affordable, and otherwise an approximate one."""
        if self._is_exact_affordable or 20 * neighbor_count > len(self.dissimilarity):
            return self.get_exact_graph(neighbor_count)
        searched_count = max(neighbor_count, DEFAULT_NEIGHBOR_COUNT)
        if (graph := self._approximate_graphs.get(searched_count)) is None:
            graph = NeighborGraph(*find_approximate_neighbors(self.dissimilarity, searched_count))
            default_graphs = {
                count: cached_graph
                for count, cached_graph in self._approximate_graphs.items()
                if count == DEFAULT_NEIGHBOR_COUNT
            }
            self._approximate_graphs = default_graphs | {searched_count: graph}
        return graph.truncate(neighbor_count)

    def has_graph(self, neighbor_count: int) -> bool:
        """Test whether `get_graph` would return without a search."""
        if self._is_exact_affordable:
            return self._exact_graph.neighbor_count >= neighbor_count
        return max(neighbor_count, DEFAULT_NEIGHBOR_COUNT) in self._approximate_graphs

    def get_core_distances(self, min_points: int) -> Floats:
        """Return each row's distance to its `min_points`-th nearest row, counting itself."""
        distances = self.get_exact_graph(min_points - 1).distances
        return distances[:, -1].copy() if distances.size else np.zeros(len(distances))

    def get_spanning_tree(self, min_points: int) -> Merges:
        """Return the sorted edges of the minimum spanning tree under mutual reachability."""
        from clusterviz.numerics.spanning_tree import build_reachability_tree

        if (edges := self._trees_by_min_points.get(min_points)) is None:
            edges = build_reachability_tree(self.dissimilarity, min_points, self._get_exact_arrays)
            recent_trees = list(self._trees_by_min_points.items())[1 - _MAX_CACHED_TREES :]
            self._trees_by_min_points = dict([*recent_trees, (min_points, edges)])
        return edges

    def has_spanning_tree(self, min_points: int) -> bool:
        return min_points in self._trees_by_min_points

    def _get_exact_arrays(self, neighbor_count: int) -> tuple[Indices, Floats]:
        graph = self.get_exact_graph(neighbor_count)
        return graph.indices, graph.distances


_indices_by_features: WeakKeyDictionary[Features, dict[str, NeighborIndex]] = WeakKeyDictionary()


def get_neighbor_index(features: Features, metric: str = "auto") -> NeighborIndex:
    """Return the index of `features` under `metric`. It lives as long as `features` does."""
    metric = resolve_metric(metric, features)
    if (index := find_neighbor_index(features, metric)) is None:
        index = NeighborIndex(Dissimilarity.from_features(features, metric))
        index = _indices_by_features.setdefault(features, {}).setdefault(metric, index)
    return index


def estimate_graph_cost(features: Features, metric: str) -> float:
    """Return `estimate_search_cost` for `features`, without preparing their dissimilarity."""
    dimension_count = 1 if features.kind in ("matrix", "graph") else features.feature_count
    return estimate_search_cost(len(features), dimension_count, resolve_metric(metric, features))


def find_neighbor_index(features: Features, metric: str) -> NeighborIndex | None:
    """Return the index if it exists. Unlike creating it, this takes no pass over the data."""
    return _indices_by_features.get(features, {}).get(resolve_metric(metric, features))
