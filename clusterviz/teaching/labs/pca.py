"""Projection of centered points onto a line: the variance and the reconstruction error."""

from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal

import numpy as np

from clusterviz.core.array_types import Floats
from clusterviz.core.parameters import ParameterMetadata, Parameters, Seed
from clusterviz.numerics.features import Features
from clusterviz.numerics.pca import compute_pca

_FIVE_POINTS = [[0.0, 0], [1, 0], [-2, -3], [0, -2], [1, 1]]
_COVARIANCE_ROOTS = {"stretched": [[1.7, 1.0], [-0.3, 0.5]], "round": [[1.3, 0.0], [0.0, 1.3]]}


@dataclass(frozen=True, kw_only=True)
class PCAExperiment(Parameters):
    """A two-dimensional point cloud and a line through its mean at `angle` degrees."""

    name: ClassVar[str] = "components"
    title: ClassVar[str] = "Principal components"

    angle: Annotated[
        float, ParameterMetadata("Angle", "Of the line, in degrees.", minimum=0, maximum=180)
    ] = 150.0
    cloud: Annotated[
        Literal["stretched", "round", "five"],
        ParameterMetadata(
            "Cloud",
            "The points that the line goes through.",
            choice_labels={"stretched": "Stretched", "round": "Round", "five": "Five points"},
        ),
    ] = "stretched"
    seed: Seed = 0

    def compute_result(self) -> PCALabResult:
        points = np.array(_FIVE_POINTS)
        if self.cloud != "five":
            points = (
                np.random.default_rng(self.seed).standard_normal((60, 2))
                @ _COVARIANCE_ROOTS[self.cloud]
            )
        pca = compute_pca(Features.from_array(points))
        x, y = pca.components[0]
        best_angle = float(np.degrees(np.arctan2(y, x)) % 180)
        return PCALabResult(self, points - pca.mean, pca.singular_values, best_angle)


@dataclass(frozen=True, eq=False)
class PCALabResult:
    """The centered points of a `PCAExperiment` and their PCA. Angles are in degrees."""

    experiment: PCAExperiment
    points: Floats
    singular_values: Floats
    best_angle: float  # The angle of the first principal component.

    @staticmethod
    def compute_direction(angle: Floats | float) -> Floats:
        """Return the unit vector of each `angle`, along the last axis."""
        return np.stack([np.cos(np.radians(angle)), np.sin(np.radians(angle))], axis=-1)

    def compute_variance(self, angle: Floats | float) -> Floats:
        """Return the variance of the points along the line at `angle`."""
        return np.asarray(np.mean((self.compute_direction(angle) @ self.points.T) ** 2, axis=-1))

    def compute_reconstruction_error(self, angle: Floats | float) -> Floats:
        """Return the mean squared distance from the points to the line at `angle`."""
        return self.compute_variance(angle + 90)
