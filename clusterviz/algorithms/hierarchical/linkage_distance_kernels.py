"""Kernels that compute linkage distances between clusters from all pairs of their points."""

import numpy as np

from clusterviz.algorithms.hierarchical.linkage_types import AVERAGE, COMPLETE, SINGLE
from clusterviz.core.array_types import Floats, Indices
from clusterviz.numerics.distance_kernels import (
    MAX_BLOCK_SIZE,
    compute_distances,
    compute_reduced_distances,
    convert_chord_to_arc,
    copy_point,
)
from clusterviz.numerics.jit import kernel, no_alloc_kernel, poll_cancellation
from clusterviz.numerics.metric_spec import MetricSpec


@no_alloc_kernel
def _accumulate_distance(linkage: int, accumulator: float, distance: float) -> float:
    """Return the sum, maximum or minimum of the two for average, complete or single linkage."""
    if linkage == AVERAGE:
        return accumulator + distance
    return distance if (distance > accumulator) == (linkage == COMPLETE) else accumulator


@kernel
def fill_linkage_distances(
    linkage: int,
    metric_spec: MetricSpec,
    columns: Floats,
    starts: Indices,
    start_cluster: int,
    stop_cluster: int,
    matrix: Floats,
    progress_buffer: Floats,
) -> None:
    """Fill the rows [`start_cluster`, `stop_cluster`) of the strict upper triangle of `matrix`.

    Cluster c occupies the positions [starts[c], starts[c + 1]) of `columns`.
    """
    point_count = columns.shape[1]
    identity = np.inf if linkage == SINGLE else 0.0
    query = np.empty(len(columns))
    distances = np.empty(2 * MAX_BLOCK_SIZE)
    point_accumulators = np.empty(point_count)
    for cluster in range(start_cluster, stop_cluster):
        start, stop = starts[cluster], starts[cluster + 1]
        for block_start in range(stop, point_count, MAX_BLOCK_SIZE):
            block_stop = min(block_start + MAX_BLOCK_SIZE, point_count)
            block_accumulators = point_accumulators[block_start:block_stop]
            for offset in range(block_stop - block_start):
                block_accumulators[offset] = identity
            for position in range(start, stop):
                copy_point(columns, position, query)
                if linkage == AVERAGE:
                    compute_distances(
                        metric_spec, columns, query, block_start, block_stop, distances
                    )
                else:
                    compute_reduced_distances(
                        metric_spec, columns, query, block_start, block_stop, distances
                    )
                for offset in range(block_stop - block_start):
                    block_accumulators[offset] = _accumulate_distance(
                        linkage, block_accumulators[offset], distances[offset]
                    )
            if poll_cancellation(progress_buffer, 1 - (1 - start / point_count) ** 2):
                return
        for other_cluster in range(cluster + 1, len(matrix)):
            distance = identity
            for position in range(starts[other_cluster], starts[other_cluster + 1]):
                distance = _accumulate_distance(linkage, distance, point_accumulators[position])
            if linkage == AVERAGE:
                distance /= (stop - start) * (starts[other_cluster + 1] - starts[other_cluster])
            elif metric_spec.needs_sqrt:
                distance = convert_chord_to_arc(metric_spec, np.sqrt(distance))
            matrix[cluster, other_cluster] = distance


@kernel
def compute_member_labels(head_tail_indices: Indices, next_row_indices: Indices) -> Indices:
    """Return the cluster index of each row, given the clusters as linked lists of rows."""
    labels = np.empty(len(next_row_indices), np.int64)
    for cluster in range(len(head_tail_indices)):
        row = head_tail_indices[cluster, 0]
        while row >= 0:
            labels[row] = cluster
            row = next_row_indices[row]
    return labels
