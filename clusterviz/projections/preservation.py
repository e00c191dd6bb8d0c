"""How faithfully a projection shows each row's nearest neighbors."""

import numpy as np

from clusterviz.core.array_types import Floats
from clusterviz.numerics.dissimilarity import Dissimilarity
from clusterviz.numerics.features import Features
from clusterviz.numerics.neighbors import find_neighbors_of_rows
from clusterviz.numerics.sampling import sample_row_indices

_NEIGHBOR_COUNT = 10
_MAX_SAMPLE_SIZE = 500
_MIN_SAMPLE_SIZE = 50
_MAX_COST = 5e8  # multiply-adds


def get_compared_neighbor_count(row_count: int) -> int:
    """Return 10, or fewer in a table so small that any projection would preserve most of 10."""
    return max(1, min(_NEIGHBOR_COUNT, row_count // 4))


def measure_preservation(dissimilarity: Dissimilarity, points: Floats) -> float:
    """Return the fraction of a row's nearest neighbors among `points` that are true neighbors.

    It is a mean over a sample of rows. A tie with the last true neighbor counts as one.
    """
    row_count = len(points)
    neighbor_count = get_compared_neighbor_count(row_count)
    affordable_count = _MAX_COST / (row_count * (dissimilarity.dimension_count + 20))
    rows = sample_row_indices(
        row_count, int(np.clip(affordable_count, _MIN_SAMPLE_SIZE, _MAX_SAMPLE_SIZE))
    )
    plane = Dissimilarity.from_features(Features.from_unscaled_values(points, "xy", "points"))
    shown_neighbors, _ = find_neighbors_of_rows(plane, rows, neighbor_count)
    _, true_distances = find_neighbors_of_rows(dissimilarity, rows, neighbor_count)
    shown_distances = np.vstack(
        [
            dissimilarity.compute_pairwise(rows[[index]], shown_neighbors[index])
            for index in range(len(rows))
        ]
    )
    return float(np.mean(shown_distances <= true_distances[:, -1:] * (1 + 1e-9)))
