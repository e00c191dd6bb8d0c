"""The base class and the result that agglomerative and divisive clustering share."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from clusterviz.algorithms.base import AnyAlgorithm, ArraySpec, Result
from clusterviz.algorithms.hierarchical.cut import DendrogramCut
from clusterviz.algorithms.hierarchical.linkage_tree import LinkageTree
from clusterviz.algorithms.hierarchical.steps import TreeStep, iter_tree_steps
from clusterviz.algorithms.metric_algorithm import MetricAlgorithm
from clusterviz.algorithms.overlays import OrderedMatrix
from clusterviz.algorithms.step import LazyStepSequence, Step
from clusterviz.core.errors import InputError
from clusterviz.core.formatting import format_count
from clusterviz.core.parameters import ParameterMetadata
from clusterviz.numerics.dissimilarity import Dissimilarity
from clusterviz.numerics.features import Features
from clusterviz.numerics.merges import Merges


@dataclass(frozen=True, eq=False)
class TreeResult(Result):
    """The labels at the selected cut, and the complete linkage tree."""

    tree: LinkageTree


@dataclass(frozen=True, kw_only=True)
class HierarchicalAlgorithm(MetricAlgorithm[TreeStep, TreeResult]):
    """An algorithm that builds a linkage tree and cuts it into `k` clusters."""

    overlay_types = (DendrogramCut, OrderedMatrix)
    is_top_down: ClassVar[bool]

    k: Annotated[
        int | None,
        ParameterMetadata(
            "Clusters (k)", "Where to cut the dendrogram.", minimum=1, none_label="Suggested"
        ),
    ] = None

    @abstractmethod
    def compute_merges(self, features: Features, dissimilarity: Dissimilarity) -> Merges:
        """Return the merges of the hierarchy in ascending order of height."""

    @abstractmethod
    def build_tree(
        self, features: Features, dissimilarity: Dissimilarity, merges: Merges
    ) -> LinkageTree:
        """Return the linkage tree that `merges` defines."""

    def get_cached_arrays(self, last_step: TreeStep) -> dict[str, NDArray[Any]]:
        return {"pairs": last_step.tree.pairs, "heights": last_step.tree.heights}

    def get_cached_array_specs(self, row_count: int) -> dict[str, ArraySpec]:
        return {
            "pairs": ArraySpec((row_count - 1, 2), np.int64, 0, row_count - 1),
            "heights": ArraySpec((row_count - 1,), np.float64, 0, 1e300),
        }

    def restore_run(
        self, features: Features, cached_arrays: Mapping[str, NDArray[Any]]
    ) -> Iterator[TreeStep | LazyStepSequence[TreeStep]]:
        """Return the steps of the tree whose merges are stored in `cached_arrays`."""
        merges = Merges(cached_arrays["pairs"], cached_arrays["heights"])
        dissimilarity = Dissimilarity.from_features(features, self.metric)
        return self._iter_steps(self.build_tree(features, dissimilarity, merges))

    def generate_steps(self, features: Features) -> Iterator[TreeStep | LazyStepSequence[TreeStep]]:
        """Build the tree, and return an iterator over its steps."""
        self._check_k(len(features), "row")
        dissimilarity = Dissimilarity.from_features(features, self.metric)
        merges = self.compute_merges(features, dissimilarity)
        return self._iter_steps(self.build_tree(features, dissimilarity, merges))

    def reuse_run(
        self, previous_algorithm: AnyAlgorithm, last_step: Step
    ) -> Iterator[Step | LazyStepSequence[Step]] | None:
        """Return the steps for a new cut of the previous tree, or None if it cannot be reused."""
        if (
            not isinstance(previous_algorithm, HierarchicalAlgorithm)
            or previous_algorithm.replace_parameters(k=self.k) != self
        ):
            return None
        assert isinstance(last_step, TreeStep)
        if self.k is not None and self.k > last_step.tree.leaf_count:
            return None
        return self._iter_steps(last_step.tree)

    def build_result(self, last_step: TreeStep) -> TreeResult:
        return TreeResult(last_step.labels, last_step.tree)

    def estimate_cost(self, features: Features) -> float:
        return 2.0 * len(features) ** 2 * (min(features.feature_count, len(features)) + 8)

    def _iter_steps(self, tree: LinkageTree) -> Iterator[TreeStep | LazyStepSequence[TreeStep]]:
        self._check_k(tree.leaf_count, "group")
        return iter_tree_steps(tree, self.k, is_top_down=self.is_top_down)

    def _check_k(self, leaf_count: int, leaf_noun: str) -> None:
        if self.k is not None and self.k > leaf_count:
            raise InputError(
                f"k is {self.k:,}, but the data has only {format_count(leaf_count, leaf_noun)}."
            )
