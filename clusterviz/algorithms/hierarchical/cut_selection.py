"""The most prominent jumps in a hierarchy's merge heights, and the cut that they suggest.

The largest absolute increase in height is nearly always the last, so each height is compared with
the previous one as a ratio.
"""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from clusterviz.algorithms.hierarchical.leaf_order_types import LeafOrder
from clusterviz.algorithms.hierarchical.methods import TreeMethod
from clusterviz.algorithms.structure.assessment import assess_structure
from clusterviz.core.array_types import Floats, Indices, Mask
from clusterviz.core.formatting import format_count, format_list, format_number
from clusterviz.numerics.dissimilarity import Dissimilarity
from clusterviz.numerics.features import Features

_MAX_CLUSTER_COUNT = 60
_MAX_JUMP_COUNT = 3
_MIN_MARKED_RATIO = 1.1
_MIN_MARKED_PROMINENCE = 0.3  # relative to the suggested jump


class _JumpRule(NamedTuple):
    """When a jump is clear enough to prefer its finer cut to that of the most prominent jump."""

    merge_count: int  # the number of merges over which the height ratio is taken
    min_ratio: float
    min_relative_prominence: float


_DEFAULT_RULE = _JumpRule(1, 1.5, 0.3)
# A single-link height is one distance between two rows. Stray rows attach at heights just below
# those that join whole clusters, which leaves a small jump that is spread over several merges.
_SINGLE_LINKAGE_RULE = _JumpRule(3, 1.05, 0.1)


class CuttableTree(Protocol):
    """The part of a `LinkageTree` that a cut is chosen from."""

    features: Features
    dissimilarity: Dissimilarity
    method: TreeMethod
    leaf_order: LeafOrder
    heights: Floats
    row_count: int
    leaf_count: int


@dataclass(frozen=True)
class CutSuggestion:
    """A suggested cluster count `k`, or None if the data has no structure, with the reason."""

    k: int | None
    reason: str
    other_jumps: tuple[int, ...] = ()  # the cluster counts below the next most prominent jumps


def suggest_cut(tree: CuttableTree) -> CutSuggestion:
    """Suggest the finest cut below a clear jump or, without one, that below the most prominent."""
    assessment = assess_structure(tree.features, tree.dissimilarity.metric)
    heights = np.sqrt(tree.heights) if tree.dissimilarity.is_squared else tree.heights
    distinct_mask = _find_distinct_positions(tree, heights)
    distinct_count = int(distinct_mask.sum())
    max_count = min(_MAX_CLUSTER_COUNT, distinct_count // 3, tree.leaf_count - 1)
    if max_count < 2:
        if assessment.has_structure and (k := min(distinct_count, tree.leaf_count)) > 1:
            return CutSuggestion(k, f"Stop at {k} clusters: each holds equal rows or one group.")
        reason = "There are too few distinct rows to suggest a stop."
        return CutSuggestion(None, reason if assessment.has_structure else assessment.reason)

    counts = np.arange(2, max_count + 1)
    large_counts, outlier_counts = _count_large_clusters(tree, distinct_mask, max_count)
    rule = _SINGLE_LINKAGE_RULE if tree.method.defining_pair == "nearest" else _DEFAULT_RULE
    log_heights = np.log(heights[heights > 1e-7 * heights[-1]][::-1])

    def measure_jumps(merge_count: int) -> Floats:
        upper = log_heights.take(counts - 2, mode="clip")
        return np.asarray(upper - log_heights.take(counts - 2 + merge_count, mode="clip"))

    jumps = measure_jumps(1)
    # Late merges always jump more, so the prominence of a jump grows slowly with k.
    prominences = jumps * counts**0.25
    if (large_counts > 1).any():
        prominences[large_counts < 2] = 0
    rule_jumps = measure_jumps(rule.merge_count)
    is_clear = (outlier_counts == 0) & (rule_jumps >= np.log(rule.min_ratio))
    index = int(prominences.argmax())
    if is_clear.any():
        min_prominence = rule.min_relative_prominence * prominences[is_clear].max()
        index = int(np.flatnonzero(is_clear & (rule_jumps * counts**0.25 >= min_prominence))[-1])
    is_marked = (jumps >= np.log(_MIN_MARKED_RATIO)) & (
        prominences >= _MIN_MARKED_PROMINENCE * prominences[index]
    )
    marked_counts = [
        int(counts[i]) for i in np.argsort(-prominences, kind="stable") if is_marked[i]
    ]
    if not assessment.has_structure:
        reason = f"{assessment.reason} So no stop is suggested."
        return CutSuggestion(None, reason, tuple(marked_counts[:_MAX_JUMP_COUNT]))

    k = int(counts[index])
    other_jumps = tuple(count for count in marked_counts if count != k)[: _MAX_JUMP_COUNT - 1]
    ratio_text = format_number(tree.heights[1 - k] / (tree.heights[-k] or np.nan), 3)
    reason = f"Stop at {k} clusters: the next merge height is {ratio_text} times the last."
    if outlier_counts[index]:
        reason += (
            f" {k - large_counts[index]} of them only set apart "
            f"{format_count(int(outlier_counts[index]), 'outlier')}."
        )
    if other_jumps:
        reason += f" It also jumps after {format_list(other_jumps)} clusters."
    return CutSuggestion(k, reason, other_jumps)


def _find_distinct_positions(tree: CuttableTree, heights: Floats) -> Mask:
    """Return the mask of the leaf positions that are no duplicates, which add no evidence."""
    distinct_mask = np.ones(tree.row_count, bool)
    group_merge_count = tree.row_count - tree.leaf_count
    is_duplicate_merge = heights[group_merge_count:] <= 1e-7 * heights.max(initial=0)
    distinct_mask[tree.leaf_order.spans[group_merge_count:, 1][is_duplicate_merge]] = False
    return distinct_mask


def _count_large_clusters(
    tree: CuttableTree, distinct_mask: Mask, max_count: int
) -> tuple[Indices, Indices]:
    """For each k from 2, count the clusters of more than a few rows, and the rows of the others."""
    cumulative_counts = np.append(0, distinct_mask.cumsum())
    distinct_count = cumulative_counts[-1]
    split_positions = tree.leaf_order.spans[::-1, 1]
    large_counts = []
    outlier_counts = []
    for k in range(2, max_count + 1):
        sizes = np.diff(cumulative_counts[np.sort([0, *split_positions[: k - 1], tree.row_count])])
        is_large = sizes >= max(3, min(0.1 * distinct_count / k, np.sqrt(distinct_count) / 2))
        large_counts.append(np.count_nonzero(is_large))
        outlier_counts.append(sizes[~is_large].sum())
    return np.array(large_counts), np.array(outlier_counts)
