"""Classical multidimensional scaling: coordinates whose distances approximate a dissimilarity."""

from dataclasses import dataclass

import numpy as np

from clusterviz.core.array_types import Floats
from clusterviz.core.parallel import limit_blas_threads
from clusterviz.core.progress import report_progress
from clusterviz.numerics.dissimilarity import Dissimilarity
from clusterviz.numerics.sampling import sample_row_indices

MAX_LANDMARKS = 800
_BATCH_SIZE = 5000


@dataclass(frozen=True, eq=False)
class MDSResult:
    """The embedded coordinates, with a row per point and a column per axis."""

    coordinates: Floats
    explained_fractions: Floats  # each axis's fraction of the sum of positive eigenvalues


def compute_classical_mds(dissimilarity: Dissimilarity, max_axis_count: int = 4) -> MDSResult:
    """Embed the rows of `dissimilarity` in at most `max_axis_count` dimensions.

    The result is exact for up to `MAX_LANDMARKS` rows. Above that, rows are positioned by their
    distances to a sample of landmarks (de Silva, 2004).
    """
    row_count = len(dissimilarity)
    landmark_indices = sample_row_indices(row_count, MAX_LANDMARKS)
    squared_distances = dissimilarity.compute_pairwise(landmark_indices, landmark_indices) ** 2
    column_means = squared_distances.mean(axis=0)
    with limit_blas_threads():
        gram_matrix = (
            column_means + column_means[:, None] - column_means.mean() - squared_distances
        ) / 2
        eigenvalues, eigenvectors = np.linalg.eigh(gram_matrix)
        eigenvalues = eigenvalues[::-1]
        eigenvectors = eigenvectors[:, ::-1]
        axis_count = min(max_axis_count, int(np.sum(eigenvalues > 1e-10 * eigenvalues[0])))
        if not axis_count:
            return MDSResult(np.zeros((row_count, 1)), np.ones(1))
        eigenvectors = eigenvectors[:, :axis_count]
        dominant_rows = np.abs(eigenvectors).round(10).argmax(axis=0)
        signs = np.sign(eigenvectors[dominant_rows, np.arange(axis_count)])
        projection = eigenvectors * signs / np.sqrt(eigenvalues[:axis_count]) / 2
        coordinates = np.empty((row_count, axis_count))
        for row_start in range(0, row_count, _BATCH_SIZE):
            report_progress("Laying out the rows", row_start / row_count)
            row_indices = np.arange(row_start, min(row_start + _BATCH_SIZE, row_count))
            batch_squared_distances = (
                dissimilarity.compute_pairwise(row_indices, landmark_indices) ** 2
            )
            coordinates[row_indices] = (column_means - batch_squared_distances) @ projection
    return MDSResult(coordinates, eigenvalues[:axis_count] / eigenvalues.clip(0).sum())
