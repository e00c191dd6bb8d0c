"""Exhaustive nearest-center search."""

import numpy as np

from clusterviz.algorithms.kmeans import kernels
from clusterviz.core.array_types import Floats, Labels
from clusterviz.core.parallel import map_slices


def estimate_cost_per_point(centers: Floats) -> int:
    """Estimate the multiply-adds needed to find one point's nearest center."""
    return centers.size + 4 * len(centers)


def find_nearest_centers(
    points: Floats, centers: Floats, squared_distances: Floats | None = None
) -> Labels:
    """Return the index of each point's nearest center.

    If given, `squared_distances` (n, 2) receives the two smallest squared distances.
    """
    labels = np.empty(len(points), np.int32)
    distances = np.empty((0, 2)) if squared_distances is None else squared_distances
    map_slices(
        lambda row_slice: kernels.fill_nearest_labels(
            points[row_slice], centers, labels[row_slice], distances[row_slice]
        ),
        len(points),
        estimate_cost_per_point(centers),
    )
    return labels


class NearestCenterSearch:
    """Maintains the nearest-center label of each point by computing every distance."""

    def __init__(self, points: Floats, k: int) -> None:
        self.points = points
        self.labels: Labels = np.full(len(points), k, np.int32)  # k means unassigned

    def get_row_index(self, point_index: int) -> int:
        """Convert an index into `self.points` to the index of the original row."""
        return point_index

    def get_labels_by_row(self) -> Labels:
        """Return a copy of the labels in the original row order."""
        return self.labels.copy()

    def record_center_shifts(self, shift_distances: Floats) -> None:
        """Record how far each center moved, for subclasses that maintain distance bounds."""

    def invalidate_bound(self, point_index: int) -> None:
        """Discard the distance bound of a point whose label the caller changed."""

    def reassign_points(self, centers: Floats, reference_points: Floats) -> tuple[int, Floats]:
        """Assign each point to the nearest of `centers`.

        Return the number of changed labels and the change to the accumulator, whose sums are taken
        about `reference_points`.
        """
        accumulator_delta = np.zeros((len(centers), centers.shape[1] + 2))
        nearest_labels = find_nearest_centers(self.points, centers)
        reassigned_count = kernels.relabel_rows(
            self.points, self.labels, nearest_labels, reference_points, accumulator_delta
        )
        return reassigned_count, accumulator_delta
