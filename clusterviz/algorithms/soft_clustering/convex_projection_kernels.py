"""Projection onto a convex hull by Wolfe's minimum-norm-point algorithm (1976)."""

import numpy as np

from clusterviz.core.array_types import Floats, Indices
from clusterviz.numerics.jit import no_alloc_kernel, no_alloc_reduction_kernel, reduction_kernel

_MAX_VERTEX_COUNT = 500
_RELATIVE_TOLERANCE = 1e-11


@no_alloc_reduction_kernel
def _compute_dot_product(left: Floats, right: Floats, length: int) -> float:
    total = 0.0
    for slot in range(length):
        total += left[slot] * right[slot]
    return total


@no_alloc_kernel
def _solve_affine_weights(
    gram: Floats, vertex_count: int, valid_row_count: int, factor: Floats, weights: Floats
) -> bool:
    """Fill `weights` for the minimum-norm point of the vertices' affine hull, by Cholesky.

    Return False if the vertices are affinely dependent within rounding. `factor[-1, -1]` stores
    the scale of the factorization. The first `valid_row_count` rows of `factor` are reused if
    that scale is within a factor of 4 of the current one.
    """
    scale = 0.0
    for row in range(vertex_count):
        scale = max(scale, gram[row, row])
    if valid_row_count and factor[-1, -1] / 4 < scale < factor[-1, -1] * 4:
        scale = factor[-1, -1]
    else:
        valid_row_count = 0
        factor[-1, -1] = scale
    for row in range(vertex_count):
        for column in range(row + 1 if row >= valid_row_count else 0):
            value = (
                gram[row, column] / scale
                + 1
                - _compute_dot_product(factor[row], factor[column], column)
            )
            if row == column and not value > 1e-14:
                return False
            factor[row, column] = (
                np.sqrt(value) if row == column else value / factor[column, column]
            )
        weights[row] = (1 - _compute_dot_product(factor[row], weights, row)) / factor[row, row]
    weight_sum = 0.0
    for row in range(vertex_count - 1, -1, -1):
        weight = weights[row] = weights[row] / factor[row, row]
        weight_sum += weight
        for earlier_row in range(row):
            weights[earlier_row] -= factor[row, earlier_row] * weight
    for row in range(vertex_count):
        weights[row] /= weight_sum
    return True


@no_alloc_kernel
def _remove_factor_row(
    factor: Floats, removed_index: int, vertex_count: int, rotations: Floats
) -> None:
    """Delete row `removed_index` of `factor` and restore triangular form by Givens rotations."""
    for row in range(removed_index, vertex_count):
        for column in range(removed_index):
            factor[row, column] = factor[row + 1, column]
        current_entry = factor[row + 1, removed_index]
        for column in range(removed_index, row + 1):
            next_entry = factor[row + 1, column + 1]
            if column == row:
                norm = np.hypot(current_entry, next_entry)
                rotations[0, row] = current_entry / norm
                rotations[1, row] = next_entry / norm
            cosine, sine = rotations[0, column], rotations[1, column]
            factor[row, column] = cosine * current_entry + sine * next_entry
            current_entry = cosine * next_entry - sine * current_entry


@no_alloc_kernel
def _run_minor_cycles(
    gram: Floats, vertex_indices: Indices, vertex_count: int, factor: Floats, weight_buffers: Floats
) -> int:
    """Move the weights in `weight_buffers[0]` toward the minimum-norm point of the affine hull.

    A vertex whose weight reaches 0 is removed. Return the remaining vertex count.
    """
    weights = weight_buffers[0]
    affine_weights = weight_buffers[1]
    valid_row_count = vertex_count - 1
    while _solve_affine_weights(gram, vertex_count, valid_row_count, factor, affine_weights):
        step_size = 1.0
        leaving_slot = -1
        for slot in range(vertex_count):
            if (
                affine_weights[slot] < 0
                and weights[slot] / (weights[slot] - affine_weights[slot]) < step_size
            ):
                step_size = weights[slot] / (weights[slot] - affine_weights[slot])
                leaving_slot = slot
        for slot in range(vertex_count):
            weights[slot] = max(
                0.0, weights[slot] + step_size * (affine_weights[slot] - weights[slot])
            )
        if leaving_slot < 0:
            return vertex_count
        vertex_count = valid_row_count = vertex_count - 1
        _remove_factor_row(factor, leaving_slot, vertex_count, weight_buffers[2:])
        for slot in range(leaving_slot, vertex_count):
            vertex_indices[slot] = vertex_indices[slot + 1]
            weights[slot] = weights[slot + 1]
            for column in range(slot + 1):
                gram[slot, column] = gram[slot + 1, column + (column >= leaving_slot)]
    factor[-1, -1] = 0.0  # Invalidate the failed factorization.
    return vertex_count


