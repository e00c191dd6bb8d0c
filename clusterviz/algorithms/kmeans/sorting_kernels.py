"""Spatial sorting, which makes nearby points adjacent in memory."""

import numpy as np

from clusterviz.core.array_types import Floats, Labels
from clusterviz.numerics.jit import kernel


@kernel
def sort_by_z_order(
    points: Floats,
    lower_bounds: Floats,
    upper_bounds: Floats,
    sorted_points: Floats,
    sort_order: Labels,
) -> None:
    """Counting-sort `points` along a Z-order (Morton) curve into `sorted_points`.

    The grid has at most 2^16 cells between `lower_bounds` and `upper_bounds`. `sort_order`
    receives the original index of each sorted point.
    """
    point_count, dimension_count = points.shape
    cells_per_axis = 1 << (16 // dimension_count)
    # The bits of each grid coordinate, spaced so that those of the other axes interleave.
    dilated_bits = np.zeros(cells_per_axis, np.uint16)
    for value in range(cells_per_axis):
        for bit in range(16 // dimension_count):
            dilated_bits[value] |= (value >> bit & 1) << (bit * dimension_count)
    morton_codes = np.zeros(point_count, np.uint16)
    cell_offsets = np.zeros((1 << 16) + 1, np.int32)
    for axis in range(dimension_count):
        lower_bound = lower_bounds[axis]
        scale = cells_per_axis / max(upper_bounds[axis] - lower_bounds[axis], 1e-300)
        for row in range(point_count):
            grid_coordinate = min(
                max((points[row, axis] - lower_bound) * scale, 0.0), cells_per_axis - 1.0
            )
            morton_codes[row] |= dilated_bits[np.uint32(grid_coordinate)] << axis
    for row in range(point_count):
        cell_offsets[np.uint32(morton_codes[row]) + 1] += 1
    for cell in range(1 << 16):
        cell_offsets[cell + 1] += cell_offsets[cell]
    for row in range(point_count):
        sorted_index = np.uint64(cell_offsets[morton_codes[row]])
        cell_offsets[morton_codes[row]] += 1
        sort_order[sorted_index] = row
        for axis in range(dimension_count):
            sorted_points[sorted_index, axis] = points[row, axis]
