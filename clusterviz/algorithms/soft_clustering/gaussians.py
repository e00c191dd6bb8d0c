"""The Gaussian mixture model and its EM iteration.

Covariance eigenvalues are clipped to a lower bound relative to the scale of the data. Unlike adding
to the diagonal, this leaves a well-conditioned covariance at its maximum-likelihood value.
"""

from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from clusterviz.algorithms.overlays import GaussianComponents, Overlay
from clusterviz.algorithms.soft_clustering.steps import LikelihoodModel, PhaseDescriptions
from clusterviz.core.array_types import Floats, Labels, Mask
from clusterviz.core.formatting import format_list
from clusterviz.core.memory import require_memory
from clusterviz.core.parallel import limit_blas_threads, limit_scipy_blas_threads, sum_slices
from clusterviz.core.progress import raise_if_cancelled
from clusterviz.numerics.features import Features
from clusterviz.numerics.group_means import compute_group_means
from clusterviz.numerics.pca import compute_column_means

type CovarianceType = Literal["full", "diagonal", "spherical", "tied"]

_MIN_RELATIVE_VARIANCE = 1e-10  # relative to each column's squared scale
_MIN_RESPONSIBILITY_SUM = 1e-200


def _compute_robust_scales(points: Floats) -> Floats:
    """Return each column's interquartile range, so that outliers do not raise the variance bound.

    Where that is 0, use the column's range, then the mean of the scales, then 1.
    """
    low, high = np.quantile(points[:: len(points) // 5000 + 1], [0.25, 0.75], axis=0)
    scales = high - low
    scales[scales == 0] = np.ptp(points[:, scales == 0], axis=0)
    return np.where(scales > 0, scales, scales.mean() or 1)


@dataclass(frozen=True, eq=False)
class GaussianMixtureModel(LikelihoodModel):
    """The parameters of a Gaussian mixture, whose `positions` are the means.

    `covariances` and `whitening_matrices` have shape (k, d, d), or (k, d) for the diagonal and
    spherical covariance types.
    """

    descriptions = PhaseDescriptions(
        "The log-likelihood",
        "expect",
        "E step: each point got responsibilities: the probability that each component generated "
        "it.",
        "maximise",
        "M step: each component refitted its weight, mean and covariance to its responsibilities.",
    )

    covariance_type: CovarianceType
    scales: Floats  # the robust scale of each column
    weights: Floats
    covariances: Floats
    whitening_matrices: Floats  # each maps its centered component to the standard normal
    log_determinants: Floats
    degenerate_mask: Mask  # the components whose covariance was clipped

    @classmethod
    def from_labels(
        cls, means: Floats, labels: Labels, points: Floats, covariance_type: CovarianceType
    ) -> GaussianMixtureModel:
        """Create a model with `means` and the weights and covariances of the clusters in `labels`.

        An empty cluster gets the covariance of all `points`.
        """
        k, dimension_count = means.shape
        is_full_matrix = covariance_type in ("full", "tied")
        entry_count = dimension_count**2 if is_full_matrix else dimension_count
        require_memory(48.0 * k * entry_count, "The covariances")
        cluster_sizes = np.bincount(labels, minlength=k)
        cluster_means = compute_group_means(points, labels, k)
        covariances = []
        with limit_blas_threads():
            for cluster in range(k):
                raise_if_cancelled()
                if cluster_sizes[cluster]:
                    offsets = points[labels == cluster] - cluster_means[cluster]
                else:
                    offsets = points - compute_column_means(points)
                scatter = offsets.T @ offsets if is_full_matrix else (offsets**2).sum(axis=0)
                covariances.append(scatter / len(offsets))
        placeholder = np.zeros(k)
        template = cls(
            positions=means,
            covariance_type=covariance_type,
            scales=_compute_robust_scales(points),
            weights=placeholder,
            covariances=placeholder,
            whitening_matrices=placeholder,
            log_determinants=placeholder,
            degenerate_mask=np.zeros(k, bool),
        )
        return template._replace_components(
            means, np.maximum(cluster_sizes, 1.0), np.array(covariances)
        )

    @property
    def parameter_count(self) -> int:
        """The number of free parameters in the weights, means and covariances."""
        k, d = self.positions.shape
        triangle_size = d * (d + 1) // 2
        covariance_parameter_counts = {
            "full": k * triangle_size,
            "tied": triangle_size,
            "diagonal": k * d,
            "spherical": k,
        }
        return int(k - 1 + k * d + covariance_parameter_counts[self.covariance_type])

    def compute_memberships(self, points: Floats) -> Floats:
        responsibilities = np.empty((len(points), len(self.weights)))
        self._run_e_step(points, responsibilities)
        return responsibilities

    def run_iteration(self, points: Floats) -> tuple[float, Self, None]:
        log_likelihood, responsibility_sums, first_moments, second_moments = self._run_e_step(
            points, np.empty((0, 0))
        )
        second_moments = second_moments.reshape(self.covariances.shape)
        empty_mask = responsibility_sums < _MIN_RESPONSIBILITY_SUM
        responsibility_sums = responsibility_sums.clip(_MIN_RESPONSIBILITY_SUM)
        shifts = np.where(empty_mask[:, None], 0, first_moments / responsibility_sums[:, None])
        # The moments are about the old means, so subtract the outer product of each mean's shift.
        shift_products = (
            shifts[:, :, None] * shifts[:, None] if self._has_full_covariances else shifts**2
        )
        covariances = (second_moments.T / responsibility_sums).T - shift_products
        covariances[empty_mask] = self.covariances[empty_mask]
        updated_model = self._replace_components(
            self.positions + shifts, responsibility_sums, covariances
        )
        return float(log_likelihood), updated_model, None

    def get_overlays(self) -> tuple[Overlay, ...]:
        return (GaussianComponents(self.weights, self.covariances),)

    def get_warnings(self, features: Features) -> tuple[str, ...]:
        """Return a warning if any component is degenerate."""
        if not self.degenerate_mask.any():
            return ()
        consequence = "so the log-likelihood and BIC are unreliable."
        component_sizes = self.weights * len(features)
        if self.degenerate_mask.all() and component_sizes.max() > features.feature_count + 0.5:
            return (f"The columns are collinear or constant within every component, {consequence}",)
        component_texts = [
            f"{component + 1} ({component_sizes[component]:.3g} of the points)"
            for component in np.flatnonzero(self.degenerate_mask)
        ]
        if len(component_texts) == 1:
            subject = f"Component {component_texts[0]} has"
        else:
            subject = f"Components {format_list(component_texts)} have"
        return (f"{subject} collapsed onto a point or a plane, {consequence}",)

    @property
    def _has_full_covariances(self) -> bool:
        return self.covariance_type in ("full", "tied")

    @property
    def _cost_per_point(self) -> float:
        return self.covariances.size + 12 * self.positions.size + 60 * len(self.weights)

    def _run_e_step(self, points: Floats, responsibilities: Floats) -> list[Floats]:
        """Return the log-likelihood of `points`, followed by the three arrays of `Moments`.

        If `responsibilities` has rows, fill it instead of accumulating the moments.
        """
        from clusterviz.algorithms.soft_clustering.gaussian_kernels import (
            ComponentParameters,
            Moments,
            run_e_step,
        )

        k, dimension_count = self.positions.shape
        log_peak_densities = (
            np.log(self.weights) - (self.log_determinants + dimension_count * np.log(2 * np.pi)) / 2
        )
        components = ComponentParameters(
            self.positions,
            self.whitening_matrices.reshape(k, dimension_count, -1),
            log_peak_densities,
        )

        def process_slice(row_slice: slice) -> tuple[Floats | float, ...]:
            moments = Moments(
                np.zeros(k),
                np.zeros((k, dimension_count)),
                np.zeros(components.whitening_matrices.shape),
            )
            log_likelihood = run_e_step(
                points[row_slice], components, responsibilities[row_slice], moments
            )
            return log_likelihood, *moments

        with limit_scipy_blas_threads():
            return sum_slices(process_slice, len(points), self._cost_per_point, min_slice_size=128)

    def _replace_components(
        self, means: Floats, responsibility_sums: Floats, covariances: Floats
    ) -> Self:
        """Return a model with these parameters.

        `covariances` is constrained to `covariance_type` and clipped to the variance bound.
        """
        weights = responsibility_sums / responsibility_sums.sum()
        scales = self.scales
        if self.covariance_type == "tied":
            covariances = np.broadcast_to(np.tensordot(weights, covariances, 1), covariances.shape)
        elif self.covariance_type == "spherical":
            covariances = np.broadcast_to(
                covariances.mean(axis=1, keepdims=True), covariances.shape
            )
            scales = np.full_like(scales, np.sqrt(np.mean(scales**2)))
        if self._has_full_covariances:
            with limit_blas_threads(covariances[0].size):
                eigenvalues, eigenvectors = np.linalg.eigh(covariances / np.outer(scales, scales))
                variances = eigenvalues.clip(_MIN_RELATIVE_VARIANCE)
                covariance_factors = scales[:, None] * eigenvectors * np.sqrt(variances)[:, None]
                covariances = covariance_factors @ covariance_factors.mT
                whitening_matrices = eigenvectors.mT / np.sqrt(variances)[..., None] / scales
        else:
            eigenvalues = covariances / scales**2
            variances = eigenvalues.clip(_MIN_RELATIVE_VARIANCE)
            covariances = variances * scales**2
            whitening_matrices = covariances**-0.5
        return replace(
            self,
            positions=means,
            weights=weights,
            covariances=covariances,
            whitening_matrices=np.ascontiguousarray(whitening_matrices),
            log_determinants=np.log(variances).sum(axis=1) + 2 * np.log(scales).sum(),
            degenerate_mask=eigenvalues.min(axis=1) < _MIN_RELATIVE_VARIANCE,
        )
