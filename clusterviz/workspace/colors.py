"""Color indices of clusters, matched so that rows keep their color from one run to the next."""

import numpy as np

from clusterviz.core.array_types import Indices, Labels

MAX_MATCHED_COLORS = 63  # the color index of a later cluster is its cluster index


def get_color_indices(cluster_indices: Labels | Indices, color_table: Indices) -> Indices:
    """Look up `cluster_indices` in `color_table`. Indices outside it, such as -1, are unchanged."""
    is_listed = (cluster_indices >= 0) & (cluster_indices < len(color_table))
    return np.where(is_listed, color_table.take(cluster_indices, mode="clip"), cluster_indices)


def match_colors(labels: Labels, previous_color_indices: Indices) -> Indices:
    """Return the color table for `labels` under which most rows keep their previous color."""
    from scipy.optimize import linear_sum_assignment

    size = MAX_MATCHED_COLORS
    is_matched = (
        (labels >= 0)
        & (labels < size)
        & (previous_color_indices >= 0)
        & (previous_color_indices < size)
    )
    pair_codes = labels[is_matched] * size + previous_color_indices[is_matched]
    overlap_counts = np.bincount(pair_codes, minlength=size**2).reshape(size, size)
    # Among equally good tables, early clusters take early colors, which are the most distinct.
    tie_breakers = np.linspace(1, 0, size) / size
    gains = overlap_counts + np.outer(tie_breakers, tie_breakers)
    return np.asarray(linear_sum_assignment(gains, maximize=True)[1], np.int64)
