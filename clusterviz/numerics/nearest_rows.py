"""The search for the nearest of some fixed rows, for rows that are not among them."""

from dataclasses import dataclass

import numpy as np

from clusterviz.core.array_types import Floats, Indices
from clusterviz.core.parallel import map_slices
from clusterviz.core.progress import report_progress
from clusterviz.numerics.dissimilarity import Dissimilarity
from clusterviz.numerics.features import Features
from clusterviz.numerics.metric_spec import MANHATTAN, MIN_QUERIES_PER_SLICE

_MAX_TREE_DIMENSIONS = 8
_MIN_TREE_ROW_COUNT = 1000
_MAX_BLOCK_ELEMENTS = 250_000


@dataclass(frozen=True, eq=False)
class ReferenceRows:
    """The rows `row_indices` of `features`, or all of them, compared under `metric`."""

    features: Features
    metric: str = "auto"
    row_indices: Indices | None = None

    def find_nearest(self, queries: Features) -> tuple[Indices, Floats]:
        """Return each query's nearest reference, as a position among those, and its distance."""
        references = Dissimilarity.from_features(self.features, self.metric)
        if self.row_indices is not None:
            references = references.select_rows(self.row_indices)
        coordinates = Dissimilarity.from_features(queries, self.metric, self.features).coordinates
        prefers_tree = (
            references.metric_spec.supports_spatial_bounds
            and references.dimension_count <= _MAX_TREE_DIMENSIONS
            and len(references) >= _MIN_TREE_ROW_COUNT
        )
        search = _search_tree if prefers_tree else _search_exhaustively
        return search(references, coordinates)


def _search_tree(references: Dissimilarity, queries: Floats) -> tuple[Indices, Floats]:
    from scipy.spatial import KDTree

    tree = KDTree(references.coordinates, balanced_tree=False)
    power = 1 if references.metric_spec.formula == MANHATTAN else 2
    indices = np.empty(len(queries), np.int64)

    def search_slice(row_slice: slice) -> Floats:
        report_progress("Assigning rows", row_slice.start / len(queries))
        indices[row_slice] = tree.query(queries[row_slice], p=power)[1]
        offsets = queries[row_slice] - references.coordinates[indices[row_slice]]
        return np.asarray((np.abs(offsets) ** power).sum(axis=1))

    cost_per_row = 2000 * 1.5**references.dimension_count
    reduced_distances = np.concatenate(map_slices(search_slice, len(queries), cost_per_row))
    return indices, references.convert_reduced_distances(reduced_distances)


def _search_exhaustively(references: Dissimilarity, queries: Floats) -> tuple[Indices, Floats]:
    from clusterviz.numerics.distance_kernels import fill_dissimilarities

    columns = references.copy_transposed_coordinates()
    indices = np.empty(len(queries), np.int64)
    distances = np.empty(len(queries))
    block_size = max(_MAX_BLOCK_ELEMENTS // len(references), MIN_QUERIES_PER_SLICE)

    def search_slice(row_slice: slice) -> None:
        report_progress("Assigning rows", row_slice.start / len(queries))
        for start in range(row_slice.start, row_slice.stop, block_size):
            rows = slice(start, min(start + block_size, row_slice.stop))
            block = np.empty((rows.stop - start, len(references)))
            fill_dissimilarities(references.metric_spec, queries[rows], columns, 0, block)
            indices[rows] = block.argmin(axis=1)
            distances[rows] = block[np.arange(len(block)), indices[rows]]

    cost_per_row = columns.size + 8 * len(references)
    map_slices(search_slice, len(queries), cost_per_row, MIN_QUERIES_PER_SLICE)
    return indices, distances
