"""The edges of a spanning tree, which are also the merges of a hierarchical algorithm."""

from typing import NamedTuple

import numpy as np

from clusterviz.core.array_types import Floats, Indices


class Merges(NamedTuple):
    """A sequence of merges, each with the two clusters that it joins and its height."""

    pairs: Indices  # shape (merge count, 2): one row index from each of the two clusters
    heights: Floats

    @classmethod
    def allocate(cls, merge_count: int) -> Merges:
        return cls(np.zeros((merge_count, 2), np.int64), np.zeros(merge_count))

    @classmethod
    def from_groups(cls, groups: Indices) -> Merges:
        """Return merges of height 0 that join the rows that have the same label in `groups`."""
        order = np.argsort(groups, kind="stable")
        pairs = np.column_stack([order[:-1], order[1:]])[np.diff(groups[order]) == 0]
        return cls(pairs, np.zeros(len(pairs)))

    def concatenate(self, other: Merges) -> Merges:
        heights = np.concatenate([self.heights, other.heights])
        return Merges(np.vstack([self.pairs, other.pairs]), heights)

    def sort_by_height(self) -> Merges:
        """Return the merges stably sorted by height, so that children precede their parents."""
        # The default sort is several times faster than a stable sort, which only ties require.
        order = np.argsort(self.heights)
        if not np.diff(self.heights[order]).all():
            order = np.argsort(self.heights, kind="stable")
        return Merges(self.pairs.take(order, axis=0), self.heights[order])
