"""A bivariate normal distribution, a sample from it, and the maximum-likelihood estimates."""

from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np

from clusterviz.core.array_types import Floats
from clusterviz.core.errors import InputError
from clusterviz.core.parameters import ParameterMetadata, Parameters, Seed, Vectors
from clusterviz.data.synthetic.blobs import compute_cholesky_factors

MAX_SAMPLE_SIZE = 5000
MAX_PARAMETER_MAGNITUDE = 1000
_MIN_STANDARD_DEVIATION = 0.1  # The lower bound for the length of a dragged semi-axis.


def compute_semi_axes(covariance: Floats) -> Floats:
    """Return the semi-axes of the one-standard-deviation ellipse of `covariance`, as rows."""
    variances, directions = np.linalg.eigh(covariance)
    return np.asarray((directions * np.sqrt(variances.clip(0))).T)


@dataclass(frozen=True, kw_only=True)
class NormalExperiment(Parameters):
    """A sample of `n` points from a bivariate normal distribution."""

    name: ClassVar[str] = "normal"
    title: ClassVar[str] = "The multivariate normal"

    mean: Annotated[
        tuple[float, ...],
        ParameterMetadata(
            "Mean", "The centre.", minimum=-MAX_PARAMETER_MAGNITUDE, maximum=MAX_PARAMETER_MAGNITUDE
        ),
    ] = (0.0, 0.0)
    covariance: Annotated[
        Vectors,
        ParameterMetadata(
            "S",
            "The covariance.",
            minimum=-MAX_PARAMETER_MAGNITUDE,
            maximum=MAX_PARAMETER_MAGNITUDE,
        ),
    ] = (
        (2.0, 1.0),
        (1.0, 1.5),
    )
    n: Annotated[
        int, ParameterMetadata("N", "How many points to draw.", minimum=3, maximum=MAX_SAMPLE_SIZE)
    ] = 30
    seed: Seed = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.mean) != 2 or np.shape(self.covariance) != (2, 2):
            raise InputError("mean must have 2 numbers, and covariance must be a 2 × 2 matrix.")
        compute_cholesky_factors(np.array(self.covariance)[None], 1, 2)

    def with_axis(self, semi_axis: Floats, other_length: float) -> NormalExperiment:
        """Return a copy whose covariance ellipse has the vector `semi_axis` as one semi-axis.

        The other semi-axis is perpendicular to it and has length `other_length`.
        """
        length = np.clip(np.hypot(*semi_axis), _MIN_STANDARD_DEVIATION, 20)
        angle = np.arctan2(semi_axis[1], semi_axis[0])
        direction = np.array([np.cos(angle), np.sin(angle)])
        perpendicular = direction[::-1] * [-1, 1]
        semi_axes = np.array(
            [direction * length, perpendicular * max(other_length, _MIN_STANDARD_DEVIATION)]
        )
        return self.replace_parameters(covariance=(semi_axes.T @ semi_axes).round(3))

    def compute_result(self) -> NormalLabResult:
        """Draw the sample, and estimate the mean and covariance from each prefix of it."""
        mean = np.array(self.mean)
        covariance = np.array(self.covariance)
        # With the symmetric square root, unlike the Cholesky factor, the sample follows a dragged
        # axis smoothly.
        variances, directions = np.linalg.eigh(covariance)
        covariance_root = directions * np.sqrt(variances) @ directions.T
        offsets = (
            np.random.default_rng(self.seed).standard_normal((MAX_SAMPLE_SIZE, 2)) @ covariance_root
        )
        sample_sizes = np.arange(1.0, MAX_SAMPLE_SIZE + 1)
        mean_offsets = offsets.cumsum(axis=0) / sample_sizes[:, None]
        second_moments = (offsets[:, :, None] * offsets[:, None]).cumsum(axis=0) / sample_sizes[
            :, None, None
        ]
        fitted_covariances = second_moments - mean_offsets[:, :, None] * mean_offsets[:, None]
        return NormalLabResult(
            self,
            sample=mean + offsets[: self.n],
            fitted_mean=mean + mean_offsets[self.n - 1],
            fitted_covariance=fitted_covariances[self.n - 1],
            mean_errors=np.linalg.norm(mean_offsets, axis=1),
            covariance_errors=np.linalg.norm(fitted_covariances - covariance, axis=(1, 2)),
        )


@dataclass(frozen=True, eq=False)
class NormalLabResult:
    """The sample of a `NormalExperiment`, its estimates, and their errors by sample size."""

    experiment: NormalExperiment
    sample: Floats
    fitted_mean: Floats
    fitted_covariance: Floats  # The divisor is N, not N - 1.
    mean_errors: Floats  # Element i is the error for a sample of i + 1 points.
    covariance_errors: Floats
