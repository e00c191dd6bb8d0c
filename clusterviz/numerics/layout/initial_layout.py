"""The coordinates from which a layout is optimized."""

import numpy as np

from clusterviz.core.array_types import Float32Array
from clusterviz.numerics.dissimilarity import Dissimilarity
from clusterviz.numerics.features import Features
from clusterviz.numerics.mds import compute_classical_mds
from clusterviz.numerics.pca import compute_pca, project_points

_JITTER = 1e-3  # standard deviations; equal rows would otherwise never separate
_MAX_DEVIATION = 5.0  # an outlier could not cover a longer distance in time


def compute_initial_layout(
    features: Features, dissimilarity: Dissimilarity, rng: np.random.Generator
) -> Float32Array:
    """Return the n x 2 principal coordinates, scaled to a standard deviation of about 1."""
    if features.kind == "points":
        points = dissimilarity.coordinates
        unit = np.abs(points[:: len(points) // 1000 + 1]).max() or 1.0
        names = [""] * points.shape[1]
        pca = compute_pca(
            Features.from_unscaled_values(points, names, "points"), min(2, *points.shape)
        )
        scores = project_points(points, pca.mean, pca.components) / unit
    else:
        scores = compute_classical_mds(dissimilarity, 2).coordinates
    coordinates = np.zeros((len(features), 2))
    coordinates[:, : scores.shape[1]] = scores - np.median(scores, axis=0)
    # Outliers must not shrink the other rows to a dot.
    scale = (
        np.quantile(np.abs(coordinates).max(axis=1), 0.9) / 1.645
        or np.abs(coordinates).max()
        or 1.0
    )
    coordinates = _MAX_DEVIATION * np.tanh(coordinates / (scale * _MAX_DEVIATION))
    return (coordinates + rng.normal(0, _JITTER, coordinates.shape)).astype(np.float32)
