"""The parameters, the stages and the result of spectral clustering."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Literal

import numpy as np

from clusterviz.algorithms.base import (
    ClusterCount,
    PseudocodeLine,
    Result,
    create_distinct_rows_error,
)
from clusterviz.algorithms.kmeans.algorithm import KMeans
from clusterviz.algorithms.metric_algorithm import MetricAlgorithm
from clusterviz.algorithms.overlays import Embedding, OrderedMatrix, Spectrum
from clusterviz.algorithms.spectral.steps import SpectralStep
from clusterviz.core.array_types import Floats
from clusterviz.core.docstrings import document_parameters
from clusterviz.core.errors import InputError
from clusterviz.core.formatting import format_count
from clusterviz.core.parameters import ParameterMetadata, Seed
from clusterviz.numerics.dissimilarity import Dissimilarity
from clusterviz.numerics.features import Features, InputKind
from clusterviz.numerics.neighbor_graph import get_neighbor_index

if TYPE_CHECKING:
    from clusterviz.algorithms.spectral.graph import SimilarityGraph
    from clusterviz.algorithms.spectral.laplacian import Laplacian

_EXTRA_EIGENVALUE_COUNT = 4  # computed beyond the first k, to show the eigengap
_REFERENCE_SAMPLE_SIZE = 2000  # nodes of the k largest components, to match small ones against


@dataclass(frozen=True, eq=False)
class SpectralResult(Result):
    """The labels, the smallest eigenvalues of the Laplacian, and the spectral embedding."""

    eigenvalues: Floats  # the smallest k, and up to `_EXTRA_EIGENVALUE_COUNT` more
    embedding: Floats  # shape (input rows, k), with NaN for the rows that were excluded


@document_parameters
@dataclass(frozen=True, kw_only=True)
class Spectral(MetricAlgorithm[SpectralStep, SpectralResult]):
    """Partition a neighbour graph by the eigenvectors of its Laplacian, for clusters of any shape.

    The result of `fit` has `labels`, `eigenvalues` and `embedding`.

    Parameters
    ----------
    {parameters}

    Examples
    --------
    >>> labels = cv.Spectral(k=2).fit(cv.generate.moons(n=300)).labels
    >>> np.bincount(labels).tolist()
    [150, 150]
    """

    name = "spectral"
    title = "Spectral"
    citation = "von Luxburg, 2007"
    objective_name = "Φ (WCSS)"
    overlay_types = (Embedding, OrderedMatrix, Spectrum)
    accepted_feature_kinds = ("points", "mixed", "matrix", "graph")

    k: ClusterCount = 3
    graph: Annotated[
        Literal["neighbors", "mutual", "gaussian", "precomputed"],
        ParameterMetadata(
            "Graph",
            "Which points are joined. A given matrix holds the weights of the edges.",
            choice_labels={
                "neighbors": "Nearest neighbours",
                "mutual": "Mutual neighbours",
                "gaussian": "Gaussian",
                "precomputed": "Given weights",
            },
        ),
    ] = "neighbors"
    neighbors: Annotated[
        int, ParameterMetadata("Neighbours", "How many each point picks.", minimum=1)
    ] = 10
    width: Annotated[
        float | None,
        ParameterMetadata(
            "Width",
            "The Gaussian's standard deviation.",
            minimum=0,
            none_label="From the data",
            is_data_dependent=True,
        ),
    ] = None
    weighted: Annotated[
        bool,
        ParameterMetadata(
            "Weighted", "Weigh edges by local distances, or all alike.", advanced=True
        ),
    ] = True
    laplacian: Annotated[
        Literal["normalised", "plain"],
        ParameterMetadata(
            "Laplacian",
            "Normalising keeps sparse regions from being cut off.",
            choice_labels={"normalised": "Normalised", "plain": "Unnormalised, D − W"},
            advanced=True,
        ),
    ] = "normalised"
    seed: Seed = 0

    @property
    def required_feature_kind(self) -> InputKind | None:
        return "graph" if self.graph == "precomputed" else super().required_feature_kind

    def is_parameter_active(self, name: str) -> bool:
        if name in ("neighbors", "weighted"):
            return self.graph in ("neighbors", "mutual")
        if name == "width":
            return self.graph == "gaussian"
        if name == "metric":
            return self.graph != "precomputed"
        return True

    @property
    def assumes_compact_clusters(self) -> bool:
        return False

    def get_pseudocode(self) -> list[PseudocodeLine]:
        return [
            PseudocodeLine("graph", "Join similar points in a graph"),
            PseudocodeLine("laplacian", "Form its Laplacian"),
            PseudocodeLine("eigenvalues", "Find the k smallest eigenvalues"),
            PseudocodeLine("embedding", "Place the points by the eigenvectors"),
            PseudocodeLine("start assign update relocate", "Run k-means there"),
        ]

    def estimate_cost(self, features: Features) -> float:
        row_count = len(features)
        graph_cost_per_row = min(row_count, 20_000) * (features.feature_count + 20.0)
        return row_count * (graph_cost_per_row + 10_000 * self.k)

    def estimate_retained_bytes(self, features: Features) -> float:
        is_sparse = self.graph in ("neighbors", "mutual")
        edge_count = len(features) * (2 * self.neighbors if is_sparse else len(features))
        # The weights and the Laplacian each store a value and an index for each edge.
        return super().estimate_retained_bytes(features) + 24.0 * edge_count

    def generate_steps(self, features: Features) -> Iterator[SpectralStep]:
        """Yield the graph, Laplacian, eigenvalue and embedding steps, then the k-means steps."""
        from clusterviz.algorithms.spectral.laplacian import Laplacian

        graph = self._build_graph(features)
        if self.k > len(graph.row_indices):
            raise create_distinct_rows_error(self.k, len(graph.row_indices))
        laplacian = Laplacian(graph, is_normalized=self.laplacian == "normalised")
        step = SpectralStep(
            features=features,
            phase="graph",
            laplacian=laplacian,
            block_labels=graph.component_labels[graph.node_indices],
            notes=self._build_notes(graph),
        )
        yield step
        eigenvalues, eigenvectors = laplacian.compute_smallest_eigenpairs(
            self.k + _EXTRA_EIGENVALUE_COUNT, self.k
        )
        embedded_features = self._embed_rows(eigenvectors, laplacian, features)
        kmeans_steps = list(KMeans(k=self.k, seed=self.seed).generate_steps(embedded_features))
        # The Laplacian's block structure is visible only if its rows are sorted by final cluster.
        final_labels = kmeans_steps[-1].compute_labels().astype(np.int64)
        block_labels = step.block_labels + graph.component_count * final_labels
        step = replace(step, phase="laplacian", block_labels=block_labels)
        yield step
        step = replace(step, phase="eigenvalues", spectrum=Spectrum(eigenvalues, self.k))
        yield step
        step = replace(step, phase="embedding", embedded_features=embedded_features)
        yield step
        for kmeans_step in kmeans_steps:
            yield replace(
                step,
                phase=kmeans_step.phase,
                objective=kmeans_step.objective,
                stop_reason=kmeans_step.stop_reason,
                reached_max_iter=kmeans_step.reached_max_iter,
                kmeans_step=kmeans_step,
            )

    def iter_embeddings(
        self, features: Features, cluster_counts: Sequence[int]
    ) -> Iterator[tuple[int, Features]]:
        """Yield each feasible k with its embedding, all from one eigendecomposition."""
        from clusterviz.algorithms.spectral.laplacian import Laplacian

        graph = self._build_graph(features)
        laplacian = Laplacian(graph, is_normalized=self.laplacian == "normalised")
        if not (counts := [k for k in cluster_counts if k <= len(graph.row_indices)]):
            return
        _, eigenvectors = laplacian.compute_smallest_eigenpairs(max(counts), max(counts))
        for k in counts:
            yield k, replace(self, k=k)._embed_rows(eigenvectors[:, :k].copy(), laplacian, features)

    def _embed_rows(
        self, eigenvectors: Floats, laplacian: Laplacian, features: Features
    ) -> Features:
        """Return the rows' coordinates in the first k `eigenvectors`, which are modified."""
        graph = laplacian.graph
        if laplacian.is_normalized:
            eigenvectors /= np.linalg.norm(eigenvectors, axis=1, keepdims=True).clip(1e-300)
        self._embed_small_components(eigenvectors, graph, features)
        axis_names = [f"Eigenvector {index + 1}" for index in range(self.k)]
        return replace(
            Features.from_unscaled_values(eigenvectors[graph.node_indices], axis_names, "points"),
            table_row_indices=features.table_row_indices,
            table_row_count=features.table_row_count,
        )

    def build_result(self, last_step: SpectralStep) -> SpectralResult:
        assert last_step.spectrum is not None
        assert last_step.embedded_features is not None
        embedding = last_step.features.scatter_to_table_rows(
            last_step.embedded_features.values, np.nan
        )
        return SpectralResult(last_step.labels, last_step.spectrum.eigenvalues, embedding)

    def _build_graph(self, features: Features) -> SimilarityGraph:
        from clusterviz.algorithms.spectral.graph import (
            build_precomputed_graph,
            build_similarity_graph,
        )

        if (self.graph == "precomputed") != (features.kind == "graph"):
            raise InputError(
                'graph must be "precomputed" if and only if the input is a matrix of edge weights, '
                f'but graph is "{self.graph}" and the input kind is "{features.kind}".'
            )
        if self.graph == "precomputed":
            return build_precomputed_graph(features.values)
        index = get_neighbor_index(features, self.metric)
        return build_similarity_graph(
            index, self.graph, self.neighbors, weighted=self.weighted, width=self.width
        )

    def _build_notes(self, graph: SimilarityGraph) -> tuple[str, ...]:
        if graph.component_count <= self.k or self.k == 1:
            return ()
        return (
            f"The graph has {graph.component_count:,} connected components, so to it any grouping "
            f"into "
            f"{format_count(self.k, 'cluster')} is arbitrary. The smaller components go with the "
            f"nearest of the {self.k} largest. Raise k, or join more neighbours.",
        )

    def _embed_small_components(
        self, eigenvectors: Floats, graph: SimilarityGraph, features: Features
    ) -> None:
        """Fill in the rows of `eigenvectors` for the components after the k largest.

        Those rows are zero. Each such component copies the row of the node that is nearest to its
        first node, among a sample from the k largest components.
        """
        if graph.component_count <= self.k:
            return
        dissimilarity = Dissimilarity.from_features(
            features, self.metric if self.is_parameter_active("metric") else "auto"
        )
        large_component_nodes = np.flatnonzero(graph.component_labels < self.k)
        small_component_nodes = np.flatnonzero(graph.component_labels >= self.k)
        small_component_labels = graph.component_labels[small_component_nodes]
        stride = len(large_component_nodes) // _REFERENCE_SAMPLE_SIZE + 1
        reference_nodes = large_component_nodes[::stride]
        reference_rows = graph.row_indices[reference_nodes]
        _, first_occurrences = np.unique(small_component_labels, return_index=True)
        query_rows = graph.row_indices[small_component_nodes[first_occurrences]]
        nearest_indices = [
            dissimilarity.compute_pairwise(batch, reference_rows).argmin(axis=1)
            for batch in np.array_split(query_rows, len(query_rows) // _REFERENCE_SAMPLE_SIZE + 1)
        ]
        component_embeddings = eigenvectors[reference_nodes[np.concatenate(nearest_indices)]]
        eigenvectors[small_component_nodes] = component_embeddings[small_component_labels - self.k]
