"""The parameters and the result of HDBSCAN (Campello, Moulavi and Sander, 2013)."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Annotated, Self

import numpy as np

from clusterviz.algorithms.base import PseudocodeLine, Result
from clusterviz.algorithms.density.condensed_tree import CondensedTree, CondensedTreeState
from clusterviz.algorithms.density.hdbscan_steps import HDBSCANStep
from clusterviz.algorithms.density.reachability import (
    REACHABILITY_PSEUDOCODE,
    ReachabilityStep,
    ReachabilityTree,
    estimate_tree_cost,
)
from clusterviz.algorithms.metric_algorithm import MetricAlgorithm
from clusterviz.algorithms.prediction import Classifier, NeighborClassifier
from clusterviz.algorithms.step import LazyStepSequence, Step
from clusterviz.core.array_types import Floats, Labels
from clusterviz.core.docstrings import document_parameters
from clusterviz.core.formatting import format_count
from clusterviz.core.parameters import ParameterMetadata
from clusterviz.core.progress import raise_if_cancelled
from clusterviz.numerics.features import Features
from clusterviz.numerics.nearest_rows import ReferenceRows

_MAX_DEFAULT_MIN_POINTS = 5
_MAX_IMPLIED_MIN_POINTS = 100  # each row's neighbors are listed, which takes time and memory


@dataclass(frozen=True, eq=False)
class HDBSCANResult(Result):
    """The labels, two scores from 0 to 1 for each input row, and the sizes that were used."""

    membership_strengths: Floats  # 1 in a cluster's densest part, and 0 for noise
    outlier_scores: Floats
    min_cluster_size: int
    min_points: int


@document_parameters
@dataclass(frozen=True, kw_only=True)
class HDBSCAN(MetricAlgorithm[Step, HDBSCANResult]):
    """Find the clusters that persist longest as the density threshold rises. The rest is noise.

    The result of `fit` has `labels`, in which noise is -1, `membership_strengths`,
    `outlier_scores`, and the `min_cluster_size` and `min_points` that were used.

    Parameters
    ----------
    {parameters}

    Examples
    --------
    >>> cv.HDBSCAN(min_cluster_size=3).fit([0, 1, 2, 3, 10, 11, 12, 40]).labels.tolist()
    [0, 0, 0, 0, 1, 1, 1, -1]
    """

    name = "hdbscan"
    title = "HDBSCAN"
    citation = "Campello et al., 2013"
    overlay_types = (CondensedTreeState,)

    min_cluster_size: Annotated[
        int | None,
        ParameterMetadata(
            "Min. size",
            "The fewest points that make a cluster. By default it grows with the number of rows.",
            minimum=2,
            none_label="From the data",
        ),
    ] = None
    min_points: Annotated[
        int | None,
        ParameterMetadata(
            "minPts",
            "Minimum points: the density at a point is measured over this many, itself included. "
            "It follows a given minimum size up to 100, and is otherwise at most 5.",
            minimum=1,
        ),
    ] = None

    @property
    def assumes_compact_clusters(self) -> bool:
        return False

    def get_pseudocode(self) -> list[PseudocodeLine]:
        return [
            *REACHABILITY_PSEUDOCODE,
            PseudocodeLine("condense", "Remove the longest edges; note each split"),
            PseudocodeLine("select", "Undo a split if the whole is more stable"),
            PseudocodeLine("noise", "The rest is noise"),
        ]

    def estimate_cost(self, features: Features) -> float:
        return estimate_tree_cost(features, self.metric, self._resolve_sizes(len(features))[1])

    def scale_to_row_count(self, ratio: float) -> Self:
        if self.min_cluster_size is None:
            return self
        return replace(self, min_cluster_size=max(round(ratio * self.min_cluster_size), 2))

    def generate_steps(self, features: Features) -> Iterator[Step | LazyStepSequence[Step]]:
        min_cluster_size, min_points = self._resolve_sizes(len(features))
        tree = ReachabilityTree.from_features(features, self.metric, min_points)
        for phase in ("start", "tree"):
            yield ReachabilityStep(features=features, phase=phase, tree=tree)
        raise_if_cancelled()
        condensed_tree = CondensedTree.from_edges(tree.edges, min_cluster_size)
        last_step = HDBSCANStep(
            features=features, phase="noise", tree=tree, condensed_tree=condensed_tree
        )
        split_count = condensed_tree.split_count
        yield LazyStepSequence(
            split_count, lambda index: replace(last_step, phase="condense", split_index=index)
        )
        yield LazyStepSequence(
            max(split_count - 1, 0),
            lambda index: replace(last_step, phase="select", split_index=split_count - 1 - index),
        )
        stop_reason = f"Done: {format_count(last_step.cluster_count, 'cluster')}."
        if not split_count:
            stop_reason += f" The data never splits into two parts of {min_cluster_size:,} points."
        yield replace(last_step, stop_reason=stop_reason)

    def build_classifier(self, last_step: Step, labels: Labels) -> Classifier:
        """A row joins its neighbor's cluster within the distance at which that one splits off."""
        assert isinstance(last_step, HDBSCANStep)
        tree = last_step.condensed_tree
        births = tree.births[tree.select_clusters()[tree.row_nodes]]
        max_distances = np.divide(1, births, out=np.zeros(len(births)), where=births > 0)
        references = ReferenceRows(last_step.features, self.metric)
        return NeighborClassifier(references, labels.copy(), max_distances)

    def build_result(self, last_step: Step) -> HDBSCANResult:
        assert isinstance(last_step, HDBSCANStep)
        tree = last_step.condensed_tree
        scatter_to_table_rows = last_step.features.scatter_to_table_rows
        return HDBSCANResult(
            last_step.labels,
            scatter_to_table_rows(tree.compute_membership_strengths(), np.nan),
            scatter_to_table_rows(tree.compute_outlier_scores(), np.nan),
            tree.min_cluster_size,
            last_step.tree.min_points,
        )

    def _resolve_sizes(self, row_count: int) -> tuple[int, int]:
        """Return `min_cluster_size` and `min_points`, with their defaults for `row_count` rows."""
        if self.min_cluster_size is not None:
            return self.min_cluster_size, self.min_points or min(
                self.min_cluster_size, _MAX_IMPLIED_MIN_POINTS
            )
        # A cluster of sqrt(n) points is rarely a chance clump, and still a small part of the data.
        min_cluster_size = max(2, min(round(row_count**0.5), row_count // 4))
        return min_cluster_size, self.min_points or min(min_cluster_size, _MAX_DEFAULT_MIN_POINTS)
