"""Random sampling of the rows of a large table."""

import numpy as np

from clusterviz.core.array_types import Indices


def sample_row_indices(row_count: int, sample_size: int, seed: int = 0) -> Indices:
    """Return at most `sample_size` distinct random indices below `row_count`, sorted."""
    if sample_size >= row_count:
        return np.arange(row_count)
    return np.sort(np.random.default_rng(seed).choice(row_count, sample_size, replace=False))
