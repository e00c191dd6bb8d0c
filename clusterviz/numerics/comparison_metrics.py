"""Measures of agreement between two labelings of the same rows."""

import numpy as np

from clusterviz.core.array_types import Floats, Indices, Labels


def compute_contingency_table(first_labels: Labels, second_labels: Labels) -> Indices:
    """Count the rows with each pair of labels, ignoring rows labeled -1 in either array."""
    labeled_mask = (first_labels >= 0) & (second_labels >= 0)
    shape = (int(first_labels.max()) + 1, int(second_labels.max()) + 1)
    flat_indices = (
        first_labels[labeled_mask].astype(np.int64) * shape[1] + second_labels[labeled_mask]
    )
    return np.bincount(flat_indices, minlength=shape[0] * shape[1]).reshape(shape)


def compute_adjusted_rand_index(first_labels: Labels, second_labels: Labels) -> float:
    """Compute the adjusted Rand index (Hubert and Arabie, 1985).

    It is 1 for identical partitions and about 0 for independent ones. Rows labeled -1 in either
    array are ignored, and the result is NaN if fewer than two rows remain.
    """

    def count_pairs(labels: Indices) -> int:
        is_compact = labels.max(initial=0) <= 4 * len(labels)
        counts = np.bincount(labels) if is_compact else np.unique(labels, return_counts=True)[1]
        return int(counts @ (counts - 1)) // 2

    labeled_mask = (first_labels >= 0) & (second_labels >= 0)
    first = first_labels[labeled_mask].astype(np.int64)
    second = second_labels[labeled_mask].astype(np.int64)
    joint_pair_count = count_pairs(first * (second.max(initial=0) + 1) + second)
    first_pair_count = count_pairs(first)
    second_pair_count = count_pairs(second)
    total_pair_count = len(first) * (len(first) - 1) // 2
    denominator = (
        first_pair_count + second_pair_count
    ) * total_pair_count - 2 * first_pair_count * second_pair_count
    if denominator == 0:
        return 1.0 if total_pair_count else np.nan
    return (
        2
        * (joint_pair_count * total_pair_count - first_pair_count * second_pair_count)
        / denominator
    )


def compute_max_jaccard_indices(
    first_labels: Labels, second_labels: Labels, cluster_count: int
) -> Floats:
    """Return the maximum Jaccard index of each cluster of `first_labels` in `second_labels`.

    The result has `cluster_count` elements, and is NaN for an empty cluster.
    """
    first_sizes = np.bincount(first_labels + 1, minlength=cluster_count + 1)[1:]
    contingency_table = compute_contingency_table(first_labels, second_labels)
    max_jaccard_indices = np.where(first_sizes > 0, 0.0, np.nan)
    if contingency_table.size:
        label_count = len(contingency_table)
        second_sizes = np.bincount(second_labels + 1)[1:]
        union_sizes = first_sizes[:label_count, None] + second_sizes - contingency_table
        jaccard_indices = contingency_table / np.maximum(union_sizes, 1)
        max_jaccard_indices[:label_count] += jaccard_indices.max(axis=1)
    return max_jaccard_indices
