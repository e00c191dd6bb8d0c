"""The steps of HDBSCAN that follow the spanning tree."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from clusterviz.algorithms.density.condensed_tree import CondensedTree, CondensedTreeState
from clusterviz.algorithms.density.reachability import ReachabilityTree
from clusterviz.algorithms.overlays import Overlay
from clusterviz.algorithms.step import Step
from clusterviz.core.array_types import Indices, Labels
from clusterviz.core.formatting import format_count, format_distinct_pair, format_number

_MAX_PLAYBACK_STEPS = 30  # for each of the two phases


@dataclass(frozen=True, eq=False, kw_only=True)
class HDBSCANStep(Step):
    """A step whose `phase` is "condense" or "select", at the split `split_index`, or "noise"."""

    tree: ReachabilityTree = field(repr=False)
    condensed_tree: CondensedTree = field(repr=False)
    split_index: int = 1

    @cached_property
    def _node_labels(self) -> Indices:
        if self.phase == "condense":
            return self.condensed_tree.label_nodes_after_splits(self.split_index + 1)
        selected_nodes = self.condensed_tree.select_clusters(self.split_index)
        # The root is never selected, so -1 is the first distinct value.
        return np.unique(selected_nodes, return_inverse=True)[1] - 1

    @property
    def _level(self) -> float:
        return float(self.condensed_tree.births[2 * self.split_index + 1])

    @property
    def _parent_node(self) -> int:
        return int(self.condensed_tree.parents[2 * self.split_index + 1])

    @property
    def title(self) -> str:
        if self.phase == "noise":
            return "The rest is noise"
        return f"{'Split' if self.phase == 'condense' else 'Judge split'} {self.split_index + 1:,}"

    @property
    def cluster_count(self) -> int:
        return int(self._node_labels.max()) + 1

    @property
    def has_noise(self) -> bool:
        return self.phase == "noise"

    @property
    def playback_stride(self) -> int:
        return self.condensed_tree.split_count // _MAX_PLAYBACK_STEPS + 1

    def compute_labels(self) -> Labels:
        labels = self._node_labels.astype(np.int32)[self.condensed_tree.row_nodes]
        if self.phase == "condense":
            labels[self.condensed_tree.exit_levels < self._level] = -1
        return labels

    def get_overlays(self) -> tuple[Overlay, ...]:
        level = self._level if self.phase == "condense" else None
        compared_node = self._parent_node if self.phase == "select" else None
        return (CondensedTreeState(self.condensed_tree, self._node_labels, level, compared_node),)

    def explanation(self) -> str:
        tree = self.condensed_tree
        if self.phase == "noise":
            noise_count = int(np.count_nonzero(self.compute_labels() < 0))
            return (
                f"The selected clusters have the largest total stability, with a minimum size of "
                f"{tree.min_cluster_size:,} and minPts = {self.tree.min_points:,}. The "
                f"{format_count(noise_count, 'point')} in none of them are noise (grey)."
            )
        node = self._parent_node
        larger_size, smaller_size = tree.sizes[2 * self.split_index + 1 :][:2]
        if self.phase == "condense":
            distance_text = self.tree.dissimilarity.format_value(1 / self._level)
            return (
                f"Without the edges from {distance_text} up, at the density λ = "
                f"{format_number(self._level)}, a cluster splits into {larger_size:,} and "
                f"{smaller_size:,} points. Parts of under {tree.min_cluster_size:,} points are not "
                "clusters, and drop out (grey)."
            )
        own, descendants = tree.stabilities[node], tree.descendant_stabilities[node]
        own_text, descendant_text = format_distinct_pair(own, descendants)
        return (
            "Stability is the sum, over a cluster's points, of the range of λ that each spends in "
            f"it. This cluster of {tree.sizes[node]:,} points has {own_text}, and its best "
            f"subclusters together {descendant_text}, so "
            f"{'it replaces them' if own >= descendants else 'they are kept'}."
        )
