"""Order statistics and scaling statistics of one column."""

import numpy as np

from clusterviz.core.array_types import Floats
from clusterviz.numerics.features import Scale

OUTLIER_FENCE_FACTOR = 3.0  # interquartile ranges beyond a quartile: Tukey's outer fences


def compute_median(values: Floats) -> float:
    """Return `np.median(values)` with one selection instead of its three."""
    middle = len(values) // 2
    partitioned = np.partition(values, middle)
    if len(values) % 2:
        return float(partitioned[middle])
    return float((partitioned[:middle].max() + partitioned[middle]) / 2)


def compute_outlier_fences(values: Floats) -> tuple[float, float]:
    """Return the limits beyond which a value is an extreme outlier. NaN and infinity are ignored.

    If the quartiles coincide, every other value would be one, so there are no limits.
    """
    finite_values = values[np.isfinite(values)]
    if not len(finite_values):
        return -np.inf, np.inf
    lower, upper = np.quantile(finite_values, [0.25, 0.75])
    margin = OUTLIER_FENCE_FACTOR * (upper - lower) or np.inf
    return float(lower - margin), float(upper + margin)


def estimate_scaling(values: Floats, low: float, high: float, scale: Scale) -> tuple[float, float]:
    """Return the offset and the scale factor for `values`, which range from `low` to `high`."""
    if scale == "none":
        return 0.0, 1.0
    if low == high:
        return low, 1.0
    extent = high - low
    if scale == "range":
        return low, extent
    if scale == "robust":
        lower, median, upper = np.quantile(values, [0.25, 0.5, 0.75])
        return median, upper - lower or extent  # a mostly constant column has no IQR
    fractions = (values - low) / extent  # in 0..1, where no square overflows or underflows
    return low + fractions.mean() * extent, fractions.std(ddof=1) * extent
