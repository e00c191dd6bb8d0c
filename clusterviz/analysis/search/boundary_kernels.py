"""Numba kernels that count the neighbor edges between clusters, and across each cluster."""

import numpy as np

from clusterviz.core.array_types import Floats, Indices, Labels
from clusterviz.numerics.jit import kernel, reduction_kernel

_POWER_ITERATION_COUNT = 20


@reduction_kernel
def project_onto_cluster_axes(
    points: Floats, labels: Labels, cluster_sizes: Indices
) -> tuple[Floats, Floats]:
    """Return each point's score on its cluster's first principal axis, and its squared radius."""
    row_count, dimension_count = points.shape
    cluster_count = len(cluster_sizes)
    means = np.zeros((cluster_count, dimension_count))
    scatters = np.zeros((cluster_count, dimension_count, dimension_count))
    axes = np.empty((cluster_count, dimension_count))
    offsets = np.empty(dimension_count)
    for row in range(row_count):
        for axis in range(dimension_count):
            means[labels[row], axis] += points[row, axis] / cluster_sizes[labels[row]]
    for row in range(row_count):
        cluster = labels[row]
        for axis in range(dimension_count):
            offsets[axis] = points[row, axis] - means[cluster, axis]
        for axis in range(dimension_count):
            for other_axis in range(dimension_count):
                scatters[cluster, axis, other_axis] += offsets[axis] * offsets[other_axis]
    for cluster in range(cluster_count):
        for axis in range(dimension_count):
            axes[cluster, axis] = scatters[cluster, axis, axis]
        for _ in range(_POWER_ITERATION_COUNT):
            norm = 1e-300
            for axis in range(dimension_count):
                total = 0.0
                for other_axis in range(dimension_count):
                    total += scatters[cluster, axis, other_axis] * axes[cluster, other_axis]
                offsets[axis] = total
                norm += total * total
            for axis in range(dimension_count):
                axes[cluster, axis] = offsets[axis] / np.sqrt(norm)
    scores = np.zeros(row_count)
    squared_radii = np.zeros(row_count)
    for row in range(row_count):
        for axis in range(dimension_count):
            offset = points[row, axis] - means[labels[row], axis]
            scores[row] += offset * axes[labels[row], axis]
            squared_radii[row] += offset * offset
    return scores, squared_radii


@kernel
def count_cut_edges(
    edges: Indices, labels: Labels, cluster_starts: Indices, order: Indices
) -> tuple[Indices, Indices]:
    """Return the k x k counts of `edges` between clusters, and the counts across each cluster.

    With a cluster's rows sorted as in `order`, entry `cluster_starts[c] + i` of the second array
    counts the edges that are cut by splitting cluster c after its row i.
    """
    cluster_count = len(cluster_starts) - 1
    next_ranks = cluster_starts.copy()
    ranks = np.empty(len(labels), np.int64)
    for row in order:
        ranks[row] = next_ranks[labels[row]]
        next_ranks[labels[row]] += 1
    between_counts = np.zeros((cluster_count, cluster_count), np.int64)
    cut_counts = np.zeros(len(labels), np.int64)
    for edge in range(len(edges)):
        first, second = edges[edge, 0], edges[edge, 1]
        if labels[first] == labels[second]:
            cut_counts[min(ranks[first], ranks[second])] += 1
            cut_counts[max(ranks[first], ranks[second])] -= 1
        else:
            between_counts[labels[first], labels[second]] += 1
            between_counts[labels[second], labels[first]] += 1
    for rank in range(1, len(labels)):
        cut_counts[rank] += cut_counts[rank - 1]
    return between_counts, cut_counts
