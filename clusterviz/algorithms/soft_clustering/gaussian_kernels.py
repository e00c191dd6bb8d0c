"""Numba kernels for the E step of EM, which process the points in cache-sized blocks."""

import math
from typing import NamedTuple

import numpy as np

from clusterviz.core.array_types import Floats
from clusterviz.numerics.jit import kernel, no_alloc_reduction_kernel, reduction_kernel

_BLOCK_CELL_COUNT = 4096
_EXP_TAYLOR_COEFFICIENTS = tuple(1 / math.factorial(power) for power in range(13, -1, -1))
_LN2_HIGH = 0.693145751953125
_LN2_LOW = 1.428606820309417232e-6
_MIN_LOG_RATIO = -500.0  # a smaller logarithm would lead to subnormals, which are slow


class ComponentParameters(NamedTuple):
    """The parameters of the k Gaussian components, in the form that `run_e_step` reads."""

    means: Floats
    whitening_matrices: Floats  # shape (k, d, d), or (k, d, 1) if diagonal
    log_peak_densities: Floats  # the log of each component's weighted density at its mean


class Moments(NamedTuple):
    """Sums over the points, weighted by responsibility and taken about each component's mean."""

    responsibility_sums: Floats
    first_moments: Floats
    second_moments: Floats  # the same shape as `whitening_matrices`


@kernel
def _compute_exp_in_place(values: Floats, powers_of_two: Floats) -> None:
    """Replace `values`, which are in [-500, 0], with their exponentials, accurate to rounding.

    The library's `exp` would not vectorize. `powers_of_two` is a scratch buffer.
    """
    bits = powers_of_two.view(np.int64)
    for slot in range(len(values)):
        exponent = np.floor(values[slot] * (1 / math.log(2)) + 0.5)
        remainder = values[slot] - exponent * _LN2_HIGH - exponent * _LN2_LOW
        polynomial = 0.0
        for coefficient in _EXP_TAYLOR_COEFFICIENTS:
            polynomial = polynomial * remainder + coefficient
        values[slot] = polynomial
        bits[slot] = np.int64(np.int32(exponent) + 1023) << 52
    for slot in range(len(values)):
        values[slot] *= powers_of_two[slot]


@reduction_kernel
def _subtract_mean(block: Floats, mean: Floats, offsets: Floats) -> None:
    for axis in range(len(block)):
        axis_mean = mean[axis]
        for slot in range(block.shape[1]):
            offsets[axis, slot] = block[axis, slot] - axis_mean


@reduction_kernel
def _compute_log_densities(
    offsets: Floats,
    whitening_matrix: Floats,
    log_peak_density: float,
    whitened: Floats,
    out: Floats,
) -> None:
    """Fill `out` with one component's weighted log-density at each column of `offsets`."""
    is_full_matrix = whitening_matrix.shape[1] > 1
    if is_full_matrix:
        np.dot(whitening_matrix, offsets, whitened)
    for slot in range(len(out)):
        out[slot] = log_peak_density
    for axis in range(len(offsets)):
        coordinates, scale = (
            (whitened[axis], 1.0) if is_full_matrix else (offsets[axis], whitening_matrix[axis, 0])
        )
        for slot in range(len(out)):
            out[slot] -= 0.5 * (coordinates[slot] * scale) ** 2


@reduction_kernel
def _compute_responsibilities(log_densities: Floats, point_count: int, scratch: Floats) -> float:
    """Convert `log_densities` to responsibilities in place, and return the log-likelihood.

    Columns from `point_count` on are padding and are set to 0.
    """
    maxima = scratch[0]
    totals = scratch[1]
    powers_of_two = scratch[2]
    for slot in range(len(totals)):
        maxima[slot] = -np.inf
        totals[slot] = 0.0
    for component in range(len(log_densities)):
        for slot in range(len(totals)):
            maxima[slot] = (
                log_densities[component, slot]
                if log_densities[component, slot] > maxima[slot]
                else maxima[slot]
            )
    for component in range(len(log_densities)):
        for slot in range(len(totals)):
            log_ratio = log_densities[component, slot] - maxima[slot]
            log_densities[component, slot] = (
                log_ratio if log_ratio > _MIN_LOG_RATIO else _MIN_LOG_RATIO
            )
        _compute_exp_in_place(log_densities[component], powers_of_two)
        for slot in range(len(totals)):
            totals[slot] += log_densities[component, slot]
    log_likelihood = 0.0
    for slot in range(point_count):
        log_likelihood += maxima[slot] + np.log(totals[slot])
    for slot in range(len(totals)):
        totals[slot] = 1 / totals[slot] if slot < point_count else 0.0
    for component in range(len(log_densities)):
        for slot in range(len(totals)):
            log_densities[component, slot] *= totals[slot]
    return log_likelihood


