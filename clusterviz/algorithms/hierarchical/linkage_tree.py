"""The linkage tree that a hierarchical algorithm produces."""

from functools import cached_property

import numpy as np

from clusterviz.algorithms.hierarchical.cut_selection import CutSuggestion, suggest_cut
from clusterviz.algorithms.hierarchical.diameters import DiameterCalculator
from clusterviz.algorithms.hierarchical.leaf_order import compute_leaf_order
from clusterviz.algorithms.hierarchical.methods import TreeMethod
from clusterviz.core.array_types import Floats, Indices, Labels
from clusterviz.core.errors import InputError
from clusterviz.numerics.dissimilarity import Dissimilarity
from clusterviz.numerics.features import Features
from clusterviz.numerics.merges import Merges


class LinkageTree:
    """A complete hierarchy, which can be cut into any number of clusters.

    There are `row_count` - 1 merges. If `groups` is given, the first merges have height 0 and only
    join the rows of each group, and `leaf_count` is the number of groups.

    The larger child of each merge comes first in leaf order and inherits its parent's cluster
    index. The smaller child gets the next unused index, so indices are stable as k increases.
    """

    def __init__(
        self,
        features: Features,
        dissimilarity: Dissimilarity,
        merges: Merges,
        method: TreeMethod,
        groups: Indices | None = None,
    ) -> None:
        self.features = features
        self.dissimilarity = dissimilarity
        self.method = method
        self.row_count = len(features)
        self._groups = groups
        self.leaf_count = self.row_count if groups is None else int(groups.max()) + 1
        if groups is not None:
            merges = Merges.from_groups(groups).concatenate(merges)
        self.leaf_order, (self.pairs, self.heights) = compute_leaf_order(merges, self.row_count)
        self.diameter_calculator = DiameterCalculator(dissimilarity, self.leaf_order)

    def __repr__(self) -> str:
        return f"<LinkageTree of {self.leaf_count:,} leaves, {self.method.title}>"

    @cached_property
    def linkage(self) -> Floats:
        """The linkage matrix in SciPy's format, with shape (`leaf_count` - 1, 4).

        Its leaves are the clustered rows or, if `groups` is given, the groups in sorted order.
        """
        group_merge_count = self.row_count - self.leaf_count
        children = self.leaf_order.children[group_merge_count:]
        spans = self.leaf_order.spans[group_merge_count:]
        sizes = spans[:, 2] - spans[:, 0]
        if self._groups is not None:
            groups_by_position = self._groups[self.leaf_order.row_indices]
            is_internal_node = children >= self.row_count + group_merge_count
            children = np.where(
                is_internal_node, children - 2 * group_merge_count, groups_by_position[spans[:, :2]]
            )
            cumulative_group_counts = np.cumsum(np.diff(groups_by_position, prepend=-1) != 0)
            sizes = (
                cumulative_group_counts[spans[:, 2] - 1] - cumulative_group_counts[spans[:, 0]] + 1
            )
        return np.column_stack([np.sort(children, axis=1), self.heights[group_merge_count:], sizes])

    def cut(self, k: int) -> Labels:
        """Return one label per input row for exactly `k` clusters, even if heights are tied."""
        return self.features.scatter_to_table_rows(self.compute_labels(k))

    def compute_labels(self, k: int) -> Labels:
        """Return one label per clustered row for `k` clusters."""
        starts, cluster_indices = self.find_cluster_starts(k)
        sizes = np.diff(starts, append=self.row_count)
        labels = np.empty(self.row_count, np.int32)
        labels[self.leaf_order.row_indices] = np.repeat(cluster_indices, sizes)
        return labels

    def find_cluster_starts(self, k: int) -> tuple[Indices, Indices]:
        """Return the ascending start positions of `k` clusters, and their cluster indices."""
        if not isinstance(k, int | np.integer) or not 1 <= k <= self.leaf_count:
            raise InputError(f"k must be a whole number from 1 to {self.leaf_count:,}, not {k!r}.")
        starts = np.flatnonzero(self.cluster_indices_by_position < k)
        return starts, self.cluster_indices_by_position[starts]

    @cached_property
    def cluster_indices_by_position(self) -> Indices:
        """For each leaf position, the index of the cluster that starts there for large enough k."""
        cluster_indices = np.zeros(self.row_count, np.int64)
        cluster_indices[self.leaf_order.spans[:, 1]] = np.arange(self.row_count - 1, 0, -1)
        return cluster_indices

    def get_child_rows(self, merge_index: int) -> tuple[Indices, Indices]:
        """Return the row indices of the larger child and of the smaller child of a merge."""
        start, middle, stop = self.leaf_order.spans[merge_index]
        return self.leaf_order.row_indices[start:middle], self.leaf_order.row_indices[middle:stop]

    def is_cut_tied(self, k: int) -> bool:
        """Return whether the merges just below and above the cut at `k` have the same height."""
        merge_index = self.row_count - k
        if not 1 < k < self.leaf_count:
            return False
        return bool(self.heights[merge_index] <= self.heights[merge_index - 1] * (1 + 1e-12))

    @cached_property
    def node_diameters(self) -> Floats:
        """The diameter of each node, with shape (2 * `row_count` - 1,)."""
        if self.method.has_diameter_heights and self._groups is None:
            return np.concatenate([np.zeros(self.row_count), self.heights])
        return self.diameter_calculator.compute_node_diameters()

    @cached_property
    def mean_diameters(self) -> Floats:
        """The mean cluster diameter at each cluster count from `leaf_count` down to 1."""
        child_sums = self.node_diameters[self.leaf_order.children].sum(axis=1)
        increments = self.node_diameters[self.row_count :] - child_sums
        diameter_sums = np.concatenate([[0], increments.cumsum()])
        return np.asarray(diameter_sums / np.arange(self.row_count, 0, -1))[-self.leaf_count :]

    @cached_property
    def largest_diameters(self) -> Floats:
        """The maximum cluster diameter at each cluster count from `leaf_count` down to 1."""
        return np.maximum.accumulate(self.node_diameters[self.row_count - 1 :])[-self.leaf_count :]

    @cached_property
    def cut_suggestion(self) -> CutSuggestion:
        return suggest_cut(self)

    @property
    def suggested_k(self) -> int | None:
        return self.cut_suggestion.k
