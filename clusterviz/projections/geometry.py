"""Geometry of the n x 2 points of any projection."""

from contextlib import suppress

import numpy as np

from clusterviz.core.array_types import Floats, Labels

_HULL_SAMPLE_SIZE = 2000


def compute_bounds(points: Floats) -> Floats:
    """Return the minimum and the maximum of each column of `points`, with shape (2, 2)."""
    if not len(points):
        return np.array([[-1.0, 1.0], [-1.0, 1.0]])
    # This is several times faster than a reduction along axis 0 of a narrow array.
    return np.array([[column.min(), column.max()] for column in points.T])


def find_nearest_point(
    points: Floats, target: Floats, pixel_size: Floats, radius_pixels: float
) -> int | None:
    """Return the index of the point nearest to `target` on screen, within `radius_pixels`."""
    indices = np.flatnonzero(np.abs(points[:, 0] - target[0]) <= radius_pixels * pixel_size[0])
    distances = np.hypot(*((points[indices] - target) / pixel_size).T)
    if not len(indices) or distances.min() > radius_pixels:
        return None
    return int(indices[distances.argmin()])


def compute_cluster_medians(points: Floats, labels: Labels, cluster_count: int) -> Floats:
    """Return the coordinate-wise median of each cluster, or NaN for an empty one."""
    order = np.argsort(labels, kind="stable")
    boundaries = labels[order].searchsorted(np.arange(cluster_count + 1))
    medians = np.full((cluster_count, 2), np.nan)
    for cluster, member_indices in enumerate(np.split(order, boundaries)[1:-1]):
        if len(member_indices):
            medians[cluster] = np.median(points[member_indices], axis=0)
    return medians


def compute_convex_hull(points: Floats) -> Floats:
    """Return the vertices of the convex hull of `points`, in order."""
    from scipy.spatial import ConvexHull, QhullError

    if len(points) > 4 * _HULL_SAMPLE_SIZE:
        # A disk inside the hull of a sample contains no vertex, and usually most points.
        sample = points[:: len(points) // _HULL_SAMPLE_SIZE]
        center = sample.mean(axis=0)
        with suppress(QhullError):
            radius = -(ConvexHull(sample).equations @ [*center, 1]).max()
            x, y = points[:, 0] - center[0], points[:, 1] - center[1]
            points = points[x * x + y * y >= 0.99 * radius**2]
    try:
        return np.asarray(points[ConvexHull(points).vertices])
    except QhullError:  # the points are collinear
        return points[[*points.argmin(axis=0), *points.argmax(axis=0)]]
