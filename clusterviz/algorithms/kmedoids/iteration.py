"""Step generators for the swap method and the alternating method of k-medoids."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from clusterviz.algorithms.kmedoids.initialization import MAX_EXHAUSTIVE_ROW_COUNT
from clusterviz.algorithms.kmedoids.steps import MedoidStep
from clusterviz.algorithms.kmedoids.swap_search import MedoidSearchState
from clusterviz.core.formatting import format_count
from clusterviz.core.progress import report_progress

_MAX_LOCAL_PAIR_COUNT = 1e8
_ASSIGNMENT_DESCRIPTION = "Each row joined its nearest medoid."


def generate_swap_steps(start_step: MedoidStep, rng: Generator) -> Iterator[MedoidStep]:
    """Yield an assignment step, then one step for each swap that lowers the objective.

    Above `MAX_EXHAUSTIVE_ROW_COUNT` rows, the candidates are the rows near the initial medoids
    and a random sample.
    """
    row_count = len(start_step.features)
    get_row_name = start_step.features.get_row_name
    pass_count = 3 if row_count <= MAX_EXHAUSTIVE_ROW_COUNT else 0
    dissimilarity = start_step.dissimilarity.precompute_matrix(pass_count=pass_count)
    state = MedoidSearchState(dissimilarity, start_step.medoid_indices)
    step = _create_next_step(
        start_step, "assign", "Assign", _ASSIGNMENT_DESCRIPTION, state.objective
    )
    candidates = np.arange(row_count)
    if row_count > MAX_EXHAUSTIVE_ROW_COUNT:
        k = len(start_step.medoid_indices)
        rows_per_medoid = max(4, int(_MAX_LOCAL_PAIR_COUNT / row_count / k))
        nearby_rows = state.find_rows_near_medoids(rows_per_medoid)
        candidates = np.union1d(nearby_rows, rng.choice(row_count, len(nearby_rows) // 2))
        step = replace(step, notes=_format_sampling_notes(len(candidates), row_count))
    if row_count > 1000:
        candidates = rng.permutation(candidates)
    for swap_number, (cluster, old_medoid) in enumerate(state.iter_swaps(candidates), 1):
        yield step
        new_medoid = state.medoids[cluster]
        description = (
            f"The medoid of cluster {cluster + 1} changed "
            f"from {get_row_name(old_medoid)} to {get_row_name(new_medoid)}."
        )
        step = replace(
            _create_next_step(step, "swap", f"Swap {swap_number}", description, state.objective),
            medoid_indices=state.medoids,
        )
    yield replace(step, stop_reason="Converged: no swap lowers the total.")


def generate_alternating_steps(start_step: MedoidStep) -> Iterator[MedoidStep]:
    """Yield alternating assignment and medoid update steps until no medoid changes."""
    step = start_step
    row_count = len(start_step.features)
    iteration = 0
    if row_count <= MAX_EXHAUSTIVE_ROW_COUNT:
        max_candidate_count = row_count
    else:
        max_candidate_count = max(20, int(_MAX_LOCAL_PAIR_COUNT / row_count))
    while True:
        iteration += 1
        report_progress(f"k-medoids, iteration {iteration}")
        state = MedoidSearchState(step.dissimilarity, step.medoid_indices)
        state.labels[step.medoid_indices] = np.arange(len(step.medoid_indices))
        step = _create_next_step(
            step,
            "assign",
            f"Iteration {iteration}, assign",
            _ASSIGNMENT_DESCRIPTION,
            state.objective,
        )
        medoids, objective = state.find_cluster_medoids(max_candidate_count)
        changed_count = int((medoids != step.medoid_indices).sum())
        if not changed_count:
            candidate_count = max_candidate_count * len(medoids)
            notes: tuple[str, ...] = ()
            if candidate_count < row_count:
                notes = _format_sampling_notes(candidate_count, row_count)
            yield replace(
                step, stop_reason="Converged: each medoid is the most central member.", notes=notes
            )
            return
        yield step
        description = (
            f"{format_count(changed_count, 'medoid')} moved to the member "
            "with the least total to the others."
        )
        step = replace(
            _create_next_step(
                step, "update", f"Iteration {iteration}, update", description, objective
            ),
            medoid_indices=medoids,
        )
        yield step


def _format_sampling_notes(candidate_count: int, row_count: int) -> tuple[str, ...]:
    return (
        f"A sample of {candidate_count:,} of the {row_count:,} rows was tried as medoids. "
        "Totals are exact.",
    )


def _create_next_step(
    step: MedoidStep, phase: str, heading: str, description: str, objective: float
) -> MedoidStep:
    return replace(
        step,
        phase=phase,
        heading=heading,
        description=description,
        objective=objective,
        previous=step,
    )
