"""Lumbermark (Gagolewski, 2026): k clusters from cuts of the mutual-reachability spanning tree."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Annotated

import numpy as np

from clusterviz.algorithms.base import (
    ClusterCount,
    PseudocodeLine,
    Result,
    create_distinct_rows_error,
)
from clusterviz.algorithms.density.cluster_expansion import group_duplicate_rows
from clusterviz.algorithms.density.reachability import (
    REACHABILITY_PSEUDOCODE,
    ReachabilityStep,
    ReachabilityTree,
    estimate_tree_cost,
)
from clusterviz.algorithms.density.tree_cuts import Cut, RootedTree
from clusterviz.algorithms.metric_algorithm import MetricAlgorithm
from clusterviz.algorithms.overlays import GraphEdges, LinkedPair, OrderedMatrix, Overlay
from clusterviz.algorithms.step import LazyStepSequence, Step
from clusterviz.core.array_types import Labels
from clusterviz.core.docstrings import document_parameters
from clusterviz.core.formatting import format_count
from clusterviz.core.parameters import ParameterMetadata
from clusterviz.numerics.features import Features
from clusterviz.numerics.neighbor_graph import get_neighbor_index


@dataclass(frozen=True, eq=False, kw_only=True)
class LumbermarkStep(Step):
    """The clusters after `cuts`. Its `phase` is "cut"."""

    tree: ReachabilityTree = field(repr=False)
    rooted_tree: RootedTree = field(repr=False)
    cuts: tuple[Cut, ...] = field(repr=False)

    @property
    def title(self) -> str:
        return f"Cut, {format_count(self.cluster_count, 'cluster')}"

    @property
    def cluster_count(self) -> int:
        return len(self.cuts) + 1

    def compute_labels(self) -> Labels:
        return self.rooted_tree.compute_labels(self.cuts)

    def get_overlays(self) -> tuple[Overlay, ...]:
        all_pairs = self.tree.edges.pairs
        pairs = np.delete(all_pairs, [cut.edge_index for cut in self.cuts], axis=0)
        cut_pairs = (
            LinkedPair(tuple(all_pairs[cut.edge_index].tolist())) for cut in self.cuts[-1:]
        )
        return (
            GraphEdges(pairs, np.ones(len(pairs))),
            OrderedMatrix(self.tree.dissimilarity),
            *cut_pairs,
        )

    def explanation(self) -> str:
        if not self.cuts:
            return "One cluster needs no cut."
        cut = self.cuts[-1]
        length_text = self.tree.dissimilarity.format_value(self.tree.edges.heights[cut.edge_index])
        text = (
            f"The edge of {length_text} was cut. It is the longest that leaves at least "
            f"{format_count(math.ceil(cut.min_size), 'point')} on each side, not counting leaves."
        )
        if cut.skipped_count:
            text += f" {format_count(cut.skipped_count, 'longer edge')} would have cut off fewer."
        return text


@document_parameters
@dataclass(frozen=True, kw_only=True)
class Lumbermark(MetricAlgorithm[Step, Result]):
    """Cut the longest edges of a density-aware spanning tree, without making a tiny cluster.

    It finds k clusters of any shape, and leaves no row out. The result of `fit` has `labels`.

    Parameters
    ----------
    {parameters}

    Examples
    --------
    >>> cv.Lumbermark(k=2, min_points=2).fit([0, 1, 2, 3, 10, 11, 12, 40]).labels.tolist()
    [0, 0, 0, 0, 1, 1, 1, 1]
    """

    name = "lumbermark"
    title = "Lumbermark"
    overlay_types = (OrderedMatrix,)

    k: ClusterCount = 3
    min_points: Annotated[
        int,
        ParameterMetadata(
            "minPts",
            "Minimum points: the density at a point is measured over this many, itself included.",
            minimum=1,
        ),
    ] = 5

    @property
    def assumes_compact_clusters(self) -> bool:
        return False

    def get_pseudocode(self) -> list[PseudocodeLine]:
        return [
            *REACHABILITY_PSEUDOCODE,
            PseudocodeLine("cut", "Cut the longest edge with two large sides"),
            PseudocodeLine("", "Repeat 3 until there are k clusters"),
        ]

    def estimate_cost(self, features: Features) -> float:
        return estimate_tree_cost(features, self.metric, self.min_points) + self.k * len(features)

    def generate_steps(self, features: Features) -> Iterator[Step | LazyStepSequence[Step]]:
        tree = ReachabilityTree.from_features(features, self.metric, self.min_points)
        self._check_distinct_count(features)
        for phase in ("start", "tree"):
            yield ReachabilityStep(features=features, phase=phase, tree=tree)
        rooted_tree = RootedTree.from_edges(tree.edges)
        cuts = tuple(rooted_tree.iter_cuts(self.k))

        def create_step(cut_count: int, stop_reason: str = "") -> LumbermarkStep:
            return LumbermarkStep(
                features=features,
                phase="cut",
                stop_reason=stop_reason,
                tree=tree,
                rooted_tree=rooted_tree,
                cuts=cuts[:cut_count],
            )

        yield LazyStepSequence(max(len(cuts) - 1, 0), lambda index: create_step(index + 1))
        yield create_step(len(cuts), f"Done: {format_count(self.k, 'cluster')}.")

    def build_result(self, last_step: Step) -> Result:
        return Result(last_step.labels)

    def _check_distinct_count(self, features: Features) -> None:
        index = get_neighbor_index(features, self.metric)
        is_unique = index.get_core_distances(2) > index.dissimilarity.zero_tolerance
        if self.k > np.count_nonzero(is_unique):
            distinct_count = len(group_duplicate_rows(index.dissimilarity)[0])
            if self.k > distinct_count:
                raise create_distinct_rows_error(self.k, distinct_count)
