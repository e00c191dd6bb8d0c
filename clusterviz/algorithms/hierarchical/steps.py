"""The steps of hierarchical clustering: one per merge or split, created lazily, then the cut."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product

import numpy as np

from clusterviz.algorithms.hierarchical import explanations
from clusterviz.algorithms.hierarchical.cut import DendrogramCut
from clusterviz.algorithms.hierarchical.linkage_tree import LinkageTree
from clusterviz.algorithms.overlays import (
    AveragedPairs,
    GraySingletons,
    GroupOutlines,
    HighlightedRows,
    LinkedPair,
    OrderedMatrix,
    Overlay,
)
from clusterviz.algorithms.step import LazyStepSequence, Step
from clusterviz.core.array_types import Labels
from clusterviz.core.formatting import format_count

_MAX_DISPLAYED_PAIRS = 30
_MAX_UNIT_STRIDE_CLUSTERS = 20


@dataclass(frozen=True, eq=False, kw_only=True)
class TreeStep(Step):
    """The state of a hierarchy at `active_cluster_count` clusters.

    `phase` is "start", "merge", "split" or "cut". `objective` is the height of the merge or split.
    """

    tree: LinkageTree = field(repr=False)
    active_cluster_count: int
    is_top_down: bool
    merge_index: int | None = None

    @property
    def cluster_count(self) -> int:
        return self.active_cluster_count

    @property
    def title(self) -> str:
        return f"{self.phase.capitalize()}, {format_count(self.active_cluster_count, 'cluster')}"

    @property
    def playback_stride(self) -> int:
        """The number of steps to advance, which is 1 only near the root or in a small tree."""
        cluster_count = self.active_cluster_count
        if (
            cluster_count <= _MAX_UNIT_STRIDE_CLUSTERS
            or self.tree.leaf_count <= 2 * _MAX_UNIT_STRIDE_CLUSTERS
        ):
            return 1
        if self.is_top_down:
            return cluster_count
        return min(cluster_count // 3, cluster_count - _MAX_UNIT_STRIDE_CLUSTERS)

    def compute_labels(self) -> Labels:
        return self.tree.compute_labels(self.active_cluster_count)

    def get_overlays(self) -> tuple[Overlay, ...]:
        """Return the dendrogram cut and, for a merge or split, the overlays for both children."""
        tree = self.tree
        merge_index = self.merge_index
        overlays = [
            DendrogramCut(tree, self.cluster_count, merge_index, is_top_down=self.is_top_down),
            OrderedMatrix(tree.dissimilarity),
        ]
        if self.phase != "cut" and self.cluster_count > _MAX_UNIT_STRIDE_CLUSTERS:
            overlays.append(GraySingletons())
        if merge_index is None:
            return tuple(overlays)
        larger_rows, smaller_rows = tree.get_child_rows(merge_index)
        overlays.append(GroupOutlines((larger_rows, smaller_rows)))
        pair_count = len(larger_rows) * len(smaller_rows)
        if tree.method.averages_pairs and pair_count <= _MAX_DISPLAYED_PAIRS:
            overlays.append(AveragedPairs(np.array(list(product(larger_rows, smaller_rows)))))
        if self._linkage_pair is not None:
            overlays.append(LinkedPair(self._linkage_pair))
        if tree.method.has_splinter_seed:
            overlays.append(HighlightedRows(tree.pairs[merge_index, 1:]))
        return tuple(overlays)

    def explanation(self) -> str:
        if self.merge_index is None:
            return explanations.explain_start_or_cut(
                self.tree, self.phase, self.active_cluster_count
            )
        if self.is_top_down:
            return explanations.explain_split(self.tree, self.merge_index)
        return explanations.explain_merge(self.tree, self.merge_index, self._linkage_pair)

    @cached_property
    def _linkage_pair(self) -> tuple[int, int] | None:
        """The two rows whose distance is the merge height, for single and complete linkage."""
        tree = self.tree
        merge_index = self.merge_index
        assert merge_index is not None
        if tree.method.defining_pair == "nearest":
            return int(tree.pairs[merge_index, 0]), int(tree.pairs[merge_index, 1])
        if tree.method.defining_pair == "farthest":
            return tree.diameter_calculator.find_farthest_pair(
                merge_index, tree.heights[merge_index]
            )
        return None


def iter_tree_steps(
    tree: LinkageTree, k: int | None, *, is_top_down: bool
) -> Iterator[TreeStep | LazyStepSequence[TreeStep]]:
    """Yield a lazy sequence of the start and every merge or split, and then the cut.

    If `k` is None, the cut has the suggested cluster count, or 1 if there is no suggestion.
    """

    def build_step(step_index: int) -> TreeStep:
        cluster_count = step_index + 1 if is_top_down else tree.leaf_count - step_index
        if step_index == 0:
            return replace(
                cut_step, phase="start", active_cluster_count=cluster_count, stop_reason=""
            )
        merge_index = tree.row_count - cluster_count - (0 if is_top_down else 1)
        return replace(
            cut_step,
            phase="split" if is_top_down else "merge",
            active_cluster_count=cluster_count,
            merge_index=merge_index,
            objective=float(tree.heights[merge_index]),
            stop_reason="",
        )

    if k:
        cut_cluster_count = k
        stop_reason = f"Cut at the {format_count(k, 'cluster')} asked for."
    else:
        cut_cluster_count = tree.suggested_k or 1
        stop_reason = tree.cut_suggestion.reason
    cut_step = TreeStep(
        features=tree.features,
        phase="cut",
        tree=tree,
        active_cluster_count=cut_cluster_count,
        is_top_down=is_top_down,
        stop_reason=stop_reason,
    )
    yield LazyStepSequence(tree.leaf_count, build_step)
    yield cut_step
