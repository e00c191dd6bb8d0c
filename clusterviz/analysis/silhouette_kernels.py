"""The kernel that sums the pairwise distances for the silhouette."""

import numpy as np

from clusterviz.core.array_types import Floats, Indices
from clusterviz.numerics.distance_kernels import (
    MAX_BLOCK_SIZE,
    compute_block_size,
    compute_distances,
    copy_point,
)
from clusterviz.numerics.jit import poll_cancellation, reduction_kernel
from clusterviz.numerics.metric_spec import MetricSpec

_BATCH_SIZE = 32  # number of queries that reuse each block while it is in the CPU cache


@reduction_kernel
def accumulate_cluster_distances(
    metric_spec: MetricSpec,
    columns: Floats,
    starts: Indices,
    cluster_index: int,
    member_indices: Indices,
    distance_sums: Floats,
    min_mean_distances: Floats,
    progress_buffer: Floats,
) -> None:
    """Accumulate the distances from `member_indices` to all later points, visiting each pair once.

    `columns` is sorted by cluster, `starts` holds the cluster boundaries, and `member_indices` are
    ascending positions in cluster `cluster_index`. Each distance is added to `distance_sums` at
    the later point and, for a pair within the cluster, at the member too. Each member's entry in
    `min_mean_distances` is lowered to its smallest mean distance to a later cluster.
    """
    distances = np.empty(2 * MAX_BLOCK_SIZE)
    queries = np.empty((_BATCH_SIZE, len(columns)))
    query_sums = np.empty(_BATCH_SIZE)
    block_size = compute_block_size(columns)
    for batch_start in range(0, len(member_indices), _BATCH_SIZE):
        batch = member_indices[batch_start : batch_start + _BATCH_SIZE]
        for index in range(len(batch)):
            copy_point(columns, batch[index], queries[index])
        for cluster in range(cluster_index, len(starts) - 1):
            cluster_stop = starts[cluster + 1]
            for index in range(len(batch)):
                query_sums[index] = 0.0
            for block_start in range(max(starts[cluster], batch[0]), cluster_stop, block_size):
                if poll_cancellation(progress_buffer, 1 - (1 - batch[0] / starts[-1]) ** 2):
                    return
                for index in range(len(batch)):
                    start = max(block_start, batch[index] + 1)
                    stop = min(block_start + block_size, cluster_stop)
                    if start < stop:
                        compute_distances(
                            metric_spec, columns, queries[index], start, stop, distances
                        )
                        block_sums = distance_sums[start:stop]
                        total = 0.0
                        for offset in range(stop - start):
                            total += distances[offset]
                            block_sums[offset] += distances[offset]
                        query_sums[index] += total
            for index, position in enumerate(batch):
                if cluster == cluster_index:
                    distance_sums[position] += query_sums[index]
                else:
                    min_mean_distances[position] = min(
                        min_mean_distances[position],
                        query_sums[index] / (cluster_stop - starts[cluster]),
                    )
