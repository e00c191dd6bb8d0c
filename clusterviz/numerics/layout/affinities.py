"""The symmetric edge weights that UMAP and t-SNE derive from a neighbor graph."""

import numpy as np
from scipy.sparse import csr_array

from clusterviz.core.parallel import map_slices
from clusterviz.numerics.layout.affinity_kernels import calibrate_weights
from clusterviz.numerics.neighbor_graph import NeighborGraph


def compute_fuzzy_union(graph: NeighborGraph) -> csr_array:
    """Return UMAP's weights: the probability that at least one of two directed edges exists."""
    directed = _calibrate_graph(graph, np.log2(graph.neighbor_count + 1), is_entropy=False)
    transposed = directed.T.tocsr()
    return csr_array(directed + transposed - directed * transposed)


def compute_joint_probabilities(graph: NeighborGraph, perplexity: float) -> csr_array:
    """Return t-SNE's weights, scaled so that those of a row sum to 1 on average."""
    directed = _calibrate_graph(graph, np.log(perplexity), is_entropy=True)
    return csr_array((directed + directed.T) * np.float32(0.5))


def _calibrate_graph(graph: NeighborGraph, target: float, *, is_entropy: bool) -> csr_array:
    weights = np.empty(graph.distances.shape, np.float32)
    map_slices(
        lambda rows: calibrate_weights(graph.distances[rows], target, is_entropy, weights[rows]),
        len(weights),
        200 * graph.neighbor_count,
    )
    weights[weights < 1e-12] = 0  # arithmetic on subnormal numbers is very slow
    return graph.to_sparse_matrix(weights)
