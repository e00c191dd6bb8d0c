"""The mean of each group of points."""

import numpy as np

from clusterviz.core.array_types import Floats, Indices, Labels
from clusterviz.core.progress import raise_if_cancelled


def compute_group_means(points: Floats, labels: Labels | Indices, group_count: int) -> Floats:
    """Return the `group_count` x d means of `points`, grouped by `labels`.

    Rows labeled -1 are ignored, and the mean of an empty group is NaN. Each group is summed
    relative to one of its own points, so that a large offset loses no precision.
    """
    bin_indices = labels.astype(np.int64) + 1
    group_sizes = np.bincount(bin_indices, minlength=group_count + 1)
    reference_rows = np.zeros(group_count + 1, np.int64)
    reference_rows[bin_indices] = np.arange(len(points))
    means = points[reference_rows]
    if group_sizes.max() > 1:
        for axis in range(points.shape[1]):
            raise_if_cancelled()
            offsets = points[:, axis] - means[:, axis].take(bin_indices)
            offset_sums = np.bincount(bin_indices, offsets, group_count + 1)
            means[:, axis] += offset_sums / np.maximum(group_sizes, 1)
    means[group_sizes == 0] = np.nan
    return means[1:]
