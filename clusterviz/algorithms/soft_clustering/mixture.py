"""The parameters, the initialization and the result of the Gaussian mixture."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.random import Generator

from clusterviz.algorithms.base import PseudocodeLine, Result
from clusterviz.algorithms.kmeans.algorithm import KMeans
from clusterviz.algorithms.soft_clustering.base import SoftClusteringAlgorithm, SoftClusteringResult
from clusterviz.algorithms.soft_clustering.gaussians import CovarianceType, GaussianMixtureModel
from clusterviz.algorithms.soft_clustering.steps import SoftClusteringStep, append_bic, compute_bic
from clusterviz.algorithms.spectral.algorithm import Spectral
from clusterviz.core.array_types import Floats, Labels
from clusterviz.core.docstrings import document_parameters
from clusterviz.core.memory import require_memory
from clusterviz.core.parameters import ParameterMetadata
from clusterviz.numerics.comparison_metrics import compute_max_jaccard_indices
from clusterviz.numerics.features import Features, InputKind
from clusterviz.numerics.group_means import compute_group_means
from clusterviz.numerics.pca import compute_pca, project_points

_MIN_JACCARD_INDEX = 0.9  # above this, two clusters are treated as the same
_TRIAL_ROW_COUNT = 1500
_TRIAL_ITERATION_COUNT = 12
_MAX_TRIAL_COST = 3e6


@dataclass(frozen=True, eq=False)
class MixtureResult(Result):
    """The result of `GaussianMixture.fit`. Its `memberships` are the responsibilities."""

    memberships: Floats
    weights: Floats
    means: Floats  # in the original units of the data
    covariances: Floats  # shape (k, d, d) for every covariance type, in the original units
    log_likelihood: float
    bic: float  # lower is better
    iterations: int


@document_parameters
@dataclass(frozen=True, kw_only=True)
class GaussianMixture(SoftClusteringAlgorithm[GaussianMixtureModel, MixtureResult]):
    """Model the data as k normal distributions, fitted by expectation and maximisation.

    The result of `fit` has `labels`, `memberships` (the responsibilities), `weights`, `means`,
    `covariances`, `log_likelihood`, `bic` and `iterations`.

    Parameters
    ----------
    {parameters}

    Examples
    --------
    >>> cv.GaussianMixture(k=2).fit([0, 1, 2, 10, 11, 12]).weights.round(2)
    array([0.5, 0.5])
    """

    name = "gmm"
    title = "Gaussian mixture"
    citation = "Dempster et al., 1977"
    objective_name = "Log-likelihood"
    maximizes_objective = True

    covariance: Annotated[
        CovarianceType,
        ParameterMetadata(
            "Covariance",
            "Any ellipses, upright ones, circles, or one ellipse for all.",
            choice_labels={
                name: name.capitalize() for name in ("full", "diagonal", "spherical", "tied")
            },
        ),
    ] = "full"

    def get_pseudocode(self) -> list[PseudocodeLine]:
        return [
            PseudocodeLine("start", "Pick k normal components"),
            PseudocodeLine("expect", "E step: compute the responsibilities"),
            PseudocodeLine("maximise", "M step: refit each component to them"),
            PseudocodeLine("", "Repeat from 2 until little changes"),
        ]

    def estimate_cost(self, features: Features) -> float:
        return super().estimate_cost(features) * (1 + features.feature_count / 16)

    def create_model(self, positions: Floats, features: Features) -> GaussianMixtureModel:
        from clusterviz.algorithms.kmeans.assignment import find_nearest_centers

        points = features.values
        return GaussianMixtureModel.from_labels(
            positions, find_nearest_centers(points, positions), points, self.covariance
        )

    def create_initial_model(
        self, features: Features, rng: Generator
    ) -> tuple[GaussianMixtureModel, str]:
        """Return the best initial model and a phrase that describes its centers.

        k-means splits elongated clusters, so its model is compared with up to two alternatives by
        the log-likelihood after a few EM iterations on a sample.
        """
        from clusterviz.algorithms.kmeans.assignment import find_nearest_centers

        model, init_description = super().create_initial_model(features, rng)
        sample = features.values[np.sort(rng.permutation(len(features))[:_TRIAL_ROW_COUNT])]
        if (
            self.k == 1
            or model.degenerate_mask.any()
            or len(sample) * model.covariances.size > _MAX_TRIAL_COST
        ):
            return model, init_description
        baseline_labels = find_nearest_centers(sample, model.positions)
        alternatives = list(self._iter_alternative_models(sample, baseline_labels))
        best_log_likelihood = (
            _compute_trial_log_likelihood(model, sample) if alternatives else np.inf
        )
        for alternative_model, alternative_description in alternatives:
            log_likelihood = _compute_trial_log_likelihood(alternative_model, sample)
            if log_likelihood > best_log_likelihood + 1e-3 * len(sample):
                model = alternative_model
                best_log_likelihood = log_likelihood
                init_description = alternative_description
        return model, init_description

    def generate_steps(
        self, features: Features
    ) -> Iterator[SoftClusteringStep[GaussianMixtureModel]]:
        return map(append_bic, super().generate_steps(features))

    @property
    def required_feature_kind(self) -> InputKind:
        """Geographic data is projected onto a plane.

        On the sphere, the direction without variance would dominate the likelihood.
        """
        return "planar"

    def resume(
        self, step: SoftClusteringStep[GaussianMixtureModel], centre: int, position: Floats
    ) -> Iterator[SoftClusteringStep[GaussianMixtureModel]]:
        return map(append_bic, super().resume(step, centre, position))

    def build_result(self, last_step: SoftClusteringStep[GaussianMixtureModel]) -> MixtureResult:
        soft_result = SoftClusteringResult.from_step(last_step)
        model = last_step.model
        scale_factors = last_step.features.scale_factors
        require_memory(16.0 * self.k * len(scale_factors) ** 2, "Writing out the covariances")
        covariances = model.covariances
        if covariances.ndim == 2:
            covariances = covariances[:, None] * np.eye(len(scale_factors))
        if (globe := last_step.features.globe) is not None:
            jacobians = globe.compute_jacobians(model.positions)
            covariances = jacobians @ covariances @ jacobians.swapaxes(1, 2)
        return MixtureResult(
            soft_result.labels,
            soft_result.memberships,
            model.weights,
            soft_result.centers,
            covariances * np.outer(scale_factors, scale_factors),
            soft_result.objective,
            compute_bic(last_step),
            soft_result.iterations,
        )

    def _iter_alternative_models(
        self, sample: Floats, baseline_labels: Labels
    ) -> Iterator[tuple[GaussianMixtureModel, str]]:
        """Yield (model, description) from k-means and spectral clustering of whitened `sample`.

        Skip a partition that has a small cluster or is similar to `baseline_labels`.
        """
        pca = compute_pca(Features.from_array(sample))
        component_mask = pca.explained > 1e-9
        whitening_matrix = (
            pca.components[component_mask] / pca.singular_values[component_mask, None]
        )
        whitened_sample = project_points(sample, pca.mean, whitening_matrix)
        if len(np.unique(whitened_sample, axis=0)) < self.k:
            return
        k = self.k
        seed = self.seed
        for algorithm in (
            KMeans(k=k, tol=1e-4, seed=seed),
            Spectral(k=k, metric="euclidean", seed=seed),
        ):
            labels = algorithm.fit(whitened_sample).labels
            min_cluster_size = np.bincount(labels, minlength=k).min()
            is_large_enough = min_cluster_size > 2 * sample.shape[1]
            if is_large_enough and not _are_partitions_similar(labels, baseline_labels, k):
                model = GaussianMixtureModel.from_labels(
                    compute_group_means(sample, labels, k), labels, sample, self.covariance
                )
                yield model, f"at the {algorithm.title.lower()} clusters of the whitened data"


def _are_partitions_similar(labels: Labels, other_labels: Labels, k: int) -> bool:
    """Return whether every cluster has a close match, so that EM would reach the same optimum."""
    return bool((compute_max_jaccard_indices(labels, other_labels, k) > _MIN_JACCARD_INDEX).all())


def _compute_trial_log_likelihood(model: GaussianMixtureModel, sample: Floats) -> float:
    """Return the log-likelihood after a short EM run, or -inf if a component is degenerate."""
    for _ in range(_TRIAL_ITERATION_COUNT):
        log_likelihood, model, _ = model.run_iteration(sample)
    return -np.inf if model.degenerate_mask.any() else log_likelihood
