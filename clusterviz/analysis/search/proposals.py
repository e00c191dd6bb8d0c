"""The partitions that the search compares. Each method reuses its work across cluster counts."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from clusterviz.algorithms.base import AnyAlgorithm
from clusterviz.algorithms.density.dbscan import DBSCAN
from clusterviz.algorithms.density.hdbscan import HDBSCAN
from clusterviz.algorithms.density.lumbermark import Lumbermark
from clusterviz.algorithms.density.tree_cuts import RootedTree
from clusterviz.algorithms.hierarchical.agglomerative import Agglomerative
from clusterviz.algorithms.kmeans.algorithm import KMeans
from clusterviz.algorithms.kmeans.steps import KMeansStep
from clusterviz.algorithms.kmedoids.algorithm import KMedoids
from clusterviz.algorithms.leiden.algorithm import Leiden
from clusterviz.algorithms.spectral.algorithm import Spectral
from clusterviz.analysis.search.space import MAX_CLUSTER_COUNT, Proposal, SearchSpace
from clusterviz.core.array_types import Floats, Labels
from clusterviz.data.preprocessing.embedding import embed_features
from clusterviz.numerics.features import Features
from clusterviz.numerics.group_means import compute_group_means
from clusterviz.numerics.neighbor_graph import get_neighbor_index
from clusterviz.numerics.pca import compute_pca

_MAX_DENSE_CLUSTER_COUNT = 12  # every k up to this is tried, and above it only promising ones
_JUMP_COUNT = 3
_MIN_JUMP_RATIO = 1.1
_MIN_POINTS = 5
_MIN_SIZE_FRACTIONS = 0.005, 0.01, 0.02, 0.05, 0.1
_RESOLUTIONS = 0.1, 0.3, 1.0
_MIN_GRAPH_ROW_COUNT = 50  # fewer rows give a neighbor graph that is nearly complete
_MAX_UNEMBEDDED_DIMENSIONS = 3
_MAX_PLANAR_VARIANCE = 0.95  # data that lies in a plane needs no embedding, which would tear it


@dataclass(frozen=True, eq=False)
class Proposer:
    """Has a generator of proposals for each method that needs no probability model."""

    space: SearchSpace
    seed: int

    @cached_property
    def cluster_counts(self) -> list[int]:
        """Every small k, and larger ones where the hierarchy jumps or HDBSCAN finds as many."""
        row_count = len(self.space.features)
        if row_count < 3 or self.space.distinct_count < 2:
            return []
        max_count = min(self.space.distinct_count, max(row_count // 3, min(row_count - 1, 2)))
        dense_count = min(max_count, _MAX_DENSE_CLUSTER_COUNT, max(row_count // 8, 4))
        heights = self.space.tree.heights[::-1]
        counts = np.arange(dense_count + 1, max_count + 1)
        ratios = heights[counts - 2] / heights[counts - 1].clip(
            1e-300 + 1e-9 * heights.max(initial=0)
        )
        jump_indices = np.argsort(-ratios, kind="stable")[:_JUMP_COUNT]
        large_counts = {int(counts[i]) for i in jump_indices if ratios[i] >= _MIN_JUMP_RATIO}
        large_counts |= {
            p.cluster_count for p in self._density_proposals if 2 <= p.cluster_count <= max_count
        }
        return sorted({*range(2, dense_count + 1), *large_counts})

    @property
    def is_high_dimensional(self) -> bool:
        features = self.space.features
        is_wide = features.kind != "points" or features.feature_count > _MAX_UNEMBEDDED_DIMENSIONS
        return is_wide and len(features) >= _MIN_GRAPH_ROW_COUNT

    def propose_hierarchies(self) -> Iterator[Proposal]:
        for k in self.cluster_counts:
            algorithm = self.space.apply_metric(Agglomerative(k=k))
            yield self._create_proposal("compact", algorithm, self.space.tree.compute_labels(k))

    def propose_centers(self) -> Iterator[Proposal]:
        """Yield k-means from the hierarchy's clusters or, without coordinates, k-medoids."""
        features = self.space.features
        for k in self.cluster_counts:
            if self.space.is_euclidean:
                means = compute_group_means(features.values, self.space.tree.compute_labels(k), k)
                step = _run_lloyd(features, means)
                algorithm = KMeans(k=k, tol=1e-4, seed=self.seed)
                proposal = self._create_proposal("compact", algorithm, step.compute_labels())
                yield replace(proposal, centers=step.positions)
            else:
                medoids = KMedoids(k=k, method="alternate", seed=self.seed)
                yield self._run_algorithm("compact", self.space.apply_metric(medoids))

    def propose_spectral(self) -> Iterator[Proposal]:
        neighbor_count = self.space.neighbor_count
        algorithm = self.space.apply_metric(Spectral(neighbors=neighbor_count, seed=self.seed))
        for k, embedding in algorithm.iter_embeddings(self.space.features, self.cluster_counts):
            kmeans = KMeans(k=k, init="farthest", tol=1e-3, seed=self.seed)
            labels = kmeans.run_to_last_step(embedding).compute_labels()
            yield self._create_proposal("spectral", algorithm.replace_parameters(k=k), labels)

    def propose_tree_cuts(self) -> Iterator[Proposal]:
        return self._cut_spanning_tree("tree cuts", self.cluster_counts)

    def propose_densities(self) -> Iterator[Proposal]:
        yield from self._density_proposals
        if not self.is_high_dimensional:
            yield self._run_algorithm("density", self.space.apply_metric(DBSCAN()))

    def propose_communities(self) -> Iterator[Proposal]:
        for resolution in _RESOLUTIONS if self.is_high_dimensional else ():
            algorithm = self.space.apply_metric(Leiden(resolution=resolution, seed=self.seed))
            yield self._run_algorithm("communities", algorithm)

    def propose_on_embedding(self) -> Iterator[Proposal]:
        """Yield Lumbermark and Ward's linkage on the UMAP layout."""
        space = self.space
        if not (self.is_high_dimensional and space.is_euclidean) or space.features.source:
            return
        if compute_pca(space.features, 2).explained.sum() > _MAX_PLANAR_VARIANCE:
            return
        preparation = {**space.preparation, "embedding": "umap"}
        proposer = Proposer(SearchSpace(embed_features(space.features), preparation), self.seed)
        yield from proposer._cut_spanning_tree("embedding", self.cluster_counts)
        for k in self.cluster_counts:
            labels = proposer.space.tree.compute_labels(k)
            yield proposer._create_proposal("embedding", Agglomerative(k=k), labels)

    @cached_property
    def _density_proposals(self) -> list[Proposal]:
        row_count = len(self.space.features)
        sizes = {max(round(fraction * row_count), _MIN_POINTS) for fraction in _MIN_SIZE_FRACTIONS}
        algorithms = (
            HDBSCAN(min_cluster_size=size, min_points=_MIN_POINTS) for size in sorted(sizes)
        )
        proposals = (self._run_algorithm("density", self.space.apply_metric(a)) for a in algorithms)
        return [p for p in proposals if p.cluster_count <= MAX_CLUSTER_COUNT]

    def _cut_spanning_tree(self, family: str, cluster_counts: Sequence[int]) -> Iterator[Proposal]:
        space = self.space
        min_points = min(_MIN_POINTS, space.neighbor_count + 1)
        edges = get_neighbor_index(space.features, space.metric).get_spanning_tree(min_points)
        tree = RootedTree.from_edges(edges)
        for k in cluster_counts:
            algorithm = space.apply_metric(Lumbermark(k=k, min_points=min_points))
            labels = tree.compute_labels(tuple(tree.iter_cuts(k)))
            yield self._create_proposal(family, algorithm, labels)

    def _run_algorithm(self, family: str, algorithm: AnyAlgorithm) -> Proposal:
        labels = algorithm.run_to_last_step(self.space.features).compute_labels()
        return self._create_proposal(family, algorithm, labels)

    def _create_proposal(self, family: str, algorithm: AnyAlgorithm, labels: Labels) -> Proposal:
        return Proposal(family, algorithm, labels, self.space.features, self.space.preparation)


def _run_lloyd(features: Features, positions: Floats) -> KMeansStep:
    from clusterviz.algorithms.kmeans.iteration import generate_kmeans_steps

    start_step = KMeansStep(features=features, phase="start", positions=positions)
    return deque(generate_kmeans_steps(start_step, max_iter=50, tol=1e-3), maxlen=1)[0]
