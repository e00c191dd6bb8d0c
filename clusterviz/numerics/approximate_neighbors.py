"""Approximate nearest neighbors, for tables on which an exact search would take too long.

Each row searches only the cells whose centers are nearest to it. One sample of rows determines how
many cells that takes, and another measures the recall that results.
"""

import numpy as np

from clusterviz.core.array_types import Floats, Indices
from clusterviz.core.parallel import limit_blas_threads, map_slices
from clusterviz.core.progress import report_progress
from clusterviz.numerics.cells import (
    build_cells,
    choose_cell_count,
    compute_center_scores,
    find_neighbors_in_cells,
)
from clusterviz.numerics.dissimilarity import Dissimilarity
from clusterviz.numerics.metric_spec import SQUARED_EUCLIDEAN
from clusterviz.numerics.neighbors import allocate_neighbor_arrays, find_neighbors_of_rows
from clusterviz.numerics.sampling import sample_row_indices

MIN_RECALL = 0.95
_PLANNED_RECALL = 0.97  # leaves a margin for the error of both samples
_SAMPLE_SIZE = 200


class _EuclideanIndex:
    def __init__(self, dissimilarity: Dissimilarity) -> None:
        self._cells = cells = build_cells(dissimilarity.coordinates)
        self._positions = np.argsort(cells.row_indices)
        self.cell_labels = cells.offsets.searchsorted(self._positions, side="right") - 1

    def compute_cell_scores(self, row_indices: Indices) -> Floats:
        points = self._cells.bounds.scaled_points[self._positions[row_indices]]
        with limit_blas_threads():
            return compute_center_scores(points, self._cells.centers).astype(np.float64)

    def search(self, neighbor_indices: Indices, distances: Floats, probe_count: int) -> None:
        find_neighbors_in_cells(self._cells, neighbor_indices, distances, probe_count)


class _LandmarkIndex:
    """Cells around randomly chosen rows, for the metrics under which there are no means."""

    def __init__(self, dissimilarity: Dissimilarity) -> None:
        self._dissimilarity = dissimilarity
        row_count = len(dissimilarity)
        self._landmarks = sample_row_indices(row_count, choose_cell_count(row_count))
        self._row_cost = len(self._landmarks) * (dissimilarity.dimension_count + 8)
        self.cell_labels = np.concatenate(map_slices(self._assign_rows, row_count, self._row_cost))

    def compute_cell_scores(self, row_indices: Indices) -> Floats:
        return self._dissimilarity.compute_pairwise(row_indices, self._landmarks)

    def search(self, neighbor_indices: Indices, distances: Floats, probe_count: int) -> None:
        from clusterviz.numerics.cell_kernels import search_listed_cells

        order = np.argsort(self.cell_labels, kind="stable")
        offsets = self.cell_labels[order].searchsorted(np.arange(len(self._landmarks) + 1))
        columns = self._dissimilarity.copy_transposed_coordinates(order)

        def search_slice(position_slice: slice) -> None:
            report_progress("Finding neighbours", position_slice.start / len(order))
            rows = order[position_slice]
            cell_order = np.argsort(self.compute_cell_scores(rows), axis=1, kind="stable")
            positions, slice_distances = allocate_neighbor_arrays(len(rows), distances.shape[1])
            # Further cells are searched only if some list is not yet full.
            for first_rank in range(0, len(self._landmarks), probe_count):
                search_listed_cells(
                    self._dissimilarity.metric_spec,
                    columns,
                    offsets,
                    position_slice.start,
                    cell_order[:, first_rank : first_rank + probe_count].copy(),
                    positions,
                    slice_distances,
                )
                if np.isfinite(slice_distances[:, -1]).all():
                    break
            neighbor_indices[rows] = order[positions]
            distances[rows] = slice_distances

        row_cost = self._row_cost + columns.size * probe_count / len(self._landmarks)
        map_slices(search_slice, len(order), row_cost)

    def _assign_rows(self, row_slice: slice) -> Indices:
        rows = np.arange(row_slice.start, row_slice.stop)
        return np.asarray(self.compute_cell_scores(rows).argmin(axis=1))


def find_approximate_neighbors(
    dissimilarity: Dissimilarity, neighbor_count: int
) -> tuple[Indices, Floats, float]:
    """Return arrays like those of `find_nearest_neighbors`, and their measured recall."""
    is_euclidean = dissimilarity.metric_spec.formula == SQUARED_EUCLIDEAN
    index = _EuclideanIndex(dissimilarity) if is_euclidean else _LandmarkIndex(dissimilarity)
    sample = sample_row_indices(len(dissimilarity), 2 * _SAMPLE_SIZE)
    true_indices, true_distances = find_neighbors_of_rows(dissimilarity, sample, neighbor_count)
    planning, validation = slice(0, None, 2), slice(1, None, 2)
    scores = index.compute_cell_scores(sample[planning])
    cell_ranks = np.argsort(np.argsort(scores, axis=1, kind="stable"), axis=1)
    neighbor_ranks = np.take_along_axis(cell_ranks, index.cell_labels[true_indices[planning]], 1)
    probe_count = int(np.quantile(neighbor_ranks, _PLANNED_RECALL, method="higher")) + 1
    neighbor_indices, reduced_distances = allocate_neighbor_arrays(
        len(dissimilarity), neighbor_count
    )
    while True:
        index.search(neighbor_indices, reduced_distances, probe_count)
        distances = dissimilarity.convert_reduced_distances(reduced_distances)
        # Comparing distances counts a tie with the last true neighbor as found.
        max_distances = true_distances[validation, -1:] * (1 + 1e-9)
        recall = float(np.mean(distances[sample[validation]] <= max_distances))
        if recall >= MIN_RECALL or probe_count >= scores.shape[1]:
            return neighbor_indices, distances, recall
        probe_count *= 2
