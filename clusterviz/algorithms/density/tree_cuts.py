"""The sequence of cuts that Lumbermark makes in a spanning tree."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from clusterviz.core.array_types import Indices, Labels
from clusterviz.core.progress import raise_if_cancelled
from clusterviz.numerics.merges import Merges

_MIN_SIZE_FRACTION = 0.25  # of the mean cluster size


class Cut(NamedTuple):
    edge_index: int
    node: int  # the end of the edge that is farther from the root
    parent_root: int  # the top node of the component before the cut
    is_larger_side: bool  # whether the side of `node` is the larger one
    min_size: float  # that each side had to keep
    skipped_count: int  # of the longer edges that were passed over since the previous cut


@dataclass(frozen=True, eq=False)
class RootedTree:
    """A spanning tree whose nodes are numbered in preorder."""

    row_nodes: Indices  # the node of each row
    parents: Indices
    subtree_sizes: Indices
    edge_nodes: Indices  # the lower node of each edge

    @classmethod
    def from_edges(cls, edges: Merges) -> RootedTree:
        from clusterviz.algorithms.density.lumbermark_kernels import compute_preorder, sum_subtrees

        row_count = len(edges.pairs) + 1
        row_nodes = compute_preorder(edges.pairs)
        node_pairs = row_nodes[edges.pairs]
        edge_nodes = np.maximum(*node_pairs.T)
        parents = np.zeros(row_count, np.int64)
        parents[edge_nodes] = np.minimum(*node_pairs.T)
        return cls(row_nodes, parents, sum_subtrees(parents, np.ones_like(parents)), edge_nodes)

    def iter_cuts(self, cluster_count: int) -> Iterator[Cut]:
        """Yield `cluster_count` - 1 cuts, each at the longest edge whose sides stay large enough.

        Leaves, which are often outliers, do not count. If no edge qualifies, the minimum size is
        halved and the search starts again.
        """
        from clusterviz.algorithms.density.lumbermark_kernels import cut_next_edge, sum_subtrees

        row_count = len(self.parents)
        is_inner = self.subtree_sizes > 1
        is_inner[0] = row_count > 1 and self.subtree_sizes[1] < row_count - 1
        counts = sum_subtrees(self.parents, is_inner.astype(np.int64))
        roots = np.zeros(row_count, np.int64)
        candidates = self.edge_nodes[::-1].copy()
        min_size = _MIN_SIZE_FRACTION * counts[0] / cluster_count
        start = 0
        for _ in range(cluster_count - 1):
            raise_if_cancelled()
            while (
                skipped_count := cut_next_edge(
                    self.parents, self.subtree_sizes, candidates[start:], min_size, counts, roots
                )
            ) < 0:
                min_size = min_size / 2 if min_size > 1 else 0.0
                start = 0
            start += skipped_count + 1
            node = int(candidates[start - 1])
            parent_root = int(roots[self.parents[node]])
            is_larger_side = bool(counts[node] > counts[parent_root])
            yield Cut(
                len(candidates) - start, node, parent_root, is_larger_side, min_size, skipped_count
            )

    def compute_labels(self, cuts: tuple[Cut, ...]) -> Labels:
        """Return each row's cluster after `cuts`. The larger side of a cut keeps its number."""
        numbers_by_root = {0: 0}
        for number, cut in enumerate(cuts, 1):
            numbers_by_root[cut.node] = number
            if cut.is_larger_side:
                numbers_by_root[cut.node] = numbers_by_root[cut.parent_root]
                numbers_by_root[cut.parent_root] = number
        node_labels = np.empty(len(self.parents), np.int32)
        for root in sorted(numbers_by_root):  # an inner subtree overwrites the one around it
            node_labels[root : root + self.subtree_sizes[root]] = numbers_by_root[root]
        return node_labels[self.row_nodes]
