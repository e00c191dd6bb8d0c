"""The overlay that the dendrogram and the stopping curve draw."""

from dataclasses import dataclass

from clusterviz.algorithms.hierarchical.linkage_tree import LinkageTree
from clusterviz.algorithms.overlays import Overlay


@dataclass(frozen=True, eq=False)
class DendrogramCut(Overlay):
    """A tree, and the level of it that a step shows."""

    tree: LinkageTree
    cluster_count: int
    merge_index: int | None  # the merge that the step made or reversed
    is_top_down: bool

    def get_step_index(self, cluster_count: int) -> int:
        """Return the index of the step that has `cluster_count` clusters."""
        cluster_count = min(max(cluster_count, 1), self.tree.leaf_count)
        return cluster_count - 1 if self.is_top_down else self.tree.leaf_count - cluster_count
