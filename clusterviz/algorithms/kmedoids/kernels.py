"""Swap costs of k-medoids, for all medoids in one pass (Schubert and Rousseeuw, 2021)."""

import numpy as np

from clusterviz.core.array_types import Floats, Indices
from clusterviz.numerics.distance_kernels import (
    MAX_BLOCK_SIZE,
    compute_block_size,
    compute_distances,
)
from clusterviz.numerics.jit import reduction_kernel
from clusterviz.numerics.metric_spec import MetricSpec


@reduction_kernel
def accumulate_swap_costs(
    metric_spec: MetricSpec,
    candidates: Floats,
    columns: Floats,
    cluster_offsets: Indices,
    medoid_distances: Floats,
    costs: Floats,
) -> None:
    """Add each candidate's swap costs to its row of `costs`, which has k + 1 columns.

    The last column is the total dissimilarity once the candidate is added as a medoid. Column j
    is the increase if medoid j is then removed.

    The points in `columns` are sorted by cluster, with boundaries at `cluster_offsets`. The two
    rows of `medoid_distances` are their dissimilarities to the nearest and second nearest medoid.
    """
    distances = np.empty(2 * MAX_BLOCK_SIZE)
    block_size = compute_block_size(columns)
    for cluster in range(len(cluster_offsets) - 1):
        for start in range(cluster_offsets[cluster], cluster_offsets[cluster + 1], block_size):
            stop = min(start + block_size, cluster_offsets[cluster + 1])
            nearest_distances = medoid_distances[0, start:stop]
            second_distances = medoid_distances[1, start:stop]
            for candidate in range(len(candidates)):
                compute_distances(
                    metric_spec, columns, candidates[candidate], start, stop, distances
                )
                total_cost = removal_cost = 0.0
                for slot in range(stop - start):
                    distance = distances[slot]
                    min_distance = (
                        distance if distance < nearest_distances[slot] else nearest_distances[slot]
                    )
                    total_cost += min_distance
                    removal_cost += (
                        distance if distance < second_distances[slot] else second_distances[slot]
                    ) - min_distance
                costs[candidate, cluster] += removal_cost
                costs[candidate, -1] += total_cost