@no_alloc_reduction_kernel
def _multiply_lower_triangle(left: Floats, right: Floats, out: Floats) -> None:
    """Fill the lower triangle of `out` with `left @ right.T`, in tiles of 2 rows by 4 columns.

    BLAS would take twice as long, since it copies its operands and fills both triangles.
    """
    last_index = len(left) - 1
    for i in range(0, last_index + 1, 2):
        j = min(i + 1, last_index)
        for a in range(0, j + 1, 4):
            b = min(a + 1, last_index)
            c = min(a + 2, last_index)
            d = min(a + 3, last_index)
            sum_ia = sum_ib = sum_ic = sum_id = sum_ja = sum_jb = sum_jc = sum_jd = 0.0
            for slot in range(left.shape[1]):
                left_i = left[i, slot]
                left_j = left[j, slot]
                right_a = right[a, slot]
                right_b = right[b, slot]
                right_c = right[c, slot]
                right_d = right[d, slot]
                sum_ia = sum_ia + left_i * right_a
                sum_ib = sum_ib + left_i * right_b
                sum_ic = sum_ic + left_i * right_c
                sum_id = sum_id + left_i * right_d
                sum_ja = sum_ja + left_j * right_a
                sum_jb = sum_jb + left_j * right_b
                sum_jc = sum_jc + left_j * right_c
                sum_jd = sum_jd + left_j * right_d
            out[i, a], out[i, b], out[i, c], out[i, d] = sum_ia, sum_ib, sum_ic, sum_id
            out[j, a], out[j, b], out[j, c], out[j, d] = sum_ja, sum_jb, sum_jc, sum_jd


@reduction_kernel
def _add_moments(
    offsets: Floats,
    responsibilities: Floats,
    component: int,
    moments: Moments,
    weighted_offsets: Floats,
    product: Floats,
) -> None:
    """Add one block's `offsets`, weighted by `responsibilities`, to the moments of `component`."""
    responsibility_sum = 0.0
    is_full_matrix = moments.second_moments.shape[2] > 1
    for slot in range(len(responsibilities)):
        responsibility_sum += responsibilities[slot]
    moments.responsibility_sums[component] += responsibility_sum
    for axis in range(len(offsets)):
        first_moment = second_moment = 0.0
        for slot in range(len(responsibilities)):
            value = weighted_offsets[axis, slot] = offsets[axis, slot] * responsibilities[slot]
            first_moment = first_moment + value
            second_moment = second_moment + value * offsets[axis, slot]
        moments.first_moments[component, axis] += first_moment
        product[axis, 0] = second_moment
    if is_full_matrix:
        _multiply_lower_triangle(weighted_offsets, offsets, product)
    for axis in range(len(offsets)):
        for other_axis in range(product.shape[1]):
            moments.second_moments[component, axis, other_axis] += product[
                max(axis, other_axis), min(axis, other_axis)
            ]


@reduction_kernel
def run_e_step(
    points: Floats, model: ComponentParameters, responsibilities: Floats, moments: Moments
) -> float:
    """Run the E step on `points`, and return their log-likelihood.

    Fill `responsibilities` (n, k) or, if it has no rows, add to `moments` instead.
    """
    k, dimension_count = model.means.shape
    block_size = max(128, min(_BLOCK_CELL_COUNT // dimension_count, len(points)))
    block = np.empty((dimension_count, block_size))
    offsets = np.empty((dimension_count, block_size))
    scratch = np.empty((dimension_count, block_size))
    product = np.empty(model.whitening_matrices.shape[1:])
    block_responsibilities = np.empty((k, block_size))
    normalization_scratch = np.empty((3, block_size))
    log_likelihood = 0.0
    for row_start in range(0, len(points), block_size):
        point_count = min(block_size, len(points) - row_start)
        for slot in range(block_size):
            for axis in range(dimension_count):
                block[axis, slot] = points[np.uint64(row_start + min(slot, point_count - 1)), axis]
        # The buffer holds log-densities until `_compute_responsibilities` normalizes it.
        for component in range(k):
            _subtract_mean(block, model.means[component], offsets)
            _compute_log_densities(
                offsets,
                model.whitening_matrices[component],
                model.log_peak_densities[component],
                scratch,
                block_responsibilities[component],
            )
        log_likelihood += _compute_responsibilities(
            block_responsibilities, point_count, normalization_scratch
        )
        for slot in range(point_count if len(responsibilities) else 0):
            for component in range(k):
                responsibilities[np.uint64(row_start + slot), component] = block_responsibilities[
                    component, slot
                ]
        for component in range(0 if len(responsibilities) else k):
            _subtract_mean(block, model.means[component], offsets)
            _add_moments(
                offsets, block_responsibilities[component], component, moments, scratch, product
            )
    return log_likelihood
