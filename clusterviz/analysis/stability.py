"""The stability of a clustering under resampling and under random restarts."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from clusterviz.algorithms.base import AnyAlgorithm
from clusterviz.algorithms.capabilities import SupportsClusterCount, SupportsSeed, SupportsTolerance
from clusterviz.algorithms.step import Step
from clusterviz.core.array_types import Floats, Labels
from clusterviz.core.errors import InputError
from clusterviz.core.parallel import map_in_parallel
from clusterviz.core.parameters import get_parameter_specs
from clusterviz.core.progress import report_progress
from clusterviz.numerics.comparison_metrics import (
    compute_adjusted_rand_index,
    compute_max_jaccard_indices,
)
from clusterviz.numerics.features import Features

RESAMPLE_COUNT = 12
_QUICK_RESAMPLE_COUNT = 4
_QUICK_TOLERANCE = 1e-3
RESTART_COUNT = 30
_MAX_RESAMPLE_SIZE = 2000
_RESAMPLE_FRACTION = 0.75


def compute_resample_size(features: Features) -> int:
    """Return the number of rows in each resample of `features`."""
    return min(max(1, round(_RESAMPLE_FRACTION * len(features))), _MAX_RESAMPLE_SIZE)


def compute_stability(
    features: Features,
    algorithm: AnyAlgorithm,
    labels: Labels,
    cluster_count: int,
    resample_count: int = RESAMPLE_COUNT,
) -> Floats:
    """Return each cluster's mean Jaccard index with its best match in a resample (Hennig, 2007).

    The result has shape (`cluster_count`,), with NaN for a cluster that occurs in no resample.
    """
    resample_size = compute_resample_size(features)
    base_algorithm = algorithm.reset_data_dependent_parameters()
    if isinstance(base_algorithm, SupportsClusterCount):
        base_algorithm = base_algorithm.replace_parameters(k=cluster_count)
    elif resample_size < _MAX_RESAMPLE_SIZE:
        # The resample is nearly as dense as the data, so a radius such as eps remains valid.
        base_algorithm = algorithm
    base_algorithm = base_algorithm.scale_to_row_count(resample_size / len(features))

    def compare_resample(seed: int) -> Floats:
        report_progress("Resampling", seed / resample_count)
        row_indices = features.sample_row_indices(resample_size, seed)
        seeded_algorithm = base_algorithm
        if isinstance(base_algorithm, SupportsSeed):
            seeded_algorithm = base_algorithm.replace_parameters(seed=seed)
        last_step = seeded_algorithm.run_to_last_step(features.select_rows(row_indices))
        return compute_max_jaccard_indices(
            labels[row_indices], last_step.compute_labels(), cluster_count
        )

    jaccard_indices = map_in_parallel(compare_resample, range(resample_count))
    valid_counts = np.sum(~np.isnan(jaccard_indices), axis=0)
    return np.asarray(
        np.nansum(jaccard_indices, axis=0) / np.where(valid_counts, valid_counts, np.nan)
    )


def compute_mean_stability(algorithm: AnyAlgorithm, last_step: Step) -> float:
    """Return the clusters' mean stability over a few resamples, or NaN if those are too small."""
    labels = last_step.compute_labels()
    if isinstance(algorithm, SupportsTolerance):
        algorithm = algorithm.replace_parameters(tol=max(algorithm.tol, _QUICK_TOLERANCE))
    try:
        indices = compute_stability(
            last_step.features, algorithm, labels, last_step.cluster_count, _QUICK_RESAMPLE_COUNT
        )
    except InputError:  # a resample has fewer than k distinct rows
        return np.nan
    return float(np.nanmean(indices))


@dataclass(frozen=True, eq=False)
class LocalOptimum:
    """A solution that `occurrence_count` random restarts converged to."""

    algorithm: AnyAlgorithm  # has the seed of the first restart that reached this solution
    objective: float
    labels: Labels
    occurrence_count: int


def iter_restart_optima(
    features: Features, algorithm: AnyAlgorithm
) -> Iterator[list[LocalOptimum]]:
    """Yield, after each random restart, the distinct local optima so far, the best first."""
    if not any(
        parameter.name == "init" and "random" in parameter.choices
        for parameter in get_parameter_specs(type(algorithm))
    ):
        raise InputError(
            f'{algorithm.title} has no random start: it does not accept init="random".'
        )
    local_optima: list[LocalOptimum] = []
    sample_indices = features.sample_row_indices(20_000)
    for seed in range(RESTART_COUNT):
        report_progress("Restarting", seed / RESTART_COUNT)
        seeded_algorithm = algorithm.replace_parameters(init="random", seed=seed)
        last_step = seeded_algorithm.run_to_last_step(features)
        assert last_step.objective is not None
        labels = last_step.compute_labels()
        for index, optimum in enumerate(local_optima):
            if not np.isclose(optimum.objective, last_step.objective, rtol=1e-4, atol=0):
                continue
            rand_index = compute_adjusted_rand_index(
                optimum.labels[sample_indices], labels[sample_indices]
            )
            if rand_index > 0.98:
                local_optima[index] = replace(
                    optimum, occurrence_count=optimum.occurrence_count + 1
                )
                break
        else:
            local_optima.append(LocalOptimum(seeded_algorithm, last_step.objective, labels, 1))
        yield sorted(
            local_optima,
            key=lambda optimum: optimum.objective,
            reverse=algorithm.maximizes_objective,
        )
