"""Nearest-center search that uses distance bounds to skip most distance computations.

The labels are identical to those of an exhaustive float64 search.
"""

import numpy as np

from clusterviz.algorithms.kmeans import pruning_kernels
from clusterviz.algorithms.kmeans.assignment import NearestCenterSearch, estimate_cost_per_point
from clusterviz.core.array_types import Floats, Labels
from clusterviz.core.parallel import map_slices, sum_slices
from clusterviz.numerics.simd_kernels import LANE_COUNT

# Up to this dimension count, most blocks of nearby points lie within a single cluster.
_MAX_SORTING_DIMENSIONS = 4
_MIN_SORTING_POINT_COUNT = 50_000


class PrunedCenterSearch(NearestCenterSearch):
    """A pruned search whose `points` and `labels` may be in Z-order instead of row order."""

    def __init__(self, points: Floats, k: int) -> None:
        point_count, dimension_count = points.shape
        sample = points[:: len(points) // 500 + 1]
        block_count = -(-point_count // LANE_COUNT)
        self._padded_labels = np.full(block_count * LANE_COUNT, k, np.int32)
        self.points = points
        self.labels = self._padded_labels[:point_count]
        self._sort_order: Labels | None = None
        if dimension_count <= _MAX_SORTING_DIMENSIONS and point_count >= _MIN_SORTING_POINT_COUNT:
            from clusterviz.algorithms.kmeans.sorting_kernels import sort_by_z_order

            self.points = np.empty_like(points)
            self._sort_order = np.empty(point_count, np.int32)
            low, high = np.quantile(sample, [0.005, 0.995], axis=0)
            sort_by_z_order(points, low, high, self.points, self._sort_order)
        self._origin = np.sort(sample, axis=0)[len(sample) // 2]
        self._scale = float(np.abs(sample - self._origin).mean()) or 1.0
        self._float32_points = np.empty((block_count, dimension_count + 1, LANE_COUNT), np.float32)
        self._margins = np.zeros(block_count)
        self._block_labels = np.full(block_count, k, np.int32)
        self._cumulative_drift = np.zeros(k + 1)

        def convert_blocks(block_slice: slice) -> None:
            blocks = self._get_blocks(block_slice)
            pruning_kernels.convert_points_to_float32(
                blocks.points, self._origin, self._scale, blocks.float32_points
            )

        map_slices(convert_blocks, block_count, 8 * dimension_count * LANE_COUNT)

    def get_row_index(self, point_index: int) -> int:
        return point_index if self._sort_order is None else int(self._sort_order[point_index])

    def get_labels_by_row(self) -> Labels:
        labels = np.empty_like(self.labels)
        labels[slice(None) if self._sort_order is None else self._sort_order] = self.labels
        return labels

    def record_center_shifts(self, shift_distances: Floats) -> None:
        # A margin shrinks by at most its own center's shift plus the largest shift of another.
        max_shift_index = shift_distances.argmax()
        max_other_shifts = np.full_like(shift_distances, shift_distances[max_shift_index])
        max_other_shifts[max_shift_index] = np.sort(shift_distances)[-2:][0]
        self._cumulative_drift[:-1] += shift_distances + max_other_shifts
        self._cumulative_drift[-1] += (
            shift_distances[max_shift_index] + max_other_shifts[max_shift_index]
        )

    def invalidate_bound(self, point_index: int) -> None:
        self._margins[point_index // LANE_COUNT] = 0

    def reassign_points(self, centers: Floats, reference_points: Floats) -> tuple[int, Floats]:
        float32_centers = pruning_kernels.convert_centers_to_float32(
            centers, self._origin, self._scale
        )
        center_buffers = pruning_kernels.CenterBuffers(
            centers, float32_centers, self._scale, self._cumulative_drift, reference_points
        )

        def reassign_slice(block_slice: slice) -> tuple[int, Floats]:
            accumulator = np.zeros((len(centers), centers.shape[1] + 2))
            blocks = self._get_blocks(block_slice)
            return pruning_kernels.reassign_blocks(blocks, center_buffers, accumulator), accumulator

        pruning_speedup = 4 if self._sort_order is None else 16
        cost_per_block = estimate_cost_per_point(centers) * LANE_COUNT / pruning_speedup
        reassigned_count, accumulator_delta = sum_slices(
            reassign_slice, len(self._margins), cost_per_block
        )
        return reassigned_count, accumulator_delta

    def _get_blocks(self, block_slice: slice) -> pruning_kernels.PointBlocks:
        row_slice = slice(block_slice.start * LANE_COUNT, block_slice.stop * LANE_COUNT)
        return pruning_kernels.PointBlocks(
            self.points[row_slice],
            self._padded_labels[row_slice],
            self._float32_points[block_slice],
            self._margins[block_slice],
            self._block_labels[block_slice],
        )
