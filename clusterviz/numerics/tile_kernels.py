"""Kernels that compute the squared distances from a tile of points to cluster centers.

A tile has one row per axis, so the inner loops iterate over the points and vectorize. They use
differences, never expanded dot products, so a large common offset loses no precision.
"""

import numpy as np

from clusterviz.core.array_types import Floats, Indices
from clusterviz.numerics.jit import kernel

TILE_SIZE = 128


@kernel
def allocate_tile(row_count: int) -> Floats:
    """Return a zeroed tile of `row_count` rows, each aligned to a cache line.

    The alignment nearly doubles the speed of wide vector loads.
    """
    width = TILE_SIZE + 8  # the padding maps the elements of a column to different cache sets
    buffer = np.zeros(row_count * width + 8)
    alignment_offset = (64 - np.int64(buffer.ctypes.data) % 64) // 8
    return buffer[alignment_offset : alignment_offset + row_count * width].reshape(row_count, width)


@kernel
def load_tile_rows(tile: Floats, points: Floats, row_indices: Indices) -> None:
    """Copy the rows `row_indices` of `points` into the columns of `tile`."""
    for offset in range(len(row_indices)):
        row = np.uint64(row_indices[offset])
        for axis in range(points.shape[1]):
            tile[axis, offset] = points[row, axis]


@kernel
def load_tile_range(tile: Floats, points: Floats, row_start: int) -> int:
    """Copy up to `TILE_SIZE` points from `row_start` on into `tile`, and return their count."""
    point_count = min(TILE_SIZE, len(points) - row_start)
    for axis in range(points.shape[1]):
        for offset in range(point_count):
            tile[axis, offset] = points[np.uint64(row_start + offset), axis]
    return point_count


@kernel
def compute_tile_squared_distances(
    tile: Floats, centers: Floats, center_index: int, out: Floats
) -> None:
    """Fill the two rows of `out` for center `center_index` and the next (itself, if it is last).

    The two centers share each load. Coordinates are summed in order, four per pass.
    """
    dimension_count = len(tile)
    a = centers[center_index]
    b = centers[min(center_index + 1, len(centers) - 1)]
    for offset in range(TILE_SIZE):
        out[0, offset] = 0.0
        out[1, offset] = 0.0
    for group in range(dimension_count // 4):
        axis = 4 * group
        a0, a1, a2, a3 = a[axis], a[axis + 1], a[axis + 2], a[axis + 3]
        b0, b1, b2, b3 = b[axis], b[axis + 1], b[axis + 2], b[axis + 3]
        for offset in range(TILE_SIZE):
            x0, x1 = tile[axis, offset], tile[axis + 1, offset]
            x2, x3 = tile[axis + 2, offset], tile[axis + 3, offset]
            sum_a = (
                out[0, offset] + (x0 - a0) ** 2 + (x1 - a1) ** 2 + (x2 - a2) ** 2 + (x3 - a3) ** 2
            )
            sum_b = (
                out[1, offset] + (x0 - b0) ** 2 + (x1 - b1) ** 2 + (x2 - b2) ** 2 + (x3 - b3) ** 2
            )
            out[0, offset] = sum_a
            out[1, offset] = sum_b
    for axis in range(dimension_count - dimension_count % 4, dimension_count):
        a0, b0 = a[axis], b[axis]
        for offset in range(TILE_SIZE):
            x0 = tile[axis, offset]
            out[0, offset] += (x0 - a0) ** 2
            out[1, offset] += (x0 - b0) ** 2


@kernel
def fill_squared_distances(points: Floats, centers: Floats, out: Floats, column_start: int) -> None:
    """Set `out[c, column_start + i]` to the squared distance from `centers[c]` to `points[i]`."""
    tile = allocate_tile(points.shape[1])
    pair_distances = allocate_tile(2)
    for row_start in range(0, len(points), TILE_SIZE):
        point_count = load_tile_range(tile, points, row_start)
        for center_index in range(len(centers)):
            if center_index % 2 == 0:
                compute_tile_squared_distances(tile, centers, center_index, pair_distances)
            for offset in range(point_count):
                out[center_index, np.uint64(column_start + row_start + offset)] = pair_distances[
                    center_index % 2, offset
                ]
