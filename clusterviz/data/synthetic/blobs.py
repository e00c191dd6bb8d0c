"""Gaussian blobs, and the uniform cube that has no clusters."""

from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Literal

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from clusterviz.core.array_types import Floats, Labels
from clusterviz.core.errors import InputError
from clusterviz.core.parameters import ParameterMetadata, Vectors
from clusterviz.core.progress import report_progress
from clusterviz.data.synthetic.base import DatasetGenerator
from clusterviz.data.table import MAX_COLUMNS

if TYPE_CHECKING:
    type Matrices = ArrayLike
else:
    Matrices = tuple[Vectors, ...]

type DimensionCount = Annotated[
    int, ParameterMetadata("Dimensions (d)", "How many columns.", minimum=1, maximum=MAX_COLUMNS)
]


@dataclass(frozen=True, kw_only=True)
class Cube(DatasetGenerator):
    """Points uniformly distributed in [-1, 1]^d, which have no cluster structure."""

    title = "Uniform cube"

    d: DimensionCount = 2

    def sample_points(self, rng: Generator) -> tuple[Floats, Labels]:
        return self._sample_matrix(self.d, rng, uniform=True) * 2 - 1, np.zeros(self.n, np.int32)


@dataclass(frozen=True, kw_only=True)
class Blobs(DatasetGenerator):
    """Multivariate normal clusters. If `means` is given, its shape overrides `k` and `d`."""

    title = "Blobs"

    d: DimensionCount = 2
    k: Annotated[
        int, ParameterMetadata("Blobs (k)", "How many clusters.", minimum=1, maximum=1000)
    ] = 3
    separation: Annotated[
        float,
        ParameterMetadata(
            "Separation",
            "The distance between the two nearest means, in standard deviations.",
            minimum=0,
            maximum=1000,
        ),
    ] = 6.0
    unequal: Annotated[
        bool, ParameterMetadata("Unequal sizes", "Make the largest blob eight times the smallest.")
    ] = False
    covariance: Annotated[
        Literal["spherical", "full"],
        ParameterMetadata(
            "Covariance",
            "Round blobs, or blobs stretched and turned at random.",
            choice_labels={"spherical": "Spherical", "full": "Random full"},
        ),
    ] = "spherical"
    means: Annotated[
        Vectors | None,
        ParameterMetadata(
            "Means",
            "A row for each blob, such as [[0, 0], [5, 1]].",
            advanced=True,
            none_label="Random",
        ),
    ] = None
    covariances: Annotated[
        Matrices | None,
        ParameterMetadata(
            "Covariances",
            "A matrix for each blob or one for all, such as [[2, 1], [1, 2]].",
            advanced=True,
            none_label="As chosen above",
        ),
    ] = None

    def __post_init__(self) -> None:
        with suppress(ValueError):  # validation describes a ragged array
            if self.covariances is not None and np.ndim(self.covariances) == 2:
                object.__setattr__(self, "covariances", [self.covariances])
        super().__post_init__()
        if self.means is not None and np.size(self.means):
            k, d = np.shape(self.means)
            object.__setattr__(self, "k", k)
            object.__setattr__(self, "d", d)

    def is_parameter_active(self, name: str) -> bool:
        return self.means is None or name != "separation"

    def sample_points(self, rng: Generator) -> tuple[Floats, Labels]:
        self._check_size()
        means = self._sample_means(rng) if self.means is None else np.array(self.means, ndmin=2)
        if not means.size:
            raise InputError("means must have a row for each blob.")
        k, d = means.shape
        factors = (
            None if self.covariances is None else compute_cholesky_factors(self.covariances, k, d)
        )
        labels = self._sample_labels(np.geomspace(8 if self.unequal else 1, 1, k), rng)
        points = self._sample_matrix(d, rng)
        if factors is not None or self.covariance == "full":
            for blob in range(k):
                report_progress("Generating", blob / k)
                factor = _sample_covariance_factor(d, rng) if factors is None else factors[blob]
                member_mask = labels == blob
                points[member_mask] = points[member_mask] @ factor.T
        points += means[labels]
        return points, labels

    def _check_size(self) -> None:
        """Validate the sizes before the means are sampled, which can take seconds."""
        if self.means is None:
            self._check_group_count(self.k)
            self._check_memory(self.d)
        if self.covariance == "full" and self.covariances is None and self.means is None:
            _check_random_covariance(self.d)

    def _sample_means(self, rng: Generator) -> Floats:
        """Sample `k` means of which the nearest two are `separation` apart.

        Each mean is the one of four candidates that is farthest from the previous means, which
        spaces the means evenly but not on a grid.
        """
        means = rng.random((self.k, self.d))
        squared_norms = np.einsum("ij,ij->i", means, means)
        min_distance = np.inf
        for blob in range(1, self.k):
            report_progress("Generating", blob / self.k)
            candidates = rng.random((4, self.d))
            # One matrix product finds each candidate's nearest mean. Only that distance is
            # then computed directly.
            nearest_indices = (squared_norms[:blob] - 2 * candidates @ means[:blob].T).argmin(
                axis=1
            )
            distances = np.linalg.norm(means[nearest_indices] - candidates, axis=1)
            means[blob] = candidates[distances.argmax()]
            min_distance = min(min_distance, distances.max())
            squared_norms[blob] = means[blob] @ means[blob]
        return np.asarray((means - means.mean(axis=0)) * (self.separation / min_distance))


