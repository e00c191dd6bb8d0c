"""Density contours of a two-dimensional Gaussian mixture."""

from itertools import chain

import numpy as np

from clusterviz.core.array_types import Floats

_GRID_SIZE = 130
_CONTOUR_PROBABILITIES = (0.25, 0.5, 0.75, 0.9, 0.98)  # the probability mass inside each contour


def compute_density_contours(
    means: Floats, covariances: Floats, weights: Floats, bounds: Floats
) -> Floats:
    """Return the contours of the mixture density as line segments (m x 2 x 2).

    `means` is k x 2 and `covariances` is k x 2 x 2. The density is sampled on a grid that extends
    `bounds` by 25% on each side.
    """
    from contourpy import LineType, contour_generator

    margins = 0.25 * np.ptp(bounds, axis=1)
    xs, ys = np.linspace(bounds[:, 0] - margins, bounds[:, 1] + margins, _GRID_SIZE).T
    # Add the variance of a grid cell: the samples would miss a component narrower than a cell.
    cell_covariance = np.diag([xs[1] - xs[0], ys[1] - ys[0]]) ** 2 / 12 + 1e-30 * np.eye(2)
    density = np.zeros((_GRID_SIZE, _GRID_SIZE))
    for mean, ((xx, xy), (_, yy)), weight in zip(
        means, covariances + cell_covariance, weights, strict=True
    ):
        x, y = xs[:, None] - mean[0], ys - mean[1]
        determinant = max(xx * yy - xy * xy, 1e-200)
        squared_distances = (yy * x * x - 2 * xy * x * y + xx * y * y) / determinant
        density += weight / np.sqrt(determinant) * np.exp(-0.5 * squared_distances.clip(0, 1000))
    descending_densities = np.sort(density, axis=None)[::-1]
    enclosed_masses = descending_densities.sum() * np.array(_CONTOUR_PROBABILITIES)
    levels = descending_densities[np.searchsorted(descending_densities.cumsum(), enclosed_masses)]
    # In log density, which is nearly quadratic, linear interpolation gives smooth lines.
    generator = contour_generator(xs, ys, np.log(density.T + 1e-300), line_type=LineType.Separate)
    lines = chain.from_iterable(generator.multi_lines(np.log(levels + 1e-300)))
    segments = [np.stack([line[:-1], line[1:]], axis=1) for line in map(np.asarray, lines)]
    return np.concatenate([np.empty((0, 2, 2)), *segments])
