"""Kernels that compute dissimilarities. See `MetricSpec` for reduced distances.

`columns` has shape (d, n), so that the inner loops iterate over the points and vectorize.
"""

import numpy as np

from clusterviz.core.array_types import Floats
from clusterviz.numerics.jit import kernel, no_alloc_kernel
from clusterviz.numerics.metric_spec import (
    BRAY_CURTIS,
    GOWER,
    JACCARD,
    MANHATTAN,
    SQUARED_EUCLIDEAN,
    MetricSpec,
)

MAX_BLOCK_SIZE = 512  # points per block, so that a block stays in the L1 cache


@no_alloc_kernel
def compute_block_size(columns: Floats) -> int:
    """Return the number of points whose coordinates stay in the cache between queries."""
    return min(MAX_BLOCK_SIZE, max(64, 32_768 // len(columns)))


@no_alloc_kernel
def compute_reduced_distances(
    metric_spec: MetricSpec, columns: Floats, query: Floats, start: int, stop: int, out: Floats
) -> None:
    """Write the reduced distances from `query` to the points `start:stop` into `out`.

    `out` needs `2 * (stop - start)` elements, because its second half is scratch space.
    """
    point_count = stop - start
    dimension_count = len(query)
    if metric_spec.formula == SQUARED_EUCLIDEAN:
        first_column = columns[0, start:stop]
        x = query[0]
        if dimension_count % 2:
            for offset in range(point_count):
                out[offset] = (first_column[offset] - x) ** 2
        else:
            second_column = columns[1, start:stop]
            y = query[1]
            for offset in range(point_count):
                out[offset] = (first_column[offset] - x) ** 2 + (second_column[offset] - y) ** 2
        for axis in range(2 - dimension_count % 2, dimension_count, 2):
            first_column, second_column = columns[axis, start:stop], columns[axis + 1, start:stop]
            x, y = query[axis], query[axis + 1]
            for offset in range(point_count):
                out[offset] = (
                    out[offset] + (first_column[offset] - x) ** 2 + (second_column[offset] - y) ** 2
                )
    else:
        _compute_non_euclidean_distances(metric_spec, columns, query, start, stop, out)


@no_alloc_kernel
def _compute_non_euclidean_distances(
    metric_spec: MetricSpec, columns: Floats, query: Floats, start: int, stop: int, out: Floats
) -> None:
    point_count = stop - start
    denominators = out[point_count:]
    for offset in range(point_count):
        out[offset] = denominators[offset] = 0.0
    for axis in range(len(query)):
        column = columns[axis, start:stop]
        x = query[axis]
        if metric_spec.formula == MANHATTAN:
            for offset in range(point_count):
                out[offset] += abs(column[offset] - x)
        elif metric_spec.formula == GOWER:
            # Scaled numbers differ by at most 1, and the codes of two categories by at least 1.
            for offset in range(point_count):
                difference = abs(column[offset] - x)
                is_present = not np.isnan(difference)
                out[offset] += (difference if difference < 1 else 1.0) if is_present else 0.0
                denominators[offset] += 1.0 if is_present else 0.0
        elif metric_spec.formula == JACCARD:
            for offset in range(point_count):
                out[offset] += abs(column[offset] - x)
                denominators[offset] += max(column[offset], x)
        elif metric_spec.formula == BRAY_CURTIS:
            for offset in range(point_count):
                out[offset] += abs(column[offset] - x)
                denominators[offset] += column[offset] + x
        else:
            for offset in range(point_count):
                out[offset] = metric_spec.matrix[np.uint64(x), np.uint64(column[offset])]
    if (
        metric_spec.formula == GOWER
        or metric_spec.formula == JACCARD
        or metric_spec.formula == BRAY_CURTIS
    ):
        # A zero denominator is replaced with 1, so that two all-zero rows have distance 0.
        for offset in range(point_count):
            out[offset] /= denominators[offset] if denominators[offset] > 0 else 1.0


@no_alloc_kernel
def compute_squared_distance(first_point: Floats, second_point: Floats) -> float:
    """Return the squared distance, summed in the same order as `compute_reduced_distances`."""
    total = 0.0
    for axis in range(len(first_point)):
        total += (first_point[axis] - second_point[axis]) ** 2
    return total


@no_alloc_kernel
def compute_distances(
    metric_spec: MetricSpec, columns: Floats, query: Floats, start: int, stop: int, out: Floats
) -> None:
    """Write the dissimilarities from `query` to the points `start:stop` into `out`.

    `out` needs `2 * (stop - start)` elements, as in `compute_reduced_distances`.
    """
    compute_reduced_distances(metric_spec, columns, query, start, stop, out)
    for offset in range(stop - start if metric_spec.needs_sqrt else 0):
        out[offset] = np.sqrt(out[offset])
    for offset in range(stop - start if metric_spec.sphere_radius > 0 else 0):
        out[offset] = convert_chord_to_arc(metric_spec, out[offset])


@no_alloc_kernel
def convert_chord_to_arc(metric_spec: MetricSpec, chord_length: float) -> float:
    """Return the great-circle distance for `chord_length`, or `chord_length` without a sphere."""
    if metric_spec.sphere_radius == 0:
        return chord_length
    return float(
        2
        * metric_spec.sphere_radius
        * np.arcsin(min(chord_length / (2 * metric_spec.sphere_radius), 1.0))
    )


@no_alloc_kernel
def copy_point(columns: Floats, position: int, query: Floats) -> None:
    """Copy the coordinates of the point at `position` into `query`."""
    for axis in range(len(query)):
        query[axis] = columns[axis, position]


@no_alloc_kernel
def swap_points(columns: Floats, first_position: int, second_position: int) -> None:
    for axis in range(len(columns)):
        columns[axis, first_position], columns[axis, second_position] = (
            columns[axis, second_position],
            columns[axis, first_position],
        )


@no_alloc_kernel
def find_argmin_below(values: Floats, count: int, threshold: float) -> int:
    """Return the index of the first minimum of `values[:count]`.

    Return -1 if no value is below `threshold`.
    """
    below_count = 0
    for index in range(count):
        below_count += values[index] < threshold
    best_index = -1
    for index in range(count if below_count else 0):
        if values[index] < threshold:
            best_index = index
            threshold = values[index]
    return best_index


@kernel
def fill_dissimilarities(
    metric_spec: MetricSpec, queries: Floats, columns: Floats, column_start: int, out: Floats
) -> None:
    """Set `out[i, j]` to the distance from `queries[i]` to point j, for j >= `column_start`."""
    block_distances = np.empty(2 * MAX_BLOCK_SIZE)
    block_size = compute_block_size(columns)
    for start in range(column_start, columns.shape[1], block_size):
        stop = min(start + block_size, columns.shape[1])
        for row in range(len(queries)):
            compute_distances(metric_spec, columns, queries[row], start, stop, block_distances)
            output_row = out[row, start:stop]
            for offset in range(stop - start):
                output_row[offset] = block_distances[offset]


@kernel
def copy_upper_triangle(matrix: Floats, row_start: int, row_stop: int) -> None:
    """Mirror the upper triangle into rows `row_start:row_stop`, in cache-sized tiles."""
    for tile_start in range(0, row_stop, 64):
        for row in range(max(row_start, tile_start), row_stop):
            for column in range(tile_start, min(tile_start + 64, row)):
                matrix[row, column] = matrix[column, row]