def _check_random_covariance(dimension_count: int) -> None:
    if dimension_count > 2000:
        raise InputError(
            "Random full covariances are limited to 2,000 dimensions, "
            f"but d is {dimension_count:,}."
        )


def _sample_covariance_factor(dimension_count: int, rng: Generator) -> Floats:
    """Return a factor A of a random covariance A Aᵀ whose mean variance is 1."""
    _check_random_covariance(dimension_count)
    deviations = np.geomspace(1, 1 / rng.uniform(2, 5), dimension_count)
    rotation = np.linalg.qr(rng.standard_normal((dimension_count, dimension_count)))[0]
    return np.asarray(rotation * deviations / np.sqrt(np.mean(deviations**2)))


def compute_cholesky_factors(
    covariances: ArrayLike, cluster_count: int, dimension_count: int
) -> Floats:
    """Validate `covariances` and return their lower Cholesky factors, of shape (k, d, d).

    `covariances` has the shape (k, d, d), or (1, d, d) for a matrix that all clusters share,
    where k is `cluster_count` and d is `dimension_count`.
    """
    matrices = np.array(covariances, dtype=np.float64)
    if matrices.shape not in (
        (cluster_count, dimension_count, dimension_count),
        (1, dimension_count, dimension_count),
    ):
        raise InputError(
            f"covariances must be one {dimension_count} × {dimension_count} matrix, "
            f"or one for each of {cluster_count} blobs."
        )
    for position, matrix in enumerate(matrices, 1):
        subject = f"Covariance {position}" if len(matrices) > 1 else "The covariance"
        if not np.allclose(matrix, matrix.T, rtol=1e-9, atol=0):
            raise InputError(f"{subject} is not symmetric.")
        min_eigenvalue, max_eigenvalue = np.linalg.eigvalsh(matrix)[[0, -1]]
        if min_eigenvalue <= 1e-14 * abs(max_eigenvalue):
            # An eigenvalue within rounding error of zero is reported as 0.
            eigenvalue = min_eigenvalue if min_eigenvalue < -1e-14 * abs(max_eigenvalue) else 0.0
            raise InputError(
                f"{subject} is not positive definite: it has the eigenvalue {eigenvalue:.3g}."
            )
    return np.broadcast_to(
        np.linalg.cholesky(matrices), (cluster_count, dimension_count, dimension_count)
    )
