"""The proposals of the mixtures, whose likelihood is evidence even where clusters overlap."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from clusterviz.algorithms.latent_class.algorithm import LatentClass
from clusterviz.algorithms.soft_clustering.gaussians import CovarianceType, GaussianMixtureModel
from clusterviz.algorithms.soft_clustering.mixture import GaussianMixture
from clusterviz.algorithms.soft_clustering.steps import compute_bic
from clusterviz.algorithms.structure.coordinates import split_off_discrete_columns
from clusterviz.analysis.search.source import SearchSource
from clusterviz.analysis.search.space import Proposal, SearchSpace
from clusterviz.core.array_types import Floats, Labels
from clusterviz.core.progress import raise_if_cancelled
from clusterviz.numerics.comparison_metrics import compute_adjusted_rand_index
from clusterviz.numerics.group_means import compute_group_means

_MAX_COMPONENT_COUNT = 8  # principal components; more would make the covariances unreliable
_MIN_FIT_ROW_COUNT = 1500
_FIT_ROWS_PER_COMPONENT = 80
_MAX_ITERATION_COUNT = 20
_TRIAL_ITERATION_COUNT = 2
_TOLERANCE = 1e-3
_MAX_SIMILAR_START_INDEX = 0.9  # the adjusted Rand index above which two starts are one
_MAX_CLASS_COUNT = 8
_MAX_AUTOMATIC_START_COUNT = 7  # with more components, that start is slow and rarely as good
_COVARIANCE_TYPES: tuple[CovarianceType, ...] = "full", "tied"


def list_mixture_tasks(
    space: SearchSpace, source: SearchSource, starts: Sequence[Proposal], seed: int
) -> list[Callable[[], Iterator[Proposal]]]:
    """Return a task for each k, the slowest first. It yields a mixture of each covariance type."""
    features = space.features
    if not space.is_euclidean or features.globe is not None:
        return []
    preparation = space.preparation
    component_count = min(_MAX_COMPONENT_COUNT, max(len(features) // 20, 2))
    if features.feature_count > component_count:
        preparation = {**preparation, "component_count": component_count}
        features = source.prepare_sample(preparation)
    cluster_counts = sorted({start.cluster_count for start in starts}, reverse=True)
    # With too few rows for each component, the ICL would prefer to merge real clusters.
    fit_row_count = max(
        _MIN_FIT_ROW_COUNT, _FIT_ROWS_PER_COMPONENT * max(cluster_counts, default=0)
    )
    fit_indices = features.sample_row_indices(fit_row_count, seed)
    points = features.values[fit_indices]

    def propose_mixtures(k: int) -> Iterator[Proposal]:
        start_labels = _drop_similar_partitions(
            [start.labels[fit_indices] for start in starts if start.cluster_count == k]
        )
        for covariance in _COVARIANCE_TYPES:
            if (fit := _fit_mixture(points, start_labels, k, covariance)) is not None:
                model, criterion = fit
                algorithm = GaussianMixture(k=k, covariance=covariance, tol=_TOLERANCE, seed=seed)
                if k > _MAX_AUTOMATIC_START_COUNT:
                    centers = features.inverse_transform(model.positions)
                    algorithm = algorithm.replace_parameters(init=centers)
                labels = model.classify_rows(features)
                yield Proposal(
                    "mixture", algorithm, labels, features, preparation, model.positions, criterion
                )

    return [partial(propose_mixtures, k) for k in cluster_counts]


def propose_latent_classes(
    space: SearchSpace, source: SearchSource, seed: int
) -> Iterator[Proposal]:
    """Yield the latent classes of a survey for increasing k, until the BIC has risen twice."""
    if split_off_discrete_columns(space.features)[1] < max(len(space.features.column_names) / 2, 2):
        return
    preparation = source.get_mixed_preparation(space.preparation)
    features = source.prepare_sample(preparation)
    criteria: list[float] = []
    for k in range(2, min(_MAX_CLASS_COUNT, space.distinct_count, len(features) // 3) + 1):
        algorithm = LatentClass(k=k, tol=1e-4, seed=seed)
        last_step = algorithm.run_to_last_step(features)
        criteria.append(compute_bic(last_step))
        labels = space.label_rows(algorithm, last_step)
        yield Proposal(
            "latent classes", algorithm, labels, features, preparation, None, criteria[-1]
        )
        if np.argmin(criteria) < len(criteria) - 2:
            return


def _drop_similar_partitions(partitions: Sequence[Labels]) -> list[Labels]:
    distinct_partitions: list[Labels] = []
    for labels in partitions:
        indices = (compute_adjusted_rand_index(labels, other) for other in distinct_partitions)
        if all(index < _MAX_SIMILAR_START_INDEX for index in indices):
            distinct_partitions.append(labels)
    return distinct_partitions


def _fit_mixture(
    points: Floats, start_labels: Sequence[Labels], k: int, covariance: CovarianceType
) -> tuple[GaussianMixtureModel, float] | None:
    """Return the model from the best start with its ICL, or None if all starts degenerate.

    The integrated completed likelihood (Biernacki et al., 2000) is the BIC plus twice the entropy
    of the responsibilities, so that two components that model one cluster gain nothing.
    """
    models = [
        GaussianMixtureModel.from_labels(
            compute_group_means(points, labels, k), labels, points, covariance
        )
        for labels in start_labels
        if np.bincount(labels, minlength=k).all()
    ]
    if not (models := [model for model in models if not model.degenerate_mask.any()]):
        return None
    model = models[0]
    if len(models) > 1:
        trials = (_run_em(model, points, _TRIAL_ITERATION_COUNT) for model in models)
        _, model = max(trials, key=lambda trial: trial[0])
    log_likelihood, model = _run_em(model, points, _MAX_ITERATION_COUNT)
    if model.degenerate_mask.any():
        return None
    entropy = -np.log(model.compute_memberships(points).max(axis=1)).sum()
    return model, model.parameter_count * np.log(len(points)) - 2 * (log_likelihood - entropy)


def _run_em(
    model: GaussianMixtureModel, points: Floats, max_iteration_count: int
) -> tuple[float, GaussianMixtureModel]:
    previous_log_likelihood = -np.inf
    for _ in range(max_iteration_count):
        raise_if_cancelled()
        log_likelihood, model, _ = model.run_iteration(points)
        if log_likelihood - previous_log_likelihood < _TOLERANCE * len(points):
            break
        previous_log_likelihood = log_likelihood
    return log_likelihood, model
