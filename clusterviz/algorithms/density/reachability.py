"""The first two steps of HDBSCAN and Lumbermark: core distances, and the spanning tree."""

from dataclasses import dataclass, field

import numpy as np

from clusterviz.algorithms.base import PseudocodeLine
from clusterviz.algorithms.overlays import EpsCircles, GraphEdges, Overlay
from clusterviz.algorithms.step import Step
from clusterviz.core.array_types import Floats, Labels
from clusterviz.core.formatting import format_count, format_ordinal
from clusterviz.numerics.dissimilarity import Dissimilarity
from clusterviz.numerics.features import Features
from clusterviz.numerics.merges import Merges
from clusterviz.numerics.neighbor_graph import (
    estimate_graph_cost,
    find_neighbor_index,
    get_neighbor_index,
)

REACHABILITY_PSEUDOCODE = [
    PseudocodeLine("start", "Find each point's core distance"),
    PseudocodeLine("tree", "Span the points by mutual reachability"),
]
_CIRCLE_COUNT = 25


@dataclass(frozen=True, eq=False)
class ReachabilityTree:
    """The minimum spanning tree under mutual reachability, with its edges sorted by length."""

    edges: Merges
    core_distances: Floats
    min_points: int
    dissimilarity: Dissimilarity

    @classmethod
    def from_features(cls, features: Features, metric: str, min_points: int) -> ReachabilityTree:
        index = get_neighbor_index(features, metric)
        min_points = min(min_points, len(features))
        edges = index.get_spanning_tree(min_points)
        return cls(edges, index.get_core_distances(min_points), min_points, index.dissimilarity)


def estimate_tree_cost(features: Features, metric: str, min_points: int) -> float:
    """Estimate the multiply-adds of a run that needs the tree, which may already be cached."""
    index = find_neighbor_index(features, metric)
    if index is not None and index.has_spanning_tree(min(min_points, len(features))):
        return 500.0 * len(features)
    return 8 * estimate_graph_cost(features, metric) + 500.0 * min_points * len(features)


@dataclass(frozen=True, eq=False, kw_only=True)
class ReachabilityStep(Step):
    """A step whose `phase` is "start" or "tree". No row has a cluster yet."""

    tree: ReachabilityTree = field(repr=False)

    @property
    def title(self) -> str:
        return "Core distances" if self.phase == "start" else "Spanning tree"

    @property
    def cluster_count(self) -> int:
        return 0

    def compute_labels(self) -> Labels:
        return np.full(len(self.features), -1, np.int32)

    def get_overlays(self) -> tuple[Overlay, ...]:
        if self.phase == "tree":
            pairs = self.tree.edges.pairs
            return (GraphEdges(pairs, np.ones(len(pairs))),)
        if self.tree.dissimilarity.metric != "euclidean":
            return ()
        row_indices = self.features.sample_row_indices(_CIRCLE_COUNT)
        return (EpsCircles(row_indices, self.tree.core_distances[row_indices]),)

    def explanation(self) -> str:
        tree = self.tree
        format_value = tree.dissimilarity.format_value
        if self.phase == "tree":
            return (
                "The mutual reachability of two points is the largest of their distance and their "
                "two core distances, so points in sparse regions are far from all others. Its "
                f"minimum spanning tree has {format_count(len(tree.edges.heights), 'edge')}; the "
                f"longest is {format_value(tree.edges.heights.max(initial=0))}."
            )
        return (
            f"A point's core distance is that to its {format_ordinal(tree.min_points)} nearest "
            "point, counting itself. It is small where the data is dense. Here the median is "
            f"{format_value(float(np.median(tree.core_distances)))}, and the largest "
            f"{format_value(tree.core_distances.max())}."
        )
