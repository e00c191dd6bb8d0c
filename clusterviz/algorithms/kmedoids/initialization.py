"""Selection of the initial medoids."""

from collections import deque

import numpy as np
from numpy.random import Generator

from clusterviz.algorithms.base import create_distinct_rows_error
from clusterviz.algorithms.kmedoids.swap_search import MedoidSearchState
from clusterviz.core.array_types import Indices
from clusterviz.core.progress import report_progress
from clusterviz.numerics.dissimilarity import Dissimilarity

MAX_EXHAUSTIVE_ROW_COUNT = 20_000  # above this, only a sample of the rows are medoid candidates
SAMPLE_SIZE = 8000
_MAX_BUILD_PAIR_COUNT = 2e7
_MAX_RESTART_PAIR_COUNT = 1e7
_MAX_RESTART_COUNT = 10


def select_medoids_greedily(
    dissimilarity: Dissimilarity, k: int, rng: Generator, candidate_count: int
) -> Indices:
    """Select `k` medoids one at a time, each the best of `candidate_count` sampled rows.

    Rows are weighted by their dissimilarity to the nearest medoid, or uniformly if
    `candidate_count` is 1. With every row as a candidate, this is the BUILD phase of PAM.
    """
    state = MedoidSearchState(dissimilarity, np.zeros(0, np.int64))
    for index in range(k):
        report_progress("Choosing starting medoids", index / k)
        distances = state.medoid_distances[0] if index else np.ones(len(dissimilarity))
        candidates = np.flatnonzero(distances > dissimilarity.zero_tolerance)
        if not len(candidates):
            raise create_distinct_rows_error(k, index)
        if candidate_count < len(candidates):
            weights = None
            if candidate_count > 1:
                weights = distances[candidates] / distances[candidates].sum()
            candidates = rng.choice(candidates, candidate_count, p=weights)
        state.add_best_medoid(candidates)
    return state.medoids


def select_initial_medoids(
    dissimilarity: Dissimilarity, k: int, rng: Generator, *, uses_swaps: bool
) -> tuple[Indices, str]:
    """Return `k` initial medoid indices and a phrase that describes how they were selected.

    The method depends on the row count. If `uses_swaps` and the data is small, BUILD is compared
    with random restarts by the objective after swapping.
    """
    row_count = len(dissimilarity)
    greedy_description = "each the row that lowers the total most"
    if row_count > MAX_EXHAUSTIVE_ROW_COUNT:
        initial_medoids = select_medoids_greedily(dissimilarity, k, rng, 8)
        sample_indices = np.union1d(
            initial_medoids, rng.choice(row_count, SAMPLE_SIZE, replace=False)
        )
        state = _run_swaps_to_convergence(
            dissimilarity.select_rows(sample_indices), sample_indices.searchsorted(initial_medoids)
        )
        description = f"the best for a random sample of {len(sample_indices):,} rows"
        return sample_indices[state.medoids], description
    if row_count * row_count * k > _MAX_BUILD_PAIR_COUNT:
        return select_medoids_greedily(
            dissimilarity, k, rng, 16
        ), f"{greedy_description}, of 16 drawn"
    initializations = [select_medoids_greedily(dissimilarity, k, rng, row_count)]
    pairs_per_restart = k * (row_count * row_count + 20_000)
    restart_count = int(min(_MAX_RESTART_COUNT, _MAX_RESTART_PAIR_COUNT / pairs_per_restart))
    if not uses_swaps or not restart_count:
        return initializations[0], greedy_description
    initializations += [
        select_medoids_greedily(dissimilarity, k, rng, 1) for _ in range(restart_count)
    ]
    objectives = np.array(
        [
            _run_swaps_to_convergence(dissimilarity, initial_medoids).objective
            for initial_medoids in initializations
        ]
    )
    best_index = int((objectives <= objectives.min() * (1 + 1e-9)).argmax())
    if best_index == 0:
        return initializations[0], greedy_description
    description = f"the random rows that ended best of {len(initializations)} starts"
    return initializations[best_index], description


def _run_swaps_to_convergence(dissimilarity: Dissimilarity, medoids: Indices) -> MedoidSearchState:
    state = MedoidSearchState(dissimilarity, medoids)
    deque(state.iter_swaps(np.arange(len(dissimilarity))), maxlen=0)
    return state