@no_alloc_reduction_kernel
def _find_next_vertex(
    points: Floats, target: Floats, residual: Floats, is_first: bool
) -> tuple[int, float]:
    """Return the row that minimizes `(points[row] - target) @ residual`, and that minimum.

    If `is_first`, minimize the squared distance to `target` instead.
    """
    best_row = 0
    min_value = np.inf
    for row in range(len(points)):
        value = 0.0
        for axis in range(len(target)):
            offset = points[row, axis] - target[axis]
            value += offset * (offset if is_first else residual[axis])
        if value < min_value - _RELATIVE_TOLERANCE * abs(value):
            best_row = row
            min_value = value
    return best_row, min_value


@no_alloc_reduction_kernel
def _fill_gram_row(
    points: Floats, target: Floats, vertex_indices: Indices, last_index: int, gram: Floats
) -> float:
    """Fill row `last_index` of the lower triangle of `gram`, and return its diagonal entry.

    `gram` holds the dot products of the vertices' offsets from `target`.
    """
    for slot in range(last_index + 1):
        dot_product = 0.0
        last_vertex = points[vertex_indices[last_index]]
        vertex = points[vertex_indices[slot]]
        for axis in range(len(target)):
            dot_product += (last_vertex[axis] - target[axis]) * (vertex[axis] - target[axis])
        gram[last_index, slot] = dot_product
    return float(gram[last_index, last_index])


@reduction_kernel
def project_onto_hull(points: Floats, targets: Floats, weights: Floats, residuals: Floats) -> None:
    """Project each of `targets` onto the convex hull of `points`.

    A target's row of `weights` receives the convex weights of `points`, and its row of
    `residuals` the projection minus the target. Nonzero input `weights` are a warm start.
    """
    dimension_count = points.shape[1]
    max_vertex_count = min(len(points), dimension_count + 2, _MAX_VERTEX_COUNT)
    vertex_indices = np.empty(max_vertex_count, np.int64)
    weight_buffers = np.empty((4, max_vertex_count))
    gram = np.empty((max_vertex_count, max_vertex_count))
    factor = np.zeros((max_vertex_count + 1, max_vertex_count + 1))
    for target_index in range(len(targets)):
        target = targets[target_index]
        residual = residuals[target_index]
        vertex_count = 0
        squared_distance = np.inf
        max_squared_norm = 0.0
        factor[-1, -1] = 0.0
        for row in range(len(points)):
            if weights[target_index, row] > 0 and vertex_count < max_vertex_count:
                vertex_indices[vertex_count] = row
                weight_buffers[0, vertex_count] = weights[target_index, row]
                weights[target_index, row] = 0
                max_squared_norm = max(
                    max_squared_norm,
                    _fill_gram_row(points, target, vertex_indices, vertex_count, gram),
                )
                vertex_count = vertex_count + 1
        while True:
            if vertex_count:
                vertex_count = _run_minor_cycles(
                    gram, vertex_indices, vertex_count, factor, weight_buffers
                )
                previous_squared_distance = squared_distance
                for axis in range(dimension_count):
                    residual[axis] = 0.0
                for slot in range(vertex_count):
                    weight = weight_buffers[0, slot]
                    point = points[vertex_indices[slot]]
                    for axis in range(dimension_count):
                        residual[axis] += weight * (point[axis] - target[axis])
                squared_distance = _compute_dot_product(residual, residual, dimension_count)
                if (
                    squared_distance >= previous_squared_distance
                    or vertex_count == max_vertex_count
                ):
                    break
            next_vertex, min_dot_product = _find_next_vertex(
                points, target, residual, vertex_count == 0
            )
            if (
                vertex_count
                and min_dot_product >= squared_distance - _RELATIVE_TOLERANCE * max_squared_norm
            ):
                break
            vertex_indices[vertex_count] = next_vertex
            weight_buffers[0, vertex_count] = vertex_count == 0
            max_squared_norm = max(
                max_squared_norm, _fill_gram_row(points, target, vertex_indices, vertex_count, gram)
            )
            vertex_count = vertex_count + 1
        for slot in range(vertex_count):
            weights[target_index, vertex_indices[slot]] += weight_buffers[0, slot]
