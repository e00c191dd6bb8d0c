"""HDBSCAN's condensed tree: the clusters that exist at each density level λ = 1 / distance."""

from dataclasses import dataclass

import numpy as np

from clusterviz.algorithms.overlays import Overlay
from clusterviz.core.array_types import Floats, Indices, Mask
from clusterviz.numerics.merges import Merges


@dataclass(frozen=True, eq=False)
class CondensedTree:
    """The nodes are in order of birth. Node 0 is the root, and split s makes 2s + 1 and 2s + 2.

    The first child of a split is the larger. The arrays before `row_nodes` are by node.
    """

    parents: Indices  # -1 for the root
    births: Floats
    sizes: Indices  # at birth
    stabilities: Floats  # the sum over its points of the range of λ that they spend in the node
    descendant_stabilities: Floats  # the largest total of a selection among its descendants
    peak_levels: Floats  # the largest exit level in the node's subtree
    row_nodes: Indices  # the last node of each row
    exit_levels: Floats  # the λ at which each row leaves that node
    min_cluster_size: int

    @classmethod
    def from_edges(cls, edges: Merges, min_cluster_size: int) -> CondensedTree:
        """Condense the sorted `edges` of a spanning tree."""
        from clusterviz.algorithms.density.condensed_tree_kernels import (
            accumulate_upward,
            condense_edges,
        )

        # Equal rows would have an infinite density, which would outweigh every other cluster.
        positive_lengths = edges.heights[edges.heights > 0]
        min_length = positive_lengths[0] / 2 if len(positive_lengths) else 1.0
        densities = 1 / np.maximum(edges.heights, min_length)
        parents, births, sizes, row_nodes, exit_levels = condense_edges(
            edges, densities, min_cluster_size
        )
        node_count = len(parents)
        stabilities = np.bincount(row_nodes, exit_levels - births[row_nodes], node_count)
        lifetimes = births[1:] - births[parents[1:]]
        stabilities += np.bincount(parents[1:], lifetimes * sizes[1:], node_count)
        peak_levels = np.zeros(node_count)
        np.maximum.at(peak_levels, row_nodes, exit_levels)
        descendant_stabilities = accumulate_upward(parents, stabilities, peak_levels)
        return cls(
            parents,
            births,
            sizes,
            stabilities,
            descendant_stabilities,
            peak_levels,
            row_nodes,
            exit_levels,
            min_cluster_size,
        )

    @property
    def split_count(self) -> int:
        return len(self.parents) // 2

    @property
    def split_indices(self) -> Indices:
        """The split that ends each node, or `split_count` for a leaf."""
        indices = np.full(len(self.parents), self.split_count)
        indices[self.parents[1::2]] = np.arange(self.split_count)
        return indices

    @property
    def last_levels(self) -> Floats:
        """The λ at which each node splits or, for a leaf, loses its last point."""
        levels = self.peak_levels.copy()
        levels[self.parents[1::2]] = self.births[1::2]
        return levels

    def find_marked_ancestors(self, is_marked: Mask) -> Indices:
        """Return the highest marked node on the path from the root to each node, or -1."""
        from clusterviz.algorithms.density.condensed_tree_kernels import find_marked_ancestors

        return find_marked_ancestors(self.parents, is_marked)

    def label_nodes_after_splits(self, split_count: int) -> Indices:
        """Return the cluster that holds each node after the first `split_count` splits, or -1.

        A split's larger side keeps its number, so that the colors stay in place.
        """
        numbers = np.zeros(len(self.parents) + 1, np.int64)
        numbers[-1] = -1
        for split in range(split_count):
            numbers[2 * split + 1 : 2 * split + 3] = numbers[self.parents[2 * split + 1]], split + 1
        is_born = np.arange(len(self.parents)) <= 2 * split_count
        return numbers[self.find_marked_ancestors(is_born & (self.split_indices >= split_count))]

    def select_clusters(self, first_split: int = 1) -> Indices:
        """Return the selected ancestor of each node, or -1, by excess of mass.

        Only the splits from `first_split` on can be undone. Split 0, of the root, never is.
        """
        is_preferred = self.stabilities >= self.descendant_stabilities
        is_preferred[0] = False
        return self.find_marked_ancestors(is_preferred & (self.split_indices >= first_split))

    def compute_subtree_mask(self, node: int) -> Mask:
        """Return the mask of the rows that are in `node` at its birth."""
        ancestors = self.find_marked_ancestors(np.arange(len(self.parents)) == node)
        return np.asarray(ancestors[self.row_nodes] >= 0)

    def compute_membership_strengths(self) -> Floats:
        """Return each row's exit level over the last level of its selected cluster; 0 for noise."""
        selected_nodes = self.select_clusters()[self.row_nodes]
        ratios = self.exit_levels / np.maximum(
            self.last_levels[selected_nodes], np.finfo(float).tiny
        )
        return np.where(selected_nodes < 0, 0.0, np.minimum(ratios, 1))

    def compute_outlier_scores(self) -> Floats:
        """Return the GLOSH scores: how far below the peak density of its cluster each row lies."""
        peak_levels = self.peak_levels[self.row_nodes]
        return np.asarray(
            (peak_levels - self.exit_levels) / np.where(peak_levels > 0, peak_levels, 1)
        )


@dataclass(frozen=True, eq=False)
class CondensedTreeState(Overlay):
    """A condensed tree, with the cluster of each of its nodes at one step."""

    tree: CondensedTree
    node_labels: Indices  # -1 for a node that is in no cluster
    level: float | None = None  # the λ that the condensation has reached
    compared_node: int | None = None  # the node that the step weighs against its descendants
