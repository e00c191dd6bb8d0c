"""The similarity graph of spectral clustering.

Duplicate rows share one node, because they would otherwise be each other's only neighbors.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from clusterviz.algorithms.density.cluster_expansion import group_duplicate_rows
from clusterviz.algorithms.overlays import GraphEdges
from clusterviz.core.array_types import Floats, Indices
from clusterviz.core.formatting import format_count, format_quantity
from clusterviz.core.memory import require_square_matrix_memory
from clusterviz.numerics.dissimilarity import Dissimilarity
from clusterviz.numerics.neighbor_graph import NeighborIndex

_MIN_EDGE_WEIGHT = 1e-8  # prevents an edge from being lost to rounding
_LARGE_GRAPH_NODE_COUNT = 20_000
_LARGE_GRAPH_MIN_EDGE_WEIGHT = 1e-3
_MIN_BANDWIDTH_RATIO = 0.3
_MAX_DRAWN_EDGES_PER_NODE = 12


@dataclass(frozen=True, eq=False)
class SimilarityGraph:
    """An undirected, weighted graph whose nodes represent the rows of the data."""

    weights: sparse.csr_array
    row_indices: Indices  # the first row of each node
    node_indices: Indices  # the node of each row
    description: str  # a sentence for the user on how the graph was built

    @cached_property
    def degrees(self) -> Floats:
        return np.asarray(self.weights.sum(axis=1))

    @cached_property
    def component_labels(self) -> Indices:
        """The connected component of each node, numbered in descending order of size."""
        _, labels = csgraph.connected_components(self.weights, connection="strong")
        size_ranks = np.argsort(np.argsort(-np.bincount(labels), kind="stable"))
        return size_ranks[labels]

    @property
    def component_count(self) -> int:
        return int(self.component_labels.max()) + 1

    @cached_property
    def band_order(self) -> Indices:
        """The nodes sorted by component, in reverse Cuthill-McKee order within each component."""
        order = csgraph.reverse_cuthill_mckee(self.weights, symmetric_mode=True)
        return order[np.argsort(self.component_labels[order], kind="stable")].astype(np.int64)

    @cached_property
    def edges(self) -> GraphEdges:
        """The edges to draw. For a dense graph, these are only the edges of highest weight."""
        upper_triangle = sparse.triu(self.weights, format="coo")
        weights = upper_triangle.data
        max_edge_count = max(_MAX_DRAWN_EDGES_PER_NODE * len(self.row_indices), 500)
        selection = (
            slice(None)
            if upper_triangle.nnz <= max_edge_count
            else np.argpartition(-weights, max_edge_count)[:max_edge_count]
        )
        node_pairs = np.column_stack([upper_triangle.row[selection], upper_triangle.col[selection]])
        relative_weights = weights[selection] / weights.max(initial=1e-300)
        return GraphEdges(self.row_indices[node_pairs], relative_weights)


def build_precomputed_graph(weights: Floats) -> SimilarityGraph:
    """Return the graph whose weighted adjacency matrix is `weights`, with one node per row."""
    require_square_matrix_memory(len(weights), "The graph", matrix_count=3)
    indices = np.arange(len(weights))
    return SimilarityGraph(
        sparse.csr_array(weights), indices, indices, "The graph is the given matrix."
    )


def build_similarity_graph(
    index: NeighborIndex,
    graph_type: str,
    neighbor_count: int,
    *,
    weighted: bool,
    width: float | None,
) -> SimilarityGraph:
    """Build the graph whose `graph_type` is "neighbors", "mutual" or "gaussian".

    `weighted` selects locally scaled Gaussian weights for the two neighbor graphs. `width` is the
    standard deviation for the "gaussian" graph, and is estimated from the data if it is None or 0.
    """
    dissimilarity = index.dissimilarity
    row_indices = node_indices = np.arange(len(dissimilarity))
    graph = index.get_graph(neighbor_count)
    if graph.distances.size and graph.distances[:, 0].min() <= dissimilarity.zero_tolerance:
        row_indices, node_indices = group_duplicate_rows(dissimilarity)
        index = index.select_rows(row_indices)
        dissimilarity = index.dissimilarity
        graph = index.get_graph(neighbor_count)
    neighbor_indices, distances = graph.indices, graph.distances
    node_count = len(row_indices)
    if node_count == 1:
        return SimilarityGraph(
            sparse.csr_array((1, 1)), row_indices, node_indices, "There is one distinct row."
        )
    edges_per_node = neighbor_indices.shape[1]
    if graph_type == "gaussian":
        if not width:
            width = float(np.median(distances[:, min(edges_per_node - 1, node_count // 4)]))
        width_text = format_quantity(width, dissimilarity.unit, 3)
        description = f"Every two points are joined, by a Gaussian of width {width_text}."
        return SimilarityGraph(
            _compute_gaussian_weights(dissimilarity, width), row_indices, node_indices, description
        )
    # Three points can be so close together by chance that they would be almost disconnected. The
    # lower bounds on the bandwidths and on the weights prevent that.
    second_distances, tenth_distances = distances.take([1, 9], axis=1, mode="clip").T
    bandwidths = np.maximum(second_distances, _MIN_BANDWIDTH_RATIO * tenth_distances)
    min_weight = np.clip(
        _LARGE_GRAPH_MIN_EDGE_WEIGHT * (node_count / _LARGE_GRAPH_NODE_COUNT) ** 3,
        _MIN_EDGE_WEIGHT,
        _LARGE_GRAPH_MIN_EDGE_WEIGHT,
    )
    affinities = np.exp(
        -(distances / bandwidths[:, None]) * (distances / bandwidths[neighbor_indices])
    ).clip(min_weight)
    directed_weights = graph.to_sparse_matrix(affinities if weighted else np.ones(affinities.shape))
    description = f"Each point is joined to its {format_count(edges_per_node, 'nearest neighbour')}"
    if graph_type == "mutual":
        weights = directed_weights.minimum(directed_weights.T)
        description += ", where the choice is mutual"
    else:
        weights = directed_weights.maximum(directed_weights.T)
    if weighted:
        description += ", the more strongly the nearer they are for that neighbourhood"
    description = f"{description}. {graph.describe_accuracy()}".strip()
    return SimilarityGraph(sparse.csr_array(weights), row_indices, node_indices, description)


def _compute_gaussian_weights(dissimilarity: Dissimilarity, width: float) -> sparse.csr_array:
    """Return the symmetric matrix of Gaussian weights with standard deviation `width`."""
    node_count = len(dissimilarity)
    require_square_matrix_memory(node_count, "The Gaussian graph", matrix_count=5)
    blocks = []
    for row_indices in np.array_split(np.arange(node_count), node_count // 200 + 1):
        weights = np.exp(
            -0.5 * (dissimilarity.compute_pairwise(row_indices) / width).clip(0, 30) ** 2
        )
        weights[np.arange(len(row_indices)), row_indices] = 0
        # The threshold is relative to the row's maximum, so that even an outlier keeps its edges.
        weights[weights < _MIN_EDGE_WEIGHT * weights.max(axis=1, keepdims=True)] = 0
        blocks.append(sparse.csr_array(weights))
    directed_weights = sparse.vstack(blocks, format="csr")
    return sparse.csr_array(directed_weights.maximum(directed_weights.T))
