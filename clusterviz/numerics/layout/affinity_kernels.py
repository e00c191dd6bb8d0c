"""Kernels that turn the distances to a row's neighbors into edge weights."""

import numpy as np

from clusterviz.core.array_types import Float32Array, Floats
from clusterviz.numerics.jit import kernel

_MAX_ITERATIONS = 40
_TOLERANCE = 1e-4
_MAX_RATE = 1e4  # per mean gap; ties can put the target out of reach


@kernel
def calibrate_weights(
    distances: Floats, target: float, is_entropy: bool, weights: Float32Array
) -> None:
    """Fill each row of `weights` with exp(-rate * gap), at the rate that meets `target`.

    For UMAP, a gap is a distance beyond the first positive one, and `target` is the sum of the
    weights. With `is_entropy`, for t-SNE, a gap is a squared distance beyond the first, the weights
    are normalized, and `target` is their entropy. Both quantities fall as the rate rises, and
    Newton's method on its logarithm is safeguarded by bisection.
    """
    neighbor_count = distances.shape[1]
    gaps = np.empty(neighbor_count)
    for row in range(len(distances)):
        row_distances = distances[row]
        unit = row_distances[-1] or 1.0  # prevents overflow of the squares
        nearest = row_distances[0]
        for rank in range(0 if is_entropy else neighbor_count):
            nearest = nearest or row_distances[rank]
        for rank in range(neighbor_count):
            gaps[rank] = max(row_distances[rank] - nearest, 0.0) / unit
            if is_entropy:
                gaps[rank] *= (row_distances[rank] + nearest) / unit
        gaps /= gaps.mean() or 1.0
        low = -np.log(_MAX_RATE)
        high = np.log(_MAX_RATE)
        log_rate = 1.0
        total = 1.0
        for _ in range(_MAX_ITERATIONS):
            rate = np.exp(log_rate)
            total = first_moment = second_moment = 0.0
            for rank in range(neighbor_count):
                exponent = rate * gaps[rank]
                weights[row, rank] = np.exp(np.float32(-exponent))
                total += weights[row, rank]
                first_moment += weights[row, rank] * exponent
                second_moment += weights[row, rank] * exponent * exponent
            mean = first_moment / total
            excess = (np.log(total) + mean if is_entropy else total) - target
            slope = second_moment / total - mean * mean if is_entropy else first_moment
            if abs(excess) < _TOLERANCE:
                break
            if excess > 0:
                low = log_rate
            else:
                high = log_rate
            log_rate += excess / max(slope, 1e-30)
            if not low < log_rate < high:
                log_rate = (low + high) / 2
        for rank in range(neighbor_count if is_entropy else 0):
            weights[row, rank] /= total
