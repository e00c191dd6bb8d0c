"""The sampled rows under one preparation, with what all methods share on them."""

from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from clusterviz.algorithms.base import AnyAlgorithm
from clusterviz.algorithms.hierarchical.agglomerative import Agglomerative
from clusterviz.algorithms.hierarchical.linkage_tree import LinkageTree
from clusterviz.algorithms.hierarchical.steps import TreeStep
from clusterviz.algorithms.metric_algorithm import MetricAlgorithm
from clusterviz.algorithms.step import Step
from clusterviz.analysis.search.boundaries import BoundaryGraph
from clusterviz.core.array_types import Floats, Labels
from clusterviz.numerics.features import Features
from clusterviz.numerics.neighbor_graph import DEFAULT_NEIGHBOR_COUNT, get_neighbor_index

type Preparation = Mapping[str, Any]  # keywords of `prepare`, added to the user's own

SAMPLE_SIZE = 4000
MAX_CLUSTER_COUNT = 60
_EDGE_NEIGHBOR_COUNT = 10


@dataclass(frozen=True, eq=False)
class SearchSpace:
    """`features` are at most `SAMPLE_SIZE` rows of what `preparation` yields."""

    features: Features
    preparation: Preparation
    metric: str = "auto"

    @property
    def is_euclidean(self) -> bool:
        return self.features.kind == "points" and self.metric in ("auto", "euclidean")

    @cached_property
    def distinct_count(self) -> int:
        """The number of distinct rows, up to `MAX_CLUSTER_COUNT`."""
        if len(self.features) < 2:
            return len(self.features)
        index = get_neighbor_index(self.features, self.metric)
        index.get_graph(DEFAULT_NEIGHBOR_COUNT)  # the one search that all methods share
        heights = self.tree.heights
        return min(1 + int(np.count_nonzero(heights > 1e-7 * heights.max())), MAX_CLUSTER_COUNT)

    @property
    def tree(self) -> LinkageTree:
        """The hierarchy of Ward's linkage or, for other than Euclidean distance, average link."""
        return self._tree_step.tree

    @cached_property
    def _tree_step(self) -> TreeStep:
        return self.apply_metric(Agglomerative(k=1)).run_to_last_step(self.features)

    @property
    def neighbor_count(self) -> int:
        return int(np.clip(len(self.features) // 4, 1, _EDGE_NEIGHBOR_COUNT))

    @cached_property
    def boundary_graph(self) -> BoundaryGraph:
        return BoundaryGraph.from_features(self.features, self.metric, self.neighbor_count)

    def apply_metric[AlgorithmType: MetricAlgorithm[Any, Any]](
        self, algorithm: AlgorithmType
    ) -> AlgorithmType:
        return algorithm.replace_parameters(metric=self.metric)

    def run_algorithm(self, algorithm: AnyAlgorithm, features: Features) -> Step:
        """Return the last step of `algorithm` on `features`, reusing this space's hierarchy."""
        steps = None
        if features is self.features:
            steps = algorithm.reuse_run(self.apply_metric(Agglomerative(k=1)), self._tree_step)
        last_step = deque(steps or algorithm.start_run(features), maxlen=1)[0]
        assert isinstance(last_step, Step)
        return last_step

    def label_rows(self, algorithm: AnyAlgorithm, last_step: Step) -> Labels:
        """Return the clusters of this space's rows, after a run on what may be other rows."""
        features = last_step.features
        labels = last_step.compute_labels()
        aligned_labels = self.features.gather_from_table_rows(last_step.labels)
        has_all_rows = self.features.gather_from_table_rows(features.table_row_mask).all()
        if features.get_population is None or has_all_rows:
            return aligned_labels
        population = features.get_population()
        positions = population.scatter_to_table_rows(np.arange(len(population)))
        rows = population.select_rows(self.features.gather_from_table_rows(positions))
        return algorithm.build_classifier(last_step, labels)(rows)


@dataclass(frozen=True, eq=False)
class Proposal:
    """A quick partition of a space, and the algorithm that should reproduce it on `features`."""

    family: str  # the methods of one family are too much alike to confirm each other
    algorithm: AnyAlgorithm
    labels: Labels  # of the rows of the space
    features: Features
    preparation: Preparation
    centers: Floats | None = None  # in the space of `features`, for a start at the same optimum
    criterion: float | None = None  # the ICL or the BIC of a mixture; lower is better

    @cached_property
    def cluster_count(self) -> int:
        return int(self.labels.max()) + 1

    @property
    def is_valid(self) -> bool:
        """Whether there are several clusters, none of which is empty."""
        sizes = np.bincount(self.labels + 1)[1:]
        return 2 <= len(sizes) <= MAX_CLUSTER_COUNT and bool(sizes.all())
