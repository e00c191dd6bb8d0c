"""The default projection of points: their columns and principal components."""

import numpy as np

from clusterviz.core.progress import report_progress
from clusterviz.numerics.features import Features
from clusterviz.numerics.pca import compute_pca
from clusterviz.projections.linear import LinearCoordinateSystem

_MAX_COMPONENT_COUNT = 10


class PCAMethod:
    name = "pca"
    title = "PCA"

    def is_applicable(self, features: Features) -> bool:
        return features.kind == "points" and not features.is_on_sphere

    def compute_coordinate_system(self, features: Features) -> LinearCoordinateSystem:
        """Center the plot on the mean, and scale it by the first component's standard deviation."""
        report_progress("Finding the principal components")
        pca = compute_pca(features, min(_MAX_COMPONENT_COUNT, *features.values.shape))
        deviation = pca.singular_values[0] / np.sqrt(len(features))
        scale = float(deviation or np.abs(pca.mean).max() or 1)
        return LinearCoordinateSystem(features, pca.mean, scale, pca)
